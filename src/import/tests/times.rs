//! The ways to write a time.

use super::*;
use crate::events::Clock;

fn log_of(cells: &[&str]) -> String {
    lines("time\tkind", cells.len(), |row| format!("{}\tk{}", cells[row], row % 2))
}

#[track_caller]
fn times(cells: &[&str], args: &str) -> Vec<String> {
    import(log_of(cells), &format!("--time time --modes kind {args}")).times()
}

#[test]
fn one_moment_in_many_spellings() {
    let spellings = [
        "2024-03-22T16:57",
        "2024-03-22 16:57:00.000",
        "2024-03-22T17:57:00+01:00",
        "2024-03-22 11:57:00 -0500",
        "2024-03-22T17:57:00+01:00[Europe/Paris]",
        "2024/3/22 4:57 p.m.",
        "2024-03-22 @ 16:57:00",
        "20240322T165700Z",
        "202403221657",
        "22.03.2024, 16.57",
        "3/22/24 4:57\u{202F}PM",
        "22-MAR-24 04.57.00.000000 PM",
        "March 22nd, 2024 at 4:57pm",
        "Fri, 22 Mar 2024 16:57:00 GMT",
        "Fri Mar 22 12:57:00 EDT 2024",
        "[22/Mar/2024:16:57:00 +0000]",
        "Freitag, 22. März 2024 um 16:57 Uhr",
        "22. MÄR 2024 16:57",
        "22-Mrz-24 16:57",
        "vendredi 22 mars 2024 à 16h57",
        "viernes, 22 de marzo de 2024 4:57 p. m.",
        "sexta-feira, 22 de março de 2024 16:57",
        "venerdì 22 marzo 2024 16.57",
        "22 mrt. 2024 16:57",
        "2024年3月22日 16:57",
        "22/03/2024 04:57:00 p.\u{A0}m.",
        "2024-03-22 16:57:00:000",
        "2024-03-23 01:57:00 JST",
        "638467234200000000",
        "133556002200000000",
        "1711126620",
        "1711126620000",
        "1711126620000000000",
        "1.71112662E+09",
        "1,711,126,620",
        "１７１１１２６６２０．０",
    ];
    for spelling in spellings {
        assert_eq!(times(&[spelling], ""), ["2024-03-22T16:57:00"], "{spelling}");
    }
}

#[test]
fn midnight_noon_and_fractions() {
    let cells = ["1/13/2024 12:05 AM", "1/13/2024 12:05:00,25 PM", "1/13/2024 24:00"];
    assert_eq!(times(&cells, ""), ["2024-01-13T00:05:00", "2024-01-13T12:05:00.25", "2024-01-14T00:00:00"]);
    assert_eq!(times(&["2024-03", "Apr 2024"], ""), ["2024-03-01T00:00:00", "2024-04-01T00:00:00"]);
}

#[test]
fn impossible_times_are_skipped() {
    let bad = ["2023-02-29", "2024-03-02 24:01", "2024-03-02 16:60", "2024-03-02 16:57 AM", "2024-03", "9999-12-31"];
    let cells = [&bad[..], &["2024-03-02"; 7]].concat();
    let import = import(log_of(&cells), "");
    assert_eq!(import.skips(), ["6 rows where the time cannot be read (lines 2, 3, 4, 5, 6, …)"]);
}

#[test]
fn two_digit_years_are_never_in_the_future() {
    let this_year = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).year();
    let cell = format!("13/01/{:02}", (this_year + 2) % 100);
    for args in ["", "--time-format %d/%m/%y"] {
        assert_eq!(times(&[&cell], args), [format!("{}-01-13T00:00:00", this_year - 98)]);
    }
    refusal(log_of(&["24-03-02", "24-03-05", "24-03-19"]), "", &["year first or last", "%y-%m-%d"]);
}

#[test]
fn the_last_row_can_settle_the_order_of_day_and_month() {
    for (last, first) in [("13/03/2024", "2024-03-02T00:00:00"), ("03/13/2024", "2024-02-03T00:00:00")] {
        let cells = [&["02/03/2024"; 6000][..], &[last]].concat();
        assert_eq!(times(&cells, "")[0], first);
    }
}

#[test]
fn dates_that_read_both_ways_ask() {
    assert_eq!(refusal(case("ambiguous-dates.csv"), "", &["line 2", "--date-order dmy"]), Some(Setting::DateOrder));
    let error = try_import(case("ambiguous-dates.csv"), "").unwrap_err();
    let readings = [("dmy", "2 March 2024 (day first)".into()), ("mdy", "3 February 2024 (month first)".into())];
    assert_eq!((error.kind(), &error.doubt().unwrap().readings[..]), (ErrorKind::Ambiguous, &readings[..]));
    refusal(log_of(&["13/03/2024", "03/14/2024", "02/03/2024"]), "", &["both orders", "line 2", "line 3"]);
    refusal(log_of(&["13/03/2024", "14/03/2024"]), "--date-order mdy", &["cannot be read", "--date-order"]);
    assert_eq!(times(&["03/03/2024", "04/04/2024"], ""), ["2024-03-03T00:00:00", "2024-04-04T00:00:00"]);
}

#[test]
fn instants_move_to_the_chosen_zone_and_other_times_stay() {
    let cells = ["2024-01-15T12:00:00Z", "2024-07-15T12:00:00Z", "2024-08-01T12:00:00"];
    let shown = times(&cells, "--time-zone America/New_York");
    assert_eq!(shown, ["2024-01-15T07:00:00", "2024-07-15T08:00:00", "2024-08-01T12:00:00"]);
    assert_eq!(times(&["1711126620"], "--time-zone -03:30"), ["2024-03-22T13:27:00"]);
    refusal(log_of(&cells), "--time-zone Mars/Olympus", &["not a time zone"]);
}

#[test]
fn plain_numbers_have_a_unit_only_if_it_is_given() {
    assert_eq!(import(log_of(&["0", "1.5", "2"]), "").log.clock, Clock::Unitless);
    let hours = import(log_of(&["0", "1,5", "1 000,25"]), "--time-unit h");
    assert_eq!((hours.log.clock, hours.log.times), (Clock::Elapsed, vec![0.0, 5400.0, 3_600_900.0].into()));
    assert_eq!(times(&["0:00:05", "26:00:00"], ""), ["5", "93600"]);
    let long_run =
        lines("seconds,kind", 100, |row| format!("{},k{}", if row == 0 { 0 } else { 2_000_000_000 + row }, row % 2));
    assert_eq!(import(long_run, "").log.clock, Clock::Unitless);
}

#[test]
fn numbers_that_read_two_ways_ask() {
    let cells = ["999", "1,250"];
    assert_eq!(refusal(log_of(&cells), "", &["\"1,250\" on line 3", "decimal-comma"]), Some(Setting::TimeFormat));
    assert_eq!(times(&cells, "--time-format number"), ["999", "1250"]);
    assert_eq!(times(&cells, "--time-format decimal-comma"), ["1.25", "999"]);
    refusal(case("excel-serials.csv"), "", &["2 March 2024, 16:57", "--time-format excel"]);
    assert_eq!(times(&["45353,70626"], "--time-format excel"), ["2024-03-02T16:57:01"]);
}

#[test]
fn a_date_column_joins_a_column_of_hours_or_digits() {
    let clocks = [
        ("hour", ["0", "16"], "16:00:00"),
        ("time", ["5", "1657"], "16:57:00"),
        ("time", ["5", "165701"], "16:57:01"),
        ("time", ["0", "0.70625"], "16:57:00"),
        ("at", ["1899-12-30 00:00", "1899-12-30 16:57"], "16:57:00"),
        ("at", ["12 AM", "4 PM"], "16:00:00"),
        ("at", ["02.05", "16.57"], "16:57:00"),
        ("time", ["2.05", "16.5"], "16:50:00"),
        ("time", ["2.25", "16.95"], "16:57:00"),
        ("time", ["02.05.10", "16.57.30"], "16:57:30"),
        ("at", ["2h", "16h57"], "16:57:00"),
    ];
    for (name, cells, last) in clocks {
        let text = lines(&format!("date,kind,{name}"), 2, |row| format!("2024-03-0{},k{row},{}", row + 1, cells[row]));
        assert_eq!(import(text, "").times()[1], format!("2024-03-02T{last}"), "{cells:?}");
    }
    let stray =
        lines("date,hour,kind", 48, |row| format!("2024-03-02,{},k{}", if row == 9 { 1200 } else { row / 2 }, row % 2));
    let stray = import(stray, "");
    assert_eq!((stray.times()[46].as_str(), stray.report.rows_skipped()), ("2024-03-02T23:00:00", 1));
}

#[test]
fn parts_in_columns_of_their_own_and_patterns() {
    let parts = import("year,month,day,hour,minute,kind\n2024,3,2,16,7,a\n2024,12,1,0,0,b\n", "");
    assert_eq!(parts.times(), ["2024-03-02T16:07:00", "2024-12-01T00:00:00"]);
    let twelve_hours = import("date,time,kind,half\n2024-03-02,4:57,a,PM\n2024-03-03,2:52,b,AM\n", "");
    assert_eq!(twelve_hours.times(), ["2024-03-02T16:57:00", "2024-03-03T02:52:00"]);
    assert_eq!(import("2024-03-02 16:57 +0200 a\n2024-03-03 16:57 +0200 b\n", "").times()[0], "2024-03-02T14:57:00");
    refusal("date,kind\n240302,a\n240305,b\n", "", &["\"240302\"", "%y%m%d"]);
    let by_day_of_year = import(log_of(&["2024~062 16h", "2024~063 01h"]), "--time-format '%Y~%j %Hh'");
    assert_eq!(by_day_of_year.times(), ["2024-03-02T16:00:00", "2024-03-03T01:00:00"]);
    refusal(log_of(&["2024~062", "2024~063"]), "", &["\"2024~062\"", "--time-format"]);
    refusal(log_of(&["2024-03-02"]), "--time time --modes kind --time-format yyyy", &["not a time format"]);
}

#[test]
fn a_clock_in_an_unknown_form_is_never_dropped_in_silence() {
    let text =
        |name| lines(&format!("date,{name},kind"), 20, |row| format!("2024-03-{:02},{row}~30,k{}", row + 1, row % 2));
    refusal(text("time"), "", &["\"2024-03-01 0~30\" on line 2", "--time date takes the dates alone"]);
    assert_eq!(import(text("time"), "--time date,time --time-format '%F %H~%M'").times()[1], "2024-03-02T01:30:00");
    assert!(import(text("call time"), "").notes("column \"call time\" may hold the time of day"));
}

#[test]
fn a_local_midnight_in_utc_keeps_its_day() {
    let read = |dates: [&str; 2], args| {
        try_import(format!("date,time,kind\n{},09:30,a\n{},09:30,b\n", dates[0], dates[1]), args)
    };
    let auckland = ["2024-03-01T11:00:00Z", "2024-07-01T12:00:00Z"];
    for (dates, args) in [
        (["2024-03-01T23:00:00Z", "2024-07-01T22:00:00Z"], ""),
        (["2024-03-02T05:00:00Z", "2024-07-02T04:00:00Z"], ""),
        (["2024-03-02T00:00:00Z", "2024-07-02T00:00:00Z"], "--time-zone America/New_York"),
        (["1709305200000", "1719846000000"], ""),
        (auckland, "--time-zone Pacific/Auckland"),
    ] {
        assert_eq!(read(dates, args).unwrap().times(), ["2024-03-02T09:30:00", "2024-07-02T09:30:00"], "{dates:?}");
    }
    assert_eq!(read(auckland, "").unwrap_err().kind(), ErrorKind::Ambiguous);
}

#[test]
fn an_abbreviation_means_what_it_does_in_the_zone_that_is_asked_for() {
    let noon = ["2024-07-15T12:00:00"];
    for (name, zone) in
        [("CST", "Asia/Shanghai"), ("IST", "Asia/Kolkata"), ("IST", "Europe/Dublin"), ("BST", "written")]
    {
        assert_eq!(times(&[&format!("2024-07-15 12:00 {name}")], &format!("--time-zone {zone}")), noon);
    }
    assert_eq!(times(&["2024~07~15 14h CEST"], "--time-format '%Y~%m~%d %Hh %Z'"), noon);
    assert_eq!(refusal(log_of(&["2024-07-15 12:00 IST"]), "", &["line 2", "several zones"]), Some(Setting::TimeZone));
}

#[test]
fn dates_without_a_year_run_on_over_new_year_in_either_order() {
    let mut cells = ["Dec 31 23:00:00", "Jan  1 01:00:00", "Dec 31 23:59:59", "Feb 29 08:00:00"];
    let expected = ["2023-12-31T23:00:00", "2023-12-31T23:59:59", "2024-01-01T01:00:00", "2024-02-29T08:00:00"];
    assert_eq!(times(&cells, "--year 2023"), expected);
    cells.reverse();
    assert_eq!(times(&cells, "--year 2023"), expected);
    assert_eq!(times(&["0302 16:57"], "--year 2024 --time-format '%m%d %H:%M'"), ["2024-03-02T16:57:00"]);
    assert_eq!(refusal(log_of(&cells), "", &["no year"]), Some(Setting::Year));
    refusal(log_of(&["Nov 1 10:00", "Feb 1 10:00"].repeat(9)), "--year 2024", &["in no order"]);
}
