//! Which pis work in a directory, for whoever is about to change or remove the files there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::unleased::UnleasedPis;
use crate::git::checkout::Checkout;
use crate::git::worktrees;
use crate::session::Store;
use crate::session::open::{LeasedSession, OpenSessions, Subagent};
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
    pub fn others_in(&self, dir: &Path, own: Option<&LeasedSession>) -> Vec<String> {
        let unknown = self.open.unreadable_leases();
        let unknown =
            unknown.map(|lease| format!("a pi whose lease, {}, is damaged or from a newer pi-cwd", show(lease)));
        self.seen_in(dir, own).into_iter().chain(unknown).collect()
    }

    /// [`Self::others_in`] the checkout at `root`, without those in other worktrees that lie below it.
    pub fn others_in_checkout(&self, root: &Path, own: Option<&LeasedSession>) -> Vec<String> {
        let linked = Checkout::around(root).map(|checkout| worktrees::linked(&checkout.common_dir)).unwrap_or_default();
        let nested = linked.iter().filter(|tree| is_inside(root, &tree.dir) && !is_inside(&tree.dir, root));
        let elsewhere: BTreeSet<_> = nested.flat_map(|tree| self.seen_in(&tree.dir, own)).collect();
        self.others_in(root, own).into_iter().filter(|pi| !elsewhere.contains(pi)).collect()
    }

    fn seen_in(&self, dir: &Path, own: Option<&LeasedSession>) -> BTreeSet<String> {
        let is_there = |held: &&LeasedSession| {
            held.session.file.iter().chain([&held.session.cwd]).any(|path| is_inside(dir, path))
        };
        let is_working = |held: &&LeasedSession| !held.is_own(own) && held.session.subagent != Some(Subagent::Finished);
        let leased = self.open.iter().filter(is_working).filter(is_there).map(LeasedSession::pi);
        leased.chain(self.unleased.within(&real(dir))).collect()
    }
}

fn real(path: &Path) -> PathBuf {
    paths::real(path).unwrap_or_else(|_| path.to_owned())
}

fn is_inside(dir: &Path, path: &Path) -> bool {
    paths::is_within(real(dir), real(path))
}

/// [`RunningPis::others_in_checkout`] for one checkout.
pub fn others_in_checkout(store: &Store, root: &Path, own: Option<&LeasedSession>) -> Result<Vec<String>> {
    Ok(RunningPis::find(store)?.others_in_checkout(root, own))
}

/// [`RunningPis::others_in`] for one directory.
pub fn others_in(store: &Store, dir: &Path, own: Option<&LeasedSession>) -> Result<Vec<String>> {
    Ok(RunningPis::find(store)?.others_in(dir, own))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lease::holder::Holder;
    use crate::session::open::OpenSession;

    #[test]
    fn only_other_pis_in_or_below_the_directory_are_named() {
        let temp = tempfile::tempdir().unwrap();
        let path = |name: &str| temp.path().join(name);
        let store = Store::locate(Some(&path("agent")), None, path("")).unwrap();
        let start = |pid: u32, cwd: &str| {
            let session =
                OpenSession { seat: 1, id: pid.to_string(), file: None, cwd: path(cwd), draft: false, subagent: None };
            let holder = Holder::take(&store, pid, "").unwrap();
            holder.publish_state(vec![session.clone()], false).unwrap();
            (holder.held(&session), holder)
        };
        let (own, below, _beside) = (start(1, "app"), start(2, "app/web"), start(3, "app2"));
        assert_eq!(others_in(&store, &path("app"), Some(&own.0)).unwrap(), [below.0.pi()]);

        let git = |args: &str| crate::git::command::git(&path("app"), &Vec::from_iter(args.split(' '))).run().unwrap();
        std::fs::create_dir(path("app")).unwrap();
        git("init -q");
        git("-c user.name=u -c user.email=u@example.com -c commit.gpgSign=false commit -q --allow-empty -m first");
        assert_eq!(others_in_checkout(&store, &path("app"), Some(&own.0)).unwrap(), [below.0.pi()]);
        git("worktree add -q web");
        assert_eq!(others_in_checkout(&store, &path("app"), None).unwrap(), [own.0.pi()]);
        assert_eq!(others_in_checkout(&store, &path("app/web"), None).unwrap(), [below.0.pi()]);
        drop(below);
        assert_eq!(others_in(&store, &path("app"), None).unwrap(), [own.0.pi()]);
    }
}
