//! The plots of follow-ups, forecasts and checks.

use super::{Axis, Cell, Figure, Ink, Label, Mark, Point, Scale};
use crate::analysis::checks::{CountCheck, GapCheck};
use crate::analysis::compare::Compared;
use crate::analysis::follow_ups::{FollowUps, Pair};
use crate::counts::{Check, CheckStep, Forecast, Length, Table};
use crate::events::Clock;
use crate::text::{self, DAY, HOUR, MINUTE, YEAR};

const MOST_ARROWS: usize = 8;

/// The follow-ups still to come after each delay. Each time scale is a step down.
pub fn decay(follow_ups: &FollowUps, clock: Clock) -> Figure {
    let points: Vec<Point> = follow_ups.decay.iter().map(|&[delay, later]| [delay.log10(), later]).collect();
    let [first, last] = [points.first(), points.last()].map(|point| point.map_or(0.0, |point| point[0]));
    let powers = (first.floor() as i32..=last.ceil() as i32).map(|power| 10f64.powi(power));
    let round: Vec<f64> = match clock {
        Clock::Unitless => powers.collect(),
        _ => powers
            .filter(|&delay| delay <= 10.0)
            .chain([MINUTE, 10.0 * MINUTE, HOUR, 6.0 * HOUR, DAY, 7.0 * DAY, 30.0 * DAY, YEAR, 10.0 * YEAR])
            .collect(),
    };
    let ticks = round.into_iter().map(|delay| (delay.log10(), clock.duration(delay))).collect();
    let x = Axis::new("delay", Scale::Ticks(ticks)).over([first, last]);
    let mut figure =
        Figure::new("How follow-ups fade", x, Axis::new("events that follow later than this", Scale::Percent));
    figure
        .add(Mark::Band { points: points.iter().map(|&[x, y]| [x, 0.0, y]).collect(), paint: Ink::Accent.faded(0.18) });
    figure.add(Mark::line(points, Ink::Accent));
    figure
}

/// Arrows for the first few of `pairs`, as wide as their follow-ups. `dot` gives an entity's place and radius.
pub(crate) fn arrows<'a>(
    pairs: impl Iterator<Item = &'a Pair>,
    dot: impl Fn(u32) -> Option<(Point, f32)>,
) -> Vec<Mark> {
    let pairs: Vec<&Pair> = pairs.take(MOST_ARROWS).collect();
    let most = pairs.iter().map(|pair| pair.follow_ups).fold(0.0, f64::max);
    let arrow = |pair: &&Pair| {
        let (from, _) = dot(pair.entities[0])?;
        let (to, radius) = dot(pair.entities[1])?;
        let width = 1.0 + 2.0 * (pair.follow_ups / most).sqrt() as f32;
        Some(Mark::Arrow { from, to, paint: Ink::Text.faded(0.75), width, gap: radius + 1.0 })
    };
    pairs.iter().filter_map(arrow).collect()
}

/// On the uniform scale, where the Kolmogorov–Smirnov band is equally wide all along.
pub fn qq_plot(check: &GapCheck) -> Figure {
    let axis = |label: &str| Axis::new(label, Scale::Percent).over([0.0, 1.0]);
    let mut figure = Figure::new(
        "Waits between events, rescaled by the model",
        axis("expected quantile"),
        axis("observed quantile"),
    );
    let points = [0.0, 1.0].map(|at| [at, at - check.limit, at + check.limit]).into();
    figure.add(Mark::Band { points, paint: Ink::Accent.faded(0.35) });
    figure.add(Mark::Line { points: vec![[0.0; 2], [1.0; 2]], paint: Ink::Accent.into(), width: 0.75, dashed: false });
    figure.add(Mark::Line { points: check.quantiles.clone(), paint: Ink::Text.into(), width: 1.25, dashed: false });
    figure.key("95% band", Ink::Accent.faded(0.35));
    figure
}

/// Two standard deviations either side of a Poisson mean, taken on the scale of roots.
fn by_chance(expected: f64) -> [f64; 2] {
    [-1.0, 1.0].map(|side| (expected.sqrt() + side).max(0.0).powi(2))
}

/// Where each cell's dot lies in [`counts_by_time`].
pub fn places_by_time(check: &CountCheck) -> impl Iterator<Item = Point> {
    check.cells.iter().enumerate().map(|(at, cell)| [at as f64, cell.observed as f64])
}

/// Observed against expected counts, cell by cell.
pub fn counts_by_time(check: &CountCheck) -> Figure {
    let cells = || (0..).map(f64::from).zip(&check.cells);
    let (first, every) = match check.cells.len() {
        168 => (12, 24),
        24 => (0, 6),
        7 => (0, 1),
        cells => (0, cells.div_ceil(2)),
    };
    // A day's name stands at its noon, cut so that all seven fit.
    let name = |label: &str| match label.strip_suffix(" 12:00").filter(|_| every == 24) {
        Some(day) => day.strip_prefix("Day ").unwrap_or(day).chars().take(2).collect(),
        None => label.into(),
    };
    let ticks = cells().skip(first).step_by(every).map(|(at, cell)| (at, name(&cell.label))).collect();
    let x = Axis::new(&check.by, Scale::Ticks(ticks)).over([0.0, check.cells.len() as f64 - 1.0]);
    let mut figure = Figure::new(format!("Events by {}", check.by), x, Axis::number("events"));
    let points =
        cells().map(|(at, cell)| (at, by_chance(cell.expected))).map(|(at, [low, high])| [at, low, high]).collect();
    figure.add(Mark::Band { points, paint: Ink::Accent.faded(0.25) });
    figure.add(Mark::line(cells().map(|(at, cell)| [at, cell.expected]).collect(), Ink::Accent));
    figure.add(Mark::dots(places_by_time(check), 1.6, Ink::Text));
    figure.key("expected", Ink::Accent);
    figure.key("observed", Ink::Text);
    figure
}

/// Where each cell's dot lies in [`counts_by_entry`].
pub fn places_by_entry(check: &CountCheck) -> impl Iterator<Item = Point> {
    check.cells.iter().map(|cell| [cell.expected.sqrt(), (cell.observed as f64).sqrt()])
}

/// On the scale of roots, where chance scatters all counts alike.
pub fn counts_by_entry(check: &CountCheck) -> Figure {
    let places = || places_by_entry(check);
    let (least, most) =
        places().flatten().fold((f64::MAX, 1.0f64), |(least, most), root| (least.min(root), most.max(root)));
    let range = [(least.min(most) - 1.0).max(0.0), most * 1.04 + 1.0];
    let round = (0..10).flat_map(|power| [1, 2, 5].map(|digit| digit * 10usize.pow(power)));
    let mut ticks = Vec::new();
    let mut last = f64::MIN;
    for (root, count) in
        round.map(|count| ((count as f64).sqrt(), count)).filter(|(root, _)| (range[0]..range[1]).contains(root))
    {
        if root - last > (range[1] - range[0]) / 7.0 {
            ticks.push((root, text::count(count)));
            last = root;
        }
    }
    let axis = |label: &str| Axis::new(label, Scale::Ticks(ticks.clone())).over(range);
    let mut figure =
        Figure::new("Events of the busiest combinations", axis("expected events"), axis("observed events"));
    figure.add(Mark::Band {
        points: range.map(|root| [root, root - 1.0, root + 1.0]).into(),
        paint: Ink::Accent.faded(0.25),
    });
    figure.add(Mark::Line {
        points: range.map(|root| [root; 2]).into(),
        paint: Ink::Accent.into(),
        width: 1.0,
        dashed: false,
    });
    figure.add(Mark::dots(places(), 1.8, Ink::Text.faded(0.7)));
    figure.key("95% by chance", Ink::Accent.faded(0.25));
    figure
}

/// Each model's gain over the count table, with two standard errors either side.
pub fn comparison(results: &[Compared]) -> Figure {
    let names = results.iter().map(Compared::name).collect();
    let x = Axis::number("gain over the count table, nats per event, ± 2 standard errors");
    let mut figure = Figure::new("Models against the count table", x, Axis::new("", Scale::Categories(names)));
    let gains = (0..)
        .map(f64::from)
        .zip(results)
        .filter_map(|(row, result)| Some((row, result.gain?, 2.0 * result.gain_error?)));
    // One model that loses by hundreds of nats must not flatten the differences that matter.
    let best = gains.clone().map(|(_, gain, error)| gain + error).fold(0.0, f64::max);
    let worst = gains.clone().map(|(_, gain, error)| gain - error).fold(0.0, f64::min).max(-(3.0 * best).max(1.0));
    let margin = 0.05 * (best - worst).max(0.01);
    figure.x.range = Some([worst - margin, best + margin]);
    for (row, gain, error) in gains {
        let ink = if gain > error { Ink::Accent } else { Ink::Muted };
        figure.add(Mark::Cells(vec![Cell {
            x: [gain.min(0.0), gain.max(0.0)],
            y: [row - 0.3, row + 0.3],
            paint: ink.faded(0.35),
        }]));
        figure.add(Mark::line(vec![[gain - error, row], [gain + error, row]], ink));
        figure.add(Mark::dots([[gain, row]], 3.0, ink));
        if gain < worst {
            let text = format!("{}, off the scale", text::nats(gain));
            figure.add(Mark::Labels(vec![Label {
                at: [worst / 2.0, row],
                text,
                paint: Ink::Text.into(),
                clearance: 0.0,
                own: None,
            }]));
        }
    }
    figure.add(Mark::vertical_rule(0.0, Ink::Text, ""));
    figure
}

/// `12 to 30`
pub fn range(low: f64, high: f64) -> String {
    format!("{} to {}", text::number(low), text::number(high))
}

/// A count that is expected of a span, between the ends of its range.
type Expected = ([f64; 2], [f64; 3]);

/// What was expected of some steps and what came in others, as counts in a step of the usual length.
fn expected_and_observed(
    title: &str,
    level: f64,
    clock: Clock,
    expected: &[Expected],
    observed: &[([f64; 2], f64)],
) -> Figure {
    let step = usual_length(expected);
    let scaled = |[from, to]: [f64; 2], count: f64| count * step / (to - from);
    let unit = Length::Seconds(step).name(clock);
    let mut figure = Figure::new(title, Axis::time(clock), Axis::number(format!("events per {unit}")));
    let corners =
        expected.iter().flat_map(|&(span, counts)| span.map(|time| (time, counts.map(|count| scaled(span, count)))));
    let points = corners.clone().map(|(time, [low, _, high])| [time, low, high]).collect();
    figure.add(Mark::Band { points, paint: Ink::Accent.faded(0.25) });
    figure.add(Mark::line(corners.map(|(time, [_, mean, _])| [time, mean]).collect(), Ink::Accent));
    let points = observed.iter().flat_map(|&(span, count)| span.map(|time| [time, scaled(span, count)]));
    figure.add(Mark::Line { points: points.collect(), paint: Ink::Text.faded(0.8), width: 1.2, dashed: false });
    figure.add(Mark::horizontal_rule(0.0, Ink::Grid, ""));
    figure.key("observed", Ink::Text.faded(0.8));
    figure.key(format!("expected, with its {} range", text::level(level)), Ink::Accent.faded(0.6));
    figure
}

/// Only the first and the last step can be short.
fn usual_length(steps: &[Expected]) -> f64 {
    steps.iter().map(|([from, to], _)| to - from).fold(0.0, f64::max)
}

/// A sliver of a step at either end would be drawn as a spike of its range, so it is left out.
fn is_drawn([from, to]: [f64; 2], usual: f64) -> bool {
    to - from >= 0.25 * usual
}

/// A forecast, after the `rows` that led up to it, counted in steps of the same length.
pub(crate) fn forecast(table: &Table, rows: &[u32], forecast: &Forecast) -> Figure {
    let steps = forecast
        .steps
        .iter()
        .map(|step| ([step.start, step.end].map(|time| time.seconds()), [step.low, step.expected, step.high]));
    let mut expected: Vec<Expected> = steps.collect();
    let step = usual_length(&expected);
    let [start, first_end] = expected[0].0;
    let counted = |back: usize| {
        let span = [1.0, 0.0].map(|more| (first_end - (back as f64 + more) * step).min(start));
        (span, table.events(table.within(rows, span)))
    };
    let mut observed: Vec<_> = (0..=3 * expected.len()).rev().map(counted).collect();
    observed.retain(|&(span, _)| span[0] >= table.period[0] && is_drawn(span, step));
    expected.retain(|&(span, _)| is_drawn(span, step));
    let mut figure = expected_and_observed("What comes next", forecast.level, table.clock, &expected, &observed);
    figure.marks.extend(table.context.unobserved.iter().map(|&x| Mark::Hatched { x, label: "not observed".into() }));
    figure
}

/// Newer events against what was expected of them, with a flag for each alert.
pub fn check(check: &Check, clock: Clock) -> Figure {
    let span = |step: &CheckStep| [step.start, step.end].map(|time| time.seconds());
    let steps = check.steps.iter().map(|step| (span(step), [step.low, step.expected, step.high]));
    let mut expected: Vec<Expected> = steps.collect();
    let usual = usual_length(&expected);
    expected.retain(|&(span, _)| is_drawn(span, usual));
    let observed = check.steps.iter().map(|step| (span(step), step.observed));
    let observed: Vec<_> = observed.filter(|&(span, _)| is_drawn(span, usual)).collect();
    let mut figure =
        expected_and_observed("Newer events against what was expected", check.level, clock, &expected, &observed);
    figure.marks.splice(0..0, check.alerts.iter().enumerate().map(|alert| super::changes::flag(&alert)));
    figure
}
