//! The product's folders. Each imports only those that are listed after it.

pub(crate) mod cli;

pub(crate) mod host;
pub(crate) mod install;

pub(crate) mod doctor;

pub(crate) mod moves;

pub(crate) mod lease;

pub(crate) mod environment;
pub(crate) mod roots;
pub(crate) mod transaction;

pub(crate) mod destination;

pub(crate) mod config;
pub(crate) mod git;

pub(crate) mod session;

pub(crate) mod system;
