//! Measures the window on a log of one's own. It prints, and never judges. Frames are timed by
//! the wall clock, so run it on an idle machine.
//!
//!     EVENTLENS_LOG=big.csv cargo test --release --bin eventlens on_a_log -- --ignored --nocapture
//!     cargo test --release --bin eventlens on_a_crowded_map -- --ignored --nocapture

use eframe::egui::{Context, Event, MouseWheelUnit, PointerButton, RawInput, Rect, TouchPhase, vec2};

use super::*;
use crate::gui::opening::Next;
use crate::gui::training::{Order, Stage};

const FRAME: Duration = Duration::from_micros(16_667);
/// Enough for some to fall on an epoch's held-out score and in the last pass.
const PAUSES: u32 = 100;

/// The median, the 95th percentile and the worst.
fn quantiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    [0.5, 0.95, 1.0].map(|share| values[(share * (values.len() - 1) as f64) as usize])
}

/// The app without the test harness, whose accessibility tree would be timed too.
struct Bench {
    app: App,
    began: Instant,
    milliseconds: Vec<f64>,
}

impl Bench {
    fn new() -> Self {
        Self { app: App::new(&Context::default(), None), began: Instant::now(), milliseconds: Vec::new() }
    }

    fn frame(&mut self, events: Vec<Event>) {
        use eframe::App as _;
        let ctx = self.app.ctx.clone();
        let mut host = eframe::Frame::_new_kittest();
        let began = Instant::now();
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0)));
        let input =
            RawInput { events, screen_rect, time: Some(self.began.elapsed().as_secs_f64()), ..Default::default() };
        let mut output = ctx.run_ui(input, |ui| {
            self.app.logic(&ctx, &mut host);
            self.app.ui(ui, &mut host);
        });
        output.textures_delta.clear();
        std::hint::black_box(ctx.tessellate(output.shapes, output.pixels_per_point));
        self.milliseconds.push(began.elapsed().as_secs_f64() * 1e3);
        std::thread::sleep(FRAME.saturating_sub(began.elapsed()));
    }

    fn until(&mut self, is_done: impl Fn(&App) -> bool) -> f64 {
        let began = Instant::now();
        self.frame(Vec::new());
        while !is_done(&self.app) {
            self.frame(Vec::new());
        }
        began.elapsed().as_secs_f64() * 1e3
    }

    fn report(&mut self, what: &str) {
        let all = std::mem::take(&mut self.milliseconds);
        let [median, high, worst] = quantiles(all.clone());
        println!(
            "{what}: median {median:.1} ms, 95th percentile {high:.1} ms, worst {worst:.1} ms ({} frames)",
            all.len()
        );
    }

    fn zoom_and_pan(&mut self, name: &str, at: Pos2) {
        self.until(|app| live_threads(&app.ctx) == 0);
        self.milliseconds.clear();
        let modifiers = Modifiers::NONE;
        for frame in 0..240 {
            let delta = vec2(0.0, if frame < 125 { 14.0 } else { -14.0 });
            self.frame(vec![
                Event::PointerMoved(at),
                Event::MouseWheel {
                    unit: MouseWheelUnit::Point,
                    delta,
                    phase: TouchPhase::Move,
                    source: eframe::egui::MouseWheelSource::Trackpad,
                    modifiers,
                },
            ]);
        }
        self.report(&format!("Zooming the {name}"));
        let button =
            |pressed| vec![Event::PointerButton { pos: at, button: PointerButton::Primary, pressed, modifiers }];
        self.frame(button(true));
        (0..240).for_each(|frame| {
            self.frame(vec![Event::PointerMoved(at + 100.0 * (frame as f32 / 10.0).sin() * vec2(1.0, 0.3))])
        });
        self.frame(button(false));
        self.report(&format!("Panning the {name}"));
    }
}

fn stage(app: &App) -> Option<Stage> {
    Some(app.session.as_ref()?.run.as_ref()?.live.stage)
}

#[test]
#[ignore = "measures speed on the log named by EVENTLENS_LOG"]
fn on_a_log() {
    let log = PathBuf::from(std::env::var_os("EVENTLENS_LOG").unwrap_or("sample-data/flight-delays.csv".into()));
    let mut bench = Bench::new();
    bench.app.apply(Action::Open(log));
    bench.until(|app| app.opening.as_ref().is_some_and(|opening| opening.outcome.is_some()));
    let data = bench
        .app
        .opening
        .as_ref()
        .and_then(|opening| opening.data())
        .expect("a log that reads with no options")
        .clone();
    let (mode, largest) = data.modes.iter().enumerate().max_by_key(|(_, mode)| mode.order.len()).unwrap();
    println!("{} events, and {} labels on the map", data.dataset.log().event_count(), largest.order.len());
    bench.app.apply(Action::Accept(Next::Train));
    bench.until(|app| app.opening.is_none());
    bench.app.apply(Edit::ShowMode(mode).into());
    bench.until(|app| stage(app) != Some(Stage::Preparing));
    bench.milliseconds.clear();

    let mut pauses = Vec::new();
    for turn in 1..=PAUSES {
        bench.until(|app| {
            app.session
                .as_ref()
                .unwrap()
                .run
                .as_ref()
                .is_none_or(|run| run.live.fraction >= 0.95 * f64::from(turn) / f64::from(PAUSES))
        });
        bench.app.apply(Edit::Tell(Order::Pause).into());
        pauses.push(bench.until(|app| stage(app) != Some(Stage::Stepping)));
        bench.app.apply(Edit::Tell(Order::Go).into());
        bench.until(|app| stage(app) != Some(Stage::Resting));
    }
    bench.report("Training");
    let [median, high, worst] = quantiles(pauses);
    println!("Pause, until the worker rests: median {median:.0} ms, 95th percentile {high:.0} ms, worst {worst:.0} ms");
    bench.app.apply(Edit::Tell(Order::Stop).into());
    let stopped = bench.until(|app| stage(app) != Some(Stage::Stepping));
    let finished = stopped + bench.until(|app| stage(app).is_none());
    println!("Stop: the worker stops after {stopped:.0} ms, and the clusters show after {finished:.0} ms");

    bench.until(|app| app.views.timeline.frame.is_some());
    bench.zoom_and_pan("timeline", plot::area(&bench.app.views.timeline.frame.unwrap()).center());
    let cluster = bench.app.session.as_ref().unwrap().grouping().unwrap().groups[0].pick.clone();
    bench.app.apply(Edit::Choose(cluster).into());
    bench.until(|app| app.views.map.frame.is_some());
    bench.zoom_and_pan("map", plot::area(&bench.app.views.map.frame.unwrap()).center());
}

#[test]
#[ignore = "measures speed"]
fn on_a_crowded_map() {
    const PEOPLE: u32 = 200_000;
    let events = std::cell::Cell::new(0);
    let csv = made_up("person,page", 0..60, 10_000, |_, [a, b]| {
        let turn: u32 = events.replace(events.get() + 1);
        let person = if turn.is_multiple_of(3) { a * b / 200 } else { turn / 3 * 2 + turn % 3 - 1 } % PEOPLE;
        Some(format!("P{person},page {}", person % 5 * 4 + b % 8))
    });
    let folder = tempfile::tempdir().unwrap();
    let [log, saved] = ["log.csv", "log.eventlens"].map(|name| folder.path().join(name));
    std::fs::write(&log, csv).unwrap();
    let mut options = ReadOptions::default();
    options.modes = vec!["person".into(), "page".into()];
    Project::fit(log, &options, &quick()).unwrap().save(&saved).unwrap();
    let mut bench = Bench::new();
    bench.app.apply(Action::Open(saved));
    bench.until(|app| app.session.is_some());
    bench.app.apply(Edit::Show(Tab::Map).into());
    bench.until(|app| app.views.map.frame.is_some());
    println!("{} points on the map", bench.app.session.as_ref().unwrap().labels().len());
    bench.zoom_and_pan("map", plot::area(&bench.app.views.map.frame.unwrap()).center());
    bench.zoom_and_pan("timeline", plot::area(&bench.app.views.timeline.frame.unwrap()).center());
}
