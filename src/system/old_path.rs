//! Text operations on the path of a directory that may be gone, or be another machine's.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::paths;

/// `dir` and the directories above it, innermost first, without the root.
pub fn ancestors(dir: &str) -> impl Iterator<Item = &str> {
    let separators: &[char] = if paths::is_windows(dir) { &['/', '\\'] } else { &['/'] };
    let parent = move |dir: &&'_ str| dir.rfind(separators).map(|at| dir[..at].trim_end_matches(separators).len());
    let all = std::iter::successors(Some(dir.trim_end_matches(separators)), move |dir| Some(&dir[..parent(dir)?]));
    all.take_while(move |dir| dir.contains(separators))
}

/// `base` and then the components `rest`. A name that exists there in another Unicode form is taken in that form.
pub fn join(base: &Path, rest: &[String]) -> PathBuf {
    rest.iter().fold(base.to_owned(), |dir, name| {
        if name.is_ascii() {
            return dir.join(name);
        }
        let forms = [name.clone(), name.nfc().collect(), name.nfd().collect()];
        forms.iter().map(|form| dir.join(form)).find(|path| path.exists()).unwrap_or_else(|| dir.join(name))
    })
}

/// Where `dir` is after `old` became `new`, if it is `old` or lies below it.
pub fn translate(dir: &str, old: &str, new: &Path) -> Option<PathBuf> {
    Some(join(new, &paths::below(old, dir)?))
}

/// The form in which two spellings of a name that macOS takes for the same are equal, if their case is.
pub fn to_nfc(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// A form that is equal for all the spellings that some system takes for one directory.
pub fn comparison_key(dir: &str) -> String {
    let mut text = paths::without_case_or_form(&paths::without_verbatim_prefix(dir));
    if paths::is_windows(&text) {
        // As Git Bash writes it: `/c/users`.
        text = format!("/{}", text.replacen(':', "", 1).replace('\\', "/"));
    }
    // WSL, Cygwin and macOS put these before paths that are also reached without them.
    let short =
        ["/mnt/", "/cygdrive/", "/private/", "/system/volumes/data/"].iter().find_map(|by| text.strip_prefix(by));
    short.unwrap_or(&text).trim_matches('/').to_owned()
}
