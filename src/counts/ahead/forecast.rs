//! What comes next, with a range that has been tried on the past.

use rayon::prelude::*;
use serde::Serialize;

use super::length::{calendar_steps, usual_step};
use super::projection::{Projection, Spread, range};
use super::{Length, whole_if_it_is};
use crate::counts::baseline::{Baseline, Calendar};
use crate::counts::changes::wording::name;
use crate::counts::grid::Grid;
use crate::counts::measure::{Amounts, Measure};
use crate::counts::table::{Span, Table, length};
use crate::error::{Error, ErrorKind, Result};
use crate::events::{Clock, Time};
use crate::math::count::{Count, USUAL_LEVEL};
use crate::message::{Setting, phrase};
use crate::progress::Progress;
use crate::text::{self, DAY, HOUR, MINUTE, WEEK, YEAR};

/// With fewer earlier horizons than this, a range cannot be judged.
const LEAST_WINDOWS: usize = 9;
const MOST_WINDOWS: usize = 50;
/// A range that held in less than this part of what its level promises is not to be relied on.
const POOR_COVERAGE: f64 = 0.7 / USUAL_LEVEL;
/// A horizon must be at least this part of the log, or it drowns in the rounding of times.
const SHORTEST_HORIZON: f64 = 1e-9;

/// What to forecast.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ForecastOptions {
    /// How far ahead. It is refused if it is finer than the log's clock or longer than the log.
    pub horizon: Length,
    /// The length of a step. Steps follow the calendar, so the first and the last may be short.
    pub step: Option<Length>,
    /// A column, to forecast each of its labels too.
    pub by: Option<String>,
    /// Keeps only so many of the busiest of those.
    pub top: Option<usize>,
    /// The chance that each range is to hold, from 0.5 to 0.999. It is 0.9 unless it is set.
    pub level: f64,
}

impl ForecastOptions {
    /// The total, in steps that suit the horizon.
    pub fn new(horizon: Length) -> Self {
        Self { horizon, step: None, by: None, top: None, level: USUAL_LEVEL }
    }
}

/// The events, or the sum, to expect after the end of the log.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The mean total.
    pub expected: f64,
    /// The least total in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub low: f64,
    /// The greatest total in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub high: f64,
    /// The chance that each range is to hold.
    pub level: f64,
    /// The range's width over that for independent events; `None` if the log is too short to tell.
    pub widening: Option<f64>,
    /// How the range did on the last part of the log, if that holds a whole horizon.
    pub backtest: Option<Backtest>,
    /// The horizon in steps, each with a range of its own.
    pub steps: Vec<ForecastStep>,
    /// Each label of the column that was asked for, the busiest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by: Vec<EntityForecast>,
    /// The total in words.
    pub summary: String,
    /// How far to trust the range, in words.
    pub reliability: String,
}

/// One step of a [`Forecast`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ForecastStep {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The mean.
    pub expected: f64,
    /// The least in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub low: f64,
    /// The greatest in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub high: f64,
}

/// One label's part of a [`Forecast`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EntityForecast {
    /// The label.
    pub label: String,
    /// The mean over the whole horizon.
    pub expected: f64,
    /// The least in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub low: f64,
    /// The greatest in the range.
    #[serde(serialize_with = "whole_if_it_is")]
    pub high: f64,
}

/// Forecasts of the last part of the log, each with the level and the range that were known before it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Backtest {
    /// How many horizons were forecast. They do not overlap.
    pub windows: usize,
    /// How many of their totals fell in the range.
    pub held: usize,
    /// `held / windows`
    pub coverage: f64,
    /// The coverage that the range would have had for independent events.
    pub coverage_unwidened: f64,
    /// The coverage of the single steps' ranges.
    pub step_coverage: f64,
}

/// A mean, and the ends of its range.
pub(super) type Estimate = (f64, [f64; 2]);

/// The baseline of the part of a log that bears on a span ahead of `origin`.
pub(super) fn baseline<'a>(table: &'a Table, amounts: &'a Amounts, [origin, end]: Span) -> Baseline<'a> {
    let past = [remembered_from(table, [origin, end]), origin];
    let grid = Grid::new(table, past, end);
    Baseline::new(table, amounts, &Calendar::fit(table, amounts, origin), grid, [origin, end])
}

/// The start of the past from which a rhythm and a range are learnt.
pub(super) fn remembered_from(table: &Table, [origin, end]: Span) -> f64 {
    let memory = if table.clock == Clock::Unitless { f64::INFINITY } else { (26.0 * WEEK).max(60.0 * (end - origin)) };
    let resumed = table.long_silence().map(|silence| silence[1]).filter(|&resumed| resumed < origin);
    resumed.unwrap_or(table.period[0]).max(origin - memory)
}

/// The estimate of a span from a measure's gains and any losses.
pub(super) fn estimate(parts: &[Projection], spreads: &[Spread], span: Span, level: f64) -> Estimate {
    let counts: Vec<Count> =
        parts.iter().zip(spreads).map(|(part, spread)| spread.count(part.expected(span))).collect();
    if let ([count], [part]) = (&counts[..], parts) {
        return (count.mean * part.series.unit, range(*count, level).map(|end| end * part.series.unit));
    }
    let mean = counts[0].mean * parts[0].series.unit - counts[1].mean * parts[1].series.unit;
    let reach =
        |part: usize, end: usize| (range(counts[part], level)[end] - counts[part].mean) * parts[part].series.unit;
    (mean, [mean - reach(0, 0).hypot(reach(1, 1)), mean + reach(0, 1).hypot(reach(1, 0))])
}

impl Forecast {
    /// Of some `rows`, and of each label of the column `by` among them.
    pub(crate) fn new(
        table: &Table,
        amounts: &Amounts,
        rows: &[u32],
        options: &ForecastOptions,
        by: Option<usize>,
        progress: &Progress,
    ) -> Result<Self> {
        let span = [table.period[1], options.horizon.after(table.clock, table.period[1])?];
        check_horizon(table, length(span))?;
        let level = checked_level(options.level)?;
        if !amounts.is_over_time() {
            return Err(Error::of(ErrorKind::InvalidSetting, "Only events and sums can be forecast.")
                .with_remedy("Forecast the two sums of a mean, a share or a ratio one by one."));
        }
        let steps =
            calendar_steps(table, span, options.step.unwrap_or_else(|| usual_step(table, span, table.events(rows))))?;
        let parts = amounts.parts();
        let baselines: Vec<Baseline> = parts.iter().map(|part| baseline(table, part, span)).collect();
        let wholes: Vec<Projection> =
            baselines.iter().map(|all| Projection::new(all, table.all(), 1, length(span), None)).collect();
        progress.report(0.3)?;
        let own = (rows.len() < table.times.len()).then(|| of_rows(&wholes, rows, 1, span));
        let parts = own.as_ref().unwrap_or(&wholes);
        let spreads: Vec<Spread> = parts.iter().map(|part| part.spread(0)).collect();
        let (expected, [low, high]) = estimate(parts, &spreads, span, level);
        let of_steps: Vec<Spread> = parts.iter().map(|part| part.spread_of_steps(&steps, 0)).collect();
        let step = |&span: &Span| {
            let (expected, [low, high]) = estimate(parts, &of_steps, span, level);
            let [start, end] = span.map(|time| Time::new(table.clock, time));
            ForecastStep { start, end, expected, low, high }
        };
        let total = spreads[0].count(parts[0].expected(span));
        let widening =
            (parts[0].horizons(0) >= LEAST_WINDOWS as f64).then(|| (total.variance / total.mean.max(1e-300)).sqrt());
        let backtest = Backtest::of(&parts[0], &steps, level);
        let what = match &amounts.measure {
            Measure::Sum(column) => format!("a sum of {} of about {}", name(column), text::number(expected)),
            _ => format!("about {} events", text::significant(if expected < 0.005 { 0.0 } else { expected }, 2)),
        };
        let mut by = by.map_or(Vec::new(), |column| by_label(&wholes, rows, column, (span, expected), level, progress));
        progress.check()?;
        by.sort_by(|a, b| b.expected.total_cmp(&a.expected));
        by.truncate(options.top.unwrap_or(usize::MAX));
        let [start, end] = span.map(|time| Time::new(table.clock, time));
        Ok(Self {
            start,
            end,
            expected,
            low,
            high,
            level,
            reliability: reliability(widening, backtest.as_ref(), level),
            widening,
            backtest,
            steps: steps.iter().map(step).collect(),
            by,
            summary: format!(
                "Expect {what} in the next {}, with {} of {} to {}.",
                options.horizon.name(table.clock),
                a_range(level),
                text::number(low),
                text::number(high)
            ),
        })
    }

    /// The longest horizon that is offered can seldom be tested, so this is the one before it.
    pub(crate) fn usual_horizon(table: &Table) -> f64 {
        let horizons = Self::horizons(table);
        horizons[horizons.len().saturating_sub(2)]
    }

    /// One to four round horizons that suit a log, shortest first.
    pub(crate) fn horizons(table: &Table) -> Vec<f64> {
        let span = length(table.period);
        let magnitude = 10f64.powf(span.log10().floor());
        let mut round = match table.clock {
            Clock::Unitless => [0.001, 0.01, 0.1].map(|part| part * magnitude).to_vec(),
            _ => vec![1.0, 10.0, MINUTE, 10.0 * MINUTE, HOUR, 6.0 * HOUR, DAY, WEEK, 30.0 * DAY, YEAR, 5.0 * YEAR],
        };
        round.retain(|&horizon| horizon <= span / 5.0 && horizon >= table.resolution);
        if round.is_empty() {
            round.push(table.resolution.max(span / 10.0));
        }
        round.split_off(round.len().saturating_sub(4))
    }
}

fn of_rows<'a>(wholes: &[Projection<'a>], rows: &'a [u32], width: usize, span: Span) -> Vec<Projection<'a>> {
    wholes.iter().map(|whole| Projection::new(whole.baseline, rows, width, length(span), Some(whole))).collect()
}

fn by_label(
    wholes: &[Projection],
    rows: &[u32],
    column: usize,
    (span, total): (Span, f64),
    level: f64,
    progress: &Progress,
) -> Vec<EntityForecast> {
    let Baseline { table, grid, .. } = wholes[0].baseline;
    let column = &table.columns[column];
    let mut each = vec![Vec::new(); column.labels.len()];
    rows.iter().for_each(|&row| each[column.ids[row as usize] as usize].push(row));
    let forecast = |(rows, label): (&Vec<u32>, &String)| {
        progress.check().ok().filter(|()| !rows.is_empty())?;
        // A label's own hours matter only to a short horizon, and show only in enough events.
        let has_hours =
            length(span) < 4.0 * grid.block() && rows.len() >= 30 || rows.len() * grid.per_block >= 4 * grid.bins();
        let parts = of_rows(wholes, rows, if has_hours { 1 } else { grid.per_block }, span);
        let (expected, [low, high]) =
            estimate(&parts, &parts.iter().map(|part| part.spread(0)).collect::<Vec<_>>(), span, level);
        Some(EntityForecast { label: label.clone(), expected, low, high })
    };
    let mut by: Vec<EntityForecast> = each.par_iter().zip(&column.labels[..]).filter_map(forecast).collect();
    if let [whole] = wholes {
        // The labels add up to the total, less the part that new labels had of the last such period.
        let last = [span[0] - length(span), span[0]];
        let amount = |rows: &[u32]| whole.baseline.amounts.of(table.within(rows, last)).amount;
        let is_new =
            |rows: &&Vec<u32>| last[0] > table.period[0] + length(span) && table.count_before(rows, last[0]) == 0;
        let new = each.iter().filter(is_new).map(|rows| amount(rows)).sum::<f64>() / amount(rows).max(1e-300);
        let factor = total * (1.0 - new.min(0.5)) / by.iter().map(|row| row.expected).sum::<f64>();
        for row in by.iter_mut().filter(|_| factor.is_finite()) {
            let moved = row.expected * (factor - 1.0);
            let moved_end = if whole.series.unit == 1.0 { moved.round() } else { moved };
            (row.expected, row.low, row.high) =
                (row.expected + moved, (row.low + moved_end).max(0.0), (row.high + moved_end).max(0.0));
        }
    }
    by
}

impl Backtest {
    /// Of the later half of the horizons that could be tried, so that the earlier half sets the first range.
    fn of(projection: &Projection, steps: &[Span], level: f64) -> Option<Self> {
        let lead = projection.lead;
        let windows = ((projection.horizons(0) / 2.0) as usize).min(MOST_WINDOWS);
        let (mut totals, mut singles) = (Vec::new(), Vec::new());
        for back in (0..windows).map(|window| window * lead) {
            let (spread, of_steps) = (projection.spread(back + lead), projection.spread_of_steps(steps, back + lead));
            totals.extend(
                projection
                    .trials(lead, back)
                    .first()
                    .map(|&trial| [spread, Spread::poisson()].map(|spread| spread.holds(trial, level))),
            );
            singles.extend(
                projection.trials_of_steps(steps, back + lead).into_iter().map(|trial| of_steps.holds(trial, level)),
            );
        }
        let [held, unwidened] = [0, 1].map(|which| totals.iter().filter(|holds| holds[which]).count());
        (!totals.is_empty()).then(|| Self {
            windows: totals.len(),
            held,
            coverage: held as f64 / totals.len() as f64,
            coverage_unwidened: unwidened as f64 / totals.len() as f64,
            step_coverage: singles.iter().filter(|&&holds| holds).count() as f64 / singles.len().max(1) as f64,
        })
    }
}

fn reliability(widening: Option<f64>, backtest: Option<&Backtest>, level: f64) -> String {
    let tested = match backtest {
        None => "The range is untested: the log holds too few such periods.".into(),
        Some(test) if test.windows < LEAST_WINDOWS => {
            format!(
                "On the log's past the range held in {} of {}, too few to judge by.",
                test.held,
                text::counted(test.windows, "trial")
            )
        }
        Some(test) => {
            let advice = if test.coverage < POOR_COVERAGE * level { ", so do not rely on it" } else { "" };
            let coverage = text::percent(test.coverage);
            format!(
                "On the log's past the range held in {} of {} trials ({coverage}){advice}.",
                test.held, test.windows
            )
        }
    };
    if widening.is_none() {
        format!("{tested} The log is too short to calibrate it, so it may be too narrow.")
    } else {
        tested
    }
}

/// `a 90% range`, `an 80% range`
fn a_range(level: f64) -> String {
    format!("{} {} range", if (0.8..0.9).contains(&level) { "an" } else { "a" }, text::level(level))
}

/// Refuses a level that no range can be given at.
pub(crate) fn checked_level(level: f64) -> Result<f64> {
    if (0.5..=0.999).contains(&level) {
        return Ok(level);
    }
    Err(Error::of(ErrorKind::InvalidSetting, format!("The level of a range is from 0.5 to 0.999, and not {level}."))
        .with_remedy(phrase!["Give one such as ", Setting::Level.to("0.95"), "."]))
}

/// Says why a horizon cannot be forecast.
fn check_horizon(table: &Table, horizon: f64) -> Result<()> {
    let span = length(table.period);
    let words = |length: f64| table.clock.duration(length);
    let shortest = table.resolution.max(span * SHORTEST_HORIZON);
    if horizon.is_nan() || horizon <= 0.0 || horizon < shortest * 0.9 {
        return Err(Error::of(ErrorKind::InvalidSetting, "The horizon is finer than this log's clock.")
            .with_remedy(format!("Choose at least {}.", words(shortest))));
    }
    if horizon > span {
        let problem =
            format!("The log covers only {}, and cannot tell what lies further ahead than that.", words(span));
        return Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy("Choose a shorter horizon."));
    }
    Ok(())
}
