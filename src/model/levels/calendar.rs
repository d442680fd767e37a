//! The factors that holidays, days of the month, the season and outside series put on the rate.

use crate::counts::{Amounts, Calendar, Table};
use crate::events::Tensor;
use crate::math::staircase::Staircase;

/// In the model's time, also past the last event. Only `events` are looked at, so no held-out event bears on them.
///
/// They are fitted to all of those, since an effect on the background passes on to its follow-ups.
pub(super) fn factors(events: &Tensor) -> Staircase {
    let table = Table::of_events(events);
    let Staircase { breaks, levels } = Calendar::fit(&table, &Amounts::events(&table), table.period[1]).factors;
    Staircase { breaks: breaks.into_iter().map(|time| events.scale.to_model(time)).collect(), levels }
}
