//! Where a branch's worktree is, or will be. Changes nothing.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::branch::choice::{self, ChosenBranch};
use super::intent::Intent;
use super::lock::WorktreeLock;
use super::{missing, register};
use crate::git::checkout::Checkout;
use crate::git::commits;
use crate::git::worktrees;
use crate::pull_request;
use crate::session::Store;
use crate::session::store::{as_pi_reads, pi_settings, texts_in};
use crate::state::settings::Settings;
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::{old_path, paths};

/// What pi loads from the folders of these names, and from those that its settings list under them.
const RESOURCES: [&str; 4] = ["extensions", "skills", "prompts", "themes"];

pub struct WorktreePlace {
    pub dir: PathBuf,
    pub branch: ChosenBranch,
}

impl WorktreePlace {
    /// A worktree that is missing is looked for in `known_places`.
    pub fn find(
        store: &Store,
        checkout: &Checkout,
        typed: &str,
        base: Option<&str>,
        known_places: impl FnOnce() -> Vec<PathBuf>,
    ) -> Result<Self> {
        let template = Settings::load(&store.agent_dir)?.worktree_dir;
        // Another pi may be making this very branch.
        let _lock = WorktreeLock::for_repository(&checkout.common_dir)?;
        // An earlier try may have made the branch, and the same command has to work again.
        let base = base.filter(|base| !was_made_from_base(checkout, typed, base, &template).unwrap_or(false));
        let mut branch = choice::choose(checkout, typed, base)?;
        let (holder, usual) =
            (worktrees::with_branch(checkout, &branch.name), usual_place(checkout, &branch.name, &template));
        let Some(tree) = holder else {
            let dir = usual?;
            if !awaits_our_checkout(checkout, &dir, &branch.name)? {
                ensure_free(checkout, &dir)?;
                ensure_not_loaded_by_pi(store, &dir)?;
            }
            return Ok(Self { dir, branch });
        };
        if !awaits_our_checkout(checkout, &tree.dir, &branch.name)? {
            missing::ensure_usable(&tree, usual.is_ok_and(|usual| usual == tree.dir), known_places)?;
        }
        branch.pull_request = branch.pull_request.or(pull_request::checkout::of(&tree)?);
        Ok(Self { dir: tree.dir, branch })
    }
}

/// Whether we have made `branch` from `base`, for a worktree that nobody has entered yet.
fn was_made_from_base(checkout: &Checkout, branch: &str, base: &str, template: &str) -> Result<bool> {
    let dir = worktrees::with_branch(checkout, branch)
        .map_or_else(|| usual_place(checkout, branch, template), |tree| Ok(tree.dir))?;
    let is_same = |intent: Intent| {
        intent.base.as_deref() == Some(base) && intent.branch.is_some_and(|planned| planned.name == branch)
    };
    Ok(Intent::of(&checkout.common_dir, &dir)?.is_some_and(is_same)
        && commits::of_branch(checkout.git_cwd(), branch)?.is_some())
}

/// Whether git lists a worktree at `dir` that we began for `branch`, and that never got its files.
fn awaits_our_checkout(checkout: &Checkout, dir: &Path, branch: &str) -> Result<bool> {
    let Some(tree) = worktrees::listed_at(&checkout.common_dir, dir) else { return Ok(false) };
    let is_ours =
        |intent: Intent| intent.awaits_checkout() && intent.branch.is_some_and(|planned| planned.name == branch);
    Ok((register::holds_nothing(&tree) || tree.is_at(dir))
        && Intent::of(&checkout.common_dir, dir)?.is_some_and(is_ours))
}

/// `template` is the setting `worktreeDir`. A relative one starts from the main checkout, or from the folder of a bare
/// repository.
fn usual_place(checkout: &Checkout, branch: &str, template: &str) -> Result<PathBuf> {
    let base = checkout.main_root().unwrap_or_else(|| checkout.common_dir.clone());
    // A bare repository is called `NAME.git`, or is a hidden folder in `NAME`.
    let names = base.iter().rev().map(|name| name.to_string_lossy());
    let name = names.into_iter().find(|name| base != checkout.common_dir || !name.starts_with('.')).unwrap_or_default();
    let filled =
        template.replace("{repo}", name.trim_end_matches(".git")).replace("{branch}", &branch.replace('/', "-"));
    let dir = paths::real(&paths::absolute(paths::expand_home(Path::new(&filled)), &base))?;
    // git on a Mac composes the accents in the folders that it makes, and we have to find them under that spelling.
    let existing = dir.ancestors().find(|above| above.exists()).unwrap_or(&dir);
    Ok(paths::absolute(old_path::to_nfc(&dir.strip_prefix(existing)?.to_string_lossy()), existing))
}

/// Refuses a path that is taken. git would too, but the branch has been made by then.
fn ensure_free(checkout: &Checkout, dir: &Path) -> Result<()> {
    let is_taken = paths::exists_no_follow(dir) && !dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    let fact = match worktrees::listed_at(&checkout.common_dir, dir) {
        _ if is_taken => format!("{} already exists", show(dir)),
        Some(_) => format!("git lists another worktree at {}", show(dir)),
        None => return Ok(()),
    };
    bail!(Code::Conflict.because(fact).hint("take another name for the branch, or change the setting worktreeDir"))
}

/// Refuses a path among pi's own resources. pi would load the worktree beside its original, and does not start with
/// two extensions that have the same tool.
fn ensure_not_loaded_by_pi(store: &Store, dir: &Path) -> Result<()> {
    let in_projects =
        dir.ancestors().skip(1).flat_map(|above| [above.join(&store.brand.config_dir), above.join(".agents")]);
    let in_home = paths::home_dir().map(|home| home.join(".agents"));
    for config in
        [store.agent_dir.clone()].into_iter().chain(in_home).chain(in_projects).filter(|config| config.is_dir())
    {
        let settings = pi_settings(&config.join("settings.json")).unwrap_or_default();
        for kind in RESOURCES {
            let listed = texts_in(&settings[kind]).into_iter().map(|text| as_pi_reads(Path::new(text)));
            let mut folders =
                listed.chain([kind.into()]).flat_map(|folder| paths::real(&paths::absolute(folder, &config)));
            // pi looks for extensions one level down, and for the others at any depth.
            let is_loaded = |folder: &PathBuf| match kind {
                "extensions" => paths::folder_of(dir) == folder,
                _ => dir.starts_with(folder),
            };
            if let Some(folder) = folders.find(is_loaded) {
                let cause = format!("the worktree would lie in {}, from which pi loads its {kind}", show(folder));
                let hint =
                    r#"give it another place with the setting worktreeDir, such as "~/worktrees/{repo}-{branch}""#;
                bail!(Code::Conflict.because(cause).hint(hint));
            }
        }
    }
    Ok(())
}
