//! What the owner of a mirrored graph says of it besides its nodes: their groups, and its own ids.

use hashbrown::HashMap;

use super::index::narrow;
use super::{Dag, Node, NodeIndex};
use crate::ir::Label;
use crate::sort;

/// A part of [`Source`](super::Source), and so it goes by persistent id.
#[derive(Clone, Default)]
pub(super) struct Owner {
    pub(super) labels: HashMap<u32, Label>,
    /// The position of each node's group in `group_names`.
    groups: HashMap<u32, u32>,
    /// In the order in which they were first named.
    group_names: Vec<Box<str>>,
    group_positions: HashMap<Box<str>, u32>,
}

impl Owner {
    pub(super) fn set_group(&mut self, id: u32, name: &str) {
        let position = self.group_positions.entry_ref(name).or_insert_with(|| {
            self.group_names.push(name.into());
            narrow(self.group_names.len() - 1)
        });
        self.groups.insert(id, *position);
    }
}

impl Dag {
    fn owner(&self) -> Option<&Owner> {
        self.source()?.owner.as_deref()
    }

    /// How the owner spells the node with this persistent id.
    pub(crate) fn own_label(&self, id: u32) -> Option<Label> {
        self.owner()?.labels.get(&id).copied()
    }

    /// If any node is in a group, every node: first those in none, and then group by group. This
    /// order is a part of such a graph.
    pub(crate) fn grouped_order(&self) -> Option<Vec<NodeIndex>> {
        self.owner()?;
        let nodes = sort::sorted(self.nodes(), |node| (node.group_position(), node.persistent_id));
        nodes.last()?.group_position()?;
        Some(nodes.into_iter().map(|node| node.index).collect())
    }
}

impl<'a> Node<'a> {
    /// The name of the [group](crate::MirrorNode::group) that a mirrored node is in.
    pub fn group(self) -> Option<&'a str> {
        Some(&self.dag.owner()?.group_names[self.group_position()? as usize])
    }

    fn group_position(self) -> Option<u32> {
        self.dag.owner()?.groups.get(&self.persistent_id).copied().filter(|_| self.is_shown())
    }
}
