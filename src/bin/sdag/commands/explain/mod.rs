//! `sdag explain`

mod compiler;
mod process;
mod report;
mod search;

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use selection_dag::{Explanation, FailureKind, Reader};

use crate::input::select::Selection;
use crate::input::{Input, cannot_read};
use crate::interrupt;
use crate::options::{File, Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use compiler::Compiler;
use search::Search;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// Prose, or a JSON object for each failure
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    /// With --run, how long each run of the compiler may take
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: u64,
    /// Run this llc, clang or rustc command, and look for options that make it compile. It takes
    /// all the words after it
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true, conflicts_with = "path")]
    run: Vec<OsString>,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    if !args.run.is_empty() {
        let (failures, search) = interrupt::defer(|| rerun(args))??;
        return write(&failures, search.as_ref(), args.format, console);
    }
    let mut input = Input::open(&args.file.path, console)?;
    let mut failures =
        Explanation::all(&mut input.reader).map_err(|error| cannot_read(&input.name, error))?;
    if failures.is_empty() {
        return Err(Stop::NothingFound(format!(
            "nothing to explain in {}: it has no error of LLVM's code generator and no cycle of \
             rewrites\n  {}",
            input.name,
            "looked for messages such as `Cannot select:`; LLVM writes them to standard error, so a pipe needs 2>&1",
        )));
    }
    let mut selection = Selection::new(selectors);
    failures.retain(|failure| selection.admits_failure(failure));
    if failures.is_empty() {
        return Err(Stop::NothingFound(format!(
            "no failure in {} is of the selected DAGs",
            input.name
        )));
    }
    failures
        .iter()
        .filter_map(Explanation::dump)
        .for_each(|dump| console.diagnose(&input.name, dump));
    write(&failures, None, args.format, console)
}

fn write(
    failures: &[Explanation],
    search: Option<&Search>,
    format: TextOrJson,
    console: &mut Console,
) -> Outcome {
    for (position, failure) in failures.iter().enumerate() {
        if format == TextOrJson::Json {
            report::write_json(failure, search, console)?;
        } else {
            write!(console, "{}", if position > 0 { "\n----\n\n" } else { "" })?;
            report::write_text(failure, search, console)?;
        }
    }
    // A compiler that refused its options has not failed to generate code.
    if failures.iter().all(|failure| failure.kind() == FailureKind::NoDebugOption) {
        console.mark_found();
    }
    Ok(())
}

fn rerun(args: &Args) -> Outcome<(Vec<Explanation>, Option<Search>)> {
    let program = args.run[0].to_string_lossy();
    let cannot_run = |error| Stop::Error(format!("cannot run {program}: {error}"));
    let compiler =
        Compiler::new(&args.run, Duration::from_secs(args.timeout)).map_err(cannot_run)?;
    let first = compiler.run(&[]).map_err(cannot_run)?;
    if first.has_succeeded {
        return Err(Stop::NothingFound(
            "the command succeeded, so there is nothing to explain".into(),
        ));
    }
    let failures = Explanation::all(&mut Reader::new(first.output.as_bytes()))
        .map_err(|error| Stop::Error(format!("cannot read the output of {program}: {error}")))?;
    if failures.is_empty() {
        /// Enough for an error and its source line.
        const LAST_LINES: usize = 10;
        let lines: Vec<&str> = first.output.lines().collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n  ");
        return Err(Stop::NothingFound(match first.has_timed_out {
            true => format!(
                "the command did not end in {} s; raise --timeout, or see \"It hangs\" in the manual",
                args.timeout
            ),
            false => format!("the command failed, but not in LLVM's code generator:\n  {last}"),
        }));
    }
    let search = search::search(&compiler, &failures).map_err(cannot_run)?;
    Ok((failures, Some(search)))
}
