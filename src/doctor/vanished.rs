//! Directories that are gone, grouped for people: renaming one folder is one problem, however many projects it held.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::problem::{Problem, ProblemKind};
use crate::system::own_command::PI_CWD;
use crate::system::text::{count, quote, show};
use crate::system::{old_path, paths, presence};

/// One problem for each group of those `problems` that are vanished directories.
pub fn grouped(problems: &[Problem]) -> Vec<Problem> {
    let mut groups: BTreeMap<&str, Vec<(&str, usize)>> = BTreeMap::new();
    for problem in problems.iter().filter(|problem| problem.kind == ProblemKind::DirectoryGone) {
        let dir = problem.path.to_str().unwrap_or_default();
        let outermost = old_path::ancestors(dir).take_while(|above| presence::is_gone(above)).last();
        groups.entry(outermost.unwrap_or(dir)).or_default().push((dir, problem.sessions));
    }
    groups.iter().map(|(outermost, dirs)| problem(outermost, dirs)).collect()
}

fn problem(outermost: &str, dirs: &[(&str, usize)]) -> Problem {
    let holds_all = |above: &&str| dirs.iter().all(|(dir, _)| paths::is_within(above, dir));
    let parent = old_path::ancestors(dirs[0].0).find(holds_all).unwrap_or(outermost);
    let sessions = count(dirs.iter().map(|(_, sessions)| sessions).sum(), "session");
    let spread = if dirs.len() > 1 { format!(" in {} directories", dirs.len()) } else { String::new() };
    let message = format!("{} is gone, and has {sessions}{spread}", show(parent));
    Problem::new(
        ProblemKind::DirectoryGone,
        Path::new(parent),
        message,
        format!("{PI_CWD} adopt {}", quote(search_root(outermost))),
    )
}

/// Where `adopt` should search: the home directory, unless the project was outside it, in a folder that is still there.
fn search_root(outermost: &str) -> PathBuf {
    let home = paths::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| ".".into());
    let holder = Path::new(outermost).parent().filter(|holder| presence::is_there(holder));
    holder.filter(|holder| !holder.starts_with(&home) && !home.starts_with(holder)).map_or(home, Path::to_owned)
}
