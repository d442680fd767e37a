//! Zones, their abbreviations, and the clock on which instants are shown.

use jiff::Timestamp;
use jiff::tz::{self, TimeZone};

use super::written;
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Setting, phrase};
use crate::text::{DAY, quoted};

/// The name of a zone, and its minutes east of Greenwich unless several zones share it.
pub type Abbreviation = (&'static str, Option<i16>);

/// The American names are those of e-mail dates. A zone that is asked for has the last word.
#[rustfmt::skip]
static ABBREVIATIONS: [Abbreviation; 50] = [
    ("EST", Some(-300)), ("EDT", Some(-240)), ("CST", Some(-360)), ("CDT", Some(-300)), ("MST", Some(-420)),
    ("MDT", Some(-360)), ("PST", Some(-480)), ("PDT", Some(-420)), ("CET", Some(60)), ("CEST", Some(120)),
    ("MEZ", Some(60)), ("MESZ", Some(120)), ("MET", Some(60)), ("MEST", Some(120)), ("WET", Some(0)),
    ("WEST", Some(60)), ("EET", Some(120)), ("EEST", Some(180)), ("MSK", Some(180)), ("AKST", Some(-540)),
    ("AKDT", Some(-480)), ("HST", Some(-600)), ("HDT", Some(-540)), ("NST", Some(-210)), ("NDT", Some(-150)),
    ("ADT", Some(-180)), ("BRT", Some(-180)), ("WAT", Some(60)), ("CAT", Some(120)), ("SAST", Some(120)),
    ("EAT", Some(180)), ("IDT", Some(180)), ("PKT", Some(300)), ("WIB", Some(420)), ("WITA", Some(480)),
    ("WIT", Some(540)), ("HKT", Some(480)), ("SGT", Some(480)), ("JST", Some(540)), ("KST", Some(540)),
    ("AWST", Some(480)), ("ACST", Some(570)), ("ACDT", Some(630)), ("AEST", Some(600)), ("AEDT", Some(660)),
    ("NZST", Some(720)), ("NZDT", Some(780)), ("IST", None), ("BST", None), ("AST", None),
];
/// So many of the first count in lower case too. Among the others are words such as "west" and "cat".
const IN_ANY_CASE: usize = 10;

/// What a cell says of its zone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Offset {
    /// East of Greenwich.
    Seconds(i32),
    Named(&'static Abbreviation),
}

impl Offset {
    pub const UTC: Self = Self::Seconds(0);

    pub fn named(word: &[u8]) -> Option<Self> {
        let is_in_any_case = |name: &str| word.eq_ignore_ascii_case(name.as_bytes());
        if ["Z", "UT", "UTC", "GMT"].into_iter().any(is_in_any_case) {
            return Some(Self::UTC);
        }
        let common = ABBREVIATIONS[..IN_ANY_CASE].iter().find(|(name, _)| is_in_any_case(name));
        common.or_else(|| ABBREVIATIONS.iter().find(|(name, _)| word == name.as_bytes())).map(Self::Named)
    }
}

/// Where instants are shown.
#[derive(Debug, Clone)]
pub enum Zone {
    /// In UTC, since the user named no zone.
    Unset,
    /// On the clock that each cell was written by.
    Written,
    Named(TimeZone),
}

impl Zone {
    pub fn new(name: Option<&str>) -> Result<Self> {
        match name.map(str::trim) {
            None => Ok(Self::Unset),
            Some(name) if name.eq_ignore_ascii_case("written") => Ok(Self::Written),
            Some(name) => zone_named(name).map(Self::Named).ok_or_else(|| {
                Error::of(ErrorKind::InvalidSetting, format!("{} is not a time zone.", quoted(name))).with_remedy(
                    phrase![
                        "Give ",
                        Setting::TimeZone,
                        " a name such as America/New_York, an offset such as +05:30, or the word written."
                    ],
                )
            }),
        }
    }

    /// A wall-clock time at `offset`, on this zone's clock. `None` if the offset's name is in doubt.
    #[inline]
    pub fn show(&self, seconds: f64, offset: Offset) -> Option<f64> {
        let east = match (self, offset) {
            (Self::Written, _) => return Some(seconds),
            (_, Offset::Seconds(east)) => east,
            (_, Offset::Named(&(name, minutes))) => {
                self.offset_called(name, seconds).or(minutes.map(|minutes| 60 * i32::from(minutes)))?
            }
        };
        let utc = seconds - f64::from(east);
        let Self::Named(zone) = self else { return Some(utc) };
        Some(utc + f64::from(zone.to_offset(Timestamp::from_second(utc.floor() as i64).ok()?).seconds()))
    }

    /// Whether an instant is in the hour after this zone's clocks went back, which they show for the second time.
    #[inline]
    pub fn repeats(&self, seconds: f64, offset: Offset) -> Option<bool> {
        let Self::Named(zone) = self else { return None };
        let utc = Self::Unset.show(seconds, offset).or_else(|| {
            let Offset::Named(&(name, _)) = offset else { return None };
            Some(seconds - f64::from(self.offset_called(name, seconds)?))
        })?;
        let at = |utc: f64| Some(zone.to_offset(Timestamp::from_second(utc.floor() as i64).ok()?));
        Some(at(utc - crate::text::HOUR)? > at(utc)?)
    }

    /// The offset that has this name here, in some season near `seconds`.
    pub fn offset_called(&self, name: &str, seconds: f64) -> Option<i32> {
        let Self::Named(zone) = self else { return None };
        [0.0, -120.0, 120.0].into_iter().find_map(|days| {
            let info = zone.to_offset_info(Timestamp::from_second((seconds + days * DAY) as i64).ok()?);
            (info.abbreviation() == name).then(|| info.offset().seconds())
        })
    }

    pub fn name(&self) -> String {
        let Self::Named(zone) = self else { return "UTC".into() };
        zone.iana_name().map_or_else(|| format!("UTC{}", zone.to_offset(Timestamp::UNIX_EPOCH)), String::from)
    }
}

/// A zone by its name in the tz database, its offset or its abbreviation.
pub fn zone_named(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().or_else(|| {
        let east = match written::parse(format!("00:00 {name}").as_bytes())?.offset? {
            Offset::Seconds(east) => east,
            Offset::Named(&(_, minutes)) => 60 * i32::from(minutes?),
        };
        tz::Offset::from_seconds(east).ok().map(TimeZone::fixed)
    })
}
