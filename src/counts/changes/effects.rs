//! The calendar's and the outside series' effects, with the labels that feel them most.

use super::wording::{listed, name};
use super::{Effect, Label, label};
use crate::counts::ahead::forecast::checked_level;
use crate::counts::baseline::{Calendar, Cause, Influence};
use crate::counts::measure::Amounts;
use crate::counts::table::Table;
use crate::error::Result;
use crate::math::count::deviations;
use crate::math::stats::{poisson_surprise, surprise_exceeded};
use crate::text;

/// The standard errors on each side of a 90% range.
const NINETY_PERCENT: f64 = 1.645;
const MOST_NAMED: usize = 3;
/// A label with fewer events cannot show that it follows an outside series.
const LEAST_EVENTS: f64 = 30.0;

impl Effect {
    /// The ends of its range at another level than the 90% of `low` and `high`.
    pub fn range(&self, level: f64) -> Result<[f64; 2]> {
        let reach = deviations(checked_level(level)?) / NINETY_PERCENT;
        Ok([self.low, self.high].map(|end| self.ratio * (end / self.ratio).powf(reach)))
    }

    /// Those on the count of events, the clearest first.
    pub(crate) fn all(table: &Table) -> Vec<Self> {
        let events = Amounts::events(table);
        Self::of(table, &events, &Calendar::fit(table, &events, table.period[1]))
    }

    pub(super) fn of(table: &Table, amounts: &Amounts, calendar: &Calendar) -> Vec<Self> {
        let mut influences: Vec<&Influence> = calendar.influences.iter().collect();
        let clarity = |influence: &Influence| influence.log_ratio.abs() / influence.error.max(1e-9);
        influences.sort_by(|a, b| clarity(b).total_cmp(&clarity(a)));
        let effect = |influence: &Influence| {
            let [low, ratio, high] = [-NINETY_PERCENT, 0.0, NINETY_PERCENT]
                .map(|errors| (influence.log_ratio + errors * influence.error).exp());
            let is_by_label = amounts.is_count && influence.cause != Cause::Season;
            let felt_most_by =
                if is_by_label { felt_most_by(table, amounts, influence, calendar.dispersion) } else { Vec::new() };
            let effect = Self { name: influence.name.clone(), ratio, low, high, felt_most_by, summary: String::new() };
            Self { summary: effect.in_words(influence.cause), ..effect }
        };
        influences.into_iter().map(effect).collect()
    }

    fn in_words(&self, cause: Cause) -> String {
        let [ratio, low, high] =
            [self.ratio, self.low, self.high].map(|ratio| text::significant(ratio, if ratio < 1.0 { 2 } else { 3 }));
        let size = match cause {
            _ if (self.low..=self.high).contains(&1.0) => {
                format!("no clear effect (from {low} to {high} times the rate)")
            }
            Cause::Series => format!("{ratio} times the rate for each standard deviation ({low} to {high})"),
            Cause::Season => format!("{ratio} times the year's usual rate ({low} to {high})"),
            Cause::Holiday | Cause::DayOfMonth => format!("{ratio} times the usual rate ({low} to {high})"),
        };
        let labels: Vec<String> = self.felt_most_by.iter().map(|label| name(&label.label)).collect();
        let felt = if labels.is_empty() { String::new() } else { format!(", felt most by {}", listed(&labels)) };
        super::wording::ended(format!("{}: {size}{felt}", name(&self.name)))
    }
}

/// The labels whose events lean further in the direction of an effect than all events do.
fn felt_most_by(table: &Table, amounts: &Amounts, influence: &Influence, dispersion: f64) -> Vec<Label> {
    let modes = &table.columns[..table.modes];
    // For each label, the sum of the effect's values over its events.
    let mut sums: Vec<Vec<f64>> = modes.iter().map(|mode| vec![0.0; mode.labels.len()]).collect();
    let (mut total, mut squares) = (0.0, 0.0);
    for (span, value) in influence.values.pieces(table.period).filter(|piece| piece.1 != 0.0) {
        for &row in table.within(table.all(), span) {
            let amount = amounts.amount(row);
            total += amount * value;
            squares += amount * value * value;
            sums.iter_mut().zip(modes).for_each(|(sums, mode)| sums[mode.ids[row as usize] as usize] += amount * value);
        }
    }
    let events = amounts.of(table.all()).amount;
    let mean = total / events;
    let variance = squares / events - mean * mean;
    let surprise = |count: f64, sum: f64| match influence.cause {
        Cause::Series if count < LEAST_EVENTS => 0.0,
        Cause::Series => (sum - count * mean) / (count * variance).sqrt().max(1e-300),
        _ => poisson_surprise(sum, count * mean),
    };
    let least = surprise_exceeded(0.02 / sums.iter().map(Vec::len).sum::<usize>().max(1) as f64) * dispersion.sqrt();
    let all = sums.iter().enumerate().flat_map(|(mode, sums)| (0..).zip(sums).map(move |(id, &sum)| ((mode, id), sum)));
    let lean =
        |(term, sum)| (term, influence.log_ratio.signum() * surprise(amounts.of(&table.rows_of(&[term])).amount, sum));
    let mut clear: Vec<_> = all.map(lean).filter(|found| found.1 > least).collect();
    clear.sort_by(|a, b| b.1.total_cmp(&a.1));
    clear.into_iter().take(MOST_NAMED).map(|found| label(table, found.0)).collect()
}
