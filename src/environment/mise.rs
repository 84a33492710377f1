//! Unloading and loading a project's variables and tools through mise, as its hook does at a shell's prompt.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::tool::{self, RETRY, Tool};
use crate::system::notice::Notice;
use crate::system::paths::expand_home;
use crate::system::program::Finished;
use crate::system::text::{quote, show};
use crate::system::variables::Variables;

/// mise has set up the environment if one of these is set.
const MARKERS: [&str; 3] = ["__MISE_DIFF", "__MISE_SESSION", "MISE_SHELL"];

/// The starts of the names by which mise finds its settings and its record of what is trusted.
const OWN_VARIABLES: [&str; 9] =
    ["MISE_", "XDG_", "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT", "TEMP", "PATH"];

pub struct Mise(Tool);

/// The file that mise refused to load.
#[derive(Debug)]
struct UntrustedConfig(PathBuf);

impl std::fmt::Display for UntrustedConfig {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "mise does not trust {}, so it was not loaded.", show(&self.0))
    }
}

impl Mise {
    /// Unloads before [`Self::load`], so that the old project is gone even if the target's files fail. `None` if mise
    /// is not active.
    pub fn unload(variables: &mut Variables, to: &Path) -> Result<Option<Self>, Notice> {
        if !MARKERS.iter().any(|name| variables.contains_key(*name)) {
            return Ok(None);
        }
        let mut unload = || -> Result<Self> {
            let mise = Self(Tool::find("mise", variables).context("mise is not on PATH")?);
            *variables = mise.hook(variables, filesystem_root(to), &["MISE_NO_CONFIG"])?;
            Ok(mise)
        };
        unload().map(Some).map_err(|cause| {
            Notice::warning(format!("mise's variables and tools are still the old directory's: {cause:#}."))
                .hint(format!("to try again, run {RETRY}"))
        })
    }

    pub fn load(&self, variables: &mut Variables, to: &Path) -> Result<(), Notice> {
        let mut load = |dir: &Path| -> Result<()> {
            self.ensure_trusted(variables, dir)?;
            *variables = self.hook(variables, dir, &[])?;
            Ok(())
        };
        let Err(cause) = load(to) else { return Ok(()) };
        // The user's global tools were unloaded too, and have to come back.
        let _ = load(filesystem_root(to));
        Err(match cause.downcast_ref::<UntrustedConfig>() {
            Some(untrusted) => Notice::warning(untrusted.to_string())
                .hint(format!("read it, run `mise trust {}` in a shell, and then run {RETRY}", quote(&untrusted.0)))
                .again("mise still does not trust this project."),
            None => Notice::warning(format!("mise did not load {}: {cause:#}.", show(to)))
                .hint(format!("`mise env -C {}` in a shell shows why; then run {RETRY}", quote(to)))
                .again("mise still fails here."),
        })
    }

    /// mise trusts every file if it sees `CI`, `BUILD_NUMBER`, or any of dozens of other variables that CI systems set. So
    /// it is asked with none but its own.
    fn ensure_trusted(&self, variables: &Variables, dir: &Path) -> Result<()> {
        let mut own = variables.clone();
        own.retain(|name, _| OWN_VARIABLES.iter().any(|start| name.to_uppercase().starts_with(start)));
        let shown = self.0.run(&["trust", "--show"], &own, dir)?;
        // A plain `.tool-versions` is shown as untrusted too, but needs no trust. Only loading it tells.
        if !shown.succeeded || shown.stdout.lines().any(|line| line.ends_with("untrusted")) {
            self.hook(&own, dir, &["MISE_NO_ENV"])?;
        }
        Ok(())
    }

    /// The variables as they are to be in `dir`. `switches` are the names of mise's settings to turn on.
    fn hook(&self, variables: &Variables, dir: &Path, switches: &[&str]) -> Result<Variables> {
        let mut given = variables.clone();
        // A project's hooks would run at every move within it, because we unload first.
        given.extend(switches.iter().chain(&["MISE_NO_HOOKS"]).map(|name| (name.to_string(), "1".to_owned())));
        given.remove("MISE_YES");
        let Finished { succeeded, stdout, stderr } =
            self.0.run(&["hook-env", "--force", "--shell", "nu"], &given, dir)?;
        // Older versions only warn, and go on without the file.
        if let Some(file) = stderr.lines().find_map(untrusted_file) {
            bail!(UntrustedConfig(expand_home(Path::new(file))));
        }
        ensure!(succeeded, "mise reported an error");
        tool::changed(variables, changes_in(&stdout).context("mise's answer cannot be read")?)
    }
}

/// The file that a line of mise's complains of, in the words from before 2026.7.12 or in those since.
fn untrusted_file(line: &str) -> Option<&str> {
    let older = || line.split_once("Config files in ")?.1.strip_suffix(" are not trusted.");
    let newer = || Some(line.split_once(" is not trusted, run")?.0.split_once("WARN")?.1.trim_start());
    older().or_else(newer)
}

/// For Nushell, mise prints CSV and not code.
fn changes_in(answer: &str) -> Option<Vec<(String, Option<String>)>> {
    let rows = csv::ReaderBuilder::new().has_headers(false).from_reader(answer.as_bytes()).into_deserialize();
    let change = |row: csv::Result<(String, String, String)>| match row.ok()? {
        (verb, name, value) if verb == "set" => Some((name, Some(value))),
        (verb, name, _) if verb == "hide" => Some((name, None)),
        _ => None,
    };
    rows.map(change).collect()
}

/// The root of the file system, which is outside any project.
fn filesystem_root(dir: &Path) -> &Path {
    dir.ancestors().last().unwrap_or(dir)
}
