//! A move shows a conversation to nobody new, and splits none under a pi that holds no lease.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::*;

/// `b` is a checkout whose settings keep its sessions in it.
fn with_session_dir_in_checkout() -> World {
    let world = World::new();
    assert!(finished(world.program("git").args(["init", "-q", "b"])).status.success());
    world.write("b/.pi/settings.json", r#"{"sessionDir": "talks"}"#);
    world.session("a", "s");
    world
}

fn answer(world: &World, args: &[&str]) -> Value {
    serde_json::from_slice(&world.run(&[&["--json"], args].concat()).stdout).unwrap()
}

#[test]
fn an_untrusted_project_gets_no_conversation_into_its_checkout_unasked() {
    let mut world = with_session_dir_in_checkout();
    world.session("a", "t");
    world.session("link", "u");
    world.link("b", "link");
    let before = world.tree();
    world.sh(r#"
        pi-cwd mv s b
        pi-cwd mv s b --dry-run
        pi-cwd mv s t b --json
        pi-cwd mv --from a b
        pi-cwd adopt b >/dev/null
    "#);
    let mut pi = world.helper();
    pi.open("s", &world.file("a", "s"), &world.path("a")).unwrap();
    assert_eq!(answer(&world, &["mv", "s", "b"])["error"]["code"], "REFUSED");
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn nothing_is_asked_where_git_would_add_nothing_new_or_the_project_is_trusted() {
    let trust = |world: &World, dir| {
        world.write(".pi/agent/trust.json", json!({ world.path(dir).to_str().unwrap(): true }).to_string())
    };
    let moves = |world: &World, args: &[&str]| {
        world.json(args);
        assert_eq!(world.files_of("s"), [world.path("b/talks/2026_s.jsonl")]);
    };
    let world = with_session_dir_in_checkout();
    world.write("b/.gitignore", "*.jsonl\n");
    let notes = world.write(world.file("a", "s").with_extension("").join("notes.md"), "");
    assert_eq!(answer(&world, &["mv", "s", "b"])["error"]["code"], "REFUSED");
    fs::remove_file(notes).unwrap();
    moves(&world, &["mv", "s", "b"]);

    let world = with_session_dir_in_checkout();
    trust(&world, "b");
    moves(&world, &["mv", "s", "b"]);
    fs::remove_file(world.path(".pi/agent/trust.json")).unwrap();
    world.write("b/web/.pi/settings.json", r#"{"sessionDir": "talks"}"#);
    world.json(&["mv", "b/talks/2026_s.jsonl", "b/web"]);
    assert_eq!(world.files_of("s"), [world.path("b/web/talks/2026_s.jsonl")]);

    let world = with_session_dir_in_checkout();
    trust(&world, "a");
    moves(&world, &["mv", "--from", "a", "b", "--trust"]);
}

#[test]
fn a_session_dir_that_pi_cannot_read_is_named() {
    let world = with_session_dir_in_checkout();
    world.write("b/.pi/settings.json", r#"{"sessionDir": "talks",}"#);
    let said = String::from_utf8(world.run(&["mv", "s", "b"]).stderr).unwrap();
    assert!(said.contains("so its sessionDir does not count"), "{said}");
    assert_eq!(world.files_of("s"), [world.file("b", "s")]);
}

#[test]
fn a_terminal_is_asked_about_the_checkout() {
    let world = with_session_dir_in_checkout();
    for (key, file) in [("n", world.file("a", "s")), ("y", world.path("b/talks/2026_s.jsonl"))] {
        let terminal = Terminal::start(&world, 200, &["sh", "-c", "pi-cwd mv s b; echo status $?; cat"]);
        terminal.sees("Store the conversation there? [y/N]");
        terminal.keys(&format!("{key}\n"));
        terminal.sees(if key == "y" { "status 0" } else { "status 1" });
        assert_eq!(world.files_of("s"), [file]);
    }
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// The files with `text` in them that any user who can enter the home could read.
fn readable_by_all(world: &World, text: &str) -> Vec<String> {
    let is_open = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || entry.path().metadata().unwrap().permissions().mode() & 0o044 != 0
    };
    let files = walkdir::WalkDir::new(&world.home).follow_links(true).into_iter().filter_entry(is_open).flatten();
    let has_text = |file: &walkdir::DirEntry| fs::read_to_string(file.path()).is_ok_and(|all| all.contains(text));
    files.filter(has_text).map(|file| file.path().display().to_string()).collect()
}

#[test]
fn what_a_folder_kept_private_stays_private() {
    let moves: [&dyn Fn(&World); 3] = [
        &|world| drop(world.json(&["mv", "secret", "b"])),
        &|world| drop(world.json(&["mv", "--from", "a", "b"])),
        &|world| {
            let mut pi = world.helper();
            pi.open("secret", &world.file("a", "secret"), &world.path("a")).unwrap();
            pi.prepare(&world.path("b")).unwrap();
            ["handOver", "commit"].into_iter().for_each(|step| drop(pi.step(step).unwrap()));
        },
    ];
    for go in moves {
        let world = World::new();
        let file = world.session("a", "secret");
        set_mode(&file, 0o644);
        world.write(file.with_extension("").join("run/notes"), "of secret");
        world.write(file.with_file_name("artifacts/secret/data"), "of secret");
        // This sidecar is merged into one that is there, and the other is renamed.
        world.write(world.file("b", "secret").with_extension("").join("other"), "");
        assert_eq!(readable_by_all(&world, "of secret").len(), 3);
        set_mode(file.parent().unwrap(), 0o700);
        go(&world);
        assert_eq!(world.files_of("secret"), [world.file("b", "secret")]);
        assert_eq!(readable_by_all(&world, "of secret"), [""; 0]);
    }
}

#[test]
fn a_file_keeps_its_mode_where_its_new_folder_is_as_private() {
    for (old, new, mode) in [(0o700, 0o700, 0o644), (0o750, 0o750, 0o644), (0o750, 0o700, 0o644), (0o700, 0o750, 0o600)]
    {
        let world = World::new();
        set_mode(&world.session("a", "s"), 0o644);
        set_mode(world.file("a", "s").parent().unwrap(), old);
        set_mode(&world.mkdir(world.file("b", "s").parent().unwrap()), new);
        world.json(&["mv", "s", "b"]);
        assert_eq!(world.file("b", "s").metadata().unwrap().permissions().mode() & 0o777, mode, "{old:o} {new:o}");
    }
}

#[test]
fn backups_and_what_undo_makes_of_them_stay_private() {
    let world = World::new();
    for dir in ["a", "b"] {
        let sidecar = world.session(dir, "s").with_extension("");
        world.write(sidecar.join("notes"), "a secret");
        set_mode(&sidecar, 0o700);
    }
    world.json(&["mv", "--from", "a", "b"]);
    assert_eq!((world.files_of("s").len(), readable_by_all(&world, "a secret")), (1, vec![]));
    world.json(&["undo"]);
    assert!(world.file("a", "s").with_extension("").join("notes").exists());
    assert_eq!(readable_by_all(&world, "a secret"), [""; 0]);
}

/// Passes for pi's standalone binary in `dir`, until its input ends.
#[cfg(target_os = "linux")]
fn pi_without_lease(world: &World, dir: &str) -> std::process::Child {
    world.write("program/package.json", r#"{"piConfig":{}}"#);
    assert!(finished(world.program("cp").args(["/bin/cat", "program/pi"])).status.success());
    let mut pi = world.program(world.path("program/pi").to_str().unwrap());
    pi.current_dir(world.path(dir)).stdin(std::process::Stdio::piped()).spawn().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_stays_while_a_pi_without_a_lease_could_have_it_open() {
    let world = World::new();
    world.session("a", "s");
    let assert_stays = |args: &[&str], pid: u32| {
        let (before, answer) = (world.files_of("s"), answer(&world, args));
        let error = answer["failed"][0].get("error").unwrap_or(&answer["error"]);
        assert_eq!(error["code"], "SESSION_OPEN", "{answer}");
        assert!(error["message"].as_str().unwrap().contains(&format!("process {pid}")), "{answer}");
        assert_eq!(world.files_of("s"), before);
    };
    let mut pi = pi_without_lease(&world, "a");
    assert_stays(&["mv", "s", "b"], pi.id());
    assert_stays(&["mv", "--from", "a", "b"], pi.id());
    assert_eq!(world.json(&["mv", "s", "a"])["status"], "unchanged");
    fs::rename(world.path("a"), world.path("c")).unwrap();
    assert_stays(&["mv", "s", "c"], pi.id());
    world.link("c", "a");
    assert_stays(&["adopt", "c"], pi.id());
    fs::remove_file(world.path("a")).unwrap();
    world.mkdir("a");
    assert_stays(&["mv", "--from", "a", "c"], pi.id());

    // A pi in another project cannot have it yet, but may once it is there.
    world.json(&["mv", "s", "c"]);
    assert_stays(&["undo"], pi.id());
    let misfiled = world.write(world.file("b", "t"), header("t", world.path("c")));
    assert_eq!(answer(&world, &["doctor", "--fix"])["problems"][0]["path"], json!(misfiled));
    pi.wait().unwrap();
    world.json(&["undo"]);
    assert_eq!(answer(&world, &["doctor", "--fix"])["fixed"][0]["path"], json!(misfiled));
    assert_eq!(world.files_of("t"), [world.file("c", "t")]);
}
