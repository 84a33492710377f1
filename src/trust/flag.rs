//! pi's flags `--approve` and `--no-approve`.

/// What the last of them says about every project that pi enters.
pub fn decision<'a>(flags: impl Iterator<Item = &'a str>) -> Option<bool> {
    flags.fold(None, |earlier, flag| match flag {
        "--approve" | "-a" => Some(true),
        "--no-approve" | "-na" => Some(false),
        _ => earlier,
    })
}
