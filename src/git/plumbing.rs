//! Asking git about files, whose names are bytes and may be many.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::checkout::{self, Checkout};
use super::run::{self, ensure_success};
use crate::system::program::{self, Finished};

/// A hook or a file monitor may be a script of the branch, and the branch a stranger's.
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
    "status.showUntrackedFiles=normal",
];
const PATHSPEC_VARIABLES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

/// One git command. It runs no hook and reaches no other machine.
pub struct Plumbing {
    command: Command,
    input: Option<Vec<u8>>,
    deadline: Duration,
}

pub fn git(dir: &Path, args: &[&str]) -> Plumbing {
    let mut command = run::command(dir);
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args);
    command.env("GIT_ALLOW_PROTOCOL", "file").env("GIT_FLUSH", "0");
    for variable in PATHSPEC_VARIABLES {
        command.env_remove(variable);
    }
    Plumbing { command, input: None, deadline: run::SLOW }
}

impl Plumbing {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.command.arg(arg);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn within(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Each record is a prefix and a path, and reaches git with a zero byte after it.
    pub fn reading<'a>(self, records: impl IntoIterator<Item = (impl AsRef<str>, &'a Path)>) -> Self {
        let mut input = Vec::new();
        for (prefix, path) in records {
            input.extend([prefix.as_ref().as_bytes(), path.as_os_str().as_encoded_bytes(), b"\0"].concat());
        }
        Self { input: Some(input), ..self }
    }

    pub fn run(self) -> Result<()> {
        self.write_to(&mut std::io::sink())
    }

    /// For a command that answers by its exit status.
    pub fn succeeds(self) -> Result<bool> {
        Ok(self.stream(|_| Ok(()))?.succeeded)
    }

    /// The one line that git prints. `None` if it fails.
    pub fn line(self) -> Result<Option<String>> {
        let mut printed = Vec::new();
        let finished = self.stream(|chunk| Ok(printed.write_all(chunk)?))?;
        Ok(finished.succeeded.then(|| String::from_utf8_lossy(&printed).trim_end().to_owned()))
    }

    pub fn write_to(self, output: &mut impl Write) -> Result<()> {
        ensure_success(&self.stream(|chunk| Ok(output.write_all(chunk)?))?)
    }

    /// Hands on the records that git ends with zero bytes.
    pub fn each(self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        ensure_success(&self.each_whatever_the_status(take)?)
    }

    pub fn each_whatever_the_status(self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<Finished<()>> {
        let mut record = Vec::new();
        self.stream(|chunk| {
            for piece in chunk.split_inclusive(|&byte| byte == 0) {
                record.extend_from_slice(piece);
                if let Some(whole) = record.strip_suffix(b"\0") {
                    take(whole)?;
                    record.clear();
                }
            }
            Ok(())
        })
    }

    fn stream(mut self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<Finished<()>> {
        let mut input = Stdio::null();
        if let Some(bytes) = self.input {
            let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
            file.write_all(&bytes)?;
            file.rewind()?;
            input = file.into();
        }
        program::stream_from(input, &mut self.command, self.deadline, take)
    }
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The `N` words at the start of a record, and the path after them.
pub fn fields<const N: usize>(record: &[u8]) -> Result<([&str; N], PathBuf)> {
    let mut parts = record.splitn(N + 1, |byte| matches!(byte, b' ' | b'\t'));
    let words = std::array::from_fn(|_| parts.next().and_then(|word| str::from_utf8(word).ok()).unwrap_or_default());
    Ok((words, path_of(parts.next().context("git printed something that pi-cwd cannot read")?)))
}

/// The folder with the checkout's own `HEAD` and index.
pub fn git_dir(checkout: &Checkout) -> PathBuf {
    checkout::git_dir_of(&checkout.root).unwrap_or_else(|| checkout.common_dir.clone())
}

/// The commit that is checked out. A new repository has none.
pub fn head(root: &Path) -> Result<Option<String>> {
    git(root, &["rev-parse", "--quiet", "--verify", "HEAD^{commit}"]).line()
}

pub fn has_commit(root: &Path, commit: &str) -> Result<bool> {
    git(root, &["cat-file", "-e", &format!("{commit}^{{commit}}")]).succeeds()
}

/// Whether the history of `HEAD` includes `commit`.
pub fn descends_from(root: &Path, commit: &str) -> Result<bool> {
    git(root, &["merge-base", "--is-ancestor", commit, "HEAD"]).within(run::QUICK).succeeds()
}

/// A folder that goes when it is dropped. Only its owner can look at the files in it.
pub fn scratch() -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("pi-cwd-").tempdir().context("cannot make a temporary folder")
}
