//! The rate of any labels at any time, with the modes that are left blank summed over.

use foldhash::HashMap;
use rayon::prelude::*;

use super::counts::{FadingCounts, Labels, ModeSet, Table};
use super::ladder::{ByScale, SCALES};
use super::map::MapTerms;
use super::pending::Pending;
use super::reading::{KeyReading, Reading, SHARES};
use super::walk::Walk;
use super::weights::Weights;
use super::{Memory, recalled_events};
use crate::error::Result;
use crate::events::{MAX_MODES, Selection, Tensor};
use crate::model::FittedModel;
use crate::progress::Progress;

/// An entity of each mode, or `None` for all. One that the events lack stands for a label not seen before.
pub(crate) type Pattern = Vec<Option<u32>>;

/// A model time and a pattern.
pub(crate) type Question = (f64, Pattern);

impl FittedModel {
    /// The answer to each question from the `events` strictly before it. `None` for the paper's models.
    pub fn rates_ahead(
        &self,
        memory: &Memory,
        events: &Tensor,
        questions: &[Question],
        progress: &Progress,
    ) -> Result<Option<Vec<f64>>> {
        let Some(map) = MapTerms::of(self, events, memory.paced_until) else { return Ok(None) };
        // A time on the edge of two cells of the rhythm belongs to the later one, whatever the rounding.
        let nudge = 1e-3 * events.scale.resolution.min(1.0);
        let (remembered, from_map) = rayon::join(
            || remembered(memory, &map, events, questions, progress),
            || from_map(self, &map, events, questions, nudge, progress),
        );
        let rate = |((&(time, _), remembered), from_map): ((&Question, f64), [f64; 2])| {
            let [background, follow_ups] = memory.map_weights(time);
            map.pace.at(time + nudge) * remembered + background * from_map[0] + follow_ups * from_map[1]
        };
        Ok(Some(questions.iter().zip(remembered?).zip(from_map?).map(rate).collect()))
    }
}

/// The entries that agree with a pattern.
pub(crate) fn selection_of(pattern: &[Option<u32>]) -> Selection {
    let given = pattern.iter().enumerate().filter_map(|(mode, entity)| Some((mode, (*entity)?)));
    given.fold(Selection::all(pattern.len()), |all, (mode, entity)| all.with(mode, &[entity]))
}

/// Answers the questions of each pattern together, which `answer` is given with their times.
pub(crate) fn by_pattern<T: Send + Default + Clone>(
    questions: &[Question],
    answer: impl Fn(&Pattern, &[f64]) -> Result<Vec<T>> + Sync,
) -> Result<Vec<T>> {
    let mut order: Vec<usize> = (0..questions.len()).collect();
    order.sort_by_key(|&place| &questions[place].1);
    let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| questions[a].1 == questions[b].1).collect();
    let of_group = |group: &&[usize]| {
        answer(&questions[group[0]].1, &group.iter().map(|&place| questions[place].0).collect::<Vec<_>>())
    };
    let sorted = groups.par_iter().map(of_group).collect::<Result<Vec<_>>>()?;
    let mut answers = vec![T::default(); questions.len()];
    order.iter().zip(sorted.into_iter().flatten()).for_each(|(&place, answer)| answers[place] = answer);
    Ok(answers)
}

fn from_map(
    model: &FittedModel,
    map: &MapTerms,
    events: &Tensor,
    questions: &[Question],
    nudge: f64,
    progress: &Progress,
) -> Result<Vec<[f64; 2]>> {
    let known = events.known_to(&map.sizes);
    by_pattern(questions, |pattern, times| {
        if pattern.iter().zip(&map.sizes).any(|(entity, &size)| entity.is_some_and(|entity| entity as usize >= size)) {
            return Ok(vec![[0.0; 2]; times.len()]);
        }
        let background = map.background(&known, &selection_of(pattern), progress)?;
        let rates = |&time: &f64| match map.pace.at(time + nudge) > 0.0 {
            true => [background.at(time + nudge), model.follow_up_rate(&known, time, pattern)],
            false => [0.0; 2],
        };
        Ok(times.iter().map(rates).collect())
    })
}

/// Memory's part of each answer, in paced time.
fn remembered(
    memory: &Memory,
    map: &MapTerms,
    events: &Tensor,
    questions: &[Question],
    progress: &Progress,
) -> Result<Vec<f64>> {
    let mut order: Vec<usize> = (0..questions.len()).collect();
    order.sort_by(|&a, &b| questions[a].0.total_cmp(&questions[b].0));
    let recalled = recalled_events(events.times().partition_point(|&time| time <= memory.paced_until));
    let block = |&place: &usize| events.times().partition_point(|&other| other < questions[place].0) / recalled;
    let mut rates = vec![0.0; questions.len()];
    // Fixed blocks of events, so that an answer does not depend on the other questions.
    for order in order.chunk_by(|a, b| block(a) == block(b)) {
        let first = block(&order[0]) * recalled;
        let until = events.slice(0..events.len().min(first + recalled));
        let (recent, _) = until.with_recent_past(first, recalled);
        answer_in_order(memory, map, &recent, questions, order, &mut rates, progress)?;
    }
    Ok(rates)
}

/// Writes the `rates` of the questions at some places, which are in the `order` of their times.
fn answer_in_order(
    memory: &Memory,
    map: &MapTerms,
    events: &Tensor,
    questions: &[Question],
    order: &[usize],
    rates: &mut [f64],
    progress: &Progress,
) -> Result<()> {
    let mut walk = Walk::new(events, &map.pace, memory.ladder, memory.roles, progress);
    let before = |time: f64| events.times().partition_point(|&other| other < time);
    walk.skip_to(order.first().map_or(0, |&first| before(questions[first].0)))?;

    let members = walk.identities.everyone(&events.schema);
    let weights = [&memory.mixture.memory, &memory.alone];
    let has_blanks = questions.iter().any(|(_, pattern)| pattern.contains(&None));
    let mut pending = has_blanks.then(|| Pending::new(weights, &members, &walk.counts));
    let mut index = KeysByLabel::default();
    for (done, &place) in order.iter().enumerate() {
        progress.report(done as f64 / order.len() as f64)?;
        let (time, pattern) = &questions[place];
        if let Some(pending) = &mut pending {
            while walk.next < before(*time) {
                walk.step_with(pending)?;
            }
            index.catch_up(&walk.counts);
        }
        walk.skip_to(before(*time))?;
        let label = |mode: usize| Some(walk.identities.label(mode, (*pattern.get(mode)?)?));
        let paced = map.pace.cumulative(*time).max(walk.last_time());
        let sum = Sum { counts: &walk.counts, index: &index, time: paced, labels: std::array::from_fn(label) };
        let [with, without] = sum.rates(weights, pending.as_ref());
        let trust = memory.trust.at(*time);
        rates[place] = trust * with + (1.0 - trust) * without;
    }
    Ok(())
}

/// The keys of each table, by a mode and their label in it.
#[derive(Default)]
struct KeysByLabel {
    keys: HashMap<(usize, usize, u32), Vec<u32>>,
    listed: Vec<usize>,
}

impl KeysByLabel {
    fn catch_up(&mut self, counts: &FadingCounts) {
        self.listed.resize(counts.tables.len(), 0);
        for (index, (table, listed)) in counts.tables.iter().zip(&mut self.listed).enumerate() {
            for key in std::mem::replace(listed, table.len())..table.len() {
                for mode in table.set.modes() {
                    self.keys.entry((index, mode, table.labels(key)[mode])).or_default().push(key as u32);
                }
            }
        }
    }
}

/// The sum of memory's rates over the entries that agree with some labels.
struct Sum<'a> {
    counts: &'a FadingCounts,
    index: &'a KeysByLabel,
    /// Paced.
    time: f64,
    labels: [Option<u32>; MAX_MODES],
}

impl Sum<'_> {
    /// The keys of a table that agree with the labels, of which it must have one.
    fn agreeing<'a>(&'a self, index: usize, table: &'a Table) -> impl Iterator<Item = usize> + 'a {
        let given = move || table.set.modes().filter_map(|mode| Some((mode, self.labels[mode]?)));
        let lists =
            given().map(|(mode, label)| self.index.keys.get(&(index, mode, label)).map_or(&[][..], |keys| keys));
        let shortest = lists.min_by_key(|keys| keys.len()).unwrap_or_default();
        let agrees = move |&key: &usize| given().all(|(mode, label)| table.labels(key)[mode] == label);
        shortest.iter().map(|&key| key as usize).filter(agrees)
    }

    /// One rate for each of `weights`. With blanks, `pending` must follow all labels under each.
    fn rates(&self, weights: [&Weights; 2], pending: Option<&Pending>) -> [f64; 2] {
        let pending = || pending.expect("a question with blanks has it");
        let counts = self.counts;
        let modes = counts.modes();
        let sets = ModeSet::list(modes);
        let mut reading = Reading::default();
        counts.read(self.time, &self.labels.map(Option::unwrap_or_default), |_| true, &mut reading);
        let is_blank = |mode: usize| self.labels[mode].is_none();
        for (mode, shares) in reading.shares.iter_mut().enumerate() {
            match self.labels[mode] {
                None => *shares = [1.0; SHARES],
                // One new label is as likely as any of those that came lately was.
                Some(label) if counts.of_mode(mode).find(&[label; MAX_MODES]).is_none() => {
                    *shares = shares.map(|share| share / (counts.new_labels[mode].0[SCALES - 1] + 1.0));
                }
                Some(_) => {}
            }
        }
        if !(0..modes).any(is_blank) {
            return weights.map(|weights| weights.rate(&sets, &reading));
        }
        let last = counts.period.map_or(self.time, |period| period[1]);
        let to_rate = |since: f64| counts.ladder.decay(self.time - since) * counts.ladder.rates * counts.warm_up();
        if (0..modes).all(is_blank) {
            return pending().of_all_keys().map(|in_store| (in_store * to_rate(last)).sum());
        }

        // Events that draw their open labels mode by mode come from any key that agrees.
        let mut rates = [0.0; 2];
        let whole = sets.len() - 1;
        for (index, table) in counts.tables.iter().enumerate() {
            let mut open = [ByScale::default(); 2];
            if table.set.modes().all(is_blank) {
                open = pending().open(index).map(|in_store| in_store * to_rate(last));
            } else if index < whole {
                for key in self.agreeing(index, table).map(|key| table.get(key)) {
                    let key = KeyReading::new(&key, counts.channels(), to_rate(key.time), &Default::default());
                    for (open, weights) in open.iter_mut().zip(weights) {
                        let sums = weights.sets[index].states[key.state].apply(&key);
                        *open += sums.rate * sums.open;
                    }
                }
            }
            for ((rate, open), weights) in rates.iter_mut().zip(open).zip(weights) {
                *rate += open.sum() * weights.sets[index].by_mode(table.set, &reading.shares);
            }
        }
        // The others copy an entry that agrees.
        for entry in self.agreeing(whole, counts.of_entries()) {
            let mut labels = Labels::default();
            labels[..modes].copy_from_slice(counts.of_entries().labels(entry));
            counts.read(self.time, &labels, |_| false, &mut reading);
            for (index, key) in reading.keys.iter().enumerate() {
                for (rate, weights) in rates.iter_mut().zip(weights) {
                    let sums = weights.sets[index].states[key.state].apply(key);
                    *rate += (if index == whole { sums.rate } else { sums.rate * sums.copied }).sum();
                }
            }
        }
        rates
    }
}
