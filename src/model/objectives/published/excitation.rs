//! RFP-HP's triggering in training: an event's terms of the bound, and their gradient.

use rand::RngExt;

use super::ENTRY_BATCH;
use crate::events::{Tally, Tensor, Window};
use crate::math::lanes::add_scaled;
use crate::math::random::Seed;
use crate::model::factors::PointFactors;
use crate::model::objectives::Layout;
use crate::model::triggering::Triggering;
use crate::model::triggering::{KernelSum, PairBatch, Transition, TriggerGradient};

/// One over the width of the triggering kernel, which the paper fixes.
const SHARPNESS: f64 = 100.0;

pub(super) struct Excitation {
    pub log_beta: usize,
    pub log_tau: usize,
    sizes: Vec<usize>,
    entries: usize,
    seed: Seed,
    triggering: Triggering,
    /// The batch of entries, which stands for all in the integral.
    targets: KernelSum,
    run: PairBatch,
    slopes: TriggerGradient,
    /// The integral's slopes by log β and log τ.
    d_scale: [f64; 2],
    x: Vec<f64>,
    d_x: Vec<f64>,
}

impl Excitation {
    pub fn new(layout: &mut Layout, window: Window, tally: &Tally, rank: usize, seed: Seed) -> Self {
        let modes = tally.entities.len();
        Self {
            log_beta: layout.add("log beta", 1).start,
            log_tau: layout.add("log tau", 1).start,
            sizes: tally.sizes(),
            entries: tally.entries.len(),
            seed: seed.of("entry batches"),
            triggering: Triggering::new(window, vec![Transition::new(rank, SHARPNESS); modes], false),
            targets: KernelSum::default(),
            run: PairBatch::default(),
            slopes: TriggerGradient::default(),
            d_scale: [0.0; 2],
            x: Vec::new(),
            d_x: vec![0.0; modes * rank],
        }
    }

    pub fn start(&self, parameters: &mut [f64]) {
        let tau = self.triggering.window.length;
        (parameters[self.log_beta], parameters[self.log_tau]) = ((0.01 / tau).ln(), tau.ln());
    }

    pub fn fitted(&self, parameters: &[f64], factors: &PointFactors) -> Triggering {
        let mut triggering = self.triggering.clone();
        read(&mut triggering, parameters, factors, &self.sizes, [self.log_beta, self.log_tau]);
        triggering
    }

    /// Reads the parameters, and draws the step's batch of entries.
    pub fn begin(&mut self, parameters: &[f64], factors: &PointFactors, events: &Tensor, step: usize) {
        read(&mut self.triggering, parameters, factors, &self.sizes, [self.log_beta, self.log_tau]);
        self.slopes.reset(&self.triggering);
        self.d_scale = [0.0; 2];
        let count = self.entries.min(ENTRY_BATCH);
        let mut rng = self.seed.at(step).rng();
        self.targets.reset(count, self.d_x.len(), SHARPNESS);
        for target in 0..count {
            let entry = if count == self.entries { target } else { rng.random_range(0..self.entries as u32) as usize };
            self.join(events.entries.get(entry as u32));
            self.targets.set(target, entry, self.entries as f64 / count as f64, &self.x);
        }
    }

    fn join(&mut self, entities: &[u32]) {
        self.x.clear();
        self.x.extend(self.triggering.modes.iter().zip(entities).flat_map(|(mode, &id)| mode.factor(id as usize)));
    }

    /// The log of an event's normaliser less its expected children, and its chance of being background.
    /// Adds `weight` times the gradient of the first.
    pub fn event(&mut self, events: &Tensor, event: usize, background: f64, weight: f64) -> (f64, f64) {
        self.join(events.entities(event));
        let Self { triggering, run, slopes, .. } = self;
        run.gather(triggering, events, event..event + 1, |_, entity| entity as usize);
        let normaliser = background + run.rates(triggering, events.times(), event)[0];
        run.backpropagate(triggering, weight / normaliser, slopes);
        run.scatter(triggering, slopes);

        let mass = triggering.masses[0];
        let tau = triggering.decays[0];
        let lasted = triggering.window.influence(events.times(), event, events.end()) / tau;
        let per_kernel = -mass * (-lasted).exp_m1();
        self.d_x.fill(0.0);
        let kernels = self.targets.backpropagate(&self.x, None, -weight * per_kernel, &mut self.d_x);
        let children = kernels * per_kernel;
        self.d_scale[0] -= weight * children;
        self.d_scale[1] -= weight * (children - kernels * mass * lasted * (-lasted).exp());
        let rank = triggering.modes[0].rank;
        let width = triggering.modes[0].width();
        for ((rows, &id), d_u) in slopes.rows.iter_mut().zip(events.entities(event)).zip(self.d_x.chunks_exact(rank)) {
            add_scaled(&mut rows[id as usize * width..][..rank], 1.0, d_u);
        }
        (normaliser.ln() - children, background / normaliser)
    }

    pub fn finish(&self, factors: &PointFactors, events: &Tensor, gradient: &mut [f64]) {
        gradient[self.log_beta] += self.slopes.explained[0] + self.d_scale[0];
        gradient[self.log_tau] += self.slopes.delays[0] / self.triggering.decays[0] + self.d_scale[1];
        for (mode, rows) in self.slopes.rows.iter().enumerate() {
            for (entity, row) in (0..).zip(rows.chunks_exact(self.triggering.modes[mode].width())) {
                factors.row(mode, entity).zip(row).for_each(|(place, slope)| gradient[place] += slope);
            }
        }
        for target in 0..self.entries.min(ENTRY_BATCH) {
            let (entry, _, d_position) = self.targets.slopes(target);
            let places =
                events.entries.get(entry as u32).iter().enumerate().flat_map(|(mode, &id)| factors.row(mode, id));
            places.zip(d_position).for_each(|(place, slope)| gradient[place] += slope);
        }
    }
}

fn read(triggering: &mut Triggering, parameters: &[f64], factors: &PointFactors, sizes: &[usize], logs: [usize; 2]) {
    for (mode, (transition, &size)) in triggering.modes.iter_mut().zip(sizes).enumerate() {
        transition.rows.clear();
        (0..size as u32).for_each(|entity| transition.push(parameters[factors.row(mode, entity)].iter().copied(), 0.0));
    }
    let [beta, tau] = logs.map(|place| parameters[place].exp());
    triggering.set_single_scale(beta, tau);
}
