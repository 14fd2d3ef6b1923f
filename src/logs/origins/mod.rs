//! Finding, from two dumps alone, the old node that each new node was made for: its parent.
//!
//! An anchor is a new node that continues an old one, by its value or by its operation. Any other new
//! node was made for the node that it leads to, unless it stands where an operand of that stood.

mod calls;
mod change;
mod samples;
mod values;

pub(super) use change::{Origin, is_packing, is_unpacking};

use itertools::Itertools;

use crate::dag::{Node, NodeIndex, NodeTable};
use crate::ir::{Label, Opcode, Phase};
use crate::read::Dump;
use change::{Change, is_alike, is_elsewhere};

/// How many nodes a search around one node looks at. Patterns and expansions are smaller, and the
/// limit keeps the work linear in a DAG with very wide nodes.
pub(super) const NEIGHBOURHOOD: usize = 64;

/// Pairs of a wanted node of the dump at `stage`, and its parent in the dump before.
pub(super) fn infer(
    dumps: &[Dump],
    stage: usize,
    origins: NodeTable<Origin>,
    evaluator: &crate::Evaluator<'_>,
) -> Vec<(NodeIndex, NodeIndex)> {
    let (after, phase) = (dumps[stage].dag(), dumps[stage].phase());
    if !after.nodes().any(|node| origins[node.index] == Origin::Wanted && !node.edges().is_empty())
    {
        return Vec::new();
    }
    let change = Change::new(dumps[stage - 1].dag(), after, origins);
    let mut change = values::anchor(&change, dumps, stage, evaluator);
    let goes_upwards = phase.is_some_and(Phase::is_early_legalization);
    let order = if goes_upwards { Order::OperandsFirst } else { Order::UsersFirst };
    let mut found = Vec::new();
    for node in std::mem::take(&mut change.new).into_iter().rev() {
        if change.origins[node.index] == Origin::Wanted {
            let parent = change.anchors[node.index].or_else(|| change.parent_by_users(node, order));
            change.origins[node.index] = parent.map_or(Origin::Unknown, Origin::MadeFor);
            found.extend(parent.map(|parent| (node.index, parent)));
        }
    }
    found.into_iter().sorted_by_key(|(node, _)| after.view(*node).label()).collect_vec()
}

/// How a phase goes through the DAG.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    OperandsFirst,
    UsersFirst,
}

impl<'a> Change<'a> {
    /// A node that several share was made for the first.
    fn parent_by_users(&self, node: Node<'_>, order: Order) -> Option<NodeIndex> {
        let root = self.before.root_index();
        if node.is_root() && self.is_gone.get(root) == Some(&true) {
            return Some(root);
        }
        let parents = node.uses().take(NEIGHBOURHOOD).filter_map(|used| {
            let (user, position) = (node.dag.at(used.user()), used.operand());
            let (Origin::Kept(old) | Origin::MadeFor(old)) = self.origins[user.index] else {
                return None;
            };
            let old = self.before.view(old);
            let parent = self
                .replaced_operand(node, user, old, position)
                .or_else(|| self.parent_below(node, user, old, order))?;
            Some((self.rank[parent], parent))
        });
        parents.min().map(|(_, parent)| parent)
    }

    /// If `user` is the operation that `old` was, the operand that `old` had where it has `node`.
    fn replaced_operand(
        &self,
        node: Node<'_>,
        user: Node<'_>,
        old: Node<'a>,
        position: usize,
    ) -> Option<NodeIndex> {
        let inner = |outer: &Node<'a>| {
            let is_seen_through = is_unpacking(outer.name()) && outer.name() != node.name();
            outer.operand_node(0).filter(|inner| is_seen_through && self.is_gone[inner.index])
        };
        let operand = old
            .operand_node(position)
            .filter(|operand| is_alike(old, user) && self.is_gone[operand.index]);
        let operand = std::iter::successors(operand, inner).take(NEIGHBOURHOOD).last()?;
        // An expansion can have its node's opcode, on parts of its own.
        let is_open = !self.is_anchored[operand.index] && !is_lane(node);
        let is_replaced =
            !self.is_gone[old.index] || is_open && self.could_own(operand.index, node);
        is_replaced.then_some(operand.index)
    }

    /// The parent of `node`, between `old`, which is that of its `user`, and the anchors below.
    fn parent_below(
        &self,
        node: Node<'_>,
        user: Node<'_>,
        old: Node<'a>,
        order: Order,
    ) -> Option<NodeIndex> {
        if is_elsewhere(old, node) {
            let mut near =
                old.operand_nodes().take(NEIGHBOURHOOD).chain(self.unanchored_below(old));
            if let Some(same) = near.find(|near| near.location_text() == node.location_text()) {
                return Some(same.index);
            }
        }
        if self.is_constant(node) {
            return Some(old.index);
        }
        let is_rival = |rival: &Node<'_>| computes(*rival) && self.could_own(rival.index, node);
        let is_open = order == Order::OperandsFirst && !is_lane(node);
        if is_open {
            // A part that is the same in every sample is no anchor, though its other parts are.
            let operands = || old.operand_nodes().take(NEIGHBOURHOOD);
            let follows = |operand: Node<'_>| self.depends_on(node, operand.index);
            let wholes = || {
                operands()
                    .filter(|whole| self.is_gone[whole.index] && !follows(*whole))
                    .filter(is_rival)
            };
            if let Some(whole) =
                wholes().find(|whole| is_alike(*whole, node) && !is_alike(old, node))
            {
                return Some(whole.index);
            } else if wholes().next().is_some() && !operands().any(follows) {
                return None;
            }
        }
        // Only a later rewrite, which was for another node, can put in an operand newer than its user.
        let is_newer = node.label() > user.label() && !node.label().is_some_and(Label::is_address);
        if !is_newer && !is_open {
            return Some(old.index);
        }
        let (below, inputs) = (self.unanchored_below(old), self.new_sources[node.index].kept);
        let same = below.iter().find(|old| is_newer && self.old_sources[old.index].kept == inputs);
        // The work of a node without an anchor is somewhere here, and nothing says where it ends.
        same.map(|same| same.index).or((!below.iter().any(is_rival)).then_some(old.index))
    }

    /// The nodes under `top` that are gone and have no anchor, nearest first.
    fn unanchored_below(&self, top: Node<'a>) -> Vec<Node<'a>> {
        let (mut found, mut next) = (vec![top], 0);
        while found.len() < NEIGHBOURHOOD
            && let Some(node) = found.get(next).copied()
        {
            for operand in node.operand_nodes().take(NEIGHBOURHOOD) {
                let is_open = self.is_gone[operand.index] && !self.is_anchored[operand.index];
                if is_open && found.iter().all(|known| known.index != operand.index) {
                    found.push(operand);
                }
            }
            next += 1;
        }
        found.split_off(1)
    }
}

/// A lane is taken out of a vector for the node that wants it.
fn is_lane(node: Node<'_>) -> bool {
    node.opcode() == Opcode::EXTRACT_VECTOR_ELT
}

/// Whether a node works out a value, and does not only load or move one.
fn computes(node: Node<'_>) -> bool {
    let has_value = node.types().first().is_some_and(|ty| ty.bits().is_some());
    has_value && node.memory().is_none() && !is_packing(node.name()) && !is_unpacking(node.name())
}
