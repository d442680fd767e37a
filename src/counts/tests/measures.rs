//! Changes of sums, means and shares.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::world::{Event, Log, USUAL, World, day_of, labels, random, sentences};
use crate::counts::changes::{Change, ChangeKind, Changes};
use crate::counts::{Amounts, Measure};
use crate::progress::Progress;

/// The changes of a measure in a steady count, where each event and a normal draw give an amount.
fn changes(measure: Measure, amount: impl Fn(Event, f64) -> f64) -> Vec<Change> {
    let log: Log = World { per_day: 300.0, ..USUAL }.log(Event::usual);
    let mut random = random(5);
    let amounts: Vec<f64> = log.events.iter().map(|&event| amount(event, random.sample(StandardNormal))).collect();
    let bases = (!matches!(measure, Measure::Sum(_))).then(|| vec![1.0; amounts.len()].into());
    Changes::find(&log.table(), &Amounts::new(measure, Some(amounts.into()), bases), &Progress::new()).unwrap().changes
}

#[track_caller]
fn assert_step(found: &[Change], named: &[&str], rises: bool) {
    let is_it = |step: &Change| {
        step.kind == ChangeKind::Step && step.rises() == rises && (day_of(step.start) - 40.0).abs() <= 2.0
    };
    assert!(matches!(found, [step] if is_it(step) && labels(step) == named), "{}", sentences(found));
}

fn has_moved(event: Event) -> bool {
    event.site == 4 && event.day() >= 40.0
}

#[test]
fn heavy_tailed_amounts_have_no_change_and_one_huge_order_is_no_step() {
    for measure in [Measure::Sum("amount".into()), Measure::Mean("amount".into())] {
        assert_eq!(sentences(&changes(measure.clone(), |_, normal| (3.0 + 1.5 * normal).exp())), "");
        let is_huge = |event: Event| (1000.0..1000.1).contains(&event.hour);
        let found = changes(measure, |event, normal| if is_huge(event) { 1e7 } else { (3.0 + normal).exp() });
        assert!(found.iter().all(|change| change.kind == ChangeKind::Episode), "{}", sentences(&found));
    }
}

#[test]
fn a_sum_moves_with_its_gains_or_with_its_losses() {
    let sum = || Measure::Sum("amount".into());
    assert_step(&changes(sum(), |event, normal| (3.0 + normal + f64::from(has_moved(event))).exp()), &["s4"], true);
    assert_step(&changes(sum(), |event, normal| 10.0 * normal - 8.0 * f64::from(has_moved(event))), &["s4"], false);
}

#[test]
fn a_mean_may_be_negative_and_a_share_near_one() {
    assert_step(
        &changes(Measure::Mean("delay".into()), |event, normal| {
            10.0 * normal - 3.0 + 8.0 * f64::from(has_moved(event))
        }),
        &["s4"],
        true,
    );
    let is_ok = |event: Event, normal: f64| f64::from(normal < if has_moved(event) { 1.2 } else { 2.3 });
    assert_step(&changes(Measure::Share("ok=1".into()), is_ok), &["s4"], false);
}
