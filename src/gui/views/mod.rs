//! What is on screen. A view owns only what nothing else cares about: its camera, its search text
//! and its caches.

mod clusters;
mod context;
pub(super) mod dialogs;
mod event;
mod flags;
mod import;
mod import_context;
mod import_options;
mod map;
mod map_cards;
mod map_look;
mod marked;
mod members;
mod pairings;
mod picker;
mod profile;
mod questions;
mod settings;
mod standouts;
mod start;
mod status;
mod tabs;
mod timeline;
mod training;

use eframe::egui::{Align, CentralPanel, Layout, Margin, Panel, ScrollArea, Ui, UiBuilder, vec2};

use super::action::Actions;
use super::app::App;
use super::job::Same;
use super::session::{Choice, Edit, Session, Tab};
use super::{commands, theme, widgets};
use crate::events::EventLog;
use crate::figure::Ink;

/// Where the tabs start in the top bar, clear of the menus.
const TABS_FROM: f32 = 256.0;

#[derive(Default)]
pub(crate) struct Views {
    pub(super) map: map::MapView,
    pairings: pairings::PairingsView,
    follow_ups: questions::FollowUpsView,
    unusual: questions::UnusualView,
    changes: questions::ChangesView,
    rows: questions::RowsView,
    newer: questions::NewerView,
    overview: questions::OverviewView,
    contrast: questions::ContrastView,
    /// The events that the views' caches are of.
    log: Option<Same<EventLog>>,
    fit: questions::FitView,
    pub(super) timeline: timeline::TimelineView,
    shows_profile: bool,
    members: members::MembersView,
    profile: profile::ProfileView,
}

impl Views {
    pub(super) fn show(&mut self, ui: &mut Ui, app: &App, actions: &mut Actions) {
        let bar = theme::pane(ui, Ink::Panel).inner_margin(Margin::symmetric(4, 4));
        Panel::top("menus").frame(bar).exact_size(32.0).show(ui, |ui| {
            let mut rest = ui.max_rect().with_min_x(TABS_FROM).translate(vec2(0.0, -2.0));
            commands::menu_bar(ui, app, actions);
            if let Some(session) = app.session.as_ref().filter(|_| app.opening.is_none()) {
                let left = UiBuilder::new().id_salt("tabs").max_rect(rest).layout(Layout::left_to_right(Align::Center));
                let mut row = ui.new_child(left);
                tabs::bar(&mut row, session, app.dialog.is_none(), actions);
                rest.min.x = row.min_rect().right() + theme::GAP;
            }
            let right = UiBuilder::new().id_salt("work").max_rect(rest).layout(Layout::right_to_left(Align::Center));
            status::work(&mut ui.new_child(right), app, actions);
        });
        status::failure(ui, app, actions);
        status::change_on_disk(ui, app, actions);
        match (&app.opening, &app.session) {
            (Some(opening), _) => import::show(ui, opening, actions),
            (None, Some(session)) => self.workspace(ui, session, actions),
            (None, None) => start::show(ui, app, actions),
        }
        status::drop_zone(ui, app);
    }

    fn workspace(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        let log = Some(Same::of(session.log()));
        if self.log != log {
            *self = Self { log, ..Self::default() };
        }
        let side = theme::pane(ui, Ink::Panel);
        let surface = theme::pane(ui, Ink::Surface);
        let [width, height] = ui.available_size().into();
        let left = Panel::left("training").frame(side).default_size((width * 0.19).clamp(248.0, 304.0));
        left.size_range(232.0..=(width * 0.3).max(232.0)).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| training::show(ui, session, actions));
        });
        let right = Panel::right("clusters").frame(side).default_size((width * 0.24).clamp(320.0, 416.0));
        if matches!(session.focus.tab, Tab::Map | Tab::FollowUps | Tab::Compare | Tab::Pairings) {
            right.size_range(288.0..=(width * 0.4).max(288.0)).show(ui, |ui| {
                ui.set_min_size(ui.available_size());
                clusters::show(ui, session, actions);
                if session.project().is_some() {
                    self.selection(ui, session, actions);
                }
            });
        }
        let bottom = Panel::bottom("timeline").frame(surface).resizable(true).default_size((height * 0.33).max(248.0));
        bottom.size_range(200.0..=(height * 0.7).max(200.0)).show(ui, |ui| {
            ui.set_min_size(ui.available_size());
            self.timeline.show(ui, session, actions);
        });
        CentralPanel::no_frame().frame(surface).show(ui, |ui| self.centre(ui, session, actions));
    }

    fn centre(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        tabs::second_row(ui, session, actions);
        match session.focus.tab {
            Tab::Overview => self.overview.show(ui, session, actions),
            Tab::Compare => self.contrast.show(ui, session, actions),
            Tab::Changes => self.changes.show(ui, session, actions),
            Tab::Effects => questions::effects::show(ui, session, actions),
            Tab::Forecast => questions::forecast::show(ui, session, actions),
            Tab::Newer => self.newer.show(ui, session, actions),
            Tab::Map => self.map.show(ui, session, questions::arrows(session), actions),
            Tab::Pairings => self.pairings.show(ui, session, actions),
            Tab::FollowUps => self.map.close_up_with = self.follow_ups.show(ui, session, actions),
            Tab::Unusual => self.unusual.show(ui, session, actions),
            Tab::Rows => self.rows.show(ui, session, actions),
            Tab::Fit => self.fit.show(ui, session, actions),
        }
    }

    /// The members and the profile of what is selected: one above the other if there is room.
    fn selection(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        const PROFILE_HEIGHT: f32 = 480.0;
        ui.separator();
        if ui.available_height() > PROFILE_HEIGHT + 170.0 && session.focus.selected != Choice::All {
            let table = vec2(ui.available_width(), ui.available_height() - PROFILE_HEIGHT);
            ui.allocate_ui(table, |ui| {
                ui.label(widgets::title("Members"));
                self.members.show(ui, session, actions);
            });
            ui.separator();
            ui.label(widgets::title("What sets it apart"));
            return self.profile.show(ui, session, actions);
        }
        ui.horizontal(|ui| {
            for (is_profile, name) in [(false, "Members"), (true, "What sets it apart")] {
                if widgets::tab(ui, self.shows_profile == is_profile, name).clicked() {
                    self.shows_profile = is_profile;
                }
            }
        });
        match self.shows_profile {
            true => self.profile.show(ui, session, actions),
            false => self.members.show(ui, session, actions),
        }
    }
}

/// The choice of the mode that the map and the clusters show.
fn mode_switch(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let width = |most: usize| {
        session.log().modes.iter().map(|mode| 18.0 + 7.5 * mode.name.chars().take(most).count() as f32).sum::<f32>()
    };
    let most = (3..=24).rev().find(|&most| width(most) <= ui.available_width()).unwrap_or(3);
    for (index, mode) in session.log().displayed_modes() {
        let name = crate::text::shortened(&mode.name, most);
        let tooltip = format!("{}: {}", mode.name, crate::text::counted(mode.labels.len(), "entity"));
        if ui.selectable_label(index == session.focus.mode, name).on_hover_text(tooltip).clicked() {
            actions.push(Edit::ShowMode(index));
        }
    }
}
