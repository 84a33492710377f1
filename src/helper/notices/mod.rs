//! What the user and the model are told.

mod advice;
pub mod arrival;
pub mod moved_away;
pub mod whereabouts;
