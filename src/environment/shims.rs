//! Tells mise to ignore an untrusted pull request, even if mise is not active. Its shims load the `mise.toml` of
//! wherever they run, and it gives a worktree the trust of its main checkout.

use std::path::{Path, PathBuf};

use crate::system::variables::{self, Variables};

pub const IGNORED: &str = "MISE_IGNORED_CONFIG_PATHS";
/// The entry of that list which is ours, and not the user's.
const OURS: &str = "__MISE_IGNORED_BY_PI_CWD";

/// Puts `pull_request` on mise's ignore list, and takes off the one that we put there before.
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
