//! A pi has a subagent's session open, inside a sidecar that would move or be deleted.

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::json;

use crate::copies::{COMMAND, files, more, twice};
use crate::support::helper::Helper;
use crate::support::*;

fn child_in(world: &World, dir: &str) -> PathBuf {
    world.file(dir, "s").with_extension("").join("run/deep/child.jsonl")
}

fn child_text(world: &World, cwd: &str, parents_dir: &str) -> String {
    fork_header("child", world.path(cwd), world.file(parents_dir, "s")) + &body("child")
}

fn family(world: &World, dir: &str) -> PathBuf {
    world.session(dir, "s");
    world.write(child_in(world, dir), child_text(world, dir, dir))
}

fn open(world: &World, child: &Path) -> Helper {
    let mut pi = world.helper();
    pi.open("child", child, &world.path("a")).unwrap();
    pi
}

/// Runs a command that has to succeed, and to say that a sidecar stays.
fn leaves_sidecar(world: &World, args: &[&str]) {
    let output = world.run(args);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && stderr.contains("stays: a session in it is open in pi"), "{args:?}: {stderr}");
}

/// Follows the advice, after which the store holds `s` in `dir`, and its child with the content `child`.
fn assert_doctor_brings(world: &World, dir: &str, child: String) {
    world.run(&["doctor", "--fix"]);
    let parent = header("s", world.path(dir)) + &body("s");
    assert_eq!(files(world), [(world.file(dir, "s"), parent), (child_in(world, dir), child)].into());
    let notes = fs::read_dir(world.path(".pi/agent/pi-cwd/left-behind")).unwrap();
    assert_eq!((notes.count(), world.litter()), (0, vec![]));
}

#[test]
fn the_sidecar_waits_for_doctor_and_the_other_one_moves() {
    let mut world = World::new();
    world.json(&["install"]);
    let pi = open(&world, &family(&world, "a"));
    world.write(world.file("a", "s").with_file_name("artifacts/s/plan"), "plan");
    let without_pid = "2>&1 | sed 's/process [0-9]*/process N/'";
    world.sh(&format!("pi-cwd mv s b {without_pid}\npi-cwd doctor --fix {without_pid}"));
    assert!(child_in(&world, "a").exists() && world.file("b", "s").with_file_name("artifacts/s/plan").exists());
    drop(pi);
    world.sh("pi-cwd doctor --fix");
    assert_eq!(fs::read_to_string(child_in(&world, "b")).unwrap(), child_text(&world, "a", "b"));
    assert_snapshot!(world.transcript);
}

#[test]
fn a_renamed_project_gives_the_subagent_its_directory_later() {
    for command in [&["mv", "--from", "old/app", "new/app"][..], &["adopt", "new/app", "--yes"]] {
        let world = World::new();
        let pi = open(&world, &family(&world, "old/app"));
        world.mkdir("new/app");
        leaves_sidecar(&world, command);
        drop(pi);
        assert_doctor_brings(&world, "new/app", child_text(&world, "new/app", "new/app"));
    }
}

#[test]
fn a_subagent_that_has_no_file_yet_or_is_open_through_a_link() {
    for through_link in [false, true] {
        let world = World::new();
        let child = family(&world, "a");
        let pi = if through_link {
            world.link(&child, "link.jsonl");
            open(&world, &world.path("link.jsonl"))
        } else {
            fs::remove_file(&child).unwrap();
            open(&world, &child)
        };
        leaves_sidecar(&world, &["mv", "s", "b"]);
        fs::write(&child, child_text(&world, "a", "a")).unwrap();
        drop(pi);
        assert_doctor_brings(&world, "b", child_text(&world, "a", "b"));
    }
}

#[test]
fn the_sidecar_is_found_after_further_moves_and_outside_the_store() {
    let world = World::new();
    for dir in ["a", "b", "c"] {
        world.write(format!("{dir}/.pi/settings.json"), json!({ "sessionDir": "talks" }).to_string());
    }
    world.write("a/talks/2026_s.jsonl", header("s", world.path("a")));
    let child = fork_header("child", world.path("a"), world.path("a/talks/2026_s.jsonl"));
    let pi = open(&world, &world.write("a/talks/2026_s/child.jsonl", child));
    leaves_sidecar(&world, &["mv", "a/talks/2026_s.jsonl", "b"]);
    world.json(&["mv", "b/talks/2026_s.jsonl", "c"]);
    drop(pi);
    world.run(&["doctor", "--fix"]);
    let parent = &header_of(&world.path("c/talks/2026_s/child.jsonl"))["parentSession"];
    assert_eq!((parent, world.path("a/talks/2026_s").exists()), (&json!(world.path("c/talks/2026_s.jsonl")), false));
}

#[test]
fn undo_brings_the_parent_back_to_its_sidecar() {
    let world = World::new();
    let _pi = open(&world, &family(&world, "a"));
    let before = files(&world);
    leaves_sidecar(&world, &["mv", "--from", "a", "b"]);
    world.json(&["undo"]);
    assert_eq!(files(&world), before);
    assert!(!String::from_utf8_lossy(&world.run(&["doctor"]).stdout).contains("stayed behind"));
}

#[test]
fn undo_reverses_what_doctor_brought_along() {
    let world = World::new();
    let pi = open(&world, &family(&world, "a"));
    world.write(
        child_in(&world, "a").with_file_name("closed.jsonl"),
        fork_header("closed", world.path("a"), world.file("a", "s")),
    );
    let before = files(&world);
    leaves_sidecar(&world, &["mv", "--from", "a", "b"]);
    drop(pi);
    world.run(&["doctor", "--fix"]);
    assert_eq!(header_of(&child_in(&world, "b"))["cwd"], json!(world.path("b")));
    world.json(&["undo"]);
    assert_eq!(files(&world), before);
}

#[test]
fn undo_leaves_the_sidecar_of_a_subagent_that_was_opened_since() {
    let world = World::new();
    family(&world, "a");
    world.json(&["mv", "s", "b"]);
    let pi = open(&world, &child_in(&world, "b"));
    leaves_sidecar(&world, &["undo"]);
    assert!(child_in(&world, "b").exists());
    drop(pi);
    assert_doctor_brings(&world, "a", child_text(&world, "a", "a"));
}

#[test]
fn undo_of_a_merge_takes_no_subagent_from_under_its_pi() {
    let world = World::new();
    twice(&world, "s", &[]);
    family(&world, "laptop");
    let before = files(&world);
    world.json(&COMMAND);
    let pi = open(&world, &child_in(&world, "b"));
    let stderr = String::from_utf8(world.run(&["undo"]).stderr).unwrap();
    assert!(stderr.contains("quit that pi, and run `pi-cwd undo` again") && child_in(&world, "b").exists(), "{stderr}");
    drop(pi);
    world.json(&["undo"]);
    assert_eq!(files(&world), before);
}

#[test]
fn a_merge_deletes_neither_copy_of_an_open_subagent() {
    for (open_in, longer) in [("laptop", "laptop"), ("laptop", "b"), ("b", "laptop"), ("b", "b")] {
        for command in [&COMMAND[..], &["doctor", "--fix"]] {
            let world = World::new();
            twice(&world, "s", &[]);
            for dir in ["laptop", "b"] {
                family(&world, dir);
            }
            append(&child_in(&world, longer), &more());
            let children = || ["laptop", "b"].map(|dir| fs::read(child_in(&world, dir)).unwrap());
            let (before, pi) = (children(), open(&world, &child_in(&world, open_in)));
            let stderr = String::from_utf8(world.run(command).stderr).unwrap();
            assert!(stderr.contains("stays: a session in it is open in pi"), "{stderr}");
            assert_eq!((children(), world.files_of("s")), (before, vec![world.file("b", "s")]));
            drop(pi);
            // Only the move of a project changes a subagent's directory.
            let cwd = if command == COMMAND { "b" } else { longer };
            assert_doctor_brings(&world, "b", child_text(&world, cwd, "b") + &more());
        }
    }
}

#[test]
fn recovery_leaves_the_sidecar_too() {
    let world = World::new();
    let child = family(&world, "a");
    let (mut parent, pi) = (world.helper(), open(&world, &child));
    parent.open("s", &world.file("a", "s"), &world.path("a")).unwrap();
    parent.prepare(&world.path("b")).unwrap();
    parent.step("handOver").unwrap();
    parent.kill();
    let stderr = String::from_utf8(world.run(&["doctor", "--fix"]).stderr).unwrap();
    assert!(stderr.contains("stays: a session in it is open in pi") && child.exists(), "{stderr}");
    assert_eq!(world.files_of("s"), [world.file("b", "s")]);
    drop(pi);
    assert_doctor_brings(&world, "b", child_text(&world, "a", "b"));
}

#[test]
fn a_pi_does_not_switch_to_a_subagent_whose_sidecar_is_on_its_way_or_gone() {
    let world = World::new();
    let child = family(&world, "a");
    let (mut parent, mut other) = (world.helper(), world.helper());
    parent.open("s", &world.file("a", "s"), &world.path("a")).unwrap();
    parent.prepare(&world.path("b")).unwrap();
    assert!(other.hold(&child).is_err());
    parent.step("commit").unwrap();
    drop(parent);
    assert!(other.hold(&child).is_err());
    assert!(other.hold(&child_in(&world, "b")).is_ok());
}
