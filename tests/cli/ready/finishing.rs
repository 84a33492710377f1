//! The hook, where a worktree may lie, and who finishes one that was left half made.

use serde_json::json;

use super::Project;
use crate::support::helper::{Helper, pi_state, user_line};
use crate::support::until;

impl Project {
    fn hook(&self, script: &str) {
        self.0.write("hook", format!("#!/bin/sh\n{script}\n"));
        self.sh("a", "mkdir -p .git/hooks; cp ~/hook .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout");
    }
}

fn with_included_file() -> Project {
    let project = Project::new("echo 1 | tee file > other; echo .env | tee .gitignore > .worktreeinclude");
    project.sh("a", "echo key > .env");
    project
}

/// Checking out a file fails, or waits, for as long as `script` does.
fn with_filter(script: &str) -> Project {
    let project = with_included_file();
    project.sh("a", "echo 'other filter=f' > .gitattributes; git add .; git commit -qm filter");
    project.0.write("filter", format!("{script}\ncat\n"));
    project.sh(
        "a",
        "git config filter.f.smudge 'sh ~/filter'; git config filter.f.clean cat; git config filter.f.required true",
    );
    project
}

#[test]
fn the_hook_runs_last_and_as_git_runs_it() {
    let project = with_included_file();
    project.hook(r#"{ echo "$@" "$PWD" "${GIT_DIR-unset}"; cat .env file; } >> ~/seen; echo hook > file"#);
    project.sh("a", "echo 2 > file");
    project.cwd("a", "-w new --with-changes");
    project.cwd("a", "-w new");
    let expected = project.sh("a", "echo $(printf %040d 0) $(git rev-parse HEAD) 1 ~/a-new unset; echo key; echo 2");
    assert_eq!(project.sh("a-new", "cat ~/seen file"), expected + "hook\n");
}

#[test]
fn a_hook_that_is_a_setting_runs_if_git_would_run_it() {
    let project = with_included_file();
    project.sh("a", r#"git config hook.x.event post-checkout; git config hook.x.command 'echo >> "$PWD/ran"'"#);
    project.sh("a", "git worktree add -q ../by-hand");
    project.cwd("a", "-w new");
    assert_eq!(project.sh("a-new", "cat ran || true"), project.sh("by-hand", "cat ran || true"));
}

#[test]
fn a_hook_that_fails_is_named_once_more_and_leaves_a_complete_worktree() {
    let project = with_included_file();
    project.hook("echo >> ~/runs; echo no registry; exit 1");
    assert_eq!(project.cwd("a", "-w new --base main"), "error: the post-checkout hook failed: no registry");
    assert_eq!(project.files("a-new"), project.files("a"));
    assert_eq!(project.cwd("a", "-w new --base main"), "Its post-checkout hook failed when it was made: no registry");
    assert_eq!((project.cwd("a", "-w new"), project.sh("", "cat runs")), (String::new(), "\n".into()));
}

#[test]
fn a_first_checkout_that_fails_leaves_no_folder_and_works_once_the_cause_is_gone() {
    let project = with_filter("test -e ~/mended || exit 1");
    let said = project.cwd("a", "-w new --base main");
    assert!(said.starts_with("error: the new branch new stays, with no worktree: git: "), "{said}");
    assert_eq!(project.sh("a", "ls ..; git worktree list | wc -l | xargs; touch ~/mended"), "a\nb\nfilter\n1\n");
    assert_eq!(project.cwd("a", "-w new --base main"), "Copied 1 file that .worktreeinclude names.");
    assert_eq!(project.files("a-new"), project.files("a"));
}

/// Its helper was killed in the middle of the checkout.
fn half_made() -> Project {
    let project = with_filter("if mkdir ~/killed; then kill -9 $(cat ~/helper); exit 1; fi");
    project.sh("a", "echo 2 | tee file > new");
    let mut program = project.0.program("sh");
    program.args(["-c", r#"echo $$ > helper; exec pi-cwd "$0""#]);
    let mut helper = Helper::start(&project.0, program);
    helper.open("s", &project.0.session("a", "s"), &project.0.path("a")).unwrap();
    let request = user_line("-w new --with-changes");
    assert!(helper.answer("decide", json!({ "seat": 1, "request": request, "state": pi_state(false) })).is_err());
    project
}

#[test]
fn whoever_enters_next_finishes_it_and_replaces_nothing_of_the_users() {
    for (from, line) in [("a", "-w new"), ("b", "../a-new"), ("a-new", ".")] {
        let project = half_made();
        project.sh("a-new", "echo mine | tee file .env > staged; git add staged; echo later > ../a/later");
        let said = project.cwd(from, line);
        assert!(said.contains("Your changes to file stay behind: this worktree has its own there."), "{line}: {said}");
        assert_eq!(
            project.sh("a-new", "git status --short --ignored; cat file .env new"),
            " M file\nA  staged\n?? new\n!! .env\nmine\nmine\n2\n"
        );
    }
}

#[test]
fn the_agent_is_refused_a_worktree_that_is_half_made() {
    let project = half_made();
    let mut helper = project.0.helper();
    helper.open("s", &project.0.session("a", "s"), &project.0.path("a")).unwrap();
    let answer =
        helper.decide(json!({ "line": { "text": "../a-new", "by": "agent", "keepCache": false } }), pi_state(true));
    assert_eq!(
        project.without_home(answer["error"]["message"].as_str().unwrap()),
        "the worktree /home/a-new is not finished"
    );
}

#[test]
fn no_closed_session_is_moved_into_a_worktree_that_is_half_made() {
    let project = half_made();
    let file = project.0.session("old", "closed");
    for words in ["closed a-new", "--from old a-new"] {
        let said = project.sh("", &format!("pi-cwd mv {words} 2>&1 || echo refused"));
        assert!(said.contains("a-new is not finished") && said.ends_with("refused\n"), "{words}: {said}");
        assert!(file.exists(), "{words}");
    }
}

#[test]
fn two_pis_that_make_one_worktree_both_get_it_whole() {
    let project = with_included_file();
    project.hook("echo >> ~/runs; until [ -e ~/go ]; do sleep 0.01; done; touch ~/set-up");
    let enter = |id: &str| {
        let mut helper = project.0.helper();
        helper.open(id, &project.0.session("a", id), &project.0.path("a")).unwrap();
        let answer = helper.read("-w new");
        assert!(answer["ok"]["kind"] == "go" && project.0.path("set-up").exists(), "{answer}");
    };
    std::thread::scope(|scope| {
        let _both = ["one", "two"].map(|id| scope.spawn(move || enter(id)));
        until(|| project.0.path("runs").exists().then_some(()).ok_or("no hook has run".into()));
        // Another worktree does not wait for this one.
        project.sh("a", "rm .git/hooks/post-checkout");
        assert_eq!(project.cwd("a", "-w other"), "Copied 1 file that .worktreeinclude names.");
        project.0.write("go", "");
    });
    assert_eq!((project.sh("", "cat runs"), project.files("a-new")), ("\n".into(), project.files("a")));
}

#[test]
fn another_pi_that_works_there_is_named() {
    let project = Project::new("");
    project.cwd("a", "-w new");
    let mut other = project.0.helper();
    other.open("other", &project.0.session("a-new", "other"), &project.0.path("a-new")).unwrap();
    for line in ["-w new", "../a-new"] {
        let said = project.cwd("a", line);
        assert!(said.starts_with("Another pi works in this worktree: pi (process "), "{line}: {said}");
    }
}

#[test]
fn one_inside_the_checkout_is_not_staged() {
    let project = Project::new("");
    project.0.write(".pi/agent/pi-cwd.json", r#"{ "worktreeDir": "[trees]/{branch}" }"#);
    project.0.write("a/.git/info/exclude", "own");
    project.cwd("a", "-w new");
    project.cwd("a/[trees]/new", "-w next");
    assert_eq!(project.sh("a", "touch own '[trees]/file'; git add -A; git status --short"), "A  [trees]/file\n");
}

#[test]
fn a_place_from_which_pi_loads_is_refused() {
    let project = Project::new("");
    project.0.write(".pi/agent/settings.json", r#"{ "skills": ["~/listed"] }"#);
    for (folder, kind) in [
        (".pi/agent/extensions", "extensions"),
        (".agents/skills", "skills"),
        ("b/.pi/prompts", "prompts"),
        ("listed", "skills"),
    ] {
        project.sh("", &format!("git clone -q a {folder}/x"));
        let said = project.cwd(&format!("{folder}/x"), "-w new");
        assert_eq!(said, format!("error: the worktree would lie in /home/{folder}, from which pi loads its {kind}"));
        assert_eq!(project.sh(folder, "ls; git -C x branch --list new"), "x\n");
    }
}
