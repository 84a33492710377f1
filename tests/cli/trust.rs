//! pi's trust decisions after a rename.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Map, Value, json};

use crate::adopt::recorded_session;
use crate::support::*;

const FILE: &str = ".pi/agent/trust.json";

fn as_pi_writes(world: &World, decisions: &[(&str, Value)]) -> String {
    let entry = |(dir, trusted): &(&str, Value)| (world.path(dir).to_str().unwrap().to_owned(), trusted.clone());
    format!("{:#}\n", Value::from(decisions.iter().map(entry).collect::<Map<_, _>>()))
}

/// The project `a/old` has become `b/new`.
fn renamed(decisions: &[(&str, Value)]) -> World {
    let world = World::new();
    world.session("a/old", "s");
    world.mkdir("b/new/vendor");
    world.write(FILE, as_pi_writes(&world, decisions));
    world
}

#[test]
fn what_is_carried_and_undone() {
    let (yes, no) = (|dir| (dir, json!(true)), |dir| (dir, json!(false)));
    let cases = [
        ("a refusal under a trusted parent", vec![no("a/old"), yes("b"), ("c", Value::Null)], "", vec![no("b/new")]),
        ("a refusal from above", vec![no("a"), yes("b")], "", vec![no("b/new")]),
        ("a grant, unasked", vec![yes("a/old"), no("a/old/vendor")], "", vec![no("b/new/vendor")]),
        ("a grant", vec![yes("a/old"), no("a/old/vendor")], "--trust", vec![yes("b/new"), no("b/new/vendor")]),
        ("a grant from above", vec![yes("a")], "--trust", vec![yes("b/new")]),
        ("a grant that still applies", vec![yes("a/old"), yes("b")], "", vec![]),
        ("a grant for the new path", vec![no("a/old"), yes("b/new")], "", vec![]),
        ("a refusal above the new path", vec![yes("a/old"), no("b")], "--trust", vec![]),
    ];
    let mut transcript = String::new();
    for (name, before, flag, added) in cases {
        let mut world = renamed(&before);
        let saved = |world: &World| fs::read_to_string(world.path(FILE)).unwrap();
        world.json(&["mv", "--from", "a/old", "b/new", "--trust", "--dry-run"]);
        assert_eq!(saved(&world), as_pi_writes(&world, &before), "{name}");
        world.sh(&format!("pi-cwd mv --from a/old b/new {flag}"));
        assert_eq!(saved(&world), as_pi_writes(&world, &[before.clone(), added].concat()), "{name}");
        world.json(&["undo"]);
        assert_eq!(saved(&world), as_pi_writes(&world, &before), "{name}");
        transcript += &format!("# {name}\n{}", world.transcript);
    }
    assert_snapshot!(transcript);
}

#[test]
fn adopt_carries_trust_and_undo_keeps_a_later_decision() {
    let world = World::new();
    recorded_session(&world, "old", "s");
    world.write(FILE, as_pi_writes(&world, &[("old", json!(true))]));
    fs::rename(world.path("old"), world.path("new")).unwrap();
    world.json(&["adopt", "new", "--trust"]);
    let both = |new| as_pi_writes(&world, &[("old", json!(true)), ("new", json!(new))]);
    assert_eq!(fs::read_to_string(world.path(FILE)).unwrap(), both(true));
    world.write(FILE, both(false));
    world.json(&["undo"]);
    assert_eq!(fs::read_to_string(world.path(FILE)).unwrap(), both(false));
}

#[test]
fn pis_lock_is_waited_for_unless_it_is_stale() {
    let world = renamed(&[("a/old", json!(false))]);
    let (lock, before) = (world.mkdir(format!("{FILE}.lock")), fs::read(world.path(FILE)).unwrap());
    // A time in the future keeps the lock fresh, however slow this machine is.
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(3600);
    fs::File::open(&lock).unwrap().set_modified(later).unwrap();
    let mut command = world.program(BINARY);
    command.args(["mv", "--from", "a/old", "b/new"]).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().starts_with("Waiting for a pi"));
    assert_eq!(fs::read(world.path(FILE)).unwrap(), before);
    age(&lock, 60);
    assert!(child.wait().unwrap().success() && !lock.exists());
    assert!(fs::read_to_string(world.path(FILE)).unwrap().contains("b/new\": false"));
}

#[test]
fn a_move_that_fails_carries_nothing_and_a_damaged_file_stays() {
    let world = renamed(&[("a/old", json!(false))]);
    let obstacle = world.write(world.file("b/new", "s"), "in the way\n");
    let before = world.tree();
    assert!(!world.run(&["mv", "--from", "a/old", "b/new"]).status.success());
    assert_eq!(world.tree(), before);

    fs::remove_file(obstacle).unwrap();
    world.write(FILE, "{ damaged");
    let output = world.run(&["mv", "--from", "a/old", "b/new"]);
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("were not carried over"));
    assert_eq!(fs::read_to_string(world.path(FILE)).unwrap(), "{ damaged");
}
