//! Which way to look at the counts' directions, where more of them matter than the map has dimensions.
//!
//! Four equal groups span three equal directions. The first two may show one group on top of another, and training
//! seldom parts them again. So the view is turned to squeeze few distances, and the other modes turn along.

use faer::Mat;
use rand::RngExt;

use crate::events::Tensor;
use crate::math::linear::Singular;
use crate::math::random::Seed;

const PAIRS: usize = 2000;
const SWEEPS: usize = 3;
const ANGLES: usize = 24;
/// A turn must leave at most this part of the squeeze. A cloud with no groups looks the same from any side.
const MOST_LEFT: f64 = 0.7;
/// A mode turns along if each of the leader's dimensions has at least this covariance with it.
const LEAST_COVARIANCE: f64 = 0.2;

/// Each entity's score in one direction after another.
pub(super) type Directions = Vec<Vec<f64>>;

/// Leaves each mode with `rank` directions.
pub(super) fn project(modes: &mut [Directions], rank: usize, events: &Tensor) {
    let mut rng = Seed::new(0).of("projection").rng();
    let sample: Vec<&[u32]> = (0..2 * PAIRS).map(|_| events.entities(rng.random_range(0..events.len()))).collect();
    let at_events = |mode: usize, directions: &Directions| {
        Mat::from_fn(sample.len(), directions.len(), |event, r| directions[r][sample[event][mode] as usize])
    };
    let views = modes.iter().enumerate().filter(|(_, directions)| directions.len() > rank);
    let views = views.map(|(mode, directions)| (mode, best_view(&at_events(mode, directions), rank)));
    if let Some((leader, (_, view))) = views.filter(|view| view.1.0 < MOST_LEFT).min_by(|a, b| a.1.0.total_cmp(&b.1.0))
    {
        modes[leader] = seen_from(&modes[leader], &view);
        let mut lead = at_events(leader, &modes[leader]);
        for mut column in lead.col_iter_mut() {
            let mean = column.sum() / sample.len() as f64;
            column.as_mut().iter_mut().for_each(|score| *score = (*score - mean) / sample.len() as f64);
        }
        for (mode, directions) in modes.iter_mut().enumerate().filter(|(_, directions)| directions.len() > rank) {
            let shared = Singular::of((at_events(mode, directions).transpose() * &lead).as_ref());
            if let Some(shared) = shared.filter(|shared| shared.values.iter().all(|&value| value > LEAST_COVARIANCE)) {
                *directions = seen_from(directions, &(&shared.left * shared.right.transpose()));
            }
        }
    }
    modes.iter_mut().for_each(|directions| directions.truncate(rank));
}

fn seen_from(directions: &Directions, view: &Mat<f64>) -> Directions {
    let score = |axis: usize, entity: usize| (0..view.nrows()).map(|r| view[(r, axis)] * directions[r][entity]).sum();
    (0..view.ncols()).map(|axis| (0..directions[0].len()).map(|entity| score(axis, entity)).collect()).collect()
}

/// The `rank` axes that squeeze the distances between some `points` least, with the part of the squeeze that they leave.
fn best_view(points: &Mat<f64>, rank: usize) -> (f64, Mat<f64>) {
    let width = points.ncols();
    let gap = |pair: usize| (0..width).map(|r| points[(2 * pair, r)] - points[(2 * pair + 1, r)]).collect();
    let mut gaps: Vec<Vec<f64>> = (0..points.nrows() / 2).map(gap).collect();
    let mut axes: Vec<Vec<f64>> = (0..width).map(|r| (0..width).map(|axis| f64::from(r == axis)).collect()).collect();
    // Each squared distance counts by the fourth power of its share that is out of sight.
    let squeeze = |gaps: &[Vec<f64>], hidden: usize, turned: &dyn Fn(&[f64]) -> f64| {
        let of_gap = |gap: &Vec<f64>| {
            let [seen, unseen] = [&gap[..rank], &gap[rank..]].map(|part| part.iter().map(|x| x * x).sum::<f64>());
            (seen + unseen) * ((unseen - gap[hidden].powi(2) + turned(gap).powi(2)) / (seen + unseen + 1e-12)).powi(4)
        };
        gaps.iter().map(of_gap).sum::<f64>()
    };
    let as_it_stands = |gaps: &[Vec<f64>]| squeeze(gaps, rank, &|gap| gap[rank]);
    let before = as_it_stands(&gaps);
    for (shown, hidden) in (0..SWEEPS * rank).flat_map(|turn| (rank..width).map(move |hidden| (turn % rank, hidden))) {
        let turns = (0..ANGLES).map(|step| (std::f64::consts::PI * step as f64 / ANGLES as f64).sin_cos());
        let tried =
            turns.map(|(sin, cos)| (squeeze(&gaps, hidden, &|gap| cos * gap[hidden] - sin * gap[shown]), sin, cos));
        let (_, sin, cos) = tried.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are angles");
        for row in gaps.iter_mut().chain(&mut axes) {
            (row[shown], row[hidden]) = (cos * row[shown] + sin * row[hidden], cos * row[hidden] - sin * row[shown]);
        }
    }
    ((as_it_stands(&gaps) + 1e-9) / (before + 1e-9), Mat::from_fn(width, rank, |r, axis| axes[r][axis]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::normal;

    #[test]
    fn four_equal_groups_are_seen_as_a_square_and_a_cloud_is_left_alone() {
        // From the third direction, the first of these corners hides the second.
        let corners = [[0.0, 1.0, 1.414], [0.0, 1.0, -1.414], [1.414, -1.0, 0.0], [-1.414, -1.0, 0.0]];
        let mut rng = Seed::new(0).rng();
        let groups: Vec<usize> = (0..2 * PAIRS).map(|_| rng.random_range(0..4)).collect();
        let points = Mat::from_fn(groups.len(), 3, |point, r| corners[groups[point]][r] + 0.2 * normal(&mut rng));
        let (left, view) = best_view(&points, 2);
        assert!(left < MOST_LEFT);
        let seen = Mat::from_fn(4, 3, |group, r| corners[group][r]) * &view;
        for (a, b) in (0..4).flat_map(|a| (0..a).map(move |b| (a, b))) {
            assert!((seen.row(a) - seen.row(b)).norm_l2() > 1.7, "{seen:?}");
        }
        assert!(best_view(&Mat::from_fn(2 * PAIRS, 4, |_, _| normal(&mut rng)), 2).0 > MOST_LEFT);
    }
}
