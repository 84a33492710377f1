use std::io::{self, IsTerminal, Read};

use anyhow::Result;
use serde_json::json;

use super::args::{Fs, FsAction};
use super::directory::directory;
use super::output::Output;
use super::root;
use crate::roots::files::{Entry, FileCall};
use crate::roots::gates::Admitted;
use crate::session::Store;
use crate::state::settings;
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::whole_file;

/// Without `--json`, a pipe gets a file of any size.
const MAX_PRINTED_MIB: u64 = 64;

pub fn run(store: &Store, args: &Fs, out: Output) -> Result<()> {
    let policy = match &args.policy {
        Some(file) => settings::read_json(file)?,
        None => settings::parse_json(args.policy_json.as_deref().unwrap_or_default(), "--policy-json")?,
    };
    let call = FileCall {
        policy: &policy,
        agent_dir: &store.agent_dir,
        workspace: &|| Ok(root::resolve(store, &args.caller)?.root),
        selected: args.selected.as_deref().map(|dir| directory(store, dir)).transpose()?,
        consent: args.consent,
    };
    let done = |file: Admitted| out.result(&json!({ "path": file.path() }), Vec::new);
    match args.action {
        FsAction::Read => call.read(&args.path).and_then(|(file, content)| print(&file, content, out)),
        FsAction::Write => done(call.write(&args.path, io::stdin().lock())?),
        FsAction::Remove => done(call.remove(&args.path)?),
        FsAction::List => {
            let entries = call.list(&args.path)?;
            let line = |entry: &Entry| out.escape_if_terminal(&entry.name) + if entry.directory { "/" } else { "" };
            out.result(&entries, || entries.iter().map(line).collect())
        }
    }
}

fn print(file: &Admitted, content: impl Read, out: Output) -> Result<()> {
    if !out.json && !io::stdout().is_terminal() {
        return out.stream(content);
    }
    let bytes = whole_file::read_up_to(MAX_PRINTED_MIB, content, file.path())?;
    let not_text = |_| {
        Code::InvalidInput
            .because(format!("{} is not UTF-8 text", show(file.path())))
            .hint("without --json, a pipe gets the bytes")
    };
    let text = String::from_utf8(bytes).map_err(not_text)?;
    let printable = |line: &str| line.split('\t').map(show).collect::<Vec<_>>().join("\t");
    out.result(&json!({ "path": file.path(), "content": text }), || text.lines().map(printable).collect())
}
