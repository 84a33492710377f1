//! The variables that no move changes, because pi or the model in use would stop working.

use std::collections::BTreeSet;
use std::path::Path;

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
const FAMILIES: [(&str, &[&str]); 7] = [
    ("amazon-bedrock", &["AWS_"]),
    ("azure", &["AZURE_OPENAI_"]),
    ("github-copilot", &["COPILOT_"]),
    ("google-vertex", &["GOOGLE_", "GCLOUD_"]),
    ("google", &["GEMINI_"]),
    ("qwen-token-plan", &["QWEN_TOKEN_PLAN_"]),
    ("cloudflare", &["CLOUDFLARE_"]),
];

/// A provider that the model in use has, or that a virtual model could route to.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct KeyProvider {
    pub name: String,
    /// How pi describes where its key comes from, which may be a variable's name.
    pub key_source: Option<String>,
    /// It is the model's own, or has answered in this conversation.
    pub is_used: bool,
}

#[derive(Default)]
pub struct Keep {
    names: Vec<String>,
    prefixes: Vec<String>,
    /// What the commands for the keys run by name, and so find through `PATH`.
    programs: BTreeSet<String>,
}

impl Keep {
    /// Fails if there is no telling which variables the keys depend on.
    pub fn for_providers(store: &Store, providers: &[KeyProvider]) -> Result<Self, Notice> {
        let read = |name: &str| {
            key_files::read(store, name).ok_or_else(|| {
                Notice::warning(format!(
                    "The environment is still the old directory's, because {name} cannot be read, and your keys may depend on any variable."
                ))
                .hint(format!("repair {}, and then run {RETRY}", show(store.agent_dir.join(name))))
            })
        };
        let (models, auth) = (read("models.json")?, read("auth.json")?);
        let mut names: Vec<_> = PIS_OWN.map(str::to_owned).into();
        let mut prefixes = vec!["PI_".to_owned(), format!("{}_CODING_AGENT", store.brand.name.to_uppercase())];
        let mut programs = BTreeSet::new();
        for KeyProvider { name, key_source, is_used } in providers {
            if !is_used && CLOUDS.contains(&name.as_str()) {
                continue;
            }
            names.extend(key_source.iter().flat_map(|source| source.split(is_not_in_a_name)).map(str::to_owned));
            match FAMILIES.iter().find(|(family, _)| name.starts_with(family)) {
                Some((_, family)) => prefixes.extend(family.iter().map(|prefix| prefix.to_string())),
                None => prefixes.push(name.to_uppercase().replace('-', "_") + "_"),
            }
            for value in [&models["providers"][name], &auth[name]].into_iter().flat_map(texts_in) {
                names.extend(named_in(value).map(str::to_owned));
                programs.extend(programs_in(value).map(str::to_owned));
            }
        }
        Ok(Self { names, prefixes, programs })
    }

    pub fn covers(&self, name: &str) -> bool {
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
            || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// `PATH` cannot be kept, because the target's tools are on it. So the user is told if a key's program is now missing,
    /// or comes from `project`.
    pub fn warnings_about_path(&self, before: &Variables, after: &Variables, project: &Path) -> Vec<Notice> {
        let warning = |name: &String| {
            let [old, new] = [before, after].map(|all| program::find(name, variables::value_in(all, "PATH")));
            let text = match new {
                _ if new == old => return None,
                None => format!("The command for your key runs {}, which is no longer on PATH.", show(name)),
                Some(new) if new.starts_with(project) => format!("The command for your key now runs {}.", show(new)),
                Some(_) => return None,
            };
            Some(Notice::warning(text).hint(format!("give the full path of {} in that command", show(name))))
        };
        self.programs.iter().filter_map(warning).collect()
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

fn programs_in(value: &str) -> impl Iterator<Item = &str> {
    let commands = value.strip_prefix('!').into_iter().flat_map(|line| line.split(['|', ';', '&', '(', '`']));
    let programs = commands.filter_map(|command| command.split_whitespace().find(|word| !word.contains('=')));
    // The shell has these two itself.
    programs.filter(|word| !word.contains(['/', '\\']) && !["echo", "printf"].contains(word))
}
