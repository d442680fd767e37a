//! Whatever the user does, and in whatever order.

use std::sync::Arc;

use rand::RngExt;

use super::*;
use crate::gui::app::Dialog;
use crate::gui::commands::Command;
use crate::gui::job::Job;
use crate::gui::session::{Choice, Tab};
use crate::gui::training::{Order, Stage};
use crate::math::random::Seed;
use crate::samples::SAMPLES;
use crate::train::Model;

#[test]
fn a_paused_run_rests_and_a_stopped_one_keeps_its_model_and_can_go_on() {
    let mut window = Window::new();
    window.click("Simulation");
    window.act(Edit::Settings(Settings { epochs: Some(100_000), ..SAMPLES[1].settings() }));
    window.harness.get_by_label("Train").click();
    let stage = |window: &Window| window.session().run.as_ref().map(|run| run.live.stage);
    window.wait_until(|window| stage(window) == Some(Stage::Stepping) && window.shows("ELBO"));
    window.harness.get_by_label("Pause").click();
    window.wait_until(|window| stage(window) == Some(Stage::Resting) && live_threads(&window.app().ctx) == 1);
    window.harness.remove_cursor();
    window.harness.run_steps(8);
    // This fails if the window keeps asking to be drawn.
    window.harness.run();
    window.click("Stop");
    let points = window.session().project().unwrap().fit.curves.elbo.len();

    window.harness.get_by_label("Train further").click();
    window.wait_until(|window| window.session().curves().is_some_and(|curves| curves.elbo.len() > points));
    window.click("Stop");
    assert!(window.session().project().unwrap().fit.curves.elbo.len() > points);
}

#[test]
fn a_stop_that_comes_after_the_last_step_is_obeyed() {
    let mut window = Window::new();
    window.click("Simulation");
    window.act(Edit::Settings(Settings { restarts: 100, ..quick() }));
    window.harness.get_by_label("Train").click();
    window.wait_until(|window| window.session().run.as_ref().is_some_and(|run| run.live.stage == Stage::Finishing));
    window.act(Edit::Tell(Order::Stop));
    assert!(window.session().project().unwrap().restarts < 100);
}

#[test]
fn refits_and_comparisons_that_would_take_hours_can_be_cancelled() {
    let mut window = Window::new();
    window.click("Simulation");
    window.act(Edit::Settings(Settings { epochs: Some(100_000), ..Settings::default() }));
    window.harness.get_by_label("Train").click();
    window.wait_until(|window| window.shows("ELBO"));
    window.click("Stop");
    let project = window.session().project().unwrap().clone();
    window.click("Fit");
    window.click("Other models");
    for (tab, start) in [("Map", "Would I get these clusters again?"), ("Fit", "Compare models")] {
        window.click(tab);
        window.harness.get_by_label(start).click();
        window.wait_until(|window| window.shows("Cancel"));
        assert_eq!(live_threads(&window.app().ctx), 1);
        // This returns only once every worker has ended.
        window.click("Cancel");
        assert!(window.shows(start) && Arc::ptr_eq(window.session().project().unwrap(), &project));
    }
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut window = Window::on_flights();
    window.act(Reveal::choice(window.session().focus.mode, Choice::one(0)));
    assert!(window.harness.try_run().is_ok());
    let output = &window.harness.output().viewport_output[&eframe::egui::ViewportId::ROOT];
    assert_eq!(output.repaint_delay, Duration::MAX);
}

#[test]
fn a_panic_in_a_worker_becomes_a_message() {
    let mut window = Window::on_flights();
    let job = Job::spawn(&window.app().ctx, |_| panic!("out of cheese"));
    window.harness.state_mut().session.as_mut().unwrap().stability_test = Some(job);
    window.settle();
    assert!(window.shows("out of cheese") && window.session().project().is_some());
}

#[test]
fn every_model_and_rank_can_be_explored() {
    let mut window = Window::new();
    window.click("Simulation");
    let models = Model::ALL.map(|model| (model, 2)).into_iter();
    for (model, rank) in models.chain([0, 1, 3].map(|rank| (Model::Extended, rank))) {
        window.act(Edit::Settings(Settings { model, rank, ..quick() }));
        window.act(Command::Train);
        window.act(Reveal { tab: Some(Tab::Map), ..Reveal::choice(0, Choice::one(0)) });
        window.act(Edit::ShowEvent(Some(500)));
        assert!(window.shows("chance that it was background"), "{model:?} {rank}");
        assert_eq!(window.app().views.map.frame.is_some(), rank > 0);
    }
}

fn random_action(window: &Window, rng: &mut impl RngExt) -> Action {
    let app = window.app();
    if let Some(Dialog::Unsaved { action, .. }) = &app.dialog {
        return if rng.random_bool(0.3) { Action::Anyway(Box::new(action.clone())) } else { Action::CloseDialog };
    }
    let Some(session) = &app.session else { return Action::OpenSample(&SAMPLES[1]) };
    let mode = rng.random_range(0..session.focus.entry.len());
    let entity = |mode: usize, pick: u32| pick % session.log().modes[mode].labels.len() as u32;
    let [start, end] = [session.log().start(), session.log().end()];
    let time = start + rng.random_range(-0.5..1.5) * (end - start);
    let settings = Settings {
        model: Model::ALL[rng.random_range(0..5)],
        rank: rng.random_range(0..4),
        seed: rng.random(),
        ..quick()
    };
    match rng.random_range(0..28) {
        0 => Action::OpenSample(&SAMPLES[1]),
        1 => Action::Open(window.path(["flights.eventlens", "missing.eventlens"][rng.random_range(0..2)])),
        2 => [Command::Close, Command::Quit][rng.random_range(0..2)].into(),
        3..=5 => Command::Train.into(),
        6 => Command::TrainFurther.into(),
        7 => Edit::Settings(settings).into(),
        8..=10 => Edit::Tell([Order::Go, Order::Pause, Order::Stop][rng.random_range(0..3)]).into(),
        11 => [Edit::Abandon, Edit::TestStability, Edit::CancelStabilityTest][rng.random_range(0..3)].clone().into(),
        12 => Reveal::choice(mode, Choice::Cluster(rng.random_range(0..4))).into(),
        13 => Reveal::choice(mode, Choice::one(entity(mode, rng.random()))).into(),
        14 => Edit::Toggle(vec![entity(session.focus.mode, rng.random())]).into(),
        15 => Edit::ChooseK(rng.random_range(2..16)).into(),
        16 => Edit::Rename(rng.random_range(0..4), "Named".into()).into(),
        17 => Reveal::entry(session.entry_of([(mode, Choice::Cluster(rng.random_range(0..4)))])).into(),
        18 => Edit::Pin.into(),
        19 => Edit::Unpin(rng.random_range(0..4)).into(),
        20 => Edit::ShowTimes(Some([time, time + (end - start) * 0.1f64.powi(rng.random_range(0..14))])).into(),
        21 => Edit::ShowEvent(Some(rng.random_range(0..1200))).into(),
        22 => Edit::ShowMode(mode).into(),
        23 | 24 => Command::Undo.into(),
        25 => Command::Redo.into(),
        26 => Reveal { span: Some([time, time + (end - start) / 50.0]), ..Reveal::tab(Tab::Rows) }.into(),
        _ => Command::ClearSelection.into(),
    }
}

#[test]
fn random_actions_leave_no_stale_result_thread_or_panic() {
    for seed in 0..2 {
        let mut window = Window::on_flights();
        let mut rng = Seed::new(seed).rng();
        // The settings of the last run that was started, which is the only one that may deliver.
        let mut expected = None;
        for _ in 0..200 {
            let had_run = window.app().session.as_ref().is_some_and(|session| session.run.is_some());
            let action = random_action(&window, &mut rng);
            let goes_on = |action: &Action| matches!(action, Action::Command(Command::TrainFurther));
            let is_further = goes_on(&action) || matches!(&action, Action::Anyway(inner) if goes_on(inner));
            window.harness.state_mut().apply(action);
            window.harness.state_mut().is_quitting = false;
            if let Some(session) = window.app().session.as_ref().filter(|session| !had_run && session.run.is_some()) {
                expected = Some(
                    if is_further { &session.last_project().unwrap().fit.settings } else { &session.settings }.clone(),
                );
            }
            let before = window
                .app()
                .session
                .as_ref()
                .and_then(|session| Some((session.log().clone(), session.last_project()?.fit.clone())));
            std::thread::sleep(Duration::from_millis(rng.random_range(0..8)));
            window.step();
            let Some((session, project)) =
                window.app().session.as_ref().and_then(|all| Some((all, all.last_project()?)))
            else {
                continue;
            };
            assert!(Arc::ptr_eq(session.log(), &project.fit.log), "a model of another log");
            if before.is_some_and(|(log, fit)| Arc::ptr_eq(&log, session.log()) && !Arc::ptr_eq(&fit, &project.fit)) {
                assert_eq!(Some(&project.fit.settings), expected.as_ref());
            }
            assert!(!window.shows("fault of its own") && !window.shows("NaN"));
        }
        let ctx = window.app().ctx.clone();
        drop(window);
        let began = Instant::now();
        while live_threads(&ctx) > 0 {
            assert!(began.elapsed() < Duration::from_secs(120), "a thread outlived its window");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
