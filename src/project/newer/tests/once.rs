//! Each row ends up in a dataset exactly once.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::events::Clock;
use crate::import::Report;
use crate::math::random::{Rng, Seed};
use crate::text::{DAY, HOUR};

/// 3 March 2025.
const START: f64 = 1_740_960_000.0;
const HEAD: &str = "time,kind,site,amount,id";

fn iso(time: f64) -> String {
    Clock::Calendar.iso(START + time)
}

fn table(head: &str, rows: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    rows.into_iter().fold(format!("{head}\n"), |text, row| text + row.as_ref() + "\n")
}

/// Rows of a time, a kind and a site, in order, on a clock with this step.
fn random_rows(rng: &mut Rng, days: std::ops::Range<usize>, daily: usize, step: f64) -> Vec<String> {
    let mut row = |day: usize| {
        let time = day as f64 * DAY + (rng.random_range(0.0..DAY) / step).floor() * step;
        format!("{},k{},s{}", iso(time), rng.random_range(0..3), rng.random_range(0..3))
    };
    let mut rows: Vec<String> = days.flat_map(|day| vec![day; daily]).map(&mut row).collect();
    rows.sort();
    rows
}

fn modes(options: &mut ReadOptions) {
    options.time = vec!["time".into()];
    options.modes = vec!["kind".into(), "site".into()];
}

fn counted(options: &mut ReadOptions) {
    modes(options);
    options.count = Some("n".into());
}

/// The first columns of each row, sorted.
fn listed_rows(dataset: &Dataset, columns: usize) -> Vec<String> {
    let rows = &dataset.log.rows;
    let cells =
        |row| rows.columns[..columns].iter().map(|column| column.text(row).replace(',', ".")).collect::<Vec<_>>();
    let mut all: Vec<String> =
        (0..rows.len()).map(|row| format!("{},{}", rows.clock.iso(rows.times[row]), cells(row).join(","))).collect();
    all.sort();
    all
}

/// As a spreadsheet might save the table again: other separators, marks, quotes and order.
fn exported_again(text: &str) -> String {
    let line = |line: &str| line.rsplit(',').map(|cell| format!("\"{}\"", cell.replace('.', ","))).collect::<Vec<_>>();
    text.lines().map(|cells| line(cells).join(";") + "\r\n").collect()
}

impl Desk {
    fn read_all(&self, texts: &[String], choose: fn(&mut ReadOptions)) -> Dataset {
        let mut options = ReadOptions::default();
        choose(&mut options);
        Dataset::read_all(self.files(texts), &options, &Progress::new()).unwrap()
    }

    fn files(&self, texts: &[String]) -> Vec<PathBuf> {
        texts.iter().enumerate().map(|(number, text)| self.file(&format!("{number}.csv"), text)).collect()
    }

    fn add_all(&self, dataset: &Dataset, texts: &[String]) -> Extended {
        dataset.with_newer(&Source::all(self.files(texts)), None, &Progress::new()).unwrap()
    }
}

#[test]
fn a_log_that_is_cut_into_files_at_random_comes_back() {
    let desk = Desk::new();
    for seed in 0..60 {
        let mut rng = Seed::new(seed).rng();
        let step = [1.0, HOUR, DAY][seed as usize % 3];
        let has_ids = seed % 2 == 0;
        let mut rows = random_rows(&mut rng, 0..12, 30, step);
        for (number, row) in rows.iter_mut().enumerate() {
            *row +=
                &format!(",{}.5,{}", rng.random_range(0..2), if has_ids { format!("r{number}") } else { "x".into() });
        }
        // Some rows are in the log twice.
        rows.extend(rows.clone().into_iter().step_by(40));
        rows.sort();

        // An export has some days of some sites. With ids, it may have any of their rows.
        let mut files: Vec<Vec<&String>> = Vec::new();
        while rows.iter().any(|row| !files.iter().any(|file| file.contains(&row))) {
            let first = f64::from(rng.random_range(-3..12));
            let days = iso(first * DAY)..iso((first + f64::from(rng.random_range(1..7))) * DAY);
            let late_site = format!("s{}", rng.random_range(0..5));
            let share = if has_ids { rng.random_range(0.5..1.5) } else { 1.0 };
            let copies = rows.chunk_by(|a, b| a == b).filter(|_| rng.random::<f64>() < share);
            files.push(copies.flatten().filter(|&row| days.contains(row) && !row.contains(&late_site)).collect());
        }
        files.retain(|file| !file.is_empty());
        files.extend(files.clone().into_iter().step_by(4));
        files.shuffle(&mut rng);
        // Whether a column holds ids is told from the first file.
        let longest = (0..files.len()).max_by_key(|&file| files[file].len()).unwrap();
        files.swap(0, longest);
        let write = |file: &Vec<&String>| {
            let text = table(HEAD, file);
            if rng.random_ratio(1, 3) { exported_again(&text) } else { text }
        };
        let texts: Vec<String> = files.iter().map(write).collect();

        assert_eq!(listed_rows(&desk.read_all(&texts, modes), 0).len(), rows.len(), "seed {seed}");
        let mut dataset = desk.read_all(&[table(HEAD, &files[0])], modes);
        for call in texts[1..].chunks(1 + seed as usize % 4) {
            dataset = desk.add_all(&dataset, call).dataset;
        }
        assert!(listed_rows(&dataset, 4) == rows, "seed {seed}: {} of {}", dataset.log.rows.len(), rows.len());
        assert_eq!(dataset.report.rows_read, rows.len());
        assert!(dataset.notes().iter().filter(|note| note.to_string().starts_with(TOOK_IN)).count() <= 1);
    }
}

#[test]
fn the_alike_rows_of_two_servers_all_count_and_their_repeated_files_do_not() {
    let desk = Desk::new();
    let mut rng = Seed::new(0).rng();
    for (step, sizes) in
        [(1.0, [400, 400]), (60.0, [300, 100]), (HOUR, [100, 100]), (DAY, [200, 200]), (DAY, [900, 60])]
    {
        let mut servers = sizes.map(|daily| random_rows(&mut rng, 0..5, daily, step));
        let alike = servers[0][sizes[0]].clone();
        servers[1].push(alike);
        let texts = servers.each_ref().map(|rows| table("time,kind,site", rows));
        let all = servers.concat().len();
        assert_eq!(desk.read_all(&texts, modes).log.event_count(), all, "{step}");
        let both = desk.add_all(&desk.read_all(&texts[..1], modes), &texts[1..]).dataset;
        assert_eq!(both.log.event_count(), all, "{step}");
        let again = desk.add_all(&both, &texts);
        assert_eq!((again.new_events, again.already_held), (0, all), "{step}");
    }
}

#[test]
fn a_column_that_an_export_gains_or_loses_or_that_numbers_its_rows_counts_nothing_twice() {
    let desk = Desk::new();
    let rows = random_rows(&mut Seed::new(1).rng(), 0..6, 40, HOUR);
    let with = |head: &str, rows: &[String], row: &dyn Fn(usize, &String) -> String| {
        table(head, rows.iter().enumerate().map(|(number, cells)| row(number, cells)))
    };
    let first = with(",time,kind,site,id", &rows[..160], &|number, row| format!("{number},{row},r{number}"));
    let first = desk.read(&first, modes);
    for text in [
        with(",time,kind,site,id", &rows[80..], &|number, row| format!("{number},{row},r{}", number + 80)),
        with("time,kind,site,id,desk", &rows, &|number, row| format!("{row},r{number},d{}", number % 2)),
        with("time,kind,site,id,mail", &rows, &|number, row| format!("{row},r{number},m{number}")),
        table("time,kind,site", &rows),
    ] {
        assert_eq!(listed_rows(&desk.add(&first, &text).unwrap().dataset, 2), rows, "{}", &text[..30]);
    }
}

#[test]
fn a_revised_total_replaces_the_earlier_one_and_stays() {
    let desk = Desk::new();
    let totals = |days: std::ops::Range<usize>, last: f64| {
        let row = |day: usize, shop: usize| {
            let count = if day + 1 == days.end { last } else { 10.0 };
            format!("{},k,s,{shop},{count},{}", iso(day as f64 * DAY), count * 2.5 + day as f64)
        };
        table("time,kind,site,shop,n,takings", days.clone().flat_map(|day| [row(day, 1), row(day, 2)]))
    };
    let [first, second] = [totals(0..10, 3.0), totals(8..12, 4.5)];
    let revised = desk.add(&desk.read(&first, counted), &second).unwrap();
    assert_eq!((revised.revised, revised.new_events, revised.already_held), (2, 43, 20));
    assert_eq!((revised.dataset.log.rows.len(), revised.dataset.log.rows.total()), (24, 229.0));
    assert_eq!(desk.read_all(&[first.clone(), second.clone()], counted).log.rows.total(), 229.0);
    for texts in [&[first.clone()][..], &[first, second]] {
        assert!(Arc::ptr_eq(&desk.add_all(&revised.dataset, texts).dataset.log, &revised.dataset.log));
    }
    let cancelled = desk.add(&revised.dataset, &totals(3..4, 0.0)).unwrap().dataset;
    assert_eq!((cancelled.log.rows.len(), cancelled.log.rows.total()), (24, 209.0));
    let Report { rows_read, rows_filtered, .. } = cancelled.report;
    assert_eq!(rows_read - rows_filtered, 22);
}

#[test]
fn a_row_from_the_future_waits_for_its_day() {
    let desk = Desk::new();
    let mut rng = Seed::new(2).rng();
    let mut days = |days| random_rows(&mut rng, days, 50, 1.0);
    let file = |rows: &[Vec<String>]| table("time,kind,site", rows.concat());
    let first = desk.read(&file(&[days(0..20)]), modes);
    let strays = [40.5, 400.0, -9000.0].map(|day| format!("{},k0,s0", iso(day * DAY))).to_vec();
    let night = file(&[days(20..21), strays.clone()]);
    let taken = desk.add(&first, &night).unwrap();
    assert_eq!((taken.new_events, taken.notes.len(), taken.dataset.report.ahead.as_ref().unwrap().len()), (50, 2, 2));
    assert_eq!(desk.add(&taken.dataset, &night).unwrap().dataset.report, taken.dataset.report);
    assert_eq!(desk.add(&first, &file(&[strays[..1].into()])).unwrap().new_events, 0);

    let eve = desk.add(&taken.dataset, &file(&[days(21..40)])).unwrap();
    assert_eq!(eve.new_events, 19 * 50);
    for again in [&strays[..1], &[]] {
        let day = desk.add(&eve.dataset, &file(&[days(40..41), again.into()])).unwrap();
        assert_eq!((day.new_events, day.dataset.report.ahead.unwrap().len()), (51, 1));
    }
    // A log that goes on after a month is no stray, and neither is a row before an end that is given.
    assert_eq!(desk.add(&first, &file(&[days(20..21), days(50..51)])).unwrap().new_events, 100);
    let until = Some(Time::from(START + 41.0 * DAY));
    assert_eq!(
        first.with_newer(&Source::all([desk.file("night.csv", &night)]), until, &Progress::new()).unwrap().new_events,
        51
    );
}

#[test]
fn a_first_file_sets_aside_a_row_that_is_yet_to_come() {
    let today = ((jiff::Timestamp::now().as_second() as f64 - START) / DAY) as usize;
    let mut rows = random_rows(&mut Seed::new(3).rng(), today - 10..today, 20, 1.0);
    rows.push(format!("{},k0,s0", iso((today + 30) as f64 * DAY)));
    let dataset = Desk::new().read(&table("time,kind,site", rows), modes);
    assert_eq!((dataset.log.event_count(), dataset.report.ahead.unwrap().len()), (200, 1));
}

#[test]
fn both_passes_of_the_repeated_hour_count() {
    let desk = Desk::new();
    let hours = |hours: std::ops::Range<usize>| {
        table("time,kind,site,n", hours.map(|hour| format!("2025-10-26T{hour:02}:00:00Z,k,s,5")))
    };
    for choose in [modes, counted] {
        let first = desk.read(&hours(0..1), |options| {
            choose(options);
            options.time_zone = Some("Europe/Berlin".into());
        });
        let both = desk.add(&first, &hours(1..4)).unwrap().dataset;
        assert_eq!((both.log.rows.len(), both.log.rows.times[0]), (4, both.log.rows.times[1]));
        assert_eq!(desk.add(&both, &hours(0..4)).unwrap().new_events, 0);
    }
}

#[test]
fn released_projects_count_none_of_their_own_rows_twice() {
    let desk = Desk::new();
    for name in ["706e3d8/tied-times", "5e54054/extended", "5e54054/counts", "5e54054/updated"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/released/{name}.eventlens"));
        let dataset = Project::open(path).unwrap().dataset();
        let (rows, recipe) = (&dataset.log.rows, &dataset.report.recipe);
        let names: Vec<&str> = rows.columns.iter().map(|column| column.name.as_str()).collect();
        let head = format!("{},{},n,id", recipe.time[0], names.join(","));
        let line = |row: usize, shift: f64| {
            let cells: Vec<&str> = rows.columns.iter().map(|column| column.text(row)).collect();
            format!("{},{},{},r{row}", rows.clock.iso(rows.times[row] + shift), cells.join(","), rows.count(row))
        };
        let last = rows.len() - 1;
        let text = table(&head, (0..=last).map(|row| line(row, 0.0)).chain([line(last, DAY)]));
        let extended = desk.add(&dataset, &text).unwrap();
        assert_eq!(
            (extended.new_events as f64, extended.already_held as f64),
            (rows.count(last), rows.total()),
            "{name}"
        );
        assert_eq!(desk.add(&extended.dataset, &text).unwrap().new_events, 0, "{name}");
    }
}
