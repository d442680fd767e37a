//! The map of a mode's entities: a placement of them, and a colouring.

use std::sync::Arc;

use super::{Axis, Colouring, Dot, Figure, Ink, Label, Mark, Scale};
use crate::analysis::clusters::Clusters;
use crate::analysis::map::{Map, Plane, busiest_first};
use crate::events::Mode;
use crate::text;

/// More names than this never fit, and trying them takes time.
const LABEL_CANDIDATES: usize = 200;
const FEW: usize = 40;
/// More entities than this are drawn smaller.
const CROWD: usize = 1000;

/// A whole map with its legend, as exported.
pub(crate) fn map(mode: &Mode, map: &Map, clusters: Option<&Clusters>) -> Figure {
    let order = busiest_first(&mode.counts);
    let names = |clusters: &Clusters| (0..clusters.k()).map(|cluster| clusters.name(cluster, mode)).collect();
    let colouring = clusters.map_or_else(Colouring::plain, |clusters| Colouring::by_cluster(clusters, names(clusters)));
    let look = MapLook { map, mode, order: &order, colouring: &colouring, areas: None, lit: None };
    Figure {
        marks: vec![Mark::Dots(look.dots()), look.labels(&[], look.by_importance())],
        legend: colouring.legend(),
        ..look.blank()
    }
}

/// A dot's area follows its events, down to a size that can still be seen. `order` has the busiest first.
pub(crate) fn dot_radius(mode: &Mode, order: &[u32], entity: u32) -> f32 {
    radius(mode.counts[entity as usize] as f32 / mode.counts[order[0] as usize] as f32, order.len())
}

fn radius(share: f32, entities: usize) -> f32 {
    let [least, most]: [f32; 2] = if entities > CROWD { [1.1, 9.0] } else { [2.6, 15.0] };
    (least * least + share * most * most).sqrt()
}

/// How a map is to be drawn.
pub(crate) struct MapLook<'a> {
    pub map: &'a Map,
    pub mode: &'a Mode,
    /// Busiest first.
    pub order: &'a [u32],
    pub colouring: &'a Colouring,
    /// Each entity's area as a share of the largest, where that is not to follow its events.
    pub areas: Option<&'a [f32]>,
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
        if self.map.plane == Plane::FactorAndEvents {
            let powers = (0..10).map(|power| (f64::from(power), text::count(10usize.pow(power)))).collect();
            return Figure::new(
                title,
                Axis::number("factor").over(across),
                Axis::new("events", Scale::Ticks(powers)).over(up),
            );
        }
        let x = Axis::new(self.map.caption(), Scale::Hidden);
        Figure { equal_aspect: true, ..Figure::new(title, x.over(across), Axis::hidden().over(up)) }
    }

    pub fn radius(&self, entity: u32) -> f32 {
        match self.areas {
            // Many entities may be near the top of another measure, where few are of the events.
            Some(areas) => radius(0.5 * areas[entity as usize], self.order.len()),
            None => dot_radius(self.mode, self.order, entity),
        }
    }

    pub fn ink(&self, entity: u32) -> Ink {
        let group = self.colouring.group_of.get(entity as usize);
        group.map_or(Ink::Accent, |&group| self.colouring.groups[usize::from(group)].1)
    }

    pub fn is_rare(&self, entity: u32) -> bool {
        self.mode.counts[entity as usize] < self.colouring.rare_below
    }

    fn is_lit(&self, entity: u32) -> bool {
        self.lit.is_none_or(|lit| lit[entity as usize])
    }

    /// The selected entities and then the others, each busiest first.
    pub fn by_importance(&self) -> impl Iterator<Item = (u32, [f64; 2])> {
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

    /// The names of `first`, and then of the entities `in_view`, which come by importance.
    pub fn labels(&self, first: &[u32], in_view: impl Iterator<Item = (u32, [f64; 2])>) -> Mark {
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
        let others = in_view.filter(|(entity, _)| !first.contains(entity));
        // The rare and the dimmed are named only where there is little else, so that they recede.
        let earns_name =
            |&(place, (entity, _)): &(usize, (u32, _))| place < FEW || self.is_lit(entity) && !self.is_rare(entity);
        let others = others.take(LABEL_CANDIDATES).enumerate().filter(earns_name).map(|(_, other)| other);
        Mark::Labels(wanted.chain(others).map(label).collect())
    }
}
