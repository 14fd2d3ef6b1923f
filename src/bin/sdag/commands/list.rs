//! `sdag list`

use std::io::Write;

use crate::args::{File, TextOrJson};
use crate::console::{Console, Outcome};
use crate::input::Input;
use crate::select::{Selection, Selectors};
use crate::{json, names};

/// A longer name does not widen its column for the rows after it.
const MAX_COLUMN: usize = 40;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// A row, or a JSON object, for each DAG
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut input = Input::open(&args.file.path, console)?;
    let mut selection = Selection::new(selectors);
    let mut widths = [20, 16];
    let mut needs_heading = console.is_terminal;
    while let Some(dump) = selection.next(&mut input, console)? {
        if args.format == TextOrJson::Json {
            json::write_dag(&dump, dump.dag(), &dump.dag().display().as_read(), console)?;
            continue;
        }
        let (function, block) =
            (dump.function().unwrap_or("-"), names::block(&dump).unwrap_or("-".into()));
        widths = [
            widths[0].max(function.len().min(MAX_COLUMN)),
            widths[1].max(block.len().min(MAX_COLUMN)),
        ];
        if std::mem::take(&mut needs_heading) {
            console.write_all(
                row(["index", "function", "block", "phase", "nodes", ""], widths).as_bytes(),
            )?;
        }
        let (index, stage, count) =
            (dump.index().to_string(), names::stage(&dump), dump.node_count().to_string());
        let mark = if dump.is_unchanged() { "  unchanged" } else { "" };
        console
            .write_all(row([&index, function, &block, &stage, &count, mark], widths).as_bytes())?;
    }
    selection.finish(&input)
}

fn row(
    [index, function, block, phase, count, mark]: [&str; 6],
    [first, second]: [usize; 2],
) -> String {
    format!("{index:>5}  {function:first$}  {block:second$}  {phase:26}  {count:>5}{mark}\n")
}
