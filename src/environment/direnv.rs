//! Unloading and loading `.envrc` files. direnv itself loads them, and decides what is allowed to run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE, Engine};
use serde::Deserialize;

use super::tool::{self, RETRY, TOO_LARGE, Tool};
use crate::system::notice::Notice;
use crate::system::paths::folder_of;
use crate::system::program::Finished;
use crate::system::text::{quote, show};
use crate::system::variables::{self, Variables};

const DIFF: &str = "DIRENV_DIFF";
const FILE: &str = "DIRENV_FILE";
/// By these direnv knows what is loaded, and whether its files have changed since.
const RECORDS: [&str; 4] = [DIFF, FILE, "DIRENV_DIR", "DIRENV_WATCHES"];
const MAX_DIFF_BYTES: usize = 16 << 20;

/// direnv's record of the variables that an `.envrc` has changed.
#[derive(Deserialize)]
struct DirenvDiff {
    #[serde(rename = "p")]
    previous: Variables,
    #[serde(rename = "n")]
    next: Variables,
}

/// Reverts the changes in `DIRENV_DIFF`. direnv is not run: an `.envrc` that replaces `PATH` hides it, and it does not
/// unload a file that is gone.
pub fn unload(variables: &mut Variables) -> Result<(), Notice> {
    let Some(diff) = variables.get(DIFF) else { return Ok(()) };
    let Some(DirenvDiff { previous, next }) = decode(diff) else {
        return Err(Notice::warning(format!("The old directory's .envrc is still loaded: {DIFF} cannot be read.")));
    };
    variables::apply(variables, next.into_keys().map(|name| (name, None)));
    variables::apply(variables, previous.into_iter().map(|(name, value)| (name, Some(value))));
    variables.retain(|name, _| !RECORDS.contains(&name.as_str()));
    Ok(())
}

fn decode(diff: &str) -> Option<DirenvDiff> {
    let packed = BASE64_URL_SAFE.decode(diff.trim()).ok()?;
    let json = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&packed, MAX_DIFF_BYTES).ok()?;
    serde_json::from_slice(&json).ok()
}

/// The variables with the `.envrc` of `to` loaded. `loaded` has those from before [`unload`], if nothing else has changed
/// since. An `.envrc` that is the same and has not changed is then not run again.
pub fn load(variables: &Variables, to: &Path, loaded: Option<&Variables>) -> Result<Option<Variables>, Notice> {
    if !to.ancestors().any(|dir| dir.join(".envrc").exists() || dir.join(".env").exists()) {
        return Ok(None);
    }
    let Some(direnv) = Tool::find("direnv", variables) else {
        let is_in_force = |file: &Path| file.exists() && to.starts_with(folder_of(file));
        return Ok(loaded.filter(|loaded| file_of(loaded).is_some_and(is_in_force)).cloned());
    };
    let Some(file) = allowed_file(&direnv, variables, to)? else { return Ok(None) };
    let loaded = loaded.filter(|loaded| file_of(loaded) == Some(&file));
    let mut given = variables.clone();
    variables::apply(&mut given, RECORDS.map(|name| (name.to_owned(), loaded.and_then(|all| all.get(name).cloned()))));
    let result = export(&direnv, &given, to).map_err(|cause| {
        Notice::warning(format!("{} was not loaded: {cause:#}.", show(&file)))
            .hint(format!("`direnv exec {} true` in a shell shows why; then run {RETRY}", quote(to)))
            .again("The .envrc still fails.")
    })?;
    Ok(result.or_else(|| loaded.cloned()))
}

fn file_of(variables: &Variables) -> Option<&Path> {
    variables.get(FILE).map(Path::new)
}

/// The `.envrc` that direnv would load in `to`. `None` if there is none, or the user has denied it.
fn allowed_file(direnv: &Tool, variables: &Variables, to: &Path) -> Result<Option<PathBuf>, Notice> {
    let status = direnv.run(&["status"], variables, to).map_err(|cause| {
        Notice::warning(format!("No .envrc was loaded: {cause:#}.")).hint(format!("to try again, run {RETRY}"))
    })?;
    let field = |name: &str| status.stdout.lines().find_map(|line| line.strip_prefix(name));
    let Some(file) = field("Found RC path ") else { return Ok(None) };
    match field("Found RC allowed ") {
        // Before version 2.33 direnv says `true`, and since then `0`.
        Some("true" | "0") => Ok(Some(file.into())),
        // It was denied. Before 2.33 that leaves no record, so it cannot be told from a file that was never allowed.
        Some("2") => Ok(None),
        _ => Err(Notice::warning(format!("{} is not allowed, so it was not loaded.", show(file)))
            .hint(format!("read it, run `direnv allow {}` in a shell, and then run {RETRY}", quote(file)))
            .again("The .envrc is still not allowed.")),
    }
}

/// `None` if direnv finds nothing to do.
fn export(direnv: &Tool, variables: &Variables, dir: &Path) -> Result<Option<Variables>> {
    let Finished { succeeded, stdout, stderr } = direnv.run(&["export", "json"], variables, dir)?;
    // direnv starts itself once more to read the result, and reports success even if it could not.
    ensure!(!stderr.contains("direnv: Argument list too long"), TOO_LARGE);
    ensure!(succeeded, "direnv reported an error");
    if stdout.trim().is_empty() {
        return Ok(None);
    }
    // The parser's own error could quote a value.
    let changes: BTreeMap<_, _> = serde_json::from_str(&stdout).ok().context("direnv's answer cannot be read")?;
    tool::changed(variables, changes).map(Some)
}
