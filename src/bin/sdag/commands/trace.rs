//! `sdag trace`

use std::io::Write;

use selection_dag::{Dump, History, Label, StepKind, Trace};
use serde::Serialize;

use crate::input::Input;
use crate::input::select::Selection;
use crate::input::select::no_such_node;
use crate::options::Selectors;
use crate::options::{File, TextOrJson};
use crate::output::console::{Console, Outcome, Stop};
use crate::output::{json, names};

/// How many blocks an ambiguous id lists.
const MAX_CANDIDATES: usize = 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// The node. Ids restart in each block, so select the block or one of its DAGs too
    #[arg(long, value_name = "ID")]
    node: Label,
    /// A table, or one JSON object
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut input = Input::open(&args.file.path, console)?.with_events();
    let mut selection = Selection::new(selectors);
    let (mut candidates, mut found, mut without_node) = (Vec::new(), None, None);
    for history in History::group(&mut input) {
        let history = history?;
        if history.dumps().iter().filter(|dump| selection.admits(dump)).count() == 0 {
            continue;
        }
        let Some(trace) = history.trace(args.node) else {
            without_node.get_or_insert_with(|| no_such_node(&[args.node], &history.dumps()[0]));
            continue;
        };
        if candidates.len() == MAX_CANDIDATES {
            candidates.push("and more".into());
            break;
        }
        let first = &history.dumps()[0];
        let start = trace
            .steps()
            .iter()
            .find(|step| step.kind() == StepKind::Start)
            .map_or("", |it| it.text());
        candidates.push(format!("--index {:<4} {}: {start}", first.index(), names::place(first)));
        found = Some((history, trace));
    }
    selection.finish(&input)?;
    if candidates.len() > 1 {
        return Err(Stop::Error(format!(
            "{} is ambiguous, because ids restart in each block; choose one with --function and \
             --block, or with --index:\n  {}",
            args.node,
            candidates.join("\n  "),
        )));
    }
    let Some((history, trace)) = found else {
        return without_node.map_or(Ok(()), Err);
    };
    history.dumps().iter().for_each(|dump| console.diagnose(&input.name, dump));
    let first = &history.dumps()[0];
    if args.format == TextOrJson::Json {
        return Ok(json::write_line(&TraceObject::new(args.node, first, &trace), console)?);
    }
    write!(console, "{} in {}\n\n{trace}", args.node, names::place(first))?;
    if let Some(flag) = trace.better_flag() {
        writeln!(console, "\nLLVM logs more of these links with {flag}")?;
    }
    Ok(())
}

#[derive(Serialize)]
struct TraceObject<'a> {
    #[serde(flatten)]
    head: json::Head,
    node: String,
    steps: Vec<StepObject<'a>>,
}

#[derive(Serialize)]
struct StepObject<'a> {
    kind: &'static str,
    phase: Option<String>,
    line: u64,
    logged: bool,
    id: Option<String>,
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'a str>,
}

impl<'a> TraceObject<'a> {
    fn new(node: Label, dump: &Dump, trace: &'a Trace) -> Self {
        let steps = trace.steps().iter().map(|step| StepObject {
            kind: match step.kind() {
                StepKind::Origin => "origin",
                StepKind::Start => "start",
                StepKind::Replaced => "replaced",
                StepKind::Folded => "folded",
                StepKind::Removed => "removed",
                _ => "changed",
            },
            phase: step.phase().map(ToString::to_string),
            line: step.line(),
            rule: step.rule(),
            logged: step.is_logged(),
            id: step.label().map(|label| label.to_string()),
            text: Some(step.text()).filter(|text| !text.is_empty()),
        });
        Self {
            head: json::Head::new("trace", dump),
            node: node.to_string(),
            steps: steps.collect(),
        }
    }
}
