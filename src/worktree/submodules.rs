//! Checking out a worktree's submodules from the copies that another checkout has.
//!
//! `git submodule update` would go by the branch's `.gitmodules`: to the network, and into the settings that all
//! worktrees share. Here each submodule is cloned from its local copy, and only the clone's own settings are written.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::copy;
use crate::git::checkout::Checkout;
use crate::git::listing::{self, FileMode};
use crate::git::plumbing::{self, git, path_of};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::{quote, show};
use crate::system::{interrupt, paths};

/// Settings that describe one copy of a repository, and would be wrong in another.
const OWN_SETTINGS: [&str; 5] =
    ["core.repositoryformatversion", "core.bare", "core.worktree", "core.sparsecheckout", "extensions."];

/// The checkout whose top is `dir`, reached from `root` without a symbolic link.
pub fn checked_out_at(root: &Path, path: &Path) -> Option<Checkout> {
    let dir = root.join(path);
    let is_there = copy::is_plain_way(root, path) && dir.join(".git").exists();
    is_there.then(|| Checkout::around(&dir)).flatten()
}

/// Checks out in `worktree` the submodules that are checked out in `source`, and theirs in turn. Returns warnings.
pub fn bring(source: &Checkout, worktree: &Checkout) -> Result<Vec<Notice>> {
    let mut warnings = Vec::new();
    if !source.root.join(".gitmodules").exists() {
        return Ok(warnings);
    }
    for (path, tracked) in listing::in_index(&worktree.root)? {
        // A sparse checkout has no folder for a submodule that it leaves out.
        let is_wanted = tracked.mode == FileMode::Submodule && worktree.root.join(&path).is_dir();
        let Some(original) = is_wanted.then(|| checked_out_at(&source.root, &path)).flatten() else { continue };
        match check_out(source, worktree, &path, &tracked.object) {
            Ok(submodule) => warnings.extend(bring(&original, &submodule)?),
            Err(error) => {
                interrupt::check()?;
                let command = format!("git -C {} submodule update --init -- {}", quote(&worktree.root), quote(&path));
                let text = format!("The submodule {} is not checked out: {}", show(&path), Failure::of(&error));
                warnings.push(Notice::warning(text).hint(format!("to get it from its remote, run `{command}`")));
            }
        }
    }
    Ok(warnings)
}

/// Fills the empty folder `path` of `worktree` with `commit` of the submodule that `source` has there. One that is
/// checked out already stays as it is.
pub fn check_out(source: &Checkout, worktree: &Checkout, path: &Path, commit: &str) -> Result<Checkout> {
    let original = checked_out_at(&source.root, path).context("there is no local copy of it")?;
    if let Some(present) = checked_out_at(&worktree.root, path) {
        // Without an index, it was stopped before it had its files.
        if !plumbing::git_dir(&present).join("index").exists() {
            switch(&original, &present, commit)?;
        }
        return Ok(present);
    }
    let dir = worktree.root.join(path);
    if !copy::is_plain_way(&worktree.root, path) || paths::entries(&dir).next().is_some() {
        bail!(Code::Conflict.because("something else is in its place"));
    }
    // The name comes from the local copy's place, because that in `.gitmodules` may lead anywhere.
    let name =
        original.common_dir.strip_prefix(paths::real(&plumbing::git_dir(source).join("modules"))?).unwrap_or(path);
    let git_dir = paths::real(&plumbing::git_dir(worktree).join("modules").join(name))?;
    let is_restored = git_dir.join("index").exists();
    if is_restored {
        ensure_meant_for(&git_dir, &dir)?;
    } else if !plumbing::has_commit(&original.root, commit)? {
        bail!(Code::NotFound.because("its local copy lacks the commit that this branch needs"));
    } else if !git_dir.exists() {
        clone(&original, &git_dir, &dir)?;
    }

    fs_err::create_dir_all(&dir)?;
    let pointer = format!("gitdir: {}\n", way_between(&dir, &git_dir)?);
    std::io::Write::write_all(&mut fs_err::File::create_new(dir.join(".git"))?, pointer.as_bytes())?;
    let submodule = checked_out_at(&worktree.root, path).context("git does not find it")?;
    if is_restored {
        git(&dir, &["checkout-index", "--all", "--index"]).run()?;
    } else {
        switch(&original, &submodule, commit)?;
    }
    Ok(submodule)
}

/// A worktree that was deleted and restored still has its submodules' git folders, with what was staged in them.
fn ensure_meant_for(git_dir: &Path, dir: &Path) -> Result<()> {
    let named = config(git_dir).arg("core.worktree").line()?;
    if !named.is_some_and(|named| paths::same_dir(&git_dir.join(named), dir)) {
        bail!(Code::Conflict.because(format!("{} belongs to another folder", show(git_dir))));
    }
    Ok(())
}

/// Detaches `submodule` at a commit of `original`. git refuses if that would overwrite anything.
pub fn switch(original: &Checkout, submodule: &Checkout, commit: &str) -> Result<()> {
    let dir = &submodule.root;
    if !plumbing::has_commit(dir, commit)? {
        let fetch = ["-c", "protocol.version=2", "fetch", "--quiet", "--no-tags", "--update-shallow", "--no-auto-gc"];
        git(dir, &fetch).arg("--no-recurse-submodules").arg("--").arg(plumbing::git_dir(original)).arg(commit).run()?;
    }
    git(dir, &["checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit, "--"]).run()
}

/// The clone has the original's branches, tags, remotes and other settings. Objects are linked where the disk can.
fn clone(original: &Checkout, git_dir: &Path, dir: &Path) -> Result<()> {
    let mirror = ["-c", "clone.defaultRemoteName=origin", "-c", "clone.rejectShallow=false", "clone", "--mirror"];
    git(&original.root, &mirror).arg("--quiet").arg("--").arg(&original.common_dir).arg(git_dir).run()?;
    // A clone that still had the mirror's remote would push over the original's branches.
    interrupt::ignored(|| {
        config(git_dir).arg("--remove-section").arg("remote.origin").run()?;
        let mut settings = Vec::new();
        config(&original.common_dir).arg("--list").arg("-z").each(|setting| {
            let mut parts = setting.splitn(2, |&byte| byte == b'\n').map(path_of);
            settings.extend(parts.next().map(|key| (key, parts.next().unwrap_or_else(|| "true".into()))));
            Ok(())
        })?;
        for (key, value) in settings {
            if !OWN_SETTINGS.iter().any(|own| key.to_string_lossy().starts_with(own)) {
                let is_single = key.to_string_lossy().starts_with("core.");
                config(git_dir).arg(if is_single { "--replace-all" } else { "--add" }).arg(key).arg(value).run()?;
            }
        }
        config(git_dir).arg("core.bare").arg("false").run()?;
        config(git_dir).arg("core.worktree").arg(way_between(git_dir, dir)?).run()
    })
}

/// Runs above the git folder, in which git would first look for the working tree.
fn config(git_dir: &Path) -> plumbing::Plumbing {
    git(paths::folder_of(git_dir), &["config", "--file"]).arg(git_dir.join("config"))
}

/// As git writes it, so that the two can be moved together.
fn way_between(from: &Path, to: &Path) -> Result<String> {
    let way = paths::relative(&paths::real(to)?, &paths::real(from)?);
    Ok(way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
