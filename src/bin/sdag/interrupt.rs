//! Ctrl-C while there is something to clean up.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The signal that has arrived, or 0.
static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Whether a signal may end the program at once.
static IS_IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Runs `work`, and lets an interrupt end the program only once `work` has returned and so cleaned
/// up after itself.
pub(crate) fn defer<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    static HAS_HANDLERS: AtomicBool = AtomicBool::new(false);
    IS_IDLE.store(false, Ordering::SeqCst);
    if !HAS_HANDLERS.swap(true, Ordering::SeqCst) {
        for signal in fatal_signals() {
            flag::register_usize(signal, PENDING.clone(), signal as usize)?;
            flag::register_conditional_default(signal, IS_IDLE.clone())?;
        }
    }
    let result = work();
    IS_IDLE.store(true, Ordering::SeqCst);
    if is_pending() {
        low_level::emulate_default_handler(PENDING.load(Ordering::SeqCst) as i32)?;
    }
    Ok(result)
}

/// The interrupts that are not ignored, as `nohup` has a hangup ignored.
///
/// Asking the system takes `unsafe`. But a shell inherits what is ignored, and cannot trap that.
#[cfg(unix)]
fn fatal_signals() -> Vec<i32> {
    let mut signals =
        vec![SIGINT, SIGTERM, signal_hook::consts::SIGHUP, signal_hook::consts::SIGQUIT];
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", r#"for n do trap "echo $n" "$n"; kill -"$n" $$; done"#, "sh"]);
    if let Ok(answer) = shell.args(signals.iter().map(i32::to_string)).output() {
        let trapped = String::from_utf8_lossy(&answer.stdout);
        signals.retain(|signal| trapped.lines().any(|line| line.parse() == Ok(*signal)));
    }
    signals
}

#[cfg(not(unix))]
fn fatal_signals() -> Vec<i32> {
    vec![SIGINT, SIGTERM]
}

/// Whether deferred work should stop early.
pub(crate) fn is_pending() -> bool {
    PENDING.load(Ordering::SeqCst) != 0
}
