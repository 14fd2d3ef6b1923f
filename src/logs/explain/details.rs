//! The lines that describe a failure, for the terminal and the page alike.

use std::fmt;

use itertools::Itertools;

use super::{Explanation, FindingKind};
use crate::dag::{Dag, Direction, Node};
use crate::ir::{Dialect, Ids, Layout, Opcode};
use crate::read::{Dump, FailureKind};

/// What fits on one screen beside the prose.
const MAX_NODE_LINES: usize = 20;

impl Explanation {
    /// Where it failed, for people to read: those of `Block`, `Target`, `Pass`, `Command`, `Node` and
    /// `Source` that are known. A text can have several lines, and its wording can change.
    pub fn details(&self) -> Vec<(&'static str, String)> {
        let rows = [
            ("Block", self.unfinished_block.as_ref().or(self.dump()).and_then(block)),
            ("Target", self.target().map(String::from)),
            ("Pass", self.pass().map(String::from)),
            ("Command", self.command().map(String::from)),
            ("Node", self.node().map(signature)),
            ("Source", self.node().map(source)),
        ];
        rows.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }

    /// What stands above its findings of one kind.
    #[doc(hidden)]
    pub fn heading(&self, kind: FindingKind) -> &'static str {
        match kind {
            _ if self.kind == FailureKind::Elsewhere => "Whose it is",
            FindingKind::Fact => "Known",
            FindingKind::Guess => "Guessed",
            FindingKind::Advice => "To try (not checked)",
        }
    }

    /// The node that failed and each of its operands once, as deep as fits on a screen. `color` is
    /// that of [`Printer::color`](crate::Printer::color).
    pub fn operand_tree(&self, color: bool) -> Option<String> {
        let (dump, node) = self.dump().zip(self.node())?;
        let dag = dump.dag();
        let line_count =
            |dag: &Dag| dag.nodes().filter(|node| node.is_shown() && !node.is_leaf()).count();
        let slice = |steps: usize| dag.slice(&[node.id()], Direction::Operands, steps);
        let steps: Vec<usize> = (1..MAX_NODE_LINES).collect();
        let shown =
            slice(steps.partition_point(|steps| line_count(&slice(*steps)) <= MAX_NODE_LINES));

        let mark = |node: Node<'_>, out: &mut dyn fmt::Write| {
            let operands = node.operands().map(|operand| operand.node());
            let missing = operands.filter(|operand| {
                dag.get(*operand).is_ok_and(|node| node.opcode() == Opcode::NOT_SHOWN)
            });
            let mut ids =
                missing.dedup().map(|node| dag.display_value(node.value(0)).ids(Ids::Persistent));
            match ids.join(", ") {
                ids if ids.is_empty() => Ok(()),
                ids => write!(out, "   [{ids} not shown by LLVM]"),
            }
        };
        let printer =
            shown.display().dialect(Dialect::Llvm22).layout(Layout::Once).ids(Ids::Persistent);
        let tree = printer.start_at(node.id()).annotate(mark).color(color).to_string();
        let more = line_count(&slice(usize::MAX)) - line_count(&shown);
        let rest = node.label().filter(|_| more > 0).map(|label| {
            let index = dump.index();
            format!("... and {more} more: sdag print --index {index} --node {label} --layout once")
        });
        Some(tree.lines().chain(rest.as_deref()).join("\n"))
    }
}

fn block(dump: &Dump) -> Option<String> {
    let title = dump.title()?;
    let number = title.block_number().map(|number| format!("%bb.{number}"));
    let name = number.as_deref().into_iter().chain(title.block_name()).join(" ");
    let (phase, line, index) = (title.phase(), dump.line(), dump.index());
    (!name.is_empty())
        .then(|| format!("{name}, last dumped as {phase} (line {line}, --index {index})"))
}

/// `brind(?, i64) -> ch`
fn signature(node: Node<'_>) -> String {
    let input = |position| {
        let (operand, result) = (node.operand_node(position)?, node.operand(position)?.result());
        operand.type_names().nth(result as usize)
    };
    let mut inputs = (0..node.operands().len()).map(|at| input(at).unwrap_or("?".into()));
    format!("{}({}) -> {}", node.name(), inputs.join(", "), node.type_names().join(", "))
}

fn source(node: Node<'_>) -> String {
    let readable = |location: &str| location.replace(" @[ ", "\ninlined at ").replace(" ]", "");
    let nearby = || node.operands().find_map(|operand| node.dag.get(operand).ok()?.location_text());
    match (node.location_text(), nearby()) {
        (Some(location), _) => readable(location),
        (None, Some(location)) => format!("unknown; an operand is from {}", readable(location)),
        (None, None) => "unknown; compile with debug information (-g) to see it".into(),
    }
}
