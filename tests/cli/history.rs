//! Which command `undo` takes for the last.

use std::fs;

use crate::support::*;

/// After `mv x b`, with `y` still in `a`.
fn after_one_move() -> World {
    let world = World::new();
    world.session("a", "x");
    world.session("a", "y");
    world.json(&["mv", "x", "b"]);
    world
}

fn assert_undoes_y(world: &World) {
    world.json(&["undo"]);
    assert_eq!([world.files_of("x"), world.files_of("y")], [[world.file("b", "x")], [world.file("a", "y")]]);
    assert!(!world.run(&["undo"]).status.success());
}

#[test]
fn not_by_the_clock_and_not_by_stray_files() {
    let world = after_one_move();
    let undo = world.path(".pi/agent/pi-cwd/undo");
    // As if the clock had been a century ahead.
    let first = fs::read_dir(&undo).unwrap().next().unwrap().unwrap().path();
    fs::rename(first, undo.join("05000000000000000000-1")).unwrap();
    for stray in [".DS_Store", "zz backup/notes.json", "Thumbs.db"] {
        world.write(undo.join(stray), "{\"version\": 1}");
    }
    world.json(&["mv", "y", "b"]);
    for folder in fs::read_dir(&undo).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        world.write(folder.join("._copy.json"), "{\"version\": 1}");
    }
    assert_undoes_y(&world);
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_ended_with_a_warning_or_was_killed_is_the_last() {
    let faulty = |world: &World, fault: &str, args: &[&str]| {
        finished(world.program("strace").args(["-o", "trace", "-e", &format!("inject={fault}"), BINARY]).args(args))
    };
    let stderr = |output: std::process::Output| String::from_utf8(output.stderr).unwrap();
    // The record cannot leave the journal.
    let world = after_one_move();
    let stuck = "?rename,?renameat:error=EIO";
    assert!(stderr(faulty(&world, stuck, &["mv", "y", "b"])).contains("is not finished yet"));
    assert!(stderr(faulty(&world, stuck, &["undo"])).contains("the last move is not finished"));
    assert_undoes_y(&world);

    let world = after_one_move();
    faulty(&world, "fchmod:signal=KILL", &["mv", "y", "b"]);
    assert!(stderr(world.run(&["undo"])).contains("there is nothing to undo"));
    assert_eq!(world.files_of("x"), [world.file("b", "x")]);
}

#[test]
fn an_empty_or_damaged_note_blocks_no_move() {
    for kind in ["trust", "copies", "asked", "json"] {
        for content in ["", "{\"version\": 1, \"format"] {
            let world = after_one_move();
            let folder = fs::read_dir(world.path(".pi/agent/pi-cwd/undo")).unwrap().next().unwrap().unwrap().path();
            world.write(folder.join(format!("00000000000000000001-1.{kind}")), content);
            world.json(&["mv", "--from", "a", "b"]);
            assert_undoes_y(&world);
        }
    }
}

#[test]
fn undo_passes_over_an_empty_note_and_names_a_damaged_one() {
    for kind in ["trust", "copies", "asked"] {
        let world = after_one_move();
        let folder = fs::read_dir(world.path(".pi/agent/pi-cwd/undo")).unwrap().next().unwrap().unwrap().path();
        let note = world.write(folder.join(format!("00000000000000000001-1.{kind}")), "{");
        let stderr = String::from_utf8(world.run(&["undo"]).stderr).unwrap();
        assert!(stderr.contains(note.to_str().unwrap()) && stderr.contains("remove it and try again"), "{stderr}");
        world.write(note, "");
        world.json(&["undo"]);
        assert_eq!(world.files_of("x"), [world.file("a", "x")]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_command_is_not_continued_once_its_sessions_have_come_again() {
    let world = World::new();
    // Each fills a batch.
    let sync = || ["x", "y"].map(|id| append(&world.session("a", id), &"x".repeat(1 << 20)));
    sync();
    let kill = ["-o", "trace", "-e", "inject=fchmod:signal=KILL:when=2", BINARY, "mv", "--from", "a", "b"];
    finished(world.program("strace").args(kill));
    sync();
    world.json(&["mv", "--from", "a", "b"]);
    world.json(&["undo"]);
    assert_eq!([world.files_of("x").len(), world.files_of("y").len()], [2, 1]);
    assert_eq!(world.files_of("y"), [world.file("a", "y")]);
}
