//! Node storage: the slot map that owns the nodes, and their order of creation.

use slotmap::{KeyData, SlotMap};

use super::cse;
use super::index::{NodeIndex, OpcodeIndex, PayloadIndex, TypesIndex, UseIndex, narrow};
use crate::ir::Opcode;

slotmap::new_key_type! { struct Slot; }

/// What is stored for each node. Whatever varies in size lives in the DAG's pools.
#[derive(Clone, Copy)]
pub(super) struct NodeData {
    /// The persistent id.
    pub(super) id: u32,
    pub(super) opcode: OpcodeIndex,
    pub(super) types: TypesIndex,
    pub(super) payload: PayloadIndex,
    pub(super) first_operand: UseIndex,
    pub(super) operand_count: u32,
    pub(super) first_use: UseIndex,
    pub(super) use_count: u32,
    /// Where it is in the CSE table, if it is recorded there.
    pub(super) key: cse::Key,
    pub(super) next_in_bucket: NodeIndex,
    pub(super) flags: u16,
    pub(super) bits: u16,
}

/// The names of [`NodeData::bits`].
pub(super) struct Bits;

impl Bits {
    /// The CSE table should hold the node.
    pub(super) const RECORDED: u16 = 1;
    /// Never merged with an equal node.
    pub(super) const DISTINCT: u16 = 1 << 1;
    pub(super) const DIVERGENT: u16 = 1 << 2;
    /// Has a line of its own in every dialect, even without operands.
    pub(super) const NOT_INLINE: u16 = 1 << 3;
    /// Is among a mirrored graph's earlier roots.
    pub(super) const EARLIER_ROOT: u16 = 1 << 4;
}

impl NodeData {
    #[inline]
    pub(super) fn new(opcode: OpcodeIndex, types: TypesIndex) -> Self {
        Self {
            id: 0,
            opcode,
            types,
            payload: PayloadIndex::NONE,
            first_operand: UseIndex(0),
            operand_count: 0,
            first_use: UseIndex::NONE,
            use_count: 0,
            key: cse::Key::default(),
            next_in_bucket: NodeIndex::NONE,
            flags: 0,
            bits: 0,
        }
    }

    #[inline]
    pub(super) fn has(&self, bit: u16) -> bool {
        self.bits & bit != 0
    }

    #[inline]
    pub(super) fn set(&mut self, bit: u16, on: bool) {
        self.bits = if on { self.bits | bit } else { self.bits & !bit };
    }

    #[inline]
    pub(super) fn mark_recorded(&mut self, key: cse::Key, next_in_bucket: NodeIndex) {
        (self.key, self.next_in_bucket) = (key, next_in_bucket);
        self.set(Bits::RECORDED, true);
    }

    /// Whether the node has this target-independent opcode.
    #[inline]
    pub(super) fn is(&self, opcode: Opcode) -> bool {
        self.opcode == OpcodeIndex::generic(opcode)
    }

    /// Whether the modern dialects write the node in place of its id.
    #[inline]
    pub(super) fn is_inline_leaf(&self) -> bool {
        self.operand_count == 0
            && !self.is(Opcode::ENTRY_TOKEN)
            && !self.is(Opcode::NOT_SHOWN)
            && !self.has(Bits::NOT_INLINE)
    }

    #[inline]
    pub(super) fn operand_range(&self) -> std::ops::Range<usize> {
        self.first_operand.get()..self.first_operand.get() + self.operand_count as usize
    }
}

#[derive(Clone, Default)]
pub(super) struct Arena {
    /// A removed node's key is detached, and reattached for a later node. So a slot has one key
    /// for good, and an operand names its node in four bytes. Ids tell a slot's nodes apart.
    slots: SlotMap<Slot, NodeData>,
    /// How many slots have been used since the last `clear`, and ever.
    used: u32,
    ever_used: u32,
    /// The used slots that are empty again.
    free: Vec<NodeIndex>,
    next_id: u32,
    /// Until a slot is used again, each node sits at its id. This many were created that way.
    in_place: u32,
    /// The slot and id of each later node, in order of creation. Some have been removed.
    moved: Vec<(NodeIndex, u32)>,
    /// The ids of removed nodes that unchecked edits left in use. Their indices count down from
    /// [`NodeIndex::NONE`], so that no slot has them.
    dangling: Vec<u32>,
}

/// A key is its version above its position. Both count from 1, and `insert` holds `slotmap` to that.
#[inline]
fn key_of(index: NodeIndex) -> Slot {
    KeyData::from_ffi(1 << 32 | u64::from(index.0.wrapping_add(1))).into()
}

impl Arena {
    /// `SlotMap::clear` visits every slot there ever was. This visits those used since the last call.
    pub(super) fn clear(&mut self) {
        (0..self.used).for_each(|slot| _ = self.slots.detach(key_of(NodeIndex(slot))));
        self.free.clear();
        self.moved.clear();
        self.dangling.clear();
        (self.used, self.next_id, self.in_place) = (0, 0, 0);
    }

    pub(super) fn reserve(&mut self, nodes: usize) {
        self.slots.reserve(nodes);
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.slots.len() == self.slots.capacity()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// One more than the highest slot that has been used.
    #[inline]
    pub(super) fn slot_count(&self) -> usize {
        self.used as usize
    }

    #[inline]
    pub(super) fn next_id(&self) -> u32 {
        self.next_id
    }

    /// Where the next node will be.
    #[inline]
    pub(super) fn next_index(&self) -> NodeIndex {
        self.free.last().copied().unwrap_or(NodeIndex(self.used))
    }

    /// Gives the node the next id.
    #[inline(always)]
    pub(super) fn insert(&mut self, node: NodeData) -> NodeIndex {
        let id = self.next_id;
        self.next_id = narrow(id as usize + 1);
        let index = self.next_index();
        self.used += u32::from(self.free.pop().is_none());
        if index.0 < self.ever_used {
            self.slots.reattach(key_of(index), NodeData { id, ..node });
        } else {
            let key = self.slots.insert(NodeData { id, ..node });
            assert!(key == key_of(index), "a slot map should number its new slots in order");
            self.ever_used += 1;
        }
        if index.0 == id && self.in_place == id {
            self.in_place += 1;
        } else {
            self.moved.push((index, id));
        }
        index
    }

    #[inline]
    pub(super) fn remove(&mut self, index: NodeIndex) -> NodeData {
        /// Below this many, dropping stale entries is not worth a pass.
        const SLACK: usize = 256;
        let node = self.slots.detach(key_of(index));
        self.free.push(index);
        if self.in_place as usize + self.moved.len() > 2 * self.len() + SLACK {
            self.drop_stale_entries();
        }
        node.expect("an index should have been checked to name a live node")
    }

    #[cold]
    fn drop_stale_entries(&mut self) {
        self.moved = self.nodes().map(|(index, node)| (index, node.id)).collect();
        self.in_place = 0;
    }

    /// The live nodes, in order of creation.
    #[inline]
    pub(super) fn nodes(&self) -> InOrder<'_> {
        InOrder { arena: self, positions: 0..self.in_place as usize + self.moved.len() }
    }

    pub(super) fn indices(&self) -> impl DoubleEndedIterator<Item = NodeIndex> {
        self.nodes().map(|(index, _)| index)
    }

    /// The node at a position in the order of creation, unless it was removed.
    #[inline]
    fn created(&self, position: usize) -> Option<(NodeIndex, &NodeData)> {
        let (index, id) = match position.checked_sub(self.in_place as usize) {
            None => (NodeIndex(position as u32), position as u32),
            Some(later) => self.moved[later],
        };
        self.get(index).filter(|node| node.id == id).map(|node| (index, node))
    }

    #[inline]
    pub(super) fn get(&self, index: NodeIndex) -> Option<&NodeData> {
        self.slots.get(key_of(index))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, index: NodeIndex) -> Option<&mut NodeData> {
        self.slots.get_mut(key_of(index))
    }

    /// An index for operands that go on naming the removed node `id`.
    pub(super) fn dangle(&mut self, id: u32) -> NodeIndex {
        self.dangling.push(id);
        NodeIndex(NodeIndex::NONE.0 - narrow(self.dangling.len()))
    }

    /// The id of a live node or a dangling operand. Any other index has the largest `u32`.
    #[inline]
    pub(super) fn id_of(&self, index: NodeIndex) -> u32 {
        self.get(index).map_or_else(|| self.dangling_id(index), |node| node.id)
    }

    #[cold]
    fn dangling_id(&self, index: NodeIndex) -> u32 {
        let position = (NodeIndex::NONE.get() - index.get()).wrapping_sub(1);
        self.dangling.get(position).copied().unwrap_or(u32::MAX)
    }
}

#[derive(Clone)]
pub(super) struct InOrder<'a> {
    arena: &'a Arena,
    pub(super) positions: std::ops::Range<usize>,
}

impl<'a> Iterator for InOrder<'a> {
    type Item = (NodeIndex, &'a NodeData);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(node) = self.arena.created(self.positions.next()?) {
                return Some(node);
            }
        }
    }
}

impl DoubleEndedIterator for InOrder<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.positions.by_ref().rev().find_map(|position| self.arena.created(position))
    }
}

impl std::ops::Index<NodeIndex> for Arena {
    type Output = NodeData;

    #[inline]
    fn index(&self, index: NodeIndex) -> &NodeData {
        self.get(index).expect("an index should have been checked to name a live node")
    }
}

impl std::ops::IndexMut<NodeIndex> for Arena {
    #[inline]
    fn index_mut(&mut self, index: NodeIndex) -> &mut NodeData {
        self.get_mut(index).expect("an index should have been checked to name a live node")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(arena: &mut Arena) -> NodeIndex {
        arena.insert(NodeData::new(OpcodeIndex(0), TypesIndex(0)))
    }

    #[test]
    fn what_every_node_pays_for_stays_small() {
        assert_eq!(size_of::<NodeData>(), 48);
        assert_eq!(size_of::<crate::dag::Edge>(), 20);
        assert_eq!(size_of::<crate::Value>(), 16);
    }

    #[test]
    fn slots_count_from_zero_and_are_used_again_under_a_new_id() {
        let mut arena = Arena::default();
        assert_eq!([(); 3].map(|()| insert(&mut arena).0), [0, 1, 2]);
        arena.remove(NodeIndex(1));
        assert!(arena.get(NodeIndex(1)).is_none());
        assert_eq!(insert(&mut arena), NodeIndex(1));
        let order: Vec<_> = arena.indices().map(|index| (index.0, arena[index].id)).collect();
        assert_eq!(order, [(0, 0), (2, 2), (1, 3)]);
    }

    #[test]
    fn a_cleared_arena_hands_out_its_slots_in_order() {
        let mut arena = Arena::default();
        for count in [9, 4, 12] {
            assert!((0..count).all(|slot| insert(&mut arena).0 == slot));
            arena.remove(NodeIndex(3));
            arena.remove(NodeIndex(1));
            arena.clear();
            assert_eq!((arena.len(), arena.slot_count()), (0, 0));
        }
    }

    #[test]
    fn nodes_that_come_and_go_leave_nothing_behind() {
        let mut arena = Arena::default();
        for _ in 0..100_000 {
            let index = insert(&mut arena);
            arena.remove(index);
        }
        assert_eq!(arena.slot_count(), 1);
        assert!(arena.moved.capacity() <= 512);
    }
}
