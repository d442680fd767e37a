//! A fitted model of any kind: a schema, a map and a sum of terms.

use std::any::Any;
use std::sync::Arc;

use super::Factors;
use super::term::{Support, Term};
use crate::error::Result;
use crate::events::{Schema, Tensor, Window};
use crate::progress::Progress;

/// The rate `λ_i(t)` of every entry at every time. Its other questions are in `curve.rs`,
/// `causes.rs` and `score.rs`.
#[derive(Debug, Clone)]
pub(crate) struct FittedModel {
    pub schema: Arc<Schema>,
    /// The map of each mode, which also says how many of the schema's entities the model knows.
    pub factors: Arc<[Factors]>,
    support: Support,
    terms: Vec<Arc<dyn Term>>,
}

impl FittedModel {
    /// A model with no terms yet.
    pub fn new(schema: Arc<Schema>, factors: Arc<[Factors]>, support: Support) -> Self {
        Self { schema, factors, support, terms: Vec::new() }
    }

    pub fn with(self, term: impl Term) -> Self {
        self.with_shared(Arc::new(term))
    }

    pub fn with_shared(mut self, term: Arc<dyn Term>) -> Self {
        self.terms.push(term);
        self
    }

    /// The same model with `term` in the place of the one of its kind.
    pub(super) fn with_replaced<T: Term>(&self, term: T) -> Self {
        let term: Arc<dyn Term> = Arc::new(term);
        let terms = self.terms.iter().map(|own| if (&**own as &dyn Any).is::<T>() { &term } else { own });
        Self { terms: terms.cloned().collect(), ..self.clone() }
    }

    pub fn terms(&self) -> impl Iterator<Item = &dyn Term> {
        self.terms.iter().map(|term| &**term)
    }

    /// Its term of one kind, if it has one.
    pub(super) fn term<T: Term>(&self) -> Option<&T> {
        self.terms().find_map(|term| (term as &dyn Any).downcast_ref())
    }

    /// The number of entities that it knows in each mode.
    pub fn sizes(&self) -> Vec<usize> {
        self.factors.iter().map(Factors::entities).collect()
    }

    /// The entries that it was trained to explain. The paper's models never see an empty one.
    pub fn support(&self) -> &Support {
        &self.support
    }

    /// The decay time of each delay scale, term after term.
    pub fn decay_times(&self) -> Vec<f64> {
        self.terms().flat_map(Term::decay_times).copied().collect()
    }

    pub fn has_follow_ups(&self) -> bool {
        self.terms().any(|term| !term.decay_times().is_empty())
    }

    /// The longest that an event's influence can last, where a term limits it.
    pub fn window(&self) -> Option<Window> {
        self.terms().filter_map(Term::window).max_by(|a, b| a.length.total_cmp(&b.length))
    }

    /// How many earlier events a rate can depend on.
    pub fn history_length(&self) -> usize {
        self.terms().map(Term::history_length).max().unwrap_or(0)
    }

    /// The expected events of each of `entries` over a period.
    pub fn expected_by_entry(
        &self,
        events: &Tensor,
        entries: &[u32],
        period: [f64; 2],
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        sum_by_entry(self.terms(), events, entries, period, progress)
    }

    /// The background rate of each of `entries`, on average over the period of `events`.
    pub fn mean_backgrounds(&self, events: &Tensor, entries: &[u32], progress: &Progress) -> Result<Vec<f64>> {
        let background = self.terms().filter(|term| term.decay_times().is_empty());
        let expected = sum_by_entry(background, events, entries, [events.start(), events.end()], progress)?;
        Ok(expected.iter().map(|count| count / events.observed_span()).collect())
    }
}

fn sum_by_entry<'a>(
    terms: impl Iterator<Item = &'a dyn Term>,
    events: &Tensor,
    entries: &[u32],
    period: [f64; 2],
    progress: &Progress,
) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; entries.len()];
    for term in terms {
        for part in events.schema.observed(period) {
            let expected = term.expected_by_entry(events, entries, part, progress)?;
            sums.iter_mut().zip(expected).for_each(|(sum, count)| *sum += count);
        }
    }
    Ok(sums)
}
