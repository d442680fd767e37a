//! How a project was last shown: its clusters' colours, and whatever the program that showed it wants back.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::clusters::MAX_CLUSTERS;
use crate::events::numbers_among;
use crate::figure::Ink;
use crate::project::Project;

/// It is saved as JSON, and nothing is lost with it but a look.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::project) struct Appearance {
    /// For a mode, each cluster's place in the palette.
    colours: BTreeMap<String, Vec<usize>>,
    view: String,
}

impl Project {
    /// What [`Project::set_view`] was last given, before or after a save.
    pub fn view(&self) -> &str {
        &self.appearance.view
    }

    /// Keeps a program's own note on how it shows the project, such as its layout of the map.
    pub fn set_view(&mut self, view: String) {
        self.appearance.view = view;
    }

    pub(in crate::project) fn inks(&self, mode: usize) -> Vec<Ink> {
        self.colours(mode).into_iter().map(Ink::Cluster).collect()
    }

    fn colours(&self, mode: usize) -> Vec<usize> {
        let k = self.clusters[mode].as_ref().map_or(0, |clusters| clusters.k());
        let kept = self.appearance.colours.get(&self.fit.log.modes[mode].name).filter(|colours| colours.len() == k);
        kept.cloned().unwrap_or_else(|| (0..k).collect())
    }

    /// Gives each cluster the colour of the `earlier` one with which it shares most events, if that is still free.
    pub fn keep_colours_of(&mut self, earlier: &Project) {
        for (mode, clusters) in self.fit.log.modes.iter().zip(&self.clusters) {
            let Ok(old_index) = earlier.mode_index(&mode.name) else { continue };
            let Some((clusters, old)) = clusters.as_ref().zip(earlier.clusters.get(old_index).and_then(Option::as_ref))
            else {
                continue;
            };
            let mut shared = BTreeMap::<(usize, usize), u64>::new();
            let numbers = numbers_among(&mode.labels, &earlier.fit.log.modes[old_index].labels);
            for ((&now, &events), number) in clusters.of_entity.iter().zip(&mode.counts).zip(numbers) {
                if let Some(&before) = number.and_then(|number| old.of_entity.get(number)) {
                    *shared.entry((now.into(), before.into())).or_default() += u64::from(events);
                }
            }
            let mut shared: Vec<_> = shared.into_iter().collect();
            shared.sort_by_key(|pair| std::cmp::Reverse(pair.1));
            let (old_colours, mut colours) = (earlier.colours(old_index), vec![None; clusters.k()]);
            for ((now, before), _) in shared {
                if colours[now].is_none() && !colours.contains(&Some(old_colours[before])) {
                    colours[now] = Some(old_colours[before]);
                }
            }
            let mut free = (0..MAX_CLUSTERS).filter(|colour| !colours.contains(&Some(*colour)));
            let colours = colours.iter().map(|colour| colour.or_else(|| free.next()).unwrap_or(0)).collect();
            self.appearance.colours.insert(mode.name.clone(), colours);
        }
    }
}
