use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use walkdir::WalkDir;

use crate::support::*;

#[test]
fn installing_upgrading_and_removing() {
    let mut world = World::new();
    world.sh(r#"
        pi-cwd doctor
        pi-cwd doctor --agent-dir elsewhere
        pi-cwd uninstall
        pi-cwd install
        pi-cwd install --json
        cd .pi/agent/extensions/pi-cwd && touch extension/old.ts mine.txt && echo '{"version":1,"release":"0.0.1","files":["extension/old.ts","../../../../a"]}' > installed.json
        pi-cwd doctor
        pi-cwd install
        pi-cwd doctor
        pi-cwd uninstall
        find a .pi/agent/extensions
        touch .pi/agent/extensions/pi-cwd/index.ts && pi-cwd install
    "#);
    assert_snapshot!(world.transcript.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn other_copies_and_other_commands() {
    let mut world = World::new();
    world.write(
        ".pi/agent/settings.json",
        r#"{"packages": ["npm:pi-cwd@0.0.1", {"source": "git:example.com/someone/mover@v1"}, "npm:@scope/harmless"]}"#,
    );
    world.write(".pi/agent/npm/node_modules/pi-cwd/package.json", r#"{"name": "pi-cwd", "version": "0.0.1"}"#);
    world.write(".pi/agent/git/example.com/someone/mover/src/index.ts", "pi.registerCommand(\n  'cwd', {})");
    world.write(".pi/agent/npm/node_modules/@scope/harmless/index.js", "pi.registerCommand(\"cwd-info\", {})");
    world.sh("pi-cwd install\npi-cwd doctor");
    assert_snapshot!(world.transcript.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn install_writes_only_what_is_loaded() {
    let world = World::new();
    world.json(&["install"]);
    let (repo, installed) = (Path::new(env!("CARGO_MANIFEST_DIR")), world.path(".pi/agent/extensions/pi-cwd"));
    let mut loaded = BTreeSet::new();
    let mut next = ["index.ts", "extension/generated/bundle.ts", "extension/events.ts", "extension/roots.ts"]
        .map(PathBuf::from)
        .to_vec();
    while let Some(name) = next.pop() {
        let text = fs::read_to_string(installed.join(&name)).unwrap();
        assert_eq!(text, fs::read_to_string(repo.join(&name)).unwrap(), "{name:?}");
        // An import of types alone loads nothing.
        let imports = text.split(';').filter(|statement| !statement.contains("import type "));
        let imported = imports.filter_map(|statement| statement.split_once(" from \".")?.1.split_once('"'));
        next.extend(imported.map(|(path, _)| path_clean::clean(name.with_file_name(format!(".{path}")))));
        loaded.insert(name);
    }
    loaded.extend(["bin/pi-cwd", "installed.json", "package.json"].map(PathBuf::from));
    let files = WalkDir::new(&installed).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    assert_eq!(loaded, files.map(|file| file.path().strip_prefix(&installed).unwrap().to_owned()).collect());
    let package: serde_json::Value =
        serde_json::from_slice(&fs::read(installed.join("package.json")).unwrap()).unwrap();
    assert_eq!(package["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_rebranded_pi_has_its_own_folder_and_command() {
    let mut world = World::new();
    world.write("tau/package.json", r#"{"piConfig": {"name": "tau", "configDir": ".tau"}}"#);
    world.write("a/.tau/settings.json", r#"{"packages": ["npm:pi-cwd"]}"#);
    world.write("a/.tau/npm/node_modules/pi-cwd/package.json", r#"{"name": "pi-cwd", "version": "0.0.1"}"#);
    world.sh("cd a && PI_PACKAGE_DIR=~/tau pi-cwd install");
    assert!(world.transcript.contains("hint: tau remove npm:pi-cwd"), "{}", world.transcript);
}
