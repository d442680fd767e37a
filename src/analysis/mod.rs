//! What a fitted model has to say about its log.

pub(crate) mod clusters;
pub(crate) mod compare;
pub(crate) mod stability;
