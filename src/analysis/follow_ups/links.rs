//! The E step's chances that one event follows from another, as a list of bounded length.

use std::ops::Range;

use crate::error::Result;
use crate::events::Tensor;
use crate::model::{FittedModel, sample_runs};
use crate::progress::Progress;

const MOST_EVENTS: usize = 250_000;
/// The length of the list if every event were a follow-up.
const MOST_LINKS: f64 = 3e6;

#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub parent: u32,
    pub child: u32,
    pub scale: u8,
    pub chance: f32,
}

pub(super) struct Links {
    pub links: Vec<Link>,
    /// The events that were looked at, and their number.
    pub runs: Vec<Range<usize>>,
    pub children: usize,
}

#[derive(Default)]
struct Stretch {
    links: Vec<Link>,
    /// The small chances that no link has been given yet.
    carried: f64,
}

impl Links {
    /// Most chances are tiny. They are carried on until they add up to a grain, which goes to the
    /// link that filled it: systematic sampling, so that sums over links lose nothing.
    pub fn of(model: &FittedModel, events: &Tensor, progress: &Progress) -> Result<Self> {
        let runs = sample_runs(0..events.len(), MOST_EVENTS);
        let children = runs.iter().map(ExactSizeIterator::len).sum();
        let grain = children as f64 / MOST_LINKS;
        let stretches = model.causes(events, &runs, progress, |stretch: &mut Stretch, causes| {
            let total = causes.total();
            let child = causes.event as u32;
            for parent in causes.parents() {
                let mut chance = parent.rate / total;
                if chance < grain {
                    stretch.carried += chance;
                    chance = if stretch.carried >= grain { grain } else { 0.0 };
                    stretch.carried -= chance;
                }
                if chance > 0.0 {
                    stretch.links.push(Link {
                        parent: parent.event as u32,
                        child,
                        scale: parent.scale as u8,
                        chance: chance as f32,
                    });
                }
            }
        })?;
        Ok(Self { links: stretches.into_iter().flat_map(|stretch| stretch.links).collect(), runs, children })
    }
}
