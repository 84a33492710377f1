//! What `--move-changes` refuses before anything is made, and its last step, once the session has arrived.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::git::checkout::Checkout;
use crate::git::head;
use crate::helper::protocol::done::ChangesLeft;
use crate::helper::protocol::{MoveRequest, Request, WantedWorktree};
use crate::helper::state::Helper;
use crate::lease::working;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::worktree::changes::{self, stash};

/// Fails if the changes that `wanted` asks for cannot come from `source` to the worktree at `dir`.
pub fn ensure_possible(request: &MoveRequest, wanted: &WantedWorktree, source: &Checkout, dir: &Path) -> Result<()> {
    let moves = matches!(request.after_arrival, Some(Request::Stash(_)));
    if source.root != dir {
        return if moves { stash::ensure_git_is_idle(source) } else { Ok(()) };
    }
    let main = source.main_root().filter(|main| wanted.with_changes && main != dir);
    let main = main.as_deref().and_then(Checkout::around).filter(changes::has_changes);
    let option = if moves { "--move-changes" } else { "--with-changes" };
    let command = format!("`/cwd -w {} {option}`", show(&wanted.branch));
    let (cause, hint) = match main {
        Some(Checkout { root, .. }) => {
            (format!("the changes are in {}", show(&root)), format!("run `/cwd {}`, and then {command}", show(&root)))
        }
        None if moves => {
            ("changes come from the checkout that you are in".into(), format!("go there, and run {command}"))
        }
        None => return Ok(()),
    };
    bail!(Code::Usage.because(format!("you are in {} already, and {cause}", show(dir))).hint(hint));
}

pub fn stash_changes(helper: &Helper, seat: u32, ChangesLeft { source }: &ChangesLeft) -> Vec<Notice> {
    let try_it = || -> Result<Vec<Notice>> {
        let copy = helper.seats.get(seat)?.checkout().context("the session is in no checkout")?;
        let left = Checkout::around(source).filter(|left| left.root != copy.root && changes::has_files(left));
        let Some(left) = left else { return Ok(Vec::new()) };
        let nobody_else = || {
            let others = working::others_in_checkout(&helper.store, source, helper.seats.held(seat).ok().as_ref())?;
            if !others.is_empty() {
                bail!(Code::SessionOpen.because(format!("it is in use by {}", others.join(" and "))));
            }
            Ok(())
        };
        let name = format!("moved to {}", head::branch(&copy.git_dir()).unwrap_or_else(|| show(&copy.root)));
        stash::stash_changes(&left, &copy, &name, nobody_else)
    };
    let stay = format!("Your changes also stay in {}", show(source));
    try_it().unwrap_or_else(|error| vec![Notice::of_error(&error).prefixed(&stay)])
}
