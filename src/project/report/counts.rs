//! The report's sections that are counted from the rows.

use super::page::{Page, WIDE};
use crate::counts::changes::wording::name;
use crate::counts::{Change, ForecastOptions};
use crate::error::Result;
use crate::figure::{self, Figure};
use crate::progress::Progress;
use crate::project::explore::{Explorer, Selection};
use crate::text;

const CHARTED_CHANGES: usize = 10;
const LISTED_CHANGES: usize = 100;
const DRIVERS_PER_CHANGE: usize = 2;
const COMPARED_COLUMNS: usize = 6;
const LISTED_LABELS: usize = 10;

/// `None` for a refusal, which leaves its section out.
fn unless_refused<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if error.is_cancelled() => Err(error),
        answer => Ok(answer.ok()),
    }
}

pub(super) fn comparison(
    page: &mut Page,
    explorer: &Explorer,
    selection: &Selection,
    progress: &Progress,
) -> Result<()> {
    let contrast = explorer.contrast(selection);
    let against = contrast.baseline.as_ref().map(|baseline| format!(", against {baseline}"));
    page.heading(&(selection.name(explorer.dataset().clock()) + &against.unwrap_or_default()));
    if let Some(found) = unless_refused(explorer.explain(selection, progress))? {
        page.paragraph(&found.summary);
        page.list(found.drivers.iter().map(|driver| &driver.summary));
    }
    page.bars(&contrast, COMPARED_COLUMNS);
    Ok(())
}

pub(super) fn changes(page: &mut Page, explorer: &Explorer, progress: &Progress) -> Result<()> {
    let found = explorer.changes(progress)?;
    page.heading("What changed");
    page.paragraph(&match found.changes.len() {
        ..=CHARTED_CHANGES => found.summary.clone(),
        all => format!("The {CHARTED_CHANGES} weightiest of {}.", text::counted(all, "change")),
    });
    for change in found.changes.iter().take(CHARTED_CHANGES) {
        let why = unless_refused(explorer.explain(&Selection::of_change(change), progress))?;
        let drivers = why.iter().flat_map(|why| &why.drivers).take(DRIVERS_PER_CHANGE);
        let drivers: Vec<&str> = drivers.map(|driver| driver.summary.as_str()).collect();
        page.change(&change.size(explorer.measure()), &change.summary, &drivers, &explorer.change_figure(change));
    }
    found.notes.iter().for_each(|note| page.alarm(note));
    Ok(())
}

pub(super) fn forecast(page: &mut Page, explorer: &Explorer, progress: &Progress) -> Result<()> {
    let mode = explorer.dataset().leading_mode();
    let options = ForecastOptions {
        by: Some(mode.into()),
        top: Some(LISTED_LABELS),
        ..ForecastOptions::new(explorer.usual_horizon())
    };
    let Some((forecast, chart)) = unless_refused(explorer.forecast(&[], &options, progress))? else { return Ok(()) };
    page.heading("What comes next");
    page.paragraph(&format!("{} {}", forecast.summary, forecast.reliability));
    page.figure(&Figure { title: String::new(), ..chart }, WIDE);
    page.fold(&format!("The forecast by {}", name(mode)), |page| {
        let rows = forecast.by.iter().map(|row| {
            let range = figure::questions::range(row.low, row.high);
            (None, vec![text::shortened(&row.label, 80), text::significant(row.expected, 2), range])
        });
        page.table(&["Label", "#Expected", "#90% range"], rows);
    });
    Ok(())
}

pub(super) fn details(page: &mut Page, explorer: &Explorer, progress: &Progress) -> Result<()> {
    let found = explorer.changes(progress)?;
    let rest: Vec<&Change> = found.changes.iter().take(LISTED_CHANGES).skip(CHARTED_CHANGES).collect();
    if !rest.is_empty() {
        let title = format!("The next {}", text::counted(rest.len(), "change"));
        page.fold(&title, |page| page.list(rest.iter().map(|change| &change.summary)));
    }
    if !found.effects.is_empty() {
        page.fold("What the calendar and the series do", |page| {
            page.list(found.effects.iter().map(|effect| &effect.summary));
            page.figure(&figure::changes::effects(&found.effects), [WIDE[0], 104 + 20 * found.effects.len() as u32]);
        });
    }
    Ok(())
}
