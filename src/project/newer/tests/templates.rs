//! Templates from night to night.

use super::*;
use crate::Settings;

#[test]
fn a_saved_project_keeps_its_templates_and_none_of_the_values_in_them() {
    let names = ["Annika", "Bruno", "Cemal", "Daisuke", "Evita"];
    let line = |row: usize| {
        let said = [format!("Door opened by {}", names[row % 5]), format!("Paid SECRET{}", row % 4)];
        format!("2024-03-01 10:{row:02},h{},{}\n", row % 3, said[row % 2])
    };
    let first = format!("time,host,message\n{}", (0..60).map(line).collect::<String>());
    let newer = format!("{first}2024-03-01 11:00,h0,Door opened by Zoltan\n2024-03-01 11:01,h0,Disk 3 failed\n");
    for modes in [vec![], vec!["host".to_owned()]] {
        let desk = Desk::new();
        let dataset = desk.read(&first, |options| options.modes = modes);
        let path = desk.0.path().join("saved.eventlens");
        let settings = Settings { epochs: Some(1), ..Settings::default() };
        dataset.fit(&settings, &Progress::new()).unwrap().save(&path).unwrap();
        let opened = Project::open(&path).unwrap().dataset();
        assert!(opened.log.rows.columns.iter().all(|column| column.name != "message"));

        let extended = desk.add(&opened, &newer).unwrap();
        assert_eq!((extended.new_events, extended.already_held), (2, 60));
        let rows = &extended.dataset.log.rows;
        let templates = rows.columns.iter().find(|column| column.name == "template").unwrap();
        assert_eq!(templates.values[..], ["Door opened by <*>", "Paid <#>", "Disk <#> failed"]);
        assert_eq!(templates.text(60), "Door opened by <*>");
    }
}
