//! Remembers git's answers until the user's next command, so that each question starts git only once.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;

use crate::system::error::{Code, Failure};
use crate::system::whole_file;

static ANSWERS: Mutex<BTreeMap<u64, Result<String, Failure>>> = Mutex::new(BTreeMap::new());

pub fn forget() {
    ANSWERS.lock().unwrap().clear();
}

/// Calls `ask`, unless `question` has been answered and none of the files that it `depends_on` has changed since.
pub fn once(question: impl Debug, depends_on: &[PathBuf], ask: impl FnOnce() -> Result<String>) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    let contents = Vec::from_iter(depends_on.iter().map(|file| whole_file::text(file).ok()));
    (format!("{question:?}"), contents).hash(&mut hasher);
    let key = hasher.finish();
    if let Some(answer) = ANSWERS.lock().unwrap().get(&key) {
        return Ok(answer.clone()?);
    }
    let answer = ask().map_err(|error| Failure::of(&error));
    if !answer.as_ref().is_err_and(|failure| failure.code == Code::Interrupted) {
        ANSWERS.lock().unwrap().insert(key, answer.clone());
    }
    Ok(answer?)
}
