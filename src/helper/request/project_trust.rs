//! Trust in a project's own code, where a move or a worktree has a bearing on it.

use std::path::Path;

use super::pull_request;
use crate::git::checkout::Checkout;
use crate::git::worktrees;
use crate::helper::protocol::Trust;
use crate::helper::state::Helper;
use crate::system::paths;
use crate::trust::saved;

/// pi is about to decide whether it trusts a directory. `None` leaves that to pi.
pub fn answer(helper: &mut Helper, call: &Trust) -> Option<bool> {
    if pull_request::untrusted_at(helper, &call.dir).is_some() {
        return Some(false);
    }
    let inherited = from_main_checkout(helper, &paths::real_on_drive(&call.dir).ok()?);
    helper.seats.set_asking(call.can_ask && inherited.is_none() && saved::decision(&helper.store, &call.dir).is_none());
    inherited
}

/// Whether `--approve` would have pi load code of `dir` that the user has not trusted.
pub fn is_widened_by_flag(helper: &Helper, dir: &Path) -> bool {
    let real = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    let is_trusted = || from_main_checkout(helper, &real).or_else(|| saved::decision(&helper.store, dir)) == Some(true);
    helper.launch.approves() && !helper.approved.contains(dir) && saved::is_needed(&helper.store, dir) && !is_trusted()
}

/// Whether the user has saved a decision against `dir`. A file that cannot be read may hold one.
pub fn is_refused(helper: &Helper, dir: &Path) -> bool {
    let real = paths::real_on_drive(dir).unwrap_or_else(|_| dir.to_owned());
    let saved = from_main_checkout(helper, &real).or_else(|| Some(saved::saved(&helper.store, &real)?.1));
    saved == Some(false) || saved::read(&helper.store).is_err()
}

/// With `trustWorktrees`, a linked worktree without a decision of its own takes that of its main checkout.
fn from_main_checkout(helper: &Helper, dir: &Path) -> Option<bool> {
    if !helper.settings().ok()?.trust_worktrees {
        return None;
    }
    let checkout = Checkout::around(dir).filter(worktrees::is_registered)?;
    if saved::saved(&helper.store, dir).is_some_and(|(saved_for, _)| saved_for.starts_with(&checkout.root)) {
        return None;
    }
    let counterpart = checkout.main_root()?.join(dir.strip_prefix(&checkout.root).ok()?);
    saved::saved(&helper.store, &counterpart).map(|(_, decision)| decision)
}
