//! What counts as a pull request, and that none of its code runs.

mod layouts;
mod refusals;

use std::fs;

use serde_json::{Value, json};

use super::with_remote;
use crate::support::World;

fn key(world: &World, dir: &str) -> String {
    world.path(dir).to_str().unwrap().trim_end_matches('/').to_owned()
}

fn saved(world: &World) -> Value {
    serde_json::from_slice(&fs::read(world.path(".pi/agent/trust.json")).unwrap()).unwrap()
}

/// What the helper tells pi about `dir`.
fn answer(world: &World, dir: &str) -> Value {
    world.helper().call("trust", json!({ "dir": world.path(dir), "canAsk": true })).unwrap()["trusted"].take()
}

#[test]
fn no_program_that_the_settings_name_runs_for_it_but_git_lfs() {
    let mut world = with_remote();
    // Each script notes that it ran outside the main checkout. The one called git-lfs stands in for the real one.
    let script = |name: &str| format!("#!/bin/sh\ntest -d .git || echo {name} >> ~/ran; cat\n");
    world.write("a/.filter.sh", script("filter"));
    world.write("a/hook.sh", "echo hook >> ~/ran");
    world.write("bin/git-lfs", script("lfs"));
    world.write("a/.gitattributes", "file filter=own\nodd filter=a=b\nlarge filter=lfs\n");
    world.prepare(
        "chmod +x bin/git-lfs; cd a; echo one | tee odd large; git add -A; git commit -m scripts
        git update-ref refs/pull/12/head HEAD; git clone . ../c; cd ../c
        for filter in own a=b; do for key in clean smudge; do git config filter.$filter.$key 'sh .filter.sh'; done; done
        git config filter.own.required true; git config filter.lfs.smudge 'git-lfs smudge -- %f'
        git config hook.mine.command 'test ! -f .git || sh hook.sh; true'
        for event in post-checkout post-index-change reference-transaction; do git config --add hook.mine.event $event; done",
    );
    world.env.push(("PATH", format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap())));
    let take_ran = |world: &World| {
        let ran = fs::read_to_string(world.path("ran")).unwrap_or_default();
        world.write("ran", "");
        std::collections::BTreeSet::from_iter(ran.lines().map(str::to_owned))
    };
    world.play("c> /cwd -w #12");
    world.prepare(
        "cd a; echo two | tee file odd; git commit -am more; git update-ref refs/pull/12/head HEAD; touch ../c-pr-12/*",
    );
    world.play(
        "c> /cwd -w #12
        echo edit > c-pr-12/odd
        c-pr-12> /cwd -w on-top --with-changes
        rm -r c-pr-12
        c> /cwd -w pr-12",
    );
    let content = ["c-pr-12/file", "c-on-top/odd"].map(|file| fs::read_to_string(world.path(file)).unwrap());
    assert_eq!(content, ["two\n", "edit\n"], "{}", world.transcript);
    assert_eq!(Vec::from_iter(take_ran(&world)), ["lfs"]);

    world.play("c> /cwd -w mine");
    let version = String::from_utf8(world.program("git").arg("version").output().unwrap().stdout).unwrap();
    let has_hooks_as_settings = version.split('.').nth(1).unwrap().parse::<u32>().unwrap() >= 54;
    let ran = take_ran(&world);
    assert_eq!((ran.contains("filter"), ran.contains("hook")), (true, has_hooks_as_settings));
}

#[test]
fn one_that_the_user_fetched_with_git_is_one_too() {
    const REFSPEC: &str = "config --add remote.origin.fetch '+refs/pull/*/head:refs/remotes/origin/pr/*'; git fetch";
    const TRACKED: &str = "config branch.x.remote origin; git config branch.x.merge refs/pull/12/head";
    let global = REFSPEC.replace("--add", "--global");
    let cases = [
        (REFSPEC, "c> /cwd -w origin/pr/12", "c-pr-12"),
        (&global, "c> /cwd -w pr/12", "c-pr-12"),
        (REFSPEC, "c> /cwd -w x --base origin/pr/12", "c-x"),
        (REFSPEC, "c> /cwd -w x --base origin/pr/12~0", "c-x"),
        (REFSPEC, "git -C c worktree add ../x pr/12", "x"),
        (REFSPEC, "git -C c worktree add ../x --no-track -b x origin/pr/12", "x"),
        (REFSPEC, "git -C c worktree add ../x origin/pr/12", "x"),
        ("fetch origin pull/12/head:x", "c> /cwd -w x", "c-x"),
        ("fetch origin '+refs/pull/*/head:refs/heads/pr/*'", "c> /cwd -w pr/12", "c-pr-12"),
        ("fetch origin pull/12/head", "c> /cwd -w x --base FETCH_HEAD", "c-x"),
        ("fetch origin pull/12/head; git branch x FETCH_HEAD", "c> /cwd -w x", "c-x"),
        (&format!("branch x; git {TRACKED}"), "c> /cwd -w x", "c-x"),
        ("fetch", "c> /cwd -w pull/12/head", "c-pr-12"),
    ];
    for (fetch, line, dir) in cases {
        let mut world = with_remote();
        world.prepare(&format!("git clone a c; cd c; git {fetch}"));
        world.write(".pi/agent/trust.json", json!({ key(&world, ""): true }).to_string());
        world.play(line).play("git -C c worktree add --detach ../own origin/theirs");
        let answers = [answer(&world, dir), answer(&world, "own"), answer(&world, "c")];
        assert_eq!(json!(answers), json!([false, null, null]), "{fetch}\n{}", world.transcript);
    }
}

#[test]
fn only_a_decision_for_this_very_worktree_counts() {
    let mut world = with_remote();
    world.prepare("git clone a c");
    let (tree, inner, other) = (key(&world, "c-pr-12"), key(&world, "c-pr-12/src"), key(&world, "c-pr-120"));
    let file = world.write(".pi/agent/trust.json", json!({ &tree: true, &inner: true, &other: true }).to_string());
    world.play("c> /cwd -w #12");
    assert_eq!(saved(&world), json!({ &tree: false, &other: true }));

    fs::write(&file, json!({ &tree: true }).to_string()).unwrap();
    world.play("c> /cwd -w #12");
    assert_eq!((saved(&world), answer(&world, "c-pr-12")), (json!({ &tree: true }), Value::Null));

    world.prepare("cd c; git worktree remove ../c-pr-12; git worktree add ../c-pr-12 pr-12");
    assert_eq!(answer(&world, "c-pr-12"), false);
}

#[test]
fn a_new_branch_at_a_trusted_head_takes_that_trust() {
    let mut world = with_remote();
    world.prepare("git clone a c");
    world.play("c> /cwd -w undecided");
    let decide = |world: &World, decisions: Value| drop(world.write(".pi/agent/trust.json", decisions.to_string()));
    let (home, main) = (key(&world, ""), key(&world, "c"));
    decide(&world, json!({ &main: true }));
    world.play(
        "c> /cwd -w same
        c-same> /cwd -w onward
        c> /cwd -w named --base main
        c> /cwd -w other --base origin/theirs
        c> /cwd -w theirs
        c-theirs> /cwd -w from-theirs",
    );
    let dirs = ["same", "onward", "named", "undecided", "other", "theirs", "from-theirs"];
    assert_eq!(
        json!(dirs.map(|name| answer(&world, &format!("c-{name}")))),
        json!([true, true, true, null, null, null, null])
    );
    assert_eq!(saved(&world), json!({ &main: true }));

    let cases = [
        (json!({}), Value::Null),
        (json!({ &home: true, &main: false }), json!(false)),
        (json!({ &home: false, &main: true }), Value::Null),
        (json!({ &main: true, key(&world, "c-same"): false }), Value::Null),
    ];
    for (decisions, expected) in cases {
        decide(&world, decisions.clone());
        assert_eq!(answer(&world, "c-same"), expected, "{decisions}");
    }
    world.prepare("mv c renamed; git -C renamed worktree repair");
    decide(&world, json!({ key(&world, "renamed"): true }));
    assert_eq!(answer(&world, "c-same"), true);
    world.write(".pi/agent/pi-cwd.json", r#"{ "trustWorktrees": false }"#);
    assert_eq!(answer(&world, "c-same"), Value::Null);
}
