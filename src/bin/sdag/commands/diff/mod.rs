//! `sdag diff`

mod overview;
mod report;

use std::path::{Path, PathBuf};

use selection_dag::{DiffOptions, DumpKind, Pair};

use crate::input::Input;
use crate::input::select::Selection;
use crate::options::Selectors;
use crate::options::TextOrJson;
use crate::options::is_standard;
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use report::{Report, Side};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The old log; or the only one, to see what each phase changed
    #[arg(value_name = "A", default_value = "-")]
    old: PathBuf,
    /// The new log
    #[arg(value_name = "B")]
    new: Option<PathBuf>,
    /// Leave out the nodes, and only say where the differences are
    #[arg(long)]
    summary: bool,
    /// Ignore source locations
    #[arg(long)]
    ignore_locations: bool,
    /// Ignore flags such as nsw
    #[arg(long)]
    ignore_flags: bool,
    /// Ignore what versions of LLVM spell differently
    #[arg(long)]
    loose: bool,
    /// Lines with - and +, or JSON objects
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let options =
        DiffOptions::new().ignore_flags(args.ignore_flags).ignore_locations(args.ignore_locations);
    let options = options.loose(args.loose);
    if args.loose {
        console.note(
            "sdag: ignoring poison for undef, `inbounds`, the types of constants, the ranges of \
             lifetime markers, and virtual registers' numbers but for their order",
        );
    }
    match &args.new {
        None => between_phases(args, &options, selectors, console),
        Some(new) if is_standard(new) && is_standard(&args.old) => {
            Err(Stop::Error("only one of the two logs can be standard input".into()))
        }
        Some(new) => between_logs(args, new, &options, selectors, console),
    }
}

fn between_phases(
    args: &Args,
    options: &DiffOptions,
    selectors: &Selectors,
    console: &mut Console,
) -> Outcome {
    let mut input = Input::open(&args.old, console)?;
    let mut selection = Selection::new(selectors);
    let mut report = Report::new(args);
    let (mut last, mut pairs) = (None, 0);
    while let Some(dump) = input.next().transpose()? {
        let is_selected = selection.admits(&dump);
        if is_selected {
            console.diagnose(&input.name, &dump);
        }
        if let Some(before) =
            last.filter(|_| is_selected && dump.continues_block() && dump.kind() == DumpKind::Dump)
        {
            pairs += 1;
            report.pair(&before, &dump, &options.clone().match_ids(dump.keeps_ids()), console)?;
        }
        last = Some(dump);
    }
    selection.finish(&input)?;
    if pairs == 0 {
        console.note("sdag: nothing was compared: no selected DAG follows another of its block");
    }
    Ok(())
}

fn between_logs(
    args: &Args,
    new: &Path,
    options: &DiffOptions,
    selectors: &Selectors,
    console: &mut Console,
) -> Outcome {
    let [mut old_selection, mut new_selection] = [(); 2].map(|()| Selection::new(selectors));
    let mut old = Input::open(&args.old, console)?.with_branch_targets();
    let mut new = Input::open(new, console)?.with_branch_targets();
    let names = [old.name.clone(), new.name.clone()];
    let mut report = Report::new(args);
    console.hold();
    let mut pairs = Pair::all(old_selection.dumps(&mut old), new_selection.dumps(&mut new));
    let outcome: Outcome = pairs.try_for_each(|pair| {
        let pair = pair?;
        let dumps = [pair.old_dump(), pair.new_dump()];
        for (name, dump) in names.iter().zip(dumps) {
            dump.inspect(|dump| console.diagnose(name, dump));
        }
        match dumps {
            [Some(old), Some(new)] => report.pair(old, new, options, console)?,
            [Some(old), None] => report.only_in(Side::Old, &names[0], old, console)?,
            [None, Some(new)] => report.only_in(Side::New, &names[1], new, console)?,
            [None, None] => {}
        }
        Ok(())
    });
    drop(pairs);
    // After an error, the counts would be of a part of the logs only.
    console.release(if outcome.is_ok() { report.overview() } else { String::new() })?;
    outcome?;
    report.summarize(console)?;
    old_selection.finish(&old).and(new_selection.finish(&new))
}
