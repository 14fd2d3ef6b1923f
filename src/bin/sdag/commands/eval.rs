//! `sdag eval`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use selection_dag::{Dump, Evaluation, Layout};
use serde::Serialize;

use crate::input::pipeline::for_each_dag;
use crate::options::{Running, Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::json::{self, Head};
use crate::output::names;
use crate::output::outcome::{Outcome, Stop};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A log or a paste; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    path: PathBuf,
    #[command(flatten)]
    running: Running,
    /// Give an input its value: %0=0x2a, %1=1,2,3,4 for a vector, 0x1000=0x34,0x12 for bytes of
    /// memory, or '$eax@1=7' for what is there after the first call
    #[arg(long, value_name = "REGISTER=VALUE")]
    set: Vec<String>,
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
    let given = args
        .set
        .iter()
        .try_fold(args.running.evaluator()?, |evaluator, input| evaluator.set(input));
    let evaluator = given.map_err(|error| Stop::Error(format!("bad --set: {error}")))?;
    let mut unread: Vec<&str> = args
        .set
        .iter()
        .filter(|input| !input.starts_with("0x"))
        .map(|input| name_of(input))
        .collect();
    let mut knowing = evaluator.clone();
    for_each_dag(&args.path, selectors, console, |name, dump, console| {
        knowing = if dump.continues_block() { &knowing } else { &evaluator }
            .clone()
            .target_of(dump.dag());
        let evaluation = knowing.evaluate(dump.dag());
        unread.retain(|name| !evaluation.inputs().iter().any(|input| name_of(input) == *name));
        for warning in evaluation.warnings() {
            console.note(format_args!(
                "{name}:{}: warning: {}: {warning}",
                dump.line(),
                names::describe(dump)
            ));
        }
        match args.format {
            TextOrJson::Json => Ok(json::write_line(&object(dump, &evaluation), console)?),
            TextOrJson::Text => write_text(dump, &evaluation, console),
        }
    })?;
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
