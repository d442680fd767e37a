//! Which columns hold the time and the modes.

mod modes;
mod name;
mod profile;
mod time;

pub use modes::modes;
pub use name::Name;
pub use profile::Profile;
pub use time::time_columns;
