//! File permissions for copies, so that no copy is more readable than its source. A file can be private by its own
//! mode, or by that of any folder above it. Windows has no modes: there a copy inherits from its folder.

use std::fs::{File, Metadata, Permissions};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use walkdir::WalkDir;

use super::paths;

const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;

/// Who besides the owner can get into a folder, and into the folder that gets its copies, as the bits of a mode.
#[derive(Clone, Copy)]
pub struct Readers {
    of_source: u32,
    of_copy: u32,
}

impl Readers {
    pub fn of(source: &Path, copy: &Path) -> Self {
        let through_all_ancestors =
            |dir: &Path| dir.ancestors().fold(GROUP | OTHERS, |so_far, above| so_far & classes_that_can_enter(above));
        Self { of_source: through_all_ancestors(source), of_copy: through_all_ancestors(copy) }
    }

    /// The same for a subfolder of the source and its copy.
    pub fn below(self, source: &Path, copy: &Path) -> Self {
        Self {
            of_source: self.of_source & classes_that_can_enter(source),
            of_copy: self.of_copy & classes_that_can_enter(copy),
        }
    }

    /// Gives `copy` the mode of its source, less what the folders above the source withhold.
    pub fn give_mode(self, copy: &File, source: &Metadata) {
        let owner_at_least = if source.is_dir() { 0o700 } else { 0 };
        self.set_mode(copy, mode_of(source) | owner_at_least, source);
    }

    /// Closes `copy`, which git has made, to those who cannot read `source`.
    pub fn restrict(self, copy: &Path, source: &Path) {
        let (Ok(own), Ok(source)) = (copy.symlink_metadata(), source.metadata()) else { return };
        let entering = if source.is_dir() { classes_with(0o011, mode_of(&source)) } else { GROUP | OTHERS };
        let mode = mode_of(&own) & (0o7700 | classes_with(0o044, mode_of(&source)) & entering);
        if let Some(Ok(copy)) = (!own.is_symlink()).then(|| File::open(copy)) {
            self.set_mode(&copy, mode, &source);
        }
    }

    /// [`Self::restrict`] for `copy`, and for each file and folder in it. git gives them all the usual modes.
    pub fn restrict_all(self, copy: &Path, source: &Path) {
        self.restrict(copy, source);
        // A mode that the folders above make harmless stays, as it does for a copy.
        if self.of_copy == 0 || cfg!(not(unix)) {
            return;
        }
        let inside = Self { of_source: GROUP | OTHERS, of_copy: GROUP | OTHERS };
        let is_open =
            |data: Metadata| mode_of(&data) & 0o044 == 0o044 && (data.is_file() || mode_of(&data) & 0o011 == 0o011);
        for entry in WalkDir::new(copy).min_depth(1).into_iter().flatten() {
            let original = source.join(entry.path().strip_prefix(copy).unwrap_or(copy));
            if !original.metadata().is_ok_and(is_open) {
                inside.restrict(entry.path(), &original);
            }
        }
    }

    /// Errors are ignored, because some file systems have no modes.
    #[cfg(unix)]
    fn set_mode(self, copy: &File, mode: u32, source: &Metadata) {
        let mut mode = mode & !(self.of_copy & !self.of_source) & if source.is_dir() { 0o2777 } else { 0o777 };
        // What only the source's group may read is not for another group.
        let is_for_group = mode & 0o044 == 0o040;
        let has_that_group = || copy.metadata().is_ok_and(|own| own.gid() == source.gid());
        if is_for_group && !has_that_group() && std::os::unix::fs::fchown(copy, None, Some(source.gid())).is_err() {
            mode &= !GROUP;
        }
        let _ = copy.set_permissions(Permissions::from_mode(mode));
    }

    #[cfg(not(unix))]
    fn set_mode(self, _: &File, _: u32, _: &Metadata) {}
}

/// Whether a folder that holds `from` keeps somebody out who would get into `to`, or could list it.
pub fn is_more_private(from: &Path, to: &Path) -> bool {
    let (Ok(from), Ok(to)) = (paths::real(from), paths::real(to)) else { return cfg!(unix) };
    // The folders that hold both make no difference.
    let closed_folders = |dir: &Path, other: &Path| -> Vec<Metadata> {
        let own = dir.ancestors().take_while(|above| !other.starts_with(above));
        own.filter_map(|above| above.metadata().ok()).filter(|folder| mode_of(folder) & 0o005 != 0o005).collect()
    };
    let is_as_closed = |new: &Metadata, old: &Metadata| {
        mode_of(new) & !mode_of(old) & 0o055 == 0 && (mode_of(new) & 0o050 == 0 || group_of(new) == group_of(old))
    };
    closed_folders(&from, &to).iter().any(|old| !closed_folders(&to, &from).iter().any(|new| is_as_closed(new, old)))
}

pub fn for_owner_only(permissions: Permissions) -> Permissions {
    #[cfg(unix)]
    return Permissions::from_mode(permissions.mode() & !(GROUP | OTHERS));
    #[cfg(not(unix))]
    return permissions;
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn group_of(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return metadata.gid();
    #[cfg(not(unix))]
    return 0;
}

fn classes_that_can_enter(folder: &Path) -> u32 {
    folder.metadata().map_or(GROUP | OTHERS, |metadata| classes_with(0o011, mode_of(&metadata)))
}

fn classes_with(right: u32, mode: u32) -> u32 {
    [GROUP, OTHERS].into_iter().filter(|class| mode & right & class != 0).sum()
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub fn mode_of(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return metadata.mode();
    #[cfg(not(unix))]
    return 0o777;
}
