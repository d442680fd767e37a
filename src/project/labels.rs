//! A dataset with only some of a mode's labels.

use std::sync::Arc;

use foldhash::HashSet;

use super::Dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::note::{Note, NoteKind};
use crate::text;

impl Dataset {
    /// The events whose entity in a mode is one of `entities`, or with `keeps` false, is none of them.
    pub(super) fn filtering(&self, mode: usize, entities: &[u32], keeps: bool) -> Result<Self> {
        let log = &self.log;
        let column = &log.modes[mode];
        let mut stays = vec![!keeps; column.labels.len()];
        entities.iter().for_each(|&entity| stays[entity as usize] = keeps);
        if !stays.contains(&true) {
            return Err(Error::of(ErrorKind::TooFewEvents, "That would leave no events. Select fewer labels."));
        }
        let mut dataset = self.clone();
        let named: HashSet<&str> = entities.iter().map(|&entity| column.labels[entity as usize].as_str()).collect();
        dataset.log = Arc::new(log.filtered(mode, |label| named.contains(label) == keeps)?);
        let lost = log.total_events() - dataset.log.total_events();
        let [before, after] = [&log.rows, &dataset.log.rows].map(|rows| rows.lines_with_events(0..rows.len()));
        dataset.report.rows_filtered += before - after;
        let gone = stays.iter().filter(|&&stays| !stays).count();
        let [labels, events] = [text::counted(gone, "label"), text::counted(lost, "event")];
        dataset
            .report
            .notes
            .push(Note::new(NoteKind::Skipped, format!("Left out {labels} of \"{}\", with {events}.", column.name)));
        dataset.record_filter(&column.name, entities.iter().map(|&entity| &column.labels[entity as usize]), keeps);
        Ok(dataset)
    }

    /// Rows are filtered before their labels are merged, so a filter names the merged labels too.
    fn record_filter<'a>(&mut self, mode: &str, labels: impl Iterator<Item = &'a String>, keeps: bool) {
        let prefix = format!("{mode}=");
        let mut labels: Vec<String> = labels.cloned().collect();
        let mut named: HashSet<String> = labels.iter().cloned().collect();
        let mut merges = Vec::new();
        for merge in self.options.merge.drain(..).rev() {
            let pair = merge.strip_prefix(&prefix).and_then(|pair| pair.split_once('='));
            let is_named = pair.map(|(_, new)| named.contains(new));
            if let Some((old, _)) = pair.filter(|_| is_named == Some(true)) {
                named.insert(old.into());
                labels.push(old.into());
            }
            if is_named.is_none_or(|is_named| is_named == keeps) {
                merges.insert(0, merge);
            }
        }
        self.options.merge = merges;
        if keeps {
            self.options.filters.retain(|filter| !filter.starts_with(&prefix));
        }
        let test = if keeps { "=" } else { "!=" };
        self.options.filters.extend(labels.iter().map(|label| format!("{mode}{test}{label}")));
    }
}
