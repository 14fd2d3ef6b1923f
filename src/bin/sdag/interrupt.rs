//! Ctrl-C while there is something to clean up.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The signal that has arrived, or 0.
static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Runs `work`, and lets an interrupt end the program only once `work` has returned and so cleaned
/// up after itself.
pub(crate) fn defer<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    let is_over = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP, signal_hook::consts::SIGQUIT];
    #[cfg(not(unix))]
    let signals = [SIGINT, SIGTERM];
    for signal in signals {
        flag::register_usize(signal, PENDING.clone(), signal as usize)?;
        flag::register_conditional_default(signal, is_over.clone())?;
    }
    let result = work();
    is_over.store(true, Ordering::SeqCst);
    if is_pending() {
        low_level::emulate_default_handler(PENDING.load(Ordering::SeqCst) as i32)?;
    }
    Ok(result)
}

/// Whether deferred work should stop early.
pub(crate) fn is_pending() -> bool {
    PENDING.load(Ordering::SeqCst) != 0
}
