//! Operands, and the use lists that are threaded through them.

use std::hint::select_unpredictable;

use super::Dag;
use super::arena::NodeData;
use super::cse::MANY_USES;
use super::index::{NodeIndex, Output, UseIndex, narrow, push_if};

/// Lists up to this long take exactly their room. Longer ones take the next power of two, so that
/// a freed list fits many later ones.
const EXACT_LENGTHS: usize = 8;

/// One operand of one node.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// The node that is used. It is not live if the operand is null or dangling.
    pub(crate) def: NodeIndex,
    pub(crate) result: u32,
    pub(crate) user: NodeIndex,
    /// The neighbours in `def`'s use list, which runs from the newest use to the oldest.
    pub(super) next: UseIndex,
    previous: UseIndex,
}

impl Edge {
    const UNUSED: Self = Self {
        def: NodeIndex::NONE,
        result: 0,
        user: NodeIndex::NONE,
        next: UseIndex::NONE,
        previous: UseIndex::NONE,
    };

    #[inline]
    pub(crate) fn target(&self) -> Output {
        (self.def, self.result)
    }
}

/// One for each exact length, and one for each power of two.
const SIZE_CLASSES: usize = EXACT_LENGTHS + u32::BITS as usize + 1;

/// Every node's operands, side by side, after the spare edge at [`UseIndex::NONE`].
#[derive(Clone)]
pub(super) struct EdgePool {
    pub(super) all: Vec<Edge>,
    /// For each size class, the first free list. Its first edge's `next` leads to the second.
    free: [UseIndex; SIZE_CLASSES],
}

/// The class of a list of this length, and the room that it takes.
#[inline]
fn size_class(len: usize) -> (usize, usize) {
    match len {
        ..=EXACT_LENGTHS => (len, len),
        _ => (EXACT_LENGTHS + len.next_power_of_two().ilog2() as usize, len.next_power_of_two()),
    }
}

impl EdgePool {
    pub(super) fn with_capacity(edges: usize) -> Self {
        let mut all = Vec::with_capacity(edges + 1);
        all.push(Edge::UNUSED);
        Self { all, free: [UseIndex::NONE; SIZE_CLASSES] }
    }

    pub(super) fn clear(&mut self) {
        self.all.truncate(1);
        self.free = [UseIndex::NONE; SIZE_CLASSES];
    }

    /// An entry of a use list, unless the list has ended.
    #[inline]
    pub(super) fn get(&self, position: UseIndex) -> Option<&Edge> {
        (position != UseIndex::NONE).then(|| &self.all[position.get()])
    }

    /// Room for `len` operands, which the caller must write, and their number.
    #[inline(always)]
    pub(super) fn allocate(&mut self, len: usize) -> (UseIndex, u32) {
        let (class, room) = size_class(len);
        if len == 0 {
            return (UseIndex::NONE, 0);
        }
        if let Some(&Edge { next, .. }) = self.get(self.free[class]) {
            return (std::mem::replace(&mut self.free[class], next), len as u32);
        }
        let start = self.all.len();
        self.all.extend((0..room).map(|_| Edge::UNUSED));
        (UseIndex(narrow(start + room) - room as u32), len as u32)
    }

    /// An empty list is [`UseIndex::NONE`], so releasing it changes only the spare edge.
    #[inline]
    fn release(&mut self, first: UseIndex, len: usize) {
        self.all[first.get()].next = std::mem::replace(&mut self.free[size_class(len).0], first);
    }
}

impl Dag {
    #[inline]
    pub(super) fn first_use(&self, def: NodeIndex) -> UseIndex {
        self.arena.links(def).map_or(UseIndex::NONE, |links| links.first_use)
    }

    /// The positions of the operands that use `def`.
    #[inline]
    pub(super) fn use_list(&self, def: NodeIndex) -> impl Iterator<Item = (UseIndex, &Edge)> {
        let mut next = self.first_use(def);
        std::iter::from_fn(move || {
            let edge = self.edges.get(next)?;
            Some((std::mem::replace(&mut next, edge.next), edge))
        })
    }

    /// The operands that use `def`, newest first.
    #[inline]
    pub(crate) fn uses_of(&self, def: NodeIndex) -> impl Iterator<Item = &Edge> {
        self.use_list(def).map(|(_, edge)| edge)
    }

    /// As [`uses_of`](Self::uses_of), with each one's position among its user's operands.
    pub(crate) fn placed_uses_of(&self, def: NodeIndex) -> impl Iterator<Item = (usize, &Edge)> {
        self.use_list(def)
            .map(|(at, edge)| (at.get() - self.arena[edge.user].first_operand.get(), edge))
    }

    /// Gives operands to a node that has none.
    #[inline]
    pub(super) fn attach_operands(
        &mut self,
        user: NodeIndex,
        targets: impl ExactSizeIterator<Item = Output>,
    ) {
        let (first, count) = self.edges.allocate(targets.len());
        let node = &mut self.arena[user];
        (node.first_operand, node.operand_count) = (first, count);
        self.link_all(first, user, targets);
    }

    #[inline(always)]
    pub(super) fn link_all(
        &mut self,
        first: UseIndex,
        user: NodeIndex,
        targets: impl Iterator<Item = Output>,
    ) {
        for (offset, target) in targets.enumerate() {
            self.link(UseIndex(first.0 + offset as u32), user, target);
        }
    }

    /// Leaves a node without operands.
    #[inline]
    pub(super) fn detach_operands(&mut self, user: NodeIndex) {
        let node = &mut self.arena[user];
        let old = *node;
        (node.first_operand, node.operand_count) = (UseIndex::NONE, 0);
        self.release_operands(user, &old, false);
    }

    /// Frees the operands that `user` had as `node`. With `lists_unused`, those that have lost their
    /// last use go in the worklist.
    #[inline(always)]
    pub(super) fn release_operands(
        &mut self,
        user: NodeIndex,
        node: &NodeData,
        lists_unused: bool,
    ) {
        self.cse.forget_operands(user, node.operand_count as usize);
        for position in node.operand_range() {
            let (def, is_unused) = self.unlink(UseIndex(position as u32));
            if lists_unused {
                push_if(&mut self.worklist, def, is_unused);
            }
        }
        self.edges.release(node.first_operand, node.operand_count as usize);
    }

    /// Gives `user` new operands. One that stays where it was keeps its place in its use list.
    #[inline]
    pub(super) fn replace_operands(
        &mut self,
        user: NodeIndex,
        targets: impl ExactSizeIterator<Item = Output>,
    ) {
        let positions = self.arena[user].operand_range();
        if positions.len() != targets.len() {
            self.detach_operands(user);
            return self.attach_operands(user, targets);
        }
        for (position, target) in positions.zip(targets) {
            if self.edges.all[position].target() != target {
                self.retarget(UseIndex(position as u32), target);
            }
        }
    }

    /// Points an operand somewhere else. Hiding its node from CSE is up to the caller.
    #[inline]
    pub(super) fn retarget(&mut self, position: UseIndex, target: Output) {
        let old = self.edges.all[position.get()];
        self.cse.change_operand(old.user, &self.arena, position, old.target(), target);
        self.unlink(position);
        self.link(position, old.user, target);
    }

    /// Writes an operand, at the head of its node's use list.
    #[inline(always)]
    fn link(&mut self, position: UseIndex, user: NodeIndex, (def, result): Output) {
        let edges = &mut self.edges.all[..];
        let Some(links) = self.arena.links_mut(def) else {
            edges[position.get()] = Edge { def, result, user, ..Edge::UNUSED };
            return;
        };
        let next = std::mem::replace(&mut links.first_use, position);
        edges[next.get()].previous = position;
        edges[position.get()] = Edge { def, result, user, next, previous: UseIndex::NONE };
        links.use_count += 1;
        if links.use_count == MANY_USES {
            self.move_users_to_table(def);
        }
    }

    /// Returns the operand's node, and whether that was its last use.
    #[inline(always)]
    fn unlink(&mut self, position: UseIndex) -> (NodeIndex, bool) {
        let edges = &mut self.edges.all[..];
        let Edge { def, next, previous, .. } = edges[position.get()];
        let Some(links) = self.arena.links_mut(def) else { return (def, false) };
        links.use_count -= 1;
        links.first_use = select_unpredictable(previous == UseIndex::NONE, next, links.first_use);
        edges[previous.get()].next = next;
        edges[next.get()].previous = previous;
        (def, links.use_count == 0)
    }

    /// How many of the first `most` entries of `def`'s use list there are, and how many of those
    /// are operands of live nodes that name it. The bound ends a list that loops.
    pub(crate) fn audit_use_list(&self, def: NodeIndex, most: usize) -> (usize, usize) {
        self.use_list(def).take(most).fold((0, 0), |(total, right), (position, edge)| {
            let user = self.arena.get(edge.user);
            let is_right = edge.def == def
                && user.is_some_and(|user| user.operand_range().contains(&position.get()));
            (total + 1, right + usize::from(is_right))
        })
    }

    /// Cuts a use list after its first entry, which no public call can do.
    #[cfg(test)]
    pub(crate) fn break_use_list(&mut self, def: NodeIndex) {
        let first = self.first_use(def);
        self.edges.all[first.get()].next = UseIndex::NONE;
    }
}
