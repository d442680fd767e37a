//! The level of a series as it was known at each moment: exponential smoothing, blended over its half-lives.

use crate::counts::measure::Sum;

/// In blocks, with the weight that each has before any evidence.
const HALF_LIVES: [(f64, f64); 7] =
    [(1.0, 0.1), (2.5, 0.2), (6.0, 0.5), (14.0, 1.0), (30.0, 1.0), (70.0, 1.0), (300.0, 0.7)];
/// A block is kept within the range of so many before it, less their most extreme one.
const RECENT: usize = 28;
/// Past errors fade by half in so many horizons.
const MEMORY: f64 = 10.0;

/// The chance of a silence below which it is a stop.
const STOPPED: f64 = 1e-7;

#[derive(Default)]
struct Silence {
    blocks: f64,
    exposure: f64,
}

/// The whole log, by which a label may be forecast as a share.
pub(super) struct Whole<'a> {
    pub blocks: &'a [Sum],
    pub levels: &'a [f64],
}

/// One flood or outage must not move the level, and a level that stays is taken in from its third block.
pub(super) fn winsorised(blocks: &[Sum]) -> Vec<Sum> {
    let capped = |(place, &block): (usize, &Sum)| {
        let earlier = blocks[place.saturating_sub(RECENT)..place].iter().filter(|other| other.base > 0.25 * block.base);
        let (mut lowest, mut highest, mut count) = ([f64::MAX; 2], [f64::MIN; 2], 0);
        for value in earlier.map(|other| other.value()) {
            lowest = [lowest[0].min(value), lowest[1].min(lowest[0].max(value))];
            highest = [highest[0].max(value), highest[1].max(highest[0].min(value))];
            count += 1;
        }
        let [low, high] = [lowest[1], highest[1]].map(|value| value * block.base);
        let range = || (low - 2.0 * low.sqrt(), 1.2 * high + 2.0 * (high + 1.0).sqrt());
        if count < 5 { block } else { Sum { amount: block.amount.max(range().0).min(range().1), ..block } }
    };
    blocks.iter().enumerate().map(capped).collect()
}

/// The level before each of the `blocks`, and after the last. Each half-life is weighted by how well it had foretold
/// `lead` blocks until then, by itself and as a share of the `whole`.
pub(super) fn levels(blocks: &[Sum], lead: usize, whole: Option<Whole>) -> Vec<f64> {
    let as_shares = usize::from(whole.is_some());
    let experts = HALF_LIVES.len() * (1 + as_shares);
    let fading = HALF_LIVES.map(|(blocks, _)| 0.5_f64.powf(1.0 / blocks));
    let forgetting = 0.5_f64.powf(1.0 / (MEMORY * lead.max(4) as f64));
    let (mut sums, mut losses, mut trials) = (vec![Sum::default(); experts], vec![0.0; experts], 0.0);
    let mut said = vec![0.0; experts];
    let mut levels = vec![0.0];
    let mut target = Sum::default();
    // The blocks with any amount, and all blocks from the first of those to the last.
    let (mut fills, mut filled, mut silence) = (0.0_f64, 0.0, Silence::default());
    for (place, &block) in blocks.iter().enumerate() {
        for (expert, sum) in sums.iter_mut().enumerate() {
            let [then, now] = match &whole {
                Some(whole) if expert >= HALF_LIVES.len() => [whole.blocks[place].value(), whole.levels[place + 1]],
                _ => [1.0; 2],
            };
            // A closed day takes nothing away from what is known.
            let fading = if block.base > 0.0 { fading[expert % HALF_LIVES.len()] } else { 1.0 };
            *sum = Sum { amount: fading * sum.amount + block.amount, base: fading * sum.base + block.base * then };
            said.push(sum.value() * now);
        }
        target = target + block - place.checked_sub(lead).map_or(Sum::default(), |old| blocks[old]);
        if place >= lead && target.base > 0.0 {
            let root = |amount: f64| (amount.max(0.0) + 0.375).sqrt();
            for (loss, level) in losses.iter_mut().zip(&said[(place + 1 - lead) * experts..]) {
                *loss = forgetting * *loss + (root(target.amount) - root(level * target.base)).powi(2);
            }
            trials = forgetting * trials + 1.0 / lead as f64;
        }
        // The likelihood of normal errors with a variance of their own, which is never below a Poisson count's.
        let floor = 0.02 * trials * lead as f64 + 1e-12;
        let least = losses.iter().copied().fold(f64::MAX, f64::min) + floor;
        let weights = (0..experts).map(|expert| {
            HALF_LIVES[expert % HALF_LIVES.len()].1 * (least / (losses[expert] + floor)).powf(trials / 2.0)
        });
        let blend = weights
            .zip(&said[(place + 1) * experts..])
            .fold([0.0; 2], |sums, (weight, level)| [sums[0] + weight * level, sums[1] + weight]);
        if block.amount > 0.0 {
            filled += silence.blocks + 1.0;
            (fills, silence) = (fills + 1.0, Silence::default());
        } else if block.base > 0.0 && fills > 0.0 {
            silence = Silence { blocks: silence.blocks + 1.0, exposure: silence.exposure + block.base };
        }
        // After a silence that its own past rules out, a series has stopped, and the old level says nothing.
        let has_stopped = (1.0 - fills / (filled + 1.0)).max(0.1).powf(silence.blocks) < STOPPED;
        levels.push((blend[0] / blend[1]).min(if has_stopped { 0.5 / silence.exposure } else { f64::MAX }));
    }
    levels
}
