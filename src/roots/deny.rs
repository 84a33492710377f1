//! Credentials, repository internals and what grants pi's code a power, which no scope and no consent opens up.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use crate::product::config::settings;
use crate::product::system::paths;

/// Denied wherever they stand in a path, even above the root.
const FOLDERS: [&str; 10] =
    [".git", ".hg", ".svn", ".jj", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".password-store"];

/// Denied at any depth below the root, with all that is in them.
const PATTERNS: [&str; 9] = [
    ".env*",
    "{.netrc,_netrc,.npmrc,.pypirc,.pgpass,.htpasswd,.git-credentials,.vault-token}",
    "id_{rsa,dsa,ecdsa,ed25519}*",
    "*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx}",
    "credentials.{json,toml}",
    ".docker/config.json",
    ".config/gcloud",
    ".config/gh",
    ".pi/mcp.json",
];

/// In a project, pi runs or obeys these once the project is trusted. They may be read, but not changed.
const PROJECT_POWERS: [&str; 1] = [".pi/{settings.json,extensions,npm,git,SYSTEM.md,APPEND_SYSTEM.md}"];

/// In the agent dir: pi's keys, the logs that may quote them, and the settings by which code could grant itself more.
const AGENT_FILES: [&str; 14] = [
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
    "pi-debug.log",
    settings::FILE_NAME,
    "pi-cwd",
];

/// In the agent dir: the code that every pi runs, and the instructions that it obeys. They may be read, but not changed.
const AGENT_POWERS: [&str; 13] = [
    "extensions",
    "npm",
    "git",
    "bin",
    "tools",
    "skills",
    "prompts",
    "keybindings.json",
    "SYSTEM.md",
    "APPEND_SYSTEM.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
];

static SECRETS: LazyLock<GlobSet> = LazyLock::new(|| at_any_depth(&PATTERNS));
static POWERS: LazyLock<GlobSet> = LazyLock::new(|| at_any_depth(&PROJECT_POWERS));

fn at_any_depth(patterns: &[&str]) -> GlobSet {
    let glob =
        |pattern| GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).case_insensitive(true).build();
    let globs = patterns.iter().map(glob).collect::<Result<Vec<_>, _>>();
    globs.and_then(GlobSet::new).expect("the patterns are valid")
}

pub(super) struct DenyList {
    agent_dir: PathBuf,
    agent_files: Vec<PathBuf>,
    is_for_changes: bool,
}

impl DenyList {
    pub(super) fn new(agent_dir: &Path) -> Self {
        let mut list = Self { agent_dir: agent_dir.to_owned(), agent_files: Vec::new(), is_for_changes: false };
        list.add_agent_files(&AGENT_FILES);
        list
    }

    /// Also denies what may be read but not changed.
    pub(super) fn deny_changes(&mut self) {
        self.is_for_changes = true;
        self.add_agent_files(&AGENT_POWERS);
    }

    fn add_agent_files(&mut self, names: &[&str]) {
        self.agent_files.extend(names.iter().filter_map(|name| paths::real(&self.agent_dir.join(name)).ok()));
    }

    /// Letter case is ignored, as macOS and Windows ignore it.
    pub(super) fn denies(&self, root: &Path, path: &Path) -> bool {
        let below_root = path.strip_prefix(root).unwrap_or(path);
        path.iter().any(|name| FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder)))
            || below_root.ancestors().any(|part| SECRETS.is_match(part))
            || (self.is_for_changes && path.ancestors().any(|part| POWERS.is_match(part)))
            || self.agent_files.iter().any(|file| starts_with_in_any_case(path, file))
    }
}

fn starts_with_in_any_case(path: &Path, start: &Path) -> bool {
    let mut names = path.iter();
    start.iter().all(|own| names.next().is_some_and(|name| name.eq_ignore_ascii_case(own)))
}
