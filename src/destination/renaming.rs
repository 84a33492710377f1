//! An old path and the new one that it has become.
