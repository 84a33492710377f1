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

#[test]
fn the_directories_of_the_repository() {
    let mut world = World::new();
    let tracked = [
        "services/billing/src",
        "services/billing-api",
        "billing-notes",
        "apps/web/src",
        "apps/rebilling",
        "-x/é t",
        "sparse/billing",
    ];
    for dir in tracked.into_iter().chain(["node_modules/billing", "out/billing"]) {
        world.write(format!("a/{dir}/file"), "");
    }
    world.write("a/.gitignore", "node_modules/\nout/\n");
    world.session("b", "s");
    world.sh(r#"
        cd a && git init -q && git add -A && git add -f out && rm -r sparse && mkdir -p untracked/billing
        cd a && mkdir -p libs/vendored && git update-index --add --cacheinfo 160000,$(printf %040d 1),libs/vendored
        cd a && git config core.fsmonitor 'touch ../ran #'
        pi-cwd complete --cwd a billing
        pi-cwd complete --cwd a/apps BILLING
        pi-cwd complete --cwd a/services src --json
        pi-cwd complete --cwd a web/s
        pi-cwd complete --cwd a vendored
        pi-cwd complete --cwd a 'É T'
        pi-cwd complete --cwd a ./bill
        cd a && pi-cwd mv s web | tail -n 0
        ls -A
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_repository_is_listed_once_for_each_state_of_its_index() {
    let mut world = World::new();
    world.write("a/services/billing/file", "");
    world.write("a/apps/billing/file", "");
    world.sh(r#"
        cd a && git init -q && git add services
        pi-cwd complete --cwd a billing
        ours=$(command -v pi-cwd); PATH=${ours%/*} pi-cwd complete --cwd a billing
        cd a && git add apps && pi-cwd complete billing
        cd a && echo apps >.gitignore && pi-cwd complete billing
        for kept in .pi/agent/pi-cwd/directories/*; do echo damaged >"$kept"; done; pi-cwd complete --cwd a billing
    "#);
    assert_snapshot!(world.transcript);
}

/// Counts the system calls of a name that the helper makes for a second press of Tab.
#[cfg(target_os = "linux")]
fn calls_in_a_second_press(world: &World, line: &str) -> impl Fn(&str) -> usize + use<> {
    let mut strace = world.program("strace");
    strace.args(["-f", "-o", "trace", "-e", "trace=execve,statx", "--seccomp-bpf", BINARY]);
    let mut helper = helper::Helper::start(world, strace);
    helper.open("s", &world.session("a", "s"), &world.path("a")).unwrap();
    let mut press = || {
        let offered = helper.call("complete", serde_json::json!({ "seat": 1, "text": line, "history": "[]" })).unwrap();
        assert!(offered["items"][0].is_object(), "{offered}");
        std::fs::read_to_string(world.path("trace")).unwrap()
    };
    let before = press().len();
    let second = press().split_off(before);
    move |name| second.matches(&format!(" {name}(")).count()
}

#[test]
#[cfg(target_os = "linux")]
fn a_further_press_runs_git_once_and_does_not_look_at_every_place() {
    let world = World::with_repository();
    world.prepare("cd a; git branch project; git update-ref refs/remotes/origin/theirs HEAD");
    for number in 0..600 {
        world.mkdir(format!("project-{number}"));
        world.session(&format!("project-{number}"), &format!("s{number}"));
    }
    for line in ["proj", "-w orig"] {
        let calls = calls_in_a_second_press(&world, line);
        assert_eq!(calls("execve"), 1, "{line}");
        assert!((1..400).contains(&calls("statx")), "{line}: {}", calls("statx"));
    }
}
