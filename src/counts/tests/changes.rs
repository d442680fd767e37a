//! The habits of real logs: storms, jobs, floods, lots, weather and tables of totals.

use rand::RngExt;
use rand_distr::{Gamma, StandardNormal};

use super::world::{Event, Log, ORIGIN, SITES, USUAL, World, day_of, labels, random, sentences};
use crate::counts::changes::{Change, ChangeKind, Changes};
use crate::counts::{Amounts, Column, Table};
use crate::events::Clock;
use crate::progress::Progress;
use crate::text::DAY;

#[track_caller]
fn only(log: &Log) -> Change {
    let mut found = log.changes().changes;
    assert_eq!(found.len(), 1, "{}", sentences(&found));
    found.remove(0)
}

#[track_caller]
fn assert_steady(log: &Log) {
    let found = log.changes().changes;
    assert!(found.is_empty(), "{}", sentences(&found));
}

#[test]
fn storms_name_those_who_had_them() {
    for (per_day, sites, named) in [(120.0, SITES, vec![]), (320.0, 1, vec!["s0"])] {
        let is_stormy = |event: Event| event.day() % 12.0 >= 10.0 && event.day() < 80.0 && event.site < sites;
        let world = World { per_day: per_day / 0.4, follow_ups: 0.3, swing: 0.0, ..USUAL };
        let found = world.log(|event| event.usual() * if is_stormy(event) { 6.0 } else { 0.4 }).changes().changes;
        assert_eq!(found.len(), 6, "{}", sentences(&found));
        assert!(found.iter().all(|storm| labels(storm) == named && storm.led_by.is_empty()), "{}", sentences(&found));
    }
}

#[test]
fn a_busy_season_with_storms_is_set_against_other_seasons_with_theirs() {
    let log = World { per_day: 300.0, swing: 0.0, ..USUAL }.log(|event| {
        let season = if (30.0..54.0).contains(&event.day()) { 1.0 } else { 0.5 };
        event.usual() * season * if (3.0..4.0).contains(&(event.day() % 6.0)) { 6.0 } else { 1.0 }
    });
    let found = log.changes().changes;
    let season = found.iter().find(|change| day_of(change.start).round() == 30.0);
    assert!((season.and_then(|season| season.ratio).unwrap_or(0.0) - 2.0).abs() < 0.3, "{}", sentences(&found));
}

#[test]
fn a_burst_at_one_site_is_found_in_a_quiet_log_and_in_a_busy_one() {
    for (per_day, extra, per_hour) in [(70.0, 20, 4.0), (3500.0, 40, 200.0)] {
        let burst =
            (0..extra).map(|number| Event { hour: 973.0 + f64::from(number) / per_hour, kind: number % 6, site: 3 });
        let burst = only(&World { per_day, ..USUAL }.log(Event::usual).and(burst));
        assert_eq!((burst.kind, labels(&burst), day_of(burst.start).floor()), (ChangeKind::Episode, vec!["s3"], 40.0));
    }
}

#[test]
fn a_silence_far_shorter_than_a_bin_is_a_gap() {
    let mut random = random(3);
    let weather: Vec<f64> = (0..20 * 24).map(|_| random.sample(Gamma::new(25.0, 0.04).unwrap())).collect();
    let is_down = |event: Event| (301.25..301.4).contains(&event.hour);
    let multiplier = |event: Event| event.usual() * weather[event.hour as usize] * f64::from(!is_down(event));
    let gap = only(&World { days: 20.0, per_day: 6000.0, ..USUAL }.log(multiplier));
    let hours = [gap.start, gap.end.unwrap()].map(|time| 24.0 * day_of(time));
    assert!(
        gap.kind == ChangeKind::Gap && (hours[0] - 301.25).abs() + (hours[1] - 301.4).abs() < 0.05,
        "{}",
        gap.summary
    );
}

#[test]
fn a_step_and_a_burst_are_found_among_hundreds_of_thin_labels() {
    for seed in 0..4 {
        let (mut random, log) = (random(seed), World { per_day: 500.0, seed, ..USUAL }.log(Event::usual));
        let mut table = log.table();
        let [rising, bursting] = [100 + seed as u32, 200 + seed as u32];
        let user = |event: &Event| match random.random_range(0..1000) {
            ..8 if event.day() >= 50.0 => rising,
            ..40 if event.day() as u32 == 20 => bursting,
            _ => random.random_range(0..500),
        };
        let ids: Vec<u32> = log.events.iter().map(user).collect();
        table.columns[1] = Column::new("user", (0..500).map(|user| user.to_string()).collect::<Vec<_>>(), ids);
        let found = Changes::find(&table, &Amounts::events(&table), &Progress::new()).unwrap().changes;
        let told: Vec<_> = found.iter().map(|change| (change.kind, labels(change)[0].parse().unwrap())).collect();
        assert_eq!(told, [(ChangeKind::Step, rising), (ChangeKind::Episode, bursting)], "{}", sentences(&found));
    }
}

#[test]
fn a_quiet_first_few_days_end_in_a_rise() {
    let launch =
        only(&World { per_day: 300.0, ..USUAL }.log(|event| event.usual() * if event.day() < 4.0 { 0.1 } else { 1.0 }));
    assert!(launch.kind == ChangeKind::Step && launch.ratio > Some(5.0), "{}", launch.summary);
    assert!((day_of(launch.start) - 4.0).abs() < 0.5, "{}", launch.summary);
}

#[test]
fn a_flood_of_one_minute_is_one_change_of_that_minute() {
    let flood = (0..3000).map(|number| Event {
        hour: 1200.5 + f64::from(number) / 180_001.0,
        kind: number % 6,
        site: number / 6 % 9,
    });
    let flood = only(&USUAL.log(Event::usual).and(flood));
    assert!(
        flood.members.is_empty() && flood.end.unwrap().seconds() - flood.start.seconds() <= 300.0,
        "{}",
        flood.summary
    );
}

#[test]
fn nightly_weekly_and_monthly_jobs_are_no_changes() {
    let is_due: [fn(Event) -> bool; 3] =
        [|_| true, |event| event.day() as u32 % 7 == 5, |event| event.time().day() == 12];
    for is_due in is_due {
        let mut random = random(2);
        let jobs = (0..182 * 60).map(|number| Event {
            hour: f64::from(number / 60 * 24 + 3) + random.random::<f64>() / 12.0,
            kind: 1,
            site: SITES,
        });
        assert_steady(&World { days: 182.0, ..USUAL }.log(Event::usual).and(jobs.filter(|&event| is_due(event))));
    }
}

#[test]
fn invoices_of_any_size_are_no_changes() {
    let mut random = random(3);
    let mut lines = Vec::new();
    for invoice in USUAL.events(Event::usual) {
        let size = (1.5 + 1.3 * random.sample::<f64, _>(StandardNormal)).exp() as u32;
        lines.extend((0..=size).map(|line| Event { kind: line % 6, ..invoice }));
    }
    assert_steady(&Log::of(lines));
}

#[test]
fn weather_that_moves_whole_days_or_spells_seldom_passes_for_a_change() {
    let mut wrong = Vec::new();
    for (seed, spell) in (0..20).zip([1, 1, 2, 3].into_iter().cycle()) {
        let mut random = random(seed);
        let weather: Vec<f64> = (0..120).map(|_| random.sample(Gamma::new(12.0, 1.0 / 12.0).unwrap())).collect();
        let log = World { days: 120.0, per_day: 400.0, seed, ..USUAL }
            .log(|event| event.usual() * weather[event.day() as usize / spell]);
        wrong.extend(log.changes().changes.into_iter().next());
    }
    assert!(wrong.len() <= 2, "{}", sentences(&wrong));
}

#[test]
fn a_fall_of_one_combination_is_named_by_both_its_labels() {
    let has_fallen = |event: Event| event.kind == 2 && event.site == 5 && event.day() >= 40.0;
    let fall =
        only(&World { per_day: 500.0, ..USUAL }.log(|event| event.usual() * if has_fallen(event) { 0.3 } else { 1.0 }));
    assert_eq!((fall.kind, labels(&fall), fall.is_entry), (ChangeKind::Step, vec!["k2", "s5"], true));
}

#[test]
fn sites_that_close_together_are_one_change_and_one_that_opens_then_is_another() {
    let is_open = |event: Event| if event.day() < 50.0 { event.site != 8 } else { event.site > 2 };
    let found =
        World { per_day: 300.0, ..USUAL }.log(|event| event.usual() * f64::from(is_open(event))).changes().changes;
    let kinds: Vec<_> = found.iter().map(|change| (change.kind, change.members.len())).collect();
    assert_eq!(kinds, [(ChangeKind::Stop, 3), (ChangeKind::Start, 1)], "{}", sentences(&found));
}

#[test]
fn a_label_that_comes_back_has_not_stopped() {
    let pause =
        only(&USUAL.log(|event| event.usual() * f64::from(event.site != 2 || !(20.0..60.0).contains(&event.day()))));
    assert_eq!((pause.kind, labels(&pause)), (ChangeKind::Episode, vec!["s2"]));
}

#[test]
fn an_excluded_outage_and_a_cut_off_day_are_no_changes() {
    let mut log = USUAL.log(|event| {
        event.usual() * f64::from((0.8..83.3).contains(&event.day()) && !(20.7..29.7).contains(&event.day()))
    });
    log.context.unobserved = vec![[20.7, 29.7].map(|day| ORIGIN + day * DAY)];
    assert_steady(&log);
}

#[test]
fn totals_tell_the_same_whether_they_are_billions_or_fractions() {
    for each in [1.0, 1e6, 0.001] {
        let log = World { per_day: 200.0, ..USUAL }
            .log(|event| event.usual() * if event.site == 4 && event.day() >= 40.0 { 3.0 } else { 1.0 });
        let step = only(&log.daily_totals(each));
        assert_eq!((step.kind, labels(&step), day_of(step.start)), (ChangeKind::Step, vec!["s4"], 40.0));
    }
}

#[test]
fn a_step_is_found_on_any_scale_of_time() {
    let log = USUAL.log(|event| event.usual() * if event.day() < 45.0 { 1.0 } else { 0.4 });
    for (clock, scale) in
        [(Clock::Calendar, 1e-4), (Clock::Calendar, 400.0), (Clock::Elapsed, 0.03), (Clock::Unitless, 1e-9)]
    {
        // The daily cycle, stretched, is no cycle that the scan knows, and counts as scatter.
        let table = log.table();
        let times: Vec<f64> = table.times.iter().map(|time| (time - ORIGIN) * scale).collect();
        let period = table.period.map(|time| (time - ORIGIN) * scale);
        let table = Table { clock, resolution: scale, period, times: times.into(), ..table };
        let found = Changes::find(&table, &Amounts::events(&table), &Progress::new()).unwrap().changes;
        let is_it =
            |step: &Change| step.kind == ChangeKind::Step && (step.start.seconds() / scale / DAY - 45.0).abs() < 2.0;
        assert!(matches!(&found[..], [step] if is_it(step)), "{scale}: {}", sentences(&found));
    }
}

#[test]
fn tiny_and_odd_logs_give_sound_numbers() {
    for seed in 0..150 {
        let mut random = random(seed);
        let hours = 10_f64.powf(random.random_range(-4.0..6.0));
        let rows = 10_f64.powf(random.random_range(0.0..3.0)) as usize;
        let power = random.random_range(0.2..8.0);
        let event = |_| Event {
            hour: hours * random.random::<f64>().powf(power),
            kind: random.random_range(0..2),
            site: random.random_range(0..3),
        };
        let mut log = Log::of((0..rows).map(event).collect());
        log.resolution = [1.0, 7.0, 900.0, DAY, 7.0 * DAY][seed as usize % 5];
        log.counts =
            (seed % 3 == 0).then(|| (0..rows).map(|_| [0.0, 1.0, 0.5, 1e12][random.random_range(0..4)]).collect());
        let found = log.changes();
        assert!(
            found.changes.iter().all(|change| change.weight.is_finite() && !change.summary.contains('–')),
            "seed {seed}"
        );
        super::ahead::assert_sound_ahead(&log, seed);
    }
}
