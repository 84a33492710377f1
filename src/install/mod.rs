//! `install` and `uninstall`, which write the extension that is embedded in the binary to pi's agent dir, and remove
//! it.

mod executable;
pub mod others;

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::state::record;
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::{atomic, paths};
use crate::transaction::erase;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const RECEIPT: &str = "installed.json";
/// The extension looks here first, so it runs the helper that it came with, whatever is on `PATH`.
const HELPER: &str = if cfg!(windows) { "bin/pi-cwd.exe" } else { "bin/pi-cwd" };

/// The name and content of each file of the extension. `build.rs` makes the list.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension_files.rs"));

/// What `install` wrote, which is all that `uninstall` removes.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    release: String,
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Absent,
    /// The folder is there, but `install` did not make it.
    Foreign,
    Different {
        release: String,
    },
    Current,
}

pub struct Installation {
    pub dir: PathBuf,
}

impl Installation {
    pub fn of(agent_dir: &Path) -> Self {
        Self { dir: agent_dir.join("extensions").join("pi-cwd") }
    }

    pub fn state(&self) -> Result<State> {
        let is_intact = || FILES.iter().all(|(name, bytes)| self.has(name, bytes)) && self.dir.join(HELPER).is_file();
        let mut names = FILES.iter().map(|(name, _)| *name).chain(["index.ts", "index.js"]);
        Ok(match self.receipt()? {
            Some(receipt) if receipt.release == VERSION && is_intact() => State::Current,
            Some(receipt) => State::Different { release: receipt.release },
            None if self.dir.is_symlink() || names.any(|name| self.dir.join(name).exists()) => State::Foreign,
            None => State::Absent,
        })
    }

    /// Returns the state that it found.
    pub fn install(&self) -> Result<State> {
        let before = self.state()?;
        self.ensure_ours(&before)?;
        executable::delete_old_copies(&self.dir.join(HELPER));
        let helper = fs_err::read(std::env::current_exe()?)?;
        let files: Vec<_> = [(HELPER, &helper[..])].into_iter().chain(FILES.iter().copied()).collect();
        let names: Vec<_> = files.iter().map(|(name, _)| PathBuf::from(name)).collect();
        let outdated =
            self.receipt()?.into_iter().flat_map(|receipt| receipt.files).filter(|name| !names.contains(name));
        self.remove(outdated.collect())?;
        // The receipt is written first. The files by which pi finds the extension are written last.
        self.write(
            RECEIPT,
            &serde_json::to_vec_pretty(&Receipt { version: record::VERSION, release: VERSION.into(), files: names })?,
        )?;
        files.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        Ok(before)
    }

    /// Returns whether there was anything to remove.
    pub fn uninstall(&self) -> Result<bool> {
        self.ensure_ours(&self.state()?)?;
        if executable::delete_old_copies(&self.dir.join(HELPER)) {
            self.remove_empty_dirs(&self.dir.join(HELPER))?;
        }
        let Some(receipt) = self.receipt()? else { return Ok(false) };
        self.remove(receipt.files.into_iter().rev().chain([RECEIPT.into()]).collect())?;
        Ok(true)
    }

    fn ensure_ours(&self, state: &State) -> Result<()> {
        if *state == State::Foreign {
            bail!(
                Code::Conflict
                    .because(format!("{} was not made by `pi-cwd install`", show(&self.dir)))
                    .hint("move it away yourself first")
            );
        }
        Ok(())
    }

    fn receipt(&self) -> Result<Option<Receipt>> {
        record::read(&self.dir.join(RECEIPT))
    }

    fn has(&self, name: &str, bytes: &[u8]) -> bool {
        let path = self.dir.join(name);
        path.metadata().is_ok_and(|found| found.len() == bytes.len() as u64)
            && std::fs::read(&path).is_ok_and(|found| found == bytes)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.dir.join(name);
        if self.has(name, bytes) {
            return Ok(());
        }
        if name == HELPER { executable::write(&path, bytes) } else { atomic::write(&path, bytes, 0o644) }
    }

    fn remove(&self, names: Vec<PathBuf>) -> Result<()> {
        for name in names.iter().filter(|name| name.components().all(|part| matches!(part, Component::Normal(_)))) {
            let path = self.dir.join(name);
            if paths::exists_no_follow(&path) && !path.is_dir() {
                if name == Path::new(HELPER) { executable::remove(&path)? } else { erase::scratch(&path)? }
            }
            self.remove_empty_dirs(&path)?;
        }
        Ok(())
    }

    /// Removes the folders above `file`, up to and including the installation's own, if they are empty.
    fn remove_empty_dirs(&self, file: &Path) -> Result<()> {
        Ok(file.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.dir)).try_for_each(erase::empty_dir)?)
    }
}
