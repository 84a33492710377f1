//! Which pis work in a directory, for whoever is about to change or remove the files there.

use std::path::Path;

use anyhow::Result;

use crate::session::Store;
use crate::session::open::{Held, OpenSessions};
use crate::system::paths;
use crate::system::text::show;

/// The pis that work in `dir` or below it, apart from the one that asks with its session `own`.
/// Each is named for a message, as in "pi (process 12, in /code/app/web)". One whose lease cannot be read may work
/// anywhere, so it is always named.
#[cfg_attr(not(test), allow(dead_code))]
pub fn others_in(store: &Store, dir: &Path, own: Option<&Held>) -> Result<Vec<String>> {
    let (open, dir) = (OpenSessions::read(store)?, paths::real(dir)?);
    let is_inside = |cwd: &Path| {
        paths::real(cwd).is_ok_and(|cwd| paths::below(&dir.to_string_lossy(), &cwd.to_string_lossy()).is_some())
    };
    let known = open.iter().filter(|held| !held.is_own(own) && is_inside(&held.session.cwd)).map(Held::pi);
    let unknown = open
        .unreadable_leases()
        .map(|lease| format!("a pi whose lease, {}, is damaged or from a newer pi-cwd", show(lease)));
    let mut all: Vec<_> = known.chain(unknown).collect();
    all.sort();
    all.dedup();
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lease::holder::Holder;
    use crate::session::open::OpenSession;

    #[test]
    fn only_other_pis_in_or_below_the_directory_are_named() {
        let home = tempfile::tempdir().unwrap();
        let path = |name: &str| home.path().join(name);
        let store = Store::locate(Some(&path("agent")), None, path("")).unwrap();
        let start = |pid: u32, cwd: &str| {
            let session = OpenSession { seat: 1, id: pid.to_string(), file: None, cwd: path(cwd), draft: false };
            let holder = Holder::take(&store, pid).unwrap();
            holder.publish_state(vec![session.clone()], false).unwrap();
            (holder.held(&session), holder)
        };
        let (own, below, _beside) = (start(1, "app"), start(2, "app/web"), start(3, "app2"));
        assert_eq!(others_in(&store, &path("app"), Some(&own.0)).unwrap(), [below.0.pi()]);
        drop(below);
        assert_eq!(others_in(&store, &path("app"), None).unwrap(), [own.0.pi()]);
    }
}
