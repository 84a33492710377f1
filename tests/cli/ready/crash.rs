//! A worktree is made with a fault at every git call, and at each of our own copies and renames. One more run then
//! gives what an undisturbed one does, and the source is untouched.

use std::collections::BTreeSet;

use super::Project;
use crate::crash::has_struck;
use crate::support::helper::{Helper, pi_state, user_line};
use crate::support::{BINARY, World, swept};

/// What `git` on `PATH` does at the call with the fault. Its parent is the helper.
const KILL: &str = "kill -9 $PPID; exit 1";
/// Esc ends this git at once, except in the steps that cannot be interrupted, which wait for it.
const ESC: &str = r#"echo '{"op":"interrupt","id":2}' > /proc/$PPID/fd/0; exec sleep 3"#;
const FULL: &str = "trap '' XFSZ; ulimit -f 0";

const FILES: &str = r"
    git init -q --template= ../lib; (cd ../lib; echo 1 > code; git add .; git commit -qm lib); git submodule -q add ../lib
    rm -rf ../lib .git/hooks .git/modules/lib/hooks; mkdir .git/hooks dir
    for name in edited staged gone swapped dir/in; do seq 9 > $name; done
    printf '.env\ndeps\nset-up\n' > .gitignore; printf '.env\ndeps\n' > .worktreeinclude";
const CHANGES: &str = r#"
    echo x >> edited; echo x >> staged; git add staged; rm gone swapped; mkdir swapped; echo 1 > swapped/in
    rm -r dir; ln -s edited dir; echo 1 > intent; git add -N intent
    echo key > .env; mkdir -p deps/bin; echo 1 > deps/bin/run; ln -s bin deps/link
    printf '#!/bin/sh\nln -sf "$(cat .env lib/code edited | xargs)" set-up\n' > .git/hooks/post-checkout; chmod +x .git/hooks/*"#;
const LOOK: &str = r#"git status --porcelain=v2 --branch --ignored -uall; git ls-files -s; git config -l --local
    git worktree list --porcelain; if [ -e lib/.git ]; then git -C lib config -l --local | sed s/^/lib./; git -C lib status -sb; fi"#;

struct Sweep {
    /// It is copied for each fault.
    start: Project,
    line: &'static str,
}

impl Sweep {
    fn new(line: &'static str, script: &str) -> Self {
        let start = Project::new(FILES);
        start.sh("a", &format!("git branch old\n{CHANGES}\n{script}"));
        Self { start, line }
    }

    fn new_worktree() -> Self {
        Self::new("-w new --base old --with-changes", "")
    }

    /// Its branch has another version of a file that the changes touch.
    fn existing_worktree() -> Self {
        let script = "git -c core.hooksPath=/dev/null worktree add -qb new ../a-new
            cd ../a-new; seq 0 9 > edited; git commit -qam other; echo own > own";
        Self::new("-w new --with-changes", script)
    }

    fn deleted_worktree() -> Self {
        let script = "git -c core.hooksPath=/dev/null worktree add -qb new ../a-new
            cd ../a-new; echo own > own; git add own; rm -r ../a-new";
        Self::new("-w new", script)
    }

    fn copy(&self) -> Project {
        let (project, start) = (Project(World::new()), self.start.0.home.display());
        let repoint = format!(
            "sed -i \"s|{start}|$HOME|\" $(grep -ls {start} a-new/.git a/.git/worktrees/*/gitdir) a/.git/config a/.git/modules/lib/config"
        );
        project.sh("", &format!("cp -a {start}/. .; {repoint}"));
        project
    }

    /// Runs the command in a helper that `program` starts, however that ends.
    fn attempt(&self, project: &Project, program: std::process::Command) {
        let mut helper = Helper::start(&project.0, program);
        if helper.open("s", &project.0.session("a", "s"), &project.0.path("a")).is_ok() {
            let _ = helper.answer(
                "decide",
                serde_json::json!({ "seat": 1, "request": user_line(self.line), "state": pi_state(false) }),
            );
        }
    }

    /// A line for each fact about the two checkouts, and for each temporary file.
    fn state(project: &Project) -> BTreeSet<String> {
        let litter = project
            .sh("", "find a* -name '.pi-cwd-*' -o -name pi-cwd-unfinished -o -name pi-cwd-aside -o -name '*.lock'");
        let mut state: BTreeSet<_> = litter.lines().map(str::to_owned).collect();
        for dir in ["a", "a-new"] {
            state.extend(project.sh(dir, LOOK).lines().map(|line| format!("{dir}: {line}")));
            state.extend(project.files(dir).iter().map(|file| format!("{dir}: {file:?}")));
        }
        state
    }

    /// `disturb` runs the command with its nth fault, and says whether there was one.
    fn each_fault(&self, at_least: usize, disturb: impl Fn(&Project, usize) -> bool) {
        let undisturbed = self.copy();
        let source = (undisturbed.files("a"), std::fs::read(undisturbed.0.path("a/.git/index")).unwrap());
        assert!(!undisturbed.cwd("a", self.line).starts_with("error"));
        let expected = Self::state(&undisturbed);
        for nth in swept(1..) {
            let project = self.copy();
            if !disturb(&project, nth) {
                return assert!(nth > at_least, "there were only {nth} faults");
            }
            // Once all is done, a branch that exists takes no `--base`.
            let said = project.cwd("a", self.line);
            assert!(!said.starts_with("error") || said.contains("--base is for a new branch"), "fault {nth}: {said}");
            let state = Self::state(&project);
            assert!(
                state == expected,
                "fault {nth}: {said}: {:#?}",
                Vec::from_iter(state.symmetric_difference(&expected))
            );
            assert!((project.files("a"), std::fs::read(project.0.path("a/.git/index")).unwrap()) == source);
        }
    }

    fn at_every_git_call(&self, fault: &str) {
        self.each_fault(15, |project, nth| {
            self.attempt(project, project.0.binary_with_git_call(nth, fault));
            project.0.path("met").exists()
        });
    }

    /// strace follows neither git nor our other threads, which so few files do not need.
    fn at_every(&self, calls: &[&str], fault: &str) {
        for call in calls {
            self.each_fault(1, |project, nth| {
                let mut strace = project.0.program("strace");
                strace.args([
                    "-o",
                    "trace",
                    "-e",
                    &format!("trace={call}"),
                    "-e",
                    &format!("inject={call}:{fault}:when={nth}"),
                    BINARY,
                ]);
                self.attempt(project, strace);
                has_struck(&project.0)
            });
        }
    }
}

const RENAME: &str = "?rename,?renameat";
/// The one that overwrites nothing.
const PUBLISH: &str = "renameat2";
const LINK: &str = "?symlink,?symlinkat";

#[test]
fn a_kill_at_every_git_call() {
    Sweep::new_worktree().at_every_git_call(KILL);
}

#[test]
fn esc_at_every_git_call() {
    Sweep::new_worktree().at_every_git_call(ESC);
}

#[test]
fn a_full_disk_at_every_git_call() {
    Sweep::new_worktree().at_every_git_call(FULL);
}

#[test]
fn a_kill_at_every_copy_and_rename() {
    Sweep::new_worktree().at_every(&["copy_file_range", RENAME, PUBLISH], "signal=KILL");
}

#[test]
fn a_full_disk_at_every_copy_and_rename() {
    Sweep::new_worktree().at_every(&["copy_file_range", LINK, RENAME, PUBLISH], "error=ENOSPC");
}

#[test]
fn changes_to_a_worktree_that_exists() {
    let sweep = Sweep::existing_worktree();
    sweep.at_every_git_call(FULL);
    sweep.at_every(&[RENAME, PUBLISH], "signal=KILL");
    sweep.at_every(&[RENAME, PUBLISH], "error=ENOSPC");
}

#[test]
fn a_worktree_that_is_restored() {
    Sweep::deleted_worktree().at_every(&[RENAME, PUBLISH], "signal=KILL");
}
