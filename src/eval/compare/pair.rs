//! Two DAGs as terms of the same inputs, in one reading of them.

use super::outputs::{Collector, Outputs};
use super::report::Obstacle;
use super::{Question, Reading};
use crate::dag::Dag;
use crate::eval::block::{Block, Context, Options, Ordering};
use crate::eval::inputs::Function;
use crate::eval::lower::{Lowering, Request, TooLarge};
use crate::eval::term::{Term, Terms};
use crate::ir::Flags;

pub(super) struct Pair<'t> {
    pub(super) context: Context<'t>,
    pub(super) old: Block<'t>,
    pub(super) new: Block<'t>,
    pub(super) outputs: Outputs<'t>,
    /// When the old DAG has undefined behaviour, and when the new one has.
    pub(super) undefined: Term<'t>,
    pub(super) trap: Term<'t>,
    /// When each output of the old DAG is poison, so that anything would be right.
    pub(super) all_poison: Term<'t>,
    /// When the order of the new DAG's accesses matters, where its chains leave that open.
    pub(super) hazard: Term<'t>,
    pub(super) reading: Reading,
}

impl<'t> Pair<'t> {
    pub(super) fn new(
        terms: &'t Terms,
        question: &Question<'t>,
        reading: Reading,
    ) -> Result<Self, TooLarge> {
        let Question { evaluator, dags, block, is_log, pins } = *question;
        let mut lowering = evaluator.lowering(terms, reading.machine, block);
        let has_excuses = is_log && reading.is_sure;
        let attributes = evaluator.target.fast_math;
        let unseen = if has_excuses { Flags::NSZ | Flags::NNAN | Flags::NINF } else { Flags::NONE };
        let ordering =
            if has_excuses && !reading.trusts_order { Ordering::Apart } else { Ordering::Chains };
        let options = Options { ordering, has_doubts: reading.is_sure, ..Options::default() };
        let old_options = Options {
            fast_math: attributes.unwrap_or(unseen),
            compares_fast: attributes.is_some(),
            ..options
        };
        let old =
            lowering.lower_old(dags[0], &Request { options: old_options, ..Request::default() })?;

        lowering.precedents.registers = is_log
            .then(|| lowering.context.registers.iter().map(|read| read.name.clone()).collect());
        let ordering = reading.schedule.map_or(ordering, |_| Ordering::AsLowered);
        let request = Request {
            options: Options {
                is_new: true,
                ignores_flags: reading.only_values,
                ordering,
                ..options
            },
            schedule: reading.schedule.unwrap_or(0),
            pins: pins
                .iter()
                .filter_map(|[was, is]| Some((*is, old.result(*was)?.lanes()?.into())))
                .collect(),
            ..Request::default()
        };
        let new = lowering.lower(dags[1], &request)?;
        let traps = |block: &Block<'t>| terms.any(block.traps.iter().map(|(_, trap)| *trap));
        let mut undefined = traps(&old) | old.memory.races(&lowering.context);
        if reading.trusts_order {
            let successors = old.memory.successors(&new.memory);
            undefined = undefined
                | old.memory.overlaps(&lowering.context, |pair| {
                    successors.keep_order_of(pair) != Some(true)
                });
        } else if has_excuses {
            undefined = undefined | new.memory.races(&lowering.context);
        }
        let mut trap = traps(&new);
        let hazard = if reading.schedule.is_some() {
            terms.bit(false)
        } else {
            hazard(&lowering, &new).unless(undefined)
        };

        let mut context = lowering.context;
        let mut outputs = Collector {
            context: &mut context,
            old: &old,
            new: &new,
            is_log,
            outputs: Outputs::default(),
        }
        .collect(dags);
        outputs.gaps.extend(invented_freedom(dags, attributes));
        outputs.gaps.extend(
            context
                .misfits
                .iter()
                .map(|cause| Obstacle::new("(an input that does not fit)", cause.clone())),
        );
        outputs.changed.retain(|output| {
            let stays = output.is_sure || !reading.is_sure;
            if !stays {
                outputs.gaps.push(Obstacle::of_node(output.node, true));
            }
            stays
        });
        let has_only_changes = outputs.same == 0 && !outputs.changed.is_empty();
        let old_lanes = outputs.changed.iter().flat_map(|output| &output.old);
        let all_poison = if has_only_changes {
            terms.all(old_lanes.map(|lane| lane.poison))
        } else {
            terms.bit(false)
        };
        if reading.only_values {
            // The new DAG's flags are off. What is poison or traps all the same has no value to be wrong.
            for (old, new) in outputs
                .changed
                .iter_mut()
                .flat_map(|output| output.old.iter_mut().zip(&mut output.new))
            {
                (*old, *new) = (old.poison_if(new.poison | trap), new.bits.into());
            }
            trap = terms.bit(false);
        }
        Ok(Self { context, old, new, outputs, undefined, trap, all_poison, hazard, reading })
    }

    pub(super) fn is_unknown_term(&self, term: Term<'t>) -> bool {
        self.context.function(term).is_some_and(|function| self.is_unknown(function))
    }

    /// Whether a difference that depends on this function proves nothing.
    pub(super) fn is_unknown(&self, function: &Function) -> bool {
        match function {
            _ if !self.reading.is_sure => false,
            Function::Register { calls, .. } | Function::Memory { calls, .. } => {
                self.outputs.parting.is_some_and(|parting| *calls > parting)
            }
            Function::Opaque(_) => true,
            _ => false,
        }
    }
}

fn hazard<'t>(lowering: &Lowering<'t>, new: &Block<'t>) -> Term<'t> {
    let has_race = new.memory.pairs().any(|[store, other]| store.races_with(other));
    let is_late = new.memory.loads.iter().any(|load| {
        !new.precedes_next_call(load) && !lowering.precedents.may_be_late(load.node, load.address)
    });
    new.memory.races(&lowering.context) | lowering.context.terms.bit(has_race || is_late)
}

/// These flags let later rewrites change a result without bound, so no value shows that one is new.
fn invented_freedom([old, new]: [&Dag; 2], attributes: Option<Flags>) -> Option<Obstacle> {
    let free = Flags::REASSOC | Flags::ARCP | Flags::AFN;
    let had = old.nodes().fold(attributes.unwrap_or(Flags::NONE), |all, node| all | node.flags());
    new.nodes()
        .find(|node| !node.is_machine() && !had.contains(node.flags() & free))
        .map(|node| Obstacle::at("(a new fast-math flag)", node))
}
