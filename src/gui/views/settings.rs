//! The model and its settings.

use eframe::egui::{CollapsingHeader, ComboBox, DragValue, Grid, Ui};

use crate::gui::action::Actions;
use crate::gui::session::{Edit, Session};

use crate::gui::widgets;
use eventlens::Protocol;
use eventlens::text;
use eventlens::{Model, Settings};

const WIDTH: f32 = 96.0;

pub(super) fn show(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let mut settings = session.settings.clone();
    ui.horizontal(|ui| {
        let label = ui.label(widgets::title("Model"));
        let models = ComboBox::from_id_salt("model").width(ui.available_width()).selected_text(settings.model.title());
        let models = models.show_ui(ui, |ui| {
            for model in Model::ALL {
                ui.selectable_value(&mut settings.model, model, model.title()).on_hover_text(model.description());
            }
        });
        let models = models.response.labelled_by(label.id).on_hover_text(settings.model.description());
        models.on_disabled_hover_text("Stop training to change the model");
    });
    CollapsingHeader::new("Advanced").show_unindented(ui, |ui| {
        let mut complaint = None;
        Grid::new("settings").min_col_width(WIDTH).show(ui, |ui| complaint = fields(ui, &mut settings));
        complaint.into_iter().for_each(|complaint| widgets::complaint(ui, complaint));
        let mut usual = Settings::default();
        usual.model = settings.model;
        usual.rank = if settings.chooses_rank() { settings.rank } else { usual.rank };
        if settings != usual && ui.button("Reset settings").clicked() {
            settings = usual;
        }
    });
    if settings != session.settings {
        actions.push(Edit::Settings(settings));
    }
}

/// Gives what is wrong with the text that is being typed, if anything.
fn fields(ui: &mut Ui, settings: &mut Settings) -> Option<String> {
    let tooltip = "How many fits, each with its own seed, are averaged into the map";
    let label = ui.label("Fits").on_hover_text(tooltip);
    ui.add_sized([WIDTH, 22.0], DragValue::new(&mut settings.restarts).range(1..=100).speed(0.05))
        .labelled_by(label.id);
    ui.end_row();
    let rank = if settings.auto_rank { String::new() } else { settings.rank.to_string() };
    let whole = |typed: &str| typed.parse::<usize>().map_err(|_| format!("\"{typed}\" is not a whole number"));
    let shown = |value: Option<usize>| value.map(|value| value.to_string()).unwrap_or_default();
    let window = settings.window.map(exact_duration).unwrap_or_default();
    let complaints = [
        field(ui, "Rank", "R, the dimensions of each label's place. Left empty, the data choose it.", rank, |typed| {
            let rank = optional(typed, whole)?;
            settings.auto_rank = rank.is_none();
            settings.rank = rank.unwrap_or(Settings::default().rank);
            Ok(())
        }),
        field(ui, "Epochs", "Passes over the events", shown(settings.epochs), |typed| {
            optional(typed, whole).map(|epochs| settings.epochs = epochs)
        }),
        field(
            ui,
            "Hold out",
            "The last events, kept back to test the model: a share, a count, or 0",
            settings.holdout.to_string(),
            |typed| {
                typed
                    .parse()
                    .map(|holdout| settings.holdout = holdout)
                    .map_err(|error: eventlens::Error| error.to_string())
            },
        ),
        field(ui, "Window", "The longest delay of a follow-up, such as 1h", window, |typed| {
            optional(typed, text::parse_duration).map(|window| settings.window = window)
        }),
        field(
            ui,
            "Most parents",
            "How many earlier events an event can follow",
            shown(settings.max_parents),
            |typed| optional(typed, whole).map(|parents| settings.max_parents = parents),
        ),
        field(ui, "Seed", "The same seed gives the same result", settings.seed.to_string(), |typed| {
            whole(typed).map(|seed| settings.seed = seed as u64)
        }),
    ];
    let label = ui.label("Scoring").on_hover_text(
        "The paper's protocol counts only combinations with held-out events, which flatters every model",
    );
    let name = |protocol| if protocol == Protocol::Paper { "Paper's" } else { "Standard" };
    let protocols =
        ComboBox::from_id_salt("protocol").width(WIDTH).selected_text(name(settings.protocol)).show_ui(ui, |ui| {
            for protocol in [Protocol::Standard, Protocol::Paper] {
                ui.selectable_value(&mut settings.protocol, protocol, name(protocol));
            }
        });
    protocols.response.labelled_by(label.id);
    ui.end_row();
    complaints.into_iter().flatten().next()
}

/// A setting that follows what is typed, for as long as that can be read.
fn field(
    ui: &mut Ui,
    name: &str,
    tooltip: &str,
    shown: String,
    set: impl FnOnce(&str) -> Result<(), String>,
) -> Option<String> {
    ui.label(name).on_hover_text(tooltip);
    let (_, draft) = widgets::draft_input(ui, name, &shown, "automatic", WIDTH);
    ui.end_row();
    (draft != shown).then(|| set(draft.trim()).err()).flatten().filter(|_| !draft.trim().is_empty())
}

fn optional<T>(typed: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    (!typed.is_empty()).then(|| parse(typed)).transpose()
}

/// In words where those lose nothing, and otherwise as a number.
fn exact_duration(seconds: f64) -> String {
    Some(text::duration(seconds))
        .filter(|words| text::parse_duration(words) == Ok(seconds))
        .unwrap_or(seconds.to_string())
}
