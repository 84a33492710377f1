//! pi's process follows the session: its directory, its environment, and what the terminal is told.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::relative_paths;
use crate::environment::{self, Keep, KeyProvider, Route};
use crate::helper::protocol::{Follow, Followed};
use crate::helper::request::pull_request;
use crate::helper::state::Helper;
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{paths, variables};

/// What has to be escaped in the path of a `file:` URL.
const URL_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

pub fn follow(helper: &Helper, call: &Follow) -> Followed {
    let mut followed = Followed {
        chdir: false,
        changes: Default::default(),
        deactivated: call.deactivated.clone(),
        memory: call.memory.clone(),
        terminal: None,
        withhold_restore: false,
        notices: Vec::new(),
    };
    // A program that embeds pi may run several sessions, and keeps its process to itself.
    if !helper.launch.is_cli() || !call.to.is_dir() {
        return followed;
    }
    if helper.settings().is_ok_and(|settings| settings.environment) {
        change_environment(helper, call, &mut followed);
    }
    let (chdir, warning) = may_chdir(helper, &call.process_dir, &call.to, &|name| followed.changes.contains_key(name));
    followed.chdir = chdir;
    followed.notices.extend(warning);
    if chdir && paths::same_dir(&call.from, &call.to) && !paths::same_dir(&call.process_dir, &call.to) {
        followed.notices.push(Notice::info("pi's process was elsewhere, and is now in the session's directory."));
    }
    if call.is_terminal {
        followed.terminal = Some((directory_report(&call.to), directory_report(&helper.launch.dir)));
        followed.withhold_restore =
            helper.launch.has_flag_for_its_directory() && !paths::same_dir(&helper.launch.dir, &call.to);
    }
    followed
}

fn change_environment(helper: &Helper, call: &Follow, followed: &mut Followed) {
    let own =
        call.provider.clone().map(|name| KeyProvider { name, key_source: call.key_source.clone(), is_used: true });
    let providers: Vec<_> = own.into_iter().chain(call.routes.iter().cloned()).collect();
    let keep = Keep::for_providers(&helper.store, &providers);
    let memory = call.memory.clone().unwrap_or_default();
    // direnv and mise can be told to trust all that lies below a directory.
    let strangers = pull_request::untrusted_at(helper, &call.to);
    let load_in = strangers.as_ref().map_or(&*call.to, |checkout| paths::folder_of(&checkout.root));
    if strangers.is_some() && paths::same_dir(&call.from, &call.to) {
        followed.notices.push(Notice::info("A pull request's own environment is loaded only after /trust."));
    }
    let route = Route { from: &call.from, to: &call.to, load_in };
    let change = environment::change(&call.environment, route, &call.deactivated, &memory, keep);
    // The extension of an earlier release does not tell us of the result.
    let mut after = call.environment.clone();
    variables::apply(&mut after, change.variables.clone());
    variables::replace(after);
    followed.notices.extend(change.notices);
    (followed.changes, followed.deactivated, followed.memory) =
        (change.variables, change.deactivated, Some(change.memory));
}

/// Whether the process may change to `to` and, if it is held back, the warning that says why.
/// `is_renewed` says which variables this move sets or removes.
pub fn may_chdir(
    helper: &Helper,
    process_dir: &Path,
    to: &Path,
    is_renewed: &dyn Fn(&str) -> bool,
) -> (bool, Option<Notice>) {
    if !helper.launch.is_cli() || !helper.settings().is_ok_and(|settings| settings.chdir) {
        return (false, None);
    }
    let Some(cause) = relative_paths::find(&helper.launch, &helper.store, process_dir, to, is_renewed) else {
        return (true, None);
    };
    let warning = Notice::warning(format!(
        "pi's process stays in {}, because {cause}. pi's tools have moved; extensions that use process.cwd() have not.",
        show(process_dir)
    ));
    (false, Some(warning))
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
