//! The curves that judge a fit: the ELBO, the held-out score and the BIC.

use super::{Axis, Figure, Ink, Mark, Point, Scale};
use crate::analysis::clusters::Clusters;
use crate::train::Curves;

const MOST_POINTS: usize = 150;

/// The bound that training raises, as it was measured and smoothed.
pub(crate) fn elbo(curves: &Curves) -> Figure {
    let mean =
        |points: &[Point]| [0, 1].map(|i| points.iter().map(|point| point[i]).sum::<f64>() / points.len() as f64);
    let measured: Vec<Point> = curves.elbo.chunks(curves.elbo.len().div_ceil(MOST_POINTS).max(1)).map(mean).collect();
    // The window narrows towards the start, where the curve is steep.
    let around = |i: usize| {
        let reach = (measured.len() / 12).min(i / 3);
        [measured[i][0], mean(&measured[i - reach..measured.len().min(i + reach + 1)])[1]]
    };
    let smooth: Vec<Point> = (0..measured.len()).map(around).collect();
    let y = Axis { range: telling_range(&smooth, smooth.len() / 30, None), ..Axis::number("nats per event") };
    let mut figure = Figure::new("ELBO", epochs(curves), y);
    figure.add(Mark::Line { points: measured, paint: Ink::Accent.faded(0.25), width: 1.0, dashed: false });
    figure.add(Mark::line(smooth, Ink::Accent));
    figure
}

/// The score on events that training does not see, against the table of counts.
pub(crate) fn held_out(curves: &Curves) -> Figure {
    let range = telling_range(&curves.held_out, curves.held_out.len() / 8, curves.count_table);
    let mut figure = Figure::new("Held-out score", epochs(curves), Axis { range, ..Axis::number("nats per event") });
    figure.marks.extend(curves.count_table.map(|score| Mark::horizontal_rule(score, Ink::Muted, "plain averages")));
    figure.add(Mark::line(curves.held_out.clone(), Ink::Accent));
    figure.add(Mark::dots(curves.kept.or(curves.held_out.last().copied()), 3.0, Ink::Accent));
    figure
}

fn epochs(curves: &Curves) -> Axis {
    let last =
        [&curves.elbo, &curves.held_out].into_iter().filter_map(|curve| Some(curve.last()?[0])).fold(0.0, f64::max);
    Axis::number("epoch").over([0.0, last * 1.02])
}

/// The range of a curve without its first steep points, which would flatten the rest.
fn telling_range(points: &[Point], skipped: usize, also: Option<f64>) -> Option<[f64; 2]> {
    let values = || points[skipped..].iter().map(|point| point[1]).chain(also).filter(|value| value.is_finite());
    let low = values().reduce(f64::min)?;
    let high = values().reduce(f64::max)?;
    let margin = (0.15 * (high - low)).max(1e-3);
    Some([low - margin, high + margin])
}

/// The BIC of each number of clusters, with a ring on the one in use.
pub(crate) fn bic(clusters: &Clusters) -> Figure {
    let points: Vec<Point> = clusters.bic.iter().map(|&(k, bic)| [k as f64, bic]).collect();
    let at = |k: usize| points.iter().copied().find(|point| point[0] == k as f64);
    let y = Axis { range: telling_range(&points, 0, None), ..Axis::number("BIC (lower is better)") };
    let mut figure = Figure::new("BIC by number of clusters", Axis::new("number of clusters", Scale::Integer), y);
    figure.add(Mark::line(points.clone(), Ink::Muted.faded(0.6)));
    figure.add(Mark::dots(points.iter().copied(), 2.5, Ink::Muted));
    figure.add(Mark::dots(at(clusters.k()), 7.0, Ink::Accent.faded(0.6)));
    figure.add(Mark::dots(at(clusters.best_k), 3.5, Ink::Text));
    figure.key("shown", Ink::Accent.faded(0.6));
    figure.key("suggested (ties go to fewer)", Ink::Text);
    figure
}
