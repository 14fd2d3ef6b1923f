//! Constant folding, by running a copy of one node.

use super::Evaluator;
use crate::dag::{Dag, Node, NodeId, Value};
use crate::ir::{Float, Opcode, ValueType};

impl Evaluator<'_> {
    /// The constant that a node gives, if it has one result and only constants for operands. That of a
    /// vector is a `BUILD_VECTOR`. It is created, and not yet put in the node's place.
    ///
    /// It is `None` for a node that is a constant already, and for one whose result is unknown, is
    /// not wholly defined, or depends on what is not known of the target.
    ///
    /// ```
    /// use selection_dag::{Dag, Evaluator};
    ///
    /// let mut dag: Dag = "t1: i8 = udiv Constant:i8<-1>, Constant:i8<2>".parse()?;
    /// let quotient = dag.root();
    /// let folded = Evaluator::new().fold(&mut dag, quotient).unwrap();
    /// assert_eq!(dag.at(folded).constant(), Some(127));
    /// # Ok::<(), selection_dag::Diagnostic>(())
    /// ```
    pub fn fold(&self, dag: &mut Dag, node: impl Into<NodeId>) -> Option<Value> {
        let node =
            dag.get(node).ok().filter(|node| !node.edges().is_empty() && !is_constant(*node))?;
        let (&[ty], true) = (node.types(), node.operand_nodes().all(is_constant)) else {
            return None;
        };

        // A constant is at most a vector of leaves, so this is no walk of the graph.
        let mut copy = Dag::new();
        let mut copy_constant = |constant: Node<'_>| {
            let leaves = constant
                .operand_nodes()
                .map(|leaf| Some(copy.add_like(leaf, &[])?.value(0)))
                .collect::<Option<Vec<_>>>()?;
            Some(copy.add_like(constant, &leaves)?.value(0))
        };
        let operands = (0..node.edges().len())
            .map(|position| copy_constant(node.operand_node(position)?))
            .collect::<Option<Vec<_>>>()?;
        let root = copy.add_like(node, &operands)?.value(0);
        copy.set_root(root);

        let is_pure = node.memory().is_none() && !ty.is_scalable();
        let evaluation = self.evaluate_in_block(&copy, &[dag]);
        let value = evaluation.value(root);
        if !is_pure
            || !value.is_defined()
            || evaluation.undefined_behavior().is_some()
            || !evaluation.inputs().is_empty()
        {
            return None;
        }
        let bits = value.cells().map(|cell| cell.value.bits.clone());

        let element: ValueType = ty.element();
        let constants = bits.map(|bits| match element.is_float() {
            true => Some(dag.float(Float::from_bits(bits.to_u128()?), element)),
            false => Some(dag.constant(bits.to_int(), element)),
        });
        let constants = constants.collect::<Option<Vec<_>>>()?;
        if ty == element {
            constants.first().copied()
        } else {
            Some(dag.node(Opcode::BUILD_VECTOR, ty, constants))
        }
    }
}

/// A number, a vector of them, or an operand that only names a condition or a type.
fn is_constant(node: Node<'_>) -> bool {
    let is_leaf = |node: Node<'_>| {
        node.edges().is_empty()
            && matches!(
                node.opcode(),
                Opcode::CONSTANT
                    | Opcode::TARGET_CONSTANT
                    | Opcode::CONSTANT_FP
                    | Opcode::COND_CODE
                    | Opcode::VALUE_TYPE
            )
    };
    is_leaf(node) || node.opcode() == Opcode::BUILD_VECTOR && node.operand_nodes().all(is_leaf)
}
