//! A shortcut for building loads and stores.

use super::data::Mark;
use super::{Dag, NodeIndex, Output, Value};
use crate::ir::Opcode;

/// The `undef` that the last unindexed access had for an offset, which spares the next one a
/// look-up. Any node may have its index by now.
#[derive(Clone, Copy, Default)]
pub(super) struct LastOffset(NodeIndex);

impl LastOffset {
    pub(super) fn new(offset: Value) -> Self {
        Self(offset.node().index)
    }

    /// What [`Dag::undef`] gives for the type of `address`, if this is it.
    pub(super) fn for_address(self, dag: &Dag, address: Output) -> Option<Value> {
        let (node, types) = (dag.try_view(self.0)?, dag.view(address.node).types());
        let is_shared_undef = node.data.is(Opcode::UNDEF)
            && node.data.has(Mark::Recorded)
            && node.data.operands.len() == 0
            && node.data.payload.is_none()
            && node.flags().is_empty();
        let wanted = types.get(address.result as usize)?;
        (is_shared_undef && matches!(node.types(), [ty] if ty == wanted))
            .then(|| node.id().value(0))
    }
}
