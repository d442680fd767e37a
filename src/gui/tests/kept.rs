//! Kept columns in the window.

use super::jobs::made_up;
use super::*;
use crate::analysis::map::Plane;
use crate::gui::opening::Next;
use crate::gui::session::Tab;

#[test]
fn kept_columns_colour_and_place_the_map_and_come_with_the_rows() {
    // Each of three regions has its own kinds of fault.
    let csv = made_up("site,kind,region,lat,lon,cost", 0..60, 80, |_, [a, b]| {
        let site = a % 24;
        let kind = if b < 760 { site / 8 * 2 + b % 2 } else { b % 6 };
        let region = ["North", "Middle", "South"][site as usize / 8];
        Some(format!("S{site:02},K{kind},{region},{}.5,{}.25,{}", 50 - site / 8, site % 8, b + 5))
    });
    let mut window = Window::new();
    std::fs::write(window.path("log.csv"), csv).unwrap();
    window.act(Action::Open(window.path("log.csv")));
    let [modes, keep] = [&["site", "kind"][..], &["region", "lat", "lon", "cost"]]
        .map(|names| names.iter().map(|&name| name.into()).collect());
    window.act(Action::ReadWith(Box::new(ReadOptions { modes, keep, ..ReadOptions::default() })));
    window.act(Action::Accept(Next::Train));
    window.follow("“site” agree with “region”");
    assert!(window.session().focus.tab == Tab::Map && window.shows("They agree with region (100%)"));
    let site = window.entity("S20");
    window.click_at(window.dot(site), Modifiers::NONE);
    assert!(window.shows("region: South"));

    window.click("Layout");
    window.click("Ground");
    window.click("Size");
    window.click("cost");
    assert!(window.session().placed_map().unwrap().plane == Plane::Ground && window.shows("cost: 4"));
    let [north, south] = ["S04", "S20"].map(|label| window.dot(window.entity(label)));
    assert!((north.x - south.x).abs() < 1.0 && north.y < south.y - 50.0);
    for measure in ["Trend", "Busiest hour", "Share of follow-ups"] {
        window.click("Colour");
        window.click(measure);
        assert!(window.shows(&format!("{measure}: ")));
    }
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(window.shows("Busiest hour: "));

    window.click("Rows");
    window.click("cost");
    window.click("Copy");
    let copied = window.copied.clone().unwrap();
    let costs: Vec<u32> = copied.lines().skip(1).map(|row| row.split('\t').nth(6).unwrap().parse().unwrap()).collect();
    assert!(costs.len() > 20 && costs.is_sorted_by(|a, b| a >= b), "numbers sort as numbers");
}
