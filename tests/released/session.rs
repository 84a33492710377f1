//! `session`.

use std::fmt::Debug;
use std::io::{self, BufRead};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use pi_cwd::session::find::{self, Found};
use pi_cwd::session::listing::{self, Filter, Row};
use pi_cwd::session::open::{self, Held, Lease, OpenSession, OpenSessions};
use pi_cwd::session::store::{self, Home};
use pi_cwd::session::summary::{self, Summary};
use pi_cwd::session::{Header, Session, Store, compare, header};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::shapes::yields;

fn _file() {
    all_fields!(Session { path: PathBuf, header: Header, size: u64 });
    all_fields!(Header { line: String, start: u64, bom: bool, id: String, cwd: Option<String>,
        parent: Option<String> });
    all_fields!(Summary { name: Option<String>, first_message: Option<String> });
    implements!(Session: Clone + Debug);
    implements!(Header: Clone + Debug + Eq);
    implements!(Summary: Debug + Default);
    typed! {
        Session::read => fn(&Path) -> Result<Session>;
        Session::read_if_any => fn(&Path) -> Result<Option<Session>>;
        Session::cwd => fn(&Session) -> Option<&Path>;
        const { header::BOM } => &'static [u8];
        const { header::CWD } => &'static str;
        const { header::PARENT } => &'static str;
        header::with_field => fn(&str, &str, &str) -> String;
        header::Header::read => fn(&fs_err::File) -> Result<Header>;
        Header::parse => fn(&str) -> Option<Header>;
        Header::end => fn(&Header) -> u64;
        Header::preamble => fn(&Header) -> Range<u64>;
        Header::is_same_session => fn(&Header, &Header) -> bool;
        Summary::read => fn(&Session) -> io::Result<Summary>;
        summary::parse_entry => fn(&[u8]) -> Option<Value>;
        summary::has_conversation => fn(&Path) -> io::Result<bool>;
    }
}

fn _compare(path: &Path, a: impl BufRead, b: impl BufRead) -> io::Result<impl BufRead + Send + Sync + 'static> {
    typed! {
        compare::shared => fn(&Session, &Session) -> Result<Option<u64>>;
        compare::covers => fn(&Session, &Session) -> Result<bool>;
        compare::common(a, b) => io::Result<u64>;
    }
    compare::from(path, 0_u64)
}

fn _finding<'a>(_: &'a ()) {
    all_fields!(Found { id: String, file: Option<PathBuf>, cwd: Option<PathBuf> });
    variants!(Filter: All, Orphans, Directory(&'a Path), IdPrefix(&'a str));
    all_fields!(Row { id: String, short_id: String, cwd: Option<String>, path: PathBuf, size: u64, modified: Timestamp,
        open: bool, orphan: bool, name: Option<String>, first_message: Option<String> });
    implements!(Found: Clone + Debug + From<Session>);
    implements!(Filter);
    implements!(Row: Debug + Serialize);
    typed! {
        find::find => fn(&Store, &OpenSessions, &str) -> Result<Found>;
        find::by_id => fn(&Store, &OpenSessions, &str, bool) -> Result<Option<Found>>;
        listing::list => fn(&Store, &Filter) -> Result<Vec<Row>>;
        listing::gone_directories => fn(&Store) -> Vec<String>;
    }
}

fn _open(store: Store, sessions: &OpenSessions, path: &Path) {
    all_fields!(Lease { version: u32, pid: u32, sessions: Vec<OpenSession> });
    all_fields!(OpenSession { seat: u32, id: String, file: Option<PathBuf>, cwd: PathBuf, draft: bool });
    all_fields!(Held { session: OpenSession, pid: u32, lease_dir: PathBuf });
    implements!(Lease, OpenSession: Clone + Debug + Serialize + DeserializeOwned);
    implements!(OpenSession: Eq);
    implements!(Held: Clone + Debug);
    implements!(OpenSessions: Debug + Default);
    yields::<&Held>(sessions.iter());
    yields::<&Held>(sessions.holders(path, "id"));
    // The iterator outlives the store.
    let lease_dirs = open::lease_dirs(&store);
    drop(store);
    yields::<PathBuf>(lease_dirs);
    typed! {
        const { open::LOCK_FILE } => &'static str;
        const { open::LEASE_FILE } => &'static str;
        const { open::LEASE_VERSION } => u32;
        OpenSession::is => fn(&OpenSession, &Path, &str) -> bool;
        OpenSession::found => fn(&OpenSession) -> Found;
        Held::describe => fn(&Held) -> String;
        Held::is_seat => fn(&Held, &Held) -> bool;
        OpenSessions::read => fn(&Store) -> Result<OpenSessions>;
        open::leases_dir => fn(&Store) -> PathBuf;
        open::read_lease => fn(&Path) -> Result<Option<Lease>>;
        open::is_locked => fn(&Path) -> bool;
    }
}

fn _store<'a>(
    store: &'a Store,
    path: &'a Path,
    projects: impl IntoIterator<Item = &'a Path>,
    more: impl IntoIterator<Item = PathBuf>,
) {
    public_fields!(Store { agent_dir: PathBuf, launch_dir: PathBuf, flags: String });
    all_fields!(Home { dir: PathBuf, chosen_by_project: bool, relative: Option<PathBuf> });
    implements!(Store, Home: Clone + Debug);
    yields::<Session>(store::scan(Vec::<PathBuf>::new()));
    typed! {
        const { store::AGENT_DIR_VAR } => &'static str;
        store::Store::locate => fn(Option<&Path>, Option<&Path>, PathBuf) -> Result<Store>;
        Store::state_dir => fn(&Store) -> PathBuf;
        Store::sessions_dir => fn(&Store) -> PathBuf;
        Store::default_folder => fn(&Store, &Path) -> PathBuf;
        Store::is_default_folder => fn(&Store, &Path) -> bool;
        Store::home => fn(&Store, &Path) -> Home;
        Store::place_for(store, path, path, projects) => PathBuf;
        Store::folders(store, more) => Vec<PathBuf>;
        Store::has_fewer_files_than => fn(&Store, usize) -> bool;
        Store::resume_command => fn(&Store, &Path, &Path, &str) -> String;
        store::folder_name => fn(&str) -> String;
        store::pi_settings => fn(&Path) -> Option<Value>;
        store::files_in => fn(&Path) -> Vec<PathBuf>;
    }
}
