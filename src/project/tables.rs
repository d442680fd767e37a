//! Tidy CSV tables: one row for each observation, one column for each variable.

use std::borrow::Cow;

use super::Project;
use crate::error::Result;
use crate::events::Selection;
use crate::progress::Progress;

/// Users' text for a cell. A leading apostrophe keeps a spreadsheet from running it as a formula.
pub(crate) fn safe_cell(text: &str) -> Cow<'_, str> {
    let is_number =
        text.strip_prefix('-').is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula && !is_number { format!("'{text}").into() } else { text.into() }
}

/// A CSV file in memory, with every cell that is not a number in quotes.
pub(crate) struct Table(csv::Writer<Vec<u8>>);

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table =
            Self(csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new()));
        table.row(header.into_iter().map(|name| safe_cell(name.as_ref()).into_owned()));
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.0.write_record(cells).expect("each row has a cell for each column");
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_inner().expect("memory takes every write")
    }
}

fn cell(value: Option<impl ToString>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn label(text: &str) -> String {
    safe_cell(text).into_owned()
}

impl Project {
    /// Each entity with its cluster, its factor and that factor's deviations.
    pub(super) fn factor_table(&self) -> Table {
        let rank = self.fit.settings.rank;
        let numbered = |name: &'static str| (1..=rank).map(move |r| format!("{name}_{r}"));
        let named = ["mode", "entity", "events", "cluster", "cluster_name", "rare", "stability"].map(String::from);
        let mut table = Table::new(named.into_iter().chain(numbered("factor")).chain(numbered("deviation")));
        for (index, mode) in self.fit.log.displayed_modes() {
            let (map, clusters) = (&self.maps[index], self.clusters[index].as_ref());
            let names: Vec<String> =
                clusters.iter().flat_map(|all| (0..all.k()).map(|one| label(&all.name(one, mode)))).collect();
            for entity in self.busiest_first(index) {
                let cluster = clusters.map_or(0, |clusters| usize::from(clusters.of_entity[entity]));
                let rare = clusters.is_some_and(|clusters| mode.counts[entity] < clusters.rare_below);
                let named = [
                    label(&mode.name),
                    label(&mode.labels[entity]),
                    mode.counts[entity].to_string(),
                    (cluster + 1).to_string(),
                    cell(names.get(cluster)),
                    u8::from(rare).to_string(),
                    cell(clusters.and_then(|clusters| Some(clusters.stability.as_ref()?.entities[entity]))),
                ];
                let deviations = (0..rank).map(|r| cell(map.deviations.as_ref().map(|all| all[entity * rank + r])));
                table.row(named.into_iter().chain(map.of(entity).iter().map(f64::to_string)).chain(deviations));
            }
        }
        table
    }

    /// Each entry that has events, with its observed rate and its mean background rate.
    pub(super) fn entry_table(&self, progress: &Progress) -> Result<Table> {
        let (log, events) = (&self.fit.log, &self.fit.events);
        let mut header: Vec<String> = ["events", "observed_rate", "background_rate"].map(String::from).into();
        for (place, (_, mode)) in log.displayed_modes().enumerate() {
            let taken = header.contains(&mode.name);
            header.insert(place, if taken { format!("{}_label", mode.name) } else { mode.name.clone() });
        }
        let mut table = Table::new(header);
        let mut counts = vec![0u32; log.entries.len()];
        events.entry().iter().for_each(|&entry| counts[entry as usize] += 1);
        let mut entries = events.distinct_entries();
        entries.sort_by_key(|&entry| std::cmp::Reverse(counts[entry as usize]));
        let rates = self.fit.intensity.mean_backgrounds(events, &entries, progress)?;
        for (&entry, background) in entries.iter().zip(rates) {
            let (entities, count) = (log.entries.get(entry), f64::from(counts[entry as usize]));
            let labels = log.displayed_modes().map(|(index, mode)| label(&mode.labels[entities[index] as usize]));
            table.row(labels.chain([count, count / events.span(), background].map(|value| value.to_string())));
        }
        Ok(table)
    }

    pub(super) fn curve_table(&self) -> Table {
        let (curves, mut table) = (&self.fit.curves, Table::new(["curve", "epoch", "nats_per_event"]));
        let baseline = curves.held_out.iter().filter_map(|point| Some([point[0], curves.count_table?])).collect();
        for (name, points) in [("elbo", &curves.elbo), ("held_out", &curves.held_out), ("count_table", &baseline)] {
            points.iter().for_each(|[epoch, value]| table.row([name.into(), epoch.to_string(), value.to_string()]));
        }
        table
    }

    /// A selection's mean rates in `points` equal spans between two recorded times.
    pub(crate) fn timeline_table(
        &self,
        selection: &Selection,
        [from, to]: [f64; 2],
        points: usize,
        progress: &Progress,
    ) -> Result<Table> {
        let (log, scale) = (&self.fit.log, self.fit.events.scale);
        let edges: Vec<f64> = (0..=points).map(|edge| from + (to - from) * edge as f64 / points as f64).collect();
        let model_edges: Vec<f64> = edges.iter().map(|&edge| scale.to_model(edge)).collect();
        let expected = self.fit.curve(selection, progress)?.expected(&model_edges);
        let mut table = Table::new(["start", "end", "intensity", "background", "followups", "observed_rate", "events"]);
        let events = &self.fit.events;
        for (span, expected) in expected.into_iter().enumerate() {
            let (start, end) = (model_edges[span], model_edges[span + 1]);
            // The last span is closed, so that the whole period counts every event.
            let within = events.between(start, if span + 1 == points { end.next_up() } else { end });
            let count = within.filter(|&event| selection.contains(events.entities(event))).count() as f64;
            let rates =
                [expected.total(), expected.background, expected.follow_ups, count].map(|n| n.max(0.0) / (end - start));
            let times = [edges[span], edges[span + 1]].map(|time| log.clock.iso(time));
            table.row(times.into_iter().chain(rates.into_iter().chain([count]).map(|value| value.to_string())));
        }
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_all_else_stays() {
        for formula in ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "\tx"] {
            assert_eq!(safe_cell(formula), format!("'{formula}"));
        }
        for plain in ["Fall", "-8845298781299428018", "-1.5", "a=b", "<b>"] {
            assert_eq!(safe_cell(plain), plain);
        }
    }
}
