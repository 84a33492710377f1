//! The parts of `relocate` that carry out whole commands, and that speak to a running pi.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indicatif::ProgressBar;
use notify::RecommendedWatcher;
use pi_cwd::error::{Code, Failure};
use pi_cwd::relocate::batch::Mover;
use pi_cwd::relocate::doctor::{self, Kind, Problem};
use pi_cwd::relocate::journal::Run;
use pi_cwd::relocate::lease::{self, Holder};
use pi_cwd::relocate::plan::{Move, Plan};
use pi_cwd::relocate::project::move_project;
use pi_cwd::relocate::report::{Failed, Moved, Report, Status};
use pi_cwd::relocate::request::{self, Reply, Request};
use pi_cwd::relocate::undo::{Last, undo};
use pi_cwd::session::find::{Found, find};
use pi_cwd::session::open::{Held, OpenSession, OpenSessions};
use pi_cwd::session::{Session, Store};
use pi_cwd::target::Target;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::scratch::Scratch;

fn _mover<'a>(_: &'a ()) {
    public_fields!(Mover<'a> { store: &'a Store, open: OpenSessions, dry_run: bool, report: Report });
    public_fields!(Last { run: Run, moves: Vec<Move>, finished: bool });
    implements!(Mover, Last);
    typed! {
        Mover::start => fn(&'a Store, bool, ProgressBar) -> Result<Mover<'a>>;
        Mover::expect => fn(&mut Mover<'a>, usize, u64);
        Mover::add => fn(&mut Mover<'a>, &Path, Result<Plan>) -> Result<()>;
        Mover::move_one => fn(&mut Mover<'a>, &Found, &Target) -> Result<()>;
        Mover::flush => fn(&mut Mover<'a>) -> Result<()>;
        Mover::finish => fn(Mover<'a>) -> Result<Report>;
        move_project => fn(Mover, &str, &Target) -> Result<Report>;
        undo => fn(Mover) -> Result<Report>;
    }
}

fn _report() {
    all_fields!(Report { sessions: Vec<Moved>, failed: Vec<Failed>, repointed: usize, warnings: Vec<String> });
    all_fields!(Moved { id: String, status: Status, cwd: Option<PathBuf>, path: PathBuf, old_cwd: Option<PathBuf>,
        old_path: PathBuf, pid: Option<u32> });
    all_fields!(Failed { path: PathBuf, error: Failure });
    numbered!(Status: Moved, Unchanged, Queued, Planned);
    implements!(Report, Moved, Failed, Status: Debug + Serialize);
    implements!(Report: Default);
    implements!(Status: Copy + Ord);
}

fn _doctor() {
    numbered!(Kind: UnfinishedMove, Fragment, Duplicate, Misfiled, ParentMoved, DirectoryGone, Extension);
    public_fields!(Problem { kind: Kind, path: PathBuf, message: String, remedy: String });
    implements!(Kind, Problem: Debug + Serialize);
    implements!(Kind: Copy + Eq);
    typed! {
        Problem::new => fn(Kind, &Path, String, String) -> Problem;
        Problem::is_fixable => fn(&Problem) -> bool;
        doctor::examine => fn(&Store) -> Result<Vec<Problem>>;
        doctor::fix => fn(&Store) -> Result<(Vec<Problem>, Vec<String>)>;
    }
}

fn _leases(lease_dir: &Path, on_request: impl Fn(String, Request) + Send + 'static) {
    all_fields!(Request { version: u32, seat: u32, target: PathBuf, by_agent: bool, run: Option<Run> });
    variants!(Reply: Moved { file: PathBuf }, Unchanged, Queued, Failed { error: Failure });
    implements!(Request, Reply: Debug + Serialize + DeserializeOwned);
    implements!(Request: Clone);
    implements!(Holder);
    typed! {
        Holder::take => fn(&Store, u32) -> Result<Holder>;
        Holder::dir => fn(&Holder) -> &Path;
        Holder::held => fn(&Holder, &OpenSession) -> Held;
        Holder::publish => fn(&Holder, Vec<OpenSession>) -> Result<()>;
        lease::discard_draft => fn(&Store, &OpenSession) -> Result<()>;
        lease::sweep => fn(&Store);
        request::send => fn(&Held, &Path, Option<Run>) -> Result<Option<Reply>>;
        request::listen(lease_dir, on_request) => Result<RecommendedWatcher>;
        request::answer => fn(&Path, &str, &Reply) -> Result<()>;
    }
}

fn start(store: &Store, dry_run: bool) -> Mover<'_> {
    Mover::start(store, dry_run, ProgressBar::hidden()).unwrap()
}

fn statuses(report: &Report) -> Vec<Status> {
    report.sessions.iter().map(|session| session.status).collect()
}

#[test]
fn a_mover_shows_its_work_in_its_fields() {
    let scratch = Scratch::new();
    let (store, old, new) = (&scratch.store, scratch.dir("old"), scratch.dir("new"));
    let (source, dest) = (scratch.session("abc", &old), scratch.file("abc", &new));
    for (dry_run, status) in [(true, Status::Planned), (false, Status::Moved)] {
        let mut mover = start(store, dry_run);
        assert_eq!((&mover.store.agent_dir, mover.dry_run, mover.open.iter().count()), (&store.agent_dir, dry_run, 0));
        let found = find(store, &mover.open, "abc").unwrap();
        mover.move_one(&found, &Target::check(&new).unwrap()).unwrap();
        assert_eq!(statuses(&mover.report), [status]);

        let report = mover.finish().unwrap();
        let [moved] = &report.sessions[..] else { panic!("{report:?}") };
        assert_eq!((&*moved.id, &moved.old_path, &moved.path, moved.pid), ("abc", &source, &dest, None));
        assert_eq!((moved.old_cwd.as_ref(), moved.cwd.as_ref()), (Some(&old), Some(&new)));
        assert_eq!((source.exists(), dest.exists()), (dry_run, !dry_run));
    }
}

#[test]
fn a_mover_heeds_what_a_caller_puts_in_its_fields() {
    let scratch = Scratch::new();
    let source = scratch.session("abc", &scratch.dir("old"));
    let mut mover = start(&scratch.store, false);
    mover.dry_run = true;
    mover.report.warnings.push("mine".into());
    mover.add(Path::new("other"), Err(Code::Refused.because("no").into())).unwrap();
    mover.move_one(&Session::read(&source).unwrap().into(), &Target::check(&scratch.dir("new")).unwrap()).unwrap();
    let report = mover.finish().unwrap();
    assert_eq!((statuses(&report), report.warnings), (vec![Status::Planned], vec!["mine".into()]));
    assert_eq!((&*report.failed[0].path, report.failed[0].error.code), (Path::new("other"), Code::Refused));
    assert!(source.exists());
}

#[test]
fn a_project_is_moved_and_moved_back() {
    let scratch = Scratch::new();
    let (store, old, new) = (&scratch.store, scratch.dir("old"), scratch.dir("new"));
    let sources = [scratch.session("top", &old), scratch.session("below", &old.join("src"))];
    let contents = || sources.each_ref().map(|file| fs::read(file).ok());
    let before = contents();
    fs::create_dir(new.join("src")).unwrap();

    let report = move_project(start(store, false), old.to_str().unwrap(), &Target::existing(&new).unwrap()).unwrap();
    assert_eq!((statuses(&report), contents()), (vec![Status::Moved; 2], [None, None]));
    for (id, cwd) in [("top", new.clone()), ("below", new.join("src"))] {
        assert_eq!(Session::read(&scratch.file(id, &cwd)).unwrap().cwd(), Some(&*cwd));
    }

    let report = undo(start(store, false)).unwrap();
    assert_eq!((statuses(&report), contents()), (vec![Status::Moved; 2], before));
}

#[test]
fn the_doctor_fixes_a_misfiled_session() {
    let scratch = Scratch::new();
    let (own, other) = (scratch.dir("own"), scratch.dir("other"));
    let (right, wrong) = (scratch.session("abc", &own), scratch.file("abc", &other));
    scratch.session("neighbour", &other);
    fs::rename(&right, &wrong).unwrap();

    let problems = doctor::examine(&scratch.store).unwrap();
    assert!(problems.iter().any(|problem| problem.path == wrong && problem.is_fixable()));
    let (fixed, warnings) = doctor::fix(&scratch.store).unwrap();
    let fixed: Vec<_> = fixed.iter().map(|problem| (problem.kind, &problem.path)).collect();
    assert_eq!((fixed, warnings), (vec![(Kind::Misfiled, &wrong)], vec![]));
    assert_eq!((right.exists(), wrong.exists()), (true, false));
}
