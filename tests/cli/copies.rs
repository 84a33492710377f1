//! Sessions that are copied over from a second machine more than once.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

pub const COMMAND: [&str; 4] = ["mv", "--from", "laptop", "b"];

pub fn more() -> String {
    entry("e3", Some("e2"), "carried on")
}

/// Session `id` is in `laptop`'s folder and in `b`'s, and has gone on in the directories `longer`.
pub fn twice(world: &World, id: &str, longer: &[&str]) {
    for dir in ["laptop", "b"] {
        age(&world.session(dir, id), 500);
    }
    longer.iter().for_each(|dir| append(&world.file(dir, id), &more()));
}

/// The sidecars of `s` in `laptop` and in `b`, with each way in which two of their files can relate.
pub fn with_sidecars(world: &World) {
    for dir in ["laptop", "b"] {
        let (parent, sidecar) = (world.file(dir, "s"), world.file(dir, "s").with_extension(""));
        let child = |name: &str, added: String| {
            world.write(
                sidecar.join(format!("{name}.jsonl")),
                fork_header(name, world.path(dir), &parent) + &body(name) + &added,
            )
        };
        for longer in ["laptop", "b"] {
            child(&format!("longer-in-{longer}"), if dir == longer { more() } else { String::new() });
        }
        world.write(sidecar.join(format!("only-in-{dir}/log")), dir);
        world.write(parent.with_file_name("artifacts/s/same"), "same");
    }
}

pub fn files(world: &World) -> BTreeMap<PathBuf, String> {
    let text = |(path, bytes): (PathBuf, Option<Vec<u8>>)| Some((path, String::from_utf8(bytes?).unwrap()));
    world.tree().into_iter().filter(|(path, _)| path.starts_with(world.path(".pi"))).filter_map(text).collect()
}

#[test]
fn the_longer_copy_is_kept_and_undo_brings_both_back() {
    let mut world = World::new();
    twice(&world, "there", &["laptop"]);
    twice(&world, "here", &["b"]);
    twice(&world, "same", &[]);
    twice(&world, "diverged", &["b"]);
    append(&world.file("laptop", "diverged"), &entry("e4", Some("e2"), "otherwise"));
    world.session("laptop", "new");
    for dir in ["laptop", "b"] {
        world.fork(dir, "fork", world.file(dir, "there"));
        let child = world.file(dir, "there").with_extension("").join("child.jsonl");
        let said = if dir == "laptop" { more() } else { String::new() };
        world.write(child, fork_header("child", world.path(dir), world.file(dir, "there")) + &body("child") + &said);
    }
    let modified = |world: &World| fs::metadata(world.file("b", "there")).unwrap().modified().unwrap();
    let before = (files(&world), modified(&world));
    world.sh("pi-cwd mv --from laptop b --dry-run 2>/dev/null");
    assert_eq!(files(&world), before.0);

    world.sh("pi-cwd mv --from laptop b");
    for (id, added) in [("there", more()), ("here", more()), ("same", String::new())] {
        assert_eq!(world.files_of(id), [world.file("b", id)]);
        assert_eq!(files(&world)[&world.file("b", id)], header(id, world.path("b")) + &body(id) + &added);
    }
    assert_eq!(
        files(&world)[&world.file("b", "there").with_extension("").join("child.jsonl")],
        fork_header("child", world.path("b"), world.file("b", "there")) + &body("child") + &more()
    );
    assert_eq!(header_of(&world.file("b", "fork"))["parentSession"], json!(world.file("b", "there")));
    assert_eq!(world.files_of("diverged").len(), 2);

    world.sh("pi-cwd undo --dry-run\npi-cwd undo");
    assert_eq!((files(&world), modified(&world)), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn undo_keeps_what_was_said_in_the_survivor() {
    for (longer, shorter) in [("laptop", "b"), ("b", "laptop")] {
        let world = World::new();
        twice(&world, "s", &[longer]);
        world.json(&COMMAND);
        let since = entry("e4", Some("e3"), "said since");
        append(&world.file("b", "s"), &since);
        world.json(&["undo"]);
        assert_eq!(body_of(&world.file(longer, "s")), body("s") + &more() + &since);
        assert_eq!(body_of(&world.file(shorter, "s")), body("s"));
    }
}

#[test]
fn undo_gives_each_copy_its_own_sidecars_again() {
    for longer in [&["laptop"][..], &["b"], &[]] {
        let world = World::new();
        twice(&world, "s", longer);
        with_sidecars(&world);
        let child = |dir: &str, name: &str| world.file(dir, "s").with_extension("").join(format!("{name}.jsonl"));
        for dir in ["laptop", "b"] {
            let header = |name| fork_header(name, world.path(dir), world.file(dir, "s"));
            world.write(child(dir, "same"), header("same") + &body("same"));
            world.write(child(dir, dir), header(dir) + &body(dir));
            world.write(child(dir, "diverged"), header("diverged") + &entry("e1", None, dir));
        }
        let mut before = files(&world);
        world.json(&COMMAND);
        let since = entry("e4", Some("e3"), "said since");
        for dir in ["laptop", "b"] {
            let name = format!("longer-in-{dir}");
            append(&child("b", &name), &since);
            *before.get_mut(&child(dir, &name)).unwrap() += &since;
        }
        world.json(&["undo"]);
        assert_eq!(files(&world), before, "{longer:?}");
        assert!(!world.file("b", "s").with_extension("").join("only-in-laptop").exists(), "{longer:?}");
    }
}

#[test]
fn each_sync_is_a_command_of_its_own_while_one_session_cannot_move() {
    for is_diverged in [true, false] {
        let world = World::new();
        twice(&world, "stuck", &["b"]);
        let mut pi = world.helper();
        if is_diverged {
            append(&world.file("laptop", "stuck"), &entry("e4", Some("e2"), "otherwise"));
        } else {
            pi.open("stuck", &world.file("b", "stuck"), &world.path("b")).unwrap();
        }
        world.session("b", "s");
        let kept = || walkdir::WalkDir::new(world.path(".pi/agent/pi-cwd/undo")).into_iter().count();
        let (mut said, mut counts, mut before) = (String::new(), Vec::new(), BTreeMap::new());
        for sync in 0..3 {
            said += &entry(&format!("n{sync}"), None, "on the laptop");
            append(&world.session("laptop", "s"), &said);
            before = files(&world);
            assert_eq!(world.run(&COMMAND).status.code(), Some(1));
            counts.push(kept());
        }
        assert_eq!(counts, [counts[0]; 3]);
        world.json(&["undo"]);
        assert_eq!(files(&world), before);
    }
}

#[test]
fn another_try_at_what_failed_is_undone_with_the_rest() {
    let world = World::new();
    twice(&world, "s", &["laptop"]);
    world.session("laptop", "new");
    let (before, mut pi) = (files(&world), world.helper());
    pi.open("s", &world.file("b", "s"), &world.path("b")).unwrap();
    assert_eq!(world.run(&COMMAND).status.code(), Some(1));
    drop(pi);
    world.json(&COMMAND);
    world.json(&["undo"]);
    assert_eq!(files(&world), before);
}

#[test]
fn a_copy_that_a_pi_has_open_stays() {
    let world = World::new();
    twice(&world, "s", &["laptop"]);
    let mut pi = world.helper();
    pi.open("s", &world.file("b", "s"), &world.path("b")).unwrap();
    let before = files(&world);
    let output = world.run(&COMMAND);
    assert_eq!((output.status.code(), files(&world)), (Some(1), before));
    assert!(String::from_utf8_lossy(&output.stderr).contains("quit that pi"), "{output:?}");
}

#[test]
fn doctor_leaves_the_survivor_under_the_directory_that_exists() {
    let world = World::new();
    twice(&world, "s", &["laptop"]);
    let fork = world.fork("a", "fork", world.file("b", "s"));
    world.run(&["doctor", "--fix"]);
    assert_eq!(world.files_of("s"), [world.file("b", "s")]);
    assert_eq!(files(&world)[&world.file("b", "s")], header("s", world.path("b")) + &body("s") + &more());
    assert_eq!(header_of(&fork)["parentSession"], json!(world.file("b", "s")));
}
