//! What a plan has to tell the user.

use super::Plan;
use crate::import::guess;
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, listed, quoted};

/// The most columns that one note explains.
const MAX_REASONS: usize = 12;

impl Plan<'_> {
    /// What was guessed about the columns, and what the user may have overlooked.
    pub fn notes(&self) -> Vec<Note> {
        let names = &self.sample.layout.names;
        let guessed = |what: &str, columns| {
            Note::new(NoteKind::GuessedColumns, format!("Guessed the {what}: {}.", listed(&self.names(columns))))
        };
        let mut notes = Vec::new();
        if self.recipe.time.is_empty() {
            notes.push(guessed("time", &self.time).with_remedy(phrase![Setting::Time, " chooses another."]));
        }
        match self.recipe.modes {
            Some(_) => {}
            None if self.modes.is_empty() => notes.push(self.no_modes()),
            None => {
                notes.push(guessed("modes", &self.modes).with_remedy(phrase![Setting::Modes, " chooses others."]));
                notes.extend(self.other_columns());
            }
        }
        for &column in &self.passed_over {
            let how_often = match self.costly.contains(&column) {
                true => "too many".into(),
                false => text::percent(1.0 - self.profiles[column].filled_share()),
            };
            let statement = format!(
                "Column {} was not taken as a mode: it is blank in {how_often} of the rows.",
                quoted(&names[column])
            );
            let remedy = phrase!["To lose no row by it, give ", Setting::Blank.to("keep"), "."];
            notes.push(Note::new(NoteKind::Data, statement).with_remedy(remedy));
        }
        if self.keeps_blanks && self.recipe.blank.is_none() {
            let cause = self.measured.map_or("Every column of labels is often blank".into(), |column| {
                format!("Column {} holds numbers and some blanks", quoted(&names[column]))
            });
            let statement = format!("{cause}, so a blank counts as a label.");
            notes.push(
                Note::new(NoteKind::Assumption, statement)
                    .with_remedy(phrase![Setting::Blank.to("skip"), " leaves those rows out."]),
            );
        }
        let used = [&self.time[..], &self.modes].concat();
        if let Some(column) = guess::count_column(&self.profiles, &used).filter(|_| self.count.is_none()) {
            let statement =
                format!("Each row is read as one event, but column {} may count them.", quoted(&names[column]));
            let remedy = phrase!["If it does, give ", Setting::Count.to(text::shortened(&names[column], 60)), "."];
            notes.push(Note::new(NoteKind::Data, statement).with_remedy(remedy));
        }
        if let Some(clock) = guess::overlooked_clock(&self.profiles, &self.time) {
            let statement =
                format!("The times are whole days, but column {} may hold the time of day.", quoted(&names[clock]));
            let both = text::shortened(&self.names(&[self.time[0], clock]).join(","), 120);
            notes.push(Note::new(NoteKind::Data, statement).with_remedy(phrase![
                "If it does, give ",
                Setting::Time.to(both),
                "."
            ]));
        }
        notes
    }

    /// The columns that are no modes, each with the reason. Those that might have been come first.
    fn other_columns(&self) -> Option<Note> {
        let names = &self.sample.layout.names;
        let used = [&self.time[..], &self.modes, self.count.as_slice(), &self.keep, &self.passed_over].concat();
        // A format with fixed columns has some that a file never fills.
        let mut others: Vec<usize> =
            (0..names.len()).filter(|column| !used.contains(column) && self.profiles[*column].filled > 0).collect();
        others.sort_by_key(|&column| self.profiles[column].unsuitable.is_some());
        let reason = |column: usize| match self.profiles[column].unsuitable {
            None if self.pinned.contains(&column) => "filtered to one label".into(),
            None if self.taken.contains(&column) => "no usual mode of this format".into(),
            _ => guess::why_not(&self.profiles, names, &self.modes, column),
        };
        let shown = others.iter().take(MAX_REASONS);
        let mut reasons: Vec<_> =
            shown.map(|&column| format!("{} ({})", quoted(&names[column]), reason(column))).collect();
        if others.len() > MAX_REASONS {
            reasons.push(format!("and {} more", text::count(others.len() - MAX_REASONS)));
        }
        let statement = format!("Passed over as modes: {}.", reasons.join(", "));
        (!others.is_empty()).then(|| Note::new(NoteKind::GuessedColumns, statement))
    }

    fn no_modes(&self) -> Note {
        let columns = self.sample.layout.names.iter().zip(&self.profiles).enumerate();
        let reasons: Vec<_> = (columns.filter(|(column, _)| !self.time.contains(column)).take(MAX_REASONS))
            .map(|(_, (name, profile))| {
                format!("{} is {}", quoted(name), profile.unsuitable.unwrap_or("otherwise used"))
            })
            .collect();
        if reasons.is_empty() {
            return Note::new(NoteKind::Assumption, "It has times alone, so all events are one stream, with no map.");
        }
        let statement =
            format!("No column seems to hold labels ({}), so all events are one stream.", reasons.join(", "));
        Note::new(NoteKind::Assumption, statement).with_remedy(phrase!["Choose some with ", Setting::Modes, "."])
    }
}
