//! What the user may say about how to read a file.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::text::{self, DAY, HOUR, MINUTE};

/// How to read a log. The default guesses everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[non_exhaustive]
#[command(next_help_heading = "Reading")]
pub struct ReadOptions {
    /// The column of times, or a column of dates and one of times of day (default: guessed)
    #[arg(long, value_name = "COL[,COL]", value_delimiter = ',')]
    pub time: Vec<String>,

    /// The columns of labels, up to 8 (default: guessed)
    #[arg(long, value_name = "COL,COL…", value_delimiter = ',')]
    pub modes: Vec<String>,

    /// The column that says how many events a row stands for
    #[arg(long, value_name = "COL")]
    pub count: Option<String>,

    /// Columns to carry along with each event. They are not modelled
    #[arg(long, value_name = "COL,COL…", value_delimiter = ',')]
    pub keep: Vec<String>,

    /// A column of messages to group by their constant words, which gives a further column, "template"; or "none"
    /// (default: a column called "message")
    #[arg(long, value_name = "COL")]
    pub templates: Option<String>,

    /// What becomes of a row with a blank label (default: skip)
    #[arg(long, value_name = "skip|keep", ignore_case = true, hide_possible_values = true)]
    pub blank: Option<Blank>,

    /// Keep the rows where a column has a value, starts with it (COL=PREFIX*), lacks it (COL!=VALUE), or
    /// compares with a number (<, <=, >, >=). Repeat it to allow more values of one column, or to add tests
    #[arg(long = "where", value_name = "COL=VALUE")]
    pub filters: Vec<String>,

    /// Keep the events from this date or time on
    #[arg(long, visible_alias = "from", value_name = "TIME", allow_negative_numbers = true)]
    pub since: Option<String>,

    /// Keep the events up to and including this date or time
    #[arg(long, visible_alias = "to", value_name = "TIME", allow_negative_numbers = true)]
    pub until: Option<String>,

    /// How times are written: dates, months, years, unix, unix-ms, unix-us, unix-ns, unix-any (each by its size),
    /// ticks, filetime, excel, duration, number, decimal-comma, or a pattern such as "%d.%m.%Y %H:%M" (default: guessed)
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,

    /// Whether a date like 02/03/2024 has its day or its month first
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    pub date_order: Option<DateOrder>,

    /// The unit of times that are plain numbers, counted from some start
    #[arg(long, value_name = "UNIT", ignore_case = true)]
    pub time_unit: Option<TimeUnit>,

    /// The zone in which to show Unix times and times with an offset, such as Europe/Paris or +05:30,
    /// or "written" for the clock as it is written (default: UTC)
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub time_zone: Option<String>,

    /// The year in which the log starts, where its dates have none, as in syslog
    #[arg(long, value_name = "YEAR")]
    pub year: Option<i16>,

    /// The step of the clock in ms, s, m, h, d, w or y, such as 5m, or 0 to leave ties alone; a bare number is in
    /// seconds (default: detected)
    #[arg(long, value_name = "STEP", value_parser = text::parse_duration)]
    pub resolution: Option<f64>,

    /// The character between fields, or comma, semicolon, tab, pipe or space (default: guessed)
    #[arg(long, value_name = "C", value_parser = parse_delimiter)]
    pub delimiter: Option<char>,

    /// The text's encoding, by any name that browsers know, such as windows-1252, shift_jis or utf-16le (default:
    /// UTF-8, or what a byte order mark says)
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,

    /// Keep labels apart that differ only in letter case
    #[arg(long)]
    pub keep_case: bool,

    /// Whether the table has a row of column names (default: guessed)
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    pub header: Option<bool>,

    /// The sheet of a workbook (default: the first that holds a log)
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,

    /// A span that was not observed, such as an outage. Its rows are left out, and a date as TO
    /// includes that day. May be repeated
    #[arg(long, value_name = "FROM..TO", allow_hyphen_values = true)]
    pub exclude: Vec<String>,

    /// Count the label OLD as NEW, as after a rename. May be repeated
    #[arg(long, value_name = "MODE=OLD=NEW")]
    pub merge: Vec<String>,

    /// Two modes that draw on one set of entities, such as sender,receiver, or "none" (default: guessed)
    #[arg(long, value_name = "COL,COL", value_delimiter = ',')]
    pub same: Vec<String>,

    /// The holidays of a country or region, such as US or DE-BY, or a file of dates with names
    #[arg(long, value_name = "PLACE|FILE")]
    pub holidays: Option<String>,

    /// A table of a time and columns of numbers, such as the weather, that may bear on the rate. May be
    /// repeated
    #[arg(long, value_name = "FILE")]
    pub series: Vec<PathBuf>,

    /// The column of times in the series (default: guessed)
    #[arg(long, value_name = "COL[,COL]")]
    pub series_time: Option<String>,
}

/// What becomes of a row with a blank label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Blank {
    /// The row is left out, and counted in the report
    Skip,
    /// The row gets the label "(blank)"
    Keep,
}

/// Which part of a date like 02/03/2024 comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
}

/// The unit of elapsed time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TimeUnit {
    /// Milliseconds
    #[value(name = "ms")]
    Milliseconds,
    /// Seconds
    #[value(name = "s")]
    Seconds,
    /// Minutes
    #[value(name = "min")]
    Minutes,
    /// Hours
    #[value(name = "h")]
    Hours,
    /// Days
    #[value(name = "d")]
    Days,
}

impl TimeUnit {
    pub(crate) fn seconds(self) -> f64 {
        match self {
            TimeUnit::Milliseconds => 1e-3,
            TimeUnit::Seconds => 1.0,
            TimeUnit::Minutes => MINUTE,
            TimeUnit::Hours => HOUR,
            TimeUnit::Days => DAY,
        }
    }
}

const DELIMITER_NAMES: [(&str, char); 6] =
    [("tab", '\t'), ("\\t", '\t'), ("space", ' '), ("comma", ','), ("semicolon", ';'), ("pipe", '|')];

fn parse_delimiter(written: &str) -> Result<char, &'static str> {
    let named = DELIMITER_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(written));
    named.map(|&(_, delimiter)| delimiter).or(written.parse().ok()).ok_or("Give one character, or \"tab\" or \"space\"")
}

fn delimiter_name(delimiter: char) -> String {
    let named = DELIMITER_NAMES.iter().find(|&&(_, named)| named == delimiter);
    named.map_or(delimiter.to_string(), |&(name, _)| name.into())
}

impl ReadOptions {
    /// The command-line arguments that give these options, not yet quoted for a shell.
    pub(crate) fn to_args(&self) -> Vec<String> {
        let list = |columns: &[String]| (!columns.is_empty()).then(|| columns.join(","));
        let columns = [("--time", list(&self.time)), ("--modes", list(&self.modes))];
        let filters = self.filters.iter().map(|filter| ("--where", Some(filter.clone())));
        let others = [
            ("--since", self.since.clone()),
            ("--until", self.until.clone()),
            ("--time-format", self.time_format.clone()),
            ("--date-order", self.date_order.map(text::spelling)),
            ("--time-unit", self.time_unit.map(text::spelling)),
            ("--time-zone", self.time_zone.clone()),
            ("--resolution", self.resolution.map(|seconds| seconds.to_string())),
            ("--delimiter", self.delimiter.map(delimiter_name)),
            ("--encoding", self.encoding.clone()),
            ("--header", self.header.map(|header| if header { "yes" } else { "no" }.into())),
            ("--sheet", self.sheet.clone()),
            ("--count", self.count.clone()),
            ("--keep", list(&self.keep)),
            ("--templates", self.templates.clone()),
            ("--blank", self.blank.map(text::spelling)),
            ("--year", self.year.map(|year| year.to_string())),
            ("--same", list(&self.same)),
            ("--holidays", self.holidays.clone()),
            ("--series-time", self.series_time.clone()),
        ];
        let amendments = (self.exclude.iter().map(|span| ("--exclude", Some(span.clone()))))
            .chain(self.merge.iter().map(|labels| ("--merge", Some(labels.clone()))))
            .chain(self.series.iter().map(|file| ("--series", Some(file.display().to_string()))));
        let mut args = Vec::new();
        for (flag, value) in columns.into_iter().chain(filters).chain(others).chain(amendments) {
            match value {
                Some(value) if value.starts_with('-') => args.push(format!("{flag}={value}")),
                Some(value) => args.extend([flag.into(), value]),
                None => {}
            }
        }
        args.extend(self.keep_case.then(|| "--keep-case".into()));
        args
    }
}
