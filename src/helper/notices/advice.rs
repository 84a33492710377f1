//! Remembers which advice was given in each repository, so that it is given once. Losing the record harms nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::git::checkout::Checkout;
use crate::session::Store;
use crate::state::record;
use crate::system::notice::Notice;

#[derive(Default, Serialize, Deserialize)]
struct AdviceFile {
    version: u32,
    /// By the repository's git folder.
    given: BTreeMap<PathBuf, BTreeSet<String>>,
}

/// Adds to each notice its advice, unless that has been given in the repository around `dir`.
pub fn add_if_new(store: &Store, dir: &Path, notices: &mut [Notice]) {
    for notice in notices {
        if let Some(advice) = notice.advice.take().filter(|advice| is_first_time(store, dir, advice)) {
            notice.text = format!("{} {advice}", notice.text);
        }
    }
}

fn is_first_time(store: &Store, dir: &Path, advice: &str) -> bool {
    let Some(checkout) = Checkout::around(dir) else { return true };
    let file = store.state_dir().join("advice.json");
    let mut given = record::find::<AdviceFile>(&file).unwrap_or_default().given;
    let is_new = given.entry(checkout.common_dir).or_default().insert(advice.to_owned());
    if is_new {
        let _ = record::write(&file, &AdviceFile { version: record::VERSION, given });
    }
    is_new
}
