//! Files whose dates have no year.

use jiff::ToSpan;
use jiff::civil::{Date, date};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::binary::archive;
use super::*;

/// Reads files with a line on every fifth day of their spans, and checks that each line gets its own year back.
#[track_caller]
fn check(files: &[(String, Date, i64)]) -> Result<()> {
    let days = |&(_, first, length): &(String, Date, i64)| (0..length).step_by(5).map(move |day| first + day.days());
    let line = |day: Date| day.strftime("%b %e 08:00:00 gate cron: ran\n").to_string();
    let texts: Vec<(&str, String)> = (files.iter().enumerate())
        .map(|(number, file)| {
            (&file.0[..], days(file).map(line).collect::<String>().replace("gate", &format!("h{number}")))
        })
        .collect();
    let mut expected: Vec<String> = files.iter().flat_map(days).map(|day| format!("{day}T08:00:00")).collect();
    expected.sort();
    let read = try_import(archive(&texts), &format!("--year {}", &expected[0][..4]))?;
    assert_eq!(read.times(), expected, "{files:?}");
    Ok(())
}

#[test]
fn the_files_of_several_hosts_share_their_years() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..30 {
        let start = date(2023, 1, 1) + random.random_range(0..500).days();
        let mut file = |host| (host, start + random.random_range(0..60).days(), random.random_range(30..240));
        check(&["north.log", "south.log", "web1.log", "web2.log", "z/syslog"].map(|host| file(host.into()))).unwrap();
    }
    check(&["a.log", "b.log"].map(|host| (host.into(), date(2023, 3, 1), 366))).unwrap();
}

#[test]
fn rotated_files_follow_each_other_for_years_in_either_order() {
    let month = |number: i32| date(2022, 11, 1) + number.months();
    let dated: Vec<_> = (0..20).map(|number| (format!("messages-{}", month(number)), month(number), 27)).collect();
    check(&dated).unwrap();
    let name = |age| if age == 0 { "syslog".into() } else { format!("syslog.{age}") };
    check(&(0..20).map(|age| (name(age), month(20 - age), 27)).collect::<Vec<_>>()).unwrap();
    for host in [["web1/", "web2/"], ["north-", "south-"]] {
        let file =
            |number: i32| (format!("{}{:02}.log", host[number as usize / 12], number % 12), month(number % 12), 27);
        check(&(0..24).map(file).collect::<Vec<_>>()).unwrap();
    }
}

#[test]
fn a_short_file_beside_one_of_several_years_has_no_year() {
    let files = [("long.log".into(), date(2022, 1, 1), 800), ("short.log".into(), date(2023, 5, 1), 30)];
    let error = check(&files).unwrap_err();
    assert!(error.kind() == ErrorKind::Ambiguous && error.problem().contains("short.log"), "{error}");
}
