//! Removes hidden commands and flags from the suggestions that clap adds to a usage error.

use clap::error::{ContextKind, ContextValue};
use clap::{Command, CommandFactory};

use super::args::Cli;

pub fn without_hidden(mut error: clap::Error) -> clap::Error {
    let hidden = hidden_words(&Cli::command());
    let is_shown = |word: &str| !hidden.iter().any(|hidden| hidden == word);
    // A tip may also be a sentence, such as "'adopt --yes' exists".
    let names_none = |tip: &str| tip.split([' ', '\'']).all(is_shown);
    for kind in [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::Suggested] {
        let kept = match error.remove(kind) {
            Some(ContextValue::String(word)) => is_shown(&word).then_some(ContextValue::String(word)),
            Some(ContextValue::Strings(mut words)) => {
                words.retain(|word| is_shown(word));
                (!words.is_empty()).then_some(ContextValue::Strings(words))
            }
            Some(ContextValue::StyledStrs(mut tips)) => {
                tips.retain(|tip| names_none(&tip.to_string()));
                (!tips.is_empty()).then_some(ContextValue::StyledStrs(tips))
            }
            other => other,
        };
        if let Some(tip) = kept {
            error.insert(kind, tip);
        }
    }
    error
}

fn hidden_words(command: &Command) -> Vec<String> {
    let flags = command.get_arguments().filter(|arg| arg.is_hide_set()).filter_map(|arg| arg.get_long());
    let name = command.is_hide_set().then(|| command.get_name().to_owned());
    flags.map(|flag| format!("--{flag}")).chain(name).chain(command.get_subcommands().flat_map(hidden_words)).collect()
}
