//! Which variables a model's account is known to depend on. The model's own calls need no such list, since they keep
//! every variable. It is for passing the account on to another pi, and for notices.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::key_files;
use super::names::is_for_network;
use crate::session::Store;
use crate::session::store::texts_in;

/// pi takes any project's `AWS_PROFILE` or Google account for a key to these, though it is seldom meant as one.
const CLOUDS: [&str; 2] = ["amazon-bedrock", "google-vertex"];

/// The providers whose variables do not all start with their own name.
const FAMILIES: [(&str, &[&str]); 13] = [
    ("amazon-bedrock", &["AWS_"]),
    ("azure", &["AZURE_OPENAI_"]),
    ("github-copilot", &["COPILOT_"]),
    ("google-vertex", &["GOOGLE_", "GCLOUD_"]),
    ("google", &["GEMINI_"]),
    ("qwen-token-plan", &["QWEN_TOKEN_PLAN_"]),
    ("cloudflare", &["CLOUDFLARE_"]),
    ("huggingface", &["HF_TOKEN"]),
    ("kimi", &["KIMI_"]),
    ("llama.cpp", &["LLAMA_"]),
    ("moonshotai", &["MOONSHOT_"]),
    ("opencode", &["OPENCODE_"]),
    ("vercel-ai-gateway", &["AI_GATEWAY_"]),
];

/// A provider that the model in use has, or that a virtual model could ask or route to.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct KeyProvider {
    pub name: String,
    /// How pi describes where its key comes from, which may be a variable's name.
    pub key_source: Option<String>,
    /// The key, address and headers that an extension has registered for it.
    #[cfg_attr(test, ts(type = "object | null"))]
    pub registration: Option<Value>,
    /// It is the model's own, or has answered in this conversation.
    pub is_used: bool,
}

#[derive(Default)]
pub struct ModelNames {
    names: Vec<String>,
    prefixes: Vec<String>,
    /// A key comes from a command, which may read variables that it does not name.
    pub has_command: bool,
}

impl ModelNames {
    pub fn of(store: &Store, providers: &[KeyProvider]) -> Self {
        let read = |name| key_files::read(&store.agent_dir.join(name)).unwrap_or_default();
        let (models, auth) = (read("models.json"), read("auth.json"));
        let mut all = Self::default();
        for KeyProvider { name, key_source, registration, is_used } in providers {
            if !is_used && CLOUDS.contains(&name.as_str()) {
                continue;
            }
            all.names.extend(key_source.iter().flat_map(|source| source.split(is_not_in_a_name)).map(str::to_owned));
            match FAMILIES.iter().find(|(family, _)| name.starts_with(family)) {
                Some((_, family)) => all.prefixes.extend(family.iter().map(|prefix| prefix.to_string())),
                None => all.prefixes.push(name.to_uppercase().replace('-', "_") + "_"),
            }
            let configured = [&models["providers"][name], &auth[name]].into_iter().chain(registration);
            for value in configured.flat_map(texts_in) {
                all.names.extend(named_in(value).map(str::to_owned));
                all.has_command |= value.starts_with('!');
            }
        }
        all
    }

    pub fn contains(&self, name: &str) -> bool {
        let is_named = self.names.iter().any(|own| own.eq_ignore_ascii_case(name));
        (is_named || self.prefixes.iter().any(|prefix| name.starts_with(prefix))) && !is_for_network(name)
    }
}

fn is_not_in_a_name(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

fn words_in_capitals(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_not_in_a_name).filter(|word| !word.is_empty() && !word.contains(char::is_lowercase))
}

/// The variables that a value in pi's settings refers to: as `$NAME` or `${NAME}` or, in a command, as in `printenv NAME`.
fn named_in(value: &str) -> impl Iterator<Item = &str> {
    let after_dollars = value.split('$').skip(1);
    after_dollars
        .filter_map(|rest| rest.trim_start_matches('{').split(is_not_in_a_name).next())
        .chain(value.strip_prefix('!').into_iter().flat_map(words_in_capitals))
}
