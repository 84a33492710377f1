//! Finds the moves that would put a conversation where `git add -A` stages it. A project's settings can keep its
//! sessions inside its checkout, and one that the user has not trusted does not get to decide that alone.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use crate::destination::Target;
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::pull_request::trust::untrusted_at;
use crate::session::find::Found;
use crate::session::{Store, nested};
use crate::system::paths::{self, folder_of};
use crate::system::text::show;
use crate::trust::carry::TrustChanges;

pub const HINT: &str = "have git ignore that folder, trust the project in pi, or move from a terminal, which asks";

/// Says that the target has chosen `folder` for its sessions.
pub fn setting(store: &Store, folder: &Path) -> String {
    format!("the target's {}/settings.json keeps its sessions in {}", store.brand.config_dir, show(folder))
}

/// A sentence for each folder from which git would add some of `sessions` to a repository that does not have them yet.
/// `trust` is what the same command carries over.
pub fn find(store: &Store, trust: &TrustChanges, sessions: &[(Found, Target)]) -> Vec<String> {
    let mut is_untrusted_choice = HashMap::new();
    // The names of the files that would go from one folder to another.
    let mut names_by_folders: BTreeMap<(PathBuf, &Path), Vec<PathBuf>> = BTreeMap::new();
    for (found, Target { dir, .. }) in sessions {
        let is_trusted = || trust.is_trusted_afterwards(store, dir) && untrusted_at(store, dir).is_none();
        let decides_untrusted = || store.session_dir_for(dir).chosen_by_project && !is_trusted();
        let Some(file) =
            found.file.as_ref().filter(|_| *is_untrusted_choice.entry(dir).or_insert_with(decides_untrusted))
        else {
            continue;
        };
        let (from, dest) = (folder_of(file), store.place_for(file, dir, found.cwd.as_deref()));
        let files = nested::sidecar_files(file, &found.id).chain([file.clone()]);
        let names = files.filter_map(|file| Some(file.strip_prefix(from).ok()?.to_owned()));
        names_by_folders.entry((folder_of(&dest).to_owned(), from)).or_default().extend(names);
    }
    names_by_folders.retain(|(to, from), names| {
        from != to && adding_repository(to, names).is_some_and(|new| adding_repository(from, names) != Some(new))
    });
    let mut folders: Vec<_> = names_by_folders.into_keys().map(|(to, _)| to).collect();
    folders.dedup();
    let risk = |folder: &PathBuf| {
        format!("{}, which git does not ignore, and you have not trusted that project", setting(store, folder))
    };
    folders.iter().map(risk).collect()
}

/// The repository to which `git add -A` would add any of the files `names` in `folder`. They need not exist.
fn adding_repository(folder: &Path, names: &[PathBuf]) -> Option<PathBuf> {
    let folder = paths::real(folder).ok()?;
    let checkout = Checkout::around(&folder)?;
    let files: Vec<_> =
        names.iter().map(|name| Path::new(".").join(paths::relative(&folder.join(name), &checkout.root))).collect();
    let check = git(&checkout.root, &["check-ignore", "--no-index", "--stdin", "-z"]);
    let mut ignored = 0;
    // If git cannot tell, they count as not ignored.
    let _ = check.reading(files.iter().map(|file| ("", &**file))).each(|_| {
        ignored += 1;
        Ok(())
    });
    (ignored < files.len()).then_some(checkout.common_dir)
}
