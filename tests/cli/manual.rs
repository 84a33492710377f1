//! The manual and the files that delete, checked against the code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use pi_cwd::cli::Cli;
use walkdir::WalkDir;

fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn flags_in(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
    words
        .filter_map(|word| word.strip_prefix("--"))
        .filter(|flag| flag.starts_with(char::is_alphabetic))
        .map(str::to_owned)
        .collect()
}

#[test]
fn each_command_has_an_example_and_a_section_with_exactly_its_flags() {
    let (page, cli) = (fs::read_to_string(repo("docs/commands.md")).unwrap(), Cli::command());
    let flags_of = |command: &clap::Command| {
        command.get_arguments().filter_map(|arg| arg.get_long()).map(str::to_owned).collect::<BTreeSet<_>>()
    };
    assert!(flags_of(&cli).is_subset(&flags_in(&page)));
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = format!("pi-cwd {}", command.get_name());
        assert!(command.get_after_help().is_some_and(|help| help.to_string().contains(&name)), "{name} has no example");
        let section = page.split("\n#").find(|section| section.lines().next().unwrap().contains(&format!("`{name}`")));
        assert_eq!(
            &flags_in(section.unwrap_or_else(|| panic!("{name} has no section"))) - &flags_of(&cli),
            flags_of(command),
            "{name}"
        );
    }
}

#[test]
fn the_manual_has_every_setting_and_what_cwd_help_says() {
    let page = fs::read_to_string(repo("docs/commands.md")).unwrap();
    assert!(page.contains(pi_cwd::host::command::HELP));
    let refusal = serde_json::from_str::<pi_cwd::settings::Settings>(r#"{"?": 0}"#).unwrap_err().to_string();
    let settings: Vec<_> = refusal.split('`').skip(3).step_by(2).collect();
    assert!(
        !settings.is_empty() && settings.iter().all(|name| page.contains(&format!("| `{name}` |"))),
        "{settings:?}"
    );
}

/// Each source file's path below `src`, and its text.
fn sources() -> impl Iterator<Item = (String, String)> {
    let files = WalkDir::new(repo("src")).into_iter().flatten().map(|entry| entry.into_path());
    let files = files.filter(|path| path.extension().is_some_and(|end| end == "rs"));
    files.map(|path| (path.strip_prefix(repo("src")).unwrap().display().to_string(), fs::read_to_string(path).unwrap()))
}

#[test]
fn each_kind_of_deletion_has_one_file() {
    let deleting: BTreeSet<_> = sources()
        .filter(|(_, text)| text.contains("remove_file") || text.contains("remove_dir"))
        .map(|(path, _)| path)
        .collect();
    // One is for worktrees and one for the store. The other is `pi-cwd fs remove`, which deletes what it is asked to.
    assert_eq!(deleting, ["git/ready/discard.rs", "roots/files.rs", "transaction/erase.rs"].map(String::from).into());
}
