//! Round values for an axis, and their names.

use jiff::civil::DateTime;

use super::Scale;
use crate::events::{Clock, civil_seconds};
use crate::text::{self, DAY, HOUR, MINUTE, MONDAY, WEEK, YEAR};

pub(super) type Tick = (f64, String);

/// About `most` ticks between two values, or fewer.
pub(super) fn ticks(scale: &Scale, range: [f64; 2], most: f64) -> Vec<Tick> {
    let range = [range[0].min(range[1]), range[0].max(range[1])];
    let least_step = (range[1] - range[0]) / most.max(1.5);
    let plain = |unit: f64, suffix: &str| {
        // One tick alone gives no scale.
        let steps = [1.0, 0.5, 0.25].map(|share| unit * round_step(share * least_step / unit));
        let step = steps.into_iter().find(|&step| multiples(range, step).count() >= 2).unwrap_or(steps[0]);
        numbers(range, step, unit, suffix)
    };
    let mut ticks = match scale {
        Scale::Number | Scale::Time(Clock::Unitless) => plain(1.0, ""),
        Scale::Integer => numbers(range, round_step(least_step).max(1.0), 1.0, ""),
        Scale::Percent => plain(0.01, "%"),
        Scale::Time(Clock::Calendar) => calendar(range, least_step),
        Scale::Time(Clock::Elapsed) => {
            let units = [(DAY, " d"), (HOUR, " h"), (MINUTE, " min")];
            let (unit, name) = units.into_iter().find(|unit| least_step > unit.0 / 2.0).unwrap_or((1.0, " s"));
            plain(unit, name)
        }
        Scale::Ticks(ticks) => ticks.clone(),
        Scale::Categories(names) => names.iter().enumerate().map(|(i, name)| (i as f64, name.clone())).collect(),
        Scale::Hidden => Vec::new(),
    };
    ticks.retain(|(at, _)| (range[0]..=range[1]).contains(at));
    ticks
}

/// The least of 1, 2, 5, 10, 20… that is at least `least`.
pub(super) fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&step| step >= least).unwrap_or(10.0 * power)
}

fn multiples([low, high]: [f64; 2], step: f64) -> impl Iterator<Item = f64> {
    let first = (low / step).ceil();
    (0..100).map(move |i| (first + f64::from(i)) * step).take_while(move |&at| at <= high)
}

fn numbers(range: [f64; 2], step: f64, unit: f64, suffix: &str) -> Vec<Tick> {
    let decimals = (-(step / unit).log10() - 1e-9).ceil().max(0.0) as usize;
    let name = |value: f64| match decimals {
        _ if value == 0.0 => "0".into(),
        0 => text::significant(value.round(), 1),
        _ => format!("{value:.decimals$}").replace('-', "−"),
    };
    multiples(range, step).map(|at| (at, name(at / unit) + suffix)).collect()
}

fn calendar(range: [f64; 2], least_step: f64) -> Vec<Tick> {
    const SIXTIETHS: [f64; 6] = [1.0, 2.0, 5.0, 10.0, 15.0, 30.0];
    let steps = (SIXTIETHS.into_iter().chain(SIXTIETHS.map(|minutes| minutes * MINUTE)))
        .chain([1.0, 2.0, 3.0, 6.0, 12.0, 24.0, 48.0, 168.0, 336.0].map(|hours| hours * HOUR));
    let step = if least_step < 0.5 { Some(round_step(least_step)) } else { { steps }.find(|&step| step >= least_step) };
    let times: Vec<f64> = match step {
        Some(step) if step >= WEEK => multiples(range.map(|end| end - MONDAY), step).map(|at| at + MONDAY).collect(),
        Some(step) => multiples(range, step).collect(),
        None => month_starts(range, least_step),
    };
    let mut previous: Option<DateTime> = None;
    let name = |at: f64| {
        let now = Clock::Calendar.civil(at)?;
        // The first tick, and each at which the larger unit changes, say where in the calendar they are.
        let before = previous.replace(now);
        let new_year = before.is_none_or(|before| before.year() != now.year());
        let new_day = before.is_none_or(|before| before.date() != now.date());
        let pattern = match step {
            None if least_step > YEAR / 2.0 => "%Y",
            None if new_year => "%b %Y",
            None => "%b",
            Some(step) if step >= DAY && new_year => "%-d %b %Y",
            Some(step) if step >= DAY => "%-d %b",
            Some(step) if step >= MINUTE && new_day && at.rem_euclid(DAY) == 0.0 => "%a %-d %b",
            Some(step) if step >= MINUTE && new_day => "%-d %b, %H:%M",
            Some(step) if step >= MINUTE => "%H:%M",
            Some(_) => "%H:%M:%S%.f",
        };
        Some((at, now.strftime(pattern).to_string()))
    };
    times.into_iter().filter(|&at| at >= range[0]).filter_map(name).collect()
}

fn month_starts(range: [f64; 2], least_step: f64) -> Vec<f64> {
    let least = least_step / YEAR * 12.0;
    let step = [1.0, 2.0, 3.0, 6.0].into_iter().find(|&step| step >= least);
    let step = step.unwrap_or_else(|| 12.0 * round_step(least / 12.0).max(1.0));
    let months = range.map(|time| (1970.0 + time / YEAR) * 12.0);
    let start = |month: f64| {
        let year = (month / 12.0).floor() as i16;
        let month = month.rem_euclid(12.0) as i8 + 1;
        DateTime::new(year, month, 1, 0, 0, 0, 0).ok().map(civil_seconds)
    };
    multiples([months[0] - 1.0, months[1] + 1.0], step).filter_map(start).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(scale: Scale, range: [f64; 2]) -> Vec<String> {
        ticks(&scale, range, 4.0).into_iter().map(|tick| tick.1).collect()
    }

    #[test]
    fn ticks_are_round_from_years_to_seconds() {
        let between =
            |from, to| names(Scale::Time(Clock::Calendar), [from, to].map(|t| Clock::Calendar.parse(t).unwrap()));
        assert_eq!(between("2013-06-01", "2016-06-01"), ["2014", "2015", "2016"]);
        assert_eq!(between("2015-09-10", "2016-05-01"), ["Nov 2015", "Jan 2016", "Mar", "May"]);
        assert_eq!(between("2016-01-22T15:00", "2016-01-23T07:00"), ["22 Jan, 18:00", "Sat 23 Jan", "06:00"]);
        assert_eq!(between("2016-01-22T15:00:01", "2016-01-22T15:00:12"), ["15:00:05", "15:00:10"]);
        assert_eq!(names(Scale::Number, [-0.25, 0.45]), ["−0.2", "0", "0.2", "0.4"]);
        assert_eq!(names(Scale::Percent, [0.0, 1.0]), ["0%", "50%", "100%"]);
        assert_eq!(names(Scale::Integer, [0.5, 2.5]), ["1", "2"]);
    }
}
