//! Whether the work that was done in one checkout is in another. It goes by the files as they are now, so it holds
//! however they got there.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};

use super::changes::uncommitted_work;
use super::file_names::FileNames;
use super::merge::{Merger, Version, have_same_bytes};
use super::{copy, submodules};
use crate::git::checkout::Checkout;
use crate::git::command::QUICK;
use crate::git::commits;
use crate::git::listing::{self, FileMode, GitStatus, OnDisk};

/// For the model, which has come from `old` to `new`.
pub fn describe(old: &Checkout, new: &Checkout) -> String {
    let compare = || -> Result<(Edits, bool)> {
        let mut edits = Edits { found: 0, missing: FileNames::default(), started: Instant::now() };
        edits.look_for(old, new, Path::new(""))?;
        let has_commits = commits::head(&old.root)?.map(|head| commits::includes(&new.root, "HEAD", &head));
        Ok((edits, has_commits.transpose()?.unwrap_or(true)))
    };
    let Ok((Edits { found, missing, .. }, has_commits)) = compare() else {
        return "changes made there may not be here.".to_owned();
    };
    let commits = if has_commits { "" } else { " This branch lacks some of the commits that are there." };
    match (found, missing.is_empty()) {
        (0, _) if has_commits => "changes made there are not here, unless they were committed.".to_owned(),
        (0, _) => "changes made there are not here.".to_owned(),
        (_, true) => format!("its uncommitted changes are here too, so go on with the files here.{commits}"),
        (_, false) => format!("its uncommitted changes are here too, except in {missing}.{commits}"),
    }
}

struct Edits {
    found: usize,
    missing: FileNames,
    started: Instant,
}

impl Edits {
    /// `prefix` leads to a submodule.
    fn look_for(&mut self, old: &Checkout, new: &Checkout, prefix: &Path) -> Result<()> {
        let mut unlike: Vec<PathBuf> = Vec::new();
        for (path, change) in uncommitted_work(old, GitStatus::with_timeout(&old.root, QUICK)?) {
            self.ensure_quick()?;
            let inner = submodules::checked_out_at(&old.root, &path).zip(submodules::checked_out_at(&new.root, &path));
            let (there, here) = (old.root.join(&path), new.root.join(&path));
            match (inner, change.disk) {
                (Some((old, new)), _) if change.disk != OnDisk::Nothing => {
                    self.look_for(&old, &new, &prefix.join(path))?
                }
                _ if is_alike(&there, &here, change.disk) => self.found += 1,
                (_, OnDisk::AsStaged(mode) | OnDisk::Changed(mode)) if mode.is_file() && here.is_file() => {
                    unlike.push(path)
                }
                _ => self.missing.add(&prefix.join(path)),
            }
        }
        if unlike.is_empty() {
            return Ok(());
        }
        // An edit is also here if making it again would change nothing.
        let (bases, merger) = (listing::in_commit(&old.root, "HEAD", |_| true)?, Merger::new(&old.root)?);
        let is_same_commit = commits::head(&old.root)? == commits::head(&new.root)?;
        for path in unlike {
            self.ensure_quick()?;
            let (edited, present) = (Version::InCheckout(&old.root), Version::InCheckout(&new.root));
            let base = bases.get(&path).filter(|base| !is_same_commit && base.mode != FileMode::Submodule);
            let merged = base.map(|base| merger.merge(&path, Version::Object(&base.object), edited, present));
            match merged.transpose()?.flatten() {
                Some(merged) if have_same_bytes(&merged, &merger.write(&path, present)?) => self.found += 1,
                _ => self.missing.add(&prefix.join(path)),
            }
        }
        Ok(())
    }

    /// The user's next message waits for this.
    fn ensure_quick(&self) -> Result<()> {
        if self.started.elapsed() > QUICK {
            bail!("the comparison takes too long");
        }
        Ok(())
    }
}

fn is_alike(there: &Path, here: &Path, disk: OnDisk) -> bool {
    let Ok(metadata) = here.symlink_metadata() else { return disk == OnDisk::Nothing };
    match disk {
        OnDisk::Nothing => metadata.is_dir() && there.is_dir() || there.exists() && have_same_bytes(there, here),
        _ => copy::is_identical(there, here),
    }
}
