//! Which pis work in a directory, for whoever is about to change or remove the files there.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::unleased::UnleasedPis;
use crate::session::Store;
use crate::session::open::{Held, OpenSessions};
use crate::system::paths;
use crate::system::text::show;

/// The pis that ran at one moment.
pub struct RunningPis<'a> {
    open: OpenSessions,
    unleased: UnleasedPis<'a>,
}

impl<'a> RunningPis<'a> {
    pub fn find(store: &'a Store) -> Result<Self> {
        let open = OpenSessions::read(store)?;
        Ok(Self { unleased: UnleasedPis::new(store, &open), open })
    }

    /// Those that work in `dir` or below it, or have a session file there, apart from the one that asks with its
    /// session `own`. Each is named for a message, as in "pi (process 12, in /code/app/web)". One whose lease cannot
    /// be read may work anywhere, so it is always named.
    pub fn others_in(&self, dir: &Path, own: Option<&Held>) -> Vec<String> {
        let real = |path: &Path| paths::real(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned();
        let dir = real(dir);
        let is_inside = |path: &Path| paths::below(&dir, &real(path)).is_some();
        let is_there =
            |held: &&Held| is_inside(&held.session.cwd) || held.session.file.as_deref().is_some_and(is_inside);
        let known = self.open.iter().filter(|held| !held.is_own(own)).filter(is_there).map(Held::pi);
        let unknown = self
            .open
            .unreadable_leases()
            .map(|lease| format!("a pi whose lease, {}, is damaged or from a newer pi-cwd", show(lease)));
        Vec::from_iter(known.chain(unknown).chain(self.unleased.within(Path::new(&dir))).collect::<BTreeSet<_>>())
    }
}

/// [`RunningPis::others_in`] for one directory.
#[cfg_attr(not(test), allow(dead_code))]
pub fn others_in(store: &Store, dir: &Path, own: Option<&Held>) -> Result<Vec<String>> {
    Ok(RunningPis::find(store)?.others_in(dir, own))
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
