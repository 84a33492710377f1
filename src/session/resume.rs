//! The command that starts pi on a session, both as a line to print and as a process to run.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::brand::{Brand, PACKAGE_DIR_VAR};
use super::store::{Store, as_pi_reads, is_session_name};
use crate::system::own_command::PI_CWD;
use crate::system::paths::{absolute, folder_of, home_dir, same_file};
use crate::system::program;
use crate::system::text::{quote, quote_for_pi_on_windows};

pub struct PiCommand<'a> {
    pub store: &'a Store,
    pub cwd: &'a Path,
    /// The session's file or, except on Windows, its id.
    pub session: &'a OsStr,
    /// The user's own arguments for pi.
    pub more: &'a [OsString],
}

impl Store {
    /// The command that resumes the session in `file`.
    pub fn resume_command(&self, cwd: &Path, file: &Path, id: &str) -> String {
        let id_if_in = |folder: &Path| {
            let is_listed = (folder == folder_of(file) || same_file(folder, folder_of(file))) && is_session_name(file);
            if is_listed && !cfg!(windows) { id.as_ref() } else { file.as_os_str() }
        };
        // `cd DIR && pi` would leave pi with the variables of the shell's project. From a shell we find no rebranded pi.
        if has_project_environments() && self.brand.name == Brand::from_environment().name {
            return format!("{PI_CWD} resume {} --", quote(id_if_in(&self.default_folder(cwd))));
        }
        PiCommand { store: self, cwd, session: id_if_in(&self.session_dir_for(cwd).dir), more: &[] }.to_string()
    }
}

/// Whether this user's shell may have variables that belong to one project.
fn has_project_environments() -> bool {
    const MARKERS: [&str; 8] = [
        "DIRENV_DIFF",
        "__MISE_DIFF",
        "MISE_SHELL",
        "VIRTUAL_ENV",
        "CONDA_PREFIX",
        "GIT_DIR",
        "GIT_WORK_TREE",
        "PYTHONPATH",
    ];
    let data = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).or_else(|| Some(home_dir()?.join(".local/share")));
    MARKERS.iter().any(|name| std::env::var_os(name).is_some())
        || data.is_some_and(|data| ["direnv/allow", "mise"].iter().any(|folder| data.join(folder).is_dir()))
}

impl PiCommand<'_> {
    /// `pi` is the file of pi's program.
    pub fn process(&self, pi: &Path) -> Command {
        let mut command = program::command(pi);
        command.current_dir(self.cwd).envs(self.agent_dir_variable()).args(self.arguments());
        if cfg!(unix) {
            command.env("PWD", self.cwd);
        }
        // A relative one would mean something else in the session's directory.
        if let Some(package) = std::env::var_os(PACKAGE_DIR_VAR).filter(|dir| !dir.is_empty()) {
            command.env(PACKAGE_DIR_VAR, absolute(as_pi_reads(package.as_ref()), &self.store.launch_dir));
        }
        command
    }

    /// Every pi reads the variable, while --agent-dir exists only from 1.7.0.
    fn agent_dir_variable(&self) -> Option<(String, &Path)> {
        self.store.must_name_agent_dir.then(|| (self.store.brand.agent_dir_variable(), &*self.store.agent_dir))
    }

    fn arguments(&self) -> impl Iterator<Item = &OsStr> {
        let session_dir = self.store.session_flag.iter().flat_map(|dir| ["--session-dir".as_ref(), dir.as_os_str()]);
        session_dir.chain(["--session".as_ref(), self.session]).chain(self.more.iter().map(OsString::as_os_str))
    }

    fn write_for_unix(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cd {} && ", quote(self.cwd))?;
        if let Some((name, dir)) = self.agent_dir_variable() {
            write!(f, "{name}={} ", quote(dir))?;
        }
        f.write_str(&quote(&self.store.brand.name))?;
        self.arguments().try_for_each(|word| write!(f, " {}", quote(word)))
    }

    /// PowerShell 5.1, cmd and Git Bash share no way to join two commands or to set a variable. No `cd` is
    /// needed, because pi opens a session that is given by its file in the directory that its header names.
    fn write_for_windows(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flags = [
            ("--agent-dir", self.agent_dir_variable().map(|(_, dir)| dir.to_owned())),
            ("--session-dir", self.store.session_flag.as_ref().map(|dir| absolute(as_pi_reads(dir), self.cwd))),
            ("--session", Some(self.session.into())),
        ];
        f.write_str(&quote(&self.store.brand.name))?;
        for (flag, path) in flags.into_iter().filter_map(|(flag, path)| Some((flag, path?))) {
            write!(f, " {flag} {}", quote_for_pi_on_windows(&path.to_string_lossy()))?;
        }
        self.more.iter().try_for_each(|word| write!(f, " {}", quote(word)))
    }
}

/// The line that a user can paste into their shell.
impl fmt::Display for PiCommand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if cfg!(windows) { self.write_for_windows(f) } else { self.write_for_unix(f) }
    }
}
