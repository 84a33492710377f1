use insta::assert_snapshot;

use crate::support::*;

#[test]
fn directories_in_the_form_typed() {
    let mut world = World::new();
    for dir in ["a/src/core", "a/Scripts", "a/.secret", "a/my dir/sub dir", "a/routes/$id"] {
        world.mkdir(dir);
    }
    world.write("a/script.sh", "");
    world.link("b", "a/shortcut");
    world.link("nowhere", "a/stale");
    world.sh(r#"
        pi-cwd complete --cwd a ''
        pi-cwd complete --cwd a s
        pi-cwd complete --cwd a sc
        pi-cwd complete --cwd a .
        pi-cwd complete --cwd a ..
        pi-cwd complete --cwd a src/
        pi-cwd complete --cwd a ../b
        pi-cwd complete --cwd a '~'
        pi-cwd complete --cwd a '~/a/sr'
        pi-cwd complete --cwd a "$HOME/a/sr"
        pi-cwd complete --cwd a '$HOME/a/sr'
        pi-cwd complete --cwd a '$HOME/a/routes/'
        pi-cwd complete --cwd a 'my\ d'
        pi-cwd complete --cwd a '"my dir/s'
        pi-cwd complete --cwd a absent/
        pi-cwd complete --cwd a sr --json
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn worktrees_and_recent_directories() {
    let mut world = World::new();
    age(&world.session("b", "older"), 100);
    world.mkdir("c");
    for dir in ["a", "c", "gone"] {
        world.session(dir, dir);
    }
    world.sh(r#"
        cd a && git init -q -b main && git -c user.name=t -c user.email=t@localhost commit -q --allow-empty -m first
        cd a && git worktree add -q -b feature/login ../login && git worktree add -q -b fix inside
        pi-cwd complete --cwd a
        pi-cwd complete --cwd a feature/l
        pi-cwd complete --cwd a fix --json
        pi-cwd complete --cwd login ma
    "#);
    assert_snapshot!(world.transcript);
}
