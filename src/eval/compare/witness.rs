//! Putting a difference into words, and what kept one from being sure.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use hashbrown::HashSet;
use itertools::Itertools;

use super::outputs::{NEXT_BLOCK, Name, Output};
use super::pair::Pair;
use super::report::{Difference, Harm, Obstacle, Witness};
use super::shrink::shrink;
use super::trial::Trial;
use crate::dag::{Dag, Node};
use crate::eval::block::{Access, DOUBT, Lanes};
use crate::eval::datum::{Cell, Datum};
use crate::eval::inputs::{Choices, Function, Sample};
use crate::eval::term::{Cone, Op, Term};
use crate::eval::values::Whole;
use crate::ir::Payload;

/// Without a limit, the text of a chain grows with the square of its length.
const MAX_INDENT: usize = 40;

impl<'t> Pair<'t> {
    /// The pair must differ on `sample`.
    pub(super) fn witness(&self, dags: [&'t Dag; 2], sample: Sample<'t>) -> Witness {
        let (trial, context) = (Trial::new(self), &self.context);
        let mut sample = shrink(&trial, sample);
        let finding = trial.judge(&mut sample, true).unwrap_or_default();
        let runs = trial.run(&mut sample, &|_| false);
        let wholes = [&self.old, &self.new].map(|block| Whole::new(context, block));
        let values = [(0, Choices::Open), (1, Choices::Made)]
            .map(|(side, choices)| wholes[side].run(context, &mut sample, choices, false));
        let given = Whole::inputs(&wholes, context, &mut sample);

        let wrong = finding.wrong.iter().map(|position| &self.outputs.changed[*position]);
        let describe = |output: &Output<'t>| {
            let [old, new] =
                [(0, &output.old), (1, &output.new)].map(|(side, lanes): (usize, &Lanes<'t>)| {
                    let datum =
                        Datum::of_cells(lanes.iter().map(|lane| Cell::of(&runs[side], *lane)));
                    let block = datum
                        .to_u128()
                        .filter(|_| matches!(output.name, Name::Successor))
                        .map(|address| block_name(dags, address));
                    output.texts[side].clone().or(block).unwrap_or_else(|| datum.to_string())
                });
            let (name, byte) = match &output.name {
                Name::Text(text) => (text.clone(), None),
                Name::Successor => ("the successor".into(), None),
                Name::Memory(byte, call) => {
                    let place = sample.name_of(&runs[1].value(byte.term()).bits);
                    (
                        format!(
                            "memory at {place}{}",
                            call.map_or(String::new(), |call| format!(" for call {call}"))
                        ),
                        Some((*call, place)),
                    )
                }
            };
            (Difference { output: name, old, new }, byte, 1)
        };
        let sorted =
            wrong.clone().map(describe).sorted_by(|a, b| a.1.cmp(&b.1)).dedup_by(|a, b| a.0 == b.0);
        #[allow(clippy::result_large_err, reason = "that is how `coalesce` gives both items back")]
        let joined = sorted.coalesce(|(low, start, len), (high, next, one)| {
            match start.clone().map(|(call, place)| (call, place.plus(len))) {
                Some(end) if next.as_ref() == Some(&end) => Ok((
                    Difference {
                        old: low.old + "," + &high.old,
                        new: low.new + "," + &high.new,
                        ..low
                    },
                    start,
                    len + 1,
                )),
                _ => Err(((low, start, len), (high, next, one))),
            }
        });
        let trap = values[1]
            .trap
            .filter(|_| finding.traps)
            .map(|node| format!(", at {}", dags[1].label_of(node)))
            .unwrap_or_default();
        let behaviour = finding.traps.then(|| Difference {
            output: "the behaviour".into(),
            old: "defined".into(),
            new: format!("undefined{trap}"),
        });
        let harm = match finding.wrong.is_empty() {
            _ if self.reading.only_values => Harm::Value,
            true => Harm::UndefinedBehavior,
            false => Harm::Poison,
        };
        Witness {
            harm,
            reading: self.reading,
            differences: behaviour
                .into_iter()
                .chain(joined.map(|(difference, ..)| difference))
                .collect(),
            sources: wrong.filter_map(|output| output.node.label()).unique().collect(),
            dumps: [0, 1]
                .map(|side| values[side].display(dags[side]).max_indent(MAX_INDENT).to_string()),
            given,
            values,
        }
    }

    /// The nodes without a meaning that the `suspects` among the outputs depend on. One that only one DAG
    /// has is the likelier cause.
    pub(super) fn obstacles(&self, suspects: &BTreeSet<usize>, may_trap: bool) -> Vec<Obstacle> {
        let [old, new] =
            [0, 1].map(|side| {
                let lanes = suspects
                    .iter()
                    .map(|position| &self.outputs.changed[*position])
                    .flat_map(|output| if side == 0 { &output.old } else { &output.new });
                let trap = may_trap.then_some(if side == 0 { self.undefined } else { self.trap });
                let cone = Cone::new(
                    self.context.terms,
                    lanes.flat_map(|lane| [lane.bits, lane.poison]).chain(trap),
                );
                cone.terms()
                    .iter()
                    .filter_map(|term: &Term<'t>| {
                        if let Op::Function(number) = term.op() { Some(number) } else { None }
                    })
                    .filter(|number| self.context.users.contains_key(number))
                    .collect::<HashSet<u32>>()
            });
        let obstacle = |number: u32| {
            let node = self.context.users[&number];
            let misfit = self
                .old
                .misfits
                .iter()
                .chain(&self.new.misfits)
                .find(|(own, _)| own.name() == node.name());
            match (self.context.functions.get(number as usize), misfit) {
                (_, Some((_, cause))) => Obstacle::new(
                    node.name(),
                    format!("{}: {cause}", node.dag.quote_as_seen(node.index)),
                ),
                (Some(Function::Opaque(name)), _) if name.starts_with('!') => Obstacle::at(
                    &format!("{} {}", node.name(), name.split(' ').next().unwrap_or(name)),
                    node,
                ),
                (function, _) => Obstacle::of_node(
                    node,
                    function != Some(&Function::Opaque(DOUBT.into()))
                        && !node.opcode().is_generic(),
                ),
            }
        };
        if old == new { old } else { &old ^ &new }.into_iter().sorted().map(obstacle).collect()
    }

    /// What LLVM may know, and what would excuse the difference on `sample`.
    pub(super) fn excuse(&self, mut sample: Sample<'t>) -> Option<Obstacle> {
        let trial = Trial::new(self);
        let run = sample.run(&self.context, &trial.cones[0], Choices::Made, &|_| false);
        let start = |access: &Access<'t>| run.value(access.address.term()).bits.clone();
        let reaches = |a: &Access<'t>, b: &Access<'t>| start(b).sub(&start(a)).clamped() < a.len;
        let overlapping =
            self.old.memory.pairs().filter(|[a, b]| {
                a.address.may_alias(b.address) && (reaches(a, b) || reaches(b, a))
            });
        let successors = self.old.memory.successors(&self.new.memory);
        overlapping
            .min_by_key(|pair| successors.keep_order_of(*pair) == Some(true))
            .map(never_overlap)
    }

    /// The excuse, if the new DAG has given up the order of two accesses that can overlap. A solver takes
    /// long to show what follows from that.
    pub(super) fn lost_order(&self) -> Option<Obstacle> {
        /// The first nearly always can.
        const MOST_TRIES: usize = 4;
        let (memory, terms) = (&self.old.memory, self.context.terms);
        if self.outputs.changed.is_empty() && self.hazard.is_never_set() {
            return None;
        }
        let successors = LazyCell::new(|| memory.successors(&self.new.memory));
        let is_lost = |&[a, b]: &[&Access<'t>; 2]| {
            a.address.may_alias(b.address)
                && a.is_ordered_with(b)
                && successors.keep_order_of([a, b]) == Some(false)
        };
        let can_overlap = |[a, b]: &[&Access<'t>; 2]| {
            let overlap = terms.any(
                [b.address, b.address.plus(b.len - 1)]
                    .map(|byte| a.address.term().equals(byte.term())),
            );
            self.input_for(overlap).is_some()
        };
        memory.pairs().filter(is_lost).take(MOST_TRIES).find(can_overlap).map(never_overlap)
    }
}

fn never_overlap(accesses: [&Access<'_>; 2]) -> Obstacle {
    let [a, b] = accesses.map(|access| access.node.dag.label_of(access.node.index));
    Obstacle::new("(accesses that may overlap)", format!("right only if {a} and {b} never overlap"))
}

/// A block is called as its operand is.
fn block_name(dags: [&Dag; 2], successor: u128) -> String {
    let names = |payload: &&Payload| matches!(payload, Payload::Block { address, .. } if u128::from(*address) == successor);
    match dags.iter().flat_map(|dag| dag.nodes()).filter_map(Node::payload).find(names) {
        Some(block) => format!("BasicBlock{block}"),
        None if successor == NEXT_BLOCK.into() => "the next block".into(),
        None => format!("the block at {successor:#x}"),
    }
}
