use super::Check;
use crate::analysis::changes::ChangeKind;
use crate::events::Clock;
use crate::model::testing::{MONDAY, Planted, log_of, rows};
use crate::progress::Progress;
use crate::text::{DAY, HOUR, WEEK};
use crate::train::{self, Fit, Settings};

type Rows = Vec<(f64, Vec<u32>)>;

const END: f64 = MONDAY + 10.0 * WEEK;

/// A steady world with follow-ups, fitted on its first ten weeks.
struct World {
    fit: Fit,
    later: Rows,
}

fn draw(seed: u64, weeks: usize) -> Rows {
    let world =
        Planted { sizes: vec![6, 9], events: weeks * 560, per_hour: 3.0, follow_ups: 0.3, seed, ..Planted::default() };
    rows(&world.log())
}

impl World {
    fn new() -> Self {
        let (earlier, later): (Rows, Rows) = draw(0, 11).into_iter().partition(|event| event.0 < END);
        let settings = Settings { epochs: Some(3), ..Settings::default() };
        let fit = train::fit(log_of(Clock::Calendar, earlier), &settings, &Progress::default()).unwrap();
        Self { fit, later: later.into_iter().filter(|event| event.0 < END + WEEK).collect() }
    }

    fn check(&self, newer: &Rows, until: Option<f64>) -> Check {
        let newer = log_of(Clock::Calendar, newer.clone());
        let log = self.fit.log.followed_by(&newer.rows).unwrap();
        Check::new(&self.fit, &log, 0, until, &Progress::default()).unwrap()
    }

    /// The kind and the labels of each alert, when the next week is edited.
    fn alerts(&self, edit: impl FnOnce(&mut Rows)) -> Vec<(ChangeKind, String)> {
        let mut newer = self.later.clone();
        edit(&mut newer);
        let alerts = self.check(&newer, Some(END + WEEK)).alerts.into_iter();
        let labels = |alert: &super::Change| {
            alert.entities.iter().map(|entity| format!("{}{}", entity.mode, entity.label)).collect::<String>()
        };
        alerts.map(|alert| (alert.kind, labels(&alert))).collect()
    }
}

/// The weeks of another draw, each moved to follow the fitted ones.
fn other_weeks(weeks: usize) -> Vec<Rows> {
    let events = draw(1, weeks + 1);
    let week = |week: usize| {
        let start = MONDAY + week as f64 * WEEK;
        let own = events.iter().filter(|event| (start..start + WEEK).contains(&event.0));
        own.map(|(time, entities)| (time - start + END, entities.clone())).collect()
    };
    (0..weeks).map(week).collect()
}

#[test]
fn ordinary_weeks_seldom_raise_an_alert_and_mostly_fall_in_their_range() {
    let world = World::new();
    let checks: Vec<Check> = other_weeks(40).iter().map(|week| world.check(week, None)).collect();
    let alerted = checks.iter().filter(|check| !check.alerts.is_empty()).count();
    let held = checks.iter().filter(|check| (check.low..=check.high).contains(&(check.observed as u64))).count();
    assert!(alerted <= 2 && held >= 32, "{alerted} alerted, {held} held");
    assert!(checks.iter().all(|check| check.steps.iter().map(|step| step.observed).sum::<usize>() == check.observed));
}

#[test]
fn each_planted_fault_is_one_alert_that_names_it() {
    let world = World::new();
    let others = other_weeks(2).concat();
    let one = |kind, labels: &str| vec![(kind, labels.to_owned())];
    assert_eq!(world.alerts(|_| {}), []);
    assert_eq!(world.alerts(|events| events.retain(|event| event.1[1] != 2)), one(ChangeKind::Stop, "b2"));
    let tripled = world.alerts(|events| events.extend(others.iter().filter(|event| event.1[1] == 4).cloned()));
    assert_eq!(tripled, one(ChangeKind::Step, "b4"));
    let burst = (0..20).map(|event| (END + 2.5 * DAY + 40.0 * f64::from(event), vec![1, 3]));
    assert_eq!(world.alerts(|events| events.extend(burst)), one(ChangeKind::Episode, "a1b3"));
    let outage = END + 3.0 * DAY..END + 4.0 * DAY;
    assert_eq!(world.alerts(|events| events.retain(|event| !outage.contains(&event.0))), one(ChangeKind::Gap, ""));
    assert_eq!(world.alerts(|events| events.retain(|event| event.0 < END + 6.0 * DAY)), one(ChangeKind::Gap, ""));
    assert_eq!(world.alerts(|events| events.extend(others.clone())), one(ChangeKind::Step, ""));
}

#[test]
fn new_labels_are_listed_and_missing_files_are_no_gap() {
    let world = World::new();
    let mut newer = world.later.clone();
    newer[10].1[0] = 6;
    let check = world.check(&newer, None);
    assert_eq!(check.new_labels, [super::NewLabel { mode: "a".into(), label: "6".into(), events: 1 }]);
    assert!(check.alerts.is_empty() && check.notes.is_empty());

    newer.retain(|event| (END + 5.0 * DAY..END + 6.0 * DAY).contains(&event.0));
    let check = world.check(&newer, None);
    assert!(check.alerts.is_empty() && check.notes[0].contains("was not checked"), "{check}");
    assert!((check.start.seconds() - END - 5.0 * DAY).abs() < 6.0 * HOUR && (50.0..90.0).contains(&check.expected));
}
