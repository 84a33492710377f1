//! Where pi keeps sessions, worked out as pi does it.

use std::collections::HashSet;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use super::brand::Brand;
use crate::state;
use crate::system::error::Code;
use crate::system::notice::Notice;
use crate::system::paths::{self, absolute, expand_home, folder_of, same_file};
use crate::system::text::{quote, show};
use crate::system::{own_command, owner, presence, whole_file};

#[derive(Clone, Debug)]
pub struct Store {
    pub agent_dir: PathBuf,
    /// The directory that the command, or pi, was started in.
    pub launch_dir: PathBuf,
    /// From the flag or the environment. A relative one is resolved against each project.
    forced_dir: Option<PathBuf>,
    user_dir: Option<PathBuf>,

    pub brand: Brand,
    /// A pi started from the same shell would not find the agent dir by itself.
    pub must_name_agent_dir: bool,
    pub session_flag: Option<PathBuf>,
}

/// The folder in which pi, started in some directory, looks for sessions.
#[derive(Clone, Debug)]
pub struct SessionDir {
    pub dir: PathBuf,
    /// The project's own settings chose it, so it may lie inside the repository.
    pub chosen_by_project: bool,
    /// It is given relative to the project, so it travels when the project is renamed.
    pub relative: Option<PathBuf>,
}

impl Store {
    pub fn locate(agent_flag: Option<&Path>, session_flag: Option<&Path>, launch_dir: PathBuf) -> Result<Self> {
        Self::locate_for(Brand::from_environment(), agent_flag, session_flag, launch_dir)
    }

    pub fn locate_for(
        brand: Brand,
        agent_flag: Option<&Path>,
        session_flag: Option<&Path>,
        launch_dir: PathBuf,
    ) -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let default_dir = paths::home_dir().map(|home| brand.agent_dir_in(&home));
        let Some(given) = agent_flag.map(Path::to_owned).or(variable(brand.agent_dir_variable())).or(default_dir)
        else {
            bail!(Code::NotFound.because("there is no home directory").hint("pass --agent-dir"));
        };
        let agent_dir = absolute(as_pi_reads(&given), &launch_dir);
        paths::real(&agent_dir)?;
        whole_file::ensure_text_fits(&agent_dir.join("settings.json"))?;
        // A relative variable would mean something else after a `cd`.
        let must_name_agent_dir = agent_flag.is_some() || as_pi_reads(&given).is_relative();
        let forced_dir = session_flag.map(Path::to_owned).or(variable(brand.session_dir_variable()));
        let (user_dir, session_flag) =
            (session_dir_setting(&agent_dir.join("settings.json")), session_flag.map(Path::to_owned));
        Ok(Self { agent_dir, launch_dir, forced_dir, user_dir, brand, must_name_agent_dir, session_flag })
    }

    /// The same store in the agent dir that pi itself names.
    pub fn with_agent_dir(self, agent_dir: &Path) -> Self {
        let agent_dir = absolute(agent_dir, &self.launch_dir);
        let must_name_agent_dir = self.must_name_agent_dir || agent_dir != self.agent_dir;
        Self { user_dir: session_dir_setting(&agent_dir.join("settings.json")), agent_dir, must_name_agent_dir, ..self }
    }

    /// Makes this the store of the whole process: its owner gets the files that we create, and hints name it.
    pub fn set_for_process(&self) {
        let mut flags =
            Vec::from_iter(self.must_name_agent_dir.then(|| format!("--agent-dir {}", quote(&self.agent_dir))));
        flags.extend(self.session_flag.as_ref().map(|dir| format!("--session-dir {}", quote(dir))));
        own_command::set_store(&self.agent_dir, &flags.join(" "));
        owner::set_store_owner(&self.agent_dir);
    }

    /// Our journal and leases.
    pub fn state_dir(&self) -> PathBuf {
        state::folder::path(&self.agent_dir)
    }

    pub fn sessions_dir(&self) -> PathBuf {
        self.agent_dir.join("sessions")
    }

    pub fn default_folder(&self, cwd: &Path) -> PathBuf {
        self.sessions_dir().join(folder_name(&cwd.to_string_lossy()))
    }

    pub fn is_default_folder(&self, folder: &Path) -> bool {
        let (holder, sessions) = (folder_of(folder), self.sessions_dir());
        let is_encoded = folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"--"));
        is_encoded && (holder == sessions || same_file(holder, &sessions))
    }

    pub fn project_settings(&self, cwd: &Path) -> PathBuf {
        cwd.join(&self.brand.config_dir).join("settings.json")
    }

    /// Warns of settings that are meant to place the sessions of `cwd`, and that pi ignores because it cannot parse them.
    pub fn ignored_settings(&self, cwd: &Path) -> Vec<Notice> {
        let warning = |file: PathBuf| {
            whole_file::text(&file).ok()??.find("sessionDir")?;
            let cause = serde_json::from_str::<Value>(&whole_file::text_as_pi_reads(&file).ok()??).err()?;
            let text = format!("pi cannot read {}, so its sessionDir does not count: {cause}", show(&file));
            Some(Notice::warning(text).hint("save it as plain JSON in UTF-8, with no comment or trailing comma"))
        };
        [self.agent_dir.join("settings.json"), self.project_settings(cwd)].into_iter().filter_map(warning).collect()
    }

    /// Where a pi in `cwd` keeps sessions: by the flag, the environment, the project's settings, the user's, or the
    /// default.
    pub fn session_dir_for(&self, cwd: &Path) -> SessionDir {
        let project_dir =
            if self.forced_dir.is_none() { session_dir_setting(&self.project_settings(cwd)) } else { None };
        let custom = self.forced_dir.as_ref().or(project_dir.as_ref()).or(self.user_dir.as_ref());
        match custom.filter(|dir| !dir.as_os_str().is_empty()).map(|dir| as_pi_reads(dir)) {
            Some(dir) => SessionDir {
                dir: absolute(&dir, cwd),
                chosen_by_project: project_dir.is_some(),
                relative: dir.is_relative().then(|| path_clean::clean(dir)),
            },
            None => SessionDir { dir: self.default_folder(cwd), chosen_by_project: false, relative: None },
        }
    }

    /// Where `file` belongs once its session works in `target`. One that the user placed stays put.
    /// `projects` are the directories whose settings may have put it where it is.
    pub fn place_for<'a>(
        &'a self,
        file: &Path,
        target: &'a Path,
        projects: impl IntoIterator<Item = &'a Path>,
    ) -> PathBuf {
        match file.file_name().filter(|_| self.is_managed(file, projects.into_iter().chain([target]))) {
            Some(name) => self.session_dir_for(target).dir.join(name),
            None => file.to_owned(),
        }
    }

    /// Whether pi chose the place of `file`, for one of `projects` or by default. If not, the user put it there.
    fn is_managed<'a>(&'a self, file: &Path, projects: impl IntoIterator<Item = &'a Path>) -> bool {
        let folder = folder_of(file);
        let is_session_dir_of = |project: &Path| paths::same_dir(&self.session_dir_for(project).dir, folder);
        // A relative session dir travels with its project, so the file may lie in a project that its header does not name.
        let moved_with_project = || {
            let holds_it =
                |project: &Path| self.session_dir_for(project).relative.is_some() && is_session_dir_of(project);
            is_named_by_pi(file) && folder.ancestors().any(holds_it)
        };
        self.is_default_folder(folder)
            || projects.into_iter().chain([&*self.launch_dir]).any(is_session_dir_of)
            || moved_with_project()
    }

    /// Every folder known to hold sessions, each once: the default ones, the custom one, and `more`.
    pub fn folders(&self, more: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
        // pi leaves a folder for each directory that it has run in, so there may be thousands. Only links are resolved.
        let is_plain = |entry: &DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        let (plain, others): (Vec<_>, Vec<_>) = paths::entries(&self.sessions_dir()).partition(is_plain);
        let real_holder = dunce::canonicalize(self.sessions_dir()).unwrap_or_default();
        let mut seen: HashSet<_> = plain.iter().map(|entry| real_holder.join(entry.file_name())).collect();
        let sorted = |entries: Vec<DirEntry>| {
            let mut folders: Vec<_> = entries.iter().map(DirEntry::path).collect();
            folders.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            folders.into_iter()
        };
        // One that cannot be looked at stays, so that whoever reads it can say so.
        let is_new = |folder: &PathBuf| match dunce::canonicalize(folder) {
            Ok(real) => seen.insert(real),
            Err(_) => !presence::is_gone(folder) && seen.insert(folder.clone()),
        };
        sorted(plain).chain(sorted(others).chain(self.custom_folders()).chain(more).filter(is_new)).collect()
    }

    /// The session dir in use where we run, and the one in the user's settings.
    fn custom_folders(&self) -> impl Iterator<Item = PathBuf> {
        let users = self.user_dir.iter().map(|dir| absolute(as_pi_reads(dir), &self.launch_dir));
        [self.session_dir_for(&self.launch_dir).dir].into_iter().chain(users)
    }
}

/// pi's name for a directory's folder. It is lossy: `my-app` and `my/app` get the same one.
pub fn folder_name(cwd: &str) -> String {
    format!("--{}--", cwd.strip_prefix(['/', '\\']).unwrap_or(cwd).replace(['/', '\\', ':'], "-"))
}

/// One of pi's own settings files. One that pi cannot parse, pi ignores.
pub fn pi_settings(file: &Path) -> Option<Value> {
    serde_json::from_str(&whole_file::text_as_pi_reads(file).ok()??).ok()
}

/// Every string in one of those files, at any depth.
pub fn texts_in(settings: &Value) -> Vec<&str> {
    match settings {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        _ => Vec::new(),
    }
}

/// A directory in pi's flags or settings may start with `~`, be a `file://` URL, or be written as in Git Bash.
pub fn as_pi_reads(dir: &Path) -> PathBuf {
    let url = dir.to_str().and_then(|text| text.strip_prefix("file://"));
    url.and_then(|url| paths::from_url(url, cfg!(windows)).ok())
        .map_or_else(|| expand_home(&paths::native(dir)), PathBuf::from)
}

fn session_dir_setting(file: &Path) -> Option<PathBuf> {
    Some(pi_settings(file)?.get("sessionDir")?.as_str()?.into())
}

/// pi's names are `<timestamp>_<id>.jsonl`.
fn is_named_by_pi(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(|c: char| c.is_ascii_digit()) && name.contains('_')
}

pub fn is_session_name(path: &Path) -> bool {
    path.to_str().is_some_and(|text| text.ends_with(".jsonl"))
}

/// The files in `folder` that pi would try to read as sessions, oldest name first.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    try_files_in(folder).unwrap_or_default()
}

/// [`files_in`] for a caller that must not take an unreadable folder for an empty one.
pub fn try_files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = paths::try_entries(folder)?;
    files.retain(|path| is_session_name(path));
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    #[ignore = "needs pi and Node, which `make test` fetches"]
    fn the_folder_encoding_is_pis_own() {
        use std::io::Write;
        use std::process::{Command, Stdio};

        use proptest::strategy::{Strategy, ValueTree};
        use proptest::test_runner::{Config, RngSeed, TestRunner};
        use serde_json::json;

        let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() });
        let dirs: Vec<String> = (0..500)
            .map(|_| r"(/[-:\\ a-cÉ中😀~%_][-:\\. a-cÉ中😀]{0,6}){1,5}|/".new_tree(&mut runner).unwrap().current())
            .collect();
        let script = r#"
        import { SessionManager } from "@earendil-works/pi-coding-agent";
        import { json } from "node:stream/consumers";
        const dirs = await json(process.stdin);
        console.log(JSON.stringify(dirs.map((dir) => SessionManager.create(dir).getSessionDir().split("/").at(-1))));"#;
        let temp = tempfile::tempdir().unwrap();
        let mut node = Command::new("node");
        node.args(["--input-type=module", "-e", script])
            .env("HOME", temp.path())
            .env("PI_CODING_AGENT_DIR", temp.path());
        let node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        node.stdin.as_ref().unwrap().write_all(json!(dirs).to_string().as_bytes()).unwrap();
        let pis: Vec<String> =
            serde_json::from_slice(&node.wait_with_output().unwrap().stdout).expect("`make test` installs pi and Node");
        assert_eq!(dirs.iter().map(|dir| folder_name(dir)).collect::<Vec<_>>(), pis);
    }

    #[test]
    fn settings_that_pi_ignores_are_named_and_ones_past_the_limit_refused() {
        let temp = tempfile::tempdir().unwrap();
        let file = temp.path().join("settings.json");
        let locate = || Store::locate(Some(temp.path()), None, temp.path().into());
        let utf16 = "\u{feff}{\"sessionDir\": \"kept\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (saved, is_ignored) in [
            ("\u{feff}{\"sessionDir\": \"kept\"}".into(), false),
            (br#"{"sessionDir": "kept",}"#.to_vec(), true),
            (utf16, true),
        ] {
            std::fs::write(&file, saved).unwrap();
            let store = locate().unwrap();
            assert_eq!(store.session_dir_for(temp.path()).relative.is_none(), is_ignored);
            assert_eq!(store.ignored_settings(temp.path()).len(), usize::from(is_ignored));
        }
        std::fs::File::create(&file).unwrap().set_len(17 << 20).unwrap();
        assert!(locate().unwrap_err().to_string().ends_with("is larger than the limit of 16 MiB"));
    }

    #[test]
    fn windows_paths() {
        assert_eq!(folder_name(r"C:\Users\u"), "--C--Users-u--");
        assert_eq!(folder_name(r"\\server\share"), "---server-share--");
    }
}
