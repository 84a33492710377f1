//! Finding the sessions that a directory has left behind, and bringing them there.
//!
//! For each directory that has sessions but is gone, [`proof`] and then [`guess`] look among the [`homes`]
//! for what it has become. [`pairs`] groups their answers for the user. The moving is that of `mv --from`.

mod evidence;
mod guess;
mod homes;
mod identity;
pub(crate) mod notice;
mod pairs;
pub(crate) mod places;
mod proof;
mod search;

pub(crate) use self::pairs::Pair;
pub(crate) use self::search::Search;
