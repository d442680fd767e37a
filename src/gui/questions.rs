//! The questions that views put to the [`Results`](super::results::Results).

use std::path::PathBuf;

use eventlens::explore::{
    Atlas, Attribute, Card, Contrast, EventOrigin, Explanation, Explorer, Intensity, Look, Pick, RowList, Selection,
};
use eventlens::figure::Figure;
use eventlens::{
    Agreement, Changes, Check, CheckOptions, Checks, FollowUps, Forecast, ForecastOptions, Label, Length, Measure,
    Progress, Project, Result,
};

use super::data::Data;
use super::job::Same;
use super::results::Question;
use super::table::Sort;

/// Declares a question from its fields, the type of its answer, and the work that gives it.
macro_rules! question {
    (
        $(#[$doc:meta])*
        $name:ident { $($field:ident: $kind:ty),+ } -> $answer:ty $(, keeping $kept:literal)? =
        |$progress:ident| $work:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub(crate) struct $name { $(pub $field: $kind),+ }

        impl Question for $name {
            type Answer = $answer;
            $(const KEPT: usize = $kept;)?

            fn answer(self, $progress: &Progress) -> Result<$answer> {
                let Self { $($field),+ } = self;
                $work
            }
        }
    };
}

question! {
    /// An answer grows with the log, so few are kept.
    ExplorerOf { data: Same<Data>, measure: Measure } -> Explorer, keeping 2 =
    |_progress| Explorer::new(&data.0.dataset, &measure)
}

question! {
    ChangesOf { explorer: Same<Explorer> } -> Changes, keeping 2 =
    |progress| Ok(Changes::clone(&*explorer.0.changes(progress)?))
}

question! {
    ChartOf { explorer: Same<Explorer>, changes: Same<Changes>, place: usize } -> Figure =
    |_progress| Ok(explorer.0.change_figure(&changes.0.changes[place]))
}

/// The cards that are counted from the rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    Peak,
    Change,
    Outlook,
}

question! {
    CardOf { explorer: Same<Explorer>, topic: Topic } -> Option<Card>, keeping 6 =
    |progress| match topic {
        Topic::Peak => Ok(explorer.0.peak_card()),
        Topic::Change => explorer.0.change_card(progress).map(Some),
        Topic::Outlook => explorer.0.outlook_card(progress),
    }
}

question! {
    ContrastOf { explorer: Same<Explorer>, selection: Selection } -> Contrast, keeping 4 =
    |_progress| Ok(explorer.0.contrast(&selection))
}

question! {
    ExplanationOf { explorer: Same<Explorer>, selection: Selection } -> Explanation, keeping 4 =
    |progress| explorer.0.explain(&selection, progress)
}

question! {
    /// With a `fit`, the rows come with what it makes of them.
    RowsOf { explorer: Same<Explorer>, selection: Selection, sort: Sort, fit: Option<Same<Project>> } -> RowList, keeping 1 =
    |progress| {
        let rows = explorer.0.rows(&selection);
        let rows = fit.iter().try_fold(rows, |rows, fit| rows.judged_by(&fit.0, progress))?;
        Ok(if sort == Sort::default() { rows } else { rows.sorted(sort.column, sort.is_reversed) })
    }
}

question! {
    MatchesOf { explorer: Same<Explorer>, query: String } -> Vec<(Label, f64)>, keeping 2 =
    |_progress| Ok(explorer.0.search(&query, 12))
}

question! {
    ForecastOf { explorer: Same<Explorer>, picks: Vec<Pick>, options: ForecastOptions } -> (Forecast, Figure), keeping 6 =
    |progress| explorer.0.forecast(&picks, &options, progress)
}

fn check_options(measure: Measure) -> CheckOptions {
    let mut options = CheckOptions::default();
    options.measure = measure;
    options
}

question! {
    CheckOf { data: Same<Data>, measure: Measure, files: Same<Vec<PathBuf>> } -> Check, keeping 2 =
    |progress| data.0.dataset.check(files.0.iter(), None, &check_options(measure), progress)
}

question! {
    CheckOfLast { data: Same<Data>, measure: Measure, last: Length } -> Check =
    |progress| data.0.dataset.check_last(last, None, &check_options(measure), progress)
}

question! {
    IntensityOf { fit: Same<Project>, picks: Vec<Pick> } -> Option<Intensity>, keeping 2 =
    |progress| fit.0.intensity(&picks, progress)
}

question! {
    OriginOf { fit: Same<Project>, event: usize } -> EventOrigin = |progress| fit.0.origin_of(event, progress)
}

question! {
    FollowUpsOf { fit: Same<Project> } -> FollowUps = |progress| fit.0.follow_ups(progress)
}

question! {
    ChecksOf { fit: Same<Project> } -> Checks = |progress| fit.0.checks(progress)
}

question! {
    GroupsCardOf { project: Same<Project> } -> Option<Card>, keeping 2 = |progress| project.0.groups_card(progress)
}

question! {
    AtlasOf { project: Same<Project>, mode: String, look: Look } -> Atlas, keeping 6 =
    |progress| project.0.atlas(&mode, &look, progress)
}

question! {
    /// Whether a mode can be laid out on the ground, and what its map can be coloured by.
    LooksOf { fit: Same<Project>, mode: String } -> (bool, Vec<(Attribute, String, bool)>) =
    |_progress| Ok((fit.0.has_ground(&mode), fit.0.attributes()))
}

question! {
    /// What sets each of `k` clusters apart, and the columns that they agree with. Names play no part in it.
    TraitsOf { fit: Same<Project>, mode: String, k: usize } -> (Vec<String>, Vec<Agreement>) =
    |_progress| {
        let mut project = Project::clone(&fit.0);
        if project.cluster_names(&mode)?.len() != k {
            project.set_cluster_count(&mode, k)?;
        }
        Ok((project.cluster_descriptions(&mode), project.cluster_agreements(&mode)))
    }
}
