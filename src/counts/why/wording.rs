//! The answer to "who is behind it?" in plain sentences.

use super::NOBODY;
use super::{Breakdown, Driver, LabelGroup, LabelShift, Question, Shares, Split, Why};
use crate::counts::changes::Label;
use crate::counts::changes::wording::{Words, ended, listed, name};
use crate::counts::comparison::{Pair, Side};
use crate::counts::measure::{Measure, Sum};
use crate::counts::table::length;
use crate::text;

/// A column's sentence names so many labels.
const MOST_NAMED: usize = 5;
/// The mix, new and lost labels, repeats or one row are told of if they account for this part of the difference.
const NOTABLE: f64 = 0.25;
/// A contribution under this part of the largest is not told as a number.
const NEGLIGIBLE: f64 = 0.002;

pub(super) struct Wording<'a> {
    question: &'a Question<'a>,
    words: Words<'a>,
    shares: &'a Shares,
    difference: f64,
    /// Where both sides can be told as totals over one length of time, that length.
    common_time: Option<f64>,
}

/// Why a side has no value.
pub(super) fn lack_of_base(question: &Question, side: &Side) -> String {
    let words = Words { table: question.table, amounts: question.amounts };
    let when = during(&words, side);
    match &question.amounts.measure {
        _ if side.time(question.table) <= 0.0 => format!("Nothing was observed {when}."),
        _ if side.rows.is_empty() => format!("{} has no value {when}, since there are no rows.", words.noun()),
        Measure::Ratio(_, under) => {
            format!("{} has no value {when}, since the sum of {} is not above zero.", words.noun(), name(under))
        }
        _ => format!("{} has no value {when}, since every cell is blank.", words.noun()),
    }
}

fn during(words: &Words, side: &Side) -> String {
    match &side.spans[..] {
        [first, _, _, .., last] => format!("in {} spans {}", side.spans.len(), words.during([first[0], last[1]])),
        spans => listed(&spans.iter().map(|&span| words.during(span)).collect::<Vec<_>>()),
    }
}

/// `North × Refund (site × kind)`
fn subject(labels: &[Label]) -> String {
    let joint = |part: fn(&Label) -> &str| labels.iter().map(|label| name(part(label))).collect::<Vec<_>>().join(" × ");
    format!("{} ({})", joint(|label| &label.label), joint(|label| &label.mode))
}

impl<'a> Wording<'a> {
    pub fn new(question: &'a Question<'a>, shares: &'a Shares, difference: f64) -> Self {
        let [before, after] = shares.all.0.map(|sum| sum.base);
        let is_alike = question.is_usual || (before - after).abs() < 1e-6 * after;
        let words = Words { table: question.table, amounts: question.amounts };
        Self { question, words, shares, difference, common_time: (shares.per.is_some() && is_alike).then_some(after) }
    }

    /// Fills in every sentence. `is_clear` is whether the sides differ by more than their scatter.
    pub fn word(&self, why: &mut Why, is_clear: bool) {
        let largest_row = self.of_largest_row();
        let verdict = match &largest_row {
            Some(row) if why.drivers.is_empty() => format!("{row} No label or combination stands out beyond that."),
            _ => self.verdict(why, is_clear),
        };
        why.summary = format!("{} {verdict}", self.headline(why));
        why.drivers.iter_mut().for_each(|driver| driver.summary = self.of_driver(driver));
        why.columns.iter_mut().for_each(|column| column.summary = self.of_column(column));
        if is_clear || !why.drivers.is_empty() {
            why.notes.extend(why.repeats.filter(|&repeats| self.is_notable(repeats)).map(|repeats| {
                format!("Events that promptly repeat one with the same labels contribute {}.", self.part(repeats))
            }));
            why.notes.extend(self.of_mix(&why.columns));
            why.notes.extend(self.of_turnover(&why.columns));
        }
        why.notes.extend(largest_row.filter(|_| !why.drivers.is_empty()));
        why.notes.extend(self.of_untested());
    }

    /// Of a share: the events that fail its test only for want of a number, and the share without them.
    fn of_untested(&self) -> Option<String> {
        let (tested, Pair(all)) = (self.question.amounts.tested.as_ref()?, self.shares.all);
        let tested =
            self.question.sides.each_ref().map(|side| side.rows.iter().map(|&row| tested[row as usize]).sum::<f64>());
        let untested = (all[0].base - tested[0]) + (all[1].base - tested[1]);
        let [other, own] = [0, 1].map(|side| match tested[side] {
            0.0 => "unknown".into(),
            tested => self.words.number(all[side].amount / tested),
        });
        (untested >= 0.5).then(|| {
            format!(
                "The share counts {} with no number as not passing. Among the others it is {own}, against {other}.",
                text::counted(untested.round() as usize, "event")
            )
        })
    }

    fn is_notable(&self, contribution: f64) -> bool {
        self.difference != 0.0 && contribution / self.difference >= NOTABLE
    }

    /// `rise`, `fall`, or `difference` between two selections.
    fn the_move(&self) -> &'static str {
        match self.difference {
            _ if self.question.names[0] != self.question.names[1] => "the difference",
            0.0.. => "the rise",
            _ => "the fall",
        }
    }

    /// A value of the answer as a total, a rate or a level.
    fn value(&self, value: f64) -> String {
        match (self.shares.per, self.common_time) {
            (Some(per), Some(time)) => self.words.number(value / per * time),
            (Some(per), None) => self.words.value(Sum { amount: value, base: per }),
            (None, _) => self.words.number(value),
        }
    }

    /// `+35 a day`, `−1.2 points`
    fn signed(&self, contribution: f64) -> String {
        let size = match self.question.amounts.measure {
            _ if contribution == 0.0 => return "0".into(),
            Measure::Share(_) => format!("{} points", text::significant(100.0 * contribution.abs(), 2)),
            _ => self.value(contribution.abs()),
        };
        format!("{}{size}", if contribution < 0.0 { "−" } else { "+" })
    }

    /// The same, or words for what is too small to matter beside a `larger` one.
    fn beside(&self, contribution: f64, larger: f64) -> String {
        if contribution.abs() < NEGLIGIBLE * larger.abs() {
            "next to nothing".into()
        } else {
            self.signed(contribution)
        }
    }

    /// `+35 a day, or 40% of the rise`. Where contributions cancel, a part of what remains would say nothing.
    fn part(&self, contribution: f64) -> String {
        match contribution / self.difference {
            part @ 0.0..1.005 => {
                format!("{}, or {} of {}", self.signed(contribution), text::percent(part), self.the_move())
            }
            _ => self.signed(contribution),
        }
    }

    /// `17% to 41%`
    fn shift(&self, before: Option<f64>, after: Option<f64>) -> String {
        match [before, after].map(|value| value.map(|value| self.value(value))) {
            [Some(before), Some(after)] => {
                let unit = after.split_once(' ').map_or("", |(_, unit)| unit);
                format!("{} to {after}", before.trim_end_matches(unit).trim_end())
            }
            [None, after] => format!("new, at {}", after.unwrap_or_default()),
            [Some(before), None] => format!("gone, from {before}"),
        }
    }

    fn headline(&self, why: &Why) -> String {
        let Question { table, amounts, sides, names, is_usual } = self.question;
        let (words, Pair([before, after])) = (&self.words, self.shares.all);
        let of = |side: usize| if names[side].is_empty() { String::new() } else { format!(" for {}", names[side]) };
        let told = |sum: Sum| match self.common_time {
            None if amounts.is_over_time() && sum.amount != 0.0 => {
                format!("{} ({})", words.value(sum), words.total(sum))
            }
            _ => words.total(sum),
        };
        let when = during(words, &sides[1]);
        if names[0] != names[1] {
            let other = if names[0].is_empty() { " for all rows".into() } else { of(0) };
            let then =
                if sides[0].spans == sides[1].spans { String::new() } else { format!(" {}", during(words, &sides[0])) };
            return format!(
                "{} {when}: {}{}, against {}{other}{then}.",
                words.noun(),
                told(after),
                of(1),
                told(before)
            );
        }
        let moved = match self.difference / why.before {
            _ if self.difference == 0.0 => "did not change".into(),
            _ if !amounts.is_over_time() || why.before <= 0.0 || why.after <= 0.0 => {
                (if self.difference > 0.0 { "rose" } else { "fell" }).into()
            }
            growth @ 2.0.. => format!("rose {}-fold", text::significant(1.0 + growth, 2)),
            growth => format!("{} {}", if growth > 0.0 { "rose" } else { "fell" }, text::percent(growth.abs())),
        };
        let head = format!("{}{} {moved}: {} {when}, against", words.noun(), of(1), told(after));
        let (span, spans) = (sides[1].spans[0], &sides[0].spans);
        if !is_usual {
            return format!("{head} {} {}.", told(before), during(words, &sides[0]));
        }
        let turns = spans.iter().filter(|&&turn| (length(turn) - length(span)).abs() < 1e-6);
        let turns = turns.map(|&turn| amounts.over(table, &sides[0].rows, &[turn])).filter(|sum| sum.base > 0.0);
        let turns: Vec<f64> = turns.map(|sum| sum.value() * self.shares.per.unwrap_or(1.0)).collect();
        let ends = [f64::min, f64::max].map(|end| self.value(turns.iter().copied().reduce(end).unwrap_or(0.0)));
        let range =
            if turns.len() > 2 && ends[0] != ends[1] { format!(" ({})", ends.join(" to ")) } else { String::new() };
        format!("{head} {}{range}.", words.usual(before, span, spans))
    }

    fn verdict(&self, why: &Why, is_clear: bool) -> String {
        let (named, the_move) = (self.difference - why.rest, self.the_move());
        let (who, is_one) = match why.drivers.len() {
            0 if why.columns.is_empty() => return "No column has labels to tell its rows apart by.".into(),
            0 if is_clear => {
                return format!("{NOBODY}: as far as these rows tell, {the_move} is spread over everything.");
            }
            0 => return "That is within the scatter of these rows, and no label or combination stands out.".into(),
            1 => ("one driver".into(), true),
            count => (format!("{count} drivers"), false),
        };
        let [stand, account] = if is_one { ["stands", "accounts"] } else { ["stand", "account"] };
        let rest = self.beside(why.rest, named);
        let sentence = match named / self.difference {
            part @ 0.5..1.005 => {
                format!("{who} {account} for {} of {the_move}, and all other rows for {rest}:", text::percent(part))
            }
            1.005..1.1 => format!("{who} {account} for all of {the_move}, and all other rows contribute {rest}:"),
            part @ 0.0..0.5 => format!(
                "most of {the_move} ({rest}) is spread over everything, and {who} {account} for {}:",
                text::percent(part)
            ),
            _ => format!("{who} {stand} out, with {} against {rest} for all other rows:", self.signed(named)),
        };
        sentence[..1].to_uppercase() + &sentence[1..]
    }

    fn of_driver(&self, driver: &Driver) -> String {
        let beyond = if driver.overlaps { "Apart from the rows above, it" } else { "It" };
        let shift = self.shift(driver.before, driver.after);
        let mut sentence =
            format!("{}: {shift}. {beyond} contributes {}", subject(&driver.labels), self.part(driver.contribution));
        if let Some((Split { mix, within }, weights)) = driver.split.zip(driver.weights)
            && mix.abs() > NOTABLE * (mix.abs() + within.abs())
        {
            let [before, after] = weights.map(text::percent);
            let base = match &self.question.amounts.measure {
                Measure::Ratio(_, under) => name(under),
                _ => "the events".into(),
            };
            let mix =
                if mix.abs() > 10.0 * within.abs() { "That".into() } else { format!("Of that, {}", self.signed(mix)) };
            sentence += &format!(". {mix} is a shift in the mix: it went from {before} to {after} of {base}");
        }
        ended(sentence)
    }

    fn of_column(&self, column: &Breakdown) -> String {
        let one = |LabelShift { label, before, after, contribution }: &LabelShift| {
            format!("{} {} ({})", name(label), self.signed(*contribution), self.shift(*before, *after))
        };
        let largest = column.labels.first().map_or(0.0, |label| label.contribution.abs());
        let first = column.labels.iter().take(MOST_NAMED);
        let first = first.take_while(|label| label.contribution.abs() >= NEGLIGIBLE * largest);
        let named: Vec<String> = first.clone().map(one).collect();
        let more = column.new.labels + column.lost.labels + column.repeated.labels - named.len();
        let rest = self.difference - first.map(|label| label.contribution).sum::<f64>();
        let others = (more > 0).then(|| format!("{} {}", text::counted(more, "other"), self.beside(rest, largest)));
        format!("{}: {}.", name(&column.column), named.into_iter().chain(others).collect::<Vec<_>>().join("; "))
    }

    /// Whether a level moved within labels or by their weights, in the column where the weights matter most.
    fn of_mix(&self, columns: &[Breakdown]) -> Option<String> {
        // Among labels that come and go, all is mix.
        let steady =
            columns.iter().filter(|column| 2 * column.repeated.labels >= column.new.labels + column.lost.labels);
        let splits = steady.filter_map(|column| Some((column, column.split?)));
        let (column, Split { mix, within }) = splits.max_by(|a, b| a.1.mix.abs().total_cmp(&b.1.mix.abs()))?;
        Some(match mix.abs() > NOTABLE * self.difference.abs() {
            true => format!(
                "A shift in the mix of {} contributes {}, and change within its labels {}.",
                name(&column.column),
                self.signed(mix),
                self.signed(within)
            ),
            false => "It is a change within labels: no shift in the mix of a column accounts for much of it.".into(),
        })
    }

    /// The labels that came and went, in the column where that matters most.
    fn of_turnover(&self, columns: &[Breakdown]) -> Option<String> {
        let net = |column: &Breakdown| (column.new.contribution + column.lost.contribution) / self.difference;
        // The longer side has more of the rare labels for that reason alone.
        let columns = columns.iter().filter(|column| column.repeated.labels > 0 && !self.question.is_usual);
        let column = columns.filter(|column| net(column) >= NOTABLE).max_by(|a, b| net(a).total_cmp(&net(b)))?;
        let groups = [(column.new, "new"), (column.lost, "lost"), (column.repeated, "seen on both sides")];
        let told = |(LabelGroup { labels, contribution }, kind): (LabelGroup, &str)| {
            (labels > 0).then(|| format!("{} {kind}, {}", text::count(labels), self.signed(contribution)))
        };
        let groups: Vec<String> = groups.into_iter().filter_map(told).collect();
        Some(format!("Labels of {}: {}.", name(&column.column), groups.join("; ")))
    }

    /// One huge amount among many.
    fn of_largest_row(&self) -> Option<String> {
        let Question { table, amounts, sides, .. } = self.question;
        let has_amounts = matches!(amounts.measure, Measure::Sum(_) | Measure::Mean(_));
        let rows = (0..2).filter(|_| has_amounts).flat_map(|side| sides[side].rows.iter().map(move |&row| (side, row)));
        let contribution = |(side, row): (usize, u32)| {
            let mut pair = Pair::default();
            pair.0[side] = amounts.of(&[row]);
            (self.shares.contribution(pair), side, row)
        };
        let (contribution, side, row) = rows.map(contribution).max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
        let sum = amounts.of(&[row]);
        let all: f64 = sides[side].rows.iter().map(|&row| amounts.amount(row).abs()).sum();
        let is_huge = sum.amount.abs() * sides[side].rows.len() as f64 > 10.0 * all && sum.amount.abs() > 0.02 * all;
        (is_huge && self.is_notable(contribution)).then(|| {
            let when = self.words.moment(table.time(row));
            format!("A single row, of {} {when}, contributes {}.", self.words.total(sum), self.part(contribution))
        })
    }
}
