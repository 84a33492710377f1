//! Parsing a path that was typed or dropped into pi, where no shell has expanded it.

use std::path::{Component, Path, PathBuf, is_separator};

use anyhow::{Result, bail};

use crate::system::error::Code;
use crate::system::paths::{self, absolute, expand_home};
use crate::system::text::show;
use crate::system::variables;

/// The absolute path that `text` means. A directory that exists under the literal text wins.
pub fn resolve(text: &str, cwd: &Path) -> Result<PathBuf> {
    if let Some(literal) = literal_dir(text, cwd) {
        return Ok(literal);
    }
    let decoded = decode(text, cwd)?;
    if decoded.is_empty() {
        bail!(Code::InvalidInput.because("the path is empty"));
    }
    let path = expand_home(Path::new(&decoded));
    if let Some(first) = path.iter().next().filter(|first| first.as_encoded_bytes().starts_with(b"~"))
        && !cwd.join(first).is_dir()
    {
        let hint = format!("only ~/ stands for a home; ./{} is a directory of that name", show(first));
        bail!(Code::InvalidInput.because(format!("cannot expand {}", show(first))).hint(hint));
    }
    Ok(absolute(path, cwd))
}

/// [`resolve`] for a target: a path of another system would become a folder with an odd name, so it is refused.
pub fn resolve_local(text: &str, cwd: &Path) -> Result<PathBuf> {
    let path = resolve(text, cwd)?;
    let decoded = decode(text, cwd).unwrap_or_default();
    if !cfg!(windows) && paths::is_windows(&decoded) && !path.is_dir() {
        bail!(
            Code::InvalidInput
                .because(format!("{} is a path of another system (Windows)", show(&decoded)))
                .hint("give the directory's path on this machine")
        );
    }
    Ok(path)
}

/// `text` as a name to look for, unless it says where it starts, as `./`, `../`, `~` and `/` do.
pub fn as_name(text: &str, cwd: &Path) -> Option<String> {
    let name = decode(text, cwd).ok()?;
    let starts_with_a_name = matches!(Path::new(&name).components().next(), Some(Component::Normal(_)));
    (starts_with_a_name && !name.starts_with('~')).then(|| name.trim_end_matches(is_separator).to_owned())
}

/// The directory at the start of a line that goes on in words, such as `../web and fix the tests`.
pub fn before_words(text: &str, cwd: &Path) -> Option<PathBuf> {
    let starts = text.rmatch_indices(char::is_whitespace).map(|(at, _)| text[..at].trim_end());
    let is_whole = |start: &&str| !start.ends_with('\\') && start.matches('"').count().is_multiple_of(2);
    let dirs = starts.filter(is_whole).filter_map(|start| resolve(start.trim_end_matches([',', ';', ':']), cwd).ok());
    dirs.filter(|dir| dir.is_dir()).find_map(|dir| paths::as_cwd(&dir).ok())
}

pub fn literal_dir(text: &str, cwd: &Path) -> Option<PathBuf> {
    let readings = [absolute(text, cwd), absolute(expand_home(Path::new(text)), cwd)];
    readings.into_iter().find(|dir| !text.is_empty() && dir.is_dir())
}

/// Undoes `@`, `file://`, quotes and escapes, and fills in variables. An `@` stays if it begins the name of a
/// directory in `cwd`, as in `@types/new`.
pub fn decode(text: &str, cwd: &Path) -> Result<String> {
    let is_part_of_a_name = || text.split(is_separator).next().is_some_and(|first| cwd.join(first).is_dir());
    let text = text.strip_prefix('@').filter(|_| !is_part_of_a_name()).unwrap_or(text);
    let text = unquote(text, &variables::get, cfg!(windows))?;
    match text.strip_prefix("file://") {
        Some(url) => paths::from_url(url, cfg!(windows)),
        None => Ok(text),
    }
}

/// Reads `text` as a shell would read one word, but forgivingly: spaces need no quotes, the
/// apostrophe of `it's` opens none, and a backslash escapes only what a terminal would escape.
pub fn unquote(text: &str, variable: &dyn Fn(&str) -> Option<String>, windows: bool) -> Result<String> {
    let windows = windows || paths::is_windows(text.trim_start_matches(['"', '\'']));
    let is_separator = |c: char| c == '/' || (windows && c == '\\');
    let mut plain = String::new();
    let mut open_quote = None;
    let mut after_quote = false;
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let starts_segment = plain.is_empty() || plain.ends_with(is_separator);
        let escaped = rest.chars().next().filter(|&next| match open_quote {
            None => next == ' ' || (next.is_ascii_punctuation() && !"/._-".contains(next)),
            Some(quote) => quote == '"' && "\"$`\\".contains(next),
        });
        match (c, escaped) {
            _ if open_quote == Some(c) => (open_quote, after_quote) = (None, true),
            ('"' | '\'', _) if open_quote.is_none() && (starts_segment || (after_quote && rest.contains(c))) => {
                open_quote = Some(c)
            }
            ('\\', Some(next)) if !windows => {
                plain.push(next);
                rest = &rest[1..];
            }
            ('$', _) if open_quote != Some('\'') => match variables::split_name(rest) {
                Some((name, after)) => match variable(name).filter(|value| !value.is_empty()) {
                    Some(value) => (plain, rest) = (plain + &value, after),
                    None if starts_segment => bail!(Code::InvalidInput.because(format!("${name} is not set"))),
                    None => plain.push(c),
                },
                None => plain.push(c),
            },
            _ => plain.push(c),
        }
    }
    Ok(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variable(name: &str) -> Option<String> {
        (name == "VAR").then(|| "/v a l".to_owned())
    }

    #[test]
    fn typed_text() {
        let cases = [
            ("my dir", "my dir"),
            ("it's Bob's", "it's Bob's"),
            (r#""my dir""#, "my dir"),
            (r#""my dir"/sub"#, "my dir/sub"),
            (r#"~/"my dir""#, "~/my dir"),
            (r#""my dir/"#, "my dir/"),
            (r"'/it'\''s'", "/it's"),
            (r"/my\ dir\ \(2\)/a\\b", r"/my dir (2)/a\b"),
            (r"src\new\.config", r"src\new\.config"),
            (r"C:\Users\ me\(x86)", r"C:\Users\ me\(x86)"),
            (r#""C:\Program Files\""#, r"C:\Program Files\"),
            (r"\\server\share", r"\\server\share"),
            ("$VAR/x", "/v a l/x"),
            (r#""${VAR}x""#, "/v a lx"),
            (r"'$VAR'/\$VAR", "$VAR/$VAR"),
            ("cost$5/a$b", "cost$5/a$b"),
        ];
        for (typed, meant) in cases {
            assert_eq!(unquote(typed, &variable, false).unwrap(), meant);
        }
        assert_eq!(unquote("x/$NONE", &variable, false).unwrap_err().to_string(), "$NONE is not set");
    }

    #[test]
    fn an_at_sign_stays_where_a_directory_has_it() {
        let temp = tempfile::tempdir().unwrap();
        let cwd = temp.path();
        for dir in ["@types", "types/new"] {
            std::fs::create_dir_all(cwd.join(dir)).unwrap();
        }
        for (typed, meant) in [("@types/new", "@types/new"), ("@types/a/b", "@types/a/b"), ("@src/new", "src/new")] {
            assert_eq!(resolve(typed, cwd).unwrap(), cwd.join(meant));
            assert_eq!(as_name(typed, cwd).unwrap(), meant);
        }
    }

    #[test]
    fn windows_paths() {
        assert_eq!(unquote(r"..\ x\(y)\$VAR", &variable, true).unwrap(), r"..\ x\(y)\/v a l");
    }
}
