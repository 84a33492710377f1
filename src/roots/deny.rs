//! The deny-list: credentials, repository internals, and the code and settings that pi loads. No scope or consent
//! overrides it.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use crate::session::brand::Brand;
use crate::state::settings;
use crate::system::paths;

/// Denied wherever they stand in a path, even above the root.
const FOLDERS: [&str; 10] =
    [".git", ".hg", ".svn", ".jj", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store"];

/// Denied at any depth below the root, with all that is in them.
const PATTERNS: [&str; 8] = [
    ".env*",
    "{.netrc,_netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.vault-token}",
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx}",
    "credentials.{json,toml}",
    ".docker/config.json",
    ".config/gcloud",
    ".config/gh",
];

/// In a project's `.pi`, this may hold keys.
const PROJECT_SECRETS: &str = "mcp.json";

/// In a project's `.pi`, pi runs or obeys these once the project is trusted. They may be read, but not changed.
const PROJECT_READ_ONLY: &str = "{settings.json,extensions,npm,git,SYSTEM.md,APPEND_SYSTEM.md}";

/// In the agent dir: pi's keys, the logs that may quote them, and the settings by which code could grant itself more.
const AGENT_FILES: [&str; 13] = [
    "auth.json",
    "oauth.json",
    "oauth.json.migrated",
    "mcp-auth.json",
    "mcp.json",
    "mcp.log",
    "models.json",
    "models-store.json",
    "settings.json",
    "trust.json",
    "trust.json.lock",
    settings::FILE_NAME,
    "pi-cwd",
];

/// In the agent dir: the code that every pi runs, and the instructions that it obeys. They may be read, but not changed.
const AGENT_READ_ONLY: [&str; 15] = [
    "extensions",
    "tmp/extensions",
    "npm",
    "git",
    "bin",
    "tools",
    "skills",
    "prompts",
    // pi renames this to `prompts` at its start.
    "commands",
    "keybindings.json",
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
];

/// In the home directory: skills that pi loads for every project.
const HOME_READ_ONLY: &str = ".agents/skills";

fn at_any_depth(patterns: impl Iterator<Item = String>) -> GlobSet {
    let glob =
        |pattern| GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).case_insensitive(true).build();
    let globs = patterns.map(glob).collect::<Result<Vec<_>, _>>();
    globs.and_then(GlobSet::new).expect("the patterns are valid")
}

pub struct DenyList {
    agent_dir: PathBuf,
    /// `.pi`, and what a rebranded pi has in its place, as patterns.
    config_dirs: Vec<String>,
    secrets: GlobSet,
    read_only: GlobSet,
    files: Vec<PathBuf>,
}

impl DenyList {
    pub fn new(agent_dir: &Path) -> Self {
        let brand = Brand::from_environment();
        // In a shell, `--agent-dir ~/.tau/agent` may be all that tells us of the brand.
        let around_agent_dir = paths::folder_of(agent_dir).file_name().and_then(|name| name.to_str());
        let around_agent_dir = around_agent_dir.filter(|name| name.starts_with('.') && agent_dir.ends_with("agent"));
        let config_dirs: Vec<_> = [".pi", &brand.config_dir]
            .into_iter()
            .chain(around_agent_dir)
            .map(|dir| globset::escape(&dir.replace('\\', "/")))
            .collect();
        let in_projects = config_dirs.iter().map(|dir| format!("{dir}/{PROJECT_SECRETS}"));
        let secrets = at_any_depth(PATTERNS.map(str::to_owned).into_iter().chain(in_projects));
        let mut list = Self {
            agent_dir: agent_dir.to_owned(),
            config_dirs,
            secrets,
            read_only: GlobSet::empty(),
            files: Vec::new(),
        };
        list.add_files(AGENT_FILES.map(|name| agent_dir.join(name)));
        list.add_files(["pi", &brand.name].map(|name| agent_dir.join(format!("{name}-debug.log"))));
        list
    }

    /// Also denies what may be read but not changed.
    pub fn deny_changes(&mut self) {
        self.read_only = at_any_depth(self.config_dirs.iter().map(|dir| format!("{dir}/{PROJECT_READ_ONLY}")));
        self.add_files(AGENT_READ_ONLY.map(|name| self.agent_dir.join(name)));
        self.add_files(paths::home_dir().map(|home| home.join(HOME_READ_ONLY)));
    }

    /// Each under its real name, and under its own, which is the one that a link inside it is reached by.
    fn add_files(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        for file in files {
            self.files.extend(paths::real(&file));
            self.files.push(file);
        }
    }

    /// Letter case is ignored, as macOS and Windows ignore it.
    pub fn denies(&self, root: &Path, path: &Path) -> bool {
        let below_root = path.strip_prefix(root).unwrap_or(path);
        path.iter().any(|name| FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder)))
            || below_root.ancestors().any(|part| self.secrets.is_match(part))
            || path.ancestors().any(|part| self.read_only.is_match(part))
            || self.files.iter().any(|file| starts_with_in_any_case(path, file))
    }
}

fn starts_with_in_any_case(path: &Path, start: &Path) -> bool {
    let mut names = path.iter();
    start.iter().all(|own| names.next().is_some_and(|name| name.eq_ignore_ascii_case(own)))
}
