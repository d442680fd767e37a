//! What a fitted model has to say about its log.

pub(crate) mod attributes;
pub(crate) mod checks;
mod cloud;
pub(crate) mod clusters;
pub(crate) mod compare;
pub(crate) mod daily;
pub(crate) mod events;
pub(crate) mod findings;
pub(crate) mod follow_ups;
pub(crate) mod homogeneity;
mod layout;
pub(crate) mod map;
mod separation;
pub(crate) mod stability;
pub(crate) mod timeline;
pub(crate) mod traits;
