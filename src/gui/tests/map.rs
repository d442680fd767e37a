//! The map, its clusters, and what else rests on a model.

use eframe::egui::{Rect, vec2};
use eventlens::explore::Layout;
use eventlens::figure::{Ink, Palette, Shape};
use eventlens::{Grade, Progress};

use super::*;

#[test]
fn the_window_trains_as_the_library_does() {
    let mut window = Window::on_faults();
    window.act(Command::Train);
    let json = |project: &Project| serde_json::to_string(&project.summary()).unwrap();
    assert_eq!(json(window.session().project().unwrap()), json(fitted()));
}

#[test]
fn the_search_the_lasso_and_clicks_select_what_they_touch() {
    let mut window = Window::on_faults();
    window.press(Modifiers::COMMAND, Key::F);
    assert!(window.harness.get_by_label("Find a label").is_focused());
    window.enter("Find a label", "s09");
    assert!(window.picked() == ["S09"] && window.shows("Behaves most like"));
    assert!(window.dot("S09").distance(plot::area(&window.app().views.map.frame.unwrap()).center()) < 1.0);
    window.press(Modifiers::NONE, Key::Escape);

    window.click("On the ground");
    let area = Rect::from_two_pos(window.dot("S01"), window.dot("S10")).expand(15.0);
    window.click("Lasso");
    window.harness.hover_at(area.left_top());
    window.harness.drag_at(area.left_top());
    [area.right_top(), area.right_bottom(), area.left_bottom()].into_iter().for_each(|at| window.harness.hover_at(at));
    window.harness.drop_at(area.left_bottom());
    window.settle();
    assert_eq!(window.picked(), ["S01", "S02", "S09", "S10"]);
    window.click_at(window.dot("S20"), Modifiers::SHIFT);
    assert_eq!(window.picked(), ["S01", "S02", "S09", "S10", "S20"]);
    window.click_at(window.dot("S04"), Modifiers::NONE);
    assert_eq!(window.picked(), ["S04"]);
}

#[test]
fn the_ground_has_true_proportions_and_the_layout_is_saved_with_the_project() {
    let mut window = Window::on_faults();
    window.click("On the ground");
    let [corner, east, south] = ["S08", "S09", "S16"].map(|label| window.dot(label));
    let squeeze = (east.x - corner.x) / (south.y - corner.y);
    assert!((squeeze - 49.5_f32.to_radians().cos()).abs() < 0.01, "{squeeze}");
    let svg = window.session().atlas().unwrap().unwrap().figure().svg([600, 400]);
    assert!(svg.contains(" km<"), "it has a scale");

    window.click("Colour");
    window.click("area");
    window.click_at(window.dot("S20"), Modifiers::NONE);
    assert!(window.shows("area: South") && window.shows("They agree with area (100%)"));
    let look = window.session().focus.look;
    window.press(Modifiers::COMMAND, Key::S);
    window.press(Modifiers::COMMAND, Key::W);
    window.click("faults.eventlens");
    assert_eq!((window.session().focus.look, look.layout), (look, Layout::Ground));

    window.click("Two factors");
    let svg = window.session().atlas().unwrap().unwrap().figure().svg([600, 400]);
    assert!(svg.contains(">factor 1<") && svg.contains(">factor 2<"));
}

#[test]
fn names_lie_on_their_regions_and_on_no_other_clusters_dots() {
    let mut project = fitted().clone();
    project.set_cluster_count("site", 6).unwrap();
    project.rename_cluster("site", 2, "Mine").unwrap();
    let grouping = project.grouping("site").unwrap();
    let figure = project.atlas("site", &Default::default(), &Progress::new()).unwrap().figure();
    let shapes = figure.shapes(&figure.frame([0.0, 0.0, 800.0, 500.0]), Palette::Light);
    let Shape::Discs(dots) = &shapes[0] else { panic!("no dots") };
    let labels = project.dataset().labels("site").to_vec();
    let mut texts = Vec::new();
    for shape in &shapes {
        let Shape::Text { at, text, .. } = shape else { continue };
        let text = text.trim_end_matches(',');
        let owner = labels.iter().position(|label| label == text).map_or(1, |label| grouping.of_label[label].into());
        let own = Palette::Light.colour(grouping.groups[owner].ink);
        let rect = Rect::from_center_size((*at).into(), vec2(5.0 * text.len() as f32, 9.0));
        let near = |reach: f32| dots.iter().filter(move |dot| rect.distance_to_pos(dot.at.into()) < dot.radius + reach);
        assert!(
            near(0.0).all(|dot| dot.colour[..3] == own[..3]) && near(45.0).any(|dot| dot.colour[..3] == own[..3]),
            "{text}"
        );
        texts.push(text);
    }
    assert!(texts.contains(&"Mine"), "{texts:?}");
}

#[test]
fn clusters_keep_their_colours_when_a_refit_numbers_them_otherwise() {
    let mut window = Window::on_faults();
    let of = |window: &Window, label: &str| -> (usize, Ink) {
        let number = window.session().labels().iter().position(|other| other == label).unwrap();
        let cluster = window.session().cluster_of(number as u32).unwrap();
        (cluster, window.session().grouping().unwrap().groups[cluster].ink)
    };
    // The busiest cluster loses three of its sites, and with them its place.
    let members = window.session().grouping().unwrap().groups[0].members.clone();
    let labels: Vec<String> = members.iter().map(|&label| window.session().labels()[label as usize].clone()).collect();
    let before = of(&window, &labels[0]);
    window.act(Edit::Choose(Pick::labels("site", &labels[5..])));
    window.act(Command::LeaveOut);
    let after = of(&window, &labels[0]);
    assert!(after.0 != before.0 && after.1 == before.1, "{before:?} and {after:?}");
    window.press(Modifiers::COMMAND, Key::S);
    let saved = Project::open(window.path("faults.eventlens")).unwrap();
    assert_eq!(saved.grouping("site").unwrap().groups[after.0].ink, before.1);
}

#[test]
fn members_are_sorted_filtered_copied_and_walked_and_each_k_keeps_its_names() {
    let mut window = Window::on_faults();
    let k = window.session().grouping().unwrap().groups.len();
    window.act(Edit::Rename(0, "Hubs".into()));
    let chart = window.harness.get_by_label("BIC by number of clusters").rect();
    assert!(chart.height() > 150.0);
    window.click_at(chart.right_center() - vec2(16.0, 0.0), Modifiers::NONE);
    let groups = window.session().grouping().unwrap().groups.clone();
    assert!(
        groups.len() > 2 * k
            && groups
                .iter()
                .all(|group| window.harness.query_all_by_label(&group.name).any(|row| row.rect().bottom() < 720.0))
    );
    window.act(Edit::ChooseK(k));

    window.click("Hubs");
    window.press(Modifiers::NONE, Key::ArrowDown);
    assert_eq!(window.session().listed_cluster(), Some(1));
    window.press(Modifiers::NONE, Key::Escape);
    window.click("Members");
    window.fill("Filter the members", "s1");
    window.click("Name");
    window.click("Copy");
    let copied = window.copied.clone().unwrap();
    let names: Vec<&str> = copied.lines().skip(1).map(|line| &line[..3]).collect();
    assert!(copied.starts_with("site\tevents\t") && names.len() == 10 && names.is_sorted());
}

#[test]
fn the_simulation_shows_its_planted_answer_and_claims_no_other_groups() {
    let mut window = Window::new();
    window.click("Simulation");
    window.click("Train a model");
    for mode in ["a", "b", "c"] {
        window.click(mode);
        let is_clear = window.session().grouping().unwrap().is_clear;
        assert!(window.shows("The planted groups") && (!is_clear || window.shows("found just these groups")), "{mode}");
    }
}

#[test]
fn follow_ups_lead_to_the_map_and_the_overview_tells_of_a_failed_check() {
    // Smoke tends to follow an alarm.
    let firsts = made_up("kind", 0..60, 40, |_, [a, _]| {
        Some(["call", "visit", "alarm", "leak", "fall", "smoke"][a as usize % 6].into())
    });
    let smoke = |(i, row): (usize, &str)| {
        let time = row[..19].parse::<jiff::civil::DateTime>().ok().filter(|_| row.ends_with("alarm") && i % 3 > 0)?;
        Some(format!("{},smoke\n", Time::from_unix(Time::from(time).seconds() + 20.0 + (i % 200) as f64)))
    };
    let mut window = Window::exploring(
        &(firsts.clone() + &firsts.lines().skip(1).enumerate().filter_map(smoke).collect::<String>()),
    );
    window.act(Edit::Settings(with_epochs(4)));
    window.click("Train");
    window.click("Overview");
    window.follow("Follow-ups");
    window.click("alarm  →  smoke");
    assert!(window.picked() == ["alarm"] && window.shows("Arrows point to"));

    // A model with no follow-ups cannot fit these waits.
    let mut settings = with_epochs(4);
    settings.model = eventlens::Model::CpPtf;
    window.act(Edit::Settings(settings));
    window.act(Command::Train);
    let checks = window.session().project().unwrap().checks(&Progress::new()).unwrap();
    assert_eq!(checks.gaps.verdict.grade, Grade::Poor);
    window.click("Overview");
    window.follow("does not fit the waits between events");
    assert!(window.shows(&checks.gaps.verdict.summary) && window.shows("ELBO"));
    window.click("Other models");
    window.click("Compare models");
    assert!(window.shows("CPT-PTF, rank 2") && window.shows("Beats the count table"));
}
