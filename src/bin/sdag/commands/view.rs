//! `sdag view`

use std::path::PathBuf;

use selection_dag::{Dump, Explainer, History, Page, PageFull};

use crate::input::select::Selection;
use crate::input::{Input, cannot_read};
use crate::options::File;
use crate::options::Selectors;
use crate::options::is_standard;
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
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let output = args.output.display();
    if !is_standard(&args.output) && file::is_same_file(&args.file.path, &args.output) {
        return Err(Stop::Error(format!(
            "{output} is the input; choose another name for the page"
        )));
    }
    let mut input = Input::open(&args.file.path, console)?;
    let mut selection = Selection::new(selectors);
    let name = input.name.clone();
    let too_large = |full: PageFull, function: &str| {
        Stop::Error(format!(
            "{name} is {full}\n  select less with --function, --block, --phase or --index \
             (see `sdag list`), as in\n  sdag view {name} --function '{function}' -o {output}\n  \
             or draw a part of one DAG with `sdag print --node ID --depth N --format svg`"
        ))
    };
    // The page may be published, so it does not say where the log was kept.
    let mut page = Page::new(&args.file.path.file_name().unwrap_or_default().to_string_lossy());
    let mut explainer = Explainer::new(&mut input.reader);
    for history in History::group(&mut explainer) {
        let history = history.map_err(|error| cannot_read(&name, error))?;
        let Some(history) = history.filter(|dump| selection.admits(dump)) else { continue };
        history.dumps().iter().for_each(|dump| console.diagnose(&name, dump));
        let function = history.dumps().iter().find_map(Dump::function).unwrap_or("");
        page.add(&names::demangle(function), &history).map_err(|it| too_large(it, function))?;
    }
    let failures = explainer.finish();
    selection.finish(&input)?;
    for failure in &failures {
        let function = failure.function().unwrap_or("");
        if selection.admits_failure(failure) {
            page.add_failure(&names::demangle(function), failure)
                .map_err(|it| too_large(it, function))?;
        }
    }
    if is_standard(&args.output) {
        return Ok(console.write_exactly(page.to_string().as_bytes())?);
    }
    file::replace(&args.output, &page.to_string())
        .map_err(|error| Stop::Error(format!("cannot write {output}: {error}")))
}
