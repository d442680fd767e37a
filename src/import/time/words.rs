//! The words that occur in written dates.

use super::zone::Offset;

/// In English, German, French, Spanish, Portuguese, Italian and Dutch, without accents. A name that
/// begins one of these, such as Mai or Juni, needs no place of its own.
const MONTHS: [&[&str]; 12] = [
    &["january", "janner", "janvier", "enero", "janeiro", "gennaio", "januari"],
    &["february", "fevrier", "febrero", "fevereiro", "febbraio", "februari"],
    &["march", "maerz", "mrz", "mars", "marzo", "marco", "maart", "mrt"],
    &["april", "avril", "abril", "aprile"],
    &["may", "mayo", "maio", "maggio", "mei"],
    &["june", "juin", "junio", "junho", "giugno"],
    &["july", "juillet", "julio", "julho", "luglio"],
    &["august", "aout", "agosto", "augustus"],
    &["september", "septembre", "septiembre", "setembro", "settembre"],
    &["october", "oktober", "octobre", "octubre", "outubro", "ottobre"],
    &["november", "novembre", "noviembre", "novembro"],
    &["december", "dezember", "decembre", "diciembre", "dezembro", "dicembre"],
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// These count only in full, since `mar` would be a month too.
const OTHER_WEEKDAYS: [[&str; 7]; 6] = [
    ["montag", "dienstag", "mittwoch", "donnerstag", "freitag", "samstag", "sonntag"],
    ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"],
    ["lunes", "martes", "miercoles", "jueves", "viernes", "sabado", "domingo"],
    ["segunda", "terca", "quarta", "quinta", "sexta", "sabado", "domingo"],
    ["lunedi", "martedi", "mercoledi", "giovedi", "venerdi", "sabato", "domenica"],
    ["maandag", "dinsdag", "woensdag", "donderdag", "vrijdag", "zaterdag", "zondag"],
];
const FILLERS: [&str; 13] = ["t", "at", "of", "st", "nd", "rd", "th", "um", "uhr", "er", "à", "de", "om"];
const LONGEST_WORD: usize = 10;

/// The first byte in UTF-8 of the accented letters of these languages.
pub const ACCENTED: u8 = 0xC3;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Word {
    /// From 1.
    Month(u8),
    Weekday,
    Zone(Offset),
    Morning,
    Afternoon,
    Filler,
}

impl Word {
    /// Takes the letters off the front of `text`, and says what they mean in a date.
    pub fn take(text: &mut &[u8]) -> Option<Self> {
        let (written, mut letters, mut length) = (*text, [0; LONGEST_WORD], 0);
        loop {
            let (letter, rest) = match **text {
                [ACCENTED, second, ref rest @ ..] => (without_accent(second)?, rest),
                [letter, ref rest @ ..] if letter.is_ascii_alphabetic() => (letter.to_ascii_lowercase(), rest),
                _ => break,
            };
            *letters.get_mut(length)? = letter;
            (*text, length) = (rest, length + 1);
        }
        let written = &written[..written.len() - text.len()];
        if FILLERS.iter().any(|filler| written.eq_ignore_ascii_case(filler.as_bytes())) {
            return Some(Self::Filler);
        }
        // Portuguese weekdays end in it.
        if let Some((ending, rest)) = text.split_at_checked(6)
            && ending.eq_ignore_ascii_case(b"-feira")
        {
            *text = rest;
        }
        Offset::named(written).map(Self::Zone).or_else(|| Self::spelled(str::from_utf8(&letters[..length]).ok()?))
    }

    fn spelled(word: &str) -> Option<Self> {
        let abbreviates = |name: &&str| word.len() >= 3 && name.starts_with(word);
        let month = || MONTHS.iter().position(|names| names.iter().any(abbreviates));
        let is_weekday = || WEEKDAYS.iter().any(abbreviates) || OTHER_WEEKDAYS.as_flattened().contains(&word);
        match word {
            "am" | "a" => Some(Self::Morning),
            "pm" | "p" => Some(Self::Afternoon),
            // Juin or juillet.
            "jui" => None,
            _ => month().map(|month| Self::Month(month as u8 + 1)).or_else(|| is_weekday().then_some(Self::Weekday)),
        }
    }
}

/// The plain lower-case letter, from the byte after [`ACCENTED`].
fn without_accent(second: u8) -> Option<u8> {
    match second | 0x20 {
        0xA0..=0xA4 => Some(b'a'),
        0xA7 => Some(b'c'),
        0xA8..=0xAA => Some(b'e'),
        0xAC => Some(b'i'),
        0xBB => Some(b'u'),
        _ => None,
    }
}

/// Whether a label is the name of a month or of a day of the week.
pub fn is_calendar_word(label: &str) -> bool {
    let mut rest = label.as_bytes();
    matches!(Word::take(&mut rest), Some(Word::Month(_) | Word::Weekday)) && rest.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_short_form_of_a_month_reads_as_another() {
        for (month, names) in (1..).zip(MONTHS) {
            for short in names.iter().flat_map(|name| (3..=name.len()).map(|length| &name[..length])) {
                let expected = (short != "jui").then_some(Word::Month(month));
                assert_eq!(Word::take(&mut short.as_bytes()), expected, "{short}");
            }
        }
    }
}
