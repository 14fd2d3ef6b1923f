//! What has an order in a mirrored graph: its roots, and its nodes if they are in groups. These are
//! aligned as the lines of a text are, so that one that is removed does not change those after it.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::{HashMap, HashSet};

use super::Change;
use super::partners::{Matching, NEW, OLD};
use crate::dag::{Dag, NodeIndex};

/// Some nodes of the old DAG and of the new one, in order.
type Sequences = [Vec<NodeIndex>; 2];

/// How much of two nodes between the same neighbours must agree for them to be paired.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Agreement {
    /// Their content, the operands that are paired, and the content of the others.
    Operands,
    /// Their content, and the operands that are paired or inline.
    PairedOperands,
    Content,
    Name,
    Group,
}

fn roots(dag: &Dag) -> Vec<NodeIndex> {
    dag.roots().map(|root| root.node().index).collect()
}

impl Matching<'_> {
    pub(super) fn lists_roots(&self) -> bool {
        self.sides.iter().all(|side| side.dag.conventions().lists_roots)
    }

    fn roots(&self) -> Sequences {
        self.sides.each_ref().map(|side| roots(side.dag))
    }

    /// The nodes that have a line, if both graphs have groups.
    fn lines(&self) -> Option<Sequences> {
        let [old, new] = self.sides.each_ref().map(|side| {
            let mut order = side.dag.grouped_order()?;
            order.retain(|index| !side.is_leaf(*index) && side.dag.view(*index).is_shown());
            Some(order)
        });
        Some([old?, new?])
    }

    /// Pairs the free nodes that agree, and lie between the same two pairs. Returns the new pairs.
    pub(super) fn pair_between(&mut self, agreement: Agreement) -> Vec<(NodeIndex, NodeIndex)> {
        let sequences = self.lines().unwrap_or_else(|| self.roots());
        let [old, new] = &sequences;
        let (mut pairs, mut start) = (Vec::new(), [0, 0]);
        for end in self.kept_in_order(&sequences).into_iter().chain([[old.len(), new.len()]]) {
            let free = |side: usize| {
                let gap = sequences[side][start[side]..end[side]].iter().copied();
                let free = gap.filter(|index| self.is_free(side, *index));
                free.map(|index| (self.agreed(side, index, agreement), index)).collect::<Vec<_>>()
            };
            let mut waiting: HashMap<u64, VecDeque<NodeIndex>> = HashMap::new();
            for (key, after) in free(NEW) {
                waiting.entry(key).or_default().push_back(after);
            }
            for (key, before) in free(OLD) {
                if let Some(after) = waiting.get_mut(&key).and_then(VecDeque::pop_front) {
                    self.pair(before, after);
                    pairs.push((before, after));
                }
            }
            start = end;
        }
        pairs
    }

    /// A hash of what `agreement` compares.
    fn agreed(&self, side: usize, index: NodeIndex, agreement: Agreement) -> u64 {
        let (graph, node, hasher) =
            (&self.sides[side], self.view(side, index), FixedState::default());
        match agreement {
            Agreement::Operands | Agreement::PairedOperands => {
                node.operand_nodes().fold(graph.content(index), |hash, operand| {
                    let partner = self.partner(side, operand.index).filter(|_| !operand.is_leaf());
                    let as_new = partner.map(|new| if side == OLD { new } else { operand.index });
                    let counts = agreement == Agreement::Operands || operand.is_leaf();
                    let content = counts.then(|| graph.content(operand.index));
                    hasher.hash_one((hash, as_new.ok_or(content)))
                })
            }
            Agreement::Content => graph.content(index),
            Agreement::Name => hasher.hash_one((node.name(), node.group())),
            Agreement::Group => hasher.hash_one((node.is_root(), node.group())),
        }
    }

    /// The positions of as many pairs as have the same order on both sides.
    fn kept_in_order(&self, [old, new]: &Sequences) -> Vec<[usize; 2]> {
        let positions: HashMap<NodeIndex, usize> = new.iter().copied().zip(0..).collect();
        let with_partner = |(position, before): (usize, &NodeIndex)| {
            Some([position, *positions.get(&self.partner(OLD, *before)?)?])
        };
        let pairs: Vec<[usize; 2]> = old.iter().enumerate().filter_map(with_partner).collect();
        // Patience sorting: `ends[n]` is the pair that ends the best rising run of length `n + 1`.
        let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::new());
        for (at, pair) in pairs.iter().enumerate() {
            let length = ends.partition_point(|end| pairs[*end][NEW] < pair[NEW]);
            previous.push(ends[..length].last().copied());
            match ends.get_mut(length) {
                Some(end) => *end = at,
                None => ends.push(at),
            }
        }
        let run = std::iter::successors(ends.last().copied(), |at| previous[*at]);
        let mut kept: Vec<[usize; 2]> = run.map(|at| pairs[at]).collect();
        kept.reverse();
        kept
    }

    /// Puts changes in the order of the lines, if the graphs have groups. A removed node comes before
    /// the new lines that stand in its place, but for those of an earlier group.
    pub(super) fn sort_by_lines(&self, changes: &mut [Change]) {
        let Some(lines) = self.lines() else { return };
        let [old, new] = &lines;
        // Odd places are those of the new lines, and even ones lie between them.
        let new_places: HashMap<NodeIndex, usize> =
            new.iter().copied().zip((1..).step_by(2)).collect();
        let (mut old_places, mut start) = (HashMap::new(), [0, 0]);
        for end in self.kept_in_order(&lines).into_iter().chain([[old.len(), new.len()]]) {
            let mut next = start[NEW];
            for (position, &before) in (start[OLD]..).zip(&old[start[OLD]..end[OLD]]) {
                let group = self.view(OLD, before).group();
                let is_earlier = |index: &&NodeIndex| {
                    self.view(NEW, **index).group() != group
                        && new
                            .get(end[NEW])
                            .is_some_and(|kept| self.view(NEW, *kept).group() == group)
                };
                next += new[next..end[NEW]].iter().take_while(is_earlier).count();
                old_places.insert(before, (2 * next, position));
            }
            start = end.map(|position| position + 1);
        }
        changes.sort_by_cached_key(|change| match change.nodes() {
            (_, Some(after)) => new_places.get(&after.index).map(|place| (*place, 0)),
            (before, None) => before.and_then(|before| old_places.get(&before.index).copied()),
        });
    }

    /// The pairs that have left their place, and the nodes that are a root on one side only.
    pub(super) fn sequence_changes(&self) -> Vec<Change> {
        let [old, new] = self.sides.each_ref().map(|side| side.dag);
        let is_root = |side: usize, partner: Option<NodeIndex>| {
            partner.is_some_and(|partner| self.view(side, partner).is_root())
        };
        let lost = roots(old).into_iter().filter(|root| !is_root(NEW, self.partner(OLD, *root)));
        let gained = roots(new).into_iter().filter(|root| !is_root(OLD, self.partner(NEW, *root)));
        let mut changes: Vec<Change> = lost.map(|root| Change::Removed(old.handle(root))).collect();
        changes.extend(gained.map(|root| Change::Added(new.handle(root))));
        // A root that has moved among the lines has usually moved among the roots too.
        let mut moved = HashSet::new();
        for mut sequences in self.lines().into_iter().chain([self.roots()]) {
            sequences[OLD].retain(|before| !moved.contains(before));
            let mut is_kept = vec![false; sequences[OLD].len()];
            self.kept_in_order(&sequences).iter().for_each(|pair| is_kept[pair[OLD]] = true);
            let others: HashSet<&NodeIndex> = sequences[NEW].iter().collect();
            for (&before, _) in sequences[OLD].iter().zip(is_kept).filter(|(_, is_kept)| !is_kept) {
                if let Some(after) =
                    self.partner(OLD, before).filter(|after| others.contains(after))
                {
                    moved.insert(before);
                    changes.push(Change::Changed(old.handle(before), new.handle(after)));
                }
            }
        }
        changes
    }
}
