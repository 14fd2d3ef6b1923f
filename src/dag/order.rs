//! Topological order, and the ranks that let a rewrite rule out a cycle without a whole search.

use hashbrown::HashSet;

use super::{Dag, Edge, Index, NodeId};

/// Numbers such that no node ranks below one of its operands.
///
/// A new node ranks by its id, above every other. A rewrite that hands a high node to a low user
/// lowers the high one; only what ranks at or above that user can close a cycle, so only that is
/// searched.
#[derive(Clone, Default)]
pub(crate) struct Ranks {
    /// Empty until a rewrite lowers a node.
    assigned: Vec<u64>,
    /// Whether edges were added without regard to rank, by the reader or an unchecked edit.
    pub(crate) stale: bool,
    pub(crate) may_have_cycle: bool,
}

impl Ranks {
    pub(super) fn clear(&mut self) {
        self.assigned.clear();
        (self.stale, self.may_have_cycle) = (false, false);
    }

    /// The gaps leave room for lowered nodes.
    fn initial(position: usize) -> u64 {
        (position as u64) << 32
    }

    pub(super) fn get(&self, index: Index) -> u64 {
        self.assigned.get(index as usize).copied().unwrap_or(Self::initial(index as usize))
    }

    pub(super) fn set(&mut self, index: Index, rank: u64) {
        self.assigned.extend((self.assigned.len()..=index as usize).map(Self::initial));
        self.assigned[index as usize] = rank;
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

impl Dag {
    /// Every node, after its operands and otherwise in creation order. The root comes last unless
    /// something uses it. On a cycle, one edge is ignored.
    pub fn topological_order(&self) -> Vec<NodeId> {
        self.sorted_indices().into_iter().map(|index| self.handle(index)).collect()
    }

    pub(crate) fn sorted_indices(&self) -> Vec<Index> {
        let others = self.indices().filter(|index| *index != self.root.0);
        let root = self.indices().find(|index| *index == self.root.0);
        self.post_order(others.chain(root), |_| {})
    }

    /// Everything that `starts` reach, operands first. `on_back_edge` gets the path from a start,
    /// followed by the node on it that its end leads back to.
    pub(crate) fn post_order(
        &self,
        starts: impl IntoIterator<Item = Index>,
        mut on_back_edge: impl FnMut((&[(Index, usize)], Index)),
    ) -> Vec<Index> {
        let mut visits = self.table(Visit::New);
        let mut order = Vec::with_capacity(self.arena.len());
        let mut path: Vec<(Index, usize)> = Vec::new();
        for start in starts {
            if !self.arena.is_live(start) || visits[start as usize] != Visit::New {
                continue;
            }
            visits[start as usize] = Visit::Open;
            path.push((start, 0));
            while let Some((index, position)) = path.last_mut() {
                let Some(&Edge { def, .. }) = self.view(*index).edges().get(*position) else {
                    visits[*index as usize] = Visit::Done;
                    order.push(*index);
                    path.pop();
                    continue;
                };
                *position += 1;
                match visits.get(def as usize).filter(|_| self.arena.is_live(def)) {
                    Some(Visit::New) => {
                        visits[def as usize] = Visit::Open;
                        path.push((def, 0));
                    }
                    Some(Visit::Open) => on_back_edge((&path, def)),
                    Some(Visit::Done) | None => {}
                }
            }
        }
        order
    }

    /// Cycles that share no node, each from a user to its operand and on round. Any DAG with a
    /// cycle gives at least one.
    pub(crate) fn cycles(&self) -> Vec<Vec<Index>> {
        let mut cycles = Vec::new();
        let mut reported = HashSet::new();
        self.post_order(self.indices(), |(path, closing)| {
            let mut cycle = Vec::new();
            for (index, _) in path.iter().rev() {
                // Marking as we go keeps the walks from overlapping, and so the whole linear.
                if !reported.insert(*index) {
                    return;
                }
                cycle.push(*index);
                if *index == closing {
                    break;
                }
            }
            cycle.reverse();
            cycles.push(cycle);
        });
        cycles
    }

    pub(super) fn prepare_ranks(&mut self) {
        if std::mem::take(&mut self.ranks.stale) {
            for (position, index) in self.sorted_indices().into_iter().enumerate() {
                self.ranks.set(index, Ranks::initial(position));
            }
        }
    }

    /// Lowers `starts` to `bound` or below, so that users of that rank may have them as operands.
    /// Returns false, and changes nothing, if they depend on an edge that `closes_cycle`.
    pub(super) fn lower_to(
        &mut self,
        bound: u64,
        starts: impl IntoIterator<Item = Index>,
        closes_cycle: impl Fn(&Edge) -> bool,
    ) -> bool {
        let mut seen = HashSet::new();
        let mut lowered = Vec::new();
        // Each node is popped twice: to be searched, and again once its operands have been.
        let mut stack: Vec<_> = starts.into_iter().map(|index| (index, false)).collect();
        while let Some((index, searched)) = stack.pop() {
            if searched {
                lowered.push(index);
            } else if self.arena.is_live(index)
                && self.ranks.get(index) >= bound
                && seen.insert(index)
            {
                let edges = self.view(index).edges();
                if edges.iter().any(&closes_cycle) {
                    return false;
                }
                stack.push((index, true));
                stack.extend(edges.iter().map(|edge| (edge.def, false)));
            }
        }
        for index in lowered {
            let above =
                self.view(index).operand_nodes().map(|it| self.ranks.get(it.index) + 1).max();
            self.ranks.set(index, above.unwrap_or(0).min(bound));
        }
        true
    }
}
