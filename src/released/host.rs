//! The helper.

pub use crate::product::host::serve;

pub mod launch {
    pub use crate::product::host::launch::Launch;
}

/// The `/cwd` line with the options of the first release. Any later one is unknown here.
pub mod command {
    use std::path::Path;

    use crate::product::destination::complete::{self, Candidate};
    pub use crate::product::host::request::completion::Completion;
    use crate::product::host::request::line::{self, CwdLine};
    use crate::product::host::request::options::{self, LineOption};
    pub use crate::product::host::request::options::{HELP, KEEP_CACHE};
    use crate::product::host::request::words::{LineEnd, Words};
    use crate::product::session::Store;

    #[derive(Debug, PartialEq, Eq)]
    pub enum Command<'a> {
        Show,
        Help,
        /// No path means back.
        Go {
            path: Option<&'a str>,
            keep_cache: bool,
        },
    }

    fn words<'a>(line: &'a str, cwd: &Path) -> Words<'a> {
        let known = |name: &str| {
            options::named(name).filter(|found| matches!(found.option, LineOption::KeepCache | LineOption::Help))
        };
        Words::read(line, cwd, known)
    }

    pub fn parse<'a>(line: &'a str, cwd: &Path) -> anyhow::Result<Command<'a>> {
        Ok(match line::meaning(&words(line, cwd))? {
            CwdLine::Help => Command::Help,
            CwdLine::Back { keep_cache } => Command::Go { path: None, keep_cache },
            CwdLine::Go { path, keep_cache } => Command::Go { path: Some(path), keep_cache },
            _ => Command::Show,
        })
    }

    /// What Tab offers where there is no session to know more about.
    pub fn complete(store: &Store, cwd: &Path, line: &str) -> Completion {
        let (LineEnd::PathOrOption(prefix) | LineEnd::Value(_, prefix)) = words(line, cwd).end;
        let mut items = complete::complete(store, cwd, prefix);
        if prefix == line.trim_start() && prefix.starts_with("--") && KEEP_CACHE.starts_with(prefix) {
            items.push(Candidate { value: format!("{KEEP_CACHE} "), label: KEEP_CACHE.into(), description: None });
        }
        Completion::new(prefix, items)
    }
}
