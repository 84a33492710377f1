//! Planning a move: where a session's file belongs, and every check that can be made before anything changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::destination::{self, Target};
use crate::session::header::{CWD, PARENT, with_field};
use crate::session::{Header, Session, Store};
use crate::system::error::{Code, Failure};
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, folder_of};
use crate::system::text::{quote, show};
use crate::system::whole_file;

/// One file getting a new header and, unless `source` is `dest`, a new place. The journal stores these.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    pub id: String,
    pub source: PathBuf,
    pub dest: PathBuf,
    pub old_header: String,
    pub new_header: String,
    /// The old file's length, if it began with a byte-order mark: `undo` puts that back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length_with_bom: Option<u64>,
    /// pi had not written the session yet, so there is no old file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unwritten: bool,
    /// The directory that is to say where the session went, if that is not the one that it leaves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts_for: Option<PathBuf>,
}

impl Move {
    pub fn in_place(&self) -> bool {
        self.source.as_os_str() == self.dest.as_os_str()
    }

    pub fn old_cwd(&self) -> Option<PathBuf> {
        Header::parse(&self.old_header)?.cwd.map(PathBuf::from)
    }

    pub fn new_cwd(&self) -> Option<PathBuf> {
        Header::parse(&self.new_header)?.cwd.map(PathBuf::from)
    }

    /// Whether the move only points a fork at its parent's file.
    pub fn only_repoints(&self) -> bool {
        let (old, new) = (Header::parse(&self.old_header), Header::parse(&self.new_header));
        self.in_place() && old.zip(new).is_some_and(|(old, new)| old.cwd == new.cwd && old.parent != new.parent)
    }

    /// Whether the two moves are about one session. Its file's name is the same wherever it is.
    pub fn is_same_session(&self, other: &Self) -> bool {
        self.id == other.id && self.dest.file_name() == other.dest.file_name()
    }

    /// Whether `header` says what this move made it say. pi may have migrated the line since.
    pub fn has_produced(&self, header: &Header) -> bool {
        Header::parse(&self.new_header)
            .is_some_and(|new| (&new.id, &new.cwd, &new.parent) == (&header.id, &header.cwd, &header.parent))
    }

    /// `current` with this move's changes undone, and later ones kept.
    pub fn reverted(&self, current: &Header) -> String {
        let (Some(old), Some(new)) = (Header::parse(&self.old_header), Header::parse(&self.new_header)) else {
            return current.line.clone();
        };
        if current.line == new.line {
            return old.line;
        }
        let mut line = current.line.clone();
        for (key, before, after, now) in
            [(CWD, old.cwd, new.cwd, &current.cwd), (PARENT, old.parent, new.parent, &current.parent)]
        {
            if let Some(before) = before.filter(|_| after == *now) {
                line = with_field(&line, key, &before);
            }
        }
        line
    }
}

/// A move that has passed its checks.
#[derive(Debug)]
pub struct Plan {
    pub mv: Move,
    /// Directories to make, outermost first.
    pub create: Vec<PathBuf>,
    pub body: Body,
    pub size: u64,
    /// The target's own settings chose the new folder.
    pub chosen_by_project: bool,
}

/// What follows the new header.
#[derive(Debug)]
pub enum Body {
    OldFile { with_bom: bool },
    Entries(Vec<String>),
}

impl Plan {
    /// Moves `session` to `target`. `projects` are other directories whose settings may have placed its file.
    pub fn to_target(store: &Store, session: &Session, target: &Target, projects: &[&Path]) -> Result<Self> {
        whole_file::ensure_text_fits(&store.project_settings(&target.dir))?;
        let dest = store.place_for(&session.path, &target.dir, projects.iter().copied().chain(session.cwd()));

        let header = match &session.header.cwd {
            Some(cwd) if paths::is_spelled_alike(cwd, &target.dir) => session.header.line.clone(),
            _ => with_field(&session.header.line, CWD, &target.dir.to_string_lossy()),
        };
        let mut plan =
            Self::rewrite(session, dest, header).with_context(|| format!("cannot move to {}", show(&target.dir)))?;
        plan.create.splice(..0, target.missing.iter().cloned());
        plan.chosen_by_project = !plan.mv.in_place() && store.session_dir_for(&target.dir).chosen_by_project;
        Ok(plan)
    }

    /// Points a fork at its parent's present file.
    pub fn repoint(fork: &Session, parent: &Path) -> Result<Self> {
        Self::rewrite(fork, fork.path.clone(), with_field(&fork.header.line, PARENT, &parent.to_string_lossy()))
    }

    /// Gives `session` the working directory `cwd` and the name `dest`.
    pub fn with_cwd(session: &Session, dest: PathBuf, cwd: &Path) -> Result<Self> {
        Self::rewrite(session, dest, with_field(&session.header.line, CWD, &cwd.to_string_lossy()))
    }

    /// Gives `session` the header `new_header` and the name `dest`.
    pub fn rewrite(session: &Session, mut dest: PathBuf, new_header: String) -> Result<Self> {
        let mut source = session.path.clone();
        let (metadata, is_taken) = (source.symlink_metadata(), paths::exists_no_follow(&dest));
        // A name that is taken and one that is free cannot be the same, which saves a large move most of its looks.
        if metadata.is_ok() == is_taken && paths::same_name(&source, &dest) {
            dest.clone_from(&source);
        }
        if metadata.is_ok_and(|metadata| metadata.is_symlink()) {
            let real = paths::real(&source)?;
            if source != dest && !paths::same_name(&real, &dest) {
                let hint =
                    format!("replace the link by the file itself, or move that: {PI_CWD} mv {} DIR", quote(&real));
                bail!(
                    Code::Refused
                        .because(format!("{} is a symbolic link to {}", show(&source), show(&real)))
                        .hint(hint)
                );
            }
            (source, dest) = (real.clone(), real);
        }
        if source != dest && is_taken && !paths::same_file(&source, &dest) {
            bail!(name_is_taken(session, &dest));
        }
        let create = destination::creatable(folder_of(&dest))?;
        let Header { id, line: old_header, bom, .. } = session.header.clone();
        let mv = Move {
            id,
            source,
            dest,
            old_header,
            new_header,
            length_with_bom: bom.then_some(session.size),
            unwritten: false,
            counts_for: None,
        };
        Ok(Self { mv, create, body: Body::OldFile { with_bom: false }, size: session.size, chosen_by_project: false })
    }

    /// Makes this the plan for a session that pi holds in memory only.
    pub fn unwritten(self) -> Self {
        Self { mv: Move { unwritten: true, ..self.mv }, body: Body::Entries(Vec::new()), ..self }
    }

    /// Supplies the body of an unwritten session. One that has a file takes its body from there.
    pub fn with_entries(self, entries: Vec<String>) -> Self {
        if self.mv.unwritten { Self { body: Body::Entries(entries), ..self } } else { self }
    }

    pub fn changes_nothing(&self) -> bool {
        let Move { old_header, new_header, length_with_bom, .. } = &self.mv;
        self.mv.in_place() && old_header == new_header && length_with_bom.is_none() && self.create.is_empty()
    }
}

fn name_is_taken(session: &Session, dest: &Path) -> Failure {
    let is_a_copy = Session::read(dest).is_ok_and(|other| other.header.id == session.header.id);
    let hint = if is_a_copy {
        format!("both were kept; `{PI_CWD} doctor` tells whether one is a copy of the other")
    } else {
        format!("rename that file, and try again: mv {} {}", quote(dest), quote(dest.with_extension("jsonl.bak")))
    };
    Code::Conflict.because(format!("a different file is already at {}", show(dest))).hint(hint)
}

/// `file`'s name in another folder.
pub fn in_folder(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.file_name().unwrap_or_default())
}
