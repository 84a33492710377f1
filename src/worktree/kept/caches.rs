//! The files that a tool makes again. Names such as `build`, `dist`, `out` and `data` prove nothing.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::system::paths::{self, folder_of};
use crate::worktree::copy::VIRTUALENV_MARK;

const NAMES: [&str; 13] = [
    "node_modules",
    "__pycache__",
    ".DS_Store",
    "Thumbs.db",
    ".eslintcache",
    ".mypy_cache",
    ".next",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".turbo",
];
/// The mark of <https://bford.info/cachedir/>.
const TAG: &str = "CACHEDIR.TAG";
const SIGNATURE: &str = "Signature: 8a477f597d28d172789f06886806bc55";
/// The list of the files that one Python package has installed.
const PACKAGE_FILES: &str = "RECORD";
/// What every virtualenv has at its top, and among its programs, whatever their versions and endings.
const VIRTUALENV_FILES: [&str; 5] = [VIRTUALENV_MARK, TAG, ".gitignore", ".lock", "lib64"];
const VIRTUALENV_PROGRAMS: [&str; 6] = ["activate", "activate_this", "deactivate", "pydoc", "python", "pythonw"];

/// The files by which a cache is known.
pub const MARKS: [&str; 3] = [TAG, VIRTUALENV_MARK, PACKAGE_FILES];

pub fn has_cache_name(path: &Path) -> bool {
    path.file_name().and_then(OsStr::to_str).is_some_and(|name| NAMES.contains(&name))
}

/// People share one `node_modules` between checkouts so. The pattern `node_modules/` does not ignore the link.
pub fn is_link_to_cache(file: &Path) -> bool {
    has_cache_name(file) && file.is_symlink()
}

/// Which of `files` are caches. All paths start at `top`, and `ignored` has the folders with a cache's name too.
pub fn cache_files<'a>(top: &Path, files: &[&'a Path], ignored: &HashSet<PathBuf>) -> HashSet<&'a Path> {
    let named = |name: &'static str| files.iter().copied().filter(move |file| file.ends_with(name));
    let virtualenvs: HashSet<_> = named(VIRTUALENV_MARK).map(folder_of).collect();
    let is_tag = |file: &&Path| text_of(&top.join(file)).starts_with(SIGNATURE) && ignored.contains(*file);
    // A virtualenv may have the tag, and still hold the user's notes or sources.
    let tagged: HashSet<_> =
        named(TAG).filter(is_tag).map(folder_of).filter(|dir| !virtualenvs.contains(dir)).collect();
    let is_ignored_cache = |file: &Path| {
        let is_cache = |path: &Path| tagged.contains(path) || (has_cache_name(path) && ignored.contains(path));
        ignored.contains(file) && (file.ancestors().any(is_cache) || folder_of(file).ends_with("__pycache__"))
    };
    let is_in_virtualenv = |file: &Path| {
        let mut around = file.ancestors().filter(|dir| virtualenvs.contains(dir));
        around.any(|dir| file.strip_prefix(dir).is_ok_and(is_part_of_every_virtualenv))
    };
    let lists = named(PACKAGE_FILES).filter(|list| is_in_virtualenv(list));
    let installed: HashSet<_> = lists.flat_map(|list| installed_outside_packages(&top.join(list))).collect();
    let is_installed = |file: &Path| !installed.is_empty() && installed.contains(&top.join(file));
    files
        .iter()
        .copied()
        .filter(|file| is_ignored_cache(file) || is_in_virtualenv(file) || is_installed(file))
        .collect()
}

/// `path` starts at the virtualenv's top.
fn is_part_of_every_virtualenv(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap_or_default()).collect();
    match parts[..] {
        [name] => VIRTUALENV_FILES.contains(&name),
        ["lib" | "lib64", _, "site-packages", _, ..] | ["Lib", "site-packages", _, ..] => true,
        ["bin" | "Scripts", name] => {
            let stem = name.split('.').next().unwrap_or_default().trim_end_matches(char::is_numeric);
            VIRTUALENV_PROGRAMS.contains(&&*stem.to_lowercase())
        }
        _ => false,
    }
}

/// The programs and data of a package, which its list names by paths from `site-packages`.
fn installed_outside_packages(list: &Path) -> Vec<PathBuf> {
    let (text, packages) = (text_of(list), folder_of(folder_of(list)));
    let names = text.lines().filter_map(|line| line.split(',').next()).filter(|name| name.starts_with("../"));
    names.map(|name| paths::absolute(name, packages)).collect()
}

/// Reading a named pipe would never end.
fn text_of(file: &Path) -> String {
    file.is_file().then(|| std::fs::read_to_string(file).ok()).flatten().unwrap_or_default()
}
