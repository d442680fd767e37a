//! How counts that fade and bring further events play out, on average and in their spread.

use crate::model::memory::{ByScale, Ladder};

/// Neighbouring times of the table are in this ratio.
const RATIO: f64 = 1.08;
/// The sum over a span's past takes every so many of them.
const STRIDE: usize = 4;

#[derive(Debug, Clone, Copy, Default)]
struct Point {
    time: f64,
    /// The events by then, with all their descendants, from one in store at each scale.
    released: ByScale,
    /// The size by then of the family of an event at time 0, with itself.
    family: f64,
    /// The integrals of that and of its square.
    inflow: f64,
    square: f64,
}

/// A linear Hawkes process with a delay at each scale of a ladder, in paced time.
#[derive(Debug)]
pub(super) struct Response {
    /// An event's children at each scale. They sum to at most 1.
    pub children: ByScale,
    points: Vec<Point>,
}

/// What holds for one span of the future.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Passage {
    /// Its events, for one fading count at each scale now.
    pub per_count: ByScale,
    /// Its events, for a steady inflow with the rate 1.
    pub per_inflow: f64,
    /// The variance of its count, over the mean.
    pub dispersion: f64,
}

impl Response {
    pub fn new(ladder: &Ladder, children: ByScale) -> Self {
        let children = children * children.sum().max(1.0).recip();
        let mut last = Point { family: 1.0, ..Point::default() };
        let mut points = vec![last];
        let mut time = ladder.shortest / 30.0;
        while last.time < 100.0 * ladder.longest {
            // Exact for a family that grows evenly within the step.
            let step = time - last.time;
            let kept = ladder.decay(step);
            let mean_kept = (ladder.rates * step).map(|steps| -(-steps).exp_m1() / steps);
            let settled = last.released * kept + (mean_kept - kept) * last.family;
            let open = ByScale::all(1.0) - mean_kept;
            let family = (1.0 + (children * settled).sum()) / (1.0 - (children * open).sum()).max(1e-12);
            last = Point {
                time,
                released: settled + open * family,
                family,
                inflow: last.inflow + step * (last.family + family) / 2.0,
                square: last.square + step * (last.family.powi(2) + family.powi(2)) / 2.0,
            };
            points.push(last);
            time *= RATIO;
        }
        Self { children, points }
    }

    /// The points on either side of a time, and how far it lies from the first to the second.
    fn around(&self, time: f64) -> (&Point, &Point, f64) {
        let next = self.points.partition_point(|point| point.time <= time).clamp(1, self.points.len() - 1);
        let [before, after] = [&self.points[next - 1], &self.points[next]];
        (before, after, (time - before.time) / (after.time - before.time))
    }

    fn at(&self, time: f64, value: impl Fn(&Point) -> f64) -> f64 {
        let (before, after, part) = self.around(time);
        value(before) + part * (value(after) - value(before))
    }

    /// A span, in paced time from now.
    pub fn passage(&self, [start, end]: [f64; 2]) -> Passage {
        let length = end - start;
        if length <= 0.0 {
            return Passage { dispersion: 1.0, ..Passage::default() };
        }
        let [early, late] = [start, end].map(|time| {
            let (before, after, part) = self.around(time);
            before.released + (after.released - before.released) * part
        });
        // Each event to come is a surprise with the variance 1, which counts by its family within the span.
        let echo =
            |age: f64| (self.at(age + length, |point| point.family) - self.at(age, |point| point.family)).powi(2);
        let ages = self.points[1..].iter().step_by(STRIDE).map(|point| point.time);
        let mut variance = self.at(length, |point| point.square);
        let mut last = [0.0, echo(0.0)];
        for age in ages.skip_while(|&age| age < length / 100.0).take_while(|&age| age < start).chain([start]) {
            let next = [age, echo(age)];
            variance += (next[0] - last[0]) * (next[1] + last[1]) / 2.0;
            last = next;
        }
        Passage {
            per_count: self.children * (late - early),
            per_inflow: self.at(end, |point| point.inflow) - self.at(start, |point| point.inflow),
            dispersion: variance / length,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_scale_has_the_mean_and_variance_that_hawkes_gives() {
        let ladder = Ladder::new(0.01, 1000.0);
        let mut children = ByScale::default();
        children.0[6] = 0.6;
        let response = Response::new(&ladder, children);
        let gain = 1.0 / 0.4;
        let fading = 0.4 * ladder.rates.0[6];
        let close = |a: f64, b: f64| assert!((a / b - 1.0).abs() < 0.01, "{a} against {b}");
        for length in [0.3, 4.0, 90.0] {
            let filled = 1.0 - f64::exp(-fading * length);
            close(response.passage([0.0, length]).per_count.0[6], 0.6 * gain * filled);
            let late = response.passage([200.0, 200.0 + length]);
            close(late.per_inflow, gain * length);
            close(late.dispersion, gain * gain + (1.0 - gain * gain) * filled / fading / length);
        }
    }
}
