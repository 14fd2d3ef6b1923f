//! What one phase has changed: the nodes that are gone, those that are new, and what each depends on.

use std::ops::BitOr;

use itertools::Itertools;

use super::NEIGHBOURHOOD;
use crate::dag::{Dag, Node, NodeIndex, NodeTable};

/// What is known of a node of the later dump. Indices are of the earlier one.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::logs) enum Origin {
    Kept(NodeIndex),
    MadeFor(NodeIndex),
    /// It is new, and no event accounts for it.
    Wanted,
    Unknown,
}

/// Old nodes, a bit each. In a large DAG some share a bit, so that fewer parents are ruled out.
type NodeSet = u128;

fn only(rank: usize) -> NodeSet {
    1 << (rank % NodeSet::BITS as usize)
}

/// The old nodes that a node's value depends on.
#[derive(Clone, Copy, Default)]
pub(super) struct Sources {
    pub(super) all: NodeSet,
    /// The nearest of them that both dumps have. A constant has none.
    pub(super) kept: NodeSet,
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { all: self.all | other.all, kept: self.kept | other.kept }
    }
}

#[derive(Clone)]
pub(super) struct Change<'a> {
    pub(super) before: &'a Dag,
    pub(super) origins: NodeTable<Origin>,
    /// Operands first, and without leaves.
    pub(super) new: Vec<Node<'a>>,
    pub(super) is_gone: NodeTable<bool>,
    /// The position of each old node, operands first.
    pub(super) rank: NodeTable<usize>,
    pub(super) old_sources: NodeTable<Sources>,
    pub(super) new_sources: NodeTable<Sources>,
    /// The old node that a new one is, or continues.
    pub(super) anchors: NodeTable<Option<NodeIndex>>,
    pub(super) is_anchored: NodeTable<bool>,
}

impl<'a> Change<'a> {
    pub(super) fn new(before: &'a Dag, after: &'a Dag, origins: NodeTable<Origin>) -> Self {
        let in_order = |dag: &'a Dag| dag.sorted_indices().into_iter().map(|node| dag.view(node));
        let is_operation = |node: &Node<'_>| node.label().is_some() && !node.edges().is_empty();
        let (mut is_gone, mut anchors) = (before.table(false), after.table(None));
        before.nodes().for_each(|node| is_gone[node.index] = is_operation(&node));
        for node in after.indices() {
            if let Origin::Kept(old) = origins[node] {
                (is_gone[old], anchors[node]) = (false, Some(old));
            }
        }
        let (mut rank, mut old_sources) = (before.table(0), before.table(Sources::default()));
        for (position, node) in in_order(before).filter(|node| !node.is_leaf()).enumerate() {
            let own = only(position);
            let below = values(node).map(|operand| old_sources[operand.index]);
            let below = below.fold(Sources::default(), BitOr::bitor);
            let kept = if is_gone[node.index] { below.kept } else { own };
            (rank[node.index], old_sources[node.index]) =
                (position, Sources { all: below.all | own, kept });
        }
        let new =
            in_order(after).filter(|node| is_operation(node) && anchors[node.index].is_none());
        let (new, is_anchored) = (new.collect(), before.table(false));
        let mut new_sources = after.table(Sources::default());
        for (node, old) in after.indices().filter_map(|node| Some((node, anchors[node]?))) {
            new_sources[node] = Sources { all: old_sources[old].kept, ..old_sources[old] };
        }
        Self { before, origins, new, is_gone, rank, old_sources, new_sources, anchors, is_anchored }
    }

    /// Asks, operands first, which old node each new one continues.
    pub(super) fn anchor(mut self, find: impl Fn(&Self, Node<'a>) -> Option<NodeIndex>) -> Self {
        for node in self.new.clone() {
            // A call gets its arguments through the chain of the stores that were made for it.
            let chains = node.operand_nodes().filter(|chain| self.anchors[chain.index].is_none());
            let sources = values(node).chain(chains).map(|operand| self.new_sources[operand.index]);
            self.new_sources[node.index] = sources.fold(Sources::default(), BitOr::bitor);
            if let Some(old) = find(&self, node) {
                (self.anchors[node.index], self.is_anchored[old]) = (Some(old), true);
                let own = only(self.rank[old]);
                self.new_sources[node.index].all = if self.is_constant(node) { 0 } else { own };
            }
        }
        self
    }

    pub(super) fn is_constant(&self, node: Node<'_>) -> bool {
        self.new_sources[node.index].kept == 0
    }

    /// A node is only made for one that depends on all that it does, and that has its source line.
    pub(super) fn could_own(&self, old: NodeIndex, node: Node<'_>) -> bool {
        self.new_sources[node.index].all & !self.old_sources[old].all == 0
            && !is_elsewhere(self.before.view(old), node)
    }

    /// Whether a new node is computed from one that continues `old`.
    pub(super) fn depends_on(&self, node: Node<'_>, old: NodeIndex) -> bool {
        self.new_sources[node.index].all & only(self.rank[old]) != 0
    }

    /// An old node with the same opcode, on what the new node's operands continue. Passes rewire
    /// chains, so those do not count.
    pub(super) fn same_operation(&self, node: Node<'_>) -> Option<NodeIndex> {
        let is_input = |(at, input): &(usize, Node<'_>)| {
            !self.is_constant(*input) && !node.operand_is_chain(*at)
        };
        let inputs = || node.operand_nodes().enumerate().filter(is_input);
        let is_same = |old: &Node<'_>| {
            let has = |(at, input): (usize, Node<'_>)| {
                old.edges().get(at).is_some_and(|edge| self.anchors[input.index] == Some(edge.def))
            };
            let is_needed = old.use_count() > 0 || old.is_root();
            self.is_gone[old.index] && is_needed && is_alike(*old, node) && inputs().all(has)
        };
        let (_, first) = inputs().next()?;
        let uses = self.before.uses_of(self.anchors[first.index]?).take(NEIGHBOURHOOD);
        let users = uses.map(|edge| self.before.view(edge.user));
        users.filter(is_same).map(|old| old.index).all_equal_value().ok()
    }
}

/// The operands that are no chains.
fn values(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let positions = (0..node.edges().len()).filter(move |at| !node.operand_is_chain(*at));
    positions.filter_map(move |at| node.operand_node(at))
}

/// Whether both have a source location, and not the same.
pub(super) fn is_elsewhere(old: Node<'_>, new: Node<'_>) -> bool {
    old.location_text().zip(new.location_text()).is_some_and(|(old, new)| old != new)
}

pub(super) fn is_alike(old: Node<'_>, new: Node<'_>) -> bool {
    old.name() == new.name() && old.edges().len() == new.edges().len()
}

/// Whether an opcode only puts its operands side by side, so that it leaves no node when it goes.
pub(in crate::logs) fn is_packing(name: &str) -> bool {
    matches!(name, "build_pair" | "concat_vectors" | "merge_values")
}

/// Whether an opcode only names some bits of its operand, so that it seldom leaves a node.
pub(in crate::logs) fn is_unpacking(name: &str) -> bool {
    matches!(name, "extract_element" | "extract_subvector" | "bitcast" | "truncate" | "any_extend")
}
