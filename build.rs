//! Lists the files of the extension, so that `src/install` can embed all of them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// pi finds the extension through these, so they are listed, and thus installed, last.
const ENTRY_FILES: [&str; 2] = ["index.ts", "package.json"];

fn main() -> io::Result<()> {
    // For a folder, cargo also notices files that are added or removed.
    println!("cargo::rerun-if-changed=extension");

    let mut names = files_in("extension")?;
    names.sort();
    names.extend(ENTRY_FILES.map(String::from));
    let rows: String = names
        .iter()
        .map(|name| format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {name:?}))),\n"))
        .collect();
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out_dir.join("extension_files.rs"), format!("&[\n{rows}]\n"))
}

/// Every file below `dir`, with `/` as the separator. Hidden files and editors' backups are left out.
fn files_in(dir: &str) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.starts_with(['.', '#']) || name.ends_with('~') {
            continue;
        }
        let path = format!("{dir}/{name}");
        if Path::new(&path).is_dir() {
            files.extend(files_in(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}
