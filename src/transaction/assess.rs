//! Recovery's first step: working out from the files how far an interrupted move got.

use anyhow::Result;

use super::disk::Syncs;
use super::erase;
use super::plan::Move;
use super::step::{Stage, Step};
use crate::session::{Session, compare};
use crate::system::paths;

impl Step {
    /// Works out from the files how far a dead owner got, and clears away its temporary files.
    pub fn assess(&mut self, syncs: Syncs) -> Result<()> {
        self.remove_temps()?;
        self.names().clear_aside()?;
        self.rescue_backup_link()?;
        let Move { source, dest, .. } = &self.mv;
        let Some(new) = Session::read_if_any(dest)?.filter(|_| !dest.is_symlink()) else { return Ok(()) };
        syncs.path(dest)?;
        self.stage = if self.mv.in_place() || paths::same_file(source, dest) {
            if self.mv.has_produced(&new.header) { Stage::Moved } else { Stage::Planned }
        } else if let Some(old) = Session::read_if_any(source)?.filter(|_| !self.mv.unwritten) {
            let carried = old.header.end() + compare::shared(&old, &new)?.unwrap_or(0);
            self.mv.old_header.clone_from(&old.header.line);
            if compare::covers(&old, &new)? {
                Stage::Copied { carried }
            } else if compare::covers(&new, &old)? {
                Stage::Ahead { carried }
            } else {
                Stage::Diverged
            }
        } else {
            Stage::Moved
        };
        Ok(())
    }

    /// Entries that reached the old file in the instant before a crash are in the backup link alone.
    fn rescue_backup_link(&self) -> Result<()> {
        let Some(kept) = Session::read_if_any(&self.names().backup_link)? else { return Ok(()) };
        let survivor = Session::read(if self.mv.source.exists() { &self.mv.source } else { &self.mv.dest })?;
        erase::replaced(&kept, &survivor)
    }
}
