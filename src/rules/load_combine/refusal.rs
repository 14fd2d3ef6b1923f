//! Why bytes were not traced, or loads not combined.

use std::fmt;

use itertools::Itertools;

use crate::dag::{Dag, NodeId, NodeIndex};

/// The kind of a [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// A value is not an integer of whole bytes, or the result is not `i16`, `i32` or `i64`.
    Type,
    /// A byte is neither zero nor a byte of a load.
    UnknownByte,
    /// Both sides of an `or` provide the same byte.
    Overlap,
    /// The tree has more than 512 nodes.
    TooLarge,
    /// The width computed from a node's operand is not the width of the node's type.
    WidthMismatch,
    /// A load that does not extend has another width than the memory it reads.
    LoadWidthMismatch,
    /// A load is volatile.
    Volatile,
    /// A load is atomic.
    Atomic,
    /// A load is indexed.
    Indexed,
    /// A value inside the tree has another user.
    OtherUsers,
    /// Two loads are on different chains, as when a store lies between them.
    DifferentChains,
    /// Two loads have different bases or address spaces.
    DifferentBases,
    /// The bytes are not adjacent in memory, in either order.
    NotAdjacent,
    /// The loaded bytes are not the low 2, 4 or 8 of the result.
    Shape,
    /// There are not two loads to combine.
    NothingToCombine,
    /// The embedder does not allow the wide load.
    Illegal,
    /// The DAG is broken in a way that [`Dag::verify`] describes.
    BrokenDag,
}

/// The answer to "why did this not combine?". It displays as the reason and the nodes' lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    reason: Reason,
    root: NodeId,
    node: NodeId,
    text: String,
}

/// A refusal that has not been put into words, as most never are.
pub(super) struct Obstacle {
    reason: Reason,
    nodes: [NodeIndex; 2],
    detail: String,
}

impl Obstacle {
    pub(super) fn at<T>(
        reason: Reason,
        node: NodeIndex,
        detail: impl Into<String>,
    ) -> Result<T, Self> {
        Self::between(reason, [node; 2], detail)
    }

    pub(super) fn between<T>(
        reason: Reason,
        nodes: [NodeIndex; 2],
        detail: impl Into<String>,
    ) -> Result<T, Self> {
        Err(Self { reason, nodes, detail: detail.into() })
    }

    pub(super) fn explain(self, dag: &Dag, root: NodeIndex) -> Refusal {
        let line = |index: NodeIndex| match dag.try_view(index) {
            Some(node) if node.is_shown() => format!("\n  {}", dag.quote(index)),
            Some(_) => format!("\n  {}: (not shown)", dag.label_of(index)),
            None => String::new(),
        };
        let lines: String = [root].into_iter().chain(self.nodes).unique().map(line).collect();
        let (root, node) = (dag.handle(root), dag.handle(self.nodes[0]));
        Refusal { reason: self.reason, root, node, text: self.detail + &lines }
    }
}

impl Refusal {
    /// The kind of obstacle.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The root of the tree that was looked at.
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// The node that is in the way.
    pub fn node(&self) -> NodeId {
        self.node
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Refusal {}
