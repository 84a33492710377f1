//! Finds the directory of the session that runs a script.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use crate::session::Store;
use crate::session::find::{Found, SessionFinder};
use crate::session::open::OpenSessions;
use crate::system::error::{Code, Failure};
use crate::system::text::show;
use crate::system::{paths, presence};

#[derive(Debug, Serialize)]
pub struct Root {
    pub root: PathBuf,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Session,
    Workspace,
}

/// `session` is the one named on the command line; `workspace` is the visible one, if any.
pub fn resolve(store: &Store, session: Option<&str>, workspace: Option<&Path>) -> Result<Root> {
    let open = OpenSessions::read(store)?;
    if let Some(found) = calling_session(store, &open, session)? {
        let live = found.file.as_ref().and_then(|file| open.holders(file, &found.id).next());
        let Some(cwd) = live.map(|held| &held.session.cwd).or(found.cwd.as_ref()) else {
            bail!(Code::NotFound.because(format!("session {} names no directory", show(&found.id))));
        };
        return Ok(Root { root: existing(cwd, "the session's directory")?, source: Source::Session });
    }
    let Some(workspace) = workspace else {
        bail!(Code::NotFound.because("there is neither a known calling session nor a workspace"))
    };
    Ok(Root { root: existing(workspace, "the workspace")?, source: Source::Workspace })
}

fn calling_session(store: &Store, open: &OpenSessions, named: Option<&str>) -> Result<Option<Found>> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    // An empty `--session "$UNSET"` would be the start of every id.
    let named = named.filter(|named| !named.is_empty());
    let id = if named.is_some() { None } else { variable("PI_SESSION_ID") };
    let given = named.map(str::to_owned).or_else(|| variable("PI_SESSION_FILE"));
    match given.as_ref().map(|given| SessionFinder::new(store, open, [given]).find(given)).transpose() {
        Ok(Some(found)) => return Ok(Some(found)),
        Err(error) if !matches!(Failure::of(&error).code, Code::NotFound | Code::NotASession) => return Err(error),
        _ => {}
    }
    // The path goes stale in a process that outlives a move, but pi's file names end in the id.
    let id_in_name =
        || Some(paths::last_component(given.as_ref()?).strip_suffix(".jsonl")?.split_once('_')?.1.to_owned());
    id.or_else(id_in_name).map_or(Ok(None), |id| SessionFinder::new(store, open, [&id]).by_id(&id, false))
}

pub fn existing(dir: &Path, what: &str) -> Result<PathBuf> {
    if !presence::is_there(dir) {
        bail!(Code::NotFound.because(format!("{what}, {}, does not exist", show(dir))));
    }
    paths::real(dir)
}
