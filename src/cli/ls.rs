use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::args::Ls;
use super::directory::directory;
use super::output::Output;
use super::table::{self, Column};
use crate::product::destination::complete::abbreviate;
use crate::product::moves::adopt::notice::LeftBehind;
use crate::product::moves::departures::MovedAway;
use crate::product::session::listing::{self, Filter, Row};
use crate::product::session::{Store, find};
use crate::product::system::notice::Notice;
use crate::product::system::paths;
use crate::product::system::text::{quote, show};

const COLUMNS: [(&str, Column); 6] = [
    ("ID", Column::Fixed),
    ("AGE", Column::Number),
    ("SIZE", Column::Number),
    ("STATE", Column::Fixed),
    ("DIRECTORY", Column::KeepEnd),
    ("NAME", Column::KeepStart),
];

pub(super) fn run(store: &Store, args: &Ls, out: Output) -> Result<()> {
    let dir = (!args.all && !args.orphans)
        .then(|| paths::real(&directory(store, args.dir.as_deref().unwrap_or(".".as_ref()))?))
        .transpose()?;
    let filter = dir.as_deref().map_or(if args.orphans { Filter::Orphans } else { Filter::All }, Filter::Directory);
    let rows = match &dir {
        Some(dir) if args.recursive => listing::list_below(store, dir)?,
        _ => listing::list(store, &filter)?,
    };
    let notes =
        dir.as_deref().filter(|_| !out.json).map(|dir| sessions_elsewhere(store, dir, &rows)).unwrap_or_default();
    if rows.is_empty() && !out.json {
        out.say(&match filter {
            Filter::Directory(dir) if !notes.is_empty() => Notice::info(format!("No sessions in {}", show(dir))),
            Filter::Directory(dir) => Notice::info(format!("No sessions in {}", show(dir)))
                .hint("`pi-cwd ls --all` lists those of every directory"),
            Filter::Orphans => Notice::info("No session's directory is gone"),
            _ => Notice::info(format!("No sessions in {}", show(&store.agent_dir))),
        });
        notes.iter().for_each(|notice| out.say(notice));
        return Ok(());
    }
    let (now, width) =
        (Timestamp::now(), console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns)));
    out.result(&rows, || {
        table::render(&COLUMNS, rows.iter().map(|row| cells(row, now, width.is_some())).collect(), width)
    })?;
    notes.iter().for_each(|notice| out.say(notice));
    Ok(())
}

/// Where the sessions of `dir` are that `rows` lacks. Of those that have moved to one place, the latest is named.
fn sessions_elsewhere(store: &Store, dir: &Path, rows: &[Row]) -> Vec<Notice> {
    let mut places = HashSet::new();
    let mut moved = MovedAway::all_from(store, dir);
    moved.retain(|away| rows.iter().all(|row| row.path != away.session.path) && places.insert(away.place()));
    let went = moved.iter().map(|away| {
        let title = find::title(&away.session.path).map(|title| format!("The session \"{}\"", show(title)));
        Notice::info(format!("{} has moved to {}.", title.as_deref().unwrap_or("A session"), away.place()))
            .hint(format!("to resume it: {}", away.resume_command()))
    });
    let left_behind = LeftBehind::find(store, dir)
        .map(|left| Notice::info(left.sentence).hint(format!("to bring them here: pi-cwd adopt {}", quote(dir))));
    went.chain(left_behind).collect()
}

fn cells(row: &Row, now: Timestamp, on_terminal: bool) -> [String; 6] {
    let state = if row.open {
        "open"
    } else if row.orphan {
        "gone"
    } else {
        "-"
    };
    let dir = row
        .cwd
        .as_deref()
        .map_or("-".into(), |cwd| if on_terminal { show(abbreviate(Path::new(cwd))) } else { show(cwd) });
    let title = row.name.as_ref().or(row.first_message.as_ref()).map(show).unwrap_or_default();
    [show(&row.short_id), age(now.as_second() - row.modified.as_second()), size(row.size), state.into(), dir, title]
}

fn age(seconds: i64) -> String {
    let units = [(365 * 86_400, "y"), (86_400, "d"), (3600, "h"), (60, "m")];
    units
        .iter()
        .find(|(length, _)| seconds >= *length)
        .map_or("now".into(), |(length, unit)| format!("{}{unit}", seconds / length))
}

fn size(bytes: u64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    match units.iter().map(|(length, unit)| (bytes as f64 / length, unit)).find(|(amount, _)| *amount >= 1.0) {
        Some((amount, unit)) => format!("{amount:.*}{unit}", usize::from(amount < 10.0)),
        None => format!("{bytes}B"),
    }
}
