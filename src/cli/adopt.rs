use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde::Serialize;

use super::args::Adopt;
use super::directory::directory;
use super::output::{Output, Partial};
use super::report::{self, Ending};
use crate::product::destination::Target;
use crate::product::moves::adopt::{Pair, Search};
use crate::product::moves::rename::trust_decisions::Grants;
use crate::product::moves::report::Report;
use crate::product::session::Store;
use crate::product::system::error::Code;
use crate::product::system::notice::{Level, Notice};
use crate::product::system::text::{count, quote, show};

/// What becomes of a pair.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum AdoptAnswer {
    Accepted,
    Declined,
    /// It is a guess, and nobody has said whether it is right.
    Undecided,
}

#[derive(Serialize)]
struct Decided<'a> {
    #[serde(flatten)]
    pair: &'a Pair,
    decision: AdoptAnswer,
}

#[derive(Serialize)]
struct Adopted<'a> {
    pairs: &'a [Decided<'a>],
    #[serde(flatten)]
    report: &'a Report,
}

pub(super) fn run(store: &Store, args: &Adopt, out: Output) -> Result<ExitCode> {
    let dir = Target::existing(&directory(store, args.dir.as_deref().unwrap_or(".".as_ref()))?)?.dir;
    let named = args.accept_only.as_deref().map(named_pairs).transpose()?;
    let mut mover = report::start(store, &args.change, out)?;
    let (mut search, pairs) = Search::run(store, &dir);
    let mut decided: Vec<_> = pairs.iter().map(|pair| decide(pair, args.yes, named.as_deref())).collect();
    ensure_named_exist(named.as_deref().unwrap_or_default(), &decided)?;

    let may_ask = !out.json && !args.change.dry_run && io::stdin().is_terminal() && io::stderr().is_terminal();
    let asks = may_ask && decided.iter().any(|one| one.decision == AdoptAnswer::Undecided);
    if asks {
        ask_about_guesses(&mut decided, out)?;
        search.refresh(&mut mover)?;
    } else if !out.json {
        out.result(&(), || pairs.iter().flat_map(describe).collect())?;
    }
    let accepted: Vec<_> = with(AdoptAnswer::Accepted, &decided).collect();
    let report = search.adopt(mover, &accepted, Grants::from_flag(args.trust))?;

    let failure = report::tell_trouble(&report, out);
    let undecided = undecided(&dir, args, &decided);
    if let Some(undecided) = undecided.as_ref().filter(|_| !out.json) {
        out.tell(undecided);
    }
    let error = failure.or(undecided
        .filter(|_| !args.change.dry_run)
        .map(|notice| Code::Incomplete.because(&notice.text).hint(notice.hints_as_one())));
    let partial = Partial { result: Adopted { pairs: &decided, report: &report }, error };
    out.result(&partial, || match report::lines(&report, Ending::WithUndo) {
        lines if !lines.is_empty() || partial.error.is_some() => lines,
        _ if pairs.is_empty() => vec![format!("Found no sessions that {} left behind", show(&dir))],
        _ if args.change.dry_run => Vec::new(),
        _ => vec!["Nothing was moved".to_owned()],
    })?;
    Ok(partial.exit_code())
}

fn named_pairs(json: &str) -> Result<Vec<(String, PathBuf)>> {
    let invalid =
        |cause| Code::InvalidInput.because(format!("--accept-only takes a list of [OLD, NEW] in JSON: {cause}"));
    Ok(serde_json::from_str(json).map_err(invalid)?)
}

fn is_named(pair: &Pair, (old, new): &(String, PathBuf)) -> bool {
    pair.old == *old && pair.new == *new
}

fn decide<'a>(pair: &'a Pair, yes: bool, named: Option<&[(String, PathBuf)]>) -> Decided<'a> {
    let decision = match named {
        _ if pair.proven || (yes && pair.rivals.is_empty()) => AdoptAnswer::Accepted,
        Some(named) if named.iter().any(|name| is_named(pair, name)) => AdoptAnswer::Accepted,
        Some(_) => AdoptAnswer::Declined,
        None => AdoptAnswer::Undecided,
    };
    Decided { pair, decision }
}

fn with<'a>(decision: AdoptAnswer, decided: &'a [Decided]) -> impl Iterator<Item = &'a Pair> + Clone {
    decided.iter().filter(move |one| one.decision == decision).map(|one| one.pair)
}

/// Fails unless each of the `named` pairs was found, and they do not compete.
fn ensure_named_exist(named: &[(String, PathBuf)], decided: &[Decided]) -> Result<()> {
    if let Some((old, new)) = named.iter().find(|name| decided.iter().all(|one| !is_named(one.pair, name))) {
        bail!(Code::NotFound.because(format!("found no sessions of {} that belong in {}", show(old), show(new))));
    }
    let contested: Vec<_> = with(AdoptAnswer::Accepted, decided).filter(|pair| !pair.rivals.is_empty()).collect();
    for (index, pair) in contested.iter().enumerate() {
        if let Some(rival) = contested[..index].iter().find(|other| other.competes_with(pair)) {
            let (old, one, other) = (show(&pair.old), show(&rival.new), show(&pair.new));
            bail!(Code::InvalidInput.because(format!("the sessions of {old} cannot go to both {one} and {other}")));
        }
    }
    Ok(())
}

fn describe(pair: &Pair) -> Vec<String> {
    let certainty = match pair.rivals.len() {
        _ if pair.proven => "proven".to_owned(),
        0 => "a guess".to_owned(),
        rivals => format!("one of {} likely homes", rivals + 1),
    };
    let title =
        format!("{} -> {} ({}, {certainty})", show(&pair.old), show(&pair.new), count(pair.sessions, "session"));
    [title].into_iter().chain(pair.evidence.iter().map(|sentence| format!("  {sentence}"))).collect()
}

/// Shows every pair, and asks about each undecided one. Rivals are shown together before the first is asked about.
fn ask_about_guesses(decided: &mut [Decided], out: Output) -> Result<()> {
    let mut is_shown = vec![false; decided.len()];
    for index in 0..decided.len() {
        let pair = decided[index].pair;
        let is_rival =
            |other: usize| other > index && !pair.rivals.is_empty() && pair.competes_with(decided[other].pair);
        let rivals: Vec<_> = (0..decided.len()).filter(|other| is_rival(*other)).collect();
        for &shown in [index].iter().chain(&rivals) {
            if !std::mem::replace(&mut is_shown[shown], true) {
                out.note(&describe(decided[shown].pair).join("\n"));
            }
        }
        if decided[index].decision != AdoptAnswer::Undecided {
            continue;
        }
        if confirm(&format!("Move {} to {}?", count(pair.sessions, "session"), show(&pair.new)))? {
            decided[index].decision = AdoptAnswer::Accepted;
            rivals.iter().for_each(|&rival| decided[rival].decision = AdoptAnswer::Declined);
        } else {
            decided[index].decision = AdoptAnswer::Declined;
        }
    }
    Ok(())
}

fn confirm(question: &str) -> Result<bool> {
    loop {
        write!(io::stderr(), "{question} [y/N] ")?;
        let mut answer = String::new();
        if io::stdin().read_line(&mut answer)? == 0 {
            writeln!(io::stderr())?;
            bail!(Code::Interrupted.because("there was no answer, so nothing was moved"));
        }
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => return Ok(true),
            "" | "n" | "no" => return Ok(false),
            _ => writeln!(io::stderr(), "Please answer y or n.")?,
        }
    }
}

/// Says that guesses were left alone, with the commands that accept them.
fn undecided(dir: &Path, args: &Adopt, decided: &[Decided]) -> Option<Notice> {
    let (plain, contested): (Vec<_>, Vec<_>) =
        with(AdoptAnswer::Undecided, decided).partition(|pair| pair.rivals.is_empty());
    let trust = if args.trust { " --trust" } else { "" };
    let mut hints = Vec::new();
    if !plain.is_empty() {
        hints.push(format!("to accept the guesses: pi-cwd adopt {} --yes{trust}", quote(dir)));
    }
    if !contested.is_empty() {
        let command = |pair: &&Pair| format!("\n  pi-cwd mv --from {} {}{trust}", quote(&pair.old), quote(&pair.new));
        let commands: String = contested.iter().map(command).collect();
        hints.push(format!("where there are several likely homes, choose one:{commands}"));
    }
    let text = "sessions whose home is only a guess stay where they are until you confirm it".to_owned();
    let level = if args.change.dry_run { Level::Info } else { Level::Error };
    (!hints.is_empty()).then_some(Notice { level, text, hints })
}
