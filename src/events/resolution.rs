//! The step of the clock that recorded a log.

use super::Clock;
use crate::text::{DAY, HOUR, MINUTE, YEAR};

const GRIDS: [f64; 7] = [DAY, HOUR, 30.0 * MINUTE, 15.0 * MINUTE, 10.0 * MINUTE, 5.0 * MINUTE, MINUTE];
/// Loggers that poll on a grid stamp their rows a moment late.
const GRID_SLACK_SECONDS: usize = 3;
const MIN_GRID_POINTS: usize = 20;

/// The coarsest step that the sorted `times` keep to; 0 if they are all equal.
pub(super) fn detect(times: &[f64], clock: Clock) -> f64 {
    let exact = whole_months(times, clock).unwrap_or_else(|| common_divisor(times));
    if clock == Clock::Unitless {
        return exact;
    }
    // Every grid divides a day, so one pass over the events serves them all.
    let mut by_second = vec![0; DAY as usize];
    times.iter().for_each(|&time| by_second[(time as i64).rem_euclid(DAY as i64) as usize] += 1);
    GRIDS.into_iter().find(|&step| step > exact && mostly_on_grid(times, &by_second, step)).unwrap_or(exact)
}

fn distinct(times: &[f64]) -> impl Iterator<Item = f64> + Clone {
    times.chunk_by(|a, b| a == b).map(|ties| ties[0])
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn mostly_on_grid(times: &[f64], by_second: &[u32], step: f64) -> bool {
    let seconds = step as usize;
    let phase = |time: f64| (time as i64).rem_euclid(seconds as i64) as usize;
    let mut counts = vec![0; seconds];
    for turn in by_second.chunks(seconds) {
        counts.iter_mut().zip(turn).for_each(|(count, &events)| *count += events as usize);
    }
    let within = |first: usize| (0..GRID_SLACK_SECONDS).map(|late| counts[(first + late) % seconds]).sum::<usize>();
    let first = (0..seconds).max_by_key(|&first| within(first)).unwrap_or(0);
    if 3 * within(first) < 2 * times.len() {
        return false;
    }
    let aligned = times.iter().filter(|&&time| (phase(time) + seconds - first) % seconds < GRID_SLACK_SECONDS);
    let mut points: Vec<f64> = aligned.map(|time| ((time - first as f64) / step).round()).collect();
    points.dedup();
    points.len() >= MIN_GRID_POINTS
}

/// Months and years are of unequal length, so the gaps between them share no divisor but a day.
fn whole_months(times: &[f64], clock: Clock) -> Option<f64> {
    let first = clock.civil(times[0])?;
    let month_end = |civil: jiff::civil::DateTime| civil.day() == civil.days_in_month();
    let mut months = 0;
    for time in distinct(times) {
        let civil = clock.civil(time)?;
        let same_day = civil.day() == first.day() || (month_end(civil) && month_end(first));
        if !same_day || civil.time() != first.time() {
            return None;
        }
        let since = 12 * i64::from(civil.year() - first.year()) + i64::from(civil.month() - first.month());
        months = gcd(since as u64, months);
    }
    Some(months as f64 * YEAR / 12.0)
}

/// The greatest common divisor of the gaps, at the fewest decimals that write every time.
fn common_divisor(times: &[f64]) -> f64 {
    let largest = times[0].abs().max(times[times.len() - 1].abs());
    let noise = 2.0 * f64::EPSILON * largest;
    let gaps = times.windows(2).map(|pair| pair[1] - pair[0]);
    let scales = (0..=15).map(|decimals| 10f64.powi(decimals)).take_while(|scale| noise * scale < 0.1);
    for scale in scales {
        // Most clocks count whole seconds, and rounding is a library call.
        let whole =
            |gap: f64| gap as i64 as f64 == gap || (gap * scale - (gap * scale).round()).abs() <= 2.0 * noise * scale;
        if gaps.clone().all(whole) {
            let next =
                |divisor, gap: f64| Some(gcd((gap * scale).round() as u64, divisor)).filter(|&common| common != 1);
            return gaps.clone().try_fold(0, next).unwrap_or(1) as f64 / scale;
        }
    }
    gaps.filter(|&gap| gap > noise).reduce(f64::min).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(clock: Clock, time: impl Fn(u32) -> f64) -> f64 {
        let mut times: Vec<f64> = (0..300).map(time).collect();
        times.sort_by(f64::total_cmp);
        detect(&times, clock)
    }

    #[test]
    fn finds_the_step_of_common_clocks() {
        let uneven = |i: u32| f64::from(i * i % 1009);
        assert_eq!(of(Clock::Calendar, |i| 1.7e9 + 7.0 * uneven(i) + f64::from(i)), 1.0);
        assert_eq!(of(Clock::Calendar, |i| 1.7e9 + uneven(i) / 1000.0), 0.001);
        assert_eq!(of(Clock::Calendar, |i| DAY * uneven(i)), DAY);
        assert_eq!(of(Clock::Calendar, |i| 7.0 * DAY * uneven(i)), 7.0 * DAY);
        assert_eq!(of(Clock::Unitless, uneven), 1.0);
        assert_eq!(of(Clock::Unitless, |i| 0.1 * uneven(i)), 0.1);
        assert_eq!(of(Clock::Unitless, |_| 4.0), 0.0);
    }

    #[test]
    fn a_polling_grid_shows_through_late_stamps_and_strays() {
        let stray = |i: u32| if i.is_multiple_of(4) { f64::from(i) } else { 0.0 };
        assert_eq!(of(Clock::Elapsed, |i| 300.0 * f64::from(i) + 299.0 + f64::from(i % 3) + stray(i)), 300.0);
    }

    #[test]
    fn months_and_years_count_as_steps() {
        let day = |year: u32, month: u32| Clock::Calendar.parse(&format!("{year}-{month:02}-01")).unwrap();
        assert_eq!(of(Clock::Calendar, |i| day(2000 + i / 12, 1 + i % 12)), YEAR / 12.0);
        assert_eq!(of(Clock::Calendar, |i| day(1900 + i / 3, 1)), YEAR);
    }
}
