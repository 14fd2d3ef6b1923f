//! Handles, and the checks that turn them into indices.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Dag, Node, NodeIndex, Output};
use crate::ir::Label;

/// A handle to a node. It stays valid until the node is removed or its DAG is cleared.
///
/// Handles of one DAG sort in creation order.
#[derive(Clone, Copy)]
pub struct NodeId {
    pub(super) id: u32,
    /// Which DAG created the node.
    pub(super) stamp: u32,
    /// Where the node is, or was. It is no part of the handle's identity.
    pub(crate) index: NodeIndex,
}

impl PartialEq for NodeId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.stamp) == (other.id, other.stamp)
    }
}

impl Eq for NodeId {}

impl Hash for NodeId {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.id, self.stamp).hash(hasher);
    }
}

impl Ord for NodeId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.id, self.stamp).cmp(&(other.id, other.stamp))
    }
}

impl PartialOrd for NodeId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl NodeId {
    /// The node's place in creation order. It is never reused, and survives rewrites.
    pub const fn persistent_id(self) -> u32 {
        self.id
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

    #[inline]
    pub(crate) const fn output(self) -> Output {
        (self.node.index, self.result)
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
            NodeIndex::NONE => f.pad("<null>"),
            _ => f.pad(&format!("#{}", self.id)),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:?}:{}", self.node, self.result))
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
    pub(crate) fn handle(&self, index: NodeIndex) -> NodeId {
        self.handle_with_id(index, self.arena.id_of(index))
    }

    #[inline]
    pub(super) fn handle_with_id(&self, index: NodeIndex, id: u32) -> NodeId {
        NodeId { id, stamp: self.stamps.of(id), index }
    }

    #[inline]
    pub(crate) fn value(&self, index: NodeIndex, result: u32) -> Value {
        self.handle(index).value(result)
    }

    #[inline]
    pub(super) fn owned(&self, node: NodeId) -> Option<Node<'_>> {
        let found = self.try_view(node.index)?;
        (found.data.id == node.id && self.stamps.of(node.id) == node.stamp).then_some(found)
    }

    #[inline]
    pub(super) fn resolve(&self, node: NodeId) -> Result<NodeIndex, HandleError> {
        self.get(node).map(|node| node.index)
    }

    #[cold]
    pub(super) fn handle_error(&self, node: NodeId) -> HandleError {
        let label = Label::Number(node.id.into());
        if node.index == NodeIndex::NONE {
            HandleError::Null
        } else if self.stamps.of(node.id) == node.stamp {
            HandleError::Removed(self.label_of_id(node.id))
        } else if self.stamps.is_from_before_clear(node.stamp) {
            HandleError::Cleared(label)
        } else {
            HandleError::Foreign(label)
        }
    }

    /// The node of a value that is good.
    #[inline(always)]
    fn producer(&self, value: Value) -> Option<Node<'_>> {
        self.owned(value.node).filter(|node| {
            value.result == 0 || (value.result as usize) < node.types().len() || !node.is_shown()
        })
    }

    #[inline(always)]
    pub(super) fn resolve_value(&self, value: Value) -> Result<Node<'_>, HandleError> {
        self.producer(value).ok_or_else(|| self.value_error(value))
    }

    #[cold]
    fn value_error(&self, value: Value) -> HandleError {
        match self.resolve(value.node) {
            Ok(index) => HandleError::NoSuchResult(self.label_of(index), value.result),
            Err(error) => error,
        }
    }

    /// A node that the text never showed may have any result.
    pub(crate) fn has_result(&self, index: NodeIndex, result: u32) -> bool {
        self.result_type(index, result).is_some() || !self.view(index).is_shown()
    }

    #[inline]
    #[track_caller]
    pub(crate) fn expect(&self, node: NodeId) -> NodeIndex {
        self.expect_value(node.value(0))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn expect_value(&self, value: Value) -> NodeIndex {
        self.expect_node(value).index
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn expect_node(&self, value: Value) -> Node<'_> {
        match self.producer(value) {
            Some(node) => node,
            None => self.panic_on(value),
        }
    }

    #[cold]
    #[track_caller]
    fn panic_on(&self, value: Value) -> ! {
        panic!("a handle should name a live value of this DAG: {}", self.value_error(value))
    }
}
