//! Files and headers that are not as pi would have left them.

use insta::assert_snapshot;

use crate::support::*;

#[test]
fn every_command_takes_each_spelling_for_the_same_directory() {
    for spelling in ["a/", "a//", "./a", "a/.", "b/../a"] {
        let world = World::new();
        let cwd = format!("{}/{spelling}", world.home.display());
        let file = world.write(world.file("a", "s"), header("s", &cwd) + &body("s"));
        let placed = world.write("notes.jsonl", header("placed", &cwd));
        let before = world.tree();
        assert_eq!(world.json(&["ls", "a"]).as_array().unwrap().len(), 1, "{spelling}");
        for file in [&file, &placed] {
            assert_eq!(world.json(&["mv", file.to_str().unwrap(), "a"])["status"], "unchanged", "{spelling}");
        }
        for command in [&["mv", "s", "b"][..], &["mv", "--from", "a", "b"]] {
            world.json(command);
            assert_eq!(world.files_of("s"), [world.file("b", "s")], "{spelling}");
            world.json(&["undo"]);
            assert_eq!(world.tree(), before, "{spelling}");
        }
    }
}

#[test]
fn a_placed_file_stays_although_its_folder_has_the_name_of_a_session_dir() {
    for settings in ["b/.pi/settings.json", ".pi/agent/settings.json"] {
        let world = World::new();
        world.write(settings, r#"{"sessionDir": "sessions"}"#);
        let file = world.write("notes/sessions/plan.jsonl", header("s", world.path("a")));
        let beside = world.write("notes/sessions/plan/draft", "");
        assert_eq!(world.json(&["mv", file.to_str().unwrap(), "b"])["path"], file.to_str().unwrap());
        assert!(beside.exists() && !world.path("b/sessions").exists());
    }
}

#[test]
fn every_hint_about_a_file_without_a_header_leads_somewhere() {
    let mut world = World::new();
    world.json(&["install"]);
    world.write(world.file("a", "late"), format!("{{\"note\":1}}\n{}", header("late", world.path("a"))));
    world.write(world.file("a", "log"), "{\"level\":\"info\"}\n");
    world
        .sh("pi-cwd mv .pi/agent/sessions/*/*late.jsonl b\npi-cwd mv .pi/agent/sessions/*/*log.jsonl b\npi-cwd doctor");
    assert_snapshot!(world.transcript);
}
