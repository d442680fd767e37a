//! Hours of the day in which a log never has an event. Follow-ups that are due then do not come either.

use crate::events::{Clock, Tensor};
use crate::text::{DAY, HOUR};

/// In hours. Training lets closing time cut off a scale that is faster. A slower one would learn to mimic the opening hours.
pub(super) const LONGEST_CUT_DECAY: f64 = 1.0;
const PER_HOUR: usize = 4;
const QUARTERS: usize = 24 * PER_HOUR;
/// The log is closed if an hour without any event follows one with at least so many in all.
const LEAST_BEFORE: usize = 100;
/// In hours.
const LEAST_SPAN: f64 = 14.0 * 24.0;

#[derive(Debug, Clone, Default)]
pub(super) struct Closing {
    /// The hours from midnight to model time 0.
    phase: f64,
    /// The hours of the day at which the log closes, each with how long it stays closed.
    hours: Vec<[f64; 2]>,
}

impl Closing {
    pub fn of(events: &Tensor) -> Self {
        let scale = events.scale;
        if scale.clock == Clock::Unitless || scale.resolution * PER_HOUR as f64 > 1.0 || events.span() < LEAST_SPAN {
            return Self::default();
        }
        let phase = scale.origin.rem_euclid(DAY) / HOUR;
        let mut counts = [0; QUARTERS];
        events.times().iter().for_each(|time| counts[((time + phase) * PER_HOUR as f64) as usize % QUARTERS] += 1);
        let hour_from = |first: usize| (first..first + PER_HOUR).map(|quarter| counts[quarter % QUARTERS]);
        let closes = |&quarter: &usize| {
            let mut before = hour_from(quarter + QUARTERS - PER_HOUR);
            hour_from(quarter).all(|count| count == 0)
                && before.clone().sum::<usize>() >= LEAST_BEFORE
                && before.all(|count| count > 0)
        };
        let closed = |first: usize| {
            let quarters = (first..).take_while(|quarter| counts[quarter % QUARTERS] == 0).count();
            [first, quarters].map(|quarters| quarters as f64 / PER_HOUR as f64)
        };
        Self { phase, hours: (0..QUARTERS).filter(closes).map(closed).collect() }
    }

    /// The delays from `time` until the log closes next, and until it opens again.
    pub fn next_after(&self, time: f64) -> Option<[f64; 2]> {
        let delays =
            |&[hour, closed]: &[f64; 2]| [0.0, closed].map(|more| (hour - time - self.phase).rem_euclid(24.0) + more);
        self.hours.iter().map(delays).min_by(|a, b| a[0].total_cmp(&b[0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Seed;
    use crate::model::testing::{Planted, log_of, rows};

    #[test]
    fn an_office_closes_each_evening_and_a_quiet_night_is_no_closing() {
        let all_day = Planted { swing: 0.95, ..Planted::default() };
        assert!(Closing::of(&all_day.tensor()).hours.is_empty());

        let is_open = |event: &(f64, Vec<u32>)| (8.75..17.25).contains(&(event.0 % DAY / HOUR));
        let log = log_of(Clock::Calendar, rows(&all_day.log()).into_iter().filter(is_open));
        let office = Tensor::spread(&log, log.event_count(), Seed::new(0));
        let time = office.times()[1000];
        let [closes, opens] = Closing::of(&office).next_after(time).unwrap();
        let hour = office.scale.to_recorded(time) % DAY / HOUR;
        assert!((hour + closes - 17.25).abs() < 1e-4 && (opens - closes - 15.5).abs() < 1e-9, "{closes}, {opens}");
    }
}
