//! The library, used as another crate would use it.

use std::sync::OnceLock;

use eventlens::{
    Cells, Dataset, ErrorKind, ForecastOptions, Format, Model, Progress, Project, ReadOptions, Settings, read_log,
};

const FLIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data/flight-delays.csv");

fn january() -> ReadOptions {
    let mut options = ReadOptions::default();
    options.until = Some("2013-01-31".into());
    options
}

fn quick() -> Settings {
    let mut settings = Settings::default();
    settings.epochs = Some(2);
    settings
}

fn fitted() -> &'static Project {
    static PROJECT: OnceLock<Project> = OnceLock::new();
    PROJECT.get_or_init(|| Project::fit(FLIGHTS, &january(), &quick()).unwrap())
}

#[test]
fn a_log_in_memory_fits_as_its_file_does_and_can_be_saved() {
    let project = Project::fit_log(read_log(FLIGHTS, &january()).unwrap(), &quick()).unwrap();
    assert_eq!(project.summary().modes, fitted().summary().modes);
    let folder = tempfile::tempdir().unwrap();
    project.save(folder.path().join("saved")).unwrap();
    assert_eq!(Project::open(folder.path().join("saved")).unwrap().summary(), project.summary());
}

#[test]
fn a_fit_reports_its_progress_and_another_thread_can_cancel_it() {
    let progress = Progress::new();
    let dataset = fitted().dataset();
    dataset.fit(&quick(), &progress).unwrap();
    assert_eq!(progress.fraction(), 1.0);

    let mut endless = quick();
    endless.epochs = Some(100_000);
    let progress = Progress::new();
    let result = std::thread::scope(|scope| {
        let fitting = scope.spawn(|| dataset.fit(&endless, &progress));
        while progress.fraction() == 0.0 && !fitting.is_finished() {
            std::thread::yield_now();
        }
        progress.cancel();
        fitting.join().unwrap()
    });
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    let mut events = fitted().query().progress(&progress).events(..);
    assert_eq!(events.next().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(events.next().is_none());
}

#[test]
fn the_timelines_and_events_of_the_clusters_add_up_to_the_whole() {
    let project = fitted();
    let week = project.time("2013-01-07").unwrap()..project.time("2013-01-14").unwrap();
    let whole = project.query().timeline(week.clone(), 1).unwrap().points[0];
    let mut events = 0;
    let mut intensity = 0.0;
    for cluster in 1..=project.cluster_names("destination").unwrap().len() {
        let query = project.query().only_cluster("destination", cluster).unwrap();
        intensity += query.timeline(week.clone(), 1).unwrap().points[0].intensity_per_day;
        events += query.events(week.clone()).count();
    }
    assert_eq!(Some(events), whole.events);
    assert!((intensity / whole.intensity_per_day - 1.0).abs() < 1e-6);
}

#[test]
fn a_typed_selection_is_the_one_that_terms_name_and_json_holds_the_typed_rows() {
    let typed = fitted().query().only("ORIGIN", ["la guardia"]).unwrap().timeline(.., 3).unwrap();
    assert_eq!(typed, fitted().query().matching(&["origin=La Guardia"]).unwrap().timeline(.., 3).unwrap());
    let mut json = Vec::new();
    typed.write(Format::Json, &mut json).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
    assert_eq!(json["points"].as_array().unwrap().len(), 3);
    for (hourly, point) in json["points"].as_array().unwrap().iter().zip(&typed.points) {
        assert_eq!((&hourly["start"], &hourly["events"]), (&point.start.to_string().into(), &point.events.into()));
        assert_eq!(hourly["intensity"], point.intensity_per_day / 24.0);
        let days = (point.end.seconds() - point.start.seconds()) / 86_400.0;
        assert!((point.observed_per_day.unwrap() * days - point.events.unwrap() as f64).abs() < 1e-6);
    }
    assert_eq!(typed.points[0].start, fitted().period().start);
}

#[test]
fn clusters_can_be_chosen_and_named_and_neighbours_lie_near() {
    let mut project = fitted().clone();
    project.set_cluster_count("destination", 3).unwrap();
    project.rename_cluster("destination", 2, "Coast").unwrap();
    assert_eq!(project.cluster_names("destination").unwrap()[1], "Coast");
    assert!(project.to_string().contains("Coast") && !fitted().to_string().contains("Coast"));

    let entities = &project.summary().modes[2].entities;
    let distance = |other: &&eventlens::EntitySummary| {
        other.factors.iter().zip(&entities[0].factors).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
    };
    let nearest = entities[1..].iter().filter(|other| !other.rare).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    assert_eq!(project.neighbours("destination", &entities[0].name, 1).unwrap(), [&nearest.unwrap().name]);
}

#[test]
fn failures_can_be_told_apart() {
    let project = fitted();
    let progress = Progress::new();
    assert_eq!(project.query().only("colour", ["red"]).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(project.query().only("origin", ["Paris"]).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(project.query().only_cluster("destination", 0).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(project.query().timeline(.., 0).unwrap_err().kind(), ErrorKind::InvalidSetting);
    assert_eq!(project.time("soon").unwrap_err().kind(), ErrorKind::InvalidSetting);
    assert_eq!(project.clone().set_cluster_count("destination", 99).unwrap_err().kind(), ErrorKind::InvalidSetting);
    assert_eq!(Dataset::read("absent.csv", &january(), &progress).unwrap_err().kind(), ErrorKind::CannotRead);
    let full = project.query().events(..).write(Format::Csv, &mut [0; 100][..]);
    assert_eq!(full.unwrap_err().kind(), ErrorKind::CannotWrite);
    let compared = project.dataset().compare(&quick(), &[Model::CpPtf], &[1], &progress).unwrap();
    assert_eq!(compared.results.len(), 1);
}

#[test]
fn a_range_widens_with_its_level_and_holds_about_that_often() {
    let flights = Dataset::read(FLIGHTS, &ReadOptions::default(), &Progress::new()).unwrap();
    let at = |level: f64| {
        let mut options = ForecastOptions::new("1d".parse().unwrap());
        options.level = level;
        flights.query().forecast_with(&options)
    };
    let forecasts = [0.5, 0.9, 0.99].map(|level| at(level).unwrap());
    for pair in forecasts.windows(2) {
        assert!(pair[0].expected == pair[1].expected && pair[1].low <= pair[0].low && pair[0].high < pair[1].high);
    }
    for forecast in &forecasts {
        let coverage = forecast.backtest.as_ref().unwrap().coverage;
        assert!((coverage - forecast.level).abs() < 0.2, "{coverage} at {}", forecast.level);
    }
    assert_eq!(at(90.0).unwrap_err().kind(), ErrorKind::InvalidSetting);
}

#[test]
fn the_table_of_events_is_what_is_streamed_and_totals_add_up_to_it() {
    let query = fitted().query();
    let (mut streamed, mut tabled) = (Vec::new(), Vec::new());
    query.events(..).write(Format::Csv, &mut streamed).unwrap();
    query.events(..).table().unwrap().write(Format::Csv, &mut tabled).unwrap();
    assert!(streamed == tabled);

    let totals = query.totals(&["origin"], ..).unwrap();
    let table = totals.table();
    let Some(Cells::Number(events)) = table.column("events") else { panic!("{table:?}") };
    assert_eq!(events.iter().flatten().sum::<f64>(), query.events(..).count() as f64);
    assert!(totals.figure().svg().contains("La Guardia"));
}
