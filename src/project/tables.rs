//! The tidy CSV tables of a fit: one row for each observation, one column for each variable.

use std::io::{self, Write};

use super::Project;
use super::rows::{Cell, RowWriter, header_with_modes, optional};
use crate::error::{Error, Result};
use crate::progress::Progress;

impl Project {
    /// Each entity with its cluster, its factor and that factor's deviations.
    pub(super) fn write_factors(&self, out: impl Write) -> io::Result<()> {
        let rank = self.fit.settings.rank;
        let numbered = |name: &'static str| (1..=rank).map(move |r| format!("{name}_{r}"));
        let named = ["mode", "entity", "events", "cluster", "cluster_name", "rare", "stability"].map(String::from);
        let header: Vec<String> = named.into_iter().chain(numbered("factor")).chain(numbered("deviation")).collect();
        let mut table = RowWriter::csv(out, &header)?;
        for (index, mode) in self.fit.log.displayed_modes() {
            let map = &self.maps[index];
            let clusters = self.clusters[index].as_ref();
            let names: Vec<String> =
                clusters.iter().flat_map(|all| (0..all.k()).map(|cluster| all.name(cluster, mode))).collect();
            for entity in self.busiest_first(index) {
                let cluster = clusters.map_or(0, |clusters| usize::from(clusters.of_entity[entity]));
                let stability = clusters.and_then(|clusters| Some(clusters.stability.as_ref()?.entities[entity]));
                let named = [
                    Cell::Text(&mode.name),
                    Cell::Text(&mode.labels[entity]),
                    Cell::Count(self.fit.log.events_of(index, entity)),
                    Cell::Count(cluster + 1),
                    optional(names.get(cluster).map(String::as_str), Cell::Text),
                    Cell::Flag(clusters.is_some_and(|clusters| mode.counts[entity] < clusters.rare_below)),
                    // Rounded, since widening an `f32` would show its error.
                    optional(stability.map(|share| (f64::from(share) * 1e7).round() / 1e7), Cell::Number),
                ];
                let factor = map.of(entity).iter().copied().map(Cell::Number);
                let deviation = |r| optional(map.deviations.as_ref().map(|all| all[(entity, r)]), Cell::Number);
                table.row(named.into_iter().chain(factor).chain((0..rank).map(deviation)))?;
            }
        }
        table.finish()
    }

    /// Each entry that has events, with its observed rate and its mean background rate.
    pub(super) fn write_entries(&self, out: impl Write, progress: &Progress) -> Result<()> {
        let log = &self.fit.log;
        let events = &self.fit.events;
        let mut counts = vec![0; log.entries.len()];
        events.entry().iter().for_each(|&entry| counts[entry as usize] += 1);
        let mut entries = events.distinct_entries();
        entries.sort_by_key(|&entry| std::cmp::Reverse(counts[entry as usize]));
        let backgrounds = self.fit.model.mean_backgrounds(events, &entries, progress)?;
        let period = [events.start(), events.end()].map(|time| events.scale.to_recorded(time));
        let observed = log.context.observed_length(period) / events.scale.unit();
        let write = || {
            let header = header_with_modes(&[], log, &["events", "observed_rate", "background_rate"]);
            let mut table = RowWriter::csv(out, &header)?;
            for (&entry, background) in entries.iter().zip(backgrounds) {
                let entities = log.entries.get(entry);
                let count = counts[entry as usize];
                let labels = log.displayed_modes().map(|(k, mode)| Cell::Text(&mode.labels[entities[k] as usize]));
                let figures = [
                    Cell::Count(log.unsampled(count)),
                    Cell::Number(count as f64 * log.weight / observed),
                    Cell::Number(background * log.weight),
                ];
                table.row(labels.chain(figures))?;
            }
            table.finish()
        };
        write().map_err(Error::output)
    }

    /// The curves of training.
    pub(super) fn write_curves(&self, out: impl Write) -> io::Result<()> {
        let curves = &self.fit.curves;
        let mut table = RowWriter::csv(out, &["curve", "epoch", "nats_per_event"])?;
        let baseline = curves.held_out.iter().filter_map(|point| Some([point[0], curves.count_table?])).collect();
        for (name, points) in [("elbo", &curves.elbo), ("held_out", &curves.held_out), ("count_table", &baseline)] {
            for &[epoch, nats] in points {
                table.row([Cell::Text(name), Cell::Number(epoch), Cell::Number(nats)])?;
            }
        }
        table.finish()
    }
}
