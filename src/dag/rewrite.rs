//! Checked rewrites. Each keeps the use lists and the CSE table right and the graph acyclic, or
//! returns an error and changes nothing.

use std::fmt;

use super::{Bits, Dag, ENTRY, HandleError, Index, NONE, NodeData, NodeId, NodeSpec, Value};
use crate::ir::{Flags, Label, ValueType};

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
/// its users, so a pass should test the handles it keeps with [`contains`](Self::contains).
impl Dag {
    /// Makes every user of `from`, and the root, use `to`. `from`'s node stays until it is
    /// [removed](Self::remove_if_dead).
    ///
    /// # Errors
    /// If a handle is bad, the types differ, `to` depends on `from`, or glue would be shared.
    pub fn replace_all_uses(&mut self, from: Value, to: Value) -> Result<(), RewriteError> {
        let (old, new) = (self.resolve_value(from)?, self.resolve_value(to)?);
        self.check_type(old, from.result(), self.result_type(new, to.result()), new)?;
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
        for result in self.used_results(old) {
            self.check_type(old, result, self.result_type(new, result), new)?;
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
        let targets = self.admit_operands(index, operands.as_ref())?;
        self.unrecord(index);
        self.replace_edges(index, &targets);
        Ok(self.settle_node(index, Vec::new()))
    }

    /// Turns a node into another in place, as selection does. It keeps its id, order and location.
    /// Users of its chain and glue follow them to wherever the new types have them. Its flags and
    /// payload are those of `spec` alone, so pass on a memory access with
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
    pub fn morph(
        &mut self,
        node: impl Into<NodeId>,
        spec: NodeSpec<'_>,
    ) -> Result<NodeId, RewriteError> {
        let index = self.resolve(node.into())?;
        let NodeData { opcode, types, .. } = self.describe(&spec);
        let old_types = self.view(index).types().to_vec();
        let moved = |result: u32| match old_types.get(result as usize) {
            Some(ty @ (&ValueType::CHAIN | &ValueType::GLUE))
                if spec.types.get(result as usize) != Some(ty) =>
            {
                spec.types.iter().position(|new| new == ty).map_or(result, |found| found as u32)
            }
            _ => result,
        };
        for result in self.used_results(index) {
            self.check_type(index, result, spec.types.get(moved(result) as usize).copied(), index)?;
        }
        let targets = self.admit_operands(index, spec.operands)?;

        self.unrecord(index);
        self.replace_edges(index, &targets);
        let mut changed = Vec::new();
        self.move_uses(index, index, |result| Some(moved(result)), &mut changed);
        let payload = self.fit_payload(opcode, spec.types, spec.payload);
        let payload = self.store_payload(payload);
        self.arena[index] = NodeData { opcode, types, payload, ..self.arena[index] };
        self.arena[index].set(Bits::DISTINCT | Bits::NOT_INLINE | Bits::ANONYMOUS, false);
        self.store_flags(index, spec.flags);
        Ok(self.settle_node(index, changed))
    }

    /// Removes every node that the root does not need, but the entry token. Returns how many.
    pub fn remove_dead_nodes(&mut self) -> usize {
        self.remove_unused(self.indices().collect())
    }

    /// Removes a node if nothing uses it and it is not the root, and then the operands that only
    /// it kept alive. Returns how many nodes went, which is 0 if this one had gone already.
    #[track_caller]
    pub fn remove_if_dead(&mut self, node: impl Into<NodeId>) -> usize {
        let node = node.into();
        match self.resolve(node) {
            Err(HandleError::Removed(_)) => 0,
            _ => self.remove_unused(vec![self.expect(node)]),
        }
    }

    fn remove_unused(&mut self, mut candidates: Vec<Index>) -> usize {
        let mut removed = 0;
        while let Some(index) = candidates.pop() {
            let is_kept = index == ENTRY || index == self.root.0 || self.arena.use_count(index) > 0;
            if self.arena.is_live(index) && !is_kept {
                candidates.extend(self.view(index).edges().iter().map(|edge| edge.def));
                self.unrecord(index);
                self.erase(index);
                removed += 1;
            }
        }
        removed
    }

    /// Drops a node and its operands, whatever uses it.
    pub(crate) fn erase(&mut self, index: Index) {
        self.replace_edges(index, &[]);
        self.arena.remove(index);
    }

    fn used_results(&self, index: Index) -> impl Iterator<Item = u32> {
        let as_root = (self.root.0 == index).then_some(self.root.1);
        self.uses_of(index).map(|edge| edge.result).chain(as_root)
    }

    /// Types that the text did not show agree with any other.
    fn check_type(
        &self,
        index: Index,
        result: u32,
        new: Option<ValueType>,
        new_node: Index,
    ) -> Result<(), RewriteError> {
        match self.result_type(index, result) {
            Some(old) if Some(old) != new && self.view(new_node).is_shown() => {
                Err(RewriteError::TypeChanged { node: self.short_label(index), result, old, new })
            }
            _ => Ok(()),
        }
    }

    /// Checks that `user` may take `value`, if it is glue.
    fn check_glue(&self, (def, result): (Index, u32), user: Index) -> Result<(), RewriteError> {
        let is_taken = || {
            self.uses_of(def).any(|it| it.result == result && it.user != user && self.is_glue(it))
        };
        if self.result_type(def, result) == Some(ValueType::GLUE) && is_taken() {
            return Err(RewriteError::SharedGlue(self.short_label(def)));
        }
        Ok(())
    }

    fn admit_operands(
        &mut self,
        index: Index,
        operands: &[Value],
    ) -> Result<Vec<(Index, u32)>, RewriteError> {
        if index == ENTRY {
            return Err(RewriteError::EntryToken);
        }
        let mut targets = Vec::with_capacity(operands.len());
        for operand in operands {
            let target = (self.resolve_value(*operand)?, operand.result());
            self.check_glue(target, index)?;
            targets.push(target);
        }
        self.prepare_cse();
        self.prepare_ranks();
        let defs = targets.iter().map(|(def, _)| *def);
        if defs.clone().any(|def| def == index)
            || !self.lower_to(self.ranks.get(index), defs, |edge| edge.def == index)
        {
            return Err(RewriteError::Cycle(self.short_label(index)));
        }
        Ok(targets)
    }

    /// Moves the uses of each result of `old` that `moved` gives a result of `new` for.
    fn replace(
        &mut self,
        old: Index,
        new: Index,
        moved: impl Fn(u32) -> Option<u32>,
    ) -> Result<(), RewriteError> {
        self.prepare_cse();
        self.prepare_ranks();
        let mut bound = u64::MAX;
        for edge in self.uses_of(old) {
            if let Some(result) = moved(edge.result) {
                self.check_glue((new, result), edge.user)?;
                bound = bound.min(self.ranks.get(edge.user));
            }
        }
        if !self.lower_to(bound, [new], |edge| edge.def == old && moved(edge.result).is_some()) {
            return Err(RewriteError::Cycle(self.short_label(old)));
        }
        let mut changed = Vec::new();
        self.move_uses(old, new, moved, &mut changed);
        self.settle(changed);
        Ok(())
    }

    /// Users leave the CSE table as they change, and wait in `changed` to be settled.
    fn move_uses(
        &mut self,
        old: Index,
        new: Index,
        moved: impl Fn(u32) -> Option<u32>,
        changed: &mut Vec<Index>,
    ) {
        let mut position = self.arena.entry(old).map_or(NONE, |entry| entry.first_use);
        while let Some(&edge) = self.edges.get(position as usize) {
            if let Some(result) = moved(edge.result)
                && (new, result) != edge.target()
            {
                if self.unrecord(edge.user) {
                    changed.push(edge.user);
                }
                self.retarget(position, (new, result));
            }
            position = edge.next;
        }
        if self.root.0 == old
            && let Some(result) = moved(self.root.1)
        {
            self.root = (new, result);
        }
    }

    fn settle_node(&mut self, index: Index, mut changed: Vec<Index>) -> NodeId {
        let survivor = self.record_or_merge(index, &mut changed);
        self.settle(changed);
        self.handle(survivor)
    }

    /// Puts changed nodes back in the table. A merge changes more of them.
    pub(super) fn settle(&mut self, mut changed: Vec<Index>) {
        while let Some(index) = changed.pop() {
            if self.arena.is_live(index) {
                self.record_or_merge(index, &mut changed);
            }
        }
    }

    fn record_or_merge(&mut self, index: Index, changed: &mut Vec<Index>) -> Index {
        let Some(twin) = self.record(index) else {
            return index;
        };
        let node = self.arena[index];
        self.absorb(twin, Flags::unpack(node.flags), self.payload_of(&node).cloned().as_ref());
        // The two have the same operands, so the lower rank suits both.
        self.ranks.set(twin, self.ranks.get(twin).min(self.ranks.get(index)));
        self.move_uses(index, twin, Some, changed);
        self.erase(index);
        twin
    }
}
