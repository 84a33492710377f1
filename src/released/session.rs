//! pi's session format and storage.

pub use crate::product::session::{Header, Session, Store};

pub mod compare {
    pub use crate::product::session::compare::{common, covers, from, shared};
}

pub mod find {
    pub use crate::product::session::find::{Found, by_id, find};
}

pub mod header {
    pub use crate::product::session::header::{BOM, CWD, Header, PARENT, with_field};
}

pub mod listing {
    pub use crate::product::session::listing::{Filter, Row, gone_directories, list};
}

pub mod open {
    pub use crate::product::session::open::{
        Held, LEASE_FILE, LEASE_VERSION, LOCK_FILE, Lease, OpenSession, OpenSessions, is_locked, lease_dirs,
        leases_dir, read_lease,
    };
}

pub mod store {
    pub use crate::product::session::scan::sessions as scan;
    pub use crate::product::session::store::{AGENT_DIR_VAR, Home, Store, files_in, folder_name, pi_settings};
}

pub mod summary {
    pub use crate::product::session::summary::{Summary, has_conversation, parse_entry};
}
