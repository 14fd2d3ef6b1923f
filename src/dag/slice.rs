//! Cutting a part out of a DAG.

use super::{Bits, Dag, ENTRY, Index, NONE, NodeData, NodeId};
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
        for index in self.indices().filter(|index| !inside[*index as usize]) {
            slice.replace_edges(index, &[]);
        }
        for node in self.nodes().filter(|node| !inside[node.index as usize]) {
            let is_used = slice.arena.use_count(node.index) > 0;
            if !is_used && node.index == ENTRY {
                slice.arena[ENTRY].set(Bits::HIDDEN, true);
            } else if !is_used {
                slice.arena.remove(node.index);
            } else if !node.is_leaf() {
                let opcode = self.names.index(Opcode::NOT_SHOWN);
                slice.arena[node.index] = NodeData::new(opcode, node.data.types);
            }
        }
        for index in self.indices() {
            if slice.arena.is_live(index) {
                slice.arena[index].set(Bits::RECORDED, false);
            }
        }
        slice.cse.clear();
        slice.cse.postponed = true;
        let last = self.sorted_indices().into_iter().rfind(|index| inside[*index as usize]);
        if last != Some(self.root.0) {
            slice.root = (last.unwrap_or(NONE), 0);
        }
        if let Some(source) = &mut slice.source {
            (source.unseen_nodes, source.debug_values) = (0, Box::default());
        }
        slice
    }

    #[track_caller]
    fn reach(&self, nodes: &[NodeId], direction: Direction, steps: usize) -> Vec<bool> {
        let mut inside = self.table(false);
        let mut frontier: Vec<Index> = nodes.iter().map(|node| self.expect(*node)).collect();
        for _ in 0..=steps {
            frontier.retain(|index| !std::mem::replace(&mut inside[*index as usize], true));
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
