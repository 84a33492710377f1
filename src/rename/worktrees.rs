//! Warns of git worktrees that a rename has broken, since they and their repository name each other by path.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::destination::renaming::Renaming;
use crate::git::checkout::Checkout;
use crate::git::worktrees::{self, ListedWorktree};
use crate::moves::report::Report;
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::system::{paths, presence};
use crate::worktree::missing;

pub fn warn_of_broken(report: &mut Report, renamings: &[Renaming]) {
    let now = |dir: &Path| {
        let renamed = || renamings.iter().find_map(|renaming| renaming.new_path_of(&dir.to_string_lossy()));
        presence::is_gone(dir).then(renamed).flatten().unwrap_or_else(|| dir.to_owned())
    };
    let tops = renamings.iter().map(|renaming| renaming.new.clone());
    let below = tops.clone().flat_map(|top| paths::entries(&top)).map(|entry| entry.path());
    let of_sessions = report.sessions.iter().filter_map(|session| session.cwd.clone());
    let dirs: BTreeSet<PathBuf> =
        tops.chain(below.filter(|dir| dir.join(".git").exists())).chain(of_sessions).collect();
    // A worktree that has lost its repository seems to be one, whose git folder is the old path of its record.
    let repository_of = |dir: &PathBuf| Checkout::around(&now(&Checkout::around(dir)?.common_dir));
    let repositories: BTreeSet<_> = dirs.iter().filter_map(repository_of).map(|checkout| checkout.common_dir).collect();

    for common_dir in repositories {
        let broken_at =
            |tree: &ListedWorktree| Some(now(&tree.dir)).filter(|dir| !tree.is_at(&tree.dir) && tree.lives_on_in(dir));
        let broken: Vec<_> = worktrees::linked(&common_dir).iter().filter_map(broken_at).collect();
        if !broken.is_empty() {
            let warning = format!("the rename has broken {} of {}", count(broken.len(), "worktree"), show(&common_dir));
            let command = missing::repair_command(&common_dir, &broken);
            report
                .warnings
                .push(Notice::warning(warning).hint(format!("`git worktree repair` mends that: run `{command}`")));
        }
    }
}
