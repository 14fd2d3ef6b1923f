//! `sdag view`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use selection_dag::{Dump, History, Page};

use crate::args::File;
use crate::console::{Console, Outcome, Stop};
use crate::input::{Input, is_stdin};
use crate::names;
use crate::select::{Selection, Selectors};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// Where to write the page, or - for standard output
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let output = args.output.display();
    if is_same_file(&args.file.path, &args.output) {
        return Err(Stop::Error(format!(
            "{output} is the input; choose another name for the page"
        )));
    }
    let mut input = Input::open(&args.file.path, console)?.with_events();
    let mut selection = Selection::new(selectors);
    let name = input.name.clone();
    // The page may be published, so it does not say where the log was kept.
    let mut page = Page::new(&args.file.path.file_name().unwrap_or_default().to_string_lossy());
    for history in History::group(&mut input) {
        let Some(history) = history?.filter(|dump| selection.admits(dump)) else { continue };
        history.dumps().iter().for_each(|dump| console.diagnose(&name, dump));
        let function = history.dumps().iter().find_map(Dump::function).unwrap_or("");
        page.add(&names::demangle(function), &history).map_err(|full| {
            Stop::Error(format!(
                "{name} is {full}\n  select less with --function, --block, --phase or --index \
                 (see `sdag list`), as in\n  sdag view {name} --function '{function}' -o {output}\n  \
                 or draw a part of one DAG with `sdag print --node ID --depth N --format svg`"
            ))
        })?;
    }
    selection.finish(&input)?;
    if is_stdin(&args.output) {
        return Ok(write!(console, "{page}")?);
    }
    replace_file(&args.output, &page.to_string())
        .map_err(|error| Stop::Error(format!("cannot write {output}: {error}")))
}

#[cfg(unix)]
fn is_same_file(input: &Path, output: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| {
        fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|it| (it.dev(), it.ino()))
    };
    let input = identity(if is_stdin(input) { Path::new("/dev/stdin") } else { input });
    input.is_some() && input == identity(output)
}

#[cfg(not(unix))]
fn is_same_file(input: &Path, output: &Path) -> bool {
    fs::canonicalize(input).is_ok_and(|input| fs::canonicalize(output).is_ok_and(|it| it == input))
}

/// A reader of `path` sees the old file or the new one, never a part.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe is written to, and not replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, text);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    if let Some(old) = old {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
