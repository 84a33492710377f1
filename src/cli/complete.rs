use anyhow::Result;

use super::args::Complete;
use super::directory::directory_or_current;
use super::output::Output;
use crate::destination::complete;
use crate::destination::places::Origin;
use crate::session::Store;
use crate::system::paths;

pub fn run(store: &Store, args: &Complete, out: Output) -> Result<()> {
    let cwd = paths::real(&directory_or_current(store, args.cwd.as_deref())?)?;
    let candidates = complete::with_places(store, &Origin::at(&cwd), &args.prefix, None);
    // A name with a line break in it cannot be one line.
    let values = candidates.iter().map(|candidate| &candidate.value).filter(|value| !value.contains('\n'));
    out.result(&candidates, || values.map(|value| out.escape_if_terminal(value)).collect())
}
