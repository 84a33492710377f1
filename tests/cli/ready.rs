//! What comes along to a worktree, and what is said about the one that is left.

mod changes;
#[cfg(target_os = "linux")]
mod crash;
mod edits;
mod finishing;
mod included;
mod submodules;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::helper::{pi_state, user_line};
use crate::support::{World, finished};

/// A repository `a` on the branch `main`, and shell commands to change it.
struct Project(World);

impl Project {
    /// All that `script` leaves in `a` is the first commit.
    fn new(script: &str) -> Self {
        let project = Self(World::new());
        let settings = "[user]\nname = u\nemail = u@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n";
        project.0.write(".gitconfig", settings);
        project.sh("a", &format!("git init -q\n{script}\ngit add -A; git commit -q --allow-empty -m first"));
        project
    }

    /// Runs a script that has to succeed, and returns what it prints.
    fn sh(&self, dir: &str, script: &str) -> String {
        let mut shell = self.0.program("sh");
        let output = finished(shell.args(["-ec", script]).current_dir(self.0.path(dir)).env("GIT_OPTIONAL_LOCKS", "0"));
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        self.without_home(&String::from_utf8_lossy(&output.stdout))
    }

    fn without_home(&self, text: &str) -> String {
        text.replace(self.0.home.to_str().unwrap(), "/home")
    }

    /// What a session in `dir` is told about `/cwd LINE`, but for the first line of a move.
    fn cwd(&self, dir: &str, line: &str) -> String {
        let mut helper = self.0.helper();
        helper.open("s", &self.0.session(dir, "s"), &self.0.path(dir)).unwrap();
        let state = pi_state(false);
        let mut answer = helper.decide(user_line(line), state.clone());
        if answer["ok"]["kind"] == "go" {
            let request = &answer["ok"]["request"];
            answer = helper
                .answer("prepare", json!({ "seat": 1, "request": request, "state": state, "entries": [] }))
                .unwrap();
        }
        let text = |value: &Value| self.without_home(value.as_str().unwrap());
        let Some(notices) = answer["ok"]["notices"].as_array() else {
            return format!("error: {}", text(&answer["error"]["message"]));
        };
        let lines = notices.iter().map(|notice| text(&notice["text"]));
        let is_news = |line: &String| !line.starts_with("Moved to") && !line.starts_with("Made a worktree");
        lines.filter(is_news).collect::<Vec<_>>().join("\n")
    }

    /// The end of what the model is told after a move.
    fn note(&self, known: &str, now: &str) -> String {
        let note =
            self.0.helper().answer("note", json!({ "known": self.0.path(known), "now": self.0.path(now) })).unwrap();
        note["ok"].as_str().unwrap().split_once("git repository, and ").unwrap().1.to_owned()
    }

    /// The mode and the bytes of each file and link below `dir`, outside git's own.
    fn files(&self, dir: &str) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        use std::os::unix::{ffi::OsStringExt, fs::MetadataExt};
        let root = self.0.path(dir);
        let entries = walkdir::WalkDir::new(&root).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        let read = |entry: walkdir::DirEntry| {
            let link = entry.path().read_link().map(|link| link.into_os_string().into_vec());
            let bytes = link.or_else(|_| std::fs::read(entry.path())).unwrap();
            (
                entry.path().strip_prefix(&root).unwrap().to_owned(),
                (entry.path().symlink_metadata().unwrap().mode(), bytes),
            )
        };
        entries.map(Result::unwrap).filter(|entry| !entry.file_type().is_dir()).map(read).collect()
    }

    fn names(&self, dir: &str) -> String {
        self.files(dir).keys().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }
}
