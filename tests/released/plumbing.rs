//! `atomic`, `error`, `paths`, `settings` and `text`.

use std::error::Error;
use std::ffi::OsStr;
use std::fmt::Debug;
use std::fs::DirEntry;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pi_cwd::error::{Code, Failure};
use pi_cwd::settings::{self, Settings};
use pi_cwd::target::Target;
use pi_cwd::{atomic, paths, text};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::shapes::yields;

fn _error(message: impl Into<String>, hint: impl Into<String>, failure: Failure) {
    numbered!(Code: Usage, InvalidInput, NotFound, Ambiguous, NotASession, NotADirectory, NameTooLong, Conflict,
        SessionOpen, Refused, Interrupted, Incomplete, PermissionDenied, OutsideRoot, DenyListed, ConsentRequired, Io);
    all_fields!(Failure { code: Code, message: String, hint: Option<String> });
    implements!(Code: Copy + Debug + Eq + Serialize + DeserializeOwned);
    implements!(Failure: Clone + Error + Serialize + DeserializeOwned);
    typed! {
        Code::because(Code::Io, message) => Failure;
        Failure::hint(failure, hint) => Failure;
        Failure::of => fn(&anyhow::Error) -> Failure;
        Failure::explained => fn(&Failure) -> String;
    }
}

fn _paths(path: &Path, any_path: impl AsRef<Path>, content: impl Read) {
    // The iterator outlives the path.
    let entries = paths::entries(&path.join("dir"));
    yields::<DirEntry>(entries);
    typed! {
        atomic::write(path, content, 0_u32) => Result<()>;
        paths::absolute(any_path, path) => PathBuf;
        paths::expand_home => fn(&Path) -> PathBuf;
        paths::real => fn(&Path) -> Result<PathBuf>;
        paths::folder_of => fn(&Path) -> &Path;
        paths::is_taken => fn(&Path) -> bool;
        paths::same_file => fn(&Path, &Path) -> bool;
        paths::same_name => fn(&Path, &Path) -> bool;
        paths::missing => fn(&Path) -> Vec<PathBuf>;
        paths::is_windows => fn(&str) -> bool;
        paths::without_verbatim_prefix => fn(&str) -> String;
        paths::below => fn(&str, &str) -> Option<Vec<String>>;
        paths::last_component => fn(&str) -> &str;
    }
}

fn _settings<T: DeserializeOwned>() {
    all_fields!(Settings { keep_cache: bool, chdir: bool, agent_tool: bool, allow: Vec<PathBuf> });
    implements!(Settings: Debug + Default + DeserializeOwned);
    typed! {
        const { settings::FILE_NAME } => &'static str;
        Settings::load => fn(&Path) -> Result<Settings>;
        settings::read_json::<T> => fn(&Path) -> Result<T>;
        settings::parse_json::<T> => fn(&str, &str) -> Result<T>;
    }
}

fn _text(shown: impl AsRef<OsStr>, quoted: impl AsRef<OsStr>) {
    typed! {
        text::show(shown) => String;
        text::quote(quoted) => String;
        text::show_lines => fn(&str) -> String;
        text::count => fn(usize, &str) -> String;
    }
}

/// A struct whose fields are all public can be built by a caller, so it cannot gain a field.
#[test]
fn the_released_settings_can_be_built_and_ignore_newer_keys() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("pi-cwd.json"), r#"{"keepCache": true, "trustWorktrees": true}"#).unwrap();
    let Settings { keep_cache, chdir, agent_tool, allow } = Settings::load(dir.path()).unwrap();
    assert_eq!((keep_cache, chdir, agent_tool, allow), (true, true, false, vec![]));
}

#[test]
fn an_error_holds_the_released_failure() {
    let dir = tempfile::tempdir().unwrap();
    let error = Target::existing(&dir.path().join("absent")).unwrap_err();
    let failure = error.downcast_ref::<Failure>().unwrap();
    assert_eq!((failure.code, &failure.message), (Code::NotFound, &error.to_string()));

    let error = anyhow::Error::new(Code::Refused.because("no").hint("ask")).context("moving");
    let failure = Failure::of(&error);
    assert_eq!((failure.code, failure.explained()), (Code::Refused, "moving: no\nhint: ask".into()));
}
