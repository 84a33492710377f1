//! The copy of the extension that the binary carries, and puts into pi's agent dir.

pub mod others;

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::error::Code;
use crate::paths::{self, folder_of};
use crate::text::show;
use crate::transaction::erase;
use crate::{atomic, settings};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const RECEIPT: &str = "installed.json";
/// The extension looks here first, so it runs the helper that it came with, whatever is on `PATH`.
const HELPER: &str = if cfg!(windows) { "bin/pi-cwd.exe" } else { "bin/pi-cwd" };

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_bytes!(concat!("../../", $path)))),*] };
}

const FILES: &[(&str, &[u8])] = embed![
    "extension/agent-tool.ts",
    "extension/binary.ts",
    "extension/cache.ts",
    "extension/carry.ts",
    "extension/command.ts",
    "extension/complete.ts",
    "extension/helper.ts",
    "extension/history.ts",
    "extension/index.ts",
    "extension/lifecycle.ts",
    "extension/move.ts",
    "extension/notify.ts",
    "extension/protocol.ts",
    "extension/register.ts",
    "extension/requests.ts",
    "extension/roots.ts",
    "extension/seat.ts",
    "extension/traffic.ts",
    "package.json",
];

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
        let is_intact =
            |(name, bytes): &(&str, &[u8])| std::fs::read(self.dir.join(name)).is_ok_and(|found| found == *bytes);
        Ok(match self.receipt()? {
            Some(receipt)
                if receipt.release == VERSION && FILES.iter().all(is_intact) && self.dir.join(HELPER).is_file() =>
            {
                State::Current
            }
            Some(receipt) => State::Different { release: receipt.release },
            None if self.dir.is_symlink() || FILES.iter().any(|(name, _)| self.dir.join(name).exists()) => {
                State::Foreign
            }
            None if ["index.ts", "index.js"].iter().any(|name| self.dir.join(name).exists()) => State::Foreign,
            None => State::Absent,
        })
    }

    /// Returns the state that it found.
    pub fn install(&self) -> Result<State> {
        let before = self.state()?;
        self.ensure_ours(&before)?;
        let helper = fs_err::read(std::env::current_exe()?)?;
        let files: Vec<_> = [(HELPER, &helper[..])].into_iter().chain(FILES.iter().copied()).collect();
        let names: Vec<_> = files.iter().map(|(name, _)| PathBuf::from(name)).collect();
        let outdated =
            self.receipt()?.into_iter().flat_map(|receipt| receipt.files).filter(|name| !names.contains(name));
        self.remove(outdated.collect())?;
        // The receipt comes first and `package.json`, by which pi finds the rest, last.
        self.write(
            RECEIPT,
            &serde_json::to_vec_pretty(&Receipt { version: 1, release: VERSION.into(), files: names })?,
        )?;
        files.iter().try_for_each(|(name, bytes)| self.write(name, bytes))?;
        Ok(before)
    }

    /// Returns whether there was anything to remove.
    pub fn uninstall(&self) -> Result<bool> {
        self.ensure_ours(&self.state()?)?;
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
        let file = self.dir.join(RECEIPT);
        file.exists().then(|| settings::read_json(&file)).transpose()
    }

    /// By a rename, since a running pi may be executing the old helper.
    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.dir.join(name);
        if std::fs::read(&path).is_ok_and(|found| found == bytes) {
            return Ok(());
        }
        atomic::write(&path, bytes, if name == HELPER { 0o755 } else { 0o644 })
    }

    fn remove(&self, names: Vec<PathBuf>) -> Result<()> {
        for name in names.iter().filter(|name| name.components().all(|part| matches!(part, Component::Normal(_)))) {
            let path = self.dir.join(name);
            if paths::is_taken(&path) && !path.is_dir() {
                erase::scratch(&path)?;
            }
            erase::empty_dirs([self.dir.clone(), folder_of(&path).to_owned()].iter())?;
        }
        Ok(())
    }
}
