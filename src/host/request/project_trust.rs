//! Trust in a project's own code, where a move or a worktree has a bearing on it.

use std::path::Path;

use super::pull_request;
use crate::config::trust;
use crate::git::checkout::Checkout;
use crate::git::worktrees;
use crate::host::state::Host;
use crate::host::wire::protocol::Trust;
use crate::system::paths;

/// pi is about to decide whether it trusts a directory. `None` leaves that to pi.
pub fn answer(host: &mut Host, call: &Trust) -> Option<bool> {
    if pull_request::untrusted_at(host, &call.dir).is_some() {
        return Some(false);
    }
    let inherited = from_main_checkout(host, &paths::real_on_drive(&call.dir).ok()?);
    host.seats.set_asking(call.can_ask && inherited.is_none() && trust::decision(&host.store, &call.dir).is_none());
    inherited
}

/// Whether `--approve` would have pi load code of `dir` that the user has not trusted.
pub fn is_widened_by_flag(host: &Host, dir: &Path) -> bool {
    let real = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    let is_trusted = || from_main_checkout(host, &real).or_else(|| trust::decision(&host.store, dir)) == Some(true);
    host.launch.approves() && !host.approved.contains(dir) && trust::is_needed(&host.store, dir) && !is_trusted()
}

/// Whether the user has saved a decision against `dir`. A file that cannot be read may hold one.
pub fn is_refused(host: &Host, dir: &Path) -> bool {
    let real = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    let saved = from_main_checkout(host, &real).or_else(|| Some(trust::saved(&host.store, &real)?.1));
    saved == Some(false) || trust::read(&host.store).is_err()
}

/// With `trustWorktrees`, a linked worktree without a decision of its own takes that of its main checkout.
fn from_main_checkout(host: &Host, dir: &Path) -> Option<bool> {
    if !host.settings().ok()?.trust_worktrees {
        return None;
    }
    let checkout = Checkout::around(dir).filter(worktrees::is_registered)?;
    if trust::saved(&host.store, dir).is_some_and(|(saved_for, _)| saved_for.starts_with(&checkout.root)) {
        return None;
    }
    let counterpart = checkout.main_root()?.join(dir.strip_prefix(&checkout.root).ok()?);
    trust::saved(&host.store, &counterpart).map(|(_, decision)| decision)
}
