//! The variables that name a file of credentials. pi resolves a relative one on each use, against its process's
//! directory.

use std::path::Path;

use crate::system::paths::{absolute, expand_home};
use crate::system::variables::Variables;

pub const NAMES: [&str; 7] = [
    "ANTHROPIC_CONFIG_DIR",
    "ANTHROPIC_IDENTITY_TOKEN_FILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "AWS_CONFIG_FILE",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
];

/// Resolves the relative ones against `dir`, so that they name the same files from any directory.
pub fn make_absolute(variables: &mut Variables, dir: &Path) {
    for (_, value) in variables.iter_mut().filter(|(name, value)| NAMES.contains(&name.as_str()) && is_relative(value))
    {
        *value = absolute(&*value, dir).to_string_lossy().into_owned();
    }
}

pub fn is_relative(value: &str) -> bool {
    !value.is_empty() && expand_home(Path::new(value)).is_relative()
}
