//! Intensity and events over time.

use super::{Axis, Figure, Ink, Mark, Point, Scale};
use crate::analysis::timeline::{Bin, Series, View, whole_period};
use crate::events::{Clock, EventLog};
use crate::text::{DAY, HOUR, MINUTE, YEAR};

/// A series over the whole period, as exported.
pub(crate) fn whole_timeline(name: &str, series: &Series) -> Figure {
    let range = whole_period(&series.log);
    timeline(name, series, &series.view(range, 600, 0.0), range)
}

/// The background and the follow-ups, stacked, under what was observed.
pub(crate) fn timeline(name: &str, series: &Series, view: &View, range: [f64; 2]) -> Figure {
    let clock = series.log.clock;
    let mut figure = Figure::new(name, Axis::time(clock).over(range), Axis::number(clock.rate_name()));
    figure.marks.extend(unobserved(&series.log, range));
    if let Some(fit) = series.fit() {
        if let Some(from) = fit.held_out_from() {
            let x = [fit.events.scale.to_recorded(from), whole_period(&series.log)[1]];
            figure.add(Mark::Span { x, paint: Ink::Muted.faded(0.1), label: "held out".into() });
        }
        let background = steps(&view.expected, clock, |bin| bin.expected.background);
        let points = background.iter().map(|&[time, rate]| [time, 0.0, rate]).collect();
        figure.add(Mark::Band { points, paint: Ink::Accent.faded(0.45) });
        figure.key("background", Ink::Accent.faded(0.45));
        if fit.shows_follow_ups() {
            let totals = steps(&view.expected, clock, |bin| bin.expected.total());
            let points = background.iter().zip(totals).map(|(low, high)| [low[0], low[1], high[1]]).collect();
            figure.add(Mark::Band { points, paint: Ink::Warm.faded(0.8) });
            figure.key("follow-ups", Ink::Warm.faded(0.8));
        }
    }
    let points = steps(&view.observed, clock, |bin| bin.observed as f64);
    figure.add(Mark::Line { points, paint: Ink::Text.faded(0.7), width: 1.0, dashed: false });
    figure.add(Mark::Rug { x: view.events.clone(), paint: Ink::Text.faded(0.7) });
    let is_coarser = !view.observed.is_empty() && 2 * view.observed.len() <= view.expected.len();
    figure.key(if is_coarser { "observed, over longer steps" } else { "observed" }, Ink::Text.faded(0.7));
    fit_height(&mut figure, range);
    figure
}

/// Shades the spans that were not observed, and the part of a range that lies past the log's end.
pub(super) fn unobserved(log: &EventLog, range: [f64; 2]) -> impl Iterator<Item = Mark> {
    let past_the_end = Some([whole_period(log)[1], range[1]]).filter(|[end, shown]| end < shown);
    let spans = log.context.unobserved.iter().copied().chain(past_the_end);
    spans.map(|x| Mark::Hatched { x, label: "not observed".into() })
}

/// Adds another series' whole intensity, or its observed rate if there is no model, as a line.
pub(crate) fn compare_with(figure: &mut Figure, view: &View, clock: Clock, ink: Ink) {
    let points = match view.expected.is_empty() {
        true => steps(&view.observed, clock, |bin| bin.observed as f64),
        false => steps(&view.expected, clock, |bin| bin.expected.total()),
    };
    figure.add(Mark::line(points, ink));
}

/// Runs the y axis from zero to the highest line or band within a range of x, and writes it in a
/// unit that suits that height. The marks stay in the clock's own unit.
pub(crate) fn fit_height(figure: &mut Figure, [start, end]: [f64; 2]) {
    fn highest<const N: usize>(points: &[[f64; N]], start: f64, end: f64) -> f64 {
        let in_view = points.windows(2).filter(|pair| pair[1][0] > start && pair[0][0] < end);
        in_view.map(|pair| pair[0][N - 1].max(pair[1][N - 1])).fold(0.0, f64::max)
    }
    let tops = figure.marks.iter().map(|mark| match mark {
        Mark::Line { points, .. } => highest(points, start, end),
        Mark::Band { points, .. } => highest(points, start, end),
        _ => 0.0,
    });
    let top = tops.fold(0.0, f64::max);
    figure.y.range = Some([0.0, 1.1 * top]);
    if matches!(figure.x.scale, Scale::Time(clock) if clock != Clock::Unitless) {
        let (unit, name) = match top {
            36_000.0.. => (1.0, "second"),
            1200.0.. => (MINUTE, "minute"),
            0.0 | 0.2.. => (HOUR, "hour"),
            0.004.. => (DAY, "day"),
            _ => (YEAR, "year"),
        };
        figure.y.scale = Scale::Multiplied(unit / HOUR);
        figure.y.label = format!("events per {name}");
    }
}

/// The observed rate over the whole period, as a strip without axes.
pub(crate) fn overview(series: &Series, bins: &[Bin]) -> Figure {
    let range = whole_period(&series.log);
    let mut figure = Figure::new("Overview of the whole period", Axis::hidden().over(range), Axis::hidden());
    let rates = steps(bins, series.log.clock, |bin| bin.observed as f64);
    figure.add(Mark::Band { points: rates.iter().map(|&[x, y]| [x, 0.0, y]).collect(), paint: Ink::Muted.faded(0.45) });
    if let Some(from) = series.fit().and_then(|fit| Some(fit.events.scale.to_recorded(fit.held_out_from()?))) {
        figure.add(Mark::vertical_rule(from, Ink::Muted, ""));
    }
    figure
}

/// Each bin's mean rate, held over its whole span.
fn steps(bins: &[Bin], clock: Clock, count: impl Fn(&Bin) -> f64) -> Vec<Point> {
    bins.iter().flat_map(|bin| [bin.start, bin.end].map(|time| [time, bin.rate(count(bin), clock)])).collect()
}
