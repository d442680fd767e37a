//! The map of a mode's entities.

use std::sync::Arc;

use super::{Axis, Dot, Figure, Ink, Label, Mark, Paint, Scale};
use crate::analysis::clusters::Clusters;
use crate::analysis::map::{Map, busiest_first};
use crate::events::Mode;
use crate::model::Factors;
use crate::text;

/// More names than this never fit, and trying them takes time.
const LABEL_CANDIDATES: usize = 200;
const FEW: usize = 40;
/// More entities than this are drawn smaller.
const CROWD: usize = 1000;
/// Before there are clusters, entities with fewer events than this are faint.
const RARE_BELOW: u32 = 5;

/// A whole map with its legend, as exported.
pub(crate) fn map(mode: &Mode, factors: &Arc<Factors>, clusters: Option<&Clusters>) -> Figure {
    let map = Map::new(factors.clone(), &mode.counts, None);
    let order = busiest_first(&mode.counts);
    let look = MapLook { map: &map, mode, order: &order, clusters, lit: None };
    Figure { marks: vec![Mark::Dots(look.dots()), look.labels(&[], |_| true)], legend: look.legend(), ..look.blank() }
}

/// How a map is to be drawn.
pub(crate) struct MapLook<'a> {
    pub map: &'a Map,
    pub mode: &'a Mode,
    /// Busiest first.
    pub order: &'a [u32],
    pub clusters: Option<&'a Clusters>,
    /// Whether each entity is selected, if some are. The rest are dimmed.
    pub lit: Option<&'a [bool]>,
}

impl MapLook<'_> {
    /// The axes, wide enough for every entity and its name.
    pub fn blank(&self) -> Figure {
        let [across, up] = [0, 1].map(|axis| {
            let values = self.map.points.iter().map(|point| point[axis]);
            let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
            let margin = (0.09 * (high - low)).max(1e-3);
            if low <= high { [low - margin, high + margin] } else { [-1.0, 1.0] }
        });
        let title = format!("Map of {}", self.mode.name);
        if self.map.factors.rank() == 1 {
            let powers = (0..10).map(|power| (f64::from(power), text::count(10usize.pow(power)))).collect();
            return Figure::new(
                title,
                Axis::number("factor").over(across),
                Axis::new("events", Scale::Ticks(powers)).over(up),
            );
        }
        let share = |share| format!("First two principal components, with {} of the variance", text::percent(share));
        let x = Axis::new(self.map.variance_share.map(share).unwrap_or_default(), Scale::Hidden);
        Figure { equal_aspect: true, ..Figure::new(title, x.over(across), Axis::hidden().over(up)) }
    }

    pub fn legend(&self) -> Vec<(String, Paint)> {
        let keys = |all: &Clusters| (0..all.k()).map(|i| (all.name(i, self.mode), Ink::Cluster(i).into())).collect();
        self.clusters.map(keys).unwrap_or_default()
    }

    /// A dot's area follows its events, down to a size that can still be seen.
    pub fn radius(&self, entity: u32) -> f32 {
        let share = self.mode.counts[entity as usize] as f32 / self.mode.counts[self.order[0] as usize] as f32;
        let (least, most) = if self.order.len() > CROWD { (1.1, 9.0) } else { (2.6, 15.0) };
        (least * least + share * most * most).sqrt()
    }

    pub fn ink(&self, entity: u32) -> Ink {
        let cluster = self.clusters.and_then(|clusters| clusters.of_entity.get(entity as usize));
        cluster.map_or(Ink::Accent, |&cluster| Ink::Cluster(cluster.into()))
    }

    pub fn is_rare(&self, entity: u32) -> bool {
        self.mode.counts[entity as usize] < self.clusters.map_or(RARE_BELOW, |clusters| clusters.rare_below)
    }

    fn is_lit(&self, entity: u32) -> bool {
        self.lit.is_none_or(|lit| lit[entity as usize])
    }

    /// The selected entities and then the others, each busiest first.
    fn by_importance(&self) -> impl Iterator<Item = (u32, [f64; 2])> {
        let dimmed = if self.lit.is_some() { self.order } else { &[] };
        let lit = self.order.iter().filter(|&&entity| self.is_lit(entity));
        let all = lit.chain(dimmed.iter().filter(|&&entity| !self.is_lit(entity)));
        all.filter_map(|&entity| Some((entity, self.map.place(entity)?)))
    }

    pub fn dots(&self) -> Arc<[Dot]> {
        // In a crowd the rare would pile up into a solid mass.
        let faint = if self.order.len() > CROWD { 0.17 } else { 0.35 };
        let dot = |(entity, at)| {
            let opacity =
                if self.is_rare(entity) { faint } else { 0.82 } * if self.is_lit(entity) { 1.0 } else { 0.33 };
            Dot { at, radius: self.radius(entity), paint: self.ink(entity).faded(opacity) }
        };
        self.by_importance().map(dot).collect()
    }

    /// The names of `first`, and then of the most important entities in view.
    pub fn labels(&self, first: &[u32], is_in_view: impl Fn([f64; 2]) -> bool) -> Mark {
        let label = |(entity, at): (u32, _)| {
            let is_plain = first.contains(&entity) || self.is_lit(entity) && !self.is_rare(entity);
            let paint =
                if is_plain { Ink::Text.into() } else { Ink::Muted.faded(if self.is_lit(entity) { 1.0 } else { 0.7 }) };
            Label {
                at,
                text: text::shortened(&self.mode.labels[entity as usize], 32),
                paint,
                clearance: self.radius(entity),
            }
        };
        let wanted = first.iter().filter_map(|&entity| Some((entity, self.map.place(entity)?)));
        let others = self.by_importance().filter(|(entity, at)| is_in_view(*at) && !first.contains(entity));
        // The rare and the dimmed are named only where there is little else, so that they recede.
        let earns_name =
            |&(place, (entity, _)): &(usize, (u32, _))| place < FEW || self.is_lit(entity) && !self.is_rare(entity);
        let others = others.take(LABEL_CANDIDATES).enumerate().filter(earns_name).map(|(_, other)| other);
        Mark::Labels(wanted.chain(others).map(label).collect())
    }
}
