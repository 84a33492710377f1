//! Telling variables apart by name, and naming them in notices, which never show a value.

use std::collections::{BTreeMap, BTreeSet};

use super::shims;
use crate::session::Store;
use crate::system::text::show;
use crate::system::variables::Variables;

/// New values for some variables. `None` removes one.
pub type Changes = BTreeMap<String, Option<String>>;

const PROXIES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];
const TLS: [&str; 4] = ["NODE_TLS_REJECT_UNAUTHORIZED", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// A notice names no more variables than this in one list.
const MAX_NAMES: usize = 12;

/// The names as a list for a notice. `None` if there are none.
pub fn list(names: &[&String]) -> Option<String> {
    let shown: Vec<_> = names.iter().take(MAX_NAMES).map(show).collect();
    let more = if names.len() > MAX_NAMES { format!(" and {} more", names.len() - MAX_NAMES) } else { String::new() };
    (!names.is_empty()).then(|| shown.join(", ") + &more)
}

/// Whether the variable is internal state of direnv or mise, which means nothing to the user.
pub fn is_bookkeeping(name: &str) -> bool {
    name.starts_with("DIRENV_") || name.starts_with("__MISE_") || name == shims::IGNORED
}

pub fn is_for_network(name: &str) -> bool {
    PROXIES.iter().chain(&TLS).any(|own| own.eq_ignore_ascii_case(name))
}

/// Whether pi finds its own files by this variable, as does a `pi-cwd` that runs among its commands.
pub fn is_pi_variable(store: &Store, name: &str) -> bool {
    ["HOME", "USERPROFILE"].contains(&name)
        || name.starts_with("PI_")
        || name.starts_with(&format!("{}_CODING_AGENT", store.brand.name.to_uppercase()))
}

/// What turns `from` into `to`.
pub fn changes_between(from: &Variables, to: &Variables) -> Changes {
    differing(from, to).map(|name| (name.clone(), to.get(name).cloned())).collect()
}

/// The names of the variables that are not the same in both.
pub fn differing<'a>(one: &'a Variables, other: &'a Variables) -> impl Iterator<Item = &'a String> {
    let names: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    names.into_iter().filter(|name| one.get(*name) != other.get(*name))
}
