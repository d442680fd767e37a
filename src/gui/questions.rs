//! The questions that views put to the [`Results`](super::results::Results).

use std::path::PathBuf;
use std::sync::Arc;

use super::job::Same;
use super::results::Question;
use super::roster::Data;
use crate::analysis::attributes::{Agreement, Attribute, Places, Values};
use crate::analysis::checks::Checks;
use crate::analysis::clusters::Clusters;
use crate::analysis::contrast::{Contrast, Part};
use crate::analysis::daily;
use crate::analysis::follow_ups::FollowUps;
use crate::analysis::map::Map;
use crate::analysis::profile::{Excess, Partner, Profile, meetings, standouts};
use crate::analysis::timeline::{Origin, Series};
use crate::analysis::traits::traits;
use crate::counts::{Changes, Check, Forecast, ForecastOptions, LabelFilter, Length, Strip, Table, UnusualTimes, Why};
use crate::error::Result;
use crate::events::{EventLog, Selection};
use crate::figure::{self, Figure};
use crate::model::Factors;
use crate::progress::Progress;
use crate::train::Fit;

/// Declares a question from its fields, the type of its answer, and the work that gives it.
macro_rules! question {
    (
        $(#[$doc:meta])*
        $name:ident { $($field:ident: $kind:ty),+ } -> $answer:ty $(, keeping $kept:literal)?
        = |$progress:ident| $work:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, PartialEq)]
        pub(crate) struct $name {
            $(pub $field: $kind),+
        }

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
    /// A selection's events and, with a fit, its intensity. An answer grows with the log, so few are kept.
    SeriesOf { log: Same<EventLog>, fit: Option<Same<Fit>>, selection: Selection } -> Series, keeping 3
    = |progress| match fit {
        Some(Same(fit)) => Series::new(&fit, &selection, progress),
        None => Series::observed(&log.0, &selection, progress),
    }
}

question! {
    FollowUpsOf { fit: Same<Fit> } -> FollowUps = |progress| FollowUps::new(&fit.0, progress)
}

question! {
    ChecksOf { fit: Same<Fit> } -> Checks = |progress| Checks::new(&fit.0, progress)
}

question! {
    UnusualIn { log: Same<EventLog>, changes: Same<Changes>, selection: Selection } -> Vec<UnusualTimes>
    = |_progress| Ok(UnusualTimes::among(&Table::of(&log.0), &changes.0, &LabelFilter::of(&log.0, &selection)))
}

question! {
    ForecastOf { data: Same<Data>, selection: Selection, options: ForecastOptions } -> Forecast
    = |progress| {
        let filter = LabelFilter::of(&data.0.log, &selection);
        data.0.dataset().query().with_filter(filter).progress(progress).forecast_with(&options)
    }
}

question! {
    /// Where one of the fit's events came from.
    OriginOf { fit: Same<Fit>, event: u32 } -> Origin = |progress| Origin::of(&fit.0, event, progress)
}

question! {
    ProfileOf { log: Same<EventLog>, mode: usize, members: Arc<[u32]> } -> Profile
    = |progress| Profile::new(&log.0, mode, &members, progress)
}

question! {
    /// How the clusters of two modes meet.
    MeetingsOf { log: Same<EventLog>, sides: [(usize, Same<Clusters>); 2] } -> Vec<Vec<Excess>>
    = |progress| meetings(&log.0, sides.each_ref().map(|(mode, clusters)| (*mode, &*clusters.0)), progress)
}

question! {
    /// A span against what is usual for it, and the entities that have more than their share of them.
    StandoutsIn { log: Same<EventLog>, span: [f64; 2] } -> Option<(Why, Vec<Partner>)>
    = |progress| standouts(&log.0, span, progress)
}

question! {
    ContrastOf { log: Same<EventLog>, parts: [Part; 2] } -> Contrast = |progress| Contrast::new(&log.0, &parts, progress)
}

question! {
    RhythmOf { log: Same<EventLog> } -> Option<String> = |_progress| Ok(daily::rhythm(&log.0))
}

question! {
    ChangesOf { data: Same<Data> } -> Changes = |progress| data.0.dataset().query().progress(progress).changes()
}

question! {
    /// The strips of at most `most` labels of the `listed` changes.
    StripsOf { log: Same<EventLog>, changes: Same<Changes>, listed: Vec<usize>, most: usize } -> Vec<Strip>
    = |_progress| {
        let all = &changes.0.changes;
        Ok(Strip::all(&Table::of(&log.0), all, listed.iter().map(|&place| &all[place]), most))
    }
}

question! {
    ValuesOf { fit: Same<Fit>, mode: usize, attribute: Attribute } -> Values
    = |progress| attribute.values(&fit.0, mode, progress)
}

question! {
    GroundOf { log: Same<EventLog>, mode: usize, map: Same<Map> } -> Option<Arc<Map>>
    = |_progress| Ok(Places::find(&log.0, mode).map(|places| Arc::new(map.0.on_the_ground(&places.points))))
}

question! {
    AgreementsOf { log: Same<EventLog>, mode: usize, clusters: Same<Clusters> } -> Vec<Agreement>
    = |_progress| Ok(Agreement::all(&log.0, mode, &clusters.0))
}

question! {
    AxesOf { log: Same<EventLog>, mode: usize, factors: Same<Factors>, axes: [usize; 2] } -> Map
    = |_progress| Ok(Map::on_axes(factors.0, &log.0.modes[mode].counts, axes))
}

question! {
    /// What sets each cluster apart, in a few words.
    TraitsOf { log: Same<EventLog>, mode: usize, clusters: Same<Clusters> } -> Vec<String>
    = |_progress| Ok(traits(&log.0, mode, &clusters.0))
}

question! {
    /// The figure of a forecast, after the events that led up to it.
    LeadUpTo { log: Same<EventLog>, selection: Selection, forecast: Same<Forecast> } -> Figure
    = |_progress| {
        let table = Table::of(&log.0);
        Ok(figure::questions::forecast(&table, &LabelFilter::of(&log.0, &selection).rows(&table), &forecast.0))
    }
}

question! {
    CheckOf { data: Same<Data>, files: Same<Vec<PathBuf>> } -> Check, keeping 2
    = |progress| data.0.dataset().check(files.0.iter(), None, &Default::default(), progress)
}

question! {
    CheckOfLast { data: Same<Data>, last: Length } -> Check
    = |progress| data.0.dataset().check_last(last, None, &Default::default(), progress)
}
