//! Holidays: those of a country, or the user's own named days.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use flate2::read::GzDecoder;

use super::timed_table::TimedTable;
use super::{AHEAD, from_to, invalid};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, EventLog, Holiday};
use crate::import::guess::Name;
use crate::import::labels;
use crate::import::time::Shape;
use crate::import::{ReadOptions, Source};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text::{self, DAY, YEAR, quoted};

/// Each name gets an effect of its own.
const MAX_NAMES: usize = 200;
/// The calendars run from 1970 to 2050.
const CALENDARS_END: f64 = 81.0 * YEAR;

/// `assets/make_holidays.py` describes the lines.
static CALENDARS: LazyLock<String> = LazyLock::new(|| {
    let mut text = String::new();
    let packed = include_bytes!("../../../assets/holidays.tsv.gz");
    GzDecoder::new(&packed[..]).read_to_string(&mut text).expect("the bundled calendars are whole");
    text
});

/// The codes of the countries and regions whose holidays are bundled: `DE`, `DE-BY`.
pub(crate) fn holiday_places() -> Vec<&'static str> {
    let mut places: Vec<&str> = CALENDARS.lines().filter_map(|line| line.split('\t').next()).collect();
    places.dedup();
    places
}

/// Whether holidays that were given as `source` are those of a country or region, and not a file's.
fn is_holiday_place(source: &str) -> bool {
    holiday_places().contains(&code(source).as_str())
}

fn code(written: &str) -> String {
    let code = written.trim().to_uppercase().replace('_', "-");
    code.strip_prefix("UK").map_or_else(|| code.clone(), |region| format!("GB{region}"))
}

pub(super) fn set(log: &mut EventLog, source: &str, options: &ReadOptions, progress: &Progress) -> Result<Vec<Note>> {
    if log.clock != Clock::Calendar {
        return Err(invalid("The log's times are no dates, so it has no holidays.".into()).with_remedy(phrase![
            "Leave out ",
            Setting::Holidays,
            "."
        ]));
    }
    let mut notes = Vec::new();
    let mut holidays = if is_holiday_place(source) {
        if log.start() < 0.0 || log.end() > CALENDARS_END {
            let statement = "Holidays are known from 1970 to 2050, and the log reaches past those years.";
            notes.push(Note::new(NoteKind::Holidays, statement).with_remedy("A file of dates can give the rest."));
        }
        of_place(&code(source))
    } else if Path::new(source).exists() || source.contains(['.', '/', '\\']) {
        of_file(Path::new(source), options, &mut notes, progress)?
    } else {
        return Err(unknown_place(source));
    };
    for holiday in &mut holidays {
        holiday.days.retain(|&day| log.start() < day + DAY && day < log.end() + AHEAD);
    }
    holidays.retain(|holiday| !holiday.days.is_empty());
    holidays.sort_by(|a, b| a.days[0].total_cmp(&b.days[0]));
    if holidays.iter().all(|holiday| holiday.days[0] > log.end()) {
        let period = from_to(log, [log.start(), log.end()]);
        let statement = format!("No holiday of {source} falls within the log ({period}), so none can show an effect.");
        notes.push(Note::new(NoteKind::Holidays, statement));
    } else if log.resolution > DAY {
        let step = log.clock.duration(log.resolution);
        notes.push(Note::new(NoteKind::Holidays, format!("The clock's step of {step} is too long to show a holiday.")));
    }
    log.context.holidays = holidays;
    Ok(notes)
}

fn of_place(code: &str) -> Vec<Holiday> {
    let holiday = |line: &str| {
        let (name, gaps) = line.strip_prefix(code)?.strip_prefix('\t')?.split_once('\t')?;
        let days = gaps.split(' ').scan(0.0, |day, gap| {
            *day += gap.parse::<f64>().ok()?;
            Some(*day * DAY)
        });
        Some(Holiday { name: name.into(), days: days.collect() })
    };
    CALENDARS.lines().filter_map(holiday).collect()
}

fn unknown_place(written: &str) -> Error {
    let code = code(written);
    let country = code.split_once('-').map(|(country, _)| country);
    let mut near = holiday_places();
    near.retain(|place| place.split('-').next() == country);
    let codes = match near.is_empty() {
        true => "a country's two-letter code, such as US or DE".into(),
        false => format!("one of {}", near.join(", ")),
    };
    Error::of(ErrorKind::NotFound, format!("{} is neither a known country or region nor a file.", quoted(written)))
        .with_remedy(phrase![format!("Give {codes}, or a file of dates with names"), Setting::Holidays.aside(), "."])
}

fn of_file(path: &Path, options: &ReadOptions, notes: &mut Vec<Note>, progress: &Progress) -> Result<Vec<Holiday>> {
    let table = TimedTable::read(&Source::Path(path.into()), None, options, progress)?;
    if table.clock != Clock::Calendar {
        return Err(table.refusal(format!("Column {} holds no dates.", table.time_name), "Write them like 2024-12-25."));
    }
    notes.extend(table.skipped(NoteKind::Holidays));
    // Of several columns of text, one that is called a name beats the first.
    let is_text = |&column: &usize| table.cells(column).any(|cell| Shape::of(cell) == Shape::Text);
    let rank = |&column: &usize| {
        let name = Name::new(&table.names[column]);
        (!name.has("name holiday event title"), name.says_part_of_time())
    };
    let names = table.other_columns().filter(is_text).min_by_key(rank);
    let mut by_name: BTreeMap<String, Holiday> = BTreeMap::new();
    for (time, row) in &table.rows {
        let name = names.map(|column| row.text(column)).filter(|name| !name.is_empty()).unwrap_or("Holiday");
        let holiday = by_name.entry(labels::key(name, false));
        let days = &mut holiday.or_insert_with(|| Holiday { name: name.into(), days: Vec::new() }).days;
        let day = (time / DAY).floor() * DAY;
        days.extend(Some(day).filter(|day| days.last() != Some(day)));
    }
    if by_name.len() > MAX_NAMES {
        let problem = format!("It names {} holidays, and the limit is {MAX_NAMES}.", text::count(by_name.len()));
        return Err(table.refusal(problem, "Give days of one kind the same name."));
    }
    Ok(by_name.into_values().collect())
}
