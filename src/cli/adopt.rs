use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;

use super::args::Adopt;
use super::directory::directory_or_current;
use super::output::{Output, Partial};
use super::report::{self, Ending};
use crate::adopt::Pair;
use crate::adopt::adoption::{self, AdoptAnswer, Decided, Guesses};
use crate::destination::Target;
use crate::session::Store;
use crate::system::error::Code;
use crate::system::notice::Level;
use crate::system::text::{count, show};
use crate::trust::carry::Grants;

const NOTHING: &str = "Nothing was moved";

pub fn run(store: &Store, args: &Adopt, out: Output) -> Result<ExitCode> {
    let dir = Target::existing(&directory_or_current(store, args.dir.as_deref())?)?.dir;
    let (guesses, grants, dry_run) = (guesses(args)?, Grants::from_flag(args.trust), args.change.dry_run);
    let may_ask = !dry_run && report::can_ask(out);
    let review = |pairs: &mut [Decided]| match out.json {
        true => Ok(()),
        false if may_ask && pairs.iter().any(|one| one.decision == AdoptAnswer::Undecided) => {
            ask_about_guesses(pairs, out)
        }
        false => out.result(&(), || pairs.iter().flat_map(|one| describe(&one.pair)).collect()),
    };
    let adopted = adoption::adopt(report::start(store, &args.change, out)?, &dir, &guesses, grants, review)?;

    let failure = report::print_problems(&adopted.report, out);
    let undecided = adopted.undecided(&dir, grants);
    let incomplete =
        undecided.as_ref().map(|notice| Code::Incomplete.because(&notice.text).hint(notice.joined_hints()));
    let partial = Partial { result: &adopted, error: failure.or(incomplete.filter(|_| !dry_run)) };
    out.result(&partial, || match report::lines(&adopted.report, Ending::WithUndo) {
        lines if !lines.is_empty() || partial.error.is_some() => lines,
        // A warning may have named sessions that stay.
        _ if !dry_run && !adopted.report.warnings.is_empty() && io::stdout().is_terminal() => vec![NOTHING.to_owned()],
        _ if adopted.pairs.is_empty() => vec![format!("Found no sessions that {} left behind", show(&dir))],
        _ if dry_run => Vec::new(),
        _ => vec![NOTHING.to_owned()],
    })?;
    report::print_trust_changes(store, &adopted.report, &args.change, out);
    if let Some(undecided) = undecided.filter(|_| !out.json) {
        out.tell(&undecided.at(if dry_run { Level::Info } else { Level::Error }));
    }
    Ok(partial.exit_code())
}

fn guesses(args: &Adopt) -> Result<Guesses> {
    let invalid =
        |cause| Code::InvalidInput.because(format!("--accept-only takes a list of [OLD, NEW] in JSON: {cause}"));
    Ok(match &args.accept_only {
        Some(json) => Guesses::Only(serde_json::from_str(json).map_err(invalid)?),
        None if args.yes => Guesses::Accepted,
        None => Guesses::Undecided,
    })
}

fn describe(pair: &Pair) -> Vec<String> {
    let certainty = match pair.rivals.len() {
        _ if pair.proven => "proven".to_owned(),
        0 => "a guess".to_owned(),
        rivals => format!("one of {} likely places", rivals + 1),
    };
    let title =
        format!("{} -> {} ({}, {certainty})", show(&pair.old), show(&pair.new), count(pair.sessions, "session"));
    [title].into_iter().chain(pair.evidence.iter().map(|sentence| format!("  {sentence}"))).collect()
}

/// Shows every pair, and asks about each undecided one. Rivals are shown together before the first is asked about.
fn ask_about_guesses(decided: &mut [Decided], out: Output) -> Result<()> {
    let mut is_shown = vec![false; decided.len()];
    for index in 0..decided.len() {
        let pair = &decided[index].pair;
        let is_rival =
            |other: usize| other > index && !pair.rivals.is_empty() && pair.competes_with(&decided[other].pair);
        let rivals: Vec<_> = (0..decided.len()).filter(|other| is_rival(*other)).collect();
        for &shown in [index].iter().chain(&rivals) {
            if !std::mem::replace(&mut is_shown[shown], true) {
                out.note(&describe(&decided[shown].pair).join("\n"));
            }
        }
        if decided[index].decision != AdoptAnswer::Undecided {
            continue;
        }
        if report::confirm(&format!("Move {} to {}?", count(pair.sessions, "session"), show(&pair.new)))? {
            decided[index].decision = AdoptAnswer::Accepted;
            rivals.iter().for_each(|&rival| decided[rival].decision = AdoptAnswer::Declined);
        } else {
            decided[index].decision = AdoptAnswer::Declined;
        }
    }
    Ok(())
}
