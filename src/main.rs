//! Moves a session of the pi coding agent to another working directory. `docs/architecture.md` is the map.

mod cli;
mod config;
mod destination;
mod doctor;
mod environment;
mod git;
mod host;
mod install;
mod lease;
mod moves;
mod roots;
mod session;
mod system;
mod transaction;

/// The static Linux binaries use musl, whose allocator hands each freed buffer back to the kernel at once.
/// That makes reading many sessions several times slower.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
