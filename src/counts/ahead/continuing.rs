//! Whether an alert goes on from before the period that is checked.

use super::projection::Projection;
use crate::counts::measure::Sum;
use crate::counts::scan::Finding;
use crate::counts::table::{Span, length};
use crate::math::count::Count;

/// A move that began more periods ago than this has become the usual level.
const MOST_PERIODS: usize = 14;

/// Whether the same rows were as far out, the same way, in the same part of the periods before or just before this
/// one began. A move that has since grown to twice its size is news again.
pub(super) fn is_continuing(projection: &Projection, alert: &Finding, period: Span) -> bool {
    let way = if alert.rises { 1.0 } else { -1.0 };
    let now = projection.sum(alert.span);
    let dispersion = alert.dispersion / alert.unit;
    let was_out = |spans: &[Span], back: usize| {
        let Some(level) = projection.level(back) else { return false };
        let moved = |sum: Sum| way * ((sum.amount + 0.5) / (level * sum.base + 0.5)).ln().clamp(-3.0, 3.0);
        let sums: Vec<Sum> = spans.iter().map(|&span| projection.sum(span)).collect();
        let all = sums.iter().fold(Sum::default(), |all, &sum| all + sum);
        let expected = Count { mean: level * all.base, variance: dispersion * level * all.base };
        // A closed day in between shows nothing either way.
        let is_alike = |&sum: &Sum| sum.base < 0.2 * now.base.min(all.base) || moved(sum) > moved(now) / 2.0;
        sums.iter().all(is_alike) && moved(all) > 0.0 && expected.surprise(all.amount) > 0.75 * alert.bar
    };
    let (lead, origin) = (projection.lead, projection.baseline.known_until);
    let step = lead as f64 * projection.block;
    let earlier = |periods: usize| alert.span.map(|time| (time - periods as f64 * step).min(origin));
    let repeats = |periods: usize| was_out(&(1..=periods).map(earlier).collect::<Vec<_>>(), periods * lead);
    let starts_at_once = projection.sum([period[0], alert.span[0]]).base <= 0.25 * now.base;
    // Part of a bin may hold no row of a table of totals, however busy it was.
    let unit = projection.baseline.grid.unit;
    let runs_on =
        |part: f64| was_out(&[[origin - (part * length(period).min(step) / unit).ceil() * unit, origin]], lead);
    (1..=MOST_PERIODS).any(repeats) || starts_at_once && [0.1, 0.25, 0.5, 1.0].into_iter().any(runs_on)
}
