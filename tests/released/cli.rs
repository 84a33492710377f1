//! `cli` and `cmd`.

use std::fmt::Debug;
use std::io::Read;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use pi_cwd::cli::{Caller, Change, Cli, Command, Complete, Doctor, Fs, FsAction, Ls, Mv, Shell};
use pi_cwd::cmd::{self, Output};
use pi_cwd::error::{Code, Failure};
use serde::Serialize;

use crate::scratch::Scratch;

fn _arguments() {
    all_fields!(Cli { command: Command, json: bool, agent_dir: Option<PathBuf>, session_dir: Option<PathBuf> });
    variants!(Command: Mv(Mv), Ls(Ls), Undo(Change), Doctor(Doctor), Root(Caller), Fs(Fs), Complete(Complete),
        Completions { shell: Shell }, Install, Uninstall, Serve, Candidates { words: Vec<String> });
    all_fields!(Change { dry_run: bool });
    all_fields!(Mv { first: PathBuf, dir: Option<PathBuf>, from: Option<String>, change: Change });
    all_fields!(Ls { dir: Option<PathBuf>, all: bool, orphans: bool });
    all_fields!(Doctor { fix: bool, change: Change });
    all_fields!(Caller { session: Option<String>, workspace: Option<PathBuf>, no_workspace: bool });
    all_fields!(Fs { action: FsAction, path: PathBuf, policy: Option<PathBuf>, policy_json: Option<String>,
        selected: Option<PathBuf>, consent: bool, caller: Caller });
    all_fields!(Complete { prefix: String, cwd: Option<PathBuf> });
    numbered!(FsAction: Read, Write, List, Remove);
    numbered!(Shell: Bash, Zsh, Fish);
    implements!(Cli: Debug + Parser + Args);
    implements!(Command: Debug + Subcommand);
    implements!(Change, Mv, Ls, Doctor, Caller, Fs, Complete: Debug + Args);
    implements!(FsAction, Shell: Copy + Debug + ValueEnum);
}

fn _running(out: Output, value: &impl Serialize, lines: impl FnOnce() -> Vec<String>, bytes: impl Read) {
    all_fields!(Output { json: bool });
    implements!(Output: Copy);
    typed! {
        cmd::main => fn() -> ExitCode;
        cmd::run => fn(Cli, Output) -> Result<ExitCode>;
        Output::result(out, value, lines) => Result<()>;
        Output::stream(out, bytes) => Result<()>;
        Output::datum => fn(Output, &str) -> String;
        Output::note => fn(Output, &str);
        Output::warn => fn(Output, &str);
        Output::fail => fn(Output, &anyhow::Error) -> ExitCode;
        Output::usage => fn(Output, &clap::Error) -> ExitCode;
    }
}

fn parse(line: &str) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(["pi-cwd"].into_iter().chain(line.split(' ')))
}

#[test]
fn a_command_line_fills_the_released_fields() {
    Cli::command().debug_assert();
    let cli = parse("--agent-dir a mv id there --dry-run --json --session-dir s").unwrap();
    assert_eq!((cli.json, cli.agent_dir, cli.session_dir), (true, Some("a".into()), Some("s".into())));
    let Command::Mv(mv) = cli.command else { panic!("not mv") };
    assert_eq!((mv.first, mv.dir, mv.from, mv.change.dry_run), ("id".into(), Some("there".into()), None, true));

    let Command::Mv(mv) = parse("mv --from old new").unwrap().command else { panic!("not mv") };
    assert_eq!((mv.first, mv.dir, mv.from, mv.change.dry_run), ("new".into(), None, Some("old".into()), false));

    let command = |line| parse(line).unwrap().command;
    assert!(matches!(command("ls --orphans"), Command::Ls(Ls { dir: None, all: false, orphans: true })));
    assert!(matches!(command("undo --dry-run"), Command::Undo(Change { dry_run: true })));
    assert!(matches!(command("doctor --fix"), Command::Doctor(Doctor { fix: true, .. })));
    assert!(matches!(command("root --no-workspace"), Command::Root(Caller { no_workspace: true, .. })));
    assert!(matches!(command("fs list . --policy p"), Command::Fs(Fs { action: FsAction::List, .. })));
    assert!(matches!(command("complete sr"), Command::Complete(Complete { prefix, cwd: None }) if prefix == "sr"));
    assert!(matches!(command("completions zsh"), Command::Completions { shell: Shell::Zsh }));
    assert!(matches!(command("candidates -- mv x"), Command::Candidates { words } if words == ["mv", "x"]));
    assert!(matches!(command("install"), Command::Install));
    assert!(matches!(command("uninstall"), Command::Uninstall));
    assert!(matches!(command("serve"), Command::Serve));
}

#[test]
fn what_the_released_fields_cannot_hold_is_refused() {
    for line in ["mv one two there", "mv --from old new --trust", "adopt", "mv id"] {
        assert!(parse(line).is_err(), "{line}");
    }
}

#[test]
fn a_parsed_command_runs() {
    let scratch = Scratch::new();
    let (old, new) = (scratch.dir("old"), scratch.dir("new"));
    let (source, dest) = (scratch.session("abc", &old), scratch.file("abc", &new));
    let run = |words: &[&str]| {
        let Cli { command, json, .. } = Cli::try_parse_from(["pi-cwd"].iter().chain(words)).unwrap();
        let (agent_dir, session_dir) = (Some(scratch.store.agent_dir.clone()), Some(PathBuf::new()));
        cmd::run(Cli { command, json, agent_dir, session_dir }, Output { json })
    };
    let (old, new) = (old.to_str().unwrap(), new.to_str().unwrap());
    for (words, is_moved) in [
        (&["mv", "abc", new, "--dry-run"][..], false),
        (&["mv", "abc", new], true),
        (&["undo", "--dry-run"], true),
        (&["undo"], false),
        (&["mv", "--from", old, new], true),
    ] {
        assert_eq!(run(words).unwrap(), ExitCode::SUCCESS, "{words:?}");
        assert_eq!((source.exists(), dest.exists()), (!is_moved, is_moved), "{words:?}");
    }
    let error = run(&["mv", "unknown", new]).unwrap_err();
    assert_eq!(error.downcast_ref::<Failure>().unwrap().code, Code::NotFound);
}
