//! One table of commands, which gives the menus, their shortcuts and their tooltips.

use eframe::egui::{Button, Key, KeyboardShortcut, MenuBar, Modifiers, Popup, ThemePreference, Ui};

use eventlens::text;

use super::action::{Action, Actions};
use super::app::App;
use super::session::Session;
use super::widgets::button_unless;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Command {
    Open,
    OpenFolder,
    ChangeColumns,
    CheckNewer,
    ExportRates,
    Save,
    SaveAs,
    ExportReport,
    ExportTables,
    CopyCommandLine,
    Close,
    Quit,
    Undo,
    Redo,
    ShowRows,
    KeepOnly,
    LeaveOut,
    Merge,
    MarkShown,
    ExcludeSpan,
    ZoomIn,
    ZoomOut,
    Earlier,
    Later,
    Train,
    TrainFurther,
    Find,
    ClearSelection,
    ResetViews,
    Theme(ThemePreference),
    Help,
}

use Command::*;

/// Each menu's groups of commands.
const MENUS: [(&str, &[&[Command]]); 5] = [
    (
        "File",
        &[
            &[Open, OpenFolder, ChangeColumns, CheckNewer],
            &[Save, SaveAs],
            &[ExportReport, ExportTables, ExportRates, CopyCommandLine],
            &[Close, Quit],
        ],
    ),
    ("Edit", &[&[Undo, Redo], &[KeepOnly, LeaveOut, Merge], &[MarkShown, ExcludeSpan]]),
    ("Model", &[&[Train, TrainFurther]]),
    (
        "View",
        &[
            &[Find, ShowRows, ClearSelection],
            &[ZoomIn, ZoomOut, Earlier, Later, ResetViews],
            &[Theme(ThemePreference::System), Theme(ThemePreference::Light), Theme(ThemePreference::Dark)],
        ],
    ),
    ("Help", &[&[Help]]),
];

impl Command {
    pub fn all() -> impl Iterator<Item = Self> {
        MENUS.into_iter().flat_map(|(_, groups)| groups).flat_map(|group| group.iter().copied())
    }

    /// Its name, its tooltip and its shortcut.
    fn facts(self) -> (&'static str, &'static str, Option<KeyboardShortcut>) {
        let with = |modifiers, key| Some(KeyboardShortcut::new(modifiers, key));
        let command = |key| with(Modifiers::COMMAND, key);
        match self {
            Open => ("Open…", "One or more files of events, or a saved project", command(Key::O)),
            OpenFolder => ("Open folder…", "Read all the logs in a folder as one", None),
            ChangeColumns => {
                ("Change columns and filters…", "Read the same file in another way. This can be undone", None)
            }
            CheckNewer => ("Check newer events…", "See whether a later file is as expected, and then take it in", None),
            ExportRates => {
                ("Export rates for a table…", "The expected rate for each row of a file of times and labels", None)
            }
            Save => ("Save project", "One file with the events, the model and your names", command(Key::S)),
            SaveAs => (
                "Save project as…",
                "Save the project under a new name",
                with(Modifiers::COMMAND | Modifiers::SHIFT, Key::S),
            ),
            ExportReport => {
                ("Export report…", "One web page that anyone can open, with the comparison in view", command(Key::E))
            }
            ExportTables => ("Export tables and figures…", "Tidy CSV files and pictures, in a folder", None),
            CopyCommandLine => ("Copy as command line", "The command that makes this fit again", None),
            Close => ("Close", "Back to the start screen", command(Key::W)),
            Quit => ("Quit", "Close Eventlens", command(Key::Q)),
            Undo => ("Undo", "Back by one step: a name, a selection, a zoom or a fit", command(Key::Z)),
            Redo => ("Redo", "Take the undone step again", with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)),
            ShowRows => ("Show the rows", "The selected rows, as the file has them", None),
            KeepOnly => {
                ("Keep only the selected labels", "Drop all other rows, and refit any model. This can be undone", None)
            }
            LeaveOut => {
                ("Leave out the selected labels", "Drop their rows, and refit any model. This can be undone", None)
            }
            Merge => (
                "Merge the selected labels",
                "Count them all as the busiest of them, and refit any model. This can be undone",
                None,
            ),
            MarkShown => {
                ("Mark what the timeline shows", "Select that span, to explain, list or exclude it", command(Key::M))
            }
            ExcludeSpan => {
                ("Exclude the marked span", "Take it as not observed, and refit any model. This can be undone", None)
            }
            ZoomIn => ("Zoom in on the timeline", "Show half as long a span", with(Modifiers::ALT, Key::ArrowUp)),
            ZoomOut => ("Zoom out on the timeline", "Show twice as long a span", with(Modifiers::ALT, Key::ArrowDown)),
            Earlier => ("Earlier", "Move the timeline back", with(Modifiers::ALT, Key::ArrowLeft)),
            Later => ("Later", "Move the timeline on", with(Modifiers::ALT, Key::ArrowRight)),
            Train => ("Train afresh", "Fit a new model with the present settings", command(Key::R)),
            TrainFurther => ("Train further", "Go on from this model, with the settings that it has", None),
            Find => ("Find a label", "Search every column, and select what is found", command(Key::F)),
            ClearSelection => ("Clear selection", "Select nothing", with(Modifiers::NONE, Key::Escape)),
            ResetViews => {
                ("Show everything", "Zoom the map and the timeline all the way out", with(Modifiers::NONE, Key::Home))
            }
            Theme(ThemePreference::System) => ("System theme", "Light or dark, as the system is", None),
            Theme(ThemePreference::Light) => ("Light theme", "Always light", None),
            Theme(ThemePreference::Dark) => ("Dark theme", "Always dark", None),
            Help => ("How to read the views", "A short guide", with(Modifiers::NONE, Key::F1)),
        }
    }

    pub fn tooltip(self) -> &'static str {
        self.facts().1
    }

    /// What would enable the command, if it is disabled.
    pub fn obstacle(self, app: &App) -> Option<&'static str> {
        let session = match (self, &app.session, &app.opening) {
            (Open | OpenFolder | Quit | Theme(_) | Help, ..) | (Close, _, Some(_)) => return None,
            (_, _, Some(_)) => return Some("Finish opening the file first"),
            (_, None, _) => return Some("Open a log first"),
            (_, Some(session), _) => session,
        };
        match self {
            ChangeColumns if session.source.is_none() => {
                Some("A project holds only its own columns. Open the log's file instead")
            }
            Save | SaveAs if app.is_saving() => Some("Wait for the save that is under way"),
            Save | SaveAs | ExportTables | ExportRates | CopyCommandLine | ChangeColumns | Train | TrainFurther
                if session.run.is_some() =>
            {
                Some("Wait for training to end, or stop it")
            }
            Save | SaveAs | ExportTables | ExportRates | CopyCommandLine | TrainFurther
                if session.project().is_none() =>
            {
                Some("Train a model first")
            }
            Undo | Redo if session.run.is_some() || session.stability_test.is_some() => {
                Some("Wait for training to end, or stop it")
            }
            Undo if !session.can_undo() => Some("There is nothing to undo"),
            Redo if !session.can_redo() => Some("Undo something first"),

            _ => session.obstacle(self),
        }
    }
}

pub(super) fn shortcuts(ui: &Ui, actions: &mut Actions) {
    let mut all: Vec<_> = Command::all().filter_map(|command| Some((command.facts().2?, command))).collect();
    // Ctrl+S would also match Ctrl+Shift+S.
    all.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
    // Plain keys and undo belong to the input or the menu that has the keyboard. Escape has taken the focus
    // from an input before the frame starts, so it is the last frame that counts.
    let id = ui.scope_id().with("was typing");
    let was_typing = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let is_typing = ui.ctx().text_edit_focused() || Popup::is_any_open(ui.ctx());
    ui.data_mut(|data| data.insert_temp(id, is_typing));
    for (shortcut, command) in all {
        let is_for_text = !shortcut.modifiers.command || matches!(command, Undo | Redo);
        if !(is_for_text && (was_typing || is_typing)) && ui.input_mut(|input| input.consume_shortcut(&shortcut)) {
            actions.push(Action::Command(command));
        }
    }
}

pub(super) fn menu_bar(ui: &mut Ui, app: &App, actions: &mut Actions) {
    MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.spacing_mut().item_spacing.x = 0.0;
        for (name, groups) in MENUS {
            ui.menu_button(name, |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                for (i, group) in groups.iter().enumerate() {
                    if i > 0 {
                        ui.separator();
                    }
                    group.iter().for_each(|&command| item(ui, app, command, actions));
                }
            });
        }
    });
}

/// A menu of what can be done with the selection.
pub(super) fn selection_menu(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    for command in [ShowRows, KeepOnly, LeaveOut, Merge, ExcludeSpan, ClearSelection] {
        if matches!(command, KeepOnly | ClearSelection) {
            ui.separator();
        }
        let (name, tooltip, _) = command.facts();
        if button_unless(ui, session.obstacle(command), Button::new(name)).on_hover_text(tooltip).clicked() {
            actions.push(command);
        }
    }
}

fn item(ui: &mut Ui, app: &App, command: Command, actions: &mut Actions) {
    let (name, tooltip, shortcut) = command.facts();
    let is_chosen = command == Theme(ui.options(|options| options.theme_preference));
    let keys = shortcut.map(|shortcut| ui.ctx().format_shortcut(&shortcut));
    let button = Button::new(name).shortcut_text(keys.unwrap_or_else(|| if is_chosen { "✓" } else { "" }.into()));
    if button_unless(ui, command.obstacle(app), button).on_hover_text(tooltip).clicked() {
        actions.push(Action::Command(command));
    }
    if command == Open && !app.recent.is_empty() {
        ui.menu_button("Open recent", |ui| {
            for path in &app.recent {
                let name = text::shortened(&path.file_name().unwrap_or_default().to_string_lossy(), 48);
                if ui.button(name).on_hover_text(path.display().to_string()).clicked() {
                    actions.push(Action::Open(path.clone()));
                }
            }
        });
    }
}
