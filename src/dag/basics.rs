//! Making and emptying a DAG, its roots, looking up its nodes, and declaring opcodes.

use alloc::vec;
use alloc::vec::Vec;

use super::data::{Mark, NodeData};
use super::names::Stage;
use super::{Dag, HandleError, Node, NodeId, NodeIndex, NodeTable, Output, Value};
use super::{arena, cse, edges, last_offset, names, notes, payloads, ranks, stamps, type_lists};
use crate::ir::{Dialect, Opcode, ValueType};

// About as in LLVM's DAGs.
const OPERANDS_PER_NODE: usize = 2;
const NODES_PER_PAYLOAD: usize = 2;
/// Constants are shared, so their number grows more slowly than a block.
const USUAL_PAYLOADS: usize = 1024;

impl Dag {
    /// A DAG with only its entry token, which is also its root.
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    pub(super) fn with_capacity(nodes: usize) -> Self {
        let mut dag = Self {
            arena: arena::Arena::default(),
            stamps: stamps::Stamps::new(),
            edges: edges::EdgePool::new(),
            payloads: payloads::PayloadPool::default(),
            names: names::Names::default(),
            type_lists: type_lists::TypeLists::default(),
            notes: notes::NoteTable::default(),
            cse: cse::CseTable::default(),
            ranks: ranks::Ranks::default(),
            root: NodeIndex::ENTRY.output(0),
            earlier_roots: Vec::new(),
            last_offset: last_offset::LastOffset::default(),
            ids: None,
            dialect: Dialect::default(),
            updates: None,
            has_divergence: false,
            worklist: Vec::new(),
            source: None,
        };
        dag.reserve(nodes);
        dag.create_entry();
        dag
    }

    fn reserve(&mut self, nodes: usize) {
        self.arena.reserve(nodes);
        self.edges.reserve(OPERANDS_PER_NODE * nodes);
        self.payloads.reserve((nodes / NODES_PER_PAYLOAD).min(USUAL_PAYLOADS));
    }

    /// Most blocks are small, and the rest get large. Long steps spare the copying and the page faults
    /// of many doublings, and room that is never touched costs nothing.
    #[cold]
    pub(super) fn grow(&mut self) {
        const SMALL_BLOCK: usize = 128;
        const LARGE_BLOCK: usize = 8192;
        /// Tables for more nodes are so large that an allocator moves their pages without copying.
        const HUGE_BLOCK: usize = 1 << 19;
        let more = match self.arena.len() {
            ..SMALL_BLOCK => SMALL_BLOCK,
            len => (3 * len).clamp(LARGE_BLOCK, HUGE_BLOCK),
        };
        // Large blocks have calls and wide nodes, and so more operands than small ones.
        self.edges.reserve(3 * OPERANDS_PER_NODE * more);
        self.reserve(more);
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
        self.root = NodeIndex::ENTRY.output(0);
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
    pub fn entry(&self) -> Value {
        self.handle_with_id(NodeIndex::ENTRY, 0).value(0)
    }

    /// The value that keeps the DAG alive, usually the last chain.
    pub fn root(&self) -> Value {
        self.value(self.root)
    }

    /// Every root, the last being [`root`](Self::root). Only a [mirrored](Self::mirror) graph can have
    /// several.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        let all = self.earlier_roots.iter().chain([&self.root]);
        all.filter(|root| self.is_live(root.node)).map(|root| self.value(*root))
    }

    /// The result that text means by the root's line if it names none: a whole block ends in a chain.
    pub(crate) fn usual_root_result(&self, root: NodeIndex) -> u32 {
        let types = self.try_view(root).map_or(&[][..], |node| node.types());
        types.iter().position(|ty| *ty == ValueType::CHAIN).unwrap_or(0) as u32
    }

    /// Sets the root.
    #[track_caller]
    pub fn set_root(&mut self, root: Value) {
        self.root = self.expect_value(root);
    }

    /// The number of nodes, leaves and the entry token included.
    pub fn node_count(&self) -> usize {
        self.arena.len() - usize::from(self.hides_entry())
    }

    /// Every node, in creation order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node<'_>> {
        let entries = self.without_hidden_entry(self.arena.entries());
        entries.map(|(index, persistent_id, data)| Node { dag: self, index, persistent_id, data })
    }

    /// `all` is in order of creation, so the entry token comes first.
    fn without_hidden_entry<I: Iterator>(&self, mut all: I) -> I {
        if self.hides_entry() {
            all.next();
        }
        all
    }

    /// Whether the handle names a live node of this DAG.
    pub fn contains(&self, node: impl Into<NodeId>) -> bool {
        self.owns(node.into())
    }

    /// The node behind a handle.
    ///
    /// # Errors
    /// If the handle is stale or from another DAG.
    pub fn get(&self, node: impl Into<NodeId>) -> Result<Node<'_>, HandleError> {
        let id = node.into();
        let node = self.try_view(id.index).filter(|_| self.owns(id));
        node.ok_or_else(|| self.handle_error(id.value(0)))
    }

    /// The node behind a handle that is known to be good.
    #[track_caller]
    pub fn at(&self, node: impl Into<NodeId>) -> Node<'_> {
        self.view(self.expect(node.into()))
    }

    /// The type of a value, unless its handle is bad or its node was never shown in the text.
    pub fn type_of(&self, value: Value) -> Option<ValueType> {
        self.owns(value.node()).then(|| self.result_type(value.output()))?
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
        self.declare(name, Stage::Target)
    }

    /// Declares a machine instruction's opcode, such as `MOV32rm`, as
    /// [`target_opcode`](Self::target_opcode) does.
    ///
    /// # Panics
    /// If a target-independent opcode or a target's opcode has the name. Write `ADD`, not `add`.
    #[track_caller]
    pub fn machine_opcode(&mut self, name: &str) -> Opcode {
        self.declare(name, Stage::Machine)
    }

    /// The opcode with this name, which is declared if it is not generic. An earlier declaration stands.
    pub(crate) fn opcode_named(&mut self, name: &str, is_machine: bool) -> Opcode {
        let generic = Opcode::generic(name).filter(|_| self.conventions().has_llvm_names);
        generic.unwrap_or_else(|| {
            let stage = if is_machine { Stage::Machine } else { Stage::Target };
            let index = self.names.declare(name, stage, self.conventions());
            self.names.opcode(index)
        })
    }

    #[track_caller]
    fn declare(&mut self, name: &str, stage: Stage) -> Opcode {
        assert!(
            !self.conventions().has_llvm_names || Opcode::generic(name).is_none(),
            "{name} should not be a target-independent opcode's name; to print a graph of your own \
             with any names, use Dag::mirror"
        );
        let index = self.names.declare(name, stage, self.conventions());
        // The reader only guessed.
        if self.style().is_some() {
            self.names.set_stage(index, stage);
        }
        assert!(
            self.names.stage(index) == Some(stage),
            "{name} should be a target's opcode or a machine opcode, not both"
        );
        self.names.opcode(index)
    }

    /// Every node, in creation order.
    pub(crate) fn indices(&self) -> impl DoubleEndedIterator<Item = NodeIndex> {
        self.without_hidden_entry(self.arena.indices())
    }

    /// The persistent id that the next node will get.
    pub(crate) fn next_id(&self) -> u32 {
        self.arena.next_id()
    }

    /// Text need not show the entry token. It then stays out of sight until something uses it.
    pub(crate) fn hides_entry(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.lacks_entry)
            && self.arena.row(NodeIndex::ENTRY).is_some_and(|row| row.id == 0 && row.uses.len == 0)
    }

    /// A table with `initial` for each node.
    pub(crate) fn table<T: Clone>(&self, initial: T) -> NodeTable<T> {
        NodeTable(vec![initial; self.arena.index_bound()])
    }

    /// False for a null or dangling operand.
    pub(crate) fn is_live(&self, index: NodeIndex) -> bool {
        self.arena.row(index).is_some_and(arena::Row::is_live)
    }

    pub(super) fn is_root(&self, index: NodeIndex) -> bool {
        index == self.root.node
            || !self.earlier_roots.is_empty() && self.arena[index].has(Mark::EarlierRoot)
    }

    /// The root's node, which is not live in a DAG without one.
    pub(crate) fn root_index(&self) -> NodeIndex {
        self.root.node
    }

    pub(crate) fn result_type(&self, output: Output) -> Option<ValueType> {
        self.try_view(output.node)?.types().get(output.result as usize).copied()
    }
}
