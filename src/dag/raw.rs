//! Filling a DAG with a graph that already exists, exactly as it is.

use super::arena::{Bits, NodeData};
use super::index::{OpcodeIndex, narrow};
use super::source::NodeSource;
use super::{Dag, Node, NodeIndex, Output, Source, Spelling};
use crate::ir::{Flags, Opcode, Payload, Style};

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
    pub(crate) fn new(nodes: usize, has_addresses: bool) -> Self {
        let mut source =
            Source { has_addresses: Some(has_addresses), lacks_entry: true, ..Source::default() };
        source.nodes.reserve(nodes + 1);
        source.nodes.push(NodeSource { label: 0, spelling: u32::MAX, is_anonymous: false });
        Self { dag: Dag::with_capacity(nodes), source }
    }

    /// Says that the graph is someone else's. Call it before any node is defined.
    pub(crate) fn make_mirror(&mut self) {
        self.source.is_mirror = true;
    }

    /// Says that the text tells which result of the root is meant.
    pub(crate) fn name_root(&mut self) {
        self.source.names_root = true;
    }

    /// The graph so far, without its labels.
    pub(crate) fn graph(&self) -> &Dag {
        &self.dag
    }

    /// A new node. One without a label gets one above all others.
    #[inline]
    pub(crate) fn declare(&mut self, label: Option<u64>) -> NodeIndex {
        let (is_anonymous, label) = (label.is_none(), label.unwrap_or(0));
        self.source.nodes.push(NodeSource { label, spelling: u32::MAX, is_anonymous });
        self.dag.arena.insert(NodeData::NOT_SHOWN)
    }

    /// As [`declare`](Self::declare), but the first such node is the DAG's own entry token.
    pub(crate) fn declare_entry(&mut self, label: u64) -> NodeIndex {
        if !std::mem::take(&mut self.source.lacks_entry) {
            return self.declare(Some(label));
        }
        self.source.nodes[0].label = label;
        NodeIndex::ENTRY
    }

    /// Nothing is removed before the end, so a node's slot is its persistent id.
    fn source_of(&mut self, index: NodeIndex) -> &mut NodeSource {
        &mut self.source.nodes[index.get()]
    }

    pub(crate) fn has_label(&self, index: NodeIndex) -> bool {
        !self.source.nodes[index.get()].is_anonymous
    }

    #[inline]
    pub(crate) fn define(&mut self, index: NodeIndex, node: RawNode<'_>) {
        let dag = &mut self.dag;
        let data = &mut dag.arena[index];
        data.opcode = match node.opcode {
            Some(opcode) => OpcodeIndex::generic(opcode),
            None => dag.names.declare(node.name, node.is_machine, self.source.is_mirror),
        };
        data.types = dag.type_lists.intern_text(node.types);
        data.payload = dag.payloads.insert(node.payload);
        data.flags = node.flags.pack();
        data.set(Bits::NOT_INLINE | Bits::DISTINCT, self.source.is_mirror);
        data.set(Bits::DIVERGENT, node.is_divergent);
        dag.has_divergence |= node.is_divergent;
        if node.ir_order != 0 {
            dag.notes.get_mut(index).ir_order = node.ir_order;
        }
    }

    /// At most once for each node.
    #[inline]
    pub(crate) fn set_operands(&mut self, index: NodeIndex, operands: &[Output]) {
        self.dag.attach_operands(index, operands.iter().copied());
    }

    /// `text_bytes` is about how much all locations will take.
    #[inline]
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
        let position = self.source_of(index).spelling.min(next);
        if position == next {
            self.source_of(index).spelling = next;
            self.source.spellings.push(Spelling::default());
        }
        &mut self.source.spellings[position as usize]
    }

    pub(crate) fn has_remarks(&self, index: NodeIndex) -> bool {
        self.source.spelling(index.0).is_some_and(|spelling| !spelling.remarks.is_empty())
    }

    /// Gives a node a line of its own even if it has no operands.
    pub(crate) fn keep_out_of_line(&mut self, index: NodeIndex) {
        self.dag.arena[index].set(Bits::NOT_INLINE, true);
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
        let mut nodes = std::mem::take(&mut source.nodes);
        let named = nodes.iter().enumerate().filter(|(id, node)| !is_unnamed(*id, node));
        let mut label = named.map(|(_, node)| node.label).max().unwrap_or(0);
        for (_, node) in nodes.iter_mut().enumerate().filter(|(id, node)| is_unnamed(*id, node)) {
            label = source.label_after(label, 1);
            node.label = label;
        }
        (source.nodes, source.next_label) = (nodes, source.label_after(label, 1));
        (source.style, source.debug_values) = (style, debug_values.into());

        let (root, earlier) = roots.split_last().unwrap_or((&(NodeIndex::NONE, 0), &[]));
        (dag.root, dag.earlier_roots) = (*root, earlier.into());
        earlier.iter().for_each(|(index, _)| dag.arena[*index].set(Bits::EARLIER_ROOT, true));

        // A node that was declared, and then neither defined nor used, leaves nothing behind.
        for index in (1..dag.arena.next_id()).map(NodeIndex) {
            let is_needed = |node: Node<'_>| node.is_shown() || node.is_root();
            if dag.use_count(index) == 0 && !is_needed(dag.view(index)) {
                dag.erase(index, false);
            }
        }
        let hidden = source.lacks_entry && dag.use_count(NodeIndex::ENTRY) == 0;
        let shown = (dag.arena.len() - usize::from(hidden)) as i64;
        source.unseen_nodes = header_count.map_or(0, |it| it.min(i64::MAX as u64) as i64 - shown);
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
