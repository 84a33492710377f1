//! `#12` and `origin/theirs` mean the code as it is now, unless something of the user's is in the way.

use insta::assert_snapshot;

use super::{subjects_for_ids, with_remote};
use crate::support::World;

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
fn an_update_that_fails_halfway_is_taken_back() {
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

/// The filter stands for a user who edits while git is at work, and for a full disk, which cuts `half` short.
#[test]
fn taking_an_update_back_spares_what_was_edited_meanwhile() {
    let mut world = reviewing();
    world.prepare("cd a; git switch theirs; echo one | tee edited gone half other; git add -A; git commit -m files; git switch main");
    world.play("c> /cwd -w origin/theirs");
    world.prepare(
        "cd a; git switch theirs; echo 'z filter=broken' > .gitattributes; echo two | tee added edited file half z
        rm gone; git add -A; git commit -m more; git switch main
        cd ../c; git config filter.broken.smudge 'echo mine | tee edited other; printf tw > half; false'
        git config filter.broken.clean cat; git config filter.broken.required true",
    );
    world.play("c> /cwd -w origin/theirs");
    world.transcript.clear();
    world.sh("cd c-theirs; git status --short; cat edited file gone half other");
    let seen = Vec::from_iter(world.transcript.lines().skip(1));
    assert_eq!(seen, [" M edited", " M other", "mine", "one", "one", "one", "mine"]);
}

#[test]
fn a_submodule_follows() {
    let mut world = with_remote();
    world.prepare(
        "git config --global protocol.file.allow always; cd b; git init; git commit --allow-empty -m old
        cd ../a; git submodule add ~/b lib; git commit -m lib; git update-ref refs/pull/12/head HEAD
        git clone --recurse-submodules . ../c",
    );
    world.play("c> /cwd -w #12");
    world.prepare(
        "git -C b commit --allow-empty -m new; cd a; git -C lib pull
        git commit -am newer; git update-ref refs/pull/12/head HEAD",
    );
    world.play("c> /cwd -w #12");
    world.transcript.clear();
    world.sh("git -C c-pr-12 status --short; git -C c-pr-12/lib log -1 --format=%s");
    assert_eq!(Vec::from_iter(world.transcript.lines().skip(1)), ["new"]);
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
