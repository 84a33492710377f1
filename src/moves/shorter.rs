//! Two copies of one session, of which one holds all of the other.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::session::{Session, compare};

/// Which of the two files is the shorter one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shorter {
    /// The one that was to move. So is one that is as long as the other.
    Source,
    Dest,
}

impl Shorter {
    /// `None` if each holds something that the other lacks.
    pub fn of(source: &Session, dest: &Session) -> Result<Option<Self>> {
        if compare::covers(dest, source)? {
            return Ok(Some(Self::Source));
        }
        Ok(compare::covers(source, dest)?.then_some(Self::Dest))
    }
}
