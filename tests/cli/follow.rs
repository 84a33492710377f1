//! What the helper says when pi follows a session: the variables that no tool unloads, and what holds the process.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::World;
use crate::support::helper::Helper;

/// A pi with some variables, in which `~` stands for the scratch home.
struct MovingPi<'a> {
    world: &'a World,
    helper: Helper,
    variables: BTreeMap<String, String>,
    providers: Value,
    state: Value,
}

impl<'a> MovingPi<'a> {
    fn with(world: &'a World, variables: &[(&str, &str)]) -> Self {
        let home = world.home.to_str().unwrap();
        let variables = variables.iter().map(|(name, value)| (name.to_string(), value.replace('~', home))).collect();
        Self { world, helper: world.helper(), variables, providers: json!([]), state: Value::Null }
    }

    /// What the user is told.
    fn go(&mut self, from: &str, to: &str) -> String {
        let (from, to) = (self.world.path(from), self.world.mkdir(to));
        let call = json!({ "from": from, "to": to, "processDir": from, "isTerminal": false, "state": self.state,
            "variables": self.variables, "providers": self.providers });
        let mut followed = self.helper.call("follow", call).unwrap();
        let environment = &mut followed["environment"];
        for (name, value) in ["changes", "networkChanges"].iter().flat_map(|key| environment[key].as_object().unwrap())
        {
            match value.as_str() {
                Some(value) => self.variables.insert(name.clone(), value.to_owned()),
                None => self.variables.remove(name),
            };
        }
        self.state = environment["state"].take();
        let notices = followed["notices"].as_array().unwrap().iter();
        notices.map(|notice| notice["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
    }

    /// Its variables after the move, without those for mise.
    fn after(&mut self, from: &str, to: &str) -> String {
        self.go(from, to);
        self.shown()
    }

    fn shown(&self) -> String {
        let variables = self.variables.iter().filter(|(name, _)| !name.contains("MISE"));
        let pairs: Vec<_> = variables.map(|(name, value)| format!("{name}={value}")).collect();
        pairs.join(" ").replace(self.world.home.to_str().unwrap(), "~")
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
        ("DATABASE_URL", "sqlite://~/a/db?mode=ro"),
        ("LINKED", "~/link/data"),
        ("PATH", "/usr/bin:~/a/node_modules/.bin"),
        ("OWN_PATH", "~/b:~/a/src/"),
        ("LONGER_NAME", "~/ab/data"),
        ("LONGER_PATH", "/backup~/a"),
        ("LEADS_OUT", "~/a/../b"),
        ("OLDPWD", "~/a"),
        ("PWD", "~/a"),
    ];
    let mut pi = MovingPi::with(&world, &variables);
    let names = "CFLAGS, DATABASE_URL, LINKED, OWN_PATH, PATH";
    assert_eq!(pi.go("a", "b"), still(names));
    assert_eq!(pi.go("b", "a"), still("LEADS_OUT, OWN_PATH"));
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
fn a_virtualenv_of_no_known_project_is_named_once() {
    let world = World::new();
    world.mkdir("a/.git");
    let variables = [("VIRTUAL_ENV", "~/.cache/pypoetry/virtualenvs/a-b-x1Yz_3Ab-py3.12"), ("DATA", "~/a")];
    let mut pi = MovingPi::with(&world, &variables);
    assert_eq!(pi.go("a", "a/src"), "");
    assert_eq!(pi.go("a/src", "b"), still("DATA") + " A virtualenv is still active (VIRTUAL_ENV).");
    assert_eq!(pi.go("b", "c"), "");
}

#[test]
fn what_belongs_to_the_old_project_goes_and_comes_back() {
    let poetry = "~/.cache/pypoetry/virtualenvs/my-api-x1Yz_3A--py3.12";
    let with_poetry = format!("{poetry}/bin:/bin");
    let conda = |env: &'static str, path: &'static str| {
        let own = [("CONDA_PREFIX", env), ("CONDA_DEFAULT_ENV", "api"), ("PATH", path)];
        [own, [("CONDA_SHLVL", "2"), ("CONDA_PREFIX_1", "~/conda"), ("CONDA_EXE", "~/conda/bin/conda")]].concat()
    };
    let in_base =
        "CONDA_DEFAULT_ENV=base CONDA_EXE=~/conda/bin/conda CONDA_PREFIX=~/conda CONDA_SHLVL=1 PATH=~/conda/bin:/bin";
    for (variables, elsewhere) in [
        (vec![("GIT_DIR", "~/a/.git"), ("GIT_INDEX_FILE", "/tmp/index")], ""),
        (vec![("GIT_DIR", "~/repositories/a.git"), ("GIT_WORK_TREE", "~/a")], ""),
        (vec![("GIT_DIR", "~/.dotfiles"), ("GIT_WORK_TREE", "~")], "GIT_DIR=~/.dotfiles GIT_WORK_TREE=~"),
        (vec![("PYTHONPATH", "/one:~/a/src:lib:~/link"), ("NODE_PATH", "~/a/js")], "PYTHONPATH=/one:lib"),
        (vec![("PATH", "~/a/bin:/bin")], "PATH=~/a/bin:/bin"),
        (vec![("VIRTUAL_ENV", poetry), ("POETRY_ACTIVE", "1"), ("PATH", &with_poetry)], "PATH=/bin"),
        ([conda("~/a/.conda", "~/a/.conda/bin:/bin"), vec![("GDAL_DATA", "~/a/.conda/gdal")]].concat(), in_base),
        (conda("~/conda/envs/api", "~/conda/envs/api/bin:/bin"), in_base),
        (vec![("CONDA_PREFIX", "~/conda/envs/tools")], "CONDA_PREFIX=~/conda/envs/tools"),
    ] {
        let world = World::new();
        for dir in ["a/.git", "a/src", "conda/condabin"] {
            world.mkdir(dir);
        }
        world.link("a", "link");
        world.write("a/pyproject.toml", "[tool.poetry]\r\nname = \"My_API\"\r\n");
        world.write("a/environment.yml", "name: api # ours\n");
        let mut pi = MovingPi::with(&world, &variables);
        let at_home = pi.shown();
        let moves = [("a", "a/src"), ("a/src", "b"), ("b", "c"), ("c", "a")];
        assert_eq!(moves.map(|(from, to)| pi.after(from, to)), [&at_home, elsewhere, elsewhere, &at_home]);
    }
}

#[test]
fn a_search_path_follows_into_a_trusted_checkout_only() {
    let world = World::with_repository();
    world.prepare("cd a; for it in own review refused unasked; do git worktree add ../$it; done");
    world.write("a/.git/worktrees/review/pi-cwd-pull-request", "12");
    world.write(".pi/agent/trust.json", json!({ world.path("refused").to_str().unwrap(): false }).to_string());
    world.mkdir("unasked/.pi/extensions");
    let mut pi = MovingPi::with(&world, &[("PATH", "~/a/bin:/bin"), ("PYTHONPATH", "~/a:/lib")]);
    for untrusted in ["review", "refused", "unasked"] {
        assert_eq!(pi.after("a", "own"), "PATH=~/own/bin:/bin PYTHONPATH=~/own:/lib");
        assert_eq!(pi.after("own", untrusted), "PATH=/bin PYTHONPATH=/lib");
        assert_eq!(pi.after(untrusted, "a"), "PATH=~/a/bin:/bin PYTHONPATH=~/a:/lib");
    }

    let mut pi = MovingPi::with(&world, &[("GIT_DIR", "~/a/.git/worktrees/own"), ("PYTHONPATH", "~/own/src")]);
    assert_eq!(pi.after("own", "a"), "PYTHONPATH=~/a/src");
    world.prepare("cd a; git worktree remove ../own");
    assert_eq!(pi.after("a", "a/src"), "PYTHONPATH=~/a/src");
}

#[test]
fn a_library_that_was_only_visited_stays_on_the_search_path() {
    let world = World::new();
    // This pi has started in the home directory.
    world.mkdir("a/.git");
    let mut pi = MovingPi::with(&world, &[("PYTHONPATH", "~/a")]);
    assert_eq!([pi.after("", "a"), pi.after("a", "b"), pi.after("b", "")], ["PYTHONPATH=~/a", "", "PYTHONPATH=~/a"]);
}

/// A pi whose model's variable `name` goes with the conda environment of `a`, as it would with an `.envrc`.
fn with_key_of_a<'a>(world: &'a World, provider: &str, name: &str) -> MovingPi<'a> {
    let mut pi = MovingPi::with(world, &[("CONDA_PREFIX", "~/a/env"), (name, "~/a/env/key")]);
    pi.providers = json!([{ "name": provider, "isUsed": true }]);
    pi
}

#[test]
fn only_the_provider_in_use_keeps_its_variables() {
    for (provider, name) in
        [("llama.cpp", "LLAMA_API_KEY"), ("amazon-bedrock", "AWS_PROFILE"), ("my-own", "MY_OWN_KEY")]
    {
        let world = World::new();
        let mut pi = with_key_of_a(&world, provider, name);
        assert!(pi.go("a", "b").ends_with(&format!("The model keeps its own: {name}.")));
        assert_eq!(pi.after("b", "c"), "");
        let kept = json!({ "CONDA_PREFIX": world.path("a/env"), name: world.path("a/env/key") });
        assert_eq!(pi.state["accounts"][provider]["overrides"], kept);

        pi.providers = json!([{ "name": "other", "isUsed": true }]);
        pi.go("c", "d");
        assert_eq!(pi.state["accounts"][provider], Value::Null);
        assert_eq!(pi.state["accounts"]["other"]["overrides"], json!({}));
    }
}

#[test]
fn the_key_stays_in_the_process_only_in_a_trusted_checkout_of_its_repository() {
    let world = World::with_repository();
    world.prepare("cd a; for it in own review trusted-review refused unasked; do git worktree add ../$it; done");
    world.prepare("git clone a clone; cd clone; git worktree add ../of-clone");
    for review in ["review", "trusted-review"] {
        world.write(format!("a/.git/worktrees/{review}/pi-cwd-pull-request"), "12");
    }
    let key = |dir| world.path(dir).to_str().unwrap().to_owned();
    world.write(".pi/agent/trust.json", json!({ key("refused"): false, key("trusted-review"): true }).to_string());
    world.mkdir("unasked/.pi/extensions");
    let mut pi = with_key_of_a(&world, "openai", "OPENAI_API_KEY");
    assert!(pi.go("a", "own").contains("for subagents and commands too: OPENAI_API_KEY."));
    assert_eq!(pi.go("own", "own/src"), "");
    for other in ["review", "trusted-review", "refused", "unasked", "clone", "of-clone", "b"] {
        assert_eq!(pi.after("own", other), "", "{other}");
        assert_eq!(pi.state["accounts"]["openai"]["overrides"]["OPENAI_API_KEY"], json!(world.path("a/env/key")));
        assert_eq!(pi.after(other, "own"), "OPENAI_API_KEY=~/a/env/key", "{other}");
    }
    assert_eq!(pi.after("own", "a"), "CONDA_PREFIX=~/a/env OPENAI_API_KEY=~/a/env/key");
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
