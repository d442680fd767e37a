//! The years of dates that are written without one, from the order of the rows.

/// Follows the months of a log, and counts a year on where they start again.
pub struct Years {
    year: i16,
    month: Option<u8>,
    pub earliest: i16,
    /// New years that came with a leap of several months. Rows in no order give many.
    pub leaps: usize,
}

impl Years {
    /// `year` is that of the first row.
    pub fn new(year: i16) -> Self {
        Self { year, month: None, earliest: year, leaps: 0 }
    }

    /// The year of the next row.
    pub fn of(&mut self, month: u8) -> i16 {
        let step = self.month.replace(month).map_or(0, |last| i16::from(month) - i16::from(last));
        // Time mostly runs forward, so it takes a longer step to count as going back.
        let change = i16::from(step <= -7) - i16::from(step >= 10);
        self.leaps += usize::from(change != 0 && step.abs() < 11);
        self.year = self.year.saturating_add(change);
        self.earliest = self.earliest.min(self.year);
        self.year
    }
}
