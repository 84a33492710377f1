//! Running git. A command runs no hook and reaches no other machine unless it asks to, and in a stranger's checkout it
//! runs no program that could be the stranger's own.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{answers, programs};
use crate::system::error::Code;
use crate::system::paths;
use crate::system::program::{self, Finished};

/// For a question that only makes a suggestion or a notice better.
pub const QUICK: Duration = Duration::from_secs(2);
/// For a question about settings or refs, whose answer is needed.
pub const QUERY: Duration = Duration::from_secs(20);
/// For work that the user asked for. Checking out a large repository takes minutes, and Esc stops it.
pub const SLOW: Duration = Duration::from_secs(600);

/// With these, no setting of the user's changes what a command finds or touches.
const FIXED_SETTINGS: [&str; 4] =
    ["core.ignoreStat=false", "core.safecrlf=false", "submodule.recurse=false", "status.showUntrackedFiles=normal"];
const PATHSPEC_VARIABLES: [&str; 4] =
    ["GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];
const REPOSITORY_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// These start no filter, driver or hook, so it does not matter whose code the checkout holds.
const START_NO_PROGRAM: [&str; 9] =
    ["check-ref-format", "config", "for-each-ref", "log", "ls-files", "merge-base", "remote", "rev-list", "rev-parse"];

/// Tells whether a directory lies in a checkout of a stranger's code.
type StrangerTest = fn(&Path) -> Result<bool>;

static IS_USER_PRESENT: AtomicBool = AtomicBool::new(false);
static IS_STRANGERS: OnceLock<StrangerTest> = OnceLock::new();

/// Sets how a pull request's checkout is recognized, which a higher layer knows. Call it before any command runs.
/// The test may use only the commands in [`START_NO_PROGRAM`].
pub fn tell_strangers_by(test: StrangerTest) {
    IS_STRANGERS.get_or_init(|| test);
}

/// git has no terminal to ask for a password on. It may open a window for that only if somebody is there to see it.
pub fn set_user_present(is_present: bool) {
    IS_USER_PRESENT.store(is_present, Relaxed);
}

/// Whether a command may reach a remote, and run the user's hooks.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    None,
    Network,
    NetworkAndHooks,
}

#[must_use]
pub struct GitCommand {
    dir: PathBuf,
    args: Vec<OsString>,
    variables: Vec<(String, OsString)>,
    input: Option<Vec<u8>>,
    deadline: Duration,
    access: Access,
    is_for_pull_request: bool,
}

pub fn git(dir: &Path, args: &[&str]) -> GitCommand {
    GitCommand {
        dir: dir.to_owned(),
        args: args.iter().map(OsString::from).collect(),
        is_for_pull_request: false,
        variables: Vec::new(),
        input: None,
        deadline: SLOW,
        access: Access::None,
    }
}

/// Where git is run: in a directory, from which it finds the repository, or with a git folder that we name.
pub trait RunsGit: Copy {
    fn git(self, args: &[&str]) -> GitCommand;
}

impl<P: AsRef<Path> + ?Sized> RunsGit for &P {
    fn git(self, args: &[&str]) -> GitCommand {
        git(self.as_ref(), args)
    }
}

/// Has git take `dir`, such as a draft, for the working tree of `git_dir`.
#[derive(Clone, Copy)]
pub struct WorkTree<'a> {
    pub git_dir: &'a Path,
    pub dir: &'a Path,
}

impl RunsGit for WorkTree<'_> {
    fn git(self, args: &[&str]) -> GitCommand {
        git(self.dir, args).env("GIT_DIR", self.git_dir).env("GIT_WORK_TREE", self.dir)
    }
}

impl GitCommand {
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// `setting` is `NAME=VALUE`, and holds for this command only.
    pub fn setting(mut self, setting: &str) -> Self {
        self.args.splice(..0, ["-c", setting].map(OsString::from));
        self
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    pub fn timeout(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Lets it reach a remote, as a checkout in a partial clone has to.
    pub fn online(self) -> Self {
        Self { access: Access::Network, ..self }
    }

    /// Runs it as the user's own git would: online, and with their hooks unless it is for a pull request.
    pub fn with_hooks(self) -> Self {
        Self { access: Access::NetworkAndHooks, ..self }
    }

    /// For a command that handles a pull request's code from outside its checkout, or before that has its mark.
    pub fn for_pull_request(self, is_one: bool) -> Self {
        Self { is_for_pull_request: self.is_for_pull_request || is_one, ..self }
    }

    /// Gives git its standard input. Each record is a prefix and a path, and gets a zero byte after it.
    pub fn reading<'a>(self, records: impl IntoIterator<Item = (impl AsRef<str>, &'a Path)>) -> Self {
        let mut input = Vec::new();
        for (prefix, path) in records {
            input.extend([prefix.as_ref().as_bytes(), path.as_os_str().as_encoded_bytes(), b"\0"].concat());
        }
        Self { input: Some(input), ..self }
    }

    /// If git fails, the error is what it has printed.
    pub fn run(self) -> Result<()> {
        self.write_to(&mut std::io::sink())
    }

    /// The standard output. If git fails, the error is what it has printed.
    pub fn text(self) -> Result<String> {
        let finished = program::run(&mut self.command()?, self.deadline).context("cannot run git")?;
        ensure_success(&finished)?;
        Ok(finished.stdout)
    }

    /// [`Self::text`], asked once for each of the user's commands, or until a file that it `depends_on` changes.
    pub fn cached(self, depends_on: &[PathBuf]) -> Result<String> {
        answers::once(format!("{:?}", (&self.dir, &self.args, &self.variables)), depends_on, || self.text())
    }

    /// For a command that answers by its exit status.
    pub fn succeeds(self) -> Result<bool> {
        Ok(self.stream(|_| Ok(()))?.succeeded)
    }

    /// The one line that git prints. `None` if it fails.
    pub fn line(self) -> Result<Option<String>> {
        let mut printed = Vec::new();
        let finished = self.stream(|chunk| Ok(printed.write_all(chunk)?))?;
        Ok(finished.succeeded.then(|| String::from_utf8_lossy(&printed).trim_end().to_owned()))
    }

    pub fn write_to(self, output: &mut impl Write) -> Result<()> {
        ensure_success(&self.stream(|chunk| Ok(output.write_all(chunk)?))?)
    }

    /// Calls `take` for each record of the output, which git ends with a zero byte.
    pub fn each(self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        ensure_success(&self.each_ignoring_status(take)?)
    }

    pub fn each_ignoring_status(self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<Finished<()>> {
        let mut record = Vec::new();
        self.stream(|chunk| {
            for piece in chunk.split_inclusive(|&byte| byte == 0) {
                record.extend_from_slice(piece);
                if let Some(whole) = record.strip_suffix(b"\0") {
                    take(whole)?;
                    record.clear();
                }
            }
            Ok(())
        })
    }

    fn stream(self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<Finished<()>> {
        let mut input = Stdio::null();
        if let Some(bytes) = &self.input {
            let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
            file.write_all(bytes)?;
            file.rewind()?;
            input = file.into();
        }
        program::stream_from(input, &mut self.command()?, self.deadline, take)
    }

    fn command(&self) -> Result<Command> {
        let starts_none = self.args.first().is_some_and(|first| START_NO_PROGRAM.iter().any(|name| first == name))
            || self.args == ["branch", "--show-current"];
        let is_strangers = self.is_for_pull_request
            || (!starts_none && IS_STRANGERS.get().map_or(Ok(false), |test| test(&self.dir))?);
        let mut git = self.without_arguments();
        if starts_none || is_strangers {
            // git or git-lfs may be one of mise's shims, which load the `mise.toml` of where they run.
            let roots = self
                .dir
                .ancestors()
                .filter(|dir| dir.join(".git").exists() && Some(*dir) != paths::home_dir().as_deref());
            git.env("MISE_IGNORED_CONFIG_PATHS", std::env::join_paths(roots).unwrap_or_default());
        }
        if self.access != Access::NetworkAndHooks || is_strangers {
            git.args(FIXED_SETTINGS.iter().flat_map(|setting| ["-c", setting])).env("GIT_FLUSH", "0");
            for variable in PATHSPEC_VARIABLES {
                git.env_remove(variable);
            }
            programs::turn_off_hooks(&mut git)?;
        }
        if is_strangers && !starts_none {
            let list = Self { variables: self.variables.clone(), ..self::git(&self.dir, &["config", "--list", "-z"]) };
            programs::turn_off_all_in(&list.cached(&[])?, &mut git);
        }
        if self.access == Access::None {
            git.env("GIT_ALLOW_PROTOCOL", "file");
        }
        git.args(&self.args);
        Ok(git)
    }

    fn without_arguments(&self) -> Command {
        let mut git = program::command("git");
        git.current_dir(&self.dir).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0");
        for variable in REPOSITORY_VARIABLES {
            git.env_remove(variable);
        }
        if !IS_USER_PRESENT.load(Relaxed) {
            git.envs([("GIT_ASKPASS", ""), ("SSH_ASKPASS", "false"), ("GCM_INTERACTIVE", "never")]);
        }
        // On Windows, ssh would ask on a console that is hidden.
        if !IS_USER_PRESENT.load(Relaxed) || cfg!(windows) {
            git.env("SSH_ASKPASS_REQUIRE", "force");
        }
        // `--git-dir` would do as well, but it also turns off git's check of who owns the repository.
        if self.dir.join("HEAD").is_file() {
            git.args(["-c", "safe.bareRepository=all"]);
        }
        git.envs(self.variables.iter().cloned());
        git
    }
}

pub fn ensure_success<T>(finished: &Finished<T>) -> Result<()> {
    if !finished.succeeded {
        bail!(Code::Refused.because(format!("git: {}", finished.stderr.trim())));
    }
    Ok(())
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The `N` words at the start of a record, and the path after them.
pub fn fields<const N: usize>(record: &[u8]) -> Result<([&str; N], PathBuf)> {
    let mut parts = record.splitn(N + 1, |byte| matches!(byte, b' ' | b'\t'));
    let words = std::array::from_fn(|_| parts.next().and_then(|word| str::from_utf8(word).ok()).unwrap_or_default());
    Ok((words, path_of(parts.next().context("git printed something that pi-cwd cannot read")?)))
}
