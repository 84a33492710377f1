//! The options of `/cwd`. The parser and Tab both take them from here.

pub const HELP: &str = "\
/cwd                    show the directory, and where the session has been
/cwd PATH               move the session there; a missing directory is created
/cwd NAME               go to a known place, worktree or branch with that name
/cwd -                  move back
/cwd --worktree BRANCH  enter that branch's worktree, and make it if need be (short: -w)
/cwd --adopt            bring here the sessions that this project left behind
/cwd --keep-cache PATH  move, and keep the provider's prompt cache
PATH may have spaces, quotes, ~, $VAR, @ or file:// in it. Tab completes it.";

pub const KEEP_CACHE: &str = "--keep-cache";
pub(crate) const WORKTREE: &str = "--worktree";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineOption {
    Adopt,
    Help,
    KeepCache,
    Worktree,
}

/// What the word after an option is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OptionValue {
    Branch,
}

pub(crate) struct Definition {
    pub(crate) option: LineOption,
    /// Tab offers the first.
    pub(crate) names: &'static [&'static str],
    pub(crate) value: Option<OptionValue>,
}

pub(crate) const OPTIONS: &[Definition] = &[
    Definition { option: LineOption::Adopt, names: &["--adopt"], value: None },
    Definition { option: LineOption::Help, names: &["--help", "-h"], value: None },
    Definition { option: LineOption::KeepCache, names: &[KEEP_CACHE], value: None },
    Definition { option: LineOption::Worktree, names: &[WORKTREE, "-w"], value: Some(OptionValue::Branch) },
];

pub(crate) fn named(name: &str) -> Option<&'static Definition> {
    OPTIONS.iter().find(|definition| definition.names.contains(&name))
}

impl OptionValue {
    /// Ends the sentence that says that the value is missing, and gives an example of a whole line.
    pub(crate) fn description(self) -> (&'static str, &'static str) {
        match self {
            Self::Branch => ("one branch name", "/cwd --worktree fix-login"),
        }
    }
}
