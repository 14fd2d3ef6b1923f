//! `sdag view`

use std::path::PathBuf;

use itertools::Itertools;
use selection_dag::{Dump, Explainer, History, Page, PageFull, PhaseCheck, Verdict};

use crate::input::select::Selection;
use crate::input::target::Learner;
use crate::input::{Input, cannot_read};
use crate::options::{File, Running, Selectors, is_standard};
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
    running: Running,
    /// With --check, also show new poison and new undefined behaviour
    #[arg(long, requires = "check")]
    poison: bool,
}

/// The check of a log, block by block.
struct Checker {
    learner: Learner,
    verdicts: Vec<Verdict>,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let output = args.output.display();
    if !is_standard(&args.output) && file::is_same_file(&args.file.path, &args.output) {
        return Err(Stop::Error(format!(
            "{output} is the input; choose another name for the page"
        )));
    }
    if args.running.triple.is_some() && !args.check {
        return Err(Stop::Error("--triple is of use only with --check".into()));
    }
    let evaluator = args.running.evaluator()?.poison(args.poison);
    let mut checker =
        args.check.then(|| Checker { learner: Learner::new(evaluator), verdicts: Vec::new() });
    let (first, again) = Input::open_twice(&args.file.path, console)?;
    check_room(args, selectors, first)?;

    let mut input = again.open(console)?;
    let mut selection = Selection::new(selectors);
    let name = input.name.clone();
    // The page may be published, so it does not say where the log was kept.
    let mut page = Page::new(&args.file.path.file_name().unwrap_or_default().to_string_lossy());
    let mut explainer = Explainer::new(&mut input.reader);
    for history in History::group(&mut explainer) {
        let history = history.map_err(|error| cannot_read(&name, error))?;
        let Some(history) = history.filter(|dump| selection.admits(dump)) else { continue };
        history.dumps().iter().for_each(|dump| console.diagnose(&name, dump));
        let function = function_of(&history);
        let added = match &mut checker {
            Some(checker) => checker.add(&history, &mut page),
            None => page.add(&names::demangle(function), &history),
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
    if let Some(checker) = checker {
        console.note(checker.summary());
    }
    if is_standard(&args.output) {
        return Ok(console.write_exactly(page.to_string().as_bytes())?);
    }
    file::replace(&args.output, &page.to_string())
        .map_err(|error| Stop::Error(format!("cannot write {output}: {error}")))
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

impl Checker {
    fn add(&mut self, history: &History, page: &mut Page) -> Result<(), PageFull> {
        let evaluator = self.learner.learn(history.dumps());
        let checks =
            page.add_checked(&names::demangle(function_of(history)), history, evaluator)?;
        self.verdicts.extend(checks.iter().map(PhaseCheck::verdict));
        Ok(())
    }

    fn summary(&self) -> String {
        let count = |wanted| self.verdicts.iter().filter(|verdict| **verdict == wanted).count();
        let (differ, agree) = (count(Verdict::Differs), count(Verdict::Agrees));
        let open = self.verdicts.len() - differ - agree;
        format!(
            "sdag: pairs of dumps that differ: {differ}; that agree on sampled inputs: {agree}; not \
             wholly compared: {open}. `sdag check` says more"
        )
    }
}
