//! The range that holds nine in ten simulated counts, and how to widen it.

/// With fewer windows than this, the widest miss would still be under the 90th percentile.
pub(super) const LEAST_WINDOWS: usize = 9;

#[derive(Debug, Clone, Copy)]
pub(super) struct Band {
    pub mean: f64,
    // Roots of counts, on which scale the spread hardly depends on the level. The ends lie half a
    // count beyond the last count inside, so that a band of a single count can be widened too.
    low: f64,
    middle: f64,
    high: f64,
}

impl Band {
    /// For one less than a multiple of 20 counts, a further one falls inside with a chance of at least 90%.
    pub fn of(mut counts: Vec<f64>) -> Self {
        counts.sort_unstable_by(f64::total_cmp);
        let paths = counts.len();
        let tail = (counts.len() + 1) / 20;
        Self {
            mean: crate::math::stats::mean(&counts),
            low: (counts[tail - 1] - 0.5).max(0.0).sqrt(),
            middle: counts[paths / 2].sqrt(),
            high: (counts[paths - tail] + 0.5).sqrt(),
        }
    }

    /// The least and the greatest count inside, once widened.
    pub fn range(&self, widening: f64) -> [f64; 2] {
        let end = |root: f64| (self.middle + widening * (root - self.middle)).max(0.0).powi(2);
        [end(self.low).ceil(), end(self.high).floor()]
    }

    pub fn holds(&self, count: f64, widening: f64) -> bool {
        let [low, high] = self.range(widening);
        (low..=high).contains(&count)
    }

    /// The widening at which the band just reaches `count`.
    pub fn widening_for(&self, count: f64) -> f64 {
        match count.sqrt() - self.middle {
            off if off > 0.0 => off / (self.high - self.middle),
            off if off < 0.0 => off / (self.low - self.middle),
            _ => 0.0,
        }
    }
}

/// The widening that would have held nine in ten of these counts, by the split conformal rule.
/// A band is never narrowed.
pub(super) fn calibrate<'a>(outcomes: impl Iterator<Item = &'a (Band, f64)>) -> f64 {
    let mut needed: Vec<f64> = outcomes.map(|(band, count)| band.widening_for(*count)).collect();
    needed.sort_unstable_by(f64::total_cmp);
    let rank = (9 * (needed.len() + 1)).div_ceil(10);
    // The margin keeps the count that set the widening inside, despite rounding.
    needed.get(rank - 1).map_or(1.0, |widening| (widening + 1e-9).max(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_calibrated_band_holds_nine_in_ten_and_is_never_narrowed() {
        let band = Band::of((101..300).map(f64::from).collect());
        assert_eq!(band.range(1.0), [110.0, 290.0]);
        let wide: Vec<(Band, f64)> = (0..99).map(|i| (band, f64::from(20 + 5 * i))).collect();
        let widening = calibrate(wide.iter());
        assert_eq!(wide.iter().filter(|(band, count)| band.holds(*count, widening)).count(), 90);
        assert_eq!(calibrate([(band, 200.0); 50].iter()), 1.0);
        assert_eq!(Band::of(vec![0.0; 199]).range(1.0), [0.0, 0.0]);
    }
}
