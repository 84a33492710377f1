//! Which code is a stranger's, and what follows from that. [`refs`], [`commit`] and [`checkout`] each tell it for one
//! kind of thing, [`trust`] says whether it may run, and [`refusal`] keeps pi's own file in step.
//! [`branch`] says when its commits may be dropped, and [`servers`] finds the MCP servers that it would start.

pub mod branch;
pub mod checkout;
pub mod commit;
pub mod refs;
pub mod refusal;
pub mod servers;
pub mod trust;
