//! The rules that hold whatever the opcodes are.

use alloc::format;
use alloc::vec::Vec;

use itertools::Itertools;

use super::{FaultKind, Verifier};
use crate::dag::{Node, NodeIndex, Output, UseListAudit};
use crate::ir::Opcode;

impl Verifier<'_> {
    pub(super) fn check_use_lists(&mut self) {
        let dag = self.dag;
        let mut counts = dag.table(0);
        for operand in dag.nodes().flat_map(Node::operand_nodes) {
            counts[operand.index] += 1;
        }
        for node in dag.nodes() {
            let operands = counts[node.index];
            // One more than there should be is enough to tell, and ends a list that loops.
            let UseListAudit { entries, right } = dag.audit_use_list(node.index, operands + 1);
            if [entries, right, node.use_count()] != [operands; 3] {
                let message = format!(
                    "the use list of {} should hold the {operands} operands that name it, \
                     but counts {} and holds {right} of them",
                    dag.label_of(node.index),
                    node.use_count(),
                );
                self.report(FaultKind::UseList, message, &[node.index]);
            }
        }
    }

    pub(super) fn check_whole(&mut self) {
        let dag = self.dag;
        for cycle in if dag.conventions().allows_cycles { Vec::new() } else { dag.cycles() } {
            let path =
                cycle.iter().chain(cycle.first()).map(|index| dag.label_of(*index)).format(" -> ");
            self.report(
                FaultKind::Cycle,
                format!("no node should depend on itself, but {path}"),
                &cycle,
            );
        }
        let Output { node: root, result } = dag.root().output();
        if root != NodeIndex::NONE && !dag.is_live(root) {
            let message =
                format!("the root should be a live node, but {} was removed", dag.label_of(root));
            self.report(FaultKind::DeadOperand, message, &[]);
        } else if root != NodeIndex::NONE
            && !dag.conventions().lists_roots
            && !dag.has_result(root.output(result))
        {
            let message =
                format!("the root should be a result of its node, which has no result {result}");
            self.report(FaultKind::NoSuchResult, message, &[root]);
        }
    }

    /// Each fault prints the node's line, so each kind is reported for its first operand only.
    pub(super) fn check_operands(&mut self, node: Node<'_>) {
        let dag = self.dag;
        let is_live =
            |def| dag.try_view(def).is_some_and(|def| def.opcode() != Opcode::DELETED_NODE);
        let edges = || node.edges().iter().enumerate();
        if let Some((position, edge)) = edges().find(|(_, edge)| !is_live(edge.def)) {
            let cause = match edge.def {
                NodeIndex::NONE => "it is null".into(),
                def => format!("{} was removed", dag.label_of(def)),
            };
            let message = format!("operand {position} should be a live node, but {cause}");
            self.report(FaultKind::DeadOperand, message, &[node.index, edge.def]);
        }
        if let Some((position, edge)) =
            edges().find(|(_, edge)| is_live(edge.def) && !dag.has_result(edge.target()))
        {
            let message = format!(
                "operand {position} should be a result of {}, which has no result {}",
                dag.label_of(edge.def),
                edge.result,
            );
            self.report(FaultKind::NoSuchResult, message, &[node.index, edge.def]);
        }
    }

    pub(super) fn check_glue(&mut self, node: Node<'_>) {
        let dag = self.dag;
        if !node.has_glue() {
            return;
        }
        let uses = dag.uses_of(node.index).take(node.use_count());
        let glue = uses.filter(|edge| dag.is_glue(edge.target()));
        let users = glue.map(|edge| (edge.result, edge.user)).sorted().dedup().collect_vec();
        for users in users.chunk_by(|a, b| a.0 == b.0).filter(|users| users.len() > 1) {
            let id = dag.label_of(node.index);
            let message = format!("the glue of {id} should have one user, but has {}", users.len());
            let nodes: Vec<_> =
                [node.index].into_iter().chain(users.iter().map(|(_, user)| *user)).collect();
            self.report(FaultKind::SharedGlue, message, &nodes);
        }
    }
}

#[cfg(all(test, feature = "read"))]
mod tests {
    use crate::Dag;

    /// No public call can break a use list.
    #[test]
    fn a_use_list_that_lost_a_use_is_reported() {
        let mut dag: Dag = "t1: i32 = freeze undef:i32\nt2: i32 = add t1, t1".parse().unwrap();
        dag.break_use_list(dag.find("t1".parse().unwrap()).unwrap().index);
        insta::assert_snapshot!(dag.verify().unwrap_err(), @r"
        the use list of t1 should hold the 2 operands that name it, but counts 2 and holds 1 of them
          t1: i32 = freeze undef:i32
        ");
    }
}
