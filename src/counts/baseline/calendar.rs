//! What moves the whole log besides its rhythm: holidays, days of the month, the season and outside series.

use jiff::civil::{Date, date};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::regression::{Cell, Regression};
use super::{Baseline, Series};
use crate::counts::grid::{Grid, is_multiple};
use crate::counts::measure::Amounts;
use crate::counts::table::{Span, Table, length};
use crate::events::{Clock, OutsideSeries};
use crate::math::staircase::Staircase;
use crate::math::stats::{mean, median, poisson_surprise, quantile, variance};
use crate::text::{DAY, WEEK};

/// The calendar is carried on for so many days past the log.
const DAYS_AHEAD: usize = 5 * 366;
const MOST_DAYS: usize = 100_000;
const MOST_SERIES_STEPS: usize = 20_000;
/// In standard deviations. A freak value must not be taken at its word.
const MOST_DEVIATIONS: f64 = 6.0;
const LEAST_OCCURRENCES: usize = 3;
/// How far a day of the month must stand out, even without its most striking occurrences.
const LEAST_SURPRISE: f64 = 3.3;
/// One of many occurrences counts for no more than this, so that a few storms on one date do not add up to a rule.
const MOST_SPREADS: f64 = 2.0;
const SEASON_SIGNIFICANCE: f64 = 0.001;
/// Habits of recording change over the decades, and the season is carried forward, so it is that of the latest years.
const SEASON_YEARS: usize = 10;
/// How far the log of one holiday's factor is likely to lie from that of holidays at large.
const HOLIDAY_SPREAD: f64 = 0.7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Holiday,
    DayOfMonth,
    Season,
    Series,
}

/// A factor on the rate that comes with the calendar or with an outside series.
#[derive(Debug, Clone)]
pub(crate) struct Influence {
    pub name: String,
    pub cause: Cause,
    /// The power of the factor at each time. The season has none.
    pub values: Staircase,
    pub log_ratio: f64,
    /// The standard error of that.
    pub error: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Calendar {
    /// On the rate at each recorded time, also past the log's end.
    pub factors: Staircase,
    /// Those that the log has shown.
    pub influences: Vec<Influence>,
    /// The variance of a day's count over its mean.
    pub dispersion: f64,
    holidays: Staircase,
}

struct Day {
    date: Date,
    span: Span,
    observed: f64,
    /// 0 if the day was not wholly observed.
    expected: f64,
}

fn mean_over(values: &Staircase, span: Span) -> f64 {
    match values.stair(span[0]) == values.stair(span[1].next_down()) {
        true => values.at(span[0]),
        false => values.pieces(span).map(|(piece, value)| value * length(piece)).sum::<f64>() / length(span),
    }
}

fn regressor(name: String, cause: Cause, values: Staircase) -> Influence {
    Influence { name, cause, values, log_ratio: 0.0, error: 0.0 }
}

impl Calendar {
    pub fn flat() -> Self {
        Self { factors: Staircase::flat(1.0), influences: Vec::new(), dispersion: 1.0, holidays: Staircase::flat(0.0) }
    }

    pub(super) fn factor(&self, span: Span) -> f64 {
        mean_over(&self.factors, span)
    }

    pub(super) fn is_holiday(&self, span: Span) -> bool {
        mean_over(&self.holidays, span) > 0.5
    }

    /// Fits it to the whole log's rows before `until`.
    pub fn fit(table: &Table, amounts: &Amounts, until: f64) -> Self {
        let past = table.clipped([table.period[0], until]);
        let mut grid = Grid::new(table, past, past[1]);
        // A log of many decades is counted in weeks, which would hide its days.
        if grid.unit > DAY
            && table.resolution <= DAY
            && is_multiple(grid.unit, DAY)
            && length(past) <= MOST_DAYS as f64 * DAY
        {
            grid = Grid::from(table, grid.span(0..grid.bins()), [DAY, grid.block()]);
        }
        let mut calendar = Self::flat();
        let plain = Baseline::new(table, amounts, &calendar, grid, [past[1]; 2]);
        let series = plain.series(table.all(), 1);
        let days = days(&plain, &series, past);
        if let Some((factors, extremes)) = season(&days) {
            (calendar.factors, calendar.influences) = (factors, extremes);
        }
        let mut regressors = Vec::new();
        if plain.grid.unit <= DAY {
            regressors = holidays(table);
            let each = regressors.iter().map(|holiday| &holiday.values);
            calendar.holidays = each.fold(Staircase::flat(0.0), |all, one| all.combined(one, f64::max));
            regressors.extend(days_of_month(&days, days.iter().map(|day| calendar.is_holiday(day.span)).collect()));
        }
        regressors.extend(table.context.series.iter().filter_map(|series| standardised(series, past)));
        if regressors.is_empty() {
            return calendar;
        }
        let season = calendar.factors.clone();
        let mut fit = calendar.regress(&plain, &series, &regressors, past);
        if calendar.holidays.levels.len() > 1 {
            // A holiday on a quiet weekday does not make it quieter again, and the rhythm must not learn from holidays.
            let weights = holiday_weights(&days, fit.coefficients[regressors.len()]);
            let holidays = regressors.iter_mut().filter(|regressor| regressor.cause == Cause::Holiday);
            holidays.for_each(|holiday| holiday.values = holiday.values.times(&weights));
            let with_holidays = Self { factors: factors(&season, &regressors, &fit), ..calendar.clone() };
            let baseline = Baseline::new(table, amounts, &with_holidays, plain.grid.clone(), [past[1]; 2]);
            let mut series = baseline.series(table.all(), 1);
            for (bin, exposure) in series.exposure.iter_mut().enumerate() {
                *exposure /= with_holidays.factor(plain.grid.span(bin..bin + 1));
            }
            fit = calendar.regress(&plain, &series, &regressors, past);
        }
        calendar.factors = factors(&season, &regressors, &fit);
        calendar.dispersion = fit.dispersion;
        let common = regressors.len();
        for (place, mut influence) in regressors.into_iter().enumerate() {
            let places = if influence.cause == Cause::Holiday { vec![place, common] } else { vec![place] };
            let variance: f64 =
                places.iter().flat_map(|&a| places.iter().map(move |&b| (a, b))).map(|at| fit.covariance[at]).sum();
            // A slow regressor meets the residuals' own slowness.
            let correlation = if influence.cause == Cause::Series { fit.correlation } else { 0.0 };
            influence.log_ratio = places.iter().map(|&place| fit.coefficients[place]).sum();
            influence.error = (variance * (1.0 + correlation) / (1.0 - correlation)).sqrt();
            let seen: f64 = influence.values.pieces(past).map(|(span, value)| value * table.observed(span)).sum();
            calendar.influences.extend((influence.cause == Cause::Series || seen >= DAY / 2.0).then_some(influence));
        }
        calendar
    }

    /// After the regressors' coefficients comes one that all holidays share, so that a first one is like the others.
    fn regress(&self, baseline: &Baseline, series: &Series, regressors: &[Influence], past: Span) -> Regression {
        let grid = &baseline.grid;
        let cell = |bin: usize| {
            let span = grid.span(bin..bin + 1);
            let values = regressors.iter().map(|regressor| mean_over(&regressor.values, span)).enumerate();
            let mut values: Vec<(usize, f64)> = values.filter(|value| value.1 != 0.0).collect();
            let holidays = values.iter().filter(|value| regressors[value.0].cause == Cause::Holiday);
            let any = holidays.map(|value| value.1).reduce(f64::max);
            values.extend(any.map(|value| (regressors.len(), value)));
            let exposure = series.exposure[bin] * self.factor(span);
            Cell { observed: series.counts[bin], exposure, block: bin / grid.per_block, values }
        };
        let bins = (0..grid.bins()).filter(|&bin| series.exposure[bin] > 0.0 && grid.edges[bin + 1] <= past[1]);
        let prior = |regressor: &Influence| if regressor.cause == Cause::Holiday { HOLIDAY_SPREAD } else { 1.0 };
        let is_a_day = |&(place, _): &(usize, f64)| regressors.get(place).is_some_and(|it| it.cause != Cause::Series);
        let priors = regressors.iter().map(prior).chain([2.0]).collect();
        Regression::fit(bins.map(cell).collect(), priors, |cell| cell.values.iter().any(is_a_day))
    }
}

fn factors(season: &Staircase, regressors: &[Influence], fit: &Regression) -> Staircase {
    let holidays = regressors.iter().filter(|regressor| regressor.cause == Cause::Holiday);
    let any = holidays.fold(Staircase::flat(0.0), |any, holiday| any.combined(&holiday.values, f64::max));
    let terms = regressors.iter().map(|regressor| &regressor.values).chain([&any]).zip(&fit.coefficients);
    let logs = terms.fold(Staircase::flat(0.0), |sum, (values, coefficient)| {
        sum.combined(values, |sum, value| sum + coefficient * value)
    });
    season.combined(&logs, |season, log| season * log.clamp(-20.0, 20.0).exp())
}

/// A holiday that is observed on another day is one with it.
fn holidays(table: &Table) -> Vec<Influence> {
    let mut holidays: Vec<Influence> = Vec::new();
    for holiday in &table.context.holidays {
        let name = holiday.name.strip_suffix(" (observed)").unwrap_or(&holiday.name);
        let days = Staircase::on(holiday.days.iter().map(|&day| [day, day + DAY]), 1.0, 0.0);
        match holidays.iter_mut().find(|known| known.name == name) {
            Some(known) => known.values = known.values.combined(&days, f64::max),
            None => holidays.push(regressor(name.into(), Cause::Holiday, days)),
        }
    }
    holidays
}

/// For each day, the part of the holidays' effect that its weekday does not have already.
fn holiday_weights(days: &[Day], log_ratio: f64) -> Staircase {
    let weekday = |day: usize| {
        let seen: Vec<f64> =
            days.iter().skip(day).step_by(7).map(|day| day.expected).filter(|&due| due > 0.0).collect();
        median(seen).max(1e-300).ln()
    };
    let weekdays: Vec<f64> = (0..7).map(weekday).collect();
    let usual = median(weekdays.iter().copied());
    let mut weights = Staircase::flat(1.0);
    for (day, weekday) in days.iter().zip(weekdays.iter().cycle()) {
        // Among the working days, a small difference is no part of a holiday.
        let had =
            if (weekday - usual).abs() > 0.2 && log_ratio.abs() > 0.2 { (weekday - usual) / log_ratio } else { 0.0 };
        weights.push(day.span[0], (1.0 - had).clamp(0.0, 1.0));
    }
    weights
}

/// The days of the `past` and those ahead. Where bins are longer, each day has its part of one.
fn days(baseline: &Baseline, series: &Series, past: Span) -> Vec<Day> {
    let table = baseline.table;
    let first = (past[0] / DAY).floor();
    let count = (past[1] / DAY - first).ceil() as usize;
    if table.clock != Clock::Calendar || count > MOST_DAYS || length(past) < 4.0 * WEEK {
        return Vec::new();
    }
    let day = |day: usize| {
        let span = [0.0, DAY].map(|time| (first + day as f64) * DAY + time);
        let is_whole = (1..count - 1).contains(&day) && table.observed(span) > 0.99 * DAY;
        let [observed, expected] = [&series.counts, &series.exposure]
            .map(|values| if is_whole { baseline.between(table.all(), values, span) } else { 0.0 });
        Some(Day { date: table.clock.civil(span[0])?.date(), span, observed, expected })
    };
    (0..count + DAYS_AHEAD).map_while(day).collect()
}

/// The days of the month, from either end, that stand out from their neighbours month after month.
fn days_of_month(days: &[Day], mut is_taken: Vec<bool>) -> Vec<Influence> {
    let surprises: Vec<Option<f64>> = (0..days.len()).map(|day| against_neighbours(days, day)).collect();
    let spread = (quantile(surprises.iter().flatten().map(|surprise| surprise.abs()), 0.68)).max(1.0);
    let falls_on = |day: &Day, place: i8| {
        place == if place > 0 { day.date.day() } else { day.date.day() - day.date.days_in_month() - 1 }
    };
    let mut regressors = Vec::new();
    loop {
        let evidence = |place: i8| {
            let free = (0..days.len()).filter(|&day| !is_taken[day] && falls_on(&days[day], place));
            let mut found: Vec<f64> = free.filter_map(|day| surprises[day]).collect();
            let sign = found.iter().sum::<f64>().signum();
            found.sort_by(|a, b| (sign * a).total_cmp(&(sign * b)));
            // One storm must not make a rule.
            let kept = &found[..found.len() - (found.len() / 8).max(1).min(found.len())];
            let agrees = found.len() >= LEAST_OCCURRENCES && (found.len() > 5 || sign * found[0] > spread);
            let most = if found.len() > 5 { MOST_SPREADS * spread } else { f64::INFINITY };
            if agrees {
                kept.iter().map(|surprise| (sign * surprise).min(most)).sum::<f64>()
                    / (kept.len() as f64).sqrt()
                    / spread
            } else {
                0.0
            }
        };
        let places = (1..=30).chain(-4..=-1).map(|place| (evidence(place), place));
        let Some((_, place)) = places.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > LEAST_SURPRISE) else {
            return regressors;
        };
        days.iter().zip(&mut is_taken).for_each(|(day, is_taken)| *is_taken |= falls_on(day, place));
        let name = match place {
            1.. => format!("Day {place} of the month"),
            -1 => "Last day of the month".into(),
            _ => format!("Day {} from the end of the month", -place),
        };
        let spans = days.iter().filter(|day| falls_on(day, place)).map(|day| day.span);
        regressors.push(regressor(name, Cause::DayOfMonth, Staircase::on(spans, 1.0, 0.0)));
    }
}

/// A day's surprise, given the days around it.
fn against_neighbours(days: &[Day], day: usize) -> Option<f64> {
    const REACH: usize = 10;
    let own = Some(&days[day]).filter(|own| own.expected > 0.0)?;
    let near = (day.saturating_sub(REACH)..days.len().min(day + REACH + 1)).filter(|&other| other != day);
    let mut near: Vec<&Day> = near.map(|other| &days[other]).filter(|other| other.expected > 0.0).collect();
    near.sort_by(|a, b| (a.observed / a.expected).total_cmp(&(b.observed / b.expected)));
    let middle = &near[near.len() / 5..near.len() - near.len() / 5];
    let observed: f64 = middle.iter().map(|other| other.observed).sum();
    let expected: f64 = middle.iter().map(|other| other.expected).sum();
    (observed >= REACH as f64).then(|| poisson_surprise(own.observed, own.expected * observed / expected))
}

/// The factor for each day, with the highest and the lowest month, if the rise or fall from each month to the next
/// comes back in other years. Taking those rises keeps growth and steps out of it.
fn season(days: &[Day]) -> Option<(Staircase, Vec<Influence>)> {
    let months = days.chunk_by(|a, b| a.date.month() == b.date.month()).map(|month| {
        let seen = month.iter().filter(|day| day.expected > 0.0);
        let [observed, expected] =
            seen.clone().fold([0.0; 2], |sums, day| [sums[0] + day.observed, sums[1] + day.expected]);
        (month[0].date.month() as usize - 1, (seen.count() >= 20 && observed > 0.0).then(|| (observed / expected).ln()))
    });
    let mut months: Vec<(usize, Option<f64>)> = months.collect();
    let end = months.iter().rposition(|month| month.1.is_some())?;
    months.drain(..end.saturating_sub(12 * SEASON_YEARS));
    let mut rises = vec![Vec::new(); 12];
    for pair in months.windows(2) {
        rises[pair[1].0].extend(pair[1].1.zip(pair[0].1).map(|(now, before)| now - before));
    }
    let all = rises.concat();
    let freedom = all.len() as f64 - 12.0;
    if freedom < 9.0 || rises.iter().any(Vec::is_empty) {
        return None;
    }
    let within = rises.iter().map(|rises| variance(rises) * (rises.len() - 1) as f64).sum::<f64>() / freedom;
    let between: f64 = rises.iter().map(|rises| (mean(rises) - mean(&all)).powi(2) * rises.len() as f64).sum();
    // Neighbouring rises share a month's noise, which costs a third of the degrees of freedom.
    let chance =
        FisherSnedecor::new(11.0 * 2.0 / 3.0, freedom * 2.0 / 3.0).ok()?.sf(between / 11.0 / within.max(1e-12));
    if chance >= SEASON_SIGNIFICANCE {
        return None;
    }

    let typical = |rises: &Vec<f64>| if rises.len() > 4 { median(rises.iter().copied()) } else { mean(rises) };
    let rises: Vec<f64> = rises.iter().map(typical).collect();
    let levels: Vec<f64> = (0..12).map(|month| rises[..=month].iter().map(|rise| rise - mean(&rises)).sum()).collect();
    let levels: Vec<f64> = levels.iter().map(|level| level - mean(&levels)).collect();
    // Lines between the middles of months would flatten the peaks, so the middles are moved out to keep each mean.
    let bend = |month: usize| 2.0 * levels[month] - levels[(month + 11) % 12] - levels[(month + 1) % 12];
    let middle = |month: usize| levels[month % 12] + bend(month % 12) / 6.0;
    let mut factors = Staircase::flat(1.0);
    for Day { date, span, .. } in days {
        let place = f64::from(date.month()) + 10.5 + (f64::from(date.day()) - 0.5) / f64::from(date.days_in_month());
        let [from, to] = [0, 1].map(|next| middle(place as usize + next));
        factors.push(span[0], (from + place.fract() * (to - from)).exp());
    }
    let mut order: Vec<usize> = (0..12).collect();
    order.sort_by(|&a, &b| levels[b].total_cmp(&levels[a]));
    let influence = |month: usize| Influence {
        log_ratio: levels[month],
        error: (within * 12.0 / all.len() as f64).sqrt(),
        ..regressor(date(2001, month as i8 + 1, 1).strftime("%B").to_string(), Cause::Season, Staircase::flat(0.0))
    };
    Some((factors, vec![influence(order[0]), influence(order[11])]))
}

/// With the mean 0 and the deviation 1 over the `past`, and its mean in any hole. `None` if it never varies there.
fn standardised(series: &OutsideSeries, past: Span) -> Option<Influence> {
    let run = series.values.len().div_ceil(MOST_SERIES_STEPS).max(1);
    let mut values = Staircase::flat(f64::INFINITY);
    for (&edge, run) in series.edges.iter().step_by(run).zip(series.values.chunks(run)) {
        let known: Vec<f64> = run.iter().flatten().copied().collect();
        values.push(edge, if known.is_empty() { f64::INFINITY } else { mean(&known) });
    }
    values.push(*series.edges.last()?, f64::INFINITY);
    let known: Vec<(Span, f64)> = values.pieces(past).filter(|piece| piece.1.is_finite()).collect();
    let time: f64 = known.iter().map(|piece| length(piece.0)).sum();
    let moment =
        |of: &dyn Fn(f64) -> f64| known.iter().map(|&(span, value)| length(span) * of(value)).sum::<f64>() / time;
    let centre = moment(&|value| value);
    let deviation = moment(&|value| (value - centre).powi(2)).sqrt();
    for value in &mut values.levels {
        let score = if value.is_finite() { (*value - centre) / deviation } else { 0.0 };
        *value = score.clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS);
    }
    (deviation > 1e-9 * centre.abs()).then(|| regressor(series.name.clone(), Cause::Series, values))
}
