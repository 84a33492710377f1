//! Which branch may go.

use super::{Repo, assert_says};

const SQUASH: &str = "main merge -q --squash topic; main commit -qm squashed";
/// `main` runs git in the main checkout, and `edit LINE TEXT` commits a change of one line of `file`.
const FUNCTIONS: &str = r#"main() { git -C ../a "$@"; }
    edit() { sed "$1s/.*/$2/" file > ../new; cat ../new > file; git commit -qam "$1 $2"; }
    on_main() { (cd ../a; "$@"); }"#;

/// Runs each script in `a-topic`, with both branches at the first commit.
fn assert_may_go(may_go: bool, scripts: &[&str]) {
    let repo = Repo::new();
    repo.sh("a", "git tag first");
    let mut pi = repo.pi_in("a");
    for script in scripts {
        let script = script.replace("SQUASH", SQUASH);
        repo.sh("a-topic", &format!("{FUNCTIONS}\ngit reset -q --hard first; main reset -q --hard first; {script}"));
        let said = pi.cwd("--done topic");
        assert_says(&said, if may_go { "topic is merged into main" } else { "topic is not merged, so it stays" });
        assert_eq!(said.contains("delete the branch"), may_go, "{script}");
    }
}

#[test]
fn merges_rebases_and_squashes_count() {
    assert_may_go(
        true,
        &[
            "edit 1 a; on_main edit 20 z; main merge -q topic -m merged",
            "edit 1 a; edit 2 b; git mv .gitignore moved; chmod +x file; git commit -qam more; SQUASH",
            // The same file changes before the squash, and the same lines after it.
            "edit 1 a; edit 2 b; on_main edit 20 z; SQUASH; on_main edit 1 later",
            "edit 1 a; on_main edit 20 z; git merge -q main -m update; edit 2 b; SQUASH",
            "edit 1 a; commit new 1; edit 1 b; on_main edit 20 z; main cherry-pick first..topic; on_main edit 1 later",
            // The squash includes a reviewer's commit, to another file or to other lines.
            "edit 1 a; edit 2 b; git switch -qC review; commit typo 1; git switch -q topic; main merge -q --squash review; main commit -qm squashed",
            "edit 1 a; edit 2 b; git switch -qC review; edit 20 z; git switch -q topic; main merge -q --squash review; main commit -qm squashed",
            // One change was there already.
            "commit new 1; edit 1 a; on_main commit other 1; on_main commit new 1; SQUASH",
            r"commit binary '\0 1'; touch ':odd *name'; git add -A; commit binary '\0 2'; SQUASH",
            "for n in $(seq 120); do echo $n > file-$n; done; git add -A; git commit -qm many; edit 1 a; SQUASH",
            "main config log.follow true; main config diff.renames copies; main config color.ui always; edit 1 a; edit 2 b; SQUASH",
        ],
    );
}

#[test]
fn anything_less_than_all_of_the_work_does_not() {
    assert_may_go(
        false,
        &[
            "edit 1 a",
            "edit 1 a; SQUASH; edit 1 '  a'",
            "edit 1 a; SQUASH; chmod +x file; git commit -qam mode",
            "edit 1 a; SQUASH; commit new 1",
            "edit 1 a; on_main edit 1 ' a'",
            // A part of what was squashed is taken back.
            "edit 1 a; edit 20 z; SQUASH; edit 20 20",
            "edit 1 a; commit new 1; SQUASH; git rm -q new; git commit -qm less",
            "edit 1 a; edit 20 z; git switch -qC review; commit typo 1; git switch -q topic; main merge -q --squash review; main commit -qm squashed; edit 20 20",
            // No net change.
            "edit 1 a; edit 1 1; on_main commit other 1",
            "git commit -q --allow-empty -m note; on_main commit other 1",
            // The same line, in another place.
            r"commit file 'x\nx\nx\nx\nx\nx'; main merge -q topic; edit 1 y; on_main edit 6 y",
            "edit 1 a; edit 20 z; on_main commit other 1; main cherry-pick topic~",
            // A merge with a change of its own.
            "edit 1 a; on_main commit other 1; git merge -q --no-commit main; commit own 1; main cherry-pick topic~",
        ],
    );
}

#[test]
fn the_remote_is_asked_first_and_done_without_if_it_does_not_answer() {
    let repo = Repo::new();
    repo.sh("", "git -C a branch -m main develop; git clone -q a clone; git -C clone worktree add -q ../fix");
    repo.sh("fix", "commit work 1; commit work 2; git push -q origin fix");
    assert_says(
        repo.cwd("fix", "--done"),
        "fix is not merged, so it stays: it is 2 ahead of develop.\n> Remove the worktree\n> Cancel",
    );
    repo.sh("a", "git merge -q --squash fix; git commit -qm squashed");
    assert_eq!(repo.cwd("fix", "../clone"), "Moved to /home/clone");
    assert_says(repo.cwd("fix", "--done"), "fix is merged into origin/develop.\n>");
    repo.sh("", "mv a away");
    assert_says(repo.cwd("fix", "--done"), "fix is merged into origin/develop.\nCould not fetch origin/develop.\n>");

    // What the main checkout happens to be on is not the default, and the default never goes.
    repo.sh("clone", "git switch -qc current; git worktree add -q ../develop develop; cd ../fix; commit work 3; git -C ../clone merge -q fix");
    assert_says(repo.cwd("fix", "--done"), "fix is not merged");
    assert_says(repo.cwd("develop", "--done"), "develop is a default branch, so it stays.");
}

/// `a` is the remote of `clone`, whose worktree `fix` has a commit that it has pushed.
fn with_pushed_task() -> Repo {
    let repo = Repo::new();
    repo.sh(
        "",
        "git clone -q a clone; git -C clone worktree add -q ../fix; cd fix; commit work 1; git push -q origin fix",
    );
    repo
}

#[test]
fn a_squash_counts_after_a_reviewer_has_rewritten_our_lines_on_the_remote() {
    let repo = with_pushed_task();
    repo.sh("a", "git switch -q fix; commit work better; git switch -q main");
    assert_says(repo.cwd("fix", "--done"), "fix is not merged");
    // The user has not seen the reviewer's commit, so a forced push must still stop at it.
    assert_says(repo.sh("fix", "git push --force-with-lease origin fix 2>&1 || true"), "stale info");
    repo.sh("a", "git merge -q --squash fix; git commit -qm squashed");
    assert_says(repo.cwd("fix", "--done"), "fix is merged into origin/main.");
    repo.sh("fix", "commit unpushed 1");
    assert_says(repo.cwd("fix", "--done"), "fix is not merged");
}

#[test]
fn the_remote_is_asked_which_branch_is_its_default() {
    for script in ["true", "git remote set-head origin -d"] {
        let repo = with_pushed_task();
        let origin_head = || repo.sh("clone", "git symbolic-ref -q refs/remotes/origin/HEAD || true");
        repo.sh("clone", script);
        let before = origin_head();
        repo.sh("a", "git branch -m main stable; git merge -q --squash fix; git commit -qm squashed");
        let mut pi = repo.pi_in("fix");
        assert_says(pi.cwd("--done"), "fix is merged into origin/stable.");
        assert_says(pi.choose("delete"), "Deleted the branch fix.");
        assert_eq!(origin_head(), before);
    }
}

#[test]
fn a_task_is_also_compared_with_the_branch_that_it_started_from() {
    let repo = Repo::new();
    repo.sh("", "cd a; git switch -qc develop; commit next 1; git switch -q main; git clone -q . ../clone");
    repo.sh("clone", "git switch -q develop");
    repo.cwd("clone", "-w fix");
    repo.cwd("clone", "-w other --base origin/develop");
    assert_says(repo.cwd("clone", "--done fix"), "fix has no commits of its own.");
    for task in ["fix", "other"] {
        repo.sh(&format!("clone-{task}"), &format!("commit {task} 1; git push -q origin {task}"));
        assert_says(
            repo.cwd("clone", &format!("--done {task}")),
            "is not merged, so it stays: it is 1 ahead of develop.",
        );
        repo.sh(
            "a",
            &format!(
                "git switch -q develop; git merge -q --squash {task}; git commit -qm squashed; git switch -q main"
            ),
        );
        assert_says(repo.cwd("clone", &format!("--done {task}")), "is merged into origin/develop.");
    }
}

#[test]
fn a_task_that_began_on_another_has_no_commits_when_that_one_is_squashed() {
    let repo = Repo::new();
    repo.sh("a-topic", "commit work 1");
    repo.cwd("a-topic", "-w next");
    repo.sh(
        "a",
        "git merge -q --squash topic; git commit -qm squashed; git worktree remove ../a-topic; git branch -qD topic",
    );
    assert_says(repo.cwd("a", "--done next"), "next has no commits of its own.");
}

#[test]
fn a_search_that_gives_up_does_not_say_that_the_branch_is_not_merged() {
    let repo = Repo::new();
    let import = r#"{ printf 'reset refs/heads/topic\nfrom refs/heads/main\n'; for n in $(seq 1001); do
        printf 'commit refs/heads/topic\ncommitter u <u@example.com> 1 +0000\ndata 0\nM 100644 inline work\ndata <<E\n%s\nE\n' $n
        done; } | git fast-import --quiet; git reset -q --hard"#;
    repo.sh("a-topic", import);
    repo.sh("a", "commit work other");
    let said = repo.cwd("a", "--done topic");
    assert_says(&said, "topic stays, as pi-cwd could not tell whether it is merged: it is over 1000 ahead of main.");
    assert!(!said.contains("delete the branch"), "{said}");
    repo.sh("a", "git reset -q --hard HEAD~; git merge -q --squash topic; git commit -qm squashed");
    assert_says(repo.cwd("a", "--done topic"), "topic is merged into main.");
}

#[test]
fn the_likeliest_commits_are_compared_first() {
    let mut repo = Repo::new();
    let others = |more: &str| format!(r#"for n in $(seq 20); do {more}; edit 20 "$n$(git rev-parse HEAD)"; done"#);
    let (before, after) = (others("true"), others("echo $n > other; git add other"));
    repo.sh("a-topic", &format!("{FUNCTIONS}\nedit 1 a; edit 2 b; cd ../a; {before}; {SQUASH}; {after}"));
    let trace = repo.0.path("trace");
    repo.0.env.push(("GIT_TRACE", trace.display().to_string()));
    assert_says(repo.cwd("a", "--done topic"), "topic is merged into main.");
    assert_eq!(std::fs::read_to_string(trace).unwrap().matches("built-in: git merge-file").count(), 1);
}

#[test]
fn a_branch_that_has_only_caught_up_is_not_called_merged() {
    let repo = Repo::new();
    repo.sh("a", "commit other 1; git -C ../a-topic merge -q main");
    let mut pi = repo.pi_in("a-topic");
    assert_says(pi.cwd("--done"), "The branch topic has no commits of its own.");
    assert_says(pi.choose("delete"), "Deleted the branch topic.");
}

#[test]
fn a_pull_request_may_go_until_it_has_a_commit_of_the_users() {
    let repo = Repo::new();
    repo.sh("a-topic", "commit work 1; git update-ref refs/pull/7/head HEAD; git clone -q ../a ../clone");
    let mut pi = repo.pi_in("clone");
    pi.cwd("-w #7");
    repo.sh("clone-pr-7", "commit review 1");
    assert_says(pi.cwd("--done"), "pr-7 is not merged, so it stays");
    repo.sh("clone-pr-7", "git reset -q --hard HEAD~");
    assert_says(
        pi.cwd("--done"),
        "its pull request has all its commits.\n> Remove the worktree, and delete the branch",
    );
    assert_says(pi.choose("delete"), "Deleted the branch pr-7.");
    assert_eq!(
        repo.sh(
            "clone",
            "{ git for-each-ref; cat .git/config ../.pi/agent/trust.json; } | grep -e pr-7 -e pi-cwd/ || true"
        ),
        ""
    );
}

#[test]
fn a_branch_that_another_worktree_holds_stays() {
    let repo = Repo::new();
    repo.sh("a", "git worktree add -q --force ../second topic");
    let mut pi = repo.pi_in("a-topic");
    pi.cwd("--done");
    assert_says(pi.choose("delete"), "The branch topic stays, as it is checked out in /home/second.");
    assert_eq!(repo.branches(), "main topic");
}
