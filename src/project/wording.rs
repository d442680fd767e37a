//! Forecasts, findings and comparisons as text for people.

use std::fmt::{self, Write};

use crate::analysis::follow_ups::CAVEAT;
use crate::events::Clock;
use crate::{Checks, Comparison, Findings, FollowUps, Forecast, UnusualTimes, text};

/// The readable report keeps to this many rows of a list.
const ROWS: usize = 8;
const LONGEST_LABEL: usize = 40;

/// What `eventlens forecast` prints.
impl fmt::Display for Forecast {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&forecast_text(self, self.start.clock()))
    }
}

/// What `eventlens explain` prints.
impl fmt::Display for Findings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let follow_ups = follow_ups_text(&self.follow_ups, self.clock);
        out.write_str(&[follow_ups, unusual_text(&self.unusual, &self.among), checks_text(&self.checks)].join("\n"))
    }
}

/// What `eventlens compare` prints.
impl fmt::Display for Comparison {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&comparison_text(self))
    }
}

fn comparison_text(comparison: &Comparison) -> String {
    let nats = |score: Option<f64>| score.map_or_else(|| "–".into(), text::nats);
    let mut out =
        format!("Held-out score on {}, in nats per event\n\n", text::counted(comparison.events_scored, "event"));
    _ = writeln!(out, "{:<13} {:>4} {:>10} {:>12} {:>8}", "Model", "Rank", "Score", "With memory", "Time");
    _ = writeln!(out, "{:<13} {:>4} {:>10}", "Count table", "", nats(comparison.count_table_per_event));
    if let Some(score) = comparison.recent_counts_per_event {
        _ = writeln!(out, "{:<13} {:>4} {:>10} {:>12}", "Recent counts", "", "", text::nats(score));
    }
    for result in &comparison.results {
        let model = result.model.title();
        let score = nats(result.heldout_per_event);
        let time = text::duration(result.seconds);
        let with_memory = result.with_memory_per_event.map(text::nats).unwrap_or_default();
        _ = writeln!(out, "{model:<13} {:>4} {score:>10} {with_memory:>12} {time:>8}  {}", result.rank, result.verdict);
    }
    comparison.notes.iter().fold(out, |out, note| format!("{out}\n- {note}"))
}

fn forecast_text(forecast: &Forecast, clock: Clock) -> String {
    let mut out = format!("{}\n{}\n\n", forecast.summary, forecast.reliability);
    let by =
        forecast.by.iter().map(|row| (text::shortened(&row.label, LONGEST_LABEL), row.expected, [row.low, row.high]));
    let precision =
        forecast.steps.iter().fold(0.0, |longest: f64, step| longest.max(step.end.seconds() - step.start.seconds()));
    let steps = forecast
        .steps
        .iter()
        .map(|step| (clock.moment(step.start.seconds(), precision), step.expected, [step.low, step.high]));
    for (heading, rows) in [("Label", by.collect::<Vec<_>>()), ("From", steps.collect())] {
        let Some(width) = rows.iter().map(|row| row.0.chars().count().max(30)).max() else { continue };
        _ = writeln!(out, "{heading:<width$} {:>9}  {} range", "Expected", text::level(forecast.level));
        for (name, expected, range) in rows {
            let [low, high] = range.map(text::number);
            let expected = if expected.abs() < 0.005 { "0".into() } else { text::significant(expected, 2) };
            _ = writeln!(out, "{name:<width$} {expected:>9}  {low} to {high}");
        }
        out.push('\n');
    }
    out
}

fn follow_ups_text(follow_ups: &FollowUps, clock: Clock) -> String {
    let mut out = format!("What tends to follow what\n  {}\n", follow_ups.summary);
    let duplicates = follow_ups.duplicates.iter().map(|duplicates| &duplicates.summary);
    for line in follow_ups.doubt.iter().chain(follow_ups.scales.iter().map(|scale| &scale.summary)).chain(duplicates) {
        _ = writeln!(out, "  {line}");
    }
    for mode in follow_ups.modes.iter().filter(|mode| !mode.pairs.is_empty()) {
        _ = writeln!(
            out,
            "\n  {:>10} {:>6} {:>8}  {}",
            "Follow-ups",
            "Lift",
            "Delay",
            text::shortened(&mode.mode, LONGEST_LABEL)
        );
        for pair in mode.pairs.iter().take(ROWS) {
            let [count, lift, delay] = pair.figures(clock);
            let [from, to] = [&pair.from, &pair.to].map(|label| text::shortened(label, LONGEST_LABEL));
            _ = writeln!(out, "  {count:>10} {lift:>6} {delay:>8}  {from} → {to}");
        }
    }
    if !follow_ups.scales.is_empty() {
        _ = writeln!(out, "\n  {CAVEAT}");
    }
    out
}

fn unusual_text(lists: &[UnusualTimes], among: &str) -> String {
    let among = if among.is_empty() { String::new() } else { format!(" in {among}") };
    let mut out = format!("What was unusual{among}\n");
    if lists.is_empty() {
        _ = writeln!(out, "  {}", UnusualTimes::TOO_SHORT);
    }
    for list in lists {
        _ = writeln!(out, "  {}: {}", list.grain, list.summary());
        for time in &list.times {
            _ = writeln!(out, "    {}: {}. {}", time.when, time.counts(), time.accounted_for());
        }
    }
    out
}

fn checks_text(checks: &Checks) -> String {
    let mut out = String::from("Does it fit\n");
    for verdict in [&checks.gaps.verdict, &checks.by_time.verdict, &checks.by_entry.verdict] {
        _ = writeln!(out, "  {:<12}  {}", verdict.grade.word(), verdict.summary);
    }
    _ = writeln!(out, "  {}", checks.basis());
    checks.warnings.iter().fold(out, |out, warning| format!("{out}  - {warning}\n"))
}
