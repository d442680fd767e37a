//! The Why view: the selection's drivers as sentences, and ranked bars for every column.

use std::collections::BTreeMap;
use std::sync::Arc;

use eframe::egui::{
    Align2, ComboBox, CursorIcon, FontId, Frame, Id, Label, Margin, Panel, Rect, RichText, Role, ScrollArea, Sense,
    TextWrapMode, Ui, WidgetInfo, WidgetText, pos2, vec2,
};
use eventlens::explore::{Bar, Bars, Baseline, Contrast, Explanation, Explorer, Pick, Selection};
use eventlens::figure::Ink;
use eventlens::text;

use super::answer::wait_for;
use crate::gui::action::{Action, Actions};
use crate::gui::commands::Command;
use crate::gui::job::Same;
use crate::gui::questions::{ContrastOf, ExplanationOf};
use crate::gui::session::{Edit, Session};
use crate::gui::theme;
use crate::gui::widgets::{self, Sentence};

const FIRST_BARS: usize = 7;
const MORE_BARS: usize = 20;
const BAR_HEIGHT: f32 = 21.0;
const LEAST_CARD_WIDTH: f32 = 380.0;

#[derive(Default)]
pub(super) struct WhyView {
    /// Stays while the next is counted, so that the bars do not flicker.
    contrast: Option<Arc<Contrast>>,
    /// By column, how many bars the user has asked for beyond the first.
    more: BTreeMap<String, usize>,
}

impl WhyView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
        let selection = &session.focus.selection;
        let question = ContrastOf { explorer: explorer.clone(), selection: selection.clone() };
        self.contrast = session.results.get(&question).and_then(Result::ok).or(self.contrast.take());
        // The sentences take longer than the bars, so they have a place of their own, where they move nothing.
        let pane = Frame::new().inner_margin(Margin { right: 16, ..Margin::ZERO });
        let panel = Panel::left("drivers").frame(pane).resizable(false).show_separator_line(false);
        panel.exact_size((ui.available_width() * 0.32).clamp(280.0, 480.0)).show(ui, |ui| {
            ScrollArea::vertical()
                .id_salt("drivers")
                .auto_shrink(false)
                .show(ui, |ui| sentences(ui, session, explorer, actions));
        });
        let Some(contrast) = self.contrast.clone() else { return };
        let against = |ui: &mut Ui| baseline_menu(ui, session, &contrast, actions);
        widgets::split_row(ui, against, |ui| {
            if let Some(baseline) = &contrast.baseline {
                widgets::key(ui, "selected", Ink::Accent);
                widgets::key(ui, &text::shortened(baseline, 28), Ink::Muted.faded(0.5));
            }
            widgets::line(
                ui,
                RichText::new(format!("Bars are {}. Click one to narrow.", contrast.caption)).small().weak(),
            );
        });
        // Another selection starts at the top, with its own strongest columns.
        let area = ScrollArea::vertical()
            .id_salt(("bars", selection.picks.len(), selection.span.is_some()))
            .auto_shrink(false);
        let height = ui.available_height();
        area.show(ui, |ui| {
            let across = ((ui.available_width() / LEAST_CARD_WIDTH) as usize).clamp(1, 4);
            // A few columns have room for longer lists.
            let room = ((height - 44.0) / BAR_HEIGHT) as usize;
            let first = if contrast.columns.len() <= across { room.max(FIRST_BARS) } else { FIRST_BARS };
            ui.columns(across, |places| {
                // Each card goes under the shortest pile, by its first length, so that "More" moves none aside.
                let mut piles = vec![0; across];
                for column in &contrast.columns {
                    let place = (0..across).min_by_key(|&place| piles[place]).unwrap_or(0);
                    piles[place] += 2 + column.bars.len().min(first);
                    self.card(&mut places[place], column, first, actions);
                }
            });
        });
    }

    fn card(&mut self, ui: &mut Ui, column: &Bars, first: usize, actions: &mut Actions) {
        let more = self.more.entry(column.column.clone()).or_default();
        let bars = &column.bars[..column.bars.len().min(first + *more)];
        theme::card(ui).inner_margin(Margin::symmetric(6, 6)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing.y = 0.0;
            let count = |ui: &mut Ui| {
                ui.add_space(6.0);
                let is_cut = bars.len() < column.bars.len();
                if (is_cut || *more > 0)
                    && ui.link(RichText::new(if is_cut { "More" } else { "Fewer" }).small()).clicked()
                {
                    *more = if is_cut { *more + MORE_BARS } else { 0 };
                }
                ui.label(RichText::new(text::counted(column.labels, "label")).small().weak());
            };
            widgets::split_row(ui, count, |ui| {
                ui.add_space(6.0);
                widgets::line(ui, widgets::title(&column.column));
            });
            let values = || bars.iter().flat_map(|bar| [bar.selected, bar.baseline]).flatten();
            let range = [values().fold(0.0, f64::min), values().fold(f64::MIN_POSITIVE, f64::max)];
            let longest =
                |text: fn(&Bar) -> &str| bars.iter().map(|bar| text(bar).chars().count()).max().unwrap_or(0) as f32;
            let figures = 6.6 * longest(|bar| &bar.text) + 12.0;
            let names = (7.8 * longest(|bar| &bar.label) + 12.0)
                .clamp(64.0, (ui.available_width() - figures - 112.0).max(64.0));
            for bar in bars {
                if row(ui, &column.column, bar, range, [names, figures]) {
                    actions.push(Edit::Narrow(vec![Pick::label(&column.column, &bar.label)]));
                }
            }
        });
    }
}

/// A label, its two bars and its figures, of which the first and the last have a width. Says whether it was clicked.
fn row(ui: &mut Ui, column: &str, bar: &Bar, [low, high]: [f64; 2], [names, figures]: [f32; 2]) -> bool {
    let name = if bar.label.is_empty() { "(blank)".into() } else { text::shortened(&bar.label, 200) };
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), BAR_HEIGHT));
    let response = ui.interact(rect, Id::unique(("bar", column, &bar.label)), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::ListItem, true, format!("{name} in {column}: {}", bar.text)));
    widgets::backdrop(ui, &response, false);
    let inner = rect.shrink2(vec2(6.0, 0.0));
    let galley = WidgetText::from(name.as_str()).into_galley(
        ui,
        Some(TextWrapMode::Truncate),
        names - 8.0,
        FontId::proportional(12.5),
    );
    let painter = ui.painter();
    painter.galley(pos2(inner.left(), inner.center().y - galley.size().y / 2.0), galley, theme::colour(ui, Ink::Text));
    painter.text(
        inner.right_center(),
        Align2::RIGHT_CENTER,
        &bar.text,
        FontId::proportional(12.0),
        theme::colour(ui, Ink::Muted),
    );
    let [left, right] = [inner.left() + names, inner.right() - figures];
    let place = |value: f64| left + (right - left).max(0.0) * ((value - low) / (high - low)) as f32;
    let (top, has_baseline) = (inner.center().y - 6.5, bar.text.contains(" vs "));
    let sides = [
        (bar.selected, if has_baseline { [0.0, 8.0] } else { [1.5, 11.5] }, Ink::Accent.faded(0.85)),
        (bar.baseline, [9.0, 13.0], Ink::Muted.faded(0.5)),
    ];
    for (value, [from, to], paint) in sides {
        if let Some(value) = value.filter(|&value| value != 0.0) {
            let [start, end] = [place(value.min(0.0)), place(value.max(0.0))];
            painter.rect_filled(
                Rect::from_x_y_ranges(start..=end.max(start + 1.0), top + from..=top + to),
                1.5,
                theme::colour(ui, paint),
            );
        }
    }
    let tooltip = |ui: &mut Ui| {
        ui.label(widgets::title(&name));
        ui.label(format!("{} selected events. Click to narrow to them.", text::number(bar.events)));
    };
    response.on_hover_cursor(CursorIcon::PointingHand).on_hover_ui(tooltip).clicked()
}

fn sentences(ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
    let selection = &session.focus.selection;
    let question = ExplanationOf { explorer: explorer.clone(), selection: selection.clone() };
    let found = wait_for(ui, session, "Looking for drivers…", &question);
    if let Some(found) = &found {
        ui.add(Label::new(RichText::new(&found.summary).font(theme::bold(13.5))).wrap());
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (place, driver) in found.drivers.iter().enumerate() {
                let tag = (place + 1).to_string();
                let sentence = Sentence { tag: (&tag, Ink::Muted), text: &driver.summary, is_selected: false };
                if sentence
                    .show(ui, Id::unique(("driver", place)))
                    .on_hover_text("Click to narrow to these rows")
                    .clicked()
                {
                    actions.push(Edit::Narrow(driver.picks.clone()));
                }
            }
        });
        found.notes.iter().for_each(|note| _ = widgets::note(ui, note));
    }
    if selection.is_all() {
        ui.weak("The bars rank the labels of every column. Click one, or drag over the timeline, to see what sets those rows apart.");
        return;
    }
    ui.horizontal_wrapped(|ui| {
        for (name, command) in [("Read the rows", Command::ShowRows), ("Export report…", Command::ExportReport)] {
            if found.is_some() && ui.button(name).on_hover_text(command.tooltip()).clicked() {
                actions.push(command);
            }
        }
        if let Some(found) = found.filter(|_| ui.button("Copy").on_hover_text("Copy these sentences").clicked()) {
            actions.push(Action::Copy { text: as_text(&found), what: "the sentences".into() });
        }
    });
}

fn as_text(found: &Explanation) -> String {
    let drivers = found.drivers.iter().map(|driver| format!("- {}", driver.summary));
    [found.summary.clone()].into_iter().chain(drivers).chain(found.notes.clone()).collect::<Vec<_>>().join("\n")
}

fn baseline_menu(ui: &mut Ui, session: &Session, contrast: &Contrast, actions: &mut Actions) {
    let (selection, Some(now)) = (&session.focus.selection, &contrast.baseline) else { return };
    let mut choices = match (selection.span, selection.picks.is_empty()) {
        (None, _) => vec![("The other rows".to_owned(), Baseline::Usual)],
        (Some(_), has_no_picks) => vec![
            ("What is usual for that time".into(), Baseline::Usual),
            ("The time just before".into(), Baseline::Before),
            (
                if has_no_picks { "The rest of the time" } else { "The other rows at that time" }.into(),
                Baseline::Others,
            ),
        ],
    };
    let pinned =
        |pin: &Selection| (text::shortened(&pin.name(session.data.clock), 48), Baseline::Selection(pin.clone().into()));
    choices.extend(session.focus.pins.iter().map(pinned));
    let menu =
        ComboBox::from_id_salt("baseline").width(0.0).selected_text(format!("Against {}", text::shortened(now, 24)));
    let menu = menu.show_ui(ui, |ui| {
        for (name, against) in choices {
            if ui.selectable_label(selection.against == against, name).clicked() {
                actions.push(Edit::Select(Selection { against, ..selection.clone() }));
            }
        }
        widgets::note(ui, "Pin a selection on the timeline to set others against it.");
    });
    menu.response.accessible_name("Baseline");
}
