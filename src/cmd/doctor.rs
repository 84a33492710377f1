use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::output::{Output, Partial};
use crate::cli::Doctor;
use crate::doctor::{self, Problem};
use crate::error::Code;
use crate::install::others;
use crate::session::Store;
use crate::text::count;

#[derive(Serialize)]
struct Findings<'a> {
    fixed: &'a [Problem],
    problems: &'a [Problem],
}

pub fn run(store: &Store, args: &Doctor, out: Output) -> Result<ExitCode> {
    let (fixed, warnings) = if args.fix && !args.change.dry_run { doctor::fix(store)? } else { Default::default() };
    warnings.iter().for_each(|warning| out.warn(warning));
    let mut problems = doctor::examine(store)?;
    problems.extend(others::problems(store)?);
    for problem in &mut problems {
        if let Some(rest) = problem.remedy.strip_prefix("pi-cwd ") {
            problem.remedy = format!("pi-cwd {}{rest}", store.flags);
        }
    }

    let summary = if problems.is_empty() { "No problems".to_owned() } else { count(problems.len(), "problem") };
    let error = (!problems.is_empty()).then(|| Code::Incomplete.because(&summary));
    let findings = Partial { result: Findings { fixed: &fixed, problems: &problems }, error };
    let describe = |problem: &Problem| {
        if args.fix && args.change.dry_run && problem.is_fixable() {
            format!("would fix: {}", problem.message)
        } else {
            format!("problem: {}\n  to fix it: {}", problem.message, problem.remedy)
        }
    };
    out.result(&findings, || {
        fixed
            .iter()
            .map(|problem| format!("fixed: {}", problem.message))
            .chain(problems.iter().map(describe))
            .chain([summary])
            .collect()
    })?;
    Ok(findings.exit_code())
}
