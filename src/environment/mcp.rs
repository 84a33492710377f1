//! `mcp.json` can hand a server a variable, as by `"Authorization": "Bearer $TOKEN"`. pi fills that in from its own
//! variables, which may be the old project's.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::key_files;
use crate::session::Store;
use crate::session::store::texts_in;
use crate::system::variables::{self, Variables};

/// What MCP servers are to get in place of pi's own variables.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ForServers {
    values: Vec<ServerValue>,
    /// The commands that pi runs for a value. They are the user's commands, and not the model's.
    commands: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct ServerValue {
    sent_as: SentAs,
    in_pi: String,
    /// `None` if the target lacks a variable that it needs.
    in_commands: Option<String>,
}

/// How a value reaches its server.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase")]
enum SentAs {
    Variable { name: String },
    Header { url: String, name: String },
    ClientSecret { client: String },
}

impl ForServers {
    /// For the servers that pi starts in `dir`.
    pub fn read(store: &Store, dir: &Path, in_pi: &Variables, in_commands: &Variables) -> Self {
        let mut all = Self::default();
        for folder in [store.agent_dir.clone(), dir.join(&store.brand.config_dir)] {
            let servers = key_files::read(&folder.join("mcp.json")).unwrap_or_default()["mcpServers"].clone();
            let commands = texts_in(&servers).into_iter().filter_map(|text| text.strip_prefix('!'));
            all.commands.extend(commands.map(str::to_owned));
            let values = servers.as_object().into_iter().flat_map(|servers| servers.values()).flat_map(values_of);
            all.values.extend(values.filter_map(|(sent_as, value)| {
                let text = value.as_str().filter(|text| !text.starts_with('!'))?;
                let value =
                    ServerValue { sent_as, in_pi: filled(text, in_pi)?, in_commands: filled(text, in_commands) };
                (value.in_commands.as_ref() != Some(&value.in_pi)).then_some(value)
            }));
        }
        all
    }
}

/// The parts of a server's entry that pi fills in.
fn values_of(server: &Value) -> Vec<(SentAs, &Value)> {
    let entries = |key| server[key].as_object().into_iter().flatten();
    let Some(url) = server["url"].as_str() else {
        return entries("env").map(|(name, value)| (SentAs::Variable { name: name.clone() }, value)).collect();
    };
    let headers =
        entries("headers").map(|(name, value)| (SentAs::Header { url: url.into(), name: name.clone() }, value));
    let (client, secret) = (server["oauth"]["clientId"].as_str(), &server["oauth"]["clientSecret"]);
    headers.chain(client.map(|client| (SentAs::ClientSecret { client: client.into() }, secret))).collect()
}

/// `text` as pi fills it in. `None` if a variable in it is unset or empty.
fn filled(text: &str, given: &Variables) -> Option<String> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let (piece, next) = match variables::split_name(after) {
            Some((name, next)) => (variables::value_in(given, name).filter(|value| !value.is_empty())?, next),
            None if after.starts_with(['$', '!']) => after.split_at(1),
            None => ("$", after),
        };
        (done, rest) = (done + before + piece, next);
    }
    Some(done + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_filled_in_as_pi_does_it() {
        let given = Variables::from([("KEY".into(), "k".into()), ("EMPTY".into(), String::new())]);
        for (text, value) in [
            ("Bearer $KEY/${KEY}x", Some("Bearer k/kx")),
            ("$$KEY $!x $5 ${a b} $", Some("$KEY !x $5 ${a b} $")),
            ("$KEYS", None),
            ("$EMPTY", None),
        ] {
            assert_eq!(filled(text, &given).as_deref(), value, "{text}");
        }
    }
}
