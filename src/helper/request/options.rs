//! The options of `/cwd`. The parser, Tab and the help all take them from here.

pub const DONE: &str = "--done";
pub const KEEP_CACHE: &str = "--keep-cache";
pub const WORKTREE: &str = "--worktree";
/// The options of which one can go with `--done`.
pub const WITH_DONE: [LineOption; 3] = [LineOption::WithChanges, LineOption::Abandon, LineOption::Merged];

/// Declares each option: its names, what its value is, and its lines of help.
macro_rules! options {
    ($($option:ident $names:tt, $value:expr, [$($help:literal),*];)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum LineOption {
            $($option,)*
        }

        pub const OPTIONS: &[Definition] =
            &[$(Definition { option: LineOption::$option, names: &$names, value: $value },)*];

        pub const HELP: &str = concat!(
            "/cwd                    show the directory, and where the session has been\n",
            "/cwd PATH               move the session there; a missing directory is created\n",
            "/cwd NAME               go to a known place, worktree or branch with that name\n",
            "/cwd -                  move back\n",
            "/cwd .                  reload the environment, and file the session under this directory\n",
            $($($help, "\n",)*)*
            "PATH may have spaces, quotes, ~, $VAR, @ or file:// in it. Tab completes it."
        );
    };
}

options! {
    Worktree [WORKTREE, "-w"], Some(OptionValue::Branch), [
        "/cwd --worktree         list the worktrees, and choose one",
        "/cwd --worktree BRANCH  enter that branch's worktree, and make it if need be (short: -w)",
        "/cwd -w REMOTE/BRANCH   the same, but fetch that branch first",
        "/cwd -w #12             fetch pull request 12 as the branch pr-12, and do not trust it"
    ];
    Base ["--base"], Some(OptionValue::Ref), ["  --base REF            with -w: start the new branch there, such as at HEAD"];
    WithChanges ["--with-changes"], None, ["  --with-changes        with -w: copy your uncommitted changes to the worktree"];
    MoveChanges ["--move-changes"], None, ["  --move-changes        the same, and then stash them here"];
    Done [DONE], Some(OptionValue::WorktreeBranch), [
        "/cwd --done [BRANCH...] end tasks: bring their sessions to the main checkout, and remove their worktrees",
        "  --with-changes        with --done: copy the uncommitted changes there first"
    ];
    Abandon ["--abandon"], None, ["  --abandon             with --done: end it in spite of unfinished work, and keep what it had"];
    Merged ["--merged"], None, ["  --merged              with --done: end every merged task that -w began"];
    Adopt ["--adopt"], None, ["/cwd --adopt [DIR]      bring along the sessions that this project, or DIR, left behind"];
    KeepCache [KEEP_CACHE], None, ["/cwd --keep-cache PATH  move, and keep the provider's prompt cache"];
    Help ["--help", "-h"], None, [];
}

/// What the word after an option is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OptionValue {
    Branch,
    /// A branch that has a worktree.
    WorktreeBranch,
    Ref,
}

pub struct Definition {
    pub option: LineOption,
    /// Tab offers the first.
    pub names: &'static [&'static str],
    pub value: Option<OptionValue>,
}

pub fn named(name: &str) -> Option<&'static Definition> {
    OPTIONS.iter().find(|definition| definition.names.contains(&name))
}

impl OptionValue {
    /// Ends the sentence that says that the value is missing, and gives an example of a whole line.
    pub fn description(self) -> (&'static str, &'static str) {
        match self {
            Self::Branch => ("one branch name", "/cwd --worktree fix-login"),
            Self::WorktreeBranch => ("one branch name", "/cwd --done fix-login"),
            Self::Ref => ("one branch, tag or commit", "/cwd --worktree fix-login --base origin/main"),
        }
    }
}

#[cfg(test)]
mod tests {

    #[test]
    fn the_manual_has_the_help() {
        assert!(include_str!("../../../docs/commands.md").contains(super::HELP));
    }
}
