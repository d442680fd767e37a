//! The analyst's next questions: what follows what, what was unusual, what comes next, does it fit.

mod answer;
mod comparison;
mod events;
mod fit;
mod follow_ups;
pub(super) mod forecast;
mod unusual;

pub(super) use self::events::EventsView;
pub(super) use self::fit::FitView;
pub(super) use self::follow_ups::{FollowUpsView, arrows};
pub(super) use self::unusual::UnusualView;
