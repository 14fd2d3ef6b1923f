//! Node storage: the slot map that owns the nodes, and beside it the lists that they are in.

use slotmap::{KeyData, SlotMap};

use super::cse::UserFilter;
use super::index::{NodeIndex, OpcodeIndex, PayloadIndex, TypesIndex, UseIndex, narrow};
use super::tables::TypeLists;
use crate::ir::Opcode;

slotmap::new_key_type! { struct Slot; }

/// What is stored for each node. Whatever varies in size lives in the DAG's pools.
#[derive(Clone, Copy)]
pub(super) struct NodeData {
    pub(super) opcode: OpcodeIndex,
    pub(super) types: TypesIndex,
    pub(super) payload: PayloadIndex,
    pub(super) first_operand: UseIndex,
    pub(super) operand_count: u32,
    /// The hash of its content when it was last recorded for CSE.
    pub(super) hash: u32,
    pub(super) flags: u16,
    pub(super) bits: u16,
}

/// The names of [`NodeData::bits`].
pub(super) struct Bits;

impl Bits {
    /// CSE should find the node.
    pub(super) const RECORDED: u16 = 1;
    /// Never merged with an equal node.
    pub(super) const DISTINCT: u16 = 1 << 1;
    pub(super) const DIVERGENT: u16 = 1 << 2;
    /// Has a line of its own in every dialect, even without operands.
    pub(super) const NOT_INLINE: u16 = 1 << 3;
    /// Is among a mirrored graph's earlier roots.
    pub(super) const EARLIER_ROOT: u16 = 1 << 4;
    /// CSE finds it in the hash table, and not only among the users of an operand.
    pub(super) const IN_TABLE: u16 = 1 << 5;
}

impl NodeData {
    pub(super) const NOT_SHOWN: Self =
        Self::new(OpcodeIndex::generic(Opcode::NOT_SHOWN), TypeLists::EMPTY);

    #[inline]
    pub(super) const fn new(opcode: OpcodeIndex, types: TypesIndex) -> Self {
        Self {
            opcode,
            types,
            payload: PayloadIndex::NONE,
            first_operand: UseIndex::NONE,
            operand_count: 0,
            hash: 0,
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

    /// Equal for the nodes of one DAG that have the same opcode and types.
    #[inline]
    pub(super) fn kind(&self) -> u64 {
        u64::from(self.types.0) << 32 | u64::from(self.opcode.0)
    }

    /// Whether the node has this target-independent opcode.
    #[inline]
    pub(super) fn is(&self, opcode: Opcode) -> bool {
        self.opcode == OpcodeIndex::generic(opcode)
    }

    /// Whether this is what [`Dag::undef`](super::Dag::undef) gives for its type.
    #[inline]
    pub(super) fn is_shared_undef(&self) -> bool {
        self.is(Opcode::UNDEF)
            && self.has(Bits::RECORDED)
            && (self.operand_count, self.flags, self.payload) == (0, 0, PayloadIndex::NONE)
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

/// How a node is tied to others. It is all that checking a handle or making a use of the node needs,
/// so it has a table of its own, which is smaller and quicker to index than the slot map.
#[derive(Clone, Copy)]
pub(super) struct Links {
    /// The persistent id.
    pub(super) id: u32,
    pub(super) first_use: UseIndex,
    pub(super) use_count: u32,
    /// What CSE knows of the node's users.
    pub(super) users: UserFilter,
    /// The neighbours in order of creation. In an empty slot, `later` is the next empty one.
    earlier: NodeIndex,
    later: NodeIndex,
}

/// The id in an empty slot, which no node has.
const VACANT: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Arena {
    /// A removed node's key is detached, and reattached for a later node. So a slot has one key
    /// for good, and an operand names its node in four bytes. Ids tell a slot's nodes apart.
    slots: SlotMap<Slot, NodeData>,
    /// How many slots have ever been used.
    ever_used: u32,
    /// One for each slot that has been used since the last `clear`.
    links: Vec<Links>,
    oldest: NodeIndex,
    newest: NodeIndex,
    /// The slot that was emptied last.
    free: NodeIndex,
    next_id: u32,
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
    pub(super) fn with_capacity(nodes: usize) -> Self {
        Self {
            slots: SlotMap::with_capacity_and_key(nodes),
            ever_used: 0,
            links: Vec::with_capacity(nodes),
            oldest: NodeIndex::NONE,
            newest: NodeIndex::NONE,
            free: NodeIndex::NONE,
            next_id: 0,
            dangling: Vec::new(),
        }
    }

    /// `SlotMap::clear` visits every slot there ever was. This visits the live ones.
    pub(super) fn clear(&mut self) {
        while let Some(links) = self.links.get(self.oldest.get()) {
            self.slots.detach(key_of(std::mem::replace(&mut self.oldest, links.later)));
        }
        self.links.clear();
        self.dangling.clear();
        (self.newest, self.free, self.next_id) = (NodeIndex::NONE, NodeIndex::NONE, 0);
    }

    pub(super) fn reserve(&mut self, nodes: usize) {
        self.slots.reserve(nodes);
        self.links.reserve(nodes);
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.links.len() == self.links.capacity()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// One more than the highest slot that has been used.
    #[inline]
    pub(super) fn slot_count(&self) -> usize {
        self.links.len()
    }

    #[inline]
    pub(super) fn next_id(&self) -> u32 {
        self.next_id
    }

    /// Where the next node will be.
    #[inline]
    pub(super) fn next_index(&self) -> NodeIndex {
        self.free.min(NodeIndex(self.links.len() as u32))
    }

    /// Gives the node the next id.
    #[inline(always)]
    pub(super) fn insert(&mut self, node: NodeData) -> NodeIndex {
        let links = Links {
            id: self.next_id,
            first_use: UseIndex::NONE,
            use_count: 0,
            users: UserFilter::EMPTY,
            earlier: self.newest,
            later: NodeIndex::NONE,
        };
        self.next_id = narrow(links.id as usize + 1);
        let index = self.next_index();
        match self.links.get_mut(index.get()) {
            Some(empty) => self.free = std::mem::replace(empty, links).later,
            None => self.links.push(links),
        }
        self.set_later(links.earlier, index);
        self.newest = index;
        if index.0 < self.ever_used {
            self.slots.reattach(key_of(index), node);
        } else {
            let key = self.slots.insert(node);
            assert!(key == key_of(index), "a slot map should number its new slots in order");
            self.ever_used += 1;
        }
        index
    }

    #[inline]
    pub(super) fn remove(&mut self, index: NodeIndex) -> NodeData {
        let node = self.slots.detach(key_of(index));
        let links = &mut self.links[index.get()];
        let Links { earlier, later, .. } = *links;
        (links.id, links.later) = (VACANT, std::mem::replace(&mut self.free, index));
        self.set_later(earlier, later);
        match self.links.get_mut(later.get()) {
            Some(links) => links.earlier = earlier,
            None => self.newest = earlier,
        }
        node.expect("an index should have been checked to name a live node")
    }

    #[inline]
    fn set_later(&mut self, index: NodeIndex, later: NodeIndex) {
        match self.links.get_mut(index.get()) {
            Some(links) => links.later = later,
            None => self.set_oldest(later),
        }
    }

    #[cold]
    fn set_oldest(&mut self, index: NodeIndex) {
        self.oldest = index;
    }

    /// The live nodes, in order of creation.
    #[inline]
    pub(super) fn indices(&self) -> InOrder<'_> {
        InOrder { links: &self.links, front: self.oldest, back: self.newest, len: self.len() }
    }

    /// `None` for a null or dangling operand. An empty slot has no uses.
    #[inline]
    pub(super) fn links(&self, index: NodeIndex) -> Option<&Links> {
        self.links.get(index.get())
    }

    #[inline]
    pub(super) fn links_mut(&mut self, index: NodeIndex) -> Option<&mut Links> {
        self.links.get_mut(index.get())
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
        self.links(index).map_or_else(|| self.dangling_id(index), |links| links.id)
    }

    #[cold]
    fn dangling_id(&self, index: NodeIndex) -> u32 {
        let position = (NodeIndex::NONE.get() - index.get()).wrapping_sub(1);
        self.dangling.get(position).copied().unwrap_or(VACANT)
    }
}

#[derive(Clone)]
pub(super) struct InOrder<'a> {
    links: &'a [Links],
    front: NodeIndex,
    back: NodeIndex,
    len: usize,
}

impl Iterator for InOrder<'_> {
    type Item = NodeIndex;

    #[inline]
    fn next(&mut self) -> Option<NodeIndex> {
        self.len = self.len.checked_sub(1)?;
        let later = self.links[self.front.get()].later;
        Some(std::mem::replace(&mut self.front, later))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl DoubleEndedIterator for InOrder<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<NodeIndex> {
        self.len = self.len.checked_sub(1)?;
        let earlier = self.links[self.back.get()].earlier;
        Some(std::mem::replace(&mut self.back, earlier))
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
        assert_eq!(size_of::<NodeData>(), 28);
        assert_eq!(size_of::<Links>(), 24);
        assert_eq!(size_of::<crate::dag::Edge>(), 20);
        assert_eq!(size_of::<crate::Value>(), 16);
    }

    #[test]
    fn slots_count_from_zero_and_are_used_again_under_a_new_id() {
        let mut arena = Arena::with_capacity(0);
        assert_eq!([(); 3].map(|()| insert(&mut arena).0), [0, 1, 2]);
        arena.remove(NodeIndex(1));
        assert!(arena.get(NodeIndex(1)).is_none());
        assert_eq!(insert(&mut arena), NodeIndex(1));
        let order: Vec<_> = arena.indices().map(|index| (index.0, arena.id_of(index))).collect();
        assert_eq!(order, [(0, 0), (2, 2), (1, 3)]);
        assert!(arena.indices().rev().map(|index| index.0).eq([1, 2, 0]));
    }

    #[test]
    fn a_cleared_arena_hands_out_its_slots_in_order() {
        let mut arena = Arena::with_capacity(0);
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
        let mut arena = Arena::with_capacity(0);
        for _ in 0..100_000 {
            let index = insert(&mut arena);
            arena.remove(index);
        }
        assert_eq!(arena.slot_count(), 1);
    }
}
