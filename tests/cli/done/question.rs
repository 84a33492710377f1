//! The question, the move, and the second check.

use std::process::Stdio;

use serde_json::json;

use super::{REMOVED, Repo, assert_says};
use crate::support::{body, body_of, header_of};

#[test]
fn the_sessions_come_home_and_the_worktree_and_our_branch_go() {
    let repo = Repo::starting_with("mkdir src; touch src/code");
    let mut pi = repo.pi_in("a/src");
    pi.cwd("-w fix");
    let tip =
        repo.sh("a-fix", "commit src/code 1; mkdir only-here; git -C ../a merge -q fix; git rev-parse --short=10 HEAD");
    for (dir, id) in [("a-fix", "top"), ("a-fix/src", "below"), ("a-fix/only-here", "lost")] {
        repo.0.session(dir, id);
    }
    repo.0.write(".pi/agent/trust.json", json!({ repo.0.path("a-fix").to_str().unwrap(): true }).to_string());
    assert_eq!(
        pi.cwd("--done"),
        "Remove the worktree /home/a-fix?\nThe branch fix is merged into main.\n\
        > Remove the worktree, and delete the branch\n> Remove the worktree, and keep the branch\n> Cancel"
    );
    assert_eq!(
        pi.choose("delete"),
        format!(
            "Moved to /home/a/src\nMoved 3 closed sessions to /home/a.\nRemoved the worktree /home/a-fix.\n\
            Deleted the branch fix. To bring it back, run `git branch fix {tip}`."
        )
    );
    for (dir, id) in [("a", "top"), ("a/src", "below"), ("a", "lost"), ("a/src", "own")] {
        let file = repo.0.file(dir, id);
        assert_eq!((repo.0.files_of(id), body_of(&file)), (vec![file.clone()], body(id)));
        assert_eq!(header_of(&file)["cwd"], json!(repo.0.path(dir)));
    }
    assert_eq!(
        (repo.branches(), repo.sh("", "ls -A | xargs")),
        ("main topic".into(), ".gitconfig .pi a a-topic b".into())
    );
    assert_eq!(pi.told(), "");
    assert_eq!(repo.sh("a", "{ cat .git/config; ls .git .git/worktrees; } | grep -e fix -e ending || true"), "");
    assert!(!repo.sh("", "cat .pi/agent/trust.json").contains("/home/a\""), "trust has followed");
    assert!(!repo.0.run(&["undo"]).status.success() && repo.0.file("a", "top").exists());
}

#[test]
fn the_question_names_the_programs_and_hooks_that_depend_on_the_worktree() {
    let repo = Repo::new();
    repo.sh(
        "a/.git",
        "mkdir -p hooks; echo ~/a-topic/.venv/bin/python > hooks/pre-commit; ln -s ~/a-topic/file hooks/pre-push",
    );
    repo.sh("a/.git", "echo ~/a-topic-2/tool > hooks/post-merge");
    let mut server =
        repo.0.program("cat").current_dir(repo.0.mkdir("a-topic/build")).stdin(Stdio::piped()).spawn().unwrap();
    let mut pi = repo.pi_in("a");
    let said = pi.cwd("--done topic");
    assert_says(&said, &format!("\nStill running in /home/a-topic: cat (process {}).\n", server.id()));
    let hooks = "lead into /home/a-topic: /home/a/.git/hooks/pre-commit, /home/a/.git/hooks/pre-push.\n> Remove";
    assert_says(&said, hooks);
    assert_eq!(pi.choose("keep"), REMOVED);
    assert!(server.try_wait().unwrap().is_none());
    server.wait().unwrap();
}

#[test]
fn nothing_is_removed_if_work_has_appeared_since_the_question() {
    let repo = Repo::new();
    repo.sh("", "cd a-topic; commit work 1; git -C ../a merge -q topic");
    let mut pi = repo.pi_in("a");
    for (change, refusal, undo) in [
        ("touch new", "uncommitted changes: new", "rm new"),
        ("commit more 1", "branch has changed", "git -C ../a merge -q topic"),
        ("git -C ../a reset -q --hard HEAD~", "no longer merged", "git -C ../a merge -q topic"),
        ("git worktree lock .", "is locked", "git worktree unlock ."),
    ] {
        pi.cwd("--done topic");
        repo.sh("a-topic", change);
        let said = pi.choose("delete");
        assert!(said.starts_with("! nothing was removed") && said.contains(refusal), "{change}: {said}");
        assert_eq!((repo.branches(), repo.has("a-topic/work")), ("main topic".into(), true));
        repo.sh("a-topic", undo);
    }
    pi.cwd("--done topic");
    let other = repo.pi_with(repo.0.helper(), "a-topic", "other");
    assert_says(pi.choose("delete"), "! nothing was removed: /home/a-topic is in use");
    drop(other);
    assert_says(pi.choose("delete"), REMOVED);
}

#[test]
fn after_a_move_without_a_removal_the_same_command_finishes() {
    let repo = Repo::new();
    repo.sh("a-topic", "git switch -q --detach");
    // A closed session cannot move, because another has its name there.
    let (closed, rival) =
        (repo.0.session("a-topic", "closed"), repo.0.write(repo.0.file("a", "closed"), "not a session\n"));
    let mut pi = repo.pi_in("a-topic").unattended();
    assert_says(pi.cwd("--done"), "Moved to /home/a\n! nothing was removed: cannot move");
    assert!(closed.exists() && repo.has("a-topic/file"));
    std::fs::remove_file(rival).unwrap();
    assert_says(repo.pi_with(repo.0.helper(), "a", "other").cwd("--done"), "is the main checkout");
    assert_says(pi.cwd("--done"), REMOVED);
    assert_says(pi.cwd("--done"), "is the main checkout");
}

#[test]
fn sessions_that_are_kept_inside_the_worktree_come_out_first() {
    let repo = Repo::starting_with(r#"mkdir .pi; echo '{"sessionDir": "build/chats"}' > .pi/settings.json"#);
    let inside = |id: &str, dir: &str| {
        repo.0.write(
            format!("a-topic/build/chats/2026_{id}.jsonl"),
            crate::support::header(id, repo.0.path(dir)) + &body(id),
        )
    };
    inside("closed", "a-topic");
    inside("foreign", "b");
    repo.0.mkdir("a/build");
    let mut pi = repo.pi_in("a").unattended();
    let said = pi.cwd("--done topic");
    assert_says(&said, "2026_foreign.jsonl is kept inside the worktree");
    repo.sh("", &said.split('`').nth(1).unwrap().replace("/home", "$HOME"));
    assert_says(pi.cwd("--done topic"), REMOVED);
    assert_eq!(repo.0.files_of("closed"), [repo.0.path("a/build/chats/2026_closed.jsonl")]);
}

#[test]
fn in_a_bare_repository_the_sessions_go_to_the_default_branch() {
    let repo = Repo::new();
    repo.sh("", "git clone -q --bare a api.git; git -C api.git worktree add -q ../api-topic topic");
    assert_says(repo.cwd("api-topic", "--done"), "hint: run `/cwd -w main`, and then");
    assert_says(repo.cwd("api-topic", "-w main"), "Moved to /home/api-main");
    assert_says(repo.cwd("api-main", "--done"), "! /home/api-main is the default branch's checkout");
    repo.sh("api-topic", "commit work 1; git push -q origin topic:pushed; git -C ../a merge -q pushed");
    let mut pi = repo.pi_in("api-topic");
    assert_says(pi.cwd("--done"), "The branch topic is merged into origin/main.");
    assert_says(
        pi.choose("delete"),
        "Moved to /home/api-main\nRemoved the worktree /home/api-topic.\nDeleted the branch topic.",
    );
}

#[test]
fn leaving_a_merged_worktree_names_the_command() {
    let repo = Repo::new();
    let notice = |target: &str| repo.cwd("a-topic", target).lines().skip(1).collect::<String>();
    let merged = "The branch topic is merged into main. To remove its worktree, run `/cwd --done topic`.";
    repo.sh("a-topic", "commit dropped 1; git reset -q --hard main");
    assert_eq!(notice("../a"), "");
    repo.sh("a-topic", "commit work 1; commit work 2; mkdir inside");
    assert_eq!(notice("../a"), "");
    repo.sh("a", "git merge -q --squash topic; git commit -qm squashed");
    assert_eq!([notice("../a"), notice("inside")], [merged, ""]);
    assert_eq!(notice("../b"), merged.replace("run", "go back and run"));
    repo.sh("a", "git reset -q --hard HEAD~; commit other 1; git -C ../a-topic rebase -q main; git merge -q topic");
    assert_eq!(notice("../a"), merged);
    repo.sh("a-topic", "touch new");
    assert_eq!(notice("../a"), "");
}

#[test]
fn a_repository_that_keeps_its_refs_in_tables() {
    let repo = Repo::new();
    // git has them from version 2.45. An older one ignores the variable.
    repo.sh("b", "GIT_DEFAULT_REF_FORMAT=reftable git init -q; commit file 1; git worktree add -q ../b-fix -b fix");
    repo.sh(
        "b-fix",
        "commit work 1; git -C ../b merge -q fix; git switch -q --detach; commit left 1; git switch -q fix",
    );
    assert_says(repo.cwd("b-fix", "--done"), "which is on no branch");
    repo.sh("b-fix", "git branch left HEAD@{1}");
    let mut pi = repo.pi_in("b-fix");
    assert_says(pi.cwd("../b"), "run `/cwd --done fix`");
    pi.cwd("--done fix");
    assert_says(pi.choose("delete"), "Deleted the branch fix.");
    assert_eq!(repo.sh("b", "git branch --format='%(refname:short)' | xargs"), "left main");
}

#[test]
fn a_session_in_a_submodule_ends_the_worktree_around_it_but_the_agent_cannot() {
    let repo = Repo::starting_with("git init -q ../lib; (cd ../lib; commit lib 1); git submodule -q add ../lib lib");
    let mut pi = repo.pi_in("a").unattended();
    pi.cwd("-w fix");
    pi.cwd("lib");
    assert_says(pi.decide(json!({ "line": { "text": "--done", "by": "agent", "keepCache": false } })), "! ");
    assert_eq!(pi.cwd("--done"), "Moved to /home/a/lib\nRemoved the worktree /home/a-fix.");
    assert_eq!(repo.sh("", "ls -A | xargs"), ".gitconfig .pi a a-topic b lib");
}
