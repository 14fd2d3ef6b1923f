//! `sdag find`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use selection_dag::{Captures, Dialect, Dump, Node, Pattern};
use serde::Serialize;

use crate::input::pipeline::for_each_dag;
use crate::options::{Selectors, TextOrJson};
use crate::output::console::Console;
use crate::output::json::{self, Head};
use crate::output::names;
use crate::output::outcome::{Outcome, Stop};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A shape of nodes, such as '(and (srl _, Constant), 255)'
    #[arg(allow_negative_numbers = true)]
    pattern: String,
    /// A log, a crash or a paste; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    path: PathBuf,
    /// Also match the operands of add, and, mul and their kin in the other order
    #[arg(long)]
    commutative: bool,
    /// Print only the number of matches
    #[arg(long)]
    count: bool,
    /// A line, or a JSON object, for each match
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

#[derive(Serialize)]
struct MatchObject<'a> {
    #[serde(flatten)]
    head: Head,
    phase: Option<String>,
    line: u64,
    index: usize,
    id: Option<String>,
    text: String,
    captures: BTreeMap<&'a str, String>,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let bad = |error| Stop::Error(format!("bad pattern: {error}"));
    let pattern: Pattern = args.pattern.parse().map_err(bad)?;
    let pattern = if args.commutative { pattern.commutative() } else { pattern };
    let (mut count, mut has_mirror) = (0_u64, false);
    for_each_dag(&args.path, selectors, console, |_, dump, console| {
        has_mirror |= dump.dag().is_mirror();
        if !dump.dag().is_mirror() {
            pattern.check_operands().map_err(bad)?;
        }
        for node in dump.dag().nodes() {
            let Some(captures) = pattern.captures(node) else { continue };
            count += 1;
            if !args.count {
                write_match(dump, node, &captures, args.format, console)?;
            }
        }
        Ok(())
    })?;
    if args.count {
        writeln!(console, "{count}")?;
    }
    match count {
        0 => Err(Stop::NothingFound(match pattern.check_opcodes() {
            Err(unknown) if !has_mirror => format!("no node matches, and {unknown}"),
            _ => "no node matches; opcodes are spelled as the log has them, and a list needs all its operands, or `...`".into(),
        })),
        _ => Ok(()),
    }
}

fn write_match(
    dump: &Dump,
    node: Node<'_>,
    captures: &Captures<'_>,
    format: TextOrJson,
    console: &mut Console,
) -> Outcome {
    let (dag, id) = (dump.dag(), node.label().map(|label| label.to_string()));
    let value = |value| dag.display_value(value).dialect(Dialect::Llvm22).to_string();
    let text = match id {
        Some(_) => dag.display_node(node).as_read().to_string(),
        None => value(node.id().value(0)),
    };
    let captures = captures.iter().map(|(name, captured)| (name, value(captured)));
    let (line, index) = (dump.line(), dump.index());
    if format == TextOrJson::Json {
        let (head, phase) = (Head::new("match", dump), dump.phase().map(ToString::to_string));
        let object =
            MatchObject { head, phase, line, index, id, text, captures: captures.collect() };
        return Ok(json::write_line(&object, console)?);
    }
    let bound: String = captures.map(|(name, text)| format!("   [${name} = {text}]")).collect();
    Ok(writeln!(console, "{index:>5}  {}: {text}{bound}", names::describe(dump))?)
}
