//! The analyst's next questions: what follows what, what was unusual, what comes next, does it fit.

mod answer;
pub(super) mod changes;
mod comparison;
mod contrast;
pub(super) mod effects;
mod fit;
mod follow_ups;
pub(super) mod forecast;
mod newer;
mod overview;
mod rows;
mod unusual;

pub(super) use self::changes::ChangesView;
pub(super) use self::contrast::ContrastView;
pub(super) use self::fit::FitView;
pub(super) use self::follow_ups::{FollowUpsView, arrows};
pub(super) use self::newer::NewerView;
pub(super) use self::overview::OverviewView;
pub(super) use self::rows::RowsView;
pub(super) use self::unusual::UnusualView;
