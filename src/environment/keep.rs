//! The variables that no move changes, because pi or the model in use would stop working.

use crate::product::session::Store;
use crate::product::session::store::{pi_settings, texts_in};

/// pi finds its own files and reaches the network by these.
const PIS_OWN: [&str; 6] = ["HOME", "USERPROFILE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

/// The providers whose variables do not all start with their own name.
const FAMILIES: [(&str, &[&str]); 6] = [
    ("amazon-bedrock", &["AWS_"]),
    ("azure", &["AZURE_OPENAI_"]),
    ("github-copilot", &["COPILOT_"]),
    ("google-vertex", &["GOOGLE_", "GCLOUD_"]),
    ("google", &["GEMINI_"]),
    ("cloudflare", &["CLOUDFLARE_"]),
];

pub(crate) struct Keep {
    names: Vec<String>,
    prefixes: Vec<String>,
}

impl Keep {
    /// `key_source` is how pi describes where the provider's key comes from.
    pub(crate) fn for_model(store: &Store, provider: Option<&str>, key_source: Option<&str>) -> Self {
        let mut names: Vec<_> = PIS_OWN.map(str::to_owned).into();
        let mut prefixes = vec!["PI_".to_owned(), format!("{}_CODING_AGENT", store.brand.name.to_uppercase())];
        names.extend(key_source.into_iter().flat_map(|source| source.split(is_not_in_a_name)).map(str::to_owned));
        if let Some(provider) = provider {
            match FAMILIES.iter().find(|(family, _)| provider.starts_with(family)) {
                Some((_, family)) => prefixes.extend(family.iter().map(|prefix| prefix.to_string())),
                None => prefixes.push(provider.to_uppercase().replace('-', "_") + "_"),
            }
            let file = |name: &str| pi_settings(&store.agent_dir.join(name)).unwrap_or_default();
            for settings in [&file("models.json")["providers"][provider], &file("auth.json")[provider]] {
                names.extend(texts_in(settings).into_iter().flat_map(named_in));
            }
        }
        Self { names, prefixes }
    }

    pub(super) fn covers(&self, name: &str) -> bool {
        self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
            || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}

fn is_not_in_a_name(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

/// The variables that a value in pi's settings refers to, as `$NAME` or `${NAME}`.
fn named_in(value: &str) -> Vec<String> {
    let after_dollars = value.split('$').skip(1);
    after_dollars
        .filter_map(|rest| rest.trim_start_matches('{').split(is_not_in_a_name).next())
        .map(str::to_owned)
        .collect()
}
