//! `sdag view`

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use selection_dag::{Dump, Explainer, History, Page, PageFull, PhaseCheck, Verdict};

use crate::input::select::Selection;
use crate::input::{Input, cannot_read, target};
use crate::options::{Comparing, File, Selectors, is_standard};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use crate::output::{file, names};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// Where to write the page, or - for standard output
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
    /// Check each phase as `sdag check` does. The page opens on the rewrite at fault, with the value
    /// of each node
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    comparing: Comparing,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let output = args.output.display();
    if !is_standard(&args.output) && file::is_same_file(&args.file.path, &args.output) {
        return Err(Stop::Error(format!(
            "{output} is the input; choose another name for the page"
        )));
    }
    check_output(&args.output)?;
    let (evaluator, mut verdicts) = (args.comparing.evaluator()?, Vec::new());
    let (first, again) = Input::open_twice(&args.file.path, console)?;
    check_room(args, selectors, first)?;

    let mut input = again.open(console)?;
    let mut selection = Selection::new(selectors);
    let name = input.name.clone();
    // The page may be published, so it does not say where the log was kept.
    let mut page = Page::new(&args.file.path.file_name().unwrap_or_default().to_string_lossy());
    let mut explainer = Explainer::new(&mut input.reader);
    let dumps = explainer.by_ref().map(|dump| dump.map_err(|error| cannot_read(&name, error)));
    for block in target::blocks(dumps, evaluator) {
        let block = block?;
        let (evaluator, history) =
            (block.evaluator(), block.for_traces(&args.comparing.running.semantics)?);
        let Some(history) = history.filter(|dump| selection.admits(dump)) else { continue };
        history.dumps().iter().for_each(|dump| console.diagnose(&name, dump));
        let function = function_of(&history);
        let added = match args.check {
            true => page
                .add_checked(&names::demangle(function), &history, &evaluator?)
                .map(|checks| verdicts.extend(checks.iter().map(PhaseCheck::verdict))),
            false => page.add(&names::demangle(function), &history),
        };
        added.map_err(|full| too_large(args, &name, &full, function))?;
    }
    let failures = explainer.finish();
    selection.finish(&input)?;
    for failure in &failures {
        let function = failure.function().unwrap_or("");
        if selection.admits_failure(failure) {
            page.add_failure(&names::demangle(function), failure)
                .map_err(|full| too_large(args, &name, &full, function))?;
        }
    }
    if args.check {
        console.note(summary(&verdicts));
    }
    if is_standard(&args.output) {
        return Ok(console.write_exactly(page.to_string().as_bytes())?);
    }
    // The work took a while, in which something may have been put there.
    check_output(&args.output)?;
    file::replace(&args.output, &page.to_string())
        .map_err(|error| Stop::Error(format!("cannot write {output}: {error}")))
}

/// Only an empty file or an earlier page may be replaced.
fn check_output(path: &Path) -> Outcome {
    if is_standard(path) || !path.is_file() {
        return Ok(());
    }
    // Every release has started its pages with the same lines.
    let page = Page::new("").to_string();
    let head = page.split_inclusive("<title>").next().unwrap_or(&page).as_bytes();
    let mut start = Vec::new();
    let reason = match fs::File::open(path)
        .and_then(|file| file.take(head.len() as u64).read_to_end(&mut start))
    {
        Ok(_) if start.is_empty() || start == head => return Ok(()),
        Ok(_) => "is not a page that sdag wrote".into(),
        Err(error) => format!("cannot be read ({error})"),
    };
    Err(Stop::Error(format!(
        "{} exists and {reason}, so it is not replaced; choose another name for the page",
        path.display()
    )))
}

fn function_of(history: &History) -> &str {
    history.dumps().iter().find_map(Dump::function).unwrap_or("")
}

/// Reading takes a small part of the time of drawing, so a log that is too large is refused first.
fn check_room(args: &Args, selectors: &Selectors, input: Input) -> Outcome {
    let (name, mut selection) = (input.name.clone(), Selection::new(selectors));
    let mut function = String::new();
    let fits = History::group(input.with_events()).process_results(|blocks| {
        let selected = blocks.filter_map(|history| history.filter(|dump| selection.admits(dump)));
        Page::check_room(selected.inspect(|history| function_of(history).clone_into(&mut function)))
    })?;
    fits.map_err(|full| too_large(args, &name, &full, &function))
}

fn too_large(args: &Args, name: &str, full: &PageFull, function: &str) -> Stop {
    Stop::Error(format!(
        "{name} is {full}\n  select less with --function, --block, --phase or --index \
         (see `sdag list`), as in\n  sdag view {name} --function '{function}' -o {}\n  \
         or draw a part of one DAG with `sdag print --node ID --depth N --format svg`",
        args.output.display()
    ))
}

fn summary(verdicts: &[Verdict]) -> String {
    let count = |wanted| verdicts.iter().filter(|verdict| **verdict == wanted).count();
    let (differ, agree) = (count(Verdict::Differs), count(Verdict::Agrees));
    let open = verdicts.len() - differ - agree;
    format!(
        "sdag: pairs of dumps that differ: {differ}; that agree: {agree}; not wholly compared: \
         {open}. `sdag check` says more"
    )
}
