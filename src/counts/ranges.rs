//! A column of numbers as a column of labels: ranges with round edges and about as many rows each.

use super::table::Column;
use crate::events;

const RANGES: usize = 8;
/// The edges are found from so many rows.
const SAMPLE: usize = 20_000;
/// Besides the even parts, the lowest and the highest so many of the rows have a range, since tails often differ.
const TAIL: f64 = 0.02;

/// `numbers` has one for each of the column's values. Each range holds its lower edge, and not its upper one.
pub(super) fn in_ranges<'a>(column: &'a events::Column, numbers: &[Option<f64>]) -> Column<'a> {
    let drawn = column.ids.iter().step_by(column.ids.len().div_ceil(SAMPLE).max(1));
    let mut sample: Vec<f64> = drawn.filter_map(|&id| numbers[id as usize]).collect();
    sample.sort_by(f64::total_cmp);
    let edges = edges(&sample);
    let last = edges.len() as u32;
    // Debug's form turns to an exponent where plain digits would run on.
    let edge = |place: usize| edges.get(place).map(|edge| format!("{edge:?}").trim_end_matches(".0").to_owned());
    let name = |[first, last]: [u32; 2]| match (edge((first as usize).wrapping_sub(1)), edge(last as usize)) {
        (Some(low), Some(high)) => format!("{low} to under {high}"),
        (Some(low), None) => format!("{low} or more"),
        (None, Some(high)) => format!("under {high}"),
        (None, None) => "any number".into(),
    };
    let wide = (0..last).flat_map(|first| (first + 1..=last).map(move |last| [first, last]));
    let joined: Vec<[u32; 2]> = wide.filter(|&range| range != [0, last]).collect();
    let own = (0..=last).map(|range| name([range; 2])).chain([String::new()]);
    let labels: Vec<String> = own.chain(joined.iter().copied().map(name)).collect();
    let range =
        |number: &Option<f64>| number.map_or(last + 1, |number| edges.partition_point(|&edge| edge <= number) as u32);
    let ranges: Vec<u32> = numbers.iter().map(range).collect();
    let mut ranged =
        Column::new(&column.name, labels, column.ids.iter().map(|&id| ranges[id as usize]).collect::<Vec<_>>());
    ranged.joined = joined;
    ranged
}

/// The roundest number near each quantile of a `sorted` sample.
fn edges(sorted: &[f64]) -> Vec<f64> {
    let Some(&lowest) = sorted.first() else { return Vec::new() };
    let at = |part: f64| sorted[((sorted.len() as f64 * part) as usize).min(sorted.len() - 1)];
    let even = (1..RANGES).map(|range| (range as f64 / RANGES as f64, 0.5 / RANGES as f64));
    let parts = [(TAIL, TAIL / 2.0)].into_iter().chain(even).chain([(1.0 - TAIL, TAIL / 2.0)]);
    let mut edges: Vec<f64> = parts.map(|(part, leeway)| roundest(at(part - leeway), at(part + leeway))).collect();
    // A lowest value that many rows share, such as 0, has a range to itself.
    let above = sorted.get(sorted.partition_point(|&number| number <= lowest));
    edges.extend(above.filter(|_| edges[1] <= lowest));
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    edges.retain(|&edge| edge > lowest);
    edges
}

/// The number with the fewest digits from `low` to `high`.
fn roundest(low: f64, high: f64) -> f64 {
    let highest = low.abs().max(high.abs()).max(f64::MIN_POSITIVE).log10().floor() as i32 + 1;
    let steps = (highest - 15..=highest).rev().flat_map(|power| [(5.0, power), (1.0, power)]);
    // Written out and read back, so that 0.3 is not 0.30000000000000004.
    let rounded = |(step, power): (f64, i32)| {
        format!("{}e{power}", (low / (step * 10_f64.powi(power))).ceil() * step + 0.0).parse::<f64>().ok()
    };
    steps.filter_map(rounded).find(|number| (low..=high).contains(number)).unwrap_or(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_are_round_and_part_the_rows_evenly() {
        let thousand: Vec<f64> = (0..1000).map(f64::from).collect();
        assert_eq!(edges(&thousand), [10.0, 100.0, 200.0, 400.0, 500.0, 600.0, 700.0, 900.0, 970.0]);
        let mostly_zero: Vec<f64> = (0..1000).map(|row| f64::from(row - 900).max(0.0)).collect();
        assert_eq!(edges(&mostly_zero)[0], 1.0);
        assert_eq!([roundest(0.27, 0.33), roundest(-7.0, 3.0), roundest(-130.0, -70.0)], [0.3, 0.0, -100.0]);
        assert!(edges(&[]).is_empty() && edges(&[4.0; 9]).is_empty());
    }
}
