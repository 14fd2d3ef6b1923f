//! Running both DAGs on one set of inputs.
//!
//! The old DAG runs with its undefined bits left open, and the new one with a value for each. So a
//! difference is one that no choice of the old DAG's explains.

use hashbrown::HashMap;
use itertools::Itertools;

use super::outputs::{Name, Output};
use super::pair::Pair;
use crate::eval::block::{Lane, Lanes};
use crate::eval::inputs::{Choices, Function, Sample};
use crate::eval::prove::{Answer, solve};
use crate::eval::term::{Cone, Op, Run, Term, choices_in};

/// What the solver may spend on whether some undefined bits give a known value: a few milliseconds.
const EXACT_WORK: u64 = 500_000;

pub(super) struct Trial<'p, 't> {
    pub(super) pair: &'p Pair<'t>,
    /// Of the old DAG, and of the new one.
    pub(super) cones: [Cone<'t>; 2],
    /// Where the old DAG's accesses start.
    pub(super) addresses: Vec<Term<'t>>,
}

/// The outputs that differ, by their positions.
#[derive(Default)]
pub(super) struct Finding {
    pub(super) wrong: Vec<usize>,
    pub(super) traps: bool,
    /// Those that differ only if what is unknown is what was drawn for it.
    pub(super) suspects: Vec<usize>,
    pub(super) may_trap: bool,
}

impl Finding {
    pub(super) fn is_wrong(&self) -> bool {
        self.traps || !self.wrong.is_empty()
    }
}

impl<'p, 't> Trial<'p, 't> {
    pub(super) fn new(pair: &'p Pair<'t>) -> Self {
        let memory = &pair.old.memory;
        let addresses = memory
            .loads
            .iter()
            .chain(&memory.stores)
            .map(|access| access.address.term())
            .collect_vec();
        let names = pair.outputs.changed.iter().filter_map(|output| {
            if let Name::Memory(byte, _) = output.name { Some(byte.term()) } else { None }
        });
        let terms_of = |side: fn(&'p Output<'t>) -> &'p Lanes<'t>| {
            let lanes = pair.outputs.changed.iter().flat_map(side).chain(pair.same_frozen());
            lanes.flat_map(|lane| [lane.bits, lane.poison])
        };
        let (old, new) = (terms_of(|output| &output.old), terms_of(|output| &output.new));
        let old = Cone::new(
            pair.context.terms,
            old.chain([pair.undefined]).chain(addresses.iter().copied()),
        );
        Self {
            pair,
            cones: [old, Cone::new(pair.context.terms, new.chain([pair.trap]).chain(names))],
            addresses,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.cones.iter().map(|cone| cone.terms().len()).sum()
    }

    pub(super) fn run(
        &self,
        sample: &mut Sample<'t>,
        is_unknown: &dyn Fn(&Function) -> bool,
    ) -> [Run<'_, 't>; 2] {
        [(0, Choices::Open), (1, Choices::Made)].map(|(side, choices)| {
            sample.run(&self.pair.context, &self.cones[side], choices, is_unknown)
        })
    }

    /// `None` if the old DAG may have undefined behaviour. If it `is_exact`, the solver is asked wherever
    /// the old DAG's undefined bits seem to allow a value.
    pub(super) fn judge(&self, sample: &mut Sample<'t>, is_exact: bool) -> Option<Finding> {
        let pair = self.pair;
        let guessed = self.run(sample, &|_| false);
        if guessed[0].may_be_set(pair.undefined) {
            return None;
        }
        let mut found = Finding {
            wrong: self.differences(&guessed, &|_| false, is_exact),
            traps: guessed[1].is_set(pair.trap),
            ..Finding::default()
        };
        if found.is_wrong() && pair.reading.is_sure {
            let sure = self.run(sample, &|function| pair.is_unknown(function));
            // What is unknown in the old DAG may have had the same poison, or undefined behaviour.
            let is_open = self.cones[0].dependents(|term| pair.is_unknown_term(term));
            let wrong = self.differences(&sure, &is_open, is_exact);
            let may_have_trapped =
                pair.outputs.parting.is_some() || sure[0].may_be_set(pair.undefined);
            let traps = sure[1].is_set(pair.trap) && !may_have_trapped;
            // A byte whose address is unknown may be one that the old DAG writes too.
            let is_placed = |position: &usize| match pair.outputs.changed[*position].name {
                Name::Memory(byte, _) => sure[1].value(byte.term()).defined().is_some(),
                _ => true,
            };
            found = Finding {
                wrong: wrong.into_iter().filter(is_placed).collect(),
                traps,
                suspects: found.wrong,
                may_trap: found.traps,
            };
        }
        Some(found)
    }

    /// New poison does not count where the old lane `is_open`.
    fn differences(
        &self,
        runs @ [old, new]: &[Run<'_, 't>; 2],
        is_open: &dyn Fn(Term<'t>) -> bool,
        is_exact: bool,
    ) -> Vec<usize> {
        let is_wrong = |(was, is): (&Lane<'t>, &Lane<'t>)| {
            let adds_poison = new.is_set(is.poison) && !is_open(was.bits);
            !old.may_be_set(was.poison)
                && (adds_poison || !old.value(was.bits).may_equal(new.value(is.bits)))
        };
        let wrong = self
            .pair
            .outputs
            .changed
            .iter()
            .positions(|output| output.old.iter().zip(&output.new).any(is_wrong))
            .collect_vec();
        if wrong.is_empty() && is_exact { self.exact_differences(runs) } else { wrong }
    }

    /// Open bits lose what they have in common, as those of `x | x << 8` do, or two uses of one `freeze`.
    fn exact_differences(&self, [old, new]: &[Run<'_, 't>; 2]) -> Vec<usize> {
        let (terms, mut fresh) = (self.pair.context.terms, u32::MAX);
        let frozen = choices_in(self.pair.old.frozen.iter().copied());
        let changed =
            self.pair.outputs.changed.iter().enumerate().flat_map(|(position, output)| {
                output.old.iter().zip(&output.new).map(move |lanes| (Some(position), lanes))
            });
        let lanes = changed.chain(self.pair.same_frozen().map(|lane| (None, (lane, lane))));
        let mut can_match = Vec::new();
        for (position, (was, is)) in
            lanes.filter(|(_, (was, _))| was.bits.has_choice() || was.poison.has_choice())
        {
            let Some(value) = new.value(is.bits).defined() else { continue };
            let mut known = |part: Term<'t>| match old.value(part).defined() {
                Some(bits) => Some(terms.constant(bits.clone())),
                None if matches!(part.op(), Op::Choice(_)) && !frozen.contains(&part) => {
                    fresh -= 1;
                    Some(terms.make(Op::Choice(fresh), part.width(), &[]))
                }
                None => None,
            };
            let mut done = HashMap::new();
            let [bits, poison] =
                [was.bits, was.poison].map(|term| term.replace_choices(&mut done, &mut known));
            let is_equal =
                bits.equals(terms.constant(value.clone())) & terms.bit(!new.is_set(is.poison));
            can_match.push((position, poison | is_equal));
        }
        let mut work = EXACT_WORK;
        let mut is_never = |term| matches!(solve(term, &mut work), Answer::Never);
        if !is_never(terms.all(can_match.iter().map(|(_, term)| *term))) {
            return Vec::new();
        }
        let alone = can_match.iter().filter(|(_, term)| is_never(*term)).collect_vec();
        if alone.is_empty() { can_match.iter().collect() } else { alone }
            .into_iter()
            .filter_map(|(position, _)| *position)
            .dedup()
            .collect()
    }
}
