//! Opening, saving and exporting.

use super::*;
use crate::gui::app::Dialog;

impl Window {
    fn open_text(&mut self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
        self.act(Action::Open(self.path(name)));
    }
}

fn log_of(events: usize, row: impl Fn(usize) -> String) -> String {
    (0..events).fold("time,kind,place\n".to_owned(), |text, i| text + &row(i) + "\n")
}

#[test]
fn a_name_survives_saving_and_opening_and_closing_asks_first() {
    let mut window = Window::on_faults();
    window.click(&window.cluster_name(0));
    window.click("Rename");
    window.enter("Cluster name", "=Hubs <b>");
    assert_eq!(window.cluster_name(0), "=Hubs <b>");

    window.press(Modifiers::COMMAND, Key::W);
    window.click("Cancel");
    assert!(window.session().has_unsaved_project());
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    window.type_path("no such folder/named");
    assert!(window.shows("Cannot write") && window.session().has_unsaved_project());
    window.press(Modifiers::COMMAND, Key::W);
    window.click("Save");
    assert!(window.app().session.is_none());

    window.click("faults.eventlens");
    window.click("Map");
    assert!(window.shows("=Hubs <b>") && !window.session().has_unsaved_project());
}

#[test]
fn quitting_over_unsaved_work_asks_first() {
    let mut window = Window::on_faults();
    window.act(Edit::Rename(0, "Hubs".into()));
    let viewport = window.harness.input_mut().viewports.entry(eframe::egui::ViewportId::ROOT).or_default();
    viewport.events.push(eframe::egui::ViewportEvent::Close);
    window.settle();
    assert!(matches!(window.app().dialog, Some(Dialog::Unsaved { .. })) && !window.app().is_quitting);
    window.click("Don't save");
    assert!(window.app().is_quitting);
}

#[test]
fn plots_the_report_and_the_command_line_leave_the_window() {
    let mut window = Window::on_faults();
    window.harness.get_by_label("Map of site").click_secondary();
    window.settle();
    window.click("Save as SVG…");
    window.type_path("map");
    let svg = std::fs::read_to_string(window.path("map.svg")).unwrap();
    assert!(svg.contains(">Map of site<") && svg.matches("<circle").count() >= 20);

    window.press(Modifiers::COMMAND, Key::E);
    window.type_path("report");
    assert!(std::fs::read_to_string(window.path("report.html")).unwrap().contains("S00"));

    window.click("File");
    window.harness.get_by_label_contains("Copy as command line").click_accesskit();
    window.settle();
    assert_eq!(window.copied, Some(fitted().command_line()));
}

#[test]
fn the_import_screen_asks_which_way_dates_read_and_takes_the_users_columns() {
    let mut window = Window::new();
    let row = |i: usize| format!("{:02}/{:02}/2024 {:02}:30,k{},p{}", 2 + i % 11, 1 + i % 7, i % 24, i % 5, i % 3);
    window.open_text("dates.csv", log_of(200, row).replace(',', "~"));
    window.click("How to read the file");
    window.enter("Separator, typed", "~");
    assert!(window.shows("Which date is"));
    window.harness.get_by_label_contains("(day first)").click();
    window.settle();
    assert!(window.shows("is read as 2 January 2024"));
    window.click("Labels: place");
    window.click("Explore without a model");
    let options = window.session().data.dataset.options();
    assert_eq!((options.date_order, &options.modes[..]), (Some(eventlens::DateOrder::Dmy), &["kind".to_owned()][..]));
}

#[test]
fn bad_input_gets_a_message_and_costs_nothing() {
    let mut window = Window::on_faults();
    let project = window.session().project().unwrap().clone();
    window.act(Action::Open(window.path("missing.csv")));
    assert!(window.shows("Cannot read"));
    let cases = [
        ("empty.csv", log_of(0, |_| String::new()).into_bytes(), "no events"),
        ("few.csv", log_of(20, |i| format!("2024-01-01 10:{i:02},k{},p{}", i % 2, i % 3)).into(), "only 20 events"),
        ("tied.csv", log_of(60, |i| format!("2024-01-01 10:00,k{},p{}", i % 2, i % 3)).into(), "same time"),
        ("latin.csv", b"time,kind\n2024-01-01,caf\xe9\n2024-01-02,th\xe9\n".into(), "Which encoding"),
    ];
    for (name, text, message) in cases {
        window.open_text(name, text);
        assert!(window.shows(message), "{name}");
        window.click("Cancel");
    }
    window.open_text("damaged.eventlens", "not a project");
    window.click("Dismiss");
    let mut settings = quick();
    settings.holdout = eventlens::Holdout::Count(1_000_000);
    window.act(Edit::Settings(settings));
    window.act(Command::Train);
    assert!(window.shows("Hold out less") && !window.shows("--"));
    assert!(std::sync::Arc::ptr_eq(window.session().project().unwrap(), &project));
}

#[test]
fn a_dropped_file_opens_and_a_mode_with_one_label_can_be_explored() {
    #[derive(Debug)]
    struct Dropped(PathBuf);

    impl eframe::egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            std::fs::read(&self.0).map_err(|error| error.to_string())
        }
    }

    let mut window = Window::new();
    let path = window.path("dropped.csv");
    std::fs::write(&path, log_of(200, |i| format!("2024-01-{:02} {:02}:30,k{},here", 1 + i % 28, i % 24, i % 5)))
        .unwrap();
    window.harness.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(path)));
    window.settle();
    window.click("Labels: place");
    window.click("Explore without a model");
    window.act(Edit::Settings(quick()));
    window.click("Train");
    window.click("place");
    assert!(window.shows("too few to cluster"));
    window.click_at(window.dot("here"), Modifiers::NONE);
    assert_eq!(window.picked(), ["here"]);
}

#[test]
fn a_project_that_has_changed_on_disk_is_noticed_and_never_overwritten_unasked() {
    let mut window = Window::on_faults();
    let path = window.path("faults.eventlens");
    let first_name = || Project::open(&path).unwrap().cluster_names("site").unwrap()[0].clone();
    let rename_elsewhere = |name: &str| {
        let mut project = Project::open(&path).unwrap();
        project.rename_cluster("site", 1, name).unwrap();
        project.save(&path).unwrap();
    };
    for name in ["Ours", "Ours again"] {
        window.act(Edit::Rename(0, name.into()));
        window.press(Modifiers::COMMAND, Key::S);
        assert!(first_name() == name && !window.shows("changed on disk"));
    }

    rename_elsewhere("Theirs");
    window.wait_until(|window| window.shows("changed on disk"));
    window.click("Open it again");
    window.click("Map");
    assert!(window.shows("Theirs") && !window.shows("changed on disk"));

    window.act(Edit::Rename(0, "Mine".into()));
    rename_elsewhere("Newer");
    window.press(Modifiers::COMMAND, Key::S);
    window.click("Cancel");
    assert!(first_name() == "Newer" && window.session().has_unsaved_project());
    window.press(Modifiers::COMMAND, Key::W);
    window.click("Save");
    assert_eq!(first_name(), "Newer");
    window.click("Replace");
    assert!(first_name() == "Mine" && window.app().session.is_none());
}

#[test]
fn typing_goes_on_from_the_end_of_a_suggested_path() {
    let mut window = Window::on_faults();
    window.act(Command::ExportReport);
    window.fill("Path", "a");
    window.click("Cancel");
    window.act(Command::SaveAs);
    window.harness.get_by_role_and_label(Role::TextInput, "Path").type_text("2");
    window.settle();
    assert!(matches!(&window.app().dialog, Some(Dialog::Path { typed, .. }) if typed.ends_with(".eventlens2")));
}

#[test]
fn the_window_asks_before_it_replaces_a_file_in_a_folder_and_never_replaces_the_log() {
    let mut window = Window::new();
    let log = log_of(200, |i| format!("2024-01-{:02} {:02}:30,k{},p{}", 1 + i % 28, i % 24, i % 5, i % 3));
    window.open_text("events.csv", &log);
    window.click("Explore without a model");
    window.act(Edit::Settings(quick()));
    window.click("Train");
    for command in [Command::SaveAs, Command::ExportReport] {
        window.act(command);
        window.fill("Path", &window.path("events.csv").display().to_string());
        window.click("Replace");
        assert!(window.shows("never replaced"));
        window.click("Dismiss");
    }
    window.act(Command::ExportTables);
    window.type_path("");
    assert!(window.shows("never replaced"));
    assert_eq!(std::fs::read_to_string(window.path("events.csv")).unwrap(), log);

    std::fs::create_dir(window.path("out")).unwrap();
    std::fs::write(window.path("out/factors.csv"), "mine").unwrap();
    window.act(Command::ExportTables);
    window.type_path("out");
    assert_eq!(window.path("out").read_dir().unwrap().count(), 1);
    window.click("Replace");
    assert!(std::fs::read_to_string(window.path("out/factors.csv")).unwrap().contains("cluster_name"));
}

#[cfg(unix)]
#[test]
fn what_is_saved_from_a_private_project_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let mut window = Window::on_faults();
    std::fs::set_permissions(window.path("faults.eventlens"), PermissionsExt::from_mode(0o600)).unwrap();
    window.harness.get_by_label("Map of site").click_secondary();
    window.settle();
    window.click("Save as SVG…");
    window.type_path("map");
    window.act(Command::SaveAs);
    window.type_path("copy");
    for name in ["map.svg", "copy.eventlens"] {
        assert_eq!(window.path(name).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn work_that_the_system_cuts_off_is_offered_again_and_a_lost_folder_is_passed_over() {
    let mut window = Window::on_faults();
    window.act(Edit::Rename(0, "Hubs".into()));
    window.harness.state_mut().rescue_folder = Some(window.path("rescue"));
    eframe::App::on_exit(window.harness.state_mut(), None);

    let mut next = Window::new();
    next.harness.state_mut().rescue_folder = Some(window.path("rescue"));
    next.harness.state_mut().recent = vec![window.path("deleted/old.csv"), window.path("rescue.csv")];
    next.settle();
    next.click("Recover it");
    assert!(next.shows("Hubs") && next.session().has_unsaved_project());
    std::fs::remove_file(window.path("faults.eventlens")).unwrap();
    next.press(Modifiers::COMMAND, Key::W);
    next.click("Save");
    next.press(Modifiers::NONE, Key::Enter);
    assert!(window.path("faults.eventlens").is_file() && next.app().session.is_none());
    assert!(!next.shows("Recover it"));
}

#[test]
fn changing_the_columns_keeps_the_names_for_the_next_model_and_is_undone() {
    let mut window = Window::exploring(&faults());
    window.click("Train");
    window.act(Edit::ShowMap("site".into()));
    window.act(Edit::Rename(0, "Mine".into()));
    let first = window.session().project().unwrap().clone();
    window.act(Command::ChangeColumns);
    window.click("Labels: area");
    window.click("Explore without a model");
    assert!(window.session().project().is_none() && window.session().data.mode_named("area").is_some());
    window.press(Modifiers::COMMAND, Key::Z);
    assert!(std::sync::Arc::ptr_eq(window.session().project().unwrap(), &first));

    window.act(Command::ChangeColumns);
    window.click("Labels: area");
    window.click("Train");
    assert!(window.session().project().unwrap().cluster_names("site").unwrap().contains(&"Mine".into()));
}

#[test]
fn the_import_table_starts_at_the_top_of_each_file() {
    let mut window = Window::new();
    let log = |kind: &str| log_of(60, |i| format!("2024-01-01 10:{i:02},{kind}{i},p{}", i % 3));
    window.open_text("first.csv", log("a"));
    window.scroll(window.harness.get_by_label("a5").rect().center(), -2000.0);
    assert!(!window.labels().contains(&"a0".into()));
    window.open_text("second.csv", log("b"));
    assert!(window.labels().contains(&"b0".into()));
}
