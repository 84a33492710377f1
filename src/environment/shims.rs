//! A tool that is one of mise's shims loads the `mise.toml` of wherever it runs, and mise gives a worktree the trust of
//! its main checkout. So mise is told to ignore a pull request, whether or not it is active.

use std::path::{Path, PathBuf};

use crate::system::variables::{self, Variables};

pub const IGNORED: &str = "MISE_IGNORED_CONFIG_PATHS";
/// The entry of that list which is ours, and not the user's.
const OURS: &str = "__MISE_IGNORED_BY_PI_CWD";

/// Has mise ignore this checkout, in place of the one before.
pub fn ignore(variables: &mut Variables, pull_request: Option<&Path>) {
    let earlier = variables.remove(OURS).map(PathBuf::from);
    if earlier.is_none() && pull_request.is_none() {
        return;
    }
    let mut ignored = variables::list_in(variables, IGNORED);
    ignored.retain(|path| Some(path) != earlier.as_ref());
    if let Some(root) = pull_request.filter(|root| !ignored.iter().any(|path| path == root)) {
        ignored.push(root.to_owned());
        variables.insert(OURS.to_owned(), root.to_string_lossy().into_owned());
    }
    variables::set_list(variables, IGNORED, &ignored);
}
