//! What a `/cwd` line asks for.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::options::{self, DONE, KEEP_CACHE, LineOption, WITH_DONE, WORKTREE};
use super::words::{GivenOption, Words};
use crate::destination::typed;
use crate::helper::protocol::WantedWorktree;
use crate::system::error::{Code, Failure};
use crate::system::text::show;
use crate::worktree::done::check::IfChanged;

#[derive(Debug, PartialEq)]
pub enum CwdLine<'a> {
    Show,
    Help,
    /// The path is empty for the session's own directory.
    Adopt {
        path: &'a str,
    },
    Back {
        keep_cache: bool,
    },
    Go {
        path: &'a str,
        keep_cache: bool,
    },
    Worktree {
        wanted: WantedWorktree,
        /// The changes that are copied are then stashed where they were.
        moves_changes: bool,
        keep_cache: bool,
    },
    ListWorktrees {
        keep_cache: bool,
    },
    Done {
        tasks: WhichTasks<'a>,
        if_changed: IfChanged,
    },
}

#[derive(Debug, PartialEq)]
pub enum WhichTasks<'a> {
    Own,
    Branches(BTreeSet<&'a str>),
    Merged,
}

pub fn parse<'a>(line: &'a str, cwd: &Path) -> Result<CwdLine<'a>> {
    if line.trim() == "help" && typed::literal_dir("help", cwd).is_none() {
        return Ok(CwdLine::Help);
    }
    meaning(&Words::read(line, cwd, options::named))
}

pub fn meaning<'a>(words: &Words<'a>) -> Result<CwdLine<'a>> {
    if words.given(LineOption::Help).is_some() {
        return Ok(CwdLine::Help);
    }
    // An option's value says where to go, so there is no room for a path as well.
    let is_listing = words
        .options
        .iter()
        .all(|given| matches!(given.definition.option, LineOption::Worktree | LineOption::KeepCache));
    let may_stand_alone = |option| option == LineOption::Done || (option == LineOption::Worktree && is_listing);
    let is_wrong = |given: &&GivenOption| {
        (given.value.is_none() && !may_stand_alone(given.definition.option))
            || (!words.path.is_empty() && given.name != DONE)
    };
    if let Some(failure) = words.options.iter().filter(is_wrong).find_map(needs_one_value) {
        bail!(failure);
    }
    if let Some(stray) = words.stray {
        let failure = Code::Usage.because(format!("unknown option {}", show(stray)));
        bail!(failure.hint("see /cwd --help; to make a directory of that name, quote it"));
    }
    let ensure_only = |main: &GivenOption, beside: &[LineOption], hint: &str| {
        let is_other = |given: &&GivenOption| given.name != main.name && !beside.contains(&given.definition.option);
        let other = words.options.iter().find(is_other);
        other.map_or(Ok(()), |other| {
            Err(Code::Usage.because(format!("{} does not go with {}", other.name, main.name)).hint(hint))
        })
    };
    if let Some(adopt) = words.given(LineOption::Adopt) {
        ensure_only(adopt, &[], "--adopt brings other sessions, and does not move this one")?;
        return Ok(CwdLine::Adopt { path: words.path });
    }
    if let Some(done) = words.given(LineOption::Done) {
        ensure_only(done, &WITH_DONE, "for example: /cwd --done fix-login --with-changes")?;
        let manner = WITH_DONE.into_iter().find_map(|option| words.given(option));
        manner.map(|manner| ensure_only(manner, &[LineOption::Done], "give --done only one of them")).transpose()?;
        return done_line(words, manner.map(|manner| manner.definition.option));
    }
    if let Some(GivenOption { name, .. }) = words.given(LineOption::Abandon).or(words.given(LineOption::Merged)) {
        bail!(
            Code::Usage
                .because(format!("{name} goes only with {DONE}"))
                .hint(format!("for example: /cwd {DONE} {name}"))
        );
    }
    let keep_cache = words.given(LineOption::KeepCache).is_some();
    let value_of = |option| words.given(option)?.value.map(str::to_owned);
    let (base, move_changes) = (words.given(LineOption::Base), words.given(LineOption::MoveChanges));
    let with_changes = words.given(LineOption::WithChanges).or(move_changes);
    if let Some(branch) = value_of(LineOption::Worktree) {
        let wanted = WantedWorktree { branch, base: value_of(LineOption::Base), with_changes: with_changes.is_some() };
        return Ok(CwdLine::Worktree { wanted, moves_changes: move_changes.is_some(), keep_cache });
    }
    if words.given(LineOption::Worktree).is_some() {
        return Ok(CwdLine::ListWorktrees { keep_cache });
    }
    if let Some(GivenOption { name, value, .. }) = base.or(with_changes) {
        let value = value.map(|value| format!(" {}", show(value))).unwrap_or_default();
        let or_done = if *name == "--with-changes" { format!(" or {DONE}") } else { String::new() };
        let failure = Code::Usage.because(format!("{name} goes only with {WORKTREE}{or_done}"));
        bail!(failure.hint(format!("for example: /cwd {WORKTREE} fix-login {name}{value}")));
    }
    Ok(match words.path {
        "" if keep_cache => bail!(Code::Usage.because(format!("{KEEP_CACHE} needs a path"))),
        "" => CwdLine::Show,
        "-" if !words.is_literal => CwdLine::Back { keep_cache },
        path => CwdLine::Go { path, keep_cache },
    })
}

/// `manner` is the one option beside `--done`. A branch has no space in its name, so each word is one.
fn done_line<'a>(words: &Words<'a>, manner: Option<LineOption>) -> Result<CwdLine<'a>> {
    let further = words.path.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let branches: BTreeSet<_> = words.options.iter().filter_map(|given| given.value).chain(further).collect();
    let tasks = match (manner == Some(LineOption::Merged), branches.is_empty()) {
        (true, true) => WhichTasks::Merged,
        (true, false) => {
            bail!(Code::Usage.because("--merged finds the branches itself").hint("run /cwd --done --merged"))
        }
        (false, true) => WhichTasks::Own,
        (false, false) => WhichTasks::Branches(branches),
    };
    let if_changed = match manner {
        Some(LineOption::WithChanges) => IfChanged::Copy,
        Some(LineOption::Abandon) => IfChanged::Abandon,
        _ => IfChanged::Refuse,
    };
    Ok(CwdLine::Done { tasks, if_changed })
}

/// `None` for an option that takes no value.
fn needs_one_value(given: &GivenOption) -> Option<Failure> {
    let (what, example) = given.definition.value?.description();
    Some(Code::Usage.because(format!("{} needs {what}", given.name)).hint(format!("for example: {example}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_never_part_of_a_path() {
        let parse = |line| super::parse(line, Path::new("/nowhere")).ok();
        let go = |path, keep_cache| Some(CwdLine::Go { path, keep_cache });
        assert_eq!(parse(" "), Some(CwdLine::Show));
        assert_eq!(parse("x --help"), Some(CwdLine::Help));
        assert_eq!(parse("-"), Some(CwdLine::Back { keep_cache: false }));
        assert_eq!(parse("--keep-cache -"), Some(CwdLine::Back { keep_cache: true }));
        assert_eq!(parse("a - b --keep-cache"), go("a - b", true));
        assert_eq!(parse("-- --odd"), go("--odd", false));
        for path in [r#""a --b""#, r"a\ --b", "a--b", "./--b"] {
            assert_eq!(parse(path), go(path, false));
        }
        for line in
            ["--keep-cache", "--keep-cache=yes x", "--keepcache x", "x -f", "a --keep-cache b", "--", r#""a" --b"#]
        {
            assert_eq!(parse(line), None, "{line}");
        }
    }
}
