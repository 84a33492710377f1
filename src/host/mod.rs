//! The helper: the process that one pi keeps beside it, and speaks to in JSON lines.
//!
//! It holds the leases, decides what `/cwd` means, words the notices and performs the moves. The
//! extension only does what needs pi's API. End of input means that pi is gone.

pub mod command;
mod decide;
pub mod launch;
mod live;
mod notices;
mod protocol;
mod seats;

use std::io::BufRead;

use anyhow::{Context, Result};
use serde_json::{Value, json, to_value};

use self::launch::Launch;
use self::live::Moves;
use self::protocol::{Call, Notice, Op, PROTOCOL, send};
use self::seats::Seats;
use crate::error::Failure;
use crate::relocate::{recover, request};
use crate::session::Store;
use crate::session::open::OpenSession;
use crate::settings::Settings;

/// What every part of the helper needs.
struct Host {
    launch: Launch,
    store: Store,
    seats: Seats,
}

pub fn serve() -> Result<()> {
    send(&json!({ "helper": "pi-cwd", "protocol": PROTOCOL, "version": env!("CARGO_PKG_VERSION") }));
    let mut lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
    let Some(first) = lines.next() else { return Ok(()) };
    let launch: Launch = serde_json::from_slice(&first).context("this command is for pi's extension only")?;
    let store = Store::locate(launch.agent_dir_flag(), launch.session_dir_flag(), launch.dir.clone())?;
    let mut host = Host { seats: Seats::new(launch.pid), launch, store };
    let mut moves = Moves::default();

    for line in lines {
        // The id is read apart from the rest, so that even a call we cannot read gets its answer.
        let Ok(Call { id }) = serde_json::from_slice(&line) else { continue };
        match serde_json::from_slice(&line).map_err(Into::into).and_then(|op| answer(&mut host, &mut moves, op)) {
            Ok(value) => send(&json!({ "id": id, "ok": value })),
            Err(error) => send(&json!({ "id": id, "error": Failure::of(&error) })),
        }
        // After the answer, so that pi need not wait for it. A failure is reported where the lease is needed.
        let _ = host.seats.ensure_published(&host.store);
    }
    let settled = moves.settle_all(&host);
    host.seats.close_all(&host.store);
    moves.wait_until_closed();
    settled
}

fn answer(host: &mut Host, moves: &mut Moves, op: Op) -> Result<Value> {
    Ok(match op {
        Op::Open { session, recover } => open(host, session, recover),
        Op::Close { seat } => {
            moves.settle(host, seat)?;
            to_value(host.seats.close(&host.store, seat)?)?
        }
        Op::Complete { seat, text } => to_value(command::complete(&host.store, &host.seats.get(seat)?.base(), &text))?,
        Op::Read { seat, text, by, situation } => to_value(decide::read(host, seat, &text, by, &situation)?)?,
        Op::Check { seat, order, situation } => to_value(decide::check(host, seat, order, &situation)?)?,
        Op::Prepare { seat, order, situation, entries } => {
            to_value(moves.prepare(host, seat, &order, &situation, entries)?)?
        }
        Op::CatchUp(step) => to_value(moves.catch_up(host, &step)?)?,
        Op::HandOver(step) => to_value(moves.hand_over(host, &step)?)?,
        Op::Commit { step, arrival } => to_value(moves.commit(host, &step, &arrival)?)?,
        Op::Abort(step) => to_value(moves.abort(host, &step)?)?,
        Op::Reply { name, reply } => to_value(request::answer(host.seats.lease_dir()?, &name, &reply)?)?,
    })
}

/// Never fails: whatever goes wrong here, pi goes on, and the user is told.
fn open(host: &mut Host, session: OpenSession, recover: bool) -> Value {
    let seat = session.seat;
    host.seats.set(session);
    let mut lease_and_recover = || -> Result<Vec<String>> {
        host.seats.ensure_published(&host.store).context("this session is not protected from other moves")?;
        Ok(if recover { recover::if_needed(&host.store, Some(&host.seats.held(seat)?))?.warnings } else { Vec::new() })
    };
    let mut warnings = lease_and_recover().unwrap_or_else(|error| vec![Failure::of(&error).explained()]);
    let settings =
        Settings::load(&host.store.agent_dir).inspect_err(|error| warnings.push(Failure::of(error).explained()));
    let notices: Vec<_> = warnings.iter().map(Notice::warning).collect();
    json!({ "agentTool": settings.is_ok_and(|settings| settings.agent_tool), "notices": notices })
}
