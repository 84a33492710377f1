use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::args::Resume;
use super::directory::directory_or_current;
use super::output::Output;
use super::typed_sessions::TypedSessions;
use crate::adopt::LeftBehind;
use crate::destination::Target;
use crate::environment::resume::prepare_pi;
use crate::git::checkout::Checkout;
use crate::git::worktrees;
use crate::moves::departures::MovedAway;
use crate::session::find::Found;
use crate::session::listing::{self, Filter};
use crate::session::open::OpenSessions;
use crate::session::resume::PiCommand;
use crate::session::{Store, latest};
use crate::system::error::{Code, Failure};
use crate::system::exec::exec;
use crate::system::own_command::PI_CWD;
use crate::system::text::{quote, show};
use crate::system::{paths, presence, program};

pub fn run(store: &Store, args: &Resume, out: Output) -> Result<()> {
    let open = OpenSessions::read(store)?;
    let found = match &args.session {
        Some(typed) => named(store, &open, typed)?,
        None => latest(store, &paths::real(&directory_or_current(store, None)?)?)?,
    };
    let file = closed_file(&open, &found)?;
    let cwd = session_cwd(store, &found, file)?;
    let command = PiCommand { store, cwd: &cwd, session: file.as_os_str(), more: &args.pi_args };
    if args.dry_run {
        let planned = json!({ "id": found.id, "cwd": cwd, "path": file, "command": command.to_string() });
        return out.result(&planned, || vec![command.to_string()]);
    }
    let Some(pi) = program::find_command(&store.brand.name) else {
        let cause = format!("there is no program {} on the PATH", show(&store.brand.name));
        bail!(Code::NotFound.because(cause).hint(format!("install it; or, if it is an alias, run: {command}")));
    };
    let mut process = command.process(&pi);
    for notice in prepare_pi(&mut process, store, &cwd, file)? {
        out.tell(&notice);
    }
    Err(exec(&mut process)).with_context(|| format!("cannot start {}", show(&pi)))
}

/// Of the sessions that are in `dir` or have moved away from it, the one that was used last.
fn latest(store: &Store, dir: &Path) -> Result<Found> {
    let here = listing::list(store, &Filter::Directory(dir))?.into_iter().map(|row| (row.modified, row.into()));
    let away = MovedAway::all_from(store, dir).into_iter().map(|away| (away.modified, away.session.into()));
    if let Some((_, found)) = away.chain(here).max_by_key(|(modified, _)| *modified) {
        return Ok(found);
    }
    let hint = match LeftBehind::find(store, dir) {
        Some(left) => format!("{} To bring {} here, run `{PI_CWD} adopt`", left.sentence, left.pronoun),
        None => format!("`{PI_CWD} ls --all` lists those of every directory"),
    };
    bail!(Code::NotFound.because(format!("no session is in {}, or has moved away from it", show(dir))).hint(hint))
}

fn named(store: &Store, open: &OpenSessions, typed: &str) -> Result<Found> {
    let sessions = TypedSessions::new(store, open, [typed]);
    let failure = match sessions.find(typed) {
        Ok(found) => return Ok(found),
        Err(error) => Failure::of(&error),
    };
    let is_directory = sessions.is_about_a_directory(&failure, typed);
    if (is_directory || failure.code == Code::NotFound)
        && let Some(found) = in_worktree_of(store, typed)?
    {
        return Ok(found);
    }
    bail!(match failure {
        _ if typed.is_empty() => failure.hint("leave it out to resume the latest"),
        _ if is_directory => failure.hint(format!("to resume its latest session, run `{PI_CWD} resume` in it")),
        _ => failure,
    })
}

/// The latest conversation in the worktree of `branch`. `None` if the repository here has no such worktree.
fn in_worktree_of(store: &Store, branch: &str) -> Result<Option<Found>> {
    let trees = Checkout::around(&store.launch_dir).as_ref().map(worktrees::listed).unwrap_or_default();
    let holders = trees.iter().filter(|tree| tree.branch().as_deref() == Some(branch));
    let Some(tree) = holders.min_by_key(|tree| !tree.is_at(&tree.dir)) else { return Ok(None) };
    if !tree.is_at(&tree.dir) {
        bail!(tree.refusal());
    }
    let dirs = Vec::from_iter(trees.iter().map(|tree| tree.dir.clone()));
    let Some(conversation) = latest::in_each(store, &dirs).remove(&tree.dir) else {
        let enter = format!("{} {}", store.brand.name, quote(format!("/cwd -w {branch}")));
        let cause = format!("no session is in {}, the worktree of {}", show(&tree.dir), show(branch));
        bail!(Code::NotFound.because(cause).hint(format!("to start one there, run `{enter}`")));
    };
    Ok(Some(conversation.session.into()))
}

/// The session's file, unless a pi has it open: two pis that write to one session would each miss what the other says.
fn closed_file<'a>(open: &OpenSessions, found: &'a Found) -> Result<&'a Path> {
    let obstacle = match &found.file {
        Some(file) => match open.obstacle(file, &found.id, None) {
            Some(obstacle) => obstacle,
            None => return Ok(file),
        },
        None => "open in a pi that runs with --no-session".to_owned(),
    };
    let cause = format!("session {} is {obstacle}", show(&found.id));
    bail!(Code::SessionOpen.because(cause).hint("go on in that pi, or quit it first"))
}

/// The session's directory. One whose header names none runs in the current directory, as it does in pi.
fn session_cwd(store: &Store, found: &Found, file: &Path) -> Result<PathBuf> {
    if let Some(cwd) = found.cwd.as_ref().filter(|cwd| presence::is_gone(cwd)) {
        let cause = format!("the directory of session {}, {}, no longer exists", show(&found.id), show(cwd));
        let hint = format!(
            "if it was renamed, run `{PI_CWD} adopt` in it; to bring the session here: {PI_CWD} mv {} .",
            quote(file)
        );
        bail!(Code::NotFound.because(cause).hint(hint));
    }
    Ok(Target::existing(&directory_or_current(store, found.cwd.as_deref())?)?.dir)
}
