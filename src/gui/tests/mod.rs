//! The window, driven as a user drives it, with no display.

mod changes;
mod files;
mod frame_times;
mod jobs;
mod map;
mod newer;
mod selection;
mod steadiness;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use eframe::egui::{Key, Modifiers, OutputCommand, Pos2, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};

use eventlens::explore::{Pick, Selection};
use eventlens::text::{self, DAY};
use eventlens::{Project, ReadOptions, Settings, Time};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::action::Action;
use super::app::App;
use super::commands::Command;
use super::job::live_threads;
use super::plot;
use super::session::{Edit, Session, Tab};

/// 1 January 2024.
const MONDAY: f64 = 1_704_067_200.0;

fn with_epochs(epochs: usize) -> Settings {
    let mut settings = Settings::default();
    (settings.epochs, settings.seed, settings.auto_rank) = (Some(epochs), 7, false);
    settings
}

fn quick() -> Settings {
    with_epochs(2)
}

/// A log of so many days, in which `labels` says what each of `per_day` random moments holds, if anything.
/// It is given the day, and two whole numbers below 840 to choose by.
fn made_up(
    header: &str,
    days: std::ops::Range<u32>,
    per_day: u32,
    labels: impl Fn(f64, [u32; 2]) -> Option<String>,
) -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(days.start.into());
    let mut moments: Vec<f64> = (0..days.len() as u32 * per_day)
        .map(|_| rng.random_range(f64::from(days.start)..f64::from(days.end)))
        .collect();
    moments.sort_by(f64::total_cmp);
    let row = |day: f64| {
        let labels = labels(day, [0; 2].map(|_| rng.random_range(0..840)))?;
        Some(format!("{},{labels}\n", Time::from_unix((MONDAY + day * DAY).floor())))
    };
    format!("time,{header}\n{}", moments.into_iter().filter_map(row).collect::<String>())
}

/// Three areas of eight sites, each with its own kinds of fault.
fn faults() -> String {
    made_up("site,kind,area,lat,lon,cost", 0..42, 80, |_, [a, b]| {
        let site = a % 24;
        let kind = if b < 780 { site / 8 * 2 + b % 2 } else { b % 6 };
        let area = ["North", "Middle", "South"][site as usize / 8];
        Some(format!("S{site:02},K{kind},{area},{}.5,{}.25,{}", 50 - site / 8, site % 8, b + 5))
    })
}

/// Those faults as the library fits them, once for all tests.
fn fitted() -> &'static Project {
    static PROJECT: OnceLock<Project> = OnceLock::new();
    PROJECT.get_or_init(|| {
        let mut options = ReadOptions::default();
        (options.modes, options.keep) = (vec!["site".into(), "kind".into()], vec!["area".into(), "cost".into()]);
        let source = eventlens::Source::Memory { name: "faults.csv".into(), bytes: faults().into_bytes().into() };
        let mut project = Project::fit(source, &options, &with_epochs(6)).unwrap();
        project.set_view(r#"{"tab":"Map"}"#.into());
        project
    })
}

struct Window {
    harness: Harness<'static, App>,
    folder: tempfile::TempDir,
    copied: Option<String>,
}

impl Window {
    fn new() -> Self {
        let create = |context: &mut eframe::CreationContext<'_>| {
            let mut app = App::new(&context.egui_ctx, None);
            app.has_file_dialog = false;
            app
        };
        let harness = Harness::builder().with_size([1280.0, 720.0]).build_eframe(create);
        Self { harness, folder: tempfile::tempdir().unwrap(), copied: None }
    }

    /// On a saved project of the faults, with the map of sites.
    fn on_faults() -> Self {
        let mut window = Self::new();
        fitted().save(window.path("faults.eventlens")).unwrap();
        window.act(Action::Open(window.path("faults.eventlens")));
        assert_eq!((window.session().focus.tab, window.session().mode().name.as_str()), (Tab::Map, "site"));
        window
    }

    /// On the Overview of a log, with no model.
    fn exploring(csv: &str) -> Self {
        let mut window = Self::new();
        std::fs::write(window.path("log.csv"), csv).unwrap();
        window.act(Action::Open(window.path("log.csv")));
        window.click("Explore without a model");
        window.act(Edit::Settings(quick()));
        window
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn app(&self) -> &App {
        self.harness.state()
    }

    fn session(&self) -> &Session {
        self.app().session.as_ref().unwrap()
    }

    fn step(&mut self) {
        self.harness.step();
        for command in &self.harness.output().platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.copied = Some(text.clone());
            }
        }
    }

    fn wait_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        let began = Instant::now();
        loop {
            self.step();
            if is_done(self) {
                return;
            }
            assert!(began.elapsed() < Duration::from_secs(600), "the window hangs");
            std::thread::sleep(Duration::from_millis(4));
        }
    }

    /// Runs until no job has been at work for a few frames.
    fn settle(&mut self) {
        let mut quiet = 0;
        self.wait_until(|window| {
            quiet = if live_threads(&window.app().ctx) == 0 { quiet + 1 } else { 0 };
            quiet > 5
        });
    }

    fn act(&mut self, action: impl Into<Action>) {
        self.harness.state_mut().apply(action.into());
        self.settle();
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    fn labels(&self) -> Vec<String> {
        let all = self.harness.query_all_by_label_contains("").map(|node| node.accesskit_node());
        all.filter_map(|node| node.label().or(node.value())).collect()
    }

    fn click(&mut self, label: &str) {
        let found = self.harness.query_all_by_label(label).last();
        found.unwrap_or_else(|| panic!("no \"{label}\" among {:?}", self.labels())).click();
        self.settle();
    }

    fn click_at(&mut self, at: impl Into<Pos2>, modifiers: Modifiers) {
        let pos = at.into();
        let button = eframe::egui::PointerButton::Primary;
        self.harness.hover_at(pos);
        for pressed in [true, false] {
            self.harness
                .event_modifiers(eframe::egui::Event::PointerButton { pos, button, pressed, modifiers }, modifiers);
        }
        self.settle();
    }

    fn drag(&mut self, from: Pos2, to: Pos2) {
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        [from.lerp(to, 0.5), to].into_iter().for_each(|at| self.harness.hover_at(at));
        self.harness.drop_at(to);
        self.settle();
    }

    fn scroll(&mut self, at: Pos2, points: f32) {
        use eframe::egui::{Event, MouseWheelSource, MouseWheelUnit, TouchPhase, vec2};
        self.harness.hover_at(at);
        self.harness.event(Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta: vec2(0.0, points),
            phase: TouchPhase::Move,
            source: MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        });
        self.settle();
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces the text of an input.
    fn fill(&mut self, name: &str, text: &str) {
        self.harness.get_by_role_and_label(Role::TextInput, name).focus();
        self.press(Modifiers::COMMAND, Key::A);
        self.harness.get_by_role_and_label(Role::TextInput, name).type_text(text);
        self.settle();
    }

    fn enter(&mut self, name: &str, text: &str) {
        self.fill(name, text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Clicks the first link or line of a list that has some words.
    fn follow(&mut self, words: &str) {
        let is_it = |node: &egui_kittest::Node| matches!(node.accesskit_node().role(), Role::Link | Role::ListItem);
        let found = self.harness.query_all_by_label_contains(words).find(is_it);
        found.unwrap_or_else(|| panic!("no \"{words}\" among {:?}", self.labels())).click();
        self.settle();
    }

    /// The labels of a column's bars, from the top.
    fn bars(&self, column: &str) -> Vec<String> {
        let named = |label: &String| Some(label.split_once(&format!(" in {column}: "))?.0.to_owned());
        self.labels().iter().filter_map(named).collect()
    }

    fn type_path(&mut self, name: &str) {
        self.enter("Path", &self.path(name).display().to_string());
    }

    fn selection(&self) -> &Selection {
        &self.session().focus.selection
    }

    /// Those of the shown mode, in the order of their names.
    fn picked(&self) -> Vec<&str> {
        let labels = self.session().pick().and_then(|pick| pick.labels_in(&self.session().mode().name));
        labels.into_iter().flatten().map(String::as_str).collect()
    }

    /// The marked span in days.
    fn days(&self) -> [f64; 2] {
        self.selection().seconds().unwrap().map(|time| (time - MONDAY) / DAY)
    }

    fn cluster_name(&self, cluster: usize) -> String {
        self.session().grouping().unwrap().groups[cluster].name.clone()
    }

    /// Where a label is on screen.
    fn dot(&self, label: &str) -> Pos2 {
        let number = self.session().labels().iter().position(|other| other == label).unwrap() as u32;
        self.app()
            .views
            .map
            .frame
            .unwrap()
            .place(self.session().atlas().unwrap().unwrap().place(number).unwrap())
            .into()
    }

    /// Where a day is on the timeline.
    fn on_timeline(&self, day: f64) -> Pos2 {
        let frame = self.app().views.timeline.frame.unwrap();
        Pos2::new(frame.place([MONDAY + day * DAY, 0.0])[0], plot::area(&frame).center().y)
    }

    /// The command line must make the events that the window now has.
    fn assert_options_make_the_log(&self) {
        let dataset = &self.session().data.dataset;
        let again = eventlens::Dataset::read(self.path("log.csv"), dataset.options(), &Default::default()).unwrap();
        let totals = |dataset: &eventlens::Dataset| dataset.query().totals(&dataset.options().modes, ..).unwrap().rows;
        assert_eq!(totals(&again), totals(dataset));
    }
}
