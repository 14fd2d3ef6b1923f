//! Operands, and the use lists that are threaded through them.

use super::{Dag, Index, NONE, NodeData, pool_index};

/// One operand of one node.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    /// The node that is used, or `NONE` for a `<null>` operand.
    pub(crate) def: Index,
    pub(crate) result: u32,
    pub(crate) user: Index,
    /// The neighbours in `def`'s use list, which runs from the newest use to the oldest.
    pub(crate) next: Index,
    pub(crate) previous: Index,
}

impl Edge {
    #[inline]
    pub(crate) fn target(&self) -> (Index, u32) {
        (self.def, self.result)
    }
}

impl Dag {
    #[inline]
    pub(crate) fn edges_of(&self, node: &NodeData) -> &[Edge] {
        &self.edges[node.edge_range()]
    }

    /// The positions in the pool of the edges that use `def`.
    pub(crate) fn use_list(&self, def: Index) -> impl Iterator<Item = Index> {
        let present = |position: Index| (position != NONE).then_some(position);
        let first = self.arena.entry(def).and_then(|entry| present(entry.first_use));
        std::iter::successors(first, move |position| present(self.edges[*position as usize].next))
    }

    pub(crate) fn uses_of(&self, def: Index) -> impl Iterator<Item = &Edge> {
        self.use_list(def).map(|position| &self.edges[position as usize])
    }

    #[inline]
    pub(crate) fn next_edge(&self) -> Index {
        pool_index(self.edges.len())
    }

    /// Appends an operand of `user` to the pool.
    #[inline(always)]
    pub(crate) fn push_edge(&mut self, user: Index, (def, result): (Index, u32)) {
        let next = self.enlist(self.next_edge(), def);
        self.edges.push(Edge { def, result, user, next, previous: NONE });
    }

    /// Points an operand somewhere else. The CSE table is the caller's concern.
    pub(crate) fn retarget(&mut self, position: Index, (def, result): (Index, u32)) {
        self.delist(position);
        let next = self.enlist(position, def);
        let edge = &mut self.edges[position as usize];
        *edge = Edge { def, result, user: edge.user, next, previous: NONE };
    }

    /// Gives `user` new operands, in the old ones' place if they fit.
    pub(crate) fn replace_edges(&mut self, user: Index, targets: &[(Index, u32)]) {
        let old = self.arena[user];
        let fits = targets.len() <= old.edge_count as usize;
        for (offset, position) in old.edge_range().enumerate() {
            let target = targets.get(offset).filter(|_| fits).map_or((NONE, 0), |target| *target);
            if self.edges[position].target() != target {
                self.retarget(position as Index, target);
            }
        }
        if !fits {
            self.arena[user].first_edge = self.next_edge();
            targets.iter().for_each(|target| self.push_edge(user, *target));
        }
        self.arena[user].edge_count = targets.len() as u32;
    }

    /// Puts `position` at the head of `def`'s use list, and returns the old head.
    #[inline(always)]
    fn enlist(&mut self, position: Index, def: Index) -> Index {
        let Some(entry) = self.arena.entry_mut(def) else {
            return NONE;
        };
        entry.use_count += 1;
        let next = std::mem::replace(&mut entry.first_use, position);
        if let Some(next) = self.edges.get_mut(next as usize) {
            next.previous = position;
        }
        next
    }

    fn delist(&mut self, position: Index) {
        let Edge { def, next, previous, .. } = self.edges[position as usize];
        let Some(entry) = self.arena.entry_mut(def) else {
            return;
        };
        entry.use_count -= 1;
        match self.edges.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None => entry.first_use = next,
        }
        if let Some(next) = self.edges.get_mut(next as usize) {
            next.previous = previous;
        }
    }
}
