use anyhow::Result;

use super::args::Complete;
use super::directory::directory;
use super::output::Output;
use crate::destination::complete;
use crate::session::Store;
use crate::system::paths;

pub fn run(store: &Store, args: &Complete, out: Output) -> Result<()> {
    let cwd = paths::real(&directory(store, args.cwd.as_deref().unwrap_or(".".as_ref()))?)?;
    let candidates = complete::complete(store, &cwd, &args.prefix);
    // A name with a line break in it cannot be one line.
    out.result(&candidates, || {
        candidates
            .iter()
            .filter(|candidate| !candidate.value.contains('\n'))
            .map(|candidate| out.datum(&candidate.value))
            .collect()
    })
}
