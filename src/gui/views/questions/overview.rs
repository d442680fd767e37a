//! The Overview tab: what the log is, and its findings as links.

use eframe::egui::{CursorIcon, Id, Label, Panel, RichText, ScrollArea, Ui};

use super::changes;
use crate::analysis::clusters::Clusters;
use crate::analysis::map::Map;
use crate::counts::Changes;
use crate::figure::{self, Figure, Ink};
use crate::gui::action::Actions;
use crate::gui::job::{Cached, Same};
use crate::gui::questions::{ChangesOf, FollowUpsOf, RhythmOf};
use crate::gui::session::{Choice, Reveal, Session, Tab};
use crate::gui::widgets::{self, Sentence};
use crate::gui::{plot, theme};
use crate::project::overview::{Evidence, Sources, about, columns};

/// A narrower view has room for the sentences alone.
const WIDTH_FOR_MAP: f32 = 820.0;

#[derive(Default)]
pub(crate) struct OverviewView {
    map: Cached<(Same<Map>, Option<Same<Clusters>>), Figure>,
}

impl OverviewView {
    pub fn show(&mut self, ui: &mut Ui, session: &Session, actions: &mut Actions) {
        if let Some(map) = session.map().filter(|map| map.points.len() > 1 && session.project().is_some())
            && ui.available_width() >= WIDTH_FOR_MAP
        {
            let pane = eframe::egui::Frame::new().inner_margin(eframe::egui::Margin { left: 16, ..Default::default() });
            let panel = Panel::right("small map").frame(pane).resizable(false).show_separator_line(false);
            panel.exact_size(ui.available_width() * 0.38).show(ui, |ui| self.small_map(ui, session, map, actions));
        }
        ScrollArea::vertical().id_salt("overview").auto_shrink(false).show(ui, |ui| findings(ui, session, actions));
    }

    fn small_map(&mut self, ui: &mut Ui, session: &Session, map: &std::sync::Arc<Map>, actions: &mut Actions) {
        let clusters = session.clusters(session.focus.mode);
        let figure = self.map.get((Same::of(map), clusters.map(Same::of)), || {
            let mut figure = figure::map(session.shown_mode(), map, clusters.map(|clusters| &**clusters));
            figure.legend.clear();
            figure.x.label.clear();
            figure
        });
        theme::card(ui).show(ui, |ui| {
            widgets::line(ui, widgets::title(&figure.title));
            let shown = plot::show(ui, figure, ui.available_height(), actions);
            let hint = "Labels that lie close together behave alike. Click to explore.";
            if shown.response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(hint).clicked() {
                actions.push(Reveal::tab(Tab::Map));
            }
        });
    }
}

fn findings(ui: &mut Ui, session: &Session, actions: &mut Actions) {
    let log = session.log();
    ui.add_space(theme::GAP / 2.0);
    ui.add(Label::new(RichText::new(about(log)).heading()).wrap());
    ui.weak(columns(log));
    let fit = session.project().map(|project| &project.fit);
    let rhythm = session.results.get(&RhythmOf { log: Same::of(log) });
    let changes = session.results.get(&ChangesOf { data: Same::of(&session.data) });
    let follow_ups = fit.map_or(Some(None), |fit| session.results.get(&FollowUpsOf { fit: Same::of(fit) }).map(Some));
    let modelled = log.displayed_modes().filter(|_| fit.is_some());
    let agreements: Vec<_> = modelled.map(|(mode, _)| Some((mode, session.agreements(mode)?))).collect();
    let agreements: Option<Vec<_>> = agreements.into_iter().collect();
    // Sentences that came one by one would move under the pointer.
    let (Some(rhythm), Some(follow_ups), Some(changes), Some(agreements)) = (rhythm, follow_ups, changes, agreements)
    else {
        ui.weak("Looking for what stands out…");
        return;
    };
    let clusters = log.displayed_modes().filter_map(|(mode, _)| {
        let clusters = &**session.clusters(mode)?;
        Some((mode, clusters, (0..clusters.k()).map(|cluster| session.annotations.name(mode, cluster)).collect()))
    });
    let sources = Sources {
        log,
        fit: fit.map(|fit| &**fit),
        changes: changes.as_deref().ok(),
        clusters: clusters.collect(),
        agreements: agreements.iter().filter_map(|(mode, found)| Some((*mode, found.first()?.clone()))).collect(),
        rhythm: rhythm.as_deref().ok().and_then(Option::as_deref),
        follow_ups: follow_ups.as_ref().and_then(|found| found.as_deref().ok()),
    };
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut last = "";
    for (place, finding) in sources.findings().iter().enumerate() {
        let topic = finding.evidence.topic();
        let tag = (if topic == last { "" } else { topic }, Ink::Muted);
        let sentence = Sentence { tag, text: &finding.sentence, is_selected: false };
        if sentence.show(ui, Id::unique(("finding", place))).clicked() {
            actions.push(reveal(session, sources.changes, finding.evidence));
        }
        last = topic;
    }
    [follow_ups.and_then(Result::err), changes.err()].iter().flatten().for_each(|error| widgets::problem(ui, error));
    if fit.is_none() {
        widgets::awaiting_model(ui, session, "what belongs together, and what tends to follow what");
    }
}

fn reveal(session: &Session, found: Option<&Changes>, evidence: Evidence) -> Reveal {
    let everything = Reveal::choice(session.focus.mode, Choice::All);
    let (tab, reveal) = match evidence {
        Evidence::Change(place) => {
            let change = found.zip(place).map(|(found, place)| &found.changes[place]);
            (Tab::Changes, change.map_or(everything, |change| changes::reveal(session, change)))
        }
        Evidence::Effect => (Tab::Effects, everything),
        Evidence::Rhythm => (Tab::Compare, everything),
        Evidence::Groups(mode) => (Tab::Map, Reveal::choice(mode, Choice::All)),
        Evidence::Agreement(mode) => {
            let look = session.agreements(mode).and_then(|found| Some(session.look_for(found.first()?)));
            (Tab::Map, Reveal { look, ..Reveal::choice(mode, Choice::All) })
        }
        Evidence::FollowUps => (Tab::FollowUps, everything),
        Evidence::Pair(mode, first) => (Tab::FollowUps, Reveal::choice(mode, Choice::one(first))),
        Evidence::Fit => (Tab::Fit, Reveal::default()),
    };
    Reveal { tab: Some(tab), ..reveal }
}
