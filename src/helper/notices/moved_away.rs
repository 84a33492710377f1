//! The notices for a pi that starts in a directory whose latest session has moved away.

use std::path::Path;

use crate::helper::pipe;
use crate::helper::protocol::{MeantSession, Open};
use crate::helper::state::Helper;
use crate::moves::departures::MovedAway;
use crate::session::open::OpenSessions;
use crate::session::{Session, Store, scan, summary};
use crate::system::notice::Notice;
use crate::system::paths;

/// For `pi -c`, before it sends anything. `open` is the session that pi has just started on.
pub fn session_to_continue(helper: &Helper, open: &Open) -> Option<MeantSession> {
    let (store, away) = (&helper.store, latest_if_away(helper, open)?);
    let Session { path, header, .. } = &away.session;
    let mut notice = moved_to(&away).hint(format!("to resume it, run `{}`", away.resume_command()));
    let cwd = away.session.cwd().filter(|cwd| cwd.is_dir());
    if let Some(cwd) = cwd {
        notice = notice.hint(format!("or: {}", store.resume_command(cwd, path, &header.id)));
    }
    if let Some(file) = open.session.file.as_ref().filter(|_| open.expects_file) {
        let command = store.resume_command(&open.session.cwd, file, &open.session.id);
        notice = notice.hint(format!("to continue the older session here: {command}"));
    }
    let is_closed = OpenSessions::read(store).is_ok_and(|all| all.obstacle(path, &header.id, None).is_none());
    Some(MeantSession { notice, file: (cwd.is_some() && is_closed).then(|| path.clone()) })
}

/// For any other start on an older session. Says so once for each session that has left.
pub fn tell_once(helper: &Helper, open: &Open) {
    // Where no session is left, `pi -c` starts an empty one.
    if open.continues || (!open.expects_file && !helper.launch.continues()) {
        return;
    }
    let Some(away) = latest_if_away(helper, open).filter(|away| !away.was_told()) else { return };
    let notice = moved_to(&away).hint(format!("to resume it, quit and run `{}`", away.resume_command()));
    pipe::tell(open.session.seat, vec![notice]);
    away.remember_told(&helper.store);
}

fn moved_to(away: &MovedAway) -> Notice {
    Notice::warning(format!("The latest session of this directory has moved to {}.", away.place()))
}

/// Whether a pi in `cwd` would have listed `session` before that left. It would not under another session dir.
fn is_in_store(store: &Store, session: &Session, cwd: &Path) -> bool {
    let (folder, here) = (paths::folder_of(&session.path), store.session_dir_for(cwd));
    let present_dir = session.cwd().unwrap_or(cwd);
    // Without one session dir for all projects, the folder may be one that its project's settings no longer name.
    let is_per_project = here.chosen_by_project || store.is_default_folder(&here.dir);
    paths::same_dir(&store.session_dir_for(present_dir).dir, folder)
        || (is_per_project && (store.is_default_folder(folder) || !present_dir.is_dir()))
}

/// The latest session to have left, if nothing has been said in any session here since.
fn latest_if_away(helper: &Helper, open: &Open) -> Option<MovedAway> {
    let (store, own) = (&helper.store, &open.session);
    let all = MovedAway::all_from(store, &paths::real(&own.cwd).ok()?);
    let all = all.into_iter().filter(|away| is_in_store(store, &away.session, &own.cwd));
    let away = all.max_by_key(MovedAway::written_before_leaving)?;
    let left = Some(away.written_before_leaving());
    // pi and its extensions add entries to a session as they open it, so a file's time can only rule one out.
    let is_newer = |file: &Path| summary::modified_time(file) > left && summary::last_message_time(file) > left;
    let is_rival =
        |other: Session| is_newer(&other.path) && other.cwd().is_some_and(|cwd| paths::same_dir(cwd, &own.cwd));
    let is_latest = away.session.header.id != own.id
        && !own.file.as_deref().is_some_and(is_newer)
        && !scan::sessions(vec![store.session_dir_for(&own.cwd).dir]).any(is_rival);
    is_latest.then_some(away)
}
