//! Node storage: a slot map, and the table from persistent ids to its keys.

use std::sync::atomic::{AtomicU32, Ordering};

use slotmap::{Key, SlotMap};

use super::{HandleError, Index, NONE, NodeId, pool_index};
use crate::ir::{Label, Opcode};

slotmap::new_key_type! { struct Slot; }

/// What is stored for each node. Whatever varies in size lives in the DAG's pools.
#[derive(Clone, Copy)]
pub(crate) struct NodeData {
    pub(crate) opcode: Index,
    pub(crate) types: Index,
    pub(crate) payload: Index,
    pub(crate) first_edge: Index,
    pub(crate) edge_count: u32,
    pub(crate) flags: u16,
    pub(crate) bits: u16,
}

/// The names of [`NodeData::bits`].
pub(crate) struct Bits;

impl Bits {
    /// The CSE table should hold the node.
    pub(crate) const RECORDED: u16 = 1;
    /// Never merged: the text had it beside a node that printed alike.
    pub(crate) const DISTINCT: u16 = 1 << 1;
    pub(crate) const DIVERGENT: u16 = 1 << 2;
    /// A leaf that modern text named by id, as it does one with debug values.
    pub(crate) const NOT_INLINE: u16 = 1 << 3;
    /// A leaf that the text only showed inline, so that its label is made up.
    pub(crate) const ANONYMOUS: u16 = 1 << 4;
    /// Verbose text gave the node no `# D:n`, as before LLVM 7.
    pub(crate) const NO_DIVERGENCE_MARK: u16 = 1 << 5;
    /// An entry token that the text did not have.
    pub(crate) const HIDDEN: u16 = 1 << 6;
}

impl NodeData {
    #[inline]
    pub(crate) fn new(opcode: Index, types: Index) -> Self {
        Self { opcode, types, payload: NONE, first_edge: 0, edge_count: 0, flags: 0, bits: 0 }
    }

    #[inline]
    pub(crate) fn has(&self, bit: u16) -> bool {
        self.bits & bit != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, bit: u16, on: bool) {
        self.bits = if on { self.bits | bit } else { self.bits & !bit };
    }

    /// Whether the node has this target-independent opcode.
    #[inline]
    pub(crate) fn is(&self, opcode: Opcode) -> bool {
        u64::from(self.opcode) == opcode.0
    }

    /// Whether the modern dialects write the node in place of its id.
    #[inline]
    pub(crate) fn is_inline_leaf(&self) -> bool {
        self.edge_count == 0
            && !self.is(Opcode::ENTRY_TOKEN)
            && !self.is(Opcode::NOT_SHOWN)
            && !self.has(Bits::NOT_INLINE)
    }

    #[inline]
    pub(crate) fn edge_range(&self) -> std::ops::Range<usize> {
        self.first_edge as usize..self.first_edge as usize + self.edge_count as usize
    }
}

/// What a persistent id keeps. The use list is here so that adding a use never loads the node.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// Null once the node is removed.
    slot: Slot,
    pub(crate) first_use: Index,
    pub(crate) use_count: u32,
}

pub(crate) struct Arena {
    slots: SlotMap<Slot, NodeData>,
    /// By persistent id, which gives the creation order that a slot map does not keep.
    entries: Vec<Entry>,
    /// Stamped on handles, because a slot map resolves another map's key without complaint.
    owner: u32,
    /// The first id that `owner` created. Earlier ones came with a clone.
    own_from: Index,
    /// For each arena that this one descends from, its stamp and the end of its ids.
    ancestors: Vec<(u32, Index)>,
    cleared_owner: Option<u32>,
}

/// The crate's only shared state. No output but the base of printed addresses depends on it.
fn new_owner() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Arena {
    pub(super) fn new() -> Self {
        Self {
            slots: SlotMap::with_key(),
            entries: Vec::new(),
            owner: new_owner(),
            own_from: 0,
            ancestors: Vec::new(),
            cleared_owner: None,
        }
    }

    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.entries.clear();
        self.ancestors.clear();
        self.own_from = 0;
        self.cleared_owner = Some(std::mem::replace(&mut self.owner, new_owner()));
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.slots.reserve(nodes);
        self.entries.reserve(nodes);
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.entries.len() == self.entries.capacity()
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn next_index(&self) -> Index {
        pool_index(self.entries.len())
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, node: NodeData) -> Index {
        let index = self.next_index();
        let slot = self.slots.insert(node);
        self.entries.push(Entry { slot, first_use: NONE, use_count: 0 });
        index
    }

    pub(super) fn remove(&mut self, index: Index) {
        self.slots.remove(std::mem::take(&mut self.entries[index as usize].slot));
    }

    #[inline]
    pub(crate) fn get(&self, index: Index) -> Option<&NodeData> {
        self.slots.get(self.entries.get(index as usize)?.slot)
    }

    #[inline]
    pub(crate) fn is_live(&self, index: Index) -> bool {
        self.entries.get(index as usize).is_some_and(|entry| !entry.slot.is_null())
    }

    #[inline]
    pub(crate) fn entry(&self, index: Index) -> Option<&Entry> {
        self.entries.get(index as usize)
    }

    #[inline]
    pub(crate) fn entry_mut(&mut self, index: Index) -> Option<&mut Entry> {
        self.entries.get_mut(index as usize)
    }

    #[inline]
    pub(crate) fn use_count(&self, index: Index) -> u32 {
        self.entry(index).map_or(0, |entry| entry.use_count)
    }

    #[inline]
    pub(super) fn owner_of(&self, index: Index) -> u32 {
        if index >= self.own_from { self.owner } else { self.ancestor_of(index) }
    }

    #[cold]
    fn ancestor_of(&self, index: Index) -> u32 {
        self.ancestors[self.ancestors.partition_point(|(_, end)| *end <= index)].0
    }

    #[inline]
    pub(super) fn owns_live(&self, node: NodeId) -> bool {
        self.owner_of(node.index) == node.owner && self.is_live(node.index)
    }

    #[inline]
    pub(super) fn resolve(&self, node: NodeId) -> Result<Index, HandleError> {
        let label = Label::Number(node.index.into());
        if self.owns_live(node) {
            Ok(node.index)
        } else if node.index == NONE {
            Err(HandleError::Null)
        } else if self.owner_of(node.index) == node.owner {
            Err(HandleError::Removed(label))
        } else if self.cleared_owner == Some(node.owner) {
            Err(HandleError::Cleared(label))
        } else {
            Err(HandleError::Foreign(label))
        }
    }
}

impl std::ops::Index<Index> for Arena {
    type Output = NodeData;

    #[inline]
    fn index(&self, index: Index) -> &NodeData {
        self.get(index).expect("an index should have been checked to name a live node")
    }
}

impl std::ops::IndexMut<Index> for Arena {
    #[inline]
    fn index_mut(&mut self, index: Index) -> &mut NodeData {
        let node = self.slots.get_mut(self.entries[index as usize].slot);
        node.expect("an index should have been checked to name a live node")
    }
}

impl Clone for Arena {
    /// The clone takes a new stamp, so that the nodes each side creates later are not confused.
    fn clone(&self) -> Self {
        let mut ancestors = self.ancestors.clone();
        if self.next_index() > self.own_from {
            ancestors.push((self.owner, self.next_index()));
        }
        Self {
            slots: self.slots.clone(),
            entries: self.entries.clone(),
            owner: new_owner(),
            own_from: self.next_index(),
            ancestors,
            cleared_owner: self.cleared_owner,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_every_node_pays_for_stays_small() {
        assert_eq!(size_of::<NodeData>(), 24);
        assert_eq!(size_of::<Entry>(), 16);
        assert_eq!(size_of::<crate::dag::Edge>(), 20);
        assert_eq!(size_of::<crate::Value>(), 12);
    }
}
