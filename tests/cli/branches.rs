//! Where a worktree's branch starts: `--base`, a remote's branch, a pull request.

mod start;
mod strangers;
mod updates;

use std::io::{Read, Write};
use std::net::TcpListener;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::World;

/// `a` serves as the remote. It has the branch `theirs`, and pull requests 12 and, in GitLab's way, 7.
fn with_remote() -> World {
    let world = World::with_repository();
    world.prepare(
        "cd a; git switch -c theirs; git commit --allow-empty -m theirs
        git switch --detach main; git commit --allow-empty -m twelve; git update-ref refs/pull/12/head HEAD
        git switch --detach main; git commit --allow-empty -m seven; git update-ref refs/merge-requests/7/head HEAD
        git switch main",
    );
    world
}

/// The transcript, with each commit of `c` named by its subject, since ids differ from run to run.
fn subjects_for_ids(world: &World) -> String {
    let list = "git -C c cat-file --batch-all-objects --batch-check | awk '$2 == \"commit\" { print $1 }' |
        git -C c log --no-walk --stdin --abbrev=10 --format='%h <%s>'";
    let commits = String::from_utf8(world.program("sh").args(["-c", list]).output().unwrap().stdout).unwrap();
    let commits = commits.lines().filter_map(|line| line.split_once(' '));
    commits.fold(world.transcript.clone(), |text, (id, subject)| text.replace(id, subject))
}

const ADVANCE_THEIRS: &str = "cd a; git switch theirs; git commit --allow-empty -m newer; git switch main";

#[test]
fn base_starts_a_new_branch_and_does_not_track() {
    let mut world = with_remote();
    world.prepare("git clone a c; cd c; git tag -am one v1; git config branch.autoSetupMerge always; git init ../b");
    world.play(
        "c> /cwd -w one --base origin/theirs
        c> /cwd --base v1 -w two
        c-one> /cwd -w three --base HEAD~1
        git -C c for-each-ref --format='%(refname:short): %(subject) [%(upstream)]' refs/heads
        c> /cwd -w one --base main
        c> /cwd -w theirs --base main
        c> /cwd -w origin/theirs --base main
        c> /cwd -w four --base nowhere
        c> /cwd -w four --base '--all'
        c> /cwd -w four --base HEAD:file
        c> /cwd -w four --base
        c> /cwd --base main
        c> /cwd ../b --with-changes
        b> /cwd -w four
        git -C c branch --list four; ls",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn it_starts_from_what_was_meant() {
    let mut world = with_remote();
    world.prepare(
        "git -C a tag v1 theirs; git clone a c; git clone --single-branch a single; git -C a commit --allow-empty -m newer
        git -C a branch late; git clone a fork; git -C c remote add fork ../fork; git -C fork branch theirs; git -C c fetch fork",
    );
    world.play(
        "c> /cwd -w fresh --base origin/main
        c> /cwd -w later --base origin/late~1
        c> /cwd -w none --base origin/none
        c> /cwd -w v1
        c> /cwd -w theirs
        git -C c config checkout.defaultRemote fork; git -C c config branch.autoSetupRebase always
        c> /cwd -w theirs
        git -C c config branch.theirs.rebase; git -C c switch -q --detach
        c> /cwd -w loose
        git -C c for-each-ref --format='%(refname:short): %(subject) [%(upstream)]' refs/heads
        single> /cwd -w theirs
        single> /cwd -w late --base main
        single> /cwd -w mine
        mv a away
        single> /cwd -w offline
        c> /cwd -w stale --base origin/HEAD",
    );
    assert_snapshot!(subjects_for_ids(&world));
}

#[test]
fn a_pull_request_by_its_address() {
    let mut world = with_remote();
    // git takes each address for a repository on this disk.
    world.prepare(
        r#"git clone a c; git clone --mirror a fork.git; git -C fork.git update-ref refs/pull/12/head theirs; cd c
        git remote set-url origin git@example.com:own/app.git; git config url."$HOME/a".insteadOf git@example.com:own/app.git
        git remote add other https://example.com/fork/app; git config url."$HOME/fork.git".insteadOf https://example.com/fork/app"#,
    );
    world.play(
        "c> /cwd -w https://example.com/fork/app/pull/12
        c> /cwd -w https://example.com/own/app/pull/12/files#diff-1
        c> /cwd -w #12
        c> /cwd -w https://example.com/own/app/-/merge_requests/7
        for dir in c-pr-12-other c-pr-12 c-pr-7; do git -C $dir log -1 --format=%s; done
        c> /cwd -w https://example.com/else/app/pull/12
        c> /cwd -w https://example.com/own/app/issues/12",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn a_remote_branch_is_fetched_and_tracked_however_the_clone_was_made() {
    for how in ["", "--single-branch", "--depth=1", "--bare", "--bare --single-branch", "--origin=my/fork"] {
        let (mut world, remote) = (with_remote(), if how.contains("fork") { "my/fork" } else { "origin" });
        world.prepare(&format!("git clone {how} file://$HOME/a c; git -C a branch later theirs"));
        world.play(&format!("c> /cwd -w {remote}/later"));
        world.prepare("cd a; git switch later; git commit --allow-empty -m newer; git switch main");
        world.transcript.clear();
        world.play(
            "cd c-later; git rev-parse --abbrev-ref @{upstream}; git pull -q; git log -1 --format=%s
            git -C a branch -qD later; git -C c fetch -q",
        );
        let printed: Vec<_> = world.transcript.lines().filter(|line| !line.starts_with('$')).collect();
        assert_eq!(printed, [&format!("{remote}/later"), "newer"], "{how}");
    }
}

#[test]
fn a_local_branch_catches_up_only_if_named_by_its_remote() {
    let mut world = with_remote();
    world.prepare("git clone a c; git -C c branch theirs origin/theirs; git -C c branch origin/odd");
    world.prepare("git clone --mirror a mirror.git; git clone --bare a bare.git");
    world.prepare(ADVANCE_THEIRS);
    world.play(
        "git -C c fetch -q
        c> /cwd -w theirs
        c> /cwd -w origin/theirs
        mirror.git> /cwd -w origin/theirs
        bare.git> /cwd -w origin/theirs
        for dir in c mirror bare; do git -C $dir-theirs log -1 --format=%s; done
        git -C bare-theirs rev-parse --abbrev-ref @{upstream}
        c> /cwd -w origin/odd",
    );
    assert_snapshot!(subjects_for_ids(&world));
}

#[test]
fn without_the_remote_the_copy_is_used() {
    let mut world = with_remote();
    world.prepare("git -C a branch deleted; git clone a c; git -C a branch -D deleted");
    world.play(
        "c> /cwd -w origin/nothing
        c> /cwd -w #99
        c> /cwd -w origin/deleted
        mv a away
        c> /cwd -w origin/theirs
        c> /cwd -w origin/nothing
        c> /cwd -w #12
        away> /cwd -w #12
        away> /cwd -w origin/new
        git -C c for-each-ref --format='%(refname)' refs/heads",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn a_pull_request_runs_no_hook_now_or_later() {
    let mut world = with_remote();
    world.prepare(
        r#"git clone a c; cd c/.git/hooks
        printf '#!/bin/sh\nbasename "$PWD" >> ~/hooked\n' > post-checkout; chmod +x post-checkout
        printf '#!/bin/sh\ngrep -e pr- -e pull/ >> ~/hooked; true\n' > reference-transaction; chmod +x reference-transaction"#,
    );
    world.play(
        "c> /cwd -w #12
        c> /cwd -w #7
        git -C c-pr-12 log -1 --format=%s; git -C c-pr-7 log -1 --format=%s
        cd a; git update-ref refs/pull/12/head $(git commit-tree -p refs/pull/12/head -m more main^{tree})
        c> /cwd -w #12
        c-pr-12> /cwd -w on-top
        c> /cwd -w based --base pr-7
        cd c; git worktree remove ../c-pr-7; git -c core.hooksPath=/dev/null branch -m pr-7 renamed
        c> /cwd -w renamed
        c-pr-12> /cwd -w mine --base main
        c-pr-12> /cwd -w theirs
        cat hooked",
    );
    assert_snapshot!(subjects_for_ids(&world));

    world
        .prepare("git -C c-pr-12 switch --detach; git -C c worktree add -f ../by-hand pr-12; mkdir -p c-pr-12/deep/er");
    world.write(".pi/agent/pi-cwd.json", r#"{ "trustWorktrees": true }"#);
    let trust = |decisions: serde_json::Value, dirs: &[&str]| {
        world.write(".pi/agent/trust.json", decisions.to_string());
        let mut helper = world.helper();
        let answers = dirs.iter().map(|dir| helper.call("trust", json!({ "dir": world.path(dir), "canAsk": true })));
        json!(Vec::from_iter(answers.map(|answer| answer.unwrap()["trusted"].take())))
    };
    let key = |dir: &str| world.path(dir).to_str().unwrap().trim_end_matches('/').to_owned();
    let dirs = ["c-pr-12/deep/er", "by-hand", "c-on-top", "c-based", "c-renamed", "c-mine"];
    assert_eq!(
        trust(json!({ key(""): true, key("c"): true }), &dirs),
        json!([false, false, false, false, false, true])
    );
    assert_eq!(trust(json!({ key("c-pr-12"): true }), &dirs[..2]), json!([null, false]));
}

#[test]
fn git_does_not_wait_for_a_password() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]);
            let _ = client.write_all(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"x\"\r\n\r\n");
        }
    });
    let mut world = World::with_repository();
    world.prepare(&format!(
        r#"printf '#!/bin/sh\ntouch ~/asked\n' > ask; chmod +x ask
        cd a; git remote add origin http://{address}/x; git config core.askPass ~/ask"#
    ));
    world.play("a> /cwd -w origin/theirs");
    assert!(world.transcript.contains("terminal prompts disabled"), "{}", world.transcript);
    assert!(!world.path("asked").exists());
}

#[test]
fn names_that_differ_only_in_case() {
    let mut world = World::with_repository().on_mac_disk();
    world.prepare("git -C a branch trunk");
    world.play("a> /cwd -w Trunk \n git -C a branch; ls");
    assert_snapshot!(world.transcript);
}

#[test]
fn bare_repositories_of_every_kind() {
    let mut world = World::with_repository();
    world.prepare(
        "git clone --bare a strict.git; git clone --bare a sparse/.git; git -C sparse worktree add ../first main
        git -C sparse config extensions.worktreeConfig true; git -C sparse config --unset core.bare
        printf '[core]\\n\\tBare=yes ; moved here\\n' > sparse/.git/config.worktree
        git config --global safe.bareRepository explicit",
    );
    world.play(
        "strict.git> /cwd -w main
        strict.git> /cwd -w origin/main
        strict-main> /cwd -w topic
        sparse> /cwd -w main
        first> /cwd -w topic
        pi-cwd complete --cwd first --json | grep -o 'worktree: [a-z]*'",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn tab_offers_the_options_and_their_refs() {
    let world = with_remote();
    world.prepare("git clone a c; git -C c tag theta");
    let mut helper = world.helper();
    helper.open("s", &world.session("c", "s"), &world.path("c")).unwrap();
    let mut offers = |line: &str| {
        let answer = helper.call("complete", json!({ "seat": 1, "text": line, "history": "[]" })).unwrap();
        let mut values: Vec<_> =
            answer["items"].as_array().unwrap().iter().map(|item| item["value"].as_str().unwrap()).collect();
        values.sort();
        values.join("|")
    };
    assert_eq!(offers("-w x "), "--base |--keep-cache |--move-changes |--with-changes ");
    assert_eq!(offers("-w x --w"), "--with-changes ");
    assert_eq!(offers("-w x --base"), "--base ");
    assert_eq!(offers("--b"), "--base ");
    assert_eq!(offers("-w x --base "), "main|origin/main|origin/theirs|theta");
    assert_eq!(offers("-w x --base the"), "origin/theirs|theta");
    assert_eq!(offers("-w the"), "theirs");
    assert_eq!(offers("-w origin/t"), "origin/theirs");
}
