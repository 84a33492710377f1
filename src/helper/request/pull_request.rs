//! A pull request is a stranger's code. It is trusted only by a decision that was saved for its own worktree.

use std::path::Path;

use crate::git::pull_request_mark::{self, PullRequestCheckout};
use crate::helper::state::Helper;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::trust::saved;

/// The pull request's checkout that `dir` lies in, unless the user has trusted that.
pub fn untrusted_at(helper: &Helper, dir: &Path) -> Option<PullRequestCheckout> {
    let dir = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    pull_request_mark::around(&dir).filter(|checkout| !is_trusted(helper, &checkout.root, &dir))
}

/// `dir` lies in the checkout at `root`. Neither has to exist yet.
pub fn is_trusted(helper: &Helper, root: &Path, dir: &Path) -> bool {
    saved::saved(&helper.store, dir).is_some_and(|(saved_for, trusted)| trusted && saved_for.starts_with(root))
}

/// For a session that comes to `dir` from outside its checkout, or starts there.
pub fn notice(helper: &Helper, from: Option<&Path>, dir: &Path) -> Option<Notice> {
    let checkout =
        untrusted_at(helper, dir).filter(|checkout| !from.is_some_and(|from| from.starts_with(&checkout.root)))?;
    let fact = format!("This is a stranger's code, from pull request #{}", checkout.pull_request);
    let care = "It gets no included files, and pi-cwd runs neither git's hooks nor its .envrc or mise.toml";
    Some(if helper.launch.approves() {
        Notice::warning(format!("{fact}, and because of --approve pi trusts it for this run. {care}."))
    } else {
        Notice::warning(format!("{fact}, so it is untrusted until you save a decision for it with /trust. {care}."))
    })
}
