//! pi's process follows the session: its directory, its environment, and what the terminal is told.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::relative_paths;
use crate::environment::{self, Route};
use crate::helper::protocol::{Follow, Followed, Open};
use crate::helper::state::Helper;
use crate::state::settings::Settings;
use crate::system::notice::Notice;
use crate::system::paths;
use crate::system::text::show;
use crate::system::variables::Variables;

/// What has to be escaped in the path of a `file:` URL.
const URL_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

pub fn follow(helper: &Helper, call: &Follow) -> Followed {
    let mut followed =
        Followed { chdir: false, environment: None, terminal: None, withhold_restore: false, notices: Vec::new() };
    // A program that embeds pi may run several sessions, and keeps its process to itself.
    if !helper.launch.is_cli() || !call.to.is_dir() {
        return followed;
    }
    if let Ok(settings) = &helper.settings() {
        let (Follow { from, to, process_dir, .. }, trust_flag) = (call, helper.launch.trust_flag());
        let route = Route { store: &helper.store, settings, from, to, process_dir, trust_flag };
        let state = call.state.clone().unwrap_or_default();
        let (change, notices) = environment::change(route, &call.variables, state, &call.providers).finish();
        (followed.environment, followed.notices) = (Some(change), notices);
        if settings.chdir {
            change_directory(helper, settings, call, &mut followed);
        }
    }
    if call.is_terminal {
        followed.terminal = Some((directory_report(&call.to), directory_report(&helper.launch.dir)));
        followed.withhold_restore =
            helper.launch.has_cwd_dependent_flag() && !paths::same_dir(&helper.launch.dir, &call.to);
    }
    followed
}

/// The variables to set for a session that no move has brought, or whose process does not follow it.
pub fn on_opening(helper: &Helper, open: &Open) -> Variables {
    if open.is_new || !helper.launch.is_cli() {
        return environment::variables_at_start(&helper.store, &open.session.cwd);
    }
    Variables::new()
}

fn change_directory(helper: &Helper, settings: &Settings, call: &Follow, followed: &mut Followed) {
    let Follow { from, to, process_dir, .. } = call;
    if let Some(cause) = relative_paths::find(helper, settings, call) {
        let stays = format!("pi's process stays in {}", show(process_dir));
        let warning = Notice::warning(format!(
            "{stays}, because {cause}. pi's tools have moved; extensions that use process.cwd() have not."
        ));
        return followed.notices.push(warning.again(format!("{stays}.")));
    }
    followed.chdir = true;
    if paths::same_dir(from, to) && !paths::same_dir(process_dir, to) {
        followed.notices.push(Notice::info("pi's process was elsewhere, and is now in the session's directory."));
    }
}

/// OSC 7, by which a terminal knows where to open a new tab.
fn directory_report(dir: &Path) -> String {
    let path = dir.to_string_lossy();
    let path = if cfg!(windows) { format!("/{}", path.replace('\\', "/")) } else { path.into_owned() };
    format!(
        "\x1b]7;file://{}{}\x1b\\",
        utf8_percent_encode(&machine_name(), URL_PATH),
        utf8_percent_encode(&path, URL_PATH)
    )
}

/// Over SSH, the name keeps the terminal from taking the directory for a local one.
fn machine_name() -> String {
    #[cfg(unix)]
    return rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(not(unix))]
    return std::env::var("COMPUTERNAME").unwrap_or_default();
}
