//! Groups a program's messages by their constant words.
//!
//! A [`Miner`] sees every message once. It masks what looks like a value, and then puts wildcards where many messages
//! differ in nothing but a word. The [`Templates`] that it finds give each message its label.

mod generalise;
mod matcher;
mod pattern;
#[cfg(test)]
mod tests;
mod tokens;

use foldhash::HashSet;

use self::generalise::generalise;
use self::matcher::{Matcher, behind};
use self::pattern::Pattern;
use self::tokens::Tokens;

/// The name of the column of templates.
pub const COLUMN: &str = "template";
/// The label of the messages that find no room among [`MAX_TEMPLATES`].
pub const OTHER: &str = "(other messages)";
/// The label of a blank message, whose row is an event like any other.
pub const BLANK: &str = "(no message)";
pub const MAX_TEMPLATES: usize = 10_000;

#[derive(Default)]
pub struct Miner {
    templates: Templates,
    known: Vec<Pattern>,
    /// Those that no known template fits.
    patterns: Vec<Pattern>,
    /// The keys of the patterns that came since they were last generalised.
    waiting: HashSet<String>,
}

#[derive(Default)]
pub struct Templates {
    /// A known template keeps its messages, even where a new one would fit them more closely.
    known: Matcher,
    new: Matcher,
    is_full: bool,
    tokens: Tokens,
}

impl Miner {
    /// `known` are the labels of earlier templates.
    pub fn new(known: &[String]) -> Self {
        let mut miner = Self::default();
        let Templates { known: matcher, tokens, .. } = &mut miner.templates;
        for label in known.iter().filter(|&label| label != OTHER && label != BLANK) {
            tokens.read(label);
            let pattern = Pattern::new(label, tokens);
            matcher.add(&pattern, label.clone());
            miner.known.push(pattern);
        }
        miner
    }

    pub fn add(&mut self, message: &str) {
        if message.is_empty() || self.templates.is_full || self.templates.find(message).is_some() {
            return;
        }
        let tokens = &self.templates.tokens;
        if !self.waiting.contains(&tokens.key) {
            self.waiting.insert(tokens.key.clone());
            self.patterns.push(Pattern::new(message, tokens));
            if self.waiting.len() == MAX_TEMPLATES {
                self.settle();
            }
        }
    }

    pub fn finish(mut self) -> Templates {
        self.settle();
        self.templates
    }

    /// Makes templates of the patterns so far.
    fn settle(&mut self) {
        if self.waiting.is_empty() {
            return;
        }
        self.waiting.clear();
        // The order of the rows must not matter.
        self.patterns.sort_by(|a, b| a.keys().cmp(b.keys()));
        // The known templates are evidence too: a name may come on each night.
        let general = generalise([&self.patterns[..], &self.known].concat());
        let mut new = Matcher::default();
        let known: Vec<&Pattern> = self.known.iter().filter(|pattern| pattern.has_wildcard()).collect();
        let known_keys: HashSet<String> = known.iter().map(|pattern| pattern.key()).collect();
        let is_new = |pattern: &Pattern| pattern.has_wildcard() && !known_keys.contains(&pattern.key());
        let room = MAX_TEMPLATES.saturating_sub(self.known.len());
        let mut kept: Vec<Pattern> =
            general.into_iter().filter(is_new).take(room).map(|pattern| behind(&known, pattern)).collect();
        kept.iter().for_each(|pattern| new.add(pattern, pattern.label()));
        for pattern in self.patterns.drain(..).filter(|pattern| new.find(&pattern.key()).is_none()).collect::<Vec<_>>()
        {
            if self.known.len() + kept.len() < MAX_TEMPLATES {
                new.add(&pattern, pattern.label());
                kept.push(pattern);
            } else {
                self.templates.is_full = true;
            }
        }
        self.patterns = kept;
        self.templates.new = new;
    }
}

impl Templates {
    /// Whether some messages found no room.
    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn label(&mut self, message: &str) -> &str {
        if message.is_empty() { BLANK } else { self.find(message).unwrap_or(OTHER) }
    }

    fn find(&mut self, message: &str) -> Option<&str> {
        self.tokens.read(message);
        self.known.find(&self.tokens.key).or_else(|| self.new.find(&self.tokens.key))
    }
}
