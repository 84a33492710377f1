use serde_json::{Value, json};

use super::Project;
use crate::support::helper::Helper;

impl Project {
    /// Why the first edit of `path` is stopped, in a session in `cwd`. `past` has the newest first: a directory that
    /// was left, or after a `>` what the user said.
    fn edit(&self, helper: &mut Helper, cwd: &str, past: &[&str], message: &str, path: &str) -> Option<String> {
        let in_home = |text: &str| text.replace("/home", self.0.home.to_str().unwrap());
        let happening = |(index, text): (usize, &&str)| match text.strip_prefix('>') {
            Some(said) => json!({ "userSaid": in_home(said) }),
            None => json!({ "left": { "entry": index.to_string(), "dir": self.0.path(text) } }),
        };
        let past: Vec<Value> = past.iter().rev().enumerate().map(happening).rev().collect();
        let edit =
            json!({ "subject": { "file": in_home(path) }, "cwd": self.0.path(cwd), "message": message, "past": past });
        helper.call("guard", edit).unwrap().as_str().map(|reason| self.without_home(reason))
    }

    /// The path that the model is pointed to, if its first edit is stopped.
    fn pointed_to(&self, cwd: &str, past: &[&str], path: &str) -> Option<String> {
        let reason = self.edit(&mut self.0.helper(), cwd, past, "first", path)?;
        Some(reason.split_once("here is ")?.1.split_once(". If")?.0.to_owned())
    }
}

fn with_worktrees() -> Project {
    let project = Project::new("mkdir src; echo 1 > src/file");
    project.sh(
        "a",
        "for tree in ../a-fix trees/inner; do git worktree add -q $tree; done; git worktree add -qb x '../my tree'",
    );
    project.sh("a", "git init -q lib; ln -s ../a/.env ../a-fix/.env; ln -s a ../alias");
    project
}

#[test]
fn only_the_files_of_a_checkout_that_was_left_are_guarded() {
    let project = with_worktrees();
    for (cwd, past, path, here) in [
        ("a-fix/src", &["a/src"][..], "/home/a/src/file", Some("/home/a-fix/src/file")),
        ("a-fix", &["a"], "../a/new/file", Some("/home/a-fix/new/file")),
        ("a-fix", &["a"], "@~/alias/x", Some("/home/a-fix/x")),
        ("a-fix", &["a"], "file:///home/a/lib/x", Some("/home/a-fix/lib/x")),
        ("a-fix", &["my tree", "a"], "/home/a/x", Some("/home/a-fix/x")),
        ("a/trees/inner", &["a"], "/home/a/x", Some("/home/a/trees/inner/x")),
        ("a", &["a/trees/inner"], "trees/inner/x", Some("/home/a/x")),
        ("a/trees/inner", &["a"], "/home/a/trees/inner/x", None),
        ("a", &["a-fix", "a"], "/home/a/x", None),
        ("a-fix", &["a"], "/home/a/trees/inner/x", None),
        ("a-fix", &["a"], "/home/a/.git/info/exclude", None),
        ("a-fix", &["a"], ".env", None),
        ("a-fix", &["a"], "/home/b/x", None),
        ("b", &["a"], "/home/a/x", None),
    ] {
        assert_eq!(project.pointed_to(cwd, past, path).as_deref(), here, "{path} from {cwd}");
    }
}

#[test]
fn the_user_lifts_the_guard_by_naming_the_checkout_after_the_move() {
    let project = with_worktrees();
    let is_stopped = |past: &[&str], path| project.pointed_to("a-fix", past, path).is_some();
    for said in [">fix /home/a too", ">see `~/a/src/file`.", ">and in ../a.", ">look at @../a/src/file, please"] {
        assert!(!is_stopped(&[said, "a"], "/home/a/x"), "{said}");
        assert!(is_stopped(&["a", said, "a"], "/home/a/x"), "{said}");
    }
    for said in [">add a test", ">work in /home/a-fix/src", ">see /home/a/trees/inner", ">and/or a/b", ">in /home/ab"] {
        assert!(is_stopped(&[said, "a"], "/home/a/x"), "{said}");
    }
    assert!(!is_stopped(&[">also ~/my tree/src/file", "my tree"], "/home/my tree/x"));
}

#[test]
fn a_confirmed_program_runs_with_other_arguments_and_every_other_path_is_still_checked() {
    let project = with_worktrees();
    project.sh("a", "mkdir -p .venv/bin; touch .venv/bin/pytest .venv/bin/ruff");
    let (mut helper, old) = (project.0.helper(), project.0.path("a"));
    let steps = [
        ("OLD/.venv/bin/pytest -k one", Some(".venv/bin/pytest")),
        ("OLD/.venv/bin/pytest -k two", Some(".venv/bin/pytest")),
        ("OLD/.venv/bin/pytest -k two", None),
        ("OLD/.venv/bin/pytest -k three", None),
        ("cd src && CI=1 timeout 60s 'OLD/.venv/bin/pytest' -x 2>&1 | tail", None),
        ("OLD/.venv/bin/pytest OLD/src/file", Some("src/file")),
        ("OLD/.venv/bin/pytest OLD/src/file", None),
        ("OLD/.venv/bin/pytest -x OLD/src/file", Some("src/file")),
        ("OLD/.venv/bin/pytest; OLD/.venv/bin/ruff", Some(".venv/bin/ruff")),
        ("OLD/.venv/bin/pytest; rm OLD/.venv/bin/pytest", Some(".venv/bin/pytest")),
        ("rm \\\n OLD/.venv/bin/pytest", Some(".venv/bin/pytest")),
        ("cat OLD/.venv/bin/ruff", Some(".venv/bin/ruff")),
        ("cat OLD/.venv/bin/ruff", None),
        ("OLD/.venv/bin/ruff check", Some(".venv/bin/ruff")),
    ];
    for (message, (command, stopped_for)) in steps.into_iter().enumerate() {
        let subject = json!({ "command": command.replace("OLD", old.to_str().unwrap()) });
        let past = json!([{ "left": { "entry": "move", "dir": old } }]);
        let call =
            json!({ "subject": subject, "cwd": project.0.path("a-fix"), "message": message.to_string(), "past": past });
        let reason = helper.call("guard", call).unwrap().as_str().map(|reason| project.without_home(reason));
        let path =
            reason.as_ref().map(|reason| reason.split_once("/home/a/").unwrap().1.split_once(" is in").unwrap().0);
        assert_eq!(path, stopped_for, "{command}");
    }
}

#[test]
fn an_edit_goes_through_once_the_model_has_been_told_about_that_file_and_move() {
    let project = with_worktrees();
    let mut helper = project.0.helper();
    let mut is_stopped =
        |past: &[&str], message, path| project.edit(&mut helper, "a-fix", past, message, path).is_some();
    assert!(is_stopped(&["a"], "first", "/home/a/x"));
    assert!(is_stopped(&["a"], "first", "/home/a/x"));
    assert!(!is_stopped(&["a"], "second", "../a/x"));
    assert!(is_stopped(&["a"], "second", "/home/a/y"));
    assert!(is_stopped(&["a", "a-fix", "a"], "third", "/home/a/x"));
}
