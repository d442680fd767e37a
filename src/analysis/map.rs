//! A mode's entities on a plane.

use std::cmp::Reverse;
use std::sync::Arc;

use faer::Mat;

use super::layout::{Faithfulness, Landmarks};
use crate::error::Result;
use crate::math::linear::{Singular, best_rotation, product, squared_distance};
use crate::model::Factors;
use crate::progress::Progress;
use crate::text;

/// The radius, in standard deviations, of the ellipse that holds 90% of a normal on the plane.
const NINETY_PERCENT: f64 = 2.146;
/// A layout distorts distances, so it must keep this much more of the neighbours than a projection does.
const LEAST_GAIN: f64 = 0.05;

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
    /// A layout in which only who is next to whom has a meaning.
    Neighbours,
    /// Two of the factors, numbered from 0.
    Axes([usize; 2]),
}

/// A placement of entities. What is drawn of it needs only its points and its plane.
#[derive(Debug)]
pub(crate) struct Map {
    /// The place of each entity that the model knows.
    pub points: Vec<[f64; 2]>,
    pub plane: Plane,
    /// Where it was measured, for a picture that leaves dimensions out.
    pub faithfulness: Option<Faithfulness>,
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
        Self { points, plane, faithfulness: None, factors, basis }
    }

    /// The picture of a finished fit. Above rank 2 it is t-SNE from the principal components, unless
    /// those keep neighbours about as well.
    pub fn laid_out(factors: Arc<Factors>, counts: &[u32], progress: &Progress) -> Result<Self> {
        let projected = Self::new(factors.clone(), counts, None);
        if factors.rank() <= 2 {
            return Ok(projected);
        }
        let landmarks = Landmarks::new(&factors, counts);
        let projected = Self { faithfulness: landmarks.faithfulness(&projected.points), ..projected };
        let Some(bar) = projected.faithfulness.map(|found| found.kept + LEAST_GAIN).filter(|&bar| bar < 1.0) else {
            return Ok(projected);
        };
        let points = landmarks.lay_out(&projected.points, progress)?;
        let faithfulness = landmarks.faithfulness(&points);
        let is_finite = points.as_flattened().iter().all(|value| value.is_finite());
        let is_better = is_finite && faithfulness.is_some_and(|found| found.kept > bar);
        Ok(if is_better { Self { points, plane: Plane::Neighbours, faithfulness, ..projected } } else { projected })
    }

    /// Two of the factors as they are. Both `axes` must be below the rank.
    pub fn on_axes(factors: Arc<Factors>, counts: &[u32], axes: [usize; 2]) -> Self {
        let basis = Mat::from_fn(factors.rank(), 2, |r, axis| f64::from(r == axes[axis]));
        let points: Vec<_> = (0..factors.entities()).map(|entity| axes.map(|r| factors.of(entity)[r])).collect();
        let faithfulness = Landmarks::new(&factors, counts).faithfulness(&points).filter(|_| factors.rank() > 2);
        Self { points, plane: Plane::Axes(axes), faithfulness, factors, basis }
    }

    /// The picture of the entities with these `numbers`, which have these `factors`.
    pub fn part(&self, numbers: &[usize], factors: Arc<Factors>) -> Self {
        let points = numbers.iter().filter_map(|&number| self.points.get(number).copied()).collect();
        Self { points, factors, basis: self.basis.clone(), ..*self }
    }

    /// Whether it is a picture of these very factors.
    pub fn shows(&self, factors: &Arc<Factors>) -> bool {
        Arc::ptr_eq(&self.factors, factors)
    }

    /// What the picture is and how faithful, in a line. Empty if it shows the factors whole.
    pub fn caption(&self) -> String {
        let rank = self.factors.rank();
        let kind = match self.plane {
            Plane::Distances | Plane::FactorAndEvents => return String::new(),
            Plane::Ground => "On the ground, with north at the top".into(),
            Plane::PrincipalComponents(share) => {
                format!("First two principal components, with {} of the variance", text::percent(share))
            }
            Plane::Neighbours => format!("t-SNE of {rank} dimensions, so long distances mean little"),
            Plane::Axes([across, up]) => format!("Factors {} and {} of {rank}", across + 1, up + 1),
        };
        let Some(Faithfulness { neighbours, kept, among }) = self.faithfulness else { return kind };
        let nearest = if neighbours == 1 { "nearest neighbours".into() } else { format!("the {neighbours} nearest") };
        let scope = if among < self.points.len() {
            format!(" among the {} busiest", text::count(among))
        } else {
            String::new()
        };
        format!("{kind}; keeps {} of {nearest}{scope}", text::percent(kept))
    }

    /// The same entities, with the same neighbours, at their places on the ground.
    pub fn on_the_ground(&self, places: &[Option<[f64; 2]>]) -> Self {
        let points = places.iter().take(self.points.len()).map(|place| place.unwrap_or([f64::NAN; 2])).collect();
        Self {
            points,
            plane: Plane::Ground,
            faithfulness: None,
            factors: self.factors.clone(),
            basis: self.basis.clone(),
        }
    }

    pub fn place(&self, entity: u32) -> Option<[f64; 2]> {
        self.points.get(entity as usize).copied().filter(|point| point[0].is_finite())
    }

    /// Two conjugate half axes of the ellipse that holds 90% of an entity's posterior. A layout has none.
    pub fn uncertainty(&self, entity: u32) -> Option<[[f64; 2]; 2]> {
        let deviations =
            self.factors.deviations.as_ref().filter(|_| !matches!(self.plane, Plane::Neighbours | Plane::Ground))?;
        let deviations = deviations.outer_iter().nth(entity as usize)?;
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
    fn a_layout_unrolls_a_coil_that_a_projection_tangles() {
        let coil = |i: usize| {
            let turned = i as f64 * 0.1;
            [turned.cos(), turned.sin(), 0.05 * turned, 0.0]
        };
        let coil = factors(4, (0..300).flat_map(coil).collect());
        let mut counts = vec![50; 300];
        counts[100] = 1;
        let lay_out = || Map::laid_out(coil.clone(), &counts, &Progress::default()).unwrap();
        let map = lay_out();
        let flat = Map::on_axes(coil.clone(), &counts, [0, 1]);
        let [kept, kept_flat] = [&map, &flat].map(|map| map.faithfulness.unwrap().kept);
        assert!(kept > 0.7 && kept > kept_flat + 0.2, "{kept} and {kept_flat}");
        assert!(map.caption().starts_with("t-SNE") && map.caption().ends_with("10 nearest among the 299 busiest"));
        let gap = |other: usize| squared_distance(&map.points[100], &map.points[other]);
        assert!(gap(99).max(gap(101)) < gap(110), "the rare entity lies between its neighbours");
        assert_eq!((&map.points, map.uncertainty(0)), (&lay_out().points, None));
    }

    #[test]
    fn a_flat_cloud_stays_a_projection_and_equal_points_stay_finite() {
        let flat = (0..100).flat_map(|i| [f64::from(i).sin(), 0.0, (f64::from(i) * 0.37).cos()]);
        let map = Map::laid_out(factors(3, flat.collect()), &[50; 100], &Progress::default()).unwrap();
        assert!(map.caption().ends_with("of the variance; keeps 100% of the 10 nearest"), "{}", map.caption());
        for entities in [1, 2, 5, 60] {
            let map = Map::laid_out(factors(3, vec![1.0; 3 * entities]), &[50; 60], &Progress::default()).unwrap();
            assert!(map.points.as_flattened().iter().all(|value| value.is_finite()));
        }
    }

    #[test]
    fn the_lasso_and_the_neighbours_find_the_right_entities() {
        let map = Map::new(factors(2, vec![0.0, 0.0, 1.0, 1.0, 5.0, 5.0, 0.2, 0.0]), &[1; 5], None);
        assert_eq!(map.inside(&[[-1.0, -1.0], [2.0, -1.0], [-1.0, 2.0]]), [0, 3]);
        assert_eq!(map.neighbours(0, 0..5, 2), [3, 1]);
        assert!(map.neighbours(4, 0..5, 2).is_empty(), "the model does not know the last entity");
    }
}
