//! Pairing the nodes of two DAGs.
//!
//! Each pass is linear and pairs what the surer passes before it have left. A poor pair can make a
//! diff longer but never hides a difference, because pairs are compared afterwards.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use hashbrown::HashMap;

use super::content::Side;
use super::partners::{Matching, NEW, OLD};
use super::sequence::Agreement;
use crate::dag::{NodeIndex, NodeTable};
use crate::print::canonical::canonical_order;

/// How much of two nodes must agree for them to be paired from below.
#[derive(Clone, Copy)]
enum Likeness {
    All,
    AllButLeaves,
    Operands,
    /// For leaves that stand alone.
    Types,
}

impl<'a> Matching<'a> {
    pub(super) fn new(sides: [Side<'a>; 2], by_id: bool) -> Self {
        let mut matching = Self::unpaired(sides);
        if by_id {
            matching.pair_ids();
        } else {
            matching.pair_unique(Self::hashes_from_below);
            matching.pair_downwards(false);
            matching.pair_unique(Self::hashes_from_above);
        }
        matching.pair_downwards(false);
        matching.pair_upwards(&[Likeness::All]);
        matching.pair_downwards(true);
        matching.pair_upwards(&[
            Likeness::All,
            Likeness::AllButLeaves,
            Likeness::Operands,
            Likeness::Types,
        ]);
        matching.pair_blocks();
        if !by_id {
            matching.pair_in_order();
        }
        matching
    }

    fn pair_ids(&mut self) {
        let labels = |side: usize| {
            self.sides[side].dag.nodes().filter_map(|node| Some((node.label()?, node.index)))
        };
        let ids: HashMap<_, _> = labels(NEW).collect();
        let pairs: Vec<_> =
            labels(OLD).filter_map(|(label, old)| Some((old, *ids.get(&label)?))).collect();
        for (old, new) in pairs {
            if self.is_free(OLD, old) && self.is_free(NEW, new) {
                self.pair(old, new);
            }
        }
    }

    /// The passes can mix up nodes that print alike. If the graphs may yet be equal, their canonical orders
    /// decide that.
    fn pair_in_order(&mut self) {
        let [old, new] = &self.sides;
        let total = |side: &Side<'_>| {
            side.order.iter().map(|node| side.content(*node)).fold(0, u64::wrapping_add)
        };
        let is_settled = |old: &NodeIndex| {
            self.partner(OLD, *old)
                .map_or(!self.is_free(OLD, *old), |new| self.is_same_node(*old, new))
        };
        let is_in_place = || !self.lists_roots() || self.sequence_changes().is_empty();
        if total(old) != total(new) || old.order.iter().all(is_settled) && is_in_place() {
            return;
        }
        let pairs: Vec<_> =
            canonical_order(old.dag).into_iter().zip(canonical_order(new.dag)).collect();
        let earlier = self.partners.clone();
        pairs.iter().for_each(|(old, new)| self.pair(*old, *new));
        if !pairs.iter().all(|(old, new)| self.is_same_node(*old, *new)) {
            self.partners = earlier;
        }
    }

    /// Equal for nodes that are equal all the way down.
    fn hashes_from_below(side: &Side<'_>) -> NodeTable<u64> {
        let mut hashes = side.dag.table(0_u64);
        for &index in &side.order {
            let mut hasher = FixedState::default().build_hasher();
            hasher.write_u64(side.content(index));
            for edge in side.dag.view(index).edges() {
                (hashes.get(edge.def), edge.result).hash(&mut hasher);
            }
            hashes[index] = hasher.finish();
        }
        hashes
    }

    /// Equal for nodes whose users are equal all the way up. It tells apart nodes that print alike, which
    /// CSE leaves when they have glue.
    fn hashes_from_above(side: &Side<'_>) -> NodeTable<u64> {
        let mut hashes = side.dag.table(0_u64);
        for &index in side.order.iter().rev() {
            let edges = side.dag.view(index).edges();
            let mut hasher = FixedState::default().build_hasher();
            (side.content(index), hashes[index]).hash(&mut hasher);
            edges.iter().for_each(|edge| {
                side.is_leaf(edge.def).then(|| side.content(edge.def)).hash(&mut hasher)
            });
            hashes[index] = hasher.finish();
            for (position, edge) in edges.iter().enumerate() {
                if let Some(sum) = hashes.get_mut(edge.def) {
                    *sum = sum.wrapping_add(FixedState::default().hash_one((
                        hasher.finish(),
                        position,
                        edge.result,
                    )));
                }
            }
        }
        hashes
    }

    /// Pairs free nodes with equal hashes, where each side has one such.
    fn pair_unique(&mut self, hashes_of: fn(&Side<'_>) -> NodeTable<u64>) {
        let mut found: Vec<(u64, u32, NodeIndex)> = Vec::new();
        for (position, side) in self.sides.iter().enumerate() {
            let hashes = hashes_of(side);
            let free = side.order.iter().filter(|index| self.is_free(position, **index));
            found.extend(free.map(|index| (hashes[*index], position as u32, *index)));
        }
        // Sorting reads memory in order, and so scales better than a table.
        found.sort_unstable_by_key(|(hash, ..)| *hash);
        for equals in found.chunk_by(|a, b| a.0 == b.0) {
            if let [(_, 0, old), (_, 1, new)] | [(_, 1, new), (_, 0, old)] = *equals {
                self.pair(old, new);
            }
        }
    }

    /// Pairs the roots, and what paired nodes have at the same position among their operands.
    fn pair_downwards(&mut self, allows_change: bool) {
        let [old, new] = &self.sides;
        let root = old.dag.roots().zip(new.dag.roots()).next().filter(|_| !self.lists_roots());
        let paired =
            old.order.iter().rev().filter_map(|old| Some((*old, self.partner(OLD, *old)?)));
        let mut queue: VecDeque<_> = paired.collect();
        if let Some((old, new)) = root {
            queue.extend(self.offer((old.node().index, new.node().index), allows_change));
        }
        self.pair_operands(queue, allows_change);
        let agreements: &[Agreement] = match allows_change {
            _ if !self.lists_roots() => return,
            false => &[Agreement::Operands, Agreement::PairedOperands, Agreement::Content],
            true => &[Agreement::Name, Agreement::Group],
        };
        for agreement in agreements {
            let pairs = self.pair_between(*agreement);
            self.pair_operands(pairs.into(), allows_change);
        }
    }

    fn pair_operands(&mut self, mut queue: VecDeque<(NodeIndex, NodeIndex)>, allows_change: bool) {
        while let Some((old, new)) = queue.pop_front() {
            let (before, after) = (self.view(OLD, old), self.view(NEW, new));
            // Positions mean the same only under the same opcode.
            let allows_change = allows_change && before.name() == after.name();
            for (old, new) in before.edges().iter().zip(after.edges()) {
                queue.extend(self.offer((old.def, new.def), allows_change));
            }
        }
    }

    /// Pairs two nodes if they are free and fit, and then returns them.
    fn offer(
        &mut self,
        (old, new): (NodeIndex, NodeIndex),
        allows_change: bool,
    ) -> Option<(NodeIndex, NodeIndex)> {
        let is_free = self.is_free(OLD, old) && self.is_free(NEW, new);
        let fits = is_free && (allows_change || self.has_same_content(old, new));
        fits.then(|| self.pair(old, new)).map(|()| (old, new))
    }

    /// Pairs each block with the first equal one that stands where it stood.
    fn pair_blocks(&mut self) {
        for position in 0..self.sides[OLD].order.len() {
            let user = self.sides[OLD].order[position];
            let Some(partner) = self.partner(OLD, user) else { continue };
            for (old, new) in
                self.view(OLD, user).edges().iter().zip(self.view(NEW, partner).edges())
            {
                let is_open = |side: usize, block| {
                    self.sides[side].is_block(block) && self.partner(side, block).is_none()
                };
                if is_open(OLD, old.def)
                    && is_open(NEW, new.def)
                    && self.has_same_content(old.def, new.def)
                {
                    self.pair(old.def, new.def);
                }
            }
        }
    }

    /// Pairs nodes whose operands are paired, operands first, so that each pair enables the next.
    fn pair_upwards(&mut self, likenesses: &[Likeness]) {
        let mut candidates: HashMap<u64, VecDeque<NodeIndex>> = HashMap::new();
        for &new in self.sides[NEW].order.iter().filter(|new| self.is_free(NEW, **new)) {
            for key in likenesses.iter().filter_map(|likeness| self.key(NEW, new, *likeness)) {
                candidates.entry(key).or_default().push_back(new);
            }
        }
        for position in 0..self.sides[OLD].order.len() {
            let old = self.sides[OLD].order[position];
            let mut keys = likenesses
                .iter()
                .filter(|_| self.is_free(OLD, old))
                .filter_map(|user| self.key(OLD, old, *user));
            let found = keys.find_map(|key| {
                let queue = candidates.get_mut(&key)?;
                std::iter::from_fn(|| queue.pop_front()).find(|new| self.is_free(NEW, *new))
            });
            if let Some(new) = found {
                self.pair(old, new);
            }
        }
    }

    /// A hash of what `likeness` compares, with operands as nodes of the new DAG.
    fn key(&self, side: usize, index: NodeIndex, likeness: Likeness) -> Option<u64> {
        let (graph, node) = (&self.sides[side], self.view(side, index));
        let mut hasher = FixedState::with_seed(likeness as u64).build_hasher();
        match (likeness, node.edges().is_empty()) {
            (Likeness::All | Likeness::AllButLeaves, _) => hasher.write_u64(graph.content(index)),
            (Likeness::Operands, false) => {}
            (Likeness::Types, true) if graph.is_leaf(index) => node.types().hash(&mut hasher),
            _ => return None,
        }
        for edge in node.edges() {
            let operand = match (graph.is_leaf(edge.def), likeness) {
                (true, Likeness::AllButLeaves) => 0,
                (true, _) => graph.content(edge.def),
                (false, _) if side == OLD => {
                    self.sides[NEW].dag.id_of(self.partner(OLD, edge.def)?).into()
                }
                (false, _) => graph.dag.id_of(edge.def).into(),
            };
            (graph.is_leaf(edge.def), operand, edge.result).hash(&mut hasher);
        }
        Some(hasher.finish())
    }
}
