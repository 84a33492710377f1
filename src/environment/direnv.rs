//! Unloading and loading `.envrc` files through direnv itself, which decides what is allowed to run.
//! What direnv prints is never passed on, because an `.envrc` may print secrets.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::Variables;
use crate::product::system::notice::Notice;
use crate::product::system::program::{self, Finished};
use crate::product::system::text::{quote, show};

const DEADLINE: Duration = Duration::from_secs(10);
const RETRY: &str = "`/cwd .`";

/// What direnv has to do for one move. Its errors are warnings for the user.
pub(super) struct Direnv {
    /// direnv may be on no `PATH` but the one that is about to be unloaded.
    path: Option<String>,
    target: Envrc,
}

enum Envrc {
    NoFile,
    NotAllowed(PathBuf),
    Allowed(PathBuf),
}

impl Direnv {
    /// `None` if there is nothing to unload or load, or direnv is not installed.
    pub(super) fn for_move(variables: &Variables, to: &Path) -> Result<Option<Self>, Notice> {
        let may_have_file = to.ancestors().any(|dir| dir.join(".envrc").exists() || dir.join(".env").exists());
        if !may_have_file && !variables.contains_key("DIRENV_DIFF") {
            return Ok(None);
        }
        let path = variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path.clone());
        let mut direnv = Self { path, target: Envrc::NoFile };
        let status = match direnv.run(&["status"], variables, to) {
            Ok(status) => status.stdout,
            Err(error)
                if error.downcast_ref::<std::io::Error>().is_some_and(|cause| cause.kind() == ErrorKind::NotFound) =>
            {
                return Ok(None);
            }
            Err(error) => {
                return Err(Notice::warning(format!("The environment is still the old directory's: {error:#}."))
                    .hint(format!("to try again, run {RETRY}")));
            }
        };
        let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name));
        if let Some(file) = field("Found RC path ").map(PathBuf::from) {
            // Before version 2.33 direnv says `true`, and since then `0`.
            let is_allowed = matches!(field("Found RC allowed "), Some("true" | "0"));
            direnv.target = if is_allowed { Envrc::Allowed(file) } else { Envrc::NotAllowed(file) };
        }
        Ok(Some(direnv))
    }

    /// A step of its own, so that the old project's variables are gone even if the target's file fails.
    pub(super) fn unload(&self, variables: &mut Variables) -> Result<(), Notice> {
        let loaded = variables.get("DIRENV_FILE").map(PathBuf::from);
        let stays = matches!(&self.target, Envrc::Allowed(file) if Some(file) == loaded.as_ref());
        if stays || !variables.contains_key("DIRENV_DIFF") {
            return Ok(());
        }
        let temp = std::env::temp_dir();
        let outside_any_project = temp.ancestors().last().unwrap_or(&temp);
        self.export(variables, outside_any_project).map_err(|cause| {
            Notice::warning(format!("The old directory's .envrc is still loaded: {cause:#}."))
                .hint(format!("to try again, run {RETRY}"))
        })
    }

    pub(super) fn load(&self, variables: &mut Variables, to: &Path) -> Result<(), Notice> {
        match &self.target {
            Envrc::NoFile => Ok(()),
            Envrc::NotAllowed(file) => {
                Err(Notice::warning(format!("{} is not allowed, so it was not loaded.", show(file)))
                    .hint(format!("read it, run `direnv allow {}` in a shell, and then run {RETRY}", quote(file))))
            }
            Envrc::Allowed(file) => self.export(variables, to).map_err(|cause| {
                let see_why = format!("direnv exec {} true", quote(to));
                Notice::warning(format!("{} was not loaded: {cause:#}.", show(file)))
                    .hint(format!("`{see_why}` in a shell shows why; then run {RETRY}"))
            }),
        }
    }

    fn export(&self, variables: &mut Variables, dir: &Path) -> Result<()> {
        let Finished { succeeded, stdout, .. } = self.run(&["export", "json"], variables, dir)?;
        anyhow::ensure!(succeeded, "direnv reported an error");
        let changes: BTreeMap<String, Option<String>> = match stdout.trim() {
            "" => BTreeMap::new(),
            json => serde_json::from_str(json).map_err(|_| anyhow::anyhow!("direnv's answer cannot be read"))?,
        };
        for (name, value) in changes {
            match value {
                Some(value) => variables.insert(name, value),
                None => variables.remove(&name),
            };
        }
        Ok(())
    }

    fn run(&self, args: &[&str], variables: &Variables, dir: &Path) -> Result<Finished> {
        let name = format!("direnv{}", std::env::consts::EXE_SUFFIX);
        // A relative entry would find a program in the target, which nobody has trusted.
        let folders = self.path.iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute());
        let program = folders.map(|folder| folder.join(&name)).find(|file| file.is_file());
        let mut direnv = Command::new(program.ok_or(std::io::Error::from(ErrorKind::NotFound))?);
        program::run(direnv.args(args).current_dir(dir).env_clear().envs(variables).env("PWD", dir), DEADLINE)
    }
}
