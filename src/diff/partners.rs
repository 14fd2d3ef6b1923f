//! Which node of one DAG is paired with which of the other.

use super::content::Side;
use crate::dag::{Edge, Node, NodeIndex, NodeTable};

pub(super) const OLD: usize = 0;
pub(super) const NEW: usize = 1;

pub(super) struct Matching<'a> {
    pub(super) sides: [Side<'a>; 2],
    pub(super) partners: [NodeTable<NodeIndex>; 2],
}

impl<'a> Matching<'a> {
    pub(super) fn unpaired(sides: [Side<'a>; 2]) -> Self {
        let partners = sides.each_ref().map(|side| side.dag.table(NodeIndex::NONE));
        Self { sides, partners }
    }

    pub(super) fn partner(&self, side: usize, index: NodeIndex) -> Option<NodeIndex> {
        self.partners[side].get(index).copied().filter(|partner| *partner != NodeIndex::NONE)
    }

    /// The partner of each node of the old DAG.
    pub(super) fn into_partners(self) -> NodeTable<NodeIndex> {
        let [old, _] = self.partners;
        old
    }

    pub(super) fn view(&self, side: usize, index: NodeIndex) -> Node<'a> {
        self.sides[side].dag.view(index)
    }

    pub(super) fn pair(&mut self, old: NodeIndex, new: NodeIndex) {
        (self.partners[OLD][old], self.partners[NEW][new]) = (new, old);
    }

    /// Whether a node has no partner and a line of its own. Other leaves are compared by content.
    pub(super) fn is_free(&self, side: usize, index: NodeIndex) -> bool {
        let Side { dag, .. } = &self.sides[side];
        let is_inline = self.sides[side].is_leaf(index) && dag.use_count(index) > 0;
        dag.is_live(index) && self.partner(side, index).is_none() && !is_inline
    }

    pub(super) fn has_same_content(&self, old: NodeIndex, new: NodeIndex) -> bool {
        self.sides[OLD].content(old) == self.sides[NEW].content(new)
    }

    pub(super) fn is_same_operand(&self, old: &Edge, new: &Edge) -> bool {
        let [before, after] = &self.sides;
        let are_equal_leaves = || {
            before.is_leaf(old.def)
                && !before.is_block(old.def)
                && after.is_leaf(new.def)
                && self.has_same_content(old.def, new.def)
        };
        let are_missing = || !before.dag.is_live(old.def) && !after.dag.is_live(new.def);
        old.result == new.result
            && (self.partner(OLD, old.def) == Some(new.def) || are_equal_leaves() || are_missing())
    }

    pub(super) fn is_same_node(&self, old: NodeIndex, new: NodeIndex) -> bool {
        let (before, after) = (self.view(OLD, old).edges(), self.view(NEW, new).edges());
        self.has_same_content(old, new)
            && before.len() == after.len()
            && before.iter().zip(after).all(|(old, new)| self.is_same_operand(old, new))
    }
}
