//! The report's sections on follow-ups, unusual times, the forecast and the fit.

use super::page::{HALF, Page, WIDE};
use crate::analysis::checks::Checks;
use crate::analysis::findings::Findings;
use crate::analysis::follow_ups::{CAVEAT, FollowUps};
use crate::counts::{Forecast, ForecastOptions, Length, Table, UnusualTimes};
use crate::error::Result;
use crate::events::Clock;
use crate::figure::{Ink, questions};
use crate::progress::Progress;
use crate::project::Project;
use crate::text;

const LISTED_PAIRS: usize = 10;
const LISTED_ENTITIES: usize = 10;

pub(super) fn write(page: &mut Page, project: &Project, found: &Findings, progress: &Progress) -> Result<()> {
    let log = &project.fit.log;
    let table = Table::of(log);

    follow_ups(page, &found.follow_ups, log.clock);
    unusual(page, &found.unusual);

    page.heading("forecast", "What comes next");
    let mut options = ForecastOptions::new(Length::Seconds(Forecast::usual_horizon(&table)));
    options.by = Some(log.modes[log.leading_mode()].name.clone());
    options.top = Some(LISTED_ENTITIES);
    match project.query().progress(progress).forecast_with(&options) {
        Ok(forecast) => {
            page.paragraph(&format!("{} {}", forecast.summary, forecast.reliability));
            page.figure(&questions::forecast(&table, table.all(), &forecast), WIDE);
            if let Some(mode) = &options.by {
                let rows = forecast.by.iter().map(|row| {
                    (
                        None,
                        vec![
                            text::shortened(&row.label, 80),
                            text::significant(row.expected, 2),
                            questions::range(row.low, row.high),
                        ],
                    )
                });
                page.table(&[&format!("Busiest next: {mode}"), "#Expected", "#90% range"], rows);
            }
        }
        Err(error) if error.is_cancelled() => return Err(error),
        Err(refusal) => page.alarm(&refusal.to_string()),
    }
    checks(page, &found.checks);
    Ok(())
}

fn follow_ups(page: &mut Page, found: &FollowUps, clock: Clock) {
    page.heading("follow-ups", "What tends to follow what");
    page.paragraph(&found.summary);
    found.doubt.iter().for_each(|doubt| page.alarm(doubt));
    if !found.decay.is_empty() {
        page.list(found.scales.iter().map(|scale| &scale.summary));
        page.aside(CAVEAT);
        page.figure(&questions::decay(found, clock), WIDE);
    }
    found.duplicates.iter().for_each(|duplicates| page.alarm(&duplicates.summary));
    for mode in found.modes.iter().filter(|mode| !mode.pairs.is_empty()) {
        page.subheading(&format!("Pairs of {}", mode.mode));
        let rows = mode.pairs.iter().take(LISTED_PAIRS).map(|pair| {
            let labels = [&pair.from, &pair.to].map(|label| text::shortened(label, 80));
            (None, labels.into_iter().chain(pair.figures(clock)).collect())
        });
        page.table(&["First", "Then", "#Follow-ups", "#Lift", "#Delay"], rows);
    }
    if found.modes.iter().any(|mode| !mode.pairs.is_empty()) {
        page.aside("The lift is how much more common than usual the second is, within the delay after the first.");
    }
}

fn unusual(page: &mut Page, lists: &[UnusualTimes]) {
    page.heading("unusual", "What was unusual");
    if lists.is_empty() {
        page.paragraph(UnusualTimes::TOO_SHORT);
    }
    for list in lists {
        page.subheading(&list.grain);
        page.paragraph(&list.summary());
        let rows = list.times.iter().map(|time| {
            let observed = text::count(time.observed);
            let expected = text::significant(time.expected, 2);
            let ink = if time.score > 0.0 { Ink::Warm } else { Ink::Accent };
            (Some(ink), vec![time.when.replace(' ', "\u{a0}"), observed, expected, time.accounted_for()])
        });
        if !list.times.is_empty() {
            page.table(&["When", "#Events", "#Expected", "Accounted for by"], rows);
        }
    }
}

fn checks(page: &mut Page, checks: &Checks) {
    page.heading("fit", "Does the model fit?");
    let verdicts = [&checks.gaps.verdict, &checks.by_time.verdict, &checks.by_entry.verdict];
    page.facts(&verdicts.map(|verdict| (verdict.grade.word(), verdict.summary.clone())));
    checks.warnings.iter().for_each(|warning| page.alarm(warning));
    page.figure(&questions::qq_plot(&checks.gaps), HALF);
    page.figure(&questions::counts_by_entry(&checks.by_entry), HALF);
    page.figure(&questions::counts_by_time(&checks.by_time), WIDE);
    page.aside(checks.basis());
}
