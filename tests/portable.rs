//! The binary's main jobs, with nothing that only Unix has. `scripts/test-windows.sh` runs these under Wine.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use walkdir::WalkDir;

const BODY: &str =
    "{\"type\":\"message\",\"id\":\"e1\",\"parentId\":null,\"message\":{\"role\":\"user\",\"content\":\"hi\"}}\n";

struct Home {
    dir: PathBuf,
    _temp: tempfile::TempDir,
}

impl Home {
    fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let home = Self { dir: dunce::canonicalize(temp.path()).unwrap(), _temp: temp };
        ["a", "b"].iter().for_each(|dir| fs::create_dir(home.path(dir)).unwrap());
        home
    }

    fn path(&self, relative: &str) -> PathBuf {
        relative.split('/').fold(self.dir.clone(), |path, name| path.join(name))
    }

    /// Where pi keeps the session `id` of the directory `dir`.
    fn file(&self, dir: &str, id: &str) -> PathBuf {
        let name = self.path(dir).to_str().unwrap().trim_start_matches('/').replace(['/', '\\', ':'], "-");
        self.path(&format!(".pi/agent/sessions/--{name}--/2026_{id}.jsonl"))
    }

    fn write(&self, file: &Path, dir: &str, id: &str, parent: Option<&Path>) {
        let header =
            json!({ "type": "session", "version": 3, "id": id, "cwd": self.path(dir), "parentSession": parent });
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, format!("{header}\n{BODY}")).unwrap();
    }

    fn session(&self, dir: &str, id: &str) -> PathBuf {
        self.write(&self.file(dir, id), dir, id, None);
        self.file(dir, id)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pi-cwd"));
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"PI_")) {
            command.env_remove(name);
        }
        command.env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, &self.dir);
        command.current_dir(&self.dir);
        command
    }

    fn run(&self, args: &[&str]) -> Output {
        self.command().arg("--json").args(args).output().unwrap()
    }

    /// The result of a command that has to succeed without a warning, and leave no temporary file or open record.
    fn ok(&self, args: &[&str]) -> Value {
        let Output { status, stdout, stderr } = self.run(args);
        let said = String::from_utf8_lossy(&[&stdout[..], &stderr].concat()).into_owned();
        assert!(status.success() && stderr.is_empty(), "{args:?}: {said}");
        let is_litter = |file: &&PathBuf| {
            file.file_name().unwrap().as_encoded_bytes().starts_with(b".pi-cwd-")
                || file.parent().unwrap().ends_with("journal")
        };
        assert_eq!(self.files().iter().find(is_litter), None);
        serde_json::from_slice(&stdout).unwrap()
    }

    fn files(&self) -> Vec<PathBuf> {
        let entries = WalkDir::new(&self.dir).sort_by_file_name().into_iter().map(Result::unwrap);
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
    }

    /// Every file outside pi-cwd's own folder, with its content.
    fn contents(&self) -> Vec<(String, PathBuf)> {
        let files = self.files().into_iter().filter(|file| !file.starts_with(self.path(".pi/agent/pi-cwd")));
        files.map(|file| (fs::read_to_string(&file).unwrap(), file)).collect()
    }

    /// Checks that `file` has the whole conversation and belongs to `dir`, and returns its header.
    fn assert_in(&self, file: &Path, dir: &str) -> Value {
        let text = fs::read_to_string(file).unwrap();
        let (header, body) = text.split_once('\n').unwrap();
        let header: Value = serde_json::from_str(header).unwrap();
        assert_eq!((&header["cwd"], body), (&json!(self.path(dir)), BODY));
        header
    }
}

#[test]
fn a_session_moves_with_its_sidecar_and_its_fork_follows() {
    let home = Home::new();
    let (old, fork) = (home.session("a", "s"), home.file("a", "f"));
    home.write(&fork, "a", "f", Some(&old));
    fs::create_dir(old.with_extension("")).unwrap();
    fs::write(old.with_extension("").join("state"), "kept").unwrap();
    let before = home.contents();

    home.ok(&["mv", "s", "new/deep"]);
    let new = home.file("new/deep", "s");
    home.assert_in(&new, "new/deep");
    assert!(!old.exists());
    assert_eq!(fs::read_to_string(new.with_extension("").join("state")).unwrap(), "kept");
    assert_eq!(home.assert_in(&fork, "a")["parentSession"], json!(new));

    home.ok(&["undo"]);
    assert_eq!(home.contents(), before);
}

#[test]
fn a_file_that_the_user_placed_moves_in_place_even_while_another_program_reads_it() {
    for is_read in [false, true] {
        let home = Home::new();
        let file = home.path("notes.jsonl");
        home.write(&file, "a", "s", None);
        let before = home.contents();

        let reader = is_read.then(|| fs::File::open(&file).unwrap());
        let moved = home.run(&["mv", "notes.jsonl", "b"]);
        drop(reader);
        assert!(moved.status.success(), "{moved:?}");
        home.assert_in(&file, "b");

        home.ok(&["undo"]);
        assert_eq!(home.contents(), before);
    }
}

#[test]
fn a_different_file_is_never_overwritten() {
    let home = Home::new();
    let file = home.session("a", "s");
    home.write(&home.file("b", "s"), "b", "other", None);
    let before = home.contents();
    assert_eq!(home.run(&["mv", file.to_str().unwrap(), "b"]).status.code(), Some(1));
    assert_eq!(home.contents(), before);
}

#[test]
fn a_renamed_project_moves_and_is_undone_as_one() {
    let home = Home::new();
    fs::create_dir(home.path("b/web")).unwrap();
    let ids: Vec<_> = (0..10).map(|index| format!("s{index}")).collect();
    ids.iter().for_each(|id| drop(home.session("old", id)));
    home.session("old/web", "w");
    home.session("older", "stays");
    let before = home.contents();

    home.ok(&["mv", "--from", "old", "b"]);
    ids.iter().for_each(|id| drop(home.assert_in(&home.file("b", id), "b")));
    home.assert_in(&home.file("b/web", "w"), "b/web");
    home.assert_in(&home.file("older", "stays"), "older");
    assert_eq!(home.contents().len(), before.len());

    home.ok(&["undo"]);
    assert_eq!(home.contents(), before);
}

#[test]
fn doctor_fixes_a_misfiled_session_a_duplicate_and_a_fragment() {
    let home = Home::new();
    home.write(&home.file("b", "misfiled"), "a", "misfiled", None);
    home.write(&home.file("b", "twice"), "b", "twice", None);
    home.session("a", "twice");
    let (whole, late) = (home.session("a", "split"), "{\"type\":\"label\",\"id\":\"e2\",\"parentId\":\"e1\"}\n");
    fs::write(home.file("b", "split"), late).unwrap();

    home.run(&["doctor", "--fix"]);
    home.assert_in(&home.file("a", "misfiled"), "a");
    assert!(fs::read_to_string(whole).unwrap().ends_with(&format!("{BODY}{late}")));
    assert_eq!(home.contents().len(), 3, "{:?}", home.contents());
}

#[test]
fn paths_may_be_longer_than_260_characters() {
    let home = Home::new();
    home.session("a", "s");
    let dir = "x".repeat(220 - home.dir.as_os_str().len());
    home.ok(&["mv", "s", &dir]);
    home.assert_in(&home.file(&dir, "s"), &dir);
}

#[test]
fn the_lease_of_a_pi_that_died_is_cleared_away() {
    let home = Home::new();
    let file = home.session("a", "s");
    let lease = home.path(".pi/agent/pi-cwd/leases/dead");
    let session = json!({ "seat": 1, "id": "s", "file": file, "cwd": home.path("a"), "draft": false });
    fs::create_dir_all(&lease).unwrap();
    let text = json!({ "version": 1, "pid": std::process::id(), "startMark": "earlier", "sessions": [session] });
    fs::write(lease.join("lease.json"), text.to_string()).unwrap();

    home.ok(&["mv", "s", "b"]);
    home.assert_in(&home.file("b", "s"), "b");
    assert!(!lease.exists());
}

/// Emptying the lease's folder wakes the thread that looks for requests. On Windows, a folder cannot be removed
/// while that thread lists it, which happens only now and then.
#[test]
fn helpers_that_end_leave_no_lease() {
    let home = Home::new();
    let pi = json!({ "title": "pi", "agentDir": home.path(".pi/agent"), "configDir": ".pi", "packageDir": home.dir });
    let start =
        json!({ "dir": home.dir, "pid": std::process::id(), "client": "c", "args": [], "pi": pi, "trustedByPi": [] });
    let session =
        json!({ "seat": 1, "id": "s", "file": home.session("a", "s"), "cwd": home.path("a"), "draft": false });
    let open = json!({ "id": 1, "op": "open", "session": session, "expectsFile": false, "isNew": false, "canAsk": false, "continues": false });
    let leases = || fs::read_dir(home.path(".pi/agent/pi-cwd/leases")).unwrap().count();
    for round in 0..200 {
        let mut helper = home.command().arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(helper.stdin.as_ref().unwrap(), "{start}\n{open}").unwrap();
        let mut lines = BufReader::new(helper.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["id"] == 1));
        assert_eq!(leases(), 1);
        // This closes the helper's input, as the end of pi does.
        assert!(helper.wait().unwrap().success());
        assert_eq!(leases(), 0, "in round {round}");
    }
}
