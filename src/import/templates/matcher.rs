//! Finds the template that a message fits.

use foldhash::HashMap;

use super::pattern::{Pattern, is_fault};
use super::tokens::{VALUE, WILDCARD};

/// Patterns that are nearly all wildcards could otherwise be tried in very many ways.
const MAX_STEPS: usize = 500;

#[derive(Default)]
pub struct Matcher {
    /// The labels of the patterns without a wildcard, by their keys.
    exact: HashMap<String, String>,
    /// The others, as a trie.
    root: Node,
}

#[derive(Default)]
struct Node {
    children: HashMap<String, Node>,
    wildcard: Option<Box<Node>>,
    label: Option<String>,
}

impl Matcher {
    /// Of two labels for one pattern, the first stands.
    pub fn add(&mut self, pattern: &Pattern, label: String) {
        if !pattern.has_wildcard() {
            self.exact.entry(pattern.key()).or_insert(label);
            return;
        }
        let last = pattern.keys().fold(&mut self.root, |node, key| match key {
            WILDCARD => node.wildcard.get_or_insert_default(),
            _ => node.children.entry(key.into()).or_default(),
        });
        last.label.get_or_insert(label);
    }

    /// The label for a message's key. From left to right, a constant word goes before a wildcard.
    pub fn find(&self, key: &str) -> Option<&str> {
        self.exact.get(key).map(String::as_str).or_else(|| self.root.find(key, &mut 0))
    }
}

impl Node {
    fn find(&self, key: &str, steps: &mut usize) -> Option<&str> {
        *steps += 1;
        let Some((first, rest)) = split_first(key).filter(|_| *steps < MAX_STEPS) else {
            return self.label.as_deref().filter(|_| key.is_empty());
        };
        if let Some(label) = self.children.get(first).and_then(|child| child.find(rest, steps)) {
            return Some(label);
        }
        let next = self.wildcard.as_ref()?;
        let mut rest = key;
        let mut words = 0;
        while let Some((token, after)) = split_first(rest) {
            words += usize::from(token != VALUE);
            if words > 1 || is_fault(token) {
                break;
            } else if let Some(label) = next.find(after, steps) {
                return Some(label);
            }
            rest = after;
        }
        None
    }
}

/// Widens a new pattern until the `known` ones go before it wherever both fit. Once it is known itself, it would
/// otherwise take over some of their messages, and a row that comes again would not be recognised.
pub fn behind(known: &[&Pattern], mut pattern: Pattern) -> Pattern {
    while let Some(place) = known.iter().find_map(|other| goes_first_at(&pattern, other)) {
        pattern = pattern.with_wildcards(&[place]);
    }
    pattern
}

/// If a message can fit both patterns, the place of the constant word by which the first wins it.
fn goes_first_at(pattern: &Pattern, other: &Pattern) -> Option<usize> {
    let pairs = || pattern.places().zip(pattern.keys().zip(other.keys())).filter(|(_, (ours, theirs))| ours != theirs);
    let agree = |ours, theirs| (ours == WILDCARD && !is_fault(theirs)) || (theirs == WILDCARD && !is_fault(ours));
    let overlap =
        pairs().all(|(_, (ours, theirs))| agree(ours, theirs)) && pattern.keys().count() == other.keys().count();
    pairs().next().filter(|&(_, (_, theirs))| overlap && theirs == WILDCARD).map(|(place, _)| place)
}

/// Words are too short for a vectorised search to pay.
fn split_first(key: &str) -> Option<(&str, &str)> {
    let end = key.bytes().position(|byte| byte == b' ')?;
    Some((&key[..end], &key[end + 1..]))
}
