//! pi was to continue a directory's work, but the latest session has moved away.

use crate::helper::pipe;
use crate::helper::protocol::Open;
use crate::helper::state::Helper;
use crate::moves::departures::MovedAway;
use crate::session::{Session, scan, summary};
use crate::system::notice::Notice;
use crate::system::paths;

/// Says so once for each session that has left. `open` is the session that pi has just started on.
pub fn tell_once(helper: &Helper, open: &Open) {
    // Where no session is left, `pi -c` starts an empty one.
    if !open.expects_file && !helper.launch.continues() {
        return;
    }
    let Some(away) = latest_if_away(helper, open) else { return };
    let notice = Notice::warning(format!("The latest session of this directory has moved to {}.", away.place()));
    pipe::tell(open.session.seat, vec![notice.hint(format!("to resume it, quit and run `{}`", away.resume_command()))]);
    away.remember_told(&helper.store);
}

fn latest_if_away(helper: &Helper, open: &Open) -> Option<MovedAway> {
    let (store, own) = (&helper.store, &open.session);
    let away = MovedAway::all_from(store, &paths::real(&own.cwd).ok()?).into_iter().next();
    let away = away.filter(|away| !away.was_told() && away.session.header.id != own.id)?;
    // pi and its extensions add entries to a session as they open it, so its file's time says nothing.
    let last_said = own.file.as_deref().and_then(summary::last_said);
    let is_rival = |session: &Session| {
        session.header.id != own.id
            && summary::last_written(&session.path) > Some(away.modified)
            && session.cwd().is_some_and(|cwd| paths::same_dir(cwd, &own.cwd))
    };
    let is_latest = last_said < Some(away.modified)
        && !scan::sessions(vec![store.home(&own.cwd).dir]).any(|other| is_rival(&other));
    is_latest.then_some(away)
}
