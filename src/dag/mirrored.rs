//! What the owner of a mirrored graph says of it besides its nodes: their groups, and its own ids.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hashbrown::HashMap;
use itertools::Itertools;

use super::index::narrow;
use super::{Dag, Node, NodeIndex, Output};
use crate::ir::{Label, Payload};

/// The name of every parameter.
pub(crate) const PARAMETER: &str = "param";

/// A shorter way to write a node's line. It holds only while it leaves nothing out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// `v4: i32`
    Parameter,
    /// `store v1, v2`
    Statement,
}

/// A part of [`Source`](super::Source), and so it goes by persistent id.
#[derive(Clone, Default)]
pub(super) struct Mirrored {
    pub(super) labels: HashMap<u32, Label>,
    /// The labels of a node's results after the first.
    pub(super) later_labels: HashMap<u32, Box<[Label]>>,
    pub(super) forms: HashMap<u32, Form>,
    /// The position of each node's group in `group_names`.
    groups: HashMap<u32, u32>,
    /// In the order in which they were first named.
    group_names: Vec<Box<str>>,
    group_positions: HashMap<Box<str>, u32>,
}

impl Mirrored {
    pub(super) fn set_group(&mut self, id: u32, name: &str) {
        let position = self.group_positions.entry_ref(name).or_insert_with(|| {
            self.group_names.push(name.into());
            narrow(self.group_names.len() - 1)
        });
        self.groups.insert(id, *position);
    }

    /// Only its line says where a statement is among the roots, so they all take the lines' order.
    pub(super) fn order_roots(&self, roots: &mut [Output]) {
        if self.forms.values().any(|form| *form == Form::Statement) {
            roots.sort_by_key(|root| (self.groups.get(&root.node.0), root.node.0));
        }
    }
}

impl Dag {
    fn mirrored(&self) -> Option<&Mirrored> {
        self.source()?.mirrored.as_deref()
    }

    /// How the owner spells the node with this persistent id.
    pub(crate) fn own_label(&self, id: u32) -> Option<Label> {
        self.mirrored()?.labels.get(&id).copied()
    }

    /// How the owner spells that node's results after the first.
    pub(crate) fn later_labels(&self, id: u32) -> &[Label] {
        let labels = self.mirrored().and_then(|mirrored| mirrored.later_labels.get(&id));
        labels.map_or(&[], |labels| labels)
    }

    /// If any node is in a group, every node: first those in none, and then group by group. This
    /// order is a part of such a graph.
    pub(crate) fn grouped_order(&self) -> Option<Vec<NodeIndex>> {
        self.mirrored()?;
        let nodes = self
            .nodes()
            .sorted_by_key(|node| (node.group_position(), node.persistent_id))
            .collect_vec();
        nodes.last()?.group_position()?;
        Some(nodes.into_iter().map(|node| node.index).collect())
    }
}

impl<'a> Node<'a> {
    /// The name of the [group](crate::MirrorNode::group) that a mirrored node is in.
    pub fn group(self) -> Option<&'a str> {
        Some(&self.dag.mirrored()?.group_names[self.group_position()? as usize])
    }

    pub(crate) fn form(self) -> Option<Form> {
        let form = *self.dag.mirrored()?.forms.get(&self.persistent_id)?;
        let fits = match form {
            Form::Parameter => {
                let is_bare = self.edges().is_empty()
                    && self.flags().is_empty()
                    && self.payload().is_none()
                    && self.location_text().is_none()
                    && !self.is_divergent();
                is_bare && self.name() == PARAMETER && self.types().len() == 1
            }
            Form::Statement => {
                let is_unused = self.types().is_empty() && self.use_count() == 0;
                is_unused && self.is_root() && self.group().is_some()
            }
        };
        fits.then_some(form)
    }

    /// If the node names a successor, the number of that one's arguments.
    pub(crate) fn successor_arguments(self) -> Option<usize> {
        let Some(Payload::Successor { arguments }) = self.payload() else { return None };
        Some(*arguments as usize)
    }

    fn group_position(self) -> Option<u32> {
        self.dag.mirrored()?.groups.get(&self.persistent_id).copied().filter(|_| self.is_shown())
    }
}
