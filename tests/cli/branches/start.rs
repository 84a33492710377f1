//! A new branch starts from what the next `git pull` would bring.

use insta::assert_snapshot;

use super::with_remote;
use crate::support::World;

/// `c` is a clone of `a`, whose `main` has two commits since.
fn behind_the_remote() -> World {
    let world = with_remote();
    world.prepare("git clone a c; cd a; git commit --allow-empty -m newer; git commit --allow-empty -m newest");
    world
}

const BRANCHES: &str = "git -C c for-each-ref --format='%(refname:short): %(subject) [%(upstream)]' refs/heads";

#[test]
fn it_starts_from_the_remote_unless_head_is_meant() {
    let mut world = behind_the_remote();
    world.play(&format!(
        "c> /cwd -w current
        c> /cwd -w asked --base HEAD
        c> /cwd -w copied --with-changes
        c> /cwd -w moved --move-changes
        c-asked> /cwd -w untracked
        git -C c commit -q --allow-empty -m unpushed
        c> /cwd -w ahead
        {BRANCHES}"
    ));
    assert_snapshot!(world.transcript);
}

#[test]
fn only_origin_and_upstream_are_followed() {
    let mut world = behind_the_remote();
    world.play(
        "git -C c remote rename origin colleague 2>/dev/null
        c> /cwd -w one
        git -C c remote rename colleague upstream 2>/dev/null
        c> /cwd -w two",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn without_an_answer_it_takes_the_newest_that_is_here() {
    let mut world = behind_the_remote();
    world.play(
        "mv a away
        c> /cwd -w one
        git -C c fetch -q ../away main:refs/remotes/origin/main
        c> /cwd -w two",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn a_branch_from_a_pull_request_starts_at_its_head_and_stays_a_strangers() {
    let mut world = behind_the_remote();
    world.play("c> /cwd -w #12");
    world.prepare(
        "git -C a update-ref refs/heads/main $(git -C a commit-tree -p refs/pull/12/head -m later main^{tree})
        git -C c fetch; git -C c branch -u origin/main pr-12",
    );
    world.play(&format!("c-pr-12> /cwd -w fix \n {BRANCHES} \n git -C c config branch.fix.piCwdPullRequest"));
    assert_snapshot!(world.transcript);
}
