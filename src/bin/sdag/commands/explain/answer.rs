//! Writing an explanation, with its facts apart from its guesses.

use std::fmt;
use std::io::Write;

use selection_dag::{
    Dag, Dialect, Direction, Dump, Explanation, FailureKind, Finding, FindingKind, Ids, Layout,
    Node, NodeId, Opcode,
};
use serde::Serialize;

use super::search::Search;
use crate::output::console::Console;
use crate::output::outcome::Outcome;
use crate::output::{json, names};

/// What fits on one screen beside the prose.
const MAX_NODE_LINES: usize = 20;
/// Prose is wrapped for a terminal of 80 columns.
const WIDTH: usize = 76;

const SECTIONS: [(FindingKind, &str, &str); 3] = [
    (FindingKind::Fact, "Known", "fact"),
    (FindingKind::Guess, "Guessed", "guess"),
    (FindingKind::Advice, "To try (not checked)", "advice"),
];

pub(super) fn write_text(
    failure: &Explanation,
    search: Option<&Search>,
    console: &mut Console,
) -> Outcome {
    let (dump, node) = (failure.dump(), failure.node());
    match node.filter(|_| failure.kind() == FailureKind::CannotSelect) {
        Some(node) => {
            writeln!(console, "Line {}: Cannot select {}\n", failure.line(), node.name())?
        }
        None => writeln!(console, "Line {}: {}\n", failure.line(), failure.message())?,
    }
    let block = dump.and_then(|dump| {
        let (stage, line, index) = (names::stage(dump), dump.line(), dump.index());
        Some(format!(
            "{}, last dumped as {stage} (line {line}, --index {index})",
            names::block(dump)?
        ))
    });
    let rows = [
        ("Function", failure.function().map(names::demangle)),
        ("Block", block),
        ("Target", failure.target().map(String::from)),
        ("Pass", failure.pass().map(String::from)),
        ("Command", failure.command().filter(|_| search.is_none()).map(String::from)),
        ("Node", node.map(signature)),
        ("Source", node.zip(dump).map(|(node, dump)| source(node, dump.dag()))),
    ];
    let rows: String = rows
        .iter()
        .filter_map(|(name, value)| Some(format!("{name:10}{}\n", value.as_ref()?)))
        .collect();
    write!(console, "{rows}{}", if rows.is_empty() { "" } else { "\n" })?;
    if let Some((dump, node)) = dump.zip(node) {
        writeln!(console, "The node, and each of its operands once:\n")?;
        write_operands(dump, node.id(), console)?;
        writeln!(console)?;
    }
    for (kind, heading, _) in SECTIONS {
        let is_elsewhere = failure.kind() == FailureKind::Elsewhere;
        let heading = if is_elsewhere { "Whose it is" } else { heading };
        let findings = findings(failure, search).filter(|finding| finding.kind() == kind);
        // A checked fix has settled what a guess and its advice were about.
        if kind == FindingKind::Fact || search.is_none_or(|search| search.fixes.is_empty()) {
            write_section(heading, findings.map(with_line), console)?;
        }
    }
    if let Some(search) = search {
        let fixes =
            search.fixes.iter().map(|fix| format!("It compiles with {}", fix.arguments.join(" ")));
        write_section("Checked by rerunning", fixes.chain([search.summary.clone()]), console)?;
    }
    Ok(())
}

fn findings<'a>(
    failure: &'a Explanation,
    search: Option<&Search>,
) -> impl Iterator<Item = &'a Finding> {
    let has_rerun = search.is_some();
    failure.findings().iter().filter(move |finding| !(has_rerun && finding.suggests_rerun()))
}

fn with_line(finding: &Finding) -> String {
    match finding.line() {
        Some(line) => format!("Line {line}: {}", finding.text()),
        None => finding.text().into(),
    }
}

fn write_section(
    heading: &str,
    texts: impl Iterator<Item = String>,
    console: &mut Console,
) -> Outcome {
    // Flags and paths stay whole, so that they can be copied.
    let bullet = textwrap::Options::new(WIDTH)
        .initial_indent("  - ")
        .subsequent_indent("    ")
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let mut heading = Some(heading);
    for text in texts {
        heading.take().map_or(Ok(()), |heading| writeln!(console, "{heading}:"))?;
        // What follows a newline is lines of the log.
        let (prose, lines) = text.split_once('\n').unwrap_or((&text, ""));
        writeln!(console, "{}", textwrap::fill(prose, &bullet))?;
        lines.lines().try_for_each(|line| writeln!(console, "      {line}"))?;
    }
    Ok(())
}

/// `brind(?, i64) -> ch`
fn signature(node: Node<'_>) -> String {
    let input = |position| {
        let (operand, result) = (node.operand_node(position)?, node.operand(position)?.result());
        operand.type_names().nth(result as usize)
    };
    let inputs: Vec<_> =
        (0..node.operands().len()).map(|at| input(at).unwrap_or("?".into())).collect();
    format!(
        "{}({}) -> {}",
        node.name(),
        inputs.join(", "),
        node.type_names().collect::<Vec<_>>().join(", ")
    )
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
        missing.retain(|operand| {
            dag.get(*operand).is_ok_and(|node| node.opcode() == Opcode::NOT_SHOWN)
        });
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
            .map(|line| format!("  {line}\n"))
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

#[derive(Serialize)]
struct FailureObject<'a> {
    version: u32,
    kind: &'static str,
    failure: String,
    line: u64,
    message: &'a str,
    function: Option<&'a str>,
    block: Option<&'a str>,
    block_number: Option<u32>,
    target: Option<&'a str>,
    pass: Option<&'a str>,
    command: Option<&'a str>,
    node: Option<String>,
    findings: Vec<FindingObject<'a>>,
    fixes: &'a [super::search::Fix],
    tried: Option<&'a str>,
}

#[derive(Serialize)]
struct FindingObject<'a> {
    kind: Option<&'static str>,
    cause: Option<String>,
    text: &'a str,
    line: Option<u64>,
}

/// `missing-feature`, for `MissingFeature`.
fn kebab_case(variant: impl fmt::Debug) -> String {
    let part = |c: char| if c.is_uppercase() { format!("-{}", c.to_lowercase()) } else { c.into() };
    format!("{variant:?}").chars().map(part).collect::<String>().split_off(1)
}

pub(super) fn write_json(
    failure: &Explanation,
    search: Option<&Search>,
    console: &mut Console,
) -> Outcome {
    let title = failure.dump().and_then(Dump::title);
    let findings = findings(failure, search).map(|finding| FindingObject {
        kind: SECTIONS.iter().find(|(kind, ..)| *kind == finding.kind()).map(|(.., name)| *name),
        cause: finding.cause().map(kebab_case),
        text: finding.text(),
        line: finding.line(),
    });
    let line = |(dump, node): (&Dump, Node<'_>)| {
        dump.dag().display_node(node).dialect(Dialect::Llvm22).to_string()
    };
    let object = FailureObject {
        version: json::VERSION,
        kind: "failure",
        failure: kebab_case(failure.kind()),
        line: failure.line(),
        message: failure.message(),
        function: failure.function(),
        block: title.and_then(|title| title.block_name()),
        block_number: title.and_then(|title| title.block_number()),
        target: failure.target(),
        pass: failure.pass(),
        command: failure.command().filter(|_| search.is_none()),
        node: failure.dump().zip(failure.node()).map(line),
        findings: findings.collect(),
        fixes: search.map_or(&[], |search| &search.fixes),
        tried: search.map(|search| search.summary.as_str()),
    };
    Ok(json::write_line(&object, console)?)
}
