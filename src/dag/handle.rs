//! Handles, and the checks that turn them into indices.

use std::fmt;

use super::{Dag, Index, NONE};
use crate::ir::Label;

/// A handle to a node. It stays valid until the node is removed or its DAG is cleared.
///
/// Handles of one DAG sort in creation order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId {
    pub(crate) index: Index,
    /// Which arena created the node.
    pub(super) owner: u32,
}

impl NodeId {
    /// The node's place in creation order. It is never reused, and survives rewrites.
    pub const fn persistent_id(self) -> u32 {
        self.index
    }

    /// The node's result with this number.
    #[inline]
    pub const fn value(self, result: u32) -> Value {
        Value { node: self, result }
    }
}

/// One result of a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value {
    node: NodeId,
    result: u32,
}

impl Value {
    /// The node that produces the value.
    #[inline]
    pub const fn node(self) -> NodeId {
        self.node
    }

    /// Which of the node's results this is.
    #[inline]
    pub const fn result(self) -> u32 {
        self.result
    }
}

impl From<Value> for NodeId {
    #[inline]
    fn from(value: Value) -> Self {
        value.node
    }
}

impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            NONE => f.write_str("<null>"),
            index => write!(f, "#{index}"),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}:{}", self.node, self.result)
    }
}

/// Why a handle names no node or value of a DAG.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HandleError {
    /// The node was removed, or merged into an equal one.
    Removed(Label),
    /// The handle is from before the last [`Dag::clear`].
    Cleared(Label),
    /// The handle is from another DAG, or from before an earlier [`Dag::clear`].
    Foreign(Label),
    /// The handle is a `<null>` operand.
    Null,
    /// The node has no result with this number.
    NoSuchResult(Label, u32),
}

impl fmt::Display for HandleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Removed(node) => write!(f, "stale handle: {node} was removed from this DAG"),
            Self::Cleared(node) => write!(f, "stale handle: {node} is from before clear()"),
            Self::Foreign(node) => write!(f, "foreign handle: {node} belongs to another DAG"),
            Self::Null => f.write_str("the handle is a <null> operand"),
            Self::NoSuchResult(node, result) => write!(f, "{node} has no result {result}"),
        }
    }
}

impl std::error::Error for HandleError {}

impl Dag {
    #[inline]
    pub(crate) fn handle(&self, index: Index) -> NodeId {
        NodeId { index, owner: self.arena.owner_of(index) }
    }

    #[inline]
    pub(crate) fn value(&self, index: Index, result: u32) -> Value {
        self.handle(index).value(result)
    }

    #[inline]
    pub(crate) fn resolve(&self, node: NodeId) -> Result<Index, HandleError> {
        self.arena.resolve(node).map_err(|error| match error {
            HandleError::Removed(_) => HandleError::Removed(self.short_label(node.index)),
            other => other,
        })
    }

    #[inline]
    pub(crate) fn resolve_value(&self, value: Value) -> Result<Index, HandleError> {
        let index = self.resolve(value.node)?;
        if value.result != 0 && !self.has_result(index, value.result) {
            return Err(HandleError::NoSuchResult(self.short_label(index), value.result));
        }
        Ok(index)
    }

    /// A node that the text never showed may have any result.
    pub(crate) fn has_result(&self, index: Index, result: u32) -> bool {
        self.result_type(index, result).is_some() || !self.view(index).is_shown()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn expect(&self, node: NodeId) -> Index {
        self.expect_value(node.value(0))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn expect_value(&self, value: Value) -> Index {
        if value.result != 0 || !self.arena.owns_live(value.node) {
            self.expect_unusual(value);
        }
        value.node.index
    }

    #[track_caller]
    fn expect_unusual(&self, value: Value) {
        if let Err(error) = self.resolve_value(value) {
            panic!("a handle should name a live value of this DAG: {error}");
        }
    }
}
