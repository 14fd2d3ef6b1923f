//! The graph: nodes, operands, use lists, CSE and rewriting.
//!
//! Inside the crate a node is its slot, a [`NodeIndex`]. Handles are checked once, where they enter
//! the public API. No other module sees a field of [`Dag`]: they look through [`Node`], and fill a
//! DAG through [`RawBuilder`].

mod arena;
mod build;
mod cse;
mod edges;
mod edit;
pub mod graph;
mod handle;
mod index;
mod node;
mod notes;
mod order;
mod payloads;
mod ranks;
mod raw;
mod rewrite;
mod slice;
mod source;
mod stamps;
mod tables;
mod watch;

pub use build::NodeSpec;
pub use edit::Edit;
pub use handle::{HandleError, NodeId, Value};
pub use node::{Node, Use};
pub use rewrite::RewriteError;
pub use slice::Direction;
pub use watch::Update;

pub(crate) use edges::Edge;
pub(crate) use index::{NodeIndex, NodeTable, Output};
pub(crate) use raw::{RawBuilder, RawNode};
pub(crate) use source::{STRIDE, Source, Spelling};

use std::fmt;

use crate::ir::{Ids, Opcode, ValueType};
use arena::NodeData;

/// About as many as in LLVM's DAGs.
const OPERANDS_PER_NODE: usize = 2;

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
pub struct Dag {
    arena: arena::Arena,
    stamps: stamps::Stamps,
    edges: edges::EdgePool,
    payloads: payloads::PayloadPool,
    names: tables::Names,
    type_lists: tables::TypeLists,
    notes: notes::NoteTable,
    cse: cse::CseTable,
    ranks: ranks::Ranks,
    root: Output,
    /// The roots before `root`, which only a mirrored graph has.
    earlier_roots: Vec<Output>,
    /// The offset operand of the last load or store. The slot may hold any node by now.
    last_offset: NodeIndex,
    ids: Option<Ids>,
    /// What has happened, while a pass is watched.
    updates: Option<Vec<Update>>,
    /// Spares DAGs without divergence the cost of inheriting it.
    has_divergence: bool,
    /// The nodes that a rewrite has yet to look at. It is empty between rewrites.
    worklist: Vec<NodeIndex>,
    /// What a DAG that was read remembers of its text.
    source: Option<Box<Source>>,
}

impl Dag {
    /// A DAG with only its entry token, which is also its root.
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    fn with_capacity(nodes: usize) -> Self {
        let mut dag = Self {
            arena: arena::Arena::with_capacity(nodes),
            stamps: stamps::Stamps::new(),
            edges: edges::EdgePool::with_capacity(OPERANDS_PER_NODE * nodes),
            payloads: payloads::PayloadPool::default(),
            names: tables::Names::default(),
            type_lists: tables::TypeLists::default(),
            notes: notes::NoteTable::default(),
            cse: cse::CseTable::default(),
            ranks: ranks::Ranks::default(),
            root: (NodeIndex::ENTRY, 0),
            earlier_roots: Vec::new(),
            last_offset: NodeIndex::NONE,
            ids: None,
            updates: None,
            has_divergence: false,
            worklist: Vec::new(),
            source: None,
        };
        dag.reserve(nodes);
        dag.create_entry();
        dag
    }

    /// Half of a small DAG's nodes have a payload.
    fn reserve(&mut self, nodes: usize) {
        self.arena.reserve(nodes);
        self.edges.all.reserve(OPERANDS_PER_NODE * nodes);
        self.payloads.reserve((nodes / 2).min(1024));
    }

    /// Removes every node but a new entry token, and keeps the memory and the declared opcodes.
    ///
    /// Persistent ids restart, and every earlier handle is stale.
    pub fn clear(&mut self) {
        self.cse.clear();
        self.arena.clear();
        self.stamps.clear();
        self.edges.clear();
        self.payloads.clear();
        self.notes.clear();
        self.ranks.clear();
        self.root = (NodeIndex::ENTRY, 0);
        self.earlier_roots.clear();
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
        self.handle_with_id(NodeIndex::ENTRY, 0).value(0)
    }

    /// The value that keeps the DAG alive, usually the last chain.
    pub fn root(&self) -> Value {
        self.value(self.root.0, self.root.1)
    }

    /// Every root, the last being [`root`](Self::root). Only a [mirrored](Self::mirror) graph can have
    /// several.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        let all = self.earlier_roots.iter().chain([&self.root]);
        all.filter(|(index, _)| self.is_live(*index))
            .map(|(index, result)| self.value(*index, *result))
    }

    /// The result that text means by the root's line if it names none: a whole block ends in a chain.
    pub(crate) fn usual_root_result(&self, root: NodeIndex) -> u32 {
        let types = self.try_view(root).map_or(&[][..], |node| node.types());
        types.iter().position(|ty| *ty == ValueType::CHAIN).unwrap_or(0) as u32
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
    #[inline]
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        // Every index is live. A look-up that cannot panic is dropped if only the ids are wanted.
        static UNREACHED: NodeData = NodeData::NOT_SHOWN;
        self.indices().map(|index| self.view_of(index, self.arena.get(index).unwrap_or(&UNREACHED)))
    }

    /// Whether the handle names a live node of this DAG.
    #[inline]
    pub fn contains(&self, node: impl Into<NodeId>) -> bool {
        self.owns(node.into())
    }

    /// The node behind a handle.
    ///
    /// # Errors
    /// If the handle is stale or from another DAG.
    #[inline]
    pub fn get(&self, node: impl Into<NodeId>) -> Result<Node<'_>, HandleError> {
        self.resolve(node.into()).map(|index| self.view(index))
    }

    /// The node behind a handle that is known to be good.
    #[inline]
    #[track_caller]
    pub fn at(&self, node: impl Into<NodeId>) -> Node<'_> {
        self.view(self.expect(node.into()))
    }

    /// The type of a value, unless its handle is bad or its node was never shown in the text.
    pub fn type_of(&self, value: Value) -> Option<ValueType> {
        self.owns(value.node()).then(|| self.result_type(value.node().index, value.result()))?
    }

    /// Declares a target's opcode, such as `X86ISD::CALL`, or an intrinsic, such as `llvm.trap`.
    ///
    /// Declaring a name again gives the same opcode. A name that is not one word prints in quotes.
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
            self.is_mirror() || Opcode::generic(name).is_none(),
            "{name} should not be a target-independent opcode's name; to print a graph of your own \
             with any names, use Dag::mirror"
        );
        let index = self.names.declare(name, is_machine, self.is_mirror());
        // The reader only guessed.
        if self.style().is_some() {
            self.names.set_machine(index, is_machine);
        }
        assert!(
            self.names.is_machine(index) == is_machine,
            "{name} should be a target's opcode or a machine opcode, not both"
        );
        self.names.opcode(index)
    }

    /// Every node, in creation order.
    #[inline]
    pub(crate) fn indices(&self) -> impl DoubleEndedIterator<Item = NodeIndex> {
        let mut indices = self.arena.indices();
        // The entry token was created first.
        if self.hides_entry() {
            indices.next();
        }
        indices
    }

    /// Text need not show the entry token. It then stays out of sight until something uses it.
    pub(crate) fn hides_entry(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.lacks_entry)
            && self.arena.links(NodeIndex::ENTRY).is_some_and(|it| it.id == 0 && it.use_count == 0)
    }

    /// A table with `initial` for each node.
    pub(crate) fn table<T: Clone>(&self, initial: T) -> NodeTable<T> {
        NodeTable(vec![initial; self.arena.slot_count()])
    }

    /// False for a null or dangling operand.
    #[inline]
    pub(crate) fn is_live(&self, index: NodeIndex) -> bool {
        self.arena.get(index).is_some()
    }

    #[inline]
    pub(crate) fn use_count(&self, index: NodeIndex) -> u32 {
        self.arena.links(index).map_or(0, |links| links.use_count)
    }

    /// The root's node, which is not live in a DAG without one.
    #[inline]
    pub(crate) fn root_index(&self) -> NodeIndex {
        self.root.0
    }

    #[inline]
    pub(crate) fn result_type(&self, index: NodeIndex, result: u32) -> Option<ValueType> {
        self.type_lists.types(self.arena.get(index)?.types).get(result as usize).copied()
    }
}

impl Clone for Dag {
    fn clone(&self) -> Self {
        Self {
            arena: self.arena.clone(),
            stamps: self.stamps.for_clone(self.arena.next_id()),
            edges: self.edges.clone(),
            payloads: self.payloads.clone(),
            names: self.names.clone(),
            type_lists: self.type_lists.clone(),
            notes: self.notes.clone(),
            cse: self.cse.clone(),
            ranks: self.ranks.clone(),
            earlier_roots: self.earlier_roots.clone(),
            updates: None,
            worklist: Vec::new(),
            source: self.source.clone(),
            ..*self
        }
    }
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
