use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::*;
use crate::import::{ReadOptions, TimeUnit, read_log};
use crate::math::linear::squared_distance;
use crate::math::stats::{mean, variance};
use crate::model::testing::{Planted, check_gradient, shaken_start};
use crate::model::{HeldOut, Protocol};

const WINDOW: Window = Window { length: 1.5, max_parents: 9 };

/// A model whose factors lie close enough together, and whose β is large enough, for triggering to matter.
fn small(sizes: &[usize], events: usize, rank: usize, window: Option<Window>) -> (Published, Vec<f64>) {
    let events = Planted { sizes: sizes.into(), events, follow_ups: 0.3, ..Planted::default() }.tensor();
    let model = Published::new(events.clone(), &events.tally(), rank, window, Start::Random, Seed::new(4));
    let mut parameters = shaken_start(&model);
    for block in [&model.factors.block, &model.gp.blocks.pseudo] {
        parameters[block.clone()].iter_mut().for_each(|value| *value *= 0.2);
    }
    parameters[model.gp.blocks.log_lengths.clone()].fill(-4.0);
    parameters[model.gp.blocks.log_noise.start] = -2.0;
    model.excitation.iter().for_each(|excitation| parameters[excitation.log_beta] = -3.0);
    (model, parameters)
}

#[test]
fn every_block_of_the_gradient_matches_finite_differences() {
    for (sizes, rank) in [(&[6, 5][..], 2), (&[9], 1), (&[7, 8, 9], 3)] {
        for window in [Some(WINDOW), None] {
            let (mut model, parameters) = small(sizes, 450, rank, window);
            check_gradient(&mut model, &parameters, 3);
        }
    }
}

/// The bound over all events and entries, written out with an explicit E step and plain inverses.
fn naive_bound(model: &Published, parameters: &[f64]) -> f64 {
    let events = &model.events;
    let blocks = &model.gp.blocks;
    let excitation = model.excitation.as_ref().unwrap();
    let factors = model.factors(parameters);
    let x = |entry: u32| -> Vec<f64> {
        factors.iter().zip(events.entries.get(entry)).flat_map(|(mode, &id)| mode.of(id as usize).to_vec()).collect()
    };
    let [sigma, noise, beta, tau] =
        [blocks.log_sigma.start, blocks.log_noise.start, excitation.log_beta, excitation.log_tau]
            .map(|i| parameters[i].exp());
    let c = |a: &[f64], b: &[f64]| {
        let terms = (0..a.len()).map(|d| (a[d] - b[d]).powi(2) / parameters[blocks.log_lengths.start + d].exp());
        sigma * (-0.5 * terms.sum::<f64>()).exp()
    };
    let pseudo: Vec<&[f64]> = parameters[blocks.pseudo.clone()].chunks(blocks.log_lengths.len()).collect();
    let p = pseudo.len();
    let prior = Mat::from_fn(p, p, |i, j| c(pseudo[i], pseudo[j]) + noise * f64::from(i == j));
    let inverse = prior.partial_piv_lu().inverse();
    let mu = Mat::from_fn(p, 1, |i, _| parameters[blocks.mu.start + i]);
    let root =
        Mat::from_fn(
            p,
            p,
            |i, j| if i < j { 0.0 } else { parameters[blocks.root.start + j * (2 * p - j - 1) / 2 + i] },
        );
    let posterior = &root * root.transpose();
    let trace: f64 = (&inverse * &posterior).diagonal().column_vector().sum();
    let log_ratio = prior.determinant().ln() - posterior.determinant().ln();
    let mut bound = -0.5 * (trace + (mu.transpose() * &inverse * &mu)[(0, 0)] - p as f64 + log_ratio);

    let entries: Vec<Vec<f64>> = (0..model.entry_counts.len() as u32).map(x).collect();
    let mut means = Vec::new();
    for x in &entries {
        let k = Mat::from_fn(p, 1, |i, _| c(pseudo[i], x));
        let a = &inverse * &k;
        let m = model.constant + (a.transpose() * &mu)[(0, 0)];
        let v = sigma + noise - (a.transpose() * &k)[(0, 0)] + (root.transpose() * &a).squared_norm_l2();
        bound -= events.span() * (m + v / 2.0).exp();
        means.push(m);
    }
    let times = events.times();
    let kernel = |a: &[f64], b: &[f64]| (-squared_distance(a, b) / 0.01).exp();
    for j in 0..events.len() {
        let own = |event: usize| &entries[events.entry()[event] as usize];
        let parents = (0..j).filter(|&n| j - n <= WINDOW.max_parents && times[j] - times[n] <= WINDOW.length);
        let mut logs: Vec<f64> =
            parents.map(|n| beta.ln() + kernel(own(j), own(n)).ln() - (times[j] - times[n]) / tau).collect();
        logs.push(means[events.entry()[j] as usize]);
        let normaliser: f64 = logs.iter().map(|log| log.exp()).sum();
        bound += logs.iter().map(|log| (log, log.exp() / normaliser)).map(|(log, q)| q * log - q * q.ln()).sum::<f64>();
        let lasted = times[(j + WINDOW.max_parents).min(events.len() - 1)].min(times[j] + WINDOW.length) - times[j];
        bound -= entries.iter().map(|x| beta * kernel(own(j), x) * tau * (1.0 - (-lasted / tau).exp())).sum::<f64>();
    }
    bound
}

/// The mean stochastic bound of each epoch.
fn epoch_means(model: &mut Published, parameters: &[f64], epochs: usize) -> Vec<f64> {
    let steps = model.steps_per_epoch();
    let mut gradient = Gradient::zeros(parameters.len());
    let bounds: Vec<f64> = (0..epochs * steps).map(|step| model.evaluate(parameters, step, &mut gradient)).collect();
    bounds.chunks(steps).map(mean).collect()
}

#[test]
fn the_mean_of_the_stochastic_bound_is_the_full_bound() {
    // With all entries in each batch, one epoch gives it exactly.
    let (mut model, parameters) = small(&[6, 5], 400, 2, Some(WINDOW));
    let full = naive_bound(&model, &parameters);
    assert!((epoch_means(&mut model, &parameters, 1)[0] - full).abs() < 1e-5, "{full}");

    let (mut model, parameters) = small(&[12, 11, 9], 600, 1, Some(WINDOW));
    assert!(model.entry_counts.len() > ENTRY_BATCH);
    let full = naive_bound(&model, &parameters);
    let means = epoch_means(&mut model, &parameters, 60);
    let error = (variance(&means) / 60.0).sqrt();
    assert!(
        (mean(&means) - full).abs() < 4.0 * error && error < 1e-3 * full.abs(),
        "{} ± {error}, {full}",
        mean(&means)
    );
}

#[test]
#[ignore = "needs the paper's data in the folder EVENTLENS_DATA"]
fn the_authors_saved_model_gets_the_authors_score() {
    let folder = std::path::PathBuf::from(std::env::var("EVENTLENS_DATA").unwrap());
    let saved: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("paper-911-parameters.json")).unwrap()).unwrap();
    let options = ReadOptions {
        time: vec!["seconds".into()],
        time_unit: Some(TimeUnit::Seconds),
        modes: vec!["township".into(), "title".into()],
        resolution: Some(0.0),
        ..ReadOptions::default()
    };
    let log = read_log(folder.join("paper-911.csv"), &options).unwrap();
    let all = Tensor::spread(&log, 40_000, Seed::new(0));
    let training = all.slice(0..40_000);
    let window = Window { length: 1.0, max_parents: 300 };
    let tally = training.tally();
    let mut model = Published::new(training, &tally, 1, Some(window), Start::Random, Seed::new(0));
    model.constant = saved["gp_mean"].as_f64().unwrap();

    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    let mut parameters = vec![0.0; model.layout.len()];
    let blocks = &model.gp.blocks;
    for (place, &mode) in log.display_order.iter().enumerate() {
        let factors = &saved["factors"][&log.modes[mode].name];
        for (entity, id) in log.modes[mode].labels.iter().enumerate().take(tally.sizes()[mode]) {
            parameters[model.factors.row(mode, entity as u32).start] =
                number(&factors[id.parse::<usize>().unwrap() - 1]);
        }
        parameters[blocks.log_lengths.start + mode] = number(&saved["l"][place]).ln();
        (0..100)
            .for_each(|i| parameters[blocks.pseudo.start + 2 * i + mode] = number(&saved["inducing_inputs"][i][place]));
    }
    (0..100).for_each(|i| parameters[blocks.mu.start + i] = number(&saved["mu"][i]));
    let lower = (0..100).flat_map(|j| (j..100).map(move |i| (i, j)));
    blocks.root.clone().zip(lower).for_each(|(place, (i, j))| parameters[place] = number(&saved["L"][i][j]));
    let excitation = model.excitation.as_ref().unwrap();
    let logs = [blocks.log_sigma.start, blocks.log_noise.start, excitation.log_beta, excitation.log_tau];
    logs.into_iter()
        .zip(["sigma", "sigma0", "beta", "tau"])
        .for_each(|(place, name)| parameters[place] = number(&saved[name]).ln());

    let progress = Progress::default();
    let fitted = model.fitted(&parameters, Precision::Full, &progress).unwrap().unwrap();
    let held_out = HeldOut::new(&all, 40_000, &tally.sizes(), Protocol::Paper).unwrap();
    let score = held_out.score(&fitted, &progress).unwrap().unwrap();
    println!("score {:.6}", score.total());
    assert_eq!(score.events(), 10_000);
    assert!((score.total() + 59_738.539_6).abs() < 1e-3);
}
