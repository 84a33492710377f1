//! Reading and writing our records, which are JSON files.
//!
//! Each names its version. What a later version wrote is neither read nor overwritten.

use std::path::Path;

use anyhow::{Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::system::atomic::{self, Durability};
use crate::system::error::Code;
use crate::system::text::show;
use crate::system::whole_file;

/// The version that we write, and the latest that we read.
pub const VERSION: u32 = 1;
const MAX_MIB: u64 = 64;

/// `None` if there is no such file. Fails for a damaged one, and with [`Code::Refused`] for one of a later version.
pub fn read<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    whole_file::bytes(MAX_MIB, file)?.map(|bytes| parse(&bytes, file)).transpose()
}

/// [`read`] for a caller that passes over what it cannot read.
pub fn find<T: DeserializeOwned>(file: &Path) -> Option<T> {
    read(file).ok()?
}

/// [`read`] for a caller that has the bytes of `file` already.
pub fn parse<T: DeserializeOwned>(bytes: &[u8], file: &Path) -> Result<T> {
    refuse_later_version(bytes, file)?;
    serde_json::from_slice(bytes)
        .map_err(|cause| Code::Io.because(format!("cannot read {}: {cause}", show(file))).into())
}

/// Others see all of the new file or none of it, and only its owner can read it. Its folder must exist.
/// A power cut may leave it empty.
pub fn write(file: &Path, record: &impl Serialize) -> Result<()> {
    replace(file, record, Durability::Crash)
}

/// [`write`] for a record that must be on the disk before the change that it describes.
pub fn write_durably(file: &Path, record: &impl Serialize) -> Result<()> {
    replace(file, record, Durability::PowerCut)
}

fn replace(file: &Path, record: &impl Serialize, durability: Durability) -> Result<()> {
    if let Some(present) = whole_file::bytes(MAX_MIB, file)? {
        refuse_later_version(&present, file)?;
    }
    atomic::write_private(file, &serde_json::to_vec(record)?, durability)
}

fn refuse_later_version(bytes: &[u8], file: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        /// The notes for `undo` call it `format`.
        #[serde(alias = "format")]
        version: u64,
    }
    if serde_json::from_slice(bytes).is_ok_and(|Versioned { version }| version > VERSION.into()) {
        bail!(Code::Refused.because(format!("{} was written by a newer pi-cwd", show(file))).hint("upgrade pi-cwd"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::system::error::Failure;

    #[test]
    fn what_a_later_version_wrote_is_neither_read_nor_overwritten() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("record.json");
        for later in [r#"{"version": 2}"#, r#"{"format": 2, "more": []}"#] {
            std::fs::write(&file, later).unwrap();
            assert_eq!(Failure::of(&read::<Value>(&file).unwrap_err()).code, Code::Refused);
            assert_eq!(Failure::of(&write(&file, &json!({ "version": 1 })).unwrap_err()).code, Code::Refused);
            assert_eq!(std::fs::read_to_string(&file).unwrap(), later);
        }
    }

    #[test]
    fn a_damaged_record_is_replaced_by_a_private_one() {
        let dir = tempfile::tempdir().unwrap();
        let (file, record) = (dir.path().join("record.json"), json!({ "version": 1 }));
        assert_eq!(read::<Value>(&file).unwrap(), None);
        std::fs::write(&file, r#"{"vers"#).unwrap();
        assert_eq!(Failure::of(&read::<Value>(&file).unwrap_err()).code, Code::Io);
        write(&file, &record).unwrap();
        assert_eq!(find(&file), Some(record));
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777, 0o600);
    }
}
