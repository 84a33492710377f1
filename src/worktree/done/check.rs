//! Whether any work exists only in a worktree. Changes nothing.
//!
//! `git worktree remove` trusts `git status`, which passes over much. Here every file on the disk has to be accounted
//! for: it is tracked, listed as a change or ignored, or it lies in another checkout, which is then checked in turn.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use walkdir::WalkDir;

use super::ignored::{self, Counterpart, IgnoredPath};
use super::repository::GitFolder;
use crate::git::checkout::{self, Checkout};
use crate::git::listing::{self, FileMode, GitStatus, OnDisk};
use crate::git::worktrees::{self, ListedWorktree};
use crate::session::{Session, store};
use crate::system::error::{Code, Failure};
use crate::system::text::{quote, show};
use crate::system::{interrupt, parallel, paths};
use crate::worktree::file_names::FileNames;
use crate::worktree::{intent, missing};

/// What is to become of a checkout's uncommitted changes.
#[derive(Clone, Copy, PartialEq)]
pub enum IfChanged {
    Refuse,
    /// The caller copies them, and verifies the copy.
    Allow,
}

/// What would go with a worktree, though git has no copy of it. Files that are the same in `home` are left out.
pub struct Leftovers {
    pub ignored: Vec<IgnoredPath>,
    /// The session files among them, or inside them. They have to be moved out first.
    pub sessions: Vec<PathBuf>,
}

/// Fails if work would be lost with `tree`. `home` is the checkout that stays.
pub fn check(tree: &ListedWorktree, home: &Path, if_changed: IfChanged) -> Result<Leftovers> {
    missing::ensure_usable(tree, false, Vec::new)?;
    if tree.is_locked() {
        let hint = format!("to unlock it, run `git worktree unlock {}`", quote(&tree.dir));
        bail!(Code::Refused.because(format!("the worktree {} is locked", show(&tree.dir))).hint(hint));
    }
    // Its missing files would look like changes.
    if intent::is_unfinished(&tree.record) && !intent::has_index(tree) {
        let failure = Code::Incomplete.because(format!("the worktree {} was never finished", show(&tree.dir)));
        bail!(failure.hint("enter it with /cwd -w, which finishes it, and then try again"));
    }
    if tree.common_dir.starts_with(&tree.dir) || home.starts_with(&tree.dir) {
        bail!(Code::Refused.because(format!("the repository itself lies inside {}", show(&tree.dir))));
    }
    let record = GitFolder { path: &tree.record, place: &tree.dir };
    record.ensure_idle()?;

    let mut inspection = Inspection {
        tree,
        home,
        ignored: Vec::new(),
        sessions: Vec::new(),
        stripped: Vec::new(),
        executable: Vec::new(),
        checked_out: Vec::new(),
    };
    let look_at_files = || match Checkout::around(&tree.dir).filter(|_| tree.is_at(&tree.dir)) {
        Some(worktree) => inspection.look_into(&worktree, if_changed),
        None => record.ensure_nothing_is_staged(),
    };
    let (files, commits) = parallel::join(look_at_files, || record.ensure_shared_refs_hold_all());
    files.and(commits)?;
    inspection.look_at_submodules(&tree.record, Some(&tree.common_dir))?;
    let compare = |path| IgnoredPath::compare(path, &tree.dir, home);
    let sessions =
        inspection.sessions.into_iter().filter_map(compare).map(|session| tree.dir.join(session.path)).collect();
    let stripped = inspection.stripped.into_iter().filter_map(compare);
    let stripped = stripped.map(|file| IgnoredPath { counterpart: Counterpart::Filtered, ..file });
    let ignored = inspection.ignored.into_iter().filter_map(compare).chain(stripped).chain(inspection.executable);
    Ok(Leftovers { ignored: ignored.collect(), sessions })
}

pub fn is_session(file: &Path) -> bool {
    store::is_session_name(file) && file.is_file() && Session::read(file).is_ok()
}

struct Inspection<'a> {
    tree: &'a ListedWorktree,
    home: &'a Path,
    /// From the top of the worktree.
    ignored: Vec<PathBuf>,
    sessions: Vec<PathBuf>,
    stripped: Vec<PathBuf>,
    executable: Vec<IgnoredPath>,
    /// The checkouts inside the worktree that have been looked into.
    checked_out: Vec<Checkout>,
}

impl Inspection<'_> {
    fn look_into(&mut self, checkout: &Checkout, if_changed: IfChanged) -> Result<()> {
        let root = &checkout.root;
        let (status, (index, stripped)) =
            parallel::join(|| GitStatus::of(root), || (listing::in_index(root), ignored::stripped_by_filters(root)));
        let (status, index, stripped) = (status?, index?, stripped?);
        let tracked = index.iter().filter(|(_, tracked)| tracked.mode != FileMode::Submodule).map(|(path, _)| path);
        let found = walk(root, tracked.chain(status.uncommitted.keys()), &status.ignored)?;

        for Inner { path, is_ignored } in &found.checkouts {
            let is_listed = path.ancestors().any(|path| status.uncommitted.contains_key(path));
            let named = self.ignored.len();
            self.look_into_inner(&root.join(path), if is_listed { if_changed } else { IfChanged::Refuse })?;
            // The folder around it stands for all that it holds.
            if *is_ignored {
                self.ignored.truncate(named);
            }
        }
        for dir in found.bare_repositories.iter().map(|path| root.join(path)) {
            self.look_at_repository(GitFolder { path: &dir, place: &dir }, Some(&self.at_home(&dir)))?;
        }
        // Copied as a change, it would be in the way of its own move.
        if let Some(file) = status.uncommitted.keys().map(|path| root.join(path)).find(|file| is_session(file)) {
            let cause = format!("the session {} is among the uncommitted changes", show(file));
            bail!(Code::Refused.because(cause).hint("have git ignore its folder; the sessions are then moved"));
        }
        if if_changed == IfChanged::Refuse && !status.uncommitted.is_empty() {
            bail!(self.uncommitted(root, status.uncommitted.keys().collect()));
        }
        if !found.strays.is_empty() {
            let cause =
                format!("{} has files that git does not see: {}", show(root), <FileNames>::from_iter(&found.strays));
            bail!(Code::Refused.because(cause).hint("move them out of the worktree, or delete them"));
        }
        let prefix = root.strip_prefix(&self.tree.dir)?;
        let unlisted = stripped.iter().filter(|path| !status.uncommitted.contains_key(*path));
        self.stripped.extend(unlisted.map(|path| prefix.join(path)));
        let git_sees_bit =
            |path| status.uncommitted.get(path).is_some_and(|own| own.disk == OnDisk::Changed(FileMode::Executable));
        for (path, _) in index.iter().filter(|(path, tracked)| tracked.mode == FileMode::Plain && !git_sees_bit(*path))
        {
            self.executable.extend(IgnoredPath::if_only_executable_here(prefix.join(path), &self.tree.dir, self.home));
        }
        self.sessions.extend(found.sessions.iter().map(|path| prefix.join(path)));
        self.ignored.extend(status.ignored.iter().map(|path| prefix.join(path)));
        Ok(())
    }

    fn uncommitted(&self, root: &Path, files: FileNames) -> Failure {
        let hint = match root == self.tree.dir {
            true => format!("commit or stash them, or add --with-changes to copy them to {}", show(self.home)),
            false => "commit and push them, or discard them".to_owned(),
        };
        Code::Refused.because(format!("{} has uncommitted changes: {files}", show(root))).hint(hint)
    }

    /// A submodule, or any other checkout inside the worktree.
    fn look_into_inner(&mut self, dir: &Path, if_changed: IfChanged) -> Result<()> {
        let Some(inner) = Checkout::around(dir).filter(|inner| inner.git_dir().join("HEAD").exists()) else {
            let cause = format!("{} is a checkout that has lost its repository, so git cannot check it", show(dir));
            bail!(Code::Refused.because(cause).hint("move it out of the worktree, or delete it"));
        };
        if inner.is_linked {
            let cause = format!("another worktree, {}, lies inside {}", show(dir), show(&self.tree.dir));
            bail!(Code::Refused.because(cause).hint("end that one first, or move it with `git worktree move`"));
        }
        let folder = GitFolder { path: &inner.common_dir, place: dir };
        folder.ensure_idle()?;
        self.look_into(&inner, if_changed)?;
        if inner.common_dir.starts_with(&self.tree.dir) {
            self.look_at_repository(folder, checkout::git_dir_of(&self.at_home(dir)).as_deref())?;
        }
        self.checked_out.push(inner);
        Ok(())
    }

    fn at_home(&self, dir: &Path) -> PathBuf {
        self.home.join(dir.strip_prefix(&self.tree.dir).unwrap_or(dir))
    }

    /// For a whole repository that would go. `twin` is the git folder that has its place in the checkout that stays.
    fn look_at_repository(&self, folder: GitFolder, twin: Option<&Path>) -> Result<()> {
        let would_go = |path: &Path| path.starts_with(&self.tree.dir) || path.starts_with(&self.tree.record);
        let twin = twin.and_then(|twin| paths::real(twin).ok()).filter(|twin| is_git_folder(twin) && !would_go(twin));
        if let Some(other) = worktrees::linked(folder.path).first() {
            let cause = format!("the worktree {} needs the repository in {}", show(&other.dir), show(folder.place));
            bail!(Code::Refused.because(cause).hint("end that worktree first"));
        }
        folder.ensure_others_hold_all(twin.as_deref())?;
        self.look_at_submodules(folder.path, twin.as_deref())
    }

    /// A submodule's repository lies in the git folder of its checkout, and stays there when it is no longer checked out.
    fn look_at_submodules(&self, git_dir: &Path, twin: Option<&Path>) -> Result<()> {
        let modules = git_dir.join("modules");
        let mut entries = modules.exists().then(|| WalkDir::new(modules).into_iter());
        while let Some(entry) = entries.as_mut().and_then(Iterator::next).transpose()? {
            let path = entry.path();
            if !is_git_folder(path) {
                continue;
            }
            entries.iter_mut().for_each(walkdir::IntoIter::skip_current_dir);
            let checkout = self.checked_out.iter().find(|inner| paths::same_file(&inner.common_dir, path));
            let folder = GitFolder { path, place: checkout.map_or(path, |inner| &inner.root) };
            if checkout.is_none() {
                folder.ensure_idle()?;
                folder.ensure_nothing_is_staged()?;
            }
            let at_home = checkout.and_then(|inner| checkout::git_dir_of(&self.at_home(&inner.root)));
            let by_name = twin.zip(path.strip_prefix(git_dir).ok()).map(|(twin, name)| twin.join(name));
            self.look_at_repository(folder, at_home.or(by_name).as_deref())?;
        }
        Ok(())
    }
}

fn is_git_folder(dir: &Path) -> bool {
    dir.join("HEAD").is_file() && dir.join("objects").is_dir() && dir.join("refs").is_dir()
}

/// What a checkout holds beside the files that git has listed. The paths start at its top.
#[derive(Default)]
struct Unlisted {
    checkouts: Vec<Inner>,
    bare_repositories: Vec<PathBuf>,
    /// Those that are ignored.
    sessions: Vec<PathBuf>,
    /// Files that git says nothing about, such as those in the folder of a submodule that is not checked out.
    strays: Vec<PathBuf>,
}

struct Inner {
    path: PathBuf,
    is_ignored: bool,
}

fn walk<'a>(root: &Path, files: impl Iterator<Item = &'a PathBuf>, ignored: &'a [PathBuf]) -> Result<Unlisted> {
    let mut unseen: HashSet<&Path> = files.map(|path| &**path).collect();
    let mut unseen_ignored: HashSet<&Path> = ignored.iter().map(|path| &**path).collect();
    let (mut found, mut ignored_depth) = (Unlisted::default(), None);
    let disk = disk_of(root)?;
    let mut entries = WalkDir::new(root).min_depth(1).into_iter();
    while let Some(entry) = entries.next().transpose()? {
        let kind = entry.file_type();
        ignored_depth = ignored_depth.filter(|&depth| entry.depth() > depth);
        if ignored_depth.is_some() && !kind.is_dir() && !store::is_session_name(entry.path()) {
            continue;
        }
        let path = entry.path().strip_prefix(root)?;
        if ignored_depth.is_none() && unseen_ignored.remove(path) {
            ignored_depth = Some(entry.depth());
        }
        let (is_ignored, is_own_git) = (ignored_depth.is_some(), path == Path::new(".git"));
        if !kind.is_dir() {
            found.sessions.extend((is_ignored && is_session(entry.path())).then(|| path.to_owned()));
            let holds_data = kind.is_file() || kind.is_symlink();
            found
                .strays
                .extend((holds_data && !is_ignored && !is_own_git && !unseen.remove(path)).then(|| path.to_owned()));
            continue;
        }
        interrupt::check()?;
        if disk_of(entry.path())? != disk {
            let cause = format!("another disk is mounted on {}", show(entry.path()));
            bail!(Code::Refused.because(cause).hint("unmount it first"));
        }
        if is_own_git {
            entries.skip_current_dir();
        } else if is_checkout(entry.path()) {
            found.checkouts.push(Inner { path: path.to_owned(), is_ignored });
            entries.skip_current_dir();
        } else if is_ignored && path.ends_with("objects") && is_git_folder(paths::folder_of(entry.path())) {
            found.bare_repositories.push(paths::folder_of(path).to_owned());
        }
    }
    // Where a disk ignores case, or how accents are written, git may know a file by another spelling.
    if !found.strays.is_empty() {
        let others = unseen.into_iter().map(|path| (root.join(path), false));
        let others = others.chain(unseen_ignored.into_iter().map(|path| (root.join(path), true)));
        let others = others.filter(|(path, may_be_folder)| !path.is_symlink() && (path.is_file() || *may_be_folder));
        let spelled: HashSet<_> = others.filter_map(|(path, _)| dunce::canonicalize(path).ok()).collect();
        found.strays.retain(|stray| !root.join(stray).ancestors().any(|path| spelled.contains(path)));
    }
    Ok(found)
}

/// Some tools put an empty `.git` in their caches, to keep git out.
fn is_checkout(dir: &Path) -> bool {
    let dot_git = dir.join(".git");
    dot_git.exists() && (is_git_folder(&dot_git) || checkout::pointer(&dot_git, "gitdir:", dir).is_some())
}

/// Windows mounts a disk on a link, which is never followed.
fn disk_of(dir: &Path) -> Result<u64> {
    #[cfg(unix)]
    return Ok(std::os::unix::fs::MetadataExt::dev(&fs_err::metadata(dir)?));
    #[cfg(not(unix))]
    return Ok(fs_err::metadata(dir).map(|_| 0)?);
}
