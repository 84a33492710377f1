//! Nothing that is replaced is lost, whoever else writes meanwhile.

use super::super::{REMOVED, assert_says};
use super::{NOTEBOOK, Repo, STATUS};
use crate::support::{swept, until};

const DONE: &str = "--done topic --with-changes";
const KEPT: &str = "find .git/pi-cwd-kept -name notebook -exec cat {} +";

/// Runs `line` with `script` at each of its git calls in turn. `check` gets what was said.
fn at_each_git_call(start: impl Fn() -> Repo, line: &str, script: &str, check: impl Fn(&Repo, String)) {
    for nth in swept(1..) {
        let repo = start();
        let said = repo.pi_with(repo.0.helper_with_git_call(nth, script), "a", "own").unattended().cwd(line);
        if !repo.has("met") {
            return assert!(nth > 15, "{said}");
        }
        check(&repo, format!("at call {nth}: {said}"));
    }
}

fn with_changes_in(dir: &str) -> Repo {
    let repo = Repo::new();
    repo.sh(dir, "echo late >> file; git add file; echo 1 > new");
    repo
}

#[test]
fn a_file_that_is_saved_during_the_copy_stays() {
    let save = "echo saved >> ~/a/file";
    at_each_git_call(
        || with_changes_in("a-topic"),
        DONE,
        save,
        |repo, said| {
            assert_eq!(repo.sh("a", "tail -1 file"), "saved", "{said}");
            assert!(repo.sh("", "cat a/file a-topic/file || true").contains("late"), "{said}");
        },
    );
}

#[test]
fn a_file_that_is_saved_during_the_move_stays() {
    let save = "echo saved >> ~/a/file";
    at_each_git_call(
        || with_changes_in("a"),
        "-w topic --move-changes",
        save,
        |repo, said| {
            assert!(repo.sh("", "cat a/file a-topic/file").contains("saved"), "{said}");
            assert_eq!(said.contains("in the stash"), !repo.sh("a", "git stash list").is_empty(), "{said}");
        },
    );
}

#[test]
fn of_two_tasks_that_end_at_once_with_the_same_file_one_stays() {
    let repo = Repo::new();
    repo.sh("a", "git worktree add -qb other ../a-other");
    // The first waits in the middle of its copy, until the second has been asked about.
    let wait =
        "if [ -e ~/a/.pi-cwd-draft-* ]; then touch ~/copying; until [ -e ~/go ]; do sleep 0.01; done; fi; rmdir ~/met";
    repo.sh("a", "seq 0 20 > file; git commit -qam main; seq 21 > ../a-topic/file; seq 22 > ../a-other/file");
    let mut second = repo.pi_with(repo.0.helper(), "a", "second");
    second.cwd("--done other --with-changes");
    std::thread::scope(|scope| {
        let first =
            scope.spawn(|| repo.pi_with(repo.0.helper_with_git_call(1, wait), "a", "own").unattended().cwd(DONE));
        until(|| repo.has("copying").then_some(()).ok_or("nothing is copied".into()));
        let second = scope.spawn(|| second.choose("keep"));
        repo.0.write("go", "");
        assert_says(first.join().unwrap(), REMOVED);
        assert_says(second.join().unwrap(), "they would replace file in /home/a");
    });
    assert_eq!(repo.sh("", "cat a/file a-other/file"), repo.sh("", "seq 0 21; seq 22"));
}

#[test]
fn what_a_filter_hides_in_the_target_is_kept() {
    let repo = Repo::starting_with(NOTEBOOK);
    repo.sh("", "echo output 1 >> a/notebook; git -C a add notebook; echo edit >> a-topic/notebook");
    assert_says(repo.cwd("a-topic", "-w main --with-changes"), "/home/a/.git/pi-cwd-kept/");
    assert_eq!(repo.sh("a", &format!("tail -1 notebook; {KEPT} | tail -1")), "edit\noutput 1");
}

#[test]
fn what_a_filter_hides_in_a_file_that_is_merged_is_kept() {
    for (from, to, line) in [("a-topic", "a", DONE), ("a", "a-topic", "-w topic --move-changes")] {
        let repo = Repo::starting_with(NOTEBOOK);
        repo.sh(to, "seq 0 9 > notebook; git commit -qam top");
        repo.sh(from, "printf 'edit\\noutput 1\\n' >> notebook");
        assert_says(repo.pi_in("a").unattended().cwd(line), "/home/a/.git/pi-cwd-kept/");
        assert_eq!(repo.sh(to, "cat notebook"), repo.sh("", "seq 0 9; echo edit"));
        assert_eq!(repo.sh("a", &format!("{KEPT} | tail -1")), "output 1");
    }
}

#[test]
fn a_damaged_repository_outlasts_the_move() {
    let repo = Repo::new();
    repo.sh("a", "git init -q vendor/lib; cd vendor/lib; commit code 1; rm .git/HEAD");
    assert_says(repo.cwd("a", "-w topic --move-changes"), "/home/a is clean now");
    assert_eq!(repo.sh("a/vendor/lib", "echo ref: refs/heads/main > .git/HEAD; git show HEAD:code"), "1");
}

#[test]
fn a_move_that_is_stopped_leaves_no_stash() {
    let repo = with_changes_in("a");
    let before = repo.sh("a", STATUS);
    let refuse = "case $* in *read-tree*) touch ~/a/.git/index.lock;; *) rmdir ~/met;; esac";
    let said = repo.pi_with(repo.0.helper_with_git_call(1, refuse), "a", "own").cwd("-w topic --move-changes");
    assert_says(said, "Your changes also stay in /home/a: a git command is at work");
    assert_eq!(repo.sh("a", &format!("git stash list; {STATUS}")), before);
}

/// On a disk that ignores case and Unicode form, each pair is one name.
#[test]
fn a_rename_that_changes_only_the_spelling() {
    let files = "mkdir Src; for name in button.tsx edited Src/in caf\u{e9} thing; do echo $name > $name; done";
    let renames = "git mv button.tsx Button.tsx; git mv edited Edited; echo more >> Edited; git mv Src x; git mv x src
        git mv caf\u{e9} x; git mv x CAFE\u{301}; git rm -q thing; mkdir Thing; echo 1 > Thing/in";
    let look = format!("{STATUS}; find . -name .git -prune -o -type f -print -exec cat {{}} + | sort");
    for (from, line, to) in [
        ("a", "-w new --with-changes", "a-new"),
        ("a", "-w topic --move-changes", "a-topic"),
        ("a-topic", "--done --with-changes", "a"),
    ] {
        let repo = Repo::starting_with(files);
        let clean = repo.sh("a", &look);
        repo.sh(from, renames);
        let renamed = repo.sh(from, &look);
        let said = repo.pi_in(from).unattended().cwd(line);
        assert_eq!(repo.sh(to, &look), renamed, "{line}: {said}");
        assert_eq!(repo.has("a-topic"), to != "a", "{line}: {said}");
        assert_eq!(repo.sh("a", &look) == clean, to == "a-topic", "{line}: {said}");
        assert!(repo.kept().is_empty(), "{line}: {said}");
    }
}

/// Whatever the first try says is true, and the same command then leaves the source clean.
#[cfg(target_os = "linux")]
#[test]
fn a_crash_or_a_refusal_at_every_rename_of_a_move() {
    use crate::support::{BINARY, helper::Helper};

    const MOVE: &str = "-w topic --move-changes";
    for (call, fault) in
        ["?rename,?renameat", "renameat2"].iter().flat_map(|call| [(call, "signal=KILL"), (call, "error=ENOSPC")])
    {
        for nth in swept(1..) {
            let repo = with_changes_in("a");
            let before = repo.sh("a", STATUS);
            let mut pi = repo.pi_in("a");
            pi.cwd("-w topic --with-changes");
            drop(pi);
            let mut strace = repo.0.program("strace");
            strace.args(["-o", "trace", "-e", &format!("inject={call}:{fault}:when={nth}"), BINARY]);
            let stash = serde_json::json!({ "stash": { "source": repo.0.path("a") } });
            let said = repo.pi_with(Helper::start(&repo.0, strace), "a-topic", "own").decide(stash);
            if !crate::crash::has_struck(&repo.0) {
                assert!(nth > 1, "{call} did not strike");
                break;
            }
            if said.contains("also stay") {
                assert_eq!(repo.sh("a", &format!("git stash list; {STATUS}")), before, "{fault} {nth}: {said}");
            }
            let again = repo.cwd("a", MOVE);
            let state = repo.sh("a", &format!("{STATUS} --ignored; cd ../a-topic; {STATUS}"));
            assert_eq!(state, before, "{call} {fault} {nth}: {said}\n{again}");
        }
    }
}
