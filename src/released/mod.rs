//! Every public path and shape of the earlier releases, by re-export or by a thin conversion.
//! Nothing in the product imports this folder. `tests/released/` uses it as a dependent crate would.
//!
//! When the product needs to change a type that is re-exported here, the old shape moves here, with a conversion.

pub mod cli;
pub mod host;
mod problem;
pub mod relocate;
pub mod session;
pub mod settings;
pub mod target;

pub mod atomic {
    pub use crate::product::system::atomic::write;
}

pub mod cmd {
    use std::process::ExitCode;

    use crate::product::cli;
    pub use crate::product::cli::{Output, main};
    use crate::product::system::notice::Notice;

    pub fn run(cli: super::cli::Cli, out: Output) -> anyhow::Result<ExitCode> {
        cli::run(&(&cli).into(), out)
    }

    impl Output {
        pub fn warn(self, text: &str) {
            self.tell(&Notice::warning(text));
        }
    }
}

pub mod error {
    pub use crate::product::system::error::{Code, Failure};
    use crate::product::system::notice::Notice;

    impl Failure {
        /// Cause and hint as one text, for places that have no room for two.
        pub fn explained(&self) -> String {
            Notice::of_failure(self).to_string()
        }
    }
}

pub mod install {
    pub use crate::product::install::{Installation, State, VERSION};

    pub mod others {
        use crate::product::install::others;
        pub use crate::product::install::others::{Other, find};
        use crate::product::session::Store;
        use crate::released::problem::Problem;

        pub fn problems(store: &Store) -> anyhow::Result<Vec<Problem>> {
            others::problems(store).map(Problem::all_of)
        }
    }
}

pub mod paths {
    pub use crate::product::system::paths::{
        absolute, below, entries, expand_home, folder_of, is_taken, is_windows, last_component, missing, real,
        same_file, same_name, without_verbatim_prefix,
    };
}

pub mod roots {
    pub use crate::product::roots::{Root, Source, resolve};

    pub mod agent {
        use std::path::Path;

        use crate::product::roots::agent;
        pub use crate::product::roots::agent::Whereabouts;
        use crate::product::roots::gates::Admitted;
        use crate::released::settings::Settings;

        /// `target` is absolute. Fails with `CONSENT_REQUIRED` where only the user can allow the move.
        pub fn admit(
            settings: &Settings,
            session: Whereabouts,
            target: &Path,
            consent: bool,
        ) -> anyhow::Result<Admitted> {
            agent::admit(&settings.to_todays(), session, target, consent)
        }
    }
    pub mod files {
        pub use crate::product::roots::files::{Entry, FileCall as Call};
    }
    pub mod gates {
        pub use crate::product::roots::gates::{Admitted, Gates, permission};
    }
    pub mod policy {
        pub use crate::product::roots::policy::{Mode, Pattern, Policy, RootKind, Rule};
    }
}

pub mod text {
    pub use crate::product::system::text::{count, quote, show, show_lines};
}
