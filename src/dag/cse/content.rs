//! What makes two nodes the same, and its hash.

use hashbrown::HashMap;

use crate::dag::Edge;
use crate::dag::arena::Arena;
use crate::dag::data::{Mark, NodeData};
use crate::dag::edges::{EdgePool, OperandList, UseIndex, UseList};
use crate::dag::index::{NodeIndex, OpcodeIndex, Output, TypesIndex};
use crate::dag::payloads::PayloadPool;
use crate::dag::user_filter::UserFilter;
use crate::ir::Payload;

/// A node with more operands than this is wide. Changing one operand of a huge `TokenFactor` must
/// stay cheap, so nothing visits them all then: it keeps their hash, and is always in the table.
const FEW_OPERANDS: usize = 16;

pub(in crate::dag) trait Operands: ExactSizeIterator<Item = Output> + Clone {}

impl<T: ExactSizeIterator<Item = Output> + Clone> Operands for T {}

/// A node as CSE sees it. It need not be in the DAG yet.
pub(in crate::dag) struct Content<'a, I> {
    opcode: OpcodeIndex,
    types: TypesIndex,
    payload: Option<&'a Payload>,
    operands: I,
    pub(super) hash: u32,
    /// What the filters of the operands have in common.
    pub(super) filter: UserFilter,
}

impl<'a, I: Operands> Content<'a, I> {
    #[inline(always)]
    pub(in crate::dag) fn new(
        node: &NodeData,
        payload: Option<&'a Payload>,
        operands: I,
        arena: &Arena,
    ) -> Self {
        let (mut sum, mut filter) = (0, UserFilter::FULL);
        for operand in operands.clone() {
            sum = append(sum, word(operand));
            filter = arena.row(operand.node).map_or(filter, |row| filter.and(row.users));
        }
        let filter = if is_wide(&operands) { UserFilter::FULL } else { filter };
        Self { filter, ..Self::with_sum(node, payload, sum, operands) }
    }

    /// For a wide node, whose operands add up to `sum`.
    #[inline(always)]
    pub(super) fn with_sum(
        node: &NodeData,
        payload: Option<&'a Payload>,
        sum: u64,
        operands: I,
    ) -> Self {
        let NodeData { opcode, types, .. } = *node;
        let kind = (types.get() as u64) << 32 | opcode.get() as u64;
        let mut rest = append(0, kind);
        if let Some(payload) = payload {
            rest = append(rest.rotate_left(32), payload.fingerprint());
        }
        // The high half of a product depends on every bit of its factor.
        let hash = ((sum ^ rest) >> 32) as u32;
        Self { opcode, types, payload, operands, hash, filter: UserFilter::FULL }
    }

    /// The operand with the shortest use list that may still be searched.
    pub(super) fn least_used_operand(&self, arena: &Arena) -> Option<(NodeIndex, UseList)> {
        let rows = self
            .operands
            .clone()
            .filter_map(|operand| Some((operand.node, arena.row(operand.node)?)));
        let (def, row) = rows
            .filter(|(_, row)| !row.users.has_many_users())
            .min_by_key(|(_, row)| row.uses.len)?;
        Some((def, row.uses))
    }

    #[inline(always)]
    pub(super) fn add_to_filters(&self, arena: &mut Arena) {
        if is_wide(&self.operands) {
            return;
        }
        for operand in self.operands.clone() {
            if let Some(row) = arena.row_mut(operand.node) {
                row.users.add(self.hash);
            }
        }
    }

    /// Whether the node at `index` is recorded, and has this content.
    #[inline(always)]
    pub(super) fn is_of(
        &self,
        index: NodeIndex,
        arena: &Arena,
        edges: &EdgePool,
        payloads: &PayloadPool,
    ) -> bool {
        let Some((_, node)) = arena.get(index) else { return false };
        (node.hash, node.opcode, node.types) == (self.hash, self.opcode, self.types)
            && node.has(Mark::Recorded)
            && node.operands.len() == self.operands.len()
            && edges[node.operands]
                .iter()
                .zip(self.operands.clone())
                .all(|(edge, operand)| edge.target() == operand)
            && match (self.payload, payloads.get(node.payload)) {
                (Some(ours), Some(theirs)) => ours.same_identity(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

pub(super) fn is_wide(operands: &impl Operands) -> bool {
    operands.len() > FEW_OPERANDS
}

/// The fraction of the golden ratio: odd, and with no pattern in its bits.
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

fn word(operand: Output) -> u64 {
    u64::from(operand.result) << 32 | operand.node.get() as u64
}

/// The operands are the coefficients of a polynomial, so that one can be changed without a look at
/// the others.
fn append(sum: u64, word: u64) -> u64 {
    sum.wrapping_add(word).wrapping_mul(GOLDEN_RATIO)
}

/// The sums of the operands of wide nodes, each worked out once and then kept up to date.
#[derive(Clone, Default)]
pub(in crate::dag) struct OperandSums(HashMap<NodeIndex, u64>);

impl OperandSums {
    pub(super) fn of(&mut self, node: NodeIndex, operands: impl Operands) -> u64 {
        *self.0.entry(node).or_insert_with(|| operands.map(word).fold(0, append))
    }

    pub(in crate::dag) fn forget(&mut self, node: NodeIndex, operands: OperandList) {
        if operands.len() > FEW_OPERANDS {
            self.0.remove(&node);
        }
    }

    /// The operand `old`, which is at `position`, is about to name `new`.
    pub(in crate::dag) fn change(
        &mut self,
        arena: &Arena,
        position: UseIndex,
        old: &Edge,
        new: Output,
    ) {
        if let Some(sum) = self.0.get_mut(&old.user)
            && let operands = arena[old.user].operands
            && let Some(number) = operands.number_of(position)
        {
            let weight = GOLDEN_RATIO.wrapping_pow((operands.len() - number) as u32);
            *sum =
                sum.wrapping_add(word(new).wrapping_sub(word(old.target())).wrapping_mul(weight));
        }
    }
}
