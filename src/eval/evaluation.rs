//! One run of one DAG, for people to look at.

use std::fmt;

use itertools::Itertools;

use super::{Datum, Doubt, Evaluator, Hints, Inputs, Program, Run, Undefined};
use crate::dag::{Dag, Node, NodeId, Value};
use crate::ir::{Dialect, Payload, Register, ValueType};
use crate::print::Printer;

/// The value of each node of a DAG, on one set of inputs. It displays as a dump with each beside its
/// node.
pub struct Evaluation<'a> {
    run: Run<'a>,
    inputs: Vec<String>,
    warnings: Vec<String>,
}

impl Evaluator<'_> {
    /// Runs every node of a DAG, in time and memory that are linear. No DAG can make it panic.
    pub fn evaluate<'d>(&self, dag: &'d Dag) -> Evaluation<'d> {
        let target = self.target.learn_from(dag);
        let mut inputs = Inputs::new(Hints::new(dag.nodes()));
        inputs.give(&self.given);
        inputs.restart(self.seed);
        inputs.record();
        let mut run_on = |machine| {
            let mut run = Run::new(Program::of_all(dag, &[dag]));
            run.execute(
                &run.program.schedule(0),
                &self.mode(machine, Undefined::Tracked, Doubt::Unknown),
                &mut inputs,
                0,
            );
            run
        };
        let mut run = run_on(target.likeliest());
        let others = target.others(run.outcome.consulted);
        let mut is_open = false;
        for machine in others {
            is_open |= run.keep_common(&run_on(machine));
        }
        let mut warnings: Vec<String> = inputs.misfits.iter().unique().cloned().collect();
        warnings.extend(is_open.then(|| "some values depend on the byte order or on what \"true\" is, and the target is not known".into()));
        Evaluation {
            run,
            inputs: inputs.recorded().iter().map(ToString::to_string).collect(),
            warnings,
        }
    }
}

impl Evaluation<'_> {
    /// What a value holds.
    ///
    /// # Panics
    /// If the handle is stale or from another DAG.
    #[track_caller]
    pub fn value(&self, value: Value) -> &Datum {
        self.run.value(self.run.program.dag.expect_value(value))
    }

    /// What the block copies to each register, in order.
    pub fn registers(&self) -> impl Iterator<Item = (&Register, &Datum)> {
        self.run.outcome.registers.iter().filter_map(|write| {
            match self.run.program.dag.view(write.register).payload()? {
                Payload::Register(register) => Some((register, &write.value)),
                _ => None,
            }
        })
    }

    /// The inputs that were read, each as [`Evaluator::set`] takes it.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The first node that has undefined behaviour on these inputs, such as a division by zero or an
    /// assertion that does not hold.
    pub fn undefined_behavior(&self) -> Option<NodeId> {
        self.run.outcome.trap.map(|index| self.run.program.dag.handle(index))
    }

    /// What the evaluator's settings left unknown: an input that does not fit its register, or a
    /// target that is not given.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

impl Run<'_> {
    /// What follows a node's line: its values, if it has any.
    fn annotate(&self, node: Node<'_>, out: &mut dyn fmt::Write) -> fmt::Result {
        let results = (0..)
            .zip(node.types())
            .filter(|(_, ty)| **ty != ValueType::CHAIN && self.program.has(node));
        let values = results.map(|(result, ty)| (ty, self.value(node.index.output(result))));
        let shown = values.filter(|(ty, datum)| {
            datum.as_lanes().is_some() || datum.is_unknown() && **ty != ValueType::GLUE
        });
        let trap =
            (self.outcome.trap == Some(node.index)).then(|| "undefined behaviour".to_owned());
        let taken = (self.outcome.branch == Some(node.index)).then(|| "taken".to_owned());
        match shown.map(|(_, datum)| datum.to_string()).chain(trap).chain(taken).join(" | ") {
            text if text.is_empty() => Ok(()),
            text => write!(out, "   ; {text}"),
        }
    }

    /// The DAG with the values of the last run.
    pub(crate) fn display(&self) -> Printer<'_> {
        let dag = self.program.dag;
        dag.display()
            .dialect(Dialect::Llvm22)
            .ids(dag.message_ids())
            .annotate(|node, out| self.annotate(node, out))
    }
}

impl<'a> Printer<'a> {
    /// Writes each node's values after its line, in place of any other [annotation](Self::annotate).
    /// A node of another DAG gets none.
    pub fn values(self, evaluation: &'a Evaluation<'a>) -> Self {
        let is_own = std::ptr::eq(self.dag(), evaluation.run.program.dag);
        self.annotate(
            move |node, out| if is_own { evaluation.run.annotate(node, out) } else { Ok(()) },
        )
    }
}

impl fmt::Display for Evaluation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.run.display().fmt(f)
    }
}

impl fmt::Debug for Evaluation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
