//! Puts events in order again after their tied times have been spread.

/// Moves each of some sorted `times` later by its `delay`, and sorts them. Gives the new times, and each one's old
/// place. The first `boundary` events stay the first, and those that still tie keep their order.
///
/// Only neighbours can change places, so each few that overlap are sorted on their own.
pub(crate) fn delayed_in_order(
    times: impl ExactSizeIterator<Item = f64>,
    mut delay: impl FnMut() -> f64,
    boundary: usize,
) -> (Vec<f64>, Vec<u32>) {
    let mut sorted = (Vec::with_capacity(times.len()), Vec::with_capacity(times.len()));
    let mut overlapping: Vec<(f64, u32)> = Vec::new();
    let mut settle = |overlapping: &mut Vec<(f64, u32)>| {
        let (times, places) = &mut sorted;
        let first = times.len();
        let cut = boundary.saturating_sub(first).min(overlapping.len());
        let (before, after) = overlapping.split_at_mut(cut);
        for side in [before, after].into_iter().filter(|side| side.len() > 1) {
            side.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        }
        for (time, place) in overlapping.drain(..) {
            times.push(time);
            places.push(place);
        }
        if (first + 1..times.len()).contains(&boundary) {
            times[first..].sort_unstable_by(f64::total_cmp);
        }
    };
    let mut latest = f64::NEG_INFINITY;
    for (time, place) in times.zip(0..) {
        if time >= latest {
            settle(&mut overlapping);
        }
        let delayed = time + delay();
        latest = latest.max(delayed);
        overlapping.push((delayed, place));
    }
    settle(&mut overlapping);
    sorted
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::random::Seed;

    #[test]
    fn the_order_is_that_of_one_plain_sort_on_each_side() {
        for seed in 0..200 {
            let mut rng = Seed::new(seed).rng();
            let mut times: Vec<f64> = (0..60).map(|_| f64::from(rng.random_range(0..40))).collect();
            times.sort_by(f64::total_cmp);
            let delays: Vec<f64> =
                (0..60).map(|_| (seed % 4) as f64 * f64::from(rng.random_range(0..4)) / 4.0).collect();
            let boundary = rng.random_range(0..=60);

            let mut plain: Vec<(f64, u32)> =
                times.iter().zip(&delays).map(|(time, delay)| time + delay).zip(0..).collect();
            plain[..boundary].sort_by(|a, b| a.0.total_cmp(&b.0));
            plain[boundary..].sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut plain: (Vec<f64>, Vec<u32>) = plain.into_iter().unzip();
            plain.0.sort_by(f64::total_cmp);
            let mut delays = delays.into_iter();
            assert_eq!(delayed_in_order(times.into_iter(), || delays.next().unwrap(), boundary), plain);
        }
    }
}
