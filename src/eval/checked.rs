//! Checking each step of a [`Combiner`], and each stage of a [`Pipeline`].

use hashbrown::{HashMap, HashSet};

use super::{Comparison, Evaluator, Verdict};
use crate::dag::{Dag, NodeId, Value};
use crate::ir::{Register, ValueType};
use crate::rules::step::{Change, Objection};
use crate::rules::{Captures, Combiner, Pipeline};

impl<'a> Combiner<'a> {
    /// Checks each step, so that a wrong rule fails at once.
    ///
    /// The old node is [compared](Evaluator::compare) with the new one, with their operands as inputs.
    /// If that does not settle it, or chains are involved, the whole DAGs are. It is an error too if a
    /// step could not be checked or is ill-typed, and if a rule edits the DAG and then declines. Each
    /// match takes time in proportion to the DAG.
    pub fn checked(mut self, evaluator: Evaluator<'a>) -> Self {
        self.check = Some(Box::new(move |change| evaluator.judge(change, false).map(drop)));
        self
    }
}

impl<'a, W> Pipeline<'a, W> {
    /// Checks each later stage, and each step of its rules as [`Combiner::checked`] does.
    pub fn checked(mut self, evaluator: Evaluator<'a>) -> Self {
        self.check = Some(Box::new(move |change| evaluator.judge(change, false).map(drop)));
        self
    }
}

impl Evaluator<'_> {
    /// The comparison by which the change is right. An instance of a pattern `may_be_vacuous` as a whole.
    pub(super) fn judge(
        &self,
        change: &Change<'_>,
        may_be_vacuous: bool,
    ) -> Result<Comparison, Objection> {
        let object = |verdict, evidence| Err(Objection { verdict, evidence });
        let mut after = change.after.clone();
        after.remove_dead_nodes();
        let old_faults =
            || change.before.verify().map_or_else(|faults| faults.iter().len(), |()| 0);
        if let Some(faults) =
            after.verify().err().filter(|faults| faults.iter().len() > old_faults())
        {
            return object("is ill-typed", faults.to_string());
        }
        let local = change.replaced.and_then(|(found, pairs)| cut_out(change.after, found, pairs));
        let local =
            local.map(|[old, new]| self.for_operands().target_of(&after).compare(&old, &new));
        let agrees = |comparison: &Comparison| comparison.verdict() == Verdict::Agrees;
        // Anything may replace a node that is poison, or has undefined behaviour, whatever its operands are.
        let local_mismatch = match local {
            Some(Ok(comparison)) if agrees(&comparison) || comparison.is_vacuous() => {
                return Ok(comparison);
            }
            local => local.and_then(Result::err),
        };
        match (self.compare(change.before, &after), local_mismatch) {
            (Ok(comparison), _)
                if agrees(&comparison) || may_be_vacuous && comparison.is_vacuous() =>
            {
                Ok(comparison)
            }
            (Err(mismatch), _) => object("is wrong", mismatch.to_string()),
            (_, Some(mismatch)) => {
                object("is wrong", format!("with their operands as inputs, {mismatch}"))
            }
            (Ok(comparison), None) => {
                object("could not be checked", format!("the comparison is {comparison}"))
            }
        }
    }

    /// For DAGs whose incoming registers stand for any operand, which may be poison. What the user has
    /// set is for other registers.
    pub(super) fn for_operands(&self) -> Self {
        Self { given: Vec::new(), has_poison_inputs: true, ..self.clone() }
    }
}

/// The old and the new values, each as a DAG of its own in which the operands of the matched nodes come
/// from registers. It is `None` if they need a chain or glue, whose effect only the whole DAG shows.
fn cut_out(dag: &Dag, found: &Captures<'_>, pairs: &[[Value; 2]]) -> Option<[Dag; 2]> {
    let is_value = |ty: &ValueType| ty.bits().is_some();
    let matched =
        found.parts.iter().filter(|(part, _)| part.names_node()).map(|(_, value)| value.node());
    let matched = matched.chain([found.root()]).filter_map(|node| dag.get(node).ok());
    let matched: HashSet<NodeId> =
        matched.filter(|node| node.types().iter().all(is_value)).map(|node| node.id()).collect();
    if !matched.contains(&found.root()) || !dag.conventions().has_llvm_names || dag.may_have_cycle()
    {
        return None;
    }
    let operands = matched.iter().flat_map(|node| dag.at(*node).operand_nodes());
    let inputs: HashSet<NodeId> = operands
        .filter(|node| !node.is_leaf() && !matched.contains(&node.id()))
        .map(|node| node.id())
        .collect();
    let copy = |side: usize| {
        let (mut part, mut copies) = (Dag::new(), HashMap::new());
        // Both sides number their registers alike, since they start from the same list.
        let mut pending: Vec<Value> = pairs.iter().flatten().rev().copied().collect();
        let mut registers = (0..).map(Register::virt);
        while let Some(&value) = pending.last() {
            let (node, ty) = (dag.get(value).ok()?, dag.type_of(value)?);
            if copies.contains_key(&value) {
                pending.pop();
            } else if !node.is_leaf() && !is_value(&ty) {
                return None;
            } else if inputs.contains(&node.id()) {
                copies.insert(value, part.copy_from_reg(part.entry(), registers.next()?, ty));
            } else if let Some(operand) =
                node.operands().find(|operand| !copies.contains_key(operand))
            {
                pending.push(operand);
            } else {
                let operands: Vec<Value> =
                    node.operands().map(|operand| copies[&operand]).collect();
                copies.insert(value, part.add_like(node, &operands)?.value(value.result()));
            }
        }
        let results: Vec<Value> = pairs.iter().map(|pair| copies[&pair[side]]).collect();
        set_outputs(&mut part, &results);
        Some(part)
    };
    Some([copy(0)?, copy(1)?])
}

/// Makes `results` the outputs of a DAG, and removes what they do not need.
pub(super) fn set_outputs(dag: &mut Dag, results: &[Value]) {
    let chain = results
        .iter()
        .copied()
        .find(|result| dag.type_of(*result) == Some(ValueType::CHAIN))
        .unwrap_or(dag.entry());
    let output = |(number, result): (usize, &Value)| match dag.type_of(*result) {
        Some(ty) if ty == ValueType::CHAIN || results.len() == 1 => *result,
        _ => dag.copy_to_reg(chain, Register::named(&format!("result{number}")), *result),
    };
    let outputs: Vec<Value> = results.iter().enumerate().map(output).collect();
    let root = dag.token_factor(outputs);
    dag.set_root(root);
    dag.remove_dead_nodes();
}
