//! `adopt`: proofs, guesses and questions, and the notice in `ls`.

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::*;

/// A session in `dir`, which is in the record of places: `adopt` notes each directory that it brings sessions to.
pub fn recorded_session(world: &World, dir: &str, id: &str) {
    let far = Path::new("/far/away").join(world.mkdir(dir).file_name().unwrap());
    world.write(world.file("far", id), header(id, far) + &body(id));
    world.json(&["adopt", dir, "--yes"]);
    assert_eq!(world.files_of(id), [world.file(dir, id)]);
}

/// A session of `cwd` whose tools read `files`.
fn working_session(world: &World, cwd: impl AsRef<Path>, id: &str, files: &[&str]) {
    let call = |file| json!({ "type": "toolCall", "name": "read", "arguments": { "path": file } });
    let message = json!({ "role": "assistant", "content": files.iter().map(call).collect::<Vec<_>>() });
    let entry = json!({ "type": "message", "id": "e3", "parentId": "e2", "message": message });
    world.write(world.file(id, id), format!("{}{}{entry}\n", header(id, cwd), body(id)));
}

pub fn git(world: &World, script: &str) {
    let git = r#"git() { command git -c user.name=t -c user.email=t@example.com "$@"; }"#;
    let output = world.program("sh").args(["-ec", &format!("{git}; {script}")]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

pub fn pairs(world: &World, dir: &str) -> Vec<Value> {
    world.json(&["adopt", dir, "--dry-run"])["pairs"].as_array().unwrap().clone()
}

pub fn cwd_of(world: &World, id: &str) -> PathBuf {
    let [file] = &world.files_of(id)[..] else { panic!("{id} is not in one file") };
    header_of(file)["cwd"].as_str().unwrap().into()
}

#[test]
fn a_renamed_parent_is_proven_and_moves_unasked() {
    let mut world = World::new();
    for (dir, id) in [("code/app", "s1"), ("code/app/web", "s2"), ("code/api", "s3"), ("code/cli", "s4")] {
        recorded_session(&world, dir, id);
    }
    world.session("code/deleted", "s5");
    world.sh("mv code projects && mv projects/cli projects/tool");
    let before = world.tree();
    world.sh(r#"
        cd projects/app && pi-cwd ls
        pi-cwd doctor | grep -A 1 'is gone'
        pi-cwd mv code projects
        pi-cwd adopt projects/app/web --dry-run --json
        pi-cwd adopt projects --dry-run
    "#);
    assert_eq!(world.tree(), before);
    world
        .sh("cd projects && pi-cwd adopt\npi-cwd adopt projects\npi-cwd ls projects/app 2>&1 | grep -c .\npi-cwd undo");
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
}

#[test]
fn a_new_directory_with_the_old_inode_number_is_no_proof() {
    let world = World::new();
    recorded_session(&world, "app", "s");
    fs::rename(world.path("app"), world.path("other")).unwrap();
    assert_eq!(pairs(&world, "other")[0]["proven"], true);

    // No test can choose an inode number, so the record is made to be of a directory that was born earlier.
    for file in fs::read_dir(world.path(".pi/agent/pi-cwd/places")).unwrap().map(|entry| entry.unwrap().path()) {
        let mut place: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        place["identity"]["born"] = json!(1);
        fs::write(file, place.to_string()).unwrap();
    }
    assert_eq!(pairs(&world, "other"), Vec::<Value>::new());
}

#[test]
fn proof_outlasts_another_directory_at_the_old_path() {
    let world = World::new();
    recorded_session(&world, "app", "early");
    age(&world.file("app", "early"), 60);
    fs::rename(world.path("app"), world.path("first")).unwrap();
    recorded_session(&world, "app", "late");
    assert_eq!(pairs(&world, "first"), Vec::<Value>::new(), "the old path exists");

    fs::remove_dir(world.path("app")).unwrap();
    let late = fs::File::open(world.file("app", "late")).unwrap();
    late.set_modified(std::time::SystemTime::now()).unwrap();
    assert_eq!(pairs(&world, "first")[0]["proven"], true);
    world.json(&["adopt", "first", "--yes"]);
    assert_eq!(["early", "late"].map(|id| cwd_of(&world, id)), ["first", "app"].map(|dir| world.path(dir)));
}

#[test]
fn removed_worktrees_go_to_the_main_checkout() {
    let mut world = World::new();
    world.write("repo/web/file", "");
    git(&world, "cd repo; git init -q; git add .; git commit -qm first");
    git(&world, "cd repo; for name in removed deleted moved; do git worktree add -q ../$name; done");
    for (dir, id) in [("removed/web", "s1"), ("removed/extra", "s2"), ("moved", "s3")] {
        recorded_session(&world, dir, id);
    }
    world.session("deleted", "s4");
    world.session("repo-fix", "s5");
    world.write(".pi/agent/trust.json", json!({ world.path("removed").to_str().unwrap(): false }).to_string());
    git(&world, "cd repo; git worktree remove -f ../removed; git worktree move ../moved ../away; rm -r ../deleted");
    let trust = fs::read(world.path(".pi/agent/trust.json")).unwrap();
    assert_snapshot!(world.sh("pi-cwd adopt repo\npi-cwd adopt away").transcript);
    let homes = ["repo/web", "repo", "away", "deleted", "repo-fix"].map(|dir| world.path(dir));
    assert_eq!(["s1", "s2", "s3", "s4", "s5"].map(|id| cwd_of(&world, id)), homes);
    world.json(&["adopt", "repo", "--yes"]);
    assert_eq!(["s4", "s5"].map(|id| cwd_of(&world, id)), [world.path("repo"), world.path("repo")]);
    assert_eq!(fs::read(world.path(".pi/agent/trust.json")).unwrap(), trust);
}

#[test]
fn a_fresh_clone_is_guessed_from_its_remote() {
    let world = World::new();
    let checkout =
        |dir| format!("git init -q {dir}; git -C {dir} remote add origin https://u:secret@example.com/r.git");
    git(&world, &checkout("app"));
    recorded_session(&world, "app", "s");
    git(&world, &format!("{}; rm -rf app", checkout("again")));
    let pair = &pairs(&world, "again")[0];
    assert_eq!(pair["evidence"], json!(["Both are checkouts with the same remote origin."]));
    assert_eq!(pair["proven"], false);
    assert!(!world.program("grep").args(["-rq", "secret", ".pi"]).status().unwrap().success());
}

#[test]
fn guesses_need_a_yes() {
    let mut world = World::new();
    working_session(&world, r"C:\Users\u\code\App", "s1", &[r"src\auth.ts", r"C:\Users\u\code\App\gone.ts", "/etc/x"]);
    working_session(&world, r"C:\Users\u\code\api", "s2", &[]);
    working_session(&world, "/old/blog", "namesake", &["posts/one.md", "posts/two.md"]);
    working_session(&world, "/old/src", "common", &[]);
    working_session(&world, "/old/draft", "renamed", &["ch1.tex", "ch2.tex", "README.md"]);
    for file in ["work/App/src/auth.ts", "work/api/x", "work/blog/x", "book/ch1.tex", "book/ch2.tex"] {
        world.write(file, "");
    }
    let before = world.tree();
    world.sh("pi-cwd ls work/App\npi-cwd adopt work\npi-cwd adopt book --json\npi-cwd adopt absent\npi-cwd adopt b");
    assert_eq!(world.tree(), before);
    world.sh("pi-cwd adopt work --yes\npi-cwd adopt book --yes");
    assert_snapshot!(world.transcript);
}

fn two_homes() -> World {
    let world = World::new();
    world.write(world.file("x", "s"), header("s", "/old/app") + &body("s"));
    world.mkdir("a/app");
    world.mkdir("b/app");
    world
}

#[test]
fn two_likely_places_are_never_chosen_between() {
    let mut world = two_homes();
    let before = world.tree();
    world.sh(r#"
        pi-cwd adopt --yes
        pi-cwd adopt --accept-only '[]'  | tail -n 1
        pi-cwd adopt --accept-only app
        pi-cwd adopt --accept-only '[["/old/app", "/nowhere"]]'
        pi-cwd adopt --accept-only "[[\"/old/app\", \"$HOME/a/app\"], [\"/old/app\", \"$HOME/b/app\"]]"
    "#);
    assert_eq!(world.tree(), before);
    assert_snapshot!(world.transcript);
    world.json(&["adopt", "--accept-only", &json!([["/old/app", world.path("b/app")]]).to_string()]);
    assert_eq!(cwd_of(&world, "s"), world.path("b/app"));
}

#[test]
fn a_terminal_is_asked() {
    let world = two_homes();
    let terminal = Terminal::start(&world, 200, &["sh", "-c", "pi-cwd adopt; echo status $?; cat"]);
    assert!(terminal.sees("a/app? [y/N]").contains("b/app (1 session, one of 2 likely places)"));
    terminal.keys("what\n");
    terminal.sees("Please answer y or n.");
    terminal.keys("\n");
    terminal.sees("b/app? [y/N]");
    assert_eq!(cwd_of(&world, "s"), Path::new("/old/app"));
    terminal.keys("y\n");
    terminal.sees("status 0");
    assert_eq!(cwd_of(&world, "s"), world.path("b/app"));
}
