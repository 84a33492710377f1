//! What the user has decided: our settings, and the projects that pi trusts. Reads only.

pub mod settings;
pub mod trust;
