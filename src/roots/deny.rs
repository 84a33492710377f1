//! Credentials and repository internals, which no scope and no consent opens up.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};

use crate::{paths, settings};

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

/// In the agent dir: pi's keys, and the settings and leases by which code could grant itself more.
const AGENT_FILES: [&str; 4] = ["auth.json", "models.json", settings::FILE_NAME, "pi-cwd"];

static BELOW_ROOT: LazyLock<GlobSet> = LazyLock::new(|| {
    let glob =
        |pattern| GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).case_insensitive(true).build();
    let globs = PATTERNS.iter().map(glob).collect::<Result<Vec<_>, _>>();
    globs.and_then(GlobSet::new).expect("the patterns are valid")
});

pub struct DenyList {
    agent_files: Vec<PathBuf>,
}

impl DenyList {
    pub fn new(agent_dir: &Path) -> Self {
        Self { agent_files: AGENT_FILES.iter().filter_map(|name| paths::real(&agent_dir.join(name)).ok()).collect() }
    }

    /// Letter case is ignored, as macOS and Windows ignore it.
    pub fn denies(&self, root: &Path, path: &Path) -> bool {
        let below_root = path.strip_prefix(root).unwrap_or(path);
        path.iter().any(|name| FOLDERS.iter().any(|folder| name.eq_ignore_ascii_case(folder)))
            || below_root.ancestors().any(|part| BELOW_ROOT.is_match(part))
            || self.agent_files.iter().any(|file| path.starts_with(file))
    }
}
