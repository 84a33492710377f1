//! A file may be private only because a folder above it is. It must not become readable by leaving that folder.
//! Windows has no such case: there a folder's rights do not guard what lies in it.

use std::path::Path;

/// Whether a folder that holds `from` keeps somebody out who would get into `to`.
#[cfg(unix)]
pub fn would_be_lost(from: &Path, to: &Path) -> bool {
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;

    use crate::system::paths;
    let (Ok(from), Ok(to)) = (paths::real(from), paths::real(to)) else { return true };
    // The folders that hold both make no difference.
    let closed_folders = |dir: &Path, other: &Path| -> Vec<Metadata> {
        let own = dir.ancestors().take_while(|above| !other.starts_with(above));
        own.filter_map(|above| above.metadata().ok()).filter(|folder| folder.mode() & 0o005 != 0o005).collect()
    };
    let is_as_closed = |new: &Metadata, old: &Metadata| {
        new.mode() & !old.mode() & 0o055 == 0 && (new.mode() & 0o050 == 0 || new.gid() == old.gid())
    };
    closed_folders(&from, &to).iter().any(|old| !closed_folders(&to, &from).iter().any(|new| is_as_closed(new, old)))
}

#[cfg(not(unix))]
pub fn would_be_lost(_: &Path, _: &Path) -> bool {
    false
}

/// `permissions`, for the owner alone.
pub fn for_owner(permissions: std::fs::Permissions) -> std::fs::Permissions {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        PermissionsExt::from_mode(permissions.mode() & !0o077)
    }
    #[cfg(not(unix))]
    permissions
}
