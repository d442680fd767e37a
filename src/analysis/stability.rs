//! Would another seed give these clusters again?

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};

use super::clusters::MAX_CLUSTERS;
use crate::math::linear::{as_matrix, best_rotation, to_array};
use crate::model::Factors;

/// Scores from 0 to 1.
#[derive(Debug, Clone)]
pub(crate) struct Stability {
    /// Each cluster's mean Jaccard overlap with its best match in a refit, over entities that are not rare.
    pub clusters: Vec<f64>,
    /// The share of refits in which each entity is in that best match.
    pub entities: Vec<f32>,
}

impl Stability {
    pub(super) fn new(of_entity: &[u8], k: usize, refits: &[Arc<[u8]>], counts: impl Fn(usize) -> bool) -> Self {
        let mut stability = Self { clusters: vec![0.0; k], entities: vec![0.0; of_entity.len()] };
        for refit in refits {
            let mut shared = vec![[0.0; MAX_CLUSTERS]; k];
            for entity in (0..of_entity.len()).filter(|&entity| counts(entity)) {
                shared[usize::from(of_entity[entity])][usize::from(refit[entity])] += 1.0;
            }
            let jaccard = |ours: usize, theirs: usize| {
                let either = shared[ours].iter().sum::<f64>() + shared.iter().map(|row| row[theirs]).sum::<f64>();
                shared[ours][theirs] / (either - shared[ours][theirs]).max(1.0)
            };
            let best =
                |ours| (0..MAX_CLUSTERS).max_by(|&a, &b| jaccard(ours, a).total_cmp(&jaccard(ours, b))).unwrap_or(0);
            let matches: Vec<usize> = (0..k).map(best).collect();
            (0..k).for_each(|ours| stability.clusters[ours] += jaccard(ours, matches[ours]));
            for ((score, &ours), &theirs) in stability.entities.iter_mut().zip(of_entity).zip(refit.iter()) {
                *score += f32::from(matches[usize::from(ours)] == usize::from(theirs));
            }
        }
        stability.clusters.iter_mut().for_each(|score| *score /= refits.len() as f64);
        stability.entities.iter_mut().for_each(|score| *score /= refits.len() as f32);
        stability
    }

    pub fn word(score: f64) -> &'static str {
        match score {
            0.75.. => "stable",
            0.6.. => "uncertain",
            _ => "unstable",
        }
    }
}

/// The mean of several maps of one mode, each shifted and turned onto the first. Busy entities count
/// most in the alignment. The deviations take in the spread between the maps.
pub(crate) fn average_aligned(maps: &[&Factors], counts: &[u32]) -> Factors {
    let first = maps[0];
    if first.rank() == 0 {
        return first.clone();
    }
    let weights: Array1<f64> = counts[..first.entities()].iter().map(|&count| f64::from(count.min(100))).collect();
    let centre = |map: &Factors| weights.dot(&map.means) / weights.sum();
    let origin = centre(first);
    let target = (&first.means - &origin) * weights.view().insert_axis(Axis(1));
    let share = 1.0 / maps.len() as f64;
    let mut means = Array2::zeros(first.means.dim());
    let mut squares = Array2::<f64>::zeros(first.means.dim());
    for map in maps {
        let centred = &map.means - &centre(map);
        let turn = to_array(best_rotation(as_matrix(&centred), as_matrix(&target)).as_ref());
        let aligned = centred.dot(&turn) + &origin;
        means.scaled_add(share, &aligned);
        squares.scaled_add(share, &aligned.pow2());
        map.deviations.iter().for_each(|deviations| squares.scaled_add(share, &deviations.pow2().dot(&turn.pow2())));
    }
    let deviations = (squares - means.pow2()).mapv(|variance| variance.max(0.0).sqrt());
    Factors { means, deviations: first.deviations.is_some().then_some(deviations) }
}

/// A map shifted and turned to lie as an `earlier` one of its first entities does.
/// `numbers` has each earlier entity's number in `map`.
pub(crate) fn turned_onto(map: Factors, earlier: &Factors, counts: &[u32], numbers: &[Option<usize>]) -> Factors {
    let twin = |old: usize| Some((old, numbers[old].filter(|&new| new < map.entities())?));
    let (old, new): (Vec<usize>, Vec<usize>) = (0..earlier.entities()).filter_map(twin).unzip();
    if map.rank() == 0 || map.rank() != earlier.rank() || old.is_empty() {
        return map;
    }
    let weights: Array1<f64> = old.iter().map(|&entity| f64::from(counts[entity].min(100))).collect();
    let [now, before] = [(&map, new), (earlier, old)].map(|(map, entities)| map.means.select(Axis(0), &entities));
    let [centre, origin] = [&now, &before].map(|means| weights.dot(means) / weights.sum());
    let target = (&before - &origin) * weights.view().insert_axis(Axis(1));
    let turn = to_array(best_rotation(as_matrix(&(&now - &centre)), as_matrix(&target)).as_ref());
    let mut means = Array2::zeros(map.means.dim());
    means += &((&map.means - &centre).dot(&turn) + &origin);
    let mut variances = Array2::zeros(map.means.dim());
    map.deviations.iter().for_each(|deviations| variances += &deviations.pow2().dot(&turn.pow2()));
    Factors { means, deviations: map.deviations.is_some().then(|| variances.mapv(f64::sqrt)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_and_shifted_copy_averages_to_the_map_itself() {
        let means = ndarray::array![[0.0, 0.0], [2.0, 0.5], [-1.0, 1.0], [0.3, -2.0]];
        let each_row = |row: [f64; 2]| Some(Array2::from(vec![row; 4]));
        let map = Factors { means, deviations: each_row([0.1, 0.3]) };
        let means = Array2::from_shape_fn((4, 2), |(entity, r)| map.means[(entity, 1 - r)] + [5.0, -1.0][r]);
        let mirrored = Factors { means, deviations: each_row([0.3, 0.1]) };
        let mean = average_aligned(&[&map, &mirrored], &[9, 50, 200, 1]);
        let close = |a: &Array2<f64>, b: &Array2<f64>| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(close(&mean.means, &map.means) && close(&mean.deviations.unwrap(), &map.deviations.unwrap()));
    }

    #[test]
    fn a_cluster_that_splits_scores_lower_than_one_that_is_only_renumbered() {
        let refits: [Arc<[u8]>; 2] = [[1, 1, 0, 0, 0, 0].into(), [2, 2, 0, 0, 0, 1].into()];
        let stability = Stability::new(&[0, 0, 1, 1, 1, 1], 2, &refits, |_| true);
        assert_eq!(stability.clusters, [1.0, 0.875]);
        assert_eq!(stability.entities, [1.0, 1.0, 1.0, 1.0, 1.0, 0.5]);
    }
}
