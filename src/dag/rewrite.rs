//! Checked rewrites. Each keeps the use lists and the CSE table right and the graph acyclic, or
//! returns an error and changes nothing.

use std::fmt;

use super::arena::{Bits, NodeData};
use super::index::push_if;
use super::{Dag, HandleError, NodeId, NodeIndex, NodeSpec, Output, Update, Value};
use crate::ir::{Label, Opcode, ValueType};

/// Why a rewrite was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RewriteError {
    /// A handle is stale or from another DAG.
    Handle(HandleError),
    /// A result that is in use would change its type, or be lost.
    #[non_exhaustive]
    TypeChanged {
        /// The node that has the result.
        node: Label,
        /// The result's number.
        result: u32,
        /// Its type.
        old: ValueType,
        /// What would take its place.
        new: Option<ValueType>,
    },
    /// The node, or one of its users, would come to depend on itself.
    Cycle(Label),
    /// This node's glue would have two users.
    SharedGlue(Label),
    /// The entry token cannot be changed.
    EntryToken,
}

impl From<HandleError> for RewriteError {
    fn from(error: HandleError) -> Self {
        Self::Handle(error)
    }
}

impl fmt::Display for RewriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Handle(error) => error.fmt(f),
            Self::TypeChanged { node, result, old, new } => {
                write!(f, "result {result} of {node} is in use as {old}, and would ")?;
                match new {
                    Some(new) => write!(f, "become {new}"),
                    None => f.write_str("be lost"),
                }
            }
            Self::Cycle(node) => write!(f, "rewriting {node} this way would make a cycle"),
            Self::SharedGlue(node) => write!(f, "the glue of {node} would have two users"),
            Self::EntryToken => f.write_str("the entry token cannot be changed"),
        }
    }
}

impl std::error::Error for RewriteError {}

/// Rewrites. A node that becomes equal to another is merged into it and removed, and so on through
/// its users, so a pass should test the handles it keeps with [`contains`](Self::contains), or
/// [`watch`](Self::watch) what happens.
impl Dag {
    /// Makes every user of `from`, and the root, use `to`. `from`'s node stays until it is
    /// [removed](Self::remove_if_dead).
    ///
    /// # Errors
    /// If a handle is bad, the types differ, `to` depends on `from`, or glue would be shared.
    pub fn replace_all_uses(&mut self, from: Value, to: Value) -> Result<(), RewriteError> {
        let (old, new) = (self.resolve_value(from)?, self.resolve_value(to)?);
        if (self.arena[old].types, from.result()) != (self.arena[new].types, to.result()) {
            self.check_type(old, from.result(), self.result_type(new, to.result()), new)?;
        }
        self.replace(old, new, |result| (result == from.result()).then_some(to.result()))
    }

    /// Replaces each result of `from` with the result of `to` that has the same number.
    ///
    /// # Errors
    /// As [`replace_all_uses`](Self::replace_all_uses), for each result that is in use.
    pub fn replace_node(
        &mut self,
        from: impl Into<NodeId>,
        to: impl Into<NodeId>,
    ) -> Result<(), RewriteError> {
        let (old, new) = (self.resolve(from.into())?, self.resolve(to.into())?);
        if self.arena[old].types != self.arena[new].types {
            for result in self.used_results(old) {
                self.check_type(old, result, self.result_type(new, result), new)?;
            }
        }
        self.replace(old, new, Some)
    }

    /// Gives a node new operands. Returns the node, or the equal one that it was merged into.
    ///
    /// # Errors
    /// If a handle is bad, an operand depends on the node, or glue would be shared.
    pub fn update_operands(
        &mut self,
        node: impl Into<NodeId>,
        operands: impl AsRef<[Value]>,
    ) -> Result<NodeId, RewriteError> {
        let index = self.resolve(node.into())?;
        self.prepare_cse();
        if self.check_operands(index, &self.arena[index], operands.as_ref())? {
            self.change_operands(index, operands.as_ref())?;
        }
        self.unrecord(index);
        let twin = self.record(index);
        Ok(self.settle_node(index, twin))
    }

    /// Turns a node into another in place, as selection does. It keeps its id, order and location.
    /// Users of its chain and glue follow them to wherever the new types have them. Its flags, payload
    /// and exemption from CSE are those of `spec` alone, so pass on a memory access with
    /// [`with_memory`](NodeSpec::with_memory).
    ///
    /// Returns the node, or the equal one that it was merged into.
    ///
    /// # Errors
    /// As [`update_operands`](Self::update_operands), and if a result that is in use would change
    /// its type.
    ///
    /// # Panics
    /// As [`add`](Self::add).
    #[inline]
    #[track_caller]
    pub fn morph(
        &mut self,
        node: impl Into<NodeId>,
        spec: NodeSpec<'_>,
    ) -> Result<NodeId, RewriteError> {
        let index = self.resolve(node.into())?;
        let NodeData { opcode, types, bits, .. } = self.describe(&spec);
        self.prepare_cse();
        let old = &self.arena[index];
        let is_change = self.check_operands(index, old, spec.operands)?;
        if is_change || old.types != types {
            self.reshape(index, spec.types, is_change.then_some(spec.operands))?;
        }
        let old = &mut self.arena[index];
        self.cse.forget(index, old);
        let mut node = NodeData { opcode, types, flags: spec.flags.pack(), ..*old };
        if let Some(source) = &mut self.source {
            source.forget_content(self.arena.id_of(index));
        }
        if !self.is_mirror() {
            node.set(Bits::DISTINCT | Bits::NOT_INLINE, false);
        }
        node.bits |= bits;
        let targets = spec.operands.iter().map(|operand| operand.output());
        let payload = self.fit_payload(opcode, spec.types, spec.payload);
        let found = self.seek(&node, payload.as_ref(), targets.clone(), None);
        self.payloads.remove(node.payload);
        node.payload = self.payloads.insert(payload);
        self.cse.enter(&mut self.arena, (index, &mut node), found, targets);
        self.arena[index] = node;
        Ok(self.settle_node(index, found.twin()))
    }

    /// The part of a morph that can fail: new operands, and the moves of results to new `types`.
    fn reshape(
        &mut self,
        index: NodeIndex,
        types: &[ValueType],
        operands: Option<&[Value]>,
    ) -> Result<(), RewriteError> {
        let moves = self.result_moves(index, types)?;
        operands.map_or(Ok(()), |operands| self.change_operands(index, operands))?;
        if !moves.is_empty() {
            let moved = |result| moves.iter().find(|it| it.0 == result).map(|it| it.1);
            self.move_uses(index, index, moved);
        }
        Ok(())
    }

    /// Checks that a node's results may take new types, and returns the old and the new number of
    /// each that moves. Uses are only looked at if a type is lost.
    fn result_moves(
        &self,
        index: NodeIndex,
        new: &[ValueType],
    ) -> Result<Vec<(u32, u32)>, RewriteError> {
        let (node, mut moves) = (self.view(index), Vec::new());
        for (result, ty) in (0..).zip(node.types()) {
            let successor = new.get(result as usize).copied();
            if successor == Some(*ty) {
                continue;
            }
            let can_move = matches!(*ty, ValueType::CHAIN | ValueType::GLUE);
            if let Some(found) = new.iter().position(|it| it == ty).filter(|_| can_move) {
                moves.push((result, found as u32));
            } else if self.used_results(index).any(|used| used == result) {
                self.check_type(index, result, successor, index)?;
            }
        }
        Ok(moves)
    }

    /// Removes every node that the root does not need, but the entry token. Returns how many.
    pub fn remove_dead_nodes(&mut self) -> usize {
        let mut unused = std::mem::take(&mut self.worklist);
        self.indices().for_each(|index| push_if(&mut unused, index, self.use_count(index) == 0));
        self.worklist = unused;
        self.remove_unused()
    }

    /// Removes a node if nothing uses it and it is not the root, and then the operands that only
    /// it kept alive. Returns how many nodes went, which is 0 if this one had gone already.
    #[inline]
    #[track_caller]
    pub fn remove_if_dead(&mut self, node: impl Into<NodeId>) -> usize {
        let node = node.into();
        if !self.contains(node) && matches!(self.handle_error(node), HandleError::Removed(_)) {
            return 0;
        }
        self.worklist.push(self.expect(node));
        self.remove_unused()
    }

    /// Removes the nodes in the worklist that nothing needs, and so on through their operands.
    fn remove_unused(&mut self) -> usize {
        let before = self.arena.len();
        while let Some(index) = self.worklist.pop() {
            let Some(node) = self.try_view(index) else { continue };
            if node.use_count() == 0 && index != NodeIndex::ENTRY && !node.is_root() {
                self.report(index, Update::Deleted);
                self.erase(index, true);
            }
        }
        before - self.arena.len()
    }

    /// Drops a node that nothing names. With `lists_unused`, each operand
    /// that has lost its last use goes in the worklist.
    #[inline(always)]
    pub(super) fn erase(&mut self, index: NodeIndex, lists_unused: bool) {
        let mut node = self.arena.remove(index);
        self.cse.forget(index, &mut node);
        self.release_operands(index, &node, lists_unused);
        self.notes.remove(index);
        self.payloads.remove(node.payload);
    }

    fn used_results(&self, index: NodeIndex) -> impl Iterator<Item = u32> {
        let as_root = (self.root.0 == index).then_some(self.root.1);
        self.uses_of(index).map(|edge| edge.result).chain(as_root)
    }

    /// Types that the text did not show agree with any other.
    fn check_type(
        &self,
        index: NodeIndex,
        result: u32,
        new: Option<ValueType>,
        new_node: NodeIndex,
    ) -> Result<(), RewriteError> {
        match self.result_type(index, result) {
            Some(old) if Some(old) != new && self.view(new_node).is_shown() => {
                Err(RewriteError::TypeChanged { node: self.label_of(index), result, old, new })
            }
            _ => Ok(()),
        }
    }

    /// Checks that `user` may take `value`, if it is glue.
    fn check_glue(&self, (def, result): Output, user: NodeIndex) -> Result<(), RewriteError> {
        let is_taken = || {
            self.uses_of(def).any(|it| it.result == result && it.user != user && self.is_glue(it))
        };
        let is_register = self.arena[def].is(Opcode::REGISTER);
        if !is_register && self.result_type(def, result) == Some(ValueType::GLUE) && is_taken() {
            return Err(RewriteError::SharedGlue(self.label_of(def)));
        }
        Ok(())
    }

    /// Checks the handles of a node's new operands, and returns whether they differ from the old.
    #[inline(always)]
    fn check_operands(
        &self,
        index: NodeIndex,
        node: &NodeData,
        operands: &[Value],
    ) -> Result<bool, RewriteError> {
        if index == NodeIndex::ENTRY {
            return Err(RewriteError::EntryToken);
        }
        for operand in operands {
            self.resolve_value(*operand)?;
        }
        let old = &self.edges.all[node.operand_range()];
        Ok(old.len() != operands.len()
            || old.iter().zip(operands).any(|(edge, new)| edge.target() != new.output()))
    }

    /// Gives a node other operands, if it may have them. Telling CSE is up to the caller.
    fn change_operands(
        &mut self,
        index: NodeIndex,
        operands: &[Value],
    ) -> Result<(), RewriteError> {
        for operand in operands.iter().filter(|it| self.view(it.node().index).has_glue()) {
            self.check_glue(operand.output(), index)?;
        }
        self.rank_operands(index, operands)?;
        self.replace_operands(index, operands.iter().map(|value| value.output()));
        Ok(())
    }

    fn rank_operands(&mut self, index: NodeIndex, operands: &[Value]) -> Result<(), RewriteError> {
        self.prepare_ranks();
        for def in operands.iter().map(|operand| operand.node().index) {
            if !self.ranks.allow(def, index) && !self.rank_below(def, &[index]) {
                return Err(RewriteError::Cycle(self.label_of(index)));
            }
        }
        Ok(())
    }

    /// Moves the uses of each result of `old` that `moved` gives a result of `new` for.
    #[inline]
    fn replace(
        &mut self,
        old: NodeIndex,
        new: NodeIndex,
        moved: impl Fn(u32) -> Option<u32>,
    ) -> Result<(), RewriteError> {
        self.prepare_cse();
        if self.view(new).has_glue() {
            for edge in self.uses_of(old) {
                moved(edge.result).map_or(Ok(()), |it| self.check_glue((new, it), edge.user))?;
            }
        }
        if !self.rank_replacement(old, new, |result| moved(result).is_some()) {
            return Err(RewriteError::Cycle(self.label_of(old)));
        }
        self.move_uses(old, new, moved);
        self.settle();
        Ok(())
    }

    /// Users are hidden from CSE as they change, and wait in the worklist to be settled.
    #[inline]
    pub(super) fn move_uses(
        &mut self,
        old: NodeIndex,
        new: NodeIndex,
        moved: impl Fn(u32) -> Option<u32>,
    ) {
        let mut position = self.first_use(old);
        while let Some(&edge) = self.edges.get(position) {
            if let Some(result) = moved(edge.result)
                && (new, result) != edge.target()
            {
                if self.unrecord(edge.user) {
                    self.worklist.push(edge.user);
                }
                self.retarget(position, (new, result));
                self.report(edge.user, Update::Changed);
            }
            position = edge.next;
        }
        if self.root.0 == old
            && let Some(result) = moved(self.root.1)
        {
            self.root = (new, result);
        }
        if !self.earlier_roots.is_empty() && self.arena[old].has(Bits::EARLIER_ROOT) {
            self.move_earlier_roots(old, new, &moved);
        }
    }

    #[cold]
    fn move_earlier_roots(
        &mut self,
        old: NodeIndex,
        new: NodeIndex,
        moved: &dyn Fn(u32) -> Option<u32>,
    ) {
        for root in self.earlier_roots.iter_mut().filter(|root| root.0 == old) {
            *root = moved(root.1).map_or(*root, |result| (new, result));
        }
        for index in [old, new] {
            let is_root = self.earlier_roots.iter().any(|root| root.0 == index);
            self.arena
                .get_mut(index)
                .into_iter()
                .for_each(|node| node.set(Bits::EARLIER_ROOT, is_root));
        }
    }

    /// For a node that has changed. Returns it, or the twin that it was merged into.
    #[inline]
    fn settle_node(&mut self, index: NodeIndex, twin: Option<NodeIndex>) -> NodeId {
        self.report(index, Update::Changed);
        let survivor = twin.map_or(index, |twin| self.merge(index, twin));
        let survivor = self.handle(survivor);
        if !self.worklist.is_empty() {
            self.settle();
        }
        survivor
    }

    /// Records the nodes in the worklist for CSE again. A merge changes more of them.
    pub(super) fn settle(&mut self) {
        while let Some(index) = self.worklist.pop() {
            if let Some(twin) = self.record(index) {
                self.merge(index, twin);
            }
        }
    }

    fn merge(&mut self, index: NodeIndex, twin: NodeIndex) -> NodeIndex {
        self.ranks.merge(twin, index);
        self.notes.merge(twin, index);
        self.move_uses(index, twin, Some);
        let survivor = self.handle(twin);
        self.report(index, |merged| Update::Merged(merged, survivor));
        let (flags, payload) = (self.view(index).flags(), self.view(index).payload().cloned());
        self.absorb(twin, flags, payload.as_ref());
        self.erase(index, false);
        twin
    }
}

#[cfg(test)]
mod tests {
    use crate::*;

    #[test]
    fn a_node_that_is_morphed_a_million_times_reuses_its_storage() {
        const I32: ValueType = ValueType::I32;
        let mut dag = Dag::new();
        let (opcode, x) = (dag.machine_opcode("LD"), dag.undef(I32));
        let node = dag.node(Opcode::ABS, I32, [x]);
        for turn in 0..1_000_000 {
            let operands = [x; 3];
            let spec = NodeSpec::new(opcode, &[I32], &operands[turn % 2..]);
            dag.morph(node, spec.with_memory([MemOperand::load(I32)])).unwrap();
            if turn % 8 == 0 {
                dag.set_location(node, &Location::new("a.c", turn as u32, 1));
            }
        }
        assert_eq!((dag.edges.all.len(), dag.payloads.room()), (1 + 1 + 3 + 2, 1));
        assert!(dag.notes.text_bytes() < 100_000);
        assert_eq!(dag.at(node).location_text(), Some("a.c:999992:1"));
    }
}
