//! Puts events in order again after their tied times have been spread.

/// Threads share more events than this.
const STRETCH: usize = 1 << 16;

/// Moves each of some sorted `times` later by its `delay`, and sorts them. Gives the new times, and each one's old
/// place. The first `boundary` events stay the first, and those that still tie keep their order.
///
/// Only neighbours can change places, so each few that overlap are sorted on their own.
pub(crate) fn delayed_in_order(
    times: impl ExactSizeIterator<Item = f64>,
    mut delay: impl FnMut() -> f64,
    boundary: usize,
) -> (Vec<f64>, Vec<u32>) {
    let mut latest = f64::NEG_INFINITY;
    let mut first = 0;
    let with_first = |(time, place): (f64, u32)| {
        first = std::hint::select_unpredictable(time >= latest, place, first);
        let delayed = time + delay();
        latest = latest.max(delayed);
        (delayed, first)
    };
    let (mut times, mut places): (Vec<f64>, Vec<u32>) = times.zip(0..).map(with_first).unzip();
    sort_overlapping(&mut times, &mut places, boundary);
    (times, places)
}

/// Events that overlap come with the place of the first of them, and leave with their own.
fn sort_overlapping(mut times: &mut [f64], places: &mut [u32], boundary: usize) {
    if places.len() > STRETCH && places[places.len() / 2] > places[0] {
        let middle = (places[places.len() / 2] - places[0]) as usize;
        let (times, places) = (times.split_at_mut(middle), places.split_at_mut(middle));
        rayon::join(|| sort_overlapping(times.0, places.0, boundary), || sort_overlapping(times.1, places.1, boundary));
        return;
    }
    let mut events: Vec<(f64, u32)> = Vec::new();
    for places in places.chunk_by_mut(|a, b| a == b) {
        let Some(times) = times.split_off_mut(..places.len()).filter(|times| times.len() > 1) else { continue };
        events.extend(times.iter().copied().zip(places[0]..));
        let cut = boundary.saturating_sub(places[0] as usize).min(events.len());
        let (before, after) = events.split_at_mut(cut);
        for side in [before, after] {
            side.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        }
        for ((time, place), event) in times.iter_mut().zip(places).zip(events.drain(..)) {
            (*time, *place) = event;
        }
        if (1..times.len()).contains(&cut) {
            times.sort_unstable_by(f64::total_cmp);
        }
    }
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
            let count = if seed < 4 { 3 * STRETCH } else { 60 };
            let mut times: Vec<f64> = (0..count).map(|_| rng.random_range(0..2 * count / 3) as f64).collect();
            times.sort_by(f64::total_cmp);
            let delays: Vec<f64> =
                (0..count).map(|_| (seed % 4) as f64 * f64::from(rng.random_range(0..4)) / 4.0).collect();
            let boundary = rng.random_range(0..=count);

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
