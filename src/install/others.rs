//! Finds other extensions that register `/cwd`, including other copies of pi-cwd.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::{Installation, State, VERSION};
use crate::doctor::{Problem, ProblemKind};
use crate::session::Store;
use crate::session::open::OpenSessions;
use crate::session::store::pi_settings;
use crate::system::own_command::PI_CWD;
use crate::system::paths::{self, absolute, expand_home};
use crate::system::text::{quote, show};
use crate::system::whole_file;

/// An extension or package, other than the one that `install` writes.
pub struct Other {
    pub path: PathBuf,
    /// The command that makes pi stop loading it.
    pub removal: String,
    /// Its version, if it is a copy of pi-cwd.
    pub release: Option<String>,
}

pub fn find(store: &Store) -> Vec<Other> {
    let own = Installation::of(&store.agent_dir);
    let is_own = |path: &Path| path == own.dir && !matches!(own.state(), Ok(State::Foreign));
    let mut others = Vec::new();
    for base in BTreeSet::from([store.agent_dir.clone(), store.launch_dir.join(&store.brand.config_dir)]) {
        let loose = paths::entries(&base.join("extensions")).map(|entry| (entry.path(), None));
        for (path, source) in loose.chain(configured(&base)).filter(|(path, _)| !is_own(path)) {
            let manifest = path
                .ancestors()
                .take(if path.is_dir() { 1 } else { 3 })
                .find_map(|dir| pi_settings(&dir.join("package.json")));
            let release = manifest
                .filter(|manifest| manifest["name"] == "pi-cwd")
                .map(|manifest| manifest["version"].as_str().unwrap_or("?").to_owned());
            if release.is_some() || registers_cwd(&path) {
                let removal = match source {
                    Some(source) => format!("{} remove {}", quote(&store.brand.name), quote(source)),
                    None => format!("mv {} ~/", quote(&path)),
                };
                others.push(Other { path, removal, release });
            }
        }
    }
    others
}

/// The packages and extensions that the `settings.json` in `base` names, and where pi keeps each.
fn configured(base: &Path) -> Vec<(PathBuf, Option<String>)> {
    let settings = pi_settings(&base.join("settings.json")).unwrap_or_default();
    let listed = ["packages", "extensions"].into_iter().filter_map(|key| settings[key].as_array()).flatten();
    let place = |source: &str| {
        let without_version = |name: &str| {
            name.char_indices().find(|&(at, c)| at > 0 && c == '@').map_or(name, |(at, _)| &name[..at]).to_owned()
        };
        if let Some(name) = source.strip_prefix("npm:") {
            (base.join("npm/node_modules").join(without_version(name)), Some(source.to_owned()))
        } else if let Some(url) = source.split_once("://").map(|(_, url)| url).or(source.strip_prefix("git:")) {
            let repository = without_version(url.trim_start_matches("git@")).replace(':', "/");
            (base.join("git").join(repository.trim_end_matches(".git")), Some(source.to_owned()))
        } else {
            let path = absolute(expand_home(Path::new(source)), base);
            (path.clone(), Some(path.to_string_lossy().into_owned()))
        }
    };
    listed.filter_map(|entry| entry.as_str().or(entry["source"].as_str())).map(place).collect()
}

fn registers_cwd(path: &Path) -> bool {
    let walk = WalkDir::new(path).max_depth(4).into_iter();
    let files = walk
        .filter_entry(|entry| {
            entry.depth() == 0 || !matches!(entry.file_name().to_str(), Some("node_modules" | ".git"))
        })
        .flatten();
    let mut scripts =
        files.filter(|file| file.path().extension().is_some_and(|end| end == "ts" || end == "js" || end == "mjs"));
    scripts.any(|script| {
        let text = whole_file::text(script.path()).ok().flatten().unwrap_or_default();
        text.split("registerCommand(").skip(1).any(|call| {
            call.trim_start().get(1..).is_some_and(|name| name.starts_with("cwd\"") || name.starts_with("cwd'"))
        })
    })
}

/// For `doctor`.
pub fn problems(store: &Store) -> Result<Vec<Problem>> {
    let own = Installation::of(&store.agent_dir);
    let (state, others) = (own.state()?, find(store));
    let mut problems = Vec::new();
    let mut report =
        |path: &Path, message, remedy| problems.push(Problem::new(ProblemKind::Extension, path, message, remedy));
    let mismatch = |path: &Path, release: &str| {
        format!("the extension in {} ({}) does not match this pi-cwd ({VERSION})", show(path), show(release))
    };
    let install = format!("{PI_CWD} install");
    match &state {
        State::Different { release } => report(&own.dir, mismatch(&own.dir, release), install.clone()),
        // A pi that holds a lease has it loaded, if only through `-e`.
        State::Absent | State::Foreign
            if others.iter().all(|other| other.release.is_none())
                && OpenSessions::read(store)?.iter().next().is_none() =>
        {
            let message = "the extension is not installed, so a running pi is not protected from moves";
            report(&own.dir, message.into(), install.clone());
        }
        _ => {}
    }
    for Other { path, removal, release } in others {
        match release {
            Some(release) if release == VERSION => {}
            Some(release) => report(&path, mismatch(&path, &release), format!("{removal} && {install}")),
            None => report(&path, format!("{} has a /cwd of its own", show(&path)), removal),
        }
    }
    Ok(problems)
}
