//! `/cwd --done`, the list of worktrees, and `--move-changes`.

mod branch;
mod changes;
#[cfg(target_os = "linux")]
mod crash;
mod endings;
mod kept;
mod list;
mod question;
mod refusals;

use serde_json::{Value, json};

use crate::support::helper::{Helper, pi_state, user_line};
use crate::support::{World, finished, until};

/// The repository `a` on the branch `main`, and its worktree `a-topic` on the branch `topic`.
struct Repo(World);

const SETTINGS: &str = "[user]\nname = u\nemail = u@example.com\n[init]\ndefaultBranch = main\n\
    [protocol \"file\"]\nallow = always\n[advice]\ndetachedHead = false\n";
/// `commit FILE TEXT`, for scripts.
const FUNCTIONS: &str = r#"commit() { printf "$2\n" > "$1"; git add "$1"; git commit -qm "$1"; }"#;
const REMOVED: &str = "Removed the worktree /home/a-topic.";

impl Repo {
    fn new() -> Self {
        Self::starting_with("")
    }

    /// `script` adds to the first commit.
    fn starting_with(script: &str) -> Self {
        let repo = Self(World::new());
        repo.0.write(".gitconfig", SETTINGS);
        repo.sh("a", &format!("git init -q; seq 20 > file; printf '.env\\nbuild/\\n' > .gitignore\n{script}"));
        repo.sh("a", "git add -A; git commit -qm first; git worktree add -q -b topic ../a-topic");
        repo
    }

    /// Runs a script that has to succeed, and returns what it prints.
    fn sh(&self, dir: &str, script: &str) -> String {
        let output = finished(
            self.0.program("sh").args(["-ec", &format!("{FUNCTIONS}\n{script}")]).current_dir(self.0.path(dir)),
        );
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        self.plain(String::from_utf8_lossy(&output.stdout).trim_end())
    }

    fn plain(&self, text: &str) -> String {
        text.replace(self.0.home.to_str().unwrap(), "/home")
    }

    fn has(&self, path: &str) -> bool {
        self.0.path(path).exists()
    }

    fn branches(&self) -> String {
        self.sh("a", "git for-each-ref --format='%(refname:short)' refs/heads | xargs")
    }

    /// The files that are kept in `a`, without their folders.
    fn kept(&self) -> String {
        self.sh("a/.git", "for dir in pi-cwd-kept/*/files; do [ ! -d $dir ] || (cd $dir; find . ! -type d); done | cut -c 3- | LC_ALL=C sort | xargs")
    }

    fn pi_in(&self, dir: &str) -> Pi<'_> {
        self.pi_with(self.0.helper(), dir, "own")
    }

    fn pi_with(&self, mut helper: Helper, dir: &str, id: &str) -> Pi<'_> {
        self.0.files_of(id).iter().for_each(|file| std::fs::remove_file(file).unwrap());
        // A helper that is killed here is found dead by the next call.
        let _ = helper.open(id, &self.0.session(dir, id), &self.0.path(dir));
        Pi { repo: self, helper, id: id.to_owned(), can_ask: true, question: Value::Null }
    }

    /// What a new pi in `dir` says to `/cwd LINE`.
    fn cwd(&self, dir: &str, line: &str) -> String {
        self.pi_in(dir).cwd(line)
    }
}

/// Does what the extension does with each decision. Every call returns what the user would read.
struct Pi<'a> {
    repo: &'a Repo,
    helper: Helper,
    id: String,
    can_ask: bool,
    question: Value,
}

impl Pi<'_> {
    fn unattended(self) -> Self {
        Self { can_ask: false, ..self }
    }

    fn cwd(&mut self, line: &str) -> String {
        self.decide(user_line(line))
    }

    /// What has come outside of an answer since the last look, once the sorting in `a` has ended.
    fn told(&mut self) -> String {
        let is_sorted = |entry: std::fs::DirEntry| !entry.path().join("sorting.json").exists();
        let folders = || self.repo.0.path("a/.git/pi-cwd-kept").read_dir().into_iter().flatten().flatten();
        until(|| if folders().all(is_sorted) { Ok(()) } else { Err("the sorting has not ended".to_owned()) });
        self.helper.wait_until_idle().unwrap();
        let texts: Vec<_> =
            self.helper.told.drain(..).map(|notice| self.repo.plain(notice["text"].as_str().unwrap())).collect();
        texts.join("\n")
    }

    /// Takes the choice whose label has `part` in it.
    fn choose(&mut self, part: &str) -> String {
        let choices = self.question["choices"].as_array().expect("a question was asked");
        let choice = choices.iter().find(|choice| choice["label"].as_str().unwrap().contains(part));
        self.decide(choice.unwrap_or_else(|| panic!("no {part} in {}", self.question))["request"].clone())
    }

    fn decide(&mut self, request: Value) -> String {
        let call = json!({ "seat": 1, "request": request, "state": pi_state(self.can_ask) });
        let Ok(answer) = self.helper.answer("decide", call) else { return "the helper died".to_owned() };
        let (decision, error) = (&answer["ok"], &answer["error"]);
        let text = |value: &Value| self.repo.plain(value.as_str().unwrap_or_default());
        let each =
            |list: &Value, field: &str| Vec::from_iter(list.as_array().unwrap().iter().map(|one| text(&one[field])));
        match decision["kind"].as_str() {
            None => format!("! {}\n! hint: {}", text(&error["message"]), text(&error["hint"])),
            Some("ask") => {
                self.question = decision.clone();
                format!("{}\n> {}", text(&decision["title"]), each(&decision["choices"], "label").join("\n> "))
            }
            Some("go") => {
                let request = &decision["request"];
                let call = json!({ "seat": 1, "request": request, "state": pi_state(self.can_ask), "entries": [] });
                let prepared = self.helper.prepare_with(call).unwrap();
                let mut said = each(&prepared["notices"], "text");
                self.helper.step("handOver").unwrap();
                let path = |field: &str| std::path::PathBuf::from(prepared[field].as_str().unwrap());
                self.helper.step("commit").unwrap();
                self.helper.open(&self.id, &path("file"), &path("cwd")).unwrap();
                said.extend((!request["afterArrival"].is_null()).then(|| self.decide(request["afterArrival"].clone())));
                said.join("\n")
            }
            Some(_) => each(&decision["notices"], "text").join("\n"),
        }
    }
}

#[track_caller]
fn assert_says(said: impl AsRef<str>, part: &str) {
    assert!(said.as_ref().contains(part), "no {part:?} in:\n{}", said.as_ref());
}
