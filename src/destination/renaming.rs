//! Maps paths from a renamed directory, under each spelling that a header may have for it, to its new path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Target;
use crate::session::Store;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::{quote, show};
use crate::system::{old_path, paths, presence};

pub struct Renaming {
    /// The first is the one that messages use.
    pub old: Vec<String>,
    pub new: PathBuf,
}

impl Renaming {
    pub fn typed(store: &Store, old: &str, new: &Target) -> Result<Self> {
        if old.is_empty() {
            bail!(Code::InvalidInput.because("OLD is empty"));
        }
        let mut spellings = vec![old.to_owned()];
        if cfg!(windows) || !paths::is_windows(old) {
            let local = paths::absolute(paths::expand_home(Path::new(old)), &store.launch_dir);
            // On Windows, `/home/u/app` is another machine's path, and `/mnt/c/app` may be that of WSL.
            let may_be_foreign = cfg!(windows) && old.starts_with('/');
            if !may_be_foreign && paths::is_spelled_alike(&local, &new.dir) {
                bail!(Code::InvalidInput.because(format!("OLD and NEW are both {}", show(&local))));
            }
            spellings = [&local, &paths::real(&local)?].map(|dir| dir.to_string_lossy().into_owned()).into();
            spellings.extend(may_be_foreign.then(|| old.to_owned()));
        }
        Ok(Self { old: spellings, new: new.dir.clone() })
    }

    pub fn new_path_of(&self, cwd: &str) -> Option<PathBuf> {
        self.old.iter().find_map(|old| {
            let place = old_path::translate(cwd, old, &self.new)?;
            // When NEW lies inside OLD, what is under NEW has arrived already.
            let has_arrived = paths::is_within(old, &self.new) && paths::is_within(&self.new, cwd);
            (!has_arrived).then_some(place)
        })
    }

    /// Adds the spellings of OLD among `cwds` that are sure to mean it. Returns a warning for each that may.
    pub fn learn_spellings(&mut self, cwds: &BTreeSet<String>) -> Vec<Notice> {
        let others = cwds.iter().filter(|cwd| self.new_path_of(cwd).is_none());
        let dirs: BTreeSet<_> = others.flat_map(|cwd| old_path::ancestors(cwd)).collect();
        let composed: Vec<_> = self.old.iter().map(|old| old_path::to_nfc(old)).collect();
        let loose: Vec<_> = self.old.iter().map(|old| old_path::comparison_key(old)).collect();
        let real = self.old.get(1).map(PathBuf::from).filter(|real| *real != self.new);

        let mut warnings = BTreeMap::new();
        for dir in dirs {
            let is_known = |old: &String| paths::is_spelled_alike(old, dir);
            if self.old.iter().any(is_known) || paths::is_spelled_alike(dir, &self.new) {
                continue;
            }
            let is_link_to_old = || real.as_ref().is_some_and(|real| paths::same_dir(Path::new(dir), real));
            // A directory that exists under the other spelling is another directory.
            let is_other_form = || {
                composed.iter().any(|old| paths::is_spelled_alike(old, old_path::to_nfc(dir))) && presence::is_gone(dir)
            };
            if is_other_form() || is_link_to_old() {
                self.old.push(dir.to_owned());
            } else if loose.contains(&old_path::comparison_key(dir)) && presence::is_gone(dir) {
                let command = format!("{PI_CWD} mv --from {} {}", quote(dir), quote(&self.new));
                let warning = format!("the sessions of {} stay, though it may be the same directory", show(dir));
                warnings.insert(dir, Notice::warning(warning).hint(format!("if it is: {command}")));
            }
        }
        warnings.into_values().collect()
    }
}
