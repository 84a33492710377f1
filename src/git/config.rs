//! Reading one of git's settings files, where starting git would take too long. Included files are not followed.

use std::path::Path;

use crate::system::whole_file;

pub struct GitSetting {
    /// In lower case, as is the key.
    pub section: String,
    pub subsection: String,
    pub key: String,
    pub value: String,
}

/// A file that cannot be read has no settings.
pub fn read(file: &Path) -> Vec<GitSetting> {
    let (mut section, mut subsection, mut settings) = (String::new(), String::new(), Vec::new());
    for line in text_of(file).unwrap_or_default().lines() {
        let line = plain(line);
        if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let (name, rest) = heading.split_once(' ').unwrap_or((heading, ""));
            (section, subsection) = (name.to_lowercase(), rest.trim_start().to_owned());
        } else if !line.is_empty() {
            let (key, value) = line.split_once('=').unwrap_or((&line, "true"));
            let (key, value) = (key.trim_end().to_lowercase(), value.trim_start().to_owned());
            settings.push(GitSetting { section: section.clone(), subsection: subsection.clone(), key, value });
        }
    }
    settings
}

/// The value of `core.KEY` for the main checkout. `git sparse-checkout` moves some of these to a second file.
pub fn core(common_dir: &Path, key: &str) -> Option<String> {
    let mut settings = ["config", "config.worktree"].into_iter().flat_map(|name| read(&common_dir.join(name)));
    settings.rfind(|setting| setting.section == "core" && setting.key == key).map(|setting| setting.value)
}

/// The text of one of git's own files. `None` if it cannot be read.
pub fn text_of(file: &Path) -> Option<String> {
    whole_file::text(file).ok()?
}

/// If `name` fits one side of a refspec, the part of it that the star stands for.
pub fn star_in<'a>(side: &str, name: &'a str) -> Option<&'a str> {
    match side.split_once('*') {
        Some((before, after)) => name.strip_prefix(before)?.strip_suffix(after),
        None => (side == name).then_some(""),
    }
}

/// The line without its comment, quotes and escapes.
fn plain(line: &str) -> String {
    let (mut text, mut is_quoted, mut chars) = (String::new(), false, line.chars());
    while let Some(c) = chars.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => text.extend(chars.next()),
            _ => text.push(c),
        }
    }
    text.trim().to_owned()
}
