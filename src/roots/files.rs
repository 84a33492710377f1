//! Reading, writing, listing and removing files under a policy. This guards cooperating code and
//! is no sandbox: a path can change between its check and its use.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::gates::{self, Admitted, Gates};
use super::policy::{Mode, Policy, RootKind, Rule};
use crate::destination;
use crate::system::atomic;
use crate::system::error::Code;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;

/// Who is calling, and what the user has said.
pub struct FileCall<'a> {
    pub policy: &'a Policy,
    pub agent_dir: &'a Path,
    /// Resolves the calling session's root. Not called where the policy does not need it.
    pub workspace: &'a dyn Fn() -> Result<PathBuf>,
    pub selected: Option<PathBuf>,
    pub consent: bool,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub name: String,
    pub directory: bool,
}

impl FileCall<'_> {
    pub fn read(&self, path: &Path) -> Result<(Admitted, fs_err::File)> {
        let (rule, gates) = self.gates(Mode::Read)?;
        let file = gates.admit(path, |path| rule.scope.matches(path))?;
        ensure_regular(ensure_exists(&file)?)?;
        let opened = fs_err::File::open(file.path())?;
        Ok((file, opened))
    }

    /// Replaces the file in one step, keeping its mode, and makes the folders above it.
    pub fn write(&self, path: &Path, content: impl Read) -> Result<Admitted> {
        let (rule, gates) = self.gates(Mode::Write)?;
        let file = gates.admit(path, |path| rule.scope.matches(path))?;
        if file.path().exists() {
            ensure_regular(file.path())?;
        }
        destination::creatable(folder_of(file.path()))?;
        atomic::write(file.path(), content, 0o666)?;
        Ok(file)
    }

    /// Hides what [`Self::read`] would refuse, and folders in which it would refuse everything.
    pub fn list(&self, path: &Path) -> Result<Vec<Entry>> {
        let (rule, gates) = self.gates(Mode::Read)?;
        let reaches = rule.scope.may_match_below()?;
        let dir = gates.admit(path, &reaches)?;
        if !ensure_exists(&dir)?.is_dir() {
            bail!(Code::NotADirectory.because(format!("{} is not a directory", show(dir.path()))));
        }
        let mut entries = Vec::new();
        for entry in fs_err::read_dir(dir.path())? {
            let entry = entry?;
            let directory = entry.path().is_dir();
            if gates
                .admit(&entry.path(), |path| if directory { reaches(path) } else { rule.scope.matches(path) })
                .is_ok()
            {
                entries.push(Entry { name: entry.file_name().to_string_lossy().into_owned(), directory });
            }
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// Removes a file, a link (not what it leads to) or an empty folder.
    pub fn remove(&self, path: &Path) -> Result<Admitted> {
        let (rule, gates) = self.gates(Mode::Delete)?;
        gates.admit(path, |_| true)?;
        let name = gates.admit_name(path, |path| rule.scope.matches(path))?;
        if name.path() == gates.root() {
            bail!(Code::Refused.because("the root itself cannot be removed"));
        }
        if ensure_exists(&name)?.symlink_metadata()?.is_dir() {
            fs_err::remove_dir(name.path())?
        } else {
            fs_err::remove_file(name.path())?
        }
        Ok(name)
    }

    fn gates(&self, mode: Mode) -> Result<(&Rule, Gates)> {
        let rule = gates::permission(self.policy.rule(mode), &format!("the policy has no \"{}\" mode", mode.name()))?;
        let root = match (rule.root, &self.selected) {
            (RootKind::Workspace, _) => (self.workspace)()?,
            (RootKind::UserSelected, Some(dir)) => super::root::existing(dir, "the selected directory")?,
            (RootKind::UserSelected, None) => {
                bail!(Code::NotFound.because("the user has selected no directory").hint("pass --selected DIR"))
            }
        };
        let gates = Gates::new(root, self.agent_dir, self.consent);
        Ok((rule, if matches!(mode, Mode::Read) { gates } else { gates.for_changes() }))
    }
}

fn ensure_exists(admitted: &Admitted) -> Result<&Path> {
    if !paths::exists_no_follow(admitted.path()) {
        bail!(Code::NotFound.because(format!("{} does not exist", show(admitted.path()))));
    }
    Ok(admitted.path())
}

fn ensure_regular(path: &Path) -> Result<()> {
    if !path.is_file() {
        bail!(Code::InvalidInput.because(format!("{} is not a regular file", show(path))));
    }
    Ok(())
}
