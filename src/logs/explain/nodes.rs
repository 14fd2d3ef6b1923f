//! Finding the node that failed, and its operands, wherever the input shows them.

use hashbrown::HashMap;

use super::context::{Line, Lines};
use super::{Explanation, Finding};
use crate::dag::Dag;
use crate::ir::{Label, Phase};
use crate::read::{Dump, FailureKind, Reader, Role, ids_in, node_in};

impl Explanation {
    /// The dump before a crash has the chains and the deep operands that its tree leaves out.
    pub(super) fn take_crash(&mut self, before: Option<Dump>, crash: Dump, lines: &Lines) {
        self.context.function = crash.function().map(String::from).or(self.context.function.take());
        let failed = crash.dag().get(crash.dag().root()).ok().filter(|node| node.is_shown());
        let in_dump = |dump: &Dump| {
            let found = dump.dag().find(failed?.label()?)?;
            (dump.dag().at(found).name() == failed?.name()).then_some(found)
        };
        if let Some(node) = before.as_ref().and_then(in_dump) {
            (self.node, self.dump) = (Some(node), before);
            return;
        }
        if let Some(dump) = before {
            let text = format!(
                "The node is newer than the last dump of its block, on line {}.",
                dump.line()
            );
            self.findings.push(Finding::meaning(&text));
        }
        let Some(failed) = failed else {
            self.findings.push(Finding::meaning("The line of the node that failed is damaged."));
            self.dump = Some(crash);
            return;
        };
        // The lines before it are of use only if they define something that the tree does not.
        let dag = crash.dag();
        let missing: Vec<Label> =
            dag.nodes().filter(|node| !node.is_shown()).filter_map(|node| node.label()).collect();
        let defines =
            |(_, text): &Line| node_in(text).is_some_and(|(_, label)| missing.contains(&label));
        if lines.iter().any(defines) {
            return self.take_lines(&dag.quote(failed.index), &[lines, &lines_of(dag)].concat());
        }
        (self.node, self.dump) = (Some(failed.id()), Some(crash.clone()));
    }

    /// For a failure that prints no tree. `own` starts with its line.
    pub(super) fn find_node(&mut self, before: &Lines, own: &Lines, last: Option<&Dump>) {
        let last = last.filter(|dump| {
            dump.line() < self.line
                && self.function().is_none_or(|name| dump.function() == Some(name))
        });
        // A build with assertions prints the node on the line before the error.
        let line = match self.kind {
            FailureKind::Legalizer => refused_by_legalizer(before).or(before.last()),
            // `llvm_unreachable` puts its message between the two.
            FailureKind::Assertion if self.message.contains("UNREACHABLE") => {
                before.iter().rev().take(2).find(|(_, text)| node_in(text).is_some())
            }
            FailureKind::Assertion | FailureKind::Fatal => before.last(),
            FailureKind::InvalidNode | FailureKind::Scheduling => own.get(1),
            _ => None,
        };
        if let Some(root) = line.and_then(|(_, text)| node_text(text)) {
            let is_unfinished =
                |dump: &&Dump| dump.phase().is_some_and(|phase| *phase != Phase::SELECTED);
            self.unfinished_block = last.filter(is_unfinished).cloned();
            // Only the last lines before a failure are kept, so older operands come from the dump.
            let dumped = self.unfinished_block.as_ref().map(|dump| lines_of(dump.dag()));
            return self.take_lines(root, &[&dumped.unwrap_or_default(), before, own].concat());
        }
        let intrinsic = self.intrinsic();
        let named = |dump: &Dump| {
            dump.dag().nodes().find(|node| Some(node.name()) == intrinsic).map(|node| node.id())
        };
        (self.node, self.dump) = (last.and_then(named), last.cloned());
    }

    /// Makes a DAG of `root` and of the latest line for each node below it.
    pub(super) fn take_lines(&mut self, root: &str, lines: &Lines) {
        let mut latest: HashMap<Label, &str> = HashMap::new();
        for (_, line) in lines {
            // Ids start again in each block.
            if line.contains("Initial selection DAG") {
                latest.clear();
            }
            latest.extend(node_in(line).map(|(at, label)| (label, &line[at..])));
        }
        let (mut wanted, mut text) = (vec![root], String::from("Cannot select: "));
        ids_in(root).take(1).for_each(|(_, own)| _ = latest.remove(&own));
        while let Some(line) = wanted.pop() {
            text.extend([line, "\n"]);
            wanted.extend(ids_in(line).filter_map(|(_, label)| latest.remove(&label)));
        }
        let dump = Reader::of_any(&mut text.as_bytes()).next().and_then(Result::ok);
        self.node = dump.as_ref().map(|dump| dump.dag().root().node());
        self.dump = dump.map(|dump| dump.at_line(self.line));
    }
}

/// The lines of a DAG's nodes, which are on no line of the input.
fn lines_of(dag: &Dag) -> Vec<Line> {
    let nodes = dag.nodes().filter(|node| node.is_shown() && !node.is_leaf());
    nodes.map(|node| (0, dag.quote(node.index))).collect()
}

/// A line from where its node starts.
pub(super) fn node_text(line: &str) -> Option<&str> {
    node_in(line).map(|(at, _)| &line[at..])
}

/// `PromoteFloatResult #0: t23: f16 = freeze t4`
pub(super) fn refused_by_legalizer(before: &Lines) -> Option<&Line> {
    /// A front end can put a few lines of its own between the node and the message.
    const MAX_BETWEEN: usize = 8;
    let is_refusal = |(_, text): &&Line| {
        let words = node_in(text).map_or("", |(at, _)| &text[..at]);
        ["Result #", "Operand Op #", "op #"].iter().any(|sign| words.contains(sign))
    };
    before.iter().rev().take(MAX_BETWEEN).find(is_refusal)
}

/// The line of the node that a pass last said it was working on.
pub(super) fn last_visit(lines: &Lines) -> Option<&Line> {
    lines.iter().rfind(|(_, text)| {
        node_in(text).and_then(|(at, _)| Role::after(&text[..at])).is_some_and(Role::is_visit)
    })
}
