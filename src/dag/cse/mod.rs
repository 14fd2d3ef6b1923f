//! Hash-consing: which nodes are recorded under their content, so that no second one is made.

mod content;
mod table;

pub(crate) use table::CseEntry;
pub(super) use table::CseTable;

use alloc::vec::Vec;

use super::data::{Mark, NodeData};
use super::{Dag, Edge, Node, NodeIndex, Value};
use crate::ir::{Opcode, Payload};
use content::Content;
use table::Outcome;

/// Where the look-up of a node's present content would go. The verifier checks that it is there.
pub(crate) struct CseState {
    pub(crate) hash: u32,
    /// Whether the node was recorded under that hash, and its operands know of it.
    pub(crate) is_current: bool,
    pub(crate) needs_entry: bool,
}

impl Dag {
    /// Glue ties a node to one user, and a label marks one place, so neither can be shared.
    #[inline(always)]
    pub(super) fn can_merge(&self, node: &NodeData) -> bool {
        const UNIQUE: [Opcode; 5] = [
            Opcode::NOT_SHOWN,
            Opcode::ENTRY_TOKEN,
            Opcode::HANDLENODE,
            Opcode::EH_LABEL,
            Opcode::ANNOTATION_LABEL,
        ];
        !(node.has(Mark::Distinct)
            || self.type_lists.has_glue(node.types)
            || UNIQUE.into_iter().any(|opcode| node.is(opcode)))
    }

    /// Records a live node that is not recorded, unless an equal one is: then returns that one.
    pub(super) fn record(&mut self, index: NodeIndex) -> Option<NodeIndex> {
        let (id, node) = self.arena.get(index)?;
        if node.has(Mark::Recorded) || !self.can_merge(node) {
            return None;
        }
        let operands = self.edges[node.operands].iter().map(Edge::target);
        let payload = self.payloads.get(node.payload);
        let content = match content::is_wide(&operands) {
            true => Content::with_sum(
                node,
                payload,
                self.cse.sums.of(index, operands.clone()),
                operands,
            ),
            false => Content::new(node, payload, operands, &self.arena),
        };
        let outcome =
            self.cse.record(&mut self.arena, &self.edges, &self.payloads, index, id, content);
        outcome.mark(&mut self.arena[index])
    }

    /// As [`record`](Self::record), for a node that is being made or morphed. The caller stores it, and
    /// [marks](Outcome::mark) it.
    #[inline(always)]
    pub(super) fn record_with(
        &mut self,
        (index, id): (NodeIndex, u32),
        node: &NodeData,
        payload: Option<&Payload>,
        operands: &[Value],
    ) -> Outcome {
        if !self.can_merge(node) {
            return Outcome::Exempt;
        }
        let targets = operands.iter().map(|operand| operand.output());
        let content = Content::new(node, payload, targets, &self.arena);
        self.cse.record(&mut self.arena, &self.edges, &self.payloads, index, id, content)
    }

    /// Hides a node from CSE before its content changes. Returns whether it was recorded.
    #[inline]
    pub(super) fn unrecord(&mut self, index: NodeIndex) -> bool {
        let (id, node) = self.arena.id_and_data(index);
        self.cse.forget(index, id, node)
    }

    /// Hides every node from CSE.
    pub(super) fn unrecord_all(&mut self) {
        self.cse.clear();
        for index in self.arena.indices().collect::<Vec<_>>() {
            self.unrecord(index);
        }
    }

    /// Call it before a change, in case the DAG was read and has not been changed yet.
    pub(super) fn prepare_cse(&mut self) {
        if self.cse.is_postponed {
            self.record_read_nodes();
        }
    }

    /// Real dumps hold distinct nodes that print alike, so none of those that were read is merged.
    #[cold]
    fn record_read_nodes(&mut self) {
        self.cse.is_postponed = false;
        for index in self.arena.indices().collect::<Vec<_>>() {
            if self.record(index).is_some() {
                self.arena[index].set(Mark::Distinct, true);
            }
        }
    }

    /// What the hash table holds.
    pub(crate) fn cse_entries(&self) -> impl Iterator<Item = CseEntry> {
        self.cse.entries.iter().copied()
    }
}

impl Node<'_> {
    /// `None` unless CSE should find the node.
    pub(crate) fn cse_state(self) -> Option<CseState> {
        self.data.has(Mark::Recorded).then(|| {
            let content = Content::new(
                self.data,
                self.payload(),
                self.edges().iter().map(Edge::target),
                &self.dag.arena,
            );
            let Content { hash, filter, .. } = content;
            let is_current = hash == self.data.hash && filter.may_have(hash);
            CseState { hash, is_current, needs_entry: filter.has_many_users() }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ValueType;

    #[test]
    fn wide_nodes_that_differ_in_one_middle_operand_spread_over_the_table() {
        let mut dag = Dag::new();
        let mut operands = [dag.undef(ValueType::I32); 65];
        let node = |number| {
            operands[32] = dag.constant(number, ValueType::I32);
            let node = dag.node(Opcode::BUILD_VECTOR, ValueType::I32.vector(65), operands);
            dag.at(node).data.hash
        };
        assert!((0..8000).map(node).collect::<hashbrown::HashSet<_>>().len() > 7990);
    }

    #[test]
    fn a_small_block_after_a_large_one_has_a_small_table_to_clear() {
        let mut dag = Dag::new();
        for size in [80_000, 2] {
            dag.clear();
            (0..size).for_each(|number| _ = dag.constant(number, ValueType::I32));
        }
        assert!(dag.cse.entries.capacity() < 100);
        assert_eq!(dag.arena.index_bound(), 3);
    }

    /// No public call can do that to the table.
    #[test]
    fn the_verifier_notices_an_entry_that_is_lost() {
        let mut dag = Dag::new();
        dag.constant(7, ValueType::I32);
        assert_eq!(dag.verify(), Ok(()));
        dag.cse.entries.clear();
        let kinds: Vec<_> = dag.verify().unwrap_err().iter().map(crate::Fault::kind).collect();
        assert_eq!(kinds, [crate::FaultKind::CseMissing]);
    }
}
