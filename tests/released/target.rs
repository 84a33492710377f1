//! `target`.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use pi_cwd::session::Store;
use pi_cwd::target::complete::{self, Candidate};
use pi_cwd::target::worktrees::{self, Worktree};
use pi_cwd::target::{Target, creatable, suggest, typed};
use serde::Serialize;

use crate::scratch::Scratch;

fn _target<'a>(path: &Path, name: &str, wanted: impl Fn(&str) -> bool, dirs: impl Iterator<Item = &'a str>) {
    all_fields!(Target { dir: PathBuf, missing: Vec<PathBuf> });
    all_fields!(Candidate { value: String, label: String, description: Option<String> });
    all_fields!(Worktree { dir: PathBuf, branch: Option<String> });
    implements!(Target, Worktree: Clone + Debug);
    implements!(Candidate: Debug + Serialize);
    typed! {
        Target::check => fn(&Path) -> Result<Target>;
        Target::existing => fn(&Path) -> Result<Target>;
        Target::typed => fn(&Path) -> Result<Target>;
        creatable => fn(&Path) -> Result<Vec<PathBuf>>;
        complete::complete => fn(&Store, &Path, &str) -> Vec<Candidate>;
        complete::directories => fn(&Path, &str) -> Vec<Candidate>;
        complete::subdirectories(path, wanted) => Vec<String>;
        complete::abbreviate => fn(&Path) -> PathBuf;
        suggest::near_match => fn(&Target, &Path) -> Option<PathBuf>;
        suggest::nearest(name, dirs, 3_usize) => Vec<&'a str>;
        typed::resolve => fn(&str, &Path) -> Result<PathBuf>;
        typed::literal_dir => fn(&str, &Path) -> Option<PathBuf>;
        typed::decode => fn(&str) -> Result<String>;
        typed::from_url => fn(&str, bool) -> Result<String>;
        typed::unquote => fn(&str, &dyn Fn(&str) -> Option<String>, bool) -> Result<String>;
        worktrees::list => fn(&Path) -> Vec<Worktree>;
    }
}

#[test]
fn the_worktrees_that_exist_are_listed() {
    let scratch = Scratch::new();
    let [main, linked, deleted] = ["main", "linked", "deleted"].map(|name| scratch.dir(name));
    for line in [
        "init -b trunk",
        "-c user.name=a -c user.email=a@example.com commit --allow-empty -m first",
        "worktree add --detach ../linked",
        "worktree add -b gone ../deleted",
    ] {
        let mut git = Command::new("git");
        // In a git hook, these variables would lead to another repository.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
            git.env_remove(name);
        }
        git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", main.join("no-config"));
        let output = git.args(line.split(' ')).current_dir(&main).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    std::fs::remove_dir_all(deleted).unwrap();
    let listed: Vec<_> = worktrees::list(&linked).into_iter().map(|tree| (tree.dir, tree.branch)).collect();
    assert_eq!(listed, [(main, Some("trunk".into())), (linked, None)]);
}
