use super::*;
use crate::events::Selection;
use crate::math::stats::{mean, variance};
use crate::model::background::EntryBatch;
use crate::model::hawkes::grid;
use crate::model::testing::{Planted, check_gradient, shaken_start};

use crate::model::Scope;

fn small(sizes: &[usize], events: usize, rank: usize) -> (Extended, Vec<f64>) {
    with_levels(&planted(sizes, events).moving_log(), rank)
}

fn planted(sizes: &[usize], events: usize) -> Planted {
    Planted { sizes: sizes.into(), events, follow_ups: 0.3, per_hour: 2.0, ..Planted::default() }
}

fn with_levels(log: &crate::events::EventLog, rank: usize) -> (Extended, Vec<f64>) {
    let events = Tensor::spread(log, log.event_count(), Seed::new(0));
    let mut model =
        Extended::new(events.clone(), &events.tally(), rank, Window { length: 9.0, max_parents: 20 }, Seed::new(1));
    let parameters = shaken_start(&model);
    model.refit_levels(&parameters, false, &Progress::default()).unwrap();
    (model, parameters)
}

#[test]
fn every_block_of_the_gradient_matches_finite_differences() {
    for (sizes, rank) in [(&[6, 5][..], 2), (&[9], 1), (&[4, 3, 5], 3), (&[6, 5], 0)] {
        let (mut model, parameters) = small(sizes, 2100, rank);
        check_gradient(&mut model, &parameters, 7);
    }
}

#[test]
fn the_gradient_holds_where_norms_and_priors_are_sampled() {
    let mut rng = Seed::new(0).rng();
    let mut entity = |size: u32| rand::RngExt::random_range(&mut rng, 0..size);
    let rows = (0..40_000).map(|event| (f64::from(event) * 600.0, vec![entity(1500), entity(4)]));
    let events =
        Tensor::spread(&crate::model::testing::log_of(crate::events::Clock::Calendar, rows), 40_000, Seed::new(0));
    let mut model =
        Extended::new(events.clone(), &events.tally(), 2, Window { length: 2.0, max_parents: 8 }, Seed::new(1));
    let parameters = shaken_start(&model);
    model.mode_batches[0].is_own_draw = true;
    check_gradient(&mut model, &parameters, 1);
}

#[test]
fn each_transition_sums_to_one() {
    let (model, parameters) = small(&[4, 3, 5], 800, 2);
    let fitted = model.fitted(&parameters, Precision::Full, &Progress::default()).unwrap().unwrap();
    let triggering = fitted.term::<Triggering>().unwrap();
    let entries = grid(&fitted.sizes());
    for (parent, scale) in entries.iter().zip((0..SCALES).cycle()) {
        let children: f64 = entries.iter().map(|child| triggering.offspring(parent, child)[scale]).sum();
        assert!((children - triggering.masses[scale]).abs() < 1e-12);
    }
}

/// With no spread in the factors and next to none in `f`, the bound is the log-likelihood plus the
/// priors. The fitted model gives the first by another road: full sums, and no sampling.
#[test]
fn the_mean_of_the_stochastic_bound_is_the_likelihood_with_the_priors() {
    let (model, parameters) = with_levels(&planted(&[6, 5], 2100).log(), 2);
    assert_bound_is_unbiased(model, parameters);

    // Training takes an entity's level to be the same in every slot, which is exact where the slots are alike.
    let (model, mut parameters) = small(&[6, 5], 2100, 2);
    assert!(model.timing.estimate.history.entities.list.len() >= 2);
    parameters[model.blocks.slot_levels.start..model.blocks.hours.end].fill(0.0);
    assert_bound_is_unbiased(model, parameters);
}

fn assert_bound_is_unbiased(mut model: Extended, mut parameters: Vec<f64>) {
    let progress = Progress::default();
    let events = model.events.clone();
    let mut priors = 0.0;
    for block in &model.blocks.entities {
        for own in parameters[block.clone()].chunks_mut(5) {
            own[2..4].fill(-20.0);
            priors += 2.0 * (-20.0 + 0.5) - 0.5 * (own[0] * own[0] + own[1] * own[1] + own[4] * own[4]);
        }
    }
    let gp = model.gp.as_mut().unwrap();
    parameters[gp.blocks.log_sigma.start] = -14.0;
    let slots = &parameters[model.blocks.slot_levels.clone()];
    priors -= (0..48).map(|slot| (slots[(slot + 1) % 48] - slots[slot]).powi(2) / 0.02).sum::<f64>();
    priors -= parameters[model.blocks.hours.clone()].iter().map(|w| w * w / 2.0).sum::<f64>()
        + gp.update(&parameters).unwrap();

    let (background, triggering) = model.terms(&parameters, Precision::Full, &progress).unwrap().unwrap();
    let fitted = FittedModel::new(events.schema.clone(), background.factors.clone(), Support::All)
        .with(background)
        .with(triggering);
    let runs = sample_runs(0..events.len(), usize::MAX);
    let logs = fitted.causes(&events, &runs, &progress, |sum: &mut f64, causes| *sum += causes.total().ln()).unwrap();
    let curve = fitted.curve(&events, &Selection::all(2), &progress).unwrap();
    let full = logs.iter().sum::<f64>() - curve.expected(&[events.start(), events.end()])[0].total() + priors;

    let mut gradient = Gradient::zeros(parameters.len());
    let bounds: Vec<f64> = (0..3000).map(|step| model.evaluate(&parameters, step, &mut gradient)).collect();
    let error = (variance(&bounds) / 3000.0).sqrt();
    assert!((mean(&bounds) - full).abs() < error.min(2.0), "{} ± {error} against {full}", mean(&bounds));
}

#[test]
fn a_grid_too_large_to_visit_is_summed_to_within_a_percent() {
    let mut rng = Seed::new(0).rng();
    let mut entity = || (70.0 * rand::RngExt::random::<f64>(&mut rng).powi(2)) as u32;
    let rows = (0..6000).map(|event| (f64::from(event), vec![entity(), entity(), entity()]));
    let events =
        Tensor::spread(&crate::model::testing::log_of(crate::events::Clock::Unitless, rows), 6000, Seed::new(0));
    let model =
        Extended::new(events.clone(), &events.tally(), 2, Window { length: 9.0, max_parents: 20 }, Seed::new(1));
    let fitted = model.fitted(&shaken_start(&model), Precision::Full, &Progress::default()).unwrap().unwrap();

    let background = fitted.term::<Background>().unwrap();
    let mut batch = EntryBatch::default();
    let mut exact = 0.0;
    for entries in grid(&fitted.sizes()).chunks(1000) {
        batch.clear();
        entries.iter().for_each(|row| {
            batch.push(row, events.entries.find(row).map_or(0.0, |entry| background.entry_count(entry)))
        });
        background.fill(&mut batch);
        exact += batch.rates.column(0).iter().sum::<f64>();
    }
    let scope =
        Scope { events: &events, selection: &Selection::all(3), support: &Support::All, precision: Precision::Full };
    let sampled = background.slot_rates(scope, &Progress::default());
    let error = (sampled.unwrap()[0] / exact - 1.0).abs();
    assert!(1e-9 < error && error < 0.01, "{error}");
}
