//! Proving a rule before any DAG has triggered it, by running it on instances of its pattern.

mod constants;
mod instance;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;

use super::inputs::Random;
use super::{Evaluator, Verdict};
use crate::dag::{Dag, NodeId};
use crate::ir::{Dialect, quote};
use crate::rules::step::{Action, Change, Observers, Rule};
use crate::rules::{CombineError, Combiner};
use constants::Trials;
use instance::Shape;

/// The steps that the plain shapes of a rule share. They cover each corner of one constant at four widths.
const PLAIN_PROOFS: usize = 2048;
/// The steps that shapes with flags share, and likewise those with constants for variables. A fault
/// there seldom hangs on one number.
const FURTHER_PROOFS: usize = 256;
/// However many shapes there are, each gets so many steps.
const LEAST_PROOFS: usize = 2;
/// Constants are exhausted if that gives at most so many instances when every shape has as many. It allows
/// one constant of 8 bits, at four widths and with any flags on one node.
const EXHAUSTED_INSTANCES: usize = 4096;

/// How much of a rule has been shown to be right, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Coverage {
    /// Some instance was too hard to prove, and agreed on the inputs that were drawn.
    Sampled,
    /// Each instance was proved for all values of its variables, but not every constant was tried.
    ConstantsTried,
    /// So was every constant, or the pattern leaves none open.
    AllConstants,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sampled => "only sampled",
            Self::ConstantsTried => "proved for the constants tried",
            Self::AllConstants => "proved for all constants",
        })
    }
}

/// What [`Combiner::prove`] has covered. It displays as a line for each rule.
#[derive(Clone, Debug)]
pub struct ProofReport(Vec<(String, Tally)>);

#[derive(Clone, Debug, Default)]
struct Tally {
    steps: usize,
    /// The least coverage at each width at which the rule has fired.
    widths: BTreeMap<Option<u64>, Coverage>,
    examples: Option<Coverage>,
}

impl ProofReport {
    /// Each rule's name, with the least coverage that it has at any width.
    pub fn rules(&self) -> impl Iterator<Item = (&str, Coverage)> {
        self.0.iter().filter_map(|(name, tally)| {
            Some((&**name, *tally.widths.values().chain(&tally.examples).min()?))
        })
    }
}

impl fmt::Display for ProofReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Tally { steps, widths, examples }) in &self.0 {
            let groups = widths.iter().chunk_by(|(_, coverage)| **coverage);
            let widths = groups.into_iter().map(|(coverage, group)| {
                match group.filter_map(|(bits, _)| *bits).join(", ") {
                    bits if bits.is_empty() => coverage.to_string(),
                    bits => format!("{coverage} at {bits} bits"),
                }
            });
            let parts = widths
                .chain(examples.map(|coverage| format!("{coverage} in the examples")))
                .join("; ");
            let noun = if *steps == 1 { "instance" } else { "instances" };
            writeln!(f, "{}: {parts} ({steps} {noun})", quote::quoted(name))?;
        }
        Ok(())
    }
}

impl Combiner<'_> {
    /// Runs each rule on instances of its pattern, and proves each result for all values of the variables,
    /// poison included.
    ///
    /// The instances have each of `i8`, `i16`, `i32` and `i64` that the pattern allows, or the types that
    /// it names; each condition code; and the flags and the kinds of access that the nodes can have.
    /// Constants are exhausted where they are few, and are corner values and their neighbours otherwise.
    /// A closure also gets constants for its variables. What it does with nodes that its pattern does not
    /// spell out is not tried: see [`prove_with`](Self::prove_with).
    ///
    /// # Errors
    /// For the first rule that fails as a [checked](Self::checked) step does, panics, or never fires.
    pub fn prove(&mut self, evaluator: &Evaluator<'_>) -> Result<ProofReport, CombineError> {
        self.prove_with(evaluator, &[])
    }

    /// As [`prove`](Self::prove), and each rule is also run on each node of the `examples`. That serves
    /// rules that look deeper than their patterns, such as the load combine.
    ///
    /// # Errors
    /// As [`prove`](Self::prove).
    pub fn prove_with(
        &mut self,
        evaluator: &Evaluator<'_>,
        examples: &[Dag],
    ) -> Result<ProofReport, CombineError> {
        self.check_rules(examples.first().unwrap_or(&Dag::new()))?;
        let tallies = self
            .rules
            .iter_mut()
            .map(|rule| Ok((rule.name.clone(), prove(rule, evaluator, examples)?)));
        tallies.try_collect().map(ProofReport)
    }
}

fn prove(
    rule: &mut Rule<'_>,
    evaluator: &Evaluator<'_>,
    examples: &[Dag],
) -> Result<Tally, CombineError> {
    let mut tally = Tally::default();
    try_instances(rule, evaluator, false, &mut tally)?;
    // To a template, a constant is only one more value of a variable.
    if matches!(rule.action, Action::Closure(_)) {
        let plain = std::mem::take(&mut tally.widths);
        try_instances(rule, evaluator, true, &mut tally)?;
        tally.widths.extend(plain);
    }
    for example in examples {
        for node in example.topological_order() {
            if rule.pattern.captures(example.at(node)).is_some()
                && let Some(coverage) = try_step(rule, evaluator, example, node)?
            {
                tally.steps += 1;
                tally.examples =
                    Some(coverage.min(tally.examples.unwrap_or(Coverage::ConstantsTried)));
            }
        }
    }
    if tally.steps == 0 {
        let what = "never fired, so nothing is known of it. Spell out more of its pattern, or give `prove_with` a DAG that it rewrites";
        return Err(CombineError::of(&rule.name, what.into()));
    }
    Ok(tally)
}

fn try_instances(
    rule: &mut Rule<'_>,
    evaluator: &Evaluator<'_>,
    has_constant_variables: bool,
    tally: &mut Tally,
) -> Result<(), CombineError> {
    let (mut random, evaluator) = (Random::new(evaluator.seed), evaluator.for_operands());
    let (shapes, has_all_shapes) = Shape::all(&rule.pattern, has_constant_variables, &mut random);
    let counts = shapes.iter().counts_by(|shape| shape.has_flags);
    // What has been left out at a width counts there even if the rule declined all that was tried.
    let mut limits = BTreeMap::new();
    for shape in shapes.iter().sorted_by_key(|shape| shape.has_flags) {
        let shared =
            if shape.has_flags || has_constant_variables { FURTHER_PROOFS } else { PLAIN_PROOFS };
        let proofs = (shared / counts[&shape.has_flags]).max(LEAST_PROOFS);
        let most_exhaustive =
            if has_constant_variables { 1 } else { (EXHAUSTED_INSTANCES / shapes.len()).max(1) };
        let trials = Trials::new(&shape.holes, most_exhaustive, proofs, &mut random);
        if !trials.is_exhaustive || !has_all_shapes {
            limits.insert(shape.bits, Coverage::ConstantsTried);
        }
        let last_step = tally.steps.saturating_add(trials.most_steps);
        for constants in &trials.constants {
            let Some((dag, node)) = shape.instance(&rule.pattern, constants) else { continue };
            if let Some(coverage) = try_step(rule, &evaluator, &dag, node)? {
                let least = tally.widths.entry(shape.bits).or_insert(coverage);
                *least = coverage.min(*least);
                tally.steps += 1;
            }
            if tally.steps == last_step {
                break;
            }
        }
    }
    for (bits, limit) in limits {
        tally.widths.entry(bits).and_modify(|least| *least = limit.min(*least));
    }
    Ok(())
}

/// How well the step at `node` is covered. It is `None` if the rule makes none, or if the old node means
/// nothing on any input, as a shift by too much does.
fn try_step(
    rule: &mut Rule<'_>,
    evaluator: &Evaluator<'_>,
    dag: &Dag,
    node: NodeId,
) -> Result<Option<Coverage>, CombineError> {
    let coverage = Cell::new(None);
    let check = |change: &Change<'_>| {
        let comparison = evaluator.judge(change, true)?;
        let own = if comparison.is_proved() { Coverage::AllConstants } else { Coverage::Sampled };
        coverage.set((comparison.verdict() == Verdict::Agrees).then_some(own));
        Ok(())
    };
    let mut observers = Observers { log: None, check: Some((&check, dag.clone())) };
    let step =
        catch_unwind(AssertUnwindSafe(|| rule.apply(&mut dag.clone(), node, &mut observers)));
    step.map_err(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        let tree = dag.at(node).tree().dialect(Dialect::Llvm22).ids(dag.message_ids());
        CombineError::of(
            &rule.name,
            format!("panics on\n{tree}with: {}", message.unwrap_or("no message")),
        )
    })??;
    Ok(coverage.get())
}
