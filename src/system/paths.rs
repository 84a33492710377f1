//! Resolving and comparing paths, including those that another system wrote. Nothing here writes.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};
use path_clean::PathClean;
use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use super::error::Code;
use super::text::show;

/// Linux gives up on a chain of symbolic links at this length too.
const MAX_LINKS: usize = 40;

#[cfg(unix)]
pub fn home_dir() -> Option<PathBuf> {
    dirs::home_dir()
}

/// Node, and so pi, takes `USERPROFILE` first, which `dirs` ignores.
#[cfg(not(unix))]
pub fn home_dir() -> Option<PathBuf> {
    std::env::home_dir()
}

pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest).clean(),
        _ => path.to_owned(),
    }
}

/// Resolves `.` and `..` in the text, as `cd` and pi do.
pub fn absolute(path: impl AsRef<Path>, base: &Path) -> PathBuf {
    base.join(native(path.as_ref())).clean()
}

/// On Windows, a path as Git Bash writes it becomes the system's own. Any other stays as it is.
pub fn native(path: &Path) -> PathBuf {
    path.to_str().filter(|_| cfg!(windows)).and_then(from_git_bash).map_or_else(|| path.to_owned(), PathBuf::from)
}

/// What Node's `process.cwd()` says after a `cd` to the absolute `path`, and so what pi names its folder after.
/// Unix resolves links for that. Windows keeps mapped drives, `subst` and junctions.
pub fn as_cwd(path: &Path) -> Result<PathBuf> {
    let real = real(path)?;
    if !cfg!(windows) {
        return Ok(real);
    }
    let given = without_verbatim_prefix(&std::path::absolute(path)?.clean().to_string_lossy());
    // The real path has the upper and lower case that is on the disk.
    Ok(if is_spelled_alike(&given, &real) { real } else { given.into() })
}

/// What Node's `realpathSync` says of the absolute `path`, and so the key by which pi saves trust.
/// On Windows it resolves links and junctions, but keeps a drive's letter and a short name such as `PROGRA~1`.
pub fn as_trust_key(path: &Path) -> Result<PathBuf> {
    let real = real_on_drive(path)?;
    if !cfg!(windows) {
        return Ok(real);
    }
    let key = without_verbatim_prefix(&without_links(&path.clean(), &mut 0).to_string_lossy());
    Ok(if is_spelled_alike(&key, &real) { real } else { key.into() })
}

/// Replaces each link in `path` by what it says, and leaves every other name as it is spelled.
fn without_links(path: &Path, links: &mut usize) -> PathBuf {
    let mut plain = PathBuf::new();
    for name in path.components() {
        plain.push(name);
        if let Some(link) = destination_of_link(&plain).filter(|_| *links < MAX_LINKS) {
            *links += 1;
            plain = without_links(&link.clean(), links);
        }
    }
    plain
}

fn destination_of_link(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.join(path.read_link().ok()?))
}

/// [`real`], except that a mapped or `subst` drive keeps its letter.
pub fn real_on_drive(path: &Path) -> Result<PathBuf> {
    Ok(on_drive_of(&real(path)?, path))
}

/// The real path `resolved` by way of the drive that `given` names, if it lies on that drive.
pub fn on_drive_of(resolved: &Path, given: &Path) -> PathBuf {
    let by_drive = || {
        let drive = given.ancestors().last().filter(|_| cfg!(windows))?;
        let rest = resolved.strip_prefix(real(drive).ok()?).ok()?;
        Some(as_cwd(drive).ok()?.join(rest).clean())
    };
    by_drive().unwrap_or_else(|| resolved.to_owned())
}

/// For a library that hands paths to Windows as they are, where 260 characters are the limit without `\\?\`.
pub fn without_length_limit(path: &Path) -> std::io::Result<PathBuf> {
    if !cfg!(windows) {
        return Ok(path.to_owned());
    }
    let path = std::path::absolute(if path.as_os_str().is_empty() { Path::new(".") } else { path })?;
    Ok(path.to_str().map(with_verbatim_prefix).map_or(path, PathBuf::from))
}

/// The symlink-free form of an absolute path, which need not exist: where a write to it would land.
pub fn real(path: &Path) -> Result<PathBuf> {
    let real = follow(path, &mut 0)?;
    match real.to_str() {
        Some(text) if cfg!(windows) => Ok(without_verbatim_prefix(text).into()),
        Some(_) => Ok(real),
        None => bail!(Code::InvalidInput.because(format!("{} is not valid Unicode, which pi needs", show(&real)))),
    }
}

/// Resolves the symbolic links in `path`. It recurses only for a link, so a long path needs no more stack.
fn follow(path: &Path, links: &mut usize) -> Result<PathBuf> {
    let split = |above: &Path| Some((dunce::canonicalize(above).ok()?, path.strip_prefix(above).ok()?));
    let (mut real, rest) = path.ancestors().find_map(split).unwrap_or((PathBuf::new(), path));
    for name in rest.components() {
        if name == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(name);
        let Some(link) = destination_of_link(&real) else { continue };
        *links += 1;
        if *links > MAX_LINKS {
            bail!(Code::InvalidInput.because(format!("{} is a loop of symbolic links", show(&real))));
        }
        real = follow(&link, links)?;
    }
    Ok(real)
}

/// The folder that holds `path`. The root holds itself.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The relative path that leads from the real directory `from` to `to`. Between two drives it is `to` itself.
pub fn relative(to: &Path, from: &Path) -> PathBuf {
    let mut climbs = from.ancestors().enumerate();
    let relative =
        climbs.find_map(|(up, shared)| Some(PathBuf::from_iter(vec![".."; up]).join(to.strip_prefix(shared).ok()?)));
    relative.map_or_else(|| to.to_owned(), |relative| relative.clean())
}

/// Whether anything exists at `path`. Unlike [`Path::exists`], this counts a dangling link.
pub fn exists_no_follow(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Whether two names lead to one existing file or directory.
pub fn same_file(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(false)
}

/// Whether two paths are one name in one folder, however that folder is reached and the disk lets the name be spelled.
pub fn same_name(a: &Path, b: &Path) -> bool {
    let name = |path: &Path| without_case_or_form(&path.file_name().unwrap_or_default().to_string_lossy());
    let is_respelled = || name(a) == name(b) && same_file(a, b) && a.is_symlink() == b.is_symlink();
    a == b || ((a.file_name() == b.file_name() || is_respelled()) && same_file(folder_of(a), folder_of(b)))
}

/// The same text for all the spellings that a Mac's disk takes for one name.
pub fn without_case_or_form(name: &str) -> String {
    name.to_lowercase().nfc().collect()
}

/// Whether two paths mean one directory, which need not exist. Every command compares directories this way.
pub fn same_dir(a: &Path, b: &Path) -> bool {
    let resolved = |dir: &Path| real(&dir.clean()).ok().filter(|_| dir.is_absolute());
    is_spelled_alike(a, b) || resolved(a).zip(resolved(b)).is_some_and(|(a, b)| is_spelled_alike(a, b))
}

/// The directories that must be made for `dir` to exist, outermost first.
pub fn missing_ancestors(dir: &Path) -> Vec<PathBuf> {
    let mut missing: Vec<_> = dir.ancestors().take_while(|dir| !dir.exists()).map(Path::to_owned).collect();
    missing.reverse();
    missing
}

/// What a folder holds. One that cannot be read holds nothing, as it does for pi.
pub fn entries(dir: &Path) -> impl Iterator<Item = std::fs::DirEntry> + use<> {
    dir.read_dir().into_iter().flatten().flatten()
}

/// [`entries`] for a caller that must not take an unreadable folder for an empty one. A missing one is empty.
pub fn try_entries(dir: &Path) -> std::io::Result<Vec<PathBuf>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    match fs_err::read_dir(dir) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

// The rest works on text alone, because a header may have been written on another system.

/// Whether `text` starts with a drive letter or names a network share.
pub fn is_windows(text: &str) -> bool {
    text.starts_with(r"\\") || matches!(text.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
}

/// What follows `file://`, as a path.
pub fn from_url(url: &str, windows: bool) -> Result<String> {
    let invalid = |cause: &str| Code::InvalidInput.because(format!("file://{} {cause}", show(url)));
    let path = percent_decode_str(url).decode_utf8().map_err(|_| invalid("is not valid UTF-8"))?;
    let path = path.strip_prefix("localhost/").map_or(path.to_string(), |rest| format!("/{rest}"));
    match path.strip_prefix('/') {
        Some(drive) if windows && is_windows(drive) => Ok(drive.replace('/', r"\")),
        Some(_) => Ok(path),
        None if windows => Ok(format!(r"\\{}", path.replace('/', r"\"))),
        None => bail!(invalid("names another machine")),
    }
}

/// `/c/x`, `/mnt/c/x` and `/cygdrive/c/x` as `C:\x`, which is how pi reads them, and `//server/x` as `\\server\x`.
fn from_git_bash(text: &str) -> Option<String> {
    if text.starts_with("//") {
        return Some(text.replace('/', r"\"));
    }
    let rest = ["/mnt/", "/cygdrive/", "/"].iter().find_map(|start| text.strip_prefix(start))?;
    let (drive, rest) = rest.split_once('/').unwrap_or((rest, ""));
    let is_drive = matches!(drive.as_bytes(), [letter] if letter.is_ascii_alphabetic()) && !text.contains('\\');
    is_drive.then(|| format!(r"{}:\{}", drive.to_uppercase(), rest.replace('/', r"\")))
}

/// `text` is absolute, and has backslashes only.
fn with_verbatim_prefix(text: &str) -> String {
    match text.strip_prefix(r"\\") {
        Some(device) if device.starts_with(r"?\") || device.starts_with(r".\") => text.to_owned(),
        Some(share) => format!(r"\\?\UNC\{share}"),
        None => format!(r"\\?\{text}"),
    }
}

/// `\\?\C:\x` as `C:\x`. pi's own directory never has the prefix, so a header with it would match nothing.
pub fn without_verbatim_prefix(text: &str) -> String {
    match text.strip_prefix(r"\\?\UNC\") {
        Some(share) => format!(r"\\{share}"),
        None => text.strip_prefix(r"\\?\").unwrap_or(text).to_owned(),
    }
}

/// A path without what its system ignores, such as a closing separator, a `.`, or on Windows the case.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spelling {
    start: PathStart,
    names: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum PathStart {
    Windows,
    Root,
    Relative,
}

impl Spelling {
    pub fn of(path: impl AsRef<Path>) -> Self {
        let text = &*path.as_ref().to_string_lossy();
        let start = match text {
            _ if is_windows(text) => PathStart::Windows,
            _ if text.starts_with('/') => PathStart::Root,
            _ => PathStart::Relative,
        };
        let fold = |name: String| if start == PathStart::Windows { name.to_lowercase() } else { name };
        Self { start, names: names(text).into_iter().map(fold).collect() }
    }
}

fn names(text: &str) -> Vec<String> {
    let text = if is_windows(text) { without_verbatim_prefix(text).replace('\\', "/") } else { text.to_owned() };
    let mut names: Vec<String> = Vec::new();
    for name in text.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." && names.last().is_some_and(|last| last != "..") {
            names.pop();
        } else {
            names.push(name.to_owned());
        }
    }
    names
}

/// Whether two paths differ only in ways that their system ignores.
pub fn is_spelled_alike(a: impl AsRef<Path>, b: impl AsRef<Path>) -> bool {
    a.as_ref().as_os_str() == b.as_ref().as_os_str() || Spelling::of(a) == Spelling::of(b)
}

/// The components that lead from `base` down to `path`, if `path` is `base` or lies below it.
pub fn below(base: &str, path: &str) -> Option<Vec<String>> {
    let (outer, inner) = (Spelling::of(base), Spelling::of(path));
    let is_inside = outer.start == inner.start && inner.names.starts_with(&outer.names);
    is_inside.then(|| names(path).split_off(outer.names.len())).filter(|rest| !rest.iter().any(|name| name == ".."))
}

/// Whether `path` is `base` or lies below it, by their text alone.
pub fn is_within(base: impl AsRef<Path>, path: impl AsRef<Path>) -> bool {
    below(&base.as_ref().to_string_lossy(), &path.as_ref().to_string_lossy()).is_some()
}

/// The last component, whichever system wrote the path.
pub fn last_component(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_git_bash() {
        let cases = [
            ("/c/Users/x", r"C:\Users\x"),
            ("/D", r"D:\"),
            ("/mnt/c/my dir/", r"C:\my dir\"),
            ("/cygdrive/e/x", r"E:\x"),
            ("//server/share/x", r"\\server\share\x"),
        ];
        for (typed, meant) in cases {
            assert_eq!(from_git_bash(typed).as_deref(), Some(meant));
        }
        for other in ["/", "/home/u", "/mnt/data", "/1/x", "c/x", "C:/x", r"/c/a\b", "/é/x"] {
            assert_eq!(from_git_bash(other), None, "{other}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn links_are_replaced_name_by_name() {
        let temp = tempfile::tempdir().unwrap();
        let top = real(temp.path()).unwrap();
        std::fs::create_dir_all(top.join("code/app")).unwrap();
        for (link, says) in [("near", "code/app"), ("code/far", "../near"), ("loop", "loop")] {
            std::os::unix::fs::symlink(says, top.join(link)).unwrap();
        }
        assert_eq!(without_links(&top.join("code/far/NEW~1"), &mut 0), top.join("code/app/NEW~1"));
        assert_eq!(without_links(&top.join("loop"), &mut 0), top.join("loop"));
    }

    #[test]
    fn the_verbatim_prefix_is_added_once() {
        for (plain, verbatim) in [(r"C:\x", r"\\?\C:\x"), (r"\\server\share\x", r"\\?\UNC\server\share\x")] {
            assert_eq!([plain, verbatim].map(with_verbatim_prefix), [verbatim; 2]);
        }
    }

    #[test]
    fn windows_paths() {
        assert_eq!(without_verbatim_prefix(r"\\?\C:\proj"), r"C:\proj");
        assert_eq!(without_verbatim_prefix(r"\\?\UNC\server\share\proj"), r"\\server\share\proj");
        assert_eq!(from_url("/C:/my%20dir", true).unwrap(), r"C:\my dir");
        assert_eq!(from_url("server/share", true).unwrap(), r"\\server\share");
        assert!(from_url("server/share", false).is_err());

        let cases = [
            (r"C:\Users\u", r"c:\USERS\u\Web\Src", Some("Web/Src")),
            (r"c:/Users/u/", r"C:\Users\u", Some("")),
            (r"C:\", r"C:\x", Some("x")),
            (r"\\Server\share", r"\\?\UNC\server\SHARE\x", Some("x")),
            (r"C:\app", r"C:\app2", None),
            (r"C:\app", r"D:\app", None),
            (r"\\app\x", "/app/x", None),
            ("/app", "/App", None),
            ("/app", r"/app/a\b", Some(r"a\b")),
            ("/app", "/app/../etc", None),
            ("/app/web", "/app", None),
        ];
        for (base, path, rest) in cases {
            assert_eq!(below(base, path).map(|rest| rest.join("/")).as_deref(), rest, "{base} {path}");
        }
    }
}
