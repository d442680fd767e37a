//! Exact draws from a self-exciting process with several types of event, by branching.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::background::StepRate;
use super::triggering::{SCALES, Triggering};
use crate::events::Window;
use crate::math::random::{Categorical, Rng, exponential, small_poisson};

pub(super) struct Hawkes {
    /// The background of each type. Types after these occur only in a history.
    pub backgrounds: Vec<StepRate>,
    /// For each type of parent and each scale: its expected children of each type, were there no window.
    pub offspring: Vec<[Categorical; SCALES]>,
    pub decays: [f64; SCALES],
    pub window: Window,
}

/// An event to come: its time since the start (as bits, which sort as the numbers do), its type and its parent.
type Pending = Reverse<(u64, usize, Option<usize>)>;

impl Hawkes {
    /// The events after `start` as (time, type), in order, following a `history` of earlier ones.
    /// It ends only if the process dies out, so take what is needed.
    pub fn events<'a>(
        &'a self,
        history: &[(f64, usize)],
        start: f64,
        mut rng: Rng,
    ) -> impl Iterator<Item = (f64, usize)> + use<'a> {
        let pending = move |time: f64, kind, parent| Reverse(((time - start).max(0.0).to_bits(), kind, parent));
        let immigrant = move |kind: usize, after: f64, rng: &mut Rng| {
            let background = &self.backgrounds[kind];
            pending(background.time_of(background.cumulative(after) + exponential(rng)), kind, None)
        };
        let beget = move |queue: &mut BinaryHeap<Pending>, (time, kind): (f64, usize), number: usize, rng: &mut Rng| {
            for (children, decay) in self.offspring[kind].iter().zip(self.decays) {
                let within_window = -(-self.window.length / decay).exp_m1();
                for _ in 0..small_poisson(children.total() * within_window, rng) {
                    let born = time - decay * (-within_window * rand::RngExt::random::<f64>(rng)).ln_1p();
                    if born >= start {
                        queue.push(pending(born, children.draw(rng), Some(number)));
                    }
                }
            }
        };
        let mut queue: BinaryHeap<Pending> =
            (0..self.backgrounds.len()).map(|kind| immigrant(kind, start, &mut rng)).collect();
        history.iter().enumerate().for_each(|(number, &event)| beget(&mut queue, event, number, &mut rng));
        let mut count = history.len();
        std::iter::from_fn(move || {
            loop {
                let Reverse((since, kind, parent)) = queue.pop()?;
                let time = Some(start + f64::from_bits(since)).filter(|time| time.is_finite())?;
                match parent {
                    Some(parent) if count - parent > self.window.max_parents => continue,
                    Some(_) => {}
                    None => queue.push(immigrant(kind, time, &mut rng)),
                }
                beget(&mut queue, (time, kind), count, &mut rng);
                count += 1;
                return Some((time, kind));
            }
        })
    }
}

/// The offspring table of entries under a triggering.
pub(super) fn offspring_table(triggering: &Triggering, entries: &[Vec<u32>]) -> Vec<[Categorical; SCALES]> {
    let of = |parent: &Vec<u32>| {
        let children: Vec<_> = entries.iter().map(|child| triggering.offspring(parent, child)).collect();
        std::array::from_fn(|scale| Categorical::new(children.iter().map(|masses| masses[scale])))
    };
    entries.iter().map(of).collect()
}

/// Every combination of entities, for modes of these sizes.
pub(super) fn grid(sizes: &[usize]) -> Vec<Vec<u32>> {
    sizes.iter().fold(vec![Vec::new()], |rows, &size| {
        rows.iter().flat_map(|row| (0..size as u32).map(move |entity| [&row[..], &[entity]].concat())).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn the_long_run_rate_is_the_background_over_one_minus_the_branching_ratio() {
        let process = Hawkes {
            backgrounds: vec![StepRate::constant(2.0)],
            offspring: vec![[0.3, 0.4, 0.0].map(|mass| Categorical::new([mass]))],
            decays: [0.1, 1.0, 1.0],
            window: Window { length: 1.0, max_parents: 1000 },
        };
        let events = process.events(&[], 5.0, Seed::new(0).rng()).take_while(|event| event.0 < 20_005.0).count();
        let branching = 0.3 + 0.4 * (1.0 - (-1.0f64).exp());
        assert!((events as f64 / 20_000.0 * (1.0 - branching) / 2.0 - 1.0).abs() < 0.02);
    }
}
