//! Lists the files that pi and the exported modules load, so that `src/install` can embed them.

use std::path::PathBuf;
use std::{env, fs, io};

/// What the exported modules import.
const COMMON: &str = "extension/common";
/// pi finds the extension through the last two, so they are installed last.
const ENTRY_FILES: [&str; 5] =
    ["extension/events.ts", "extension/roots.ts", "extension/generated/bundle.ts", "index.ts", "package.json"];

fn main() -> io::Result<()> {
    // For a folder, cargo also notices files that are added or removed.
    println!("cargo::rerun-if-changed={COMMON}");

    let mut names = Vec::new();
    for entry in fs::read_dir(COMMON)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".ts") && !name.starts_with('.') {
            names.push(format!("{COMMON}/{name}"));
        }
    }
    names.sort();
    names.extend(ENTRY_FILES.map(String::from));
    let rows: String = names
        .iter()
        .map(|name| format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),\n"))
        .collect();
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("extension_files.rs"), format!("&[\n{rows}]\n"))
}
