//! What the user has added to a model. It is small, and saved with the project.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::analysis::clusters::Clusters;
use crate::project::Project;

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Annotations {
    /// The chosen number of clusters in each mode; 0 where there are none.
    k: Vec<usize>,
    names: BTreeMap<ClusterId, String>,
}

/// Each k has its own clusters, and so its own names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ClusterId {
    mode: usize,
    k: usize,
    cluster: usize,
}

impl Annotations {
    /// Takes the user's names out of a project, and notes its k.
    pub fn take_from(project: &mut Project) -> Self {
        let mut annotations = Self::default();
        for (mode, clusters) in project.clusters.iter_mut().enumerate() {
            annotations.k.push(clusters.as_ref().map_or(0, Clusters::k));
            let names = clusters.iter_mut().flat_map(Clusters::take_names);
            annotations.names.extend(names.map(|(k, cluster, name)| (ClusterId { mode, k, cluster }, name)));
        }
        annotations
    }

    pub fn k(&self, mode: usize) -> usize {
        self.k[mode]
    }

    pub(super) fn set_k(&mut self, mode: usize, k: usize) {
        self.k[mode] = k;
    }

    pub fn name(&self, mode: usize, cluster: usize) -> Option<&str> {
        self.names.get(&ClusterId { mode, k: self.k[mode], cluster }).map(String::as_str)
    }

    /// An empty name brings back the automatic one.
    pub(super) fn rename(&mut self, mode: usize, cluster: usize, name: &str) {
        let id = ClusterId { mode, k: self.k[mode], cluster };
        match name.trim() {
            "" => self.names.remove(&id),
            name => self.names.insert(id, name.into()),
        };
    }

    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }
}

/// A model with the annotations that it had at some moment: all that saving it would keep.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub project: Arc<Project>,
    pub annotations: Annotations,
}

impl Snapshot {
    /// Names a later project's clusters. A mode with names keeps its k, so that they do not run together.
    pub fn hand_names_to(&self, later: &mut Project) {
        for (mode, clusters) in later.clusters.iter_mut().enumerate() {
            let k = self.annotations.k(mode);
            if (0..k).any(|cluster| self.annotations.name(mode, cluster).is_some()) {
                clusters.iter_mut().for_each(|clusters| clusters.choose_k(k));
            }
        }
        later.inherit_names(&self.annotated());
    }

    /// The project with the annotations put back into it.
    pub fn annotated(&self) -> Project {
        let mut project = Project::clone(&self.project);
        for (mode, clusters) in project.clusters.iter_mut().enumerate() {
            let Some(clusters) = clusters else { continue };
            for (id, name) in self.annotations.names.iter().filter(|(id, _)| id.mode == mode) {
                clusters.choose_k(id.k);
                if id.cluster < clusters.k() {
                    clusters.rename(id.cluster, name.clone());
                }
            }
            clusters.choose_k(self.annotations.k[mode]);
        }
        project
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.project, &other.project) && self.annotations == other.annotations
    }
}
