//! Limits of the machine, folders that may not be written or read, and `sudo`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::json;
use walkdir::WalkDir;

use crate::support::*;

const NOBODY: u32 = 65534;

fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

fn give_away(world: &World) {
    for entry in WalkDir::new(&world.home) {
        std::os::unix::fs::lchown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

/// Root may read and write anything, so under root the home is given to another user, who runs a copy of the binary.
fn as_user(world: &World, args: &[&str]) -> Output {
    let copy = world.path("pi-cwd");
    if !copy.exists() {
        // By another process: a file that a thread of ours has open for writing cannot be run.
        assert!(Command::new("cp").arg(BINARY).arg(&copy).status().unwrap().success());
    }
    let mut command = world.program(copy.to_str().unwrap());
    if is_root() {
        give_away(world);
        command.uid(NOBODY).gid(NOBODY);
    }
    finished(command.args(args))
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn said(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned() + &String::from_utf8_lossy(&output.stderr)
}

#[test]
fn a_fork_or_sidecar_in_a_read_only_folder_is_a_warning() {
    let world = World::new();
    let file = world.session("a", "s");
    let fork = world.fork("locked", "f", &file);
    let sidecar = world.write(file.with_file_name("artifacts/s/plan"), "plan");
    let locked = [fork.parent().unwrap(), sidecar.ancestors().nth(2).unwrap()];
    locked.iter().for_each(|folder| set_mode(folder, 0o555));

    let output = as_user(&world, &["mv", "s", "b"]);
    assert!(output.status.success(), "{}", said(&output));
    for warning in ["2026_f.jsonl still names its parent's old file", "that extensions keep for this session stay in"] {
        assert!(said(&output).contains(warning), "{}", said(&output));
    }
    assert!(as_user(&world, &["mv", "s", "c"]).status.success());
    assert_eq!((world.files_of("s"), world.litter(), sidecar.exists()), (vec![world.file("c", "s")], vec![], true));

    locked.iter().for_each(|folder| set_mode(folder, 0o755));
    as_user(&world, &["doctor", "--fix"]);
    assert_eq!(header_of(&fork)["parentSession"], json!(world.file("c", "s")));
}

#[test]
fn what_cannot_be_read_below_old_is_reported() {
    let world = World::new();
    world.session("a", "readable");
    let unreadable = [world.session("a/web", "file"), world.session("a/api", "folder").parent().unwrap().to_owned()];
    let unrelated = world.session("ab", "other");
    unreadable.iter().chain([&unrelated]).for_each(|path| set_mode(path, 0));
    let output = as_user(&world, &["mv", "--from", "a", "b", "--json"]);
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let failed: Vec<_> = report["failed"]
        .as_array()
        .unwrap()
        .iter()
        .map(|failed| PathBuf::from(failed["path"].as_str().unwrap()))
        .collect();
    assert_eq!((output.status.code(), failed), (Some(1), vec![unreadable[1].clone(), unreadable[0].clone()]));
    assert!(world.file("b", "readable").exists());
    set_mode(&unreadable[1], 0o755);
}

#[test]
fn what_root_creates_in_a_users_store_is_the_users() {
    let world = World::new();
    world.fork("b", "f", world.session("a", "s"));
    // Only root can act for another user. For anyone else, everything is theirs to begin with.
    if is_root() {
        give_away(&world);
    }
    let owner = fs::metadata(&world.home).unwrap().uid();
    world.json(&["mv", "s", "new/deep"]);
    world.json(&["mv", "--from", "new/deep", "a"]);
    world.json(&["install"]);
    let mut pi = world.helper();
    pi.open("s", &world.file("a", "s"), &world.path("a")).unwrap();
    pi.prepare(&world.path("other")).unwrap();
    let entries = WalkDir::new(&world.home).into_iter().flatten();
    let foreign: Vec<_> =
        entries.filter(|entry| entry.path().symlink_metadata().is_ok_and(|metadata| metadata.uid() != owner)).collect();
    assert!(foreign.is_empty(), "{foreign:?}");
}

fn with_fault(world: &World, injection: &str, args: &[&str]) -> Output {
    let output = finished(
        world.program("strace").args(["-f", "-o", "trace", "-e", &format!("inject={injection}"), BINARY]).args(args),
    );
    assert!(fs::read_to_string(world.path("trace")).unwrap().contains("INJECTED"), "{injection} did not strike");
    fs::remove_file(world.path("trace")).unwrap();
    output
}

#[test]
fn without_file_locks_a_move_says_the_cause_and_the_remedy() {
    let world = World::new();
    world.session("a", "s");
    let before = world.tree();
    for error in ["ENOLCK", "EOPNOTSUPP"] {
        let output = with_fault(&world, &format!("flock:error={error}"), &["mv", "s", "new"]);
        assert!(said(&output).contains("\nhint: moving needs file locks"), "{}", said(&output));
        assert_eq!((output.status.code(), world.tree(), world.litter()), (Some(1), before.clone(), vec![]));
    }
}

#[test]
fn without_threads_everything_still_works() {
    let world = World::new();
    world.session("a", "s");
    // A few sessions would be listed without a thread in any case.
    (0..40).for_each(|index| drop(world.session("a", &format!("other{index}"))));
    let no_threads = "?clone,?clone3:error=EAGAIN";
    assert!(said(&with_fault(&world, no_threads, &["ls", "--all"])).contains("question of s"));
    let output = finished(world.program("strace").args([
        "-f",
        "-o",
        "trace",
        "-e",
        &format!("inject={no_threads}"),
        BINARY,
        "mv",
        "s",
        "b",
    ]));
    assert_eq!((output.status.code(), world.files_of("s")), (Some(0), vec![world.file("b", "s")]));
}

#[test]
fn with_too_few_open_files_a_move_works_or_says_the_remedy() {
    let mut outcomes = Vec::new();
    for limit in 4..12 {
        let world = World::new();
        let file = world.session("a", "s");
        let script = format!("ulimit -n {limit} && exec pi-cwd mv \"$0\" new");
        let output = finished(world.program("sh").args(["-c", &script]).arg(&file));
        let moved = output.status.success();
        assert!(moved || said(&output).contains("ulimit -n"), "{limit}: {}", said(&output));
        let expected = vec![world.file(if moved { "new" } else { "a" }, "s")];
        assert_eq!(
            (world.files_of("s"), world.path("new").exists(), world.litter()),
            (expected, moved, vec![]),
            "{limit}"
        );
        outcomes.push(moved);
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
fn doctor_reads_huge_files_without_line_breaks_in_constant_memory() {
    let world = World::new();
    let (session, fragment) =
        (world.session("b", "s"), world.write(world.file("a", "s"), entry("e4", Some("e3"), "more")));
    let blob = world.write(world.file("a", "blob"), "");
    for file in [&session, &blob] {
        fs::File::options().write(true).open(file).unwrap().set_len(300 << 20).unwrap();
    }
    append(&session, &format!("\n{}", entry("e3", Some("e2"), "after the long line")));
    let output = finished(world.program("sh").args(["-c", "ulimit -d 128000 && exec pi-cwd doctor --fix"]));
    assert!(said(&output).starts_with("fixed: ") && !fragment.exists(), "{}", said(&output));
}

#[test]
fn ctrl_c_in_a_project_move_reports_what_has_moved() {
    let world = World::new();
    for id in ["s1", "s2", "s3"] {
        // Each fills a batch.
        append(&world.session("a", id), &"x".repeat(1 << 20));
    }
    let mut strace = world.program("strace");
    let output = finished(strace.args([
        "-o",
        "trace",
        "-e",
        "inject=fchmod:signal=INT:when=2",
        BINARY,
        "mv",
        "--from",
        "a",
        "b",
    ]));
    assert!(
        said(&output).starts_with("Moved 1 session to") && said(&output).contains("error: interrupted"),
        "{}",
        said(&output)
    );
    assert_eq!(
        (output.status.code(), world.files_of("s2"), world.litter()),
        (Some(1), vec![world.file("a", "s2")], vec![])
    );
}

#[test]
fn doctor_names_what_it_cannot_read_and_its_remedies_work() {
    let world = World::new();
    world.json(&["install"]);
    let folder_of = |file: PathBuf| file.parent().unwrap().to_owned();
    let (file, unlisted) = (world.session("a", "file"), folder_of(world.session("b", "folder")));
    world.mkdir("Z");
    let inside = world.session("Z", "inside");
    world.link("nowhere", world.file("a", "dangling"));
    let modes = [(&file, 0), (&unlisted, 0), (&folder_of(inside.clone()), 0o400)];
    modes.iter().for_each(|(path, mode)| set_mode(path, *mode));

    let output = as_user(&world, &["doctor", "--json"]);
    let problems = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["problems"].take();
    let problems = problems.as_array().unwrap();
    assert_eq!((output.status.code(), problems.len()), (Some(1), 3), "{}", said(&output));
    for (problem, path) in problems.iter().zip([inside, file, unlisted]) {
        assert_eq!((&problem["kind"], &problem["path"]), (&json!("unreadable"), &json!(path)));
        assert_eq!(problem["message"], format!("{} cannot be read: Permission denied (os error 13)", path.display()));
        finished(world.program("sh").args(["-c", problem["remedy"].as_str().unwrap()]));
    }
    assert_eq!(said(&as_user(&world, &["doctor"])), "No problems\n");
}

#[test]
fn a_project_moves_and_comes_back_with_sixteen_open_files() {
    let world = World::new();
    (0..300).for_each(|index| drop(world.session("a", &format!("s{index}"))));
    let before = world.tree();
    for command in ["mv --from a b", "undo"] {
        // Closing is slow, as it is for large files, so those that wait for it pile up.
        let strace = "strace -f --seccomp-bpf -o /dev/null -e trace=close -e inject=close:delay_enter=20ms:when=2+50";
        let script = format!("exec {strace} sh -c 'ulimit -n 16 && exec pi-cwd {command}'");
        let output = finished(world.program("sh").args(["-c", &script]));
        assert!(output.status.success() && said(&output).starts_with("Moved 300 sessions"), "{}", said(&output));
    }
    assert_eq!((world.tree(), world.litter()), (before, vec![]));
}

#[test]
fn a_file_past_the_size_limit_is_an_error_that_leaves_nothing() {
    let world = World::new();
    append(&world.session("a", "s"), &entry("e3", Some("e2"), &"x".repeat(500_000)));
    let before = world.tree();
    for command in ["mv s new/deep", "mv --from a b"] {
        let output = finished(world.program("sh").args(["-c", &format!("ulimit -f 100 && exec pi-cwd {command}")]));
        assert!(said(&output).contains("hint: raise `ulimit -f`"), "{}", said(&output));
        assert_eq!((output.status.code(), world.litter()), (Some(1), vec![]));
        assert!(world.tree() == before);
    }
}

#[test]
fn the_store_is_read_no_more_often_for_many_ids_or_names_than_for_two() {
    let readings = |start: &str, count: usize| {
        let world = World::new();
        let bystander = world.session("other", "bystander");
        for index in 0..count {
            let name = json!({ "type": "session_info", "name": format!("name{index}") });
            append(&world.session("a", &format!("id{index}")), &format!("{name}\n"));
        }
        let mut strace = world.program("strace");
        strace.args(["-f", "-o", "trace", "-e", "trace=?open,openat", BINARY, "mv"]);
        let output = finished(strace.args((0..count).map(|index| format!("{start}{index}"))).arg("new"));
        assert!(said(&output).starts_with(&format!("Moved {count} sessions")), "{}", said(&output));
        fs::read_to_string(world.path("trace")).unwrap().matches(bystander.to_str().unwrap()).count()
    };
    // Once for the ids, and once under the store's lock for the forks.
    assert_eq!([readings("id", 2), readings("id", 20)], [2, 2]);
    assert_eq!(readings("name", 20), readings("name", 2));
}
