//! What the verifier reports.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::dag::{Node, NodeId, Use};
use crate::print::Printer;

/// The invariant that a [`Fault`] breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// A node that is recorded as in the CSE table is found there by its current content.
    CseMissing,
    /// Each entry of the CSE table is a live node that is recorded as in it.
    CseStray,
    /// Looking up a recorded node's content finds that node, and no other.
    CseDuplicate,
    /// No node depends on itself.
    Cycle,
    /// Each operand, and the root, is a live node.
    DeadOperand,
    /// Each operand, and the root, is a result that its node has.
    NoSuchResult,
    /// A node's use list holds exactly the operands that name it.
    UseList,
    /// Glue has at most one user.
    SharedGlue,
    /// No chain stands where a value belongs.
    ChainAsValue,
    /// No value stands where a chain belongs.
    ValueAsChain,
    /// A node has as many operands as its opcode takes.
    OperandCount,
    /// The operands of a binary operation, and of its kin, have the same type as its result.
    TypeMismatch,
    /// An extension widens.
    Extension,
    /// A truncation narrows.
    Truncation,
    /// A load or a store accesses at least as much memory as its types say.
    MemoryWidth,
    /// Types are of the kind that the opcode takes, integers, floats or vectors, and their sizes
    /// and numbers of elements fit each other.
    Shape,
}

/// One broken invariant. It displays as what should have held, and the line of each node involved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(super) kind: FaultKind,
    pub(super) message: String,
    pub(super) nodes: Vec<NodeId>,
    pub(super) lines: Vec<String>,
}

impl Fault {
    /// The invariant.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// What should have held, without the nodes' lines.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The live nodes that are involved, the one at fault first.
    pub fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.lines.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl core::error::Error for Fault {}

/// All that [`Dag::verify`](crate::Dag::verify) found: one fault or more.
///
/// `Debug` shows the same text as `Display`, so that `unwrap()` prints the nodes.
#[derive(Clone, PartialEq, Eq)]
pub struct Faults(pub(super) Vec<Fault>);

impl Faults {
    /// The faults.
    pub fn iter(&self) -> core::slice::Iter<'_, Fault> {
        self.0.iter()
    }
}

impl IntoIterator for Faults {
    type Item = Fault;
    type IntoIter = alloc::vec::IntoIter<Fault>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Faults {
    type Item = &'a Fault;
    type IntoIter = core::slice::Iter<'a, Fault>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().format("\n").fmt(f)
    }
}

impl fmt::Debug for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Faults {}

impl<'a> Printer<'a> {
    /// Writes each fault under the line of its node, in place of any other
    /// [annotation](Self::annotate). A leaf's goes under a user's line.
    pub fn faults(self, faults: &'a Faults) -> Self {
        let dag = self.dag();
        let mut by_node: HashMap<NodeId, Vec<&str>> = HashMap::new();
        for fault in faults {
            let node = fault.nodes.iter().find_map(|node| dag.get(*node).ok());
            let user = node.filter(|node| node.is_leaf()).and_then(|leaf| leaf.uses().next());
            let place = user.map(Use::user).or(node.map(Node::id));
            by_node.entry(place.unwrap_or(dag.root().node())).or_default().push(&fault.message);
        }
        self.annotate(move |node, out| {
            let mut messages = by_node.get(&node.id()).into_iter().flatten();
            messages.try_for_each(|message| write!(out, "\n^ error: {message}"))
        })
    }
}
