//! Files without a header. pi appends by path, so when a file is moved from under it, it starts such a file.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::problem::{Problem, ProblemKind, Repair};
use super::survey::Survey;
use crate::session::header::late_header_line;
use crate::session::summary::parse_entry;
use crate::session::{Session, lines};
use crate::system::paths;
use crate::system::text::{quote, show};

/// A file with no entry in so many lines is not pi's.
const LINES_TRIED: usize = 16;
const EDITOR: &str = if cfg!(windows) { "notepad" } else { "\"${EDITOR:-vi}\"" };

pub fn check(survey: &Survey) -> Result<Vec<Problem>> {
    let by_name = survey.by_name();
    let mut problems = Vec::new();
    for path in &survey.headerless {
        if let Some(line) = late_header_line(path) {
            let message = format!(
                "{} has its header on line {line}, so pi does not open it; move that line to the top",
                show(path)
            );
            problems.push(Problem::new(ProblemKind::Fragment, path, message, format!("{EDITOR} {}", quote(path))));
            continue;
        }
        let Some(parent_id) = first_parent_id(path) else { continue };
        let mut owners: Vec<&Session> = Vec::new();
        for &twin in by_name.get(paths::last_component(&path.to_string_lossy())).into_iter().flatten() {
            if parent_id.is_null() || has_entry(&twin.path, &parent_id)? {
                owners.push(twin);
            }
        }
        problems.push(if let [session] = owners[..] {
            let message = format!("{} has no header: it continues {}", show(path), show(&session.path));
            survey.fixable(
                ProblemKind::Fragment,
                path,
                message,
                session,
                Repair::Rejoin { survivor: session.path.clone() },
            )
        } else {
            let message = format!("{} has no header, and it is not certain which session it continues", show(path));
            // PowerShell 5.1 would append UTF-16.
            let message = if cfg!(windows) { message + "; join them in Git Bash only" } else { message };
            Problem::new(ProblemKind::Fragment, path, message, format!("cat {} >> SESSION_FILE", quote(path)))
        });
    }
    Ok(problems)
}

/// The `parentId` of a file's first entry, which is null at the root of the tree.
fn first_parent_id(path: &Path) -> Option<Value> {
    let mut lines = lines::read(path).ok()?.map_while(Result::ok).take(LINES_TRIED);
    lines.find_map(|line| parse_entry(&line.text?))?.get("parentId").cloned()
}

fn has_entry(session: &Path, id: &Value) -> Result<bool> {
    let quoted = id.to_string();
    let finder = memchr::memmem::Finder::new(&quoted);
    for line in lines::read(session)? {
        let text = line?.text.unwrap_or_default();
        if finder.find(&text).is_some() && parse_entry(&text).is_some_and(|entry| entry["id"] == *id) {
            return Ok(true);
        }
    }
    Ok(false)
}
