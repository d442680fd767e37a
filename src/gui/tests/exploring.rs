//! Training, the map, the clusters and the timeline.

use eframe::egui::{Event, MouseWheelUnit, TouchPhase, vec2};

use super::*;
use crate::analysis::timeline::{Origin, Series, whole_period};
use crate::events::Selection;
use crate::gui::plot;
use crate::gui::session::Choice;
use crate::progress::Progress;
use crate::text::{self, DAY};

const ATLANTA: &str = "Hartsfield Jackson Atlanta Intl";

#[test]
fn a_sample_trains_as_in_the_library_and_a_cluster_shows_its_members_and_timeline() {
    let mut window = Window::new();
    window.click("Flight delays");
    assert!(window.shows("27,059 events"));
    window.train_quickly();
    let json = |project: &Project| serde_json::to_string(&project.summary()).unwrap();
    assert_eq!(json(window.session().project().unwrap()), json(fitted()));
    assert!(window.shows("ELBO") && window.shows("count table"));

    let mode = window.session().focus.mode;
    let cluster = Choice::Cluster(1);
    window.click(&window.session().name(mode, &cluster));
    let session = window.session();
    assert_eq!(session.focus.selected, cluster);
    let listed = |entity: u32| {
        window.harness.query_by_role_and_label(Role::ListItem, &session.shown_mode().labels[entity as usize])
    };
    assert!(listed(session.members(mode, &cluster)[0]).is_some());
    assert!(listed(session.members(mode, &Choice::Cluster(0))[0]).is_none());
    assert_eq!(session.focus.entry[mode], cluster);
    assert!(window.shows("Timeline") && window.app().views.timeline.frame.is_some());

    window.click("What sets it apart");
    assert!(window.shows("of all events"));
    window.click("Compare");
    window.click("Pairings");
    assert!(window.shows("How the clusters of destination and"));
}

#[test]
fn search_selects_an_entity_and_flies_to_it() {
    let mut window = Window::on_flights();
    window.press(Modifiers::COMMAND, Key::F);
    assert!(window.harness.get_by_label("Search the map").is_focused());
    window.enter("Search the map", "ATLANTA jack");
    let atlanta = window.entity(ATLANTA);
    assert_eq!(window.session().focus.selected, Choice::one(atlanta));
    assert!(window.dot(atlanta).distance(plot::area(&window.app().views.map.frame.unwrap()).center()) < 1.0);
    assert!(window.shows("Behaves most like"));

    window.enter("Search the map", "jetblue");
    assert_eq!(window.session().name(window.session().focus.mode, &window.session().focus.selected), "JetBlue Airways");
    window.press(Modifiers::NONE, Key::Escape);
    assert_eq!(window.session().focus.selected, Choice::All);
}

#[test]
fn the_lasso_and_clicks_select_what_they_touch() {
    let mut window = Window::on_flights();
    let atlanta = window.entity(ATLANTA);
    let area = eframe::egui::Rect::from_center_size(window.dot(atlanta), vec2(60.0, 60.0));
    let inside: Vec<u32> = (0..window.session().shown_mode().labels.len() as u32)
        .filter(|&entity| area.contains(window.dot(entity)))
        .collect();
    window.click("Lasso");
    window.harness.hover_at(area.left_top());
    window.harness.drag_at(area.left_top());
    [area.right_top(), area.right_bottom(), area.left_bottom()].into_iter().for_each(|at| window.harness.hover_at(at));
    window.harness.drop_at(area.left_bottom());
    window.settle();
    assert_eq!(window.session().focus.selected, Choice::Entities(inside.into()));

    window.press(Modifiers::NONE, Key::Escape);
    window.click_at(window.dot(atlanta), Modifiers::NONE);
    assert_eq!(window.session().focus.selected, Choice::one(atlanta));
    let top = (0..window.session().map().unwrap().points.len() as u32).filter(|&entity| entity != atlanta);
    let top = top.min_by(|&a, &b| window.dot(a).y.total_cmp(&window.dot(b).y)).unwrap();
    window.click_at(window.dot(top), Modifiers::SHIFT);
    assert_eq!(window.session().focus.selected, Choice::Entities([atlanta.min(top), atlanta.max(top)].into()));
}

#[test]
fn members_are_sorted_filtered_copied_and_walked_with_the_keyboard() {
    let mut window = Window::on_flights();
    window.fill("Filter the members", "san ");
    window.click("Name");
    window.harness.get_by_label("Copy").click_accesskit();
    window.settle();
    let copied = window.copied.clone().unwrap();
    let names: Vec<_> = copied.lines().skip(1).map(|line| line.split('\t').next().unwrap().to_lowercase()).collect();
    assert!(copied.starts_with("destination\tevents\t") && names.len() > 2);
    assert!(names.is_sorted() && names.iter().all(|name| name.contains("san")));
    window.click("Events");

    let mode = window.session().focus.mode;
    window.click(&window.session().name(mode, &Choice::Cluster(0)));
    window.press(Modifiers::NONE, Key::ArrowDown);
    assert_eq!(window.session().focus.selected, Choice::Cluster(1));
    let members = window.session().members(mode, &Choice::Cluster(0)).to_vec();
    window.press(Modifiers::NONE, Key::ArrowUp);
    window.click(&window.session().name(mode, &Choice::one(members[0])));
    for _ in 1..members.len().min(20) {
        window.press(Modifiers::NONE, Key::ArrowDown);
    }
    assert_eq!(window.session().focus.selected, Choice::one(members[members.len().min(20) - 1]));
}

#[test]
fn another_k_keeps_a_pinned_cluster_as_it_was() {
    let mut window = Window::on_flights();
    let mode = window.session().focus.mode;
    let k = window.session().clusters(mode).unwrap().k();
    let members = window.session().members(mode, &Choice::Cluster(0)).to_vec();
    window.act(Reveal::entry(window.session().entry_of([(mode, Choice::Cluster(0))])));
    window.click("Pin");
    let chart = window.harness.get_by_label("BIC by number of clusters").rect();
    window.click_at(chart.right_center() - vec2(if k > 12 { 120.0 } else { 16.0 }, 0.0), Modifiers::NONE);
    assert_ne!(window.session().clusters(mode).unwrap().k(), k);
    assert_eq!(window.session().focus.pins[0][mode], Choice::Entities(members.into()));
}

#[test]
fn an_event_leads_to_its_parent() {
    let mut window = Window::on_flights();
    window.click("Choose origin");
    window.enter("Search the choices", "guardia");
    assert_eq!(window.session().entry_name(&window.session().focus.entry), "La Guardia");
    window.enter("Go to date", "8 March 2013");
    let [start, end] = window.session().shown_times();
    assert_eq!(window.session().log().clock.iso(start.midpoint(end)), "2013-03-08T12:00:00");

    let middle = plot::area(&window.app().views.timeline.frame.unwrap()).center();
    window.harness.hover_at(middle);
    window.harness.event(Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, 600.0),
        phase: TouchPhase::Move,
        source: eframe::egui::MouseWheelSource::Trackpad,
        modifiers: Modifiers::NONE,
    });
    window.settle();
    let zoomed = window.session().shown_times();
    assert!(zoomed[1] - zoomed[0] < DAY && zoomed[0] > start && zoomed[1] < end);
    window.click_at(middle, Modifiers::NONE);
    let event = window.session().focus.event.unwrap();
    let fit = window.session().project().unwrap().fit.clone();
    let line = fit.log.lines[fit.events.source()[event as usize] as usize] as usize;
    assert!(window.shows(&format!("Line {} of the file", text::count(line))));
    let row = std::fs::read_to_string(flights()).unwrap().lines().nth(line - 1).unwrap().to_owned();
    assert!(row.starts_with("2013-03-08") && row.contains("La Guardia"), "{row}");

    let origin = Origin::of(&fit, event, &Progress::default()).unwrap();
    assert!((origin.background + origin.parents.iter().map(|parent| parent.1).sum::<f64>() - 1.0).abs() < 1e-6);
    let heading = window.harness.get_by_label("Otherwise it most likely followed").rect();
    window.click_at(heading.center_bottom() + vec2(0.0, 12.0), Modifiers::NONE);
    assert_eq!(window.session().focus.event, Some(origin.parents[0].0));

    window.click("What happened here?");
    window.harness.hover_at(Pos2::ZERO);
    window.settle();
    assert!(window.shows("than usual"), "it stays when the pointer leaves the plot");
}

#[test]
fn the_timeline_holds_the_same_totals_at_every_zoom() {
    let fit = &fitted().fit;
    let series = Series::new(fit, &Selection::all(3), &Progress::default()).unwrap();
    let period = whole_period(&fit.log);
    let whole = series.bins(&period)[0];
    assert_eq!(whole.observed, fit.log.event_count());
    for columns in [30, 400, 9000] {
        let bins = series.view(period, columns, 0.0).expected;
        assert_eq!(bins.iter().map(|bin| bin.observed).sum::<usize>(), whole.observed);
        assert!((bins.iter().map(|bin| bin.expected.total()).sum::<f64>() / whole.expected.total() - 1.0).abs() < 1e-9);
    }
}
