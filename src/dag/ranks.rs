//! The ranks that let a rewrite rule out a cycle without a search of the whole DAG.
//!
//! Every node ranks above its operands. A new edge that agrees with that cannot close a cycle. For
//! one that does not, either the operand and what is close below it move down, or the user and what
//! is close above it move up, whichever is less work. A cycle shows as one side meeting the other.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::Dag;
use super::index::{NodeIndex, NodeTable};

/// The room between a node and its operands when ranks are first assigned. A chain of 2^32 nodes
/// still fits an `i64`.
const GAP: i64 = 1 << 24;
/// The room below a node that is created later. It is smaller, so that such a node usually fits
/// below the users of the one that it replaces.
const STEP: i64 = 1 << 16;
/// How many edges each direction may look at in its first turn. It doubles from turn to turn.
const FIRST_BUDGET: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Ranks {
    /// Empty until the first rewrite, so that a DAG that is only built pays nothing.
    by_node: NodeTable<i64>,
    /// Whether some node may have an operand that is newer than itself.
    pub(super) is_out_of_order: bool,
    pub(super) may_have_cycle: bool,
    /// How many edges searches have looked at.
    #[cfg(test)]
    work: usize,
}

impl Ranks {
    pub(super) fn clear(&mut self) {
        self.by_node.0.clear();
        (self.is_out_of_order, self.may_have_cycle) = (false, false);
    }

    /// For when edges were added without regard to rank.
    pub(super) fn forget(&mut self) {
        self.by_node.0.clear();
        self.is_out_of_order = true;
    }

    pub(super) fn are_assigned(&self) -> bool {
        !self.by_node.0.is_empty()
    }

    /// Whether `user` may take `operand` with no change of ranks.
    pub(super) fn allow(&self, operand: NodeIndex, user: NodeIndex) -> bool {
        self.by_node[operand] < self.by_node[user]
    }

    /// Two nodes that are merged have the same operands, so the lower rank suits the users of both.
    pub(super) fn merge(&mut self, survivor: NodeIndex, other: NodeIndex) {
        if self.are_assigned() {
            self.by_node[survivor] = self.by_node[survivor].min(self.by_node[other]);
        }
    }
}

/// Which side of a new edge moves. Ranks are multiplied by it, so that one search serves both.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Operand = 1,
    Users = -1,
}

enum Stuck {
    Cycle,
    OverBudget,
}

/// A node is searched, and left once its neighbours have been.
#[derive(Clone, Copy)]
enum Visit {
    Search(NodeIndex),
    Leave(NodeIndex),
}

/// The nodes that have to move, those furthest from the new edge first.
struct Crowd {
    nodes: Vec<NodeIndex>,
    /// The height of the nearest node behind them that stays.
    floor: Option<i64>,
}

impl Dag {
    pub(super) fn prepare_ranks(&mut self) {
        if !self.ranks.are_assigned() {
            self.assign_ranks();
        }
    }

    #[cold]
    fn assign_ranks(&mut self) {
        let mut ranks = core::mem::take(&mut self.ranks.by_node);
        ranks.0.resize(self.arena.index_bound(), 0);
        if self.ranks.is_out_of_order {
            for index in self.sorted_indices() {
                ranks[index] = self.rank_above_operands(&ranks, index, GAP);
            }
        } else {
            // The order of creation will do. Leaves and unused nodes may be about to replace older
            // ones, so they rank as low as they can.
            for node in self.nodes().filter(|node| !node.edges().is_empty()) {
                ranks[node.index] = match node.use_count() {
                    0 => self.rank_above_operands(&ranks, node.index, STEP),
                    _ => i64::from(node.persistent_id) * GAP,
                };
            }
        }
        self.ranks.by_node = ranks;
        self.ranks.is_out_of_order = true;
    }

    pub(super) fn rank_new_node(&mut self, index: NodeIndex) {
        if self.ranks.are_assigned() {
            *self.ranks.by_node.entry(index) =
                self.rank_above_operands(&self.ranks.by_node, index, STEP);
        }
    }

    fn rank_above_operands(&self, ranks: &NodeTable<i64>, index: NodeIndex, room: i64) -> i64 {
        let below = self.view(index).edges().iter().filter_map(|edge| ranks.get(edge.def)).max();
        below.map_or(0, |rank| rank.saturating_add(room))
    }

    /// Ranks `new` below the users of those results of `old` that are `moved`. Returns false if it
    /// depends on one of them.
    pub(super) fn rank_replacement(
        &mut self,
        old: NodeIndex,
        new: NodeIndex,
        moved: impl Fn(u32) -> bool,
    ) -> bool {
        if !self.ranks.are_assigned() && self.is_made_of_operands(old, new) {
            self.ranks.is_out_of_order = true;
            return true;
        }
        self.prepare_ranks();
        let users = self.uses_of(old).filter(|edge| moved(edge.result)).map(|edge| edge.user);
        let too_low: Vec<NodeIndex> = users.filter(|user| !self.ranks.allow(new, *user)).collect();
        too_low.is_empty() || self.rank_below(new, &too_low)
    }

    /// Whether `new` is an operand of `old`, or has only such operands and leaves. Most combines are
    /// like that, and a DAG that sees no other needs no ranks.
    fn is_made_of_operands(&self, old: NodeIndex, new: NodeIndex) -> bool {
        /// No arithmetic node has more operands, and a wide one must not be searched.
        const FEW: usize = 4;
        let (operands, new) = (self.view(old).edges(), self.view(new));
        let is_below = |index: NodeIndex| operands.iter().take(FEW).any(|edge| edge.def == index);
        let is_leaf = |def| self.try_view(def).is_none_or(|node| node.edges().is_empty());
        let is_safe = |def| is_below(def) || def != old && is_leaf(def);
        is_below(new.index)
            || new.edges().len() <= FEW && new.edges().iter().all(|edge| is_safe(edge.def))
    }

    /// Changes ranks so that each of `users` may take `operand`. Returns false, and changes
    /// nothing, if the operand is or depends on one of them.
    #[cold]
    pub(super) fn rank_below(&mut self, operand: NodeIndex, users: &[NodeIndex]) -> bool {
        if users.contains(&operand) {
            return false;
        }
        let user_set: HashSet<NodeIndex> = users.iter().copied().collect();
        let lowest = users.iter().map(|user| self.ranks.by_node[*user]).fold(i64::MAX, i64::min);
        let operand_rank = self.ranks.by_node[operand];
        let mut budget = FIRST_BUDGET;
        loop {
            let is_user = |node| user_set.contains(&node);
            let moved = match self.make_way(Side::Operand, &[operand], lowest, &is_user, budget) {
                Err(Stuck::OverBudget) => self.make_way(
                    Side::Users,
                    users,
                    -operand_rank,
                    &|node| node == operand,
                    budget,
                ),
                other => other,
            };
            #[cfg(test)]
            (self.ranks.work += 2 * budget);
            match moved {
                Ok(()) => return true,
                Err(Stuck::Cycle) => return false,
                Err(Stuck::OverBudget) => budget *= 2,
            }
        }
    }

    /// Brings `starts` to heights below `limit`, with whatever is in their way.
    fn make_way(
        &mut self,
        side: Side,
        starts: &[NodeIndex],
        limit: i64,
        is_other_side: &dyn Fn(NodeIndex) -> bool,
        mut budget: usize,
    ) -> Result<(), Stuck> {
        let mut reach = 0_i64;
        loop {
            let lowest = limit.saturating_sub(reach);
            let crowd = self.crowd(side, starts, lowest, is_other_side, &mut budget)?;
            let places = crowd.nodes.len() as i64 + 1;
            let room = crowd.floor.map_or(places * GAP, |floor| limit.saturating_sub(floor));
            // Once a place has been too tight, n nodes are spread n apart, which makes the next
            // many moves cheap (Dietz and Sleator's rule for keeping a list in order).
            let spacing = (room / places).min(GAP);
            if crowd.floor.is_none() || spacing >= if reach == 0 { 1 } else { places } {
                for (distance, node) in (1..).zip(crowd.nodes.into_iter().rev()) {
                    let height = self.height(side, node).min(limit - distance * spacing);
                    self.ranks.by_node[node] = height * side as i64;
                }
                return Ok(());
            }
            reach = room.saturating_add(places.saturating_mul(places)).saturating_mul(2);
        }
    }

    fn height(&self, side: Side, node: NodeIndex) -> i64 {
        self.ranks.by_node[node] * side as i64
    }

    /// What `starts` lead to on their side, as far as heights are at least `lowest`.
    fn crowd(
        &self,
        side: Side,
        starts: &[NodeIndex],
        lowest: i64,
        is_other_side: &dyn Fn(NodeIndex) -> bool,
        budget: &mut usize,
    ) -> Result<Crowd, Stuck> {
        let (mut crowd, mut seen) = (Crowd { nodes: Vec::new(), floor: None }, HashSet::new());
        *budget = budget.checked_sub(starts.len()).ok_or(Stuck::OverBudget)?;
        let mut stack: Vec<_> = starts.iter().copied().map(Visit::Search).collect();
        while let Some(visit @ (Visit::Search(node) | Visit::Leave(node))) = stack.pop() {
            if let Visit::Leave(_) = visit {
                crowd.nodes.push(node);
            } else if is_other_side(node) {
                return Err(Stuck::Cycle);
            } else if self.height(side, node) < lowest {
                crowd.floor = crowd.floor.max(Some(self.height(side, node)));
            } else if seen.insert(node) {
                let view = self.view(node);
                let count = if side == Side::Users { view.use_count() } else { view.edges().len() };
                *budget = budget.checked_sub(count).ok_or(Stuck::OverBudget)?;
                stack.push(Visit::Leave(node));
                match side {
                    Side::Operand => stack
                        .extend(view.operand_nodes().map(|operand| Visit::Search(operand.index))),
                    Side::Users => {
                        stack.extend(self.uses_of(node).map(|edge| Visit::Search(edge.user)))
                    }
                }
            }
        }
        Ok(crowd)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Dag, NodeSpec, Opcode, Value, ValueType};

    const I32: ValueType = ValueType::I32;

    fn distinct_node(dag: &mut Dag, number: usize) -> Value {
        let constant = dag.constant(number, I32);
        dag.node(Opcode::ABS, I32, [constant])
    }

    /// However large the DAG, a rewrite looks at few edges on average, and leaves every rank right.
    #[track_caller]
    fn check_growth(work: impl Fn(&mut Dag, usize)) {
        for size in [3000, 30_000] {
            let mut dag = Dag::new();
            work(&mut dag, size);
            dag.prepare_ranks();
            let mut edges = dag.nodes().flat_map(|node| node.edges());
            assert!(edges.all(|edge| dag.ranks.allow(edge.def, edge.user)));
            assert!(dag.ranks.work <= 100 * size, "{} edges for {size}", dag.ranks.work);
        }
    }

    #[test]
    fn a_chain_that_grows_at_its_bottom_and_is_morphed_from_its_top() {
        check_growth(|dag, size| {
            let nodes: Vec<_> = (0..size).map(|number| distinct_node(dag, number)).collect();
            for pair in nodes.windows(2) {
                dag.update_operands(pair[0], [pair[1]]).unwrap();
            }
            for pair in nodes.windows(2) {
                dag.morph(pair[0], NodeSpec::new(Opcode::CTPOP, &[I32], &pair[1..])).unwrap();
            }
        });
    }

    #[test]
    fn old_nodes_that_take_the_top_of_a_long_chain() {
        check_growth(|dag, size| {
            let old: Vec<_> = (0..size).map(|number| distinct_node(dag, number)).collect();
            let top = (0..size).fold(dag.undef(I32), |top, _| dag.node(Opcode::ABS, I32, [top]));
            for (number, node) in old.iter().enumerate().rev() {
                let constant = dag.constant(number, I32);
                dag.update_operands(*node, [top, constant]).unwrap();
            }
        });
    }

    #[test]
    fn nodes_that_are_put_again_and_again_into_the_middle_of_a_long_chain() {
        for follows_new_node in [false, true] {
            check_growth(|dag, size| {
                let mut chain = vec![dag.undef(I32)];
                for at in 0..size {
                    chain.push(dag.node(Opcode::ABS, I32, [chain[at]]));
                }
                let mut user = chain[size / 2];
                for number in 0..size {
                    let operands = [dag.at(user).operand(0).unwrap(), dag.constant(number, I32)];
                    let new = dag.node(Opcode::ADD, I32, operands);
                    dag.update_operands(user, [new]).unwrap();
                    user = if follows_new_node { new } else { user };
                }
            });
        }
    }
}
