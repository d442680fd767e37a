//! Puts a part's cells into the joined table's columns, and follows a header that changes on the way.

use super::Record;
use crate::error::{Error, ErrorKind, Result};
use crate::import::layout::{Layout, places};
use crate::import::table::{OwnedRow, Row};
use crate::text::{listed, quoted};

/// Where a column of the joined table comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin<'a> {
    Own(usize),
    /// The name of a folder.
    Fixed(&'a str),
    Absent,
}

pub struct Arrangement<'a> {
    names: &'a [String],
    partition: &'a [(String, String)],
    wanted: Option<&'a [usize]>,
    /// Of the rows as they are written.
    layout: Layout,
    origins: Vec<Origin<'a>>,
    /// Whether the rows can be passed on as they are.
    is_in_place: bool,
    arranged: OwnedRow,
}

impl<'a> Arrangement<'a> {
    pub fn new(
        names: &'a [String],
        layout: Layout,
        partition: &'a [(String, String)],
        wanted: Option<&'a [usize]>,
    ) -> Self {
        let folders: Vec<String> = partition.iter().map(|(name, _)| name.clone()).collect();
        let origin = |found| match found {
            (Some(own), _) => Origin::Own(own),
            (_, Some::<usize>(folder)) => Origin::Fixed(&partition[folder].1),
            _ => Origin::Absent,
        };
        let origins = places(&layout.names, names).into_iter().zip(places(&folders, names)).map(origin).collect();
        let is_in_place = layout.names == names;
        Self { names, partition, wanted, layout, origins, is_in_place, arranged: OwnedRow::default() }
    }

    /// The part's own columns that are wanted.
    pub fn own_wanted(&self) -> Option<Vec<usize>> {
        let own = |&column: &usize| if let Origin::Own(own) = self.origins[column] { Some(own) } else { None };
        self.wanted.map(|wanted| wanted.iter().filter_map(own).collect())
    }

    #[inline(always)]
    pub fn record<'b>(&'b mut self, row: &Row<'b>) -> Result<Record<'b>> {
        let is_header = self.layout.is_header(row);
        if is_header {
            self.follow(row)?;
        }
        let misfit = self.layout.misfit(row);
        let last_column = row.len().checked_sub(1);
        if self.is_in_place {
            return Ok(Record { row: *row, misfit, is_header, last_column });
        }
        Ok(self.arranged(Record { row: *row, misfit, is_header, last_column }))
    }

    fn arranged(&mut self, Record { row, misfit, is_header, last_column }: Record) -> Record<'_> {
        self.arranged.restart(row.line);
        self.arranged.mark = row.mark;
        self.arranged.count = row.count;
        for origin in &self.origins {
            self.arranged.push_bytes(match *origin {
                Origin::Own(own) => row.cell(own),
                Origin::Fixed(value) => value.as_bytes(),
                Origin::Absent => &[],
            });
        }
        let last_column =
            last_column.and_then(|last| self.origins.iter().position(|&origin| origin == Origin::Own(last)));
        Record { row: self.arranged.row(), misfit, is_header, last_column }
    }

    #[cold]
    fn follow(&mut self, header: &Row) -> Result<()> {
        let Some(layout) = self.layout.below(header) else { return Ok(()) };
        let has_new_names = places(self.names, &layout.names).contains(&None);
        let next = Self::new(self.names, layout, self.partition, self.wanted);
        let is_lost = |&column: &usize| {
            self.wanted.is_none_or(|wanted| wanted.contains(&column))
                && self.origins[column] != Origin::Absent
                && next.origins[column] == Origin::Absent
        };
        // A column that is gone while another has come was most likely renamed.
        if let Some(lost) = (0..self.names.len()).find(is_lost).filter(|_| has_new_names || self.wanted.is_some()) {
            let problem = format!(
                "Another table starts on line {}. It has the columns {}, and lacks {}.",
                header.line,
                listed(&next.layout.names),
                quoted(&self.names[lost])
            );
            return Err(Error::of(ErrorKind::Ambiguous, problem)
                .with_remedy("Give both tables the same names for their columns, or save them as two files."));
        }
        *self = next;
        Ok(())
    }
}
