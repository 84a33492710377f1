//! Listing and deleting, in `/cwd -w`, the folders that were kept from ended tasks and replaced files.

use std::path::Path;

use anyhow::Result;
use indicatif::DecimalBytes;

use crate::helper::protocol::done::KeptDeletion;
use crate::helper::protocol::{Choice, Decision, Request};
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::worktree::kept::folder::KeptFolder;
use crate::worktree::kept::report;
use crate::worktree::lock::WorktreeLock;

/// The folders whose sorting has ended.
pub struct KeptList(Vec<(KeptFolder, DecimalBytes)>);

impl KeptList {
    pub fn read(common_dir: &Path) -> Self {
        let sorted = KeptFolder::all(common_dir).into_iter().filter(|kept| !kept.note().exists());
        Self(sorted.map(|kept| (kept.bytes(), kept)).map(|(bytes, kept)| (kept, bytes)).collect())
    }

    /// One for each folder.
    pub fn lines(&self) -> Vec<String> {
        let line = |(kept, bytes): &(KeptFolder, DecimalBytes)| {
            let commits = if kept.refs().is_ok_and(|refs| refs.is_empty()) { "" } else { ", and commits" };
            format!("Kept: {} ({bytes}{commits})", show(kept.path()))
        };
        self.0.iter().map(line).collect()
    }

    /// The row of the list that leads to the question. `None` if nothing is kept.
    pub fn choice(&self) -> Option<Choice> {
        let label = format!("See or delete what is kept ({})", self.size());
        (!self.0.is_empty()).then(|| Choice::new(label, deletion(&self.0, false)))
    }

    fn size(&self) -> String {
        format!("{}, {}", count(self.0.len(), "folder"), DecimalBytes(self.0.iter().map(|(_, bytes)| bytes.0).sum()))
    }

    fn question(&self) -> Decision {
        let title = format!("Delete what is kept? This cannot be undone.\n{}", self.lines().join("\n"));
        let mut choices = vec![Choice { label: "Cancel".to_owned(), request: None }];
        let one = |row: &[(KeptFolder, DecimalBytes)]| {
            Choice::new(format!("Delete {} ({})", show(&row[0].0.name), row[0].1), deletion(row, true))
        };
        choices.extend(self.0.chunks(1).map(one));
        let all = || Choice::new(format!("Delete all ({})", self.size()), deletion(&self.0, true));
        choices.extend((self.0.len() > 1).then(all));
        Decision::ask(title, choices)
    }
}

/// `rows` is not empty.
fn deletion(rows: &[(KeptFolder, DecimalBytes)], is_agreed: bool) -> Request {
    let names = rows.iter().map(|(kept, _)| kept.name.clone()).collect();
    Request::DeleteKept(KeptDeletion { common_dir: rows[0].0.common_dir.clone(), names, is_agreed })
}

pub fn delete(request: &KeptDeletion) -> Result<Decision> {
    let mut list = KeptList::read(&request.common_dir);
    list.0.retain(|(kept, _)| request.names.contains(&kept.name));
    if list.0.is_empty() {
        return Ok(Decision::Say { notices: vec![Notice::info("That has been deleted already.")] });
    }
    if !request.is_agreed {
        return Ok(list.question());
    }
    let mut notices = Vec::new();
    for (kept, bytes) in &list.0 {
        let _lock = WorktreeLock::take(&kept.common_dir, &kept.path())?;
        kept.delete_refs()?;
        notices.push(match kept.delete_files() {
            Ok(()) => Notice::info(format!("Deleted {} ({bytes}).", show(kept.path()))),
            Err(left) => report::cannot_delete(&left, &kept.path()),
        });
    }
    Ok(Decision::Say { notices })
}
