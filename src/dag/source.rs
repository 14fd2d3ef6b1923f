//! What a DAG remembers of the text it was read from, and the labels of nodes.

use super::{Dag, ENTRY, Index, NodeId};
use crate::ir::{Label, Style};

/// The distance between the addresses of consecutive nodes.
pub(crate) const STRIDE: u64 = 0x20;

/// Twelve digits, like a heap address.
const ADDRESS_BASE: u64 = 0x5000_0000_0000;

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) style: Style,
    /// The label of each node that was read, by persistent id.
    pub(crate) labels: Vec<u64>,
    pub(crate) has_addresses: bool,
    /// The first label above all of those.
    pub(crate) next_label: u64,
    /// How many more nodes the header counted than the text showed.
    pub(crate) unseen_nodes: i64,
    /// The debug values that follow a verbose dump, a line each.
    pub(crate) debug_values: Box<str>,
}

impl Source {
    /// The label `steps` nodes after `label`.
    pub(crate) fn label_after(label: u64, steps: u64, has_addresses: bool) -> u64 {
        label.wrapping_add(steps * if has_addresses { STRIDE } else { 1 })
    }

    #[inline]
    fn label(&self, index: Index) -> u64 {
        self.labels.get(index as usize).copied().unwrap_or_else(|| {
            let steps = index as usize - self.labels.len();
            Self::label_after(self.next_label, steps as u64, self.has_addresses)
        })
    }
}

impl Dag {
    /// The node that prints as `label`, with either persistent ids or addresses.
    ///
    /// It takes time in proportion to the DAG. If the text defined a label twice, this is the
    /// later node.
    pub fn find(&self, label: Label) -> Option<NodeId> {
        let found = self.indices().rfind(|index| match label {
            Label::Number(number) => self.number_of(*index) == number,
            Label::Address(address) => self.address_of(*index) == address,
        });
        found.map(|index| self.handle(index))
    }

    pub(crate) fn was_read_with_addresses(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.has_addresses)
    }

    /// The `N` of `t<N>`.
    #[inline]
    pub(crate) fn number_of(&self, index: Index) -> u64 {
        match &self.source {
            Some(source) if !source.has_addresses => source.label(index),
            _ => index.into(),
        }
    }

    #[inline]
    pub(crate) fn address_of(&self, index: Index) -> u64 {
        match &self.source {
            Some(source) if source.has_addresses => source.label(index),
            Some(source) => ADDRESS_BASE.wrapping_add(source.label(index).wrapping_mul(STRIDE)),
            None => self.arena_address() + u64::from(index) * STRIDE,
        }
    }

    /// Differs from one arena to the next, so that the DAGs of one log do not share addresses.
    #[inline]
    pub(crate) fn arena_address(&self) -> u64 {
        ADDRESS_BASE + (u64::from(self.arena.owner_of(ENTRY) % 0x2000) << 32)
    }

    pub(crate) fn short_label(&self, index: Index) -> Label {
        Label::Number(self.number_of(index))
    }

    /// The label that the text had, or `t<N>`.
    pub(crate) fn label_of(&self, index: Index) -> Label {
        if self.was_read_with_addresses() {
            Label::Address(self.address_of(index))
        } else {
            self.short_label(index)
        }
    }

    /// The number in a dump's header.
    pub(crate) fn header_count(&self) -> u64 {
        let unseen = self.source.as_ref().map_or(0, |source| source.unseen_nodes);
        (self.node_count() as u64).saturating_add_signed(unseen)
    }
}
