//! Outside series: a table of a time and columns of numbers.

use super::timed_table::TimedTable;
use super::{AHEAD, from_to};
use crate::error::Result;
use crate::events::{Clock, EventLog, OutsideSeries};
use crate::import::guess::Name;
use crate::import::{ReadOptions, Source};
use crate::math::stats::{mean, median};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text::{self, listed, quoted};

const MAX_SERIES: usize = 32;
/// Fewer times at uneven gaps are a list of changes, such as a campaign's start and end, and not samples.
const MIN_SAMPLES: usize = 20;
/// Adds a table's columns of numbers to the log. `taken` gathers the names of the series that were added before.
pub(crate) fn add(
    log: &mut EventLog,
    source: &Source,
    taken: &mut Vec<String>,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<Vec<Note>> {
    let table = TimedTable::read(source, options.series_time.as_deref(), options, progress)?;
    let period = [log.start(), log.end() + log.resolution];
    let choose_time = || phrase!["If another column holds the time, name it with ", Setting::SeriesTime, "."];
    if (table.clock == Clock::Calendar) != (log.clock == Clock::Calendar) {
        let [ours, theirs] =
            [table.clock, log.clock].map(|clock| if clock == Clock::Calendar { "dates" } else { "plain numbers" });
        let problem = format!("Its times (column {}) are {ours}, but the log's are {theirs}.", table.time_name);
        return Err(table.refusal(problem, choose_time()));
    }
    let mut times: Vec<f64> = table.rows.iter().map(|row| row.0).collect();
    times.dedup();
    if times.len() < 2 {
        let problem = format!("Column {} holds only one time, so nothing changes with it.", table.time_name);
        return Err(table.refusal(problem, choose_time()));
    }
    let ends = ends_of_validity(&times, period[1] + AHEAD);
    let covered = [times[0], ends[ends.len() - 1]];
    if covered[1] <= period[0] || covered[0] > log.end() {
        let [ours, theirs] =
            [[times[0], times[times.len() - 1]], [log.start(), log.end()]].map(|span| from_to(log, span));
        let problem = format!(
            "It does not overlap the log: column {} runs from {ours}, and the log from {theirs}.",
            table.time_name
        );
        return Err(table.refusal(problem, phrase!["Give a series of the log's period. ", choose_time()]));
    }

    let mut statements = Vec::new();
    let mut used = Vec::new();
    let mut ignored = Vec::new();
    for column in table.other_columns() {
        progress.check()?;
        let name = &table.names[column];
        let series = numbers(&table, column, &mut statements).map(|numbers| stepped(name, &table, &numbers, &ends));
        match series.and_then(|series| within(series, period)) {
            Ok(series) => used.push(series),
            Err(reason) => ignored.push(format!("{} ({reason})", quoted(name))),
        }
    }
    ignored.truncate(MAX_SERIES);
    if used.is_empty() {
        let found = if ignored.is_empty() { String::new() } else { format!(", only {}", ignored.join(", ")) };
        let problem = format!("It has no column of numbers that vary during the log{found}.");
        return Err(table.refusal(problem, "A series needs a column of times and at least one of numbers."));
    }
    for series in &mut used {
        if taken.contains(&series.name) {
            series.name = format!("{} ({})", series.name, table.file);
        }
        taken.push(series.name.clone());
    }
    let names: Vec<&String> = used.iter().map(|series| &series.name).collect();
    statements.insert(0, format!("took {} as series, at the times in {}.", listed(&names), table.time_name));
    if times.len() < table.rows.len() {
        statements.push("rows that have the same time were averaged.".into());
    }
    statements.extend((!ignored.is_empty()).then(|| format!("ignored {}.", ignored.join(", "))));
    statements.extend(holes(log, &used, period));

    log.context.series.retain(|earlier| !names.contains(&&earlier.name));
    let count = log.context.series.len() + used.len();
    if count > MAX_SERIES {
        let problem = format!("It makes {count} series in all, and the limit is {MAX_SERIES}.");
        return Err(table.refusal(problem, "Keep the columns that may matter."));
    }
    log.context.series.extend(used);
    let notes = statements.into_iter().map(|words| Note::new(NoteKind::Series, format!("{}: {words}", table.file)));
    Ok(notes.chain(table.skipped(NoteKind::Series)).collect())
}

/// When the value at each of the rising `times` stops holding: at the next time, or where a hole starts.
fn ends_of_validity(times: &[f64], for_ever: f64) -> Vec<f64> {
    let gaps = || times.windows(2).map(|pair| pair[1] - pair[0]);
    let step = median(gaps());
    // Months differ by a tenth.
    let is_even =
        times.len() > 4 && 3 * gaps().filter(|gap| (gap / step - 1.0).abs() < 0.12).count() >= 2 * gaps().len();
    let is_list_of_changes = !is_even && times.len() < MIN_SAMPLES;
    let longest = match (is_list_of_changes, is_even) {
        (true, _) => f64::INFINITY,
        (_, true) => 1.5 * step,
        _ => 10.0 * step,
    };
    let last = (times[times.len() - 1] + step).max(if is_list_of_changes { for_ever } else { f64::MIN });
    let end = |pair: &[f64]| if pair[1] - pair[0] > longest { pair[0] + step } else { pair[1] };
    times.windows(2).map(end).chain([last]).collect()
}

/// A column's number in each row, or why it is no series.
fn numbers(table: &TimedTable, column: usize, statements: &mut Vec<String>) -> Result<Vec<Option<f64>>, &'static str> {
    let name = Name::new(&table.names[column]);
    if name.is("year month day hour minute second week weekday quarter time timestamp date") {
        return Err("a part of the time");
    }
    let both_ways: Vec<[Option<f64>; 2]> = table.cells(column).map(cell_readings).collect();
    let [with_point, with_comma] = [0, 1].map(|mark| both_ways.iter().filter(|cell| cell[mark].is_some()).count());
    let mark = usize::from(with_comma > with_point || (with_comma == with_point && table.has_semicolons));
    let numbers: Vec<Option<f64>> =
        both_ways.iter().map(|cell| cell[mark].filter(|number| number.abs() < 1e100)).collect();
    let is_odd = |(row, cell): &(usize, &str)| numbers[*row].is_none() && !text::is_missing(cell);
    let odd: Vec<(usize, &str)> = table.cells(column).enumerate().filter(is_odd).collect();
    let found = numbers.iter().flatten().count();
    let counts_rows = numbers.windows(2).all(|pair| pair[0].map(|number| number + 1.0) == pair[1]);
    if found == 0 || odd.len() > found {
        return Err("no numbers");
    } else if name.is("id index row") || (counts_rows && found > MIN_SAMPLES) {
        return Err("a row number");
    }
    statements.extend(odd.first().map(|&(row, cell)| {
        let cells = text::counted(odd.len(), "cell");
        let [name, cell] = [&table.names[column], cell].map(quoted);
        format!("{name} lacks a number in {cells}, such as {cell} on line {}.", table.rows[row].1.line)
    }));
    Ok(numbers)
}

/// A cell's value with a decimal point and with a decimal comma. A campaign may be marked yes or no.
fn cell_readings(cell: &str) -> [Option<f64>; 2] {
    let flag = ["no", "yes", "false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell));
    flag.map_or_else(
        || text::number_readings(cell.trim_end_matches('%').as_bytes()),
        |place| [Some((place % 2) as f64); 2],
    )
}

/// The mean at each time, holding until that time's place in `ends`.
fn stepped(name: &str, table: &TimedTable, numbers: &[Option<f64>], ends: &[f64]) -> OutsideSeries {
    let mut series = OutsideSeries { name: name.into(), edges: vec![table.rows[0].0], values: Vec::new() };
    let mut numbers = numbers.iter();
    for (rows, &end) in table.rows.chunk_by(|a, b| a.0 == b.0).zip(ends) {
        let given: Vec<f64> = numbers.by_ref().take(rows.len()).flatten().copied().collect();
        series.extend_to(rows[0].0, None);
        series.extend_to(end, (!given.is_empty()).then(|| mean(&given)));
    }
    series
}

/// The series without what lies before the log, or why it can tell nothing about `period`.
fn within(mut series: OutsideSeries, period: [f64; 2]) -> Result<OutsideSeries, &'static str> {
    let before = series.edges[1..].partition_point(|&end| end <= period[0]);
    series.edges.drain(..before);
    series.values.drain(..before);
    let during = series.values.iter().zip(&series.edges).take_while(|(_, start)| **start < period[1]);
    let mut values = during.filter_map(|(value, _)| *value);
    let first = values.next().ok_or("blank during the log")?;
    if values.any(|value| value != first) { Ok(series) } else { Err("constant during the log") }
}

/// A statement for each set of series that lack values in the same spans.
fn holes(log: &EventLog, all: &[OutsideSeries], period: [f64; 2]) -> Vec<String> {
    let mut groups: Vec<(Vec<&str>, String)> = Vec::new();
    for series in all {
        let observed = |span: &[f64; 2]| log.context.observed_length(*span);
        let mut holes = series.holes(period);
        holes.retain(|hole| observed(hole) > 0.0);
        let Some(&longest) = holes.iter().rev().max_by(|a, b| observed(a).total_cmp(&observed(b))) else { continue };
        let share = holes.iter().map(observed).sum::<f64>() / observed(&period);
        let share = if share < 0.001 { "under 0.1%".into() } else { text::percent(share) };
        let count =
            if holes.len() > 1 { format!("{} holes, the longest", text::count(holes.len())) } else { "a hole".into() };
        let words =
            format!("for {share} of the log: {count} from {}. No effect is assumed there.", from_to(log, longest));
        match groups.iter_mut().find(|group| group.1 == words) {
            Some(group) => group.0.push(&series.name),
            None => groups.push((vec![&series.name], words)),
        }
    }
    groups.into_iter().map(|(names, words)| format!("there is no value of {} {words}", listed(&names))).collect()
}
