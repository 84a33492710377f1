//! What we keep in the agent dir: our records, and the settings of the user.

pub mod folder;
pub mod record;
pub mod settings;
