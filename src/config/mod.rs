//! What the user has decided: our settings, and the projects that pi trusts. Reads only.

pub(crate) mod settings;
pub(crate) mod trust;
