//! The permission check for a move that the agent asks for.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::gates::{self, Admitted, Gates};
use crate::git::worktrees;
use crate::state::settings::{self, Settings};
use crate::system::paths;

pub struct AgentSession<'a> {
    pub agent_dir: &'a Path,
    pub cwd: &'a Path,
    /// The directories that the session has been in.
    pub visited: Vec<PathBuf>,
}

/// `target` is absolute. Fails with `CONSENT_REQUIRED` where only the user can allow the move.
pub fn admit(settings: &Settings, session: AgentSession, target: &Path, consent: bool) -> Result<Admitted> {
    let refusal = format!("the agent may not move its session: \"agentTool\" is off in {}", settings::FILE_NAME);
    gates::permission(settings.agent_tool.then_some(()), &refusal)?;

    let is_within = |path: &Path, dir: &Path| paths::real(dir).is_ok_and(|dir| path.starts_with(dir));
    let is_free = |path: &Path| {
        let mut known = session.visited.iter().chain(&settings.allow).map(PathBuf::as_path).chain([session.cwd]);
        known.any(|dir| is_within(path, dir))
            || worktrees::existing(session.cwd).iter().any(|tree| is_within(path, &tree.dir))
    };
    // Leaving the root is the point, so the whole file system contains a move.
    let everything = paths::real(target)?.ancestors().last().map(Path::to_owned).unwrap_or_default();
    let gates = Gates::new(everything, session.agent_dir, consent);
    gates.admit(target, |relative| is_free(&gates.root().join(relative)))
}
