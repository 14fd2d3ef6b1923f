//! Topological order, and cycles.

use alloc::vec::Vec;
use core::iter::successors;

use hashbrown::HashSet;

use super::{Dag, Edge, Node, NodeId, NodeIndex};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

struct PathStep {
    index: NodeIndex,
    next_operand: usize,
}

impl Dag {
    /// Every node, after its operands and otherwise in creation order. The root comes last unless
    /// something uses it. On a cycle, one edge is ignored.
    pub fn topological_order(&self) -> Vec<NodeId> {
        self.sorted_indices().into_iter().map(|index| self.handle(index)).collect()
    }

    /// As [`topological_order`](Self::topological_order), with each node right after the one whose
    /// glue it uses, as a schedule needs. That is impossible only if one of a glued run depends on
    /// an earlier one by way of a node outside it.
    pub fn glued_order(&self) -> Vec<NodeId> {
        let (mut visits, mut order) = (self.table(Visit::New), Vec::new());
        // Each run is popped twice: to have its operands placed, and then to be placed itself.
        let mut stack: Vec<(NodeIndex, Vec<Node<'_>>)> =
            self.sorted_indices().into_iter().rev().map(|index| (index, Vec::new())).collect();
        while let Some((index, run)) = stack.pop() {
            if !run.is_empty() || visits[index] != Visit::New {
                order.extend(run.iter().map(|node| node.id()));
                continue;
            }
            let mut claim = |node: &Node<'_>| {
                core::mem::replace(&mut visits[node.index], Visit::Done) == Visit::New
            };
            let node = self.view(index);
            let mut run: Vec<_> = successors(Some(node), |node| node.glued_operand())
                .take_while(&mut claim)
                .collect();
            run.reverse();
            run.extend(successors(node.glued_user(), |node| node.glued_user()).take_while(claim));
            let operands: Vec<_> = run.iter().flat_map(|node| node.operand_nodes()).collect();
            stack.push((index, run));
            stack.extend(operands.iter().rev().map(|operand| (operand.index, Vec::new())));
        }
        order
    }

    pub(crate) fn sorted_indices(&self) -> Vec<NodeIndex> {
        let others = self.indices().filter(|index| *index != self.root.node);
        let root = self.indices().find(|index| *index == self.root.node);
        self.post_order(&others.chain(root).collect::<Vec<_>>())
    }

    /// Everything that `starts` reach, operands first.
    pub(crate) fn post_order(&self, starts: &[NodeIndex]) -> Vec<NodeIndex> {
        self.search(starts, &mut |_, _| {})
    }

    /// As [`post_order`](Self::post_order). `on_back_edge` gets the path from a start, and the node
    /// on it that its end leads back to.
    fn search(
        &self,
        starts: &[NodeIndex],
        on_back_edge: &mut dyn FnMut(&[PathStep], NodeIndex),
    ) -> Vec<NodeIndex> {
        let mut visits = self.table(Visit::New);
        let mut order = Vec::with_capacity(self.arena.len());
        let mut path: Vec<PathStep> = Vec::new();
        for &start in starts {
            if !self.is_live(start) || visits[start] != Visit::New {
                continue;
            }
            visits[start] = Visit::Open;
            path.push(PathStep { index: start, next_operand: 0 });
            while let Some(PathStep { index, next_operand }) = path.last_mut() {
                let Some(&Edge { def, .. }) = self.view(*index).edges().get(*next_operand) else {
                    visits[*index] = Visit::Done;
                    order.push(*index);
                    path.pop();
                    continue;
                };
                *next_operand += 1;
                match visits.get(def).filter(|_| self.is_live(def)) {
                    Some(Visit::New) => {
                        visits[def] = Visit::Open;
                        path.push(PathStep { index: def, next_operand: 0 });
                    }
                    Some(Visit::Open) => on_back_edge(&path, def),
                    Some(Visit::Done) | None => {}
                }
            }
        }
        order
    }

    /// Cycles that share no node, each from a user to its operand and on round. Any DAG with a
    /// cycle gives at least one.
    pub(crate) fn cycles(&self) -> Vec<Vec<NodeIndex>> {
        let mut cycles = Vec::new();
        let mut reported = HashSet::new();
        self.search(&self.indices().collect::<Vec<_>>(), &mut |path, closing| {
            let mut cycle = Vec::new();
            for PathStep { index, .. } in path.iter().rev() {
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

    /// False if the DAG is known to have no cycle.
    pub(crate) fn may_have_cycle(&self) -> bool {
        self.ranks.may_have_cycle
    }
}
