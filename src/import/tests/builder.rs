//! Logs that are built in memory.

use super::*;
use crate::Time;

#[test]
fn a_built_log_is_the_log_that_its_file_gives() {
    let text =
        "time,kind,note\n3 March 2024 10:00,Fall,x\n2024-03-02 16:57,fall ,y\n2024-03-04,Fall,\n2024-03-04,Door,z\n";
    let mut builder = LogBuilder::new(["kind"]).keeping(["note"]);
    for row in text.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        builder.push(row[0].parse::<Time>().unwrap(), &row[1..]).unwrap();
    }
    let built = builder.build().unwrap();
    let read = import(text, "--keep note").log;
    assert_eq!((&built.times, built.entry(), &built.kept), (&read.times, read.entry(), &read.kept));
    assert_eq!((&built.modes[0].labels, built.lines), (&read.modes[0].labels, vec![2, 1, 4, 3].into()));
}

#[test]
fn a_bad_event_is_refused_and_the_builder_goes_on() {
    let mut builder = LogBuilder::new(["a", "b"]).time_unit(TimeUnit::Minutes);
    builder.push(2.0, ["x", "y"]).unwrap();
    let errors = [
        builder.push(3.0, ["x"]),
        builder.push(3.0, ["x", " "]),
        builder.push(f64::NAN, ["x", "y"]),
        builder.push(Time::from_unix(3.0), ["x", "y"]),
    ];
    for (error, words) in errors.into_iter().zip(["1 cell", "no label in \"b\"", "NaN", "another kind"]) {
        let problem = error.unwrap_err().problem();
        assert!(problem.starts_with("Event 2") && problem.contains(words), "{problem}");
    }
    let log = builder.keeping(["late"]).build().unwrap();
    assert_eq!((log.kept.columns[0].text(0), &log.times[..]), ("", &[120.0][..]));
    assert_eq!(LogBuilder::new(["a"]).build().unwrap_err().kind(), ErrorKind::TooFewEvents);
    assert_eq!(LogBuilder::new(["a", "a"]).build().unwrap_err().kind(), ErrorKind::InvalidSetting);
}
