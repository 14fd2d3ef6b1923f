//! Handles, and the checks that turn them into indices.

use alloc::format;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};

use super::{Dag, NodeIndex, Output};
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

/// Implements equality, order and hashing by the type's `key` method.
macro_rules! compare_by_key {
    ($($type:ty),*) => {$(
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                self.key() == other.key()
            }
        }

        impl Eq for $type {}

        impl Hash for $type {
            fn hash<H: Hasher>(&self, hasher: &mut H) {
                self.key().hash(hasher);
            }
        }

        impl Ord for $type {
            fn cmp(&self, other: &Self) -> Ordering {
                self.key().cmp(&other.key())
            }
        }

        impl PartialOrd for $type {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }
    )*};
}

compare_by_key!(NodeId, Value);

impl NodeId {
    fn key(self) -> (u32, u32) {
        (self.id, self.stamp)
    }

    /// The node's place in creation order. It is never reused, and survives rewrites.
    pub const fn persistent_id(self) -> u32 {
        self.id
    }

    /// The node's result with this number.
    pub const fn value(self, result: u32) -> Value {
        Value {
            identity: (self.stamp as u64) << 32 | self.id as u64,
            place: (result as u64) << 32 | self.index.get() as u64,
        }
    }
}

/// One result of a node.
#[derive(Clone, Copy)]
pub struct Value {
    // A `NodeId` and a result, as two words, which are passed and returned in registers.
    identity: u64,
    place: u64,
}

impl Value {
    fn key(self) -> (NodeId, u32) {
        (self.node(), self.result())
    }

    /// The node that produces the value.
    pub const fn node(self) -> NodeId {
        let (id, stamp) = (self.identity as u32, (self.identity >> 32) as u32);
        NodeId { id, stamp, index: NodeIndex(self.place as u32) }
    }

    /// Which of the node's results this is.
    pub const fn result(self) -> u32 {
        (self.place >> 32) as u32
    }

    pub(crate) const fn output(self) -> Output {
        self.node().index.output(self.result())
    }
}

impl From<Value> for NodeId {
    fn from(value: Value) -> Self {
        value.node()
    }
}

/// A handle does not know the id that its node prints with, so this cannot be taken for one.
impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.index {
            NodeIndex::NONE => f.pad("<null>"),
            _ => f.pad(&format!("NodeId(persistent_id: {})", self.id)),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:?}.value({})", self.node(), self.result()))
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

impl core::error::Error for HandleError {}

impl Dag {
    pub(crate) fn handle(&self, index: NodeIndex) -> NodeId {
        self.handle_with_id(index, self.id_of(index))
    }

    pub(super) fn handle_with_id(&self, index: NodeIndex, id: u32) -> NodeId {
        NodeId { id, stamp: self.stamps.of(id), index }
    }

    pub(crate) fn value(&self, output: Output) -> Value {
        self.handle(output.node).value(output.result)
    }

    /// The persistent id of a live node or a dangling operand.
    pub(crate) fn id_of(&self, index: NodeIndex) -> u32 {
        self.arena.id_of(index)
    }

    pub(super) fn owns(&self, node: NodeId) -> bool {
        self.arena.row(node.index).is_some_and(|row| row.id == node.id)
            && self.stamps.gave(node.stamp, node.id)
    }

    pub(super) fn resolve(&self, node: NodeId) -> Result<NodeIndex, HandleError> {
        if self.owns(node) { Ok(node.index) } else { Err(self.handle_error(node.value(0))) }
    }

    /// Result 0 stands for the node, even if that has no result.
    #[inline(always)]
    fn is_good(&self, value: Value) -> bool {
        self.owns(value.node()) && (value.result() == 0 || self.has_result(value.output()))
    }

    #[inline(always)]
    pub(super) fn resolve_value(&self, value: Value) -> Result<Output, HandleError> {
        if self.is_good(value) { Ok(value.output()) } else { Err(self.handle_error(value)) }
    }

    #[cold]
    pub(super) fn handle_error(&self, value: Value) -> HandleError {
        let (node, result) = (value.node(), value.result());
        let label = Label::Number(node.id.into());
        if self.owns(node) {
            HandleError::NoSuchResult(self.label_of(node.index), result)
        } else if node.index == NodeIndex::NONE {
            HandleError::Null
        } else if self.stamps.of(node.id) == node.stamp {
            HandleError::Removed(self.label_of_id(node.id))
        } else if self.stamps.is_from_before_clear(node.stamp) {
            HandleError::Cleared(label)
        } else {
            HandleError::Foreign(label)
        }
    }

    /// A node that the text never showed may have any result, and a mirror's inline node needs no type.
    #[cold]
    pub(crate) fn has_result(&self, output: Output) -> bool {
        let is_exempt =
            |node: super::Node<'_>| !node.is_shown() || node.is_leaf() && self.is_mirror();
        self.result_type(output).is_some() || is_exempt(self.view(output.node))
    }

    #[track_caller]
    pub(crate) fn expect(&self, node: NodeId) -> NodeIndex {
        self.expect_value(node.value(0)).node
    }

    #[track_caller]
    #[inline(always)]
    pub(crate) fn expect_value(&self, value: Value) -> Output {
        if self.is_good(value) { value.output() } else { self.panic_on(value) }
    }

    #[cold]
    #[track_caller]
    fn panic_on(&self, value: Value) -> ! {
        panic!("a handle should name a live value of this DAG: {}", self.handle_error(value))
    }
}
