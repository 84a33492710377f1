//! `adopt` moves unasked only what is certain, whatever has happened to a path.

use std::fs;
use std::path::Path;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::adopt::{cwd_of, git, pairs};
use crate::support::terminal::Terminal;
use crate::support::*;

/// What is on record of a pi that ran.
#[derive(Clone, Copy, Debug, PartialEq)]
enum OnRecord {
    Sessions,
    /// As the second release kept it.
    Directories,
    Nothing,
}

const RECORDS: [OnRecord; 3] = [OnRecord::Sessions, OnRecord::Directories, OnRecord::Nothing];

/// Waits until the clock of files has gone on, so that what happens next is later.
fn later(world: &World) {
    let now = || world.write("clock", "x").metadata().unwrap().modified().unwrap();
    let before = now();
    until(|| (now() > before).then_some(()).ok_or("the same time".to_owned()));
}

/// pi begins or continues the session `id` in `dir`.
fn talk(world: &World, dir: &str, id: &str, on_record: OnRecord) {
    let (cwd, file) = (world.mkdir(dir), world.file(dir, id));
    later(world);
    if !file.exists() {
        let now = jiff::Timestamp::now().to_string();
        world.write(&file, header(id, &cwd).replace("2026-01-01T00:00:00.000Z", &now));
    }
    if on_record != OnRecord::Nothing {
        world.helper().open(id, &file, &cwd).unwrap();
    }
    if on_record == OnRecord::Directories {
        for log in fs::read_dir(world.path(".pi/agent/pi-cwd/ran")).unwrap().map(|entry| entry.unwrap().path()) {
            fs::write(&log, fs::read_to_string(&log).unwrap().replace(&json!(id).to_string(), "null")).unwrap();
        }
    }
    append(&file, &body(id));
    later(world);
}

fn repository(world: &World, dir: &str) {
    git(world, &format!("git init -q {dir}; git -C {dir} commit -q --allow-empty -m first"));
}

/// Runs `adopt`, which may leave guesses undecided, and returns where the sessions `ids` are then.
fn adopt<const N: usize>(world: &World, args: &str, ids: [&str; N]) -> [String; N] {
    let output = world.run(&["adopt", "--json"].into_iter().chain(args.split(' ')).collect::<Vec<_>>());
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(result["failed"], json!([]), "{result}");
    ids.map(|id| cwd_of(world, id).strip_prefix(&world.home).unwrap().to_str().unwrap().to_owned())
}

#[test]
fn a_worktree_that_was_renamed_with_its_repository_is_not_a_removed_one() {
    for on_record in RECORDS {
        let world = World::new();
        repository(&world, "code/app");
        git(&world, "cd code/app; git worktree add -q ../app-login; git worktree add -q .claude/worktrees/x");
        talk(&world, "code/app-login", "beside", on_record);
        talk(&world, "code/app/.claude/worktrees/x", "inside", on_record);
        git(&world, "mv code projects");
        let (ids, inside) = (["beside", "inside"], "projects/app/.claude/worktrees/x");
        let unasked = if on_record == OnRecord::Nothing { "code/app/.claude/worktrees/x" } else { inside };
        assert_eq!(adopt(&world, "projects/app", ids), ["code/app-login", unasked], "{on_record:?}");
        assert_eq!(adopt(&world, "projects/app --yes", ids), ["code/app-login", inside], "{on_record:?}");
        assert_eq!(adopt(&world, "projects --yes", ids), ["projects/app-login", inside], "{on_record:?}");
    }
}

#[test]
fn a_worktree_that_may_live_on_is_never_proven_to_be_removed() {
    let unplug = "mv drive away/; mkdir drive";
    let changes = [
        unplug.to_owned(),
        format!("{unplug}; git -C app worktree prune"),
        "mv drive/wt away/renamed".to_owned(),
        "git -C app worktree move ../drive/wt ../b/wt2; mv b away/".to_owned(),
    ];
    for (change, on_record) in changes.iter().flat_map(|change| RECORDS.map(|on_record| (change, on_record))) {
        let world = World::new();
        repository(&world, "app");
        git(&world, "git -C app worktree add -q ../drive/wt; mkdir away");
        talk(&world, "drive/wt", "s", on_record);
        git(&world, change);
        assert_eq!(adopt(&world, "app", ["s"]), ["drive/wt"], "{change}, {on_record:?}");
    }
}

#[test]
fn a_worktree_that_is_locked_or_found_beside_the_repository_is_not_even_guessed_to_be_removed() {
    for change in ["git -C app worktree lock ../wt; mv wt b/", "mv wt renamed"] {
        for on_record in RECORDS {
            let world = World::new();
            repository(&world, "app");
            git(&world, "git -C app worktree add -q ../wt");
            talk(&world, "wt", "s", on_record);
            git(&world, change);
            assert_eq!(pairs(&world, "app"), Vec::<Value>::new(), "{change}, {on_record:?}");
        }
    }
}

#[test]
fn two_projects_had_one_path_in_turn() {
    for (one, two) in RECORDS.into_iter().flat_map(|one| RECORDS.map(|two| (one, two))) {
        let world = World::new();
        talk(&world, "scratch", "s1", one);
        git(&world, "mv scratch first");
        talk(&world, "scratch", "s2", two);
        git(&world, "mv scratch second");
        let home = |on_record, dir| if on_record == OnRecord::Nothing { "scratch" } else { dir };
        let (ids, homes) = (["s1", "s2"], [home(one, "first"), home(two, "second")]);
        assert_eq!(adopt(&world, "second", ids), ["scratch", homes[1]], "{one:?}, {two:?}");
        world.run(&["undo"]);
        assert_eq!(adopt(&world, "first", ids), [homes[0], "scratch"], "{one:?}, {two:?}");
        world.run(&["undo"]);
        // A file that `undo` has made anew no longer shows since when it is there.
        let args = if one == OnRecord::Directories && two != OnRecord::Nothing { ". --yes" } else { "." };
        assert_eq!(adopt(&world, args, ids), homes, "{one:?}, {two:?}");
    }
}

#[test]
fn a_project_comes_back_to_its_path() {
    for on_record in [OnRecord::Sessions, OnRecord::Directories] {
        let world = World::new();
        talk(&world, "app", "early", on_record);
        git(&world, "mv app first");
        talk(&world, "app", "other", on_record);
        git(&world, "mv app second; mv first app");
        talk(&world, "app", "late", on_record);
        git(&world, "mv app first");
        let homes =
            if on_record == OnRecord::Sessions { ["first", "second", "first"] } else { ["first", "app", "first"] };
        assert_eq!(adopt(&world, ".", ["early", "other", "late"]), homes, "{on_record:?}");
    }
}

#[test]
fn a_session_that_ran_in_both_is_asked_about_and_subagents_go_with_their_parents() {
    let mut world = World::new();
    talk(&world, "scratch", "both", OnRecord::Sessions);
    talk(&world, "scratch", "parent", OnRecord::Sessions);
    git(&world, "mv scratch first");
    talk(&world, "scratch", "both", OnRecord::Sessions);
    git(&world, "mv scratch second");
    let parent = world.file("scratch", "parent");
    world.write(
        parent.with_extension("").join("2026_child.jsonl"),
        fork_header("child", world.path("scratch"), &parent),
    );
    assert_snapshot!(world.sh("pi-cwd adopt --yes\npi-cwd adopt second --yes").transcript);
    assert_eq!(adopt(&world, ".", ["parent", "child", "both"]), ["first", "first", "second"]);
}

#[test]
fn a_renamed_parent_proves_nothing_about_a_project_that_was_replaced_in_it() {
    let world = World::new();
    repository(&world, "code/app");
    talk(&world, "code/scratch", "replaced", OnRecord::Sessions);
    talk(&world, "code/app/web", "checked-out", OnRecord::Sessions);
    git(&world, "mv code/scratch b/; rmdir code/app/web; mkdir code/scratch code/app/web; mv code projects");
    assert_eq!(adopt(&world, "projects", ["replaced", "checked-out"]), ["code/scratch", "projects/app/web"]);
}

#[test]
fn two_repositories_had_a_worktree_at_one_path_in_turn() {
    for on_record in RECORDS {
        for (removal, is_certain) in [("git -C $repo worktree remove ../wt", true), ("rm -r wt", false)] {
            let world = World::new();
            for repo in ["one", "two"] {
                repository(&world, repo);
                git(&world, &format!("git -C {repo} worktree add -q ../wt"));
                talk(&world, "wt", repo, on_record);
                git(&world, &format!("repo={repo}; {removal}"));
            }
            let (ids, case) = (["one", "two"], format!("{removal}, {on_record:?}"));
            let second = if is_certain && on_record == OnRecord::Sessions { "two" } else { "wt" };
            assert_eq!(adopt(&world, "two", ids), ["wt", second], "{case}");
            let first = if is_certain && on_record != OnRecord::Nothing { "one" } else { "wt" };
            assert_eq!(adopt(&world, "one", ids), [first, second], "{case}");
            let accepted = if on_record == OnRecord::Nothing { ["wt", "wt"] } else { ids };
            assert_eq!(adopt(&world, ". --yes", ids), accepted, "{case}");
        }
    }
}

#[test]
fn a_backup_does_not_claim_the_originals_worktree() {
    for on_record in RECORDS {
        let world = World::new();
        repository(&world, "app");
        git(&world, "git -C app worktree add -q ../wt");
        talk(&world, "wt", "s", on_record);
        git(&world, "cp -a app backup; git -C app worktree remove ../wt");
        assert_eq!(adopt(&world, "backup", ["s"]), ["wt"], "{on_record:?}");
        if on_record != OnRecord::Nothing {
            assert_eq!(pairs(&world, "backup"), Vec::<Value>::new());
            assert_eq!(adopt(&world, ".", ["s"]), ["app"]);
        }
    }
}

#[test]
fn a_link_at_the_old_path_hides_no_session() {
    for on_record in RECORDS {
        for (change, new) in
            [("mv code/app shop; ln -s ../shop code/app", "shop"), ("mv code .p; ln -s .p code", ".p/app")]
        {
            let world = World::new();
            talk(&world, "code/app", "top", on_record);
            talk(&world, "code/app/web", "below", on_record);
            git(&world, change);
            let before = world.tree();
            assert!(
                String::from_utf8_lossy(&world.run(&["ls", new]).stderr).contains("2 sessions of this directory were")
            );
            assert_eq!(adopt(&world, "code/app", ["top", "below"]), [new, &format!("{new}/web")], "{on_record:?}");
            assert_eq!(world.files_of("top"), [world.file(new, "top")]);
            world.json(&["undo"]);
            assert_eq!(world.tree(), before);
        }
    }
}

#[test]
fn a_link_to_another_directory_is_a_guess() {
    for on_record in RECORDS {
        let world = World::new();
        talk(&world, "app", "s", on_record);
        git(&world, "cp -r app copy; rm -r app; ln -s copy app");
        assert_eq!(adopt(&world, "copy", ["s"]), ["app"], "{on_record:?}");
        assert_eq!(adopt(&world, "copy --yes", ["s"]), ["copy"], "{on_record:?}");
    }
}

#[test]
fn projects_that_swapped_names_are_named_and_nothing_moves() {
    for on_record in [OnRecord::Sessions, OnRecord::Directories] {
        let mut world = World::new();
        for (dir, id) in [("a", "of-a"), ("a/web", "of-web"), ("b", "of-b")] {
            talk(&world, dir, id, on_record);
        }
        git(&world, "mv a c; mv b a; mv c b");
        let before = world.tree();
        world.sh("pi-cwd adopt b\npi-cwd adopt --yes --json");
        assert_eq!(world.tree(), before);
        world.sh("pi-cwd adopt 2>&1 | sed -n 's/^hint: to move it: //p' | sh | grep Moved\npi-cwd adopt");
        insta::allow_duplicates! { assert_snapshot!(world.transcript) };
    }
}

#[test]
fn a_pi_without_a_session_leaves_no_record() {
    let world = World::new();
    let mut helper = world.helper();
    let session = json!({ "seat": 1, "id": "s", "file": null, "cwd": world.path("a"), "draft": false });
    helper.call("open", json!({ "session": session, "isNew": true })).unwrap();
    helper.wait_until_idle().unwrap();
    let is_kept = |name| world.path(".pi/agent/pi-cwd").join(name).exists();
    assert_eq!(["places", "ran"].map(is_kept), [false; 2]);
    talk(&world, "a", "s", OnRecord::Sessions);
    assert_eq!(["places", "ran"].map(is_kept), [true; 2]);
}

#[test]
fn a_damaged_log_loses_only_its_damaged_lines() {
    let world = World::new();
    talk(&world, "app", "s1", OnRecord::Sessions);
    let log = fs::read_dir(world.path(".pi/agent/pi-cwd/ran")).unwrap().next().unwrap().unwrap().path();
    append(&log, "\n\0\0{\"id\":\"s2\",\"pla");
    talk(&world, "app", "s2", OnRecord::Sessions);
    // By their times alone, these are older than the directory.
    ["s1", "s2"].iter().for_each(|id| age(&world.file("app", id), 60));
    git(&world, "mv app new");
    assert_eq!(adopt(&world, "new", ["s1", "s2"]), ["new"; 2]);
}

#[test]
fn a_terminal_gets_advice_on_trust_after_the_move_and_only_if_pi_would_ask() {
    for has_extensions in [false, true] {
        let world = World::new();
        talk(&world, "old", "s", OnRecord::Sessions);
        world.write(".pi/agent/trust.json", json!({ world.path("old").to_str().unwrap(): true }).to_string());
        world.mkdir(Path::new("old/.pi").join(if has_extensions { "extensions" } else { "notes" }));
        git(&world, "mv old new");
        let script = "pi-cwd adopt new --dry-run; pi-cwd adopt new; echo status $?; cat";
        let screen = Terminal::start(&world, 200, &["sh", "-c", script]).sees("status 0");
        let (before, after) = screen.split_once("Moved 1 session").unwrap();
        assert_eq!([before, after].map(|part| part.contains("trust")), [false, has_extensions], "{screen}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn mv_leaves_a_proof_without_listing_the_record() {
    let world = World::new();
    talk(&world, "app", "s", OnRecord::Sessions);
    git(&world, "strace -f -y -o trace -e trace=getdents64 pi-cwd mv s ./b; mv b c");
    let trace = fs::read_to_string(world.path("trace")).unwrap();
    assert!(trace.contains("/sessions>") && !trace.contains("/places>"), "{trace}");
    assert_eq!(adopt(&world, "c", ["s"]), ["c"]);
}
