//! A pull request is a stranger's code. It is trusted only by a decision that was saved for its own worktree.

use std::path::Path;

use crate::config::trust;
use crate::git::strangers::{self, StrangersCheckout};
use crate::host::state::Host;
use crate::system::notice::Notice;
use crate::system::paths;

/// The pull request's checkout that `dir` lies in, unless the user has trusted that.
pub fn untrusted_at(host: &Host, dir: &Path) -> Option<StrangersCheckout> {
    let dir = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    strangers::around(&dir).filter(|checkout| !is_trusted(host, &checkout.root, &dir))
}

/// `dir` lies in the checkout at `root`. Neither has to exist yet.
pub fn is_trusted(host: &Host, root: &Path, dir: &Path) -> bool {
    trust::saved(&host.store, dir).is_some_and(|(saved_for, trusted)| trusted && saved_for.starts_with(root))
}

/// For a session that comes to `dir` from outside its checkout, or starts there.
pub fn notice(host: &Host, from: Option<&Path>, dir: &Path) -> Option<Notice> {
    let checkout =
        untrusted_at(host, dir).filter(|checkout| !from.is_some_and(|from| from.starts_with(&checkout.root)))?;
    let fact = format!("This is a stranger's code, from pull request #{}", checkout.pull_request);
    let care = "It gets no included files, and pi-cwd runs neither git's hooks nor its .envrc or mise.toml";
    Some(if host.launch.approves() {
        Notice::warning(format!("{fact}, and because of --approve pi trusts it for this run. {care}."))
    } else {
        Notice::warning(format!("{fact}, so it is untrusted until you save a decision for it with /trust. {care}."))
    })
}
