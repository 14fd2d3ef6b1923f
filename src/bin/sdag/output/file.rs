//! Writing a file without ever harming one.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use same_file::Handle;

use crate::interrupt;
use crate::options::is_standard;

/// Whether writing to `output` would change the regular file that `input` is. Either can be `-`.
pub(crate) fn is_same_file(input: &Path, output: &Path) -> bool {
    let handle = |path: &Path, standard: fn() -> io::Result<Handle>| match is_standard(path) {
        true => standard()
            .ok()
            .filter(|handle| handle.as_file().metadata().is_ok_and(|data| data.is_file())),
        // Opening a named pipe would wait for its other end.
        false => path.is_file().then(|| Handle::from_path(path).ok())?,
    };
    handle(output, Handle::stdout)
        .is_some_and(|output| handle(input, Handle::stdin) == Some(output))
}

/// A reader of `path` sees the old file or the new one, never a part.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe is written to, and not replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, text);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    interrupt::defer(|| {
        let create = |path: &Path| fs::File::create_new(path);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
        if let Some(old) = old {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        if interrupt::is_pending() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        file.persist(&path).map(drop).map_err(|failure| failure.error)
    })?
}
