//! What passes between the extension and the helper.

pub(crate) mod pipe;
pub(crate) mod protocol;
pub(crate) mod protocol_1;
#[cfg(test)]
mod typescript;
