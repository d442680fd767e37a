//! Which columns hold the time and the modes.

mod count;
mod modes;
mod name;
mod profile;
mod quantity;
mod time;
mod timing;

pub use count::count_column;
pub use modes::{mind_templates, modes, why_not};
pub use name::Name;
pub use profile::Profile;
pub use time::{overlooked_clock, time_columns};
pub use timing::mind_times;
