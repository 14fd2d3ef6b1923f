//! `sdag eval`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use selection_dag::{Dump, Evaluation, Layout};
use serde::Serialize;

use crate::input::select::Selection;
use crate::input::{Input, target};
use crate::options::{Running, Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::json::{self, Head};
use crate::output::names;
use crate::output::outcome::Outcome;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A log or a paste; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    running: Running,
    /// A dump with the values, or a JSON object, for each DAG
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

#[derive(Serialize)]
struct ValuesObject<'a> {
    #[serde(flatten)]
    head: Head,
    phase: Option<String>,
    line: u64,
    index: usize,
    inputs: &'a [String],
    registers: BTreeMap<String, Option<String>>,
    /// By id, the text of each result.
    nodes: BTreeMap<String, Vec<String>>,
    undefined_behavior: Option<String>,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let evaluator = args.running.evaluator()?;
    let registers = args.running.set.iter().filter(|input| !input.starts_with("0x"));
    let mut unread: Vec<&str> = registers.map(|input| name_of(input)).collect();
    let mut input = Input::open(&args.path, console)?;
    let (name, mut selection) = (input.name.clone(), Selection::new(selectors));
    for block in target::blocks(&mut input, evaluator) {
        let block = block?;
        let dumps = block.history.dumps();
        for dump in dumps.iter().filter(|dump| selection.admits(dump)) {
            console.diagnose(&name, dump);
            let evaluator = block.evaluator()?;
            let evaluation = evaluator.evaluate(dump.dag());
            unread.retain(|name| !evaluation.inputs().iter().any(|input| name_of(input) == *name));
            for warning in evaluation.warnings() {
                let (line, place) = (dump.line(), names::describe(dump));
                console.note(format_args!("{name}:{line}: warning: {place}: {warning}"));
            }
            match args.format {
                TextOrJson::Json => json::write_line(&object(dump, &evaluation), console)?,
                TextOrJson::Text => write_text(dump, &evaluation, console)?,
            }
        }
        if selection.is_exhausted() {
            break;
        }
    }
    selection.finish(&input)?;
    for name in unread {
        console.note(format_args!("sdag: warning: no DAG takes {name} as an input"));
    }
    Ok(())
}

fn name_of(input: &str) -> &str {
    input.split('=').next().unwrap_or(input).trim().trim_start_matches('$')
}

fn write_text(dump: &Dump, evaluation: &Evaluation<'_>, console: &mut Console) -> Outcome {
    if let Some(title) = dump.title() {
        writeln!(console, "{title}")?;
    }
    let flat = dump.dag().display().as_read().layout(Layout::Flat).values(evaluation);
    write!(console, "{flat}")?;
    for (register, value) in evaluation.registers() {
        writeln!(console, "{register} = {value}")?;
    }
    Ok(writeln!(console)?)
}

fn object<'a>(dump: &Dump, evaluation: &'a Evaluation<'_>) -> ValuesObject<'a> {
    let registers = evaluation.registers().map(|(register, value)| {
        (register.to_string(), value.is_defined().then(|| value.to_string()))
    });
    let nodes = dump.dag().nodes().filter_map(|node| {
        let results = (0..node.types().len() as u32)
            .map(|result| evaluation.value(node.id().value(result)).to_string());
        Some((node.label()?.to_string(), results.collect()))
    });
    ValuesObject {
        head: Head::new("values", dump),
        phase: dump.phase().map(ToString::to_string),
        line: dump.line(),
        index: dump.index(),
        inputs: evaluation.inputs(),
        registers: registers.collect(),
        nodes: nodes.collect(),
        undefined_behavior: evaluation
            .undefined_behavior()
            .and_then(|node| dump.dag().at(node).label())
            .map(|label| label.to_string()),
    }
}
