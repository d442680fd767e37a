use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rand::RngExt;

use super::optimiser::Rule;
use super::trainer::{Schedule, Trainer};
use super::*;
use crate::analysis::clusters::Clusters;
use crate::events::{Clock, EventLog, Selection, Tensor};
use crate::math::random::Seed;
use crate::model::testing::{MONDAY, Planted, log_of, rows};
use crate::model::{Curve, Gradient, Memory, Precision, Protocol, Scope, Simulation, Support, sample_runs};
use crate::progress::Progress;
use crate::text::{DAY, MINUTE, YEAR};

fn brief(model: Model) -> Settings {
    Settings { model, epochs: Some(2), ..Settings::default() }
}

fn trained(log: &Arc<EventLog>, settings: &Settings) -> Fit {
    fit(log.clone(), settings, &Progress::default()).unwrap()
}

fn dataset(log: Arc<EventLog>) -> crate::Dataset {
    Arc::into_inner(log).unwrap().into()
}

fn small_log() -> Arc<EventLog> {
    Planted { sizes: vec![4, 3], events: 500, per_hour: 1.0, follow_ups: 0.3, ..Planted::default() }.log()
}

/// The score again, from nothing but the rates that the timeline draws.
fn score_by_quadrature(fit: &Fit) -> f64 {
    let model = &fit.predictor_at_score().unwrap_or_else(|| fit.at_score().clone());
    let standard = fit.settings.protocol == Protocol::Standard;
    let held_out = fit.events.slice(fit.boundary.events..fit.events.len());
    let parents = if standard { &fit.events } else { &held_out };
    let curve = |entities: &[u32]| {
        let selection = Selection::only(entities);
        model
            .curve_in(
                Scope { events: parents, selection: &selection, support: &Support::All, precision: Precision::Full },
                &Progress::default(),
            )
            .unwrap()
    };
    let logs =
        (0..held_out.len()).map(|event| curve(held_out.entities(event)).rate(held_out.times()[event]).total().ln());

    // The rate is smooth between events, ends of windows and quarters of an hour, and steepest just after an event.
    let start = if standard { fit.held_out_from().unwrap() } else { held_out.start() };
    let end = held_out.end();
    let window = fit.model.window().map_or(0.0, |window| window.length);
    let first_hour = -(fit.log.start() / 3600.0).fract();
    let mut knots: Vec<f64> = (0..=4 * end as u32 + 8).map(|quarter| first_hour + f64::from(quarter) / 4.0).collect();
    knots.extend(parents.times().iter().flat_map(|&time| [time, time + window]));
    knots.iter_mut().for_each(|knot| *knot = knot.clamp(start, end));
    knots.sort_by(f64::total_cmp);
    knots.dedup();
    let sizes = model.sizes();
    let entries = (0..sizes[0] as u32).flat_map(|a| (0..sizes[1] as u32).map(move |b| [a, b]));
    let counted =
        entries.filter(|entry| standard || (0..held_out.len()).any(|event| held_out.entities(event) == entry));
    let integral = |curve: Curve| -> f64 {
        let gauss =
            (0..24).flat_map(|part| [-1.0, 1.0].map(|side| (f64::from(part) + 0.5 + side / 12f64.sqrt()) / 24.0));
        let piece = |from: f64, length: f64| -> f64 {
            gauss.clone().map(|u| curve.rate(from + length * u.powi(3)).total() * 3.0 * u * u * length / 48.0).sum()
        };
        knots.windows(2).map(|ends| piece(ends[0], ends[1] - ends[0])).sum()
    };
    logs.sum::<f64>() - counted.map(|entry| integral(curve(&entry))).sum::<f64>()
}

#[test]
fn each_score_is_the_likelihood_of_the_intensity_that_the_timeline_draws() {
    let log = small_log();
    for (model, protocol) in
        Model::ALL.into_iter().flat_map(|model| [(model, Protocol::Standard), (model, Protocol::Paper)])
    {
        let settings = Settings {
            protocol,
            holdout: Holdout::Count(30),
            max_parents: Some(6),
            window: Some(4.0 * 3600.0),
            ..brief(model)
        };
        let fit = trained(&log, &settings);
        let score = fit.evaluation.as_ref().unwrap().score.total();
        let again = score_by_quadrature(&fit);
        assert!((score - again).abs() < 1e-4, "{model:?}, {protocol:?}: {score} against {again}");
    }
}

#[test]
fn held_out_events_reach_neither_the_parameters_nor_the_rates_before_them() {
    let log = small_log();
    let mut changed = rows(&log);
    for (number, (time, entities)) in changed.iter_mut().enumerate().skip(400) {
        (*time, entities[0]) = (*time + 977.0 * number as f64, number as u32 % 7);
    }
    let changed = log_of(Clock::Calendar, changed);
    for model in Model::ALL {
        // With one epoch, there is no epoch to choose.
        let [first, second] = [&log, &changed].map(|log| trained(log, &Settings { epochs: Some(1), ..brief(model) }));
        assert_eq!(first.parameters, second.parameters, "{model:?}");
        assert_ne!(first.curves.held_out, second.curves.held_out);
        let [before, after] = [&first, &second].map(|fit| {
            let model = fit.predictor_at_score().unwrap_or_else(|| fit.at_score().clone());
            let progress = Progress::default();
            let events = fit.events.known_to(&model.sizes());
            let runs = sample_runs(0..fit.boundary.events, usize::MAX);
            let at_events =
                model.causes(&events, &runs, &progress, |rates: &mut Vec<f64>, causes| rates.push(causes.total()));
            let curve = model.curve(&events, &Selection::all(2), &progress).unwrap();
            (at_events.unwrap().concat(), curve.expected(&events.times()[..fit.boundary.events]))
        });
        assert!(before.0.len() == 400 && before == after, "{model:?}");
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let log = Planted { events: 6000, follow_ups: 0.2, ..Planted::default() }.log();
    for model in Model::ALL {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let fit = pool.install(|| trained(&log, &brief(model)));
            format!(
                "{:?}",
                (fit.model.terms().collect::<Vec<_>>(), &fit.parameters, &fit.curves, &fit.evaluation, &fit.follow_ups)
            )
        });
        assert!(one == three, "{model:?}");
    }
}

#[test]
fn a_time_with_no_unit_may_be_written_at_any_scale() {
    let mut events = rows(&small_log());
    let burst = events[200].0;
    events.extend((0..60).map(|event| (burst + f64::from(event * 97), vec![event % 4, event % 3])));
    for model in Model::ALL {
        let [plain, scaled] = [1.0, 1e7].map(|scale| {
            let log = log_of(Clock::Unitless, events.iter().map(|(time, row)| ((time - MONDAY) / scale, row.clone())));
            let fit = trained(&log, &Settings { epochs: Some(1), ..brief(model) });
            let high = fit.follow_up_range().unwrap_or_default()[1];
            [fit.evaluation.unwrap().score.per_event() - scale.ln(), high]
        });
        assert!(plain.iter().zip(scaled).all(|(a, b)| (a - b).abs() < 1e-3), "{model:?}: {plain:?} against {scaled:?}");
    }
}

#[test]
fn a_memory_that_recalls_only_the_recent_past_scores_the_same_events_nearly_as_well() {
    let mut events = rows(&Planted { events: 3000, follow_ups: 0.3, ..Planted::default() }.log());
    // This label is older than all that is recalled, and comes back among the held-out events.
    [5, 2900].into_iter().for_each(|event| events[event].1[0] = 77);
    let fit = trained(&log_of(Clock::Calendar, events), &brief(Model::Extended));
    let (recent, training) = fit.all_events.with_recent_past(fit.boundary.events, 1200);
    let label = |event: usize, mode: usize| fit.all_events.entities(event)[mode];
    let is_last_of_a_label =
        |&event: &usize| (0..2).any(|mode| (event + 1..1200).all(|later| label(later, mode) != label(event, mode)));
    let older = (0..1200).filter(is_last_of_a_label).count();
    assert_eq!((training, recent.len()), (1200 + older, 1800 + older));
    assert_eq!(recent.times()[older..], fit.all_events.times()[1200..]);
    let learned = Memory::learn(fit.at_score(), &fit.log, &recent, training, &Progress::default());
    let scores = learned.unwrap().unwrap().1.unwrap();
    let whole = fit.evaluation.unwrap();
    for (short, long) in [(scores.known, whole.score), (scores.recent_counts, whole.memory.unwrap().recent_counts)] {
        assert!(short.events() == 600 && (short.per_event() - long.per_event()).abs() < 0.03, "{short:?}, {long:?}");
    }
}

#[test]
fn a_label_is_new_to_the_recent_past_only_if_it_is_new_to_the_log() {
    let log = Planted { sizes: vec![600, 4], events: 3000, ..Planted::default() }.log();
    let events = Tensor::spread(&log, log.event_count(), Seed::new(0));
    let new_among_the_last = |events: &Tensor| {
        let mut seen = std::collections::HashSet::new();
        let is_new: Vec<bool> = (0..events.len()).map(|event| seen.insert(events.entities(event)[0])).collect();
        is_new[events.len() - 1000..].to_vec()
    };
    let (recent, present) = events.with_recent_past(2400, 400);
    assert!(present < 1000 && new_among_the_last(&recent) == new_among_the_last(&events));
}

#[test]
fn compare_scores_every_model_without_memory_and_shows_what_memory_adds() {
    let (settings, progress) = (brief(Model::Extended), Progress::default());
    let models = [Model::Extended, Model::CpPtf];
    let comparison = dataset(small_log()).compare(&settings, &models, &[2], &progress).unwrap();
    let [_, extended, plain] = &comparison.results[..] else { panic!("{comparison:?}") };
    let fit = trained(&small_log(), &Settings { auto_rank: false, ..settings });
    let alone = plan::Plan::of(&fit).unwrap().held_out.unwrap().score(fit.at_score(), &progress).unwrap().unwrap();
    assert_eq!(extended.heldout_per_event, Some(alone.per_event()));
    assert_eq!(extended.with_memory_per_event, Some(fit.evaluation.unwrap().score.per_event()));
    assert!(plain.with_memory_per_event.is_none() && comparison.recent_counts_per_event.is_some());
}

/// So many events at even steps, whose three labels are drawn from ten each. They keep to one half with this chance.
fn two_groups(events: u32, within: f64) -> Arc<EventLog> {
    let mut rng = Seed::new(3).rng();
    let event = |event: u32| {
        let half = rng.random_bool(within).then(|| rng.random_range(0..2));
        let label = |_| 5 * half.unwrap_or_else(|| rng.random_range(0..2)) + rng.random_range(0..5);
        (f64::from(event), (0..3).map(label).collect())
    };
    log_of(Clock::Unitless, (0..events).map(event))
}

#[test]
fn the_papers_model_finds_two_groups_from_the_counts_and_says_when_there_is_nothing() {
    let settings =
        Settings { model: Model::RfpHp, epochs: Some(30), holdout: Holdout::Count(0), ..Settings::default() };
    let modes =
        |within| dataset(two_groups(1200, within)).fit(&settings, &Progress::default()).unwrap().summary().modes;
    for mode in modes(0.6) {
        let is_right = |entity: &crate::EntitySummary| {
            (entity.cluster == mode.entities[0].cluster) == ((*entity.name < *"5") == (*mode.entities[0].name < *"5"))
        };
        assert!(mode.k == 2 && mode.meaningful_map && mode.entities.iter().all(is_right), "{mode:?}");
    }
    assert!(modes(0.0).iter().all(|mode| !mode.meaningful_map && !mode.clear_groups));
}

#[test]
fn the_data_choose_the_rank_unless_one_is_given() {
    let five_groups = log_of(Clock::Unitless, (0..2000).map(|event| (f64::from(event), vec![event % 15, event % 20])));
    let rank = |settings: Settings| {
        let mut plan = plan::Plan::new(five_groups.clone(), &settings).unwrap();
        plan.choose_rank(&Progress::default()).unwrap();
        (plan.settings.rank, plan.settings.to_args())
    };
    assert_eq!(rank(Settings::default()), (4, vec![]));
    assert_eq!(rank(Settings { rank: 3, ..Settings::default() }), (3, vec!["--rank".into(), "3".into()]));
    assert_eq!(rank(Settings { auto_rank: false, ..Settings::default() }), (2, vec!["--rank".into(), "2".into()]));
    assert_eq!(rank(Settings { model: Model::CpPtf, ..Settings::default() }).0, 2);
}

fn follow_ups_of(planted: &Planted) -> (f64, f64) {
    let fit = trained(&planted.log(), &Settings::default());
    let share: f64 = fit.follow_ups.iter().map(|scale| scale.share).sum();
    let main = fit.follow_ups.iter().max_by(|a, b| a.share.total_cmp(&b.share)).unwrap();
    println!("follow-ups: {share:.3}, mostly after {:.1} min", 60.0 * main.decay);
    (share, main.decay)
}

#[test]
fn a_daily_cycle_is_not_mistaken_for_follow_ups() {
    assert!(follow_ups_of(&Planted { events: 20_000, ..Planted::default() }).0 < 0.05);
    let busy = Planted { sizes: vec![20, 12], events: 80_000, per_hour: 20.0, ..Planted::default() };
    assert!(follow_ups_of(&busy).0 < 0.05);
}

#[test]
fn a_long_silence_is_not_mistaken_for_follow_ups() {
    let mut events = rows(&Planted { events: 3000, ..Planted::default() }.log());
    events[0].0 -= 36_400.0 * DAY;
    let fit = trained(&log_of(Clock::Calendar, events), &Settings::default());
    assert!(fit.follow_ups.iter().map(|scale| scale.share).sum::<f64>() < 0.15, "{:?}", fit.follow_ups);
}

#[test]
fn planted_follow_ups_are_found_with_their_delay() {
    let planted = Planted { events: 20_000, follow_ups: 0.3, delay: 20.0 / 60.0, ..Planted::default() };
    let (share, decay) = follow_ups_of(&planted);
    assert!((share - 0.3).abs() < 0.04 && (decay / planted.delay - 1.0).abs() < 0.25);
}

#[test]
fn the_clusters_of_the_papers_simulation_are_recovered() {
    let mut recovered = 0;
    let mut two_chosen = 0;
    for seed in 0..10 {
        let log =
            log_of(Clock::Unitless, Simulation::new(seed).events().take(1000).map(|(time, row)| (time, row.to_vec())));
        let fit = trained(&log, &Settings { holdout: Holdout::Count(0), ..Settings::default() });
        for (mode, map) in log.modes.iter().zip(fit.model.factors.iter()) {
            let mut clusters =
                Clusters::new(Arc::new(map.clone()), &mode.counts, &Progress::default()).unwrap().unwrap();
            two_chosen += usize::from(clusters.k() == 2);
            clusters.choose_k(2);
            let truth = mode.labels.iter().map(|label| Simulation::cluster(label.parse().unwrap()));
            let agreeing =
                truth.zip(&clusters.of_entity).filter(|&(truth, &found)| truth == usize::from(found)).count();
            recovered += usize::from(agreeing == 0 || agreeing == 10);
        }
    }
    println!("of 30 modes, 2-means recovers {recovered} and BIC picks 2 in {two_chosen}");
    assert!(recovered * 100 >= 85 * 30 && two_chosen * 100 >= 80 * 30);
}

#[test]
fn the_last_pass_gives_late_entities_a_place() {
    let mut events = rows(&small_log());
    events.iter_mut().skip(450).step_by(2).for_each(|(_, entities)| entities[0] = 9);
    let fit = trained(&log_of(Clock::Calendar, events), &brief(Model::Extended));
    assert_eq!((fit.at_score().sizes(), fit.model.sizes()), (vec![4, 3], vec![5, 3]));
    assert_eq!((fit.evaluation.as_ref().unwrap().unscored, fit.events.len()), (25, 500));
    assert_ne!(fit.model.factors[0].of(4), [0.0; 2]);
}

#[test]
fn a_stopped_fit_is_whole_and_can_go_on() {
    let progress = Progress::default();
    for model in Model::ALL {
        let mut training =
            Training::new(small_log(), &Settings { epochs: Some(12), ..brief(model) }, &progress).unwrap();
        assert!(training.advance(&progress).unwrap());
        let stopped = training.finish(&progress).unwrap();
        assert!(
            stopped.notes.iter().any(|note| note.to_string().contains("stopped early")) && stopped.evaluation.is_some()
        );
        let resumed = Training::resume(&stopped, &progress).unwrap().complete(&progress).unwrap();
        let elbo = resumed.curves.elbo_by_epoch();
        assert_eq!(elbo.len(), stopped.curves.elbo_by_epoch().len() + 12);
        assert!(elbo.last() > elbo.first(), "{model:?}");
    }
}

fn stopped() -> Progress {
    let progress = Progress::default();
    progress.stop();
    progress
}

#[test]
fn a_stop_after_the_last_step_gives_a_sketch() {
    let mut training = Training::new(small_log(), &brief(Model::Extended), &Progress::default()).unwrap();
    while training.advance(&Progress::default()).unwrap() {}
    let fit = training.finish(&stopped()).unwrap();
    assert!(fit.is_sketch && fit.evaluation.is_none());
}

#[test]
fn a_sketch_has_clusters_can_be_saved_and_gets_its_score_on_demand() {
    let mut sketch = dataset(small_log()).fit(&Settings { restarts: 3, ..Settings::default() }, &stopped()).unwrap();
    sketch.rename_cluster("a", 1, "Ours").unwrap();
    assert_eq!((sketch.is_sketch(), sketch.summary().heldout_per_event, sketch.restarts), (true, None, 1));
    let folder = tempfile::tempdir().unwrap();
    sketch.save(folder.path().join("sketch")).unwrap();
    let opened = crate::Project::open(folder.path().join("sketch")).unwrap();
    assert!(opened.is_sketch() && opened.summary() == sketch.summary());

    let scored = opened.with_score(&Progress::default()).unwrap();
    assert!(!scored.is_sketch() && scored.summary().heldout_per_event.is_some());
    assert!(
        scored.fit.parameters == sketch.fit.parameters && scored.cluster_names("a").unwrap().contains(&"Ours".into())
    );
}

#[test]
fn a_sketch_goes_on_to_a_whole_fit() {
    let log = Planted { events: 4000, ..Planted::default() }.log();
    let settings = Settings::default();
    let progress = Progress::default();
    let mut training = Training::new(log.clone(), &settings, &progress).unwrap();
    while training.curves().held_out.is_empty() {
        training.advance(&progress).unwrap();
    }
    let sketch = training.finish(&stopped()).unwrap();
    assert!(sketch.is_sketch && crate::analysis::follow_ups::doubt(&sketch).is_some());

    let resumed = Training::resume(&sketch, &progress).unwrap();
    assert_eq!(resumed.curves().elbo, sketch.curves.elbo);
    let whole = resumed.complete(&progress).unwrap();
    assert!(!whole.is_sketch && whole.model.history().is_some());
    let [resumed, unbroken] = [whole, trained(&log, &settings)].map(|fit| fit.evaluation.unwrap().score.per_event());
    assert!((resumed - unbroken).abs() < 0.02, "{resumed} against {unbroken}");
}

#[test]
fn further_training_keeps_names_and_a_stop_keeps_the_whole_fit() {
    let mut project = dataset(small_log()).fit(&brief(Model::Extended), &Progress::default()).unwrap();
    project.rename_cluster("a", 2, "Ours").unwrap();
    assert_eq!(project.train_further(&stopped()).unwrap().summary(), project.summary());
    let further = project.train_further(&Progress::default()).unwrap();
    assert!(further.fit.steps > project.fit.steps && further.cluster_names("a").unwrap().contains(&"Ours".into()));
}

#[test]
fn a_restart_that_is_stopped_is_not_averaged_in() {
    let mut project = dataset(small_log()).fit(&brief(Model::Extended), &Progress::default()).unwrap();
    Arc::make_mut(&mut project.fit).settings.epochs = Some(100_000);
    let progress = Progress::default();
    let restarted = std::thread::scope(|scope| {
        let worker = scope.spawn(|| project.with_restarts(2, &progress).unwrap());
        while progress.fraction() <= 0.5 && !worker.is_finished() {
            std::thread::sleep(Duration::from_millis(1));
        }
        progress.stop();
        worker.join().unwrap()
    });
    assert_eq!((restarted.restarts, &restarted.maps[0].means), (1, &project.maps[0].means));
}

#[test]
fn interruptions_change_nothing() {
    let flag = Arc::new(AtomicBool::new(false));
    let progress = Progress::default().interrupted_by(flag.clone());
    for model in Model::ALL {
        let mut training = Training::new(small_log(), &brief(model), &progress).unwrap();
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| while training.advance(&progress).unwrap_or(true) {});
            // The calm spells grow, so that a score comes through on any machine.
            for calm in (1..).take_while(|_| !worker.is_finished()) {
                for (interrupts, micros) in [(true, 200), (false, 50 * calm)] {
                    flag.store(interrupts, Relaxed);
                    std::thread::sleep(Duration::from_micros(micros));
                }
            }
        });
        let interrupted = training.finish(&progress).unwrap();
        let calm = trained(&small_log(), &brief(model));
        assert_eq!(interrupted.parameters, calm.parameters, "{model:?}");
        assert_eq!(interrupted.curves.held_out, calm.curves.held_out, "{model:?}");
    }
}

#[test]
fn a_step_that_is_not_finite_is_not_taken() {
    let plan = plan::Plan::new(small_log(), &brief(Model::CpPtf)).unwrap();
    let mut objective = plan.objective();
    let schedule = Schedule { rule: Rule::AdaDelta, epochs: 1000 };
    let overflowing = vec![30.0; objective.layout().len()];
    assert!(!objective.evaluate(&overflowing, 0, &mut Gradient::zeros(overflowing.len())).is_finite());
    let mut trainer = Trainer::new(objective, overflowing.clone(), schedule, 0);
    while !trainer.is_over() {
        assert_eq!(trainer.step(), None);
    }
    assert!(trainer.has_diverged() && trainer.parameters == overflowing);
}

#[test]
fn odd_logs_give_finite_results_with_every_model() {
    type Row = fn(u32) -> (f64, Vec<u32>);
    let odd: [(&str, u32, Row); 9] = [
        ("thirty events", 30, |i| (f64::from(i * i), vec![i % 3, i % 2])),
        ("one busy entry", 1000, |i| (f64::from(i) * MINUTE, vec![u32::from(i % 100 == 0) * (i / 100); 2])),
        ("one entry", 100, |i| (f64::from(i) * MINUTE, vec![0, 0])),
        ("unique entities", 300, |i| (f64::from(i) * MINUTE, vec![i, i])),
        ("a crowded second", 3000, |i| (f64::from(i) * 1e-6, vec![i % 5, i % 7])),
        ("a century's lead", 300, |i| (if i == 0 { -100.0 * YEAR } else { f64::from(i) * MINUTE }, vec![i % 5, i % 7])),
        ("a year's gap", 300, |i| (f64::from(i) * MINUTE + f64::from(i / 150) * YEAR, vec![i % 5, i % 7])),
        ("crowded days", 3000, |i| (f64::from(i / 100) * DAY, vec![i % 5])),
        ("eight modes", 100, |i| (f64::from(i * i), (2..10).map(|size| i % size).collect())),
    ];
    for ((name, events, row), model) in odd.into_iter().flat_map(|case| Model::ALL.map(|model| (case, model))) {
        let log = log_of(Clock::Calendar, (0..events).map(row).map(|(time, entities)| (MONDAY + time, entities)));
        let fit = trained(&log, &Settings { epochs: Some(1), ..brief(model) });
        let curve = fit.curve(&Selection::all(log.modes.len()), &Progress::default()).unwrap();
        let mut numbers = vec![curve.expected(&[fit.events.start(), fit.events.end()])[0].total()];
        numbers.extend(fit.model.factors.iter().flat_map(|mode| &mode.means));
        numbers.extend(fit.follow_ups.iter().flat_map(|scale| [scale.share, scale.decay]));
        numbers.extend(fit.curves.elbo_by_epoch());
        assert!(numbers.iter().all(|number| number.is_finite()), "{name}, {model:?}");
        assert_eq!(fit.evaluation.is_some(), name != "unique entities", "{name}, {model:?}");
        let warned = fit.notes.iter().any(|note| note.to_string().contains("cannot show which follow which"));
        assert_eq!(warned, name == "crowded days" && model == Model::Extended, "{name}, {model:?}");
    }
}

#[test]
fn what_cannot_be_fitted_is_refused_with_a_remedy() {
    let ticking = |events: u32, step: f64| {
        log_of(Clock::Calendar, (0..events).map(|i| (MONDAY + f64::from(i) * step, vec![i % 3])))
    };
    let usual = ticking(100, 1.0);
    let default = Settings::default;
    let cases = [
        (&ticking(5, 1.0), default(), "only 5 events"),
        (&ticking(20, 1.0), default(), "only 20 events"),
        (&ticking(100, 0.0), default(), "same time"),
        (&usual, Settings { rank: 1_000_000, ..default() }, "Settings::rank"),
        (&usual, Settings { rank: 0, model: Model::CpPtf, ..default() }, "Settings::rank"),
        (&usual, Settings { max_parents: Some(usize::MAX), ..default() }, "Settings::max_parents"),
        (&usual, Settings { window: Some(f64::NAN), ..default() }, "Settings::window"),
        (&usual, Settings { holdout: Holdout::Count(95), ..default() }, "Settings::holdout"),
        (&usual, Settings { holdout: Holdout::Share(f64::NAN), ..default() }, "Settings::holdout"),
    ];
    for (log, settings, words) in cases {
        let message = fit(log.clone(), &settings, &Progress::default()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
