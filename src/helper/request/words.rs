//! Telling the path on a `/cwd` line from the options around it. A path may have spaces, and needs no quotes.

use std::path::Path;

use super::options::{Definition, LineOption, OptionValue};
use crate::destination::typed;

/// An option as it was typed.
pub struct GivenOption<'a> {
    pub definition: &'static Definition,
    pub name: &'a str,
    pub value: Option<&'a str>,
}

/// What the line ends in, which is what Tab completes.
pub enum LineEnd<'a> {
    PathOrOption(&'a str),
    Value(OptionValue, &'a str),
}

pub struct Words<'a> {
    pub options: Vec<GivenOption<'a>>,
    pub path: &'a str,
    /// The path came after `--`, and so is nothing but a path.
    pub is_literal: bool,
    /// A word that looks like an option, and is not one or stands in the middle of the path.
    pub stray: Option<&'a str>,
    pub end: LineEnd<'a>,
}

impl<'a> Words<'a> {
    /// Never fails, since Tab reads lines that are not finished.
    pub fn read(line: &'a str, cwd: &Path, known: impl Fn(&str) -> Option<&'static Definition>) -> Self {
        let mut rest = line.trim_start();
        let end = LineEnd::PathOrOption(rest);
        let mut words = Self { options: Vec::new(), path: "", is_literal: false, stray: None, end };
        while let Some((at, name)) = first_option(rest) {
            let (before, mut after) = (rest[..at].trim_end(), rest[at + name.len()..].trim_start());
            if name == "--" && at == 0 && !after.is_empty() && words.path.is_empty() {
                return Self { path: after.trim_end(), is_literal: true, end: LineEnd::PathOrOption(after), ..words };
            }
            // A directory may have an option in its name. These two have always come before any such directory.
            let comes_first = |found: &Definition| matches!(found.option, LineOption::KeepCache | LineOption::Help);
            let is_option = at == 0 && known(name).is_some_and(comes_first);
            if !is_option && typed::resolve(rest.trim_end(), cwd).is_ok_and(|dir| dir.is_dir()) {
                break;
            }
            let Some(definition) = known(name) else { return Self { stray: Some(name), ..words } };

            let next = after.split_whitespace().next().filter(|word| !word.starts_with('-'));
            let value = definition.value.and(next);
            let is_cursor_on_value = after == value.unwrap_or_default();
            after = after[value.map_or(0, str::len)..].trim_start();
            words.end = match definition.value {
                _ if rest.len() == at + name.len() => LineEnd::PathOrOption(name),
                Some(kind) if is_cursor_on_value => LineEnd::Value(kind, value.unwrap_or_default()),
                _ => LineEnd::PathOrOption(after),
            };
            words.options.push(GivenOption {
                definition,
                name,
                value: value.map(|word| word.trim_matches(['"', '\''])),
            });
            words.add_to_path(before);
            rest = after;
        }
        words.add_to_path(rest.trim_end());
        words
    }

    fn add_to_path(&mut self, text: &'a str) {
        if self.path.is_empty() {
            self.path = text;
        } else if !text.is_empty() {
            self.stray = self.stray.or(self.options.last().map(|given| given.name));
        }
    }

    pub fn given(&self, option: LineOption) -> Option<&GivenOption<'a>> {
        self.options.iter().rfind(|given| given.definition.option == option)
    }
}

/// The first word, outside quotes and not after an escaped space, that looks like an option.
fn first_option(text: &str) -> Option<(usize, &str)> {
    let quoted = text.find(['"', '\'']).filter(|&at| at == 0 || text[..at].ends_with(['/', '@'])).map(|at| {
        let closing = text[at + 1..].rfind(&text[at..=at]).map_or(text.len(), |length| at + 1 + length);
        at..closing
    });
    let starts_word =
        |at: usize| at == 0 || (text[..at].ends_with(char::is_whitespace) && !text[..at].ends_with("\\ "));
    let dashes = text
        .match_indices('-')
        .map(|(at, _)| at)
        .filter(|&at| starts_word(at) && !quoted.as_ref().is_some_and(|range| range.contains(&at)));
    dashes.filter_map(|at| Some((at, text[at..].split_whitespace().next()?))).find(|(_, word)| *word != "-")
}
