//! Whatever the user does, and in whatever order.

use std::sync::Arc;

use eventlens::explore::Baseline;
use eventlens::{Measure, Model};

use super::*;
use crate::gui::app::Dialog;
use crate::gui::job::Job;
use crate::gui::training::{Order, Stage};
use crate::samples::SAMPLES;

impl Window {
    fn stage(&self) -> Option<Stage> {
        self.session().run.as_ref().map(|run| run.live.stage)
    }

    /// On the simulation, in a run that would take hours.
    fn training_for_ever() -> Self {
        let mut window = Self::new();
        window.click("Simulation");
        window.act(Edit::Settings(with_epochs(100_000)));
        window.harness.get_by_label("Train").click();
        window.wait_until(|window| window.stage() == Some(Stage::Stepping) && window.shows("ELBO"));
        window
    }
}

#[test]
fn a_paused_run_rests_and_a_stopped_one_gives_a_model_that_can_go_on() {
    let mut window = Window::training_for_ever();
    window.harness.get_by_label("Pause").click();
    window.wait_until(|window| window.stage() == Some(Stage::Resting) && live_threads(&window.app().ctx) == 1);
    window.harness.remove_cursor();
    window.harness.run_steps(8);
    // This fails if the window keeps asking to be drawn.
    window.harness.run();
    window.click("Stop");
    assert!(window.session().grouping().is_some() && window.app().views.map.frame.is_some());
    window.act(Edit::Rename(0, "Mine".into()));
    window.click("Fit");
    assert!(
        window.session().project().unwrap().summary().heldout_per_event.is_some() && !window.shows("no held-out score")
    );

    let json = |window: &Window| serde_json::to_string(&window.session().project().unwrap().summary()).unwrap();
    let before = json(&window);
    window.harness.get_by_label("Train further").click();
    window.wait_until(|window| window.stage() == Some(Stage::Stepping) && window.shows("Stop"));
    window.click("Stop");
    assert!(json(&window) == before && window.shows("Mine"), "the whole fit that there was is kept");
}

#[test]
fn a_stop_that_comes_after_the_last_step_is_obeyed() {
    let mut window = Window::new();
    window.click("Simulation");
    let mut settings = quick();
    settings.restarts = 100;
    window.act(Edit::Settings(settings));
    window.harness.get_by_label("Train").click();
    window.wait_until(|window| window.stage() == Some(Stage::Finishing));
    window.act(Edit::Tell(Order::Stop));
    assert!(window.session().project().unwrap().restarts() < 100);
}

#[test]
fn refits_and_comparisons_that_would_take_hours_can_be_cancelled() {
    let mut window = Window::training_for_ever();
    window.click("Stop");
    let project = window.session().project().unwrap().clone();
    window.click("Fit");
    window.click("Other models");
    for (tab, start) in [("Map", "Would I get these clusters again?"), ("Fit", "Compare models")] {
        window.click(tab);
        window.harness.get_by_label(start).click();
        window.wait_until(|window| window.shows("Cancel"));
        // This returns only once every worker has ended.
        window.click("Cancel");
        assert!(window.shows(start) && Arc::ptr_eq(window.session().project().unwrap(), &project));
    }
}

#[test]
fn an_idle_window_asks_for_no_frames_and_a_panic_in_a_worker_becomes_a_message() {
    let mut window = Window::on_faults();
    window.act(window.session().choosing(0));
    window.act(Edit::Mark(Some([MONDAY, MONDAY + DAY])));
    assert!(window.harness.try_run().is_ok());
    let output = &window.harness.output().viewport_output[&eframe::egui::ViewportId::ROOT];
    assert_eq!(output.repaint_delay, Duration::MAX);

    let job = Job::spawn(&window.app().ctx, |_| panic!("out of cheese"));
    window.harness.state_mut().session.as_mut().unwrap().stability_test = Some(job);
    window.settle();
    assert!(window.shows("out of cheese") && window.session().project().is_some());
}

fn settings(model: Model, rank: usize) -> Settings {
    let mut settings = with_epochs(1);
    (settings.model, settings.rank) = (model, rank);
    settings
}

#[test]
fn every_model_and_rank_can_be_explored() {
    let mut window = Window::new();
    window.click("Simulation");
    for (model, rank) in
        Model::ALL.map(|model| (model, 2)).into_iter().chain([0, 1, 3].map(|rank| (Model::Extended, rank)))
    {
        window.act(Edit::Settings(settings(model, rank)));
        window.act(Command::Train);
        window.act(window.session().choosing(0));
        window.act(Edit::ShowEvent(Some(500)));
        assert!(window.shows("chance that it came of itself"), "{model:?} {rank}");
        assert_eq!(window.app().views.map.frame.is_some(), rank > 0);
        window.click("Overview");
        assert!(window.shows("The model ") && !window.shows("fault of its own"));
    }
}

fn random_action(window: &Window, rng: &mut impl RngExt) -> Action {
    let app = window.app();
    if let Some(Dialog::Unsaved { action, .. }) = &app.dialog {
        return if rng.random_bool(0.3) { Action::Anyway(Box::new(action.clone())) } else { Action::CloseDialog };
    }
    let Some(session) = &app.session else { return Action::OpenSample(&SAMPLES[2]) };
    let label = rng.random_range(0..session.labels().len());
    let [start, end] = session.data.period;
    let time = start + rng.random_range(-0.5..1.5) * (end - start);
    let span = [time, time + (end - start) * 0.1f64.powi(rng.random_range(0..14))];
    let tabs = [
        Tab::Overview,
        Tab::Changes,
        Tab::Effects,
        Tab::Why,
        Tab::Why,
        Tab::Rows,
        Tab::Map,
        Tab::Map,
        Tab::FollowUps,
        Tab::Forecast,
        Tab::Newer,
        Tab::Fit,
    ];
    let measures = [
        Measure::Events,
        Measure::Events,
        Measure::Sum("cost".into()),
        Measure::Mean("cost".into()),
        Measure::Share("cost>9000".into()),
    ];
    let cluster = session.grouping().map(|all| all.groups[label % all.groups.len()].pick.clone());
    let against =
        [Baseline::Before, Baseline::Others, Baseline::Selection(Box::default())][rng.random_range(0..3)].clone();
    match rng.random_range(0..34) {
        0 => Action::OpenSample(&SAMPLES[2]),
        1 => Action::Open(window.path(["faults.eventlens", "missing.eventlens"][rng.random_range(0..2)])),
        2 => [Command::Close, Command::Quit][rng.random_range(0..2)].into(),
        3 | 4 => Command::Train.into(),
        5 => [Command::LeaveOut, Command::ExcludeSpan, Command::TrainFurther][rng.random_range(0..3)].into(),
        6 => Edit::Measure(measures[rng.random_range(0..5)].clone()).into(),
        7 => Edit::Settings(settings(Model::ALL[rng.random_range(0..5)], rng.random_range(0..4))).into(),
        8..=10 => Edit::Tell([Order::Go, Order::Pause, Order::Stop][rng.random_range(0..3)]).into(),
        11 => [Edit::Abandon, Edit::TestStability, Edit::CancelStabilityTest][rng.random_range(0..3)].clone().into(),
        12 => cluster.map_or(Edit::ChooseNone, Edit::Choose).into(),
        13 => session.choosing(label as u32).into(),
        14 => Edit::Toggle(session.labels()[label].clone()).into(),
        15 => Edit::ChooseK(rng.random_range(2..16)).into(),
        16 => Edit::Rename(rng.random_range(0..4), "Named".into()).into(),
        17 => Edit::Select(Selection { against, ..session.focus.selection.clone() }).into(),
        18 => Edit::Pin.into(),
        19 => Edit::Unpin(rng.random_range(0..4)).into(),
        20 => Edit::ShowTimes(Some(span)).into(),
        21 => Edit::ShowEvent(Some(rng.random_range(0..1200))).into(),
        22 => Edit::ShowMode(rng.random_range(0..3)).into(),
        23 | 24 => Command::Undo.into(),
        25 => Command::Redo.into(),
        26 | 27 => Edit::Mark(Some(span)).into(),
        28 => Command::ClearSelection.into(),
        _ => Edit::Show(tabs[rng.random_range(0..tabs.len())]).into(),
    }
}

#[test]
fn random_actions_leave_no_stale_result_thread_or_panic() {
    let mut window = Window::on_faults();
    window.act(Edit::Settings(quick()));
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..300 {
        let action = random_action(&window, &mut rng);
        window.harness.state_mut().apply(action);
        window.harness.state_mut().is_quitting = false;
        window.step();
        std::thread::sleep(Duration::from_millis(rng.random_range(0..8)));
        window.step();
        if let Some((session, project)) = window.app().session.as_ref().and_then(|all| Some((all, all.last_project()?)))
        {
            assert!(std::ptr::eq(session.data.dataset.log(), project.dataset().log()), "a model of another log");
        }
        assert!(!window.shows("fault of its own") && !window.shows("NaN"), "{:?}", window.labels());
    }
    let ctx = window.app().ctx.clone();
    drop(window);
    let began = Instant::now();
    while live_threads(&ctx) > 0 {
        assert!(began.elapsed() < Duration::from_secs(120), "a thread outlived its window");
        std::thread::sleep(Duration::from_millis(5));
    }
}
