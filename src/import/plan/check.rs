//! Why a plan cannot be carried out.

use super::{Plan, columns_named};
use crate::error::{Error, ErrorKind, Result};
use crate::events::MAX_MODES;
use crate::import::filter::ValueFilter;
use crate::import::guess::Profile;
use crate::import::joined::Joined;
use crate::import::limits::MAX_KEPT;
use crate::import::time::Shape;
use crate::message::{Setting, phrase};
use crate::text::{listed, quoted};

impl Plan<'_> {
    /// Fails unless the plan can be carried out.
    pub fn check(&self, table: &Joined) -> Result<()> {
        let recipe = self.recipe;
        let layout = &self.sample.layout;
        if self.sample.rows.is_empty() && !recipe.is_settled {
            let problem = "There are no events: it has no rows, or only a header.";
            let remedy =
                if table.first().in_memory().is_some() { "Give a table with rows." } else { "Export it again." };
            return Err(Error::of(ErrorKind::TooFewEvents, problem).with_remedy(remedy));
        }
        // Bytes that do not fit may hide a time, or make labels look alike and so change a guess.
        let may_matter = |&column: &usize| {
            let is_no_label =
                matches!(self.profiles[column].unsuitable, Some(Profile::BINARY | Profile::TEXT | Profile::ID));
            self.time.is_empty() || (recipe.modes.is_none() && !is_no_label)
        };
        if let Some(line) =
            (0..layout.names.len()).filter(may_matter).filter_map(|column| self.sample.garbled_line(column)).min()
        {
            return Err(table.wrong_encoding()(line));
        }
        if let ([only], Some(_), true) =
            (&layout.names[..], layout.delimiter, self.time.is_empty() || recipe.modes.is_some())
            && !recipe.is_settled
        {
            return Err(Error::of(ErrorKind::NoTimes, format!("It has only one column, {}.", quoted(only)))
                .with_remedy(phrase![
                    "If another character separates the fields, give it with ",
                    Setting::Delimiter,
                    "."
                ]));
        }
        self.check_names(table)?;
        let refuse = |problem: String, remedy| Err(Error::of(ErrorKind::InvalidSetting, problem).with_remedy(remedy));
        let modelled: Vec<usize> = self.time.iter().chain(&self.modes).chain(&self.count).copied().collect();
        if self.time.is_empty() {
            Err(self.no_time())
        } else if self.time.len() > 6 {
            let problem = format!("The time has {} columns.", self.time.len());
            refuse(problem, phrase!["Give ", Setting::Time, " at most six, from the year to the second."])
        } else if self.modes.len() > MAX_MODES {
            let problem = format!("There are {} modes, but the limit is {MAX_MODES}.", self.modes.len());
            refuse(problem, phrase!["Choose fewer", Setting::Modes.aside(), "."])
        } else if self.keep.len() > MAX_KEPT {
            let problem = format!("There are {} columns to keep, but the limit is {MAX_KEPT}.", self.keep.len());
            refuse(problem, phrase!["Choose fewer", Setting::Keep.aside(), "."])
        } else if let Some(twice) = (0..modelled.len()).find(|&at| modelled[..at].contains(&modelled[at])) {
            let problem = format!("Column {} is chosen twice.", quoted(&layout.names[modelled[twice]]));
            refuse(
                problem,
                phrase!["Name it only once in ", Setting::Modes, ", ", Setting::Time, " and ", Setting::Count, "."],
            )
        } else {
            Ok(())
        }
    }

    fn check_names(&self, table: &Joined) -> Result<()> {
        let recipe = self.recipe;
        let layout = &self.sample.layout;
        let other_columns = |problem: String| {
            Error::of(ErrorKind::NotFound, problem)
                .with_remedy("Give a file with the columns of the project's own log.")
        };
        if let Some(width) = recipe.width.filter(|&width| !layout.named && width != layout.names.len()) {
            return Err(other_columns(format!(
                "It has {} columns, but the project's log has {width}.",
                layout.names.len()
            )));
        }
        let tested: Vec<String> = self.filters.columns().filter(|_| recipe.is_settled).map(String::from).collect();
        let named = [
            (&recipe.time[..], Setting::Time),
            (recipe.modes.as_deref().unwrap_or_default(), Setting::Modes),
            (recipe.count.as_slice(), Setting::Count),
            // A newer file without a kept column is blank in it.
            (if recipe.is_settled { &[] } else { &recipe.keep[..] }, Setting::Keep),
            (if ValueFilter::all(self.filters, false, layout).is_err() { &tested[..] } else { &[] }, Setting::Filters),
        ];
        for (names, setting) in named {
            match columns_named(layout, names).into_iter().find_map(Result::err) {
                Some(name) if recipe.is_settled => {
                    return Err(other_columns(format!(
                        "It has no column {}, only {}.",
                        quoted(name),
                        listed(&layout.names)
                    )));
                }
                Some(name) => return Err(layout.lacks(name, setting)),
                None => {}
            }
        }
        let modes = self.modes.iter().filter(|_| recipe.modes.is_some() && !self.keeps_blanks);
        for &column in self.time.iter().chain(&self.count).chain(modes) {
            if let Some(part) = (0..table.parts()).find(|&part| !table.has(part, column)) {
                let problem = format!("It has no column {}, which other files have.", quoted(&layout.names[column]));
                let error = Error::of(ErrorKind::NotFound, problem).in_file(&table.part(part).name);
                return Err(error.with_remedy("Leave this file out, or choose columns that all files have."));
            }
        }
        Ok(())
    }

    fn no_time(&self) -> Error {
        let names = &self.sample.layout.names;
        let likeliest = self.profiles.iter().zip(names).find_map(|(profile, name)| {
            let example =
                profile.examples.first().filter(|_| profile.name.says_time() || profile.shape == Shape::TimeOfDay)?;
            Some(format!(
                " Column {} has values like {}, which is no full date in a known form.",
                quoted(name),
                quoted(example)
            ))
        });
        Error::of(ErrorKind::NoTimes, format!("No column seems to hold times.{}", likeliest.unwrap_or_default()))
            .with_remedy(phrase![
                format!("Choose one of {} with ", listed(names)),
                Setting::Time,
                ", and give ",
                Setting::TimeFormat,
                " if it is written in an unusual way."
            ])
    }
}
