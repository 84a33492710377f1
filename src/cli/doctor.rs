use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;

use super::args::Doctor;
use super::output::{Output, Partial};
use crate::doctor::{self, Problem, ProblemKind};
use crate::install::others;
use crate::session::Store;
use crate::state::settings::Settings;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::text::count;

#[derive(Serialize)]
struct Findings<'a> {
    fixed: &'a [Problem],
    problems: &'a [Problem],
}

pub fn run(store: &Store, args: &Doctor, out: Output) -> Result<ExitCode> {
    let (fixed, warnings) = if args.fix && !args.change.dry_run { doctor::fix(store)? } else { Default::default() };
    warnings.iter().for_each(|warning| out.tell(warning));
    if let Err(error) = Settings::load(&store.agent_dir) {
        out.tell(&Notice::of_error(&error).prefixed("/cwd does not work until the settings are corrected"));
    }
    let mut problems = doctor::examine(store)?;
    problems.extend(others::problems(store)?);
    let vanished = doctor::vanished::grouped(&problems);

    let for_people: Vec<_> =
        problems.iter().filter(|problem| problem.kind != ProblemKind::DirectoryGone).chain(&vanished).collect();
    let summary = if problems.is_empty() { "No problems".to_owned() } else { count(for_people.len(), "problem") };
    let error = (!problems.is_empty()).then(|| Code::Incomplete.because(count(problems.len(), "problem")));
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
            .chain(for_people.into_iter().map(describe))
            .chain([summary])
            .collect()
    })?;
    if !vanished.is_empty() && !out.json {
        out.note(&format!("hint: if `adopt` does not find a project, give both paths to `{PI_CWD} mv --from`"));
    }
    Ok(findings.exit_code())
}
