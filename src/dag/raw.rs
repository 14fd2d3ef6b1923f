//! Filling a DAG with a graph that already exists, exactly as it is.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::data::{Mark, NodeData};
use super::index::{OpcodeIndex, TypesIndex, narrow};
use super::names::Stage;
use super::source::NodeSource;
use super::{BlockNumbers, Dag, Form, Node, NodeIndex, Output, Source, Spelling};
use crate::ir::{Conventions, Flags, Ids, Label, Opcode, Payload, Style};

/// All of a node but its label, its operands and its location.
#[derive(Default)]
pub(crate) struct RawNode<'t> {
    /// The target-independent opcode. Without one, `name` is declared.
    pub(crate) opcode: Option<Opcode>,
    pub(crate) name: &'t str,
    pub(crate) is_machine: bool,
    /// Names joined by commas.
    pub(crate) types: &'t str,
    pub(crate) flags: Flags,
    pub(crate) payload: Option<Payload>,
    pub(crate) is_divergent: bool,
    pub(crate) ir_order: u32,
}

/// Takes nodes in any order, allows cycles, and merges nothing.
///
/// A node is first [declared](Self::declare), so that others can use it. It is
/// [not shown](super::Node::is_shown) until it is [defined](Self::define).
pub(crate) struct RawBuilder {
    dag: Dag,
    source: Source,
}

impl RawBuilder {
    /// `nodes` is about how many there will be.
    pub(crate) fn new(nodes: usize, ids: Ids, conventions: Conventions) -> Self {
        let mut source =
            Source { ids: Some(ids), conventions, lacks_entry: true, ..Source::default() };
        source.nodes.reserve(nodes + 1);
        source.nodes.push(NodeSource { label: 0, spelling: None, is_anonymous: false });
        Self { dag: Dag::with_capacity(nodes), source }
    }

    /// Says that the text tells which result of the root is meant.
    pub(crate) fn name_root(&mut self) {
        self.source.names_root = true;
    }

    pub(crate) fn set_block_numbers(&mut self, numbers: Option<BlockNumbers>) {
        self.source.block_numbers = numbers;
    }

    /// The graph so far, without its labels.
    pub(crate) fn graph(&self) -> &Dag {
        &self.dag
    }

    /// A new node. One without a label gets one above all others.
    pub(crate) fn declare(&mut self, label: Option<u64>) -> NodeIndex {
        let (is_anonymous, label) = (label.is_none(), label.unwrap_or(0));
        self.source.nodes.push(NodeSource { label, spelling: None, is_anonymous });
        self.dag
            .arena
            .insert(NodeData::new(OpcodeIndex::generic(Opcode::NOT_SHOWN), TypesIndex::EMPTY))
    }

    /// As [`declare`](Self::declare), with a label for each result, which may be an owner's.
    pub(crate) fn declare_as(&mut self, labels: &[Label]) -> NodeIndex {
        let Some((&label, later)) = labels.split_first() else { return self.declare(None) };
        let index = self.declare((!label.is_own()).then(|| label.value()));
        let id = self.dag.id_of(index);
        if label.is_own() {
            self.source.mirrored.get_or_insert_default().labels.insert(id, label);
        }
        if !later.is_empty() {
            self.source.mirrored.get_or_insert_default().later_labels.insert(id, later.into());
        }
        index
    }

    pub(crate) fn set_form(&mut self, index: NodeIndex, form: Form) {
        self.source.mirrored.get_or_insert_default().forms.insert(self.dag.id_of(index), form);
    }

    pub(crate) fn set_group(&mut self, index: NodeIndex, name: &str) {
        self.source.mirrored.get_or_insert_default().set_group(self.dag.id_of(index), name);
    }

    /// A mirrored node without operands that is a part of its users' lines.
    pub(crate) fn add_inline(&mut self, node: RawNode<'_>) -> NodeIndex {
        let index = self.declare(None);
        self.define(index, node);
        self.dag.arena[index].set(Mark::NotInline, false);
        index
    }

    /// The inline node that names a group among a branch's operands.
    pub(crate) fn add_successor(&mut self, group: &str, arguments: u32) -> NodeIndex {
        let payload = Some(Payload::Successor { arguments });
        self.add_inline(RawNode { name: group, types: "()", payload, ..RawNode::default() })
    }

    /// As [`declare`](Self::declare), but the first such node is the DAG's own entry token.
    pub(crate) fn declare_entry(&mut self, label: u64) -> NodeIndex {
        if !core::mem::take(&mut self.source.lacks_entry) {
            return self.declare(Some(label));
        }
        self.source.nodes[0].label = label;
        NodeIndex::ENTRY
    }

    /// Nothing is removed before the end, so a node's index is its persistent id.
    fn source_of(&mut self, index: NodeIndex) -> &mut NodeSource {
        &mut self.source.nodes[index.get()]
    }

    pub(crate) fn has_label(&self, index: NodeIndex) -> bool {
        !self.source.nodes[index.get()].is_anonymous
    }

    pub(crate) fn define(&mut self, index: NodeIndex, node: RawNode<'_>) {
        let (dag, conventions) = (&mut self.dag, self.source.conventions);
        let stage = if node.is_machine { Stage::Machine } else { Stage::Target };
        let data = &mut dag.arena[index];
        data.opcode = match node.opcode {
            Some(opcode) => OpcodeIndex::generic(opcode),
            None => dag.names.declare(node.name, stage, conventions),
        };
        data.types = dag.type_lists.intern_text(node.types);
        data.payload = node.payload.map(|payload| dag.payloads.insert(payload));
        data.flags = node.flags;
        data.set(Mark::NotInline, false);
        data.follow(conventions);
        data.set(Mark::Divergent, node.is_divergent);
        dag.has_divergence |= node.is_divergent;
        if node.ir_order != 0 {
            dag.notes.get_mut(index).ir_order = node.ir_order;
        }
    }

    /// At most once for each node.
    pub(crate) fn set_operands(&mut self, index: NodeIndex, operands: &[Output]) {
        let list = self.dag.edges.allocate(operands.len());
        self.dag.arena[index].operands = list;
        self.dag.link_operands(index, list, operands.iter().copied());
    }

    /// `text_bytes` is about how much all locations will take.
    pub(crate) fn set_location(&mut self, index: NodeIndex, location: &str, text_bytes: usize) {
        let notes = &mut self.dag.notes;
        if notes.get(NodeIndex::ENTRY).is_none() {
            notes.reserve(self.source.nodes.capacity(), text_bytes);
        }
        let location = notes.store(location);
        notes.get_mut(index).location = location;
    }

    pub(crate) fn spelling(&mut self, index: NodeIndex) -> &mut Spelling {
        let next = narrow(self.source.spellings.len());
        let position = *self.source_of(index).spelling.get_or_insert(next);
        if position == next {
            self.source.spellings.push(Spelling::default());
        }
        &mut self.source.spellings[position as usize]
    }

    pub(crate) fn has_remarks(&self, index: NodeIndex) -> bool {
        self.source
            .spelling(self.dag.id_of(index))
            .is_some_and(|spelling| !spelling.remarks.is_empty())
    }

    /// Gives a node a line of its own even if it has no operands.
    pub(crate) fn keep_out_of_line(&mut self, index: NodeIndex) {
        self.dag.arena[index].set(Mark::NotInline, true);
    }

    /// `header_count` is the number of nodes that the text claimed.
    pub(crate) fn finish(
        self,
        roots: &[Output],
        style: Option<Style>,
        header_count: Option<u64>,
        debug_values: &str,
    ) -> Dag {
        let Self { mut dag, mut source } = self;
        let is_unnamed =
            |id: usize, node: &NodeSource| node.is_anonymous || id == 0 && source.lacks_entry;
        let mut nodes = core::mem::take(&mut source.nodes);
        let named = nodes.iter().enumerate().filter(|(id, node)| !is_unnamed(*id, node));
        let mut label = named.map(|(_, node)| node.label).max().unwrap_or(0);
        for (_, node) in nodes.iter_mut().enumerate().filter(|(id, node)| is_unnamed(*id, node)) {
            label = label.wrapping_add(source.label_step());
            node.label = label;
        }
        for id in source.mirrored.iter().flat_map(|mirrored| mirrored.labels.keys()) {
            nodes[*id as usize].is_anonymous = false;
        }
        (source.nodes, source.next_label) = (nodes, label.wrapping_add(source.label_step()));
        (source.style, source.debug_values) = (style, debug_values.into());

        dag.earlier_roots = roots.into();
        if let Some(mirrored) = &source.mirrored {
            mirrored.order_roots(&mut dag.earlier_roots);
        }
        dag.root = dag.earlier_roots.pop().unwrap_or(NodeIndex::NONE.output(0));
        for root in &dag.earlier_roots {
            dag.arena[root.node].set(Mark::EarlierRoot, true);
        }

        // A node that was declared, and then neither defined nor used, leaves nothing behind.
        for index in (1..dag.arena.index_bound()).map(NodeIndex::new) {
            let is_needed = |node: Node<'_>| node.is_shown() || node.is_root();
            if dag.use_count(index) == 0 && !is_needed(dag.view(index)) {
                dag.erase(index, |_| {});
            }
        }
        let hidden = source.lacks_entry && dag.use_count(NodeIndex::ENTRY) == 0;
        let shown = (dag.arena.len() - usize::from(hidden)) as i64;
        source.unseen_nodes =
            header_count.map_or(0, |count| count.min(i64::MAX as u64) as i64 - shown);
        dag.source = Some(Box::new(source));
        dag.cse.is_postponed = true;
        dag.ranks.forget();
        dag
    }
}

impl Dag {
    /// One cycle of a DAG that a [`RawBuilder`] has filled. Call it unless none is possible.
    pub(crate) fn detect_cycle(&mut self) -> Vec<NodeIndex> {
        let cycle = self.cycles().into_iter().next().unwrap_or_default();
        self.ranks.may_have_cycle = !cycle.is_empty();
        cycle
    }
}
