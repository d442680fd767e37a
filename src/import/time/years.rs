//! The years of dates that are written without one: from the order of each file's rows, and from how the files fit
//! together.

use std::collections::BTreeMap;

/// Days are counted in months of equal length, which is close enough to tell the years apart.
const MONTH: i32 = 31;
const YEAR: i32 = 12 * MONTH;

/// The year of each file's first row, by the file's name. A log of one file has the empty name.
pub type FirstYears = BTreeMap<String, i16>;

/// Follows the months of each file, and counts a year on where they start again.
pub struct Years<'a> {
    /// The year in which the log starts.
    start: i16,
    assumed: &'a FirstYears,
    files: Vec<File>,
}

struct File {
    name: String,
    first_year: i16,
    /// The last row's month, and its year less that of the first row.
    month: u8,
    years_on: i16,
    /// Counted from the start of the first row's year.
    days: Span,
    /// New years that came with a leap of several months. Rows in no order give many.
    leaps: usize,
}

#[derive(Clone, Copy)]
struct Span {
    first: i32,
    last: i32,
}

/// The years that fit the files together.
pub struct Placement<'a> {
    pub first_years: FirstYears,
    /// A file that fits into more than one of the log's years.
    pub ambiguous: Option<&'a str>,
}

impl<'a> Years<'a> {
    pub fn new(start: i16, assumed: &'a FirstYears) -> Self {
        Self { start, assumed, files: Vec::new() }
    }

    /// The year of the next row.
    pub fn of(&mut self, name: &str, month: u8, day: u8) -> i16 {
        let day = (i32::from(month) - 1) * MONTH + i32::from(day) - 1;
        if self.files.last().is_none_or(|file| file.name != name) {
            let first_year = self.assumed.get(name).copied().unwrap_or(self.start);
            let days = Span { first: day, last: day };
            self.files.push(File { name: name.into(), first_year, month, years_on: 0, days, leaps: 0 });
        }
        let file = self.files.last_mut().expect("a file was just added");
        let step = i16::from(month) - i16::from(std::mem::replace(&mut file.month, month));
        // Time mostly runs forward, so it takes a longer step to count as going back.
        let change = i16::from(step <= -7) - i16::from(step >= 10);
        file.leaps += usize::from(change != 0 && step.abs() < 11);
        file.years_on = file.years_on.saturating_add(change);
        file.days = file.days.with(Span { first: day, last: day }.later(file.years_on.into()));
        file.first_year.saturating_add(file.years_on)
    }

    pub fn files(&self) -> usize {
        self.files.len()
    }

    /// The most leaps over a new year in any file.
    pub fn leaps(&self) -> usize {
        self.files.iter().map(|file| file.leaps).max().unwrap_or(0)
    }

    /// The first years that the rows call for, if they were read with others.
    pub fn better(&self) -> Option<FirstYears> {
        let first_years = self.placement().first_years;
        self.files.iter().any(|file| first_years[&file.name] != file.first_year).then_some(first_years)
    }

    /// Rotated files follow each other, for any number of years. Others, such as those of several hosts, take the
    /// years that make the log shortest.
    pub fn placement(&self) -> Placement<'_> {
        let runs = self.runs();
        let mut longest = BTreeMap::new();
        for (days, _) in &runs {
            let length = longest.entry(days.first.rem_euclid(YEAR)).or_insert(0);
            *length = days.length().max(*length);
        }
        let length_from =
            |start: i32| longest.iter().map(|(day, length)| (day - start).rem_euclid(YEAR) + length).max();
        let (length, start) = longest.keys().filter_map(|&day| Some((length_from(day)?, day))).min().unwrap_or((0, 0));
        let mut placement = Placement { first_years: FirstYears::new(), ambiguous: None };
        for (days, files) in runs {
            let shift = -(days.first - start).div_euclid(YEAR);
            if days.later(shift + 1).last <= start + length {
                placement.ambiguous = Some(files[0].0);
            }
            let year = |years_on: i32| (i32::from(self.start) + shift + years_on).clamp(0, i16::MAX.into()) as i16;
            placement.first_years.extend(files.into_iter().map(|(name, years_on)| (name.into(), year(years_on))));
        }
        placement
    }

    /// The files that continue each other, forwards or backwards, each with its first year less that of the first.
    fn runs(&self) -> Vec<(Span, Vec<(&str, i32)>)> {
        let mut files: Vec<_> = self.files.iter().map(|file| (Rotation::of(&file.name), file)).collect();
        files.sort_by(|a, b| a.0.cmp(&b.0));
        let mut runs: Vec<(Span, Vec<_>)> = Vec::new();
        let mut previous: Option<(&Rotation, Span)> = None;
        for (rotation, file) in &files {
            let shift =
                previous.filter(|(other, _)| other.is_like(rotation)).and_then(|(_, days)| file.days.next_to(days));
            let days = file.days.later(shift.unwrap_or(0));
            match runs.last_mut().zip(shift) {
                Some(((all, members), shift)) => {
                    *all = all.with(days);
                    members.push((&file.name[..], shift));
                }
                None => runs.push((days, vec![(&file.name[..], 0)])),
            }
            previous = Some((rotation, days));
        }
        runs
    }
}

impl Span {
    fn length(self) -> i32 {
        self.last - self.first
    }

    fn later(self, years: i32) -> Self {
        Self { first: self.first + years * YEAR, last: self.last + years * YEAR }
    }

    fn with(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }

    /// The shift in years that makes it start within a month after `other` ends, or end so before `other` starts.
    /// There is none if the two can as well cover the same days.
    fn next_to(self, other: Self) -> Option<i32> {
        let apart = (self.first - other.first + YEAR / 2).rem_euclid(YEAR) - YEAR / 2;
        let shared = (apart + self.length()).min(other.length()) - apart.max(0);
        if shared > 0 && 2 * shared > self.length().max(other.length()) {
            return None;
        }
        let [after, before] = [self.first - other.last, other.first - self.last];
        let gaps =
            [(after.rem_euclid(YEAR), -after.div_euclid(YEAR)), (before.rem_euclid(YEAR), before.div_euclid(YEAR))];
        gaps.into_iter().min().filter(|&(gap, _)| gap <= MONTH).map(|(_, shift)| shift)
    }
}

/// A file's name, taken apart so that `syslog.2.gz` comes before `syslog.10.gz`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rotation<'a> {
    folder: &'a str,
    letters: String,
    numbers: Vec<u64>,
}

impl<'a> Rotation<'a> {
    fn of(path: &'a str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
        let numbers = name.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect();
        Self { folder, letters: name.chars().filter(|c| c.is_alphabetic()).collect(), numbers }
    }

    /// The pieces of a split file are told apart by letters, and have no numbers.
    fn is_like(&self, other: &Self) -> bool {
        self.folder == other.folder
            && (self.letters == other.letters || (self.numbers.is_empty() && other.numbers.is_empty()))
    }
}
