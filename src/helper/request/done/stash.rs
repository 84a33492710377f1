//! The last step of `--move-changes`, once the session has arrived.

use anyhow::{Context, Result, bail};

use crate::git::checkout::Checkout;
use crate::git::head;
use crate::helper::protocol::done::ChangesLeft;
use crate::helper::state::Helper;
use crate::lease::working;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::worktree::changes;
use crate::worktree::done::stash;

pub fn put_away(helper: &Helper, seat: u32, ChangesLeft { source }: &ChangesLeft) -> Option<Notice> {
    let try_it = || -> Result<Option<Notice>> {
        let copy = helper.seats.get(seat)?.checkout().context("the session is in no checkout")?;
        let left = Checkout::around(source).filter(|left| left.root != copy.root && changes::has_files(left));
        let Some(left) = left else { return Ok(None) };
        let nobody_else = || {
            let others = working::others_in_checkout(&helper.store, source, helper.seats.held(seat).ok().as_ref())?;
            if !others.is_empty() {
                bail!(Code::SessionOpen.because(format!("it is in use by {}", others.join(" and "))));
            }
            Ok(())
        };
        let name = format!("moved to {}", head::branch(&copy.git_dir()).unwrap_or_else(|| show(&copy.root)));
        let said = format!("{} is clean now. Its changes are also in the stash \"{}\".", show(source), show(&name));
        Ok(stash::put_away(&left, &copy, &name, nobody_else)?.then(|| Notice::info(said)))
    };
    let stay = format!("Your changes also stay in {}", show(source));
    try_it().unwrap_or_else(|error| Some(Notice::of_error(&error).meaning(&stay)))
}
