//! The layouts that show every node: `dump`, `sorted` and `flat`.

use alloc::vec::Vec;

use super::buffer::Buffer;
use super::{LineWriter, mirrored_ir};
use crate::dag::{Dag, Edge, Form, Node, NodeIndex, NodeTable};
use crate::ir::{Layout, Sink};

/// A canonical dump that nests deeper than this is indented by at most so many columns, so that a
/// snapshot grows with its DAG and not with the square. At this depth, one would be 4 MB already.
const MAX_CANONICAL_DEPTH: usize = 2048;
const DEEP_CANONICAL_INDENT: usize = 16;

pub(super) fn flat(lines: &LineWriter<'_>, out: &mut Buffer<'_>) {
    for index in lines.topological_order() {
        let node = lines.dag.view(index);
        if lines.has_line(node) && !out.has_failed() {
            lines.line(node, 0, out);
            out.text("\n");
        }
    }
}

/// Each node that does not have exactly one use heads a group, and the root's group comes last.
pub(super) fn grouped(lines: &LineWriter<'_>, out: &mut Buffer<'_>) {
    let dag = lines.dag;
    out.number_in("SelectionDAG has ", dag.header_count(), " nodes:");
    write_roots(lines, out);
    if !lines.is_classic() {
        out.text("\n");
    }
    if let Some(order) = dag.grouped_order() {
        return mirrored_ir::write_groups(lines, &order, out);
    }

    let max_indent = lines.options.max_indent;
    let mut groups =
        Groups { lines, dag, extra_heads: extra_heads(lines), stack: Vec::new(), max_indent };
    if let Some(canonical) = &lines.canonical
        && groups.depth(&canonical.order) > MAX_CANONICAL_DEPTH
    {
        groups.max_indent = max_indent.min(DEEP_CANONICAL_INDENT);
    }
    let order = match &lines.canonical {
        Some(canonical) => Some(canonical.order.clone()),
        None if lines.options.layout == Layout::Dump => None,
        // Text does not give the order of uses, on which LLVM's sort depends. Moving as little as
        // possible leaves a dump that LLVM sorted as it is.
        None if dag.style().is_some() || dag.may_have_cycle() => Some(dag.sorted_indices()),
        None => Some(breadth_first(dag)),
    };
    match order {
        Some(order) => groups.write_all(order.into_iter(), out),
        None => groups.write_all(dag.indices(), out),
    }

    out.text("\n");
    if let Some(source) = dag.source()
        && lines.options.verbose
        && lines.canonical.is_none()
    {
        out.text(&source.debug_values);
    }
    out.text("\n");
}

/// roots := ("Mirrored graph" | "Mirrored IR") ", roots:" {" " value} | "Root: " value
///        | "Mirrored code, roots besides statements:" {" " value}
///
/// LLVM's dumps have no such line. Ours have it only where the root's group would not tell enough.
fn write_roots(lines: &LineWriter<'_>, out: &mut Buffer<'_>) {
    let (dag, root) = (lines.dag, lines.dag.root().output());
    let lists_roots = dag.conventions().lists_roots;
    let names_root =
        lines.canonical.is_some() || dag.source().is_some_and(|source| source.names_root);
    if lines.successors.is_some() {
        out.text("\nMirrored code, roots besides statements:");
    } else if lines.has_own_syntax {
        out.text("\nMirrored IR, roots:");
    } else if lists_roots {
        out.text("\nMirrored graph, roots:");
    } else if names_root
        && dag.is_live(root.node)
        && root.result != dag.usual_root_result(root.node)
    {
        out.text("\nRoot:");
    } else {
        return;
    }
    let is_statement = |index| dag.try_view(index).and_then(Node::form) == Some(Form::Statement);
    for root in dag.roots().filter(|root| !is_statement(root.node().index)) {
        out.text(" ");
        lines.id(root.node().index, out);
        if root.result() != 0 || !lists_roots {
            out.number_in(":", root.result(), "");
        }
    }
}

/// LLVM's topological order: the leaves, then each node as its last operand is placed.
fn breadth_first(dag: &Dag) -> Vec<NodeIndex> {
    let mut waiting = dag.table(0);
    for node in dag.nodes() {
        waiting[node.index] = node.operand_nodes().count();
    }
    let mut order: Vec<NodeIndex> = dag.indices().filter(|index| waiting[*index] == 0).collect();
    let mut placed = 0;
    while let Some(&index) = order.get(placed) {
        for edge in dag.uses_of(index) {
            waiting[edge.user] -= 1;
            if waiting[edge.user] == 0 {
                order.push(edge.user);
            }
        }
        placed += 1;
    }
    order
}

/// The single-use nodes that head a group all the same: one of each cycle of such nodes, which no
/// group would reach or leave, and those that did in the text.
fn extra_heads(lines: &LineWriter<'_>) -> NodeTable<bool> {
    let dag = lines.dag;
    let has_forced_heads = dag.source().is_some_and(|source| source.has_forced_heads());
    let lists_roots = dag.conventions().lists_roots;
    if !dag.may_have_cycle() && !lists_roots && !has_forced_heads {
        return NodeTable::default();
    }
    let mut heads = dag.table(false);
    for node in dag.nodes() {
        heads[node.index] = node.spelling().is_some_and(|spelling| spelling.heads_group);
    }
    // LLVM prints a root that has one use twice. A mirrored graph has each node once.
    if lists_roots {
        dag.roots().for_each(|root| heads[root.node().index] = true);
    }
    let order = match &lines.canonical {
        Some(canonical) => canonical.order.clone(),
        None => dag.indices().collect(),
    };
    let mut reached_from = dag.table(None);
    for start in order.into_iter().rev() {
        let mut index = start;
        while dag.use_count(index) == 1 && !heads[index] && reached_from[index].is_none() {
            reached_from[index] = Some(start);
            index = dag.uses_of(index).next().map_or(index, |edge| edge.user);
        }
        heads[index] |= reached_from[index] == Some(start);
    }
    heads
}

struct Groups<'a> {
    lines: &'a LineWriter<'a>,
    dag: &'a Dag,
    extra_heads: NodeTable<bool>,
    max_indent: usize,
    /// The users that wait for their line, each with the operands it has yet to look at.
    stack: Vec<(Node<'a>, core::slice::Iter<'a, Edge>)>,
}

impl<'a> Groups<'a> {
    fn is_nested(&self, index: NodeIndex) -> bool {
        self.dag.use_count(index) == 1 && self.extra_heads.get(index) != Some(&true)
    }

    /// How deep groups nest. `order` has operands first.
    fn depth(&self, order: &[NodeIndex]) -> usize {
        let mut depths = self.dag.table(0);
        for node in order.iter().map(|index| self.dag.view(*index)) {
            let nested = node.operand_nodes().filter(|operand| self.is_nested(operand.index));
            depths[node.index] = 1 + nested.map(|operand| depths[operand.index]).max().unwrap_or(0);
        }
        order.iter().map(|index| depths[*index]).max().unwrap_or(0)
    }

    fn write_all(&mut self, order: impl Iterator<Item = NodeIndex>, out: &mut Buffer<'_>) {
        let (dag, root) = (self.dag, self.dag.root_index());
        let mut heads = order.filter(|index| *index != root);
        let mut last = Some(root).filter(|root| dag.is_live(*root) && dag.node_count() > 0);
        while let Some(head) = heads.find(|index| !self.is_nested(*index)).or_else(|| last.take()) {
            self.write_group(dag.view(head), out);
        }
    }

    /// Each single-use operand comes first, two columns deeper, and then its user.
    #[inline(always)]
    fn write_group(&mut self, head: Node<'a>, out: &mut Buffer<'_>) {
        let (lines, dag) = (self.lines, self.dag);
        if !lines.has_line(head) || out.has_failed() {
            return;
        }
        let is_classic = lines.is_classic();
        let (mut node, mut operands) = (head, head.edges().iter());
        loop {
            while let Some(edge) = operands.find(|edge| is_classic || dag.use_count(edge.def) == 1)
            {
                if !self.is_nested(edge.def) {
                    self.mark_shared(edge.def, out);
                    continue;
                }
                let operand = dag.view(edge.def);
                if operand.is_shown() && !lines.is_inline(operand) {
                    self.stack.push((node, operands));
                    (node, operands) = (operand, operand.edges().iter());
                }
            }
            if is_classic {
                out.text("\n");
            }
            lines.line(node, (2 * self.stack.len() + 2).min(self.max_indent), out);
            out.text("\n");
            let Some(user) = self.stack.pop() else { return };
            (node, operands) = user;
        }
    }

    #[inline(never)]
    fn mark_shared(&self, index: NodeIndex, out: &mut Buffer<'_>) {
        if !self.lines.is_classic() || index == NodeIndex::NONE {
            return;
        }
        out.text("\n");
        out.spaces((2 * self.stack.len() + 4).min(self.max_indent));
        self.lines.id(index, out);
        out.text(": <multiple use>");
    }
}
