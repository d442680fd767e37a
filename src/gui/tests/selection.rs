//! One selection in every view, the way back, and undo.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use eframe::egui::{Context, ThemePreference};
use eventlens::Progress;

use super::*;
use crate::gui::job::Same;
use crate::gui::results::{Question, Results};

#[test]
fn a_dragged_span_is_narrowed_by_bars_and_the_chips_lead_back() {
    let csv = faults();
    let mut window = Window::exploring(&csv);
    window.click("Why");
    window.drag(window.on_timeline(14.02), window.on_timeline(20.98));
    assert_eq!((window.days(), window.session().focus.times), ([14.0, 21.0], None));
    let [span, buttons] = [window.on_timeline(17.5), window.harness.get_by_label("Zoom").rect().center()];
    let plot = plot::area(&window.app().views.timeline.frame.unwrap());
    assert!(
        (span.x - buttons.x).abs() < 60.0 && (plot.top() - 24.0..plot.top()).contains(&buttons.y),
        "they stand on the span"
    );

    window.follow("North in area");
    window.follow("K1 in kind");
    window.click("Its rows");
    let is_in = |row: &&str| ("2024-01-15".."2024-01-22").contains(&&row[..10]) && row.contains("North");
    let rows =
        |kind: &str| text::counted(csv.lines().skip(1).filter(is_in).filter(|row| row.contains(kind)).count(), "row");
    assert!(window.shows(&rows("K1")));
    window.click("area: North");
    assert!(window.shows(&rows("K")) && window.selection().picks.len() == 1);
    window.click("Remove 15 to 21 January 2024");
    assert_eq!(*window.selection(), Selection::of([Pick::label("area", "North")]));
    window.press(Modifiers::NONE, Key::Escape);
    assert!(window.selection().is_all());
}

#[test]
fn weekends_are_set_against_weekdays_and_one_label_against_a_pinned_one() {
    // In Northfield, weekends have no crashes.
    let mut window = Window::exploring(&made_up("township,kind", 0..70, 60, |day, [a, b]| {
        let township = ["Northfield", "Easton", "Southgate"][a as usize % 3];
        let kind = ["crash", "fall", "fire"][b as usize % 3];
        (township != "Northfield" || kind != "crash" || day % 7.0 < 5.0).then(|| format!("{township},{kind}"))
    }));
    window.enter("Find a label", "north");
    window.click("Pin");
    window.enter("Find a label", "sun");
    window.click("Baseline");
    window.click("Northfield (township)");
    assert_eq!(window.bars("kind").last().unwrap(), "crash");
    assert!(window.shows("crash in kind: 0% vs 2"), "{:?}", window.labels());
    window.click("Copy");
    assert!(window.copied.as_ref().unwrap().contains("(kind) has"));
}

#[test]
fn undo_walks_back_through_names_selections_and_fits_and_a_refit_drops_a_picked_cluster() {
    let mut window = Window::on_faults();
    let first = window.session().project().unwrap().clone();
    window.click(&window.cluster_name(0));
    window.act(Edit::Rename(0, "Hubs".into()));
    assert!(window.shows("site: “Hubs”"));
    window.act(Edit::Settings(quick()));
    window.act(Command::Train);
    assert!(window.shows("Hubs") && window.selection().is_all());
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(window.shows("site: “Hubs”") && window.session().has_unsaved_project());
    while window.session().can_undo() {
        window.press(Modifiers::COMMAND, Key::Z);
    }
    assert!(Arc::ptr_eq(window.session().project().unwrap(), &first) && !window.session().has_unsaved_project());
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(window.session().listed_cluster(), Some(0));
    window.click("Rows");
    assert!(!window.session().can_redo(), "a new step drops those that were undone");
}

#[test]
fn labels_are_merged_and_filtered_and_a_span_excluded_and_all_is_undone() {
    let mut window =
        Window::exploring(&made_up("township,kind", 0..30, 30, |_, [a, b]| Some(format!("T{},K{}", a % 4, b % 5))));
    let first = window.session().data.clone();
    let with = |window: &mut Window, labels: &[&str], command: &str| {
        window.act(Edit::Choose(Pick::labels("kind", labels.iter().copied())));
        window.click("More…");
        window.click(command);
    };
    with(&mut window, &["K0", "K1"], "Merge the selected labels");
    assert_eq!((window.session().labels().len(), window.picked().len()), (4, 1));
    window.click("Why");
    window.drag(window.on_timeline(10.0), window.on_timeline(12.0));
    window.click("Exclude");
    assert!(window.selection().span.is_none() && window.session().project().is_none());
    window.assert_options_make_the_log();
    with(&mut window, &["K2", "K3", "K4"], "Keep only the selected labels");
    assert!(window.session().labels().len() == 3 && window.selection().is_all());
    with(&mut window, &["K2"], "Leave out the selected labels");
    window.assert_options_make_the_log();
    with(&mut window, &["K3", "K4"], "Leave out the selected labels");
    assert!(window.shows("would leave no events"));
    while window.session().can_undo() {
        window.act(Command::Undo);
    }
    assert!(Arc::ptr_eq(&window.session().data, &first));
}

#[test]
fn a_row_leads_to_its_event_and_that_to_its_parent() {
    let mut window = Window::on_faults();
    window.enter("Go to date", "10 January 2024");
    assert_eq!(window.days(), [9.0, 10.0]);
    window.click("Its rows");
    window.click("How surprising?");
    window.click("surprise");
    let heading = window.harness.get_by_label("time").rect();
    window.click_at(heading.center_bottom() + eframe::egui::vec2(0.0, 14.0), Modifiers::NONE);
    let day =
        fitted().query().events(Time::from(MONDAY + 9.0 * DAY)..Time::from(MONDAY + 10.0 * DAY)).map(Result::unwrap);
    let oddest = day.max_by(|a, b| a.surprise.partial_cmp(&b.surprise).unwrap()).unwrap();
    assert!(window.shows(&format!("Row {} of the file", text::count(oddest.line))), "{:?}", window.labels());

    window.click("Zoom");
    let tick = plot::area(&window.app().views.timeline.frame.unwrap()).center_bottom() - eframe::egui::vec2(0.0, 4.0);
    let before = window.session().focus.event;
    window.click_at(tick, Modifiers::NONE);
    assert!(window.session().focus.event != before && window.shows("chance that it came of itself"));
}

#[test]
fn every_view_is_reached_from_the_keyboard_and_fits_a_small_screen_in_both_themes() {
    let mut window = Window::on_faults();
    window.click(&window.cluster_name(0));
    window.act(Edit::Mark(Some([MONDAY, MONDAY + DAY])));
    let keys = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];
    for theme in [ThemePreference::Light, ThemePreference::Dark] {
        window.act(Command::Theme(theme));
        let mut seen = Vec::new();
        for key in keys {
            window.press(Modifiers::COMMAND, key);
            let tab = window.session().focus.tab;
            assert!(!seen.contains(&tab));
            seen.push(tab);
            let controls = [Role::Button, Role::Tab, Role::ComboBox, Role::TextInput];
            let nodes = controls.iter().flat_map(|&role| window.harness.query_all_by_role(role));
            let rects: Vec<_> = nodes.map(|node| (node.rect().shrink(0.5), node.accesskit_node().label())).collect();
            for (i, (rect, name)) in rects.iter().enumerate() {
                assert!(rect.left() >= 0.0 && rect.right() <= 1280.0, "{tab:?}: {name:?} is cut off");
                let under = rects[..i].iter().find(|other| other.0.intersects(*rect));
                assert!(under.is_none(), "{tab:?}: {name:?} covers {under:?}");
            }
        }
    }
    window.press(Modifiers::ALT, Key::ArrowUp);
    let zoomed = window.session().focus.times.unwrap();
    window.press(Modifiers::ALT, Key::ArrowRight);
    window.press(Modifiers::COMMAND, Key::M);
    assert!(window.selection().seconds().is_some_and(|marked| marked[0] > zoomed[0] && marked[1] > zoomed[1]));
}

#[test]
fn a_question_is_answered_once_however_often_it_is_asked() {
    #[derive(Clone, PartialEq)]
    struct Double(usize, Same<AtomicUsize>);
    impl Question for Double {
        type Answer = usize;
        fn answer(self, _: &Progress) -> eventlens::Result<usize> {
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
