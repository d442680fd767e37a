//! Would another seed give these clusters again?

use std::sync::Arc;

use faer::Mat;

use super::clusters::MAX_CLUSTERS;
use crate::math::linear::{best_rotation, product};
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
    let (entities, rank, share) = (maps[0].entities, maps[0].rank, 1.0 / maps.len() as f64);
    let weights: Vec<f64> = counts[..entities].iter().map(|&count| f64::from(count.min(100))).collect();
    let total: f64 = weights.iter().sum();
    let centre = |map: &Factors| -> Vec<f64> {
        (0..rank).map(|r| (0..entities).map(|i| weights[i] * map.of(i)[r]).sum::<f64>() / total).collect()
    };
    let origin = centre(maps[0]);
    let target = Mat::from_fn(entities, rank, |i, r| weights[i] * (maps[0].of(i)[r] - origin[r]));
    let (mut means, mut squares) = (vec![0.0; entities * rank], vec![0.0; entities * rank]);
    for map in maps.iter().filter(|_| rank > 0) {
        let own = centre(map);
        let centred = Mat::from_fn(entities, rank, |i, r| map.of(i)[r] - own[r]);
        let turn = best_rotation(centred.as_ref(), target.as_ref());
        let aligned = product(centred.as_ref(), turn.as_ref());
        for (place, (i, r)) in (0..entities).flat_map(|i| (0..rank).map(move |r| (i, r))).enumerate() {
            let turned =
                |deviations: &Vec<f64>| (0..rank).map(|s| (deviations[i * rank + s] * turn[(s, r)]).powi(2)).sum();
            let position = aligned[(i, r)] + origin[r];
            means[place] += share * position;
            squares[place] += share * (position * position + map.deviations.as_ref().map_or(0.0, turned));
        }
    }
    let spread = || squares.iter().zip(&means).map(|(square, mean)| (square - mean * mean).max(0.0).sqrt()).collect();
    Factors { entities, rank, deviations: maps[0].deviations.is_some().then(spread), means }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_and_shifted_copy_averages_to_the_map_itself() {
        let means = vec![0.0, 0.0, 2.0, 0.5, -1.0, 1.0, 0.3, -2.0];
        let map = Factors { entities: 4, rank: 2, means, deviations: Some([0.1, 0.3].repeat(4)) };
        let means = map.means.chunks(2).flat_map(|u| [u[1] + 5.0, u[0] - 1.0]).collect();
        let mirrored = Factors { means, deviations: Some([0.3, 0.1].repeat(4)), ..map.clone() };
        let mean = average_aligned(&[&map, &mirrored], &[9, 50, 200, 1]);
        let close = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9);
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
