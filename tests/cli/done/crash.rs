//! `--done` with a fault at each call of the helper that renames or deletes: once a kill, and once a refusal, such as
//! Windows gives for a file that is in use.

use std::os::unix::fs::PermissionsExt;

use super::{REMOVED, Repo, assert_says};
use crate::crash::KILL;
use crate::support::helper::Helper;
use crate::support::{BINARY, body, body_of};

const CALLS: [&str; 7] = ["rename", "renameat", "renameat2", "linkat", "unlink", "unlinkat", "rmdir"];
const LINE: &str = "--done topic --with-changes";

fn with_work() -> Repo {
    let repo = Repo::new();
    repo.sh(
        "a-topic",
        "commit work 1; git -C ../a merge -q topic; git config branch.topic.description mine; echo late > file",
    );
    repo.0.session("a-topic", "closed");
    repo
}

/// git is not traced, so only the helper is struck.
fn run(repo: &Repo, injection: Option<&str>) {
    let mut strace = repo.0.program("strace");
    strace.args(["-o", "trace", "-e", &format!("trace=?{}", CALLS.join(",?"))]);
    strace.args(injection.iter().flat_map(|injection| ["-e".to_owned(), format!("inject={injection}")])).arg(BINARY);
    let mut pi = repo.pi_with(Helper::start(&repo.0, strace), "a", "own");
    if pi.cwd(LINE).starts_with("Remove") {
        pi.choose("delete");
    }
}

fn assert_finishes(repo: &Repo, fault: &str) {
    let is_kept = repo.0.files_of("closed").iter().any(|file| body_of(file) == body("closed"));
    assert!(is_kept && repo.sh("", "cat a/file a-topic/file || true").contains("late"), "{fault}: work was lost");
    if repo.has("a-topic") {
        assert_eq!(repo.sh("a-topic", "git status --porcelain"), " M file", "{fault}: half a worktree");
    }
    let mut pi = repo.pi_in("a");
    let mut said = pi.cwd(LINE);
    if said.starts_with("Remove the") {
        said = pi.choose("delete");
    }
    let left =
        repo.sh("", "{ ls -A . a/.git a/.git/worktrees; cat a/.git/config; } | grep -e topic -e removal || true");
    assert_eq!(
        (left, repo.branches(), repo.sh("a", "cat file")),
        (String::new(), "main".into(), "late".into()),
        "{fault}: {said}"
    );
    assert_eq!(repo.0.files_of("closed"), [repo.0.file("a", "closed")], "{fault}");
}

fn at_every_point(fault: &str) {
    let clean = with_work();
    run(&clean, None);
    assert!(!clean.has("a-topic"));
    let trace = std::fs::read_to_string(clean.0.path("trace")).unwrap();
    let mut points = 0;
    for call in CALLS {
        let lines = trace.lines().filter(|line| line.starts_with(&format!("{call}(")));
        // The lease is no part of this.
        for (index, _) in lines.enumerate().filter(|(_, line)| !line.contains("/leases/") && !line.contains("ENOENT")) {
            let (repo, injection) = (with_work(), format!("{call}:{fault}:when={}", index + 1));
            run(&repo, Some(&injection));
            let struck = std::fs::read_to_string(repo.0.path("trace")).unwrap();
            assert!(struck.contains("INJECTED") || struck.contains("killed by SIGKILL"), "{injection} did not strike");
            assert_finishes(&repo, &injection);
            points += 1;
        }
    }
    assert!(points > 10, "{trace}");
}

#[test]
fn a_kill_at_any_point_loses_nothing_and_the_same_command_finishes() {
    at_every_point(KILL);
}

#[test]
fn so_does_a_file_that_cannot_be_renamed_or_deleted() {
    at_every_point("error=EBUSY");
}

/// Kills the helper when it runs git with the argument `word`.
fn kill_at_git(repo: &Repo, word: &str) {
    let git = repo.sh("", "command -v git");
    let script = format!("#!/bin/sh\ncase \" $* \" in *' {word} '*) kill -9 $PPID; exit 1;; esac\nexec {git} \"$@\"\n");
    std::fs::set_permissions(repo.0.write("bin/git", script), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut helper = repo.0.program(BINARY);
    helper.env("PATH", format!("{}:{}", repo.0.path("bin").display(), std::env::var("PATH").unwrap()));
    let mut pi = repo.pi_with(Helper::start(&repo.0, helper), "a", "own");
    pi.cwd(LINE);
    assert_eq!(pi.choose("delete"), "the helper died");
}

#[test]
fn a_kill_while_the_branch_is_deleted() {
    let repo = with_work();
    kill_at_git(&repo, "--remove-section");
    assert_finishes(&repo, "between the branch and its settings");

    // A branch that has since got more work, or is no longer merged, stays.
    for change in ["git branch -f topic $(git commit-tree -p topic -m more topic^{tree})", "git reset -q --soft HEAD~"]
    {
        let repo = with_work();
        kill_at_git(&repo, "update-ref");
        repo.sh("a", change);
        assert_says(repo.cwd("a", "--done"), REMOVED);
        assert_eq!(repo.branches(), "main topic");
    }
}
