//! Silences that memory must not learn from, and entities that it should forget faster than it would.

use crate::events::Tensor;

/// A silence is judged by this many events on either side, and is one where this many are missing.
const NEIGHBOURS: usize = 100;
const MISSING_EVENTS: f64 = 30.0;
/// An entity with so many events has stopped once it has been silent for this many times its longest wait.
/// A steady one is taken for stopped less than three times in a thousand.
const LEAST_EVENTS: usize = 15;
const LONGEST_WAITS: f64 = 2.5;
/// A silence that leaves an entity more of its mean rate is too short to tell.
const FAINT: f64 = 0.1;

/// The long silences among `times`. To memory they would teach that the log can die out at any moment.
pub(super) fn silences(times: &[f64], paced: &[f64]) -> Vec<[f64; 2]> {
    let is_silence = |&next: &usize| {
        let sides =
            [&paced[next.saturating_sub(NEIGHBOURS + 1)..next], &paced[next..paced.len().min(next + NEIGHBOURS + 1)]];
        let wait = paced[next] - paced[next - 1];
        sides.iter().all(|side| wait * (side.len() - 1) as f64 > MISSING_EVENTS * (side[side.len() - 1] - side[0]))
    };
    (1..times.len()).filter(is_silence).map(|next| [times[next - 1], times[next]]).collect()
}

/// For each entity of a mode that has plainly stopped, its level over its mean: half an event in its silence.
/// Waits are counted in events of the whole log, so nights and outages are none.
pub(super) fn fallen_silent(events: &Tensor, mode: usize) -> Vec<Option<f64>> {
    // Each entity's events, the last of them, and its longest wait.
    let mut seen = vec![(0, 0, 0); events.schema.modes[mode].labels.len()];
    for event in 0..events.len() {
        let (count, last, longest) = &mut seen[events.entities(event)[mode] as usize];
        *longest = if *count > 0 { (event - *last).max(*longest) } else { 0 };
        *count += 1;
        *last = event;
    }
    let level = |(count, last, longest): (usize, usize, usize)| {
        let silence = (events.len() - last) as f64;
        let has_stopped = count >= LEAST_EVENTS && silence > LONGEST_WAITS * longest as f64;
        has_stopped.then(|| 0.5 / silence / (count as f64 / events.len() as f64)).filter(|&level| level < FAINT)
    };
    seen.into_iter().map(level).collect()
}
