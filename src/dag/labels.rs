//! What a node is called in text: `t7`, or an address.

use super::source::{NodeSource, STRIDE};
use super::{Dag, NodeId, NodeIndex};
use crate::ir::{Dialect, Ids, Label};

/// Twelve digits, like a heap address.
const ADDRESS_BASE: u64 = 0x5000_0000_0000;

/// How many DAGs get a base of their own. More would not fit twelve digits.
const ADDRESS_BASES: u32 = 0x2000;

/// The labels of one DAG's nodes, in one style.
#[derive(Clone, Copy)]
pub(crate) struct Labels<'a> {
    /// What the text called the first nodes.
    read: &'a [NodeSource],
    /// The label of the first node after those, and the distance to the next.
    next: u64,
    step: u64,
    /// These make an address of a label that is a number.
    base: u64,
    scale: u64,
}

impl Labels<'_> {
    const COUNTED: Self = Self { read: &[], next: 0, step: 1, base: 0, scale: 1 };

    /// The `N` of `t<N>` or the address, for a persistent id.
    pub(crate) fn of(&self, id: u32) -> u64 {
        let label = match self.read.get(id as usize) {
            Some(node) => node.label,
            None => self.next.wrapping_add((u64::from(id) - self.read.len() as u64) * self.step),
        };
        self.base.wrapping_add(label.wrapping_mul(self.scale))
    }
}

impl Dag {
    /// The node that prints as `label`, with either persistent ids or addresses.
    ///
    /// It takes time in proportion to the DAG. If the text defined a label twice, this is the
    /// later node.
    pub fn find(&self, label: Label) -> Option<NodeId> {
        let labels = self.labels(if label.is_address() { Ids::Address } else { Ids::Persistent });
        let is_named = |id: u32| match self.own_label(id) {
            Some(own) if !label.is_address() => own == label,
            _ => !label.is_own() && labels.of(id) == label.value(),
        };
        let has_label = |id: u32| is_named(id) || self.later_labels(id).contains(&label);
        self.nodes().rfind(|node| has_label(node.persistent_id)).map(|node| node.id())
    }

    /// Chooses one style of ids for all that this DAG prints: dumps, pictures, diffs, faults and
    /// errors. It outlasts [`clear`](Self::clear).
    ///
    /// Canonical ids change with every rewrite, so they count as persistent ones here.
    pub fn set_ids(&mut self, ids: Ids) {
        self.ids = Some(if ids == Ids::Address { ids } else { Ids::Persistent });
    }

    /// Chooses the dialect of `{}`, [`dump`](Self::dump) and [`display`](Self::display), which is
    /// otherwise the classic one. It outlasts [`clear`](Self::clear).
    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.dialect = dialect;
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The style that was chosen, or that the DAG was read or mirrored with.
    pub(crate) fn own_ids(&self) -> Option<Ids> {
        self.ids.or(self.source().and_then(|source| source.ids))
    }

    /// The style of ids in messages, which does not depend on the build profile.
    pub(crate) fn message_ids(&self) -> Ids {
        self.own_ids().unwrap_or(Ids::Persistent)
    }

    pub(crate) fn labels(&self, ids: Ids) -> Labels<'_> {
        let read = self.source().and_then(|source| {
            let (read, next, step) = (&source.nodes[..], source.next_label, source.label_step());
            Some((source.ids?, Labels { read, next, step, ..Labels::COUNTED }))
        });
        match (ids, read) {
            (Ids::Address, Some((Ids::Address, addresses))) => addresses,
            (Ids::Address, Some((_, numbers))) => {
                Labels { base: ADDRESS_BASE, scale: STRIDE, ..numbers }
            }
            (Ids::Address, None) => {
                // It differs from one DAG to the next, so that those of one log share no address.
                let base = ADDRESS_BASE + (u64::from(self.stamps.of(0) % ADDRESS_BASES) << 32);
                Labels { base, scale: STRIDE, ..Labels::COUNTED }
            }
            (_, Some((Ids::Persistent, numbers))) => numbers,
            _ => Labels::COUNTED,
        }
    }

    /// How messages name a node.
    pub(crate) fn label_of(&self, index: NodeIndex) -> Label {
        self.label_of_id(self.id_of(index))
    }

    pub(crate) fn label_of_id(&self, id: u32) -> Label {
        let ids = self.message_ids();
        let label = self.labels(ids).of(id);
        match ids {
            Ids::Address => Label::Address(label),
            _ => self.own_label(id).unwrap_or(Label::Number(label)),
        }
    }
}
