//! What the user is told once a sorting has ended.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::commits::STAGED;
use super::folder::KeptFolder;
use crate::system::notice::Notice;
use crate::system::text::{quote, show};
use crate::system::{atomic, paths};
use crate::worktree::file_names::FileNames;

/// Nothing, if nothing was kept. The files come `from` a checkout, and those that could not be moved are still `aside`.
pub fn notices(kept: &KeptFolder, from: &Path, aside: &Path, undeletable: &[PathBuf]) -> Result<Vec<Notice>> {
    let (from, files, refs) = (show(from), kept.files(), kept.refs()?);
    let (modules, mut lines) = (kept.record().join("modules"), Vec::new());
    if files.exists() || modules.exists() {
        let place = if kept.record().exists() { kept.path() } else { files.clone() };
        let mut names: Vec<PathBuf> =
            paths::entries(&files).chain(paths::entries(&modules)).map(|entry| entry.file_name().into()).collect();
        names.sort();
        names.dedup();
        let names: FileNames = FileNames::most_valuable_first(names);
        lines.push(format!("Kept what only {from} had ({}: {names}) in {}.", kept.bytes(), show(place)));
    }
    for name in &refs {
        lines.push(match name.ends_with(STAGED) {
            true => {
                format!(
                    "Kept what was staged in {from}. To stage it again, run `git restore --staged --source {name} :/`."
                )
            }
            false => format!("Kept the commits of {from}. To give them a branch, run `git branch NAME {name}`."),
        });
    }
    if !refs.is_empty() {
        let all = quote(format!("{}/.", files.display()));
        // A copy of a submodule would not find its repository.
        if modules.exists() {
            lines.push("To bring a submodule's work back, fetch from it there. Copy the other files.".to_owned());
        } else if files.exists() {
            lines.push(format!("To bring the files back, run `cp -R {all} .` at the top of a checkout."));
        }
        // Without a file in it, the folder would go, and nothing would list the refs.
        atomic::write(&kept.path().join("README"), (lines.join("\n") + "\n").as_bytes(), 0o600)?;
    }
    let said = (!lines.is_empty())
        .then(|| Notice::info(lines.join("\n")).hint("`/cwd -w` lists what is kept, and can delete it").lasting());
    let stuck = undeletable.first().map(|file| &**file).or(aside.exists().then_some(aside));
    let place = if aside.exists() { aside.to_owned() } else { kept.path() };
    Ok(said.into_iter().chain(stuck.map(|file| cannot_delete(file, &place))).collect())
}

/// `file` is the first of those that are left in the folder `place`.
pub fn cannot_delete(file: &Path, place: &Path) -> Notice {
    let failure = format!("Some files in {} could not be deleted", show(place));
    match is_another_users(file) || is_another_users(paths::folder_of(file)) {
        true => {
            Notice::warning(format!("{failure}, because another user owns them, as a container's files often are."))
                .hint(format!("once you have what you need from it, run `sudo rm -r {}`", quote(place)))
        }
        false => Notice::warning(format!("{failure}, such as {}.", show(file))),
    }
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn is_another_users(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .symlink_metadata()
        .is_ok_and(|own| std::os::unix::fs::MetadataExt::uid(&own) != rustix::process::geteuid().as_raw());
    #[cfg(not(unix))]
    return false;
}
