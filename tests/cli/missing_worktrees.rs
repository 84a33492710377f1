//! A worktree that is not where git looks for it. Whatever became of it, its record is kept.

use insta::assert_snapshot;

use crate::support::World;

/// The worktree for `topic` is at `place`, and has a staged file.
fn with_worktree(place: &str) -> World {
    let world = World::with_repository();
    world.prepare(&format!("git -C a worktree add -b topic ~/{place}; cd {place}; echo new > staged; git add staged"));
    world
}

/// Runs the command that the last hint gave.
fn follow_hint(world: &mut World) {
    let command = world.transcript.rsplit("run `").next().unwrap().split('`').next().unwrap();
    world.prepare(&command.replace("/home", world.home.to_str().unwrap()));
}

#[test]
fn one_that_was_renamed_by_hand_is_not_made_again() {
    let mut transcript = String::new();
    for (renaming, now) in [
        ("mv trees/topic trees/other", "trees/other"),
        ("mv trees woods", "woods/topic"),
        ("mkdir -p b/far; mv trees/topic b/far/away", "b/far/away"),
    ] {
        let mut world = with_worktree("trees/topic");
        world.play(renaming).session(now, "known");
        world.play("a> /cwd -w topic \n a> /cwd ../trees/topic");
        follow_hint(&mut world);
        world.play(&format!("a> /cwd -w topic \n git -C {now} status --short"));
        transcript += &(world.transcript + "\n");
    }
    assert_snapshot!(transcript);
}

#[test]
fn a_renamed_repository_does_not_get_its_old_path_back() {
    let mut world = with_worktree("a/.trees/topic");
    world.prepare(
        "git -C a worktree add ../beside; git -C a worktree add .trees/deleted; rm -r a/.trees/deleted; mv a c",
    );
    world.session("a", "old");
    world.play(
        "c> /cwd -w topic
        c> /cwd -w beside
        c> /cwd -w deleted
        ls
        pi-cwd mv --from a c 2>&1 | grep worktree",
    );
    follow_hint(&mut world);
    world.play("c> /cwd -w topic \n c> /cwd -w beside \n git -C c/.trees/topic status --short");
    assert_snapshot!(world.transcript);
}

#[test]
fn a_rename_names_only_the_worktrees_that_it_broke() {
    let mut world = with_worktree("topic");
    world.session("topic", "one");
    world.session("a", "two");
    world.play(
        "cp -a a copy; pi-cwd mv --from a copy 2>&1 | grep worktree
        copy> /cwd -w topic
        mv topic other; pi-cwd mv --from topic other 2>&1 | grep worktree",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn a_deleted_one_comes_back_with_its_index() {
    let mut world = with_worktree("trees/topic");
    world.prepare(
        "cd a; echo ours > file; git commit -am ours; cd ../trees/topic; git commit -m staged; echo theirs > file
        git commit -am theirs; ! git rebase main; echo more > staged; git add staged",
    );
    world.play(
        "a> /cwd -w topic
        rm -r trees/topic; git -C a worktree lock ~/trees/topic
        a> /cwd -w topic
        git -C a worktree unlock ~/trees/topic; mv trees unplugged
        a> /cwd -w topic
        mv unplugged trees
        a> /cwd -w topic
        cd trees/topic; git status --short; cat staged file; ls -A ..",
    );
    assert_snapshot!(world.transcript);
}

#[test]
fn a_restored_one_keeps_its_relative_paths() {
    let mut world = World::with_repository();
    // git has them from version 2.48.
    world.prepare("cd a; for name in one two; do git -c worktree.useRelativePaths=true worktree add ../$name; done");
    let pointers = |world: &World| {
        let files = ["one/.git", "two/.git", "a/.git/worktrees/one/gitdir", "a/.git/worktrees/two/gitdir"];
        files.map(|file| std::fs::read_to_string(world.path(file)).unwrap())
    };
    let before = pointers(&world);
    world.prepare("rm -r one two");
    world.session("a", "closed");
    world.play("a> /cwd -w one \n pi-cwd mv closed two");
    follow_hint(&mut world);
    assert_eq!(pointers(&world), before);
}

#[test]
fn the_printed_command_restores_one_with_a_detached_commit() {
    let mut world = with_worktree("topic");
    world.prepare(
        "cd topic; git switch --detach; git commit -m detached; echo more > staged; git add staged; rm -r ~/topic",
    );
    world.session("a", "s");
    world.play("pi-cwd mv s topic");
    follow_hint(&mut world);
    world.play("cd topic; git log -1 --format=%s; git status --short");
    assert_snapshot!(world.transcript);
}
