//! What changed, when and for whom.

mod change;
mod grouping;
mod summer_time;
pub(crate) mod wording;

pub(crate) use self::change::Strip;
pub use self::change::{Change, ChangeKind, Changes, Effect, Label, Rename};
pub(crate) use self::summer_time::is_clock_change;
use crate::error::{Error, ErrorKind, Result};
use crate::events::{EventLog, Selection};
use crate::message::{Face, Setting, phrase};
use crate::model::{History, Influence};
use crate::progress::Progress;
use crate::text;
use crate::train::{Fit, Model};

/// With so many changes of the whole log, the user is told how to read them.
const RESTLESS: usize = 20;
/// The standard errors on each side of a 90% range.
const NINETY_PERCENT: f64 = 1.645;

impl Label {
    pub(crate) fn of(log: &EventLog, place: (usize, u32)) -> Self {
        let mode = &log.modes[place.0];
        Self { mode: mode.name.clone(), label: mode.labels[place.1 as usize].clone(), place }
    }
}

impl Change {
    /// Whether it is of the whole log, or names a selected entity.
    pub(crate) fn concerns(&self, selection: &Selection) -> bool {
        concerns(self, selection)
    }

    /// What happened, in a word.
    pub(crate) fn word(&self) -> &'static str {
        let rises = self.after_per_day > self.before_per_day;
        let is_long = self.end.is_some_and(|end| end.seconds() - self.start.seconds() > text::WEEK);
        match self.kind {
            ChangeKind::Step if rises => "Rise",
            ChangeKind::Step => "Fall",
            ChangeKind::Episode if rises && is_long => "Spell",
            ChangeKind::Episode if rises => "Burst",
            ChangeKind::Episode => "Lull",
            ChangeKind::Drift => "Drift",
            ChangeKind::Gap => "Gap",
            ChangeKind::Start => "Start",
            ChangeKind::Stop => "Stop",
        }
    }
}

impl Changes {
    /// The changes of the whole log, and those that name a selected entity.
    pub(crate) fn find(fit: &Fit, selection: &Selection, progress: &Progress) -> Result<Self> {
        let history = fit.model.history().ok_or_else(|| no_history(fit))?;
        let mut changes = grouping::changes(fit, history, progress)?;
        changes.retain(|change| change.concerns(selection));
        let summary = match changes.len() {
            0 => "No change stands out from chance.".into(),
            1 => "1 change.".into(),
            count => format!("{}, the weightiest first.", text::counted(count, "change")),
        };
        let notes = hours_moved(fit, history).into_iter().chain(never_steady(&changes)).collect();
        Ok(Self { changes, effects: Effect::all(fit), summary, notes })
    }
}

fn no_history(fit: &Fit) -> Error {
    match fit.settings.model {
        Model::Extended => Error::of(
            ErrorKind::Model,
            "This project was stopped early or fitted by an earlier release, so no changes were looked for.",
        )
        .with_remedy("Fit its log again."),
        model => Error::of(
            ErrorKind::Model,
            format!("{} takes the rates to stand still, so it finds no changes.", model.title()),
        )
        .with_remedy(phrase!["Fit with ", Setting::Model.to("extended"), "."]),
    }
}

fn concerns(change: &Change, selection: &Selection) -> bool {
    let is_selected = |label: &Label| selection.has(label.place.0, label.place.1);
    let is_chosen = |label: &Label| !selection.has_all_of(label.place.0) && is_selected(label);
    match change.is_entry {
        true => change.entities.iter().all(is_selected),
        false => selection.is_all() || change.entities.is_empty() || change.entities.iter().any(is_chosen),
    }
}

fn never_steady(changes: &[Change]) -> Option<String> {
    let moves = changes.iter().filter(|change| change.entities.is_empty()).count();
    (moves >= RESTLESS).then(|| {
        format!(
            "The whole log moves {moves} times, so it has no one usual level. Each change is measured against the time \
             around it, and some lie within others."
        )
    })
}

fn hours_moved(fit: &Fit, history: &History) -> Option<String> {
    let scale = fit.events.scale;
    let dates: Vec<String> = history
        .hours_moved
        .iter()
        .take(4)
        .map(|&time| scale.clock.moment(scale.to_recorded(time), text::DAY))
        .collect();
    let statement = format!(
        "The daily hours move by one hour around {}, as they do with summer time in a log that is kept in UTC. ",
        wording::listed(&dates)
    );
    let note = phrase![statement, "If so, give the local time zone", Setting::TimeZone.aside(), "."];
    (!dates.is_empty()).then(|| note.worded(Face::CommandLine))
}

impl Effect {
    /// The clearest first.
    pub(crate) fn all(fit: &Fit) -> Vec<Self> {
        let mut influences: Vec<&Influence> =
            fit.model.history().iter().flat_map(|history| &history.influences).collect();
        let clarity = |influence: &Influence| influence.log_ratio.abs() / influence.error.max(1e-9);
        influences.sort_by(|a, b| clarity(b).total_cmp(&clarity(a)));
        let effect = |influence: &Influence| {
            let [low, ratio, high] = [-NINETY_PERCENT, 0.0, NINETY_PERCENT]
                .map(|errors| (influence.log_ratio + errors * influence.error).exp());
            let felt_most_by = influence.felt_most_by.iter().map(|&place| Label::of(&fit.log, place)).collect();
            let effect = Self { name: influence.name.clone(), ratio, low, high, felt_most_by, summary: String::new() };
            Self { summary: wording::of_effect(&effect, influence.cause), ..effect }
        };
        influences.into_iter().map(effect).collect()
    }
}

/// The level of the whole log, and then those of at most `most` entities, in the order in which the changes name them.
pub(crate) fn strips(fit: &Fit, changes: &Changes, most: usize) -> Vec<Strip> {
    let Some(history) = fit.model.history() else { return Vec::new() };
    let mut rows = vec![None];
    let named = changes
        .changes
        .iter()
        .filter(|change| !change.is_entry)
        .flat_map(|change| change.entities.iter().chain(&change.led_by));
    for row in named.map(|label| Some(label.place)) {
        if rows.len() <= most && !rows.contains(&row) {
            rows.push(row);
        }
    }
    let events = &fit.events;
    let strip = |entity: Option<(usize, u32)>| {
        let level = history.level_with_bursts(entity);
        let pieces = events.schema.observed([events.start(), events.end()]).flat_map(|span| level.pieces(span));
        Strip {
            entity,
            pieces: pieces.map(|(span, level)| (span.map(|time| events.scale.to_recorded(time)), level)).collect(),
        }
    };
    rows.into_iter().map(strip).collect()
}
