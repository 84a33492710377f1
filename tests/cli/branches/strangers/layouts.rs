//! git's less common layouts: included settings, reftable, bare repositories, and aliases for a host.

use std::fs;

use super::with_remote;
use crate::support::World;

const REFSPEC: &str = "[remote \"origin\"]\nfetch = +refs/pull/*/head:refs/remotes/origin/pr/*\n";

/// git 2.45 brought it.
fn has_reftable(world: &World) -> bool {
    world.program("git").args(["init", "-q", "--ref-format=reftable", "probe"]).output().unwrap().status.success()
}

/// Whether the worktree for `branch` gets the `.env` of the checkout `c`.
fn gets_secret(world: &mut World, branch: &str) -> bool {
    world.write(".config/git/ignore", ".env\n.worktreeinclude\n");
    world.write("c/.env", "secret");
    world.write("c/.worktreeinclude", ".env");
    world.write(".pi/agent/pi-cwd.json", r#"{ "worktreeDir": "~/trees/{branch}" }"#);
    world.play(&format!("c> /cwd -w {branch}"));
    let tree = world.path("trees").join(branch.replace('/', "-"));
    assert!(tree.join("file").exists(), "{}", world.transcript);
    tree.join(".env").exists()
}

#[test]
fn a_refspec_counts_in_any_file_that_git_reads() {
    for (file, way) in [
        ("more", "git config --global include.path more"),
        ("more", "git config --global 'includeIf.gitdir:~/c/.path' more"),
        ("xdg/git/config", "ln -s ../../.config/git/ignore xdg/git/ignore"),
    ] {
        let mut world = with_remote();
        world.env.extend((file != "more").then(|| ("XDG_CONFIG_HOME", world.path("xdg").display().to_string())));
        world.prepare("git clone a c");
        world.write(file, REFSPEC);
        // Without FETCH_HEAD, only the settings tell.
        world.prepare(&format!("{way}; git -C c fetch; rm c/.git/FETCH_HEAD"));
        assert_eq!([gets_secret(&mut world, "pr/12"), gets_secret(&mut world, "theirs")], [false, true], "{way}");
    }
}

#[test]
fn a_fetched_branch_is_known_with_reftable_and_without_a_reflog() {
    const FETCH: &str = "git -C c fetch origin pull/12/head:x";
    for (layout, needs_reftable) in [
        (format!("git clone --ref-format=reftable a c; {FETCH}; git -C c fetch"), true),
        ("git clone --bare a r.git; cd r.git; git worktree add ../c; git fetch origin pull/12/head:x; git worktree remove ../c; git worktree add ../c main".into(), false),
        (format!("git clone a c; {FETCH}; git -C c reflog expire --expire=all --all"), false),
        ("git clone a c; cd c; git fetch origin pull/12/head; git checkout FETCH_HEAD; git switch -c x; git switch main".into(), false),
    ] {
        let mut world = with_remote();
        if needs_reftable && !has_reftable(&world) {
            continue;
        }
        world.prepare(&layout);
        assert_eq!([gets_secret(&mut world, "x"), gets_secret(&mut world, "theirs")], [false, true], "{layout}");
        // The next fetch takes the evidence away.
        world.prepare("cd c; git worktree remove ../trees/x; git fetch origin main");
        assert!(!gets_secret(&mut world, "x"), "{layout}");
    }
}

#[test]
fn a_branch_that_the_last_fetch_only_agrees_with_is_the_users() {
    let mut world = with_remote();
    world.prepare(
        "git -C a update-ref refs/pull/13/head theirs; git -C a update-ref refs/pull/14/head main; git clone a c; cd c
        git branch --no-track pushed origin/theirs; git branch merged; git reflog expire --expire=all --all
        git fetch origin pull/13/head pull/14/head",
    );
    assert!(gets_secret(&mut world, "pushed") && gets_secret(&mut world, "merged"));
}

#[test]
fn with_reftable_a_worktree_in_the_middle_of_something_is_not_ended() {
    for (start, command) in [("cherry-pick main", "cherry-pick"), ("revert --no-edit HEAD~", "revert")] {
        let mut world = with_remote();
        if !has_reftable(&world) {
            return;
        }
        world.prepare(&format!(
            "git clone --ref-format=reftable a c; cd c; git worktree add ../task; echo main > file; git commit -am main
            cd ../task; for text in two three; do echo $text > file; git commit -am $text; done
            git {start} && exit 1; git add file"
        ));
        world.play("c> /cwd --done task --with-changes");
        assert!(world.transcript.contains(&format!("a git {command} is unfinished")), "{}", world.transcript);
    }
}

#[test]
fn an_address_finds_the_remote_behind_an_ssh_alias() {
    let mut world = with_remote();
    // It knows two aliases, and serves `a` in place of connecting to anything.
    let ssh = r#"#!/bin/sh
        case "$*" in
            "-G -- git@work") echo user git; echo hostname ssh.example.com;;
            -G*) echo hostname example.org;;
            *) exec git upload-pack ~/a;;
        esac"#;
    world.write("bin/ssh", ssh);
    world.env.push(("PATH", format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap())));
    world.prepare(
        "chmod +x bin/ssh; git clone a c; cd c; git remote set-url origin git@play:own/app.git
        git remote add work git@work:own/app.git",
    );
    world.play("c> /cwd -w https://example.com/own/app/pull/12\nc> /cwd -w https://example.net/own/app/pull/12");
    assert!(fs::exists(world.path("c-pr-12-work/file")).unwrap(), "{}", world.transcript);
    assert!(world.transcript.contains("example.net/own/app is not a remote"), "{}", world.transcript);
}
