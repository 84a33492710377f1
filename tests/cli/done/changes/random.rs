//! Random work in two checkouts is ended, copied or moved, while a program saves a file. Each piece of work is a line
//! of its own, and afterwards each is still in a commit, an index, a checkout or a kept folder.

use std::cell::Cell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{NOTEBOOK, Repo};
use crate::support::has_full_sweeps;

const FILES: &str = "git init -q --template= ../lib; (cd ../lib; commit code 1; commit .gitignore local)
    git submodule -q add ../lib; printf 'data/\\nnode_modules/\\n' >> .gitignore
    mkdir dir; for name in staged gone settings dir/in; do seq 9 > $name; done";

/// `$WORK` is a line that no other file has.
const WORK: [&str; 24] = [
    "echo $WORK >> file",
    "{ echo $WORK; cat file; } > new; mv new file; git commit -qm top file",
    "echo $WORK >> staged; git add staged",
    "echo $WORK >> staged; git add staged; seq 9 > staged",
    "echo $WORK > new-$WORK",
    "echo $WORK > intent; git add -N intent",
    "rm gone",
    "git mv gone Gone; echo $WORK >> Gone",
    "rm -r dir; echo $WORK > dir",
    "rm gone; mkdir gone; echo $WORK > gone/in",
    "git rm -q --cached settings; echo settings >> .gitignore; echo $WORK >> settings",
    "git update-index --assume-unchanged settings; echo $WORK >> settings",
    "echo $WORK > .env",
    "mkdir -p data; echo $WORK > data/results.csv",
    "echo $WORK > dir/.env",
    "mkdir -p node_modules/x; echo cache > node_modules/x/index.js",
    "echo output $WORK >> notebook; git add notebook",
    "printf '%s\\noutput %s-hidden\\n' $WORK $WORK >> notebook",
    "{ echo $WORK; cat notebook; } > new; mv new notebook; git commit -qm top notebook",
    "echo $WORK >> lib/code",
    "echo $WORK > lib/local",
    "cd lib; commit code $WORK",
    "git init -q --template= build/inner; cd build/inner; commit file $WORK",
    "mkdir -p damaged/.git; echo $WORK > damaged/.git/config; echo 1 > damaged/file",
];
const SAVED: [&str; 7] = ["file", "notebook", "gone", "late", ".env", "dir/in", "lib/code"];
const CHECKOUTS: [&str; 2] = ["a", "a-topic"];

const SEARCH: &str = r#"{
    grep -rha --exclude-dir=objects --exclude-dir=bin --exclude-dir='.pi*' work- .
    for dir in $(find . -name objects); do
        git="git --git-dir=$dir/.. --work-tree=."
        $git rev-list --objects --all --indexed-objects $($git rev-list -g refs/stash) | cut -d' ' -f1 | $git cat-file --batch
    done; } 2> /dev/null | grep -aE '^(output )?work-' | sed 's/^output //'; true"#;

fn work_in(repo: &Repo) -> BTreeSet<String> {
    repo.sh("", SEARCH).lines().map(str::to_owned).collect()
}

/// Types `line` in a pi in `dir`. In some of the cases, it has to say `success`.
fn loses_nothing(dir: &str, line: &str, success: &str) {
    let work = prop::collection::vec((select(&CHECKOUTS[..]), select(&WORK[..])), 2..8);
    let save = prop::option::of((1..80usize, select(&CHECKOUTS[..]), select(&SAVED[..])));
    let cases =
        std::env::var("PROPTEST_CASES").map_or(if has_full_sweeps() { 5 } else { 3 }, |cases| cases.parse().unwrap());
    let rng_seed = RngSeed::Fixed(line.bytes().map(u64::from).sum());
    let config = Config { cases, rng_seed, max_shrink_iters: 20, failure_persistence: None, ..Config::default() };
    let successes = Cell::new(0);
    let outcome = TestRunner::new(config).run(&(work, save), |(work, save)| {
        let repo = Repo::starting_with(&format!("{NOTEBOOK}\n{FILES}"));
        repo.sh("a-topic", "git submodule -q update --init; git config branch.topic.piCwdMade true");
        repo.sh("a", "git worktree add -qb other ../a-other; echo work-other > ../a-other/.env");
        for (number, (checkout, script)) in work.iter().enumerate() {
            // Some work cannot follow some other.
            repo.sh(checkout, &format!("WORK=work-{number}; ({script}) || true"));
        }
        // These two refuse a task with uncommitted changes.
        if line == "--done" || line.ends_with("--merged") {
            repo.sh("a-topic", "git add -A; commit merged work-merged; git -C ../a merge -q topic || true");
        }
        let mut expected = work_in(&repo);
        let (nth, checkout, file) = save.unwrap_or((usize::MAX >> 1, "a", "file"));
        let save = format!("echo work-saved 2> /dev/null >> ~/{checkout}/{file} && touch ~/saved");
        let said = repo.pi_with(repo.0.helper_with_git_call(nth, &save), dir, "own").unattended().cwd(line);
        expected.extend(repo.has("saved").then(|| "work-saved".to_owned()));

        let lost = Vec::from_iter(expected.difference(&work_in(&repo)).cloned());
        prop_assert!(lost.is_empty(), "{lost:?} was lost:\n{said}");
        prop_assert!(said != "the helper died" && repo.sh("", "find . -name '.pi-cwd-*'").is_empty(), "{said}");
        successes.set(successes.get() + usize::from(said.contains(success)));
        Ok(())
    });
    outcome.unwrap();
    assert!(successes.get() > 0, "{line} was always refused");
}

#[test]
fn a_task_is_ended() {
    loses_nothing("a-topic", "--done", "Removed");
}

#[test]
fn a_task_is_ended_with_its_changes() {
    loses_nothing("a", "--done topic --with-changes", "Removed");
}

#[test]
fn a_task_is_abandoned() {
    loses_nothing("a-topic", "--done --abandon", "Removed");
}

#[test]
fn several_tasks_are_ended() {
    loses_nothing("a", "--done topic other --abandon", "Removed");
    loses_nothing("a", "--done --merged", "Removed");
}

#[test]
fn changes_are_copied() {
    loses_nothing("a", "-w topic --with-changes", "Copied");
    loses_nothing("a-topic", "-w main --with-changes", "Copied");
}

#[test]
fn changes_are_moved() {
    loses_nothing("a", "-w new --move-changes", "is clean now");
    loses_nothing("a", "-w topic --move-changes", "is clean now");
}
