//! From a wish to a plan: what to refuse, and what to ask the user first.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::command::{self, Command};
use super::protocol::{Asker, Choice, Notice, Order, Question, Situation, Verdict};
use super::seats::Seat;
use super::{Host, notices};
use crate::error::{Code, Failure};
use crate::paths::{self, folder_of};
use crate::relocate::plan::Plan;
use crate::relocate::transaction::ensure_closed;
use crate::roots::agent::{self, Whereabouts};
use crate::session::open::OpenSessions;
use crate::session::{Header, Session};
use crate::settings::Settings;
use crate::target::{Target, suggest, typed};
use crate::text::show;

/// Reads what the user typed after `/cwd`, or the path that the agent gave.
pub(super) fn read(host: &Host, seat: u32, text: &str, by: Asker, situation: &Situation) -> Result<Verdict> {
    let here = host.seats.get(seat)?;
    let base = here.base();
    let command = if by == Asker::User {
        command::parse(text, &base)?
    } else {
        Command::Go { path: Some(text.trim()), keep_cache: false }
    };
    let (target, keep_cache) = match command {
        Command::Show => return Ok(Verdict::Say { notices: notices::whereabouts(here, situation) }),
        Command::Help => return Ok(Verdict::Say { notices: vec![Notice::info(command::HELP)] }),
        Command::Go { path: Some(path), keep_cache } => (typed::resolve(path, &base)?, keep_cache),
        Command::Go { path: None, keep_cache } => {
            (Target::existing(&previous(&here.session.cwd, situation)?)?.dir, keep_cache)
        }
    };
    check(host, seat, Order { keep_cache, ..Order::new(target, by) }, situation)
}

/// Every directory that the session has been in, in order. A move from the shell leaves no entry.
pub(super) fn trail(situation: &Situation) -> Vec<PathBuf> {
    let mut trail: Vec<_> = situation.history.iter().flat_map(|visit| [visit.from.clone(), visit.to.clone()]).collect();
    trail.dedup();
    trail
}

fn previous(cwd: &Path, situation: &Situation) -> Result<PathBuf> {
    let previous = trail(situation).into_iter().rfind(|dir| dir != cwd);
    previous.ok_or_else(|| Code::NotFound.because("this session has not been anywhere else yet").into())
}

pub(super) fn check(host: &Host, seat: u32, mut order: Order, situation: &Situation) -> Result<Verdict> {
    let here = host.seats.get(seat)?;
    let open_question = |order: &Order, question| situation.can_ask && !order.agreed.contains(&question);
    let confirm = |order: &Order, question, title: &str, label: String| {
        Ok(Verdict::Ask { title: title.to_owned(), choices: vec![Choice { label, order: order.agreeing(question) }] })
    };

    let (target, plan) = match plan(host, seat, &order, situation) {
        Err(error) if Failure::of(&error).code == Code::ConsentRequired && open_question(&order, Question::Consent) => {
            order.target = Target::existing(&order.target)?.dir;
            return confirm(
                &order,
                Question::Consent,
                "Let the agent move this session?",
                format!("It asks to work in {}.", show(&order.target)),
            );
        }
        planned => planned?,
    };
    order.target.clone_from(&target.dir);
    // After a plain move, `--keep-cache .` still saves the prefix if no request has gone out yet.
    if target.dir == here.session.cwd && !order.keep_cache && (plan.changes_nothing() || plan.mv().unwritten) {
        return Ok(Verdict::Say { notices: vec![Notice::info(format!("Already in {}", show(&target.dir)))] });
    }

    if let Some(near) = suggest::near_match(&target, &here.base())
        .filter(|_| order.by == Asker::User && open_question(&order, Question::Spelling))
    {
        let choices = vec![
            Choice { label: format!("Go to {}", show(&near)), order: Order { target: near, ..order.clone() } },
            Choice { label: format!("Create {}", show(&target.dir)), order: order.agreeing(Question::Spelling) },
        ];
        return Ok(Verdict::Ask { title: "No such directory, but one that is close".into(), choices });
    }
    if plan.chosen_by_project && order.by != Asker::Shell && !order.agreed.contains(&Question::Storage) {
        let fact = format!("The target's .pi/settings.json keeps its sessions in {}", show(folder_of(&plan.mv().dest)));
        if !situation.can_ask {
            bail!(
                Code::Refused
                    .because(format!("{fact}, and nobody can be asked about that"))
                    .hint("use `pi-cwd mv` from a shell")
            );
        }
        return confirm(
            &order,
            Question::Storage,
            "Store the conversation there?",
            format!("{fact}, where it may be committed or shared."),
        );
    }
    if situation.bash_running && open_question(&order, Question::Bash) {
        return confirm(
            &order,
            Question::Bash,
            "Kill the running ! command?",
            "A ! command seems to be running, and moving ends it.".into(),
        );
    }
    Ok(Verdict::Go { unwritten: plan.mv().unwritten, order })
}

/// Makes every check that needs no answer from the user.
pub(super) fn plan(host: &Host, seat: u32, order: &Order, situation: &Situation) -> Result<(Target, Plan)> {
    let here = host.seats.get(seat)?;
    let Some(file) = here.file() else {
        bail!(
            Code::Refused
                .because("this session is not saved (--no-session), so it cannot move")
                .hint("start pi in the other directory")
        );
    };
    let settings = Settings::load(&host.store.agent_dir)?;
    let target = if order.by == Asker::Agent {
        agents_target(host, here, &settings, order, situation)?
    } else {
        Target::typed(&order.target)?
    };
    if target.missing.contains(&here.session.cwd) {
        bail!(
            Code::NotFound
                .because(format!("{} is gone, and will not be made again", show(&here.session.cwd)))
                .hint("give a path outside it")
        );
    }

    let projects = [&*here.session.cwd, &here.base()];
    let plan = if file.exists() {
        Plan::to_target(&host.store, &Session::read(&file)?, &target, &projects)?
    } else {
        let header = Header::parse(&situation.header).context("pi has no header for this session")?;
        Plan::to_target(&host.store, &Session { path: file, header, size: 0 }, &target, &projects)?.unwritten()
    };
    ensure_closed(&OpenSessions::read(&host.store)?, plan.mv(), host.seats.held(seat).ok().as_ref())?;
    Ok((target, plan))
}

fn agents_target(
    host: &Host,
    here: &Seat,
    settings: &Settings,
    order: &Order,
    situation: &Situation,
) -> Result<Target> {
    // Consent was given for one real path, and lapses if that has since become a link to another.
    let consent = order.agreed.contains(&Question::Consent) && paths::real(&order.target)? == order.target;
    let session = Whereabouts { agent_dir: &host.store.agent_dir, cwd: &here.base(), visited: trail(situation) };
    Target::existing(agent::admit(settings, session, &order.target, consent)?.path())
}
