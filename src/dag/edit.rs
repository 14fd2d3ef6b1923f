//! Unchecked edits in place.

use alloc::vec::Vec;

use super::data::Mark;
use super::{Dag, HandleError, NodeId, NodeIndex, Output, Value};
use crate::ir::{Opcode, Payload, ValueType};

/// Changes one node without any check, and without telling the CSE table.
///
/// Use lists stay right. Call [`Dag::rebuild_cse`] after the last edit, and [`Dag::verify`] to see
/// what else the edits broke. No edit can make another method panic or loop.
#[derive(Debug)]
pub struct Edit<'a> {
    dag: &'a mut Dag,
    index: NodeIndex,
}

impl Dag {
    /// Starts an unchecked edit of a node, for a pass that changes many.
    #[track_caller]
    pub fn edit_unchecked(&mut self, node: impl Into<NodeId>) -> Edit<'_> {
        let index = self.expect(node.into());
        self.prepare_cse();
        // CSE can look for a node among its operands' users only while it hears of each change.
        self.cse.give_entry(&mut self.arena, index);
        Edit { dag: self, index }
    }

    /// Rebuilds the CSE table after unchecked edits, and merges the nodes that they made equal.
    pub fn rebuild_cse(&mut self) {
        self.prepare_cse();
        self.unrecord_all();
        self.worklist = self.sorted_indices();
        self.worklist.reverse();
        self.settle();
        self.ranks.may_have_cycle = self.ranks.may_have_cycle && !self.cycles().is_empty();
    }
}

impl Edit<'_> {
    /// Sets the opcode.
    #[track_caller]
    pub fn set_opcode(&mut self, opcode: Opcode) -> &mut Self {
        self.dag.arena[self.index].opcode = self.dag.names.index(opcode);
        self
    }

    /// Sets the result types.
    pub fn set_types(&mut self, types: &[ValueType]) -> &mut Self {
        self.dag.arena[self.index].types = self.dag.type_lists.intern(types);
        self
    }

    /// Sets or removes the payload.
    pub fn set_payload(&mut self, payload: Option<Payload>) -> &mut Self {
        let node = self.dag.view(self.index);
        let payload = self.dag.fit_payload(node.data.opcode, node.types(), payload);
        let old = node.data.payload;
        self.dag.arena[self.index].payload = self.dag.payloads.replace(old, payload);
        self
    }

    /// Sets one operand, which may be a removed node or a result that does not exist.
    ///
    /// # Panics
    /// If the node has no operand at `position`, or the value is from another DAG.
    #[track_caller]
    pub fn set_operand(&mut self, position: usize, value: Value) -> &mut Self {
        let node = self.dag.view(self.index);
        let Some(edge) = node.data.operands.positions().nth(position) else {
            panic!("{} should have an operand {position}: {node:?}", self.dag.label_of(self.index));
        };
        let target = self.target(value);
        self.dag.retarget(edge, target);
        self
    }

    /// Sets all the operands, each as [`set_operand`](Self::set_operand) does.
    #[track_caller]
    pub fn set_operands(&mut self, values: &[Value]) -> &mut Self {
        let targets: Vec<_> = values.iter().map(|value| self.target(*value)).collect();
        self.dag.replace_operands(self.index, targets.into_iter());
        self
    }

    /// Removes the node, even if it is in use.
    pub fn remove(self) {
        let Self { dag, index } = self;
        // The index will be used again, so whatever names the node must name something else.
        let ghost = dag.arena.dangle(dag.id_of(index));
        dag.arena[index].set(Mark::Recorded, false);
        dag.move_uses(index, ghost, Some);
        dag.discard(index, |_| {});
        dag.settle();
    }

    #[track_caller]
    fn target(&mut self, value: Value) -> Output {
        let (dag, user) = (&mut *self.dag, self.index);
        let def = match dag.resolve(value.node()) {
            Err(HandleError::Null) => NodeIndex::NONE,
            Err(HandleError::Removed(_)) => dag.arena.dangle(value.node().id),
            _ => dag.expect(value.node()),
        };
        let keeps_order = dag.ranks.are_assigned()
            && (!dag.is_live(def) || dag.ranks.allow(def, user) || dag.rank_below(def, &[user]));
        if !keeps_order {
            dag.ranks.forget();
            dag.ranks.may_have_cycle = true;
        }
        def.output(value.result())
    }
}
