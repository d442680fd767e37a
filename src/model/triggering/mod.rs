//! How an event raises the rate of those after it.
//!
//! A parent in entry `a` adds to the rate of entry `b`, a delay `t` later,
//!
//! ```text
//! Σ_h mass_h / τ_h · exp(−t / τ_h) · Π_k P_hk(b_k | a_k)
//! P_hk(b | a) = ρ_hk [a = b] + (1 − ρ_hk) · weight(b) · exp(−sharpness_k ‖u_a − u_b‖²) / norm(a)
//! ```
//!
//! That is the extended model. RFP-HP is the case of one scale, `ρ = 0`, and weights and norms of 1.

mod kernel_grid;
mod kernel_sum;
mod offspring;
mod pairs;
mod replies;
mod simultaneous;
mod term;
#[cfg(test)]
mod tests;

pub(super) use kernel_sum::{KernelSum, kernel_sums};
use offspring::OffspringSums;
pub(super) use pairs::{PairBatch, TriggerGradient};
pub(crate) use replies::Replies;
pub(super) use replies::ReplyFit;
pub(crate) use simultaneous::is_simultaneous;
pub(super) use term::arriving;

use crate::events::Window;
use crate::math::linear::squared_distance;
use crate::math::stats::sigmoid;

/// The number of time scales. One that a model does not use has mass 0.
pub(super) const SCALES: usize = 3;

// An entity's row is its factor, and then these.
pub(super) const LOG_WEIGHT: usize = 0;
pub(super) const LOG_NORM: usize = 1;
/// For each scale, the log of the factor by which `ρ` raises `P(a | a)`.
pub(super) const REPEAT_BONUS: usize = 2;
const EXTRAS: usize = REPEAT_BONUS + SCALES;

/// One mode's part of the triggering: `P_hk` for each scale `h`.
#[derive(Debug, Clone)]
pub(crate) struct Transition {
    pub rank: usize,
    pub sharpness: f64,
    pub repeat_logits: [f64; SCALES],
    pub rows: Vec<f64>,
}

impl Transition {
    /// With no entities, and no weight on repeats.
    pub(super) fn new(rank: usize, sharpness: f64) -> Self {
        Self { rank, sharpness, repeat_logits: [f64::NEG_INFINITY; SCALES], rows: Vec::new() }
    }

    #[inline]
    pub(super) fn width(&self) -> usize {
        self.rank + EXTRAS
    }

    pub(super) fn entities(&self) -> usize {
        self.rows.len() / self.width()
    }

    #[inline]
    pub(super) fn row(&self, entity: usize) -> &[f64] {
        &self.rows[entity * self.width()..][..self.width()]
    }

    #[inline]
    pub(super) fn factor(&self, entity: usize) -> &[f64] {
        &self.row(entity)[..self.rank]
    }

    #[inline]
    pub(super) fn extra(&self, entity: usize, field: usize) -> f64 {
        self.row(entity)[self.rank + field]
    }

    /// Adds an entity, with a norm of 1.
    #[inline]
    pub(super) fn push(&mut self, factor: impl IntoIterator<Item = f64>, log_weight: f64) {
        self.rows.extend(factor);
        self.rows.push(log_weight);
        self.rows.extend([0.0; EXTRAS - 1]);
    }

    /// Sets the norms of the first entities from the weight and the norm of each, and with them the bonuses of a repeat.
    pub(super) fn set_norms(&mut self, norms: &[[f64; 2]]) {
        let repeat_odds = self.repeat_logits.map(f64::exp);
        let (rank, width) = (self.rank, self.width());
        for (row, [weight, norm]) in self.rows.chunks_exact_mut(width).zip(norms) {
            row[rank + LOG_NORM] = norm.ln();
            let bonuses = repeat_odds.map(|odds| (1.0 + odds * (norm / weight)).ln());
            row[rank + REPEAT_BONUS..].copy_from_slice(&bonuses);
        }
    }

    /// `ρ [same] + (1 − ρ) · spread` for each scale.
    fn mix(&self, same: bool, spread: f64) -> [f64; SCALES] {
        self.repeat_logits.map(|logit| sigmoid(-logit) * spread + if same { sigmoid(logit) } else { 0.0 })
    }

    /// `P_h(child | parent)` for each scale.
    fn chance(&self, parent: usize, child: usize) -> [f64; SCALES] {
        let nearness = -self.sharpness * squared_distance(self.factor(parent), self.factor(child));
        self.mix(parent == child, (self.extra(child, LOG_WEIGHT) + nearness - self.extra(parent, LOG_NORM)).exp())
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Triggering {
    pub window: Window,
    pub masses: [f64; SCALES],
    pub decays: [f64; SCALES],
    /// `log(mass / τ · Π_k (1 − ρ_k))` for each scale.
    pub log_onsets: [f64; SCALES],
    pub modes: Vec<Transition>,
    /// Whether each `P` sums to 1 over the children.
    pub normalised: bool,
}

impl Triggering {
    /// With no mass until [`Triggering::set_scales`].
    pub(super) fn new(window: Window, modes: Vec<Transition>, normalised: bool) -> Self {
        let log_onsets = [f64::NEG_INFINITY; SCALES];
        Self { window, masses: [0.0; SCALES], decays: [1.0; SCALES], log_onsets, modes, normalised }
    }

    /// Call this after the repeat weights are set.
    pub(super) fn set_scales(&mut self, masses: [f64; SCALES], decays: [f64; SCALES]) {
        (self.masses, self.decays) = (masses, decays);
        self.log_onsets = std::array::from_fn(|scale| {
            let not_repeats = self.modes.iter().map(|mode| sigmoid(-mode.repeat_logits[scale]).ln());
            (masses[scale] / decays[scale]).ln() + not_repeats.sum::<f64>()
        });
    }

    /// The part of each scale's follow-ups that come before the window ends.
    pub(super) fn within_window(&self) -> [f64; SCALES] {
        self.decays.map(|decay| arriving(0.0, self.window.length, decay))
    }

    /// One scale with the rate `β exp(−t / τ)`, as in the paper.
    pub(super) fn set_single_scale(&mut self, beta: f64, tau: f64) {
        self.set_scales([beta * tau, 0.0, 0.0], [tau; SCALES]);
    }

    /// The children that a parent would have in one entry, for each scale, were there no window.
    /// This is the plain form of what [`PairBatch`] and [`OffspringSums`] work out in bulk.
    pub(super) fn offspring(&self, parent: &[u32], child: &[u32]) -> [f64; SCALES] {
        let chances =
            (self.modes.iter().zip(parent).zip(child)).map(|((mode, &a), &b)| mode.chance(a as usize, b as usize));
        chances.fold(self.masses, times)
    }
}

fn times(a: [f64; SCALES], b: [f64; SCALES]) -> [f64; SCALES] {
    std::array::from_fn(|scale| a[scale] * b[scale])
}
