//! Replacing this process with another program, and the nearest thing to that on Windows.

use std::io;
use std::process::Command;

/// Makes this process the program, so that signals and the exit code are its own. Returns only if it cannot start.
#[cfg(unix)]
pub fn exec(program: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(program)
}

/// Runs the program, and exits with its code. Returns only if it cannot start.
#[cfg(not(unix))]
pub fn exec(program: &mut Command) -> io::Error {
    // The console sends Ctrl-C to both processes, and it is for the program to say what that means.
    let ignore_ctrl_c = signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default());
    match ignore_ctrl_c.and_then(|_| program.status()) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
