//! From the records of an earlier format to those of the newest. Nothing here trusts what it is given.

use super::validate::{Flaw, require};
use super::{v1, v2};

/// Builds a record from the like-named fields of an older one. What the older one lacks follows the `;`.
macro_rules! carried {
    ($old:expr => $new:path { $($field:ident),* $(; $($added:tt)*)? }) => {{
        use $new as New;
        New { $($field: $old.$field,)* $($($added)*)? }
    }};
}

pub(super) fn from_v1(file: v1::File) -> Result<v2::File, Flaw> {
    let v1::File { log, report, reading, model: outcome, restarts, maps, clusters } = file;
    let training_events = outcome.settings.holdout.boundary(log.times.len());
    require(training_events == outcome.events_train, "its hold-out does not match its training events")?;
    let split = v2::Split { held_out_from: log.times.get(training_events).copied(), training_events };
    let fit = carried!(outcome => v2::Fit {
        settings, parameters, steps, curves, evaluation, follow_ups, notes;
        split,
        model: model(outcome.intensity),
        before_last_pass: outcome.before_last_pass.map(model),
    });
    let log = carried!(log => v2::Log {
        clock, resolution, times, lines, entry, entries, modes, display_order;
        context: v2::Context::default(),
        same: None,
    });
    let options = carried!(reading => v2::ReadOptions {
        time, modes, filters, since, until, time_format, date_order, time_unit, time_zone, resolution, delimiter,
        encoding, keep_case, header, sheet;
        ..Default::default()
    });
    let report = carried!(report => v2::Report {
        file, rows_read, rows_filtered, skipped, time_columns, time_example, tie_share, duplicate_rows, notes
    });
    Ok(v2::File {
        log,
        reading: v2::Reading { options, report },
        fit,
        grouping: v2::Grouping { restarts, maps, clusters },
    })
}

fn model(intensity: v1::Intensity) -> v2::Model {
    let background = carried!(intensity => v2::BackgroundTerm { background, timetable, trained_entries, entry_counts });
    let mut terms = vec![v2::Term::Background(Box::new(background))];
    terms.extend(intensity.triggering.map(v2::Term::FollowUps));
    v2::Model { factors: intensity.factors, terms }
}
