//! The window, driven as a user drives it, with no display.

mod changes;
mod exploring;
mod files;
mod frame_times;
mod jobs;
mod kept;
mod newer;
mod questions;
mod state;
mod steadiness;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use eframe::egui::{Key, Modifiers, OutputCommand, Pos2, Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};

use super::action::Action;
use super::app::App;
use super::job::live_threads;
use super::session::{Edit, Reveal, Session};
use crate::{Project, ReadOptions, Settings};

fn flights() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("sample-data/flight-delays.csv")
}

fn quick() -> Settings {
    Settings { epochs: Some(2), seed: 7, ..Settings::default() }
}

/// The flights as the library fits them.
fn fitted() -> &'static Project {
    static PROJECT: OnceLock<Project> = OnceLock::new();
    PROJECT.get_or_init(|| Project::fit(flights(), &ReadOptions::default(), &quick()).unwrap())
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

    /// On a saved project of the flights, with the map of destinations.
    fn on_flights() -> Self {
        let mut window = Self::new();
        fitted().save(window.path("flights.eventlens")).unwrap();
        window.act(Action::Open(window.path("flights.eventlens")));
        window.click("Map");
        assert_eq!(window.session().shown_mode().name, "destination");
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

    fn entity(&self, label: &str) -> u32 {
        self.session().shown_mode().labels.iter().position(|other| other == label).unwrap() as u32
    }

    /// Where an entity is on screen.
    fn dot(&self, entity: u32) -> Pos2 {
        self.app().views.map.frame.unwrap().place(self.session().placed_map().unwrap().place(entity).unwrap()).into()
    }

    fn train_quickly(&mut self) {
        self.act(Edit::Settings(quick()));
        self.click("Train");
        self.click("Map");
    }
}
