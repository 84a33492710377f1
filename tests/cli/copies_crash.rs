//! The fault sweep of `crash.rs`, for the commands that delete the shorter of two copies or bring it back.

use crate::copies::{COMMAND, files, more, twice};
use crate::crash::{FULL, KILL, fault_points, trace_of, traced};
use crate::support::*;

/// Runs `command` in a fresh world with each fault at each point. `check` gets what `prepare` returned.
fn at_every_point<T>(prepare: impl Fn(&World) -> T, command: &[&str], check: impl Fn(&World, T, &str)) {
    let clean = World::new();
    prepare(&clean);
    traced(&clean, &[]).args(command).output().unwrap();
    let points = fault_points(&clean);
    assert!(points.len() >= 4, "the trace is too short to be real: {points:?}");
    for (name, count) in points {
        for fault in [KILL, FULL].map(|fault| format!("{name}:{fault}:when={count}")) {
            let world = World::new();
            let prepared = prepare(&world);
            traced(&world, std::slice::from_ref(&fault)).args(command).output().unwrap();
            let has_struck = |line: &String| line.contains("INJECTED") || line.contains("killed by SIGKILL");
            assert!(trace_of(&world).iter().any(has_struck), "{fault} did not strike");
            let is_whole = |file: &std::path::PathBuf| body_of(file) == body("s") + &more();
            assert!(world.files_of("s").iter().any(is_whole), "{fault}: no file has the whole conversation");
            check(&world, prepared, &fault);
        }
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
