//! Slips in typing a command, and what is said instead of acting on them.

use std::fs;

use insta::assert_snapshot;

use crate::support::*;

const IDS: [&str; 2] = ["019e742e-9d84-7578-90d7-674f47fc7c07", "019e7430-1111-7578-90d7-674f47fc7c07"];

#[test]
fn a_forgotten_directory_is_not_named_after_the_last_id() {
    let mut world = World::new();
    IDS.iter().chain(&["short"]).for_each(|id| drop(world.session("a", id)));
    let before = world.tree();
    world.sh(&format!("pi-cwd mv {} {}", IDS[0], IDS[1]));
    world.sh("pi-cwd mv short 019e742e 019e7430 --json\npi-cwd mv 019e742e short --dry-run");
    assert_eq!(world.tree(), before);

    world.mkdir("019e7430");
    for dir in ["019e743", "./019e742e", "019e7430", "019e7431"] {
        world.json(&["mv", "short", dir]);
        assert_eq!(world.files_of("short"), [world.file(dir.trim_start_matches("./"), "short")]);
    }
    assert_snapshot!(world.transcript);
}

#[test]
fn only_what_help_shows_is_suggested() {
    let world = World::new();
    let said = |line: &str| {
        let output = world.run(&Vec::from_iter(line.split(' ')));
        assert_eq!(output.status.code(), Some(2), "{line}");
        String::from_utf8(output.stderr).unwrap()
    };
    for line in ["remove", "save", "candidate", "adopt --accept", "--accept-onl adopt"] {
        let said = said(line);
        assert!(!["serve", "candidates", "accept-only"].iter().any(|hidden| said.contains(hidden)), "{said}");
    }
    for (line, tip) in [("instal", "'install'"), ("adopt --ye", "'--yes'"), ("--yes adopt", "'adopt --yes' exists")] {
        assert!(said(line).contains(tip), "{}", said(line));
    }
}

#[test]
fn a_file_with_a_title_line_is_named_even_if_nothing_matches() {
    let mut world = World::new();
    let file = world.session("a", "s");
    world.write(&file, "{\"type\":\"title\"}\n".to_owned() + &fs::read_to_string(&file).unwrap());
    assert_snapshot!(world.sh("pi-cwd mv --from a b\npi-cwd mv --from a b --json").transcript);
}
