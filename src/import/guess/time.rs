//! The column or columns that say when each event happened.

use jiff::fmt::strtime::BrokenDownTime;

use super::Profile;
use crate::import::recipe::TimeRules;
use crate::import::sample::Sample;
use crate::import::time::{self, Notation, Scale, Shape};

/// One column; a date and a time of day; year, month, day and so on; or none.
pub fn time_columns(sample: &Sample, profiles: &[Profile], taken: &[usize], rules: &TimeRules) -> Vec<usize> {
    let free = || (0..profiles.len()).filter(|column| !taken.contains(column));
    let candidates = free().filter_map(|column| Some((column, merit(sample, column, &profiles[column], rules)?)));
    let best = candidates.rev().max_by(|a, b| a.1.total_cmp(&b.1));

    let named = |names: &str| free().find(|&column| profiles[column].name.is(names));
    let parts = ["year yr", "month mo", "day", "hour hr", "minute min", "second sec"];
    let parts: Vec<usize> = parts.into_iter().map_while(named).collect();
    match best {
        _ if parts.len() >= 3 && best.is_none_or(|(_, merit)| merit < CALENDAR) => parts,
        Some((date, _)) if is_whole_days(&profiles[date]) && !has_pattern(rules) => {
            let clocks = free().filter(|&column| column != date && is_time_of_day(&profiles[column]));
            let distance = |&column: &usize| {
                let profile = &profiles[column];
                (profile.name.says_other_time(), profile.shape == Shape::Number, column.abs_diff(date), column < date)
            };
            // One in an unknown form is taken too, so that the reading fails and does not put every event at midnight.
            let unknown = || free().find(|&column| column != date && is_clock_in_unknown_form(&profiles[column]));
            let clock = clocks.min_by_key(distance).or_else(unknown);
            let suffix =
                clock.and_then(|clock| free().find(|&column| completes_clock(&profiles[column], column == clock + 1)));
            [date].into_iter().chain(clock).chain(suffix).collect()
        }
        _ => best.map(|(column, _)| column).into_iter().collect(),
    }
}

/// Columns of dates have more merit than this, and columns of plain numbers less.
const CALENDAR: f64 = 10.0;

fn has_pattern(rules: &TimeRules) -> bool {
    rules.format.as_deref().is_some_and(|format| format.contains('%'))
}

fn merit(sample: &Sample, column: usize, profile: &Profile, rules: &TimeRules) -> Option<f64> {
    if is_time_of_day(profile) && profile.shape == Shape::Date {
        return None;
    }
    let name = &profile.name;
    let cells: Vec<&str> = profile.examples.iter().map(String::as_str).collect();
    let fits = |pattern: &str| {
        // What follows a zone's name is left for the reading to judge, since jiff reads no such names.
        let start = pattern.split("%Z").next().unwrap_or_default();
        cells.iter().any(|cell| {
            BrokenDownTime::parse_prefix(start, cell).is_ok_and(|(_, length)| length == cell.len() || start != pattern)
        })
    };
    let says_numbers = rules.unit.is_some() || (rules.format.is_some() && !has_pattern(rules));
    let is_ordered = || {
        let numbers: Vec<f64> = cells.iter().filter_map(|cell| time::as_number(cell)).collect();
        let steps: Vec<f64> = sample.values(column).take(20).filter_map(time::as_number).collect();
        let counts_rows = steps.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
        (numbers.is_sorted() || numbers.iter().rev().is_sorted()) && !counts_rows && profile.distinct_share() > 0.05
    };
    let kind = match time::guess_notation(name, &cells) {
        _ if rules.format.as_deref().is_some_and(|pattern| has_pattern(rules) && fits(pattern)) => 3.0 * CALENDAR,
        Some(Notation::Dates { .. }) if profile.shape == Shape::Date || !name.says_id() => 2.0 * CALENDAR,
        Some(Notation::Number(Scale::Epoch | Scale::Ticks | Scale::FileTime)) if name.says_time() => 2.0 * CALENDAR,
        Some(Notation::Number(Scale::Serial)) if name.says_date() => 2.0 * CALENDAR,
        Some(Notation::Number(Scale::Epoch | Scale::Ticks | Scale::FileTime)) if !sample.layout.named => {
            2.0 * CALENDAR - 2.0 + f64::from(is_ordered())
        }
        Some(Notation::Number(_)) if name.says_time() && !name.says_id() => 1.0,
        Some(Notation::Number(scale)) if !name.says_id() && is_ordered() => {
            (says_numbers || !sample.layout.named || matches!(scale, Scale::Epoch | Scale::Ticks)).then_some(0.0)?
        }
        _ => return None,
    };
    // The date of an export is the same on every row, and worse than any time that varies.
    if profile.distinct == 1 && profile.filled > 1 {
        let has_clock = (0..sample.layout.names.len())
            .any(|other| sample.values(other).next().map(Shape::of) == Some(Shape::TimeOfDay));
        return Some(if has_clock { CALENDAR } else { -CALENDAR });
    }
    let hint =
        0.25 * f64::from(name.says_time()) + f64::from(name.says_start()) - 2.0 * f64::from(name.says_other_time());
    // Rounded, so that a few blanks do not outweigh the order of the columns.
    let fullness = (4.0 * profile.filled_share()).round() - 4.0;
    Some(kind + hint + 1.5 * fullness + if is_whole_days(profile) { 0.0 } else { 0.5 })
}

/// Whether a column holds dates with no time of day, or always with the same dummy.
fn is_whole_days(profile: &Profile) -> bool {
    let cells: Vec<&str> = profile.examples.iter().map(String::as_str).collect();
    match time::guess_notation(&profile.name, &cells) {
        Some(notation) if time::are_midnights_in_utc(&notation, &cells) => true,
        Some(Notation::Dates { months: false }) => {
            let mut clocks = cells.iter().map(|cell| time::time_of_day(cell).unwrap_or(0.0));
            clocks.next().is_some_and(|first| clocks.all(|clock| clock == first) && (first == 0.0 || cells.len() > 5))
        }
        Some(Notation::Number(Scale::Serial)) => {
            cells.iter().filter_map(|cell| time::as_number(cell)).all(|days| days.fract() == 0.0)
        }
        _ => false,
    }
}

/// Whether a column holds AM and PM or, right after the time of day, its offset.
fn completes_clock(profile: &Profile, is_next: bool) -> bool {
    let is_meridiem = |text: &String| text.eq_ignore_ascii_case("am") || text.eq_ignore_ascii_case("pm");
    let is_offset = |text: &String| {
        is_next
            && text.starts_with(['+', '-'])
            && matches!(text.len(), 5 | 6)
            && (text.ends_with("00") || text.ends_with("30"))
            && !text.contains('.')
    };
    profile.filled_share() > 0.9 && profile.examples.iter().all(|text| is_meridiem(text) || is_offset(text))
}

fn is_time_of_day(profile: &Profile) -> bool {
    let name = &profile.name;
    let in_a_day = |text: &String| time::as_number(text).is_none_or(|number| number <= 240_000.0);
    profile.filled_share() >= 0.5
        && match profile.shape {
            _ if is_loose_clock(profile) => true,
            Shape::TimeOfDay => !name.says_quantity(),
            Shape::Number => {
                (name.says_time_of_day() || is_dotted_clock(profile))
                    && !name.says_other_time()
                    && profile.examples.iter().all(in_a_day)
            }
            // Databases give a time of day the date 30 December 1899, or 1 January 1900 or 1970.
            Shape::Date => {
                let is_dummy =
                    |text: &String| ["1899", "1900-01-01", "1970-01-01"].iter().any(|date| text.contains(date));
                profile.examples.iter().all(is_dummy) && profile.distinct > 1
            }
            _ => false,
        }
}

/// `16h57` or `16.57.30`. Some of the latter are dates too, but not all of a column.
fn is_loose_clock(profile: &Profile) -> bool {
    let examples = &profile.examples;
    10 * examples.iter().filter(|text| time::loose_clock(text).is_some()).count() > 9 * examples.len()
        && examples.iter().any(|text| Shape::of(text) != Shape::Date)
        && !profile.name.says_quantity()
}

/// `16.57` under any name. Prices have no leading zeros, and reach past 59 cents.
fn is_dotted_clock(profile: &Profile) -> bool {
    let parts = |text: &'_ String| {
        let (hour, minute) = text.split_once('.').filter(|(hour, minute)| hour.len() <= 2 && minute.len() == 2)?;
        Some((
            hour.parse::<u8>().ok().filter(|&hour| hour <= 24)?,
            minute.parse::<u8>().ok().filter(|&minute| minute < 60)?,
        ))
    };
    let Some(clocks) = profile.examples.iter().map(parts).collect::<Option<Vec<_>>>() else { return false };
    let minutes = clocks.iter().fold(0u64, |seen, clock| seen | 1 << clock.1).count_ones();
    let has_leading_zero = profile.examples.iter().any(|text| text.starts_with('0') && text.len() == 5);
    !profile.name.says_quantity() && (has_leading_zero || (minutes >= 20 && clocks.iter().any(|clock| clock.0 >= 12)))
}

fn may_be_clock(profile: &Profile) -> bool {
    let name = &profile.name;
    let with_digits = profile.examples.iter().filter(|text| text.contains(|c: char| c.is_ascii_digit())).count();
    (name.says_time_of_day() || name.has("time hour") || profile.shape == Shape::TimeOfDay)
        && !(name.says_other_time() || name.says_quantity() || name.has("zone type"))
        && profile.shape != Shape::Date
        && profile.distinct > 1
        && 2 * with_digits > profile.examples.len()
}

fn is_clock_in_unknown_form(profile: &Profile) -> bool {
    may_be_clock(profile) && profile.name.says_time_of_day() && profile.filled_share() >= 0.5
}

/// A column that may hold the time of day of events that were all put at midnight.
pub fn overlooked_clock(profiles: &[Profile], time: &[usize]) -> Option<usize> {
    let &[date] = time else { return None };
    is_whole_days(&profiles[date])
        .then(|| (0..profiles.len()).find(|&column| column != date && may_be_clock(&profiles[column])))?
}
