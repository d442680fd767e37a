//! How a background changes with time: in periods, and in the cells of a daily or weekly cycle.

/// Equally long cells that come round again and again, such as the hours of the week.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cycle {
    pub cells: usize,
    pub cell_length: f64,
    /// How far into the cycle time 0 falls.
    pub phase: f64,
}

/// A time as whole turns of a cycle, a cell, and the time spent in that cell.
#[derive(Clone, Copy)]
struct Position {
    turns: f64,
    cell: usize,
    into_cell: f64,
}

impl Cycle {
    pub const NONE: Self = Self { cells: 1, cell_length: 1.0, phase: 0.0 };

    fn length(&self) -> f64 {
        self.cells as f64 * self.cell_length
    }

    #[inline]
    fn position(&self, time: f64) -> Position {
        let turns = ((time + self.phase) / self.length()).floor();
        let into_turn = time + self.phase - turns * self.length();
        let cell = ((into_turn / self.cell_length) as usize).min(self.cells - 1);
        Position { turns, cell, into_cell: into_turn - cell as f64 * self.cell_length }
    }

    #[inline]
    pub fn cell(&self, time: f64) -> usize {
        self.position(time).cell
    }

    /// The time that each cell takes between `start` and `end`.
    fn durations(&self, start: f64, end: f64) -> impl Iterator<Item = f64> {
        let from = self.position(start);
        let to = self.position(end.max(start));
        let passed = |at: Position, cell: usize| match cell.cmp(&at.cell) {
            std::cmp::Ordering::Less => self.cell_length,
            std::cmp::Ordering::Equal => at.into_cell,
            std::cmp::Ordering::Greater => 0.0,
        };
        (0..self.cells)
            .map(move |cell| (to.turns - from.turns) * self.cell_length + passed(to, cell) - passed(from, cell))
    }
}

/// What picks the slot: the one of an entry's several rates that holds at a time.
#[derive(Debug, Clone)]
pub(crate) enum Slots {
    /// The slot of each cell.
    ByCell(Vec<usize>),
    ByPeriod,
}

/// An entry's background at a time is its rate in that time's slot, times the levels of the period
/// and the cell, which all entries share. The first and last periods never end.
#[derive(Debug, Clone)]
pub(crate) struct TimeLevels {
    /// When each period but the first starts.
    pub breaks: Vec<f64>,
    pub cycle: Cycle,
    pub slots: Slots,
    pub period_levels: Vec<f64>,
    pub cell_levels: Vec<f64>,
}

impl TimeLevels {
    /// All levels 1.
    pub fn new(breaks: Vec<f64>, cycle: Cycle, slots: Slots) -> Self {
        Self { period_levels: vec![1.0; breaks.len() + 1], cell_levels: vec![1.0; cycle.cells], breaks, cycle, slots }
    }

    pub fn constant() -> Self {
        Self::new(Vec::new(), Cycle::NONE, Slots::ByPeriod)
    }

    #[inline]
    pub fn period(&self, time: f64) -> usize {
        self.breaks.partition_point(|&start| start <= time)
    }

    #[inline]
    pub fn slot(&self, period: usize, cell: usize) -> usize {
        match &self.slots {
            Slots::ByCell(slots) => slots[cell],
            Slots::ByPeriod => period,
        }
    }

    pub fn slot_count(&self) -> usize {
        match &self.slots {
            Slots::ByCell(slots) => slots.iter().max().map_or(0, |last| last + 1),
            Slots::ByPeriod => self.period_levels.len(),
        }
    }

    #[inline]
    pub fn level(&self, period: usize, cell: usize) -> f64 {
        self.period_levels[period] * self.cell_levels[cell]
    }

    /// The time between `start` and `end` that falls in each period and cell.
    pub fn durations(&self, start: f64, end: f64) -> Vec<Vec<f64>> {
        let starts = std::iter::once(start).chain(self.breaks.iter().map(|time| time.max(start)));
        let ends = self.breaks.iter().map(|time| time.min(end)).chain([end]);
        starts.zip(ends).map(|(start, end)| self.cycle.durations(start, end).collect()).collect()
    }

    /// Writes the integral of the level over each slot, given the `durations` of a span.
    pub fn exposure(&self, durations: &[Vec<f64>], exposure: &mut Vec<f64>) {
        exposure.clear();
        exposure.resize(self.slot_count(), 0.0);
        for (period, cells) in durations.iter().enumerate() {
            for (cell, time) in cells.iter().enumerate() {
                exposure[self.slot(period, cell)] += time * self.level(period, cell);
            }
        }
    }

    /// The background of something with these rates in the slots.
    pub fn rate(&self, profile: &[f64]) -> StepRate {
        let mut rate = StepRate { breaks: self.breaks.clone(), cycle: self.cycle, periods: Vec::new() };
        for period in 0..self.period_levels.len() {
            let cells = 0..self.cycle.cells;
            let rates: Vec<f64> =
                cells.map(|cell| self.level(period, cell) * profile[self.slot(period, cell)]).collect();
            let mut before = vec![0.0];
            rates.iter().for_each(|rate| before.push(before[before.len() - 1] + rate * self.cycle.cell_length));
            let start = period.checked_sub(1).map_or(0.0, |previous| self.breaks[previous]);
            let earlier = rate.periods.last().map_or(0.0, |previous| previous.cumulative(self.cycle.position(start)));
            rate.periods.push(PeriodRate { start: self.cycle.position(start), earlier, rates, before });
        }
        rate
    }
}

/// A rate that is constant within each period and cell, with its exact integral.
#[derive(Clone)]
pub(crate) struct StepRate {
    breaks: Vec<f64>,
    cycle: Cycle,
    periods: Vec<PeriodRate>,
}

#[derive(Clone)]
struct PeriodRate {
    start: Position,
    /// The integral from time 0 to the period's start.
    earlier: f64,
    rates: Vec<f64>,
    /// The integral over one turn up to each cell, and over the whole turn.
    before: Vec<f64>,
}

impl PeriodRate {
    fn per_turn(&self) -> f64 {
        self.before[self.rates.len()]
    }

    fn within_turn(&self, at: Position) -> f64 {
        self.before[at.cell] + self.rates[at.cell] * at.into_cell
    }

    fn cumulative(&self, at: Position) -> f64 {
        self.earlier
            + (at.turns - self.start.turns) * self.per_turn()
            + (self.within_turn(at) - self.within_turn(self.start))
    }
}

impl StepRate {
    pub fn constant(rate: f64) -> Self {
        TimeLevels::constant().rate(&[rate])
    }

    fn period(&self, time: f64) -> &PeriodRate {
        &self.periods[self.breaks.partition_point(|&start| start <= time)]
    }

    pub fn at(&self, time: f64) -> f64 {
        self.period(time).rates[self.cycle.cell(time)]
    }

    /// The integral from time 0.
    pub fn cumulative(&self, time: f64) -> f64 {
        self.period(time).cumulative(self.cycle.position(time))
    }

    /// The time at which the integral from time 0 reaches `total`; infinite if it never does.
    pub fn time_of(&self, total: f64) -> f64 {
        let period = &self.periods[self.periods[1..].partition_point(|period| period.earlier <= total)];
        let since_turn = total - period.earlier + period.within_turn(period.start);
        let turns = (since_turn / period.per_turn()).floor();
        let rest = since_turn - turns * period.per_turn();
        let cell = period.before[1..].partition_point(|&sum| sum <= rest).min(self.cycle.cells - 1);
        let into_turn = cell as f64 * self.cycle.cell_length + (rest - period.before[cell]) / period.rates[cell];
        let time = (period.start.turns + turns) * self.cycle.length() + into_turn - self.cycle.phase;
        if time.is_nan() { f64::INFINITY } else { time }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_integral_its_inverse_and_the_exposure_agree_with_a_riemann_sum() {
        let cycle = Cycle { cells: 4, cell_length: 1.5, phase: 2.2 };
        let mut time_levels = TimeLevels::new(vec![7.3, 8.0, 31.0], cycle, Slots::ByCell(vec![0, 1, 0, 2]));
        time_levels.period_levels = vec![1.0, 5.0, 0.2, 2.0];
        time_levels.cell_levels = vec![0.5, 1.0, 3.0, 0.1];
        let profile = [2.0, 0.7, 1.3];
        let rate = time_levels.rate(&profile);
        for (start, end) in [(-3.0, 50.0), (7.5, 7.9), (7.9, 33.3)] {
            let step = (end - start) / 200_000.0;
            let sum: f64 = (0..200_000).map(|i| rate.at(start + (f64::from(i) + 0.5) * step) * step).sum();
            let integral = rate.cumulative(end) - rate.cumulative(start);
            assert!((integral / sum - 1.0).abs() < 1e-4);
            let mut exposure = Vec::new();
            time_levels.exposure(&time_levels.durations(start, end), &mut exposure);
            assert!((crate::math::lanes::dot(&exposure, &profile) - integral).abs() < 1e-9);
            assert!((rate.time_of(rate.cumulative(end)) - end).abs() < 1e-9);
        }
        assert_eq!(StepRate::constant(0.0).time_of(1.0), f64::INFINITY);
    }
}
