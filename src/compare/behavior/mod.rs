//! Whether one DAG does what another does.
//!
//! A pass may refine, so equality is the wrong test. The old DAG runs with undefined bits and poison
//! tracked, and the new one with a random choice for each undefined bit and for the order of its
//! accesses. They differ only if a bit that the old one defines comes out otherwise.

mod outputs;
mod report;
mod shrink;
mod trial;

pub use report::{Comparison, Mismatch, Verdict};

pub(crate) use report::Witness;
pub(crate) use trial::{Case, Trial};

use std::collections::BTreeSet;

use crate::dag::{Dag, Node};
use crate::eval::{Consulted, Evaluator, Machine};
use crate::ir::{Opcode, ValueType};
use trial::Finding;

/// How many lanes are evaluated for one pair, over all its inputs.
const WORK: usize = 4096;
/// Most changes that are planted in real DAGs show on the first few inputs, and few after the last.
const INPUT_COUNTS: std::ops::RangeInclusive<usize> = 48..=512;
/// Floats, vectors, odd widths and undefined operands have faults that show on few inputs, and few
/// DAGs have them.
const RARE_FACTOR: usize = 16;

/// Asserts that the second DAG does what the first does, on inputs that are drawn for them.
///
/// A third argument is the [`Evaluator`](crate::Evaluator) to use. A failure shows the
/// [`Mismatch`](crate::Mismatch). It fails too if some output could not be compared.
///
/// ```
/// use selection_dag::{Dag, assert_dag_refines};
///
/// let x = "t1: i32,ch = CopyFromReg t0, Register:i32 %0\n";
/// let old: Dag = format!("{x} t2: i32 = mul t1, Constant:i32<8>").parse()?;
/// let new: Dag = format!("{x} t2: i32 = shl t1, Constant:i8<3>").parse()?;
/// assert_dag_refines!(old, new);
/// # Ok::<(), selection_dag::Diagnostic>(())
/// ```
#[macro_export]
macro_rules! assert_dag_refines {
    ($old:expr, $new:expr $(,)?) => {
        $crate::assert_dag_refines!($old, $new, $crate::Evaluator::new())
    };
    ($old:expr, $new:expr, $evaluator:expr $(,)?) => {
        $crate::Evaluator::assert_refines(&$evaluator, &$old, &$new)
    };
}

impl Evaluator<'_> {
    /// Whether `new` does what `old` does, on inputs that are drawn for them. The same seed gives the
    /// same answer.
    ///
    /// `new` may define what `old` leaves undefined. A node without a meaning counts as compared if
    /// both DAGs do the same with it. If the target is not known, only what is wrong on each is.
    ///
    /// # Errors
    /// Inputs on which they differ, shrunk towards small numbers.
    pub fn compare(&self, old: &Dag, new: &Dag) -> Result<Comparison, Mismatch> {
        self.compare_in_block(old, new, &[old, new])
    }

    /// What [`assert_dag_refines!`] calls. It is no part of the API.
    #[doc(hidden)]
    #[track_caller]
    pub fn assert_refines(&self, old: &Dag, new: &Dag) {
        match self.compare(old, new) {
            Err(mismatch) => panic!("the new DAG should do what the old one does, but {mismatch}"),
            Ok(comparison) => assert!(
                comparison.verdict == Verdict::Agrees,
                "every output should be compared, but these stand in the way: {}",
                comparison.blockers.join(", ")
            ),
        }
    }

    pub(crate) fn compare_in_block(
        &self,
        old: &Dag,
        new: &Dag,
        block: &[&Dag],
    ) -> Result<Comparison, Mismatch> {
        let target = self.target.learn_from(old).learn_from(new);
        let mut trial = Trial::new(self, old, new, block);
        let count = self.input_count.unwrap_or_else(|| usual_input_count(&trial));
        let first = self.search(&mut trial, target.likeliest(), count);

        let [old_needs, new_needs] = [&trial.old, &trial.new].map(|run| run.outcome.consulted);
        let consulted = Consulted {
            endian: old_needs.endian || new_needs.endian,
            booleans: old_needs.booleans || new_needs.booleans,
        };
        let mut others = target
            .others(consulted)
            .into_iter()
            .map(|machine| self.search(&mut trial, machine, count));
        let verdict =
            |found: &Result<Comparison, Case>| found.as_ref().ok().map(Comparison::verdict);
        let is_settled = others.all(|other| verdict(&other) == verdict(&first));
        match first {
            Err(case) if is_settled => Err(mismatch(&mut trial, case)),
            Ok(comparison) if is_settled => Ok(comparison),
            _ => {
                let inputs = first.map_or(0, |comparison| comparison.inputs);
                Ok(Comparison {
                    verdict: Verdict::Partial,
                    inputs,
                    blockers: vec!["(the target is not known)".into()],
                })
            }
        }
    }

    /// The error is the first case that differs.
    fn search(
        &self,
        trial: &mut Trial<'_>,
        machine: Machine,
        count: usize,
    ) -> Result<Comparison, Case> {
        /// Where few inputs are of use, up to so many times as many are drawn.
        const PATIENCE: usize = 4;
        let (mut inputs, mut is_open, mut has_compared, mut blockers) =
            (0, false, false, BTreeSet::new());
        for case in Trial::cases(machine, self.seed).take(count.saturating_mul(PATIENCE)) {
            match trial.judge(case) {
                Finding::Different(_) => return Err(case),
                Finding::Discarded => continue,
                Finding::Same => has_compared |= !is_open,
                Finding::Open { compared } => {
                    has_compared = compared > 0 || has_compared && is_open;
                    is_open = true;
                    blockers.extend(blocker_names(trial));
                }
            }
            inputs += 1;
            if inputs == count {
                break;
            }
        }
        let verdict = match (has_compared, is_open) {
            (false, _) => Verdict::Unchecked,
            (true, false) => Verdict::Agrees,
            (true, true) => Verdict::Partial,
        };
        let reason = if inputs == 0 {
            "(undefined behaviour on every input)"
        } else {
            "(outputs that do not correspond)"
        };
        blockers.extend((verdict != Verdict::Agrees && blockers.is_empty()).then(|| reason.into()));
        Ok(Comparison { verdict, inputs, blockers: blockers.into_iter().collect() })
    }
}

fn usual_input_count(trial: &Trial<'_>) -> usize {
    let is_rare = |node: Node<'_>| {
        let is_usual = |ty: &ValueType| {
            ty.bits().is_none_or(|bits| ty.is_int() && bits.is_power_of_two() && bits <= 64)
        };
        let is_offset = || node.uses().all(|used| node.dag.at(used.user()).memory().is_some());
        !node.types().iter().all(is_usual) || node.opcode() == Opcode::UNDEF && !is_offset()
    };
    let nodes = || trial.old.program.nodes().chain(trial.new.program.nodes());
    let lanes =
        |node: Node<'_>| node.types().first().and_then(|ty| ty.lanes()).unwrap_or(1) as usize;
    let cost = nodes().map(lanes).sum::<usize>().max(1);
    let factor = if trial.old.program.nodes().any(is_rare) { RARE_FACTOR } else { 1 };
    (factor * WORK / cost).clamp(*INPUT_COUNTS.start(), factor * INPUT_COUNTS.end())
}

/// An opcode that only one DAG has is the likelier cause.
fn blocker_names(trial: &Trial<'_>) -> BTreeSet<String> {
    let [old, new] = [(&trial.old, 0), (&trial.new, 1)].map(|(run, side)| {
        trial.blockers[side]
            .iter()
            .map(|index| blocker_name(run.program.dag.view(*index)))
            .collect::<BTreeSet<_>>()
    });
    if old == new { old } else { &old ^ &new }
}

fn blocker_name(node: Node<'_>) -> String {
    match node.memory() {
        Some(access) if access.metadata.contains("!range") => format!("{} !range", node.name()),
        _ => node.name().into(),
    }
}

fn mismatch(trial: &mut Trial<'_>, case: Case) -> Mismatch {
    let given = shrink::shrink(trial, case);
    trial.inputs.give(&given);
    let differences = match trial.judge(case) {
        Finding::Different(differences) => differences,
        _ => Vec::new(),
    };
    let dumps =
        [&trial.old, &trial.new].map(|run| run.display().max_indent(MAX_INDENT).to_string());
    Mismatch(Box::new(Witness { given, case, differences, dumps }))
}

/// Without a limit, the text of a chain grows with the square of its length.
const MAX_INDENT: usize = 40;
