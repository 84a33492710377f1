use super::Project;

/// The worktree `a-topic`, with one commit of its own.
fn with_work() -> Project {
    let project = Project::new(r"printf '.env\ntrees/\n' > .gitignore");
    project.sh(
        "a",
        "git worktree add -q -b topic ../a-topic; cd ../a-topic; echo 1 > work; git add .; git commit -qm work",
    );
    project
}

const MERGED: &str =
    "The branch topic is merged into main. To remove its worktree, run `git -C /home/a worktree remove /home/a-topic`";

#[test]
fn the_command_that_removes_a_merged_worktree_is_printed_and_works() {
    let project = with_work();
    assert_eq!(project.cwd("a-topic", "../a"), "");
    assert_eq!(project.cwd("a-topic", "-w stacked"), "");
    project.sh("a", "git commit -q --allow-empty -m more; git -C ../a-topic rebase -q main; git merge -q topic");
    assert_eq!(project.cwd("a-topic", "../b"), format!("{MERGED}."));
    project.sh("a-topic", "echo secret > .env; mkdir inside");
    assert_eq!(project.cwd("a-topic", "inside"), "");
    let said = project.cwd("a-topic", "../a");
    assert_eq!(said, format!("{MERGED}, which also deletes the ignored .env."));
    project.sh("", &said.split('`').nth(1).unwrap().replace("/home", "$HOME"));
    assert!(!project.0.path("a-topic").exists());
}

#[test]
fn nothing_is_said_if_something_could_be_lost_or_nothing_was_done() {
    let project = with_work();
    project.sh("a", "git worktree add -q -b idle ../a-idle; git merge -q topic; git -C ../a-idle merge -q main");
    assert_eq!(project.cwd("a-idle", "../a"), "");
    project.sh("a-idle", "git commit -q --allow-empty -m dropped; git reset -q --hard main");
    assert_eq!(project.cwd("a-idle", "../a"), "");
    for (change, undo) in [
        ("git config status.showUntrackedFiles no; touch new", "rm new"),
        ("git worktree lock .", "git worktree unlock ."),
        ("git worktree add -q trees/inner", "git worktree remove trees/inner"),
        ("git update-index --skip-worktree work", "git update-index --no-skip-worktree work"),
    ] {
        project.sh("a-topic", change);
        assert_eq!(project.cwd("a-topic", "../a"), "", "{change}");
        project.sh("a-topic", undo);
        assert!(project.cwd("a-topic", "../a").starts_with(MERGED), "{undo}");
    }
}

#[test]
fn in_a_bare_repository_a_merge_on_the_remote_counts_and_a_push_does_not() {
    let project = Project::new("");
    project.sh("", "git clone -q --bare a api.git; cd api.git; git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'");
    project.cwd("api.git", "-w topic");
    project.sh("api-topic", "git commit -q --allow-empty -m work; git push -q origin topic");
    assert_eq!(project.cwd("api-topic", "../b"), "");
    project.sh("api-topic", "git -C ../a merge -q topic; git fetch -q");
    assert_eq!(
        project.cwd("api-topic", "../b"),
        "The branch topic is merged into origin/main. To remove its worktree, run `git -C /home/api.git worktree remove /home/api-topic`."
    );
}
