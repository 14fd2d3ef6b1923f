//! Giving a node operands and taking them away, so that the use lists stay right.

use super::edges::{OperandList, UseIndex, UseList};
use super::{Dag, Edge, NodeIndex, Output};

/// What a walk along one use list found.
#[derive(Default)]
pub(crate) struct UseListAudit {
    pub(crate) entries: usize,
    /// The entries that are operands of live nodes, and name the list's node.
    pub(crate) right: usize,
}

impl Dag {
    pub(super) fn use_list(&self, def: NodeIndex) -> UseList {
        self.arena.row(def).map(|row| row.uses).unwrap_or_default()
    }

    pub(crate) fn use_count(&self, def: NodeIndex) -> u32 {
        self.use_list(def).len
    }

    /// The operands that use `def`, newest first.
    pub(crate) fn uses_of(&self, def: NodeIndex) -> impl Iterator<Item = &Edge> {
        self.edges.walk(self.use_list(def)).map(|(_, edge)| edge)
    }

    /// As [`uses_of`](Self::uses_of), with each one's number among its user's operands.
    pub(crate) fn placed_uses_of(&self, def: NodeIndex) -> impl Iterator<Item = (usize, &Edge)> {
        self.edges.walk(self.use_list(def)).filter_map(|(position, edge)| {
            Some((self.arena[edge.user].operands.number_of(position)?, edge))
        })
    }

    /// Fills a list that was just allocated for `user`.
    #[inline(always)]
    pub(super) fn link_operands(
        &mut self,
        user: NodeIndex,
        list: OperandList,
        targets: impl Iterator<Item = Output>,
    ) {
        for (number, target) in targets.enumerate() {
            self.link(list.position(number), user, target);
        }
    }

    /// Frees the operands that `user` had. `on_unused` hears of each that has lost its last use.
    #[inline]
    pub(super) fn release_operands(
        &mut self,
        user: NodeIndex,
        list: OperandList,
        mut on_unused: impl FnMut(NodeIndex),
    ) {
        self.cse.sums.forget(user, list);
        for position in list.positions() {
            let def = self.edges[position].def;
            if let Some(row) = self.arena.row_mut(def) {
                self.edges.unlink(position, &mut row.uses);
                if row.uses.len == 0 {
                    on_unused(def);
                }
            }
        }
        self.edges.release(list);
    }

    /// Gives `user` new operands. One that stays where it was keeps its place in its use list.
    pub(super) fn replace_operands(
        &mut self,
        user: NodeIndex,
        targets: impl ExactSizeIterator<Item = Output>,
    ) {
        let old = self.arena[user].operands;
        if old.len() != targets.len() {
            self.release_operands(user, old, |_| {});
            let new = self.edges.allocate(targets.len());
            self.arena[user].operands = new;
            return self.link_operands(user, new, targets);
        }
        for (position, target) in old.positions().zip(targets) {
            if self.edges[position].target() != target {
                self.retarget(position, target);
            }
        }
    }

    /// Points an operand somewhere else. Hiding its node from CSE is up to the caller.
    pub(super) fn retarget(&mut self, position: UseIndex, target: Output) {
        let old = self.edges[position];
        self.cse.sums.change(&self.arena, position, &old, target);
        if let Some(row) = self.arena.row_mut(old.def) {
            self.edges.unlink(position, &mut row.uses);
        }
        self.link(position, old.user, target);
    }

    fn link(&mut self, position: UseIndex, user: NodeIndex, target: Output) {
        let uses = self.arena.row_mut(target.node).map(|row| &mut row.uses);
        self.edges.link(position, user, target, uses);
    }

    /// Looks at the first `most` entries of `def`'s use list. The bound ends a list that loops.
    pub(crate) fn audit_use_list(&self, def: NodeIndex, most: usize) -> UseListAudit {
        let mut audit = UseListAudit::default();
        for (position, edge) in self.edges.walk(self.use_list(def)).take(most) {
            let number =
                self.try_view(edge.user).and_then(|user| user.data.operands.number_of(position));
            audit.entries += 1;
            audit.right += usize::from(edge.def == def && number.is_some());
        }
        audit
    }

    /// Cuts a use list after its first entry, which no public call can do.
    #[cfg(test)]
    pub(crate) fn break_use_list(&mut self, def: NodeIndex) {
        self.edges.cut_after(self.use_list(def).first.unwrap());
    }
}
