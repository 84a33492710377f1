//! How the environment changes when a session goes from one directory to another. No value is shown or stored.

mod change;
mod direnv;
mod keep;
mod virtualenv;

pub(crate) use self::change::change;
pub(crate) use self::keep::Keep;
use crate::product::system::variables::Variables;
