//! The files of the agent dir that say where keys come from and which programs pi runs for them.

use std::io::ErrorKind;

use serde_json::Value;

use crate::session::Store;

/// `Null` if there is no such file. `None` if it cannot be read, which is not the same: pi may have read it earlier.
/// pi allows comments and trailing commas in `models.json`. To allow them in the others too only keeps more guards on.
pub fn read(store: &Store, name: &str) -> Option<Value> {
    let bytes = match std::fs::read(store.agent_dir.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Some(Value::Null),
        result => result.ok()?,
    };
    jsonc_parser::parse_to_serde_value(&encoding_rs::UTF_8.decode(&bytes).0, &Default::default()).ok()
}
