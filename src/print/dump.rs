//! The layouts that show every node: `dump`, `sorted` and `flat`.

use super::LineWriter;
use super::buffer::Buffer;
use crate::dag::{Dag, Edge, Node, NodeIndex, NodeTable};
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
    if !lines.is_classic {
        out.text("\n");
    }

    let max_indent = lines.options.max_indent;
    let mut groups =
        Groups { lines, extra_heads: extra_heads(lines), stack: Vec::new(), max_indent };
    if let Some(canonical) = &lines.canonical
        && groups.depth(&canonical.order) > MAX_CANONICAL_DEPTH
    {
        groups.max_indent = max_indent.min(DEEP_CANONICAL_INDENT);
    }
    match &lines.canonical {
        Some(canonical) => groups.write_all(views(dag, canonical.order.clone()), out),
        None if lines.options.layout == Layout::Dump => groups.write_all(dag.nodes(), out),
        // Text does not give the order of uses, on which LLVM's sort depends. Moving as little as
        // possible leaves a dump that LLVM sorted as it is.
        None if dag.style().is_some() || dag.may_have_cycle() => {
            groups.write_all(views(dag, dag.sorted_indices()), out);
        }
        None => groups.write_all(views(dag, breadth_first(dag)), out),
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

fn views(dag: &Dag, order: Vec<NodeIndex>) -> impl Iterator<Item = Node<'_>> {
    order.into_iter().map(|index| dag.view(index))
}

/// roots := "Mirrored graph, roots:" {" " value} | "Root: " value
///
/// LLVM's dumps have no such line. Ours have it only where the root's group would not tell enough.
fn write_roots(lines: &LineWriter<'_>, out: &mut Buffer<'_>) {
    let (dag, (root, result)) = (lines.dag, lines.dag.root().output());
    let names_root = lines.canonical.is_some() || dag.source().is_some_and(|it| it.names_root);
    if dag.is_mirror() {
        out.text("\nMirrored graph, roots:");
    } else if names_root && dag.is_live(root) && result != dag.usual_root_result(root) {
        out.text("\nRoot:");
    } else {
        return;
    }
    for root in dag.roots() {
        out.text(" ");
        lines.id(root.node().index, out);
        if root.result() != 0 || !dag.is_mirror() {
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
    if !dag.may_have_cycle() && !dag.is_mirror() && !has_forced_heads {
        return NodeTable::default();
    }
    let mut heads = dag.table(false);
    for node in dag.nodes() {
        heads[node.index] = node.spelling().is_some_and(|spelling| spelling.heads_group);
    }
    // LLVM prints a root that has one use twice. A mirrored graph has each node once.
    if dag.is_mirror() {
        dag.roots().for_each(|root| heads[root.node().index] = true);
    }
    let mut reached_from = dag.table(NodeIndex::NONE);
    for start in lines
        .canonical
        .as_ref()
        .map_or_else(|| dag.indices().collect(), |it| it.order.clone())
        .into_iter()
        .rev()
    {
        let mut index = start;
        while dag.use_count(index) == 1 && !heads[index] && reached_from[index] == NodeIndex::NONE {
            reached_from[index] = start;
            index = dag.uses_of(index).next().map_or(index, |edge| edge.user);
        }
        heads[index] |= reached_from[index] == start;
    }
    heads
}

struct Groups<'a> {
    lines: &'a LineWriter<'a>,
    extra_heads: NodeTable<bool>,
    max_indent: usize,
    /// The users that wait for their line, each with the operands it has yet to look at.
    stack: Vec<(Node<'a>, &'a [Edge])>,
}

impl<'a> Groups<'a> {
    #[inline]
    fn is_nested(&self, node: Node<'_>) -> bool {
        node.use_count() == 1 && self.extra_heads.get(node.index) != Some(&true)
    }

    /// How deep groups nest. `order` has operands first.
    fn depth(&self, order: &[NodeIndex]) -> usize {
        let mut depths = self.lines.dag.table(0);
        for node in order.iter().map(|index| self.lines.dag.view(*index)) {
            let nested = node.operand_nodes().filter(|operand| self.is_nested(*operand));
            depths[node.index] = 1 + nested.map(|it| depths[it.index]).max().unwrap_or(0);
        }
        order.iter().map(|index| depths[*index]).max().unwrap_or(0)
    }

    fn write_all(&mut self, order: impl Iterator<Item = Node<'a>>, out: &mut Buffer<'_>) {
        let dag = self.lines.dag;
        for node in order {
            if !self.is_nested(node) && node.index != dag.root_index() && self.lines.has_line(node)
            {
                self.write_group(node, out);
            }
        }
        if let Some(root) =
            dag.try_view(dag.root_index()).filter(|root| root.is_shown() && dag.node_count() > 0)
        {
            self.write_group(root, out);
        }
    }

    /// Each single-use operand comes first, two columns deeper, and then its user.
    fn write_group(&mut self, head: Node<'a>, out: &mut Buffer<'_>) {
        let lines = self.lines;
        let (mut node, mut operands) = (head, head.edges());
        while !out.has_failed() {
            while let [edge, rest @ ..] = operands {
                operands = rest;
                let operand = lines.dag.try_view(edge.def).filter(|it| self.is_nested(*it));
                if let Some(operand) = operand.filter(|it| it.is_shown() && !lines.is_inline(*it)) {
                    self.stack.push((node, operands));
                    (node, operands) = (operand, operand.edges());
                } else if lines.is_classic && operand.is_none() && edge.def != NodeIndex::NONE {
                    self.mark_shared(edge.def, out);
                }
            }
            if lines.is_classic {
                out.text("\n");
            }
            lines.line(node, (2 * self.stack.len() + 2).min(self.max_indent), out);
            out.text("\n");
            match self.stack.pop() {
                Some(user) => (node, operands) = user,
                None => return,
            }
        }
    }

    fn mark_shared(&self, index: NodeIndex, out: &mut Buffer<'_>) {
        out.text("\n");
        out.spaces((2 * self.stack.len() + 4).min(self.max_indent));
        self.lines.id(index, out);
        out.text(": <multiple use>");
    }
}
