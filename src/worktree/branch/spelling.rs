//! Branch names on a disk that ignores case and Unicode form, where git's files for two branches can be one file.

use anyhow::{Result, bail};

use crate::git::checkout::Checkout;
use crate::git::config::GitConfig;
use crate::system::error::Code;
use crate::system::old_path::to_nfc;
use crate::system::paths::without_case_or_form;
use crate::system::text::{quote, show};

/// git on a Mac composes the accents in its arguments.
pub fn normalize(checkout: &Checkout, typed: &str) -> String {
    if disk_ignores_case(checkout) { to_nfc(typed) } else { typed.to_owned() }
}

/// Refuses a new branch whose file, or a folder above that, the disk would take for another branch's. git would file
/// it under the other spelling, and lose it at the next `git pack-refs`.
pub fn ensure_distinct<'a>(checkout: &Checkout, name: &str, local: impl Iterator<Item = &'a String>) -> Result<()> {
    let has_no_files =
        || GitConfig::of(&checkout.common_dir).map(|all| all.get("extensions.refstorage") == Some("reftable"));
    if !disk_ignores_case(checkout) || has_no_files()? {
        return Ok(());
    }
    for other in local {
        let pairs = name.split('/').zip(other.split('/'));
        let alike = pairs.take_while(|(own, theirs)| without_case_or_form(own) == without_case_or_form(theirs));
        let (own, theirs): (Vec<_>, Vec<_>) = alike.unzip();
        let (own, theirs) = (own.join("/"), theirs.join("/"));
        if own == theirs {
            continue;
        }
        let whose = if theirs == *other { "the branch".to_owned() } else { format!("{} in", show(&theirs)) };
        let cause = format!("{} and {whose} {} differ only in case, which this disk ignores", show(&own), show(other));
        // A branch cannot also be a folder of branches, in any spelling.
        let hint = match (own == name) == (theirs == *other) {
            true => format!("run `/cwd --worktree {}`, or take another name", quote(name.replacen(&own, &theirs, 1))),
            false => "take another name".to_owned(),
        };
        bail!(Code::Conflict.because(cause).hint(hint));
    }
    Ok(())
}

fn disk_ignores_case(checkout: &Checkout) -> bool {
    checkout.common_dir.join("head").exists()
}
