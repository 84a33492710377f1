//! Reading a file into memory, with a limit on its size.

use std::borrow::Cow;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, bail};

use super::busy;
use super::error::Code;
use super::text::show;

const MAX_TEXT_MIB: u64 = 16;

/// The text of a file that a person may have saved. `None` if there is no such file.
pub fn text(file: &Path) -> Result<Option<String>> {
    Ok(bytes(MAX_TEXT_MIB, file)?.map(|bytes| decode(&bytes).into_owned()))
}

/// [`text`] for one of pi's own files. pi takes UTF-16 for broken UTF-8, so nothing in such a file is in force.
pub fn text_as_pi_reads(file: &Path) -> Result<Option<String>> {
    Ok(bytes(MAX_TEXT_MIB, file)?.map(|bytes| encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned()))
}

/// Fails if [`text`] would refuse `file` for its size.
pub fn ensure_text_fits(file: &Path) -> Result<()> {
    ensure_fits(MAX_TEXT_MIB, file.metadata().map_or(0, |metadata| metadata.len()), file)
}

/// UTF-8, or the UTF-16 that a byte order mark announces. The mark is dropped.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `None` if there is no such file. A pipe or a device is refused, since reading one may never end.
pub fn bytes(max_mib: u64, file: &Path) -> Result<Option<Vec<u8>>> {
    if let Ok(metadata) = file.metadata() {
        if !metadata.is_file() {
            bail!(Code::InvalidInput.because(format!("{} is not a file", show(file))));
        }
        ensure_fits(max_mib, metadata.len(), file)?;
    }
    match busy::retry(|| fs_err::File::open(file)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        opened => read_up_to(max_mib, opened?, file).map(Some),
    }
}

/// All that `content` holds, which may be a pipe. `file` is its name in a refusal.
pub fn read_up_to(max_mib: u64, content: impl Read, file: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.take((max_mib << 20) + 1).read_to_end(&mut bytes)?;
    ensure_fits(max_mib, bytes.len() as u64, file)?;
    Ok(bytes)
}

/// The last `max_bytes` of `file`. A file that cannot be read gives as much as was read, which may be nothing.
pub fn tail(file: &Path, max_bytes: u64) -> Vec<u8> {
    let mut tail = Vec::new();
    let _ = std::fs::File::open(file).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(max_bytes)))?;
        file.take(max_bytes).read_to_end(&mut tail)
    });
    tail
}

fn ensure_fits(max_mib: u64, length: u64, file: &Path) -> Result<()> {
    if length > max_mib << 20 {
        bail!(Code::InvalidInput.because(format!("{} is larger than the limit of {max_mib} MiB", show(file))));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_as_editors_save_it() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("file");
        assert_eq!(text(&file).unwrap(), None);
        let utf16 = |order: fn(u16) -> [u8; 2]| "\u{feff}项目".encode_utf16().flat_map(order).collect::<Vec<_>>();
        for saved in ["项目".into(), "\u{feff}项目".into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            std::fs::write(&file, saved).unwrap();
            assert_eq!(text(&file).unwrap().unwrap(), "项目");
        }
        assert_ne!(text_as_pi_reads(&file).unwrap().unwrap(), "项目");
    }

    #[test]
    fn reading_stops_at_the_limit() {
        let name = Path::new("endless");
        assert_eq!(read_up_to(1, std::io::repeat(0).take(1 << 20), name).unwrap().len(), 1 << 20);
        let refusal = read_up_to(1, std::io::repeat(0), name).unwrap_err();
        assert_eq!(refusal.to_string(), "endless is larger than the limit of 1 MiB");
    }
}
