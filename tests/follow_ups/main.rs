//! The share of follow-ups in made-up logs where it is known, whatever else moves in them.

mod planted;
mod world;

use std::ops::Range;

use eventlens::{Changes, Project, ReadOptions, Settings};
use jiff::civil::{Weekday, date};
use planted::WORLDS;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use world::{Event, NEW_KIND, SITES, USUAL, World};

const YEAR: World = World { days: 366.0, per_day: 40.0, ..USUAL };

fn only_if(condition: bool) -> f64 {
    f64::from(condition)
}

impl World {
    fn fitted(self, multiplier: impl Fn(Event) -> f64) -> Project {
        fit(&self.events(multiplier), "%F %T", ReadOptions::default())
    }
}

/// Fits the events as a file with this `format` of times would give them.
fn fit(events: &[Event], format: &str, mut options: ReadOptions) -> Project {
    let rows =
        events.iter().map(|event| format!("{},k{},s{}\n", event.time().strftime(format), event.kind, event.site));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.csv");
    std::fs::write(&path, format!("time,kind,site\n{}", rows.collect::<String>())).unwrap();
    options.modes = vec!["kind".into(), "site".into()];
    Project::fit(path, &options, &Settings::default()).unwrap()
}

fn share(project: &Project) -> f64 {
    project.summary().followup_share
}

/// The changes of a log in which no follow-ups were planted, and none may be found.
#[track_caller]
fn without_follow_ups(project: &Project) -> Changes {
    assert!(share(project) < 0.02, "{}", share(project));
    project.changes().unwrap()
}

#[test]
fn no_planted_change_passes_for_follow_ups() {
    for world in &WORLDS {
        let share = share(&USUAL.fitted(world.multiplier));
        assert!(share < 0.02, "{}: {share}", world.name);
    }
}

#[test]
fn planted_follow_ups_keep_their_share_whatever_changes() {
    for world in &WORLDS {
        let project = World { follow_ups: 0.3, ..USUAL }.fitted(world.multiplier);
        assert!((share(&project) - 0.3).abs() < 0.04, "{}: {}", world.name, share(&project));
    }
}

#[test]
fn long_chains_of_follow_ups_are_no_changes() {
    let project = World { follow_ups: 0.8, ..USUAL }.fitted(Event::usual);
    let summary = project.summary();
    assert!((summary.followup_share - 0.8).abs() < 0.04, "{}", summary.followup_share);
    assert!((summary.followup_low.unwrap()..summary.followup_high.unwrap()).contains(&summary.followup_share));
    assert_eq!(project.changes().unwrap().changes, []);
}

/// Six storms of two days, in which the first so many `sites` have 15 times their rate. The last is held out.
fn with_storms(per_day: f64, sites: u32) -> Project {
    let is_stormy = |event: Event| event.day() % 12.0 >= 10.0 && event.day() < 80.0 && event.site < sites;
    let world = World { per_day: per_day / 0.4, follow_ups: 0.3, swing: 0.0, ..USUAL };
    world.fitted(|event| event.usual() * if is_stormy(event) { 6.0 } else { 0.4 })
}

#[test]
fn storms_do_not_pass_for_follow_ups() {
    for (per_day, sites) in [(120.0, SITES), (320.0, 1)] {
        let project = with_storms(per_day, sites);
        assert!((share(&project) - 0.3).abs() < 0.06, "{}", share(&project));
    }
}

/// The range of the share of follow-ups, and whether the program says that it cannot tell.
fn range(project: &Project) -> ([f64; 2], bool) {
    let found = project.findings(&[]).unwrap().follow_ups;
    ([found.low.unwrap(), found.high.unwrap()], found.doubt.is_some())
}

#[test]
fn storms_at_a_few_sites_give_the_right_share_or_a_doubt() {
    for per_day in [40.0, 320.0] {
        let project = with_storms(per_day, 3);
        let ([low, _], is_in_doubt) = range(&project);
        let excess = share(&project) - 0.3;
        assert!(excess.abs() < 0.06 || is_in_doubt && share(&project) - low > excess / 4.0, "{excess}, from {low}");
    }
}

/// How many steady logs have the planted share in their range. None may be in doubt.
fn ranges_that_hold(follow_ups: f64, seeds: Range<u64>) -> usize {
    let holds = |&seed: &u64| {
        let ([low, high], is_in_doubt) = range(&World { seed, follow_ups, ..USUAL }.fitted(Event::usual));
        assert!(!is_in_doubt, "{low} to {high}");
        (low..high).contains(&follow_ups)
    };
    seeds.filter(holds).count()
}

#[test]
fn steady_logs_leave_no_doubt_and_their_ranges_hold() {
    // Ranges that hold nine times in ten fall short of this once in sixty.
    let held = ranges_that_hold(0.3, 1..9) + ranges_that_hold(0.8, 1..9);
    assert!(held >= 12, "{held} of 16");
}

#[test]
fn a_busy_season_with_storms_does_not_pass_for_follow_ups() {
    let world = World { per_day: 300.0, swing: 0.0, ..USUAL };
    let project = world.fitted(|event| {
        let season = if (30.0..54.0).contains(&event.day()) { 1.0 } else { 0.5 };
        event.usual() * season * if (3.0..4.0).contains(&(event.day() % 6.0)) { 6.0 } else { 1.0 }
    });
    without_follow_ups(&project);
}

#[test]
fn merging_an_offered_rename_leaves_no_change() {
    let events = USUAL.events(WORLDS[5].multiplier);
    let changes = fit(&events, "%F %T", ReadOptions::default()).changes().unwrap();
    let rename = changes.changes[0].rename.as_ref().unwrap();
    assert_eq!([&rename.mode, &rename.old, &rename.new], ["kind", "k0", "k6"]);
    let mut options = ReadOptions::default();
    options.merge = vec!["kind=k0=k6".into()];
    assert_eq!(without_follow_ups(&fit(&events, "%F %T", options)).changes, []);
}

#[test]
fn an_excluded_outage_is_no_gap_and_lowers_no_rate() {
    let mut options = ReadOptions::default();
    options.exclude = vec!["2024-01-21 16:48..2024-01-30 16:48".into()];
    let project = fit(&USUAL.events(WORLDS[2].multiplier), "%F %T", options);
    assert_eq!(without_follow_ups(&project).changes, []);
    let february = project.time("2024-02-01").unwrap()..project.time("2024-03-01").unwrap();
    let per_day = project.query().timeline(february, 1).unwrap().points[0].intensity_per_day;
    assert!((per_day / USUAL.per_day - 1.0).abs() < 0.05, "{per_day}");
}

#[test]
fn a_cut_off_first_or_last_day_is_neither_a_change_nor_unusual() {
    let project = USUAL.fitted(|event| event.usual() * only_if((0.8..83.3).contains(&event.day())));
    assert_eq!(without_follow_ups(&project).changes, []);
    assert_eq!(project.findings(&[]).unwrap().unusual[0].found, 0);
}

#[test]
fn dates_alone_and_rounded_times_do_not_pass_for_follow_ups() {
    let mut events = USUAL.events(Event::usual);
    assert_eq!(without_follow_ups(&fit(&events, "%F", ReadOptions::default())).changes, []);
    for (event, per_hour) in events.iter_mut().zip([2.0, 12.0, 60.0].iter().cycle()) {
        event.hour = (event.hour * per_hour).round() / per_hour + 1e-6;
    }
    assert_eq!(without_follow_ups(&fit(&events, "%F %R", ReadOptions::default())).changes, []);
}

#[test]
fn a_nightly_job_does_not_pass_for_follow_ups() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut events = World { per_day: 40.0, ..USUAL }.events(Event::usual);
    for night in (0..84).flat_map(|night| [f64::from(night); 20]) {
        let hour = 24.0 * night + 2.12 + random.random_range(0.0..0.25);
        events.push(Event { hour, kind: NEW_KIND, site: random.random_range(0..SITES) });
    }
    without_follow_ups(&fit(&events, "%F %T", ReadOptions::default()));
}

#[test]
fn the_lines_of_one_invoice_come_together_and_are_background_in_the_timeline() {
    let invoices = World { per_day: 15.0, ..USUAL }.events(Event::usual);
    let lines = |&invoice: &Event| (0..=invoice.kind).map(move |kind| Event { kind, ..invoice });
    let events: Vec<Event> = invoices.iter().flat_map(lines).collect();
    let project = fit(&events, "%F %R", ReadOptions::default());
    let later_lines = 1.0 - invoices.len() as f64 / events.len() as f64;
    let summary = project.summary();
    assert!(summary.followup_share < 0.02 && (summary.together_share - later_lines).abs() < 0.04, "{project}");
    let whole = &project.query().timeline(project.period(), 1).unwrap().points[0];
    assert!(
        whole.background_per_day > 0.98 * whole.intensity_per_day
            && project.findings(&[]).unwrap().follow_ups.share < 0.02
    );
    let folder = tempfile::tempdir().unwrap();
    project.save(folder.path().join("saved")).unwrap();
    assert_eq!(Project::open(folder.path().join("saved")).unwrap().summary(), summary);
}

#[test]
fn the_turn_of_the_month_does_not_pass_for_follow_ups() {
    let is_turn = |event: Event| [1, event.time().days_in_month()].contains(&event.time().day());
    let changes = without_follow_ups(&YEAR.fitted(|event| event.usual() * if is_turn(event) { 4.0 } else { 1.0 }));
    assert_eq!(changes.changes, []);
}

#[test]
fn busy_summer_evenings_do_not_pass_for_follow_ups() {
    let is_busy = |event: Event| (6..=8).contains(&event.time().month()) && (18..23).contains(&event.time().hour());
    without_follow_ups(&YEAR.fitted(|event| event.usual() * if is_busy(event) { 3.0 } else { 1.0 }));
}

#[test]
fn an_office_logged_in_utc_has_no_follow_ups() {
    let is_open = |event: Event| {
        let time = event.time();
        let is_summer = (date(2024, 3, 31)..date(2024, 10, 27)).contains(&time.date());
        (9..17).contains(&(time.hour() + i8::from(is_summer)))
            && !matches!(time.weekday(), Weekday::Saturday | Weekday::Sunday)
    };
    let changes =
        without_follow_ups(&World { swing: 0.0, ..YEAR }.fitted(|event| event.usual() * 3.0 * only_if(is_open(event))));
    assert_eq!(changes.changes, []);
}

/// A year with three closed days at 0.3 times the rate, and 1.3 times for each deviation of a daily series.
fn with_holidays_and_rain(seed: u64) -> Changes {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let rain: Vec<f64> = (0..366).map(|_| if random.random() { 1.0 } else { -1.0 }).collect();
    let closed = [45, 160, 290];
    let events = World { seed, ..YEAR }.events(|event| {
        let day = event.day() as usize;
        event.usual() * 1.3_f64.powf(rain[day]) * if closed.contains(&day) { 0.3 } else { 1.0 }
    });
    let folder = tempfile::tempdir().unwrap();
    let [holidays, series] = ["holidays.csv", "series.csv"].map(|name| folder.path().join(name));
    let date = |day: usize| Event { hour: 24.0 * day as f64, kind: 0, site: 0 }.time().date();
    std::fs::write(&holidays, format!("date,name\n{}", closed.map(|day| format!("{},Closed\n", date(day))).concat()))
        .unwrap();
    let rows: Vec<String> = rain.iter().enumerate().map(|(day, rain)| format!("{},{rain}\n", date(day))).collect();
    std::fs::write(&series, format!("date,rain\n{}", rows.concat())).unwrap();
    let mut options = ReadOptions::default();
    options.holidays = Some(holidays.display().to_string());
    options.series = vec![series];
    without_follow_ups(&fit(&events, "%F %T", options))
}

#[test]
fn a_holiday_and_a_series_from_files_are_effects_and_no_follow_ups() {
    let changes = with_holidays_and_rain(1);
    assert_eq!(changes.changes, []);
    let ratio = |name: &str| changes.effects.iter().find(|effect| effect.name == name).unwrap().ratio;
    assert!((ratio("rain") - 1.3).abs() < 0.04 && (ratio("Closed") - 0.3).abs() < 0.12, "{changes}");
}

/// The figures of `docs/results.md`.
#[test]
#[ignore = "fits several hundred logs"]
fn shares_are_found_in_every_world_at_every_size() {
    let sizes = [70.0, 70.0, 70.0, 35.0, 400.0];
    for world in &WORLDS {
        print!("| {} ", world.name);
        for follow_ups in [0.0, 0.3, 0.8] {
            let projects = (10..)
                .zip(sizes)
                .map(|(seed, per_day)| World { seed, per_day, follow_ups, ..USUAL }.fitted(world.multiplier));
            let mut shares: Vec<f64> = projects.map(|project| 100.0 * share(&project)).collect();
            shares.sort_by(f64::total_cmp);
            print!("| {:.1} to {:.1} ", shares[0], shares[sizes.len() - 1]);
            // Closing time cuts off a sixteenth of the follow-ups.
            let truly = 100.0 * follow_ups * if world.name.starts_with("Opens") { 15.0 / 16.0 } else { 1.0 };
            assert!(
                shares.iter().all(|share| (share - truly).abs() < if truly > 0.0 { 4.5 } else { 2.0 }),
                "{shares:?}"
            );
        }
        println!("|");
    }
}

/// More figures of `docs/results.md`.
#[test]
#[ignore = "fits 12 busy logs"]
fn storms_of_any_size_give_the_right_share_or_a_doubt() {
    for sites in [SITES, 3, 1] {
        let cells = [40.0, 80.0, 160.0, 320.0].map(|per_day| {
            let project = with_storms(per_day, sites);
            let ([low, high], is_in_doubt) = range(&project);
            assert!(is_in_doubt || (share(&project) - 0.3).abs() < 0.06, "{sites} sites, {per_day} a day");
            let [share, low, high] = [share(&project), low, high].map(|share| (100.0 * share).round());
            let mark = if is_in_doubt { "?" } else { "" };
            format!("{share}%{mark} ({low} to {high})")
        });
        println!("| {sites} | {} |", cells.join(" | "));
    }
}

#[test]
#[ignore = "fits 80 logs"]
fn the_range_of_the_share_holds_about_nine_times_in_ten() {
    for follow_ups in [0.3, 0.8] {
        let held = ranges_that_hold(follow_ups, 200..240);
        println!("{follow_ups}: the range holds in {held} of 40");
        assert!(held >= 32);
    }
}
