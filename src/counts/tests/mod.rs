//! Made-up logs with a planted answer, and with none.

mod ahead;
mod calendar;
mod changes;
mod measures;
mod planted;
pub(super) mod world;
