//! The columns to read: those that the recipe names, and guesses for the rest.

mod check;
mod notes;

use super::Blank;
use super::filter::{Filters, ValueFilter};
use super::guess::{self, Profile};
use super::joined::Joined;
use super::layout::Layout;
use super::recipe::Recipe;
use super::sample::{Reach, Sample};
use super::time::{Shape, TimeFormat, TimeReader};
use crate::error::Result;
use crate::progress::Progress;

/// How many of `rows` a guess of modes may lose to blanks: 2%, and one in the smallest file.
pub fn affordable_rows(rows: usize) -> usize {
    (rows / 50).max(1)
}

pub struct Plan<'a> {
    pub recipe: &'a Recipe,
    pub filters: Filters<'a>,
    pub sample: Sample,
    pub profiles: Vec<Profile>,
    pub time: Vec<usize>,
    /// Empty for a log of times alone.
    pub modes: Vec<usize>,
    pub count: Option<usize>,
    pub keep: Vec<usize>,
    /// The columns of the messages and of their templates.
    pub templated: Option<[usize; 2]>,
    /// Whether a blank is a label.
    pub keeps_blanks: bool,
    /// For each sound row of the sample, whether it has a time and passes the filters.
    is_event: Vec<bool>,
    /// The columns that no guess may take.
    taken: Vec<usize>,
    /// Those of them that a filter holds to one label.
    pinned: Vec<usize>,
    /// The columns that the whole file showed to be blank too often.
    costly: Vec<usize>,
    /// The columns that would have been guessed, but for their blanks.
    passed_over: Vec<usize>,
    /// The mode of numbers for which blanks are kept.
    measured: Option<usize>,
}

impl<'a> Plan<'a> {
    /// A plan may lack its time, or columns that were named; see [`Self::check`].
    pub fn new(table: &mut Joined, recipe: &'a Recipe, filters: Filters<'a>, progress: &Progress) -> Result<Self> {
        let usual = table.first().usual_modes();
        let templated = table.template_columns();
        let plan_of = |sample| Self::from_sample(sample, usual, templated, recipe, filters);
        let plan = plan_of(Sample::take(table, Reach::HEAD, progress)?);
        if !plan.sample.complete && plan.may_change_further_on() {
            return Ok(plan_of(Sample::take(table, Reach::FAR, progress)?));
        }
        Ok(plan)
    }

    /// The head of a sorted file makes a column look constant, and that of a large file makes many
    /// users look like ids.
    fn may_change_further_on(&self) -> bool {
        self.profiles.iter().any(|profile| {
            let modes_wanted = match profile.unsuitable {
                Some(Profile::CONSTANT) if profile.shape == Shape::Date => {
                    return self.recipe.time.is_empty() && !profile.name.says_other_time();
                }
                Some(Profile::ID) if profile.distinct < profile.filled => 3,
                Some(Profile::CONSTANT | Profile::ID | Profile::CASE) => 2,
                _ => 0,
            };
            self.recipe.modes.is_none() && self.modes.len() < modes_wanted
        })
    }

    /// `usual` names the modes of a format that always has the same columns.
    fn from_sample(
        sample: Sample,
        usual: &[&str],
        templated: Option<[usize; 2]>,
        recipe: &'a Recipe,
        filters: Filters<'a>,
    ) -> Self {
        let layout = &sample.layout;
        let mut profiles: Vec<_> = (0..layout.names.len()).map(|column| Profile::new(&sample, column)).collect();
        let chosen = |names| columns_named(layout, names).into_iter().flatten().collect::<Vec<_>>();
        let modes = chosen(recipe.modes.as_deref().unwrap_or_default());
        let count = recipe.count.as_ref().and_then(|name| layout.find(name));
        let mut keep = chosen(&recipe.keep);
        let mut seen = std::collections::HashSet::new();
        keep.retain(|&column| seen.insert(column));
        let mut taken: Vec<usize> = modes.iter().copied().chain(count).collect();
        let time = match recipe.time.is_empty() {
            true => guess::time_columns(&sample, &profiles, &taken, &recipe.times),
            false => chosen(&recipe.time),
        };

        let mut tests = ValueFilter::all(filters, recipe.keep_case, layout).unwrap_or_default();
        let mut is_event: Vec<bool> =
            sample.sound_rows().map(|row| tests.iter_mut().all(|test| test.keeps(&row.row()))).collect();
        if recipe.modes.is_none()
            && let Some(Ok(format)) = (!time.is_empty()).then(|| likely_format(&sample, &time, recipe))
        {
            let mut reader = TimeReader::new(&format);
            let times: Vec<_> = sample.sound_rows().map(|row| reader.read(&row.row()).ok()).collect();
            is_event.iter_mut().zip(&times).for_each(|(is_event, time)| *is_event &= time.is_some());
            guess::mind_times(&mut profiles, &times, format.clock());
        }
        if let Some(columns) = templated {
            guess::mind_templates(&mut profiles, columns);
        }
        taken.extend(time.iter().chain(&keep));
        let pinned: Vec<usize> = tests.iter().filter(|test| test.pins()).map(|test| test.column).collect();
        taken.extend(&pinned);
        let is_usual = |column: &usize| usual.contains(&layout.names[*column].as_str());
        if (0..profiles.len())
            .filter(is_usual)
            .any(|column| profiles[column].unsuitable.is_none() && !taken.contains(&column))
        {
            taken.extend((0..profiles.len()).filter(|column| !is_usual(column)));
        }
        let mut plan = Self {
            recipe,
            filters,
            sample,
            profiles,
            time,
            modes,
            count,
            keep,
            templated,
            keeps_blanks: recipe.blank == Some(Blank::Keep),
            is_event,
            taken,
            pinned,
            costly: Vec::new(),
            passed_over: Vec::new(),
            measured: None,
        };
        if recipe.modes.is_none() {
            plan.guess_modes();
        }
        plan
    }

    fn guess_modes(&mut self) {
        let best = guess::modes(&self.profiles, &self.taken, |_| true);
        let allowed = affordable_rows(self.is_event.iter().filter(|&&is_event| is_event).count());
        let is_affordable = |columns: &[usize]| {
            let is_lost = |&row: &usize| {
                self.is_event[row] && columns.iter().any(|&column| self.profiles[column].ids[row].is_none())
            };
            !columns.iter().any(|column| self.costly.contains(column))
                && (0..self.is_event.len()).filter(is_lost).count() <= allowed
        };
        let frugal = guess::modes(&self.profiles, &self.taken, is_affordable);
        self.passed_over.clear();
        if self.keeps_blanks || frugal.is_empty() {
            self.keeps_blanks |= !best.is_empty() && self.recipe.blank.is_none();
            self.modes = best;
        } else {
            let has_blanks =
                |column: &usize| self.costly.contains(column) || self.profiles[*column].ids.contains(&None);
            self.passed_over =
                best.into_iter().filter(|column| !frugal.contains(column) && has_blanks(column)).collect();
            self.modes = frugal;
        }
    }

    /// Whether a mode is a guess that has not been found costly before.
    pub fn may_give_up(&self, column: usize) -> bool {
        self.recipe.modes.is_none() && !self.costly.contains(&column)
    }

    /// Guesses the modes again, without a column that is blank too often.
    pub fn give_up(&mut self, column: usize) {
        self.costly.push(column);
        self.guess_modes();
    }

    /// Whether a guessed mode holds numbers, so that it may be summed too and must not cost any row.
    pub fn may_be_measured(&self, column: usize) -> bool {
        self.recipe.modes.is_none() && self.recipe.blank.is_none() && self.profiles[column].shape == Shape::Number
    }

    /// Makes a label of a blank, for the sake of a mode that [may be measured](Self::may_be_measured).
    pub fn keep_blanks_for(&mut self, column: usize) {
        (self.keeps_blanks, self.measured) = (true, Some(column));
    }

    pub fn format(&self) -> Result<TimeFormat> {
        likely_format(&self.sample, &self.time, self.recipe)
    }

    pub fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.sample.layout.names[column].clone()).collect()
    }
}

/// The format that reads the sample best.
fn likely_format(sample: &Sample, time: &[usize], recipe: &Recipe) -> Result<TimeFormat> {
    let mut rules = recipe.times.clone();
    if rules.zone.is_none() && !recipe.is_settled {
        rules.zone = time.iter().find_map(|&column| sample.layout.zones.get(column)?.clone());
    }
    let first_guess = TimeFormat::new(sample, time, &rules)?;
    let mut trial = TimeReader::new(&first_guess);
    sample.sound_rows().for_each(|row| _ = trial.read(&row.row()));
    Ok(trial.better_format().unwrap_or(first_guess))
}

/// Each name's column. The command line splits a list at commas, even those inside a name.
fn columns_named<'a>(layout: &Layout, mut names: &'a [String]) -> Vec<Result<usize, &'a str>> {
    let mut columns = Vec::new();
    while let Some(first) = names.first() {
        let found = (1..=names.len().min(8)).find_map(|parts| Some((parts, layout.find(&names[..parts].join(","))?)));
        columns.push(found.map(|(_, column)| column).ok_or(first.as_str()));
        names = &names[found.map_or(1, |(parts, _)| parts)..];
    }
    columns
}
