//! The stretches of a period in which some events are densest and sparsest.

use std::ops::Range;

use crate::math::stats::poisson_surprise;

/// Fewer events make no rise.
pub(super) const LEAST_RISE: usize = 5;
/// A window that slides over a period is worth this many separate ones for each of its lengths in it,
/// and windows of all lengths are worth this many of one length.
const SLIDES: f64 = 8.0;
const LENGTHS: f64 = 4.0;

/// A stretch between two marks. The marks are the period's start, its events, and its end.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Window {
    pub marks: [usize; 2],
    /// The events in it. A rise takes in those at its ends, and a fall does not.
    pub events: Range<usize>,
}

/// The log of the number of tests that the search for a window of this `share` of a period amounts to.
pub(super) fn search_cost(share: f64) -> f64 {
    if share >= 1.0 { 0.0 } else { (LENGTHS * (1.0 + SLIDES * (1.0 / share.max(1e-12) - 1.0))).ln() }
}

/// For each of a ladder of counts, the shortest and the longest window that holds it, if a Poisson count would
/// be surprised by `least` nats beyond the cost of the search. `marks` are shares of the `expected` events, from 0 to 1.
/// A window is no shorter than `finest`.
pub(super) fn extremes(marks: &[f64], expected: f64, finest: f64, least: f64) -> Vec<Window> {
    let events = marks.len() - 2;
    let mut windows = Vec::new();
    let mut keep = |window: Window, is_rise: bool| {
        let share = (marks[window.marks[1]] - marks[window.marks[0]]).max(finest);
        let deviations = poisson_surprise(window.events.len() as f64, share * expected);
        if (deviations > 0.0) == is_rise && deviations * deviations / 2.0 > least + search_cost(share) {
            windows.push(window);
        }
    };
    let counts = std::iter::successors(Some(0), |count| Some(count + 1 + count / 8));
    for count in counts.take_while(|&count| count < events).chain([events]) {
        let by_length = |gaps: usize| {
            move |a: &usize, b: &usize| (marks[a + gaps] - marks[*a]).total_cmp(&(marks[b + gaps] - marks[*b]))
        };
        if count >= LEAST_RISE
            && let Some(first) = (1..=events + 1 - count).min_by(by_length(count - 1))
        {
            keep(Window { marks: [first, first + count - 1], events: first - 1..first - 1 + count }, true);
        }
        if let Some(first) = (0..=events - count).max_by(by_length(count + 1)).filter(|_| count < events) {
            keep(Window { marks: [first, first + count + 1], events: first..first + count }, false);
        }
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_and_a_silence_are_found_to_the_event() {
        let even = (0..=200).map(|mark| f64::from(mark) / 200.0);
        assert_eq!(extremes(&even.clone().collect::<Vec<_>>(), 199.0, 1e-6, 0.0), []);

        let burst = (1..=13).map(|event| 0.2 + f64::from(event) * 1e-5);
        let mut marks: Vec<f64> = even.filter(|mark| !(0.601..0.799).contains(mark)).chain(burst).collect();
        marks.sort_by(f64::total_cmp);
        let windows = extremes(&marks, 199.0, 1e-6, 5.0);
        let found = |events: usize| windows.iter().find(|window| window.events.len() == events).unwrap();
        assert_eq!(found(0).marks.map(|mark| marks[mark]), [0.6, 0.8]);
        assert_eq!(found(14).marks.map(|mark| marks[mark]), [0.2, 0.2 + 13e-5]);
    }
}
