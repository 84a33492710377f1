//! The gates, in their fixed order. Each can only refuse what the one before it let through.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::deny::DenyList;
use crate::system::error::Code;
use crate::system::paths;
use crate::system::text::show;

/// A real path that has passed all the gates. There is no other way to make one.
#[derive(Debug)]
pub struct Admitted(PathBuf);

impl Admitted {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

/// Gate 1: whether the caller may do this kind of thing at all. `grant` is what says so.
pub fn permission<T>(grant: Option<T>, refusal: &str) -> Result<T> {
    grant.ok_or_else(|| Code::PermissionDenied.because(refusal).into())
}

/// Gates 2 to 4 over one root.
pub struct Gates {
    root: PathBuf,
    deny: DenyList,
    consent: bool,
}

impl Gates {
    /// `root` is a real path. `consent` says that the user has agreed to this one call.
    pub fn new(root: PathBuf, agent_dir: &Path, consent: bool) -> Self {
        Self { root, deny: DenyList::new(agent_dir), consent }
    }

    /// The same gates for a call that writes or removes.
    pub fn for_changes(mut self) -> Self {
        self.deny.deny_changes();
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// `in_scope` is given the real path, relative to the root.
    pub fn admit(&self, path: &Path, in_scope: impl Fn(&Path) -> bool) -> Result<Admitted> {
        let asked = self.root.join(paths::native(path));
        self.pass(&asked, paths::real(&asked)?, in_scope)
    }

    /// Admits a name itself, where [`Self::admit`] admits what it leads to.
    pub fn admit_name(&self, path: &Path, in_scope: impl Fn(&Path) -> bool) -> Result<Admitted> {
        let asked = self.root.join(paths::native(path));
        let Some(name) = asked.file_name() else { return self.admit(path, in_scope) };
        self.pass(&asked, paths::real(paths::folder_of(&asked))?.join(name), in_scope)
    }

    fn pass(&self, asked: &Path, real: PathBuf, in_scope: impl Fn(&Path) -> bool) -> Result<Admitted> {
        let Ok(relative) = real.strip_prefix(&self.root) else {
            bail!(Code::OutsideRoot.because(format!("{} is outside {}", show(&real), show(&self.root))));
        };
        // Under both names: `.env` is often a link to a file with a harmless one.
        if self.deny.denies(&self.root, &real) || self.deny.denies(&self.root, &path_clean::clean(asked)) {
            bail!(Code::DenyListed.because(format!(
                "{} is on the deny-list of credentials, repository internals and pi's own configuration",
                show(asked)
            )));
        }
        if !self.consent && !in_scope(relative) {
            bail!(
                Code::ConsentRequired
                    .because(format!("{} is outside the declared scope, and needs the user's consent", show(&real)))
            );
        }
        Ok(Admitted(real))
    }
}
