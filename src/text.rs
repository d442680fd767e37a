//! Numbers and durations as people read and type them.

/// A minute in seconds.
pub const MINUTE: f64 = 60.0;
/// An hour in seconds.
pub const HOUR: f64 = 3600.0;
/// A day in seconds.
pub const DAY: f64 = 86_400.0;
/// A week in seconds.
pub const WEEK: f64 = 7.0 * DAY;
/// A year of the mean length in seconds.
pub const YEAR: f64 = 365.2425 * DAY;
/// A Monday's midnight in seconds since 1970, which began on a Thursday.
pub(crate) const MONDAY: f64 = 4.0 * DAY;
/// The short names of the days, from Monday.
pub const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// An option's value as the command line spells it.
pub(crate) fn spelling(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

/// `188,682`
pub fn count(n: usize) -> String {
    let digits = n.to_string();
    let mut text = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 event`, `2,048 events`, `3 entities`
pub fn counted(n: usize, noun: &str) -> String {
    match (n, noun.strip_suffix('y').filter(|stem| !stem.ends_with('a'))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", count(n)),
        _ => format!("{} {noun}s", count(n)),
    }
}

/// A number to `digits` significant digits, though never rounded past its units.
pub fn significant(value: f64, digits: i32) -> String {
    if !value.is_finite() {
        return "–".into();
    }
    let size = value.abs();
    if size == 0.0 {
        return "0".into();
    }
    let sign = if value < 0.0 { "−" } else { "" };
    if !(1e-5..1e12).contains(&size) {
        return format!("{sign}{size:.1e}");
    }
    let decimals = (digits - 1 - size.log10().floor() as i32).max(0) as usize;
    if decimals == 0 {
        return format!("{sign}{}", count(size.round() as usize));
    }
    format!("{sign}{}", format!("{size:.decimals$}").trim_end_matches('0').trim_end_matches('.'))
}

/// A number to three significant digits.
pub fn number(value: f64) -> String {
    significant(value, 3)
}

/// A score, to a fixed number of decimals so that scores line up.
pub fn nats(value: f64) -> String {
    if value.abs() >= 1000.0 { number(value) } else { format!("{value:.3}").replace('-', "−") }
}

/// `6%`, `0.4%`
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        p if p > 0.0 && p < 0.1 => "<0.1%".into(),
        p if (p > 0.0 && p < 0.95) || (p > 99.5 && p < 99.95) => format!("{p:.1}%"),
        p => format!("{p:.0}%"),
    }
}

/// The level of a range: `90%`, `97.5%`
pub fn level(level: f64) -> String {
    format!("{}%", significant(100.0 * level, 4))
}

/// `12 min`, `1.5 h`, `3 days`
pub fn duration(seconds: f64) -> String {
    const UNITS: [(f64, &str, &str); 6] = [
        (YEAR, "year", "years"),
        (DAY, "day", "days"),
        (HOUR, "h", "h"),
        (MINUTE, "min", "min"),
        (1.0, "s", "s"),
        (1e-3, "ms", "ms"),
    ];
    if seconds == 0.0 {
        return "0 s".into();
    }
    let (size, one, many) = UNITS.into_iter().find(|unit| seconds >= unit.0 * 0.995).unwrap_or((1e-6, "µs", "µs"));
    let amount = significant(seconds / size, 2);
    format!("{amount} {}", if amount == "1" { one } else { many })
}

/// Reads `90`, `5m`, `1.5 h` or `7d` as seconds. A bare number is taken as it is.
pub fn parse_duration(text: &str) -> Result<f64, String> {
    let lower = text.trim().to_lowercase();
    let amount = lower.trim_end_matches(char::is_alphabetic);
    let unit = match &lower[amount.len()..] {
        "ms" => Some(1e-3),
        "" | "s" | "sec" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "minute" | "minutes" => Some(MINUTE),
        "h" | "hour" | "hours" => Some(HOUR),
        "d" | "day" | "days" => Some(DAY),
        "w" | "week" | "weeks" => Some(WEEK),
        "y" | "year" | "years" => Some(YEAR),
        _ => None,
    };
    unit.zip(amount.trim().parse::<f64>().ok())
        .map(|(unit, amount)| unit * amount)
        .filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
        .ok_or_else(|| format!("\"{text}\" is not a duration. Write it like 30s, 5m, 1h or 7d"))
}

/// A cell's value if its decimal mark is a point, and if it is a comma.
#[inline]
pub(crate) fn number_readings(cell: &[u8]) -> [Option<f64>; 2] {
    let cell = cell.trim_ascii();
    if (1..=18).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit) {
        return [Some(cell.iter().fold(0u64, |value, digit| value * 10 + u64::from(digit - b'0')) as f64); 2];
    }
    str::from_utf8(cell).map_or([None; 2], |text| [with_marks(text, '.', ','), with_marks(text, ',', '.')])
}

/// The ASCII for a full-width character, as East Asian keyboards type them.
fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((c as u32 - '！' as u32) as u8 + b'!') } else { c }
}

/// Thousands may be grouped by `group`, by spaces or by apostrophes, but only in threes.
fn with_marks(text: &str, decimal: char, group: char) -> Option<f64> {
    let mut plain = [0; 64];
    let (mut length, mut run, mut grouped, mut in_whole_part) = (0, 0, false, true);
    for c in text.chars().map(narrow) {
        let byte = match c {
            '0'..='9' => {
                run += 1;
                c as u8
            }

            _ if c == group || matches!(c, ' ' | '\u{A0}' | '\u{202F}' | '\'' | '’') => {
                let in_threes = if grouped { run == 3 } else { (1..=3).contains(&run) && plain[length - run] != b'0' };
                (in_whole_part && in_threes).then_some(())?;
                (run, grouped) = (0, true);
                continue;
            }
            _ if c == decimal || c == 'e' || c == 'E' => {
                (!in_whole_part || !grouped || run == 3).then_some(())?;
                in_whole_part = false;
                if c == decimal { b'.' } else { b'e' }
            }
            '-' | '−' => b'-',
            '+' => b'+',
            _ => return None,
        };
        run = if byte.is_ascii_digit() { run } else { 0 };
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    (!in_whole_part || !grouped || run == 3).then_some(())?;
    str::from_utf8(&plain[..length]).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether digits are a name and no amount: a code such as `00501`, or an id too long for a float.
pub(crate) fn is_code(cell: &str) -> bool {
    matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..])
        || cell.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count() > 15
}

/// Whether a cell is what tables write for a missing number.
pub(crate) fn is_missing(cell: &str) -> bool {
    const MISSING: [&str; 10] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?"];
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell))
}

/// Where `wanted` is among `names`: as spelled or, failing that, in any letter case.
pub(crate) fn position<'a>(mut names: impl Iterator<Item = &'a String> + Clone, wanted: &str) -> Option<usize> {
    let folded = wanted.trim().to_lowercase();
    names.clone().position(|name| name == wanted).or_else(|| names.position(|name| name.to_lowercase() == folded))
}

/// At most `most` characters on one line, with an ellipsis where the text was cut.
pub fn shortened(text: &str, most: usize) -> String {
    let one_line = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    if text.chars().count() <= most {
        return one_line.collect();
    }
    let kept: String = one_line.take(most.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end())
}

/// `line 7`, or `line 7 of march.csv`
pub(crate) fn place(line: u32, file: Option<&str>) -> String {
    file.map_or_else(|| format!("line {line}"), |file| format!("line {line} of {file}"))
}

/// Text from the user's file, safe to put in a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 60))
}

/// `"a", "b" and "c"`, with a count in place of the end of a long list.
pub fn listed<T: AsRef<str>>(items: &[T]) -> String {
    const MOST: usize = 40;
    let mut shown: Vec<String> = items.iter().take(MOST).map(|item| quoted(item.as_ref())).collect();
    if items.len() > MOST {
        shown.push(format!("{} more", count(items.len() - MOST)));
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_naturally() {
        assert_eq!(count(1_234_567), "1,234,567");
        assert_eq!(counted(2, "entity"), "2 entities");
        assert_eq!(counted(2, "day"), "2 days");
        assert_eq!(number(-57_593.2), "−57,593");
        assert_eq!(number(0.012_34), "0.0123");
        assert_eq!(number(99.99), "100");
        assert_eq!(number(f64::NAN), "–");
        assert_eq!([percent(0.004), percent(0.061), percent(1.0)], ["0.4%", "6%", "100%"]);
        assert_eq!([duration(720.0), duration(DAY), duration(5400.0)], ["12 min", "1 day", "1.5 h"]);
        assert_eq!(shortened("Vehicle\naccident", 9), "Vehicle…");
    }

    #[test]
    fn durations_parse_or_say_how_to_write_them() {
        assert_eq!(parse_duration("5m"), Ok(300.0));
        assert_eq!(parse_duration(" 1.5 H "), Ok(5400.0));
        assert_eq!(parse_duration("1e-2"), Ok(0.01));
        for bad in ["", "-1h", "inf", "nan", "soon", "3 fortnights"] {
            assert!(parse_duration(bad).unwrap_err().contains("30s, 5m"), "{bad}");
        }
    }
}
