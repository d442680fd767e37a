//! What the rows' times show of the other columns: case numbers, and the hour in disguise.

use super::Profile;
use super::modes::determines;
use super::profile::has_digit;
use crate::events::Clock;
use crate::text::{DAY, HOUR};

/// Fewer labels may each belong to a period of their own by chance.
const MIN_CASES: usize = 8;
/// A case has no more rows than this, on average.
const MAX_CASE_ROWS: usize = 50;
/// A case lives for less than this share of the time that it would if its rows came at random.
const CASE_LIFE: f64 = 0.15;
/// Three shifts are labels of their own, but six numbered bands are the hour.
const MIN_HOUR_LABELS: usize = 6;

/// Rules out more columns as modes. `times` has one for each sound row of the sample.
pub fn mind_times(profiles: &mut [Profile], times: &[Option<f64>], clock: Clock) {
    let mut in_order: Vec<(f64, usize)> =
        times.iter().zip(0..).filter_map(|(time, row)| Some(((*time)?, row))).collect();
    in_order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let hours: Vec<_> = times.iter().map(|time| Some((time.as_ref()?.rem_euclid(DAY) / HOUR) as u32)).collect();
    for profile in profiles.iter_mut().filter(|profile| profile.unsuitable.is_none()) {
        if clock == Clock::Calendar && is_hour(profile, &hours) {
            profile.unsuitable = Some(Profile::PART_OF_TIME);
        } else if is_case_number(profile, &in_order) {
            profile.unsuitable = Some(Profile::CASE);
        }
    }
}

/// Whether labels follow the hour of the day. It may be that of another zone, whose clocks change, or of a timetable.
fn is_hour(profile: &Profile, hours: &[Option<u32>]) -> bool {
    if !(MIN_HOUR_LABELS..=25).contains(&profile.distinct) || !profile.examples.iter().all(|text| has_digit(text)) {
        return false;
    }
    let mut rows = vec![[0usize; 24]; profile.distinct];
    for (id, hour) in profile.ids.iter().zip(hours).filter_map(|(id, hour)| id.zip(*hour)) {
        rows[id as usize][hour as usize % 24] += 1;
    }
    let in_two_hours = |rows: &[usize; 24]| (0..24).map(|hour| rows[hour] + rows[(hour + 1) % 24]).max().unwrap_or(0);
    let share = |rows: usize| rows as f64 / profile.filled as f64;
    let by_label = share(rows.iter().map(in_two_hours).sum());
    let overall = share(in_two_hours(&std::array::from_fn(|hour| rows.iter().map(|rows| rows[hour]).sum())));
    // Few rows, or those of a short log, are near each other whatever their labels.
    let can_tell = profile.filled >= 10 * profile.distinct && overall < 0.5;
    // Numbered jobs may each run at an hour of their own.
    let is_number = profile.examples.iter().all(|text| text.starts_with(|c: char| c.is_ascii_digit()));
    (is_number && can_tell && by_label > 0.8)
        || (profile.distinct >= 2 * MIN_HOUR_LABELS && determines(hours, &profile.ids))
}

/// Whether labels live for a few rows and never return.
fn is_case_number(profile: &Profile, in_order: &[(f64, usize)]) -> bool {
    if profile.distinct < MIN_CASES || profile.filled > MAX_CASE_ROWS * profile.distinct || profile.name.says_entity() {
        return false;
    }
    // For each label, its rows and its first and last place in time. Tied rows share a place.
    let mut lives = vec![(0.0, 0, 0); profile.distinct];
    let mut ties = 0;
    for (rows, place) in in_order.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        for id in rows.iter().filter_map(|&(_, row)| profile.ids[row]) {
            let (count, first, _) = lives[id as usize];
            lives[id as usize] = (count + 1.0, if count == 0.0 { place } else { first }, place);
        }
        ties += 1;
    }
    let lived: f64 = lives.iter().map(|&(_, first, last)| f64::from(last - first)).sum();
    let at_random: f64 =
        lives.iter().map(|&(count, ..)| f64::from(ties - 1) * f64::max(count - 1.0, 0.0) / (count + 1.0)).sum();
    profile.name.says_case() || (ties as usize >= 2 * MIN_CASES && lived < CASE_LIFE * at_random)
}
