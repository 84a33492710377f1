//! `--abandon`, several tasks at once, and `--merged`.

use super::{REMOVED, Repo, assert_says};

/// The repository with a worktree from `/cwd -w` for each of `names`.
fn with_tasks(names: &[&str]) -> Repo {
    let repo = Repo::new();
    names.iter().for_each(|name| assert_says(repo.cwd("a", &format!("-w {name}")), "Moved to"));
    repo
}

fn collect_garbage(repo: &Repo) {
    repo.sh("a", "git reflog expire --expire=now --all; git gc -q --prune=now");
}

/// The command between backticks that has `part` in it.
fn command_in(said: &str, part: &str) -> String {
    let command = said.split('`').skip(1).step_by(2).find(|command| command.contains(part));
    command.unwrap_or_else(|| panic!("no {part} in {said}")).replace("/home", "$HOME")
}

#[test]
fn an_abandoned_task_comes_back_by_the_commands_in_the_notice() {
    let repo = with_tasks(&["fix"]);
    let state = "git log --format=%s | xargs; git status -s; git show :file; cat file new";
    let before = repo.sh(
        "a-fix",
        &format!("commit work 1; echo staged > file; git add file; echo 2 | tee file new > .env; {state}"),
    );
    let mut pi = repo.pi_in("a-fix");
    let refusal = pi.cwd("--done");
    assert!(refusal.contains("--with-changes") && refusal.contains("--abandon"), "{refusal}");
    assert_eq!(
        pi.cwd("--done --abandon"),
        "Remove the worktree /home/a-fix?\nThe changes and commits are kept until you delete them.\n\
        > Remove the worktree, and delete the branch\n> Remove the worktree, and keep the branch\n> Cancel"
    );
    assert_says(pi.choose("delete"), "Removed the worktree /home/a-fix.\nDeleted the branch fix.");
    let said = pi.told();
    assert_eq!((repo.branches(), repo.kept()), ("main topic".into(), ".env file new".into()));
    collect_garbage(&repo);
    repo.sh("a", &format!("{}; git worktree add -q ../again NAME", command_in(&said, "git branch")));
    assert_eq!(
        repo.sh("again", &format!("{}; {}; {state}", command_in(&said, "restore"), command_in(&said, "cp"))),
        before
    );
}

#[test]
fn all_of_a_stopped_rebase_and_of_a_detached_head_is_kept() {
    let repo = with_tasks(&["fix"]);
    repo.sh("a", "commit file ours");
    repo.sh(
        "a-fix",
        "git switch -qd; commit left behind; git switch -q fix; commit first one; commit file theirs; echo stashed > first
        ! git rebase --autostash main; echo only staged > extra; git add extra; rm extra",
    );
    assert_says(repo.pi_in("a").unattended().cwd("--done fix --abandon"), "Deleted the branch fix.");
    collect_garbage(&repo);
    let all = repo
        .sh("a", "git log -p -m --glob=refs/pi-cwd/kept; cat .git/pi-cwd-kept/*/files/file; ls .git/pi-cwd-kept/*/git");
    for part in ["+behind", "+theirs", "+stashed", "+only staged", "<<<<<<<", "rebase-merge"] {
        assert_says(&all, part);
    }
}

#[test]
fn abandoning_lifts_no_other_refusal_and_leaves_a_branch_that_is_not_ours() {
    let repo = Repo::starting_with("git init -q ../lib; (cd ../lib; commit lib 1); git submodule -q add ../lib lib");
    repo.sh(
        "a-topic",
        "commit work 1; git submodule -q update --init; cd lib; commit own 1; echo 2 > lib; git stash -q",
    );
    let mut pi = repo.pi_in("a").unattended();
    for (make, refusal, undo) in [
        ("git worktree lock .", "is locked", "git worktree unlock ."),
        ("git worktree add -q build/inner", "another worktree", "git worktree remove build/inner; git branch -D inner"),
        ("git -C lib worktree add -qd ~/far", "needs the repository", "git -C lib worktree remove ~/far"),
    ] {
        repo.sh("a-topic", make);
        assert_says(pi.cwd("--done topic --abandon"), refusal);
        repo.sh("a-topic", undo);
    }
    assert_says(pi.cwd("--done main --abandon"), "is the main checkout");
    assert_says(pi.cwd("--done --abandon topic"), REMOVED);
    assert_eq!((repo.branches(), repo.sh("a", "git for-each-ref refs/pi-cwd")), ("main topic".into(), String::new()));
    assert_eq!(repo.sh("a/.git/pi-cwd-kept", "cd */files/lib; git show HEAD:own stash:lib"), "1\n2");
}

#[test]
fn several_tasks_take_one_question_and_one_that_is_refused_does_not_stop_the_others() {
    let repo = with_tasks(&["one", "two", "busy", "late"]);
    repo.sh("", "touch a-busy/new; cd a-two; commit work 1");
    let mut pi = repo.pi_in("a-two");
    assert_eq!(
        pi.cwd("--done two one busy topic none one late"),
        "Remove these 4 worktrees?\n/home/a-late: The branch late has no commits of its own.\n\
        /home/a-one: The branch one has no commits of its own.\n/home/a-topic: The branch topic has no commits of its own.\n\
        /home/a-two: The branch two is not merged, so it stays: it is 1 ahead of main.\n\
        Left out: /home/a-busy has uncommitted changes: new\nLeft out: the branch none has no worktree\n\
        > Remove the worktrees, and delete late, one\n> Remove the worktrees, and keep the branches\n\
        > Remove the worktrees, and delete late, one, topic\n> Cancel"
    );
    repo.sh("a-late", "touch new");
    let said = pi.choose("delete late, one");
    assert!(said.starts_with("Moved to /home/a\n"), "{said}");
    assert_says(said, "Left out: nothing was removed: /home/a-late has uncommitted changes");
    assert_eq!(
        (repo.branches(), repo.sh("", "ls -d a-* | xargs")),
        ("busy late main topic two".into(), "a-busy a-late".into())
    );
    assert_says(pi.cwd("--done busy late"), "! no task was ended");
}

#[test]
fn merged_ends_only_the_merged_tasks_that_we_began() {
    let repo = with_tasks(&["fresh", "merged", "open", "squashed"]);
    let mut pi = repo.pi_in("a");
    assert_eq!(pi.cwd("--done --merged"), "No task that `/cwd -w` began is merged.");
    repo.sh("", "for name in merged open squashed topic; do (cd a-$name; commit $name 1); done");
    repo.sh("a", "git merge -q merged topic; git merge -q --squash squashed; git commit -qm all; git -C ../a-fresh merge -q main");
    assert_eq!(
        pi.cwd("--done --merged"),
        "Remove these 2 worktrees?\n/home/a-merged: The branch merged is merged into main.\n\
        /home/a-squashed: The branch squashed is merged into main.\n\
        > Remove the worktrees, and delete merged, squashed\n> Remove the worktrees, and keep the branches\n> Cancel"
    );
    pi.choose("delete");
    assert_eq!(
        (repo.branches(), repo.sh("", "ls -d a-* | xargs")),
        ("fresh main open topic".into(), "a-fresh a-open a-topic".into())
    );

    repo.sh("a", "git merge -q open");
    assert_eq!(pi.unattended().cwd("--done --merged"), "Removed the worktree /home/a-open.");
    assert_eq!(repo.branches(), "fresh main open topic");
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let repo = Repo::new();
    for line in [
        "--abandon",
        "-w x --merged",
        "--done topic --merged",
        "--done --abandon --merged",
        "--done --with-changes --abandon",
    ] {
        assert!(repo.cwd("a-topic", line).starts_with("! -"), "{line}");
    }
}
