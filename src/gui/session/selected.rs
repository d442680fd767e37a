//! What the selection comes to in the shown mode, and the commands that act on it.

use std::collections::BTreeSet;
use std::sync::Arc;

use eventlens::explore::{Pick, Selection};

use super::{Edit, Session, Tab};
use crate::gui::amendment::Amendment;
use crate::gui::commands::Command;
use crate::gui::job::Same;

/// Each merged label is a pass over the events, and a line in the command that makes them again.
const MOST_MERGED: usize = 50;

/// The numbers of the shown mode's labels that are picked, the busiest first. Empty if none is.
pub(crate) struct Chosen(pub Vec<u32>);

impl Chosen {
    pub fn single(&self) -> Option<u32> {
        self.0.first().copied().filter(|_| self.0.len() == 1)
    }
}

impl Session {
    /// The narrowest pick in the shown mode.
    pub fn pick(&self) -> Option<&Pick> {
        self.focus.selection.picks.iter().rfind(|pick| pick.labels_in(&self.mode().name).is_some())
    }

    pub fn chosen(&self) -> Arc<Chosen> {
        let (mode, all) = (self.mode(), self.labels());
        let find = || {
            let of = |labels: &BTreeSet<String>| {
                mode.order.iter().copied().filter(|&label| labels.contains(&all[label as usize])).collect()
            };
            Arc::new(Chosen(self.pick().and_then(|pick| pick.labels_in(&mode.name)).map_or_else(Vec::new, of)))
        };
        self.chosen.borrow_mut().get((Same::of(&self.data), self.focus.mode, self.pick().cloned()), find).clone()
    }

    pub fn cluster_of(&self, label: u32) -> Option<usize> {
        self.grouping()?.of_label.get(label as usize).map(|&cluster| cluster.into())
    }

    /// The cluster that is picked, or that of the one label that is.
    pub fn listed_cluster(&self) -> Option<usize> {
        let chosen = self.chosen();
        let is_whole = matches!(self.pick()?, Pick::Labels { cluster: Some(_), .. });
        self.cluster_of(*chosen.0.first().filter(|_| is_whole || chosen.0.len() == 1)?)
    }

    /// The edit that picks one label of the shown mode.
    pub fn choosing(&self, label: u32) -> Edit {
        Edit::Choose(Pick::label(&self.mode().name, &self.labels()[label as usize]))
    }

    /// The last pick in any mode, with that mode.
    fn picked_labels(&self) -> Option<(usize, &BTreeSet<String>)> {
        self.focus.selection.picks.iter().rev().find_map(|pick| match pick {
            Pick::Labels { column, labels, .. } => Some((self.data.mode_named(column)?, &**labels)),
            Pick::Combinations(_) => None,
        })
    }

    /// What would enable such a command, if it is disabled.
    pub fn obstacle(&self, command: Command) -> Option<&'static str> {
        use Command::*;
        let picked = self.picked_labels().map_or(0, |(_, labels)| labels.len());
        match command {
            KeepOnly | LeaveOut | Merge | ExcludeSpan if self.run.is_some() => {
                Some("Wait for training to end, or stop it")
            }
            KeepOnly | LeaveOut if picked == 0 => Some("Select some labels of a column that the model uses"),
            Merge if !(2..=MOST_MERGED).contains(&picked) => Some("Select from 2 to 50 labels first, with Shift-click"),
            ExcludeSpan if self.focus.selection.span.is_none() => Some("Mark a span on the timeline first"),
            _ => None,
        }
    }

    /// The edit that such a command comes to.
    pub fn edit_for(&self, command: Command) -> Option<Edit> {
        let filter = |keeps| {
            let (mode, labels) = self.picked_labels()?;
            Some(Edit::Amend(Amendment::Filter {
                mode: self.data.modes[mode].name.clone(),
                labels: labels.clone(),
                keeps,
            }))
        };
        let [start, end] = self.shown_times();
        let moved =
            |from: f64, to: f64| Edit::ShowTimes(Some([start + from * (end - start), end + to * (end - start)]));
        Some(match command {
            Command::KeepOnly => filter(true)?,
            Command::LeaveOut => filter(false)?,
            Command::Merge => Edit::Amend(self.merge()?),
            Command::ExcludeSpan => Edit::Amend(Amendment::Exclude(self.focus.selection.seconds()?)),
            Command::ShowRows => Edit::Show(Tab::Rows),
            Command::MarkShown => Edit::Mark(Some([start, end])),
            Command::ClearSelection if self.focus.event.is_some() => Edit::ShowEvent(None),
            Command::ClearSelection => Edit::Select(Selection::default()),
            Command::ZoomIn => moved(0.25, -0.25),
            Command::ZoomOut => moved(-0.5, 0.5),
            Command::Earlier => moved(-0.25, -0.25),
            Command::Later => moved(0.25, 0.25),
            _ => return None,
        })
    }

    /// Into the busiest of them.
    fn merge(&self) -> Option<Amendment> {
        let (mode, labels) = self.picked_labels()?;
        let mut by_events = self.data.modes[mode].order.iter().map(|&label| &self.data.labels(mode)[label as usize]);
        let new = by_events.find(|&label| labels.contains(label))?.clone();
        let old = labels.iter().filter(|&label| *label != new).cloned().collect();
        Some(Amendment::Merge { mode: self.data.modes[mode].name.clone(), old, new })
    }
}
