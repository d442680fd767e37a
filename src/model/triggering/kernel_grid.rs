//! Sums of Gaussian kernels in the plane, at a cost that does not follow the number of pairs.
//!
//! Each source is shared among the four nodes of a grid around it. The kernel is a product of one for each axis,
//! so two products of matrices give the sum at every node, and a target reads it between its own four.

use faer::Mat;

/// In deviations of the kernel.
const SPACING: f64 = 1.0 / 8.0;
const MOST_NODES: f64 = 700.0;

/// The nodes along one axis.
struct Axis {
    first: f64,
    spacing: f64,
    nodes: usize,
}

impl Axis {
    /// The two nodes around a position, each with its share.
    fn around(&self, position: f64) -> [(usize, f64); 2] {
        let steps = (position - self.first) / self.spacing;
        let share = steps - steps as usize as f64;
        [(steps as usize, 1.0 - share), (steps as usize + 1, share)]
    }

    /// Sharing and reading blur the kernel, so it starts out that much narrower.
    fn kernel(&self) -> Mat<f64> {
        let variance = 1.0 - SPACING * SPACING / 3.0;
        // Smaller values would turn subnormal in the products, which is slow.
        let at =
            |steps: usize| (-0.5 * (steps as f64 * SPACING).powi(2) / variance).max(-200.0).exp() / variance.sqrt();
        let by_steps: Vec<f64> = (0..self.nodes).map(at).collect();
        Mat::from_fn(self.nodes, self.nodes, |a, b| by_steps[a.abs_diff(b)])
    }
}

/// `None` unless the points have two dimensions, and lie close enough for a small grid.
pub(super) fn sums<'a>(
    sources: &[(f64, &[f64])],
    sharpness: f64,
    targets: impl Iterator<Item = &'a [f64]> + Clone,
) -> Option<Vec<f64>> {
    sources.first().filter(|source| source.1.len() == 2)?;
    let spacing = SPACING / (2.0 * sharpness).sqrt();
    let axis = |axis: usize| {
        let positions = sources.iter().map(|source| source.1[axis]).chain(targets.clone().map(|point| point[axis]));
        let [first, last] = positions.fold([f64::MAX, f64::MIN], |[first, last], at| [first.min(at), last.max(at)]);
        let steps = (last - first) / spacing;
        (steps < MOST_NODES).then(|| Axis { first, spacing, nodes: steps as usize + 2 })
    };
    let [across, up] = [axis(0)?, axis(1)?];
    let corners = |point: &[f64]| {
        let [columns, rows] = [across.around(point[0]), up.around(point[1])];
        columns.into_iter().flat_map(move |(a, one)| rows.map(|(b, other)| ((a, b), one * other)))
    };
    let mut weights = Mat::<f64>::zeros(across.nodes, up.nodes);
    for &(weight, position) in sources {
        corners(position).for_each(|(node, share)| weights[node] += weight * share);
    }
    let at_nodes = across.kernel() * weights * up.kernel();
    Some(targets.map(|target| corners(target).map(|(node, share)| at_nodes[node] * share).sum()).collect())
}
