//! What else knew a project's old path: subagents' sessions, other spellings, and the record of renames.

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

fn child_of(parent: &Path) -> PathBuf {
    parent.with_extension("").join("run/child.jsonl")
}

fn grandchild_of(parent: &Path) -> PathBuf {
    parent.with_file_name("artifacts/s/grandchild.jsonl")
}

/// Session `s` of `dir` and two generations of subagents, whose headers say that they are in `named`.
fn family(world: &World, dir: &str, named: &str) {
    let (file, said) = (world.session(dir, "s"), world.file(named, "s"));
    world.write(child_of(&file), fork_header("child", world.path(named), &said) + &body("child"));
    let grandchild = fork_header("grandchild", world.path(named).join("web"), child_of(&said));
    world.write(grandchild_of(&file), grandchild + &body("grandchild"));
    world.mkdir("b/web");
}

fn assert_family_is_in_b(world: &World) {
    let file = world.file("b", "s");
    let expected = [
        (child_of(&file), fork_header("child", world.path("b"), &file) + &body("child")),
        (grandchild_of(&file), fork_header("grandchild", world.path("b/web"), child_of(&file)) + &body("grandchild")),
    ];
    expected.iter().for_each(|(file, text)| assert_eq!(&fs::read_to_string(file).unwrap(), text));
}

#[test]
fn subagents_follow_a_rename_and_its_undo() {
    let world = World::new();
    family(&world, "old", "old");
    let before = world.tree();
    assert_eq!(world.json(&["mv", "--from", "old", "b", "--dry-run"])["sessions"].as_array().unwrap().len(), 3);
    world.json(&["mv", "--from", "old", "b"]);
    assert_family_is_in_b(&world);
    world.json(&["undo"]);
    assert_eq!(world.tree(), before);

    // One session that moves keeps its subagents attached, in the directory that they worked in.
    world.json(&["mv", "s", "b"]);
    let header = header_of(&child_of(&world.file("b", "s")));
    assert_eq!((&header["parentSession"], &header["cwd"]), (&json!(world.file("b", "s")), &json!(world.path("old"))));
    world.json(&["undo"]);
    assert_eq!(world.tree(), before);
}

#[test]
fn doctor_sees_subagents_that_stayed_behind() {
    let mut world = World::new();
    family(&world, "b", "old");
    world.sh("pi-cwd doctor --fix | grep -e subagent -e gone\npi-cwd mv --from old b");
    assert_family_is_in_b(&world);
    assert_snapshot!(world.transcript);
}

#[test]
fn other_spellings_move_or_are_named() {
    let mut world = World::new();
    let spellings = [
        ("composed", "/Users/u/caf\u{e9}"),
        ("decomposed", "/Users/u/cafe\u{301}/re\u{301}sume\u{301}"),
        ("case", "/users/u/Caf\u{e9}"),
        ("other", "/Users/u/cafe"),
    ];
    for (id, cwd) in spellings {
        world.write(world.file("x", id), header(id, cwd));
    }
    world.mkdir("b/r\u{e9}sum\u{e9}");
    world.link("a", "link");
    world.session("a", "real");
    world.session("link", "linked");
    world.sh("pi-cwd mv --from /Users/u/caf\u{e9} b\npi-cwd mv --from a b");
    assert_eq!(world.files_of("decomposed"), [world.file("b/r\u{e9}sum\u{e9}", "decomposed")]);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_rename_is_remembered_until_it_is_undone() {
    let world = World::new();
    world.session("old", "s");
    let renames = || fs::read_dir(world.path(".pi/agent/pi-cwd/renames")).unwrap().map(|entry| entry.unwrap().path());
    world.json(&["mv", "--from", "old", "b"]);
    let expected = json!({ "version": 1, "renames": [{ "old": world.path("old"), "new": world.path("b") }] });
    assert_eq!(renames().map(|file| header_of(&file)).collect::<Vec<_>>(), [expected]);
    world.json(&["undo"]);
    assert_eq!(renames().count(), 0);
}
