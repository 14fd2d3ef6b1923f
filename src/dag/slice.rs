//! Cutting a part out of a DAG.

use super::index::{OpcodeIndex, PayloadIndex};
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
        outside().for_each(|node| slice.detach_operands(node.index));
        let mut source = slice.source.take().unwrap_or_default();
        slice.earlier_roots.retain(|(index, _)| inside[*index]);
        for node in outside() {
            let is_used = slice.use_count(node.index) > 0;
            if !is_used && node.index == NodeIndex::ENTRY {
                source.lacks_entry = true;
            } else if !is_used {
                slice.erase(node.index, false);
            } else if !node.is_leaf() {
                let data = &mut slice.arena[node.index];
                slice.payloads.remove(std::mem::replace(&mut data.payload, PayloadIndex::NONE));
                (data.opcode, data.flags) = (OpcodeIndex::generic(Opcode::NOT_SHOWN), 0);
                data.bits = 0;
            }
        }
        let last = self.sorted_indices().into_iter().rfind(|index| inside[*index]);
        if last != Some(self.root.0)
            && !(self.is_mirror() && inside.get(self.root.0) == Some(&true))
        {
            slice.earlier_roots.retain(|(index, _)| Some(*index) != last);
            slice.root = (last.unwrap_or(NodeIndex::NONE), 0);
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
            frontier.retain(|index| !std::mem::replace(&mut inside[*index], true));
            if frontier.is_empty() {
                break;
            }
            for index in std::mem::take(&mut frontier) {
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
