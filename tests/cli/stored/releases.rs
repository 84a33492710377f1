//! What each earlier release really stored, from `tests/stored/`. Today's binary has to read all of it.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use crate::support::*;

const ALL: [&str; 4] = ["0.1", "0.2", "0.3", "0.4"];
const SINCE_0_2: [&str; 3] = ["0.2", "0.3", "0.4"];

/// A world with the files of a fixture. Its pi is this process if `pi_lives`, and has ended otherwise.
fn stored(release: &str, name: &str, pi_lives: bool) -> World {
    println!("{name}, as {release} stored it");
    let world = World::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/{release}/{name}.txt"));
    let mut text = fs::read_to_string(fixture).unwrap();
    for (word, value) in placeholders(&world, pi_lives) {
        text = text.replace(&format!("{{{word}}}"), &value);
    }
    for file in text.strip_suffix('\n').unwrap().split("\n-- ").skip(1) {
        let (path, content) = file.split_once('\n').unwrap();
        world.write(path, content);
    }
    world
}

fn placeholders(world: &World, pi_lives: bool) -> Vec<(&'static str, String)> {
    let (home, a) = (world.home.to_str().unwrap(), world.path("a"));
    let facts = a.metadata().unwrap();
    let born = facts.created().unwrap().duration_since(UNIX_EPOCH).unwrap();
    let fnv = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    let from_proc = |file: &str| fs::read_to_string(Path::new("/proc").join(file)).unwrap_or_default();
    let start_time = from_proc("self/stat").rsplit(") ").next().unwrap().split(' ').nth(19).map(str::to_owned);
    vec![
        ("home", home.to_owned()),
        ("home-folder", home[1..].replace('/', "-")),
        ("now", format!("{:.3}", jiff::Timestamp::now() + jiff::SignedDuration::from_millis(1))),
        ("digest-of-a", format!("{:016x}", a.to_str().unwrap().bytes().fold(0xcbf2_9ce4_8422_2325, fnv))),
        ("inode-of-a", facts.ino().to_string()),
        ("birth-of-a", born.as_nanos().to_string()),
        ("pid", std::process::id().to_string()),
        ("boot-id", from_proc("sys/kernel/random/boot_id").trim().to_owned()),
        ("start-time", start_time.filter(|_| pi_lives).unwrap_or("0".into())),
    ]
}

fn only_session(world: &World) -> (String, PathBuf) {
    let rows = world.json(&["ls", "--all"]);
    assert_eq!(rows.as_array().unwrap().len(), 1, "{rows}");
    (rows[0]["id"].as_str().unwrap().into(), rows[0]["path"].as_str().unwrap().into())
}

fn only_entry(folder: &Path) -> PathBuf {
    fs::read_dir(folder).unwrap().next().unwrap().unwrap().path()
}

fn text_of(file: impl AsRef<Path>) -> String {
    fs::read_to_string(file).unwrap()
}

#[test]
fn a_finished_move_is_undone_with_its_fork_and_its_sidecar() {
    for release in ALL {
        let world = stored(release, "finished-move", false);
        let bodies = ["s", "f"].map(|id| body_of(&world.file("b", id)));
        world.json(&["undo"]);
        let file = world.file("a", "s");
        assert_eq!(world.files_of("s"), std::slice::from_ref(&file));
        assert_eq!(text_of(&file), header("s", world.path("a")) + &bodies[0]);
        assert_eq!(text_of(world.file("b", "f")), fork_header("f", world.path("b"), &file) + &bodies[1]);
        assert_eq!(text_of(file.with_extension("").join("state")), "kept");
    }
}

#[test]
fn a_departure_leads_to_the_session_that_left() {
    for release in ["0.3", "0.4"] {
        let world = stored(release, "finished-move", false);
        let resumed =
            finished(world.program(BINARY).args(["resume", "--dry-run", "--json"]).current_dir(world.path("a")));
        assert_eq!(serde_json::from_slice::<Value>(&resumed.stdout).unwrap()["path"], json!(world.file("b", "s")));
    }
}

#[test]
fn an_interrupted_move_is_rolled_back() {
    for release in ALL {
        for name in ["killed-before-publishing", "killed-after-publishing", "killed-inside-pi"] {
            let world = stored(release, name, false);
            let before = body_of(&only_entry(world.file("a", "s").parent().unwrap()));
            world.json(&["install"]);
            assert_eq!(world.json(&["doctor", "--fix"])["fixed"][0]["kind"], "unfinished-move");
            let (id, file) = only_session(&world);
            assert_eq!((world.files_of(&id).len(), world.litter()), (1, vec![]));
            assert_eq!((&header_of(&file)["cwd"], body_of(&file)), (&json!(world.path("a")), before));
        }
    }
}

#[test]
fn a_merge_is_undone_with_both_copies_and_the_trust() {
    for release in SINCE_0_2 {
        let world = stored(release, "merge-with-trust", false);
        world.json(&["undo"]);
        for (dir, id, entries) in [("old", "s", 3), ("b", "s", 2), ("old", "t", 2), ("b", "t", 3)] {
            let file = world.file(dir, id);
            assert_eq!(header_of(&file)["cwd"], json!(world.path(dir)));
            assert!(body_of(&file).starts_with(&body(id)));
            assert_eq!(body_of(&file).lines().count(), entries, "{id} in {dir}");
        }
        let old = world.path("old").display().to_string();
        let trust: Value = serde_json::from_str(&text_of(world.path(".pi/agent/trust.json"))).unwrap();
        assert_eq!(trust, json!({ &old: true, format!("{old}/vendor"): false }));
    }
}

#[test]
fn a_place_proves_a_rename() {
    for release in SINCE_0_2 {
        let world = stored(release, "places", false);
        fs::rename(world.path("a"), world.path("renamed")).unwrap();
        assert_eq!(world.json(&["adopt", "renamed"])["pairs"][0]["proven"], true);
        assert_eq!(header_of(&only_session(&world).1)["cwd"], json!(world.path("renamed")));
    }
}

/// `mv` may ask the pi, which here never answers, or refuse at once. It may not move the file itself.
fn assert_protected(world: &World, lease: &Path) {
    let (id, file) = only_session(world);
    assert_eq!(world.json(&["ls", "a"])[0]["open"], true);
    assert!(String::from_utf8_lossy(&world.run(&["resume", &id, "--json"]).stdout).contains("SESSION_OPEN"));

    let before = text_of(&file);
    let mut mv = world.program(BINARY).args(["mv", &id, "b"]).stderr(Stdio::null()).spawn().unwrap();
    let ended = until(|| match mv.try_wait().unwrap() {
        None if fs::read_dir(lease).unwrap().count() == 2 => Err("mv has neither asked nor ended".into()),
        ended => Ok(ended),
    });
    if ended.is_none() {
        finished(world.program("sh").args(["-c", "kill -INT $0", &mv.id().to_string()]));
    }
    assert!(!mv.wait().unwrap().success());
    assert_eq!((world.files_of(&id), text_of(&file)), (vec![file], before));
}

#[test]
fn a_lease_protects_its_session_while_its_helper_lives() {
    for release in ALL {
        let world = stored(release, "open", false);
        let lease = only_entry(&world.path(".pi/agent/pi-cwd/leases"));
        let lock = File::open(lease.join("lock")).unwrap();
        lock.lock().unwrap();
        assert_protected(&world, &lease);
        lock.unlock().unwrap();
        assert_eq!(world.json(&["mv", &only_session(&world).0, "b"])["status"], "moved");
    }
}

/// 0.1 did not record when its pi had started. The mark has another form on other systems.
#[test]
#[cfg(target_os = "linux")]
fn a_lease_protects_its_session_while_only_its_pi_lives() {
    for release in SINCE_0_2 {
        let world = stored(release, "open", true);
        assert_protected(&world, &only_entry(&world.path(".pi/agent/pi-cwd/leases")));
    }
}
