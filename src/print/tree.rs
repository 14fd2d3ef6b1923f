//! The layouts that start at the root: `once` and `tree`.

use alloc::vec;
use alloc::vec::Vec;

use super::LineWriter;
use super::buffer::Buffer;
use crate::dag::{Node, NodeIndex, NodeTable};
use crate::ir::{Dialect, Layout, Sink};

/// The depth of LLVM's `printrFull`.
const TREE_DEPTH: usize = 10;

pub(super) fn root_first(lines: &LineWriter<'_>, start: Option<Node<'_>>, out: &mut Buffer<'_>) {
    let (dag, options) = (lines.dag, &lines.options);
    let is_tree = options.layout == Layout::Tree;
    let read_as = dag.style();
    let read_as_tree = read_as.filter(|style| style.layout == Layout::Tree);
    let mut walk = Walk {
        lines,
        is_tree,
        depth: options.depth.unwrap_or(if is_tree { TREE_DEPTH } else { usize::MAX }),
        // The earliest LLVMs followed chains in a tree, all the way to the entry token.
        follows_chains: read_as_tree.is_some() && !dag.hides_entry(),
        invents_leaf_lines: read_as_tree.is_none_or(|style| style.dialect != options.dialect),
        printed: dag.table(false),
        line_count: 0,
    };
    let roots = dag.roots().filter(|_| start.is_none()).map(|root| dag.at(root));
    for root in start.into_iter().chain(roots).filter(|root| root.is_shown()) {
        walk.write_from(root, 0, out);
    }
    // In a graph that lists no roots, no node is dead.
    if start.is_none() && dag.conventions().lists_roots && dag.roots().next().is_none() {
        for index in lines.topological_order().into_iter().rev() {
            if !walk.printed[index] && (dag.use_count(index) == 0 || dag.may_have_cycle()) {
                walk.write_from(dag.view(index), 0, out);
            }
        }
    }

    // A damaged paste can define nodes that its root does not reach. They must not get lost.
    let read_root_first =
        read_as.is_some_and(|style| matches!(style.layout, Layout::Once | Layout::Tree));
    if read_root_first && start.is_none() && options.depth.is_none() {
        for node in dag.nodes().filter(|node| lines.has_line(*node)) {
            if !walk.printed[node.index] {
                walk.write_from(node, 2, out);
            }
        }
    }
}

struct Walk<'a> {
    lines: &'a LineWriter<'a>,
    is_tree: bool,
    depth: usize,
    follows_chains: bool,
    /// Whether a leaf that the text only showed inline gets a line, under a made-up id.
    invents_leaf_lines: bool,
    printed: NodeTable<bool>,
    line_count: usize,
}

impl Walk<'_> {
    fn write_from(&mut self, root: Node<'_>, indent: usize, out: &mut Buffer<'_>) {
        let mut stack: Vec<(NodeIndex, usize)> = vec![(root.index, 0)];
        while let Some((index, level)) = stack.pop() {
            let node = self.lines.dag.view(index);
            let is_cut = level >= self.depth;
            let is_skipped = match self.is_tree {
                true => !is_cut && !node.is_shown(),
                false => is_cut || !node.is_shown() || self.printed[index],
            };
            if is_skipped {
                continue;
            }
            if out.has_failed() || self.is_tree && !self.start_tree_line(out) {
                return;
            }
            if is_cut {
                continue;
            }
            self.lines.line(node, indent + 2 * level, out);
            self.printed[index] = true;
            if !self.is_tree {
                out.text("\n");
            }
            for (position, edge) in node.edges().iter().enumerate().rev() {
                let Some(operand) = self.lines.dag.try_view(edge.def) else {
                    continue;
                };
                if self.follows(node, position, operand, level + 1) {
                    stack.push((operand.index, level + 1));
                } else if !self.is_tree {
                    self.printed[operand.index] = true;
                }
            }
        }
    }

    /// A tree's lines are separated, not ended, by newlines. Returns false once over budget.
    fn start_tree_line(&mut self, out: &mut Buffer<'_>) -> bool {
        let budget = self.lines.options.line_budget;
        if self.line_count > budget {
            return false;
        }
        if self.line_count > 0 {
            out.text("\n");
        }
        if self.line_count == budget {
            out.number_in(
                "... (stopped after ",
                budget,
                " lines; the once layout shows each node once)",
            );
        }
        self.line_count += 1;
        self.line_count <= budget
    }

    fn follows(&self, user: Node<'_>, position: usize, operand: Node<'_>, level: usize) -> bool {
        let lines = self.lines;
        if !self.is_tree {
            return !(lines.is_inline(operand) || lines.is_defined_in_place(operand));
        }
        let has_line = match lines.options.dialect {
            Dialect::Llvm22 => !lines.is_inline(operand),
            _ => level >= self.depth || self.invents_leaf_lines || !operand.is_anonymous(),
        };
        has_line && (self.follows_chains || !user.operand_is_chain(position))
    }
}
