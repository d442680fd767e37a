//! A picture of more than two dimensions that keeps neighbours together, and how well a picture does that.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::map::busiest_first;
use crate::error::Result;
use crate::math::linear::rows;
use crate::math::tsne::{nearest_rows, tsne};
use crate::model::Factors;
use crate::progress::Progress;

/// The busiest entities are laid out, and the rest are put among them.
const MOST_LANDMARKS: usize = 1000;
/// An entity with fewer events is no landmark, unless that leaves under `FEWEST_LANDMARKS`.
const LEAST_EVENTS: u32 = 10;
const FEWEST_LANDMARKS: usize = 30;
const NEIGHBOURS: usize = 10;
/// Any other entity lies among this many landmarks.
const ANCHORS: usize = 3;

/// How many of an entity's nearest in all dimensions are its nearest in a picture too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Faithfulness {
    pub neighbours: usize,
    /// The mean share of them that is kept.
    pub kept: f64,
    /// The busiest entities, among which that was counted.
    pub among: usize,
}

/// The entities whose places are known well enough to shape a picture.
pub(super) struct Landmarks<'a> {
    factors: &'a Factors,
    entities: Vec<usize>,
    points: Array2<f64>,
}

impl<'a> Landmarks<'a> {
    pub fn new(factors: &'a Factors, counts: &[u32]) -> Self {
        let order = busiest_first(&counts[..factors.entities()]);
        let common = order.partition_point(|&entity| counts[entity as usize] >= LEAST_EVENTS);
        let chosen = order.iter().take(common.clamp(FEWEST_LANDMARKS, MOST_LANDMARKS));
        let entities: Vec<usize> = chosen.map(|&entity| entity as usize).collect();
        let points = factors.means.select(Axis(0), &entities).as_standard_layout().into_owned();
        Self { factors, entities, points }
    }

    /// `None` where there are too few entities for neighbours to mean anything.
    pub fn faithfulness(&self, places: &[[f64; 2]]) -> Option<Faithfulness> {
        let among = self.entities.len();
        let neighbours = NEIGHBOURS.min(among / 4);
        let drawn = Array2::from(self.entities.iter().map(|&entity| places[entity]).collect::<Vec<_>>());
        let kept_of = |(row, (point, place)): (usize, (&[f64], &[f64]))| {
            let truly = nearest_rows(&self.points, point, Some(row), neighbours);
            let seemingly = nearest_rows(&drawn, place, Some(row), neighbours);
            truly.iter().filter(|near| seemingly.iter().any(|other| other.1 == near.1)).count()
        };
        let kept: usize = rows(self.points.view()).zip(rows(drawn.view())).enumerate().map(kept_of).sum();
        (neighbours > 0).then(|| Faithfulness { neighbours, kept: kept as f64 / (among * neighbours) as f64, among })
    }

    /// The place of every entity, by t-SNE from the places in `start`.
    pub fn lay_out(&self, start: &[[f64; 2]], progress: &Progress) -> Result<Vec<[f64; 2]>> {
        let start_of_landmarks: Vec<_> = self.entities.iter().map(|&entity| start[entity]).collect();
        let anchors = tsne(&self.points, &start_of_landmarks, progress)?;
        let between = |entity: usize| {
            progress.check()?;
            let near = nearest_rows(&self.points, self.factors.of(entity), None, ANCHORS);
            let weight = |distance: f64| (distance + 1e-12).powi(-2);
            let total: f64 = near.iter().map(|near| weight(near.0)).sum();
            Ok([0, 1].map(|axis| near.iter().map(|near| weight(near.0) / total * anchors[near.1][axis]).sum()))
        };
        let mut places: Vec<[f64; 2]> = (0..start.len()).into_par_iter().map(between).collect::<Result<_>>()?;
        self.entities.iter().zip(&anchors).for_each(|(&entity, &place)| places[entity] = place);
        Ok(places)
    }
}
