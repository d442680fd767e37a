//! Two modes that draw on one set of entities, such as senders and receivers.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::invalid;
use super::merges::{mode_named, mode_names};
use crate::error::Result;
use crate::events::EventLog;
use crate::import::guess::Name;
use crate::import::{ReadOptions, labels};
use crate::message::{Setting, phrase};
use crate::note::{Note, NoteKind};
use crate::text::{self, quoted};

/// Fewer shared labels may be a scale that two columns use, such as low, medium and high.
const MIN_SHARED: usize = 6;
/// Of a mode or a log that is larger, an even sample of this size decides.
const SAMPLE: usize = 20_000;
/// Words that name an entity's two roles.
const ROLES: [[&str; 2]; 2] = [
    [
        "from sender source src origin orig start pickup caller payer",
        "to receiver recipient target destination dest dst end dropoff callee payee",
    ],
    ["home", "away"],
];

/// Pairs the modes that [`ReadOptions::same`] names or, if it is empty, any two that share most labels.
pub fn pair_modes(log: &mut EventLog, options: &ReadOptions) -> Result<Option<Note>> {
    let pair = match &options.same[..] {
        [] => guess(log, options.keep_case),
        [word] if word.trim().eq_ignore_ascii_case("none") => None,
        names => Some(named(log, names)?),
    };
    let Some(pair) = pair else { return Ok(None) };
    log.same = Some(pair);
    let shared = spell_alike(log, pair, options.keep_case);
    let [first, second] = pair.map(|mode| quoted(&log.modes[mode].name));
    Ok(if options.same.is_empty() {
        let labels = text::counted(shared, "label");
        let statement = format!("Took {first} and {second} for two roles of one set of entities: they share {labels}.");
        let remedy = phrase!["If they are not, give ", Setting::Same.to("none"), "."];
        Some(Note::new(NoteKind::GuessedColumns, statement).with_remedy(remedy))
    } else {
        let statement = format!("{first} and {second} share no label, so pairing them changes nothing.");
        (shared == 0).then(|| Note::new(NoteKind::Caution, statement))
    })
}

fn named(log: &EventLog, names: &[String]) -> Result<[usize; 2]> {
    // The command line splits at every comma, even inside a name.
    let mode = |parts: &[String]| mode_named(log, &parts.join(","));
    let pairs = (1..names.len()).filter_map(|split| Some([mode(&names[..split])?, mode(&names[split..])?]));
    pairs.into_iter().find(|pair| pair[0] != pair[1]).ok_or_else(|| {
        invalid(format!("{} does not name two different modes.", quoted(&names.join(",")))).with_remedy(phrase![
            format!("The modes are {}. Name two of them", mode_names(log)),
            Setting::Same.aside(),
            ", or choose other modes",
            Setting::Modes.aside(),
            "."
        ])
    })
}

/// Writes the second mode's labels as the first spells them, and counts those that they share.
fn spell_alike(log: &mut EventLog, pair: [usize; 2], keep_case: bool) -> usize {
    let column = log.column_of(pair[1]);
    let [first, second] = log.modes.get_disjoint_mut(pair).expect("two different modes");
    let spellings: HashMap<_, _> = first.labels.iter().map(|label| (labels::key(label, keep_case), label)).collect();
    log.rows.columns[column]
        .respell(|label| spellings.get(&labels::key(label, keep_case)).map_or(label, |spelling| spelling).clone());
    let shared = second
        .labels
        .iter_mut()
        .filter_map(|label| spellings.get(&labels::key(label, keep_case)).map(|spelling| label.clone_from(spelling)));
    shared.count()
}

fn guess(log: &EventLog, keep_case: bool) -> Option<[usize; 2]> {
    let order = &log.display_order;
    let pairs = (0..order.len()).flat_map(|first| order[first + 1..].iter().map(move |&second| [order[first], second]));
    let scored = pairs.filter_map(|pair| Some((pair, likeness(log, pair, keep_case)?)));
    scored.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(pair, _)| pair)
}

/// The share of the smaller mode's labels that the larger has too, if the two seem to be one set.
fn likeness<'a>(log: &'a EventLog, pair: [usize; 2], keep_case: bool) -> Option<f64> {
    let mut by_size = pair;
    by_size.sort_by_key(|&mode| log.modes[mode].labels.len());
    let [smaller, larger] = by_size.map(|mode| &log.modes[mode].labels);
    let sample = (0..smaller.len() as u32).step_by(smaller.len().div_ceil(SAMPLE));
    // Folding the case of a million labels would slow down every read.
    let key =
        |label: &'a String| if larger.len() > SAMPLE { Cow::from(label) } else { labels::key(label, keep_case).into() };
    let keys: HashMap<Cow<str>, u32> = sample.map(|id| (key(&smaller[id as usize]), id)).collect();
    let in_smaller = |(label, id)| Some((*keys.get(&key(label))?, id));
    let twins: HashMap<u32, u32> = larger.iter().zip(0..).filter_map(in_smaller).collect();
    let share = twins.len() as f64 / keys.len() as f64;
    if share <= 0.5 || twins.len() < 2 {
        return None;
    }
    let names = pair.map(|mode| Name::new(&log.modes[mode].name));
    let are_roles = |[one, other]: [&str; 2]| (0..2).any(|first| names[first].has(one) && names[1 - first].has(other));
    let is_number = |&id: &u32| !smaller[id as usize].chars().any(char::is_alphabetic);
    let are_alike_in_size = share * smaller.len() as f64 > 0.25 * larger.len() as f64;
    // Users 1 to 900 and items 1 to 400 share their labels by accident, so numbers need more evidence.
    let are_names = 2 * twins.keys().filter(|id| is_number(id)).count() < twins.len() && are_alike_in_size;
    let is_one_set = ROLES.into_iter().any(are_roles)
        || (twins.len() >= MIN_SHARED && (are_names || is_reciprocal(log, by_size, &twins)));
    is_one_set.then_some(share)
}

/// Whether pairs come back reversed far more often than pairs that are put together at random.
/// `twins` gives an entity of the first mode its number in the second.
fn is_reciprocal(log: &EventLog, [first, second]: [usize; 2], twins: &HashMap<u32, u32>) -> bool {
    let shared: HashSet<u32> = twins.values().copied().collect();
    let entries = (0..log.entries().len() as u32).map(|entry| log.entries().get(entry));
    let pairs = entries.filter_map(|entities| Some((*twins.get(&entities[first])?, entities[second])));
    let pairs: Vec<(u32, u32)> = pairs.filter(|(from, to)| from != to && shared.contains(to)).collect();
    let seen: HashSet<(u32, u32)> = pairs.iter().copied().collect();
    let reversed = |shift: usize| {
        let sample = (0..pairs.len()).step_by(pairs.len().div_ceil(SAMPLE).max(1));
        sample.filter(|&pair| seen.contains(&(pairs[(pair + shift) % pairs.len()].1, pairs[pair].0))).count()
    };
    reversed(0) > 2 * reversed(pairs.len() / 7).max(reversed(pairs.len() / 101 + 1)) + 20
}
