//! The graph: nodes, operands, use lists, CSE and rewriting.
//!
//! Inside the crate a node is its persistent id, an [`Index`]. Handles are checked once, where
//! they enter the public API.

mod arena;
mod build;
mod cse;
mod edges;
mod edit;
pub mod graph;
mod handle;
mod node;
mod notes;
mod order;
mod rewrite;
mod slice;
mod source;
mod tables;

pub use build::NodeSpec;
pub use edit::Edit;
pub use handle::{HandleError, NodeId, Value};
pub use node::{Node, Use};
pub use rewrite::RewriteError;
pub use slice::Direction;

pub(crate) use arena::{Bits, NodeData};
pub(crate) use edges::Edge;
pub(crate) use notes::Notes;
pub(crate) use source::{STRIDE, Source};
pub(crate) use tables::{Names, TypeLists};

use std::fmt;

use crate::ir::{Opcode, Payload, ValueType};

/// A persistent id, or a position in one of the pools.
pub(crate) type Index = u32;

/// No node, no edge, no payload.
pub(crate) const NONE: Index = Index::MAX;

/// The entry token, which every DAG creates first.
pub(crate) const ENTRY: Index = 0;

/// A SelectionDAG: the operations of one basic block, and what each depends on.
///
/// Nodes are hash-consed, so asking twice for the same node gives the same handle. Nothing is
/// folded or type-checked as it is built; [`verify`](Self::verify) checks the result.
///
/// A clone accepts the handles that its original had at the time.
///
/// # Panics
/// Builders, setters and [`at`](Self::at) panic on a handle that is stale or from another DAG,
/// with the message of the [`HandleError`] that [`get`](Self::get) and the rewrites return.
#[derive(Clone)]
pub struct Dag {
    pub(crate) arena: arena::Arena,
    /// Every node's operands, side by side. Each is also a link in a use list.
    pub(crate) edges: Vec<Edge>,
    pub(crate) payloads: Vec<Payload>,
    pub(crate) names: Names,
    pub(crate) type_lists: TypeLists,
    pub(crate) notes: notes::NoteTable,
    pub(crate) cse: cse::CseTable,
    pub(crate) ranks: order::Ranks,
    /// A node and one of its results.
    pub(crate) root: (Index, u32),
    /// Spares DAGs without divergence the cost of inheriting it.
    pub(crate) has_divergence: bool,
    /// What only a DAG that was read from text has.
    pub(crate) source: Option<Box<Source>>,
}

impl Dag {
    /// A DAG with only its entry token, which is also its root.
    pub fn new() -> Self {
        let mut dag = Self {
            arena: arena::Arena::new(),
            edges: Vec::new(),
            payloads: Vec::new(),
            names: Names::default(),
            type_lists: TypeLists::default(),
            notes: notes::NoteTable::default(),
            cse: cse::CseTable::default(),
            ranks: order::Ranks::default(),
            root: (ENTRY, 0),
            has_divergence: false,
            source: None,
        };
        dag.create_entry();
        dag
    }

    /// Removes every node but a new entry token, and keeps the memory and the declared opcodes.
    ///
    /// Persistent ids restart, and every earlier handle is stale.
    pub fn clear(&mut self) {
        self.arena.clear();
        self.edges.clear();
        self.payloads.clear();
        self.notes.clear();
        self.cse.clear();
        self.ranks.clear();
        self.root = (ENTRY, 0);
        self.has_divergence = false;
        self.source = None;
        self.create_entry();
    }

    fn create_entry(&mut self) {
        let types = self.type_lists.intern(&[ValueType::CHAIN, ValueType::GLUE]);
        self.arena.insert(NodeData::new(self.names.index(Opcode::ENTRY_TOKEN), types));
    }

    /// The chain that side effects start from.
    #[inline]
    pub fn entry(&self) -> Value {
        self.value(ENTRY, 0)
    }

    /// The value that keeps the DAG alive, usually the last chain.
    pub fn root(&self) -> Value {
        self.value(self.root.0, self.root.1)
    }

    /// Sets the root.
    #[track_caller]
    pub fn set_root(&mut self, root: Value) {
        self.root = (self.expect_value(root), root.result());
    }

    /// The number of nodes, leaves and the entry token included.
    pub fn node_count(&self) -> usize {
        self.arena.len() - usize::from(self.hides_entry())
    }

    /// Every node, in creation order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        self.indices().map(|index| self.view(index))
    }

    /// Whether the handle names a live node of this DAG.
    pub fn contains(&self, node: impl Into<NodeId>) -> bool {
        self.arena.resolve(node.into()).is_ok()
    }

    /// The node behind a handle.
    ///
    /// # Errors
    /// If the handle is stale or from another DAG.
    pub fn get(&self, node: impl Into<NodeId>) -> Result<Node<'_>, HandleError> {
        Ok(self.view(self.resolve(node.into())?))
    }

    /// The node behind a handle that is known to be good.
    #[track_caller]
    pub fn at(&self, node: impl Into<NodeId>) -> Node<'_> {
        self.view(self.expect(node.into()))
    }

    /// The type of a value, unless its handle is bad or its node was never shown in the text.
    pub fn type_of(&self, value: Value) -> Option<ValueType> {
        self.result_type(self.arena.resolve(value.node()).ok()?, value.result())
    }

    /// Declares a target's opcode, such as `X86ISD::CALL`, or an intrinsic, such as `llvm.trap`.
    ///
    /// Declaring a name again gives the same opcode. To read back, a name must be one word.
    ///
    /// # Panics
    /// If a target-independent opcode or a machine opcode has the name: text could not tell them
    /// apart.
    #[track_caller]
    pub fn target_opcode(&mut self, name: &str) -> Opcode {
        self.declare(name, false)
    }

    /// Declares a machine instruction's opcode, such as `MOV32rm`, as
    /// [`target_opcode`](Self::target_opcode) does.
    ///
    /// # Panics
    /// If a target-independent opcode or a target's opcode has the name. Write `ADD`, not `add`.
    #[track_caller]
    pub fn machine_opcode(&mut self, name: &str) -> Opcode {
        self.declare(name, true)
    }

    #[track_caller]
    fn declare(&mut self, name: &str, is_machine: bool) -> Opcode {
        assert!(
            Opcode::generic(name).is_none(),
            "{name} should not be a target-independent opcode's name"
        );
        let index = self.names.declare(name, is_machine);
        // The reader only guessed.
        if self.source.is_some() {
            self.names.set_machine(index, is_machine);
        }
        assert!(
            self.names.is_machine(index) == is_machine,
            "{name} should be a target's opcode or a machine opcode, not both"
        );
        self.names.opcode(index)
    }

    pub(crate) fn indices(&self) -> impl DoubleEndedIterator<Item = Index> {
        let first = Index::from(self.hides_entry());
        (first..self.arena.next_index()).filter(|index| self.arena.is_live(*index))
    }

    /// Text need not show the entry token. It then stays out of sight until something uses it.
    fn hides_entry(&self) -> bool {
        self.arena.get(ENTRY).is_some_and(|entry| entry.has(Bits::HIDDEN))
            && self.arena.use_count(ENTRY) == 0
    }

    /// A table with one slot for each persistent id.
    pub(crate) fn table<T: Clone>(&self, initial: T) -> Vec<T> {
        vec![initial; self.arena.next_index() as usize]
    }

    #[inline]
    pub(crate) fn result_type(&self, index: Index, result: u32) -> Option<ValueType> {
        self.type_lists.types(self.arena.get(index)?.types).get(result as usize).copied()
    }

    #[inline]
    pub(crate) fn payload_of(&self, node: &NodeData) -> Option<&Payload> {
        self.payloads.get(node.payload as usize)
    }

    #[inline]
    pub(crate) fn store_payload(&mut self, payload: Option<Payload>) -> Index {
        payload.map_or(NONE, |payload| {
            self.payloads.push(payload);
            pool_index(self.payloads.len() - 1)
        })
    }
}

/// Narrows a position in a pool.
#[inline]
fn pool_index(position: usize) -> Index {
    assert!(position < NONE as usize, "a DAG should hold fewer than 2^32 nodes and operands");
    position as Index
}

impl Default for Dag {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Dag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nodes: Vec<_> = self.nodes().collect();
        f.debug_struct("Dag").field("root", &self.root()).field("nodes", &nodes).finish()
    }
}
