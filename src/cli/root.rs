use anyhow::Result;

use super::args::Caller;
use super::directory::directory_or_current;
use super::output::Output;
use crate::roots::{self, Root};
use crate::session::Store;

pub fn run(store: &Store, caller: &Caller, out: Output) -> Result<()> {
    let root = resolve(store, caller)?;
    out.result(&root, || vec![out.escape_if_terminal(&root.root.to_string_lossy())])
}

pub fn resolve(store: &Store, caller: &Caller) -> Result<Root> {
    let workspace = directory_or_current(store, caller.workspace.as_deref()).ok().filter(|_| !caller.no_workspace);
    roots::resolve(store, caller.session.as_deref(), workspace.as_deref())
}
