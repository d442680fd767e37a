//! Decoy parents: the events before the same hour of another week or day.
//!
//! Recent events are a sample of the log's labels and hours, so a kernel over them can mend a poor background although
//! nothing follows anything. Decoys are just as good a sample, and cannot have set the event off.

use std::ops::Range;

use rayon::prelude::*;

use super::closing::Closing;
use crate::error::Result;
use crate::events::{Clock, Tensor};
use crate::model::triggering::{PairBatch, SCALES, Triggering, arriving};
use crate::model::{Curve, sample_runs};
use crate::progress::Progress;
use crate::text::{DAY, HOUR, WEEK};

/// The events of a block share their decoys' span.
pub(super) const BLOCK: usize = 32;
/// The background of the decoys' span is within this factor of the block's own.
const MOST_RATIO: f64 = 2.0;
/// Where no cycle gives decoys, they lie this part of the log away.
const PLAIN_SHIFT: f64 = 1.0 / 16.0;

/// Consecutive events of the whole log, and the integral of the background over their span.
#[derive(Clone)]
pub(super) struct Block {
    pub events: Range<usize>,
    pub span: [f64; 2],
    pub integral: f64,
}

/// The follow-ups that each scale expects of a span.
#[derive(Clone, Copy, Default)]
pub(super) struct Children {
    pub all: [f64; SCALES],
    /// Those that are due in the hours in which the log is closed.
    pub while_closed: [f64; SCALES],
}

/// What a block's own parents and its decoys come to.
pub(super) struct Parents {
    pub own: Children,
    pub decoys: Children,
    /// The decoys' rate in the entry of each event.
    pub decoy_rates: Vec<[f64; SCALES]>,
    /// The weight of both kinds in a pool that stands for the block's span. It is 0 if there are no decoys.
    pub pooling: f64,
}

impl Block {
    /// Blocks that cover `events` or, if there are more than `most`, about that many.
    pub fn sample(events: &Tensor, most: usize, background: &Curve) -> Vec<Self> {
        let times = events.times();
        let block = |events: Range<usize>| {
            let span = [times[events.start.saturating_sub(1)], times[events.end - 1]];
            Self { events, span, integral: integral(background, span).max(1e-9) }
        };
        let split = |run: Range<usize>| run.clone().step_by(BLOCK).map(move |first| first..run.end.min(first + BLOCK));
        sample_runs(0..events.len(), most).into_iter().flat_map(split).map(block).collect()
    }
}

fn integral(background: &Curve, [from, to]: [f64; 2]) -> f64 {
    background.cumulative_background(to) - background.cumulative_background(from)
}

pub(super) struct Decoys<'a> {
    pub events: &'a Tensor,
    pub triggering: &'a Triggering,
    pub background: &'a Curve,
    pub closing: &'a Closing,
}

impl Decoys<'_> {
    pub fn of_blocks(&self, blocks: &[Block], progress: &Progress) -> Result<Vec<Parents>> {
        let shifts = self.shifts();
        let of_block = |pairs: &mut PairBatch, block| progress.check().map(|()| self.of_block(block, &shifts, pairs));
        blocks.par_iter().with_min_len(32).map_init(PairBatch::default, of_block).collect()
    }

    /// The shifts to try, the best first. Each is over two windows long, so that no true parent is a decoy.
    fn shifts(&self) -> Vec<f64> {
        let cycles = [WEEK, DAY].into_iter().filter(|_| self.events.scale.clock != Clock::Unitless);
        let steps = cycles.map(|cycle| cycle / HOUR).chain([PLAIN_SHIFT * self.events.span()]);
        let shifts = steps.map(|step| step * (2.0 * self.triggering.window.length / step).ceil());
        shifts.flat_map(|shift| [-shift, shift, -2.0 * shift, 2.0 * shift]).collect()
    }

    fn of_block(&self, block: &Block, shifts: &[f64], pairs: &mut PairBatch) -> Parents {
        let Self { events, triggering, .. } = *self;
        let own = self.children(block.span);
        let is_inside =
            |&&shift: &&f64| events.start() <= block.span[0] + shift && block.span[1] + shift <= events.end();
        let with_ratio =
            |&shift: &f64| (shift, integral(self.background, block.span.map(|time| time + shift)) / block.integral);
        let is_alike = |(_, ratio): &(f64, f64)| (1.0 / MOST_RATIO..MOST_RATIO).contains(ratio);
        let Some((shift, ratio)) = shifts.iter().filter(is_inside).map(with_ratio).find(is_alike) else {
            let decoy_rates = vec![[0.0; SCALES]; block.events.len()];
            return Parents { own, decoys: Children::default(), decoy_rates, pooling: 0.0 };
        };
        let span = block.span.map(|time| time + shift);
        let times = events.times();
        pairs.gather_span(triggering, events, span);
        let rates = |event: usize| pairs.rates_at(triggering, times, times[event] + shift, events.entities(event));
        let decoy_rates = block.events.clone().map(rates).collect();
        Parents { own, decoys: self.children(span), decoy_rates, pooling: 1.0 / (1.0 + ratio) }
    }

    fn children(&self, span: [f64; 2]) -> Children {
        let Triggering { window, masses, decays, .. } = self.triggering;
        let times = self.events.times();
        let inside = self.events.between(span[0], span[1]);
        let mut children = Children::default();
        for parent in window.first_parent(times, inside.start, span[0])..inside.end {
            let lasts = window.influence(times, parent, self.events.observed_until(parent));
            let [from, to] = span.map(|time| (time - times[parent]).min(lasts).max(0.0));
            let closed = self.closing.next_after(times[parent]).map(|delays| delays.map(|delay| delay.clamp(from, to)));
            for scale in 0..SCALES {
                let arriving = |[from, to]: [f64; 2]| masses[scale] * arriving(from, to, decays[scale]);
                children.all[scale] += arriving([from, to]);
                children.while_closed[scale] += closed.map_or(0.0, arriving);
            }
        }
        children
    }
}
