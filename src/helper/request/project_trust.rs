//! What pi and the user are told and asked about trust, which depends on how this pi was started.

use std::path::Path;

use anyhow::{Result, bail};

use crate::helper::protocol::{Asker, Decision, MoveRequest, PiState, Question, Trust, TrustAnswer};
use crate::helper::state::Helper;
use crate::pull_request::checkout;
use crate::pull_request::trust::{self, Distrust, UntrustedCheckout};
use crate::system::error::Code;
use crate::system::text::show;
use crate::trust::{saved, worktree};

/// Our answer when pi is about to decide whether it trusts a directory, or to reload one that it trusts.
pub fn answer(helper: &mut Helper, call: &Trust) -> TrustAnswer {
    // If this fails, our answer still holds for this run.
    let _ = trust::update_refusal(&helper.store, &call.dir);
    let untrusted = match call.is_reload {
        true if helper.launch.approves() => None,
        true => trust::untrusted_code_at(&helper.store, &call.dir),
        false => trust::untrusted_at(&helper.store, &call.dir),
    };
    if let Some(checkout) = untrusted {
        // A move has its own notice, and at a start pi says that the project is untrusted.
        let is_news =
            call.is_reload || (helper.seats.numbers().is_empty() && matches!(checkout.cause, Distrust::GitFailed(_)));
        return TrustAnswer { trusted: Some(false), may_be_trusted: false, notice: is_news.then(|| checkout.notice()) };
    }
    if call.is_reload {
        return TrustAnswer { trusted: None, may_be_trusted: true, notice: None };
    }
    let inherited =
        helper.settings().ok().and_then(|settings| worktree::inherited(&helper.store, &settings, &call.dir));
    let decision = inherited.or_else(|| saved::decision(&helper.store, &call.dir));
    helper.seats.set_asking(call.can_ask && decision.is_none());
    let may_be_trusted = decision.unwrap_or(call.can_ask);
    if may_be_trusted {
        helper.trusted_by_pi.insert(call.dir.clone());
    }
    TrustAnswer { trusted: inherited, may_be_trusted, notice: None }
}

/// Whether `--approve` would have pi load code of `dir` that the user has not trusted.
pub fn is_widened_by_flag(helper: &Helper, dir: &Path) -> bool {
    let is_trusted = || trust::decision(&helper.store, &helper.settings().unwrap_or_default(), dir) == Some(true);
    helper.launch.approves() && !helper.approved.contains(dir) && saved::is_needed(&helper.store, dir) && !is_trusted()
}

/// What to ask before a move to `dir`. `--approve`, and what pi has decided earlier in this run, outrank all that we
/// could tell it.
pub fn question(helper: &Helper, request: &MoveRequest, state: &PiState, dir: &Path) -> Result<Option<Decision>> {
    if request.agreed.contains(&Question::Trust) || !(helper.launch.approves() || helper.trusted_by_pi.contains(dir)) {
        return Ok(None);
    }
    if let Some(checkout) = trust::untrusted_at(&helper.store, dir) {
        return about_pull_request(helper, request, state, &checkout);
    }
    if !is_widened_by_flag(helper, dir) {
        return Ok(None);
    }
    // A user who names the directory and passes the flag has said enough, unless they have also said no.
    // Their script goes on, with a warning.
    let is_refused = worktree::is_refused(&helper.store, &helper.settings()?, dir);
    let is_script = matches!(request.by, Asker::User | Asker::Shell) && !(state.is_terminal && state.can_ask);
    if is_script && !is_refused {
        return Ok(None);
    }
    let code = format!("{}, which you have {}", show(dir), if is_refused { "refused to trust" } else { "not trusted" });
    ask(helper, request, state, "Trust that project for this run?", &code)
}

/// The same for the worktree at `root`, which may be yet to make. A no then leaves the repository as it was.
pub fn question_before_making(
    helper: &Helper,
    request: &MoveRequest,
    state: &PiState,
    root: &Path,
    pull_request: Option<u64>,
) -> Result<Option<Decision>> {
    let is_open = helper.launch.approves() && !request.agreed.contains(&Question::Trust);
    let is_trusted = || {
        matches!(checkout::around(root), Ok(Some(found)) if found.checkout.root == root)
            && trust::untrusted_at(&helper.store, root).is_none()
    };
    let Some(number) = pull_request.filter(|_| is_open && !is_trusted()) else { return Ok(None) };
    let checkout = UntrustedCheckout { root: root.to_owned(), cause: Distrust::PullRequest(number) };
    about_pull_request(helper, request, state, &checkout)
}

/// Whether the user has let `--approve` apply in the pull request's checkout at `root`.
pub fn is_approved(helper: &Helper, root: &Path) -> bool {
    let is_in_it = |dir: &Path| dir.starts_with(root) && checkout::enclosing(dir).iter().any(|own| own.root == root);
    helper.launch.approves() && helper.approved.iter().any(|dir| is_in_it(dir))
}

fn about_pull_request(
    helper: &Helper,
    request: &MoveRequest,
    state: &PiState,
    checkout: &UntrustedCheckout,
) -> Result<Option<Decision>> {
    if is_approved(helper, &checkout.root) {
        return Ok(None);
    }
    let code = format!("{}, which you have not trusted", checkout.description());
    ask(helper, request, state, "Trust that pull request for this run?", &code)
}

fn ask(helper: &Helper, request: &MoveRequest, state: &PiState, title: &str, code: &str) -> Result<Option<Decision>> {
    let (cause, remedy) = match helper.launch.approves() {
        true => ("pi was started with --approve", "start pi without --approve"),
        false => ("pi has trusted that directory earlier in this run", "restart pi"),
    };
    let fact = format!("{cause}, so it would run the extensions and use the settings of {code}");
    ask_consent(state, title, &fact, request.agreeing(Question::Trust), remedy).map(Some)
}

/// Asks whether code may run, as `fact` says it would. Where nobody can be asked, it fails with the `hint`.
pub fn ask_consent(state: &PiState, title: &str, fact: &str, if_agreed: MoveRequest, hint: &str) -> Result<Decision> {
    if !state.can_ask {
        bail!(Code::ConsentRequired.because(format!("{fact}, and nobody can be asked about that")).hint(hint));
    }
    Ok(Decision::confirm(title, format!("{fact}."), if_agreed))
}
