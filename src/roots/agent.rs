//! Where the agent may take its own session.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::gates::{self, Admitted, Gates};
use crate::paths;
use crate::settings::{self, Settings};
use crate::target::worktrees;

pub struct Whereabouts<'a> {
    pub agent_dir: &'a Path,
    pub cwd: &'a Path,
    /// The directories that the session has been in.
    pub visited: Vec<PathBuf>,
}

/// `target` is absolute. Fails with `CONSENT_REQUIRED` where only the user can allow the move.
pub fn admit(settings: &Settings, session: Whereabouts, target: &Path, consent: bool) -> Result<Admitted> {
    let refusal = format!("the agent may not move its session: \"agentTool\" is off in {}", settings::FILE_NAME);
    gates::permission(settings.agent_tool.then_some(()), &refusal)?;

    let worktrees = worktrees::list(session.cwd).into_iter().map(|tree| tree.dir);
    let free = session
        .visited
        .into_iter()
        .chain(worktrees)
        .chain(settings.allow.iter().cloned())
        .chain([session.cwd.to_owned()]);
    let free: Vec<_> = free.filter_map(|dir| paths::real(&dir).ok()).collect();
    // Leaving the root is the point, so the whole file system contains a move.
    let everything = paths::real(target)?.ancestors().last().map(Path::to_owned).unwrap_or_default();
    let gates = Gates::new(everything, session.agent_dir, consent);
    gates.admit(target, |relative| free.iter().any(|dir| gates.root().join(relative).starts_with(dir)))
}
