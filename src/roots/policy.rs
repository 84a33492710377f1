//! What a piece of code has declared that it needs: for each mode, a root and a scope.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

#[derive(Clone, Copy, Debug)]
pub enum Mode {
    Read,
    Write,
    Delete,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    read: Option<Rule>,
    write: Option<Rule>,
    delete: Option<Rule>,
}

impl Policy {
    pub fn rule(&self, mode: Mode) -> Option<&Rule> {
        match mode {
            Mode::Read => self.read.as_ref(),
            Mode::Write => self.write.as_ref(),
            Mode::Delete => self.delete.as_ref(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a root and a scope")]
pub struct Rule {
    pub root: RootKind,
    #[serde(default)]
    pub scope: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RootKind {
    /// The calling session's root.
    Workspace,
    /// A directory that the user picked. It never follows the session.
    UserSelected,
}

/// A glob over paths relative to the root, in which only `**` crosses a `/`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(GlobBuilder::new(text.trim_start_matches("./")).literal_separator(true).build()?.compile_matcher()))
    }
}

impl Pattern {
    pub fn matches(&self, path: &Path) -> bool {
        self.0.is_match(path)
    }

    /// Whether something below `dir` could match.
    pub fn reaches_into(&self, dir: &Path) -> bool {
        let text = self.0.glob().glob();
        let mut leading =
            text.match_indices('/').map(|(at, _)| &text[..at]).chain(text.ends_with("**").then_some(text));
        dir.as_os_str().is_empty()
            || leading.any(|part| {
                Self::try_from(part.to_owned()).is_ok_and(|part| part.matches(dir) || part.ends_in_any_depth_at(dir))
            })
    }

    /// `docs/**` does not match `docs` itself, but reaches into it.
    fn ends_in_any_depth_at(&self, dir: &Path) -> bool {
        self.0.glob().glob().ends_with("**") && self.matches(&dir.join("x"))
    }
}
