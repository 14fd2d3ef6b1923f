//! The order in which the live nodes were created.

use super::index::{NodeIndex, NodeTable};

#[derive(Clone, Copy, Default)]
struct Neighbours {
    earlier: NodeIndex,
    later: NodeIndex,
}

/// A ring that is closed by [`NodeIndex::NONE`]. It is a table of its own, so that a walk along it
/// waits for little memory.
#[derive(Clone, Default)]
pub(super) struct CreationOrder {
    by_node: NodeTable<Neighbours>,
    /// The neighbours of `NONE`: the newest node and the oldest.
    ends: Neighbours,
}

impl CreationOrder {
    pub(super) fn clear(&mut self) {
        self.by_node.0.clear();
        self.ends = Neighbours::default();
    }

    pub(super) fn reserve(&mut self, nodes: usize) {
        self.by_node.0.reserve(nodes);
    }

    /// `node` is an index that was removed, or the next new one.
    #[inline(always)]
    pub(super) fn push(&mut self, node: NodeIndex) {
        let own = Neighbours { earlier: self.ends.earlier, later: NodeIndex::NONE };
        match self.by_node.get_mut(node) {
            Some(place) => *place = own,
            None => self.by_node.0.push(own),
        }
        self.neighbours(own.earlier).later = node;
        self.ends.earlier = node;
    }

    pub(super) fn remove(&mut self, node: NodeIndex) {
        let Neighbours { earlier, later } = self.by_node[node];
        self.neighbours(earlier).later = later;
        self.neighbours(later).earlier = earlier;
    }

    fn neighbours(&mut self, node: NodeIndex) -> &mut Neighbours {
        self.by_node.get_mut(node).unwrap_or(&mut self.ends)
    }

    /// All nodes, which are `len`.
    pub(super) fn iter(&self, len: usize) -> impl DoubleEndedIterator<Item = NodeIndex> {
        InOrder { by_node: &self.by_node.0, front: self.ends.later, back: self.ends.earlier, len }
    }
}

struct InOrder<'a> {
    by_node: &'a [Neighbours],
    front: NodeIndex,
    back: NodeIndex,
    len: usize,
}

impl Iterator for InOrder<'_> {
    type Item = NodeIndex;

    fn next(&mut self) -> Option<NodeIndex> {
        self.len = self.len.checked_sub(1)?;
        let later = self.by_node[self.front.get()].later;
        Some(core::mem::replace(&mut self.front, later))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl DoubleEndedIterator for InOrder<'_> {
    fn next_back(&mut self) -> Option<NodeIndex> {
        self.len = self.len.checked_sub(1)?;
        let earlier = self.by_node[self.back.get()].earlier;
        Some(core::mem::replace(&mut self.back, earlier))
    }
}
