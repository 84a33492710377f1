use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

fn healthy() -> World {
    let world = World::new();
    world.write(
        ".pi/agent/extensions/copy/package.json",
        json!({ "name": "pi-cwd", "version": env!("CARGO_PKG_VERSION") }).to_string(),
    );
    world
}

#[test]
fn what_can_be_mended_safely() {
    let mut world = healthy();
    let more = entry("e3", Some("e2"), "more still");
    world.session("b", "split");
    world.write(world.file("a", "split"), &more);
    append(&world.session("b", "twice"), &more);
    let shorter = world.session("a", "twice");
    world.write(shorter.with_extension("").join("data"), "sidecar");
    let fork_of_copy = world.fork("a", "fork1", &shorter);
    world.write(world.file("a", "astray"), header("astray", world.path("b")) + &body("astray"));
    let fork = world.fork("a", "fork2", world.file("elsewhere", "split"));
    world.link("b", "link");
    world.session("link", "linked");
    world.fork("a", "fork3", world.file("a", "deleted"));

    let before = world.tree();
    world.sh("pi-cwd doctor\npi-cwd doctor --fix --dry-run | cut -d : -f 1");
    assert_eq!(world.tree(), before);
    world.sh("pi-cwd doctor --fix | cut -d : -f 1\npi-cwd doctor --json");
    assert_snapshot!(world.transcript);

    for (id, added) in [("split", &*more), ("twice", &more), ("astray", ""), ("linked", "")] {
        assert_eq!(world.files_of(id), [world.file("b", id)]);
        assert_eq!(body_of(&world.file("b", id)), body(id) + added);
    }
    assert_eq!(fs::read_to_string(world.file("b", "twice").with_extension("").join("data")).unwrap(), "sidecar");
    assert_eq!(header_of(&fork_of_copy)["parentSession"], json!(world.file("b", "twice")));
    assert_eq!(header_of(&fork)["parentSession"], json!(world.file("b", "split")));
}

#[test]
fn what_is_left_to_the_user() {
    let mut world = healthy();
    append(&world.session("a", "both"), &entry("e3", Some("e2"), "here"));
    append(&world.session("b", "both"), &entry("e4", Some("e2"), "and there"));
    world.session("b", "unrelated");
    world.write(world.file("a", "unrelated"), entry("x2", Some("x1"), "of some other tree"));
    world.session("gone", "orphan");
    // Two sessions may share an id.
    world.session("a", "reused");
    world.write(world.file("b", "reused2"), header("reused", world.path("b")).replace("2026-01-01", "2026-02-02"));
    let before = world.tree();
    world.sh("pi-cwd doctor --fix");
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn an_open_session_is_not_touched() {
    let world = healthy();
    let file = world.write(world.file("a", "s"), header("s", world.path("b")) + &body("s"));
    let mut pi = world.helper();
    pi.open("s", &file, &world.path("a")).unwrap();
    let output = world.run(&["doctor", "--fix"]);
    assert!(String::from_utf8_lossy(&output.stdout).contains("it is open in pi"));
    assert_eq!((output.status.code(), world.files_of("s")), (Some(1), vec![file]));
}

#[test]
fn rejoining_can_be_repeated() {
    let world = healthy();
    let (first, second) = (entry("e3", Some("e2"), "first"), entry("e4", Some("e3"), "second"));
    append(&world.session("b", "s"), &first);
    world.write(world.file("a", "s"), format!("{first}not json\n{}", second.trim_end()));
    world.json(&["doctor", "--fix"]);
    assert_eq!(body_of(&world.file("b", "s")), format!("{}{first}not json\n{second}", body("s")));
}

#[test]
fn settings_that_stop_cwd_are_a_warning() {
    let world = healthy();
    let warning_for = |settings: &str| {
        world.write(".pi/agent/pi-cwd.json", settings);
        let output = world.run(&["doctor"]);
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(warning_for(r#"{ "keepCache": true }"#), "");
    assert!(warning_for(r#"{ "keepcache": true }"#).contains("pi-cwd.json: unknown field `keepcache`"));
    assert!(warning_for(r#"{ "allow": ["code"] }"#).contains("hint: start it with / or ~/"));
}
