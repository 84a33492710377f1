//! The pure functions: header rewriting, the folder encoding, typed text, and Windows paths.

use std::path::Path;

use pi_cwd::host::command::{self, Command as Cwd};
use pi_cwd::paths::{below, without_verbatim_prefix};
use pi_cwd::session::Header;
use pi_cwd::session::header::with_field;
use pi_cwd::session::store::folder_name;
use pi_cwd::target::typed::{from_url, unquote};
use pi_cwd::target::{Target, suggest};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn rewriting_a_header_changes_one_value(old in any::<String>(), new in "(?s).+", decoy in any::<String>(), gap in "[ \t]{0,2}", end in "\r?") {
        let extra = json!({ "cwd": old, "text": decoy });
        let line = |cwd: &str| format!(r#"{{"extra":{extra},"n":1.50e3,"id":"s",{gap}"cwd"{gap}:{gap}{}{gap},"type":"session"}}{end}"#, json!(cwd));
        prop_assert_eq!(with_field(&line(&old), "cwd", &new), line(&new));
        prop_assert_eq!(Header::parse(&line(&new)).unwrap().cwd, Some(new));
    }

    #[test]
    fn a_missing_field_is_added_and_no_other(cwd in any::<String>(), decoy in any::<String>()) {
        let mut header = json!({ "type": "session", "id": "s", "text": decoy });
        let edited = with_field(&format!("{header}\r"), "cwd", &cwd);
        header["cwd"] = cwd.into();
        prop_assert_eq!(&edited[edited.len() - 2..], "}\r");
        prop_assert_eq!(serde_json::from_str::<Value>(&edited).unwrap(), header);
    }
}

#[test]
fn of_a_repeated_key_the_last_counts_as_in_javascript() {
    assert_eq!(with_field(r#"{"cwd":"/1","c\u0077d":null}"#, "cwd", "/2"), r#"{"cwd":"/1","c\u0077d":"/2"}"#);
}

#[test]
#[cfg(unix)]
#[ignore = "needs pi and Node, which `make test` fetches"]
fn the_folder_encoding_is_pis_own() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use proptest::strategy::ValueTree;
    use proptest::test_runner::TestRunner;

    let mut runner = TestRunner::new(seeded());
    let dirs: Vec<String> = (0..500)
        .map(|_| r"(/[-:\\ a-cÉ中😀~%_][-:\\. a-cÉ中😀]{0,6}){1,5}|/".new_tree(&mut runner).unwrap().current())
        .collect();
    let script = r#"
        import { SessionManager } from "@earendil-works/pi-coding-agent";
        import { json } from "node:stream/consumers";
        const dirs = await json(process.stdin);
        console.log(JSON.stringify(dirs.map((dir) => SessionManager.create(dir).getSessionDir().split("/").at(-1))));"#;
    let home = tempfile::tempdir().unwrap();
    let mut node = Command::new("node");
    node.args(["--input-type=module", "-e", script]).env("HOME", home.path()).env("PI_CODING_AGENT_DIR", home.path());
    let node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    node.stdin.as_ref().unwrap().write_all(json!(dirs).to_string().as_bytes()).unwrap();
    let pis: Vec<String> =
        serde_json::from_slice(&node.wait_with_output().unwrap().stdout).expect("`make test` installs pi and Node");
    assert_eq!(dirs.iter().map(|dir| folder_name(dir)).collect::<Vec<_>>(), pis);
}

fn variable(name: &str) -> Option<String> {
    (name == "VAR").then(|| "/v a l".to_owned())
}

#[test]
fn typed_text() {
    let cases = [
        ("my dir", "my dir"),
        ("it's Bob's", "it's Bob's"),
        (r#""my dir""#, "my dir"),
        (r#""my dir"/sub"#, "my dir/sub"),
        (r#"~/"my dir""#, "~/my dir"),
        (r#""my dir/"#, "my dir/"),
        (r"'/it'\''s'", "/it's"),
        (r"/my\ dir\ \(2\)/a\\b", r"/my dir (2)/a\b"),
        (r"src\new\.config", r"src\new\.config"),
        (r"C:\Users\ me\(x86)", r"C:\Users\ me\(x86)"),
        (r#""C:\Program Files\""#, r"C:\Program Files\"),
        (r"\\server\share", r"\\server\share"),
        ("$VAR/x", "/v a l/x"),
        (r#""${VAR}x""#, "/v a lx"),
        (r"'$VAR'/\$VAR", "$VAR/$VAR"),
        ("cost$5/a$b", "cost$5/a$b"),
    ];
    for (typed, meant) in cases {
        assert_eq!(unquote(typed, &variable, false).unwrap(), meant);
    }
    assert_eq!(unquote("x/$NONE", &variable, false).unwrap_err().to_string(), "$NONE is not set");
}

#[test]
fn options_are_never_part_of_a_path() {
    let parse = |line| command::parse(line, Path::new("/nowhere")).ok();
    let go = |path, keep_cache| Some(Cwd::Go { path, keep_cache });
    assert_eq!(parse(" "), Some(Cwd::Show));
    assert_eq!(parse("x --help"), Some(Cwd::Help));
    assert_eq!(parse("-"), go(None, false));
    assert_eq!(parse("--keep-cache -"), go(None, true));
    assert_eq!(parse("a - b --keep-cache"), go(Some("a - b"), true));
    assert_eq!(parse("-- --odd"), go(Some("--odd"), false));
    for path in [r#""a --b""#, r"a\ --b", "a--b", "./--b"] {
        assert_eq!(parse(path), go(Some(path), false));
    }
    for line in ["--keep-cache", "--keep-cache=yes x", "--keepcache x", "x -f", "a --keep-cache b", "--", r#""a" --b"#]
    {
        assert_eq!(parse(line), None, "{line}");
    }
}

#[test]
fn near_matches() {
    let dir = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(dir.path()).unwrap();
    for name in ["frontend/src", "docs", "run1", "ui"] {
        std::fs::create_dir_all(root.join(name)).unwrap();
    }
    let near = |typed| suggest::near_match(&Target::check(&root.join(typed)).unwrap(), &root);
    for (typed, meant) in
        [("fronted", "frontend"), ("forntend/src", "frontend/src"), ("doc", "docs"), ("frontend/scr", "frontend/src")]
    {
        assert_eq!(near(typed), Some(root.join(meant)));
    }
    assert_eq!(["backend", "run2", "us", "docs"].map(near), [None, None, None, None]);
}

#[test]
fn windows_paths() {
    assert_eq!(without_verbatim_prefix(r"\\?\C:\proj"), r"C:\proj");
    assert_eq!(without_verbatim_prefix(r"\\?\UNC\server\share\proj"), r"\\server\share\proj");
    assert_eq!(folder_name(r"C:\Users\u"), "--C--Users-u--");
    assert_eq!(folder_name(r"\\server\share"), "---server-share--");
    assert_eq!(from_url("/C:/my%20dir", true).unwrap(), r"C:\my dir");
    assert_eq!(from_url("server/share", true).unwrap(), r"\\server\share");
    assert!(from_url("server/share", false).is_err());
    assert_eq!(unquote(r"..\ x\(y)\$VAR", &variable, true).unwrap(), r"..\ x\(y)\/v a l");

    let cases = [
        (r"C:\Users\u", r"c:\USERS\u\Web\Src", Some("Web/Src")),
        (r"c:/Users/u/", r"C:\Users\u", Some("")),
        (r"C:\", r"C:\x", Some("x")),
        (r"\\Server\share", r"\\?\UNC\server\SHARE\x", Some("x")),
        (r"C:\app", r"C:\app2", None),
        (r"C:\app", r"D:\app", None),
        (r"\\app\x", "/app/x", None),
        ("/app", "/App", None),
        ("/app", r"/app/a\b", Some(r"a\b")),
        ("/app", "/app/../etc", None),
        ("/app/web", "/app", None),
    ];
    for (base, path, rest) in cases {
        assert_eq!(below(base, path).map(|rest| rest.join("/")).as_deref(), rest, "{base} {path}");
    }
}
