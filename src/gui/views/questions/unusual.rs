//! The Unusual tab.

use eframe::egui::{Align2, FontId, Rect, ScrollArea, TextStyle, TextWrapMode, Ui, WidgetText, pos2};

use super::answer::Answer;
use super::headings;
use crate::analysis::unusual::{UnusualTime, UnusualTimes};
use crate::events::Selection;
use crate::figure::Ink;
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::session::{Edit, Entry, Session};
use crate::gui::theme::{self, GAP};
use crate::gui::widgets::{self, Row};
use crate::text;
use crate::train::Fit;

const WHEN_WIDTH: f32 = 272.0;
const COUNT_WIDTH: f32 = 60.0;
/// The timeline shows this many of a stretch's lengths on either side of it.
const CONTEXT: f64 = 3.0;

/// Whose unusual times are listed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Scope {
    #[default]
    All,
    Selected,
    Timeline,
}

impl Scope {
    fn entry(self, session: &Session) -> Entry {
        match self {
            Self::All => session.entry_of([]),
            Self::Selected => session.entry_of([(session.mode, session.selected.clone())]),
            Self::Timeline => session.entry.clone(),
        }
    }
}

#[derive(Default)]
pub(crate) struct UnusualView {
    scope: Scope,
    answer: Answer<(Same<Fit>, Selection), Vec<UnusualTimes>>,
    /// The span of the row that was last clicked.
    visited: Option<[f64; 2]>,
}

impl UnusualView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(project) = session.project() else {
            return widgets::placeholder(ui, "Once a model is trained, this lists the days and hours that stand out.");
        };
        self.scope_switch(ui, session);
        let entry = self.scope.entry(session);
        let key = (Same::of(&project.fit), session.selection(&entry));
        let find = |(Same(fit), selection): (Same<Fit>, Selection), progress: &_| {
            UnusualTimes::find(&fit, &selection, progress)
        };
        let Some(lists) = self.answer.or_explain(ui, "Searching…", key, find) else { return };
        if lists.is_empty() {
            return widgets::placeholder(ui, UnusualTimes::TOO_SHORT);
        }
        ScrollArea::vertical().id_salt("unusual").auto_shrink(false).show(ui, |ui| {
            for list in lists.iter() {
                if let Some([start, end]) = self.list(ui, list) {
                    let margin = CONTEXT * (end - start);
                    actions.push(Edit::ShowEntry(entry.clone()));
                    actions.push(Edit::ShowTimes(Some([start - margin, end + margin])));
                    self.visited = Some([start, end]);
                }
                ui.add_space(GAP);
            }
        });
    }

    fn scope_switch(&mut self, ui: &mut Ui, session: &Session) {
        let mut offered = Vec::new();
        let current = self.scope.entry(session);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let room = (ui.available_width() / 18.0) as usize;
            for scope in [Scope::All, Scope::Selected, Scope::Timeline] {
                let entry = scope.entry(session);
                if offered.contains(&entry) {
                    continue;
                }
                let name = session.entry_name(&entry);
                if ui
                    .selectable_label(entry == current, text::shortened(&name, room))
                    .on_hover_text(format!("Search among: {name}"))
                    .clicked()
                {
                    self.scope = scope;
                }
                offered.push(entry);
            }
            if offered.len() == 1 {
                ui.add_space(GAP);
                widgets::note(ui, "Select an entity or a cluster to search its events alone.");
            }
        });
    }

    /// Gives the span of a row that was picked.
    fn list(&self, ui: &mut Ui, list: &UnusualTimes) -> Option<[f64; 2]> {
        ui.horizontal(|ui| {
            ui.label(widgets::title(&list.grain));
            ui.weak(list.summary()).on_hover_text(
                "Far more or fewer events than the background expects, allowing for how much ordinary times vary",
            );
        });
        if list.times.is_empty() {
            return None;
        }
        let rest = (ui.available_width() - WHEN_WIDTH - 2.0 * COUNT_WIDTH).max(0.0);
        let header =
            headings(ui, "When", &[("Events", "", COUNT_WIDTH), ("Expected", "", COUNT_WIDTH), ("", "", rest)]);
        let last_column = |row: Rect| pos2(row.right() - rest + 1.5 * GAP, row.center().y);
        let muted = theme::colour(ui, Ink::Muted);
        ui.painter().text(
            last_column(header),
            Align2::LEFT_CENTER,
            "Accounted for by",
            TextStyle::Small.resolve(ui.style()),
            muted,
        );
        let list_id = ui.scope_id().with(&list.grain);
        let id_of = |place: usize| (place < list.times.len()).then(|| list_id.with(place));
        let row = |ui: &mut Ui, place: usize, time: &UnusualTime| {
            let figures = [
                (text::count(time.observed), COUNT_WIDTH),
                (text::significant(time.expected, 2), COUNT_WIDTH),
                (String::new(), rest),
            ];
            let dot = Some(if time.score > 0.0 { Ink::Warm } else { Ink::Accent });
            let is_selected = self.visited == Some(time.span);
            let row = Row { name: &time.when, dot, figures: &figures, is_selected, is_faint: false };
            let response = row.show(ui, list_id.with(place));
            let names = WidgetText::from(time.accounted_for());
            let galley = names.into_galley(
                ui,
                Some(TextWrapMode::Truncate),
                (rest - 2.0 * GAP).max(0.0),
                FontId::proportional(12.0),
            );
            ui.painter().galley(
                Align2::LEFT_CENTER.anchor_size(last_column(response.rect), galley.size()).min,
                galley,
                muted,
            );
            let size = text::significant(time.score.abs(), 2);
            let way = if time.score > 0.0 { "above" } else { "below" };
            let tooltip = format!(
                "{size} standard deviations {way} the ordinary.\n{}\nClick to see it on the timeline.",
                time.accounted_for()
            );
            widgets::picked(ui, &response.on_hover_text(tooltip), place, id_of)
        };
        let rows = ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            list.times.iter().enumerate().fold(None, |picked, (place, time)| row(ui, place, time).or(picked))
        });
        rows.inner.map(|place| list.times[place].span)
    }
}
