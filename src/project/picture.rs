//! The figure of each result.

use super::explore::Look;
use super::{Project, Query, Timeline, TimelinePoint};
use crate::counts::{Changes, Check, Forecast, Label, Measure, Measured, Strip, Table, Totals, Why};
use crate::error::{Error, ErrorKind, Result};
use crate::events::Clock;
use crate::figure::bars::bars;
use crate::figure::{self, Axis, Figure, Ink, Mark, Scale};
use crate::message::{Setting, phrase};
use crate::progress::Progress;
use crate::{Comparison, Findings};

/// The most rows of a figure that has one for each label.
const MOST_ROWS: usize = 30;

/// A figure, at a size that suits it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Picture {
    /// The plot as plain data.
    pub figure: Figure,
    /// Its width and height in points.
    pub size: [u32; 2],
}

impl From<Figure> for Picture {
    fn from(figure: Figure) -> Self {
        let height = match &figure.y.scale {
            Scale::Categories(rows) => 104 + 20 * rows.len() as u32,
            _ if figure.equal_aspect => 620,
            _ => 360,
        };
        Self { figure, size: [920, height] }
    }
}

impl Picture {
    /// A whole `<svg>` element.
    pub fn svg(&self) -> String {
        self.figure.svg(self.size)
    }

    /// The bytes of a PNG file, with two pixels to a point.
    pub fn png(&self) -> Result<Vec<u8>> {
        self.figure.png(self.size)
    }
}

fn named(labels: &[Label]) -> String {
    labels.iter().map(|label| label.label.as_str()).collect::<Vec<_>>().join(" × ")
}

/// A bar that is coloured by its direction.
fn moved(name: String, by: f64) -> (String, f64, Ink) {
    (name, by, if by > 0.0 { Ink::Warm } else { Ink::Accent })
}

impl Changes {
    /// The levels over time of the whole log and of the labels that changed or, for another measure than events, the
    /// size of each change. `query` is the one that found them.
    pub fn figure<Source>(&self, query: &Query<Source>) -> Picture {
        if query.measure == Measure::Events {
            let strips = Strip::all(&Table::of(query.log), &self.changes, self.changes.iter(), MOST_ROWS);
            return figure::changes::strip_chart(query.log, &strips).into();
        }
        let rows = (1..).zip(self.changes.iter().take(MOST_ROWS)).map(|(number, change)| {
            let [before, after] = change.values.both();
            let who = change.members.first().map_or("The whole log".into(), |member| named(&member.labels));
            let others = if change.members.len() > 1 { " and others" } else { "" };
            moved(format!("{number}. {who}{others}"), after - before)
        });
        bars("What changed", "after − before", rows).into()
    }
}

impl Why {
    /// What each driver contributes, and the rest.
    pub fn figure(&self) -> Picture {
        let drivers = self.drivers.iter().map(|driver| moved(named(&driver.labels), driver.contribution));
        let rest = (if self.drivers.is_empty() { "All rows" } else { "The rest" }.into(), self.rest, Ink::Muted);
        bars("Who is behind it", "contribution to after − before", drivers.chain([rest])).into()
    }
}

impl Totals {
    /// The largest values.
    pub fn figure(&self) -> Picture {
        let rows = self.rows.iter().filter_map(|total| Some((named(&total.labels), total.value?, Ink::Accent)));
        bars(&format!("By {}", self.by.join(" and ")), "", rows.take(MOST_ROWS)).into()
    }
}

impl Forecast {
    /// The steps with their ranges, after the rows that led up to them. `query` is the one that made it.
    pub fn figure<Source>(&self, query: &Query<Source>) -> Result<Picture> {
        let mut table = Table::of(query.log);
        let rows = query.filter.rows(&table).to_vec();
        let Measure::Sum(column) = &query.measure else {
            return Ok(figure::questions::forecast(&table, &rows, self).into());
        };
        let amounts = Measured::new(&query.log.rows, query.recipe, &query.measure)?.amounts;
        table.counts = Some((0..table.times.len() as u32).map(|row| amounts.amount(row)).collect());
        let mut figure = figure::questions::forecast(&table, &rows, self);
        figure.y.label = figure.y.label.replacen("events", column, 1);
        Ok(figure.into())
    }
}

impl Check {
    /// The events against what was expected of them, with a flag for each alert.
    pub fn figure(&self) -> Picture {
        figure::questions::check(self, self.start.clock()).into()
    }
}

impl Timeline {
    /// The model's rate and its background, against the rate that was observed.
    pub fn figure(&self) -> Picture {
        let clock = self.points.first().map_or(Clock::Unitless, |point| point.start.clock());
        let unit = if clock == Clock::Unitless { clock.rate_name() } else { "events per day" };
        let mut figure = Figure::new("Intensity over time", Axis::time(clock), Axis::number(unit));
        let mut line = |name: &str, ink: Ink, rate: fn(&TimelinePoint) -> f64| {
            let corners = |point: &TimelinePoint| [point.start, point.end].map(|time| [time.seconds(), rate(point)]);
            figure.add(Mark::line(self.points.iter().flat_map(corners).collect(), ink));
            figure.key(name, ink);
        };
        line("observed", Ink::Muted, |point| point.observed_per_day.unwrap_or(f64::NAN));
        line("background", Ink::Accent, |point| point.background_per_day);
        line("with follow-ups", Ink::Warm, |point| point.intensity_per_day);
        figure.add(Mark::horizontal_rule(0.0, Ink::Grid, ""));
        figure.into()
    }
}

impl Findings {
    /// How soon follow-ups come, if there are any.
    pub fn figure(&self) -> Option<Picture> {
        (!self.follow_ups.decay.is_empty()).then(|| figure::questions::decay(&self.follow_ups, self.clock).into())
    }
}

impl Comparison {
    /// Each model's gain over the count table.
    pub fn figure(&self) -> Picture {
        figure::questions::comparison(&self.results).into()
    }
}

impl Project {
    /// The map of a mode, with its clusters. Above rank 2, the first call takes a moment.
    pub fn map_figure(&self, mode: &str, progress: &Progress) -> Result<Picture> {
        let index = self.mode_index(mode)?;
        if self.maps[index].rank() == 0 {
            let remedy = phrase!["Fit with ", Setting::Rank.to("2"), "."];
            return Err(Error::of(ErrorKind::Model, "A model of rank 0 has no map.").with_remedy(remedy));
        }
        Ok(self.atlas(mode, &Look::default(), progress)?.figure().into())
    }
}
