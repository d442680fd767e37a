//! Answers about a selection, against plain counts of a made-up log.

use rand::RngExt;

use super::*;
use crate::math::random::Seed;
use crate::{LogBuilder, Time};

const START: f64 = 1_704_067_200.0;

/// A time, a site, a kind and a cost.
type Row = (f64, usize, usize, u32);

/// Ten weeks. On day 30, site 1 has 200 more events of kind 2, and kind 3 always costs more.
fn rows(seed: u64) -> Vec<Row> {
    let mut rng = Seed::new(seed).rng();
    let mut row = |day: f64, site: Option<usize>, kind: Option<usize>| {
        let (site, kind) = (site.unwrap_or(rng.random_range(0..4)), kind.unwrap_or(rng.random_range(0..5)));
        (
            START + ((day + rng.random::<f64>()) * DAY).floor(),
            site,
            kind,
            rng.random_range(0..60) + 50 * u32::from(kind == 3),
        )
    };
    let mut rows: Vec<Row> = (0..7000).map(|event| row(f64::from(event / 100), None, None)).collect();
    rows.extend((0..200).map(|_| row(30.0, Some(1), Some(2))));
    rows
}

fn explorer(rows: &[Row], measure: Measure) -> Explorer {
    let mut builder = LogBuilder::new(["site", "kind"]).keeping(["cost"]);
    for &(time, site, kind, cost) in rows {
        builder.push(Time::from_unix(time), [format!("S{site}"), format!("K{kind}"), cost.to_string()]).unwrap();
    }
    Explorer::new(&builder.build().unwrap().into(), &measure).unwrap()
}

fn day(day: f64) -> std::ops::Range<Time> {
    Time::from_unix(START + day * DAY)..Time::from_unix(START + (day + 1.0) * DAY)
}

fn bars<'c>(contrast: &'c Contrast, column: &str) -> &'c [Bar] {
    &contrast.columns.iter().find(|bars| bars.column == column).unwrap().bars
}

#[test]
fn the_peak_leads_to_a_span_whose_bars_and_drivers_are_those_of_why() {
    let rows = rows(0);
    let explorer = explorer(&rows, Measure::Events);
    let Evidence::Selection(peak) = explorer.peak_card().unwrap().evidence else { panic!("no selection") };
    assert_eq!(peak, Selection::default().during(day(30.0)));

    let why = explorer.dataset().query().why(day(30.0)).unwrap();
    let contrast = explorer.contrast(&peak);
    for column in &why.columns {
        let bar = &bars(&contrast, &column.column)[0];
        let shift = column.labels.iter().find(|shift| shift.label == bar.label).unwrap();
        assert!((bar.selected.unwrap() - shift.after.unwrap()).abs() < 1e-9);
        assert!((bar.baseline.unwrap() - shift.before.unwrap()).abs() < 1e-9);
    }
    assert_eq!([&bars(&contrast, "site")[0].label, &bars(&contrast, "kind")[0].label], ["S1", "K2"]);
    let found = explorer.explain(&peak, &Progress::new()).unwrap();
    assert_eq!((&found.summary, &found.drivers[0].summary), (&why.summary, &why.drivers[0].summary));
    assert_eq!(found.drivers[0].picks, [Pick::label("site", "S1"), Pick::label("kind", "K2")]);
}

#[test]
fn every_bar_narrows_to_the_rows_that_it_counts() {
    let rows = rows(1);
    for measure in [Measure::Events, Measure::Sum("cost".into()), Measure::Share("cost>=50".into())] {
        let of_the_file = if matches!(measure, Measure::Share(_)) { 2 } else { 3 };
        let explorer = explorer(&rows, measure);
        let selection = Selection::of([Pick::labels("site", ["S0", "S3"])]);
        assert_eq!(explorer.rows(&selection).len(), rows.iter().filter(|row| row.1 % 3 == 0).count());
        let contrast = explorer.contrast(&selection);
        assert_eq!(contrast.columns.len(), of_the_file + 2, "two are of the calendar, and a share leaves out its own");
        for Bars { column, bars, .. } in &contrast.columns {
            for bar in bars {
                let picks = [selection.picks[0].clone(), Pick::label(column, &bar.label)];
                assert_eq!(explorer.rows(&Selection::of(picks)).len() as f64, bar.events, "{column} {}", bar.label);
            }
        }
    }
}

#[test]
fn sums_rank_the_labels_sort_the_rows_and_add_up_at_every_zoom() {
    let rows = rows(2);
    let explorer = explorer(&rows, Measure::Sum("cost".into()));
    let cost = |kind: usize| rows.iter().filter(|row| row.2 == kind).map(|row| f64::from(row.3)).sum::<f64>();
    let all = explorer.contrast(&Selection::default());
    assert_eq!((&bars(&all, "kind")[0].label[..], bars(&all, "kind")[0].selected), ("K3", Some(cost(3))));

    let picks = [Pick::label("kind", "K3")];
    let period = explorer.dataset().period();
    for steps in [3, 40, 2000] {
        let series = explorer.time_series(&picks, [period.start, period.end], steps, None, &[]);
        assert_eq!(series.steps.iter().filter_map(|step| step.value).sum::<f64>(), cost(3));
    }
    let list = explorer.rows(&Selection::of(picks)).sorted(3, false);
    let costs: Vec<u32> = (0..list.len()).map(|place| list.texts(place)[3].parse().unwrap()).collect();
    assert!(costs.is_sorted_by(|a, b| a >= b) && costs[0] > 100, "numbers sort as numbers");
}

#[test]
fn labels_that_are_like_the_rest_seldom_have_a_driver_although_their_rows_come_in_bursts() {
    let has_driver = |seed: &u64| {
        let mut rng = Seed::new(*seed).of("bursts").rng();
        let firsts = rows(*seed).into_iter().take(7000).step_by(4);
        let rows: Vec<Row> = firsts
            .flat_map(|row| (0..rng.random_range(1..8)).map(move |i| (row.0 + f64::from(i), row.1, row.2, 0)))
            .collect();
        let selection = Selection::of([Pick::label("site", "S0")]);
        !explorer(&rows, Measure::Events).explain(&selection, &Progress::new()).unwrap().drivers.is_empty()
    };
    let alarms = (0..40).filter(has_driver).count();
    assert!(alarms <= 4, "{alarms}");
}

#[test]
fn a_changes_selection_has_the_numbers_of_its_sentence() {
    let explorer = explorer(&rows(3), Measure::Events);
    let change = &explorer.changes(&Progress::new()).unwrap().changes[0];
    let selection = Selection::of_change(change);
    let [start, end] = selection.seconds().unwrap();
    let contrast = explorer.contrast(&selection);
    let total = |side: fn(&Bar) -> Option<f64>| {
        bars(&contrast, "cost").iter().filter_map(side).sum::<f64>() * DAY / (end - start)
    };
    let [before, after] = change.values.both();
    assert!((total(|bar| bar.baseline) - before).abs() < 1e-6 && (total(|bar| bar.selected) - after).abs() < 1e-6);
}
