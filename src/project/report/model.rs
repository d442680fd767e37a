//! The report's sections that rest on a model.

use super::page::{HALF, Page, WIDE};
use crate::analysis::checks::{Checks, Grade};
use crate::analysis::follow_ups::{CAVEAT, FollowUps};
use crate::error::Result;
use crate::figure::{Figure, questions};
use crate::note::Note;
use crate::progress::Progress;
use crate::project::explore::{Group, Grouping, Layout, Look};
use crate::project::{FileNames, Project};
use crate::text;

const MAP: [u32; 2] = [920, 480];
const LISTED_MEMBERS: usize = 30;
const LISTED_PAIRS: usize = 10;

pub(super) struct Sections<'a> {
    pub project: &'a Project,
    pub follow_ups: FollowUps,
    checks: Checks,
    names: &'a FileNames,
}

impl<'a> Sections<'a> {
    pub fn new(project: &'a Project, names: &'a FileNames, progress: &Progress) -> Result<Self> {
        let (follow_ups, checks) = rayon::join(|| project.follow_ups(progress), || project.checks(progress));
        Ok(Self { project, follow_ups: follow_ups?, checks: checks?, names })
    }

    pub fn trust(&self, page: &mut Page) {
        let trust = self.project.trust(&self.checks);
        if trust.grade == Grade::Good { page.aside(&trust.summary) } else { page.alarm(&trust.summary) }
    }

    pub fn maps(&self, page: &mut Page, look: &Look, progress: &Progress) -> Result<()> {
        let project = self.project;
        for grouping in project.modes().into_iter().filter_map(|mode| project.grouping(mode)) {
            let (mode, count) = (&grouping.mode, text::counted(grouping.groups.len(), grouping.noun()));
            page.heading(&format!("Map of {mode}: {count}"));
            page.paragraph(&grouping.caveat().unwrap_or("Labels that behave alike lie close together.".into()));
            project.cluster_agreements(mode).iter().take(1).for_each(|agreement| page.paragraph(&agreement.summary));
            let ground = (look.layout != Layout::Ground && project.has_ground(mode)).then_some(Layout::Ground);
            for layout in [look.layout].into_iter().chain(ground) {
                let atlas = project.atlas(mode, &Look { layout, ..*look }, progress)?;
                page.figure(&Figure { title: String::new(), legend: atlas.blank().legend, ..atlas.figure() }, MAP);
            }
            page.fold(&format!("The members of the {count}"), |page| self.members(page, &grouping));
        }
        Ok(())
    }

    fn members(&self, page: &mut Page, grouping: &Grouping) {
        let dataset = self.project.dataset();
        let labels = dataset.labels(&grouping.mode);
        let row = |(group, description): (&Group, String)| {
            let mark = group.stability.map(|(_, word)| format!(" ({word})")).unwrap_or_default();
            let members =
                group.members.iter().take(LISTED_MEMBERS).map(|&label| text::shortened(&labels[label as usize], 80));
            let more = group.members.len().saturating_sub(LISTED_MEMBERS);
            let members: Vec<String> =
                members.chain((more > 0).then(|| format!("and {} more", text::count(more)))).collect();
            (
                Some(group.ink),
                vec![group.name.clone() + &mark, text::count(group.events), members.join(" · "), description],
            )
        };
        let rows = grouping.groups.iter().zip(self.project.cluster_descriptions(&grouping.mode)).map(row);
        page.table(&["Name", "#Events", "Members, busiest first", "What sets it apart"], rows);
        page.figure(&grouping.bic, HALF);
    }

    pub fn details(&self, page: &mut Page) {
        let (project, names, checks) = (self.project, self.names, &self.checks);
        page.fold("What tends to follow what", |page| self.pairs(page));
        page.fold("Does the model fit?", |page| {
            let verdicts = [&checks.gaps.verdict, &checks.by_time.verdict, &checks.by_entry.verdict];
            page.facts(&verdicts.map(|verdict| (verdict.grade.word(), verdict.summary.clone())));
            checks.warnings.iter().for_each(|warning| page.alarm(warning));
            page.figure(&questions::qq_plot(&checks.gaps), HALF);
            page.figure(&questions::counts_by_entry(&checks.by_entry), HALF);
            page.figure(&questions::counts_by_time(&checks.by_time), WIDE);
            page.aside(checks.basis());
        });
        page.fold("Training", |page| {
            Note::for_scripts(&project.fit.notes).for_each(|note| page.alarm(&names.within(&note)));
            page.facts(&[project.facts(), self.settings()].concat());
            project.curves().iter().for_each(|figure| page.figure(figure, HALF));
            page.code(&project.command_line_naming(|path| names.name(path).into()));
        });
    }

    fn pairs(&self, page: &mut Page) {
        let (found, clock) = (&self.follow_ups, self.project.fit.log.clock);
        page.paragraph(&found.summary);
        found.doubt.iter().for_each(|doubt| page.alarm(doubt));
        if !found.decay.is_empty() {
            page.list(found.scales.iter().map(|scale| &scale.summary));
            page.aside(CAVEAT);
        }
        found.duplicates.iter().for_each(|duplicates| page.alarm(&duplicates.summary));
        for mode in found.modes.iter().filter(|mode| !mode.pairs.is_empty()) {
            let rows = mode.pairs.iter().take(LISTED_PAIRS).map(|pair| {
                let labels = [&pair.from, &pair.to].map(|label| text::shortened(label, 80));
                (None, labels.into_iter().chain(pair.figures(clock)).collect())
            });
            page.table(&[&format!("First ({})", mode.mode), "Then", "#Follow-ups", "#Lift", "#Delay"], rows);
        }
        if found.modes.iter().any(|mode| !mode.pairs.is_empty()) {
            page.aside("The lift is how much more common than usual the second is, within the delay after the first.");
        }
    }

    fn settings(&self) -> Vec<(&'static str, String)> {
        let fit = &self.project.fit;
        let scale = fit.events.scale;
        let held_out = text::counted(fit.log.event_count() - fit.boundary.events, "event");
        let mut facts = vec![
            ("Seed", fit.settings.seed.to_string()),
            ("Maps", format!("from {}", text::counted(self.project.restarts, "fit"))),
            ("Scored on", format!("the last {held_out}, by the {:?} protocol", fit.settings.protocol)),
            ("Clock's step", scale.duration(scale.resolution)),
        ];
        facts.extend(fit.model.window().map(|window| {
            let parents = text::counted(window.max_parents, "event");
            ("Window", format!("{}, or {parents} if that is sooner", scale.duration(window.length)))
        }));
        facts
    }
}
