//! The pool of operands, and the use lists that are threaded through it.

use alloc::vec;
use alloc::vec::Vec;
use core::num::NonZeroU32;
use core::ops::{Index, Range};

use super::index::{NodeIndex, Output, narrow};

/// Lists up to this long take exactly their room. Longer ones take the next power of two, so that
/// a freed list fits many later ones.
const EXACT_LENGTHS: usize = 8;

/// One for each exact length, and one for each power of two.
const SIZE_CLASSES: usize = EXACT_LENGTHS + u32::BITS as usize + 1;

/// Where an [`Edge`] is. The pool leaves position 0 unused, so that an `Option` of it takes no more room.
#[derive(Clone, Copy, Debug)]
pub(super) struct UseIndex(NonZeroU32);

impl UseIndex {
    fn get(self) -> usize {
        self.0.get() as usize
    }
}

/// One operand of one node, which is also one use of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// The node that is used. It is not live if the operand is null or dangling.
    pub(crate) def: NodeIndex,
    pub(crate) result: u32,
    pub(crate) user: NodeIndex,
    /// The neighbours in `def`'s use list, which runs from the newest use to the oldest.
    pub(super) next: Option<UseIndex>,
    previous: Option<UseIndex>,
}

impl Edge {
    const UNUSED: Self = Self::new(NodeIndex::NONE, NodeIndex::NONE.output(0));

    const fn new(user: NodeIndex, target: Output) -> Self {
        Self { def: target.node, result: target.result, user, next: None, previous: None }
    }

    pub(crate) fn target(&self) -> Output {
        self.def.output(self.result)
    }
}

/// Where one node's operands lie in the pool.
#[derive(Clone, Copy)]
pub(super) struct OperandList {
    start: UseIndex,
    len: u32,
}

impl OperandList {
    pub(super) const EMPTY: Self = Self { start: UseIndex(NonZeroU32::MIN), len: 0 };

    pub(super) fn len(self) -> usize {
        self.len as usize
    }

    pub(super) fn position(self, number: usize) -> UseIndex {
        UseIndex(self.start.0.saturating_add(number as u32))
    }

    pub(super) fn positions(self) -> impl Iterator<Item = UseIndex> {
        (0..self.len()).map(move |number| self.position(number))
    }

    /// Which of these operands is at `position`.
    pub(super) fn number_of(self, position: UseIndex) -> Option<usize> {
        position.get().checked_sub(self.start.get()).filter(|number| *number < self.len())
    }

    fn range(self) -> Range<usize> {
        self.start.get()..self.start.get() + self.len()
    }
}

/// The operands that name one node.
#[derive(Clone, Copy, Default)]
pub(super) struct UseList {
    pub(super) first: Option<UseIndex>,
    pub(super) len: u32,
}

#[derive(Clone)]
pub(super) struct EdgePool {
    all: Vec<Edge>,
    /// For each size class, the first free list. Its first edge's `next` leads to the second.
    free: [Option<UseIndex>; SIZE_CLASSES],
}

/// The class of a list of this length, and the room that it takes.
fn size_class(len: usize) -> (usize, usize) {
    match len {
        ..=EXACT_LENGTHS => (len, len),
        _ => (EXACT_LENGTHS + len.next_power_of_two().ilog2() as usize, len.next_power_of_two()),
    }
}

impl EdgePool {
    pub(super) fn new() -> Self {
        Self { all: vec![Edge::UNUSED], free: [None; SIZE_CLASSES] }
    }

    pub(super) fn clear(&mut self) {
        self.all.truncate(1);
        self.free = [None; SIZE_CLASSES];
    }

    pub(super) fn reserve(&mut self, edges: usize) {
        self.all.reserve(edges);
    }

    /// Room for `len` operands, each of which the caller must [`link`](Self::link).
    #[inline(always)]
    pub(super) fn allocate(&mut self, len: usize) -> OperandList {
        let (class, room) = size_class(len);
        if let Some(start) = self.free[class] {
            self.free[class] = self[start].next;
            return OperandList { start, len: len as u32 };
        }
        self.all.extend((0..room).map(|_| Edge::UNUSED));
        let start = narrow(self.all.len()) - room as u32;
        OperandList { start: UseIndex(NonZeroU32::MIN.saturating_add(start - 1)), len: len as u32 }
    }

    /// Frees a list, each of whose operands the caller has [unlinked](Self::unlink).
    pub(super) fn release(&mut self, list: OperandList) {
        if let Some(first) = list.positions().next() {
            let (class, _) = size_class(list.len());
            self.all[first.get()].next = self.free[class].replace(first);
        }
    }

    /// Writes an operand, at the head of its target's `uses`. A target that is not live has none.
    pub(super) fn link(
        &mut self,
        position: UseIndex,
        user: NodeIndex,
        target: Output,
        uses: Option<&mut UseList>,
    ) {
        let next = uses.and_then(|uses| {
            uses.len += 1;
            uses.first.replace(position)
        });
        self.neighbour(next).previous = Some(position);
        self.all[position.get()] = Edge { next, ..Edge::new(user, target) };
    }

    /// Takes an operand out of its target's `uses`.
    pub(super) fn unlink(&mut self, position: UseIndex, uses: &mut UseList) {
        let Edge { next, previous, .. } = self[position];
        uses.len -= 1;
        uses.first = if previous.is_none() { next } else { uses.first };
        self.neighbour(previous).next = next;
        self.neighbour(next).previous = previous;
    }

    /// Whether a list ends here cannot be predicted, so its ends write to the unused position 0.
    fn neighbour(&mut self, position: Option<UseIndex>) -> &mut Edge {
        &mut self.all[position.map_or(0, UseIndex::get)]
    }

    /// The entries of a use list, newest first.
    pub(super) fn walk(&self, uses: UseList) -> impl Iterator<Item = (UseIndex, &Edge)> {
        let mut next = uses.first;
        core::iter::from_fn(move || {
            let position = next?;
            next = self[position].next;
            Some((position, &self[position]))
        })
    }

    #[cfg(test)]
    pub(super) fn room(&self) -> usize {
        self.all.len()
    }

    /// Ends a use list at `position`, which no public call can do.
    #[cfg(test)]
    pub(super) fn cut_after(&mut self, position: UseIndex) {
        self.all[position.get()].next = None;
    }
}

impl Index<UseIndex> for EdgePool {
    type Output = Edge;

    fn index(&self, position: UseIndex) -> &Edge {
        &self.all[position.get()]
    }
}

impl Index<OperandList> for EdgePool {
    type Output = [Edge];

    fn index(&self, list: OperandList) -> &[Edge] {
        &self.all[list.range()]
    }
}
