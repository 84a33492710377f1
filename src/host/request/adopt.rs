//! Sessions that were left behind, inside pi: the notice at its start, and `/cwd --adopt`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::product::destination::Target;
use crate::product::host::seats::Seat;
use crate::product::host::state::Host;
use crate::product::host::wire::pipe::{self, Input};
use crate::product::host::wire::protocol::{AdoptCall, Decision, Guess, LikelyHome};
use crate::product::moves::adopt::notice::LeftBehind;
use crate::product::moves::adopt::{Pair, Search};
use crate::product::session::Session;
use crate::product::system::error::Code;
use crate::product::system::notice::Notice;
use crate::product::system::presence;
use crate::product::system::text::{count, show};
use crate::product::system::{paths, program};

/// The command may have gigabytes to copy, and Esc stops it.
const DEADLINE: Duration = Duration::from_secs(3600);

/// Looks on another thread, once for each directory, so that a large store delays nothing.
pub(crate) fn look_in_background(host: &mut Host, seat: u32, dir: PathBuf) {
    if !host.looked_in.insert(dir.clone()) {
        return;
    }
    let (store, inputs) = (host.store.clone(), host.inputs.clone());
    let look = move || {
        if let Some(found) = LeftBehind::find(&store, &dir).filter(|found| !found.was_told()) {
            let _ = inputs.send(Input::LeftBehind(seat, found));
        }
    };
    // Without a thread there is no notice. `pi-cwd ls` says the same.
    let _ = std::thread::Builder::new().spawn(look);
}

pub(crate) fn tell(host: &Host, seat: u32, found: &LeftBehind) {
    if host.seats.get(seat).is_ok() {
        pipe::tell(
            seat,
            vec![Notice::info(format!("{} To bring {} here, run `/cwd --adopt`", found.sentence, found.pronoun))],
        );
        // If this fails, the notice comes once more.
        let _ = found.remember_told();
    }
}

/// The guesses to ask the user about. Rivals for the same sessions make one question.
pub(crate) fn questions(host: &Host, here: &Seat) -> Result<Decision> {
    let (_, pairs) = Search::run(&host.store, &directory(here)?);
    let mut groups: Vec<Vec<&Pair>> = Vec::new();
    for pair in pairs.iter().filter(|pair| !pair.proven) {
        match groups.iter_mut().find(|group| group.iter().any(|other| other.competes_with(pair))) {
            Some(group) => group.push(pair),
            None => groups.push(vec![pair]),
        }
    }
    let home = |pair: &&Pair| LikelyHome {
        label: format!("{}. {}", show(&pair.new), show(pair.evidence.join(" "))),
        pair: (pair.old.clone(), pair.new.clone()),
    };
    let guess = |group: Vec<&Pair>| {
        let what = format!("{} of {}", count(group[0].sessions, "session"), show(&group[0].old));
        let title = if group.len() > 1 {
            format!("Where should {what} go?")
        } else {
            format!("Move {what} to this directory?")
        };
        Guess { title, homes: group.iter().map(home).collect() }
    };
    Ok(Decision::Adopt { guesses: groups.into_iter().map(guess).collect() })
}

/// Runs `pi-cwd adopt` as a process of its own, because that may have to wait for the store's lock or for another pi.
pub(crate) fn run(host: &Host, call: &AdoptCall) -> Result<Vec<Notice>> {
    let dir = directory(host.seats.get(call.seat)?)?;
    let mut command = program::command(std::env::current_exe()?);
    command
        .current_dir(&dir)
        .env_remove("PI_SESSION_ID")
        .envs(host.package_dir.iter().map(|dir| ("PI_PACKAGE_DIR", dir)));
    if host.store.must_name_agent_dir() {
        command.arg("--agent-dir").arg(&host.store.agent_dir);
    }
    if let Some(session_dir) = host.launch.session_dir_flag() {
        command.arg("--session-dir").arg(session_dir);
    }
    command.arg("adopt").arg(&dir);
    if let Some(accepted) = &call.accepted {
        command.arg("--accept-only").arg(serde_json::to_string(accepted)?);
    }
    let finished = program::run(&mut command, DEADLINE)?;
    let (result, trouble) = (finished.stdout.trim(), finished.stderr.trim().trim_start_matches("warning: "));
    let mut notices = Vec::from_iter((!result.is_empty()).then(|| Notice::info(result)));
    notices.extend((!trouble.is_empty()).then(|| Notice::warning(trouble)));
    Ok(notices)
}

/// If the session's own directory were gone, the command would ask this pi to move, which is waiting for the command.
fn directory(here: &Seat) -> Result<PathBuf> {
    let base = here.base();
    if !paths::same_dir(&base, &here.session.cwd) {
        let hint = format!("run `/cwd {}` first, and then `/cwd --adopt`", show(&base));
        bail!(Code::Refused.because("this session has not followed the rename yet").hint(hint));
    }
    let stored = here.file().and_then(|file| Session::read(&file).ok());
    if stored.as_ref().and_then(Session::cwd).is_some_and(presence::is_gone) {
        let hint = "run `/cwd .` first, and then `/cwd --adopt`";
        bail!(Code::Refused.because("this session still belongs to a directory that is gone").hint(hint));
    }
    Ok(Target::existing(&base)?.dir)
}
