//! What may move the rate besides the rhythm: holidays, days of the month, the season and outside series.

use std::f64::consts::TAU;

use jiff::civil::Date;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::Cause;
use crate::events::{Clock, OutsideSeries, Tensor};
use crate::math::staircase::Staircase;
use crate::math::stats::{mean, median, poisson_surprise, quantile, variance};
use crate::model::background::StepRate;
use crate::text::{DAY, YEAR};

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
pub(super) const HARMONICS: usize = 4;
const SEASON_SIGNIFICANCE: f64 = 0.001;

/// A number for each time, whose coefficient is a term of the log rate.
pub(super) struct Regressor {
    pub name: String,
    pub cause: Cause,
    pub values: Staircase,
}

struct Day {
    date: Date,
    span: [f64; 2],
    observed: f64,
    expected: f64,
}

/// `rate` is the rate without any of them.
pub(super) fn regressors(events: &Tensor, rate: &StepRate) -> Vec<Regressor> {
    let scale = events.scale;
    let context = &events.schema.context;
    let holidays = context.holidays.iter().filter_map(|holiday| {
        let spans = holiday.days.iter().map(|&day| [day, day + DAY].map(|time| scale.to_model(time)));
        let values = Staircase::on(spans, 1.0, 0.0);
        // A holiday of which the log holds only a sliver can show nothing.
        let seen: f64 = observed_pieces(events, &values).map(|(length, value)| length * value).sum();
        (seen * scale.unit() >= DAY / 2.0).then(|| Regressor {
            name: holiday.name.clone(),
            cause: Cause::Holiday,
            values,
        })
    });
    let mut regressors: Vec<Regressor> = holidays.collect();
    let days = days(events, rate);
    let is_holiday =
        |day: &Day| regressors.iter().any(|holiday| holiday.values.at(day.span[0].midpoint(day.span[1])) > 0.0);
    let days_of_month = days_of_month(&days, days.iter().map(is_holiday).collect());
    regressors.extend(days_of_month);
    if has_seasons(&days) {
        regressors.extend(harmonics(&days));
    }
    regressors.extend(context.series.iter().filter_map(|series| standardised(series, events)));
    regressors
}

/// The length and the level of each piece that was observed.
fn observed_pieces<'a>(events: &'a Tensor, values: &'a Staircase) -> impl Iterator<Item = (f64, f64)> + 'a {
    let pieces = events.schema.observed([events.start(), events.end()]).flat_map(|span| values.pieces(span));
    pieces.map(|([from, to], value)| (to - from, value))
}

/// The log's days and those ahead. A day that was not wholly observed expects nothing.
fn days(events: &Tensor, rate: &StepRate) -> Vec<Day> {
    let scale = events.scale;
    let first = (scale.to_recorded(events.start()) / DAY).floor();
    let count = (scale.to_recorded(events.end()) / DAY - first) as usize + 1;
    if scale.clock != Clock::Calendar || scale.resolution * scale.unit() > DAY || count > MOST_DAYS {
        return Vec::new();
    }
    let day = |day: usize| {
        let midnight = (first + day as f64) * DAY;
        let span = [midnight, midnight + DAY].map(|time| scale.to_model(time));
        let is_whole =
            (1..count - 1).contains(&day) && events.schema.observed_length(span) > 0.99 * (span[1] - span[0]);
        Some(Day {
            date: scale.clock.civil(midnight)?.date(),
            span,
            observed: events.between(span[0], span[1]).len() as f64,
            expected: if is_whole { rate.between(span) } else { 0.0 },
        })
    };
    (0..count + DAYS_AHEAD).map_while(day).collect()
}

/// The days of the month, from either end, that stand out from their neighbours month after month.
fn days_of_month(days: &[Day], mut is_taken: Vec<bool>) -> Vec<Regressor> {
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
        regressors.push(Regressor { name, cause: Cause::DayOfMonth, values: Staircase::on(spans, 1.0, 0.0) });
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

/// Whether the rise or fall from each month to the next comes back in other years.
fn has_seasons(days: &[Day]) -> bool {
    let months = days.chunk_by(|a, b| a.date.month() == b.date.month()).map(|month| {
        let seen = month.iter().filter(|day| day.expected > 0.0);
        let [observed, expected] =
            seen.clone().fold([0.0; 2], |sums, day| [sums[0] + day.observed, sums[1] + day.expected]);
        (month[0].date.month() as usize - 1, (seen.count() >= 20 && observed > 0.0).then(|| (observed / expected).ln()))
    });
    let months: Vec<(usize, Option<f64>)> = months.collect();
    let mut rises = vec![Vec::new(); 12];
    for pair in months.windows(2) {
        rises[pair[1].0].extend(pair[1].1.zip(pair[0].1).map(|(now, before)| now - before));
    }
    let all = rises.concat();
    let freedom = all.len() as f64 - 12.0;
    if freedom < 9.0 || rises.iter().any(Vec::is_empty) {
        return false;
    }
    let within: f64 = rises.iter().map(|rises| variance(rises) * (rises.len() - 1) as f64).sum();
    let between: f64 =
        rises.iter().map(|rises| (mean(rises) - median(all.iter().copied())).powi(2) * rises.len() as f64).sum();
    let ratio = between / 11.0 / (within / freedom).max(1e-12);
    FisherSnedecor::new(11.0, freedom).is_ok_and(|chance| chance.sf(ratio) < SEASON_SIGNIFICANCE)
}

/// The sines and cosines of the year, on a day of it.
pub(super) fn waves(day_of_year: i16) -> [f64; 2 * HARMONICS] {
    std::array::from_fn(|wave| {
        let angle = TAU * f64::from(day_of_year) * DAY / YEAR * (1 + wave / 2) as f64;
        if wave % 2 == 0 { angle.sin() } else { angle.cos() }
    })
}

fn harmonics(days: &[Day]) -> Vec<Regressor> {
    let mut values = vec![Staircase::flat(0.0); 2 * HARMONICS];
    for day in days {
        values.iter_mut().zip(waves(day.date.day_of_year())).for_each(|(values, wave)| values.push(day.span[0], wave));
    }
    values.into_iter().map(|values| Regressor { name: String::new(), cause: Cause::Season, values }).collect()
}

/// With the mean 0 and the deviation 1 over the log, and its mean in any hole. `None` if it never varies there.
fn standardised(series: &OutsideSeries, events: &Tensor) -> Option<Regressor> {
    let run = series.values.len().div_ceil(MOST_SERIES_STEPS).max(1);
    let mut values = Staircase::flat(f64::INFINITY);
    for (edge, run) in series.edges.iter().step_by(run).zip(series.values.chunks(run)) {
        let known: Vec<f64> = run.iter().flatten().copied().collect();
        values.push(events.scale.to_model(*edge), if known.is_empty() { f64::INFINITY } else { mean(&known) });
    }
    values.push(events.scale.to_model(*series.edges.last()?), f64::INFINITY);
    let known: Vec<(f64, f64)> = observed_pieces(events, &values).filter(|piece| piece.1.is_finite()).collect();
    let length: f64 = known.iter().map(|piece| piece.0).sum();
    let centre = known.iter().map(|(length, value)| length * value).sum::<f64>() / length;
    let deviation =
        (known.iter().map(|(length, value)| length * (value - centre).powi(2)).sum::<f64>() / length).sqrt();
    for value in &mut values.levels {
        *value = if value.is_finite() {
            ((*value - centre) / deviation).clamp(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        } else {
            0.0
        };
    }
    (deviation > 1e-9 * centre.abs()).then(|| Regressor { name: series.name.clone(), cause: Cause::Series, values })
}
