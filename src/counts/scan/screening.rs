//! A quick look at a series, which spares most of a large log's series the scan.

use super::plan::Pooled;
use crate::counts::baseline::Series;
use crate::math::count::Count;

/// Some window of the screen has at least this part of any run's surprise.
const CAUGHT: f64 = 0.5;
/// In nats. Where a series has many windows, those of the scan have a bar that is higher by more than this.
const MANY_WINDOWS: f64 = 4.0;

/// Whether any window of 1, 2, 4… bins lies far from the series' mean level, beside the `bar` for one cut.
///
/// The scan has a higher bar, more scatter, and the series' own rhythm to explain a window by.
pub(in crate::counts) fn may_stand_out(series: Series, pooled: &Pooled, bar: f64) -> bool {
    let whole = series.sum(0..series.counts.len());
    let Series { mut counts, exposure: mut means, mut width, .. } = series;
    means.iter_mut().for_each(|mean| *mean *= whole.value());
    let any_stands_out = |counts: &[f64], means: &[f64], width: usize| {
        let dispersion = pooled.least(width, whole.amount);
        let wanted = CAUGHT * bar + (counts.len() as f64).ln().min(MANY_WINDOWS);
        // The level comes from all windows, this one among them.
        let wanted = |mean: f64| wanted * (1.0 - mean / whole.amount);
        // A bound on the Poisson deviance, with no branch or logarithm.
        let is_far = |(&count, &mean): (&f64, &f64)| {
            (count - mean).powi(2) > (wanted(mean) - 3.0) * (mean + if count < mean { count } else { mean })
        };
        let stands_out = |(&count, &mean): (&f64, &f64)| {
            mean > 0.0 && Count { mean, variance: mean * dispersion }.surprise(count) > wanted(mean)
        };
        counts.chunks(32).zip(means.chunks(32)).any(|(counts, means)| {
            let windows = || counts.iter().zip(means);
            windows().fold(false, |any, window| any | is_far(window))
                && windows().filter(|&window| is_far(window)).any(stands_out)
        })
    };
    if any_stands_out(&counts, &means, width) {
        return true;
    }
    while counts.len() > 2 {
        // Each window with the next, so that they overlap by half. Every other one is kept for the next length.
        for values in [&mut counts, &mut means] {
            (1..values.len()).for_each(|next| values[next - 1] += values[next]);
        }
        if any_stands_out(&counts, &means, width) {
            return true;
        }
        for values in [&mut counts, &mut means] {
            let half = values.len().div_ceil(2);
            (0..half).for_each(|window| values[window] = values[2 * window]);
            values.truncate(half);
        }
        width *= 2;
    }
    false
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::{LookBack, Plan, Pooled, Scanned, Scanner};
    use crate::counts::Amounts;
    use crate::counts::baseline::{Baseline, Calendar};
    use crate::counts::grid::Grid;
    use crate::counts::table::{Column, Combination};
    use crate::counts::tests::world::{Event, USUAL, World, random};
    use crate::progress::Progress;

    struct Unscreened<'a>(&'a LookBack<'a>);

    impl Scanner for Unscreened<'_> {
        fn width(&self, rows: &[u32]) -> Option<usize> {
            self.0.width(rows)
        }

        fn may_stand_out(&self, _: &[u32], _: usize, _: &Pooled, _: f64) -> bool {
            true
        }

        fn scan(&self, series: &Combination, width: usize, alarms: f64) -> Scanned {
            self.0.scan(series, width, alarms)
        }
    }

    #[test]
    fn the_screen_passes_what_the_scan_would_find() {
        const USERS: u32 = 600;
        for seed in 0..3 {
            let (mut random, log) = (random(seed), World { per_day: 2000.0, seed, ..USUAL }.log(Event::usual));
            // One user in six has a step or an episode, of a size that is often only just found.
            let moves: Vec<([f64; 2], f64)> = (0..USERS)
                .map(|user| {
                    let (start, days) =
                        (random.random_range(10.0..70.0), [1.0, 4.0, 12.0, 99.0][random.random_range(0..4)]);
                    ([start, start + days], if user % 6 == 0 { random.random_range(-2.0..1.8_f64).exp() } else { 1.0 })
                })
                .collect();
            let user = |event: &Event| loop {
                let user = random.random_range(0..USERS);
                let ([start, end], factor) = moves[user as usize];
                if 6.1 * random.random::<f64>() < if (start..end).contains(&event.day()) { factor } else { 1.0 } {
                    break user;
                }
            };
            let (mut table, ids) = (log.table(), log.events.iter().map(user).collect::<Vec<_>>());
            table.columns = vec![Column::new("user", (0..USERS).map(|user| user.to_string()).collect::<Vec<_>>(), ids)];
            table.modes = 1;
            let (amounts, end) = (Amounts::events(&table), table.period[1]);
            let grid = Grid::new(&table, table.period, end);
            let plan = Plan::new(&table, grid.bins() / grid.per_block, 0.05);
            let baseline = Baseline::new(&table, &amounts, &Calendar::fit(&table, &amounts, end), grid, [end; 2]);
            let scanner = LookBack::new(&baseline, &baseline.series(table.all(), 1), &[]);
            let screened = plan.findings(&table, &scanner, &Progress::new()).unwrap();
            let all = plan.findings(&table, &Unscreened(&scanner), &Progress::new()).unwrap();
            assert!(all.len() >= 15, "{}", all.len());
            assert_eq!(screened.len(), all.len());
        }
    }
}
