//! The Unusual tab.

use eframe::egui::{Id, ScrollArea, Ui};

use super::answer::wait_for;
use super::changes;
use crate::counts::UnusualTimes;
use crate::figure::Ink;
use crate::gui::action::Actions;
use crate::gui::job::Same;
use crate::gui::questions::UnusualIn;
use crate::gui::session::{Entry, Reveal, Session};
use crate::gui::table::{Column, Line, Table};
use crate::gui::theme::GAP;
use crate::gui::widgets;
use crate::text;

const COLUMNS: [Column; 4] = [
    Column::text("When").width(260.0),
    Column::figure("Events", 48.0),
    Column::figure("Expected", 52.0),
    Column::text("Accounted for by"),
];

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
            Self::Selected => session.entry_of([(session.focus.mode, session.focus.selected.clone())]),
            Self::Timeline => session.focus.entry.clone(),
        }
    }
}

#[derive(Default)]
pub(crate) struct UnusualView {
    scope: Scope,
}

impl UnusualView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let Some(found) = changes::found(ui, session) else { return };
        self.scope_switch(ui, session);
        let entry = self.scope.entry(session);
        let question =
            UnusualIn { log: Same::of(session.log()), changes: Same::of(&found), selection: session.selection(&entry) };
        let Some(lists) = wait_for(ui, session, "Searching…", &question) else { return };
        if lists.is_empty() {
            return widgets::placeholder(ui, UnusualTimes::TOO_SHORT);
        }
        ScrollArea::vertical().id_salt("unusual").auto_shrink(false).show(ui, |ui| {
            for list in lists.iter() {
                if let Some(span) = show_list(ui, session, list) {
                    actions.push(Reveal { span: Some(span), ..Reveal::entry(entry.clone()) });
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
}

/// Gives the span of a row that was picked.
fn show_list(ui: &mut Ui, session: &Session, list: &UnusualTimes) -> Option<[f64; 2]> {
    ui.horizontal(|ui| {
        ui.label(widgets::title(&list.grain));
        ui.weak(list.summary())
            .on_hover_text("Far more or fewer events than usual, allowing for how much ordinary times vary");
    });
    if list.times.is_empty() {
        return None;
    }
    let line = |row: usize| {
        let time = &list.times[row];
        let size = text::significant(time.score.abs(), 2);
        let way = if time.score > 0.0 { "above" } else { "below" };
        let names = time.accounted_for();
        Line {
            tooltip: format!(
                "{size} standard deviations of chance {way} the usual.\n{names}\nClick to see it on the timeline."
            ),
            cells: vec![time.when.clone(), text::count(time.observed), text::significant(time.expected, 2), names],
            dot: Some(if time.score > 0.0 { Ink::Warm } else { Ink::Accent }),
            is_selected: session.focus.marked == Some(time.span),
            is_faint: false,
        }
    };
    let table = Table::new(Id::unique(("unusual", &list.grain)), &COLUMNS, list.times.len()).at_full_height();
    table.show(ui, line).map(|row| list.times[row].span)
}
