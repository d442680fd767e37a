//! The columns that come along without being named: which they are, and which of them a project may store.

use super::guess::Name;
use super::limits::MAX_KEPT;
use super::plan::Plan;
use super::time::Shape;
use crate::events::{Column, Role, Rows};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, quoted};

/// Cells with so many words are sentences.
const SENTENCE_WORDS: usize = 4;
/// Whole numbers that all have one length, of at least so many digits, name things.
const ID_DIGITS: usize = 7;
/// Fewer numbers may rise by chance.
const RISING_ROWS: usize = 20;

/// The columns of a plan's table that it does not name, and a note if they are too many.
pub fn unnamed(plan: &Plan) -> (Vec<usize>, Option<Note>) {
    let layout = &plan.sample.layout;
    let named = [&plan.time[..], &plan.modes, &plan.keep, plan.count.as_slice()].concat();
    // Each export numbers its rows afresh, under a header that is often blank.
    let numbers_the_rows = |column: usize| {
        let profile = &plan.profiles[column];
        let is_nameless = column == 0 && layout.named && profile.name.is("column");
        profile.shape == Shape::Number
            && (is_nameless || profile.name.says_row_number() || profile.name.is("index row"))
    };
    let mut columns: Vec<usize> =
        (0..layout.names.len()).filter(|&column| !named.contains(&column) && !numbers_the_rows(column)).collect();
    // The templates are the last column, and must not be the one too many.
    if columns.len() > MAX_KEPT && plan.templated.is_some_and(|[_, templates]| columns.last() == Some(&templates)) {
        columns[MAX_KEPT - 1..].rotate_right(1);
    }
    let note = columns.get(MAX_KEPT).map(|&first| {
        let statement = format!(
            "Only {MAX_KEPT} columns come along without being named. Left out {}, from {} on.",
            text::counted(columns.len() - MAX_KEPT, "column"),
            quoted(&layout.names[first])
        );
        Note::new(NoteKind::Data, statement).with_remedy(phrase!["To use one, name it in ", Setting::Keep, "."])
    });
    columns.truncate(MAX_KEPT);
    (columns, note)
}

/// What a column of this name is among rows that were read before.
pub fn known_role(known: &Rows, name: &str) -> Option<Role> {
    let name = name.to_lowercase();
    if known.others().iter().any(|column| column.role != Role::Private && column.name.to_lowercase() == name) {
        Some(Role::Carried)
    } else {
        known.files.iter().any(|file| file.columns.contains(&name)).then_some(Role::Private)
    }
}

/// Templates look like free text, but are what a project keeps in place of the messages and their values.
pub fn role_by_templates(plan: &Plan, column: usize) -> Option<Role> {
    let [messages, templates] = plan.templated?;
    if column == templates {
        return Some(Role::Carried);
    }
    (column == messages && plan.profiles[templates].is_template).then_some(Role::Private)
}

/// Labels come back at other times, and ids and free text mostly do not. An empty column may yet hold anything.
pub fn role(column: &Column, times: &[f64]) -> Role {
    let mut first_times = vec![None; column.values.len()];
    let mut comes_back = vec![false; column.values.len()];
    let mut counts = vec![0usize; column.values.len()];
    for (&id, &time) in column.ids.iter().zip(times) {
        comes_back[id as usize] |= *first_times[id as usize].get_or_insert(time) != time;
        counts[id as usize] += 1;
    }
    let filled = || (0..counts.len()).filter(|&id| !text::is_missing(&column.values[id]));
    let rows: usize = filled().map(|id| counts[id]).sum();
    let lone: usize = filled().filter(|&id| !comes_back[id]).map(|id| counts[id]).sum();
    let name = Name::new(&column.name);
    let is_private = match column.numbers() {
        Some(numbers) => 2 * lone > rows && are_ids(&name, column, &numbers),
        None => {
            let is_sentence = |&id: &usize| column.values[id].split(' ').nth(SENTENCE_WORDS - 1).is_some();
            let is_prose = || 2 * filled().filter(is_sentence).count() > filled().count();
            2 * lone >= rows || ((10 * lone > rows || name.says_remark() || name.has("msg")) && is_prose())
        }
    };
    if is_private { Role::Private } else { Role::Carried }
}

/// Whether numbers that seldom come back name things, and do not measure them.
fn are_ids(name: &Name, column: &Column, numbers: &[Option<f64>]) -> bool {
    if name.says_quantity() || name.says_count() || numbers.iter().flatten().any(|number| number.fract() != 0.0) {
        return false;
    }
    let digits = |number: &f64| number.abs().log10() as usize + 1;
    let lengths = numbers.iter().flatten().map(digits);
    let has_one_length = lengths.clone().min().is_some_and(|least| least >= ID_DIGITS && lengths.max() == Some(least));
    // The values are in the order of their first rows.
    let rises = numbers.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let is_serial = column.values.len() >= RISING_ROWS && 10 * rises.max(numbers.len() - 1 - rises) > 9 * numbers.len();
    name.says_id() || has_one_length || is_serial
}

/// Whether a column's name says that its numbers are labels, such as `store_id` or `zip`.
pub fn names_things(column: &str) -> bool {
    let name = Name::new(column);
    name.says_code() && !name.says_quantity() && !name.says_count()
}
