//! From the records of an earlier format to those of the newest. Nothing here trusts what it is given.

use super::validate::{self, Flaw, require};
use super::{v1, v2, v3};

/// Builds a record from the like-named fields of an older one. What the older one lacks follows the `;`.
macro_rules! carried {
    ($old:expr => $new:path { $($field:ident),* $(; $($added:tt)*)? }) => {{
        use $new as New;
        New { $($field: $old.$field,)* $($($added)*)? }
    }};
}

/// Format 2 has no rows but its events, and no columns but its modes and kept ones.
pub(super) fn from_v2(file: v2::File) -> Result<v3::File, Flaw> {
    let v2::File { log, reading, mut fit, grouping } = file;
    // The parameters of format 1's extended model, which has no levels, mean something else than today's.
    let has_levels = |term: &v2::Term| matches!(term, v2::Term::Background(term) if term.history.is_some());
    if matches!(fit.settings.model, v2::ModelKind::Extended)
        && !fit.is_sketch
        && !fit.model.terms.iter().any(has_levels)
    {
        fit.parameters.clear();
    }
    let v2::Report { file, recipe, .. } = &reading.report;
    let modelled = |name: &String| {
        recipe.time.iter().chain(recipe.modes.iter().flatten()).chain(&recipe.count).any(|other| other == name)
    };
    let kept = log.kept.columns.iter().map(|column| &column.name).filter(|name| !modelled(name));
    let mut columns: Vec<String> = kept.map(|name| name.to_lowercase()).collect();
    // A nameless private column stands for all that was not recorded, so that no digest is compared with these rows.
    columns.push(String::new());
    columns.sort_unstable();
    let names = log.kept.file.as_ref().map_or(std::slice::from_ref(file), |file| &file.values);
    let files =
        names.iter().map(|name| v3::SourceFile { name: name.clone(), columns: columns.clone(), fingerprint: 0 });
    let rows = if recipe.count.is_some() { counted_rows(&log)? } else { v3::Rows::default() };
    let rows = v3::Rows { files: files.collect(), ..rows };
    Ok(v3::File {
        log,
        rows,
        weight: 1.0,
        ahead: None,
        reading,
        templates: v3::Templates::default(),
        appearance: String::new(),
        fit,
        grouping,
        diagnosis: v3::Diagnosis::default(),
    })
}

/// The events of a row with a count lie together.
fn counted_rows(log: &v2::Log) -> Result<v3::Rows, Flaw> {
    validate::log(log)?;
    let files = log.kept.file.as_ref().map(|file| &file.ids);
    let row = |event: usize| (log.times[event], log.entry[event], log.lines[event], files.map(|ids| ids[event]));
    let firsts: Vec<usize> = (0..log.times.len()).filter(|&event| event == 0 || row(event) != row(event - 1)).collect();
    let ends = firsts[1..].iter().copied().chain([log.times.len()]);
    let pick = |list: &Vec<u32>| firsts.iter().map(|&event| list[event]).collect();
    let modes = log.display_order.iter().map(|&mode| v3::Column {
        name: log.modes[mode].name.clone(),
        role: v3::Role::Mode,
        values: log.modes[mode].labels.clone(),
        ids: firsts
            .iter()
            .map(|&event| log.entries.entities[log.entry[event] as usize * log.modes.len() + mode])
            .collect(),
    });
    let kept = log.kept.columns.iter().map(|column| v3::Column {
        name: column.name.clone(),
        role: v3::Role::Kept,
        values: column.values.clone(),
        ids: pick(&column.ids),
    });
    Ok(v3::Rows {
        times: firsts.iter().map(|&event| log.times[event]).collect(),
        counts: Some(firsts.iter().zip(ends).map(|(first, end)| (end - first) as f64).collect()),
        columns: modes.chain(kept).collect(),
        lines: pick(&log.lines),
        file_ids: files.map(pick).unwrap_or_default(),
        ..v3::Rows::default()
    })
}

pub(super) fn from_v1(file: v1::File) -> Result<v2::File, Flaw> {
    let v1::File { log, report, reading, model: outcome, restarts, maps, clusters } = file;
    let training_events = outcome.settings.holdout.boundary(log.times.len());
    require(training_events == outcome.events_train, "its hold-out does not match its training events")?;
    let split = v2::Split { held_out_from: log.times.get(training_events).copied(), training_events };
    let settings = carried!(outcome.settings => v2::Settings {
        model, rank, seed, epochs, holdout, window, max_parents, protocol, restarts;
        auto_rank: false,
    });
    let fit = carried!(outcome => v2::Fit {
        parameters, steps, curves, follow_ups;
        settings,
        notes: notes(outcome.notes),
        split,
        model: model(outcome.intensity),
        before_last_pass: outcome.before_last_pass.map(model),
        memory: None,
        is_sketch: false,
        evaluation: outcome.evaluation.map(|old| carried!(old => v2::Evaluation { score, count_table, unscored; memory: None })),
    });
    let recipe = recipe(&reading, &report, &log);
    let log = carried!(log => v2::Log {
        clock, resolution, times, lines, entry, entries, modes, display_order;
        context: v2::Context::default(),
        same: None,
        kept: v2::Kept::default(),
    });
    let options = carried!(reading => v2::ReadOptions {
        time, modes, filters, since, until, time_format, date_order, time_unit, time_zone, resolution, delimiter,
        encoding, keep_case, header, sheet;
        ..Default::default()
    });
    let skipped =
        report.skipped.into_iter().map(|old| carried!(old => v2::Skipped { reason, count, first_lines; file: None }));
    let report = carried!(report => v2::Report {
        file, rows_read, rows_filtered, time_columns, time_example, tie_share, duplicate_rows;
        arguments: Vec::new(),
        recipe,
        skipped: skipped.collect(),
        notes: notes(report.notes),
    });
    Ok(v2::File {
        log,
        reading: v2::Reading { options, report },
        fit,
        grouping: v2::Grouping { restarts, maps, clusters },
    })
}

fn notes(texts: Vec<String>) -> Vec<v2::Note> {
    let note = |text| v2::Note { kind: v2::NoteKind::Plain, statement: vec![v2::Piece::Text(text)], remedy: None };
    texts.into_iter().map(note).collect()
}

/// Format 1 kept what was guessed only in the words of its notes. What they do not say is guessed again.
fn recipe(options: &v1::ReadOptions, report: &v1::Report, log: &v1::Log) -> v2::Recipe {
    let says = |words: &str| report.notes.iter().any(|note| note.contains(words));
    let formats = [
        ("is read as Unix time in", "unix-any"),
        ("is read as spreadsheet serial dates", "excel"),
        ("is read as time elapsed from one start", "duration"),
        ("Numbers are read with a decimal comma", "decimal-comma"),
        ("holds plain numbers, so times have no unit", "number"),
    ];
    let clocks = [
        ("time of day are read as hours", v2::BareClock::Hour),
        ("time of day are read as HHMM.", v2::BareClock::HourMinute),
        ("time of day are read as HHMMSS", v2::BareClock::HourMinuteSecond),
        ("time of day are read as fractions", v2::BareClock::DayFraction),
    ];
    let date_order = match options.date_order {
        Some(v1::DateOrder::Dmy) => Some(v2::DateOrder::Dmy),
        Some(v1::DateOrder::Mdy) => Some(v2::DateOrder::Mdy),
        None if says("Dates are read day first") => Some(v2::DateOrder::Dmy),
        None => says("Dates are read month first").then_some(v2::DateOrder::Mdy),
    };
    let unit = options.time_unit.as_ref().map(|unit| match unit {
        v1::TimeUnit::Milliseconds => v2::TimeUnit::Milliseconds,
        v1::TimeUnit::Seconds => v2::TimeUnit::Seconds,
        v1::TimeUnit::Minutes => v2::TimeUnit::Minutes,
        v1::TimeUnit::Hours => v2::TimeUnit::Hours,
        v1::TimeUnit::Days => v2::TimeUnit::Days,
    });
    let times = v2::TimeRules {
        format: options
            .time_format
            .clone()
            .or_else(|| formats.into_iter().find(|format| says(format.0)).map(|format| format.1.into())),
        date_order,
        bare_clock: clocks.into_iter().find(|clock| says(clock.0)).map(|clock| clock.1),
        unit,
        zone: options.time_zone.clone(),
        year: None,
    };
    v2::Recipe {
        is_settled: true,
        delimiter: options.delimiter,
        encoding: options.encoding.clone(),
        header: options.header.or(says("seems to have no header").then_some(false)),
        sheet: options.sheet.clone(),
        time: report.time_columns.clone(),
        modes: Some(log.display_order.iter().filter_map(|&mode| Some(log.modes.get(mode)?.name.clone())).collect()),
        times,
        resolution: Some(log.resolution),
        keep_case: options.keep_case,
        ..v2::Recipe::default()
    }
}

fn model(intensity: v1::Intensity) -> v2::Model {
    let timetable = intensity.timetable;
    let time_levels = carried!(timetable => v2::TimeLevels {
        cycle, slots;
        period_shapes: vec![0; timetable.period_levels.len()],
        periods: v2::Staircase { breaks: timetable.breaks, levels: timetable.period_levels },
        shapes: vec![timetable.cell_levels],
        heaps: None,
    });
    let background = carried!(intensity => v2::BackgroundTerm {
        trained_entries, entry_counts;
        background: entry_rates(intensity.background),
        time_levels,
        slot_levels: Vec::new(),
        history: None,
    });
    let mut terms = vec![v2::Term::Background(Box::new(background))];
    terms.extend(intensity.triggering.map(v2::Term::FollowUps));
    v2::Model { factors: intensity.factors, terms }
}

fn entry_rates(background: v1::Background) -> v2::Background {
    match background {
        v1::Background::Table { per_event, independent, shares } => {
            v2::Background::Table { per_event, independent, shares }
        }
        v1::Background::Cp { constant, weights } => v2::Background::Cp { constant, weights },
        v1::Background::Gp { constant, gp } => v2::Background::Gp { constant, gp },
        v1::Background::Extended { log_activity, gp, hours, correction } => {
            v2::Background::Extended { log_activity, gp, affinity: None, hours, correction }
        }
    }
}
