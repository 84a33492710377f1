//! Finds a relative path in pi's flags or settings that would break if pi's process changed its directory.

use serde_json::Value;

use crate::environment::credential_files::{self, is_relative};
use crate::environment::key_files;
use crate::helper::protocol::Follow;
use crate::helper::state::Helper;
use crate::session::store::texts_in;
use crate::state::settings::Settings;
use crate::system::text::quote;

/// Why the process has to stay where it is, if it has to.
pub fn find(Helper { launch, store, .. }: &Helper, settings: &Settings, call: &Follow) -> Option<String> {
    let (from, to) = (&call.process_dir, &call.to);
    if from == to {
        return None;
    }
    let depends_on_cwd = |word: &str| {
        let starts_here = matches!(word.split('/').next(), Some("." | ".." | "$PWD" | "${PWD}")) || word == "pwd";
        starts_here || (is_relative(word) && (from.join(word).is_file() || to.join(word).is_file()))
    };
    let because_of = |path: String| format!("{path} is relative to it");
    let in_file = |name: &str| {
        let Some(settings) = key_files::read(&store.agent_dir.join(name)) else {
            return Some(format!("{name} cannot be read, and may name a path that is relative to it"));
        };
        match name {
            "settings.json" => shell_path(&settings, depends_on_cwd),
            "auth.json" => in_command(name, &settings, depends_on_cwd).or_else(|| stored_variable(&settings)),
            _ => in_command(name, &settings, depends_on_cwd),
        }
        .map(because_of)
    };
    let agent_dir_variable = store.brand.agent_dir_variable();
    // A move that changes the environment makes these absolute.
    let credentials = credential_files::NAMES.into_iter().filter(|_| !settings.environment);
    let mut variables = [&*agent_dir_variable, "PI_PACKAGE_DIR"].into_iter().chain(credentials);
    let relative_variable = |name: &str| {
        call.variables.get(name).filter(|value| is_relative(value)).map(|value| format!("{name}={}", quote(value)))
    };
    launch
        .relative_file_flag(from, to)
        .or_else(|| variables.find_map(relative_variable))
        .map(because_of)
        .or_else(|| ["models.json", "auth.json", "mcp.json", "settings.json"].into_iter().find_map(in_file))
}

/// A value that starts with `!` is a command. Only the path is shown, since the rest of it may be a secret.
fn in_command(file: &str, settings: &Value, depends_on_cwd: impl Fn(&str) -> bool) -> Option<String> {
    let commands = texts_in(settings).into_iter().filter_map(|text| text.strip_prefix('!'));
    let mut words =
        commands.flat_map(|command| command.split(|c: char| c.is_whitespace() || "\"'`=<>|;&()".contains(c)));
    words.find(|word| depends_on_cwd(word)).map(|word| format!("{} in a command in {file}", quote(word)))
}

/// A stored credential may have variables of its own.
fn stored_variable(auth: &Value) -> Option<String> {
    let mut stored = auth.as_object()?.values().filter_map(|credential| credential["env"].as_object()).flatten();
    stored.find_map(|(name, value)| {
        let path =
            value.as_str().filter(|path| credential_files::NAMES.contains(&name.as_str()) && is_relative(path))?;
        Some(format!("{name}={} in auth.json", quote(path)))
    })
}

fn shell_path(settings: &Value, depends_on_cwd: impl Fn(&str) -> bool) -> Option<String> {
    let path = settings["shellPath"].as_str().filter(|path| depends_on_cwd(path))?;
    Some(format!("the setting shellPath, {},", quote(path)))
}
