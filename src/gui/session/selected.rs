//! The commands that act on what is selected or marked.

use super::{Choice, Edit, Reveal, Session, Tab};
use crate::gui::amendment::Amendment;
use crate::gui::commands::Command;

/// Each merged label is a pass over the events, and a line in the command that makes them again.
const MOST_MERGED: usize = 50;

impl Session {
    fn selected_members(&self) -> &[u32] {
        self.members(self.focus.mode, &self.focus.selected)
    }

    /// What would enable such a command, if it is disabled.
    pub fn obstacle(&self, command: Command) -> Option<&'static str> {
        use Command::*;
        match command {
            KeepOnly | LeaveOut | Merge | ExcludeSpan if self.run.is_some() => {
                Some("Wait for training to end, or stop it")
            }
            KeepOnly | LeaveOut | Merge | BusiestEntry if self.focus.selected == Choice::All => {
                Some("Select some entities first")
            }
            Merge if !(2..=MOST_MERGED).contains(&self.selected_members().len()) => {
                Some("Select from 2 to 50 entities first, with Shift-click")
            }
            ExcludeSpan if self.focus.marked.is_none() => Some("Mark a span on the timeline first"),
            _ => None,
        }
    }

    /// The edit that such a command comes to.
    pub fn edit_for(&self, command: Command) -> Option<Edit> {
        let mode = self.focus.mode;
        let filter = |keeps| Edit::Amend(Amendment::Filter { mode, entities: self.selected_members().into(), keeps });
        let [start, end] = self.shown_times();
        let moved =
            |from: f64, to: f64| Edit::ShowTimes(Some([start + from * (end - start), end + to * (end - start)]));
        Some(match command {
            Command::KeepOnly => filter(true),
            Command::LeaveOut => filter(false),
            Command::Merge => Edit::Amend(self.merge()?),
            Command::ExcludeSpan => Edit::Amend(Amendment::Exclude(self.focus.marked?)),
            Command::BusiestEntry => {
                let entry = self.data.rosters[mode].busiest_entry(self.selected_members())?;
                let entities = self.log().entries().get(entry).iter();
                Edit::Reveal(Reveal::entry(entities.map(|&entity| Choice::one(entity)).collect()))
            }
            Command::ShowRows => Edit::Reveal(Reveal::tab(Tab::Rows)),
            Command::MarkShown => Edit::Mark(Some([start, end])),
            Command::ZoomIn => moved(0.25, -0.25),
            Command::ZoomOut => moved(-0.5, 0.5),
            Command::Earlier => moved(-0.25, -0.25),
            Command::Later => moved(0.25, 0.25),
            _ => return None,
        })
    }

    /// Into the busiest of them.
    fn merge(&self) -> Option<Amendment> {
        let mode = self.shown_mode();
        let members = self.selected_members();
        let busiest = *members.iter().max_by_key(|&&entity| mode.counts[entity as usize])?;
        let label = |entity: u32| mode.labels[entity as usize].clone();
        let old = members.iter().copied().filter(|&entity| entity != busiest).map(label).collect();
        Some(Amendment::Merge { mode: mode.name.clone(), old, new: label(busiest) })
    }
}
