//! `roots` and `install`.

use std::fmt::Debug;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pi_cwd::install::others::{self, Other};
use pi_cwd::install::{Installation, State, VERSION};
use pi_cwd::relocate::doctor::Problem;
use pi_cwd::roots::agent::{self, Whereabouts};
use pi_cwd::roots::files::{Call, Entry};
use pi_cwd::roots::gates::{self, Admitted, Gates};
use pi_cwd::roots::policy::{Mode, Pattern, Policy, RootKind, Rule};
use pi_cwd::roots::{self, Root, Source};
use pi_cwd::session::Store;
use pi_cwd::settings::Settings;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn _roots<'a>(_: &'a ()) {
    all_fields!(Root { root: PathBuf, source: Source });
    numbered!(Source: Session, Workspace);
    all_fields!(Whereabouts { agent_dir: &'a Path, cwd: &'a Path, visited: Vec<PathBuf> });
    implements!(Root: Debug + Serialize);
    implements!(Source: Copy + Debug + Serialize);
    implements!(Whereabouts);
    typed! {
        roots::resolve => fn(&Store, Option<&str>, Option<&Path>) -> Result<Root>;
        agent::admit => fn(&Settings, Whereabouts, &Path, bool) -> Result<Admitted>;
    }
}

fn _files<'a>(call: &Call<'a>, path: &Path, content: impl Read) {
    all_fields!(Call { policy: &'a Policy, agent_dir: &'a Path, workspace: &'a dyn Fn() -> Result<PathBuf>,
        selected: Option<PathBuf>, consent: bool });
    all_fields!(Entry { name: String, directory: bool });
    implements!(Entry: Debug + Serialize);
    typed! {
        Call::read => fn(&Call<'a>, &Path) -> Result<(Admitted, fs_err::File)>;
        Call::write(call, path, content) => Result<Admitted>;
        Call::list => fn(&Call<'a>, &Path) -> Result<Vec<Entry>>;
        Call::remove => fn(&Call<'a>, &Path) -> Result<Admitted>;
    }
}

fn _gates<T>(gates: &Gates, path: &Path, in_scope: impl Fn(&Path) -> bool, name_in_scope: impl Fn(&Path) -> bool) {
    implements!(Admitted: Debug);
    implements!(Gates);
    typed! {
        gates::permission::<T> => fn(Option<T>, &str) -> Result<T>;
        Admitted::path => fn(&Admitted) -> &Path;
        Gates::new => fn(PathBuf, &Path, bool) -> Gates;
        Gates::root => fn(&Gates) -> &Path;
        Gates::admit(gates, path, in_scope) => Result<Admitted>;
        Gates::admit_name(gates, path, name_in_scope) => Result<Admitted>;
    }
}

fn _policy() {
    numbered!(Mode: Read, Write, Delete);
    numbered!(RootKind: Workspace, UserSelected);
    all_fields!(Rule { root: RootKind, scope: Vec<Pattern> });
    implements!(Mode, RootKind: Copy + Debug);
    implements!(Policy, Rule, RootKind, Pattern: Debug + DeserializeOwned);
    typed! {
        Mode::name => fn(Mode) -> &'static str;
        Policy::rule => fn(&Policy, Mode) -> Option<&Rule>;
        <Pattern as TryFrom<String>>::try_from => fn(String) -> Result<Pattern, globset::Error>;
        Pattern::matches => fn(&Pattern, &Path) -> bool;
        Pattern::reaches_into => fn(&Pattern, &Path) -> bool;
    }
}

fn _install() {
    variants!(State: Absent, Foreign, Different { release: String }, Current);
    all_fields!(Installation { dir: PathBuf });
    public_fields!(Other { path: PathBuf, release: Option<String> });
    implements!(State: Clone + Debug + Eq);
    implements!(Installation, Other);
    typed! {
        const { VERSION } => &'static str;
        Installation::of => fn(&Path) -> Installation;
        Installation::state => fn(&Installation) -> Result<State>;
        Installation::install => fn(&Installation) -> Result<State>;
        Installation::uninstall => fn(&Installation) -> Result<bool>;
        Other::removal => fn(&Other) -> String;
        others::find => fn(&Store) -> Vec<Other>;
        others::problems => fn(&Store) -> Result<Vec<Problem>>;
    }
}
