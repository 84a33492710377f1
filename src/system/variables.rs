//! The environment variables in force. A shell command uses its own. The helper uses those of pi's commands, which
//! change with each move; it holds them here, because a process with threads cannot safely call `setenv`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, PoisonError, RwLock};

pub type Variables = BTreeMap<String, String>;

/// `None` as long as the process's own are right.
static REPLACED: RwLock<Option<Arc<Variables>>> = RwLock::new(None);

pub fn replace(variables: Variables) {
    *REPLACED.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(variables));
}

pub fn get(name: &str) -> Option<String> {
    match replaced() {
        Some(variables) => value_in(&variables, name).map(str::to_owned),
        None => std::env::var(name).ok(),
    }
}

pub fn value_in<'a>(variables: &'a Variables, name: &str) -> Option<&'a str> {
    variables.iter().find(|(own, _)| is_same_name(own, name)).map(|(_, value)| value.as_str())
}

/// Sets each variable, or removes it if its value is `None`. On Windows, `Path` stays `Path` when `PATH` is set.
pub fn apply(variables: &mut Variables, changes: impl IntoIterator<Item = (String, Option<String>)>) {
    for (name, value) in changes {
        let name = variables.keys().find(|own| is_same_name(own, &name)).cloned().unwrap_or(name);
        match value {
            Some(value) => variables.insert(name, value),
            None => variables.remove(&name),
        };
    }
}

/// The entries of a variable such as `PATH`.
pub fn list_in(variables: &Variables, name: &str) -> Vec<PathBuf> {
    value_in(variables, name).into_iter().flat_map(std::env::split_paths).collect()
}

/// Without entries the variable is removed, since an empty one may mean the current directory.
pub fn set_list(variables: &mut Variables, name: &str, entries: &[PathBuf]) {
    let Ok(joined) = std::env::join_paths(entries) else { return };
    apply(variables, [(name.to_owned(), (!joined.is_empty()).then(|| joined.to_string_lossy().into_owned()))]);
}

/// The name in `NAME…` or `{NAME}…`, which follows a `$`, and the rest of the text.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (name, rest) = match text.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => text.split_at(text.find(|c| !is_name(c)).unwrap_or(text.len())),
    };
    (name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_name)).then_some((name, rest))
}

fn is_same_name(one: &str, other: &str) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}

pub fn set_on(command: &mut Command) {
    if let Some(variables) = replaced() {
        command.env_clear().envs(&*variables);
    }
}

fn replaced() -> Option<Arc<Variables>> {
    REPLACED.read().unwrap_or_else(PoisonError::into_inner).clone()
}
