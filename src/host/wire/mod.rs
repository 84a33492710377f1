//! What passes between the extension and the helper.

pub mod pipe;
pub mod protocol;
pub mod protocol_1;
#[cfg(test)]
mod typescript;
