//! Starting programs that can read all that the user can, and change only one folder.

use std::io;
use std::path::Path;

/// Calls `start`. The programs that it starts, and their children, can write only in `folder`.
///
/// Linux's Landlock needs no privileges, and also works in a container. A kernel without it
/// restricts nothing.
#[cfg(target_os = "linux")]
pub(crate) fn writing_only_in<T: Send>(
    folder: &Path,
    start: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

    let restrict = || {
        // Version 3 is the last that added a way to change a file: truncating it.
        let writes = AccessFs::from_write(ABI::V3);
        let allowed = path_beneath_rules([folder, Path::new("/dev/null")], writes);
        Ruleset::default().handle_access(writes)?.create()?.add_rules(allowed)?.restrict_self()
    };
    // A restriction lasts as long as the thread that asked for it.
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| restrict().map_err(io::Error::other).and_then(|_| start()));
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Other systems restrict nothing.
#[cfg(not(target_os = "linux"))]
pub(crate) fn writing_only_in<T>(_: &Path, start: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    start()
}
