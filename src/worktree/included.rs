//! `.worktreeinclude`: the ignored files that a new worktree gets.
//!
//! A file is copied only if git ignores it in both checkouts, so that no secret can be committed. The names wait in a
//! temporary file and are taken a batch at a time, which bounds the memory.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::copy::{self, Copier};
use super::file_names::FileNames;
use crate::git::checkout::Checkout;
use crate::git::listing::{self, GitStatus, TrackedFiles};
use crate::git::nested::{self, Inside};
use crate::git::plumbing::{git, path_of};
use crate::git::run;
use crate::system::notice::Notice;
use crate::system::parallel;
use crate::system::paths::{self, folder_of};
use crate::system::text::count;

const LIST: &str = ".worktreeinclude";
const BATCH: usize = 8192;

/// Copies what the list of `source` names to the worktree at `root`. Without a list, says what stays behind.
/// A copy that `is_resumed` finds its own earlier files in the way, which is not worth a word.
pub fn bring(source: &Checkout, root: &Path, is_resumed: bool) -> Result<Vec<Notice>> {
    let list = match fs_err::read(source.root.join(LIST)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::from_iter(staying_behind(source, root))),
        list => list?,
    };
    let (copier, tracked) = (Copier::new(&source.root, root), listing::in_index(root)?);
    let mut inclusion = Inclusion { source, root, copier, tracked, tally: IncludedTally::default() };
    inclusion.copy_matches(&list)?;
    if is_resumed {
        inclusion.tally.omitted.remove(&Omission::InTheWay);
    }
    Ok(inclusion.tally.notices())
}

fn staying_behind(source: &Checkout, root: &Path) -> Option<Notice> {
    let mut ignored = GitStatus::within(&source.root, run::QUICK).ok()?.ignored;
    ignored.retain(|path| {
        let there = source.root.join(path);
        !paths::is_taken(&root.join(path)) && !root.starts_with(&there) && !nested::is_other_worktree(source, &there)
    });
    let names: FileNames = FileNames::most_missed(ignored);
    let text = format!("Ignored files stay behind: {names}. New worktrees get those that you list in {LIST}.");
    (!names.is_empty()).then(|| Notice::info(text))
}

/// Why a file that the list names is not copied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Omission {
    NotIgnoredInSource,
    NotIgnoredInWorktree,
    InTheWay,
    OtherWorktree,
}

impl Omission {
    fn reason(self) -> &'static str {
        match self {
            Self::NotIgnoredInSource => "not ignored by git in the checkout that you left",
            Self::NotIgnoredInWorktree => "not ignored by git on this branch",
            Self::InTheWay => "this worktree has a file or link of its own there",
            Self::OtherWorktree => "another worktree",
        }
    }
}

#[derive(Default)]
struct IncludedTally {
    copied: usize,
    omitted: BTreeMap<Omission, FileNames>,
    /// With the first one's error.
    failed: Option<(FileNames, io::Error)>,
    virtualenvs: FileNames,
}

struct Inclusion<'a> {
    source: &'a Checkout,
    root: &'a Path,
    copier: Copier<'a>,
    /// What the new worktree tracks, which a sparse checkout does not have on the disk.
    tracked: TrackedFiles,
    tally: IncludedTally,
}

impl Inclusion<'_> {
    fn copy_matches(&mut self, list: &[u8]) -> Result<()> {
        let (mut rules, mut others) = (Vec::new(), BufWriter::new(tempfile::tempfile()?));
        self.find_matches(list, |file| {
            if file.ends_with(".gitignore") {
                rules.push(file);
                return Ok(());
            }
            Ok(others.write_all(&[file.as_os_str().as_encoded_bytes(), b"\0"].concat())?)
        })?;
        // These go first, because they have a say in whether the others are ignored.
        self.copy_batch(rules)?;
        let mut others = others.into_inner()?;
        others.rewind()?;
        let mut names = BufReader::new(others).split(0).map(|name| name.map(|name| path_of(&name))).peekable();
        while names.peek().is_some() {
            self.copy_batch(names.by_ref().take(BATCH).collect::<io::Result<_>>()?)?;
        }
        Ok(())
    }

    fn find_matches(&mut self, list: &[u8], mut take: impl FnMut(PathBuf) -> Result<()>) -> Result<()> {
        // git cannot read the UTF-16 that Windows PowerShell writes.
        let text = encoding_rs::Encoding::for_bom(list).map(|(encoding, _)| encoding.decode(list).0);
        let mut patterns = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        patterns.write_all(text.as_ref().map_or(list, |text| text.as_bytes()))?;
        let matches = git(&self.source.root, &["ls-files", "-z", "--others", "--ignored", "--exclude-from"]);
        matches.arg(patterns.path()).each(|name| match name.strip_suffix(b"/") {
            None => take(path_of(name)),
            Some(repository) => nested::walk(self.source, &path_of(repository), |inside| match inside {
                Inside::File(file) => take(file),
                Inside::OtherWorktree(dir) => {
                    if !paths::same_file(&self.source.root.join(&dir), self.root) {
                        self.tally.omit(Omission::OtherWorktree, &dir);
                    }
                    Ok(())
                }
            }),
        })
    }

    fn copy_batch(&mut self, mut files: Vec<PathBuf>) -> Result<()> {
        let mut folders = HashMap::new();
        files.retain(|file| {
            let obstacle = self.obstacle_at(folder_of(file), &mut folders);
            let obstacle = obstacle.or(self.tracked.contains_key(file).then_some(Omission::InTheWay));
            obstacle.map(|omission| self.tally.omit(omission, file)).is_none()
        });
        let files = self.ignored_in_both(files)?;
        for (file, outcome) in files.iter().zip(self.copier.copy(&files)?) {
            self.tally.count(file, outcome)?;
        }
        Ok(())
    }

    /// What keeps every file below `folder` from being copied.
    fn obstacle_at(&self, folder: &Path, known: &mut HashMap<PathBuf, Option<Omission>>) -> Option<Omission> {
        if folder.as_os_str().is_empty() {
            return None;
        }
        if let Some(&obstacle) = known.get(folder) {
            return obstacle;
        }
        let obstacle = self.obstacle_at(folder_of(folder), known).or_else(|| {
            let new = self.root.join(folder);
            if self.tracked.contains_key(folder) || (paths::is_taken(&new) && !copy::is_real_folder(&new)) {
                return Some(Omission::InTheWay);
            }
            // git takes a worktree that has lost its repository for an ordinary folder.
            nested::is_other_worktree(self.source, &self.source.root.join(folder)).then_some(Omission::OtherWorktree)
        });
        known.insert(folder.to_owned(), obstacle);
        obstacle
    }

    fn ignored_in_both(&mut self, files: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        if files.is_empty() {
            return Ok(files);
        }
        let (from, to) = (&self.source.root, self.root);
        let (in_source, in_worktree) =
            parallel::join(|| listing::are_ignored(from, &files), || listing::are_ignored(to, &files));
        let mut ignored = Vec::new();
        for (file, answers) in files.into_iter().zip(in_source?.into_iter().zip(in_worktree?)) {
            match answers {
                // It came along as an untracked change.
                (false, _) if paths::is_taken(&to.join(&file)) => {}
                (false, _) => self.tally.omit(Omission::NotIgnoredInSource, &file),
                (true, false) if !ignores_its_folder(&from.join(&file)) => {
                    self.tally.omit(Omission::NotIgnoredInWorktree, &file);
                }
                (true, _) => ignored.push(file),
            }
        }
        Ok(ignored)
    }
}

/// Virtualenvs and caches hide themselves with a `.gitignore` of `*`, which does the same wherever it is put.
fn ignores_its_folder(file: &Path) -> bool {
    let is_rule = |line: &&str| !line.is_empty() && !line.starts_with('#');
    let ends_with_star = |text: String| text.lines().rfind(is_rule) == Some("*");
    file.ends_with(".gitignore") && !file.is_symlink() && std::fs::read_to_string(file).is_ok_and(ends_with_star)
}

impl IncludedTally {
    fn omit(&mut self, omission: Omission, file: &Path) {
        self.omitted.entry(omission).or_default().add(file);
    }

    /// Fails if there is no point in going on.
    fn count(&mut self, file: &Path, outcome: io::Result<()>) -> Result<()> {
        let Err(error) = outcome else {
            self.copied += 1;
            if file.ends_with("pyvenv.cfg") {
                self.virtualenvs.add(folder_of(file));
            }
            return Ok(());
        };
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => return Err(error.into()),
            ErrorKind::AlreadyExists => self.omit(Omission::InTheWay, file),
            _ => self.failed.get_or_insert((FileNames::default(), error)).0.add(file),
        }
        Ok(())
    }

    fn notices(self) -> Vec<Notice> {
        let copied = format!("Copied {} that {LIST} names.", count(self.copied, "file"));
        let mut notices = Vec::from_iter((self.copied > 0).then(|| Notice::info(copied)));
        for (omission, files) in self.omitted {
            notices.push(Notice::info(format!("Skipped {files}: {}.", omission.reason())));
        }
        notices.extend(self.failed.map(|(files, error)| Notice::warning(format!("Could not copy {files}: {error}"))));
        if !self.virtualenvs.is_empty() {
            let text = format!("The Python virtualenv {} was copied, and still names its old path.", self.virtualenvs);
            notices.push(Notice::warning(text).hint(format!("make it afresh here, and take it out of {LIST}")));
        }
        notices
    }
}
