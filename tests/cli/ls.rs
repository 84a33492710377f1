use insta::assert_snapshot;
use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::*;

fn naming(name: &str) -> String {
    json!({ "type": "session_info", "name": name }).to_string() + "\n"
}

/// Sessions of the same size in any scratch home, so that a snapshot holds.
fn populate(world: &World) {
    let sessions = [
        ("a", "019e742e-9d84-7578", 120, body("the first")),
        (
            "a",
            "019e742e-a000-7000",
            7200,
            body("x") + &naming("old name") + &naming("重构登录模块，并且补上所有缺少的测试用例和文档"),
        ),
        ("b", "01a0167f-bc54-705e", 3 * 86_400, entry("e1", None, "two\nlines and \u{1b}[31m an escape")),
        ("gone/for/a/long/time/and/far/away", "01b00000-0000-7000", 400 * 86_400, String::new()),
    ];
    for (dir, id, seconds, body) in sessions {
        let content = header(id, world.path(dir)) + &body;
        age(&world.write(world.file(dir, id), content.clone() + &"\n".repeat(2500 - content.len())), seconds);
    }
}

#[test]
fn listing() {
    let mut world = World::new();
    world.sh("pi-cwd ls --all\npi-cwd ls --json");
    populate(&world);
    let mut pi = world.helper();
    pi.open("01a0167f-bc54-705e", &world.file("b", "01a0167f-bc54-705e"), &world.path("b")).unwrap();
    world.sh(r#"
        pi-cwd ls
        cd a && pi-cwd ls | tr -s ' '
        pi-cwd ls b | tr -s ' '
        pi-cwd ls --orphans | tr -s ' '
        pi-cwd ls b --json | sed 's/"modified":"[^"]*"/"modified":"…"/'
        pi-cwd mv "$(pi-cwd ls a | awk 'NR == 2 { print $1 }')" a
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn the_table_fits_the_terminal() {
    let world = World::new();
    populate(&world);
    let terminal = Terminal::start(&world, 72, &["sh", "-c", "pi-cwd ls --all; echo end; cat"]);
    assert_snapshot!(terminal.sees("end").trim_end());
}

#[test]
fn a_huge_session_is_described_from_its_ends() {
    let world = World::new();
    let prompt = json!({ "type": "message", "message": { "role": "system", "content": "\"user\" ".repeat(20_000) } });
    let file = world.write(world.file("a", "s"), format!("{}{prompt}\n{}", header("s", world.path("a")), body("s")));
    // Sparse: reading all of it would take many minutes.
    std::fs::File::options().write(true).open(&file).unwrap().set_len(1 << 40).unwrap();
    append(&file, &format!("\n{}", naming("the name")));
    let row = &world.json(&["ls", "a"])[0];
    assert_eq!((&row["name"], &row["firstMessage"]), (&json!("the name"), &json!("question of s")));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let world = World::new();
    populate(&world);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = world.program(BINARY).args(["ls", "--all"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn every_checkout_of_a_repository_and_session_dirs_below() {
    let mut world = World::new();
    let dirs = ["a", "a/src", "a/.trees/inside/deep", "login", "detached", "deleted", "b", "a-like"];
    for (index, dir) in dirs.into_iter().enumerate() {
        age(&world.session(dir, &format!("s{index}")), 100 * index as u64);
    }
    for (dir, id) in [("a/apps/web", "own"), ("login/apps/web", "own-too")] {
        world.write(format!("{dir}/.pi/settings.json"), r#"{"sessionDir": ".pi/kept"}"#);
        age(&world.write(format!("{dir}/.pi/kept/s.jsonl"), header(id, world.path(dir))), 1000 * id.len() as u64);
    }
    world.sh(r#"
        cd a && git init -q -b main && git -c user.name=t -c user.email=t@localhost commit -q --allow-empty -m first
        mv login kept && cd a && git worktree add -q -b feature/login ../login && mv ../kept/apps ../login
        cd a && git worktree add -q -b fix .trees/inside && git worktree add -q --detach ../detached
        cd a && git worktree add -q -b old ../deleted && rm -r ../deleted && mkdir src .trees/inside/deep
        cd login/apps && pi-cwd ls --worktrees | awk '{ print $1, $4, $5, $6 }'
        pi-cwd ls a --worktrees --json | grep -o '"id":"s[024]"\|"worktree":[^}]*' | grep -A1 '"id"' | grep -v '^--'
        pi-cwd ls a --recursive 2>/dev/null | awk '{ print $1, $5 }'
        pi-cwd ls a --recursive --json | grep -c branch
        pi-cwd ls b --worktrees
        git init -q empty && pi-cwd ls empty --worktrees
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_title_that_names_our_command_is_shown_as_it_is() {
    let mut world = World::new();
    let said = crate::support::entry("e1", None, "why pi-cwd undo fails");
    world.write("store/sessions/x/2026_s.jsonl", header("s", world.path("a")) + &said);
    world.sh("pi-cwd --agent-dir store mv s b");
    let listed = String::from_utf8(world.run(&["--agent-dir", "store", "ls", "a"]).stderr).unwrap();
    assert!(listed.contains("\"why pi-cwd undo fails\""), "{listed}");
    assert!(listed.contains(&format!("pi-cwd --agent-dir {} resume", world.path("store").display())), "{listed}");
}
