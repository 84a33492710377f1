//! pi's session format and storage. Reads only.

pub(crate) mod brand;
pub mod compare;
mod file;
pub mod find;
pub mod header;
pub(crate) mod lines;
pub mod listing;
pub(crate) mod nested;
pub mod open;
mod own_folders;
pub(crate) mod resume;
pub(crate) mod scan;
pub mod store;
pub mod summary;
pub(crate) mod touched;

pub use self::file::Session;
pub use self::header::Header;
pub use self::store::Store;
