//! The directory that a session has left says where it went.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::*;

const HINTS: &str = ".pi/agent/pi-cwd/departures.json";

/// The id and the directory of the session that `resume` takes in `dir`.
fn resumed_in(world: &World, dir: &str) -> Value {
    let output = finished(world.program(BINARY).current_dir(world.mkdir(dir)).args(["resume", "--dry-run", "--json"]));
    let planned: Value = serde_json::from_slice(&output.stdout).unwrap();
    json!([planned["id"], planned["cwd"]])
}

#[test]
fn the_note_stays_true_through_moves_and_undo() {
    let mut world = World::new();
    age(&world.session("a", "first"), 100);
    world.session("a", "second");
    world.sh(r#"
        pi-cwd mv first b >/dev/null && pi-cwd mv second c >/dev/null && pi-cwd ls a
        pi-cwd ls a --json
        pi-cwd mv second b >/dev/null && pi-cwd ls a
        pi-cwd undo >/dev/null && pi-cwd ls a
        pi-cwd ls b >/dev/null
        pi-cwd mv second a >/dev/null && pi-cwd ls a >/dev/null
        pi-cwd undo >/dev/null && pi-cwd ls a >/dev/null
        mv c d && pi-cwd mv --from c d >/dev/null && pi-cwd ls a
        pi-cwd ls c
        rm .pi/agent/sessions/*/*second.jsonl && pi-cwd ls a
        echo '{"version":1,"depar' >.pi/agent/pi-cwd/departures.json && pi-cwd ls a
        pi-cwd mv first d >/dev/null && pi-cwd ls b
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_move_inside_pi_is_followed_and_so_is_one_that_left_no_hint() {
    let world = World::new();
    let mut pi = world.helper();
    pi.open("s", &world.session("a", "s"), &world.path("a")).unwrap();
    pi.prepare(&world.path("b")).unwrap();
    ["handOver", "commit"].into_iter().for_each(|step| drop(pi.step(step).unwrap()));
    drop(pi);
    assert_eq!(resumed_in(&world, "a"), json!(["s", world.path("b")]));

    let hints = fs::read(world.path(HINTS)).unwrap();
    world.json(&["mv", "s", "c"]);
    world.write(HINTS, hints);
    assert_eq!(resumed_in(&world, "a"), json!(["s", world.path("c")]));
}

#[test]
fn of_a_whole_project_the_latest_sessions_are_kept_and_no_subagent() {
    let world = World::new();
    for number in 0..1100 {
        age(&world.session("old", &format!("{number:04}")), if number == 7 { 10 } else { 5000 - number });
    }
    world.write(world.file("old", "0007").with_extension("").join("run/sub.jsonl"), header("sub", world.path("old")));
    world.json(&["mv", "--from", "old", "b"]);
    let count = || {
        serde_json::from_slice::<Value>(&fs::read(world.path(HINTS)).unwrap()).unwrap()["departures"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!((resumed_in(&world, "old"), count()), (json!(["0007", world.path("b")]), 5));

    (0..600).for_each(|number| drop(world.session(&format!("wide/{number}"), &format!("w{number}"))));
    (0..600).for_each(|number| drop(world.mkdir(format!("a/{number}"))));
    age(&world.file("wide/0", "w0"), 100);
    world.session("wide/0", "left");
    world.json(&["mv", "left", "c"]);
    world.json(&["mv", "--from", "wide", "a"]);
    assert_eq!((resumed_in(&world, "a/0"), count()), (json!(["left", world.path("c")]), 500));
}

#[test]
fn a_move_does_not_depend_on_its_hint() {
    let world = World::new();
    world.session("a", "s");
    world.mkdir(HINTS);
    assert_eq!(world.run(&["mv", "s", "b"]).stderr, b"");
    assert_eq!(world.files_of("s"), [world.file("b", "s")]);
}

#[test]
fn departures_follow_a_rename_and_its_undo() {
    for command in [&["mv", "--from", "app", "renamed"][..], &["adopt", "renamed", "--yes"]] {
        let world = World::new();
        world.mkdir("app/web");
        age(&world.session("app/web", "older"), 100);
        world.session("app/web", "latest");
        world.json(&["mv", "latest", "b"]);
        fs::rename(world.path("app"), world.path("renamed")).unwrap();
        // The link is how `adopt` finds the rename.
        world.link("renamed", "app");
        world.json(command);
        assert_eq!(resumed_in(&world, "renamed/web"), json!(["latest", world.path("b")]));

        fs::remove_file(world.path("app")).unwrap();
        fs::rename(world.path("renamed"), world.path("app")).unwrap();
        world.json(&["undo"]);
        assert_eq!(resumed_in(&world, "app/web"), json!(["latest", world.path("b")]));
        assert_eq!(resumed_in(&world, "renamed/web"), json!([null, null]));
    }
}

#[test]
fn the_hints_of_a_later_version_stay_as_they_are() {
    let (world, later) = (World::new(), r#"{"version":2,"departures":{}}"#);
    world.session("a", "s");
    world.write(HINTS, later);
    world.json(&["mv", "s", "b"]);
    assert_eq!(fs::read_to_string(world.path(HINTS)).unwrap(), later);
}
