//! Where a log is cut into training events and held-out ones.

use super::{Holdout, Settings};
use crate::events::{EventLog, Tensor};
use crate::model::{Protocol, recalled_events};

/// Memory has to walk through each scored event, so it scores at most one for so many that it may recall.
const RECALLED_PER_SCORED: usize = 3;

/// The cut between the training events and the held-out ones.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Boundary {
    /// The recorded time of the first held-out event, if there is one.
    pub time: Option<f64>,
    /// The events before the cut. Under the paper's protocol, some of them may be at `time` too.
    pub events: usize,
}

impl Boundary {
    /// The cut that a fit with these settings makes. Events with one time are in the order of their
    /// labels, so a cut among them would hold out the end of the alphabet.
    pub fn of(log: &EventLog, settings: &Settings) -> Self {
        let count = log.event_count();
        let asked = count.saturating_sub(match settings.holdout {
            Holdout::Share(share) => (share * count as f64).round() as usize,
            Holdout::Count(count) => count,
        });
        let Some(&time) = log.times.get(asked).filter(|_| settings.protocol != Protocol::Paper) else {
            return Self::after(log, asked);
        };
        let before_ties = log.times.partition_point(|&other| other < time);
        let after_ties = log.times.partition_point(|&other| other <= time);
        let later_is_nearer = after_ties - asked < asked - before_ties || before_ties == 0;
        Self::after(log, if later_is_nearer && after_ties < count { after_ties } else { before_ties })
    }

    /// The training events among `all`, and the held-out ones that the score is of.
    pub fn until_scored(self, all: &Tensor, protocol: Protocol) -> Tensor {
        let most = recalled_events(self.events) / RECALLED_PER_SCORED;
        if protocol == Protocol::Paper { all.clone() } else { all.slice(0..all.len().min(self.events + most)) }
    }

    /// The cut after so many events.
    pub fn after(log: &EventLog, events: usize) -> Self {
        Self { time: log.times.get(events).copied(), events }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::events::Clock;
    use crate::model::testing::log_of;

    #[test]
    fn the_cut_falls_between_times_but_under_the_papers_protocol() {
        let log = log_of(Clock::Unitless, (0..100).map(|event| (f64::from(event / 10), vec![event % 10])));
        let cut = |held_out, protocol| {
            Boundary::of(&log, &Settings { holdout: Holdout::Count(held_out), protocol, ..Settings::default() })
        };
        assert_eq!(cut(23, Protocol::Standard), Boundary { time: Some(8.0), events: 80 });
        assert_eq!(cut(27, Protocol::Standard), Boundary { time: Some(7.0), events: 70 });
        assert_eq!(cut(1, Protocol::Standard).events, 90, "something is still held out");
        assert_eq!(cut(0, Protocol::Standard), Boundary { time: None, events: 100 });
        assert_eq!(cut(23, Protocol::Paper), Boundary { time: Some(7.0), events: 77 });
    }
}
