//! Which of a source's parts make up the log. Folders and archives hold other files too.

use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};
use std::ops::ControlFlow;

use crate::error::{Error, ErrorKind, Result};
use crate::import::layout::{HEAD_ROWS, Layout, places};
use crate::import::source::{Kind, Omission, Part, omission};
use crate::import::table::{self, Table, TableRules};
use crate::message::Face;
use crate::note::{Note, NoteKind};
use crate::progress::Progress;
use crate::text::listed;

/// Further tables are opened again for each pass, since only so many files can be open at once.
const MAX_OPEN_TABLES: usize = 32;
const MAX_HEAD_BYTES: usize = 16 << 20;

pub struct Member {
    pub part: Part,
    pub layout: Layout,
    pub table: Option<Table>,
    format: Discriminant<Table>,
}

impl Member {
    fn open(part: &Part, rules: &TableRules, progress: &Progress) -> Result<Self> {
        let mut table = Table::open(part, rules, progress)?;
        let mut rows = Vec::new();
        let mut size = 0;
        table.scan(None, &|_| progress.check(), &mut |row| {
            rows.push(row.keep());
            size += row.bytes.len();
            Ok(if rows.len() < HEAD_ROWS && size < MAX_HEAD_BYTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        let layout = Layout::find_in(&rows, &table, rules);
        // Bytes that are no text explain a header that makes no sense.
        let garbled = match &layout {
            Ok(layout) => layout.garbled_header,
            Err(_) => rows.iter().find(|row| row.mark == table::Mark::Garbled).map(|row| row.line),
        };
        if let Some((encoding, line)) = table.encoding().zip(garbled) {
            return Err(table::wrong_encoding(encoding, line, "windows-1252"));
        }
        Ok(Self { part: part.clone(), layout: layout?, format: discriminant(&table), table: Some(table) })
    }

    fn chosen_columns(&self, rules: &TableRules) -> usize {
        let is_folder = |name: &String| self.part.partition.iter().any(|folder| folder.0 == *name);
        rules.chosen.iter().filter(|name| self.layout.find(name).is_some() || is_folder(name)).count()
    }

    /// Whether it has the columns of `lead`, give or take a few.
    fn matches(&self, lead: &Layout, rules: &TableRules) -> bool {
        let ours = self.layout.names.len();
        let theirs = lead.names.len();
        if !self.layout.named || !lead.named {
            return ours == theirs && !self.layout.named && self.layout.has_dates == lead.has_dates;
        }
        let shared = places(&self.layout.names, &lead.names).iter().flatten().count();
        let has_all_chosen = rules.chosen.len() > 1 && self.chosen_columns(rules) == rules.chosen.len();
        // A table of the weather may well share a time and a place with the log beside it.
        let is_alike = match self.part.is_named {
            true => 2 * shared > ours.min(theirs),
            false => {
                4 * shared >= 3 * ours.max(theirs) || (shared == ours.min(theirs) && 2 * shared > ours.max(theirs))
            }
        };
        is_alike || has_all_chosen
    }
}

/// The parts to read, in their order, and notes on those that were left out.
pub fn choose(parts: &[Part], rules: &TableRules, progress: &Progress) -> Result<(Vec<Member>, Vec<Note>)> {
    let mut members = Vec::new();
    let mut failures = Vec::new();
    let mut omitted = Part::omissions(parts);
    let has_several = parts.len() - omitted.len() > 1;
    for part in parts.iter().filter(|part| !matches!(part.kind, Kind::Omitted(_))) {
        match Member::open(part, rules, progress).map_err(|error| error.in_file(&part.name)) {
            // A list of no records has no columns to match.
            Ok(member) if member.layout.names.is_empty() && has_several => {
                omitted.push((Omission::Empty, member.part.name))
            }
            Ok(member) if members.len() < MAX_OPEN_TABLES => members.push(member),
            Ok(member) => members.push(Member { table: None, ..member }),
            Err(error) if error.is_cancelled() => return Err(error),
            Err(error) => failures.push((part, error)),
        }
    }
    let Some(lead) = lead(&members, rules) else {
        let largest = failures.into_iter().rev().max_by_key(|(part, _)| part.size);
        return Err(
            largest.map_or_else(|| Error::of(ErrorKind::TooFewEvents, "There are no events."), |failure| failure.1)
        );
    };
    let extension = lead.part.extension();
    let format = lead.format;
    let lead_name = lead.part.name.clone();
    let lead_is_log = lead.layout.has_dates;
    let lead = lead.layout.clone();

    let mut notes = Vec::new();
    for (part, error) in &failures {
        let is_sibling = part.extension() == extension && error.kind() != ErrorKind::Unsupported;
        // If nothing else looks like a log, the file that failed is the one that was meant.
        let is_meant = !lead_is_log && members.iter().all(|member| member.part.size < part.size);
        if error.kind() != ErrorKind::TooFewEvents && (part.is_named || is_sibling || is_meant) {
            return Err(error.clone());
        }
    }
    if let Some(((part, error), others)) = failures.split_first() {
        let mut statement = format!("Left out {}: {}", part.name, error.worded_without_file(Face::Window));
        if !others.is_empty() {
            let names: Vec<_> = others.iter().map(|(part, _)| &part.name).collect();
            statement += &format!(" No log could be read from {} either.", listed(&names));
        }
        notes.push(Note::new(NoteKind::Skipped, statement));
    }

    let stems: HashSet<String> =
        members.iter().filter(|member| member.format == format).map(|member| member.part.stem().into()).collect();
    let mut chosen = Vec::new();
    for mut member in members {
        if member.part.name != lead_name && !member.matches(&lead, rules) {
            if member.part.is_named {
                let [ours, theirs] = [&member.layout.names, &lead.names].map(|names| listed(names));
                let problem = format!("It has the columns {ours}, but {lead_name} has {theirs}.");
                let error = Error::of(ErrorKind::NotFound, problem).in_file(&member.part.name);
                return Err(error.with_remedy("Name files that have the same columns."));
            }
            omitted.push((Omission::OtherColumns, member.part.name));
        } else if !member.part.is_named && member.format != format && stems.contains(member.part.stem()) {
            omitted.push((Omission::OtherFormat, member.part.name));
        } else {
            // The later pieces of a file that was split have no header.
            if !member.layout.named {
                member.layout.names.clone_from(&lead.names);
            }
            chosen.push(member);
        }
    }
    notes.extend(omission::statements(omitted).map(|statement| Note::new(NoteKind::Skipped, statement)));
    let first_named = chosen.iter().position(|member| member.layout.named).unwrap_or(0);
    chosen[..=first_named].rotate_right(1);
    if chosen[0].table.is_none() {
        chosen[0].table = Some(Table::open(&chosen[0].part, rules, progress)?);
    }
    Ok((chosen, notes))
}

/// The part that is most like a log. Of parts with the same columns, the sizes add up.
fn lead<'a>(members: &'a [Member], rules: &TableRules) -> Option<&'a Member> {
    let mut sizes: HashMap<&[String], u64> = HashMap::new();
    members.iter().for_each(|member| *sizes.entry(&member.layout.names).or_default() += member.part.size);
    let merit = |member: &&Member| {
        let size = if member.part.is_named { u64::MAX } else { sizes[&member.layout.names[..]] };
        (member.part.is_named, member.chosen_columns(rules), member.layout.has_dates, size)
    };
    let best = members.iter().rev().max_by_key(merit)?;
    let has_its_header = |member: &&Member| {
        let layout = &member.layout;
        layout.named && layout.names.len() == best.layout.names.len() && layout.has_dates == best.layout.has_dates
    };
    Some(if best.layout.named { best } else { members.iter().find(has_its_header).unwrap_or(best) })
}
