//! `sdag explain`

mod answer;
mod compiler;
mod describe;
mod report;
mod search;
mod symptom;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use selection_dag::{Explainer, Explanation, FailureKind, Label};

use crate::input::select::Selection;
use crate::input::{Input, cannot_read};
use crate::interrupt;
use crate::options::{File, Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use crate::process::{self, End, Run};
use crate::report::{check_folder, shrink};
use compiler::{Compiler, Recognized};
use describe::Chosen;
use search::Search;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// Say what this node's line means, and not why LLVM failed; may be repeated
    #[arg(long, value_name = "ID", conflicts_with = "run")]
    node: Vec<Label>,
    /// Prose, or a JSON object for each failure or node
    #[arg(long, default_value = "text")]
    format: TextOrJson,
    /// With --run, how long each run of the compiler may take. The search gets ten times as long,
    /// and shrinking five times
    #[arg(long, value_name = "SECONDS", default_value = "60")]
    timeout: u64,
    /// With --run, shrink the IR, and write bug.ll and report.md to this new or empty folder
    #[arg(long, value_name = "FOLDER", requires = "run")]
    report: Option<PathBuf>,
    /// How llvm-reduce asks whether FILE still fails, for --report
    #[arg(long, hide = true)]
    still_fails: Option<PathBuf>,
    /// Run this llc, clang or rustc command, and look for options that make it compile. It takes
    /// all the words after it
    #[arg(long, value_name = "COMMAND", num_args = 1.., allow_hyphen_values = true, conflicts_with = "path")]
    run: Vec<OsString>,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    if let Some(test) = &args.still_fails {
        return shrink::still_fails::<report::Crash>(test, &args.file.path);
    } else if !args.run.is_empty() {
        return rerun(args, console);
    }
    let mut input = Input::open(&args.file.path, console)?;
    let mut explainer = Explainer::new(&mut input.reader);
    let (mut selection, mut chosen) =
        (Selection::new(selectors), Chosen::new(&args.node, selectors));
    for dump in &mut explainer {
        let dump = dump.map_err(|error| cannot_read(&input.name, error))?;
        if selection.admits(&dump) {
            chosen.add(&dump);
        }
    }
    let other_error = explainer.other_error();
    let mut failures = explainer.finish();
    if failures.is_empty() || !args.node.is_empty() {
        chosen.damaged.iter().for_each(|dump| console.diagnose(&input.name, dump));
        if !chosen.is_empty() {
            if failures.is_empty()
                && let Some(error) = other_error
            {
                console.note(format!("sdag: {}", error.text()));
            }
            return chosen.write(args.format, console);
        }
        let hint = match (other_error, selection.finish(&input)) {
            (_, Err(no_dag)) if !args.node.is_empty() => return Err(no_dag),
            (Some(error), _) if args.node.is_empty() => error.text().replace('\n', "\n    "),
            (_, Ok(())) => "to have a node's line put into words, choose it with --node, --opcode or --index".into(),
            (_, Err(no_match)) if selection.has_seen_any() => return Err(no_match),
            _ => "looked for messages such as `Cannot select:`; LLVM writes them to standard error, so a pipe needs 2>&1".into(),
        };
        return Err(chosen.miss.unwrap_or(Stop::NothingFound(format!(
            "nothing to explain in {}: it has no error of LLVM's code generator and no cycle of \
             rewrites\n  {hint}",
            input.name,
        ))));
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
            answer::write_json(failure, search, console)?;
        } else {
            write!(console, "{}", if position > 0 { "\n----\n\n" } else { "" })?;
            answer::write_text(failure, search, console)?;
        }
    }
    // A compiler that refused its options has not failed to generate code.
    if failures.iter().all(|failure| failure.kind() == FailureKind::NoDebugOption) {
        console.mark_found();
    }
    Ok(())
}

fn rerun(args: &Args, console: &mut Console) -> Outcome {
    let program = args.run[0].to_string_lossy();
    let cannot_run = |error| Stop::Error(format!("cannot run {program}: {error}"));
    let limit = Duration::from_secs(args.timeout);
    args.report.as_deref().map_or(Ok(()), check_folder)?;
    let words: Option<Vec<String>> =
        args.run.iter().map(|word| word.to_str().map(String::from)).collect();
    let recognized = match &words {
        Some(words) => interrupt::defer(|| Recognized::new(words, limit))?.map_err(cannot_run)?,
        None => Err("a word of the command is not UTF-8".into()),
    };
    let words = words.unwrap_or_default();

    let recognized = match recognized {
        Ok(recognized) => recognized,
        Err(reason) => {
            // In a process group of its own, it would be stopped for reading the terminal.
            let input = if io::stdin().is_terminal() { Stdio::null() } else { Stdio::inherit() };
            let run = process::run_with(&mut compiler::command(&args.run), input, None, limit);
            let run = run.map_err(cannot_run)?;
            let (failures, search) = (failures_of(&run, limit)?, Search::skipped(&reason));
            write(&failures, Some(&search), args.format, console)?;
            let case =
                report::Case { words: &words, run: &run, failure: &failures[0], search: &search };
            return args.report.as_ref().map_or(Ok(()), |folder| case.write(None, folder, console));
        }
    };
    let input =
        recognized.reads_standard_input().then(|| process::saved(std::io::stdin())).transpose();
    let input =
        input.map_err(|error| Stop::Error(format!("cannot read standard input: {error}")))?;
    interrupt::defer(|| {
        let mut compiler = Compiler::new(recognized, input, limit).map_err(cannot_run)?;
        let run = compiler.first_run().map_err(cannot_run)?;
        let failures = failures_of(&run, limit)?;
        let search = match failures[0].kind() {
            FailureKind::Elsewhere | FailureKind::NoDebugOption => {
                Search::skipped("features and CPUs matter only to the code generator")
            }
            _ => {
                let mut search = search::search(&compiler, &failures[0]).map_err(cannot_run)?;
                if !search.shows_missing_feature(&failures[0]) {
                    report::try_other_llcs(&compiler, &failures[0], &mut search)
                        .map_err(cannot_run)?;
                }
                search
            }
        };
        write(&failures, Some(&search), args.format, console)?;
        let case =
            report::Case { words: &words, run: &run, failure: &failures[0], search: &search };
        args.report.as_ref().map_or(Ok(()), |folder| case.write(Some(&compiler), folder, console))
    })?
}

/// At least one, or else what happened instead.
fn failures_of(run: &Run, limit: Duration) -> Outcome<Vec<Explanation>> {
    let mut failures = symptom::failures_in(&run.output);
    failures.retain(|failure| failure.kind() != FailureKind::Unfinished);
    let message = match run.end {
        End::Succeeded => "the command succeeded, or at least its code generation did, so there is nothing to explain".into(),
        _ if !failures.is_empty() => return Ok(failures),
        End::TimedOut => format!(
            "the command did not end in {} s; raise --timeout, or see \"It hangs\" in the manual",
            limit.as_secs()
        ),
        End::Flooded => format!(
            "the command was ended after {} MiB of output, with no error of LLVM's code generator",
            process::MAX_OUTPUT_BYTES >> 20
        ),
        End::Failed => {
            /// Enough for an error and its source line.
            const LAST_LINES: usize = 10;
            let lines: Vec<&str> = run.output.lines().collect();
            let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n  ");
            let hint = compiler::refusal_in(run).map_or("", |_| "\na rerun may write only in a temporary folder, so leave out the option that asks for this file");
            format!("the command failed, but not in LLVM's code generator:\n  {last}{hint}")
        }
    };
    Err(Stop::NothingFound(message))
}
