//! Session files and folders that cannot be read. pi passes them over in silence.

use std::path::Path;

use anyhow::Result;

use super::problem::{Problem, ProblemKind};
use super::survey::Survey;
use crate::session::scan::Unreadable;
use crate::system::text::{quote, show};

pub fn check(survey: &Survey) -> Result<Vec<Problem>> {
    let problem = |Unreadable { path, failure, .. }: &Unreadable| {
        // The failure's own words name the path again.
        let cause = failure.message.rsplit(": ").next().unwrap_or_default();
        Problem::new(ProblemKind::Unreadable, path, format!("{} cannot be read: {cause}", show(path)), remedy(path))
    };
    Ok(survey.unreadable.iter().map(problem).collect())
}

/// A file that cannot even be looked at lies in a folder that may not be entered.
#[cfg(unix)]
fn remedy(path: &Path) -> String {
    use std::os::unix::fs::MetadataExt;
    let user = rustix::process::geteuid().as_raw();
    match path.ancestors().find_map(|path| Some((quote(path), path.symlink_metadata().ok()?))) {
        Some((path, metadata)) if user != 0 && metadata.uid() != user => format!("sudo chown {user} {path}"),
        Some((path, metadata)) if metadata.is_dir() && metadata.mode() & 0o500 != 0o500 => {
            format!("chmod u+rwx {path}")
        }
        Some((path, metadata)) if metadata.mode() & 0o400 == 0 => format!("chmod u+rw {path}"),
        _ => format!("ls -ld {}", quote(path)),
    }
}

#[cfg(not(unix))]
fn remedy(path: &Path) -> String {
    format!("icacls {} /reset", quote(path))
}
