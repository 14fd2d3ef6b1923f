//! What the `--report` of `explain` and of `check` share: a module that is as small as it gets, a
//! table of versions, and a text that is ready to paste.

pub(crate) mod ir;
pub(crate) mod llc;
pub(crate) mod markdown;
pub(crate) mod shrink;

use std::io::{self, Write};
use std::path::Path;
use std::{fmt, fs};

use serde::Serialize;

use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};

/// What one LLVM does with the module.
#[derive(Serialize)]
pub(crate) struct Verdict {
    pub(crate) llvm: String,
    pub(crate) result: &'static str,
    /// Its own error where that is another, or the names that it does not know.
    pub(crate) detail: Option<String>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "On the same IR, {} {}", self.llvm, self.result)?;
        self.detail.as_ref().map_or(Ok(()), |detail| write!(f, ": {detail}"))
    }
}

pub(crate) fn cannot_write(folder: &Path) -> impl Fn(io::Error) -> Stop {
    |error| Stop::Error(format!("cannot write a report to {}: {error}", folder.display()))
}

pub(crate) fn check_folder(folder: &Path) -> Outcome {
    let name = folder.display();
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => Ok(()),
        Ok(Some(_)) => {
            Err(Stop::Error(format!("{name} is not empty; name a new folder for --report")))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(cannot_write(folder)(error)),
    }
}

/// `skipped` has each step that was left out or cut short, and why.
pub(crate) fn write(
    folder: &Path,
    ir: Option<&[u8]>,
    text: &str,
    skipped: &[String],
    console: &mut Console,
) -> Outcome {
    // The work took a while, in which something may have been put there.
    check_folder(folder)?;
    let create = |name, bytes| fs::File::create_new(folder.join(name))?.write_all(bytes);
    fs::create_dir_all(folder)
        .and_then(|()| ir.map_or(Ok(()), |ir| create("bug.ll", ir)))
        .and_then(|()| create("report.md", text.as_bytes()))
        .map_err(cannot_write(folder))?;
    skipped.iter().for_each(|step| console.note(format!("sdag: skipped: {step}")));
    let files = if ir.is_some() { "bug.ll and report.md" } else { "report.md" };
    console.note(format!("sdag: wrote {files} to {}", folder.display()));
    Ok(())
}
