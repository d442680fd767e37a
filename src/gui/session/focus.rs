//! What the user is looking at.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use super::Look;
use crate::counts::Length;
use crate::events::{EventLog, Mode};
use crate::gui::job::Same;

/// Some entities of one mode.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Choice {
    All,
    Cluster(usize),
    /// Never empty.
    Entities(Arc<[u32]>),
}

/// A choice for each mode.
pub(crate) type Entry = Vec<Choice>;

impl Choice {
    pub fn one(entity: u32) -> Self {
        Self::Entities([entity].into())
    }

    /// No entities at all stand for the whole mode.
    pub fn of(entities: impl IntoIterator<Item = u32>) -> Self {
        let entities: Arc<[u32]> = entities.into_iter().collect();
        if entities.is_empty() { Self::All } else { Self::Entities(entities) }
    }

    pub fn single(&self) -> Option<u32> {
        match self {
            Self::Entities(entities) if entities.len() == 1 => Some(entities[0]),
            _ => None,
        }
    }
}

/// The views that share the centre of the window.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tab {
    Overview,
    #[default]
    Map,
    Changes,
    Effects,
    Unusual,
    FollowUps,
    Forecast,
    Newer,
    Compare,
    Pairings,
    Rows,
    Fit,
}

/// The selection and the span that all views share. Times are recorded times.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Focus {
    pub tab: Tab,
    /// The mode that the map and the clusters show, and that `selected` is of.
    pub mode: usize,
    pub selected: Choice,
    pub look: Look,
    /// What the timeline and the list of events show.
    pub entry: Entry,
    pub pins: Vec<Entry>,
    /// An entry and a span that are held to compare others with.
    pub held: Option<(Entry, [f64; 2])>,
    /// The range of the timeline; `None` is the whole period.
    pub times: Option<[f64; 2]>,
    /// The span of a finding, or one that the user dragged over.
    pub marked: Option<[f64; 2]>,
    /// The event whose card is open, as a place among the fit's events.
    pub event: Option<u32>,
    /// How far ahead to forecast, once the user has chosen.
    pub horizon: Option<Length>,
    /// The files of newer events that are checked. Choosing the same files again reads them again.
    pub newer: Option<Same<Vec<PathBuf>>>,
}

/// What a view asks the others to show. Whatever it leaves out stays as it is.
#[derive(Debug, Clone, Default)]
pub(crate) struct Reveal {
    pub tab: Option<Tab>,
    /// A choice to select, with its mode. Unless `entry` is given, the timeline shows all its events.
    pub selected: Option<(usize, Choice)>,
    pub entry: Option<Entry>,
    pub look: Option<Look>,
    /// Is marked on the timeline, with some time around it.
    pub span: Option<[f64; 2]>,
}

impl Reveal {
    pub fn tab(tab: Tab) -> Self {
        Self { tab: Some(tab), ..Self::default() }
    }

    pub fn choice(mode: usize, choice: Choice) -> Self {
        Self { selected: Some((mode, choice)), ..Self::default() }
    }

    pub fn entry(entry: Entry) -> Self {
        Self { entry: Some(entry), ..Self::default() }
    }
}

impl Focus {
    pub(super) fn new(log: &EventLog) -> Self {
        Self {
            tab: Tab::default(),
            mode: log.leading_mode(),
            selected: Choice::All,
            look: Look::default(),
            entry: vec![Choice::All; log.modes.len()],
            pins: Vec::new(),
            held: None,
            times: None,
            marked: None,
            event: None,
            horizon: None,
            newer: None,
        }
    }

    /// Keeps the same labels chosen in a log that numbers them otherwise. Clusters must have been dissolved.
    pub(super) fn carry_over(&mut self, old: &Arc<EventLog>, new: &Arc<EventLog>) {
        if Arc::ptr_eq(old, new) {
            return;
        }
        let carry = |choice: &mut Choice, mode: usize| {
            if let Choice::Entities(entities) = choice {
                *choice = same_labels(entities, &old.modes[mode], &new.modes[mode]);
            }
        };
        carry(&mut self.selected, self.mode);
        (0..old.modes.len()).for_each(|mode| self.entry_choices(mode).for_each(|choice| carry(choice, mode)));
        self.marked = None;
        self.newer = None;
    }

    /// The timeline's and the pins' choices in a mode.
    pub(super) fn entry_choices(&mut self, mode: usize) -> impl Iterator<Item = &mut Choice> {
        let held = self.held.iter_mut().map(|held| &mut held.0);
        self.pins.iter_mut().chain(held).chain([&mut self.entry]).map(move |entry| &mut entry[mode])
    }
}

/// The entities of another mode that have the labels of these.
pub(super) fn same_labels(entities: &[u32], from: &Mode, to: &Mode) -> Choice {
    let labels: HashSet<&String> = entities.iter().map(|&entity| &from.labels[entity as usize]).collect();
    Choice::of((0..).zip(&to.labels).filter_map(|(entity, label)| labels.contains(label).then_some(entity)))
}
