//! `host`.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pi_cwd::error::{Code, Failure};
use pi_cwd::host::command::{self, Command, Completion};
use pi_cwd::host::launch::Launch;
use pi_cwd::session::Store;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::scratch::Scratch;

fn _host<'a>(_: &'a ()) {
    variants!(Command: Show, Help, Go { path: Option<&'a str>, keep_cache: bool });
    all_fields!(Launch { dir: PathBuf, pid: u32, args: Option<Vec<String>> });
    implements!(Command: Debug + Eq);
    implements!(Completion: Serialize);
    implements!(Launch: DeserializeOwned);
    typed! {
        pi_cwd::host::serve => fn() -> Result<()>;
        const { command::KEEP_CACHE } => &'static str;
        const { command::HELP } => &'static str;
        command::parse => for<'line> fn(&'line str, &Path) -> Result<Command<'line>>;
        command::complete => fn(&Store, &Path, &str) -> Completion;
        Launch::is_cli => fn(&Launch) -> bool;
        Launch::session_dir_flag => fn(&Launch) -> Option<&Path>;
        Launch::agent_dir_flag => fn(&Launch) -> Option<&Path>;
        Launch::tied_to_directory => fn(&Launch, &Path, &Path) -> Option<String>;
    }
}

#[test]
fn a_line_is_split_into_path_and_options() {
    let scratch = Scratch::new();
    scratch.dir("notes -old");
    let go = |path, keep_cache| Command::Go { path: Some(path), keep_cache };
    for (line, meaning) in [
        ("  ", Command::Show),
        (" my dir ", go("my dir", false)),
        ("\"a -b\"", go("\"a -b\"", false)),
        ("notes -old", go("notes -old", false)),
        ("--keep-cache src", go("src", true)),
        ("src --keep-cache", go("src", true)),
        ("-", Command::Go { path: None, keep_cache: false }),
        ("--keep-cache -", Command::Go { path: None, keep_cache: true }),
        ("-- --odd", go("--odd", false)),
        ("-- -", go("-", false)),
        ("--help", Command::Help),
        ("-h", Command::Help),
        ("help", go("help", false)),
    ] {
        assert_eq!(command::parse(line, &scratch.store.launch_dir).unwrap(), meaning, "{line}");
    }
}

#[test]
fn a_line_that_command_cannot_hold_is_a_usage_error() {
    let scratch = Scratch::new();
    for line in ["-w x", "--worktree x", "--adopt", "--", "--keep-cache", "a --keep-cache b", "src --odd"] {
        let error = command::parse(line, &scratch.store.launch_dir).unwrap_err();
        assert_eq!(error.downcast_ref::<Failure>().unwrap().code, Code::Usage, "{line}");
    }
}

#[test]
fn tab_offers_directories_and_keep_cache() {
    let scratch = Scratch::new();
    let cwd = scratch.dir("project");
    scratch.dir("project/src");
    let complete = |line| serde_json::to_value(command::complete(&scratch.store, &cwd, line)).unwrap();
    for line in ["./sr", "--keep-cache ./sr"] {
        assert_eq!(complete(line), json!({"prefix": "./sr", "items": [{"value": "./src/", "label": "src/"}]}));
    }
    let option = json!({"value": "--keep-cache ", "label": "--keep-cache"});
    assert_eq!(complete("--"), json!({"prefix": "--", "items": [option]}));
}
