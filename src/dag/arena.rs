//! The slot map that owns the nodes, and the table that gives each a small index.
//!
//! A slot map's key is eight bytes and opaque. Operands and side tables want a dense number of four,
//! so each node has a row in a table, and the row keeps the key that the map handed out.

use alloc::vec::Vec;

use slotmap::SlotMap;

use super::creation::CreationOrder;
use super::data::NodeData;
use super::edges::UseList;
use super::index::{NodeIndex, narrow};
use super::user_filter::UserFilter;

slotmap::new_key_type! { struct Key; }

/// Where a node is, and how it is tied to others.
#[derive(Clone, Copy)]
pub(super) struct Row {
    key: Key,
    /// The persistent id.
    pub(super) id: u32,
    pub(super) uses: UseList,
    pub(super) users: UserFilter,
}

impl Row {
    pub(super) fn is_live(&self) -> bool {
        self.id != NO_ID
    }
}

#[derive(Clone, Default)]
pub(super) struct Arena {
    nodes: SlotMap<Key, NodeData>,
    rows: Vec<Row>,
    empty_rows: Vec<NodeIndex>,
    order: CreationOrder,
    next_id: u32,
    /// The ids of removed nodes that unchecked edits left in use. Their indices count down from
    /// [`NodeIndex::NONE`], so that no row has them.
    dangling: Vec<u32>,
}

/// The id in the row of a node that was removed, and of a null operand. No node gets it.
const NO_ID: u32 = u32::MAX;

const LIVE: &str = "an index should have been checked to name a live node";

impl Arena {
    pub(super) fn clear(&mut self) {
        // `SlotMap::clear` visits every slot there ever was, which a small block after a large one
        // must not pay for.
        for index in self.order.iter(self.len()).rev() {
            self.nodes.remove(self.rows[index.get()].key);
        }
        self.order.clear();
        self.rows.clear();
        self.empty_rows.clear();
        self.dangling.clear();
        self.next_id = 0;
    }

    pub(super) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.rows.reserve(nodes);
        self.order.reserve(nodes);
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the highest index that has been used.
    pub(super) fn index_bound(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn next_id(&self) -> u32 {
        self.next_id
    }

    /// There are never more rows than ids, whose number is checked.
    pub(super) fn next_index(&self) -> NodeIndex {
        self.empty_rows.last().copied().unwrap_or(NodeIndex(self.rows.len() as u32))
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows.len() == self.rows.capacity()
    }

    /// Gives the node the next id.
    #[inline(always)]
    pub(super) fn insert(&mut self, node: NodeData) -> NodeIndex {
        let row = Row {
            key: self.nodes.insert(node),
            id: self.next_id,
            uses: UseList::default(),
            users: UserFilter::default(),
        };
        self.next_id = narrow(row.id as usize + 1);
        let index = self.next_index();
        match self.empty_rows.pop() {
            Some(_) => self.rows[index.get()] = row,
            None => self.rows.push(row),
        }
        self.order.push(index);
        index
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, index: NodeIndex) -> NodeData {
        let row = &mut self.rows[index.get()];
        row.id = NO_ID;
        self.empty_rows.push(index);
        self.order.remove(index);
        self.nodes.remove(row.key).expect(LIVE)
    }

    /// The live nodes, in order of creation.
    pub(super) fn indices(&self) -> impl DoubleEndedIterator<Item = NodeIndex> {
        self.order.iter(self.len())
    }

    /// The live nodes with their ids and data, in order of creation.
    pub(super) fn entries(&self) -> impl DoubleEndedIterator<Item = (NodeIndex, u32, &NodeData)> {
        self.indices().map(|index| {
            let row = &self.rows[index.get()];
            (index, row.id, &self.nodes[row.key])
        })
    }

    /// `None` for a null or dangling operand. The row of a removed node has no uses.
    pub(super) fn row(&self, index: NodeIndex) -> Option<&Row> {
        self.rows.get(index.get())
    }

    pub(super) fn row_mut(&mut self, index: NodeIndex) -> Option<&mut Row> {
        self.rows.get_mut(index.get())
    }

    /// A live node's id and data.
    pub(super) fn get(&self, index: NodeIndex) -> Option<(u32, &NodeData)> {
        let row = self.row(index)?;
        Some((row.id, self.nodes.get(row.key)?))
    }

    pub(super) fn id_and_data(&mut self, index: NodeIndex) -> (u32, &mut NodeData) {
        let Row { id, key, .. } = self.rows[index.get()];
        (id, &mut self.nodes[key])
    }

    /// An index for operands that go on naming the removed node `id`.
    pub(super) fn dangle(&mut self, id: u32) -> NodeIndex {
        self.dangling.push(id);
        NodeIndex::new(NodeIndex::NONE.get() - self.dangling.len())
    }

    /// The id of a live node or a dangling operand.
    pub(super) fn id_of(&self, index: NodeIndex) -> u32 {
        self.row(index).map_or_else(|| self.dangling_id(index), |row| row.id)
    }

    #[cold]
    fn dangling_id(&self, index: NodeIndex) -> u32 {
        let position = (NodeIndex::NONE.get() - index.get()).checked_sub(1);
        position.and_then(|position| self.dangling.get(position)).map_or(NO_ID, |id| *id)
    }
}

impl core::ops::Index<NodeIndex> for Arena {
    type Output = NodeData;

    fn index(&self, index: NodeIndex) -> &NodeData {
        &self.nodes[self.rows[index.get()].key]
    }
}

impl core::ops::IndexMut<NodeIndex> for Arena {
    fn index_mut(&mut self, index: NodeIndex) -> &mut NodeData {
        let (_, node) = self.id_and_data(index);
        node
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dag::index::{OpcodeIndex, TypesIndex};

    fn insert(arena: &mut Arena) -> usize {
        arena.insert(NodeData::new(OpcodeIndex::new(0), TypesIndex::new(0))).get()
    }

    #[test]
    fn what_every_node_pays_for_stays_small() {
        assert_eq!(size_of::<NodeData>(), 28);
        assert_eq!(size_of::<Row>(), 24);
        assert_eq!(size_of::<crate::dag::Edge>(), 20);
        assert_eq!(size_of::<crate::Value>(), 16);
    }

    #[test]
    fn indices_count_from_zero_and_are_used_again_under_a_new_id() {
        let mut arena = Arena::default();
        assert_eq!([(); 3].map(|()| insert(&mut arena)), [0, 1, 2]);
        arena.remove(NodeIndex::new(1));
        assert!(arena.get(NodeIndex::new(1)).is_none());
        assert_eq!(insert(&mut arena), 1);
        assert!(arena.indices().map(|index| arena.id_of(index)).eq([0, 2, 3]));
        assert!(arena.indices().rev().map(NodeIndex::get).eq([1, 2, 0]));
    }

    #[test]
    fn a_cleared_arena_hands_out_its_indices_in_order() {
        let mut arena = Arena::default();
        for count in [9, 4, 12] {
            assert!((0..count).all(|position| insert(&mut arena) == position));
            arena.remove(NodeIndex::new(3));
            arena.remove(NodeIndex::new(1));
            arena.clear();
            assert_eq!((arena.len(), arena.index_bound()), (0, 0));
        }
    }

    #[test]
    fn nodes_that_come_and_go_leave_nothing_behind() {
        let mut arena = Arena::default();
        for _ in 0..100_000 {
            let position = insert(&mut arena);
            arena.remove(NodeIndex::new(position));
        }
        assert_eq!(arena.index_bound(), 1);
        assert!(arena.nodes.capacity() < 10);
    }
}
