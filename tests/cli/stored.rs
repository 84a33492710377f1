//! Stored files, spelled out: those that a later release wrote, and states that are hard to bring about.

mod releases;

use std::fs;

use serde_json::json;

use crate::support::*;

fn record(world: &World) -> String {
    json!({
        "version": 1,
        "kind": "closed",
        "run": { "id": "00000000000000000001-1", "project": null },
        "created": [],
        "moves": [{
            "id": "s",
            "source": world.file("a", "s"),
            "dest": world.file("b", "s"),
            "oldHeader": header("s", world.path("a")).trim_end(),
            "newHeader": header("s", world.path("b")).trim_end(),
        }],
    })
    .to_string()
}

#[test]
fn a_journal_record_is_settled_and_can_be_undone() {
    let world = World::new();
    world.session("a", "s");
    append(&world.session("b", "s"), "grown\n");
    world.write(".pi/agent/pi-cwd/journal/00000000000000000002-1.json", record(&world));
    world.json(&["undo"]);
    assert_eq!((world.files_of("s"), world.litter()), (vec![world.file("a", "s")], vec![]));
    assert_eq!(body_of(&world.file("a", "s")), body("s") + "grown\n");
}

#[test]
fn a_record_from_a_newer_release_is_left_alone() {
    let world = World::new();
    let record = world.write(".pi/agent/pi-cwd/journal/1.json", r#"{"version": 2}"#);
    assert!(String::from_utf8_lossy(&world.run(&["doctor", "--fix"]).stderr).contains("written by a newer pi-cwd"));
    assert!(record.exists());
}

#[test]
fn a_lease_counts_while_it_is_locked() {
    let world = World::new();
    let session =
        json!({ "seat": 1, "id": "s", "file": world.session("a", "s"), "cwd": world.path("b"), "draft": false });
    world.write(
        ".pi/agent/pi-cwd/leases/1/lease.json",
        json!({ "version": 1, "pid": 1, "sessions": [session] }).to_string(),
    );
    let lock = fs::File::open(world.write(".pi/agent/pi-cwd/leases/1/lock", "")).unwrap();
    lock.lock().unwrap();
    assert_eq!(world.json(&["root", "--session", "s"])["root"], json!(world.path("b")));
    lock.unlock().unwrap();
    assert_eq!(world.json(&["root", "--session", "s"])["root"], json!(world.path("a")));
}

#[test]
fn a_lease_without_its_helper_counts_while_its_pi_lives_and_not_for_a_later_process_with_that_id() {
    let world = World::new();
    let mut pi = world.helper();
    pi.open("s", &world.session("a", "s"), &world.path("a")).unwrap();
    pi.kill_helper_only();
    assert_eq!(world.json(&["ls", "a"])[0]["open"], true);

    let lease =
        fs::read_dir(world.path(".pi/agent/pi-cwd/leases")).unwrap().next().unwrap().unwrap().path().join("lease.json");
    let mut content: serde_json::Value = serde_json::from_slice(&fs::read(&lease).unwrap()).unwrap();
    content["startMark"] = "an earlier time".into();
    fs::write(&lease, content.to_string()).unwrap();
    assert_eq!(world.json(&["mv", "s", "b"])["status"], "moved");
    assert!(!lease.exists());
}

#[test]
fn a_newer_or_unreadable_lease_protects_its_sessions_and_breaks_no_command() {
    let newer = r#"{"version": 2, "owner": {}, "sessions": [{"id": "s", "places": []}]}"#;
    for (content, names_its_sessions) in [(newer, true), ("{\"version\": 1, \"pi", false), ("", false)] {
        let world = World::new();
        world.json(&["install"]);
        world.session("a", "s");
        world.session("a", "other");
        world.write(".pi/agent/pi-cwd/leases/1/lease.json", content);
        let lock = fs::File::open(world.write(".pi/agent/pi-cwd/leases/1/lock", "")).unwrap();
        lock.lock().unwrap();
        for command in [&["ls", "--all"][..], &["doctor", "--fix"], &["root", "--session", "s"]] {
            world.json(command);
        }
        assert!(
            String::from_utf8_lossy(&world.run(&["mv", "s", "b"]).stderr).contains("damaged or from a newer pi-cwd")
        );
        assert_eq!(world.run(&["mv", "other", "b"]).status.success(), names_its_sessions);
        lock.unlock().unwrap();
        world.json(&["mv", "s", "b"]);
    }
}
