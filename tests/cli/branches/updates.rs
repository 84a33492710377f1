//! `#12` and `origin/theirs` mean the code as it is now, unless something of the user's is in the way.

use std::process::Command;

use insta::assert_snapshot;
use serde_json::json;

use super::{subjects_for_ids, with_remote};
use crate::support::World;
use crate::support::helper::{Helper, pi_state, user_line};
use crate::support::{has_full_sweeps, swept};

/// `c` is a clone with a worktree for pull request 12. `push START NAME` has the pull request be START and one more
/// commit, which adds the file NAME.
fn reviewing() -> World {
    let mut world = with_remote();
    world.write(
        "push",
        r#"cd ~/a; git switch -q --detach "$1"; mkdir -p "$(dirname "$2")"; echo theirs > "$2"
        git add -f "$2"; git commit -qm "$2"; git update-ref "${3:-refs/pull/12/head}" HEAD; git switch -q main"#,
    );
    world.prepare("git clone a c");
    world.play("c> /cwd -w #12");
    world.transcript.clear();
    world
}

#[test]
fn a_pull_request_is_followed_through_a_forced_push() {
    // With the newer protocol, the `git pull` of 2.34 does not find a ref that is no branch.
    let mut world = reviewing();
    world.play(
        "sh push pull/12/head second
        c> /cwd -w pr-12
        c> /cwd -w #12
        sh push main rewritten
        c> /cwd -w #12
        ls c-pr-12; git -C c-pr-12 status --short --branch
        c> /cwd -w #12
        sh push pull/12/head pulled; git -C c-pr-12 -c protocol.version=0 pull -q; sh push main again
        c> /cwd -w #12
        git -C c worktree remove ../c-pr-12; sh push main removed
        c> /cwd -w #12
        rm -r c-pr-12; sh push main deleted
        c> /cwd -w #12
        ls c-pr-12; git -C c-pr-12 status --short --branch",
    );
    assert_snapshot!(subjects_for_ids(&world));
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let mut world = reviewing();
    world.prepare("echo 'secret\nbuild\ncache/' > c/.git/info/exclude; sh push main forced");
    world.play(
        "echo mine > c-pr-12/file
        c> /cwd -w #12
        git -C c-pr-12 update-index --assume-unchanged file
        c> /cwd -w #12
        cd c-pr-12; cat file; git update-index --no-assume-unchanged file; git checkout -q file; git bisect start >/dev/null
        c> /cwd -w #12
        cd c-pr-12; git bisect reset >/dev/null 2>&1; echo mine > secret; sh ../push main secret
        c> /cwd -w #12
        mkdir c-pr-12/cache; echo mine > c-pr-12/cache/data; sh push main cache
        c> /cwd -w #12
        echo mine > c-pr-12/build; sh push main build/output
        c> /cwd -w #12
        sh push main cache/other
        c> /cwd -w #12
        cd c-pr-12; cat secret build cache/data; git commit -q --allow-empty -m own
        c> /cwd -w #12
        git -C c-pr-12 push -q origin HEAD:refs/pull/12/head; git -C c-pr-12 fetch -q origin pull/12/head:refs/pi-cwd/pull/12
        sh push main pushed-away
        c> /cwd -w #12
        git -C c-pr-12 log -1 --format=%s",
    );
    assert_snapshot!(subjects_for_ids(&world));
}

#[test]
fn a_link_to_a_shared_node_modules_stops_no_update_and_nothing_is_written_through_it() {
    let mut world = reviewing();
    world.prepare("mkdir c/node_modules; ln -s ../c/node_modules c-pr-12/; sh push pull/12/head second");
    world.play("c> /cwd -w #12");
    assert!(world.path("c-pr-12/second").exists(), "{}", world.transcript);
    world.prepare("sh push pull/12/head node_modules/planted");
    world.play("c> /cwd -w #12");
    assert!(world.transcript.contains("It was not updated, because that would overwrite"), "{}", world.transcript);
    assert!(world.path("c-pr-12/node_modules").is_symlink() && !world.path("c/node_modules/planted").exists());
}

#[test]
fn a_remotes_branch_is_only_fast_forwarded_and_never_in_the_main_checkout() {
    let mut world = reviewing();
    world.play(
        "c> /cwd -w origin/theirs
        sh push theirs second refs/heads/theirs
        c> /cwd -w origin/theirs
        sh push main rewritten refs/heads/theirs
        c> /cwd -w origin/theirs
        c> /cwd -w theirs
        git -C a commit -q --allow-empty -m newer
        c-theirs> /cwd -w origin/main
        git -C c log -1 --format=%s; git -C c-theirs log -1 --format=%s",
    );
    assert_snapshot!(subjects_for_ids(&world));
}

#[test]
fn an_update_that_git_fails_to_write_changes_nothing() {
    let mut world = reviewing();
    world.play("c> /cwd -w origin/theirs");
    world.prepare(
        "cd a; git switch theirs; echo 'z filter=broken' > .gitattributes; echo two | tee file added z
        git add -A; git commit -m more; git switch main
        cd ../c; git config filter.broken.smudge false; git config filter.broken.clean cat; git config filter.broken.required true",
    );
    world.transcript.clear();
    world.play("c> /cwd -w origin/theirs");
    assert!(world.transcript.contains("smudge filter broken failed"), "{}", world.transcript);
    world.prepare(r#"cd c-theirs; test "$(git status --short; git log -1 --format=%s; ls; cat file)" = "$(printf 'theirs\nfile\none')""#);
    world.play("git -C c config filter.broken.smudge cat \n c> /cwd -w origin/theirs");
    assert_eq!(std::fs::read_to_string(world.path("c-theirs/z")).unwrap(), "two\n");
}

/// The filter stands for a user who saves files while git is at work.
#[test]
fn what_is_saved_during_an_update_stays() {
    let mut world = reviewing();
    world.prepare(
        "cd a; git switch theirs; echo one | tee edited gone other; git add -A; git commit -m files; git switch main",
    );
    world.play("c> /cwd -w origin/theirs");
    world.prepare(
        "cd a; git switch theirs; echo 'added filter=saving' > .gitattributes; echo two | tee added edited file
        rm gone; git add -A; git commit -m more; git switch main
        cd ../c; git config filter.saving.smudge 'cd ~/c-theirs; echo mine | tee edited > other; cat'",
    );
    world.play("c> /cwd -w origin/theirs");
    assert!(world.transcript.contains("not updated, because /home/c-theirs/edited has changed meanwhile"));
    assert_eq!(
        output(&mut world, "cd c-theirs; git status --short; cat edited file gone"),
        " M edited| M other|mine|one|one"
    );
}

/// The lines that `script` prints.
fn output(world: &mut World, script: &str) -> String {
    world.transcript.clear();
    Vec::from_iter(world.sh(script).transcript.lines().skip(1)).join("|")
}

#[test]
fn an_update_goes_by_the_new_attributes_and_keeps_what_a_filter_hides() {
    let mut world = reviewing();
    world.prepare(
        "cd a; git switch theirs; echo 'notebook filter=strip' > .gitattributes; echo 'tr a-z A-Z' > filter.sh; echo 1 > notebook
        git add -A; git commit -m files; cd ../c; git config filter.strip.clean 'sed /^output/d'
        git config filter.up.smudge 'sh filter.sh'; git config filter.up.clean 'tr A-Z a-z'",
    );
    world.play("c> /cwd -w origin/theirs");
    world.prepare(
        "cd a; echo 'added filter=up' >> .gitattributes; echo two | tee added > notebook; git add -A; git commit -m more
        cd ../c-theirs; echo output >> notebook; git add notebook",
    );
    world.play("c> /cwd -w origin/theirs");
    assert!(world.transcript.contains("/home/c/.git/pi-cwd-kept/"), "{}", world.transcript);
    let look = "cd c-theirs; git status --short; cat added notebook $(find ../c/.git/pi-cwd-kept -name notebook)";
    assert_eq!(output(&mut world, look), "TWO|two|1|output");
}

#[test]
fn a_sparse_worktree_stays_sparse_and_a_name_gets_its_new_spelling() {
    let mut world = reviewing();
    world.prepare(
        "git -C c-pr-12 sparse-checkout init --cone; cd a; git switch --detach pull/12/head; git mv file File
        mkdir out; echo 1 > out/new; git add out; git commit -m more; git update-ref refs/pull/12/head HEAD",
    );
    world.play("c> /cwd -w #12");
    let look = "cd c-pr-12; git status --short; ls | grep -ie file -e out; git ls-files -t out";
    assert_eq!(output(&mut world, look), "File|S out/new");
}

/// The pull request has the submodule `lib`, and `c-pr-12` has it checked out.
fn with_submodule() -> World {
    let mut world = with_remote();
    world.prepare(
        "git config --global protocol.file.allow always; cd b; git init; echo local > .gitignore; echo old > code; git add .
        git commit -m old; cd ../a; git submodule add ~/b lib; git commit -m lib; git update-ref refs/pull/12/head HEAD
        git clone --recurse-submodules . ../c",
    );
    world.play("c> /cwd -w #12");
    world
}

#[test]
fn the_ignored_files_of_a_submodule_that_becomes_a_file_are_kept() {
    let mut world = with_submodule();
    world.prepare(
        "echo mine > c-pr-12/lib/local; cd a; git rm lib; echo file > lib; git add lib
        git commit -m file; git update-ref refs/pull/12/head HEAD",
    );
    world.play("c> /cwd -w #12");
    let look = "cd c-pr-12; git status --short; cat lib $(find ../c/.git/pi-cwd-kept -name local)";
    assert_eq!(output(&mut world, look), "file|mine");
}

const NEWER: &str = "cd b; echo new > code; git commit -am new; cd ../a; git -C lib pull; echo two > file
    git commit -am newer; git update-ref refs/pull/12/head HEAD";
const LOOK: &str = "cd c-pr-12; git status --short --ignored; git log -1 --format=%s; cat file lib/code; git -C lib log -1 --format=%s";

/// `start` gives the binary with its nth fault, and `has_struck` says whether there was one.
fn an_update_is_finished_after(start: impl Fn(&World, usize) -> Command, has_struck: impl Fn(&World) -> bool) {
    let (mut world, mut was_told) = (with_submodule(), 0);
    world.prepare(&format!("({NEWER}); mkdir saved; cp -Rp c c-pr-12 saved"));
    for nth in swept(1..) {
        world.prepare("rm -rf c c-pr-12 calls met; cp -Rp saved/* .");
        let mut helper = Helper::start(&world, start(&world, nth));
        let call = json!({ "seat": 1, "request": user_line("-w #12"), "state": pi_state(false) });
        let opened = helper.open("s", &world.session("c", "s"), &world.path("c"));
        let _ = opened.and_then(|()| helper.answer("decide", call));
        drop(helper);
        if !has_struck(&world) {
            return assert!(
                nth > 1 && (was_told > 1 || !has_full_sweeps()),
                "{was_told} of {nth} faults left it stale"
            );
        }
        let was_stale = output(&mut world, LOOK) != "newer|two|new|new";
        let said = world.play("c> /cwd -w #12").transcript.clone();
        assert!(!said.contains("not updated") && (said.contains("Updated the branch") || !was_stale), "{nth}: {said}");
        assert_eq!(output(&mut world, LOOK), "newer|two|new|new", "{nth}: {said}");
        was_told += usize::from(was_stale);
    }
}

#[test]
fn a_crash_at_every_git_call_of_an_update() {
    let start = |world: &World, nth| world.binary_with_git_call(nth, "kill -9 $PPID; exit 1");
    an_update_is_finished_after(start, |world| world.path("met").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_crash_at_every_rename_of_an_update() {
    for call in ["?rename,?renameat", "renameat2"] {
        let start = |world: &World, nth| {
            let (mut strace, inject) = (world.program("strace"), format!("inject={call}:signal=KILL:when={nth}"));
            strace.args(["-o", "trace", "-e", &format!("trace={call}"), "-e", &inject, crate::support::BINARY]);
            strace
        };
        an_update_is_finished_after(start, crate::crash::has_struck);
    }
}

#[test]
fn a_submodule_follows() {
    let mut world = with_submodule();
    world.prepare(NEWER);
    world.play("c> /cwd -w #12");
    assert_eq!(output(&mut world, LOOK), "newer|two|new|new");
}

/// Release 0.3 fetched the pull request again, and left its branch behind with no ref to say where that came from.
#[test]
fn a_pull_request_of_an_earlier_release_is_updated() {
    let mut world = reviewing();
    world.prepare(
        "git -C a update-ref refs/pull/5/head refs/pull/12/head; cd c; git fetch origin pull/5/head:refs/pi-cwd/pull/5
        git config branch.pr-5.piCwdPullRequest 5; git branch --no-track pr-5 $(git rev-parse refs/pi-cwd/pull/5)
        git config branch.pr-5.remote origin; git config branch.pr-5.merge refs/pull/5/head
        git worktree add ../c-pr-5 pr-5; echo 5 > .git/worktrees/c-pr-5/pi-cwd-pull-request
        git worktree remove ../c-pr-12; git branch -D pr-12; git update-ref -d refs/pi-cwd/pull/12
        sh ../push main forced refs/pull/5/head; git fetch origin +pull/5/head:refs/pi-cwd/pull/5",
    );
    world.play("c> /cwd -w #5");
    assert!(world.path("c-pr-5/forced").exists(), "{}", world.transcript);
}
