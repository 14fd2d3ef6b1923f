//! One run of one DAG, for people to look at.

use std::fmt;

use std::rc::Rc;

use itertools::Itertools;

use super::block::Options;
use super::inputs::{Choices, Hints, Input, Sample};
use super::lower::Request;
use super::target::Consulted;
use super::values::{Values, Whole};
use super::{Datum, Evaluator, Machine, Terms};
use crate::dag::{Dag, NodeId, Value};
use crate::ir::{Payload, Register};
use crate::print::Printer;

/// The value of each node of a DAG, on one set of inputs. It displays as a dump with each beside its
/// node.
pub struct Evaluation<'a> {
    dag: &'a Dag,
    pub(crate) values: Values,
    inputs: Vec<String>,
    warnings: Vec<String>,
}

impl Evaluator<'_> {
    /// Runs every node of a DAG. No DAG can make it panic.
    pub fn evaluate<'d>(&self, dag: &'d Dag) -> Evaluation<'d> {
        self.evaluate_in_block(dag, &[dag])
    }

    /// `block` has the DAGs of the block, the one that was first built first.
    pub(crate) fn evaluate_in_block<'d>(&self, dag: &'d Dag, block: &[&Dag]) -> Evaluation<'d> {
        let (target, mut warnings) = (self.target.learn_from(dag), Vec::new());
        let Some((mut values, given, consulted)) =
            self.run_on(target.likeliest(), dag, block, &mut warnings)
        else {
            return Evaluation {
                dag,
                values: Values::default(),
                inputs: Vec::new(),
                warnings: vec!["the DAG is too large to evaluate".into()],
            };
        };
        let inputs = given.iter().map(Input::to_string).collect();
        let again = Self { given: [&self.given[..], &given].concat(), ..self.clone() };
        let others = target
            .others(consulted)
            .filter_map(|machine| again.run_on(machine, dag, block, &mut Vec::new()));
        if others.fold(false, |is_open, (other, ..)| values.keep_common(&other) | is_open) {
            warnings.push("some values depend on the byte order or on what \"true\" is, and the target is not known".into());
        }
        Evaluation { dag, values, inputs, warnings: warnings.into_iter().unique().collect() }
    }

    fn run_on(
        &self,
        machine: Machine,
        dag: &Dag,
        block: &[&Dag],
        warnings: &mut Vec<String>,
    ) -> Option<(Values, Vec<Input>, Consulted)> {
        let terms = Terms::default();
        let mut lowering = self.lowering(&terms, machine, block);
        let request = Request {
            options: Options { has_doubts: true, ..Options::default() },
            has_dead_nodes: true,
            ..Request::default()
        };
        let (lowered, context) = (lowering.lower(dag, &request).ok()?, &lowering.context);
        warnings.extend(context.misfits.iter().cloned());
        warnings.extend(
            lowered.misfits.iter().map(|(node, cause)| format!("{}: {cause}", node.name())),
        );
        let (whole, mut sample) = (
            Whole::new(context, &lowered),
            Sample::new(Rc::new(Hints::new(dag.nodes())), self.seed),
        );
        let values = whole.run(context, &mut sample, Choices::Open, false);
        Some((values, Whole::inputs(&[whole], context, &mut sample), context.consulted))
    }
}

impl Evaluation<'_> {
    /// What a value holds.
    ///
    /// # Panics
    /// If the handle is stale or from another DAG.
    #[track_caller]
    pub fn value(&self, value: Value) -> &Datum {
        self.values.get(self.dag.expect_value(value))
    }

    /// What the block copies to each register, in order.
    pub fn registers(&self) -> impl Iterator<Item = (&Register, &Datum)> {
        self.values.copies.iter().filter_map(|(copy, value)| {
            match self.dag.view(*copy).operand_node(1)?.payload()? {
                Payload::Register(register) => Some((register, value)),
                _ => None,
            }
        })
    }

    /// The inputs that were read, each as [`Evaluator::set`] takes it.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The first node that has undefined behaviour on these inputs, such as a division by zero.
    pub fn undefined_behavior(&self) -> Option<NodeId> {
        self.values.trap.map(|index| self.dag.handle(index))
    }

    /// What the evaluator's settings left unknown: an input that does not fit its register, or a
    /// target that is not given.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl<'a> Printer<'a> {
    /// Writes each node's values after its line, in place of any other [annotation](Self::annotate).
    /// A node of another DAG gets none.
    pub fn values(self, evaluation: &'a Evaluation<'a>) -> Self {
        let is_own = std::ptr::eq(self.dag(), evaluation.dag);
        self.annotate(
            move |node, out| if is_own { evaluation.values.annotate(node, out) } else { Ok(()) },
        )
    }
}

impl fmt::Display for Evaluation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.display(self.dag).fmt(f)
    }
}

impl fmt::Debug for Evaluation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
