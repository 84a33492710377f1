//! What a piece of code has declared that it needs: for each mode, a root and a scope.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail};
use globset::{Glob, GlobBuilder, GlobSet};
use serde::Deserialize;

use crate::system::error::Code;

const MAX_GLOBS: usize = 256;
const MAX_GLOB_BYTES: usize = 256;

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
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RootKind {
    /// The calling session's root.
    Workspace,
    /// A directory that the user picked. It never follows the session.
    UserSelected,
}

/// Globs over paths relative to the root, in which only `**` crosses a `/`.
#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Scope {
    globs: Vec<String>,
    matcher: GlobSet,
}

impl TryFrom<Vec<String>> for Scope {
    type Error = anyhow::Error;

    fn try_from(globs: Vec<String>) -> Result<Self> {
        if globs.len() > MAX_GLOBS || globs.iter().any(|text| text.len() > MAX_GLOB_BYTES) {
            bail!("a scope may have {MAX_GLOBS} globs of {MAX_GLOB_BYTES} bytes each, and this one is larger");
        }
        let parsed: Vec<_> = globs.iter().map(|text| glob(text)).collect::<Result<_, _>>()?;
        Ok(Self { globs, matcher: matcher(parsed)? })
    }
}

impl Scope {
    pub fn matches(&self, path: &Path) -> bool {
        self.matcher.is_match(path)
    }

    /// A test of whether a directory matches, or something below it could.
    pub fn may_match_below(&self) -> Result<impl Fn(&Path) -> bool> {
        let starts = self.globs.iter().flat_map(|text| text.match_indices('/').map(|(at, _)| &text[..at]));
        // A start that ends inside brackets is no glob.
        let above = matcher(BTreeSet::from_iter(starts).into_iter().filter_map(|start| glob(start).ok()))?;
        Ok(move |dir: &Path| {
            self.matches(dir) || above.is_match(dir) || (dir.as_os_str().is_empty() && !self.globs.is_empty())
        })
    }
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text.trim_start_matches("./")).literal_separator(true).build()
}

fn matcher(globs: impl IntoIterator<Item = Glob>) -> Result<GlobSet> {
    let globs = Vec::from_iter(globs);
    // The starts of very deep globs add up to far more than the scope itself.
    let fits = globs.iter().map(|glob| glob.glob().len()).sum::<usize>() <= MAX_GLOBS * MAX_GLOB_BYTES;
    let matcher = fits.then(|| GlobSet::new(globs).ok()).flatten();
    matcher.ok_or_else(|| Code::InvalidInput.because("the globs of the scope are too complex").into())
}
