//! The helper's main loop.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::pipe::{self, Heartbeat, Input};
use super::protocol::{Asker, Event, MoveRequest};
use super::request::adopt;
use super::server::Server;
use super::state::Helper;
use crate::lease::inbox;
use crate::lease::request::Reply;
use crate::system::error::{Code, Failure};
use crate::system::{variables, waiting};

/// How often work that found the store locked is tried again.
const RETRY_EVERY: Duration = Duration::from_millis(100);

pub fn serve() -> Result<()> {
    pipe::send(&json!({ "version": env!("CARGO_PKG_VERSION") }));
    let mut first = String::new();
    if std::io::stdin().read_line(&mut first)? == 0 {
        return Ok(());
    }
    let start = serde_json::from_str(&first).context("this command is for pi's extension only")?;
    let (sender, inputs) = mpsc::channel();
    let mut server = Server::new(Helper::new(start, sender.clone())?);
    waiting::report_to(|text| pipe::send(&Event::Waiting { text: text.to_owned() }));
    pipe::read_calls(sender).context("the helper cannot start a thread")?;
    let heartbeat = Heartbeat::start().context("the helper cannot start a thread")?;

    loop {
        let input = if server.closing.is_waiting_for_lock() {
            inputs.recv_timeout(RETRY_EVERY)
        } else {
            inputs.recv().map_err(RecvTimeoutError::from)
        };
        if matches!(input, Ok(Input::End) | Err(RecvTimeoutError::Disconnected)) {
            server.shut_down();
            return Ok(());
        }
        heartbeat.during(|| {
            match input {
                Ok(Input::Call(call)) => respond(&mut server, call),
                Ok(Input::BrokenCall(rest)) => refuse(&rest),
                Ok(Input::Requests) => pass_on_requests(&server.helper),
                Ok(Input::Forks(search, forks)) => server.closing.found(search, forks),
                Ok(Input::LeftBehind(seat, found)) => adopt::tell(&server.helper, seat, &found),
                Ok(Input::End) | Err(_) => {}
            }
            server.run_deferred_work();
        });
    }
}

fn respond(server: &mut Server, call: Value) {
    take_variables(&call);
    // The id is read apart from the rest, so that even a call we cannot read gets its answer.
    let id = &call["id"];
    match serde::Deserialize::deserialize(&call).map_err(Into::into).and_then(|call| server.answer(call)) {
        Ok(result) => pipe::send(&json!({ "id": id, "ok": result })),
        Err(error) => pipe::send(&json!({ "id": id, "error": Failure::of(&error) })),
    }
}

fn refuse(call: &Value) {
    take_variables(call);
    let error = Code::InvalidInput.because("that text is not valid Unicode: it has half of a surrogate pair");
    pipe::send(&json!({ "id": call["id"], "error": error }));
}

fn take_variables(call: &Value) {
    if let Ok(present) = serde::Deserialize::deserialize(&call["environment"]) {
        variables::replace(present);
    }
}

fn pass_on_requests(helper: &Helper) {
    let Ok(lease_dir) = helper.seats.lease_dir() else { return };
    for (name, request) in inbox::take(lease_dir) {
        let seat = request.seat;
        if !helper.seats.get(seat).is_ok_and(|here| request.id == here.session.id) {
            let error = Code::SessionOpen.because("that pi is switching sessions").hint("try again");
            let _ = inbox::answer(lease_dir, &name, &Reply::Failed { error });
            continue;
        }
        let by = if request.by_agent { Asker::Agent } else { Asker::Shell };
        let cancels = request.cancels;
        let request = Box::new(MoveRequest { run: request.run, ..MoveRequest::new(request.target, by) });
        pipe::send(&match cancels {
            Some(run) => Event::Cancel { seat, name, run },
            None => Event::Request { seat, name, request },
        });
    }
}
