use anyhow::Result;
use serde_json::json;

use super::output::Output;
use crate::install::{Installation, State, VERSION, others};
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::text::show;

pub fn install(store: &Store, out: Output) -> Result<()> {
    let installation = Installation::of(&store.agent_dir);
    let (status, said) = match installation.install()? {
        State::Current => ("unchanged", format!("pi-cwd {VERSION} is already installed")),
        State::Different { release } => ("upgraded", format!("Replaced pi-cwd {} by {VERSION}", show(release))),
        State::Absent | State::Foreign => ("installed", format!("Installed pi-cwd {VERSION}")),
    };
    for other in others::find(store) {
        let clash = if other.release.is_some() {
            "is another copy of pi-cwd; only the first that pi loads is used"
        } else {
            "has a /cwd too, so pi will call them /cwd:1 and /cwd:2"
        };
        out.tell(&Notice::warning(format!("{} {clash}", show(&other.path))).hint(other.removal));
    }
    let result = json!({ "status": status, "version": VERSION, "path": installation.dir });
    out.result(&result, || {
        vec![
            format!("{said} in {}", show(&installation.dir)),
            "Start pi, or /reload a running one, and type /cwd".to_owned(),
        ]
    })
}

pub fn uninstall(store: &Store, out: Output) -> Result<()> {
    let installation = Installation::of(&store.agent_dir);
    let (status, said) = if installation.uninstall()? {
        ("removed", "Removed pi-cwd from")
    } else {
        ("absent", "pi-cwd is not installed in")
    };
    out.result(&json!({ "status": status, "path": installation.dir }), || {
        vec![format!("{said} {}", show(&installation.dir))]
    })
}
