//! The binary, run as a user runs it, in scratch homes. Most tests are transcripts: read
//! `snapshots/` as a manual. After a deliberate change, `INSTA_UPDATE=always cargo test` rewrites them.

#![cfg(unix)]

mod adopt;
mod adopt_proofs;
mod branches;
mod complete;
mod copies;
#[cfg(target_os = "linux")]
mod copies_crash;
#[cfg(target_os = "linux")]
mod crash;
mod deleting;
mod departures;
mod doctor;
mod done;
mod exposure;
mod follow;
mod history;
mod imports;
mod install;
mod ls;
mod mac_disk;
#[cfg(target_os = "linux")]
mod machine;
mod missing_worktrees;
mod mv;
mod open_subagents;
mod project;
mod random;
mod ready;
mod renamed;
mod resume;
mod roots;
mod shells;
mod slips;
mod spellings;
mod stored;
mod support;
mod trust;
