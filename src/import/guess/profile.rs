//! What a sample shows of one column.

use foldhash::{HashMap, HashMapExt};

use super::{Name, quantity};
use crate::import::labels;
use crate::import::layout::commonest;
use crate::import::sample::Sample;
use crate::import::time::{self, Shape};

/// With fewer rows, labels may all differ by chance.
const ROWS_TO_TELL_AN_ID: usize = 20;
/// A column's shape is judged on this many of its values.
const SHAPE_VALUES: usize = 200;

pub struct Profile {
    pub name: Name,
    pub shape: Shape,
    /// For each sound row of the sample, the number of its label, unless that is blank.
    pub ids: Vec<Option<u32>>,
    pub distinct: usize,
    /// The rows that are not blank.
    pub filled: usize,
    /// The share of the filled rows that the commonest label has.
    pub top_share: f64,
    /// Of the labels, in bits.
    pub entropy: f64,
    /// Values spread over the sample.
    pub examples: Vec<String>,
    pub is_template: bool,
    /// Why the column is no guess for a mode.
    pub unsuitable: Option<&'static str>,
}

impl Profile {
    pub const CONSTANT: &str = "constant";
    pub const ID: &str = "an id";
    pub const CASE: &str = "a case number";
    pub const PART_OF_TIME: &str = "part of a time";
    pub const MEASUREMENT: &str = "a measurement";
    pub const TEXT: &str = "free text";
    pub const BINARY: &str = "not text";

    pub fn new(sample: &Sample, column: usize) -> Self {
        let (mut by_text, mut by_key) = (HashMap::new(), HashMap::new());
        let mut id = |text| {
            let next = by_key.len() as u32;
            *by_text.entry(text).or_insert_with(|| *by_key.entry(labels::key(text, false)).or_insert(next))
        };
        let texts: Vec<&str> = sample.sound_rows().map(|row| row.text(column)).collect();
        let ids: Vec<_> = texts.iter().map(|&text| (!text.is_empty()).then(|| id(text))).collect();
        let mut counts = vec![0usize; by_key.len()];
        ids.iter().flatten().for_each(|&id| counts[id as usize] += 1);
        let filled: usize = counts.iter().sum();
        let values = texts.iter().filter(|text| !text.is_empty());
        let examples: Vec<String> =
            values.step_by(filled.div_ceil(SHAPE_VALUES).max(1)).map(|&text| text.into()).collect();
        let mut profile = Self {
            name: Name::new(&sample.layout.names[column]),
            shape: commonest(examples.iter().map(|text| Shape::of(text))).unwrap_or(Shape::Blank),
            ids,
            distinct: counts.len(),
            filled,
            top_share: counts.iter().max().map_or(0.0, |&top| top as f64 / filled as f64),
            entropy: counts.iter().map(|&count| count as f64 / filled as f64).map(|share| -share * share.log2()).sum(),
            examples,
            is_template: false,
            unsuitable: None,
        };
        let numbers = by_key.iter().filter_map(|(key, &id)| Some((time::as_number(key)?, counts[id as usize])));
        let is_measured =
            profile.shape == Shape::Number && !profile.name.says_code() && quantity::is_measured(numbers.collect());
        profile.unsuitable = profile.objection().or(is_measured.then_some(Self::MEASUREMENT));
        profile
    }

    pub fn filled_share(&self) -> f64 {
        self.filled as f64 / self.ids.len().max(1) as f64
    }

    /// Near 1 where labels seldom repeat.
    pub fn distinct_share(&self) -> f64 {
        self.distinct as f64 / self.filled.max(1) as f64
    }

    /// Whether the labels differ only in their digits, as `b473` and `b395` do.
    pub fn is_numbered(&self) -> bool {
        let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        self.examples
            .first()
            .map(|first| letters(first))
            .is_some_and(|first| self.share(|text| letters(text) == first) > 0.9)
    }

    fn share(&self, test: impl Fn(&str) -> bool) -> f64 {
        self.examples.iter().filter(|text| test(text)).count() as f64 / self.examples.len().max(1) as f64
    }

    fn objection(&self) -> Option<&'static str> {
        let (name, is_number) = (&self.name, self.shape == Shape::Number);
        let enough_rows = self.filled >= ROWS_TO_TELL_AN_ID;
        let has_fraction = |text: &str| time::as_number(text).is_some_and(|number| number.fract() != 0.0);
        let is_point = |text: &str| {
            let mut parts = text.split([',', ' ', '(', ')']).filter(|part| !part.is_empty() && *part != "POINT");
            parts.clone().count() == 2 && parts.all(has_fraction)
        };
        let has_words = |least: usize| self.share(|text| text.split(' ').count() >= least) > 0.5;
        let is_varied_prose = enough_rows && self.distinct_share() > 0.5 && has_words(4);
        Some(match () {
            () if self.filled == 0 => "empty",
            () if self.filled_share() < 0.5 => "mostly blank",
            () if self.share(|text| text.contains(is_binary)) > 0.5 => Self::BINARY,
            () if self.distinct == 1 && self.filled > 1 => Self::CONSTANT,
            () if self.shape > Shape::Number => "a time",

            () if is_number && name.says_row_number() => "a row number",
            () if is_number && name.says_elapsed() && name.says_time() => Self::MEASUREMENT,
            () if (is_number && (name.says_part_of_time() || name.says_time())) => Self::PART_OF_TIME,
            () if name.says_part_of_time() && self.share(has_digit) > 0.9 && !name.says_code() => Self::PART_OF_TIME,
            () if self.share(time::is_calendar_word) > 0.9 => Self::PART_OF_TIME,
            () if (is_number && name.says_coordinate()) || self.share(is_point) > 0.5 => "a coordinate",
            () if is_number && (name.says_quantity() || self.share(has_fraction) > 0.2) => Self::MEASUREMENT,
            () if is_number && name.says_count() => "a count",
            () if self.share(has_unit) > 0.9 => Self::MEASUREMENT,
            () if is_varied_prose || has_words(15) || (name.says_remark() && self.distinct_share() > 0.5) => Self::TEXT,
            () if self.distinct_share() > 0.95 && (enough_rows || (name.is("id") && self.filled > 1)) => Self::ID,
            () => return None,
        })
    }
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn is_binary(c: char) -> bool {
    c.is_control() && !c.is_whitespace()
}

/// `12 ms`, `$4.50`, `45%`
fn has_unit(text: &str) -> bool {
    const UNITS: &str = "% $ € £ ¥ ° °c °f ns µs ms s sec min h mm cm m km mi ft g kg lb kb mb gb kw kwh mph km/h";
    let number = text.trim_matches(|c: char| !c.is_ascii_digit() && c != '-');
    let unit = text.replacen(number, "", 1).trim().to_lowercase();
    // "5G" and "12M" may well be names, so one letter needs a space before it.
    let is_plain = unit.len() > 1 || !unit.starts_with(char::is_alphabetic) || text.contains(' ');
    time::as_number(number).is_some() && is_plain && UNITS.split(' ').any(|known| known == unit)
}
