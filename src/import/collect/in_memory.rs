//! The pass over a table in memory. Rows are judged as a file's are, but labels are taken column by column, and
//! timestamps as they stand.

use rayon::prelude::*;

use super::{Collector, ONE_STREAM};
use crate::error::Result;
use crate::events::Column;
use crate::import::joined::Record;
use crate::import::labels::is_blank;
use crate::import::table::{Advance, InMemory, OwnedRow};

impl Collector<'_> {
    pub(super) fn add_columns(&mut self, table: &InMemory, advance: &Advance) -> Result<()> {
        let (plan, wanted) = (self.plan, self.wanted.clone());
        let held = [&plan.modes[..], &self.others].concat();
        let mut spares = vec![OwnedRow::default(); held.len()];
        let in_order = |mut columns: Vec<usize>| {
            columns.sort_unstable();
            columns.dedup();
            columns
        };
        let judged = in_order(self.filters.iter().map(|filter| filter.column).chain(plan.count).collect());
        let with_time = in_order([&judged[..], &plan.time].concat());
        let is_instant = table.zone(plan.time[0]).is_some();
        let (mut cells, mut taken) = (OwnedRow::default(), Vec::new());
        for block in table.blocks() {
            advance(block.share_done())?;
            let take = |(column, spare)| {
                let texts = block.texts(column, wanted.contains(&column), spare)?;
                let has_blanks = plan.modes.contains(&column) && texts.iter().any(|text| is_blank(text));
                Ok((texts, has_blanks))
            };
            let texts: Vec<(Vec<&[u8]>, bool)> =
                held.par_iter().copied().zip(&mut spares).map(take).collect::<Result<_>>()?;
            let any_blank_label = texts.iter().any(|column| column.1);
            taken.clear();
            block.try_for_each(plan.time[0], |row, value| {
                let place = row - block.rows.start;
                // The report quotes the first time as it is written.
                let time =
                    if self.builder.times().is_empty() { None } else { self.clock.read_typed(value, is_instant) };
                cells.restart(block.line(row));
                for &column in if time.is_some() { &judged } else { &with_time } {
                    cells.skip_to(column);
                    block.push(column, row, true, &mut cells)?;
                }
                let record = Record { row: cells.row(), misfit: None, is_header: false, last_column: None };
                let time = time.map_or_else(|| self.clock.read(&record.row), Ok);
                let lacks = |column| {
                    any_blank_label
                        && held.iter().zip(&texts).any(|(&own, texts)| own == column && is_blank(texts.0[place]))
                };
                let Some((time, count)) = self.judge(&record, time, lacks) else { return Ok(()) };
                taken.push(place as u32);
                self.builder.add_time(time, record.row.line, count, self.clock.is_in_repeated_hour)
            })?;
            self.builder.add_columns(|place| {
                let place = place.checked_sub(usize::from(plan.modes.is_empty()));
                let names_blanks = place.is_some_and(|place| place < plan.modes.len() && texts[place].1);
                let texts = place.map(|place| &texts[place].0[..]);
                taken.iter().map(move |&row| match texts.map(|texts| texts[row as usize]) {
                    None => ONE_STREAM[1].as_bytes(),
                    Some(text) if names_blanks && is_blank(text) => Column::BLANK.as_bytes(),
                    Some(text) => text,
                })
            })?;
        }
        Ok(())
    }
}
