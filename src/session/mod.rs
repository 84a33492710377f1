//! pi's session format and storage. Reads only.

pub mod brand;
pub mod compare;
mod file;
pub mod find;
pub mod header;
pub mod latest;
pub mod lines;
pub mod listing;
pub mod nested;
pub mod open;
mod own_folders;
pub mod resume;
pub mod scan;
pub mod store;
pub mod summary;
pub mod touched;

pub use self::file::Session;
pub use self::header::Header;
pub use self::store::Store;
