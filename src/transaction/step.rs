//! The operations on one file of a transaction, and their rollback.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err::File;
use indicatif::ProgressBar;

use super::disk::{self, Syncs};
use super::erase;
use super::outcome::Outcome;
use super::plan::{Body, Move};
use super::replace::ReplaceNames;
use super::sidecars::{self, Stayed};
use super::tail::{self, Tail};
use super::waiting_sidecars::WaitingSidecars;
use crate::session::header::BOM;
use crate::session::{Header, Session, Store, summary};
use crate::system::error::SharedError;
use crate::system::paths::{self, folder_of};
use crate::system::readers;
use crate::system::text::show;

/// How far one file's move has come. `carried` is how many bytes of the old file the new one holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Only the old file counts.
    Planned,
    /// The copy is complete, under a temporary name.
    Written { carried: u64 },
    /// Both files exist, and the new one has not grown.
    Copied { carried: u64 },
    /// Both files exist, and the new one has grown.
    Ahead { carried: u64 },
    /// There is one file, with the new header. The old name may still lead to it.
    Moved,
    /// Both files have grown, or the new one is not ours.
    Diverged,
}

pub struct Step {
    pub mv: Move,
    pub stage: Stage,
    pub failure: Option<SharedError>,
    /// The old file is private by a folder, so the new one has to be by its own mode.
    pub must_be_private: bool,
    /// Starts the names of this step's temporary files, so that recovery can find them.
    tag: String,
    live: bool,
    /// Kept until the end, for a write that began before the old name changed hands.
    tail: Option<Tail>,
}

impl Step {
    pub fn new(mv: Move, tag: String, live: bool) -> Self {
        Self { mv, stage: Stage::Planned, failure: None, must_be_private: false, tag, live, tail: None }
    }

    /// The name of this step's temporary file beside `file`. It does not end in `.jsonl`, so pi never lists it.
    fn temp_beside(&self, file: &Path) -> PathBuf {
        file.with_file_name(format!(".pi-cwd-{}.tmp", self.tag))
    }

    /// The new file, until it is published.
    fn temp_copy(&self) -> PathBuf {
        self.temp_beside(&self.mv.dest)
    }

    pub fn names(&self) -> ReplaceNames {
        ReplaceNames::new(&self.mv.source, &self.tag)
    }

    /// Writes the new header and the body under a temporary name.
    pub fn write(&mut self, body: &Body, syncs: Syncs, progress: &ProgressBar) -> Result<()> {
        let mut copy = disk::create_private(&self.temp_copy())?;
        let carried = match body {
            Body::Entries(entries) => {
                let lines = [&self.mv.new_header].into_iter().chain(entries);
                copy.write_all(lines.flat_map(|line| [line, "\n"]).collect::<String>().as_bytes())?;
                0
            }
            Body::OldFile { with_bom } => {
                let old = File::open(&self.mv.source)?;
                let (header, metadata) = (Header::read(&old)?, old.metadata()?);
                if header.line != self.mv.old_header {
                    bail!(disk::changed_meanwhile(&self.mv.source));
                }
                let length = if self.live { tail::end_last_line(&self.mv.source)? } else { metadata.len() };
                copy.write_all(if *with_bom { BOM } else { &[] })?;
                disk::copy(&old, header.preamble(), &copy, progress)?;
                copy.write_all(self.mv.new_header.as_bytes())?;
                disk::copy(&old, header.end()..length, &copy, progress)?;
                let mode = metadata.permissions();
                disk::copy_metadata(
                    &copy,
                    &metadata,
                    if self.must_be_private { readers::for_owner_only(mode) } else { mode },
                )?;
                length
            }
        };
        syncs.file(&copy)?;
        self.stage = Stage::Written { carried };
        Ok(())
    }

    /// Gives the synced copy its real name.
    pub fn publish(&mut self) -> Result<()> {
        let Stage::Written { carried } = self.stage else { return Ok(()) };
        let temp = self.temp_copy();
        if self.mv.in_place() && !self.mv.unwritten {
            return self.rename_over_source(&temp, carried);
        }
        // People link a session into a second project by hand. That name gives way to the file.
        if paths::exists_no_follow(&self.mv.dest)
            && paths::same_file(&self.mv.source, &self.mv.dest)
            && !self.mv.unwritten
        {
            erase::covered(&self.mv.dest, &self.mv.source)?;
        }
        disk::publish(&temp, &self.mv.dest)?;
        self.stage = if self.mv.unwritten { Stage::Moved } else { Stage::Copied { carried } };
        Ok(())
    }

    /// Puts `temp`, which is the new file or a link to it, in the old file's place.
    fn rename_over_source(&mut self, temp: &Path, carried: u64) -> Result<()> {
        let mut tail = Tail::open(&self.mv.source, &self.mv.old_header, carried, self.live)?;
        let names = self.names();
        if self.live {
            // Without hard links there is no backup link, and only the open descriptor holds the old file.
            names.link_backup();
        }
        let mut renamed = false;
        let result = tail.drain_around(temp, |tail| names.replace(temp, tail).map(|()| renamed = true), &self.mv.dest);
        if renamed {
            self.stage = Stage::Moved;
            self.tail = Some(tail).filter(|_| self.live || result.is_err());
        } else {
            self.update_carried(&tail);
        }
        result
    }

    fn update_carried(&mut self, tail: &Tail) {
        if let Stage::Written { carried } | Stage::Copied { carried } | Stage::Ahead { carried } = &mut self.stage {
            *carried = tail.carried;
        }
    }

    /// Brings the new file up to date with the old one or, if pi never wrote that, with pi's `entries`.
    pub fn catch_up(&mut self, entries: Vec<String>) -> Result<()> {
        if self.mv.unwritten {
            let lines: Vec<_> = entries.into_iter().map(String::into_bytes).collect();
            tail::append_missing(&lines, &self.mv.dest)?;
            return Ok(disk::sync_file(&self.mv.dest)?);
        }
        match (self.stage, &mut self.tail) {
            (Stage::Moved, Some(tail)) => tail.drain(&self.mv.dest),
            (Stage::Moved, None) => Ok(()),
            (Stage::Copied { carried } | Stage::Ahead { carried }, _) => {
                let mut tail = Tail::open(&self.mv.source, &self.mv.old_header, carried, true)?;
                let result = tail.drain(&self.mv.dest);
                self.update_carried(&tail);
                result
            }
            _ => bail!(erase::both_stay(&self.mv.source, &self.mv.dest)),
        }
    }

    /// Makes the old name lead to the new file, so that whoever still writes to it writes there.
    /// Where no link can be made, the old file stays and [`Self::remove_old_name`] carries over the rest.
    pub fn link(&mut self, store: &Store) -> Result<()> {
        if let Stage::Copied { carried } | Stage::Ahead { carried } = self.stage {
            let link = self.temp_beside(&self.mv.source);
            if std::fs::hard_link(&self.mv.dest, &link).or_else(|_| disk::symlink(&self.mv.dest, &link)).is_ok() {
                self.rename_over_source(&link, carried)?;
            }
        }
        if self.stage == Stage::Moved {
            // Finishing the move tries this again, and reports any trouble.
            let _ = self.move_sidecars(store, &self.mv.source, &self.mv.dest);
        }
        Ok(())
    }

    /// Takes the old name away. The new file and its folder are synced by now.
    pub fn remove_old_name(&mut self) -> Result<()> {
        match self.stage {
            Stage::Copied { carried } | Stage::Ahead { carried } => {
                let mut tail = Tail::open(&self.mv.source, &self.mv.old_header, carried, false)?;
                let result = erase::carried(&self.mv.source, &mut tail, &self.mv.dest);
                self.update_carried(&tail);
                if result.is_ok() || !paths::exists_no_follow(&self.mv.source) {
                    self.stage = Stage::Moved;
                    self.tail = result.is_err().then_some(tail);
                }
                result
            }
            Stage::Moved if !self.mv.in_place() && paths::exists_no_follow(&self.mv.source) => {
                erase::covered(&self.mv.source, &self.mv.dest)
            }
            Stage::Diverged => bail!(erase::both_stay(&self.mv.source, &self.mv.dest)),
            _ => Ok(()),
        }
    }

    /// Links the old name again, for a pi that opened the session by that name just before it was removed.
    pub fn restore_old_name(&mut self) -> Result<()> {
        if !self.mv.in_place() && !paths::exists_no_follow(&self.mv.source) {
            std::fs::hard_link(&self.mv.dest, &self.mv.source)
                .or_else(|_| disk::symlink(&self.mv.dest, &self.mv.source))?;
        }
        Ok(())
    }

    pub fn finish(&mut self, store: &Store, outcome: &mut Outcome) -> Result<()> {
        self.release_old_file()?;
        self.remove_old_name()?;
        self.bring_sidecars(store, &self.mv.source, &self.mv.dest, outcome);
        Ok(())
    }

    /// Rolls the move back, and keeps whatever was appended meanwhile.
    pub fn roll_back(&mut self, store: &Store, outcome: &mut Outcome) -> Result<()> {
        self.release_old_file()?;
        self.remove_temps()?;
        match self.stage {
            Stage::Planned | Stage::Written { .. } => {}
            Stage::Moved if self.mv.unwritten && paths::exists_no_follow(&self.mv.source) && !self.mv.in_place() => {
                erase::covered(&self.mv.dest, &self.mv.source)?;
            }
            // Its old file was deleted under pi, so this is the only one.
            Stage::Moved if self.mv.unwritten && summary::has_conversation(&self.mv.dest)? => return Ok(()),
            Stage::Moved if self.mv.unwritten => {
                self.bring_sidecars(store, &self.mv.dest, &self.mv.source, outcome);
                erase::draft(&self.mv.dest)?;
            }
            Stage::Moved => {
                self.bring_sidecars(store, &self.mv.dest, &self.mv.source, outcome);
                self.restore_header()?;
                if !self.mv.in_place() {
                    erase::covered(&self.mv.dest, &self.mv.source)?;
                }
            }
            Stage::Copied { .. } | Stage::Ahead { .. } | Stage::Diverged => {
                erase::covered(&self.mv.dest, &self.mv.source)?
            }
        }
        self.stage = Stage::Planned;
        Ok(())
    }

    /// Puts the old header over the present body, under the old name: a move in place, reversed.
    fn restore_header(&mut self) -> Result<()> {
        let current = Session::read(&self.mv.source)?.header;
        let (new_header, dest) = (self.mv.reverted(&current), self.mv.source.clone());
        let mut back = Self::new(
            Move { dest, old_header: current.line, new_header, ..self.mv.clone() },
            self.tag.clone(),
            self.live,
        );
        back.write(&Body::OldFile { with_bom: false }, Syncs::EachFile, &ProgressBar::hidden())?;
        back.publish()?;
        disk::sync_folder(folder_of(&self.mv.source))?;
        back.release_old_file()
    }

    /// Drains the displaced file for the last time, and removes its spare names.
    fn release_old_file(&mut self) -> Result<()> {
        if let Some(tail) = &mut self.tail {
            tail.live = false;
            tail.drain(&self.mv.dest)?;
        }
        if cfg!(windows) {
            // A deleted name may stay taken for as long as the file is open.
            self.tail = None;
        }
        let names = self.names();
        names.clear_aside()?;
        erase::scratch(&names.backup_link)?;
        if self.live {
            self.remove_temps()?;
        }
        Ok(())
    }

    pub fn remove_temps(&self) -> Result<()> {
        for file in [&self.mv.source, &self.mv.dest] {
            erase::scratch(&self.temp_beside(file))?;
        }
        Ok(())
    }

    /// Moves the sidecars. What cannot be moved stays where it is, with a warning.
    fn bring_sidecars(&self, store: &Store, from: &Path, to: &Path, outcome: &mut Outcome) {
        match self.move_sidecars(store, from, to) {
            Ok(stayed) => {
                if stayed.iter().any(|stayed| matches!(stayed, Stayed::InUse { .. })) {
                    outcome.waiting_sidecars.push(WaitingSidecars::new(&self.mv.id, from, to));
                }
                outcome.warnings.extend(stayed.iter().map(Stayed::warning));
            }
            Err(error) => {
                let _ = self.remove_temps();
                let consequence =
                    format!("some files that extensions keep for this session stay in {}", show(folder_of(from)));
                let remedy = format!("move them to {} yourself", show(folder_of(to)));
                outcome.record_side_failure(&error, &consequence, &remedy);
            }
        }
    }

    fn move_sidecars(&self, store: &Store, from: &Path, to: &Path) -> Result<Vec<Stayed>> {
        if self.mv.in_place() {
            Ok(Vec::new())
        } else {
            sidecars::merge(store, from, to, &self.mv.id, &self.temp_beside(to))
        }
    }
}
