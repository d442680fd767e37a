//! A log's handful of findings, each as one number with a small chart that proves it.

use super::time_series::{corners, filled};
use super::{Explorer, Look, Pick, Selection};
use crate::analysis::checks::{Checks, Grade, Verdict};
use crate::analysis::daily;
use crate::analysis::follow_ups::FollowUps;
use crate::counts::changes::wording::{ended, listed, name};
use crate::counts::{Change, ChangeKind, ForecastOptions, Length, Measure, Values};
use crate::error::Result;
use crate::events::{Clock, Time};
use crate::figure::{self, Axis, Cell, Figure, Ink, Mark, Scale};
use crate::math::stats::median;
use crate::progress::Progress;
use crate::project::{Dataset, Project};
use crate::text::{self, DAY, WEEK};

/// The chart of the peak has at most so many steps around it.
const PEAK_STEPS: usize = 600;
const LEADING_LABELS: usize = 4;
const NAMED_CLUSTERS: usize = 2;

/// One finding.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Card {
    /// What it is about: `Busiest day`.
    pub title: String,
    /// Its one number: `887 events`.
    pub number: String,
    /// What the number means.
    pub summary: String,
    /// What proves it. It is `None` where there is nothing to draw.
    pub figure: Option<Figure>,
    /// Where to look next.
    pub evidence: Evidence,
}

/// What a [`Card`] leads to.
#[derive(Debug, Clone, PartialEq)]
pub enum Evidence {
    /// Some rows against their baseline.
    Selection(Selection),
    /// The list of changes.
    Changes,
    /// The forecast.
    Forecast,
    /// The map of a mode, by its name.
    Map(String),
    /// What tends to follow what.
    FollowUps,
}

impl Dataset {
    /// `27,059 events, Jan 2013 – Jan 2014: about 74 a day`
    pub fn headline(&self) -> String {
        let log = &self.log;
        let days = log.context.observed_length(log.period_of_rows()) / DAY;
        let pace = match log.clock != Clock::Unitless && days >= 2.0 {
            true => format!(": about {} a day", text::significant(log.total_events() as f64 / days, 2)),
            false => String::new(),
        };
        format!("{}, {}{pace}", text::counted(log.total_events(), "event"), log.clock.period(log.start(), log.end()))
    }

    /// The columns of labels and, if it is steady, the daily rhythm.
    pub fn description(&self) -> String {
        let modes = self.log.displayed_modes().enumerate().map(|(place, (_, mode))| {
            let count =
                if place == 0 { text::counted(mode.labels.len(), "label") } else { text::count(mode.labels.len()) };
            format!("“{}” ({count})", text::shortened(&mode.name, 32))
        });
        let rhythm = daily::rhythm(&self.log).map(|rhythm| format!(" {rhythm}"));
        format!("Labelled by {}.{}", listed(&modes.collect::<Vec<_>>()), rhythm.unwrap_or_default())
    }
}

impl Change {
    /// Its size in a few characters: `+35%`, `7.6×`, `+4.2 points`.
    pub fn size(&self, measure: &Measure) -> String {
        let [before, after] = self.values.both();
        let sign = if after < before { "−" } else { "+" };
        match (self.kind, self.ratio) {
            (ChangeKind::Gap, _) => "No events".into(),
            (ChangeKind::Rename, _) => "Replaced".into(),
            (ChangeKind::Start, _) => "New".into(),
            (ChangeKind::Stop, _) => "Stopped".into(),
            _ if matches!(measure, Measure::Share(_)) => {
                format!("{sign}{} points", text::significant(100.0 * (after - before).abs(), 2))
            }
            (_, Some(ratio @ 2.0..)) => format!("{}×", text::significant(ratio, 2)),
            (_, Some(ratio @ 0.0..)) => format!("{sign}{}", text::percent((ratio - 1.0).abs())),
            _ if before == 0.0 && matches!(self.values, Values::PerDay { .. }) => "New".into(),
            _ => format!("{sign}{}", text::number((after - before).abs())),
        }
    }
}

/// The highest of a log's steps.
struct Peak {
    spans: Vec<[f64; 2]>,
    values: Vec<f64>,
    place: usize,
}

impl Explorer {
    /// By days, where the log has a week of them.
    fn peak(&self) -> Option<Peak> {
        let (table, is_level) = (self.table(), !self.amounts().is_over_time());
        let length = table.period[1] - table.period[0];
        let has_days = table.clock != Clock::Unitless && (WEEK..60_000.0 * DAY).contains(&length);
        let width = self.round_step(if has_days { DAY } else { length / 100.0 });
        let spans = self.grid(table.period, self.origin(width), width);
        let sums = self.sums(table.all(), &spans);
        // The level of a step with few rows is mostly chance.
        let least = if is_level { median(sums.iter().map(|sum| sum.base)) / 4.0 } else { 0.0 };
        let value = |sum: &crate::counts::Sum| match sum.base > least {
            true if is_level => sum.value(),
            true => sum.amount,
            false => f64::NAN,
        };
        let values: Vec<f64> = sums.iter().map(value).collect();
        let place = (0..values.len())
            .filter(|&place| !values[place].is_nan())
            .max_by(|&a, &b| values[a].total_cmp(&values[b]))?;
        Some(Peak { spans, values, place })
    }

    /// The day, or whatever step suits the log, with the highest measure.
    pub fn peak_card(&self) -> Option<Card> {
        let (Peak { spans, values, place }, words, clock) = (self.peak()?, self.words(), self.table().clock);
        let span = spans[place];
        let step = Length::Seconds(span[1] - span[0]).name(clock);
        let first = place.saturating_sub(PEAK_STEPS / 2).min(spans.len().saturating_sub(PEAK_STEPS));
        let shown = first..spans.len().min(first + PEAK_STEPS);
        let mut figure = self.time_figure("", [spans[first][0], spans[shown.end - 1][1]], span[1] - span[0]);
        figure.add(filled(&corners(&spans[shown.clone()], &values[shown]), Ink::Muted.faded(0.45)));
        let middle = span[0].midpoint(span[1]);
        figure.add(Mark::line(vec![[middle, 0.0], [middle, values[place]]], Ink::Accent));
        figure.add(Mark::dots([[middle, values[place]]], 3.5, Ink::Accent));
        figure.fit_height();

        let usual = words.number(median(values.iter().copied().filter(|value| !value.is_nan())));
        let weekday =
            clock.civil(span[0]).filter(|_| span[1] - span[0] <= DAY).map(|day| day.strftime("%A ").to_string());
        let number = words.number(values[place]);
        let (title, number) = match self.measure() {
            Measure::Events => (format!("Busiest {step}"), format!("{number} events")),
            _ => (format!("Highest {step}: {}", self.quantity()), number),
        };
        let span = self.table().clipped(span);
        Some(Card {
            title,
            number,
            summary: format!(
                "{}{}, against a median of {usual}.",
                weekday.unwrap_or_default(),
                clock.span(spans[place])
            ),
            figure: Some(figure),
            evidence: Evidence::Selection(Selection {
                span: Some(span.map(|time| Time::new(clock, time))),
                ..Selection::default()
            }),
        })
    }

    /// The weightiest change that is not just the peak over again.
    pub fn change_card(&self, progress: &Progress) -> Result<Card> {
        let found = self.changes(progress)?;
        let peak = self.peak().map(|peak| peak.spans[peak.place]);
        let is_the_peak = |change: &Change| {
            let [start, end] = change.span();
            let is_brief =
                |peak: [f64; 2]| peak[0] < end && start < peak[1] && end - start <= 2.0 * (peak[1] - peak[0]);
            change.members.is_empty() && change.is_passing() && peak.is_some_and(is_brief)
        };
        let place = found.changes.iter().position(|change| !is_the_peak(change)).unwrap_or(0);
        let Some(change) = found.changes.get(place) else {
            let period = self.table().period.map(Time::from);
            let figure = self.time_series(&[], period, 120, None, &[]).figure;
            let (title, number, summary) = ("Changes".into(), "None".into(), found.summary.clone());
            return Ok(Card {
                title,
                number,
                summary,
                figure: Some(Figure { legend: Vec::new(), title: String::new(), ..figure }),
                evidence: Evidence::Changes,
            });
        };
        let all = text::counted(found.changes.len(), "change");
        Ok(Card {
            title: match place {
                _ if found.changes.len() == 1 => "The one change".into(),
                0 => format!("Largest of {all}"),
                _ => format!("Next largest of {all}"),
            },
            number: change.size(self.measure()),
            summary: change.summary.clone(),
            figure: Some(self.change_figure(change)),
            evidence: Evidence::Selection(Selection::of_change(change)),
        })
    }

    /// The forecast or, where there can be none, the labels that lead.
    pub fn outlook_card(&self, progress: &Progress) -> Result<Option<Card>> {
        let horizon = self.usual_horizon();
        let (forecast, figure) = match self.forecast(&[], &ForecastOptions::new(horizon), progress) {
            Ok(found) => found,
            Err(error) if error.is_cancelled() => return Err(error),
            Err(_) => return Ok(self.leaders_card()),
        };
        let [expected, low, high] =
            [forecast.expected, forecast.low, forecast.high].map(|value| self.words().number(value));
        Ok(Some(Card {
            title: format!("Next {}", horizon.name(self.table().clock)),
            number: format!("{expected} {}", self.quantity()),
            summary: format!("The 90% range is {low} to {high}. {}", forecast.reliability),
            figure: Some(Figure { legend: Vec::new(), title: String::new(), ..figure }),
            evidence: Evidence::Forecast,
        }))
    }

    fn leaders_card(&self) -> Option<Card> {
        let column = self.contrast(&Selection::default()).columns.into_iter().find(|column| column.bars.len() > 1)?;
        let bars = &column.bars[..column.bars.len().min(LEADING_LABELS)];
        let names = bars.iter().map(|bar| text::shortened(&name(&bar.label), 18)).collect();
        let scale = if matches!(self.measure(), Measure::Share(_)) { Scale::Percent } else { Scale::Number };
        let mut figure = Figure::new("", Axis::new("", scale), Axis::new("", Scale::Categories(names)));
        let cell = |(row, bar): (usize, &super::Bar)| Cell {
            x: [0.0, bar.selected.unwrap_or(0.0)],
            y: [-0.35, 0.35].map(|side| row as f64 + side),
            paint: if row == 0 { Ink::Accent.faded(0.7) } else { Ink::Muted.faded(0.45) },
        };
        figure.add(Mark::Cells(bars.iter().enumerate().map(cell).collect()));
        let all = self.words().total(self.amounts().of(self.table().all()));
        Some(Card {
            title: format!("Leading {}: {}", name(&column.column), self.quantity()),
            number: bars[0].text.clone(),
            summary: format!("{} adds most to the whole log's {all}.", name(&bars[0].label)),
            figure: Some(figure),
            evidence: Evidence::Selection(Selection::of([Pick::label(&column.column, &bars[0].label)])),
        })
    }
}

impl Project {
    /// The clusters of the leading mode, or of another that has clearer ones. `None` if no mode is clustered.
    pub fn groups_card(&self, progress: &Progress) -> Result<Option<Card>> {
        let leading = &self.fit.log.modes[self.fit.log.leading_mode()].name;
        let groupings = self.modes().into_iter().filter_map(|mode| self.grouping(mode));
        let Some(grouping) =
            groupings.min_by_key(|grouping| (grouping.doubt.is_some(), !grouping.is_clear, grouping.mode != *leading))
        else {
            return Ok(None);
        };
        let atlas = self.atlas(&grouping.mode, &Look::default(), progress)?;
        let mut figure = atlas.blank();
        figure.marks = atlas.dots(None);
        (figure.title, figure.x.label, figure.y.label) = Default::default();
        let group = |group: &super::Group| match group.is_named {
            true => format!("“{}”", group.name),
            false => format!("one around {}", name(&atlas.labels()[group.members[0] as usize])),
        };
        let mut first: Vec<&super::Group> = grouping.groups.iter().collect();
        first.sort_by_key(|group| !group.is_named);
        let first = listed(&first.into_iter().take(NAMED_CLUSTERS).map(group).collect::<Vec<_>>());
        let lead = if grouping.groups.len() > NAMED_CLUSTERS { ", such as" } else { ":" };
        Ok(Some(Card {
            title: format!("Map of {}", name(&grouping.mode)),
            number: match grouping.doubt {
                Some(_) => "No pattern".into(),
                None => text::counted(grouping.groups.len(), grouping.noun()),
            },
            summary: match grouping.is_clear {
                true => ended(format!("Labels that behave alike fall into groups{lead} {first}")),
                false => grouping.caveat().unwrap_or_default(),
            },
            figure: Some(figure),
            evidence: Evidence::Map(grouping.mode),
        }))
    }

    /// The share of the events that follow an earlier one. `None` if the model has no follow-ups to show.
    pub fn follow_ups_card(&self, found: &FollowUps) -> Option<Card> {
        self.fit.shows_follow_ups().then_some(())?;
        let clock = self.fit.log.clock;
        let firsts = found.modes.iter().filter_map(|mode| mode.pairs.first()).filter(|_| !found.scales.is_empty());
        let pair = firsts.max_by(|a, b| a.beyond_chance().total_cmp(&b.beyond_chance())).map(|pair| {
            let [from, to] = [&pair.from, &pair.to].map(|label| name(label));
            format!(" “{to}” tends to follow “{from}”.")
        });
        let figure = (!found.decay.is_empty())
            .then(|| Figure { title: String::new(), ..figure::questions::decay(found, clock) });
        Some(Card {
            title: "Follow-ups".into(),
            number: if found.doubt.is_some() { "Not known".into() } else { text::percent(found.share) },
            summary: found.doubt.clone().unwrap_or_else(|| found.summary.clone() + &pair.unwrap_or_default()),
            figure,
            evidence: Evidence::FollowUps,
        })
    }

    /// How far to trust the model, in one plain line that names every check that it fails.
    pub fn trust(&self, checks: &Checks) -> Verdict {
        let gain = self.fit.evaluation.as_ref().map(|evaluation| evaluation.score.gain_over(&evaluation.count_table));
        let (grade, score) = match gain {
            None if self.is_sketch() => (Grade::Unknown, "Training was stopped, and the model has no score yet"),
            _ if self.fit.is_flat => (Grade::Poor, "The model is no better than one flat rate"),
            None => (Grade::Unknown, "The model has not been tested on events that it had not seen"),
            Some((gain, error)) if gain > 2.0 * error && error > 0.0 => {
                (Grade::Good, "The model predicts unseen events better than plain averages do")
            }
            Some(_) => (Grade::Poor, "The model predicts unseen events no better than plain averages do"),
        };
        let all = [
            (&checks.gaps.verdict, "the waits between events".to_owned()),
            (&checks.by_time.verdict, format!("the counts by {}", checks.by_time.by)),
            (&checks.by_entry.verdict, "the counts of the busiest combinations".to_owned()),
        ];
        let failed: Vec<String> =
            all.into_iter().filter(|check| check.0.grade == Grade::Poor).map(|check| check.1).collect();
        let (grade, ending) = match grade {
            Grade::Poor if failed.is_empty() => (grade, ", so take its map and follow-ups as hints".into()),
            Grade::Unknown if failed.is_empty() => (grade, ", though it fails none of its checks".into()),
            _ if failed.is_empty() => (grade, ", and fails none of its checks".into()),
            Grade::Good => (Grade::Fair, format!(", but it does not fit {}", listed(&failed))),
            _ => (Grade::Poor, format!(", and it does not fit {}", listed(&failed))),
        };
        Verdict { grade, summary: format!("{score}{ending}. Only the map and the follow-ups rest on it.") }
    }
}
