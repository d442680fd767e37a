//! The windows in which events are counted: days and hours, where the log has them.

use std::ops::Range;

use super::scan::LEAST_WINDOWS;
use crate::events::Clock;
use crate::text::{DAY, HOUR, MINUTE};
use crate::train::Fit;

const MOST_WINDOWS: f64 = 1e6;

/// Equal windows of recorded time over the whole log. The first and the last may be cut short.
pub(super) struct Grid<'a> {
    fit: &'a Fit,
    pub name: String,
    pub width: f64,
    origin: f64,
    /// Whether windows start on the clock's own marks, so that recorded times can be counted as they are.
    on_the_clock: bool,
}

impl<'a> Grid<'a> {
    /// Up to two grids that suit the clock and the span, the coarser first.
    pub fn choose(fit: &'a Fit) -> Vec<Self> {
        let log = &fit.log;
        let span = log.end() + log.resolution - log.start();
        let suits =
            |width: f64| width >= log.resolution && (LEAST_WINDOWS as f64..=MOST_WINDOWS).contains(&(span / width));
        let units = [("Days", DAY), ("Hours", HOUR), ("Minutes", MINUTE), ("Seconds", 1.0)];
        let units = units.into_iter().filter(|&(_, width)| log.clock != Clock::Unitless && suits(width));
        let on_the_clock = units.take(2).map(|(name, width)| Self {
            fit,
            name: name.into(),
            width,
            origin: (log.start() / width).floor() * width,
            on_the_clock: true,
        });
        let grids: Vec<Self> = on_the_clock.collect();
        if !grids.is_empty() {
            return grids;
        }
        let whole_steps =
            |width: f64| if log.resolution > 0.0 { (width / log.resolution).ceil() * log.resolution } else { width };
        let first_digit = |width: f64| width - width % 10f64.powf(width.log10().floor());
        let mut widths = [50.0, 1000.0].map(|windows| whole_steps(first_digit(span / windows))).to_vec();
        widths.dedup();
        let stretches = widths.into_iter().filter(|&width| suits(width)).map(|width| {
            let name = format!("Stretches of {}", log.clock.duration(width));
            Self { fit, name, width, origin: log.start(), on_the_clock: false }
        });
        stretches.collect()
    }

    #[inline]
    pub fn windows(&self) -> usize {
        let last = self.fit.log.end() + if self.on_the_clock { 0.0 } else { self.fit.log.resolution / 2.0 };
        ((last - self.origin) / self.width) as usize + 1
    }

    /// When a window starts.
    pub fn edge(&self, window: usize) -> f64 {
        self.origin + window as f64 * self.width
    }

    /// The day that a window lies in or, in a log of a few days or with no days, the window itself.
    pub fn day_of(&self, window: usize) -> [f64; 2] {
        let has_days = self.on_the_clock && self.windows() as f64 * self.width >= LEAST_WINDOWS as f64 * DAY;
        let midnight = (self.edge(window) / DAY).floor() * DAY;
        if has_days { [midnight, midnight + DAY] } else { [self.edge(window), self.edge(window + 1)] }
    }

    /// The same in the model's time, and within the log.
    pub fn model_edge(&self, window: usize) -> f64 {
        let log = &self.fit.log;
        self.fit.events.scale.to_model(self.edge(window).clamp(log.start(), log.end() + log.resolution))
    }

    #[inline]
    pub fn window_of(&self, event: usize) -> usize {
        let events = &self.fit.events;
        let time = if self.on_the_clock {
            self.fit.log.times[events.source()[event] as usize]
        } else {
            events.scale.to_recorded(events.times()[event])
        };
        (((time - self.origin) / self.width) as usize).min(self.windows() - 1)
    }

    pub fn events_in(&self, windows: Range<usize>) -> impl Iterator<Item = usize> {
        let events = &self.fit.events;
        let margin = events.scale.resolution + self.width / events.scale.unit();
        let near = events.between(self.model_edge(windows.start) - margin, self.model_edge(windows.end) + margin);
        near.filter(move |&event| windows.contains(&self.window_of(event)))
    }

    /// `Sat 23 January 2016`, `Sat 23 January 2016, 14:00 for 3 h`
    pub fn describe(&self, windows: &Range<usize>) -> String {
        let clock = self.fit.log.clock;
        let start = self.edge(windows.start);
        let lead = clock.civil(start).map_or_else(|| "From ".into(), |civil| civil.strftime("%a ").to_string());
        let moment = format!("{lead}{}", clock.moment(start, self.width));
        match windows.len() as f64 * self.width {
            length if length == DAY && clock == Clock::Calendar && self.width == DAY => moment,
            length if self.width == HOUR && length < 3.0 * DAY => format!("{moment} for {} h", windows.len()),
            length => format!("{moment} for {}", clock.duration(length)),
        }
    }
}
