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
