//! `pi-cwd resume`, with a script in place of pi that says how it was started.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;

use crate::support::*;

fn world_with(program: &str, script: &str) -> World {
    let mut world = World::new();
    let file = world.write(format!("bin/{program}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    let ours = std::path::Path::new(BINARY).parent().unwrap();
    world.env.push(("PATH", format!("{}:{}:/usr/bin:/bin", world.path("bin").display(), ours.display())));
    world
}

const TELLS: &str = r#"printf '%s in %s:' "${0##*/}" "$(pwd -P)"; printf ' [%s]' "$@"; echo; env | grep -E '_(AGENT|PACKAGE)_DIR=' | sort"#;

#[test]
fn the_latest_session_that_is_here_or_has_left() {
    let mut world = world_with("pi", TELLS);
    age(&world.session("a", "older"), 500);
    age(&world.session("a", "latest"), 100);
    append(&world.session("b", "named"), "{\"type\":\"session_info\",\"name\":\"a\"}\n");
    world.write("own/.pi/settings.json", r#"{"sessionDir": "kept"}"#);
    world.sh(r#"
        cd a && pi-cwd resume
        pi-cwd mv latest "it's here" >/dev/null
        cd a && pi-cwd resume -- -p 'two words' --dry-run
        cd a && pi-cwd resume --dry-run -- -p '$(two) words'
        cd a && eval "$(pi-cwd resume --dry-run -- -p '$(two) words')"
        cd a && pi-cwd resume --dry-run --json
        pi-cwd mv latest own >/dev/null 2>&1
        cd a && pi-cwd resume
        cd b && pi-cwd resume lat
        pi-cwd resume old
        pi-cwd resume a
        touch .pi/agent/sessions/*/*older.jsonl && cd a && pi-cwd resume
        pi-cwd candidates -- resume ol
        pi-cwd candidates -- resume -- --
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_branch_means_the_latest_conversation_in_its_worktree() {
    let mut world = World::with_repository();
    world.prepare(
        "cd a; mkdir docs; for name in docs named idle gone; do git worktree add ../$name; done; rm -r ../gone
        git worktree add -b feature/pay ../pay; git worktree add -b inner ../pay/inner; mkdir ../pay/src",
    );
    age(&world.session("pay", "older"), 500);
    age(&world.session("pay/src", "latest"), 100);
    world.session("pay/inner", "of-inner");
    world.session("docs", "of-docs");
    world.session("named", "in-worktree");
    append(&world.session("b", "by-name"), "{\"type\":\"session_info\",\"name\":\"named\"}\n");
    world.sh(r#"
        cd a && pi-cwd resume feature/pay --dry-run
        cd a && pi-cwd resume docs --dry-run
        cd docs && pi-cwd resume inner --dry-run
        cd a && pi-cwd resume named --dry-run
        cd a && pi-cwd resume idle
        cd a && pi-cwd resume gone
        cd b && pi-cwd resume inner
        cd a && pi-cwd candidates -- resume feat
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn other_stores_and_another_name_for_pi() {
    let mut world = world_with("tau", TELLS);
    world.write("package/package.json", r#"{"piConfig": {"name": "tau", "configDir": ".tau"}}"#);
    world.write("agent/sessions/--x--/one.jsonl", header("one", world.path("b")));
    world.write("a/kept/2026_two.jsonl", header("two", world.path("a")));
    world.write("without.jsonl", r#"{"type":"session","id":"three"}"#);
    world.env.push(("PI_PACKAGE_DIR", world.path("package").display().to_string()));
    world.sh(r#"
        PI_PACKAGE_DIR=package pi-cwd --agent-dir agent resume one
        TAU_CODING_AGENT_DIR=agent pi-cwd resume one --dry-run
        cd a && pi-cwd --session-dir kept mv two ../b >/dev/null && pi-cwd --session-dir kept resume
        cd a && pi-cwd resume ../without.jsonl
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn it_becomes_pi() {
    let world = world_with("pi", "echo $$; exit 7");
    world.session("a", "s");
    let child = world.program(BINARY).args(["resume", "s"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let pid = format!("{}\n", child.id());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(7), pid.into_bytes()));
}

#[test]
fn refusals() {
    let mut world = world_with("pi", "echo started");
    world.session("gone", "lost");
    world.session("b", "closed");
    let mut pi = world.helper();
    pi.open("running", &world.session("b", "running"), &world.path("b")).unwrap();
    world.sh(r#"
        cd a && pi-cwd resume
        pi-cwd resume running --json | sed 's/process [0-9]*/process N/'
        pi-cwd resume lost
        pi-cwd resume nothing
        pi-cwd resume ''
        pi-cwd resume b
        ours=$(command -v pi-cwd); PATH=${ours%/*} pi-cwd resume closed
        echo '#!/no/such/shell' >bin/pi && pi-cwd resume closed
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn every_name_that_ls_shows_is_taken() {
    let world = World::new();
    let said =
        |id: &str, text: &str| world.write(world.file("a", id), header(id, world.path("a")) + &entry("e1", None, text));
    said("1", "fix  src/login.rs\nand its tests");
    said("2", &"a long question ".repeat(20));
    said("3", "an \u{1b}[31m escape");
    said("4", "notes");
    append(&said("5", "other"), "{\"type\":\"session_info\",\"name\":\"Notes\"}\n");
    let resumed = |name: &str| world.json(&["resume", name, "--dry-run"])["id"].as_str().unwrap().to_owned();
    let listed = String::from_utf8(world.run(&["ls", "a"]).stdout).unwrap();
    let column = listed.find("NAME").unwrap();
    for row in listed.lines().skip(1).filter(|row| !row.starts_with('4')) {
        assert_eq!(resumed(&row[column..]), row[..1], "{row}");
    }
    assert_eq!(resumed("a long quest…"), "2");
    // A name that the user gave goes before a first message.
    assert_eq!(resumed("notes"), "5");
    for unshown in ["a long quest", "other", "…"] {
        assert_eq!(world.run(&["resume", unshown, "--dry-run"]).status.code(), Some(1), "{unshown}");
    }
}

#[test]
fn each_printed_command_works_after_a_worktree_is_removed() {
    for (asked, lead) in
        [("ls", "to resume it: "), ("ls", "to bring them here: "), ("resume", "to bring the session here: ")]
    {
        let world = world_with("pi", "pwd -P > ~/started");
        world.prepare("cd a; git init; git -c user.name=t -c user.email=t@localhost commit --allow-empty -m first");
        world.prepare("cd a; git worktree add ../a-fix");
        let mut pi = world.helper();
        pi.open("s", &world.session("a", "s"), &world.path("a")).unwrap();
        drop(pi);
        world.json(&["mv", "s", "a-fix"]);
        let mut pi = world.helper();
        pi.open("s", &world.file("a-fix", "s"), &world.path("a-fix")).unwrap();
        let said = || {
            String::from_utf8(finished(world.program(BINARY).arg(asked).current_dir(world.path("a"))).stderr).unwrap()
        };
        assert!(said().contains("open in pi") && !said().contains("pi-cwd resume"), "{}", said());
        drop(pi);
        world.prepare("cd a; git worktree remove ../a-fix");

        let said = said();
        let command = said.lines().find_map(|line| line.split_once(lead)).unwrap_or_else(|| panic!("{said}")).1;
        world.prepare(&format!("cd a; {command}; pi-cwd resume"));
        assert_eq!(world.files_of("s"), [world.file("a", "s")]);
        assert_eq!(fs::read_to_string(world.path("started")).unwrap().trim_end(), world.path("a").to_str().unwrap());
    }
}
