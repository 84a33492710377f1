//! The files from which pi-mcp-adapter starts MCP servers. It does not ask pi whether the project is trusted.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::git::command::{git, path_of};
use crate::session::Store;
use crate::session::store::pi_settings;

/// It reads the last two, and those of the folders above, if its own settings say so.
const FILES: [&str; 3] = [".mcp.json", ".vscode/mcp.json", "opencode.json"];

/// Those that apply to a session in `dir`, which lies in the checkout at `root`.
pub fn files(store: &Store, root: &Path, dir: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in dir.ancestors().take_while(|folder| folder.starts_with(root)) {
        let config = folder.join(&store.brand.config_dir);
        let named = FILES.iter().map(|name| folder.join(name)).chain([config.join("mcp.json")]);
        found.extend(named.filter(|file| file.exists()));
        // A package can bring servers.
        let has_packages = |file: &PathBuf| pi_settings(file).is_some_and(|settings| settings["packages"].is_array());
        found.extend(Some(config.join("settings.json")).filter(has_packages));
    }
    found
}

/// Those that an update from one commit to another may bring, in any directory. A link may stand for their folder.
pub fn files_changed_between(store: &Store, root: &Path, from: &str, to: &str) -> Result<Vec<PathBuf>> {
    let config = Path::new(&store.brand.config_dir);
    let mut names = vec![config.join("mcp.json"), config.join("settings.json"), config.into(), ".vscode".into()];
    names.extend(FILES.map(PathBuf::from));
    let mut found = Vec::new();
    git(root, &["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", from, to]).each(|path| {
        let in_any_case = path_of(&path.to_ascii_lowercase());
        found.extend(names.iter().any(|name| in_any_case.ends_with(name)).then(|| root.join(path_of(path))));
        Ok(())
    })?;
    Ok(found)
}
