//! Finds the places where a word is a parameter: many messages differ there, and nowhere else.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::pattern::{Pattern, Slot, is_fault};
use super::tokens::Kind;

/// The different words that make a parameter of a place after `name=`. Two are more often the states of a flag.
const MIN_ARGUMENTS: usize = 3;
/// The same for any other place, if the message has enough constant words.
const MIN_WORDS: usize = 5;
const ENOUGH_CONSTANTS: usize = 3;
/// The same in a shorter message, or for words that may be the program's own.
const MIN_WORDS_ANYWHERE: usize = 12;
/// Each round can find one more parameter in a message.
const MAX_ROUNDS: usize = 4;

/// Replaces patterns that differ only in their parameters with one that has wildcards there.
pub fn generalise(mut patterns: Vec<Pattern>) -> Vec<Pattern> {
    // Parameters that vary together are never the only difference. They follow `name=`, or occur nowhere else.
    merge(&mut patterns, |pattern| {
        vec![open_places(pattern).filter(|&place| pattern.slots[place].kind != Kind::Word).collect()]
    });
    let rare = rare_words(&patterns);
    merge(&mut patterns, |pattern| {
        let is_rare = |&place: &usize| rare.contains(&hash(&pattern.slots[place].key));
        let places: Vec<usize> = open_places(pattern).filter(is_rare).collect();
        if places.len() <= constants(pattern, &places) { vec![places] } else { Vec::new() }
    });
    for _ in 0..MAX_ROUNDS {
        if !merge(&mut patterns, |pattern| open_places(pattern).map(|place| vec![place]).collect()) {
            break;
        }
    }
    patterns
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The places that may become wildcards.
fn open_places(pattern: &Pattern) -> impl Iterator<Item = usize> {
    pattern.places().filter(|&place| !is_fault(&pattern.slots[place].key))
}

/// The number of words outside `places`.
fn constants(pattern: &Pattern, places: &[usize]) -> usize {
    let is_constant =
        |place: &usize| matches!(pattern.slots[*place].kind, Kind::Word | Kind::Argument) && !places.contains(place);
    (0..pattern.slots.len()).filter(is_constant).count()
}

/// The hashes of the words that hardly more than one pattern has.
fn rare_words(patterns: &[Pattern]) -> HashSet<u64> {
    let mut counts: HashMap<u64, usize> = HashMap::default();
    patterns.iter().flat_map(Pattern::keys).for_each(|key| *counts.entry(hash(key)).or_default() += 1);
    counts.into_iter().filter(|&(_, count)| count < MIN_WORDS).map(|(word, _)| word).collect()
}

/// Groups the patterns that are equal outside some places, and merges those that vary enough within them.
/// `choices` gives the sets of places to try for a pattern. Says whether any were merged.
fn merge(patterns: &mut Vec<Pattern>, choices: impl Fn(&Pattern) -> Vec<Vec<usize>>) -> bool {
    let mut trials: Vec<(u64, usize, Vec<usize>)> = Vec::new();
    for (number, pattern) in patterns.iter().enumerate() {
        let keys: Vec<(usize, u64)> = pattern.places().map(|place| (place, hash(&pattern.slots[place].key))).collect();
        for places in choices(pattern).into_iter().filter(|places| !places.is_empty()) {
            let mut rest = FixedState::default().build_hasher();
            keys.iter().for_each(|(place, key)| rest.write_u64(if places.contains(place) { 0 } else { *key }));
            trials.push((rest.finish(), number, places));
        }
    }
    trials.sort_unstable_by_key(|&(rest, number, _)| (rest, number));
    let mut groups: Vec<_> = trials.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1).collect();
    groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0].1, &group[0].2));
    let mut is_merged = vec![false; patterns.len()];
    for group in groups {
        let members: Vec<_> = group.iter().filter(|trial| !is_merged[trial.1]).collect();
        let Some((_, first, first_places)) = members.first() else { continue };
        let constants = constants(&patterns[*first], first_places);
        let varies = |&nth: &usize| {
            let slots =
                members.iter().filter_map(|(_, number, places)| Some(&patterns[*number].slots[*places.get(nth)?]));
            is_parameter(slots, constants)
        };
        let varying: Vec<usize> = (0..first_places.len()).filter(varies).collect();
        for (_, number, places) in members.into_iter().filter(|_| !varying.is_empty()) {
            let places: Vec<usize> = varying.iter().filter_map(|&nth| places.get(nth).copied()).collect();
            patterns[*number] = patterns[*number].with_wildcards(&places);
            is_merged[*number] = true;
        }
    }
    let mut seen = HashSet::default();
    patterns.retain(|pattern| seen.insert(pattern.key()));
    is_merged.contains(&true)
}

/// Whether the slots that like messages have at one place make it a parameter.
fn is_parameter<'a>(slots: impl Iterator<Item = &'a Slot>, constants: usize) -> bool {
    let (mut words, mut names) = (HashSet::default(), HashSet::default());
    let (mut has_value, mut has_wildcard, mut are_arguments) = (false, false, true);
    for slot in slots {
        has_value |= slot.kind == Kind::Value;
        has_wildcard |= slot.kind == Kind::Wildcard;
        are_arguments &= slot.kind != Kind::Word;
        if matches!(slot.kind, Kind::Word | Kind::Argument) {
            words.insert(&slot.key);
            names.extend((!slot.says_what_happened()).then_some(&slot.key));
        }
    }
    let needed = match constants {
        0 => return false,
        _ if has_wildcard => usize::from(!has_value),
        _ if has_value && (are_arguments || constants >= ENOUGH_CONSTANTS) => 1,
        _ if are_arguments => MIN_ARGUMENTS,
        ENOUGH_CONSTANTS.. => MIN_WORDS,
        _ => MIN_WORDS_ANYWHERE,
    };
    names.len() >= needed || words.len() >= MIN_WORDS_ANYWHERE
}
