//! "What sets it apart".

use std::sync::Arc;

use eframe::egui::{Id, RichText, ScrollArea, Ui};

use crate::analysis::clusters::Clusters;
use crate::analysis::profile::{Partner, Profile, lift};
use crate::figure::{self, Ink, WeekOf};
use crate::gui::action::Actions;
use crate::gui::job::{Cached, Same};
use crate::gui::plot;
use crate::gui::questions::ProfileOf;
use crate::gui::session::{Choice, Reveal, Session};
use crate::gui::theme::GAP;
use crate::gui::widgets::{self, Row};
use crate::text;
use crate::text::WEEKDAYS;

/// A choice in a mode, and the clusters that it may name.
type Subject = (Option<Same<Clusters>>, usize, Choice);

#[derive(Default)]
pub(super) struct ProfileView {
    /// Whether to profile a selected entity alone, and not its cluster.
    is_of_entity: bool,
    week_of: WeekOf,
    members: Cached<Subject, Arc<[u32]>>,
}

impl ProfileView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        if session.focus.selected == Choice::All {
            ui.weak("Select a cluster, an entity or a lassoed group to see how it differs from the whole log.");
            return;
        }
        let mode = session.focus.mode;
        if session.listed() != session.focus.selected {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                ui.selectable_value(&mut self.is_of_entity, false, "Its cluster");
                let name = text::shortened(&session.name(mode, &session.focus.selected), 18);
                ui.selectable_value(&mut self.is_of_entity, true, format!("{name} alone"));
            });
        }
        let subject = if self.is_of_entity { session.focus.selected.clone() } else { session.listed() };
        let key = (session.clusters(mode).map(Same::of), mode, subject.clone());
        let members = self.members.get(key, || session.members(mode, &subject).into()).clone();
        let profile = &match session.results.get(&ProfileOf { log: Same::of(session.log()), mode, members }) {
            Some(Ok(profile)) => profile,
            Some(Err(error)) => return widgets::problem(ui, error),
            None => return widgets::placeholder(ui, "Counting…"),
        };
        let name = session.name(mode, &subject);
        ScrollArea::vertical().id_salt("profile").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            partners(ui, session, &subject, profile, actions);
            week(ui, &name, profile, &mut self.week_of, actions);
            ui.add_space(GAP / 2.0);
            ui.label(profile.drift());
            plot::show(ui, &figure::trend(&name, profile, session.log().clock), 80.0, actions);
        });
    }
}

fn partners(ui: &mut Ui, session: &Session, subject: &Choice, profile: &Profile, actions: &mut Actions) {
    for (index, mode) in session.log().displayed_modes().filter(|(index, _)| *index != session.focus.mode) {
        let heading = match profile.partners.iter().any(|partner| partner.mode == index) {
            true => format!("Meets more than usual, in {} (times usual, events)", mode.name),
            false => format!("No {} is met clearly more than usual.", mode.name),
        };
        if let Some(entity) = partner_list(ui, session, &heading, index, &profile.partners) {
            actions.push(Reveal::entry(
                session.entry_of([(session.focus.mode, subject.clone()), (index, Choice::one(entity))]),
            ));
        }
    }
}

/// Lists the partners of one mode, and gives the one that was clicked.
pub(super) fn partner_list(
    ui: &mut Ui,
    session: &Session,
    heading: &str,
    mode: usize,
    partners: &[Partner],
) -> Option<u32> {
    let mut clicked = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        widgets::note(ui, heading);
        ui.add_space(2.0);
        for &Partner { entity, events, .. } in partners.iter().filter(|partner| partner.mode == mode) {
            let count = text::counted(events.observed, "event");
            let usual = text::number(events.expected);
            let tooltip = format!("{count} where {usual} would be usual. Click for their timeline.");
            let name = &session.log().modes[mode].labels[entity as usize];
            let dot = session.cluster_of(mode, entity);
            let figures = [(format!("{}×", lift(events)), 34.0), (text::count(events.observed), 52.0)];
            let row = Row { name, dot: dot.map(Ink::Cluster), figures: &figures, ..Row::default() };
            if row.show(ui, Id::unique((heading, entity))).on_hover_text(tooltip).clicked() {
                clicked = Some(entity);
            }
        }
    });
    clicked
}

fn week(ui: &mut Ui, name: &str, profile: &Profile, of: &mut WeekOf, actions: &mut Actions) {
    let Some((figure, rhythm)) = figure::week(name, profile, *of).zip(profile.rhythm()) else { return };
    ui.add_space(GAP / 2.0);
    ui.label(rhythm);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (choice, label) in
            [(WeekOf::Selection, "Its week"), (WeekOf::WholeLog, "The whole log's"), (WeekOf::Difference, "Difference")]
        {
            ui.selectable_value(of, choice, RichText::new(label).size(12.0));
        }
    });
    let shown = plot::show(ui, &figure, 124.0, actions);
    let Some([hour, day]) = shown.hovered_cell() else { return };
    if let Some(cell) = profile.week.get(day).and_then(|hours| hours.get(hour)) {
        let when =
            if profile.week[day].len() > 1 { format!("{} {hour:02}:00", WEEKDAYS[day]) } else { WEEKDAYS[day].into() };
        let events = text::counted(cell.observed, "event");
        let usual = text::number(cell.expected);
        shown.response.on_hover_text_at_pointer(format!("{when}: {events}, where {usual} would be usual"));
    }
}
