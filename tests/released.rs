//! Every public path of the first release. This file stops compiling if one of them goes.

#![allow(unused_imports)]

use pi_cwd::atomic::write as _;
use pi_cwd::cli::{
    Caller as _, Change as _, Cli as _, Command as _, Complete as _, Doctor as _, Fs as _, FsAction as _, Ls as _,
    Mv as _, Shell as _,
};
use pi_cwd::cmd::{Output as _, run as _};
use pi_cwd::error::{Code as _, Failure as _};
use pi_cwd::host::command::{Command as _, Completion as _, HELP as _, KEEP_CACHE as _, complete as _, parse as _};
use pi_cwd::host::launch::Launch as _;
use pi_cwd::host::serve as _;
use pi_cwd::install::others::{Other as _, find as _, problems as _};
use pi_cwd::install::{Installation as _, State as _, VERSION as _};
use pi_cwd::paths::{
    absolute as _, below as _, entries as _, expand_home as _, folder_of as _, is_taken as _, is_windows as _,
    last_component as _, missing as _, real as _, same_file as _, same_name as _, without_verbatim_prefix as _,
};
use pi_cwd::relocate::batch::Mover as _;
use pi_cwd::relocate::doctor::{Kind as _, Problem as _, examine as _, fix as _};
use pi_cwd::relocate::erase::{draft as _, empty_dirs as _, scratch as _};
use pi_cwd::relocate::forks::Forks as _;
use pi_cwd::relocate::interrupt::{check as _, deferred as _, ignored as _, install as _};
use pi_cwd::relocate::journal::{
    Kind as _, OwnedRecord as _, Record as _, Run as _, StoreLock as _, abandoned as _, names as _, record_path as _,
    unique_name as _,
};
use pi_cwd::relocate::lease::{Holder as _, discard_draft as _, sweep as _};
use pi_cwd::relocate::plan::{Move as _, Plan as _};
use pi_cwd::relocate::project::move_project as _;
use pi_cwd::relocate::recover::{Recovery as _, all as _, if_needed as _};
use pi_cwd::relocate::report::{Failed as _, Moved as _, Report as _, Status as _};
use pi_cwd::relocate::request::{Reply as _, Request as _, answer as _, listen as _, send as _};
use pi_cwd::relocate::step::{Stage as _, Step as _};
use pi_cwd::relocate::transaction::{Outcome as _, Settled as _, Transaction as _, Way as _, ensure_closed as _};
use pi_cwd::relocate::undo::{Last as _, undo as _};
use pi_cwd::roots::agent::{Whereabouts as _, admit as _};
use pi_cwd::roots::files::{Call as _, Entry as _};
use pi_cwd::roots::gates::{Admitted as _, Gates as _, permission as _};
use pi_cwd::roots::policy::{Mode as _, Pattern as _, Policy as _, RootKind as _, Rule as _};
use pi_cwd::roots::{Root as _, Source as _, resolve as _};
use pi_cwd::session::compare::{common as _, covers as _, from as _, shared as _};
use pi_cwd::session::find::{Found as _, by_id as _, find as _};
use pi_cwd::session::header::{BOM as _, CWD as _, Header as _, PARENT as _, with_field as _};
use pi_cwd::session::listing::{Filter as _, Row as _, gone_directories as _, list as _};
use pi_cwd::session::open::{
    Held as _, LEASE_FILE as _, LEASE_VERSION as _, LOCK_FILE as _, Lease as _, OpenSession as _, OpenSessions as _,
    is_locked as _, lease_dirs as _, leases_dir as _, read_lease as _,
};
use pi_cwd::session::store::{
    AGENT_DIR_VAR as _, Home as _, Store as _, files_in as _, folder_name as _, pi_settings as _, scan as _,
};
use pi_cwd::session::summary::{Summary as _, has_conversation as _, parse_entry as _};
use pi_cwd::session::{Header as _, Session as _, Store as _};
use pi_cwd::settings::{FILE_NAME as _, Settings as _, parse_json as _, read_json as _};
use pi_cwd::target::complete::{Candidate as _, abbreviate as _, complete as _, directories as _, subdirectories as _};
use pi_cwd::target::suggest::{near_match as _, nearest as _};
use pi_cwd::target::typed::{decode as _, from_url as _, literal_dir as _, resolve as _, unquote as _};
use pi_cwd::target::worktrees::{Worktree as _, list as _};
use pi_cwd::target::{Target as _, creatable as _};
use pi_cwd::text::{count as _, quote as _, show as _, show_lines as _};

use pi_cwd::settings::Settings;

/// A struct whose fields are all public can be built by a caller, so it cannot gain a field.
#[test]
fn the_released_settings_can_be_built_and_ignore_newer_keys() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("pi-cwd.json"), r#"{"keepCache": true, "trustWorktrees": true}"#).unwrap();
    let Settings { keep_cache, chdir, agent_tool, allow } = Settings::load(dir.path()).unwrap();
    assert_eq!((keep_cache, chdir, agent_tool, allow), (true, true, false, vec![]));
}
