//! A refusal belongs to the pull request's code, and not to its path. Nothing is trusted or saved without git's answer.

use std::fs;

use serde_json::{Value, json};

use super::{answer, key, saved, with_remote};
use crate::support::World;
use crate::support::helper::{pi_state, user_line};

/// `c` is a clone with a `.pi/` and the branch `pr-12`, and `mine` is the user's own worktree of it.
fn with_own_worktree(decisions: impl FnOnce(&World) -> Value) -> World {
    let world = with_remote();
    world.prepare(
        "git clone a c; cd c; git fetch origin pull/12/head:pr-12; git worktree add ../mine
        mkdir -p .pi/extensions ../mine/.pi/extensions",
    );
    decide(&world, decisions(&world));
    world
}

fn decide(world: &World, decisions: Value) {
    world.write(".pi/agent/trust.json", decisions.to_string());
}

/// What pi is told about `mine` after the git commands, and what its file then has for it.
fn after(world: &World, script: &str) -> Value {
    world.prepare(&format!("cd mine; {script}"));
    json!([answer(world, "mine"), saved(world)[key(world, "mine")]])
}

#[test]
fn switching_back_restores_the_decision_that_was_there() {
    for before in [json!(true), json!(false), Value::Null] {
        let decisions = |world: &World| match before {
            Value::Null => json!({ key(world, ""): true }),
            _ => json!({ key(world, "mine"): before, key(world, "mine/docs"): true }),
        };
        let world = with_own_worktree(decisions);
        for _ in ["first visit", "second visit"] {
            assert_eq!(after(&world, "git switch pr-12"), json!([false, false]));
            assert_eq!(saved(&world)[key(&world, "mine/docs")], Value::Null);
            assert_eq!(after(&world, "git switch mine"), json!([null, before]));
            assert_eq!(saved(&world), decisions(&world));
        }
    }
}

#[test]
fn it_stays_while_head_has_the_commit_and_the_default_branch_does_not() {
    let world = with_own_worktree(|world| json!({ key(world, "mine"): true }));
    after(&world, "git switch pr-12");
    let own_branch = "git commit --allow-empty -m more; git switch -c on-top; git branch -D pr-12; git fetch";
    assert_eq!(after(&world, own_branch), json!([false, false]));
    assert_eq!(after(&world, "git reset --hard HEAD~"), json!([false, false]));
    assert_eq!(after(&world, "git -C ../a merge refs/pull/12/head; git fetch"), json!([null, true]));
}

#[test]
fn the_users_trust_counts_for_the_pull_request_that_it_was_given_to() {
    let world = with_own_worktree(|_| json!({}));
    let mine = key(&world, "mine");
    after(&world, "git switch pr-12");
    decide(&world, json!({ &mine: true }));
    assert_eq!(after(&world, "true"), json!([null, true]));
    assert_eq!(after(&world, "git fetch origin merge-requests/7/head:seven; git switch seven"), json!([false, false]));

    // The user trusts it, and then refuses it again.
    decide(&world, json!({ &mine: true }));
    after(&world, "true");
    decide(&world, json!({ &mine: false }));
    assert_eq!(after(&world, "git switch mine"), json!([null, false]));
}

#[test]
fn a_later_worktree_at_the_path_is_free_of_it_unless_another_saved_it() {
    for is_ours in [true, false] {
        let mut world = with_own_worktree(|_| json!({}));
        world.play("c> /cwd -w #12");
        world.prepare("cd c-pr-12; git switch -c elsewhere main; mkdir -p .pi/extensions");
        assert_eq!(answer(&world, "c-pr-12"), false);
        if !is_ours {
            // Release 0.4 kept no record.
            fs::remove_dir_all(world.path(".pi/agent/pi-cwd/refusals")).unwrap();
        }
        world.prepare("cd c; git worktree remove -f ../c-pr-12; git worktree add ../c-pr-12; cp -R .pi ../c-pr-12");
        assert_eq!(answer(&world, "c-pr-12"), Value::Null);
        assert_eq!(saved(&world), if is_ours { json!({}) } else { json!({ key(&world, "c-pr-12"): false }) });
    }
}

#[test]
fn a_move_into_the_users_worktree_refuses_it_even_with_nothing_to_load() {
    let world = with_own_worktree(|_| json!({}));
    world.prepare("git -C c worktree add ../review pr-12");
    let (file, mut helper) = (world.session("c", "s"), world.helper());
    helper.open("s", &file, &world.path("c")).unwrap();
    let request = helper.read("../review")["ok"]["request"].take();
    let call = json!({ "seat": 1, "request": request, "state": pi_state(true), "entries": [] });
    let notices = helper.prepare_with(call).unwrap()["notices"].to_string();
    assert!(notices.contains("a stranger's code, from pull request #12"), "{notices}");
    assert_eq!(saved(&world), json!({ key(&world, "review"): false }));
}

#[test]
fn after_a_rename_it_is_withdrawn_at_the_new_path_and_only_the_users_refusal_comes_back() {
    for (before, expected) in [(json!(true), Value::Null), (json!(false), json!(false)), (Value::Null, Value::Null)] {
        let mut world = with_own_worktree(|world| json!({ key(world, "mine"): before }));
        after(&world, "git switch pr-12");
        world.session("mine", "s");
        world.prepare("git -C c worktree move ../mine ../moved");
        world.sh("pi-cwd mv --from mine moved");
        let state = || json!([answer(&world, "moved"), saved(&world)[key(&world, "moved")]]);
        assert_eq!(state(), json!([false, false]), "{}", world.transcript);
        world.prepare("git -C moved switch mine");
        assert_eq!(state(), json!([null, expected]), "{before}");
    }
}

#[test]
fn a_main_checkout_gets_no_refusal_and_its_own_decision_stands() {
    let world = with_own_worktree(|world| json!({ key(world, ""): true }));
    for switch in ["switch pr-12", "switch --detach pr-12"] {
        world.prepare(&format!("git -C c {switch}"));
        assert_eq!((answer(&world, "c"), saved(&world)), (json!(false), json!({ key(&world, ""): true })));
    }
    decide(&world, json!({ key(&world, "c"): true }));
    assert_eq!(answer(&world, "c"), Value::Null);
}

#[test]
fn when_git_fails_nothing_is_trusted_or_saved() {
    let world = with_own_worktree(|world| json!({ key(world, ""): true, key(world, "mine"): true }));
    let before = saved(&world);
    world.prepare("echo '[broken' >> .gitconfig");
    for dir in ["c", "mine"] {
        let told = world.helper().call("trust", json!({ "dir": world.path(dir), "canAsk": true })).unwrap();
        assert_eq!(told["trusted"], false);
        assert!(told["notice"]["text"].as_str().unwrap().contains("bad config line"), "{told}");
    }
    assert_eq!(saved(&world), before);
    assert!(!world.path(".pi/agent/pi-cwd/refusals").exists());
}

#[test]
fn git_runs_only_for_code_to_trust_or_a_move_into_a_worktree_and_each_question_once() {
    let mut world = with_own_worktree(|world| json!({ key(world, ""): true }));
    world.prepare("git -C c worktree add ../bare-of-code; git clone a other");
    world.env.push(("GIT_TRACE", world.path("trace").to_str().unwrap().to_owned()));
    let commands = |from: &str, to: &str| {
        let (file, mut helper) = (world.session(from, "s"), world.helper());
        world.write("trace", "");
        helper.open("s", &file, &world.path(from)).unwrap();
        assert_eq!(helper.read(&format!("../{to}"))["ok"]["kind"], "go");
        let moved = helper.prepare(&world.path(to)).unwrap();
        for step in ["handOver", "commit"] {
            helper.step(step).unwrap();
        }
        drop(helper);
        fs::remove_file(moved).unwrap();
        let trace = fs::read_to_string(world.path("trace")).unwrap();
        Vec::from_iter(
            trace
                .lines()
                .filter_map(|line| line.split_once("built-in: git ")?.1.split(' ').next()?.parse::<String>().ok()),
        )
    };
    assert_eq!(commands("a", "other"), [] as [String; 0]);
    assert_eq!(commands("b", "bare-of-code"), ["config", "log", "rev-list"]);
    assert_eq!(commands("b", "mine"), ["config", "log", "rev-list"]);

    let (file, trace) = (world.session("bare-of-code", "s"), world.write("trace", ""));
    world.helper().open("s", &file, &world.path("bare-of-code")).unwrap();
    assert_eq!(fs::read_to_string(trace).unwrap(), "", "pi's start has run git");
}

#[test]
fn each_file_with_mcp_servers_is_asked_about() {
    let world = with_own_worktree(|_| json!({}));
    world.prepare("git -C mine switch pr-12");
    let title = |from: &str, to: &str, has_adapter: bool| {
        let (file, mut helper, mut state) = (world.session(from, "s"), world.helper(), pi_state(true));
        helper.open("s", &file, &world.path(from)).unwrap();
        state["hasMcpAdapter"] = has_adapter.into();
        let title = helper.decide(user_line(&key(&world, to)), state)["ok"]["title"].take();
        fs::remove_file(file).unwrap();
        title
    };
    world.write("mine/.pi/settings.json", r#"{ "theme": "dark" }"#);
    world.mkdir("mine/src");
    assert_eq!(title("b", "mine", true), Value::Null);
    for name in [".mcp.json", ".pi/mcp.json", ".pi/settings.json", ".vscode/mcp.json", "opencode.json"] {
        let files = ["mine", "c"].map(|dir| world.write(format!("{dir}/{name}"), r#"{ "packages": ["../own"] }"#));
        assert_eq!(title("b", "mine", true), "Run that pull request's MCP servers?", "{name}");
        let others = [title("b", "mine", false), title("b", "c", true), title("mine", "mine/src", true)];
        assert_eq!(json!(others), json!([null, null, null]), "{name}");
        files.iter().for_each(|file| fs::remove_file(file).unwrap());
    }
}
