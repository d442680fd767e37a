//! Undo, the shared results, and the rows behind a span.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use eframe::egui::{Context, vec2};

use super::*;
use crate::gui::commands::Command;
use crate::gui::job::Same;
use crate::gui::plot;
use crate::gui::results::{Question, Results};
use crate::gui::session::{Choice, Tab};
use crate::{Progress, Time, text};

const REDO: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

#[test]
fn undo_walks_back_through_names_selections_and_fits() {
    let mut window = Window::on_flights();
    let mode = window.session().focus.mode;
    let first = window.session().project().unwrap().clone();
    let automatic = window.session().name(mode, &Choice::Cluster(0));
    window.click(&automatic);
    window.act(Edit::Rename(0, "Hubs".into()));
    window.act(Edit::Settings(Settings { epochs: Some(1), ..quick() }));
    window.act(Command::Train);
    assert!(window.shows("Hubs") && !Arc::ptr_eq(window.session().project().unwrap(), &first));

    while !Arc::ptr_eq(window.session().project().unwrap(), &first) {
        assert!(window.session().can_undo());
        window.press(Modifiers::COMMAND, Key::Z);
    }
    assert!(window.shows("Hubs") && window.session().has_unsaved_project());
    while window.session().can_undo() {
        window.press(Modifiers::COMMAND, Key::Z);
    }
    assert!(!window.shows("Hubs") && !window.session().has_unsaved_project());
    assert_eq!(window.session().focus.selected, Choice::All);

    (0..2).for_each(|_| window.press(REDO, Key::Z));
    assert_eq!(window.session().focus.selected, Choice::Cluster(0));
    window.click("Compare");
    assert!(!window.session().can_redo(), "a new step drops those that were undone");
}

#[test]
fn renaming_starts_no_work_and_each_k_keeps_its_names_in_the_file() {
    let mut window = Window::on_flights();
    let mode = window.session().focus.mode;
    window.act(Reveal { tab: Some(Tab::Pairings), ..Reveal::choice(mode, Choice::Cluster(0)) });
    let clusters = window.session().clusters(mode).unwrap().clone();
    window.harness.state_mut().apply(Edit::Rename(0, "Hubs".into()).into());
    window.step();
    assert!(Arc::ptr_eq(window.session().clusters(mode).unwrap(), &clusters));
    assert!(window.shows("Hubs") && window.shows("How the clusters of") && !window.shows("Counting…"));

    window.act(Edit::ChooseK(clusters.k() + 1));
    window.act(Edit::Rename(1, "Coast".into()));
    window.press(Modifiers::COMMAND, Key::S);
    let mut saved = Project::open(window.path("flights.eventlens")).unwrap();
    assert_eq!(saved.cluster_names("destination").unwrap()[1], "Coast");
    saved.set_cluster_count("destination", clusters.k()).unwrap();
    assert_eq!(saved.cluster_names("destination").unwrap()[0], "Hubs");
}

#[test]
fn a_question_is_answered_once_however_often_it_is_asked() {
    #[derive(Clone, PartialEq)]
    struct Double(usize, Same<AtomicUsize>);

    impl Question for Double {
        type Answer = usize;

        fn answer(self, _: &Progress) -> crate::Result<usize> {
            self.1.0.fetch_add(1, Relaxed);
            Ok(2 * self.0)
        }
    }

    let results = Results::new(&Context::default());
    let calls = Arc::new(AtomicUsize::new(0));
    for number in [1, 2, 1, 2, 1] {
        let question = Double(number, Same::of(&calls));
        let answer = std::iter::repeat_with(|| results.get(&question)).flatten().next().unwrap();
        assert_eq!(*answer.unwrap(), 2 * number);
    }
    assert_eq!(calls.load(Relaxed), 2);
}

#[test]
fn a_dragged_span_lists_the_events_that_the_library_gives() {
    let mut window = Window::on_flights();
    window.click("Mark");
    let middle = plot::area(&window.app().views.timeline.frame.unwrap()).center();
    window.drag(middle, middle + vec2(30.0, 0.0));
    assert_eq!(window.session().focus.times, None, "the drag did not pan");
    let [start, end] = window.session().focus.marked.unwrap().map(Time::from);
    window.click("Show its rows");
    let events: Vec<_> = fitted().query().events(start..end).map(Result::unwrap).collect();
    assert!(
        events.len() > 100 && window.shows(&format!("{} in the marked span", text::counted(events.len(), "event")))
    );

    window.click("Surprise");
    let heading = window.harness.get_by_label("When").rect();
    window.click_at(heading.center_bottom() + vec2(0.0, 14.0), Modifiers::NONE);
    let oddest = events.iter().max_by(|a, b| a.surprise.partial_cmp(&b.surprise).unwrap()).unwrap();
    assert!(window.shows(&format!("Line {} of the file", text::count(oddest.line))));
}
