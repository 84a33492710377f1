use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use insta::assert_snapshot;

use crate::support::*;

#[test]
fn moving_one_session() {
    let mut world = World::new();
    let file = world.session("a", "0001-one");
    world.fork("b", "0002-fork", &file);
    world.mkdir("frontend");
    world.sh(r#"
        pi-cwd mv 0001 b --dry-run
        pi-cwd mv 0001 b
        pi-cwd mv 0001 b
        pi-cwd mv .pi/agent/sessions/*-b--/*one.jsonl "it's new" --json
        pi-cwd mv 0001-one fronted
        pi-cwd mv 0001 '~/a' --agent-dir .pi/agent
        pi-cwd mv 0001 b --session-dir talks
        pi-cwd mv b/talks/2026_0001-one.jsonl a
        mkdir -p c/.pi && echo '{"sessionDir": ".pi/talks"}' > c/.pi/settings.json && pi-cwd mv 0002 c
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn refusals_and_dry_runs_change_nothing() {
    let mut world = World::new();
    world.session("a", "0001-one");
    world.session("a", "0001-two");
    world.write(world.file("b", "0001-two"), "somebody else's\n");
    world.write("empty.jsonl", "");
    world.write("entry.jsonl", body("x"));
    world.write("huge.jsonl", "x".repeat(1 << 20) + "\n" + &header("late", "/"));
    world.write("utf16.jsonl", header("wide", "/").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    world.write("latin1.jsonl", b"{\"type\":\"session\",\"id\":\"x\",\"cwd\":\"/caf\xe9\"}\n");
    world.link("nowhere", "dangling");
    let before = world.tree();
    world.sh(r#"
        pi-cwd mv 0001 new
        pi-cwd mv 0001 new --json
        pi-cwd mv 9999 new
        pi-cwd mv '' new
        pi-cwd mv a new
        pi-cwd mv absent.jsonl new
        pi-cwd mv empty.jsonl new
        pi-cwd mv entry.jsonl new
        pi-cwd mv huge.jsonl new
        pi-cwd mv utf16.jsonl new
        pi-cwd mv latin1.jsonl new
        pi-cwd mv /dev/null new
        pi-cwd mv 0001-one empty.jsonl
        pi-cwd mv 0001-one dangling
        pi-cwd mv 0001-one ''
        pi-cwd mv 0001-one "$(printf 'new\033[2J')"
        pi-cwd mv 0001-one "$(printf 'caf\351')"
        pi-cwd mv 0001-two b
        pi-cwd mv 0001-one new --dry-run
        pi-cwd mv 0001-one
        pi-cwd mv 0001-one new --force --json
    "#);
    let too_long = world.run(&["mv", "0001-one", &format!("{0}/{0}", "x".repeat(150)), "--json"]);
    assert!(String::from_utf8_lossy(&too_long.stdout).contains("NAME_TOO_LONG"));
    assert_snapshot!(world.transcript);
    assert_eq!(world.tree(), before);
    assert!(!world.path(".pi/agent/pi-cwd").exists());
}

#[test]
fn only_the_directory_changes_and_undo_restores_every_byte() {
    let forms: [fn(String) -> Vec<u8>; 8] = [
        |text| text.replace("\"version\":3,", "").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\nnot json\n{}", text.replace('\n', "\n\n")).into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.trim_end().into(),
        |text| text.lines().next().unwrap().into(),
        |text| [text.as_bytes(), b"\xff\xfe\0{\n"].concat(),
        |text| text.replace("\":", "\" : ").into(),
    ];
    for form in forms {
        let world = World::new();
        let content = |dir| form(header("s", world.path(dir)) + &body("s"));
        let file = world.write(world.file("a", "s"), content("a"));
        fs::set_permissions(&file, fs::Permissions::from_mode(0o440)).unwrap();
        age(&file, 1000);
        let facts = |file| fs::metadata(file).map(|metadata| (metadata.mode(), metadata.modified().unwrap())).unwrap();
        let (before, tree) = (facts(file.clone()), world.tree());

        world.json(&["mv", "s", "new"]);
        let expected = content("new");
        assert_eq!(
            fs::read(world.file("new", "s")).unwrap(),
            expected.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&expected)
        );
        assert_eq!((world.files_of("s").len(), facts(world.file("new", "s"))), (1, before));

        world.json(&["undo"]);
        assert_eq!((world.tree(), facts(file)), (tree, before));
    }
}

#[test]
fn the_printed_command_survives_any_directory_name() {
    for name in ["plain", "two words", "it's", "$(false)`false`", "tab\there", "new\nline", "中文", "-dash", "a\\b"] {
        let world = World::new();
        world.session("a", "s");
        let dir = world.mkdir(name);
        let resume = world.json(&["mv", "s", dir.to_str().unwrap()])["resume"].as_str().unwrap().to_owned();
        assert!(!resume.contains(char::is_control));
        let output = world
            .program("bash")
            .args(["-c", &format!("pi() {{ printf '%s %s' \"$PWD\" \"$*\"; }}; {resume}")])
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{} --session s", dir.display()));
    }
}

#[test]
fn source_and_destination_are_compared_as_files() {
    let folder = |world: &World, dir| world.file(dir, "s").parent().unwrap().to_owned();
    let aliases: [&dyn Fn(&World); 3] = [
        &|world| world.link(folder(world, "a"), folder(world, "b")),
        &|world| world.link(world.file("a", "s"), world.mkdir(folder(world, "b")).join("2026_s.jsonl")),
        &|world| fs::hard_link(world.file("a", "s"), world.mkdir(folder(world, "b")).join("2026_s.jsonl")).unwrap(),
    ];
    for alias in aliases {
        let world = World::new();
        let file = world.session("a", "s");
        alias(&world);
        world.json(&["mv", file.to_str().unwrap(), "b"]);
        assert_eq!(fs::read_to_string(world.file("b", "s")).unwrap(), header("s", world.path("b")) + &body("s"));
        assert_eq!(world.files_of("s").len(), 1);
    }
}

#[test]
fn an_id_cannot_lead_sidecars_astray() {
    let world = World::new();
    let file = world.write(world.file("a", "s"), header("../..", world.path("a")));
    let shared = world.write(file.with_file_name("artifacts/other/data"), "data");
    world.json(&["mv", file.to_str().unwrap(), "b"]);
    assert!(shared.exists());
}

#[test]
fn a_copy_of_an_open_session_is_not_mistaken_for_it() {
    let world = World::new();
    let mut pi = world.helper();
    pi.open("s", &world.session("a", "s"), &world.path("a")).unwrap();
    let output = world.run(&["mv", world.session("b", "s").to_str().unwrap(), "c"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("another file of this session is open in pi"));
}

#[test]
fn racing_moves_leave_one_file() {
    for _ in 0..10 {
        let world = World::new();
        world.session("a", "s");
        let start = |dir| {
            world.program(BINARY).args(["mv", "s", dir]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let succeeded = ["b", "c", "d", "e"].map(start).map(|mut racer| racer.wait().unwrap().success());
        assert!(succeeded.contains(&true));
        let [file] = &world.files_of("s")[..] else { panic!("{:?}", world.files_of("s")) };
        assert_eq!((body_of(file), world.litter()), (body("s"), vec![]));
        assert!(std::path::Path::new(header_of(file)["cwd"].as_str().unwrap()).is_dir());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_the_session() {
    let world = World::new();
    let file = world.session("a", "s");
    fs::File::options().write(true).open(&file).unwrap().set_len(100 << 20).unwrap();
    assert!(world.program("sh").args(["-c", "ulimit -d 16000 && pi-cwd mv s b"]).output().unwrap().status.success());
    assert_eq!(fs::metadata(world.file("b", "s")).unwrap().len(), 100 << 20);
}

#[test]
fn several_sessions_and_names() {
    let mut world = World::new();
    let naming = |name: &str| serde_json::json!({ "type": "session_info", "name": name }).to_string() + "\n";
    for (id, name) in [("0001", "Fix login/logout"), ("0002", "notes"), ("0003", "notes")] {
        append(&world.session("a", id), &naming(name));
    }
    let before = world.tree();
    world.sh(r#"
        pi-cwd mv 0001 9999 new
        pi-cwd mv notes new
        pi-cwd mv 0001 Q:/Users/u/app
        pi-cwd mv --from a 'Q:\Users\u\app'
        pi-cwd mv 0001 b --trust 2>&1 | head -n 1
        pi-cwd mv 0001 0002 new --dry-run
    "#);
    assert_eq!(world.tree(), before);
    world.sh(
        "pi-cwd mv 'fix login/logout' 0002 0001 new/deep\npi-cwd ls new --recursive | cut -c 1-4 | sort\npi-cwd undo",
    );
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
}
