//! A mode's entities on a plane.

use std::cmp::Reverse;
use std::sync::Arc;

use faer::Mat;

use crate::math::linear::{Singular, best_rotation, product, squared_distance};
use crate::model::Factors;

/// The radius, in standard deviations, of the ellipse that holds 90% of a normal on the plane.
const NINETY_PERCENT: f64 = 2.146;

/// What a map's two axes are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Plane {
    /// Only distances have a meaning.
    Distances,
    /// The same, in a projection that holds this share of the variance.
    PrincipalComponents(f64),
    /// The one factor across, and the log₁₀ of the events upwards.
    FactorAndEvents,
    /// East and north. An entity whose place is not known has a point that is not finite.
    Ground,
}

/// A placement of entities. What is drawn of it needs only its points and its plane.
pub(crate) struct Map {
    /// The place of each entity that the model knows.
    pub points: Vec<[f64; 2]>,
    pub plane: Plane,
    factors: Arc<Factors>,
    /// From the latent space to the plane: rank × 2.
    basis: Mat<f64>,
}

/// The entities by falling count.
pub(crate) fn busiest_first(counts: &[u32]) -> Vec<u32> {
    let mut order: Vec<u32> = (0..counts.len() as u32).collect();
    order.sort_by_key(|&entity| Reverse(counts[entity as usize]));
    order
}

impl Map {
    /// Up to rank 2 the factors are drawn as they are. Above it, the plane of the first two
    /// principal components is turned to lie as `previous` does, so that it neither spins nor flips.
    pub fn new(factors: Arc<Factors>, counts: &[u32], previous: Option<&Map>) -> Self {
        let (mut basis, variance_share) = match factors.rank() {
            rank @ 0..=2 => (Mat::identity(rank, 2), None),
            _ => principal_plane(&factors, counts),
        };
        if let Some(previous) = previous.filter(|map| factors.rank() > 2 && map.points.len() == factors.entities()) {
            let now = weighted(product(factors.matrix(), basis.as_ref()), counts);
            let before = weighted(Mat::from_fn(factors.entities(), 2, |i, axis| previous.points[i][axis]), counts);
            basis = product(basis.as_ref(), best_rotation(now.as_ref(), before.as_ref()).as_ref());
        }
        let placed = product(factors.matrix(), basis.as_ref());
        let height = |i: usize| if factors.rank() == 1 { f64::from(counts[i]).log10() } else { placed[(i, 1)] };
        let known = if factors.rank() == 0 { 0 } else { factors.entities() };
        let points = (0..known).map(|i| [placed[(i, 0)], height(i)]).collect();
        let plane = match factors.rank() {
            1 => Plane::FactorAndEvents,
            _ => variance_share.map_or(Plane::Distances, Plane::PrincipalComponents),
        };
        Self { points, plane, factors, basis }
    }

    /// The same entities, with the same neighbours, at their places on the ground.
    pub fn on_the_ground(&self, places: &[Option<[f64; 2]>]) -> Self {
        let points = places.iter().take(self.points.len()).map(|place| place.unwrap_or([f64::NAN; 2])).collect();
        Self { points, plane: Plane::Ground, factors: self.factors.clone(), basis: self.basis.clone() }
    }

    pub fn place(&self, entity: u32) -> Option<[f64; 2]> {
        self.points.get(entity as usize).copied().filter(|point| point[0].is_finite())
    }

    /// Two conjugate half axes of the ellipse that holds 90% of an entity's posterior.
    pub fn uncertainty(&self, entity: u32) -> Option<[[f64; 2]; 2]> {
        let deviations = self
            .factors
            .deviations
            .as_ref()
            .filter(|_| self.plane != Plane::Ground)?
            .outer_iter()
            .nth(entity as usize)?;
        let covariance = |a: usize, b: usize| -> f64 {
            deviations.iter().enumerate().map(|(r, sd)| sd * sd * self.basis[(r, a)] * self.basis[(r, b)]).sum()
        };
        let across = covariance(0, 0).sqrt().max(f64::MIN_POSITIVE);
        let lean = covariance(0, 1) / across;
        let up = (covariance(1, 1) - lean * lean).max(0.0).sqrt();
        Some([[across, lean], [0.0, up]].map(|axis| axis.map(|length| length * NINETY_PERCENT)))
    }

    /// The nearest of some entities, in the whole latent space, nearest first.
    pub fn neighbours(&self, entity: u32, among: impl Iterator<Item = u32>, most: usize) -> Vec<u32> {
        if self.place(entity).is_none() {
            return Vec::new();
        }
        let here = self.factors.of(entity as usize);
        let mut nearest: Vec<(f64, u32)> = Vec::new();
        for other in among.filter(|&other| other != entity && self.place(other).is_some()) {
            let distance = squared_distance(here, self.factors.of(other as usize));
            if nearest.len() < most || nearest.last().is_some_and(|last| distance < last.0) {
                nearest.insert(nearest.partition_point(|near| near.0 <= distance), (distance, other));
                nearest.truncate(most);
            }
        }
        nearest.into_iter().map(|near| near.1).collect()
    }

    /// The entities inside an outline, which may cross itself.
    pub fn inside(&self, outline: &[[f64; 2]]) -> Vec<u32> {
        let along = |axis: usize| outline.iter().map(move |corner| corner[axis]);
        let [across, up] =
            [0, 1].map(|axis| along(axis).fold(f64::MAX, f64::min)..along(axis).fold(f64::MIN, f64::max));
        let holds = |&[x, y]: &[f64; 2]| {
            let sides = outline.iter().zip(outline.iter().cycle().skip(1));
            let crossed = sides
                .filter(|(a, b)| (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0]));
            across.contains(&x) && up.contains(&y) && crossed.count() % 2 == 1
        };
        (0..).zip(&self.points).filter_map(|(entity, point)| holds(point).then_some(entity)).collect()
    }
}

/// Centres the rows, and scales them so that busy entities count for more than the many rare ones.
fn weighted(mut rows: Mat<f64>, counts: &[u32]) -> Mat<f64> {
    let weights: Vec<f64> = counts[..rows.nrows()].iter().map(|&count| f64::from(count).sqrt()).collect();
    let total: f64 = weights.iter().sum();
    for column in 0..rows.ncols() {
        let values = rows.col_as_slice_mut(column);
        let mean = values.iter().zip(&weights).map(|(value, weight)| value * weight).sum::<f64>() / total;
        values.iter_mut().zip(&weights).for_each(|(value, weight)| *value = (*value - mean) * weight.sqrt());
    }
    rows
}

fn principal_plane(factors: &Factors, counts: &[u32]) -> (Mat<f64>, Option<f64>) {
    let rows = weighted(factors.matrix().to_owned(), counts);
    let Some(svd) = Singular::of(product(rows.transpose(), rows.as_ref()).as_ref()) else {
        return (Mat::identity(factors.rank(), 2), None);
    };
    let share = (svd.values[0] + svd.values[1]) / svd.values.iter().sum::<f64>();
    (svd.left.subcols(0, 2).to_owned(), share.is_finite().then_some(share))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn factors(rank: usize, means: Vec<f64>) -> Arc<Factors> {
        let means = ndarray::Array2::from_shape_vec((means.len() / rank, rank), means).unwrap();
        Arc::new(Factors { deviations: Some(means.mapv(|_| 0.5)), means })
    }

    #[test]
    fn a_turned_and_mirrored_model_keeps_its_place_on_the_map() {
        let rows = [[3.0, 0.0, 0.1], [-3.0, 0.5, 0.0], [0.0, 2.0, -0.1], [0.0, -2.5, 0.0]];
        let first = Map::new(factors(3, rows.concat()), &[1; 4], None);
        let turned = rows.map(|[x, y, z]| [z, -x, y]);
        let second = Map::new(factors(3, turned.concat()), &[1; 4], Some(&first));
        assert!(first.points.iter().zip(&second.points).all(|(a, b)| squared_distance(a, b) < 1e-18));
        assert!(matches!(first.plane, Plane::PrincipalComponents(0.99..)));
        let [a, b] = first.uncertainty(0).unwrap();
        assert!(squared_distance(&[a, b].concat(), &[1.073, 0.0, 0.0, 1.073]) < 1e-12);
    }

    #[test]
    fn the_lasso_and_the_neighbours_find_the_right_entities() {
        let map = Map::new(factors(2, vec![0.0, 0.0, 1.0, 1.0, 5.0, 5.0, 0.2, 0.0]), &[1; 5], None);
        assert_eq!(map.inside(&[[-1.0, -1.0], [2.0, -1.0], [-1.0, 2.0]]), [0, 3]);
        assert_eq!(map.neighbours(0, 0..5, 2), [3, 1]);
        assert!(map.neighbours(4, 0..5, 2).is_empty(), "the model does not know the last entity");
    }
}
