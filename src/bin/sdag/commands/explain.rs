//! `sdag explain`

use std::fmt;
use std::io::Write;

use selection_dag::{
    Dag, Dialect, Direction, Dump, DumpKind, Failure, FailureKind, Ids, Layout, Node, NodeId,
    Opcode,
};

use super::hint;
use crate::input::Input;
use crate::input::select::Selection;
use crate::options::File;
use crate::options::Selectors;
use crate::output::console::{Console, Outcome, Stop};
use crate::output::names;

/// What fits on one screen beside the prose.
const MAX_NODE_LINES: usize = 20;

pub(crate) fn run(file: &File, selectors: &Selectors, console: &mut Console) -> Outcome {
    let mut input = Input::open(&file.path, console)?.with_events();
    let mut selection = Selection::new(selectors);
    let (mut last, mut crashes) = (None, 0);
    while let Some(dump) = input.next().transpose()? {
        let before: Option<(Dump, bool)> = last.take().filter(|_| dump.continues_block());
        let is_selected = selection.admits(&dump);
        // A crash names no block or phase, so it is also selected through the dump before it.
        if dump.kind() == DumpKind::CannotSelect
            && (is_selected || before.as_ref().is_some_and(|it| it.1))
        {
            console.diagnose(&input.name, &dump);
            write!(console, "{}", if crashes > 0 { "\n----\n\n" } else { "" })?;
            explain_crash(&dump, before.as_ref().map(|it| &it.0), console)?;
            crashes += 1;
        }
        last = Some((dump, is_selected));
    }
    if crashes > 0 {
        return Ok(());
    }
    let last = last.filter(|it| it.1).map(|it| it.0);
    if let Some(cycle) = input.reader.rewrite_cycle() {
        writeln!(
            console,
            "The log ends in a cycle: the same rewrites repeat {} times, as in a hang.\n",
            cycle.turns()
        )?;
        if let Some(dump) = last.filter(|dump| dump.title().is_some()) {
            writeln!(
                console,
                "It starts after {} (line {}).\n",
                names::describe(&dump),
                dump.line()
            )?;
        }
        return Ok(writeln!(console, "One turn:\n{cycle}\n{}", hint::HANG)?);
    }
    match (input.reader.failure(), last) {
        (Some(failure), last) => explain_failure(failure, last.as_ref(), console),
        (None, Some(dump)) if dump.kind() == DumpKind::Node => {
            console.diagnose(&input.name, &dump);
            writeln!(
                console,
                "There is no \"Cannot select\" here. This is the last node that the input shows.\n"
            )?;
            describe_node(&dump, dump.dag().root().node(), console).map(drop)
        }
        (None, _) => {
            selection.finish(&input)?;
            Err(Stop::NothingFound(format!(
                "nothing to explain in {}: the selected DAGs end in no \"Cannot select\" error and no \
                 cycle of rewrites\n  `sdag list` shows them",
                input.name
            )))
        }
    }
}

fn explain_crash(crash: &Dump, before: Option<&Dump>, console: &mut Console) -> Outcome {
    let Some(failed) = crash.dag().get(crash.dag().root()).ok().filter(|node| node.is_shown())
    else {
        return Ok(writeln!(
            console,
            "LLVM could not select a node, but its line ({}) is damaged.",
            crash.line()
        )?);
    };
    writeln!(console, "LLVM could not select {} (line {}).\n", failed.name(), crash.line())?;
    // The dump has the chains and the deep operands that the error leaves out.
    let in_dump = |dump: &Dump| {
        dump.dag().find(failed.label()?).filter(|it| dump.dag().at(*it).name() == failed.name())
    };
    let hint = match before.map(|dump| (dump, in_dump(dump))) {
        Some((dump, Some(node))) => describe_node(dump, node, console)?,
        Some((dump, None)) => {
            writeln!(
                console,
                "It is newer than the last dump of its block: {} (line {}).\n",
                names::describe(dump),
                dump.line()
            )?;
            describe_node(crash, failed.id(), console)?
        }
        None => describe_node(crash, failed.id(), console)?,
    };
    Ok(writeln!(console, "\n{}\n\n{hint}\n\n{}", hint::MEANING, hint::REPORT)?)
}

fn explain_failure(failure: &Failure, last: Option<&Dump>, console: &mut Console) -> Outcome {
    let [meaning, advice] = hint::for_failure(failure.kind());
    writeln!(console, "Line {}: {}\n\n{meaning}\n", failure.line(), failure.message())?;
    let intrinsic =
        failure.message().rsplit_once('%').filter(|_| failure.kind() == FailureKind::Intrinsic);
    let is_named = |node: &Node<'_>| intrinsic.is_some_and(|(_, name)| node.name() == name);
    match last.map(|dump| (dump, dump.dag().nodes().find(is_named))) {
        Some((dump, Some(node))) => {
            writeln!(console, "The last dump before it has the node.\n")?;
            describe_node(dump, node.id(), console)?;
            writeln!(console)?;
        }
        Some((dump, None)) => {
            writeln!(
                console,
                "The last DAG is {} (line {}, --index {}).\n",
                names::describe(dump),
                dump.line(),
                dump.index()
            )?;
        }
        None => console.mark_found(),
    }
    Ok(writeln!(console, "{advice}")?)
}

/// Writes the facts about a node and its operands, and returns the hint that suits it.
fn describe_node(dump: &Dump, node: NodeId, console: &mut Console) -> Outcome<&'static str> {
    let dag = dump.dag();
    let Ok(node) = dag.get(node) else { return Ok("") };
    if let Some(function) = dump.function() {
        writeln!(console, "Function  {}", names::demangle(function))?;
    }
    if let Some(block) = names::block(dump) {
        let (stage, line, index) = (names::stage(dump), dump.line(), dump.index());
        writeln!(
            console,
            "Block     {block}, last dumped as {stage} (line {line}, --index {index})"
        )?;
    }
    let operand_types: Vec<_> = node.operands().map(|operand| dag.type_of(operand)).collect();
    let inputs = operand_types.iter().map(|ty| ty.map_or("?".into(), |ty| ty.to_string()));
    let outputs = node.type_names();
    let (inputs, outputs) =
        (inputs.collect::<Vec<_>>().join(", "), outputs.collect::<Vec<_>>().join(", "));
    writeln!(console, "Node      {}({inputs}) -> {outputs}", node.name())?;
    writeln!(console, "Source    {}", source(node, dag))?;
    writeln!(console, "\nThe node, and each of its operands once:\n")?;
    write_operands(dump, node.id(), console)?;
    Ok(hint::for_node(node, &operand_types.into_iter().flatten().collect::<Vec<_>>()))
}

fn source(node: Node<'_>, dag: &Dag) -> String {
    let readable =
        |location: &str| location.replace(" @[ ", "\n          inlined at ").replace(" ]", "");
    let nearby = || node.operands().find_map(|operand| dag.get(operand).ok()?.location_text());
    match (node.location_text(), nearby()) {
        (Some(location), _) => readable(location),
        (None, Some(location)) => format!("unknown; an operand is from {}", readable(location)),
        (None, None) => "unknown; compile with debug information (-g) to see it".into(),
    }
}

fn write_operands(dump: &Dump, node: NodeId, console: &mut Console) -> Outcome {
    let dag = dump.dag();
    let line_count =
        |dag: &Dag| dag.nodes().filter(|node| node.is_shown() && !node.is_leaf()).count();
    let slice = |steps: usize| dag.slice(&[node], Direction::Operands, steps);
    let steps: Vec<usize> = (1..MAX_NODE_LINES).collect();
    let shown = slice(steps.partition_point(|steps| line_count(&slice(*steps)) <= MAX_NODE_LINES));

    let mark = |node: Node<'_>, out: &mut dyn fmt::Write| {
        let mut missing: Vec<NodeId> = node.operands().map(|operand| operand.node()).collect();
        missing
            .retain(|operand| dag.get(*operand).is_ok_and(|it| it.opcode() == Opcode::NOT_SHOWN));
        missing.dedup();
        let id = |node: &NodeId| dag.display_value(node.value(0)).ids(Ids::Persistent).to_string();
        match missing.iter().map(id).collect::<Vec<_>>().join(", ") {
            ids if ids.is_empty() => Ok(()),
            ids => write!(out, "   [{ids} not shown by LLVM]"),
        }
    };
    let printer =
        shown.display().dialect(Dialect::Llvm22).layout(Layout::Once).ids(Ids::Persistent);
    let printer = printer.start_at(node).annotate(mark);
    console.paint(|color| {
        printer
            .clone()
            .color(color)
            .to_string()
            .lines()
            .map(|it| format!("  {it}\n"))
            .collect::<String>()
    })?;
    let more = line_count(&slice(usize::MAX)) - line_count(&shown);
    if let Some(label) = dag.at(node).label().filter(|_| more > 0) {
        writeln!(
            console,
            "  ... and {more} more: sdag print --index {} --node {label} --layout once",
            dump.index()
        )?;
    }
    Ok(())
}
