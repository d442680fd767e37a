//! What sets some entities apart, and how the clusters of two modes meet.

use super::{Axis, Cell, Figure, Ink, Label, Mark, Scale};
use crate::analysis::profile::{Excess, Profile, lift};
use crate::events::Clock;
use crate::text::WEEKDAYS;

/// What an hour-of-week heat map shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum WeekOf {
    #[default]
    Selection,
    WholeLog,
    Difference,
}

/// Twice or half the usual count gets the full colour.
fn contrast(cell: Excess) -> Ink {
    Ink::Contrast(cell.cautious_log_lift() as f32)
}

fn contrast_keys(figure: &mut Figure) {
    figure.key("less than usual", Ink::Contrast(-0.8));
    figure.key("more than usual", Ink::Contrast(0.8));
}

fn cells(rows: &[Vec<Excess>]) -> impl Iterator<Item = (usize, usize, Excess)> {
    rows.iter().enumerate().flat_map(|(y, row)| row.iter().enumerate().map(move |(x, &cell)| (x, y, cell)))
}

/// The events in each hour of the week, if the log has a calendar.
pub(crate) fn week(name: &str, profile: &Profile, of: WeekOf) -> Option<Figure> {
    let columns = profile.week.first()?.len();
    let hours =
        (0..columns).step_by(6).filter(|_| columns > 1).map(|hour| (hour as f64 - 0.5, format!("{hour:02}:00")));
    let x = Axis::new("", Scale::Ticks(hours.collect())).over([-0.5, columns as f64 - 0.5]);
    let title = match of {
        WeekOf::Selection => format!("{name}: events through the week"),
        WeekOf::WholeLog => "All events through the week".into(),
        WeekOf::Difference => format!("{name}: the week against the whole log's"),
    };
    let mut figure = Figure::new(title, x, Axis::new("", Scale::Categories(WEEKDAYS.map(Into::into).into())));
    let amount = |cell: Excess| if of == WeekOf::Selection { cell.observed as f64 } else { cell.expected };
    let most = cells(&profile.week).map(|cell| amount(cell.2)).fold(f64::MIN_POSITIVE, f64::max);
    let ink = |cell| if of == WeekOf::Difference { contrast(cell) } else { Ink::Heat((amount(cell) / most) as f32) };
    figure.add(Mark::Cells(cells(&profile.week).map(|(x, y, cell)| Cell::at(x, y, ink(cell))).collect()));
    if of == WeekOf::Difference {
        contrast_keys(&mut figure);
    } else {
        figure.key("no events", Ink::Heat(0.0));
        figure.key("the most", Ink::Heat(1.0));
    }
    Some(figure)
}

/// How the events of some parts of a log spread over the hours of the day.
pub(crate) fn hours(parts: [(&str, &[usize], Ink); 2]) -> Figure {
    let ticks = (0..24).step_by(6).map(|hour| (f64::from(hour), format!("{hour:02}:00"))).collect();
    let x = Axis::new("", Scale::Ticks(ticks)).over([0.0, 24.0]);
    let mut figure =
        Figure::new("Events through the day", x, Axis::new("share of each side's events, by hour", Scale::Percent));
    for (name, hours, ink) in parts {
        let total = hours.iter().sum::<usize>().max(1) as f64;
        let steps = (0..)
            .zip(hours)
            .flat_map(|(hour, &count)| [hour, hour + 1].map(|edge| [f64::from(edge), count as f64 / total]));
        figure.add(Mark::Band { points: steps.clone().map(|[x, y]| [x, 0.0, y]).collect(), paint: ink.faded(0.1) });
        figure.add(Mark::line(steps.collect(), ink));
        figure.key(name, ink);
    }
    figure
}

/// The share of all events over the period.
pub(crate) fn trend(name: &str, profile: &Profile, clock: Clock) -> Figure {
    let stretches = profile.trend.iter().filter(|(_, events)| events.expected > 0.0);
    let points: Vec<_> = stretches.map(|(time, events)| [*time, events.lift() * profile.share]).collect();
    let mut figure =
        Figure::new(format!("{name}: share of all events"), Axis::time(clock), Axis::new("", Scale::Percent));
    figure
        .add(Mark::Band { points: points.iter().map(|&[x, y]| [x, 0.0, y]).collect(), paint: Ink::Accent.faded(0.12) });
    figure.add(Mark::horizontal_rule(profile.share, Ink::Muted, ""));
    figure.add(Mark::line(points, Ink::Accent));
    figure
}

/// How many times the usual count each two clusters have. `names` are the rows', then the columns'.
pub(crate) fn meetings(modes: [&str; 2], names: [Vec<String>; 2], counts: &[Vec<Excess>]) -> Figure {
    let [rows, columns] = names.map(Scale::Categories);
    let title = format!("How the clusters of {} and {} meet", modes[0], modes[1]);
    let mut figure = Figure::new(title, Axis::new(modes[1], columns), Axis::new(modes[0], rows));
    // Capped, so that the numbers on the cells can be read.
    let paint = |cell: Excess| Ink::Contrast(0.75 * cell.cautious_log_lift().clamp(-1.0, 1.0) as f32);
    figure.add(Mark::Cells(cells(counts).map(|(x, y, cell)| Cell::at(x, y, paint(cell))).collect()));
    let label = |(x, y, cell): (usize, usize, Excess)| {
        let text =
            if cell.expected.max(cell.observed as f64) < 10.0 { "few".into() } else { format!("{}×", lift(cell)) };
        Label { at: [x as f64, y as f64], text, paint: Ink::Text.into(), clearance: 0.0 }
    };
    figure.add(Mark::Labels(cells(counts).map(label).collect()));
    contrast_keys(&mut figure);
    figure
}
