use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::args::Ls;
use super::directory::directory_or_current;
use super::output::Output;
use super::table::{self, Column};
use crate::adopt::LeftBehind;
use crate::destination::complete::abbreviate;
use crate::git::checkout::Checkout;
use crate::git::worktrees::{self, ListedWorktree};
use crate::moves::departures::MovedAway;
use crate::session::listing::{self, DirIndex, Filter, Row};
use crate::session::open::OpenSessions;
use crate::session::{Store, find};
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::paths;
use crate::system::text::{quote, show};

const COLUMNS: [(&str, Column); 6] = [
    ("ID", Column::Fixed),
    ("AGE", Column::Number),
    ("SIZE", Column::Number),
    ("STATE", Column::Fixed),
    ("DIRECTORY", Column::KeepEnd),
    ("NAME", Column::KeepStart),
];
/// Where BRANCH goes among those.
const BRANCH_AT: usize = 4;

/// What the flags ask for.
#[derive(Default)]
struct Selection {
    rows: Vec<Row>,
    /// What to say if there are no rows.
    if_empty: String,
    /// The directory that was asked about.
    dir: Option<PathBuf>,
    /// The checkouts that the rows are told apart by, if any.
    worktrees: Vec<RowWorktree>,
    warnings: Vec<Notice>,
}

#[derive(Serialize)]
struct RowWorktree {
    worktree: PathBuf,
    /// `None` if `HEAD` is detached.
    branch: Option<String>,
}

#[derive(Serialize)]
struct ShownRow<'a> {
    #[serde(flatten)]
    row: &'a Row,
    #[serde(flatten)]
    worktree: Option<&'a RowWorktree>,
}

pub fn run(store: &Store, args: &Ls, out: Output) -> Result<()> {
    let Selection { rows, if_empty, dir, worktrees, warnings } = select(store, args)?;
    warnings.iter().for_each(|warning| out.tell(warning));
    let notes =
        dir.as_deref().filter(|_| !out.json).map(|dir| sessions_elsewhere(store, dir, &rows)).unwrap_or_default();
    if rows.is_empty() && !out.json {
        let hint =
            (dir.is_some() && notes.is_empty()).then(|| format!("`{PI_CWD} ls --all` lists those of every directory"));
        out.say(&hint.into_iter().fold(Notice::info(if_empty), Notice::hint));
    } else {
        let shown = with_worktrees(&rows, &worktrees);
        out.result(&shown, || lines(&shown, !worktrees.is_empty()))?;
    }
    notes.iter().for_each(|notice| out.say(notice));
    Ok(())
}

fn select(store: &Store, args: &Ls) -> Result<Selection> {
    if args.all || args.orphans {
        let (filter, if_empty) = match args.orphans {
            true => (Filter::Orphans, "No session's directory is gone".to_owned()),
            false => (Filter::All, format!("No sessions in {}", show(&store.agent_dir))),
        };
        return Ok(Selection { rows: listing::list(store, &filter)?, if_empty, ..Selection::default() });
    }
    let dir = paths::real(&directory_or_current(store, args.dir.as_deref())?)?;
    let mut selection = Selection { if_empty: format!("No sessions in {}", show(&dir)), ..Selection::default() };
    (selection.rows, selection.warnings) = if args.worktrees {
        selection.if_empty = "No sessions in any checkout of this repository".to_owned();
        selection.worktrees = worktrees_around(&dir)?;
        listing::list_below(store, &Vec::from_iter(selection.worktrees.iter().map(|tree| &*tree.worktree)))?
    } else if args.recursive {
        listing::list_below(store, &[&dir])?
    } else {
        (listing::list(store, &Filter::Directory(&dir))?, Vec::new())
    };
    Ok(Selection { dir: Some(dir), ..selection })
}

/// Those that were deleted are among them for as long as git lists them.
fn worktrees_around(dir: &Path) -> Result<Vec<RowWorktree>> {
    let Some(checkout) = Checkout::around(dir) else {
        let cause = format!("{} is not in a git repository", show(dir));
        bail!(Code::NotFound.because(cause).hint("--recursive lists the sessions of the directories below it"));
    };
    let row = |tree: ListedWorktree| RowWorktree { branch: tree.branch(), worktree: tree.dir };
    let mut trees: Vec<_> = worktrees::listed(&checkout).into_iter().map(row).collect();
    // A bare repository, or a worktree that was renamed without git.
    if trees.iter().all(|tree| tree.worktree != checkout.root) {
        trees.push(RowWorktree { worktree: checkout.root, branch: None });
    }
    Ok(trees)
}

fn with_worktrees<'a>(rows: &'a [Row], worktrees: &'a [RowWorktree]) -> Vec<ShownRow<'a>> {
    let index = DirIndex::new(worktrees.iter().map(|tree| &*tree.worktree));
    let worktree_of = |row: &Row| {
        let cwd = paths::real(Path::new(row.cwd.as_ref().filter(|_| !worktrees.is_empty())?)).ok()?;
        worktrees.get(index.innermost_containing(&cwd)?)
    };
    rows.iter().map(|row| ShownRow { row, worktree: worktree_of(row) }).collect()
}

/// Where the sessions of `dir` are that `rows` lacks. Of those that have moved to one place, the latest is named.
fn sessions_elsewhere(store: &Store, dir: &Path, rows: &[Row]) -> Vec<Notice> {
    let mut places = HashSet::new();
    let mut moved = MovedAway::all_from(store, dir);
    moved.retain(|away| rows.iter().all(|row| row.path != away.session.path) && places.insert(away.place()));
    let open = OpenSessions::read(store).unwrap_or_default();
    let went = moved.iter().map(|away| {
        let title = find::title(&away.session.path).map(|title| format!("The session \"{}\"", show(title)));
        let notice =
            Notice::info(format!("{} has moved to {}.", title.as_deref().unwrap_or("A session"), away.place()));
        match open.holders(&away.session.path, &away.session.header.id).next() {
            Some(held) => notice.hint(format!("it is {}", held.describe())),
            None => notice.hint(format!("to resume it: {}", away.resume_command())),
        }
    });
    let left_behind = LeftBehind::find(store, dir)
        .map(|left| Notice::info(left.sentence).hint(format!("to bring them here: {PI_CWD} adopt {}", quote(dir))));
    went.chain(left_behind).collect()
}

fn lines(rows: &[ShownRow], with_branch: bool) -> Vec<String> {
    let (now, width) =
        (Timestamp::now(), console::Term::stdout().size_checked().map(|(_, columns)| usize::from(columns)));
    let mut columns = COLUMNS.to_vec();
    let mut table: Vec<_> = rows.iter().map(|shown| cells(shown.row, now, width.is_some())).collect();
    if with_branch {
        columns.insert(BRANCH_AT, ("BRANCH", Column::KeepEnd));
        for (cells, shown) in table.iter_mut().zip(rows) {
            cells.insert(BRANCH_AT, show(shown.worktree.and_then(|tree| tree.branch.as_deref()).unwrap_or("-")));
        }
    }
    table::render(&columns, table, width)
}

fn cells(row: &Row, now: Timestamp, on_terminal: bool) -> Vec<String> {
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
    let title = row.title().map(show).unwrap_or_default();
    vec![show(&row.short_id), age(now.as_second() - row.modified.as_second()), size(row.size), state.into(), dir, title]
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
