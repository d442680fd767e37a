//! What the user is looking at.

use std::path::PathBuf;

use eventlens::explore::{Baseline, Look, Pick, Selection};
use eventlens::{Length, Measure};
use serde::{Deserialize, Serialize};

use crate::gui::data::Data;
use crate::gui::job::Same;

/// The views that share the centre of the window.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Tab {
    #[default]
    Overview,
    Changes,
    Effects,
    Why,
    Rows,
    Map,
    FollowUps,
    Forecast,
    Newer,
    Fit,
}

/// What all views share. Times are [seconds](eventlens::Time::seconds).
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Focus {
    pub tab: Tab,
    pub selection: Selection,
    pub measure: Measure,
    /// The mode that the map and the clusters show.
    pub mode: usize,
    pub look: Look,
    /// Selections that stay on the timeline, and that others can be set against.
    pub pins: Vec<Selection>,
    /// The range of the timeline; `None` is the whole period.
    pub times: Option<[f64; 2]>,
    /// The event whose card is open, as a place among the log's events.
    pub event: Option<usize>,
    /// How far ahead to forecast, once the user has chosen.
    pub horizon: Option<Length>,
    /// The files of newer events that are checked. Choosing the same files again reads them again.
    pub newer: Option<Same<Vec<PathBuf>>>,
}

/// The part of the focus that is saved with a project.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct View {
    tab: Tab,
    mode: String,
    look: Look,
    /// Its kind, and its column or its test.
    measure: (String, String),
}

impl Focus {
    pub(super) fn new(data: &Data) -> Self {
        Self { mode: data.mode_named(data.dataset.leading_mode()).unwrap_or(0), ..Self::default() }
    }

    /// For [`Project::set_view`](eventlens::Project::set_view).
    pub fn view(&self, data: &Data) -> String {
        let measure = match &self.measure {
            Measure::Sum(column) => ("sum".into(), column.clone()),
            Measure::Mean(column) => ("mean".into(), column.clone()),
            Measure::Share(test) => ("share".into(), test.clone()),
            _ => Default::default(),
        };
        let view = View { tab: self.tab, mode: data.modes[self.mode].name.clone(), look: self.look, measure };
        serde_json::to_string(&view).unwrap_or_default()
    }

    pub(super) fn restore(&mut self, view: &str, data: &Data) {
        let View { tab, mode, look, measure: (kind, of) } = serde_json::from_str(view).unwrap_or_default();
        (self.tab, self.look, self.mode) = (tab, look, data.mode_named(&mode).unwrap_or(self.mode));
        self.measure = match kind.as_str() {
            "sum" => Measure::Sum(of),
            "mean" => Measure::Mean(of),
            "share" => Measure::Share(of),
            _ => Measure::Events,
        };
    }

    /// The selection and the pinned ones.
    pub(super) fn selections(&mut self) -> impl Iterator<Item = &mut Selection> {
        self.pins.iter_mut().chain([&mut self.selection])
    }

    /// Takes away all that has a meaning only in the present clusters. A pin keeps its labels.
    pub(super) fn leave_model(&mut self) {
        self.event = None;
        self.selection.picks.retain(|pick| !matches!(pick, Pick::Labels { cluster: Some(_), .. }));
        for pick in self.selections().flat_map(|selection| &mut selection.picks) {
            if let Pick::Labels { cluster, .. } = pick {
                *cluster = None;
            }
        }
    }

    /// Keeps of the selection what still means something among other events.
    pub(super) fn carry_over(&mut self, data: &Data) {
        self.newer = None;
        for selection in self.selections() {
            (selection.span, selection.against) = (None, Baseline::Usual);
            let carried = |pick: &Pick| {
                let Pick::Labels { column, labels, .. } = pick else { return None };
                let Some(mode) = data.mode_named(column) else { return Some(pick.clone()) };
                let left: Vec<&String> = data.labels(mode).iter().filter(|&label| labels.contains(label)).collect();
                // All of a column's labels are no choice among them.
                (1..data.labels(mode).len()).contains(&left.len()).then(|| Pick::labels(column, left))
            };
            selection.picks = selection.picks.iter().filter_map(carried).collect();
        }
        self.pins.retain(|pin| !pin.is_all());
    }
}
