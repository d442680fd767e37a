//! Settles, over a whole column, something that one cell may leave open: whether the day or the
//! month is first, or which mark is the decimal one.

use std::fmt;

use crate::text::quoted;

/// One of two ways to read a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    First,
    Second,
}

/// A cell that bears on the question.
#[derive(Debug, Clone)]
pub struct Witness {
    /// `line 7`
    pub place: String,
    pub cell: String,
}

impl Witness {
    pub fn new(cell: &[u8], place: String) -> Self {
        Self { place, cell: String::from_utf8_lossy(cell).trim().into() }
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} on {}", quoted(&self.cell), self.place)
    }
}

#[derive(Debug, Clone, Default)]
struct Tally {
    count: usize,
    first: Option<Witness>,
}

#[derive(Debug, Clone, Default)]
pub struct Vote {
    /// The cells that read in only one way.
    only: [Tally; 2],
    /// The cells that read both ways, differently.
    both: Tally,
}

pub enum Verdict<'a> {
    /// The way makes no difference.
    Moot,
    Settled(Way, &'a Witness),
    Open(&'a Witness),
    Split([&'a Witness; 2]),
}

impl Vote {
    /// Counts a cell's two readings, and gives the one of `way`.
    #[inline]
    pub fn cast<T: PartialEq + Copy>(
        &mut self,
        readings: [Option<T>; 2],
        way: Way,
        place: impl FnOnce() -> String,
        cell: &[u8],
    ) -> Option<T> {
        let tally = match readings {
            [first, second] if first == second => return first,
            [_, None] => &mut self.only[0],
            [None, _] => &mut self.only[1],
            _ => &mut self.both,
        };
        tally.count += 1;
        tally.first.get_or_insert_with(|| Witness::new(cell, place()));
        readings[way as usize]
    }

    pub fn verdict(&self) -> Verdict<'_> {
        // A few dissenters are typing errors, and are skipped. More are a second notation, and then
        // the cells that read both ways could be in either.
        const MAJORITY: usize = 20;
        let [first, second] = &self.only;
        match (&first.first, &second.first) {
            (None, None) => self.both.first.as_ref().map_or(Verdict::Moot, Verdict::Open),
            (Some(witness), _) if first.count >= MAJORITY * second.count => Verdict::Settled(Way::First, witness),
            (Some(one), Some(other)) if second.count < MAJORITY * first.count => Verdict::Split([one, other]),
            (_, Some(witness)) | (Some(witness), None) => Verdict::Settled(Way::Second, witness),
        }
    }
}
