//! Checking out a worktree's submodules from the copies that another checkout has.
//!
//! `git submodule update` would go by the branch's `.gitmodules`: to the network, and into the settings that all
//! worktrees share. Here each submodule is cloned from its local copy, and only the clone's own settings are written.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

use super::check_out::DraftCheckout;
use super::draft::Draft;
use super::{copy, discard};
use crate::git::checkout::Checkout;
use crate::git::command::{GitCommand, RunsGit, git, path_of};
use crate::git::commits;
use crate::git::config::GitConfig;
use crate::git::listing::{self, FileMode, IndexEntry};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::paths::{self, folder_of};
use crate::system::readers::Readers;
use crate::system::text::{quote, show};

/// Settings that describe one copy of a repository, and would be wrong in another.
const OWN_SETTINGS: [&str; 5] =
    ["core.repositoryformatversion", "core.bare", "core.worktree", "core.sparsecheckout", "extensions."];

/// The checkout whose top is `dir`, reached from `root` without a symbolic link.
pub fn checked_out_at(root: &Path, path: &Path) -> Option<Checkout> {
    let dir = root.join(path);
    let is_there = copy::has_no_symlink_ancestors(root, path) && dir.join(".git").exists();
    is_there.then(|| Checkout::around(&dir)).flatten()
}

/// Checks out in `worktree` the submodules that are checked out in `source`, and theirs in turn. Returns a warning for
/// each that has to come from its remote.
pub fn check_out_all(source: &Checkout, worktree: &Checkout) -> Result<Vec<Notice>> {
    let mut warnings = Vec::new();
    if !source.root.join(".gitmodules").exists() {
        return Ok(warnings);
    }
    let submodules =
        listing::index_entries(&worktree.root)?.into_iter().filter(|it| it.tracked.mode == FileMode::Submodule);
    // Of the sides of a conflict, the last counts.
    let submodules =
        BTreeMap::from_iter(submodules.map(|IndexEntry { path, tracked, flag, .. }| (path, (tracked, flag))));
    for (path, (tracked, flag)) in submodules {
        let is_wanted = flag.is_none() || worktree.root.join(&path).is_dir();
        let Some(original) = is_wanted.then(|| checked_out_at(&source.root, &path)).flatten() else { continue };
        match check_out(source, worktree, &path, &tracked.object) {
            Ok(submodule) => warnings.extend(check_out_all(&original, &submodule)?),
            Err(error) if needs_remote_or_room(&Failure::of(&error)) => {
                let command = format!("git -C {} submodule update --init -- {}", quote(&worktree.root), quote(&path));
                let text = format!("The submodule {} is not checked out: {}", show(&path), Failure::of(&error));
                warnings.push(Notice::warning(text).hint(format!("to get it from its remote, run `{command}`")));
            }
            Err(error) => return Err(error.context(format!("cannot check out the submodule {}", show(&path)))),
        }
    }
    Ok(warnings)
}

/// Whether the cause is what the local copy lacks, or what is in the way, and not something like a full disk.
fn needs_remote_or_room(Failure { code, message, .. }: &Failure) -> bool {
    let needs_network = ["filter lfs", "git-lfs", "promisor"].iter().any(|word| message.contains(word));
    matches!(code, Code::Conflict | Code::NotFound) || (needs_network && !message.contains("space left"))
}

/// Fills the empty folder `path` of `worktree` with `commit` of the submodule that `source` has there. One that is
/// checked out already stays as it is. Its repository appears whole, and then its files do.
pub fn check_out(source: &Checkout, worktree: &Checkout, path: &Path, commit: &str) -> Result<Checkout> {
    let original = checked_out_at(&source.root, path).context("there is no local copy of it")?;
    // The name comes from the local copy's place, because that in `.gitmodules` may lead anywhere.
    let name = original.common_dir.strip_prefix(paths::real(&source.git_dir().join("modules"))?).unwrap_or(path);
    let (dir, git_dir) = (worktree.root.join(path), paths::real(&worktree.git_dir().join("modules").join(name))?);
    let has_had_files = git_dir.join("index").exists();
    match checked_out_at(&worktree.root, path) {
        Some(present) if has_had_files || present.common_dir != git_dir => return Ok(present),
        Some(_) => {}
        None if copy::has_no_symlink_ancestors(&worktree.root, path) && paths::entries(&dir).next().is_none() => {}
        None => bail!(Code::Conflict.because("something else is in its place")),
    }
    if has_had_files {
        ensure_work_tree_is(&git_dir, &dir)?;
    } else if !commits::exists(&original.root, commit)? {
        bail!(Code::NotFound.because("its local copy lacks the commit that this branch needs"));
    } else if !git_dir.exists() || GitConfig::own_of(&git_dir).is_ok_and(|own| own.is_true("core.bare")) {
        // Release 0.3 may have left a mirror, which never had a working tree.
        discard::own_folder(&git_dir)?;
        clone(&original, &git_dir, &dir)?;
    }

    let draft = &Draft::inside(&worktree.root)?;
    let checkout = DraftCheckout { draft, git_dir: &git_dir, is_pull_request: false };
    if has_had_files {
        checkout.files_of_index()?;
    } else {
        fetch_if_missing(&original, commit, checkout)?;
        checkout.git(&["update-ref", "--no-deref", "HEAD", commit]).run()?;
        checkout.files_of_head()?;
    }
    Readers::of(&original.root, &dir).restrict_all(&draft.top, &original.root);
    fs_err::write(draft.top.join(".git"), format!("gitdir: {}\n", relative_path(&dir, &git_dir)?))?;
    fs_err::create_dir_all(folder_of(&dir))?;
    let _ = discard::empty_folder(&dir);
    draft.put_in_place(&dir)?;
    checked_out_at(&worktree.root, path).context("git does not find it")
}

/// A worktree that was deleted and restored still has its submodules' git folders, with what was staged in them.
fn ensure_work_tree_is(git_dir: &Path, dir: &Path) -> Result<()> {
    if !GitConfig::own_of(git_dir)?.get("core.worktree").is_some_and(|named| paths::same_dir(&git_dir.join(named), dir))
    {
        bail!(Code::Conflict.because(format!("{} belongs to another folder", show(git_dir))));
    }
    Ok(())
}

/// Fetches `commit` from `original` into its `copy`.
pub fn fetch_if_missing(original: &Checkout, commit: &str, copy: impl RunsGit) -> Result<()> {
    if commits::exists(copy, commit)? {
        return Ok(());
    }
    let fetch = ["-c", "protocol.version=2", "-c", "protocol.file.allow=always", "fetch", "--quiet", "--no-tags"];
    let fetch = [&fetch[..], &["--update-shallow", "--no-auto-gc", "--no-recurse-submodules", "--"]].concat();
    copy.git(&fetch).arg(original.git_dir()).arg(commit).run()
}

/// The clone has the original's branches, tags, remotes and other settings. Objects are linked where the disk can.
fn clone(original: &Checkout, git_dir: &Path, dir: &Path) -> Result<()> {
    // Until it has its own settings it is a mirror, whose plain `git push` would delete branches of the original.
    let draft = Draft::beside(git_dir)?;
    let mirror = ["-c", "clone.defaultRemoteName=origin", "-c", "clone.rejectShallow=false", "clone", "--mirror"];
    git(&original.root, &mirror).arg("--quiet").arg("--").arg(&original.common_dir).arg(&draft.top).run()?;
    let set = |how: &str| settings_of(&draft.top).arg(how);
    set("--remove-section").arg("remote.origin").run()?;
    // On a full disk, git fails to do that and reports success.
    if GitConfig::own_of(&draft.top)?.names_in("remote").next().is_some() {
        bail!("git cannot write the settings of the clone");
    }
    let mut settings = Vec::new();
    settings_of(&original.common_dir).arg("--list").arg("-z").each(|setting| {
        let mut parts = setting.splitn(2, |&byte| byte == b'\n').map(path_of);
        settings.extend(parts.next().map(|key| (key, parts.next().unwrap_or_else(|| "true".into()))));
        Ok(())
    })?;
    for (key, value) in settings {
        if !OWN_SETTINGS.iter().any(|own| key.to_string_lossy().starts_with(own)) {
            let is_single = key.to_string_lossy().starts_with("core.");
            set(if is_single { "--replace-all" } else { "--add" }).arg(key).arg(value).run()?;
        }
    }
    set("core.bare").arg("false").run()?;
    set("core.worktree").arg(relative_path(git_dir, dir)?).run()?;
    share_large_files(&original.common_dir, &draft.top)?;
    Ok(fs_err::rename(&draft.top, git_dir)?)
}

/// git clones nothing of git-lfs, which would then download its files again. They never change, so a link will do.
fn share_large_files(from: &Path, to: &Path) -> Result<()> {
    for entry in
        WalkDir::new(from.join("lfs/objects")).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let new = to.join(entry.path().strip_prefix(from)?);
        fs_err::create_dir_all(folder_of(&new))?;
        fs_err::hard_link(entry.path(), &new).or_else(|_| fs_err::copy(entry.path(), &new).map(drop))?;
    }
    Ok(())
}

/// Runs above the git folder, in which git would first look for the working tree.
fn settings_of(git_dir: &Path) -> GitCommand {
    git(folder_of(git_dir), &["config", "--file"]).arg(git_dir.join("config"))
}

/// As git writes it, so that the two can be moved together.
fn relative_path(from: &Path, to: &Path) -> Result<String> {
    let way = paths::relative(&paths::real(to)?, &paths::real(from)?);
    Ok(way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
