//! Ctrl-C ends the program at once, except inside a transaction, which first cleans up.
//! In the helper, Esc in pi has the same effect on the call that is being answered.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, bail};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::error::Code;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static MAY_DIE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
thread_local!(static IGNORED: Cell<bool> = const { Cell::new(false) });

pub fn install() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, MAY_DIE.clone())?;
        flag::register(signal, REQUESTED.clone())?;
    }
    Ok(())
}

/// Makes a write past `ulimit -f` an error, which is cleaned up after, instead of the end of the program.
/// A handler, unlike ignoring the signal, is not passed on to the programs that we start.
pub fn catch_file_size_signal() -> Result<()> {
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Ok(())
}

/// Makes [`check`] fail, or pass again, without a signal.
pub fn set_requested(requested: bool) {
    REQUESTED.store(requested, SeqCst);
}

/// Runs `work`, during which a signal only makes [`check`] fail.
pub fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let before = MAY_DIE.swap(false, SeqCst);
    let result = work();
    MAY_DIE.store(before, SeqCst);
    result
}

/// Runs `work`, which tidies up after a move that has already taken effect, to its end.
pub fn ignored<T>(work: impl FnOnce() -> T) -> T {
    let before = IGNORED.replace(true);
    let result = work();
    IGNORED.set(before);
    result
}

pub fn check() -> Result<()> {
    if REQUESTED.load(SeqCst) && !IGNORED.get() {
        bail!(
            Code::Interrupted
                .because("interrupted")
                .hint("no session is half moved; run the same command again to do the rest")
        );
    }
    Ok(())
}
