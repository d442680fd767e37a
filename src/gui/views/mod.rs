//! What is on screen. A view owns only what nothing else cares about: its camera, its search text
//! and its caches.

mod answer;
mod changes;
mod clusters;
mod comparison;
mod context;
pub(super) mod dialogs;
mod effects;
mod event;
mod fit;
mod follow_ups;
mod forecast;
mod import;
mod import_context;
mod import_options;
mod map;
mod map_card;
mod map_look;
mod marked;
mod measure;
mod members;
mod newer;
mod overview;
mod rows;
mod search;
mod settings;
mod start;
mod status;
mod tabs;
mod timeline;
mod trail;
mod training;
mod why;

use eframe::egui::{Align, CentralPanel, Layout, Margin, Panel, ScrollArea, Ui, UiBuilder, vec2};
use eventlens::explore::Explorer;
use eventlens::figure::Ink;
use eventlens::{Measure, text};

use super::action::Actions;
use super::app::App;
use super::data::Data;
use super::job::Same;
use super::session::{Edit, Session, Tab};
use super::{commands, theme, widgets};

/// Where the tabs start in the top bar, clear of the menus.
const TABS_FROM: f32 = 256.0;

#[derive(Default)]
pub(crate) struct Views {
    /// The events that the views' caches are of.
    data: Option<Same<Data>>,
    /// Whether the user has unfolded the side panel. It also shows while a model trains.
    shows_panel: bool,
    pub(super) search: search::Search,
    measure: measure::MeasureMenu,
    changes: changes::ChangesView,
    why: why::WhyView,
    rows: rows::RowsView,
    pub(super) map: map::MapView,
    clusters: clusters::ClustersView,
    follow_ups: follow_ups::FollowUpsView,
    newer: newer::NewerView,
    fit: fit::FitView,
    pub(super) timeline: timeline::TimelineView,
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
            let mut right = ui.new_child(right);
            if let Some(session) = app.session.as_ref().filter(|_| app.opening.is_none()) {
                training::bar_buttons(&mut right, session, &mut self.shows_panel, actions);
            }
            status::work(&mut right, app, actions);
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
        let data = Some(Same::of(&session.data));
        if self.data != data {
            *self = Self { data, ..Self::default() };
        }
        let (side, surface) = (theme::pane(ui, Ink::Panel), theme::pane(ui, Ink::Surface));
        let [width, height] = ui.available_size().into();
        let tab = session.focus.tab;
        let has_the_stage = session.run.is_some() && tab == Tab::Map;
        self.shows_panel &= session.run.is_none();
        if self.shows_panel || session.run.is_some() {
            let size = if has_the_stage { (width * 0.34).clamp(320.0, 560.0) } else { 272.0 };
            Panel::left("training").frame(side).resizable(false).exact_size(size).show(ui, |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| training::panel(ui, session, actions));
            });
        }
        let answer = session.explorer();
        let explorer = answer.as_ref().and_then(|answer| answer.as_ref().ok());
        if !has_the_stage {
            Panel::top("selection").frame(surface.inner_margin(Margin::symmetric(12, 6))).show(ui, |ui| {
                let mut found = Actions::default();
                let search =
                    |ui: &mut Ui| self.map.wants_close_up |= self.search.show(ui, session, explorer, &mut found);
                widgets::split_row(ui, search, |ui| {
                    self.measure.show(ui, session, actions);
                    trail::show(ui, session, actions);
                });
                actions.0.extend(found.0);
            });
        }
        if tab == Tab::Map && session.project().is_some() {
            let right = Panel::right("clusters").frame(side).default_size((width * 0.27).clamp(336.0, 440.0));
            right.size_range(288.0..=(width * 0.4).max(288.0)).show(ui, |ui| {
                ui.set_min_size(ui.available_size());
                self.clusters.show(ui, session, actions);
            });
        }
        if !has_the_stage
            && matches!(tab, Tab::Changes | Tab::Effects | Tab::Why | Tab::Rows | Tab::Map | Tab::FollowUps)
        {
            let bottom =
                Panel::bottom("timeline").frame(surface).resizable(true).default_size((height * 0.26).max(184.0));
            bottom.size_range(152.0..=(height * 0.7).max(152.0)).show(ui, |ui| {
                ui.set_min_size(ui.available_size());
                explorer.into_iter().for_each(|explorer| self.timeline.show(ui, session, explorer, actions));
            });
        }
        CentralPanel::no_frame().frame(surface).show(ui, |ui| match (tab, &answer) {
            (Tab::Map, _) => self.map.show(ui, session, actions),
            (Tab::FollowUps, _) => self.map.close_up_with = self.follow_ups.show(ui, session, actions),
            (Tab::Fit, _) => self.fit.show(ui, session, actions),
            (_, None) => widgets::placeholder(ui, "Counting…"),
            (_, Some(Ok(explorer))) => self.counted(ui, session, explorer, actions),
            (_, Some(Err(error))) => {
                widgets::problem(ui, error);
                if ui.add(widgets::secondary("Count events")).clicked() {
                    actions.push(Edit::Measure(Measure::Events));
                }
            }
        });
    }

    /// The views that need no model.
    fn counted(&mut self, ui: &mut Ui, session: &Session, explorer: &Same<Explorer>, actions: &mut Actions) {
        tabs::second_row(ui, session, actions);
        match session.focus.tab {
            Tab::Changes => self.changes.show(ui, session, explorer, actions),
            Tab::Effects => effects::show(ui, session, explorer, actions),
            Tab::Why => self.why.show(ui, session, explorer, actions),
            Tab::Rows => self.rows.show(ui, session, explorer, actions),
            Tab::Forecast => forecast::show(ui, session, explorer, actions),
            Tab::Newer => self.newer.show(ui, session, explorer, actions),
            _ => overview::show(ui, session, explorer, actions),
        }
    }
}

/// The choice of the mode that the map and the clusters show.
fn mode_switch(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let modes = &session.data.modes;
    let width =
        |most: usize| modes.iter().map(|mode| 18.0 + 7.5 * mode.name.chars().take(most).count() as f32).sum::<f32>();
    let most = (3..=24).rev().find(|&most| width(most) <= ui.available_width()).unwrap_or(3);
    for (index, mode) in modes.iter().enumerate() {
        let tooltip = format!("{}: {}", mode.name, text::counted(mode.order.len(), "label"));
        if ui
            .selectable_label(index == session.focus.mode, text::shortened(&mode.name, most))
            .on_hover_text(tooltip)
            .clicked()
        {
            actions.push(Edit::ShowMode(index));
        }
    }
}
