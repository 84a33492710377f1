//! Works out the variables that a shell would have in the target, by unloading the old project and loading the new one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::leftovers::{self, NamedLeftovers};
use super::mise::Mise;
use super::names::{differing, is_bookkeeping};
use super::old_project::OldProject;
use super::set_aside::SetAside;
use super::{conda, credential_files, direnv, git_dir, search_paths, shims, virtualenv};
use crate::pull_request::trust;
use crate::session::Store;
use crate::state::settings::Settings;
use crate::system::notice::Notice;
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::system::variables::Variables;
use crate::trust::saved;

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub store: &'a Store,
    pub settings: &'a Settings,
    pub from: &'a Path,
    pub to: &'a Path,
    /// What a relative path in a variable has been counted from.
    pub process_dir: &'a Path,
    /// What `--approve` or `--no-approve` says.
    pub trust_flag: Option<bool>,
}

impl Route<'_> {
    /// Whether pi, started with `flag`, would load the target without asking, and the user has not refused it.
    pub fn is_trusted(&self, flag: Option<bool>) -> bool {
        let needs_trust = saved::is_needed(self.store, self.to);
        let decisions = [trust::decision(self.store, self.settings, self.to), flag.filter(|_| needs_trust)];
        !decisions.contains(&Some(false)) && (decisions.contains(&Some(true)) || !needs_trust)
    }
}

/// What one move has to know of the earlier ones. pi holds it, in memory only, so that it outlives a helper.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct EnvironmentMemory {
    set_aside: Vec<SetAside>,
    named: NamedLeftovers,
}

#[derive(Default)]
pub struct TargetShell {
    pub variables: Variables,
    /// The names of those that the target's `.envrc` or mise has set.
    pub loaded: Vec<String>,
    pub memory: EnvironmentMemory,
    pub notices: Vec<Notice>,
    /// The lines about what still points into an old project.
    pub leftovers: Vec<String>,
}

impl TargetShell {
    /// Never fails: what cannot be done is left out, with a warning.
    pub fn after(route: Route, before: &Variables, memory: EnvironmentMemory) -> Self {
        let mut shell = Self { variables: before.clone(), memory, ..Self::default() };
        let pull_request = trust::untrusted_code_at(route.store, route.to).map(|checkout| checkout.root);
        if route.settings.environment {
            shell.unload_and_load(route, pull_request.as_deref());
        }
        shims::ignore(&mut shell.variables, pull_request.as_deref());
        shell
    }

    /// Unloads the old project, and loads the new one in the reverse order.
    fn unload_and_load(&mut self, route: Route, pull_request: Option<&Path>) {
        if pull_request.is_some() && paths::same_dir(route.from, route.to) {
            self.notices.push(Notice::info("A pull request's own environment is loaded only after /trust."));
        }
        // direnv and mise can be told to trust all that lies below a directory, so they do not get to look.
        let load_in = pull_request.map_or(route.to, folder_of);
        let make_files_absolute = |variables: &mut Variables| {
            if route.process_dir != route.to {
                credential_files::make_absolute(variables, route.process_dir);
            }
        };
        shims::ignore(&mut self.variables, None);
        make_files_absolute(&mut self.variables);
        let before = self.variables.clone();

        let unloaded = direnv::unload(&mut self.variables);
        self.or_warn(unloaded);
        make_files_absolute(&mut self.variables);
        let under_direnv = self.variables.clone();
        let mise = Mise::unload(&mut self.variables, route.to);
        let mise = self.or_warn(mise);
        let old_projects = self.set_aside(route);
        let unloaded = self.variables.clone();
        if let Some(loaded) = mise.map(|mise| mise.load(&mut self.variables, load_in)) {
            self.or_warn(loaded);
        }
        let is_unchanged = differing(&under_direnv, &self.variables).all(|name| is_bookkeeping(name));
        if let Some(loaded) = self.or_warn(direnv::load(&self.variables, load_in, is_unchanged.then_some(&before))) {
            self.variables = loaded;
        }
        self.loaded = differing(&unloaded, &self.variables).cloned().collect();
        let tell = |old| leftovers::notice_once((&before, &self.variables), old, route.to, &mut self.memory.named);
        self.leftovers = old_projects.iter().filter_map(tell).collect();
    }

    /// Unsets what direnv and mise do not unload, such as a virtualenv. What earlier moves unset is restored first, and
    /// then judged again from the target.
    fn set_aside(&mut self, route: Route) -> Vec<OldProject> {
        let Route { store, from, to, .. } = route;
        let variables = &mut self.variables;
        let virtualenv_before = virtualenv::active(variables);
        let (mut dirs, mut still_aside) = (vec![from.to_owned()], Vec::new());
        for earlier in std::mem::take(&mut self.memory.set_aside).into_iter().rev() {
            let Some(dir) = earlier.dir().map(PathBuf::from) else { continue };
            if earlier.restore(variables) {
                dirs.retain(|other| *other != dir);
                dirs.insert(0, dir);
            } else {
                still_aside.insert(0, earlier);
            }
        }

        let mut old_projects = Vec::new();
        for dir in &dirs {
            still_aside.extend(virtualenv::leave(variables, dir, to));
            still_aside.extend(conda::leave(variables, dir, to));
            let Some(old) = OldProject::between(dir, to) else { continue };
            still_aside.extend(git_dir::leave(variables, dir, &old));
            still_aside.extend(search_paths::leave(variables, dir, &old, &store.launch_dir, || route.is_trusted(None)));
            old_projects.push(old);
        }
        self.memory.set_aside = still_aside;

        self.notices.extend(match (virtualenv_before, virtualenv::active(variables)) {
            (Some(env), None) => Some(Notice::info(format!("Deactivated the virtualenv {}.", show(env)))),
            (None, Some(env)) => Some(Notice::info(format!("Activated the virtualenv {} again.", show(env)))),
            _ => None,
        });
        old_projects
    }

    fn or_warn<T: Default>(&mut self, result: Result<T, Notice>) -> T {
        result.map_err(|warning| self.notices.push(warning)).unwrap_or_default()
    }
}
