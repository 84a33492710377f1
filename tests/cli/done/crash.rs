//! `--done` with a fault at each call of the helper that makes, renames or deletes: a kill, a full disk, or a refusal
//! such as Windows gives for a file that is in use. Nobody can be asked, so the sorting runs on the thread that is struck.

use std::os::unix::fs::PermissionsExt;

use super::{REMOVED, Repo, assert_says};
use crate::crash::KILL;
use crate::support::helper::Helper;
use crate::support::{BINARY, body, body_of, swept};

const CALLS: [&str; 9] =
    ["mkdir", "mkdirat", "rename", "renameat", "renameat2", "linkat", "unlink", "unlinkat", "rmdir"];
const LINE: &str = "--done topic --with-changes";
const ABANDON: &str = "--done topic --abandon";

fn with_work() -> Repo {
    let repo = Repo::new();
    repo.sh(
        "a-topic",
        "commit work 1; git -C ../a merge -q topic; git config branch.topic.description mine; echo late > file",
    );
    repo.0.session("a-topic", "closed");
    repo
}

/// A task with a commit, a staged change, an edit, an ignored file, a cache, and a submodule that holds nothing.
fn to_abandon() -> Repo {
    let repo = Repo::starting_with(
        "echo node_modules >> .gitignore; git init -q --template= ../lib; (cd ../lib; commit lib 1); git submodule -q add ../lib lib",
    );
    repo.sh(
        "a-topic",
        "git config branch.topic.piCwdMade true; commit work committed; echo staged > file; git add file; echo late > file
        echo secret > .env; mkdir node_modules; touch node_modules/x; GIT_TEMPLATE_DIR= git submodule -q update --init",
    );
    repo
}

/// git is not traced, so only the helper is struck.
fn traced(repo: &Repo, options: &[&str]) -> Helper {
    let mut strace = repo.0.program("strace");
    strace.args(["-y", "-o", "trace", "-e", &format!("trace=?{}", CALLS.join(",?"))]).args(options).arg(BINARY);
    Helper::start(&repo.0, strace)
}

fn assert_nothing_is_half_done(repo: &Repo, fault: &str) {
    let left = "{ ls -A . a/.git a/.git/worktrees; ls a/.git/pi-cwd-kept/*; } | grep -e topic$ -e ending -e sorting.json || true";
    assert_eq!(repo.sh("", left), "", "{fault}");
}

fn assert_finishes(repo: &Repo, fault: &str) {
    let is_kept = repo.0.files_of("closed").iter().any(|file| body_of(file) == body("closed"));
    assert!(is_kept && repo.sh("", "cat a/file a-topic/file || true").contains("late"), "{fault}: work was lost");
    if repo.has("a-topic") {
        assert_eq!(repo.sh("a-topic", "git status --porcelain"), " M file", "{fault}: half a worktree");
    }
    let said = repo.pi_in("a").unattended().cwd(LINE);
    assert_nothing_is_half_done(repo, &format!("{fault}: {said}"));
    assert_eq!(repo.sh("a", "cat file"), "late", "{fault}: {said}");
    assert_eq!(repo.0.files_of("closed"), [repo.0.file("a", "closed")], "{fault}");
}

fn assert_abandoned(repo: &Repo, fault: &str) {
    repo.sh("a", "git gc -q --prune=now");
    let said = repo.pi_in("a").unattended().cwd(ABANDON);
    let fault = format!("{fault}: {said}");
    assert_nothing_is_half_done(repo, &fault);
    let work = "cat .git/pi-cwd-kept/*/files/.env .git/pi-cwd-kept/*/files/file
        staged=$(git for-each-ref --format='%(refname)' 'refs/pi-cwd/kept/*/staged'); git show $staged:file $staged~:work";
    assert_eq!((&*repo.sh("a", work), &*repo.branches()), ("secret\nlate\nstaged\ncommitted", "main"), "{fault}");
    // What could not be deleted stays with what is kept.
    if fault.contains(KILL) {
        assert_eq!(
            repo.sh("a/.git/pi-cwd-kept", "find * ! -type d | cut -d / -f 2- | LC_ALL=C sort | xargs"),
            "README files/.env files/file",
            "{fault}"
        );
    }
}

/// Strikes those of `calls` that `line` makes and that name `part`.
fn sweep(make: fn() -> Repo, line: &str, (calls, part): (&[&str], &str), fault: &str, assert_after: fn(&Repo, &str)) {
    let run =
        |repo: &Repo, options: &[&str]| drop(repo.pi_with(traced(repo, options), "a", "own").unattended().cwd(line));
    let clean = make();
    run(&clean, &[]);
    assert!(!clean.has("a-topic"));
    let trace = std::fs::read_to_string(clean.0.path("trace")).unwrap();
    // The lease is no part of this, and one git folder is deleted in one way.
    let is_point = |line: &str| {
        line.contains(part) && !["/leases/", "ENOENT", "EEXIST", "-deleting/"].iter().any(|other| line.contains(other))
    };
    let mut injections = Vec::new();
    for call in calls {
        let lines = trace.lines().filter(|line| line.starts_with(&format!("{call}(")));
        let points = lines.enumerate().filter(|(_, line)| is_point(line));
        injections.extend(points.map(|(index, _)| format!("inject={call}:{fault}:when={}", index + 1)));
    }
    assert!(injections.len() > 5, "{trace}");
    for injection in swept(injections) {
        let repo = make();
        run(&repo, &["-e", &injection]);
        let struck = std::fs::read_to_string(repo.0.path("trace")).unwrap();
        assert!(struck.contains("INJECTED") || struck.contains("killed by SIGKILL"), "{injection} did not strike");
        assert_after(&repo, &injection);
    }
}

#[test]
fn a_kill_at_any_point_loses_nothing_and_the_same_command_finishes() {
    sweep(with_work, LINE, (&CALLS[2..], ""), KILL, assert_finishes);
}

#[test]
fn so_does_a_file_that_cannot_be_renamed_or_deleted() {
    sweep(with_work, LINE, (&CALLS[2..], ""), "error=EBUSY", assert_finishes);
}

#[test]
fn a_kill_at_any_point_of_abandoning_and_sorting_loses_nothing_even_to_git_gc() {
    sweep(to_abandon, ABANDON, (&CALLS, "/a/.git"), KILL, assert_abandoned);
}

#[test]
fn nor_does_a_full_disk() {
    sweep(to_abandon, ABANDON, (&CALLS[..6], "/a/.git"), "error=ENOSPC", assert_abandoned);
}

#[test]
fn what_cannot_be_deleted_is_said_once() {
    let repo = Repo::starting_with("echo node_modules >> .gitignore");
    let owned =
        "mkdir node_modules; touch node_modules/x; if chown 1 node_modules/x; then echo 'another user owns'; fi";
    let cause = repo.sh("a-topic", &format!("git worktree add -q ../a-next; {owned}"));
    // The first file that a clean run deletes in the kept folder.
    let clean = Repo::starting_with("echo node_modules >> .gitignore");
    clean.sh("a-topic", owned);
    clean.pi_with(traced(&clean, &[]), "a", "own").unattended().cwd("--done topic");
    let trace = std::fs::read_to_string(clean.0.path("trace")).unwrap();
    let call = trace.lines().find(|line| line.contains("node_modules/x")).unwrap().split('(').next().unwrap();
    let mut calls = trace.lines().filter(|line| line.starts_with(&format!("{call}(")));
    let injection =
        format!("inject={call}:error=EIO:when={}", calls.position(|line| line.contains("node_modules/x")).unwrap() + 1);

    let said = repo.pi_with(traced(&repo, &["-e", &injection]), "a", "own").unattended().cwd("--done topic");
    assert!(said.contains("could not be deleted") && said.contains(&cause), "{said}");
    let mut pi = repo.pi_in("a").unattended();
    assert_eq!((&*pi.cwd("--done a-next"), &*pi.told()), ("Removed the worktree /home/a-next.", ""));
}

/// Ends the task and deletes its branch. A git with the argument `word` runs `script` first, once the worktree is gone.
fn with_fault_at_git(repo: &Repo, word: &str, script: &str) -> String {
    let git = repo.sh("", "command -v git");
    let script =
        format!("#!/bin/sh\n[ -e ~/a-topic ] || case \" $* \" in *' {word} '*) {script};; esac\nexec {git} \"$@\"\n");
    std::fs::set_permissions(repo.0.write("bin/git", script), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut helper = repo.0.program(BINARY);
    helper.env("PATH", format!("{}:{}", repo.0.path("bin").display(), std::env::var("PATH").unwrap()));
    let mut pi = repo.pi_with(Helper::start(&repo.0, helper), "a", "own");
    pi.cwd(LINE);
    pi.choose("delete")
}

fn kill_at_git(repo: &Repo, word: &str) {
    assert_eq!(with_fault_at_git(repo, word, "kill -9 $PPID; exit 1"), "the helper died");
}

#[test]
fn a_branch_is_not_called_deleted_when_git_has_failed() {
    for word in ["rev-list", "update-ref"] {
        let repo = with_work();
        let said = with_fault_at_git(&repo, word, "echo broken >&2; exit 128");
        assert!(said.contains("The removal is not finished") && !said.contains("Deleted"), "{said}");
        assert_eq!(repo.branches(), "main topic");
        assert_says(repo.cwd("a", LINE), "Deleted the branch topic.");
    }
}

#[test]
fn a_kill_while_the_branch_is_deleted() {
    let repo = with_work();
    kill_at_git(&repo, "--remove-section");
    assert_finishes(&repo, "between the branch and its settings");
    assert_eq!((repo.branches(), repo.sh("a", "grep topic .git/config || true")), ("main".into(), String::new()));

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
