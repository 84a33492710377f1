//! Transcripts of `/cwd` in git repositories, as far as the helper takes a line before pi has to switch.

use super::helper::Helper;
use super::{BINARY, World, finished};

impl World {
    /// `a` is a repository with one commit, which has the file `file`.
    pub fn with_repository() -> Self {
        let world = Self::new();
        world.write(".gitconfig", "[user]\nname = t\nemail = t@localhost\n[init]\ndefaultBranch = main\n");
        world.prepare("cd a; git init; echo one > file; git add file; git commit -m first");
        world
    }

    /// Runs a script that has to succeed, and that the transcript need not show.
    pub fn prepare(&self, script: &str) {
        let done = finished(self.program("sh").args(["-ec", script]));
        assert!(done.status.success(), "{script}: {}", String::from_utf8_lossy(&done.stderr));
    }

    /// The binary, with a git that runs `script` before its `nth` call. That makes the folder `met`; if the script
    /// removes it, it runs before the next call too. The script's parent is the binary.
    pub fn binary_with_git_call(&self, nth: usize, script: &str) -> std::process::Command {
        let is_due = format!("[ $(wc -l < ~/calls) -ge {nth} ] && mkdir ~/met 2> /dev/null");
        let real_git = r#"PATH=${PATH#*:} exec git "$@""#;
        self.write("bin/script", format!("#!/bin/sh\necho >> ~/calls\nif {is_due}; then {script}; fi\n{real_git}\n"));
        // A file that this process has written may still be open in a child that another test is starting.
        self.prepare("cp bin/script bin/git; chmod +x bin/git");
        let mut program = self.program(BINARY);
        program.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        program
    }

    pub fn helper_with_git_call(&self, nth: usize, script: &str) -> Helper {
        Helper::start(self, self.binary_with_git_call(nth, script))
    }

    /// Like [`Self::sh`], but a line may also be `DIR> /cwd ...`.
    pub fn play(&mut self, script: &str) -> &mut Self {
        for line in script.lines().map(str::trim) {
            match line.split_once("> /cwd ") {
                Some((dir, typed)) => {
                    let said = self.cwd(dir, typed).replace(self.home.to_str().unwrap(), "/home");
                    self.transcript += &format!("{line}\n{said}\n");
                }
                None => drop(self.sh(line)),
            }
        }
        self
    }

    fn cwd(&self, dir: &str, typed: &str) -> String {
        let (file, mut helper) = (self.session(dir, "s"), self.helper());
        helper.open("s", &file, &self.path(dir)).unwrap();
        let answer = helper.read(typed);
        std::fs::remove_file(file).unwrap();
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        let (request, error) = (&answer["ok"]["request"], &answer["error"]);
        match answer["ok"]["kind"].as_str() {
            Some("go") => {
                let notices = request["worktree"]["there"]["notices"].as_array().into_iter().flatten();
                notices.fold(format!("to {}", text(&request["target"])), |all, one| all + "\n" + &text(&one["text"]))
            }
            Some(kind) => format!("{kind}: {}", text(&answer["ok"]["title"])),
            None if error["hint"].is_null() => format!("! {}", text(&error["message"])),
            None => format!("! {}\n! hint: {}", text(&error["message"]), text(&error["hint"])),
        }
    }
}
