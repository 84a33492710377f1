//! The state that all parts of the helper share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::mpsc::Sender;

use anyhow::Result;

use super::launch::Launch;
use super::pipe::Input;
use super::protocol::{PiProgram, Start};
use super::seats::Seats;
use super::sorters::Sorters;
use crate::session::Store;
use crate::session::brand::{Brand, SCRIPTS};
use crate::state::settings::Settings;
use crate::system::paths;

pub struct Helper {
    pub launch: Launch,
    pub store: Store,
    pub seats: Seats,
    /// The directories in which the user has let `--approve` apply.
    pub approved: HashSet<PathBuf>,
    /// The directories that pi may have come to trust in this run. It does not decide twice about one.
    pub trusted_by_pi: HashSet<PathBuf>,
    /// The directories in which we have looked for sessions that were left behind.
    pub looked_in: HashSet<PathBuf>,
    pub sorters: Sorters,
    pub inputs: Sender<Input>,
}

impl Helper {
    pub fn new(start: Start, inputs: Sender<Input>) -> Result<Self> {
        let Start { dir, pid, client, args, pi, trusted_by_pi } = start;
        let brand = Brand { config_dir: pi.config_dir.clone(), ..Brand::of_package(&pi.package_dir) };
        // In a program that embeds pi, the arguments are not pi's.
        let launch = Launch { dir, args: is_cli(&pi, &brand).then_some(args) };
        let store = Store::locate_for(brand, launch.agent_dir_flag(), launch.session_dir_flag(), launch.dir.clone())?
            .with_agent_dir(&pi.agent_dir);
        store.set_for_process();
        Ok(Self {
            seats: Seats::new(pid, client, inputs.clone()),
            approved: HashSet::from([launch.dir.clone()]),
            trusted_by_pi: HashSet::from_iter(trusted_by_pi),
            launch,
            store,
            looked_in: HashSet::new(),
            sorters: Sorters::default(),
            inputs,
        })
    }

    /// Read afresh each time, so that a change applies at once.
    pub fn settings(&self) -> Result<Settings> {
        Settings::load(&self.store.agent_dir)
    }
}

/// Whether this is pi itself, and not a program that embeds it. Only pi sets this process title; on Windows that takes
/// a console, so there its script counts too.
fn is_cli(pi: &PiProgram, brand: &Brand) -> bool {
    let is_pis = |script: &PathBuf| SCRIPTS.iter().any(|own| paths::same_file(script, &pi.package_dir.join(own)));
    pi.title.strip_suffix("-rpc").unwrap_or(&pi.title) == brand.name
        || (cfg!(windows) && pi.script.as_ref().is_some_and(is_pis))
}
