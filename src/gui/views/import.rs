//! The import screen: the rows, the columns to take, and the account of how they were read.

use eframe::egui::{Align, Button, CentralPanel, Layout, Panel, RichText, ScrollArea, Ui, vec2};
use egui_extras::{Column, TableBuilder};

use eventlens::explore::Preview;
use eventlens::figure::Ink;
use eventlens::{Dataset, Face, Note, NoteKind, ReadOptions, Setting, text};

use super::{import_context, import_options};
use crate::gui::action::{Action, Actions};
use crate::gui::data::Data;
use crate::gui::opening::{Next, Opening};
use crate::gui::theme::{self, GAP, ROW_HEIGHT};
use crate::gui::widgets::{self, button_unless, primary, secondary};

pub(super) fn show(ui: &mut Ui, opening: &Opening, actions: &mut Actions) {
    let mut options = opening.options.clone();
    let side = theme::pane(ui, Ink::Panel).inner_margin(16);
    // At the top, where no screen is too small for them.
    Panel::top("import buttons").frame(theme::pane(ui, Ink::Panel)).show(ui, |ui| buttons(ui, opening, actions));
    Panel::left("import options").frame(side).exact_size(368.0).resizable(false).show(ui, |ui| {
        ScrollArea::vertical().id_salt(opening.began).auto_shrink(false).show(ui, |ui| {
            outcome(ui, opening, &mut options);
            ui.add_space(GAP);
            import_options::all(ui, opening, &mut options);
            import_context::show(ui, opening, &mut options, actions);
            if let Some(data) = opening.data() {
                ui.add_space(GAP);
                notes(ui, data);
            }
        });
    });
    CentralPanel::no_frame().frame(theme::pane(ui, Ink::Surface).inner_margin(16)).show(ui, |ui| {
        match &opening.preview {
            Some(preview) => {
                ui.label(widgets::title("Choose when each event happened, and the labels to explore"));
                widgets::note(
                    ui,
                    "Two or three columns of labels work best, such as a kind of event and a place. Every other column comes along, to explain changes and to be summed.",
                );
                ui.add_space(GAP);
                ScrollArea::horizontal().id_salt(opening.began).auto_shrink(false).show(ui, |ui| table(ui, opening, preview, &mut options));
            }
            None if opening.outcome.is_some() => {
                widgets::placeholder(ui, "The rows will show here once the file can be read.")
            }
            None => {}
        }
    });
    if options != opening.options {
        // Before any click on Train in the same frame, which must wait for the new reading.
        actions.0.insert(0, Action::ReadWith(Box::new(options)));
    }
}

fn buttons(ui: &mut Ui, opening: &Opening, actions: &mut Actions) {
    let obstacle =
        matches!(opening.outcome, Some(Err(_))).then_some("The file cannot be read yet: see the message on the left");
    let refusal = opening
        .data()
        .and_then(|data| data.dataset.check_settings(&opening.settings).err())
        .map(|error| error.worded(Face::Window));
    let right = |ui: &mut Ui| {
        if button_unless(ui, obstacle.or(refusal.as_deref()), primary(ui, "Train")).clicked() {
            actions.push(Action::Accept(Next::Train));
        }
        let open = button_unless(ui, obstacle, secondary("Explore without a model"));
        if open.on_hover_text("Changes, drivers and forecasts need no training. You can train later").clicked() {
            actions.push(Action::Accept(Next::Show));
        }
        if ui.add(secondary("Cancel")).clicked() {
            actions.push(Action::CancelOpening);
        }
    };
    widgets::split_row(ui, right, |ui| {
        ui.label(RichText::new(text::shortened(&opening.source.name(), 48)).heading());
        if opening.outcome.is_none() {
            widgets::progress(ui, opening.fraction(), 200.0);
            ui.weak(if opening.next == Some(Next::Train) { "Reading, and then training…" } else { "Reading…" });
        }
    });
}

fn outcome(ui: &mut Ui, opening: &Opening, options: &mut ReadOptions) {
    match &opening.outcome {
        None => _ = ui.weak("Reading…"),
        Some(Err(error)) => {
            let is_named = error.file() == Some(&opening.source.name());
            let message = if is_named { error.worded_without_file(Face::Window) } else { error.worded(Face::Window) };
            match import_options::question(error) {
                Some(question) => widgets::banner(ui, Ink::Warning, |ui| question.ask(ui, &message, options)),
                None => widgets::complaint(ui, message),
            }
        }
        Some(Ok(data)) => {
            let refusal = data.dataset.check_settings(&opening.settings).err().map(|error| error.worded(Face::Window));
            for warning in data.reading.alarm.clone().into_iter().chain(refusal) {
                widgets::banner(ui, Ink::Warning, |ui| _ = ui.label(warning));
            }
            report(ui, data);
        }
    }
}

/// How a file was read.
pub(super) fn report(ui: &mut Ui, data: &Data) {
    let (dataset, report) = (&data.dataset, &data.reading);
    ui.label(dataset.headline());
    let [read, filtered, skipped] = report.rows.map(text::count);
    widgets::note(ui, format!("{read} rows read, {filtered} filtered out, {skipped} skipped"));
    theme::card(ui).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 3.0;
        let (written, as_read) = &report.time_example;
        widgets::line(ui, widgets::title(format!("Time: {}", report.time_columns.join(" + "))));
        widgets::note(ui, format!("\"{}\" is read as {as_read}", text::shortened(written, 60)));
        for (index, mode) in data.modes.iter().enumerate() {
            ui.add_space(3.0);
            widgets::line(ui, widgets::title(format!("Labels: {}", mode.name)));
            let busiest: Vec<_> = mode
                .order
                .iter()
                .take(3)
                .map(|&label| text::shortened(&data.labels(index)[label as usize], 28))
                .collect();
            widgets::note(ui, format!("{}, led by {}", text::counted(mode.order.len(), "label"), busiest.join("; ")));
        }
        let others: Vec<&str> = data.columns[data.modes.len()..].iter().map(|column| column.0.as_str()).collect();
        if !others.is_empty() {
            ui.add_space(3.0);
            ui.label(widgets::title("Other columns"));
            widgets::note(ui, text::shortened(&others.join(", "), 300));
        }
    });
}

/// What was skipped, merged and found. The report shows what was guessed.
pub(super) fn notes(ui: &mut Ui, data: &Data) {
    let is_shown_above = |note: &Note| {
        let setting = note.remedy().and_then(|remedy| remedy.settings().next());
        note.kind() == NoteKind::GuessedColumns && matches!(setting, Some((Setting::Time | Setting::Modes, _)))
    };
    let notes = data.dataset.notes().iter().filter(|note| !is_shown_above(note));
    notes.for_each(|note| _ = widgets::note(ui, note.worded(Face::Window)));
}

fn table(ui: &mut Ui, opening: &Opening, preview: &Preview, options: &mut ReadOptions) {
    let order = &opening.column_order;
    let chosen = |given: &Vec<String>, guessed: &Vec<String>| if given.is_empty() { guessed } else { given }.clone();
    // The whole file may have overturned what its first rows suggested.
    let modes = opening.data().map_or(&preview.modes, |data| &data.dataset.options().modes);
    let roles = [chosen(&options.time, &preview.time), chosen(&options.modes, modes), options.keep.clone()];
    let width = |column: usize| {
        let cells = preview.rows.iter().map(|row| &row[column]).chain([&preview.columns[column].name]);
        (cells.map(|cell| cell.chars().take(40).count()).max().unwrap_or(0) as f32 * 7.8 + 16.0).clamp(172.0, 232.0)
    };
    let builder = TableBuilder::new(ui)
        .id_salt(opening.began)
        .striped(true)
        .auto_shrink(false)
        .cell_layout(Layout::left_to_right(Align::Center));
    let builder = order.iter().fold(builder, |table, &i| table.column(Column::exact(width(i)).clip(true)));
    let table = builder.header(64.0, |mut header| {
        for column in order.iter().map(|&i| &preview.columns[i]) {
            header.col(|ui| {
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing = vec2(3.0, 3.0);
                    widgets::line(ui, widgets::title(text::shortened(&column.name, 80)));
                    let distinct =
                        format!("{}{} distinct", text::count(column.distinct), if preview.complete { "" } else { "+" });
                    let remark = column
                        .unsuitable
                        .map(|reason| format!(" It was not guessed to hold labels: {reason}."))
                        .unwrap_or_default();
                    let tooltip =
                        format!("Counted in the first {}.{remark}", text::counted(preview.sampled_rows, "row"));
                    widgets::line(ui, RichText::new(distinct).small().weak()).on_hover_text(tooltip);
                    ui.horizontal(|ui| role_buttons(ui, &column.name, &roles, options));
                });
            });
        }
    });
    table.body(|body| {
        body.rows(ROW_HEIGHT, preview.rows.len(), |mut row| {
            let cells = &preview.rows[row.index()];
            for (cell, column) in order.iter().map(|&i| (&cells[i], &preview.columns[i])) {
                let is_taken = roles.iter().flatten().chain(&options.count).any(|name| *name == column.name);
                // The typeface has no mark for bytes that do not fit the encoding.
                let cell = RichText::new(text::shortened(cell, 120).replace(char::REPLACEMENT_CHARACTER, "?"));
                row.col(|ui| _ = widgets::line(ui, if is_taken { cell } else { cell.weak() }));
            }
        });
    });
}

/// `roles` are the names of the time columns, of the modes and of the kept columns.
fn role_buttons(ui: &mut Ui, name: &String, roles: &[Vec<String>; 3], options: &mut ReadOptions) {
    let tooltips = [
        "When the event happened. Shift-click to add a time of day to a column of dates.",
        "Map this column's labels, and search them for changes. The paper calls such a column a mode",
        "Save this column with the project even if it holds ids or free text, and offer it as a colour for the map",
    ];
    for (role, label) in ["Time", "Labels", "Keep"].into_iter().enumerate() {
        let has_role = roles[role].contains(name);
        let obstacle = match (has_role, roles[role].len()) {
            (false, Dataset::MOST_MODES) if role == 1 => {
                Some("That is as many columns of labels as a log can have. Drop one first")
            }
            _ => None,
        };
        let button = button_unless(ui, obstacle, Button::new(label).selected(has_role));
        if button.accessible_name(format!("{label}: {name}")).on_hover_text(tooltips[role]).clicked() {
            let mut roles = roles.clone();
            roles.iter_mut().for_each(|names| names.retain(|other| other != name));
            if !has_role {
                if role == 0 {
                    roles[0].truncate(usize::from(ui.input(|input| input.modifiers.shift)));
                }
                roles[role].push(name.clone());
            }
            options.count.take_if(|count| count == name && role < 2);
            [options.time, options.modes, options.keep] = roles;
        }
    }
}
