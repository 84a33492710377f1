//! Escaping text for a terminal, and quoting it for a shell.

use std::ffi::OsStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Control characters, and the marks that reorder the text around them.
fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A name or path as one line that cannot steer a terminal.
pub fn show(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref();
    if let Some(plain) = text.to_str().filter(|text| text.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
        return plain.to_owned();
    }
    let text = text.to_string_lossy();
    let mut shown = String::new();
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// [`show`] for a message whose line breaks are its own.
pub fn show_lines(text: &str) -> String {
    text.split('\n').map(show).collect::<Vec<_>>().join("\n")
}

/// One word of a command that the user can paste into their shell.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    if cfg!(windows) {
        quote_for_windows(&word)
    } else if is_plain(&word) {
        word.into_owned()
    } else if word.chars().any(is_unprintable) {
        format!("$'{}'", word.as_bytes().escape_ascii())
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+:@".contains(c))
}

/// Git Bash eats backslashes and cmd has no single quotes, so this prefers forward slashes and double quotes.
/// What those do not protect gets PowerShell's single quotes, which Git Bash reads too unless there is an apostrophe.
fn quote_for_windows(word: &str) -> String {
    let word = word.replace('\\', "/");
    if is_plain(&word) && !word.starts_with('@') {
        word
    } else if is_safe_in_double_quotes(&word) {
        format!("\"{word}\"")
    } else {
        let doubled = |c: char| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
        format!("'{}'", show(word.chars().flat_map(doubled).collect::<String>()))
    }
}

/// In PowerShell and Git Bash. The `$` that ends the name of a hidden share starts no variable.
fn is_safe_in_double_quotes(word: &str) -> bool {
    !word.replace("$/", "").contains(|c: char| "$`!\"“”„".contains(c) || is_unprintable(c))
}

/// An absolute Windows path as an argument for pi, alike in PowerShell, cmd and Git Bash.
/// Where no quotes suit all three it is a `file:` URL, which pi reads too.
pub fn quote_for_pi_on_windows(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'-').remove(b'.').remove(b'_');
    let path = path.replace('\\', "/");
    if is_safe_in_double_quotes(&path) && !path.contains('%') {
        return quote_for_windows(&path);
    }
    let start = if path.starts_with("//") { "file:" } else { "file:///" };
    format!("\"{start}{}\"", utf8_percent_encode(&path, ESCAPED))
}

/// A short name for `text` that no release changes: 64-bit FNV-1a, in hexadecimal.
pub fn digest(text: impl AsRef<OsStr>) -> String {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text.as_ref().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step))
}

/// "1 session", "2 sessions".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_for_the_shells_of_windows() {
        let cases = [
            (r"C:\Users\u", "C:/Users/u"),
            (r"C:\Bob's (x86) & more\", r#""C:/Bob's (x86) & more/""#),
            (r"\\server\c$\x", r#""//server/c$/x""#),
            ("@scope", r#""@scope""#),
            ("", r#""""#),
            (r"C:\$x", "'C:/$x'"),
            (r"C:\a`b!", "'C:/a`b!'"),
            (r"C:\“it’s”", "'C:/“it’’s”'"),
        ];
        for (word, quoted) in cases {
            assert_eq!(quote_for_windows(word), quoted);
        }
    }

    #[test]
    fn a_path_that_some_shell_would_change_reaches_pi_as_a_url() {
        let cases = [
            (r"C:\my dir\s.jsonl", r#""C:/my dir/s.jsonl""#),
            (r"C:\$a `b\s.jsonl", r#""file:///C:/%24a%20%60b/s.jsonl""#),
            (r"C:\%TEMP%\s.jsonl", r#""file:///C:/%25TEMP%25/s.jsonl""#),
            (r"\\server\share\a!", r#""file://server/share/a%21""#),
        ];
        for (path, quoted) in cases {
            assert_eq!(quote_for_pi_on_windows(path), quoted);
        }
    }
}
