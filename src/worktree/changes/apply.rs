//! Making the planned changes in a worktree. The source is only read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::plan::{ChangePlan, NewEntry, NewFile, refusal};
use crate::git::checkout::Checkout;
use crate::git::listing::{self, FileMode, InIndex, Tracked};
use crate::git::nested::{self, Inside};
use crate::git::plumbing::{self, git};
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::worktree::copy::{self, Copier};
use crate::worktree::{discard, submodules};

/// What makes the next commit a merge.
const MERGE_FILES: [&str; 3] = ["MERGE_HEAD", "MERGE_MODE", "MERGE_MSG"];

impl ChangePlan {
    pub fn apply(&self, worktree: &Checkout) -> Result<()> {
        if plumbing::head(&worktree.root)?.as_ref() != Some(&self.commit) {
            bail!(refusal(&format!("{} has moved to another commit meanwhile", show(&worktree.root))));
        }
        self.ensure_room(worktree)?;
        let partly = || format!("only some of your changes were copied to {}", show(&worktree.root));
        self.change(worktree).with_context(partly)
    }

    fn change(&self, worktree: &Checkout) -> Result<()> {
        let root = &worktree.root;
        self.remove_old_files(root)?;
        self.copy_files(root)?;
        self.check_out_files(root)?;
        self.set_index(root)?;
        self.add_intents(worktree)?;
        self.change_submodules(worktree)?;
        if plumbing::git_dir(&self.source).join(MERGE_FILES[0]).exists() {
            for name in MERGE_FILES.iter().filter(|name| plumbing::git_dir(&self.source).join(name).exists()) {
                copy::add(&plumbing::git_dir(&self.source).join(name), &plumbing::git_dir(worktree).join(name))?;
            }
        }
        // This fails where files differ from the index, as they are meant to.
        git(root, &["update-index", "-q", "--unmerged", "--refresh"]).succeeds().map(drop)
    }

    /// The one place where a worktree loses files. `ensure_room` has seen that each is just what its commit has.
    fn remove_old_files(&self, root: &Path) -> Result<()> {
        for (path, change) in &self.changes {
            let (Some(before), file) = (&change.before, root.join(path)) else { continue };
            if !copy::is_plain_way(root, folder_of(path)) || !paths::is_taken(&file) {
                continue;
            }
            match (before.mode, &change.disk) {
                (FileMode::Submodule, NewFile::Submodule(_) | NewFile::EmptySubmodule) => continue,
                (FileMode::Submodule, _) => discard::empty_folder(&file)?,
                _ => discard::committed_file(&file)?,
            }
            // As git does, take along the folders that this leaves empty, unless the source still has them.
            let source = &self.source.root;
            let is_gone = |folder: &&Path| !(source.join(folder).exists() && copy::is_plain_way(source, folder));
            let mut folders = path.ancestors().skip(1).take_while(is_gone);
            let _ = folders.try_for_each(|folder| discard::empty_folder(&root.join(folder)));
        }
        Ok(())
    }

    fn copy_files(&self, root: &Path) -> Result<()> {
        let mut files = Vec::new();
        for (path, change) in &self.changes {
            match change.disk {
                NewFile::Copied => files.push(path.clone()),
                NewFile::CopiedFolder => nested::walk(&self.source, path, |inside| {
                    if let Inside::File(file) = inside {
                        files.push(file);
                    }
                    Ok(())
                })?,
                _ => {}
            }
        }
        let outcomes = Copier::new(&self.source.root, root).copy(&files)?;
        files.iter().zip(outcomes).try_for_each(|(file, outcome)| outcome.with_context(|| show(file)))
    }

    /// git writes these, with their line endings and filters, from an index that has nothing else.
    fn check_out_files(&self, root: &Path) -> Result<()> {
        let mut entries = Vec::new();
        for (path, change) in &self.changes {
            match &change.disk {
                NewFile::CheckedOut(tracked) => entries.push(entry(tracked, 0, path)),
                NewFile::Merged(mode, file) => entries.push(entry(&store(root, *mode, file)?, 0, path)),
                _ => {}
            }
        }
        if entries.is_empty() {
            return Ok(());
        }
        let scratch = plumbing::scratch()?;
        let aside = |args: &[&str]| {
            let whole = ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"];
            git(root, &[&whole, args].concat()).env("GIT_INDEX_FILE", scratch.path().join("index"))
        };
        aside(&SET_ENTRIES).reading(entries).run()?;
        aside(&["checkout-index", "--all"]).run()
    }

    fn set_index(&self, root: &Path) -> Result<()> {
        let unwatched = listing::unwatched(root)?;
        let (mut removals, mut entries) = (Vec::new(), Vec::new());
        for (path, change) in &self.changes {
            match &change.index {
                // Setting the entry again makes git look at the file.
                NewEntry::Like(InIndex::Unchanged) if unwatched.contains(path) => {
                    entries.extend(change.before.iter().map(|before| entry(before, 0, path)));
                }
                NewEntry::Like(InIndex::Unchanged | InIndex::Untracked) => continue,
                NewEntry::Like(InIndex::Removed | InIndex::IntentToAdd) => {}
                NewEntry::Like(InIndex::Staged(staged)) => entries.push(entry(staged, 0, path)),
                NewEntry::Like(InIndex::Conflict(sides)) => {
                    entries
                        .extend((1..).zip(sides).filter_map(|(stage, side)| Some(entry(side.as_ref()?, stage, path))));
                }
                NewEntry::Merged(mode, file) => entries.push(entry(&store(root, *mode, file)?, 0, path)),
            }
            removals.extend(change.before.iter().map(|before| (format!("0 {}\t", before.object), &**path)));
        }
        git(root, &SET_ENTRIES).reading(removals.into_iter().chain(entries)).run()
    }

    /// git records an intent to add only for a file that exists, so it is shown a folder with empty ones.
    fn add_intents(&self, worktree: &Checkout) -> Result<()> {
        let intents =
            self.changes.iter().filter(|(_, change)| matches!(change.index, NewEntry::Like(InIndex::IntentToAdd)));
        let paths: Vec<&PathBuf> = intents.map(|(path, _)| path).collect();
        if paths.is_empty() {
            return Ok(());
        }
        let scratch = plumbing::scratch()?;
        for file in paths.iter().map(|path| scratch.path().join(path)) {
            fs_err::create_dir_all(folder_of(&file))?;
            fs_err::write(file, "")?;
        }
        let add = ["add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"];
        let add = git(scratch.path(), &add).env("GIT_DIR", plumbing::git_dir(worktree));
        add.env("GIT_WORK_TREE", scratch.path()).reading(paths.iter().map(|path| (":(literal)", &***path))).run()
    }

    fn change_submodules(&self, worktree: &Checkout) -> Result<()> {
        for (path, change) in &self.changes {
            match &change.disk {
                NewFile::EmptySubmodule if copy::is_plain_way(&worktree.root, path) => {
                    fs_err::create_dir_all(worktree.root.join(path))?;
                }
                NewFile::Submodule(plan) => {
                    let submodule = submodules::check_out(&self.source, worktree, path, &plan.commit)?;
                    if plumbing::head(&submodule.root)?.as_ref() != Some(&plan.commit) {
                        submodules::switch(&plan.source, &submodule, &plan.commit)?;
                    }
                    plan.share_staged_objects(&submodule)?;
                    plan.ensure_room(&submodule)?;
                    plan.change(&submodule)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Each worktree has its own copy of a submodule's repository, which may lack what is staged in another.
    fn share_staged_objects(&self, submodule: &Checkout) -> Result<()> {
        let staged = self.changes.values().flat_map(|change| match &change.index {
            NewEntry::Like(InIndex::Staged(staged)) => vec![staged],
            NewEntry::Like(InIndex::Conflict(sides)) => sides.iter().flatten().collect(),
            _ => Vec::new(),
        });
        for Tracked { object, .. } in staged.filter(|staged| staged.mode != FileMode::Submodule) {
            if !git(&submodule.root, &["cat-file", "-e", object]).succeeds()? {
                let mut file = tempfile::NamedTempFile::new()?;
                git(&self.source.root, &["cat-file", "blob", object]).write_to(&mut file)?;
                store(&submodule.root, FileMode::Plain, file.path())?;
            }
        }
        Ok(())
    }
}

const SET_ENTRIES: [&str; 3] = ["update-index", "-z", "--index-info"];

fn entry<'a>(tracked: &Tracked, stage: u8, path: &'a Path) -> (String, &'a Path) {
    (format!("{} {} {stage}\t", tracked.mode.octal(), tracked.object), path)
}

/// Adds the bytes of `file` to the repository's objects.
fn store(root: &Path, mode: FileMode, file: &Path) -> Result<Tracked> {
    let object = git(root, &["hash-object", "-w", "--no-filters", "--"]).arg(file).line()?;
    Ok(Tracked { mode, object: object.context("git cannot store a file")? })
}
