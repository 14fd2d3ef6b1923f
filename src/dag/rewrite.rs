//! Checked rewrites. Each keeps the use lists and the CSE table right and the graph acyclic, or
//! returns an error and changes nothing.

use alloc::vec::Vec;
use core::fmt;

use super::data::{Mark, NodeData};
use super::{Dag, Edge, HandleError, NodeId, NodeIndex, NodeSpec, Output, Update, Value};
use crate::ir::{Label, ValueType};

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

impl core::error::Error for RewriteError {}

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
        if (self.arena[old.node].types, old.result) != (self.arena[new.node].types, new.result) {
            self.check_type(old, self.result_type(new), new.node)?;
        }
        self.replace(old.node, new.node, |result| (result == old.result).then_some(new.result))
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
                self.check_type(old.output(result), self.result_type(new.output(result)), new)?;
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
        let handle = node.into();
        let index = self.resolve(handle)?;
        self.prepare_cse();
        self.check_operands(index, operands.as_ref())?;
        self.change_operands(index, operands.as_ref())?;
        self.unrecord(index);
        let equal = self.record(index);
        Ok(self.settle_node(handle, equal))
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
    #[track_caller]
    #[inline]
    pub fn morph(
        &mut self,
        node: impl Into<NodeId>,
        spec: NodeSpec<'_>,
    ) -> Result<NodeId, RewriteError> {
        let handle = node.into();
        let index = self.resolve(handle)?;
        let mut new = self.describe(&spec);
        self.prepare_cse();
        self.check_operands(index, spec.operands)?;
        let mut node = &mut self.arena[index];
        if node.types != new.types || !has_targets(&self.edges[node.operands], spec.operands) {
            self.reshape(index, spec.types, spec.operands)?;
            node = &mut self.arena[index];
        }
        self.cse.forget(index, handle.id, node);
        if let Some(source) = &mut self.source {
            source.forget_content(handle.id);
            new.follow(source.conventions);
        }

        let payload = self.fit_payload(new.opcode, spec.types, spec.payload);
        let outcome = self.record_with((index, handle.id), &new, payload.as_ref(), spec.operands);
        let node = &mut self.arena[index];
        node.take_kind(&new);
        node.payload = self.payloads.replace(node.payload, payload);
        let equal = outcome.mark(node);
        Ok(self.settle_node(handle, equal))
    }

    /// Gives a node its operands, and moves its users to where the new `types` have their results.
    #[cold]
    fn reshape(
        &mut self,
        index: NodeIndex,
        types: &[ValueType],
        operands: &[Value],
    ) -> Result<(), RewriteError> {
        let moves = self.result_moves(index, types)?;
        self.change_operands(index, operands)?;
        if !moves.is_empty() {
            let moved = |result| moves.iter().find(|(from, _)| *from == result).map(|(_, to)| *to);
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
            if can_move && let Some(found) = new.iter().position(|other| other == ty) {
                moves.push((result, found as u32));
            } else if self.used_results(index).any(|used| used == result) {
                self.check_type(index.output(result), successor, index)?;
            }
        }
        Ok(moves)
    }

    /// Removes every node that the root does not need, but the entry token. Returns how many.
    pub fn remove_dead_nodes(&mut self) -> usize {
        let mut unused = core::mem::take(&mut self.worklist);
        unused.extend(self.indices().filter(|index| self.use_count(*index) == 0));
        self.remove_unused(unused)
    }

    /// Removes a node if nothing uses it and it is not the root, and then the operands that only
    /// it kept alive. Returns how many nodes went, which is 0 if this one had gone already.
    #[track_caller]
    pub fn remove_if_dead(&mut self, node: impl Into<NodeId>) -> usize {
        let node = node.into();
        if let Err(HandleError::Removed(_)) = self.resolve(node) {
            return 0;
        }
        let mut unused = core::mem::take(&mut self.worklist);
        unused.push(self.expect(node));
        self.remove_unused(unused)
    }

    /// Removes the nodes in `worklist` that nothing needs, and so on through their operands.
    fn remove_unused(&mut self, mut worklist: Vec<NodeIndex>) -> usize {
        let before = self.arena.len();
        while let Some(index) = worklist.pop() {
            if self.is_dead(index) {
                self.report(index, Update::Deleted);
                self.erase(index, |operand| worklist.push(operand));
            }
        }
        self.worklist = worklist;
        before - self.arena.len()
    }

    /// As [`remove_if_dead`](Self::remove_if_dead), but its operands stay. Returns whether it went.
    pub(crate) fn remove_alone_if_dead(&mut self, index: NodeIndex) -> bool {
        let is_dead = self.is_dead(index);
        if is_dead {
            self.report(index, Update::Deleted);
            self.erase(index, |_| {});
        }
        is_dead
    }

    fn is_dead(&self, index: NodeIndex) -> bool {
        let is_unused = self.is_live(index) && self.use_count(index) == 0;
        is_unused && index != NodeIndex::ENTRY && !self.is_root(index)
    }

    /// Drops a node that nothing names. `on_unused` hears of each operand that has lost its last use.
    #[inline]
    pub(super) fn erase(&mut self, index: NodeIndex, on_unused: impl FnMut(NodeIndex)) {
        let id = self.id_of(index);
        let mut node = self.discard(index, on_unused);
        self.cse.forget(index, id, &mut node);
    }

    /// As [`erase`](Self::erase), without telling CSE.
    #[inline]
    pub(super) fn discard(
        &mut self,
        index: NodeIndex,
        on_unused: impl FnMut(NodeIndex),
    ) -> NodeData {
        let node = self.arena.remove(index);
        self.release_operands(index, node.operands, on_unused);
        self.notes.remove(index);
        self.payloads.remove(node.payload);
        node
    }

    fn used_results(&self, index: NodeIndex) -> impl Iterator<Item = u32> {
        let as_root = (self.root.node == index).then_some(self.root.result);
        self.uses_of(index).map(|edge| edge.result).chain(as_root)
    }

    /// Types that the text did not show agree with any other.
    fn check_type(
        &self,
        output: Output,
        new: Option<ValueType>,
        new_node: NodeIndex,
    ) -> Result<(), RewriteError> {
        match self.result_type(output) {
            Some(old) if Some(old) != new && self.view(new_node).is_shown() => {
                let (node, result) = (self.label_of(output.node), output.result);
                Err(RewriteError::TypeChanged { node, result, old, new })
            }
            _ => Ok(()),
        }
    }

    /// Checks that `user` may take `output`, if it is glue.
    fn check_glue(&self, output: Output, user: NodeIndex) -> Result<(), RewriteError> {
        let is_other_user = |edge: &Edge| edge.result == output.result && edge.user != user;
        if self.is_glue(output) && self.uses_of(output.node).any(is_other_user) {
            return Err(RewriteError::SharedGlue(self.label_of(output.node)));
        }
        Ok(())
    }

    /// Checks the handles of a node's new operands.
    fn check_operands(&self, index: NodeIndex, operands: &[Value]) -> Result<(), RewriteError> {
        if index == NodeIndex::ENTRY {
            return Err(RewriteError::EntryToken);
        }
        for operand in operands {
            self.resolve_value(*operand)?;
        }
        Ok(())
    }

    /// Gives a node other operands, if it may have them. Telling CSE is up to the caller.
    fn change_operands(
        &mut self,
        index: NodeIndex,
        operands: &[Value],
    ) -> Result<(), RewriteError> {
        if has_targets(self.view(index).edges(), operands) {
            return Ok(());
        }
        let targets = operands.iter().map(|operand| operand.output());
        targets.clone().try_for_each(|target| self.check_glue(target, index))?;
        self.prepare_ranks();
        for Output { node, .. } in targets.clone() {
            if !self.ranks.allow(node, index) && !self.rank_below(node, &[index]) {
                return Err(RewriteError::Cycle(self.label_of(index)));
            }
        }
        self.replace_operands(index, targets);
        Ok(())
    }

    /// Moves the uses of each result of `old` that `moved` gives a result of `new` for.
    fn replace(
        &mut self,
        old: NodeIndex,
        new: NodeIndex,
        moved: impl Fn(u32) -> Option<u32>,
    ) -> Result<(), RewriteError> {
        self.prepare_cse();
        if self.view(new).has_glue() {
            for edge in self.uses_of(old) {
                if let Some(result) = moved(edge.result) {
                    self.check_glue(new.output(result), edge.user)?;
                }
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
    pub(super) fn move_uses(
        &mut self,
        old: NodeIndex,
        new: NodeIndex,
        moved: impl Fn(u32) -> Option<u32>,
    ) {
        let mut next = self.use_list(old).first;
        while let Some(position) = next {
            let edge = self.edges[position];
            if let Some(result) = moved(edge.result)
                && new.output(result) != edge.target()
            {
                if self.unrecord(edge.user) {
                    self.worklist.push(edge.user);
                }
                self.retarget(position, new.output(result));
                self.report(edge.user, Update::Changed);
            }
            next = edge.next;
        }
        if self.is_root(old) {
            self.move_roots(old, new, &moved);
        }
    }

    #[cold]
    fn move_roots(&mut self, old: NodeIndex, new: NodeIndex, moved: &dyn Fn(u32) -> Option<u32>) {
        let roots = self.earlier_roots.iter_mut().chain([&mut self.root]);
        for root in roots.filter(|root| root.node == old) {
            *root = moved(root.result).map_or(*root, |result| new.output(result));
        }
        for index in [old, new] {
            if self.is_live(index) {
                let is_root = self.earlier_roots.iter().any(|root| root.node == index);
                self.arena[index].set(Mark::EarlierRoot, is_root);
            }
        }
    }

    /// For a node that has changed. Returns it, or the `equal` node that it is merged into.
    #[inline]
    fn settle_node(&mut self, node: NodeId, equal: Option<NodeIndex>) -> NodeId {
        self.report(node.index, Update::Changed);
        let survivor = equal.map_or(node, |equal| self.merge(node.index, equal));
        if !self.worklist.is_empty() {
            self.settle();
        }
        survivor
    }

    /// Records the nodes in the worklist for CSE again. A merge changes more of them.
    pub(super) fn settle(&mut self) {
        while let Some(index) = self.worklist.pop() {
            if let Some(equal) = self.record(index) {
                self.merge(index, equal);
            }
        }
    }

    #[cold]
    fn merge(&mut self, index: NodeIndex, equal: NodeIndex) -> NodeId {
        self.ranks.merge(equal, index);
        self.notes.merge(equal, index);
        self.move_uses(index, equal, Some);
        let survivor = self.handle(equal);
        self.report(index, |merged| Update::Merged(merged, survivor));
        let (flags, payload) = (self.view(index).flags(), self.view(index).payload().cloned());
        self.absorb(equal, flags, payload.as_ref());
        self.erase(index, |_| {});
        survivor
    }
}

fn has_targets(edges: &[Edge], operands: &[Value]) -> bool {
    edges.iter().map(Edge::target).eq(operands.iter().map(|operand| operand.output()))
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
        assert_eq!((dag.edges.room(), dag.payloads.room()), (1 + 1 + 3 + 2, 1));
        assert!(dag.notes.text_bytes() < 100_000);
        assert_eq!(dag.at(node).location_text(), Some("a.c:999992:1"));
    }
}
