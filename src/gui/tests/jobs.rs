//! An analyst's jobs, each from a made-up log to its answer.

use eframe::egui::vec2;
use rand::RngExt;

use super::*;
use crate::events::Clock;
use crate::gui::commands::Command;
use crate::gui::plot;
use crate::gui::session::{Choice, Tab};
use crate::math::random::Seed;
use crate::model::testing::MONDAY;
use crate::text::{self, DAY};

/// A log of so many days, in which `labels` says what each of `per_day` random moments holds, if anything.
/// It is given the day, and two whole numbers below 840 to choose by.
pub(super) fn made_up(
    header: &str,
    days: std::ops::Range<u32>,
    per_day: u32,
    labels: impl Fn(f64, [u32; 2]) -> Option<String>,
) -> String {
    let mut rng = Seed::new(days.start.into()).rng();
    let mut moments: Vec<f64> = (0..days.len() as u32 * per_day)
        .map(|_| rng.random_range(f64::from(days.start)..f64::from(days.end)))
        .collect();
    moments.sort_by(f64::total_cmp);
    let row = |day: f64| {
        let labels = labels(day, [0; 2].map(|_| rng.random_range(0..840)))?;
        Some(format!("{},{labels}\n", Clock::Calendar.iso((MONDAY + day * DAY).floor())))
    };
    format!("time,{header}\n{}", moments.into_iter().filter_map(row).collect::<String>())
}

impl Window {
    /// As a newcomer does it: one click on Train.
    pub(super) fn trained_on(csv: String) -> Self {
        let mut window = Self::new();
        std::fs::write(window.path("log.csv"), csv).unwrap();
        window.act(Action::Open(window.path("log.csv")));
        window.click("Train");
        assert_eq!(window.session().focus.tab, Tab::Overview, "{:?}", window.labels());
        window
    }

    /// Clicks the first finding that has some words.
    pub(super) fn follow(&mut self, words: &str) {
        let is_it = |node: &egui_kittest::Node| node.accesskit_node().role() == Role::Link;
        let found = self.harness.query_all_by_label_contains(words).find(is_it);
        found.unwrap_or_else(|| panic!("no \"{words}\" among {:?}", self.labels())).click();
        self.settle();
    }

    pub(super) fn selected_labels(&self) -> Vec<&str> {
        let session = self.session();
        let members = session.members(session.focus.mode, &session.focus.selected).iter();
        let mut labels: Vec<_> = members.map(|&entity| session.shown_mode().labels[entity as usize].as_str()).collect();
        labels.sort_unstable();
        labels
    }

    /// The command line must make the events that the window now has.
    pub(super) fn assert_options_make_the_log(&self) {
        let again = crate::read_log(self.path("log.csv"), &self.session().data.options).unwrap();
        let log = self.session().log();
        assert_eq!((&again.times, again.entry()), (&log.times, log.entry()));
    }
}

/// Three circles of eight people, who write mostly within their circle.
fn messages() -> String {
    made_up("sender,receiver", 0..60, 80, |_, [a, b]| {
        let sender = a % 24;
        let receiver = if b < 800 { sender / 8 * 8 + (sender + 1 + b % 7) % 8 } else { b % 24 };
        Some(format!("U{sender:02},U{receiver:02}"))
    })
}

/// In Northfield, weekends have no crashes.
fn calls() -> String {
    made_up("township,kind", 0..70, 90, |day, [a, b]| {
        let township = ["Northfield", "Easton", "Southgate", "Westbury"][a as usize % 4];
        let kind = ["crash", "fall", "fire", "alarm", "leak"][b as usize % 5];
        (township != "Northfield" || kind != "crash" || day % 7.0 < 5.0).then(|| format!("{township},{kind}"))
    })
}

#[test]
fn find_the_groups_in_the_messages_and_name_one() {
    let mut window = Window::trained_on(messages());
    window.follow("fall into 3 groups");
    let mode = window.session().focus.mode;
    let circle = window.session().cluster_of(mode, window.entity("U00")).unwrap();
    window.click(&window.session().name(mode, &Choice::Cluster(circle)));
    let members: Vec<_> = (0..8).map(|i| format!("U{i:02}")).collect();
    assert_eq!(window.selected_labels(), members);
    window.click("Rename");
    window.enter("Cluster name", "Night shift");

    window.click("Rows");
    let csv = messages();
    let either = csv.lines().filter(|row| members.iter().any(|member| row.contains(member))).count();
    assert!(window.shows("in either role") && window.shows(&text::counted(either, "event")));
    window.click("Map");
    window.act(Edit::ShowMode(1 - mode));
    assert_eq!(window.selected_labels(), members, "one selection covers both roles");
    window.click("Overview");
    assert!(window.shows("“Night shift”"));
}

#[test]
fn compare_weekday_and_weekend_calls_for_a_township() {
    let mut window = Window::trained_on(calls());
    window.click("Compare");
    window.click("Choose township");
    window.enter("Search the choices", "easton");
    assert!(window.shows("Weekends: Easton") && window.shows("No label's share"));

    window.click("Choose township");
    window.enter("Search the choices", "north");
    let day_of = |row: &str| row[..10].parse::<jiff::civil::Date>().unwrap().weekday().to_monday_zero_offset();
    let weekends = calls().lines().filter(|row| row.contains("Northfield") && day_of(row) >= 5).count();
    assert!(window.shows(&text::counted(weekends, "event")) && window.shows("The rate of B is"));
    assert!(window.shows("What differs most") && window.shows("Events through the day"));
    window.click("Copy as text");
    assert!(window.copied.as_ref().unwrap().contains("B. Weekends: Northfield"));

    window.click("Any two");
    window.click("Hold as A");
    window.click("Choose township");
    window.enter("Search the choices", "easton");
    assert!(window.shows("Northfield") && window.shows("What differs most"));
}

#[test]
fn send_a_colleague_the_report() {
    let mut window = Window::trained_on(messages());
    window.act(Edit::Rename(0, "<Ops>".into()));
    let links = window.harness.get_all_by_role(Role::Link).filter_map(|link| link.accesskit_node().label());
    let findings: Vec<String> = links.filter(|label| label.ends_with('.')).collect();
    assert!(findings.len() >= 4, "{findings:?}");
    window.press(Modifiers::COMMAND, Key::E);
    window.enter("Path", &window.path("report").display().to_string());
    let html = std::fs::read_to_string(window.path("report.html")).unwrap();
    let (head, _) = html.split_once("<svg").unwrap();
    findings.iter().for_each(|finding| assert!(head.contains(&crate::figure::escape(finding)), "{finding}"));
    for link in html.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(html.contains(&format!("id=\"{}\"", link.strip_prefix('#').unwrap())), "{link}");
    }
    assert!(head.contains("&lt;Ops&gt;") && !html.contains("<Ops>") && !html.contains("<script"));
}

#[test]
fn labels_are_merged_and_filtered_and_a_span_excluded_keeping_names_and_all_is_undone() {
    let mut window = Window::trained_on(calls());
    window.act(Edit::Settings(quick()));
    window.click("Map");
    window.click("kind");
    let first = window.session().log().clone();
    let mode = window.session().focus.mode;
    window.act(Edit::Rename(0, "Mine".into()));
    let select = |window: &mut Window, labels: &[&str]| {
        window.act(Reveal::choice(mode, Choice::of(labels.iter().map(|label| window.entity(label)))));
        window.click("Selected…");
    };
    select(&mut window, &["fire", "alarm"]);
    window.click("Merge the selected, and refit");
    assert_eq!((window.session().shown_mode().labels.len(), window.selected_labels().len()), (4, 1));
    assert!(window.shows("Mine"));

    window.click("Mark");
    let middle = plot::area(&window.app().views.timeline.frame.unwrap()).center();
    window.drag(middle, middle + vec2(60.0, 0.0));
    let span = window.session().focus.marked.unwrap();
    window.click("Exclude and refit");
    assert!(window.session().log().context.observed_length(span) <= 1.0 && window.shows("Mine"));
    window.assert_options_make_the_log();

    let merged = window.selected_labels()[0].to_owned();
    select(&mut window, &[&merged, "fall", "leak"]);
    window.click("Keep only the selected, and refit");
    assert_eq!(window.session().shown_mode().labels.len(), 3);
    window.assert_options_make_the_log();
    select(&mut window, &[&merged]);
    window.click("Leave out the selected, and refit");
    assert_eq!(window.selected_labels(), ["fall", "leak"]);
    window.assert_options_make_the_log();

    select(&mut window, &["fall", "leak"]);
    window.click("Leave out the selected, and refit");
    assert!(window.shows("would leave no events") && window.session().project().is_some());
    while window.session().can_undo() {
        window.act(Command::Undo);
    }
    assert!(std::sync::Arc::ptr_eq(window.session().log(), &first));
}

#[test]
fn every_view_is_reached_from_the_keyboard_and_fits_a_small_screen_in_both_themes() {
    let mut window = Window::on_flights();
    window.act(Reveal::choice(window.session().focus.mode, Choice::Cluster(0)));
    let keys = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];
    for theme in [eframe::egui::ThemePreference::Light, eframe::egui::ThemePreference::Dark] {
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
    assert!(window.session().focus.marked.is_some_and(|marked| marked[0] > zoomed[0] && marked[1] > zoomed[1]));
}

#[test]
fn work_that_the_system_cuts_off_is_offered_again_and_a_lost_folder_is_passed_over() {
    let mut window = Window::on_flights();
    window.act(Edit::Rename(0, "Hubs".into()));
    window.harness.state_mut().rescue_folder = Some(window.path("rescue"));
    eframe::App::on_exit(window.harness.state_mut(), None);

    let mut next = Window::new();
    next.harness.state_mut().rescue_folder = Some(window.path("rescue"));
    next.harness.state_mut().recent = vec![window.path("deleted/old.csv"), window.path("flights.eventlens")];
    next.settle();
    next.click("Recover it");
    next.click("Map");
    assert!(next.shows("Hubs") && next.session().has_unsaved_project());
    next.press(Modifiers::COMMAND, Key::W);
    next.click("Save");
    next.press(Modifiers::NONE, Key::Enter);
    assert!(window.path("flight-delays.eventlens").is_file() && next.app().session.is_none());
    assert!(!next.shows("Recover it"));
}
