//! Cutting a part out of a DAG.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::data::NodeData;
use super::index::OpcodeIndex;
use super::{Dag, NodeId, NodeIndex, NodeTable};
use crate::ir::Opcode;

/// Which way a [slice](Dag::slice) grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// Towards what the nodes depend on.
    Operands,
    /// Towards what depends on the nodes.
    Users,
}

impl Dag {
    /// A copy with only `nodes` and what lies within `steps` edges of them; `usize::MAX` is no
    /// limit. Ids and handles carry over.
    ///
    /// Leaves stay with their users. Other operands outside the slice become nodes that are
    /// [not shown](crate::Node::is_shown). The root is the slice's last node in topological order.
    #[must_use]
    #[track_caller]
    pub fn slice(&self, nodes: &[NodeId], direction: Direction, steps: usize) -> Self {
        let inside = self.reach(nodes, direction, steps);
        let mut slice = self.clone();
        slice.unrecord_all();
        slice.cse.is_postponed = true;
        let outside = || self.nodes().filter(|node| !inside[node.index]);
        outside().for_each(|node| slice.replace_operands(node.index, core::iter::empty()));
        let mut source = slice.source.take().unwrap_or_default();
        slice.earlier_roots.retain(|root| inside[root.node]);
        for node in outside() {
            let is_used = slice.use_count(node.index) > 0;
            if !is_used && node.index == NodeIndex::ENTRY {
                source.lacks_entry = true;
            } else if !is_used {
                slice.erase(node.index, |_| {});
            } else if !node.is_leaf() {
                slice.payloads.remove(node.data.payload);
                let not_shown = OpcodeIndex::generic(Opcode::NOT_SHOWN);
                slice.arena[node.index] = NodeData::new(not_shown, node.data.types);
            }
        }
        let last = self.sorted_indices().into_iter().rfind(|index| inside[*index]);
        let keeps_root =
            self.conventions().lists_roots && inside.get(self.root.node) == Some(&true);
        if last != Some(self.root.node) && !keeps_root {
            slice.earlier_roots.retain(|root| Some(root.node) != last);
            slice.root = last.unwrap_or(NodeIndex::NONE).output(0);
        }
        (source.unseen_nodes, source.debug_values) = (0, Box::default());
        slice.source = Some(source);
        slice
    }

    #[track_caller]
    fn reach(&self, nodes: &[NodeId], direction: Direction, steps: usize) -> NodeTable<bool> {
        let mut inside = self.table(false);
        let mut frontier: Vec<NodeIndex> = nodes.iter().map(|node| self.expect(*node)).collect();
        for _ in 0..=steps {
            frontier.retain(|index| !core::mem::replace(&mut inside[*index], true));
            if frontier.is_empty() {
                break;
            }
            for index in core::mem::take(&mut frontier) {
                match direction {
                    Direction::Operands => {
                        frontier.extend(self.view(index).operand_nodes().map(|node| node.index));
                    }
                    Direction::Users => frontier.extend(self.uses_of(index).map(|edge| edge.user)),
                }
            }
        }
        inside
    }
}
