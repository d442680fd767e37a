//! The controls for what the user knows besides the rows: outages, paired modes, holidays and series.

use eframe::egui::{CollapsingHeader, Grid, Ui};

use super::import_options::{WIDTH, choice_or, optional, row};
use crate::gui::action::{Action, Actions};
use crate::gui::files::Purpose;
use crate::gui::opening::Opening;
use crate::gui::widgets;
use eventlens::ReadOptions;
use eventlens::text;

pub(super) fn show(ui: &mut Ui, opening: &Opening, options: &mut ReadOptions, actions: &mut Actions) {
    let is_used = !(options.exclude.is_empty() && options.same.is_empty() && options.series.is_empty())
        || options.holidays.is_some();
    CollapsingHeader::new(widgets::title("What else you know")).default_open(is_used).show(ui, |ui| {
        Grid::new("context").min_col_width(96.0).show(ui, |ui| {
            row(
                ui,
                "Not observed",
                "A span such as an outage. Its rows are left out, and it is no lull",
                |ui, name| {
                    ui.vertical(|ui| {
                        options.exclude.retain(|span| !is_removed(ui, span));
                        let typed = widgets::committed_input(ui, name, "", "2024-03-02..2024-03-09", WIDTH);
                        options.exclude.extend(typed);
                    });
                },
            );
            row(
                ui,
                "Same labels",
                "Two columns that draw on one set of labels, such as senders and receivers",
                |ui, name| {
                    same(ui, name, opening, options);
                },
            );
            row(
                ui,
                "Holidays",
                "A country or region, such as US or DE-BY, or a file of dates with names",
                |ui, name| {
                    ui.vertical(|ui| {
                        optional(ui, name, "such as US or DE-BY", &mut options.holidays);
                        if ui.button("Holidays from a file…").clicked() {
                            actions.push(Action::Browse(Purpose::Holidays));
                        }
                    });
                },
            );
            row(ui, "Series", "A table of a time and columns of numbers, such as the weather", |ui, _| {
                ui.vertical(|ui| {
                    options
                        .series
                        .retain(|file| !is_removed(ui, &file.file_name().unwrap_or_default().to_string_lossy()));
                    if ui.button("Add a series…").clicked() {
                        actions.push(Action::Browse(Purpose::Series));
                    }
                });
            });
            if !options.series.is_empty() {
                row(ui, "Series time", "The column of times in the series", |ui, name| {
                    optional(ui, name, "Automatic", &mut options.series_time);
                });
            }
        });
    });
}

fn is_removed(ui: &mut Ui, item: &str) -> bool {
    ui.button(format!("{}  ×", text::shortened(item, 24))).on_hover_text(format!("Remove {item}")).clicked()
}

fn same(ui: &mut Ui, name: &str, opening: &Opening, options: &mut ReadOptions) {
    let guessed = opening
        .data()
        .map(|data| &data.dataset.options().modes)
        .or(opening.preview.as_ref().map(|preview| &preview.modes));
    let modes = guessed.map_or(&[][..], Vec::as_slice);
    let pairs = (0..modes.len())
        .flat_map(|first| modes[first + 1..].iter().map(move |second| vec![modes[first].clone(), second.clone()]));
    let mut pairs: Vec<(String, Vec<String>)> = pairs.map(|pair| (pair.join(" and "), pair)).collect();
    pairs.insert(0, ("None".into(), vec!["none".into()]));
    let choices: Vec<_> = pairs.iter().map(|(label, pair)| (pair.clone(), label.as_str())).collect();
    let mut chosen = Some(options.same.clone()).filter(|same| !same.is_empty());
    choice_or(ui, name, "Automatic", &mut chosen, &choices);
    options.same = chosen.unwrap_or_default();
}
