//! The tidy tables of a fit: one row for each observation, one column for each variable.

use std::io::{self, Write};

use super::rows::{Cell, RowWriter, header_with_modes};
use super::{Project, Table};
use crate::error::{Error, Result};
use crate::progress::Progress;

impl Project {
    /// A row for each label of a mode, the busiest first: its events, its cluster, its factor and that factor's deviations.
    pub fn factors(&self, mode: &str) -> Result<Table> {
        Ok(self.factors_of(self.mode_index(mode)?))
    }

    fn factors_of(&self, index: usize) -> Table {
        let (mode, map, clusters) = (&self.fit.log.modes[index], &self.maps[index], self.clusters[index].as_ref());
        let names: Vec<String> =
            clusters.iter().flat_map(|all| (0..all.k()).map(|cluster| all.name(cluster, mode))).collect();
        let cluster = |entity: usize| clusters.map_or(0, |clusters| usize::from(clusters.of_entity[entity]));
        let stability = |entity: usize| Some(clusters?.stability.as_ref()?.entities[entity]);
        let mut table = Table::of(self.busiest_first(index))
            .text("label", |&entity| mode.labels[entity].clone())
            .count("events", |&entity| self.fit.log.events_of(index, entity))
            .count("cluster", |&entity| cluster(entity) + 1)
            .text("cluster_name", |&entity| names.get(cluster(entity)).cloned())
            .flag("rare", |&entity| clusters.is_some_and(|clusters| mode.counts[entity] < clusters.rare_below))
            // Rounded, since widening an `f32` would show its error.
            .number("stability", |&entity| stability(entity).map(|share| (f64::from(share) * 1e7).round() / 1e7));
        let rank = self.fit.settings.rank;
        for r in 0..rank {
            table = table.number(&format!("factor_{}", r + 1), |&entity| map.of(entity)[r]);
        }
        for r in 0..rank {
            let deviation = |&entity: &usize| map.deviations.as_ref().map(|all| all[(entity, r)]);
            table = table.number(&format!("deviation_{}", r + 1), deviation);
        }
        table.into()
    }

    /// The [factors](Self::factors) of every mode.
    pub(super) fn write_factors(&self, out: impl Write) -> io::Result<()> {
        let modes: Vec<_> =
            self.fit.log.displayed_modes().map(|(index, mode)| (mode, self.factors_of(index))).collect();
        let header: Vec<&str> = ["mode", "entity"].into_iter().chain(modes[0].1.names().skip(1)).collect();
        let mut table = RowWriter::csv(out, &header)?;
        for (mode, factors) in &modes {
            factors.rows().try_for_each(|row| table.row([Cell::Text(&mode.name)].into_iter().chain(row)))?;
        }
        table.finish()
    }

    /// Each entry that has events, with its observed rate and its mean background rate.
    pub(super) fn write_entries(&self, out: impl Write, progress: &Progress) -> Result<()> {
        let log = &self.fit.log;
        let events = &self.fit.events;
        let mut counts = vec![0; log.entries().len()];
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
                let entities = log.entries().get(entry);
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
