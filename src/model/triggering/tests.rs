use super::Triggering;
use crate::model::sample_runs;
use crate::model::testing::Planted;
use crate::progress::Progress;
use crate::train::{Model, Settings, fit};

#[test]
fn the_vector_e_step_matches_a_plain_loop_over_parents() {
    for (seed, model) in (0..8).zip([Model::Extended, Model::RfpHp].into_iter().cycle()) {
        let log = Planted {
            sizes: vec![3; 1 + seed % 4],
            events: 300,
            follow_ups: 0.4,
            seed: seed as u64,
            ..Planted::default()
        }
        .log();
        let settings = Settings {
            rank: 1 + seed % 3,
            max_parents: Some(1 + 5 * seed),
            epochs: Some(1),
            model,
            ..Settings::default()
        };
        let fit = fit(log, &settings, &Progress::default()).unwrap();
        let events = &fit.events;
        let times = fit.events.times();
        let triggering = fit.model.term::<Triggering>().unwrap();
        let runs = sample_runs(0..events.len(), usize::MAX);
        let visited = fit.model.causes(events, &runs, &Progress::default(), |count: &mut usize, causes| {
            let j = causes.event;
            let window = triggering.window;
            for (scale, decay) in fit.model.decay_times().into_iter().enumerate() {
                let parents = (0..j).filter(|&n| j - n <= window.max_parents && times[j] - times[n] <= window.length);
                let mass = |n| triggering.offspring(events.entities(n), events.entities(j))[scale];
                let plain: f64 = parents.map(|n| mass(n) / decay * ((times[n] - times[j]) / decay).exp()).sum();
                // Parents that have faded to nothing are passed over.
                assert!((causes.by_scale()[scale].rate - plain).abs() <= 1e-10 * plain + 1e-20 / decay);
            }
            *count += 1;
        });
        assert_eq!(visited.unwrap().iter().sum::<usize>(), events.len());
    }
}
