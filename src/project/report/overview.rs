//! The head of the report: the findings, each a link to its section.

use super::page::Page;
use crate::analysis::daily;
use crate::analysis::findings::Findings;
use crate::counts::Changes;
use crate::project::Project;
use crate::project::overview::{Evidence, Sources, about, columns};

/// The id of the heading that a finding links to.
pub(super) fn anchor(evidence: Evidence) -> String {
    match evidence {
        Evidence::Change(_) => "changes".into(),
        Evidence::Effect => "effects".into(),
        Evidence::Groups(mode) | Evidence::Agreement(mode) => format!("groups-{mode}"),
        Evidence::FollowUps | Evidence::Pair(..) => "follow-ups".into(),
        Evidence::Rhythm | Evidence::Fit => "fit".into(),
    }
}

pub(super) fn write(page: &mut Page, project: &Project, found: &Findings, changes: &Changes) {
    let log = &project.fit.log;
    let clusters = log.displayed_modes().filter_map(|(index, _)| {
        let clusters = project.clusters[index].as_ref()?;
        Some((index, clusters, clusters.groups.iter().map(|group| group.name.as_deref()).collect()))
    });
    let rhythm = daily::rhythm(log);
    let sources = Sources {
        log,
        fit: Some(&project.fit),
        changes: Some(changes),
        clusters: clusters.collect(),
        agreements: log
            .displayed_modes()
            .filter_map(|(mode, _)| Some((mode, project.agreements(mode).into_iter().next()?)))
            .collect(),
        rhythm: rhythm.as_deref(),
        follow_ups: Some(&found.follow_ups),
    };
    page.paragraph(&format!("{}. {}", about(log), columns(log)));
    let findings = sources.findings().into_iter();
    page.links(findings.map(|finding| (finding.evidence.topic(), finding.sentence, anchor(finding.evidence))));
}
