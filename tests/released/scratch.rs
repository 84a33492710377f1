//! A session store in a temporary directory.

use std::fs;
use std::path::{Path, PathBuf};

use pi_cwd::session::Store;
use serde_json::json;
use tempfile::TempDir;

pub struct Scratch {
    pub store: Store,
    _temp: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(temp.path()).unwrap();
        // An empty session dir means the default one, whatever the environment says.
        let store = Store::locate(Some(&root.join("agent")), Some(Path::new("")), root).unwrap();
        Self { store, _temp: temp }
    }

    pub fn dir(&self, name: &str) -> PathBuf {
        let dir = self.store.launch_dir.join(name);
        fs::create_dir_all(&dir).unwrap();
        dir
    }

    /// Where pi keeps the session `id` when it works in `cwd`.
    pub fn file(&self, id: &str, cwd: &Path) -> PathBuf {
        self.store.default_folder(cwd).join(format!("2026-01-01T00-00-00-000Z_{id}.jsonl"))
    }

    pub fn session(&self, id: &str, cwd: &Path) -> PathBuf {
        let header =
            json!({"type": "session", "version": 3, "id": id, "timestamp": "2026-01-01T00:00:00Z", "cwd": cwd});
        let entry = json!({"type": "message", "id": "1", "message": {"role": "user", "content": "hello"}});
        let file = self.file(id, cwd);
        fs::create_dir_all(self.store.default_folder(cwd)).unwrap();
        fs::write(&file, format!("{header}\n{entry}\n")).unwrap();
        file
    }
}
