use std::fs;
use std::path::Path;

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
fn the_binary_carries_the_whole_extension_at_its_own_version() {
    let world = World::new();
    world.json(&["install"]);
    let (repo, installed) = (Path::new(env!("CARGO_MANIFEST_DIR")), world.path(".pi/agent/extensions/pi-cwd"));
    let extension = WalkDir::new(repo.join("extension")).into_iter().map(|entry| entry.unwrap().into_path());
    for source in
        extension.filter(|path| path.extension().is_some_and(|end| end == "ts")).chain([repo.join("index.ts")])
    {
        let copy = installed.join(source.strip_prefix(repo).unwrap());
        assert_eq!(fs::read(copy).ok(), Some(fs::read(&source).unwrap()), "{source:?}");
    }
    let package: serde_json::Value =
        serde_json::from_slice(&fs::read(installed.join("package.json")).unwrap()).unwrap();
    assert_eq!(package["version"], env!("CARGO_PKG_VERSION"));
}
