//! The hours that a part of the log keeps, against those of the whole.

use crate::events::{Clock, TimeScale};
use crate::math::stats::{peak, whole_part};
use crate::model::Pace;
use crate::text::{HOUR, MONDAY};

const HOURS: usize = 168;
/// A difference must foretell the other weeks better by this many nats.
const LEAST_GAIN: f64 = 3.0;
/// Over more hours than this, a part's own hours average out.
const LONGEST_SPAN: f64 = 12.0 * HOURS as f64;

/// Events by hour of the week, in even weeks and in odd ones.
pub(super) struct WeekCounts([[f64; HOURS]; 2]);

/// The factor on a part's share in each hour of the week. Over all events its mean is 1.
pub(super) struct OwnHours(Option<Box<[f64; HOURS]>>);

/// The hours of the week that a span touches, each with its share of the span's paced time.
pub(super) struct HourMix(Vec<(usize, f64)>);

/// Hours since a Monday's midnight.
fn hour(scale: TimeScale, time: f64) -> f64 {
    (scale.to_recorded(time) - MONDAY) / HOUR
}

impl WeekCounts {
    pub fn new(scale: TimeScale, times: impl Iterator<Item = f64>) -> Self {
        let mut counts = [[0.0; HOURS]; 2];
        for time in times.filter(|_| scale.clock != Clock::Unitless) {
            counts.as_flattened_mut()[whole_part(hour(scale, time)).rem_euclid(2 * HOURS as i64) as usize] += 1.0;
        }
        Self(counts)
    }
}

impl OwnHours {
    /// Tries the hour of the day, the day of the week and the weekend's hours in turn. Each is
    /// shrunk as best foretells odd weeks from even ones, so that one burst makes no habit.
    pub fn new(part: &WeekCounts, whole: &WeekCounts) -> Self {
        let groupings: [fn(usize) -> usize; 3] =
            [|hour| hour % 24, |hour| hour / 24, |hour| hour % 24 + hour / 120 * 24];
        let mut factors = [1.0; HOURS];
        let mut differs = false;
        if part.0.iter().any(|half| half.iter().sum::<f64>() < 10.0) {
            return Self(None);
        }
        for group in groupings {
            // For each half of the weeks and each group of hours: the events, and those expected.
            let halves = [0, 1].map(|half| {
                let usual = |hour: usize| factors[hour] * whole.0[half][hour];
                let share = part.0[half].iter().sum::<f64>() / (0..HOURS).map(usual).sum::<f64>();
                let mut cells = [[0.0; 2]; 48];
                for hour in 0..HOURS {
                    cells[group(hour)][0] += part.0[half][hour];
                    cells[group(hour)][1] += share * usual(hour);
                }
                cells
            });
            let gain = |log_strength: f64| {
                let strength = log_strength.exp();
                let both_ways = halves[0].iter().zip(&halves[1]).flat_map(|(even, odd)| [(even, odd), (odd, even)]);
                let gains = both_ways.map(|(known, tried)| {
                    let factor = (known[0] + strength) / (known[1] + strength);
                    tried[0] * factor.ln() - tried[1] * (factor - 1.0)
                });
                gains.sum::<f64>()
            };
            let log_strength = peak(-2.0, 9.0, gain);
            if gain(log_strength) > LEAST_GAIN {
                differs = true;
                for (hour, factor) in factors.iter_mut().enumerate() {
                    let [events, expected] =
                        [0, 1].map(|sum| halves[0][group(hour)][sum] + halves[1][group(hour)][sum]);
                    *factor *= (events + log_strength.exp()) / (expected + log_strength.exp());
                }
            }
        }
        let all = whole.0.as_flattened();
        let mean = all.iter().zip(factors.iter().cycle()).map(|(events, factor)| events * factor).sum::<f64>()
            / all.iter().sum::<f64>();
        Self(differs.then(|| Box::new(factors.map(|factor| factor / mean))))
    }

    pub fn factor(&self, mix: &HourMix) -> f64 {
        let factors = self.0.as_ref().filter(|_| !mix.0.is_empty());
        factors.map_or(1.0, |factors| mix.0.iter().map(|&(hour, share)| share * factors[hour]).sum())
    }
}

impl HourMix {
    pub fn new(scale: TimeScale, pace: &Pace, [start, end]: [f64; 2]) -> Self {
        let length = pace.between(start, end);
        if scale.clock == Clock::Unitless || end - start > LONGEST_SPAN || length <= 0.0 {
            return Self(Vec::new());
        }
        let first = hour(scale, start).floor();
        let into_hour = hour(scale, start) - first;
        let hours = (end - start + into_hour).ceil() as usize;
        let mut mix: Vec<_> =
            (0..hours.min(HOURS)).map(|next| ((first + next as f64).rem_euclid(HOURS as f64) as usize, 0.0)).collect();
        let mut passed = pace.cumulative(start);
        for next in 0..hours {
            let until = pace.cumulative((start - into_hour + (next + 1) as f64).min(end));
            mix[next % HOURS].1 += (until - passed).max(0.0) / length;
            passed = until;
        }
        Self(mix)
    }
}
