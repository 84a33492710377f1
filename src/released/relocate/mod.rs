//! Moving sessions. Warnings were text then, and are notices now.

use crate::product::system::notice::{Level, Notice};

pub mod batch;
pub mod transaction;

fn as_texts(warnings: impl IntoIterator<Item = Notice>) -> Vec<String> {
    let text =
        |notice: Notice| if notice.level == Level::Info { format!("note: {notice}") } else { notice.to_string() };
    warnings.into_iter().map(text).collect()
}

pub mod doctor {
    use crate::product::doctor;
    use crate::product::session::Store;
    pub use crate::released::problem::{Kind, Problem};

    pub fn examine(store: &Store) -> anyhow::Result<Vec<Problem>> {
        doctor::examine(store).map(Problem::all_of)
    }

    /// Returns the problems that were fixed, and warnings.
    pub fn fix(store: &Store) -> anyhow::Result<(Vec<Problem>, Vec<String>)> {
        doctor::fix(store).map(|(fixed, warnings)| (Problem::all_of(fixed), super::as_texts(warnings)))
    }
}

pub mod erase {
    pub use crate::product::transaction::erase::{draft, empty_dirs, scratch};
}

pub mod forks {
    pub use crate::product::moves::forks::Forks;
}

pub mod interrupt {
    pub use crate::product::system::interrupt::{check, deferred, ignored, install};
}

pub mod journal {
    use anyhow::Result;

    pub use crate::product::transaction::journal::{
        OwnedRecord, Record, RecordKind as Kind, Run, abandoned, names, record_path, unique_name,
    };
    pub use crate::product::transaction::lock::StoreLock;

    impl OwnedRecord {
        pub fn create(lock: &StoreLock, record: Record) -> Result<Self> {
            Self::write(lock.store, record)
        }

        pub fn adopt(lock: &StoreLock, name: &str) -> Result<Option<Self>> {
            Self::take_over(lock.store, name)
        }
    }
}

pub mod lease {
    pub use crate::product::lease::holder::Holder;
    pub use crate::product::lease::stale::{discard_draft, sweep};
    use crate::product::session::open::OpenSession;

    impl Holder {
        pub fn publish(&self, sessions: Vec<OpenSession>) -> anyhow::Result<()> {
            self.publish_state(sessions, false)
        }
    }
}

pub mod plan {
    pub use crate::product::transaction::plan::{Move, Plan};
}

pub mod project {
    use super::batch::Mover;
    use super::report::Report;
    use crate::product::destination::Target;
    use crate::product::moves::rename::project;
    use crate::product::moves::rename::trust_decisions::Grants;

    pub fn move_project(mover: Mover, old: &str, new: &Target) -> anyhow::Result<Report> {
        mover.end_with(|mover| {
            let mut report = project::move_renamed(mover, old, new, Grants::Leave)?;
            report.refusal.take().map_or(Ok(report), |refusal| Err(refusal.into()))
        })
    }
}

pub mod recover {
    use anyhow::Result;

    use crate::product::moves::recover as today;
    use crate::product::session::Store;
    use crate::product::session::open::Held;
    use crate::product::transaction::lock::StoreLock;
    use crate::product::transaction::plan::Move;

    #[derive(Debug, Default)]
    pub struct Recovery {
        pub settled: usize,
        pub warnings: Vec<String>,
        today: today::Recovery,
    }

    impl Recovery {
        fn of(today: today::Recovery) -> Self {
            Self { settled: today.settled, warnings: super::as_texts(today.warnings.clone()), today }
        }

        pub fn ensure_settled(&self, mv: &Move) -> Result<()> {
            self.today.ensure_settled(mv)
        }
    }

    pub fn if_needed(store: &Store, own: Option<&Held>) -> Result<Recovery> {
        today::if_needed(store, own).map(Recovery::of)
    }

    pub fn all(lock: &StoreLock, own: Option<&Held>) -> Result<Recovery> {
        today::all(lock, own).map(Recovery::of)
    }
}

pub mod report {
    use serde::Serialize;

    use crate::product::moves::report as today;
    pub use crate::product::moves::report::{Failed, Moved, Status};

    #[derive(Debug, Default, Serialize)]
    pub struct Report {
        pub sessions: Vec<Moved>,
        pub failed: Vec<Failed>,
        pub repointed: usize,
        #[serde(skip)]
        pub warnings: Vec<String>,
    }

    impl Report {
        pub(super) fn add(&mut self, more: today::Report) {
            self.sessions.extend(more.sessions);
            self.failed.extend(more.failed);
            self.repointed += more.repointed;
            self.warnings.extend(super::as_texts(more.warnings));
        }
    }
}

pub mod request {
    use std::path::Path;

    use anyhow::Result;
    use notify::RecommendedWatcher;

    use crate::product::lease::ask::{self, Answer, Wish};
    use crate::product::lease::inbox;
    pub use crate::product::lease::inbox::answer;
    pub use crate::product::lease::request::{Reply, Request};
    use crate::product::session::open::Held;
    use crate::product::transaction::journal::Run;

    /// `None` if that pi quit without answering.
    pub fn send(held: &Held, target: &Path, run: Option<Run>) -> Result<Option<Reply>> {
        Ok(match ask::ask(held, Wish::Move { target, run })? {
            Answer::Replied(reply) => Some(reply),
            Answer::Continues(_) => Some(Reply::Queued),
            Answer::Gone => None,
        })
    }

    /// Calls `on_request` with the name and content of each request, for as long as the watcher is kept.
    pub fn listen(
        lease_dir: &Path,
        on_request: impl Fn(String, Request) + Send + 'static,
    ) -> Result<RecommendedWatcher> {
        let dir = lease_dir.to_owned();
        let take = move || inbox::take_all(&dir).into_iter().for_each(|(name, file)| on_request(name, file.request));
        inbox::watch(lease_dir, take)
    }
}

pub mod step {
    use crate::product::system::error::Failure;
    use crate::product::transaction::plan::Move;
    pub use crate::product::transaction::step::Stage;

    #[non_exhaustive]
    pub struct Step {
        pub mv: Move,
        pub stage: Stage,
        pub failure: Option<Failure>,
    }
}

pub mod undo {
    use super::batch::Mover;
    use super::report::Report;
    pub use crate::product::moves::undo::history::Last;
    use crate::product::moves::undo::reverse;

    pub fn undo(mover: Mover) -> anyhow::Result<Report> {
        mover.end_with(reverse::undo)
    }
}
