//! What the helper says when pi follows a session: the variables that no tool unloads, and what holds the process.

use serde_json::{Value, json};

use crate::support::World;
use crate::support::helper::Helper;

/// A pi with some variables, in which `~` stands for the scratch home.
struct MovingPi<'a> {
    world: &'a World,
    helper: Helper,
    environment: Value,
    memory: Value,
}

impl<'a> MovingPi<'a> {
    fn with(world: &'a World, variables: &[(&str, &str)]) -> Self {
        let home = world.home.to_str().unwrap();
        let environment = variables.iter().map(|(name, value)| (*name, value.replace('~', home))).collect();
        Self { world, helper: world.helper(), environment, memory: Value::Null }
    }

    /// What the user is told.
    fn go(&mut self, from: &str, to: &str) -> String {
        let (from, to) = (self.world.path(from), self.world.mkdir(to));
        let call = json!({ "from": from, "to": to, "processDir": from, "isTerminal": false,
            "environment": self.environment, "deactivated": [], "memory": self.memory });
        let mut followed = self.helper.call("follow", call).unwrap();
        assert_eq!(followed["changes"], json!({}));
        self.memory = followed["memory"].take();
        let notices = followed["notices"].as_array().unwrap().iter();
        notices.map(|notice| notice["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }
}

fn still(names: &str) -> String {
    format!("Still pointing into the old project: {names}.")
}

#[test]
fn paths_are_found_in_lists_flags_urls_and_behind_links() {
    let world = World::new();
    world.link("a", "link");
    let variables = [
        ("CFLAGS", "-O2 -I~/a/include"),
        ("CONDA_PREFIX", "~/a/.conda"),
        ("DATABASE_URL", "sqlite://~/a/db?mode=ro"),
        ("GIT_DIR", "~/a/.git"),
        ("GIT_WORK_TREE", "~/a"),
        ("LINKED", "~/link/data"),
        ("PATH", "/usr/bin:~/a/node_modules/.bin"),
        ("PYTHONPATH", "~/b:~/a/src/"),
        ("LONGER_NAME", "~/ab/data"),
        ("LONGER_PATH", "/backup~/a"),
        ("LEADS_OUT", "~/a/../b"),
        ("OLDPWD", "~/a"),
        ("PWD", "~/a"),
    ];
    let mut pi = MovingPi::with(&world, &variables);
    let names = "CFLAGS, CONDA_PREFIX, DATABASE_URL, GIT_DIR, GIT_WORK_TREE, LINKED, PATH, PYTHONPATH";
    assert_eq!(pi.go("a", "b"), still(names));
    assert_eq!(pi.go("b", "a"), still("LEADS_OUT, PYTHONPATH"));
    assert_eq!([pi.go("a", "b"), pi.go("b", "a")], ["", ""]);
}

#[test]
fn a_project_is_a_checkout() {
    let world = World::new();
    world.mkdir("a/.git");
    world.mkdir("a/src");
    world.write("a/trees/second/.git", "gitdir: ../../.git");
    let variables = [("OF_MAIN", "~/a/data"), ("OF_TREE", "~/a/trees/second/data")];
    let go = |from, to| MovingPi::with(&world, &variables).go(from, to);
    assert_eq!([go("a", "a/src"), go("a/src", "a/docs"), go("a", "a"), go("", "b")], [""; 4]);
    assert_eq!(go("a/src", "b"), still("OF_MAIN, OF_TREE"));
    assert_eq!(go("a", "a/trees/second"), still("OF_MAIN"));
    assert_eq!(go("a/trees/second", "a"), still("OF_TREE"));
    std::fs::remove_dir_all(world.path("a/trees/second")).unwrap();
    assert_eq!(go("a/trees/second/src", "a"), still("OF_TREE"));
}

#[test]
fn a_virtualenv_in_a_cache_is_named_once() {
    let world = World::new();
    world.mkdir("a/.git");
    world.mkdir(".cache/pypoetry/virtualenvs/a-x1-py3.12/bin");
    let variables = [("VIRTUAL_ENV", "~/.cache/pypoetry/virtualenvs/a-x1-py3.12"), ("PYTHONPATH", "~/a")];
    let mut pi = MovingPi::with(&world, &variables);
    assert_eq!(pi.go("a", "a/src"), "");
    assert_eq!(pi.go("a/src", "b"), still("PYTHONPATH") + " A virtualenv is still active (VIRTUAL_ENV).");
    assert_eq!(pi.go("b", "c"), "");
}

#[test]
fn a_relative_path_for_a_key_holds_the_process() {
    let key = |command: &str| json!({ "own": { "type": "api_key", "key": command } }).to_string();
    let stored = json!({ "own": { "env": { "AWS_CONFIG_FILE": "config" } } }).to_string();
    for (auth, cause) in [
        (key("!cat key.txt"), Some("key.txt in a command in auth.json is relative to it")),
        (key("!cat \"$PWD/.key\""), Some("'$PWD/.key' in a command")),
        (key("!cat $(pwd)/.key"), Some("pwd in a command")),
        (stored, Some("AWS_CONFIG_FILE=config in auth.json")),
        ("{ \"own\": ".to_owned(), Some("auth.json cannot be read")),
        ("[".repeat(100_000), Some("auth.json cannot be read")),
        (key("!cat ~/key.txt /key.txt"), None),
        ("\u{feff}{}\r\n".to_owned(), None),
        (String::new(), None),
    ] {
        let world = World::new();
        world.write("b/key.txt", "");
        world.write(".pi/agent/auth.json", &auth);
        let said = MovingPi::with(&world, &[]).go("a", "b");
        match cause {
            Some(cause) => assert!(said.starts_with("pi's process stays") && said.contains(cause), "{cause}: {said}"),
            None => assert_eq!(said, "", "{auth}"),
        }
    }
}
