//! The fault sweep of `crash.rs`, for the commands that follow a rename or merge two copies, and for their `undo`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::copies::{COMMAND, files, more, twice, with_sidecars};
use crate::crash::{assert_struck, fault_points, faults_at, trace_of, traced};
use crate::support::*;

/// In memory, where a sync takes no time.
fn quick_world() -> World {
    World::inside(Path::new("/dev/shm"))
}

/// Runs `command` in a fresh world with each fault at each point. `check` gets what `prepare` returned.
fn at_every_point<T>(prepare: impl Fn(&World) -> T, command: &[&str], check: impl Fn(&World, T, &str)) {
    at_calls(|_| true, prepare, command, check);
}

/// For a long command: only the calls that give or take a name. The others act on files that do not count yet.
fn at_every_name<T>(prepare: impl Fn(&World) -> T, command: &[&str], check: impl Fn(&World, T, &str)) {
    at_calls(
        |name| ["rename", "link", "mkdir", "rmdir"].iter().any(|call| name.contains(call)),
        prepare,
        command,
        check,
    );
}

fn at_calls<T>(
    is_swept: fn(&str) -> bool,
    prepare: impl Fn(&World) -> T,
    command: &[&str],
    check: impl Fn(&World, T, &str),
) {
    let clean = quick_world();
    prepare(&clean);
    traced(&clean, &[]).args(command).output().unwrap();
    let mut points = fault_points(&clean);
    points.retain(|(name, _)| is_swept(name));
    assert!(points.len() >= 4, "the trace is too short to be real: {points:?}");
    for fault in faults_at(points) {
        let world = quick_world();
        let prepared = prepare(&world);
        traced(&world, std::slice::from_ref(&fault)).args(command).output().unwrap();
        assert_struck(&world, &fault);
        let is_whole = |file: &PathBuf| body_of(file) == body("s") + &more();
        assert!(world.files_of("s").iter().any(is_whole), "{fault}: no file has the whole conversation");
        check(&world, prepared, &fault);
    }
}

#[test]
fn keeping_the_longer_copy() {
    for longer in ["laptop", "b"] {
        let prepare = |world: &World| {
            twice(world, "s", &[longer]);
            files(world)
        };
        at_every_point(prepare, &COMMAND, |world, before, fault| {
            // If the first run got to its end, this one finds no session.
            world.run(&COMMAND);
            let survivor = header("s", world.path("b")) + &body("s") + &more();
            assert_eq!(files(world), [(world.file("b", "s"), survivor)].into(), "{fault}");
            world.json(&["undo"]);
            assert_eq!((files(world), world.litter()), (before, vec![]), "{fault}");
        });
    }
}

#[test]
fn bringing_both_back() {
    for longer in ["laptop", "b"] {
        let prepare = |world: &World| {
            twice(world, "s", &[longer]);
            let before = files(world);
            world.json(&COMMAND);
            before
        };
        at_every_point(prepare, &["undo"], |world, before, fault| {
            world.run(&["undo"]);
            assert_eq!((files(world), world.litter()), (before, vec![]), "{fault}");
        });
    }
}

#[test]
fn doctor_moving_the_survivor() {
    at_every_point(
        |world| twice(world, "s", &["laptop"]),
        &["doctor", "--fix"],
        |world, (), fault| {
            world.run(&["doctor", "--fix"]);
            assert_eq!((world.files_of("s").len(), world.litter()), (1, vec![]), "{fault}");
            assert_eq!(body_of(&world.files_of("s")[0]), body("s") + &more(), "{fault}");
        },
    );
}

const ADOPT: [&str; 3] = ["adopt", "new/app", "--yes"];

/// A renamed project with all that follows it: a subagent, a fork elsewhere, and a refusal of trust.
fn renamed_project(world: &World) {
    let file = world.session("old/app", "s");
    append(&file, &more());
    world.write(file.with_extension("").join("child.jsonl"), fork_header("child", world.path("old/app"), &file));
    world.fork("a", "f", &file);
    let trust = json!({ world.path("old/app").to_str().unwrap(): false });
    world.write(".pi/agent/trust.json", format!("{trust:#}\n"));
    world.mkdir("new/app");
}

fn merged_sidecars(longer: &'static str) -> impl Fn(&World) {
    move |world| {
        twice(world, "s", &[longer]);
        with_sidecars(world);
    }
}

/// The files under `.pi`, in a form that is the same in every world.
fn contents(world: &World) -> BTreeSet<String> {
    let home = world.home.file_name().unwrap().to_str().unwrap();
    files(world).iter().map(|(file, text)| format!("{}: {text}", file.display()).replace(home, "HOME")).collect()
}

fn assert_holds(world: &World, expected: &BTreeSet<String>, fault: &str) {
    let found = contents(world);
    let [surplus, missing] = [&found - expected, expected - &found].map(|files| Vec::from_iter(files).join("\n"));
    assert!(found == *expected, "{fault}\nsurplus:\n{surplus}\nmissing:\n{missing}");
    assert_eq!(world.litter(), Vec::<PathBuf>::new(), "{fault}");
}

/// After the faulty `command`, another run of it must end as a clean one does, and `undo` must reverse both.
fn sweep_command(prepare: impl Fn(&World), command: &[&str]) {
    let clean = quick_world();
    prepare(&clean);
    let before = contents(&clean);
    clean.json(command);
    let after = contents(&clean);
    let is_trust = |file: &&String| file.contains("/trust.json: ");
    let with_old_trust =
        after.iter().filter(|file| !is_trust(file)).chain(before.iter().filter(is_trust)).cloned().collect();
    at_every_name(prepare, command, |world, (), fault| {
        // Trouble with pi's own file is a warning, and the sessions move all the same.
        let has_warned = |line: &String| line.starts_with("write(2") && line.contains("pi's trust decisions were not");
        let expected = if trace_of(world).iter().any(has_warned) { &with_old_trust } else { &after };
        run_again(world, command);
        assert_holds(world, expected, fault);
        world.json(&["undo"]);
        assert_holds(world, &before, &format!("{fault}, undone"));
    });
}

fn sweep_undo(prepare: impl Fn(&World), command: &[&str]) {
    let prepare = |world: &World| {
        prepare(world);
        let before = contents(world);
        world.json(command);
        before
    };
    at_every_name(prepare, &["undo"], |world, before, fault| {
        run_again(world, &["undo"]);
        assert_holds(world, &before, fault);
    });
}

/// Without waiting for a lock on `trust.json` to become stale.
fn run_again(world: &World, command: &[&str]) {
    let lock = world.path(".pi/agent/trust.json.lock");
    if lock.exists() {
        age(&lock, 60);
    }
    world.run(command);
}

#[test]
fn adopting() {
    sweep_command(renamed_project, &ADOPT);
}

#[test]
fn undoing_adopt() {
    sweep_undo(renamed_project, &ADOPT);
}

#[test]
fn merging_sidecars() {
    ["laptop", "b"].into_iter().for_each(|longer| sweep_command(merged_sidecars(longer), &COMMAND));
}

#[test]
fn parting_sidecars() {
    ["laptop", "b"].into_iter().for_each(|longer| sweep_undo(merged_sidecars(longer), &COMMAND));
}
