//! A map of one mode's labels, to draw at any zoom and to point at.

use std::sync::Arc;

use crate::analysis::attributes::{Attribute, Places, Values};
use crate::analysis::follow_ups::FollowUps;
use crate::analysis::map::{Map, Plane, busiest_first};
use crate::error::Result;
use crate::events::{EventLog, Mode};
use crate::figure::colouring::{self, Colouring};
use crate::figure::{Axis, Bounds, Dot, Figure, Ink, Label, Mark, Point, Region, Scale, questions};
use crate::progress::Progress;
use crate::project::Project;
use crate::text;

/// More names than this never fit, and trying them takes time.
const MOST_NAMES: usize = 200;
/// So few labels are all named, at any zoom.
const FEW: usize = 30;
/// More labels than this are drawn smaller.
const CROWD: usize = 1000;
/// In a degree of latitude.
const KILOMETRES: f64 = 111.2;

/// Where a map puts its labels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Layout {
    /// Those that behave alike lie close together.
    #[default]
    Behaviour,
    /// The plain scatterplot of two factors, numbered from 0.
    Factors([usize; 2]),
    /// By latitude and longitude.
    Ground,
}

/// How a map is drawn. Whatever a project cannot give is left as it is by default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Look {
    /// Where the dots lie.
    pub layout: Layout,
    /// What their colours stand for, if not the clusters.
    pub colour: Option<Attribute>,
    /// What their areas stand for, if not the events.
    pub size: Option<Attribute>,
}

/// One mode's labels on a plane. A label's number is its place among [`Atlas::labels`].
#[derive(Clone)]
pub struct Atlas {
    log: Arc<EventLog>,
    mode: usize,
    pub(super) map: Arc<Map>,
    /// The busiest first.
    order: Arc<[u32]>,
    colouring: Arc<Colouring>,
    /// If the colours are of clusters, their names on the map.
    regions: Vec<String>,
    /// Each label's area as a share of the largest, where that is not to follow its events.
    areas: Option<Arc<[f32]>>,
    values: Vec<(Attribute, Arc<Values>)>,
}

impl Project {
    /// The map of a mode. Above rank 2, the first call for a mode takes a moment.
    pub fn atlas(&self, mode: &str, look: &Look, progress: &Progress) -> Result<Atlas> {
        let (log, index) = (&self.fit.log, self.mode_index(mode)?);
        let (map, factors, mode) = (self.map(index, progress)?, &self.maps[index], &log.modes[index]);
        let chosen = match look.layout {
            Layout::Factors(axes) if axes.iter().all(|&axis| axis < factors.rank()) => {
                Some(Map::on_axes(factors.clone(), &mode.counts, axes))
            }
            Layout::Ground => Places::find(log, index).map(|places| map.on_the_ground(&places.points)),
            _ => None,
        };
        let mut atlas = Atlas::plain(log, index, chosen.map_or(map, Arc::new));
        if let Some(clusters) = &self.clusters[index] {
            let names = (0..clusters.k()).map(|cluster| clusters.name(cluster, mode));
            let groups = names.zip(self.inks(index)).collect();
            atlas.colouring =
                Colouring { group_of: clusters.of_entity.clone(), groups, rare_below: clusters.rare_below }.into();
            let leaders = |members: &[u32]| {
                let names = members.iter().take(2).map(|&entity| text::shortened(&mode.labels[entity as usize], 24));
                names.collect::<Vec<_>>().join(",\n")
            };
            let names = clusters.groups.iter().map(|group| group.name.as_ref().map(|name| text::shortened(name, 32)));
            atlas.regions = names
                .zip(&clusters.groups)
                .map(|(name, group)| name.unwrap_or_else(|| leaders(&group.members)))
                .collect();
        }
        let is_known = |attribute: &Attribute| Attribute::all(&self.fit).contains(attribute);
        if let Some(attribute) = look.colour.filter(is_known) {
            let values = attribute.values(&self.fit, index, progress)?;
            let rare_below = atlas.colouring.rare_below;
            atlas.colouring = Colouring { rare_below, ..Colouring::by_attribute(log, attribute, &values) }.into();
            atlas.regions.clear();
            atlas.values.push((attribute, values.into()));
        }
        if let Some(attribute) = look.size.filter(is_known) {
            let values = attribute.values(&self.fit, index, progress)?;
            if let Values::Numbers(numbers) = &values {
                atlas.areas = Some(colouring::areas(numbers).into());
            }
            atlas.values.extend((look.colour != look.size).then(|| (attribute, values.into())));
        }
        Ok(atlas)
    }

    /// The dimensions of the factors.
    pub fn rank(&self) -> usize {
        self.maps.first().map_or(0, |map| map.rank())
    }

    /// Whether columns of latitude and longitude say where a mode's labels are.
    pub fn has_ground(&self, mode: &str) -> bool {
        self.mode_index(mode).is_ok_and(|index| Places::find(&self.fit.log, index).is_some())
    }

    /// What a map can be coloured by, each with its name and whether it is an amount, which can size the dots too.
    pub fn attributes(&self) -> Vec<(Attribute, String, bool)> {
        let log = &self.fit.log;
        let is_amount = |attribute| match attribute {
            Attribute::Kept(column) => log.kept.columns[column].numbers().is_some(),
            other => other != Attribute::BusiestHour,
        };
        Attribute::all(&self.fit).into_iter().map(|one| (one, one.name(log).into(), is_amount(one))).collect()
    }
}

impl Atlas {
    pub(super) fn plain(log: &Arc<EventLog>, mode: usize, map: Arc<Map>) -> Self {
        let (order, colouring) = (busiest_first(&log.modes[mode].counts).into(), Colouring::plain().into());
        Self { log: log.clone(), mode, map, order, colouring, regions: Vec::new(), areas: None, values: Vec::new() }
    }

    /// The same labels at other places, and at most so many of the busiest.
    pub(super) fn moved(&self, map: Arc<Map>, most: usize) -> Self {
        let order = if self.order.len() > most { self.order[..most].into() } else { self.order.clone() };
        Self { map, order, ..self.clone() }
    }

    /// The same places, coloured by groups of one's own. `group_of` gives a label's place among the `groups`.
    pub fn regrouped(&self, groups: Vec<(String, Ink)>, group_of: impl Fn(&str) -> u8) -> Self {
        let regions = groups.iter().map(|group| group.0.clone()).collect();
        let last = groups.len().saturating_sub(1) as u8;
        let group_of =
            self.labels().iter().take_while(|_| !groups.is_empty()).map(|label| group_of(label).min(last)).collect();
        let colouring = Colouring { group_of, groups, rare_below: self.colouring.rare_below }.into();
        Self { colouring, regions, values: Vec::new(), ..self.clone() }
    }

    fn column(&self) -> &Mode {
        &self.log.modes[self.mode]
    }

    /// The mode's name.
    pub fn mode(&self) -> &str {
        &self.column().name
    }

    /// Every label of the mode, whether or not it has a place.
    pub fn labels(&self) -> &[String] {
        &self.column().labels
    }

    /// Whether nothing has a place, as at rank 0.
    pub fn is_empty(&self) -> bool {
        self.map.points.is_empty()
    }

    /// Where a label lies, if the model knows it.
    pub fn place(&self, label: u32) -> Option<Point> {
        self.map.place(label)
    }

    /// Each label that has a place, the busiest first.
    pub fn places(&self) -> impl Iterator<Item = (u32, Point)> {
        self.order.iter().filter_map(|&label| Some((label, self.place(label)?)))
    }

    /// In points. A dot's area follows its events, down to a size that can still be seen.
    pub fn radius(&self, label: u32) -> f32 {
        let counts = &self.column().counts;
        let share = match &self.areas {
            // Many labels may be near the top of another measure, where few are of the events.
            Some(areas) => 0.5 * areas[label as usize],
            // Labels that are all as busy would all have the largest dot.
            None => {
                let [top, middle] = [0, self.order.len() / 2].map(|place| counts[self.order[place] as usize] as f32);
                counts[label as usize] as f32 / top.max(4.0 * middle)
            }
        };
        let [least, most]: [f32; 2] = if self.order.len() > CROWD { [1.1, 9.0] } else { [2.6, 13.0] };
        (least * least + share * most * most).sqrt()
    }

    /// The colour of a label's dot.
    pub fn ink(&self, label: u32) -> Ink {
        let group = self.colouring.group_of.get(label as usize);
        group.map_or(Ink::Muted, |&group| self.colouring.groups[usize::from(group)].1)
    }

    /// Whether a label has too few events to be placed with confidence.
    pub fn is_rare(&self, label: u32) -> bool {
        self.column().counts[label as usize] < self.colouring.rare_below
    }

    /// The labels that behave most like one, in all dimensions, the nearest first. Rare ones are left out.
    pub fn neighbours(&self, label: u32, most: usize) -> Vec<u32> {
        self.map.neighbours(label, self.order.iter().copied().take_while(|&other| !self.is_rare(other)), most)
    }

    /// The labels inside an outline.
    pub fn inside(&self, outline: &[Point]) -> Vec<u32> {
        self.map.inside(outline)
    }

    /// The ellipse that holds 90% of a label's posterior, where the layout has one.
    pub fn uncertainty(&self, label: u32) -> Option<Mark> {
        Some(Mark::Ellipse {
            centre: self.place(label)?,
            axes: self.map.uncertainty(label)?,
            paint: self.ink(label).into(),
        })
    }

    /// What there is to say of a label, a line each: its events, its values in view, and any doubt about its place.
    pub fn facts(&self, label: u32) -> Vec<String> {
        let (log, entity) = (&self.log, label as usize);
        let events = log.events_of(self.mode, entity);
        let share = text::percent(f64::from(self.column().counts[entity]) / log.event_count() as f64);
        let value = |(attribute, values): &(Attribute, Arc<Values>)| {
            let value = match (*attribute, &**values) {
                (_, Values::Numbers(numbers)) => colouring::written(*attribute, numbers[entity]?),
                (Attribute::Kept(column), Values::Texts(texts)) => {
                    text::shortened(&log.kept.columns[column].values[texts[entity]?.0 as usize], 60)
                }
                _ => return None,
            };
            Some(format!("{}: {value}", text::shortened(attribute.name(log), 32)))
        };
        let doubt = match self.place(label) {
            None if entity < self.map.points.len() => Some("Its place on the ground is not known."),
            None => Some("It first appears after the training period, so this model has no place for it."),
            Some(_) => self.is_rare(label).then_some("Too few events to be placed with confidence."),
        };
        let first = format!("{}, {share} of all", text::counted(events, "event"));
        [first].into_iter().chain(self.values.iter().filter_map(value)).chain(doubt.map(String::from)).collect()
    }

    /// The axes, wide enough for every label and its name. Colours have a legend unless they are of named regions.
    pub fn blank(&self) -> Figure {
        let [across, up] = [0, 1].map(|axis| {
            let values = self.map.points.iter().map(|point| point[axis]);
            let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
            let margin = (0.09 * (high - low)).max(1e-3);
            if low <= high { [low - margin, high + margin] } else { [-1.0, 1.0] }
        });
        let (x, y) = match self.map.plane {
            Plane::FactorAndEvents => {
                let powers = (0..10).map(|power| (f64::from(power), text::count(10usize.pow(power)))).collect();
                (Axis::number("factor"), Axis::new("events", Scale::Ticks(powers)))
            }
            Plane::Axes(axes) => axes.map(|axis| Axis::number(format!("factor {}", axis + 1))).into(),
            _ => (Axis::new(self.map.caption(), Scale::Hidden), Axis::hidden()),
        };
        Figure {
            equal_aspect: self.map.plane != Plane::FactorAndEvents,
            legend: if self.regions.is_empty() { self.colouring.legend() } else { Vec::new() },
            ..Figure::new(format!("Map of {}", self.mode()), x.over(across), y.over(up))
        }
    }

    /// The `lit` labels and then the others, each the busiest first.
    fn by_importance(&self, lit: Option<&[bool]>) -> impl Iterator<Item = (u32, Point, bool)> {
        let with = move |wanted: bool| {
            let places = self.places().take_while(move |_| wanted || lit.is_some());
            places
                .filter(move |place| lit.is_none_or(|lit| lit[place.0 as usize] == wanted))
                .map(move |(label, at)| (label, at, wanted))
        };
        with(true).chain(with(false))
    }

    /// The dots and, on the ground, a scale. `lit` says of each label whether it is selected, if some are,
    /// and the rest are dimmed.
    pub fn dots(&self, lit: Option<&[bool]>) -> Vec<Mark> {
        // In a crowd the rare would pile up into a solid mass.
        let faint = if self.order.len() > CROWD { 0.17 } else { 0.35 };
        let dot = |(label, at, is_lit): (u32, Point, bool)| {
            let opacity = if self.is_rare(label) { faint } else { 0.85 } * if is_lit { 1.0 } else { 0.3 };
            Dot { at, radius: self.radius(label), paint: self.ink(label).faded(opacity) }
        };
        let mut marks = vec![Mark::Dots(self.by_importance(lit).map(dot).collect())];
        marks.extend((self.map.plane == Plane::Ground).then_some(Mark::ScaleBar { kilometres_per_unit: KILOMETRES }));
        marks
    }

    /// The names for a view of some `bounds` that is `zoom` times as close as the whole: those of the `first` labels,
    /// the regions', and more of the members' the closer it is. They go after the dots, and cover none of another colour.
    pub fn names(&self, lit: Option<&[bool]>, first: &[u32], bounds: Bounds, zoom: f64) -> Vec<Mark> {
        let is_in_view =
            |(_, at, _): &(u32, Point, bool)| (0..2).all(|i| (bounds[i][0]..=bounds[i][1]).contains(&at[i]));
        let in_view: Vec<_> = self.by_importance(lit).filter(is_in_view).take(10 * CROWD).collect();
        let has_regions = !self.regions.is_empty();
        let label = |(label, at, is_lit): (u32, Point, bool)| Label {
            at,
            text: text::shortened(&self.labels()[label as usize], 32),
            paint: if first.contains(&label) || is_lit && !self.is_rare(label) { Ink::Text } else { Ink::Muted }.into(),
            clearance: self.radius(label),
            own: has_regions.then(|| self.ink(label)),
        };
        let region = |(name, &(_, ink)): (&String, &(String, Ink))| {
            let members: Vec<_> = in_view.iter().filter(|found| self.ink(found.0) == ink).collect();
            let is_lit = members.iter().any(|found| found.2);
            // A name lies among the members that have most of the events. The rest may scatter far.
            let events = |found: &&(u32, Point, bool)| f64::from(self.log.modes[self.mode].counts[found.0 as usize]);
            let mut left = 0.7 * members.iter().map(events).sum::<f64>();
            let members = members.iter().take_while(|found| {
                let is_needed = left > 0.0;
                left -= events(found);
                is_needed
            });
            let paint = if is_lit { Ink::Text.into() } else { Ink::Muted.into() };
            Region {
                text: name.clone(),
                paint,
                own: ink,
                members: members.take(MOST_NAMES).map(|found| found.1).collect(),
            }
        };
        let mut regions: Vec<Region> = self.regions.iter().zip(&self.colouring.groups).map(region).collect();
        // The user's own names have one line, and get the first choice of a place.
        regions.sort_by_key(|region| region.text.contains('\n'));
        // Where every member is named, a name made of members would only hide some.
        regions.retain(|region| in_view.len() > FEW || !region.text.contains('\n'));

        let at_first = if lit.is_some() || !has_regions { FEW / 2 } else { 0 };
        let most = if in_view.len() <= FEW {
            FEW
        } else {
            at_first + (FEW as f64 * (zoom * zoom - 1.0)).clamp(0.0, 1e3) as usize
        };
        let others = in_view.iter().copied().filter(|found| !first.contains(&found.0)).take(most.min(MOST_NAMES));
        let wanted = first.iter().filter_map(|&label| Some((label, self.place(label)?, true)));
        vec![
            Mark::Labels(wanted.map(label).collect()),
            Mark::Regions(regions),
            Mark::Labels(others.map(label).collect()),
        ]
    }

    /// Arrows for what tends to follow a label, and what it tends to follow.
    pub fn arrows(&self, found: &FollowUps, label: u32) -> Vec<Mark> {
        let pairs = found.modes.iter().filter(|mode| mode.mode == self.mode()).flat_map(|mode| &mode.pairs);
        let dot = |label: u32| Some((self.place(label)?, self.radius(label)));
        questions::arrows(pairs.filter(|pair| pair.entities.contains(&label)), dot)
    }

    /// The whole map with its names and its legend, as it is exported.
    pub fn figure(&self) -> Figure {
        let names = self.names(None, &[], [[f64::MIN, f64::MAX]; 2], 1.4);
        Figure { marks: [self.dots(None), names].concat(), legend: self.colouring.legend(), ..self.blank() }
    }
}
