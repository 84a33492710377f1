//! Leases a session that pi opens, and recovers from any move that happened to it before that.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::closing::Closing;
use crate::adopt::records;
use crate::helper::notices::moved_away;
use crate::helper::pipe;
use crate::helper::protocol::Open;
use crate::helper::request::adopt;
use crate::helper::state::Helper;
use crate::lease::stale;
use crate::moves::recover;
use crate::pull_request;
use crate::session::find::same_name_elsewhere;
use crate::session::open::{OPENING, OpenSession};
use crate::session::{Session, Store};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::text::show;
use crate::system::waiting::Wait;
use crate::transaction::erase::{self, Piece};
use crate::transaction::journal;
use crate::transaction::lock::StoreLock;

/// How long a command that is moving the session gets to notice the lease and roll back.
const TIME_TO_ROLL_BACK: Duration = Duration::from_millis(300);

/// Leases the sessions that pi may switch to, and no others. A failure cancels the switch.
pub fn hold(helper: &mut Helper, seat: u32, files: &[PathBuf]) -> Result<()> {
    helper.seats.release(seat, |held| !files.iter().any(|file| file == held));
    for file in files {
        if !helper.seats.held_for(seat).any(|held| held.file.as_ref() == Some(file)) {
            hold_one(helper, seat, file).inspect_err(|_| helper.seats.release(seat, |held| held == file))?;
        }
    }
    Ok(())
}

fn hold_one(helper: &mut Helper, seat: u32, file: &Path) -> Result<()> {
    if let Ok(Some(session)) = Session::read_if_any(file) {
        let (id, cwd) = (session.header.id.clone(), session.cwd().map(Path::to_owned).unwrap_or_default());
        helper.seats.hold(
            seat,
            OpenSession { seat: OPENING, id, file: Some(file.to_owned()), cwd, draft: false, subagent: None },
        );
        // Without a lease pi can still work, and it is told so when the session starts.
        let _ = helper.seats.ensure_published(&helper.store);
        wait_for_other_move(&helper.store, file, &session.header.id)?;
    }
    ensure_not_moved(&helper.store, file)
}

fn wait_for_other_move(store: &Store, file: &Path, id: &str) -> Result<()> {
    let mut wait = Wait::start();
    while let Some(pid) = recover::moving_process(store, file, id) {
        if wait.elapsed() > TIME_TO_ROLL_BACK {
            let cause = format!("another pi-cwd (process {pid}) is moving that session");
            bail!(Code::Conflict.because(cause).hint("let that command end, and try again"));
        }
        wait.pause(String::new)?;
    }
    Ok(())
}

/// Fails if the file has been moved: pi would start an empty session under its old name.
fn ensure_not_moved(store: &Store, file: &Path) -> Result<()> {
    match (!file.exists()).then(|| same_name_elsewhere(store, file)).flatten() {
        Some(moved) => bail!(
            Code::NotFound
                .because(format!("that session has been moved to {}", show(&moved.path)))
                .hint("choose it again")
        ),
        None => Ok(()),
    }
}

pub fn open(helper: &mut Helper, closing: &mut Closing, open: &Open) -> Result<Vec<Notice>> {
    helper.seats.ensure_published(&helper.store).context("this session is not protected from other moves")?;
    let mut notices = recover_own(helper, closing, open.session.seat)?;
    if let Some(file) = open.session.file.as_ref().filter(|_| open.is_new && open.expects_file) {
        notices.extend(compare_with_file(helper, &open.session, file)?);
    }
    Ok(notices)
}

/// Finishes or rolls back the interrupted moves of this seat's session. Returns warnings.
pub fn recover_own(helper: &Helper, closing: &mut Closing, seat: u32) -> Result<Vec<Notice>> {
    let (recovered, mut warnings) = recover::own_session(&helper.store, &helper.seats.held(seat)?);
    for settled in recovered {
        warnings.extend(closing.add(&helper.store, seat, settled));
    }
    Ok(warnings)
}

/// Checks whether the session was moved after pi read it. pi does so before extensions start, so no lease protected it.
fn compare_with_file(helper: &mut Helper, session: &OpenSession, file: &Path) -> Result<Option<Notice>> {
    // A command that is stopped rolls back when it continues.
    let _ = wait_for_other_move(&helper.store, file, &session.id);
    let (cwd, here) = (&session.cwd, show(&session.cwd));
    if let Some(stored) = Session::read_if_any(file)? {
        let named = stored.cwd().filter(|named| !paths::same_dir(named, cwd));
        let text = |named| {
            format!(
                "This session belongs to {}, and runs in {here} for now. To make that permanent, run `/cwd .`",
                show(named)
            )
        };
        return Ok(named.map(text).map(Notice::warning));
    }
    let Some(moved) = same_name_elsewhere(&helper.store, file).filter(|moved| moved.header.id == session.id) else {
        return Ok(None);
    };
    if file.exists() {
        erase::rejoined_one(Piece { path: file, known: 0, survivor: &moved.path })?;
    }
    helper.seats.set(OpenSession { file: Some(moved.path.clone()), ..session.clone() });
    let there = show(moved.cwd().unwrap_or(cwd));
    Ok(Some(Notice::warning(format!(
        "This session was moved to {there} while pi was starting, and still runs in {here}. To follow it, run `/cwd {there}`"
    ))))
}

/// The work that follows the opening of a session, and that pi does not wait for.
pub fn after_answer(helper: &mut Helper, open: &Open) {
    if open.session.file.is_some() {
        // Without the record, `adopt` has to guess.
        let _ = records::record(&helper.store, &open.session.cwd, &[&open.session.id]);
    }
    if !open.is_new {
        return;
    }
    // If this fails, we still refuse the pull request to every pi that has pi-cwd.
    let _ = pull_request::trust::update_refusal(&helper.store, &open.session.cwd);
    if open.can_ask {
        moved_away::tell_once(helper, open);
        adopt::look_in_background(helper, open.session.seat, open.session.cwd.clone());
    }
    stale::sweep(&helper.store);
    if journal::abandoned(&helper.store).is_empty() {
        return;
    }
    // A command that has the lock recovers by itself.
    if let Ok(Some(lock)) = StoreLock::try_acquire(&helper.store) {
        let warnings = recover::all(&lock).map(|recovery| recovery.warnings).unwrap_or_default();
        pipe::tell(open.session.seat, warnings);
    }
}
