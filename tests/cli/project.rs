//! `mv --from` and `undo`.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

const WHERE: &str = "pi-cwd ls --all | tail -n +2 | awk '{ print $1, $5 }' | sort";

#[test]
fn a_renamed_project() {
    let mut world = World::new();
    for (dir, id) in [
        ("app", "root"),
        ("app/web", "below"),
        ("app/gone", "orphan"),
        ("app-web", "dash"),
        ("app2", "two"),
        ("new", "there"),
    ] {
        world.session(dir, id);
    }
    let fork = world.fork("app", "afork", world.file("app/web", "below"));
    let outside = world.fork("b", "bfork", &fork);
    world.mkdir("new/web");
    let before = world.tree();
    world.sh("pi-cwd mv --from apq new\npi-cwd mv --from app absent\npi-cwd mv --from new new\npi-cwd mv --from app new b\npi-cwd mv --from app new --dry-run");
    assert_eq!(world.tree(), before);

    world.sh("pi-cwd mv --from app/ new").sh(WHERE).sh("pi-cwd mv --from app new");
    assert_eq!(header_of(&world.file("new", "afork"))["parentSession"], json!(world.file("new/web", "below")));
    assert_eq!(header_of(&outside)["parentSession"], json!(world.file("new", "afork")));

    world.sh("pi-cwd undo --dry-run\npi-cwd undo\npi-cwd undo");
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_project_from_another_machine() {
    let mut world = World::new();
    let parent = r"C:\Users\u\.pi\agent\sessions\--C--Users-u-proj--\2026_upper.jsonl";
    world.write(world.file("x", "upper"), header("upper", r"C:\Users\u\proj"));
    world.write(world.file("x", "other"), header("other", r"C:\Users\u\project"));
    world.write(world.file("x", "lower"), fork_header("lower", r"c:\users\U\PROJ\Web", parent));
    world.mkdir("b/Web");
    let before = world.tree();
    world.sh(r"pi-cwd mv --from 'c:\Users\u\proj\' b").sh(WHERE);
    assert_eq!(header_of(&world.file("b/Web", "lower"))["parentSession"], json!(world.file("b", "upper")));
    world.json(&["undo"]);
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn one_failure_does_not_stop_the_others() {
    let mut world = World::new();
    for id in ["s1", "s2", "s3"] {
        world.session("a", id);
    }
    world.write(world.file("b", "s2"), "in the way\n");
    let before = world.tree().into_keys().filter(|path| *path != world.file("b", "s2")).collect::<Vec<_>>();
    world.sh("pi-cwd mv --from a b\npi-cwd mv --from a b --json\nrm .pi/agent/sessions/*-b--/*s2.jsonl\npi-cwd mv --from a b\npi-cwd undo");
    assert_eq!(world.tree().into_keys().collect::<Vec<_>>(), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_file_of_the_project_that_cannot_be_read_is_reported() {
    let mut world = World::new();
    world.session("a", "s");
    world.write(world.file("a", "fragment"), body("fragment"));
    world.write(world.file("elsewhere", "fragment"), body("fragment"));
    assert_snapshot!(world.sh("pi-cwd mv --from a b").transcript);
}

#[test]
fn a_long_move_shows_a_progress_bar_on_a_terminal_only() {
    let world = World::new();
    (0..1000).for_each(|index| drop(world.session("a", &format!("s{index}"))));
    assert_eq!(world.run(&["mv", "--from", "a", "b"]).stderr, b"");
    // The store is locked, so the bar stays where it starts.
    let lock = fs::File::open(world.path(".pi/agent/pi-cwd/lock")).unwrap();
    lock.lock().unwrap();
    let terminal = terminal::Terminal::start(&world, 80, &["sh", "-c", "pi-cwd mv --from b a; cat"]);
    terminal.sees(" left");
    lock.unlock().unwrap();
    assert!(!terminal.sees("Moved 1000 sessions").contains(" left"));
}

#[test]
fn new_may_lie_inside_old_and_old_may_now_be_a_link_to_it() {
    let world = World::new();
    world.session("a", "s");
    world.mkdir("a/v2");
    world.json(&["mv", "--from", "a", "a/v2"]);
    assert!(!world.run(&["mv", "--from", "a", "a/v2"]).status.success());
    assert_eq!(world.files_of("s"), [world.file("a/v2", "s")]);

    fs::rename(world.path("a"), world.path("renamed")).unwrap();
    world.link("renamed", "a");
    world.json(&["mv", "--from", "a", "renamed"]);
    assert_eq!(world.files_of("s"), [world.file("renamed/v2", "s")]);
}

#[test]
fn sessions_that_travelled_inside_the_project() {
    let world = World::new();
    world.write(".pi/agent/settings.json", r#"{"sessionDir": ".pi/sessions"}"#);
    let parent = world.write("b/.pi/sessions/2026_p.jsonl", header("p", world.path("old")));
    let stale = world.path("old/.pi/sessions/2026_p.jsonl");
    let fork = world.write("b/web/.pi/sessions/2026_f.jsonl", fork_header("f", world.path("old/web"), stale));
    let before = world.tree();
    world.json(&["mv", "--from", "old", "b"]);
    assert_eq!(
        (&header_of(&fork)["cwd"], &header_of(&fork)["parentSession"]),
        (&json!(world.path("b/web")), &json!(parent))
    );
    world.json(&["undo"]);
    assert_eq!(world.tree(), before);
}

#[test]
fn forks_stay_attached_across_batches() {
    let world = World::new();
    let name = |index: usize| format!("s{:04}", index % 1200);
    // Parents come both before and after their forks.
    for index in 0..1200 {
        world.fork("a", &name(index), world.file("a", &name(index + 700)));
    }
    let before = world.tree();
    assert_eq!(world.json(&["mv", "--from", "a", "b"])["sessions"].as_array().unwrap().len(), 1200);
    for index in 0..1200 {
        assert_eq!(
            header_of(&world.file("b", &name(index)))["parentSession"],
            json!(world.file("b", &name(index + 700)))
        );
    }
    world.json(&["undo"]);
    assert_eq!(world.tree(), before);
}

#[test]
fn undo_keeps_what_happened_since() {
    let world = World::new();
    let file =
        world.write(world.file("a", "s"), header("s", world.path("a")).replace("\"version\":3,", "") + &body("s"));
    world.json(&["mv", "s", "b"]);
    // pi migrates the file, more is said, a fork is made, and another move is refused.
    let said = body("s") + &entry("e3", Some("e2"), "said since");
    world.write(world.file("b", "s"), header("s", world.path("b")) + &said);
    let fork = world.fork("b", "f", world.file("b", "s"));
    assert!(!world.run(&["mv", "absent", "b"]).status.success());

    world.json(&["undo"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), header("s", world.path("a")) + &said);
    assert_eq!(header_of(&fork)["parentSession"], json!(file));
}

#[test]
fn undo_takes_back_the_last_command_only() {
    let mut world = World::new();
    world.session("a", "s");
    world.sh("pi-cwd mv s b\npi-cwd mv s c\npi-cwd undo\npi-cwd undo\npi-cwd mv s a\nrm .pi/agent/sessions/*/*.jsonl\npi-cwd undo");
    assert_snapshot!(world.transcript);
}
