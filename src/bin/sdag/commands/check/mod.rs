//! `sdag check`

mod report;
mod summary;
mod workers;

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use selection_dag::{Dump, Evaluator, Verdict};

use crate::input::Input;
use crate::input::select::Selection;
use crate::input::target::{Learner, can_be_run};
use crate::options::{Running, Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use summary::Summary;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A log, best one with the rewrites; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    running: Running,
    /// Also report new poison and new undefined behaviour, about which LLVM is known to be loose
    #[arg(long)]
    poison: bool,
    /// How many sets of inputs each pair of dumps is run on [default: more for small DAGs]
    #[arg(long, value_name = "N")]
    inputs: Option<NonZeroUsize>,
    /// A report of each difference, or a JSON object for each pair of dumps
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

/// The dumps of one block up to selection, and which of them the selectors admit.
struct Block {
    dumps: Vec<Dump>,
    selected: Vec<usize>,
    /// It knows what the function's earlier blocks have shown of the target.
    evaluator: Evaluator<'static>,
}

/// What a block adds to the output.
struct Checked {
    /// Those of its dumps that have diagnostics.
    damaged: Vec<Dump>,
    text: String,
    summary: Summary,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut evaluator = args.running.evaluator()?.poison(args.poison);
    if let Some(count) = args.inputs {
        evaluator = evaluator.inputs(count.get());
    }
    let mut input = Input::open(&args.path, console)?.with_events();
    let name = input.name.clone();
    let (mut selection, mut summary) = (Selection::new(selectors), Summary::default());
    let blocks = blocks(&mut input, &mut selection, evaluator);
    workers::in_order(
        blocks,
        |block| check(args, &block),
        |checked| {
            checked.damaged.iter().for_each(|dump| console.diagnose(&name, dump));
            summary.add(checked.summary);
            match args.format {
                TextOrJson::Json => console.write_exactly(checked.text.as_bytes())?,
                TextOrJson::Text => write!(console, "{}", checked.text)?,
            }
            Ok(())
        },
    )?;
    selection.finish(&input)?;
    if summary.count(Verdict::Differs) > 0 {
        console.mark_found();
    }
    match args.format {
        _ if !summary.has_successive_dumps => Err(Stop::NothingFound(
            "no block has two dumps before selection to compare; `sdag log` writes a log that has"
                .into(),
        )),
        TextOrJson::Json => Ok(()),
        TextOrJson::Text => Ok(write!(console, "{summary}")?),
    }
}

/// Those that have a dump that is selected. A phase is compared with the one before, selected or not.
fn blocks(
    input: &mut Input,
    selection: &mut Selection<'_>,
    evaluator: Evaluator<'static>,
) -> impl Iterator<Item = Outcome<Block>> {
    let mut dumps = input.peekable();
    let mut learner = Learner::new(evaluator);
    std::iter::from_fn(move || {
        loop {
            let mut block = match dumps.next()? {
                Ok(first) => vec![first],
                Err(stop) => return Some(Err(stop)),
            };
            while let Some(Ok(dump)) =
                dumps.next_if(|next| next.as_ref().is_ok_and(Dump::continues_block))
            {
                block.push(dump);
            }
            let selected: Vec<usize> =
                block.iter().filter(|dump| selection.admits(dump)).map(Dump::index).collect();
            block.retain(can_be_run);
            if !block.is_empty() && !selected.is_empty() {
                let evaluator = learner.learn(&block).clone();
                return Some(Ok(Block { dumps: block, selected, evaluator }));
            }
        }
    })
}

fn check(args: &Args, block: &Block) -> Checked {
    let (mut text, mut summary) = (String::new(), Summary::default());
    summary.has_successive_dumps = block.dumps.len() > 1;
    for phase in block.evaluator.check(&block.dumps) {
        let [_, later] = phase.dumps();
        if block.selected.contains(&later.index()) {
            summary.note(&phase);
            text += &match args.format {
                TextOrJson::Json => report::json(&phase),
                TextOrJson::Text => report::text(&phase, args),
            };
        }
    }
    let damaged =
        block.dumps.iter().filter(|dump| !dump.diagnostics().is_empty()).cloned().collect();
    Checked { damaged, text, summary }
}
