//! What the user and the model are told.

pub(crate) mod adopted;
pub(crate) mod arrival;
pub(crate) mod moved_away;
pub(crate) mod whereabouts;
