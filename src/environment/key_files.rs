//! Reads pi's JSON files that say where API keys come from, such as `auth.json` and `models.json`.

use std::path::Path;

use serde_json::Value;

use crate::system::whole_file;

/// `Null` if there is no such file. `None` if it cannot be read, which is not the same: pi may have read it earlier.
/// pi allows comments and trailing commas in `models.json`. To allow them in the others too only keeps more guards on.
pub fn read(file: &Path) -> Option<Value> {
    let Some(text) = whole_file::text_as_pi_reads(file).ok()? else { return Some(Value::Null) };
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()
}
