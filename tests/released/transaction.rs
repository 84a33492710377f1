//! The parts of `relocate` that make up one move: plan, journal, transaction and recovery.

use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;
use pi_cwd::error::Failure;
use pi_cwd::relocate::forks::Forks;
use pi_cwd::relocate::journal::{self, Kind, OwnedRecord, Record, Run, StoreLock};
use pi_cwd::relocate::plan::{Move, Plan};
use pi_cwd::relocate::recover::{self, Recovery};
use pi_cwd::relocate::step::{Stage, Step};
use pi_cwd::relocate::transaction::{Outcome, Settled, Transaction, Way, ensure_closed};
use pi_cwd::relocate::{erase, interrupt};
use pi_cwd::session::open::{Held, OpenSessions};
use pi_cwd::session::{Header, Session, Store};
use pi_cwd::target::Target;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::shapes::yields;

fn _plan() {
    all_fields!(Move { id: String, source: PathBuf, dest: PathBuf, old_header: String, new_header: String,
        length_with_bom: Option<u64>, unwritten: bool });
    public_fields!(Plan { size: u64, chosen_by_project: bool });
    implements!(Move: Clone + Debug + Serialize + DeserializeOwned);
    implements!(Plan: Debug);
    typed! {
        Move::in_place => fn(&Move) -> bool;
        Move::old_cwd => fn(&Move) -> Option<PathBuf>;
        Move::new_cwd => fn(&Move) -> Option<PathBuf>;
        Move::has_produced => fn(&Move, &Header) -> bool;
        Move::reverted => fn(&Move, &Header) -> String;
        Plan::to_target => fn(&Store, &Session, &Target, &[&Path]) -> Result<Plan>;
        Plan::repoint => fn(&Session, &Path) -> Result<Plan>;
        Plan::unwritten => fn(Plan) -> Plan;
        Plan::with_entries => fn(Plan, Vec<String>) -> Plan;
        Plan::mv => fn(&Plan) -> &Move;
        Plan::changes_nothing => fn(&Plan) -> bool;
    }
}

fn _journal<'a>(_: &'a ()) {
    all_fields!(Record { version: u32, kind: Kind, run: Option<Run>, created: Vec<PathBuf>, moves: Vec<Move> });
    numbered!(Kind: Closed, Live, Merge);
    all_fields!(Run { id: String, project: Option<(String, PathBuf)> });
    public_fields!(OwnedRecord { name: String, record: Record });
    public_fields!(StoreLock<'a> { store: &'a Store });
    implements!(Record, Kind, Run: Clone + Debug + Serialize + DeserializeOwned);
    implements!(Kind: Copy + Eq);
    implements!(Run: Eq);
    implements!(OwnedRecord, StoreLock);
    typed! {
        Record::new => fn(Kind, Option<Run>, Vec<PathBuf>, Vec<Move>) -> Record;
        Record::parse => fn(&[u8], &Path) -> Result<Option<Record>>;
        OwnedRecord::create => fn(&StoreLock, Record) -> Result<OwnedRecord>;
        OwnedRecord::adopt => fn(&StoreLock, &str) -> Result<Option<OwnedRecord>>;
        OwnedRecord::path => fn(&OwnedRecord) -> &Path;
        StoreLock::acquire => fn(&'a Store) -> Result<StoreLock<'a>>;
        journal::record_path => fn(&Store, &str) -> PathBuf;
        journal::names => fn(&Store) -> Vec<String>;
        journal::abandoned => fn(&Store) -> Vec<String>;
        journal::unique_name => fn() -> String;
    }
}

fn _transaction(transaction: Transaction, settled: &Settled, way: impl Fn(&Step) -> Way) {
    variants!(Stage: Planned, Written { carried: u64 }, Copied { carried: u64 }, Ahead { carried: u64 },
        Moved, Diverged);
    numbered!(Way: Forward, Back);
    public_fields!(Step { mv: Move, stage: Stage, failure: Option<Failure> });
    public_fields!(Settled { outcome: Outcome });
    all_fields!(Outcome { moves: Vec<(Move, Result<(), Failure>)>, repointed: usize, warnings: Vec<String>,
        unfinished: bool });
    implements!(Stage, Way: Copy + Debug + Eq);
    implements!(Outcome: Debug + Default);
    implements!(Step, Transaction, Settled);
    yields::<&Move>(settled.moved());
    typed! {
        Transaction::run => fn(&StoreLock, Vec<Plan>, Option<Run>, &ProgressBar) -> Result<Settled>;
        Transaction::prepare =>
            fn(&StoreLock, Vec<Plan>, Option<Run>, Option<&Held>, &ProgressBar) -> Result<Transaction>;
        Transaction::resume => fn(OwnedRecord) -> Result<Transaction>;
        Transaction::name => fn(&Transaction) -> &str;
        Transaction::moves => fn(&Transaction) -> &[Move];
        Transaction::failure => fn(&Transaction) -> Option<Failure>;
        Transaction::is_undoable => fn(&Transaction) -> bool;
        Transaction::catch_up => fn(&mut Transaction, &StoreLock, &[String]) -> Result<()>;
        Transaction::hand_over => fn(&mut Transaction, &StoreLock, &[String]) -> Result<()>;
        Transaction::settle(transaction, way) => Settled;
        Settled::close => fn(Settled, &StoreLock, &mut Forks) -> Outcome;
        ensure_closed => fn(&OpenSessions, &Move, Option<&Held>) -> Result<()>;
    }
}

fn _forks<'a>(
    store: &Store,
    forks: &mut Forks,
    moves: impl IntoIterator<Item = &'a Move>,
    skip: impl Fn(&Path) -> bool,
) {
    implements!(Forks: Debug + Default);
    typed! {
        Forks::scan(store, moves) => Forks;
        Forks::note => fn(&mut Forks, &Session);
        Forks::forget(forks, skip) => ();
        Forks::any_of => fn(&Forks, &Move) -> bool;
    }
}

fn _recovery<'a>(dirs: impl DoubleEndedIterator<Item = &'a PathBuf>) {
    public_fields!(Recovery { settled: usize, warnings: Vec<String> });
    implements!(Recovery: Debug + Default);
    typed! {
        Recovery::ensure_settled => fn(&Recovery, &Move) -> Result<()>;
        recover::if_needed => fn(&Store, Option<&Held>) -> Result<Recovery>;
        recover::all => fn(&StoreLock, Option<&Held>) -> Result<Recovery>;
        erase::scratch => fn(&Path) -> io::Result<()>;
        erase::draft => fn(&Path) -> Result<()>;
        erase::empty_dirs(dirs) => io::Result<()>;
    }
}

fn _interrupt<T>(work: impl FnOnce() -> T, more_work: impl FnOnce() -> T) {
    typed! {
        interrupt::install => fn() -> Result<()>;
        interrupt::check => fn() -> Result<()>;
        interrupt::deferred::<T>(work) => T;
        interrupt::ignored::<T>(more_work) => T;
    }
}
