//! A measure over time, and the chart of one change.

use super::{Explorer, Intensity, Pick, Selection};
use crate::counts::{Change, ChangeKind, Length, Measure, Sum};
use crate::events::{Clock, Time};
use crate::figure::{Axis, Figure, Ink, Mark, Paint, Point, Scale};
use crate::text::{HOUR, MINUTE, MONDAY, WEEK};

/// A step holds about so many rows, or it would show only chance: for events and sums, and for a level.
const ROWS_PER_STEP: [f64; 2] = [5.0, 40.0];
const LEAST_STEPS: f64 = 30.0;
/// The chart of a change has about so many steps.
const CHANGE_STEPS: f64 = 56.0;

/// A measure over a range of time, as a timeline draws it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TimeSeries {
    /// Its times are [seconds](Time::seconds). It reaches a little past the range, so that it can be panned.
    pub figure: Figure,
    /// In order.
    pub steps: Vec<Step>,
    /// Whether the events are few enough to be drawn one by one.
    pub shows_events: bool,
}

/// One step of a [`TimeSeries`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// From and to.
    pub span: [Time; 2],
    /// The measure. `None` where nothing was observed, and for a level of no rows.
    pub value: Option<f64>,
    /// The measure in words, and what the model expects.
    pub summary: String,
}

/// The least round width from `least` on. Steps that divide a day or are whole days do not beat against the daily
/// rhythm. Halves and quarters of a day are left out: they only flicker with it.
fn round_width(least: f64, clock: Clock) -> f64 {
    let doubled = |unit: f64| unit * (least / unit).log2().ceil().exp2();
    if clock == Clock::Unitless || least < 1.0 {
        let power = 10f64.powf(least.log10().floor());
        return [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= least).unwrap_or(10.0) * power;
    }
    let sixtieths = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0];
    let hours = [1.0, 2.0, 3.0, 4.0, 24.0, 48.0].map(|hours| hours * HOUR);
    let mut widths = sixtieths.into_iter().chain(sixtieths.map(|minutes| minutes * MINUTE)).chain(hours);
    widths.find(|&width| width >= least).unwrap_or_else(|| doubled(WEEK).max(WEEK))
}

/// Each step's value, held over its whole span.
pub(super) fn corners(spans: &[[f64; 2]], values: &[f64]) -> Vec<Point> {
    spans.iter().zip(values).flat_map(|(span, &value)| span.map(|time| [time, value])).collect()
}

pub(super) fn filled(corners: &[Point], paint: Paint) -> Mark {
    Mark::Band { points: corners.iter().map(|&[time, value]| [time, 0.0, value]).collect(), paint }
}

fn thin(points: Vec<Point>, paint: Paint) -> Mark {
    Mark::Line { points, paint, width: 1.0, dashed: false }
}

impl Explorer {
    /// A round length of time from `least` on, which the log's clock can show.
    pub fn round_step(&self, least: f64) -> f64 {
        let table = self.table();
        let round = round_width(least.max(table.resolution), table.clock);
        // A round step that is a few odd steps of the clock would hold now more of them and now fewer.
        let of_clock = (least / table.resolution).ceil().max(1.0) * table.resolution;
        if round < 8.0 * table.resolution && (round / table.resolution).fract() > 1e-6 { of_clock } else { round }
    }

    /// Where steps of the calendar start.
    pub(super) fn origin(&self, width: f64) -> f64 {
        let table = self.table();
        let is_round = table.clock == Clock::Calendar && (WEEK % width == 0.0 || width % (24.0 * HOUR) == 0.0);
        if is_round { MONDAY } else { table.period[0] }
    }

    /// Steps of a `width` from an `origin`, over the part of a range that the log covers.
    pub(super) fn grid(&self, range: [f64; 2], origin: f64, width: f64) -> Vec<[f64; 2]> {
        let [from, to] = self.table().clipped(range).map(|time| (time - origin) / width);
        let edge = |step: usize| origin + (from.floor() + step as f64) * width;
        (0..((to.ceil() - from.floor()) as usize).min(1 << 16)).map(|step| [edge(step), edge(step + 1)]).collect()
    }

    pub(super) fn sums(&self, rows: &[u32], spans: &[[f64; 2]]) -> Vec<Sum> {
        spans.iter().map(|&span| self.amounts().over(self.table(), rows, &[span])).collect()
    }

    /// What is drawn for each step: NaN for no value. A step that was observed in part is scaled up to a whole one,
    /// unless it is a sliver, whose one event would be a spike.
    pub(super) fn heights(&self, rows: &[u32], spans: &[[f64; 2]]) -> Vec<f64> {
        let height = |(sum, [start, end]): (Sum, &[f64; 2])| match self.amounts().is_over_time() {
            true if sum.base >= 0.3 * (end - start) || spans.len() < 3 && sum.base > 0.0 => sum.value() * (end - start),
            false if sum.base > 0.0 => sum.value(),
            _ => f64::NAN,
        };
        self.sums(rows, spans).into_iter().zip(spans).map(height).collect()
    }

    pub(super) fn time_figure(&self, title: &str, range: [f64; 2], width: f64) -> Figure {
        let table = self.table();
        let step = Length::Seconds(width).name(table.clock);
        let label = format!("{} {} {step}", self.quantity(), if self.amounts().is_over_time() { "per" } else { "by" });
        let scale = if matches!(self.measure(), Measure::Share(_)) { Scale::Percent } else { Scale::Number };
        let mut figure = Figure::new(title, Axis::time(table.clock).over(range), Axis::new(label, scale));
        figure
            .marks
            .extend(table.context.unobserved.iter().map(|&x| Mark::Hatched { x, label: "not observed".into() }));
        figure
    }

    /// The picked rows' measure over a range, in at most about so many steps. Beside it are all rows, the `pinned`
    /// picks and, for events, the `model`'s intensity for the same picks.
    pub fn time_series(
        &self,
        picks: &[Pick],
        range: [Time; 2],
        most_steps: usize,
        model: Option<&Intensity>,
        pinned: &[(Vec<Pick>, Ink)],
    ) -> TimeSeries {
        let (table, amounts, words) = (self.table(), self.amounts(), self.words());
        let (rows, range) = (self.rows_of(picks), range.map(Time::seconds));
        let length = range[1] - range[0];
        let wider = [range[0] - 0.15 * length, range[1] + 0.15 * length];
        let count = table.within(&rows, range).len();
        let steps = (count as f64 / ROWS_PER_STEP[usize::from(!amounts.is_over_time())]).max(LEAST_STEPS);
        let width = self.round_step(length / steps.min(most_steps.max(1) as f64));
        let spans = self.grid(wider, self.origin(width), width);
        let heights = self.heights(&rows, &spans);

        let name = Selection::of(picks.to_vec()).name(table.clock);
        let mut figure = self.time_figure(&name, range, width);
        let paint = if picks.is_empty() { Ink::Muted.faded(0.45) } else { Ink::Accent.faded(0.55) };
        figure.add(filled(&corners(&spans, &heights), paint));
        figure.key(if picks.is_empty() { "all rows" } else { "selected" }, paint);

        let model = model.filter(|_| *self.measure() == Measure::Events);
        let shows_events = 2 * count <= most_steps && table.counts.is_none();
        if let Some(model) = model {
            // The follow-ups of single events show only in steps that are finer than those of the counts.
            let fine = if shows_events { round_width(length / most_steps as f64, table.clock) } else { width };
            model.draw(&mut figure, &self.grid(wider, self.origin(fine), fine), width, |span| table.observed(span));
        } else if !picks.is_empty() {
            let [own, all] = [&rows[..], table.all()].map(|rows| amounts.of(table.within(rows, range)).amount);
            let scale = if amounts.is_over_time() { own / all } else { 1.0 };
            let all: Vec<f64> = self.heights(table.all(), &spans).into_iter().map(|height| height * scale).collect();
            figure.add(thin(corners(&spans, &all), Ink::Muted.into()));
            figure.key(if amounts.is_over_time() { "the shape of all rows" } else { "all rows" }, Ink::Muted);
        }
        for (picks, ink) in pinned {
            figure.add(Mark::line(corners(&spans, &self.heights(&self.rows_of(picks), &spans)), *ink));
        }
        if shows_events {
            let recorded = || table.within(&rows, wider).iter().map(|&row| table.time(row)).collect();
            let x = model.map_or_else(recorded, |model| model.times(wider));
            figure.add(Mark::Rug { x, paint: Ink::Text.faded(0.7) });
        }
        figure.fit_height();

        let expected = model.map(|model| model.in_words(&spans));
        let step = |(place, (&span, sum)): (usize, (&[f64; 2], Sum))| {
            let value = (sum.base > 0.0).then(|| if amounts.is_over_time() { sum.amount } else { sum.value() });
            let mut summary = match value {
                Some(value) => format!("{}: {}", words.noun(), words.number(value)),
                None if table.observed(span) > 0.0 => "No rows".into(),
                None => "Not observed".into(),
            };
            summary.extend(expected.as_ref().filter(|_| value.is_some()).map(|all| format!("\n{}", all[place])));
            Step { span: span.map(|time| Time::new(table.clock, time)), value, summary }
        };
        let steps = spans.iter().zip(self.sums(&rows, &spans)).enumerate().map(step).collect();
        TimeSeries { figure, steps, shows_events }
    }

    /// A change's rows around its time. What its sentence counts stands out, and lines show both of its values.
    pub fn change_figure(&self, change: &Change) -> Figure {
        let table = self.table();
        // Both sides of a rename together would look as if nothing had happened.
        let arriving = change.members.last().filter(|_| change.kind == ChangeKind::Rename);
        let members = arriving.map_or(&change.members[..], std::slice::from_ref);
        let rows = self.rows_of(&Pick::of_combinations(members.iter().map(|member| &member.labels[..])));
        let seconds = |spans: &[[Time; 2]]| spans.iter().map(|span| span.map(Time::seconds)).collect::<Vec<_>>();
        let (counted, compared, [start, end]) =
            (seconds(&change.counted), seconds(&change.compared_with), change.span());
        let ends = || counted.iter().chain(&compared).flatten().copied();
        let range = match change.is_passing() {
            true => {
                let reach = (3.0 * (end - start)).max(10.0 * table.resolution);
                [start - reach, end + reach]
            }
            false => [ends().fold(start, f64::min), ends().fold(end, f64::max)],
        };
        let range = table.clipped(range);
        let width = self.round_step((range[1] - range[0]) / CHANGE_STEPS);
        let width = if change.is_passing() && end > start { width.min(end - start) } else { width };
        let spans = self.grid(range, start, width);
        let heights = self.heights(&rows, &spans);
        let is_counted =
            |[from, to]: [f64; 2]| counted.iter().any(|span| (span[0]..span[1]).contains(&from.midpoint(to)));

        let mut figure = self.time_figure("", range, width);
        for (side, paint) in [(false, Ink::Muted.faded(0.4)), (true, Ink::Accent.faded(0.55))] {
            let own = spans
                .iter()
                .zip(&heights)
                .map(|(&span, &height)| if is_counted(span) == side { height } else { f64::NAN });
            figure.add(filled(&corners(&spans, &own.collect::<Vec<_>>()), paint));
        }
        let scale = if self.amounts().is_over_time() { width } else { 1.0 };
        let [before, after] =
            [&compared, &counted].map(|spans| scale * self.amounts().over(table, &rows, spans).value());
        // What is usual for an episode is of its own hours, so it is drawn across those.
        let lines = [
            (if change.is_passing() { &counted } else { &compared }, before, Ink::Text),
            (&counted, after, Ink::Accent),
        ];
        for (spans, level, ink) in lines {
            figure.marks.extend(spans.iter().map(|span| Mark::line(span.map(|time| [time, level]).into(), ink)));
        }
        figure.fit_height();
        figure
    }
}
