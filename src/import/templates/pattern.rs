//! A template as the miner holds it, and as its label.

use super::tokens::{Kind, Tokens, VALUE, WILDCARD};

/// Words that say that something went wrong. No wildcard stands for one, so that `Job failed` is never `Job <*>`.
pub fn is_fault(word: &str) -> bool {
    matches!(
        word,
        "fail"
            | "failed"
            | "failure"
            | "error"
            | "fatal"
            | "critical"
            | "denied"
            | "refused"
            | "rejected"
            | "timeout"
            | "aborted"
            | "crashed"
            | "killed"
            | "down"
            | "not"
    )
}

#[derive(Debug, Clone)]
pub struct Pattern {
    pub slots: Vec<Slot>,
    /// The punctuation after the last slot.
    end: String,
}

#[derive(Debug, Clone)]
pub struct Slot {
    pub kind: Kind,
    /// As in [`Tokens::key`].
    pub key: String,
    /// The punctuation before it.
    gap: String,
    written: String,
}

impl Slot {
    /// `started`, `stopping` and `RUNNING` are more often a program's own words than its parameters.
    pub fn says_what_happened(&self) -> bool {
        let is_verb = self.key.len() > 5 && (self.key.ends_with("ed") || self.key.ends_with("ing"));
        self.kind == Kind::Word
            && (is_verb || self.written.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'))
    }
}

impl Pattern {
    /// `tokens` are those of `message`.
    pub fn new(message: &str, tokens: &Tokens) -> Self {
        let mut slots = Vec::new();
        let mut end = 0;
        let mut closers = String::new();
        for (token, key) in tokens.tokens.iter().zip(tokens.key.split(' ')) {
            let text = &message[token.bytes.clone()];
            let gap = balanced(&message[end..token.bytes.start], &mut closers);
            let mut written = text.to_owned();
            if token.kind == Kind::Value {
                let (unclosed, unopened) = loose_brackets(text);
                closers = unclosed;
                written = format!("{VALUE}{unopened}");
            }
            slots.push(Slot { kind: token.kind, key: key.into(), gap, written });
            end = token.bytes.end;
        }
        Self { slots, end: balanced(&message[end..tokens.end], &mut closers) }
    }

    /// The same with wildcards at some places.
    pub fn with_wildcards(&self, places: &[usize]) -> Self {
        let mut pattern = self.clone();
        for &place in places {
            let slot = &mut pattern.slots[place];
            (slot.kind, slot.key, slot.written) = (Kind::Wildcard, WILDCARD.into(), WILDCARD.into());
        }
        pattern
    }

    /// The keys that a message is matched against. A wildcard takes in the values beside it.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.places().map(|place| self.slots[place].key.as_str())
    }

    /// As [`Tokens::key`].
    pub fn key(&self) -> String {
        self.keys().flat_map(|key| [key, " "]).collect()
    }

    /// The slots that have [`Self::keys`].
    pub fn places(&self) -> impl Iterator<Item = usize> {
        let is = |place: usize, kind| self.slots.get(place).is_some_and(|slot| slot.kind == kind);
        (0..self.slots.len()).filter(move |&place| {
            !is(place, Kind::Value) || !(is(place.wrapping_sub(1), Kind::Wildcard) || is(place + 1, Kind::Wildcard))
        })
    }

    pub fn has_wildcard(&self) -> bool {
        self.slots.iter().any(|slot| slot.kind == Kind::Wildcard)
    }

    /// Reading a label gives its pattern back, so a project's labels are all that it needs to store.
    pub fn label(&self) -> String {
        let label: String =
            self.slots.iter().flat_map(|slot| [&slot.gap[..], &slot.written]).chain([&self.end[..]]).collect();
        let mut tokens = Tokens::default();
        tokens.read(&label);
        if Self::new(&label, &tokens).keys().eq(self.keys()) {
            return label.trim().into();
        }
        // Beside a mask, punctuation may mean something else: `7 ms'x'` has a word, and `<#>'x'` a value in quotes.
        let words: Vec<&str> = self.slots.iter().map(|slot| &slot.written[..]).chain([self.end.trim()]).collect();
        words.join(" ").trim().into()
    }
}

/// The brackets that a value opens and does not close, as `7 (8` does, and those that it closes and did not open.
fn loose_brackets(value: &str) -> (String, String) {
    let (mut unclosed, mut unopened) = (String::new(), String::new());
    for c in value.chars() {
        match "([{<".find(c) {
            Some(pair) => unclosed.push_str(&")]}>"[pair..=pair]),
            None if unclosed.ends_with(c) => _ = unclosed.pop(),
            None if ")]}\"".contains(c) => unopened.push(c),
            None => {}
        }
    }
    (unclosed, unopened)
}

/// Punctuation with single spaces, and without the brackets that close those within a value.
fn balanced(gap: &str, closers: &mut String) -> String {
    let mut text = String::new();
    for c in gap.chars().map(|c| if c.is_ascii_control() { ' ' } else { c }) {
        match closers.find(c) {
            Some(at) => _ = closers.remove(at),
            None if c == ' ' && text.ends_with(' ') => {}
            None => text.push(c),
        }
    }
    if text.is_empty() && !gap.is_empty() { " ".into() } else { text }
}
