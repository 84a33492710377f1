//! The variables that pi keeps for itself through a move, because it or the model in use would stop working.

use serde::{Deserialize, Serialize};

use super::key_files;
use super::tool::RETRY;
use crate::session::Store;
use crate::session::store::texts_in;
use crate::system::notice::Notice;
use crate::system::program;
use crate::system::text::show;
use crate::system::variables::{self, Variables};

/// pi finds its own files and reaches the network by these.
const PIS_OWN: [&str; 7] =
    ["HOME", "USERPROFILE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_TLS_REJECT_UNAUTHORIZED"];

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
    /// The `apiKey` that an extension registered for it, if that is a command or names a variable.
    pub registered_key: Option<String>,
    /// It is the model's own, or has answered in this conversation.
    pub is_used: bool,
}

/// The variables of the model in use.
#[derive(Default)]
pub struct Keep {
    names: Vec<String>,
    prefixes: Vec<String>,
    /// The commands that give its keys. They may depend on variables that they do not name.
    /// `None` if the providers were not looked at.
    pub commands: Option<Vec<String>>,
}

impl Keep {
    /// Fails if there is no telling which variables the keys depend on.
    pub fn for_providers(
        store: &Store,
        providers: &[KeyProvider],
        (before, after): (&Variables, &Variables),
    ) -> Result<Self, Notice> {
        let read = |name: &str| {
            key_files::read(&store.agent_dir.join(name)).ok_or_else(|| {
                Notice::warning(format!(
                    "pi itself keeps its variables, because {name} cannot be read, and your keys may depend on any of them."
                ))
                .hint(format!("repair {}, and then run {RETRY}", show(store.agent_dir.join(name))))
                .again(format!("{name} still cannot be read."))
            })
        };
        let is_found_elsewhere = |name: &str| {
            let [old, new] = [before, after].map(|all| program::find(name, variables::value_in(all, "PATH")));
            old != new
        };
        let (models, auth) = (read("models.json")?, read("auth.json")?);
        let (mut names, mut prefixes, mut commands) = (Vec::new(), Vec::new(), Vec::new());
        for KeyProvider { name, key_source, registered_key, is_used } in providers {
            if !is_used && CLOUDS.contains(&name.as_str()) {
                continue;
            }
            names.extend(key_source.iter().flat_map(|source| source.split(is_not_in_a_name)).map(str::to_owned));
            match FAMILIES.iter().find(|(family, _)| name.starts_with(family)) {
                Some((_, family)) => prefixes.extend(family.iter().map(|prefix| prefix.to_string())),
                None => prefixes.push(name.to_uppercase().replace('-', "_") + "_"),
            }
            for value in [&models["providers"][name], &auth[name]]
                .into_iter()
                .flat_map(texts_in)
                .chain(registered_key.as_deref())
            {
                names.extend(named_in(value).map(str::to_owned));
                names.extend(programs_in(value).any(is_found_elsewhere).then(|| "PATH".to_owned()));
                commands.extend(value.strip_prefix('!').map(str::to_owned));
            }
        }
        Ok(Self { names, prefixes, commands: Some(commands) })
    }

    pub fn everything() -> Self {
        Self { prefixes: vec![String::new()], ..Self::default() }
    }

    pub fn covers(&self, name: &str) -> bool {
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
            || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

pub fn is_pis_own(store: &Store, name: &str) -> bool {
    PIS_OWN.iter().any(|own| own.eq_ignore_ascii_case(name))
        || name.starts_with("PI_")
        || name.starts_with(&format!("{}_CODING_AGENT", store.brand.name.to_uppercase()))
}

/// These stay for commands too, since a `pi-cwd` that runs among them has to find this pi.
pub fn locates_pi(store: &Store, name: &str) -> bool {
    ["PI_PACKAGE_DIR", "PI_CWD_BIN", &store.brand.agent_dir_variable(), &store.brand.session_dir_variable()]
        .contains(&name)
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

/// What a key's command runs by name, and so finds through `PATH`.
fn programs_in(value: &str) -> impl Iterator<Item = &str> {
    let commands = value.strip_prefix('!').into_iter().flat_map(|line| line.split(['|', ';', '&', '(', '`']));
    let programs = commands.filter_map(|command| command.split_whitespace().find(|word| !word.contains('=')));
    // The shell has these two itself.
    programs.filter(|word| !word.contains(['/', '\\']) && !["echo", "printf"].contains(word))
}
