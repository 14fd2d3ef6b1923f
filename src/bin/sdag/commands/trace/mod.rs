//! `sdag trace`

mod start;

use std::io::Write;

use selection_dag::{Dump, History, Label, Node, Step, StepKind, Trace};
use serde::Serialize;

use crate::input::Input;
use crate::input::select::{Selection, no_such_node};
use crate::input::target::{self, Block};
use crate::options::{File, Selectors, Semantics, TextOrJson};
use crate::output::console::Console;
use crate::output::outcome::{Outcome, Stop};
use crate::output::{json, names};
use start::{Place, Start};

/// How many blocks an ambiguous id lists.
const MAX_CANDIDATES: usize = 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    file: File,
    /// A node such as t7, a virtual register such as %5, or a source line such as f.c:12. Ids
    /// restart in each block, so with one, select the block or one of its DAGs too
    #[arg(long, value_name = "ID")]
    node: Start,
    #[command(flatten)]
    semantics: Semantics,
    /// A tree, or one JSON object, for each node
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub(crate) fn run(args: &Args, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut input = Input::open(&args.file.path, console)?.with_events();
    let selection = Selection::new(selectors);
    let better_flag = match &args.node {
        Start::Node(node) => trace_one(*node, args, &mut input, selection, console),
        Start::Place(place) => trace_all(place, args, &mut input, selection, console),
    }?;
    if args.format == TextOrJson::Text
        && let Some(flag) = better_flag
    {
        writeln!(console, "\nLLVM logs more of these links with {flag}")?;
    }
    Ok(())
}

fn if_selected(
    block: Block,
    args: &Args,
    selection: &mut Selection<'_>,
) -> Outcome<Option<History>> {
    let is_selected =
        block.history.dumps().iter().filter(|dump| selection.admits(dump)).count() > 0;
    is_selected.then(|| block.for_traces(&args.semantics)).transpose()
}

/// Returns the option that would have logged more.
fn trace_one(
    node: Label,
    args: &Args,
    input: &mut Input,
    mut selection: Selection<'_>,
    console: &mut Console,
) -> Outcome<Option<&'static str>> {
    let (mut candidates, mut found, mut without_node) = (Vec::new(), None, None);
    for block in target::blocks(&mut *input, args.semantics.evaluator()?) {
        let Some(history) = if_selected(block?, args, &mut selection)? else { continue };
        let first = &history.dumps()[0];
        let Some(trace) = history.trace(node) else {
            without_node.get_or_insert_with(|| no_such_node(&[node], first));
            continue;
        };
        if candidates.len() == MAX_CANDIDATES {
            candidates.push("and more".into());
            break;
        }
        let start = trace.tree().first().map_or("", Step::text);
        candidates.push(format!("--index {:<4} {}: {start}", first.index(), names::place(first)));
        found = Some((history, trace));
    }
    selection.finish(input)?;
    if candidates.len() > 1 {
        return Err(Stop::Error(format!(
            "{node} is ambiguous, because ids restart in each block; choose one with --function and \
             --block, or with --index:\n  {}",
            candidates.join("\n  "),
        )));
    }
    let Some((history, trace)) = found else {
        return without_node.map_or(Ok(None), Err);
    };
    history.dumps().iter().for_each(|dump| console.diagnose(&input.name, dump));
    write_trace(node, &history.dumps()[0], &trace, args.format, console)?;
    Ok(trace.better_flag())
}

/// Traces each node of a register or a line, in whichever blocks have one.
fn trace_all(
    place: &Place,
    args: &Args,
    input: &mut Input,
    mut selection: Selection<'_>,
    console: &mut Console,
) -> Outcome<Option<&'static str>> {
    let (name, mut is_found, mut better_flag) = (input.name.clone(), false, None);
    let mut some_location = None;
    for block in target::blocks(&mut *input, args.semantics.evaluator()?) {
        let Some(history) = if_selected(block?, args, &mut selection)? else { continue };
        history.dumps().iter().for_each(|dump| console.diagnose(&name, dump));
        some_location = some_location.or_else(|| {
            let mut nodes = history.dumps().iter().flat_map(|dump| dump.dag().nodes());
            nodes.find_map(Node::location_text).map(String::from)
        });
        for node in place.nodes_in(&history) {
            let Some(trace) = history.trace(node) else { continue };
            if std::mem::replace(&mut is_found, true) && args.format == TextOrJson::Text {
                writeln!(console)?;
            }
            write_trace(node, &history.dumps()[0], &trace, args.format, console)?;
            better_flag = better_flag.or(trace.better_flag());
        }
    }
    selection.finish(input)?;
    if is_found {
        Ok(better_flag)
    } else {
        Err(Stop::NothingFound(place.why_not_found(some_location)))
    }
}

fn write_trace(
    node: Label,
    first: &Dump,
    trace: &Trace,
    format: TextOrJson,
    console: &mut Console,
) -> Outcome {
    if format == TextOrJson::Json {
        return Ok(json::write_line(&TraceObject::new(node, first, trace), console)?);
    }
    let ends: Vec<String> = trace.ends().iter().map(Label::to_string).collect();
    let is_gone = |step: &Step| matches!(step.kind(), StepKind::Lost | StepKind::Removed);
    let ends = match ends[..] {
        [] if trace.tree().iter().any(is_gone) => "no known node".into(),
        [] => "no node of its own".into(),
        _ => ends.join(", "),
    };
    Ok(write!(console, "{node} in {} ends in {ends}\n\n{trace}", names::place(first))?)
}

#[derive(Serialize)]
struct TraceObject<'a> {
    #[serde(flatten)]
    head: json::Head,
    node: String,
    steps: Vec<StepObject<'a>>,
    ends: Vec<String>,
    tree: Vec<StepObject<'a>>,
    origins: Vec<StepObject<'a>>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    loses: Vec<&'static str>,
}

impl<'a> TraceObject<'a> {
    fn new(node: Label, dump: &Dump, trace: &'a Trace) -> Self {
        let objects = |steps: &'a [Step]| steps.iter().map(StepObject::new).collect();
        Self {
            head: json::Head::new("trace", dump),
            node: node.to_string(),
            steps: objects(trace.steps()),
            ends: trace.ends().iter().map(Label::to_string).collect(),
            tree: objects(trace.tree()),
            origins: objects(trace.origins()),
        }
    }
}

impl<'a> StepObject<'a> {
    fn new(step: &'a Step) -> Self {
        let location = step.loses_location().then_some("location");
        Self {
            kind: match step.kind() {
                StepKind::Origin => "origin",
                StepKind::Absorbed => "absorbed",
                StepKind::Start => "start",
                StepKind::Replaced => "replaced",
                StepKind::Part => "part",
                StepKind::Folded => "folded",
                StepKind::Removed => "removed",
                StepKind::Lost => "lost",
                _ => "changed",
            },
            phase: step.phase().map(ToString::to_string),
            line: step.line(),
            rule: step.rule(),
            logged: step.is_logged(),
            id: step.label().map(|label| label.to_string()),
            text: Some(step.text()).filter(|text| !text.is_empty()),
            parent: step.parent(),
            loses: step.lost_flags().names().chain(location).collect(),
        }
    }
}
