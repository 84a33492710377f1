use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

#[test]
fn whose_root() {
    let mut world = World::new();
    world.session("a", "one");
    world.session("gone", "orphan");
    world.env.push(("STALE", world.file("elsewhere", "one").to_str().unwrap().to_owned()));
    world.sh(r#"
        pi-cwd root --json
        pi-cwd root --workspace b
        pi-cwd root --no-workspace --json
        pi-cwd root --session one --no-workspace --json
        PI_SESSION_ID=one pi-cwd root --workspace b
        PI_SESSION_ID=on pi-cwd root --workspace b
        PI_SESSION_FILE=$STALE pi-cwd root --workspace b
        PI_SESSION_ID=one pi-cwd root --session unknown --workspace b
        pi-cwd root --session '' --workspace b
        pi-cwd root --session unknown --no-workspace
        pi-cwd root --session orphan --workspace b --json
        pi-cwd mv one b > /dev/null && PI_SESSION_FILE=$STALE PI_SESSION_ID=one pi-cwd root
    "#);
    assert_snapshot!(world.transcript);
}

fn project(policy: &str) -> World {
    let mut world = World::new();
    world.session("a", "one");
    world.env.push(("PI_SESSION_ID", "one".into()));
    for file in
        ["a/README.md", "a/main.rs", "a/docs/guide.md", "a/docs/logo.png", "a/.env.md", "a/.git/notes.md", "b/other.md"]
    {
        world.write(file, format!("content of {file}"));
    }
    world.link("b", "a/out");
    world.link("b/new.md", "a/dangling.md");
    world.link("a/.env.md", "a/innocent.md");
    world.link("a/README.md", "a/alias.md");
    world.write("p", policy);
    world
}

#[test]
fn the_gates_in_their_order() {
    let mut world = project(r#"{"read": {"root": "workspace", "scope": ["**/*.md"]}}"#);
    world.sh(r#"
        pi-cwd fs read docs/guide.md --policy p
        pi-cwd fs read alias.md --policy p --json
        pi-cwd fs remove ../b/.env --policy p --consent --json
        pi-cwd fs read ../b/.env --policy p --consent --json
        pi-cwd fs read .env --policy p --consent --json
        pi-cwd fs read main.rs --policy p --json
        pi-cwd fs read main.rs --policy p --consent
        pi-cwd fs read out/other.md --policy p
        pi-cwd fs read out/../b/other.md --policy p
        pi-cwd fs read innocent.md --policy p
        pi-cwd fs read absent.md --policy p
        pi-cwd fs list . --policy p
        pi-cwd fs list docs --policy p --json
        pi-cwd fs list . --policy p --consent
        pi-cwd fs list . --policy-json '{"read": {"root": "workspace", "scope": ["docs/**"]}}'
        pi-cwd fs list docs --policy-json '{"read": {"root": "workspace", "scope": ["*.md"]}}'
        pi-cwd fs list . --policy-json '{"read": {"root": "home"}}'
        pi-cwd fs list . --policy-json '{"read": {"root": "workspace", "scope": ["[a"]}}'
    "#);
    assert_snapshot!(world.transcript);
}

#[test]
fn writing_and_removing() {
    let mut world = project(
        r#"{"write": {"root": "workspace", "scope": ["**"]}, "delete": {"root": "workspace", "scope": ["**"]}, "read": {"root": "userSelected", "scope": ["*"]}}"#,
    );
    fs::set_permissions(world.path("a/README.md"), fs::Permissions::from_mode(0o600)).unwrap();
    let before = fs::metadata(world.path("a/README.md")).unwrap();
    world.sh(r#"
        echo new | pi-cwd fs write deep/er/file --policy p --json && cat a/deep/er/file
        echo replaced | pi-cwd fs write alias.md --policy p && cat a/README.md
        pi-cwd fs write dangling.md --policy p
        pi-cwd fs write out/new/file --policy p
        pi-cwd fs write absent/../../b/file --policy p
        pi-cwd fs write docs --policy p
        pi-cwd fs remove alias.md --policy p && cat a/README.md
        pi-cwd fs remove docs --policy p 2>/dev/null
        pi-cwd fs remove . --policy p
        pi-cwd fs remove out/other.md --policy p
        pi-cwd fs read other.md --policy p
        pi-cwd fs read other.md --policy p --selected b
        ls b a/docs
    "#);
    assert_snapshot!(world.transcript);
    let after = fs::metadata(world.path("a/README.md")).unwrap();
    assert_eq!((after.mode(), after.ino() == before.ino()), (before.mode(), false));
}

#[test]
fn the_deny_list() {
    let world = World::new();
    let code = |path: &str| {
        let policy = r#"{"read": {"root": "workspace", "scope": ["**"]}}"#;
        let output = world.run(&["fs", "read", path, "--policy-json", policy, "--json"]);
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["error"]["code"].clone()
    };
    let denied = [
        ".git",
        "x/.GIT/config",
        ".ssh/config",
        ".aws/x",
        ".gnupg/x",
        ".env",
        "x/.env.local",
        ".envrc",
        "id_rsa",
        "x/id_ed25519",
        "tls.PEM",
        "x.key",
        ".npmrc",
        ".pi/agent/auth.json",
        ".pi/agent/pi-cwd.json",
    ];
    for path in denied {
        assert_eq!(code(path), "DENY_LISTED", "{path}");
    }
    for path in [".gitignore", ".github/workflows/ci.yml", "environment.md", "keyboard.rs", "src/auth.json"] {
        assert_eq!(code(path), "NOT_FOUND", "{path}");
    }
}

/// Whether the deny-list refuses to read, to write and to remove `path`.
fn denials_in(world: &World, path: &str, flags: &[&str]) -> [bool; 3] {
    let rule = json!({ "root": "workspace", "scope": ["**"] });
    let policy = json!({ "read": rule, "write": rule, "delete": rule }).to_string();
    ["read", "write", "remove"].map(|action| {
        world.write(path, "{}");
        let output = world.run(&[&["fs", action, path, "--policy-json", &policy, "--json"], flags].concat());
        let is_denied = String::from_utf8_lossy(&output.stdout).contains("DENY_LISTED");
        assert_eq!(output.status.success(), !is_denied, "{action} {path}");
        is_denied
    })
}

#[test]
fn pis_secrets_are_denied_and_what_grants_a_power_cannot_be_changed() {
    let world = World::new();
    let denials = |path: &str| denials_in(&world, path, &[]);
    for name in ["auth.json", "mcp-auth.json", "mcp.json", "models.json", "trust.json", "settings.json"] {
        assert_eq!(denials(&format!(".pi/agent/{name}")), [true; 3], "{name}");
    }
    assert_eq!(denials("a/.pi/mcp.json"), [true; 3]);
    for path in [
        ".pi/agent/extensions/x.ts",
        ".pi/agent/tmp/extensions/npm/x/index.js",
        ".pi/agent/commands/x.md",
        ".agents/skills/x/SKILL.md",
        ".pi/agent/bin/rg",
        ".pi/agent/SYSTEM.md",
        "a/.pi/settings.json",
        "a/.pi/extensions/x.ts",
    ] {
        assert_eq!(denials(path), [false, true, true], "{path}");
    }
    for path in ["settings.json", "AGENTS.md", ".agents/skills/x/SKILL.md", ".pi/skills/x/SKILL.md", ".pi/prompts/x.md"]
    {
        assert_eq!(denials(&format!("a/{path}")), [false; 3], "{path}");
    }
}

#[test]
fn a_rebranded_pis_project_folder_is_protected_too() {
    let (by_flag, mut by_package) = (World::new(), World::new());
    by_package.write("tau/package.json", r#"{"piConfig": {"name": "tau", "configDir": ".tau"}}"#);
    by_package.env.push(("PI_PACKAGE_DIR", by_package.path("tau").to_str().unwrap().to_owned()));
    assert_eq!(denials_in(&by_package, ".tau/agent/tau-debug.log", &[]), [true; 3]);
    assert_eq!(denials_in(&by_flag, "a/.tau/settings.json", &[]), [false; 3]);
    for (world, flags) in [(&by_flag, &["--agent-dir", ".tau/agent"][..]), (&by_package, &["--agent-dir", "own"])] {
        for folder in ["a/.tau", "a/.pi"] {
            let denials = |name: &str| denials_in(world, &format!("{folder}/{name}"), flags);
            assert_eq!(denials("mcp.json"), [true; 3]);
            assert_eq!([denials("settings.json"), denials("extensions/x.ts")], [[false, true, true]; 2]);
            assert_eq!(denials("skills/x/SKILL.md"), [false; 3]);
        }
    }
}

#[test]
fn a_policy_past_the_limits_is_refused() {
    let world = World::new();
    let list = |scope: Vec<String>| {
        world.write("policy.json", json!({ "read": { "root": "workspace", "scope": scope } }).to_string());
        let output = world.run(&["fs", "list", ".", "--policy", "policy.json"]);
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(list(vec!["*/".repeat(128)]), (true, String::new()));
    assert_eq!(list((0..256).map(|n| format!("{n}/**/*.md")).collect()), (true, String::new()));
    for (scope, cause) in [
        (vec!["*a".repeat(200_000)], "256 globs of 256 bytes"),
        (vec!["*".to_owned(); 257], "256 globs of 256 bytes"),
        ((0..9).map(|n| format!("{n}{}", "a/".repeat(127))).collect(), "too complex"),
        (vec!["a".repeat(1 << 20)], "limit of 1 MiB"),
    ] {
        let (succeeded, said) = list(scope);
        assert!(!succeeded && said.contains(cause) && said.len() < 500, "{said}");
    }
}
