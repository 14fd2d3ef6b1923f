//! Telling a pass what its rewrites did.

use alloc::vec::Vec;

use super::{Dag, NodeId, NodeIndex};

/// Something that happened to a node while a DAG was [watched](Dag::watch).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Update {
    /// The node is new.
    Created(NodeId),
    /// The node has other operands, or was morphed.
    Changed(NodeId),
    /// The first node became equal to the second, which took its users. The first is gone.
    Merged(NodeId, NodeId),
    /// The node was removed.
    Deleted(NodeId),
}

impl Update {
    /// The node that is new, or is no longer as it was.
    pub(crate) fn subject(&self) -> Option<NodeId> {
        match *self {
            Self::Created(node) | Self::Changed(node) | Self::Merged(_, node) => Some(node),
            Self::Deleted(_) => None,
        }
    }
}

impl Dag {
    /// Runs `pass`, and returns what it did to which nodes, in order, so that a worklist can follow.
    /// A node can come up several times, and be gone by the end. Unchecked edits are not reported.
    ///
    /// ```
    /// use selection_dag::{Dag, Opcode, Update, ValueType};
    ///
    /// let mut dag = Dag::new();
    /// let x = dag.undef(ValueType::I32);
    /// let freeze = dag.node(Opcode::FREEZE, ValueType::I32, [x]);
    /// let abs = dag.node(Opcode::ABS, ValueType::I32, [freeze]);
    /// let ((), updates) = dag.watch(|dag| {
    ///     dag.replace_all_uses(freeze, x).unwrap();
    ///     dag.remove_if_dead(freeze);
    /// });
    /// assert_eq!(updates, [Update::Changed(abs.node()), Update::Deleted(freeze.node())]);
    /// ```
    pub fn watch<T>(&mut self, pass: impl FnOnce(&mut Self) -> T) -> (T, Vec<Update>) {
        let mut outer = self.updates.replace(Vec::new());
        let result = pass(self);
        let updates = self.updates.take().unwrap_or_default();
        outer.iter_mut().for_each(|outer| outer.extend(&updates));
        self.updates = outer;
        (result, updates)
    }

    /// Call it while the node is still there.
    pub(super) fn report(&mut self, index: NodeIndex, update: impl FnOnce(NodeId) -> Update) {
        if self.updates.is_some() {
            self.push_update(update(self.handle(index)));
        }
    }

    #[cold]
    fn push_update(&mut self, update: Update) {
        // A node that uses a value twice changes twice in a row.
        if let Some(updates) =
            self.updates.as_mut().filter(|updates| updates.last() != Some(&update))
        {
            updates.push(update);
        }
    }
}
