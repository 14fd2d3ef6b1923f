//! Running two DAGs on one set of inputs, and deciding whether a difference is real.

use super::outputs::{Alignment, Difference, Outputs, Tally, alignment};
use crate::dag::{Dag, NodeIndex, Output};
use crate::eval::{
    Access, Doubt, Evaluator, Hints, Input, Inputs, Machine, Program, Random, Run, Undefined,
};
use crate::ir::{Opcode, Payload};
use crate::sort;

/// How many orders of its accesses a DAG is run in. The first two are opposite, so that they differ on
/// most pairs of accesses.
pub(crate) const SCHEDULES: usize = 8;

/// All that one run of both DAGs depends on, besides the inputs that are given.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub(crate) machine: Machine,
    pub(crate) seed: u64,
    /// Picks the new DAG's undefined bits, and the order of its accesses.
    pub(crate) choice: u64,
}

pub(super) enum Finding {
    /// The old DAG promises nothing on these inputs.
    Discarded,
    Same,
    /// Something is unknown. So many outputs were compared all the same.
    Open {
        compared: usize,
    },
    Different(Vec<Difference>),
}

pub(crate) struct Trial<'a> {
    evaluator: &'a Evaluator<'a>,
    pub(crate) old: Run<'a>,
    pub(crate) new: Run<'a>,
    /// The block's first dump, unless that is the old DAG.
    origin: Option<&'a Dag>,
    pub(crate) inputs: Inputs,
    old_schedule: Vec<u32>,
    new_schedules: Vec<Vec<u32>>,
    /// Whether the inputs that are read are kept.
    pub(super) records: bool,
    /// The nodes of each DAG that the last case could not be sure of.
    pub(super) blockers: [Vec<NodeIndex>; 2],
}

impl<'a> Trial<'a> {
    /// `block` has the dumps of the block, the one that was first built first.
    pub(crate) fn new(
        evaluator: &'a Evaluator<'a>,
        old: &'a Dag,
        new: &'a Dag,
        block: &[&'a Dag],
    ) -> Self {
        let origin = block.first().copied().filter(|first| !std::ptr::eq(*first, old));
        let [old, new] = [old, new].map(|dag| Run::new(Program::of_roots(dag, block)));
        let mut inputs = Inputs::new(Hints::new(old.program.nodes().chain(new.program.nodes())));
        inputs.give(&evaluator.given);
        let accesses = || new.program.nodes().filter_map(|node| node.memory());
        let has_order = accesses().any(|access| access.is_store()) && accesses().nth(1).is_some();
        let new_schedules = (0..if has_order { SCHEDULES as u64 } else { 1 })
            .map(|number| new.program.schedule(number))
            .collect();
        let old_schedule = old.program.schedule(0);
        Self {
            evaluator,
            old,
            new,
            origin,
            inputs,
            old_schedule,
            new_schedules,
            records: false,
            blockers: Default::default(),
        }
    }

    /// The cases of a seed, which never end.
    pub(crate) fn cases(machine: Machine, seed: u64) -> impl Iterator<Item = Case> {
        let mut seeds = Random::new(seed);
        (0..).map(move |choice| Case { machine, seed: seeds.word(), choice })
    }

    /// Whether the new DAG is wrong on these inputs, for any of a few choices from that of `case` on.
    pub(crate) fn differs(&mut self, given: &[Input], case: Case) -> bool {
        self.inputs.give(given);
        let choices = (0..SCHEDULES as u64).map(|step| Case { choice: case.choice + step, ..case });
        choices.into_iter().any(|case| matches!(self.judge(case), Finding::Different(_)))
    }

    /// A guess can show that two DAGs agree. That they differ must hold without any.
    pub(super) fn judge(&mut self, case: Case) -> Finding {
        let Some(guessed) = self.run(case, Doubt::Guessed) else { return Finding::Discarded };
        if guessed.differences.is_empty() && guessed.open == 0 {
            return Finding::Same;
        }
        if self.has_aliases() {
            return Finding::Discarded;
        }
        for (blockers, run) in self.blockers.iter_mut().zip([&self.old, &self.new]) {
            blockers.clone_from(&run.outcome.blockers);
        }
        let doubt = match alignment(&self.old, &self.new) {
            Alignment::OtherCalls => {
                for (blockers, run) in self.blockers.iter_mut().zip([&self.old, &self.new]) {
                    blockers.extend(run.outcome.effects.iter().map(|effect| effect.node));
                }
                Doubt::UnknownAfterCalls
            }
            Alignment::Same | Alignment::OtherEffects => Doubt::Unknown,
        };
        let is_sure = self.blockers.iter().all(Vec::is_empty);
        match if is_sure { Some(guessed) } else { self.run(case, doubt) } {
            Some(tally) if tally.differences.is_empty() => {
                Finding::Open { compared: tally.compared }
            }
            Some(tally)
                if !self.has_aliases()
                    && !self.has_race(case, doubt)
                    && !self.origin_allows(case, doubt) =>
            {
                Finding::Different(tally.differences)
            }
            _ => Finding::Discarded,
        }
    }

    /// `None` if the old DAG has undefined behaviour.
    fn run(&mut self, case: Case, doubt: Doubt) -> Option<Tally> {
        let (evaluator, reports_poison) = (self.evaluator, self.evaluator.reports_poison);
        self.inputs.restart(case.seed);
        if self.records {
            self.inputs.record();
        }
        self.old.execute(
            &self.old_schedule,
            &evaluator.mode(case.machine, Undefined::Tracked, doubt),
            &mut self.inputs,
            0,
        );
        if self.old.outcome.trap.is_some() {
            return None;
        }
        let undefined =
            if reports_poison { Undefined::ChosenWithPoison } else { Undefined::Chosen };
        let schedule = &self.new_schedules[case.choice as usize % self.new_schedules.len()];
        self.new.execute(
            schedule,
            &evaluator.mode(case.machine, undefined, doubt),
            &mut self.inputs,
            case.seed ^ case.choice,
        );

        let mut tally = Outputs { old: &self.old, new: &self.new, doubt, tally: Tally::default() }
            .compare(&mut self.inputs);
        if let Some(trap) = self.new.outcome.trap.filter(|_| reports_poison) {
            let new = format!("undefined, at {}", self.new.program.dag.label_of(trap));
            tally.differences.insert(
                0,
                Difference { output: "the behaviour".into(), old: "defined".into(), new },
            );
        }
        Some(tally)
    }

    /// Whether a store of the old DAG overlaps an access from another base. Alias analysis may have
    /// ruled that out, with what it knows from the IR. In the new DAG that holds for the stack pointer,
    /// below which a new call puts its arguments.
    fn has_aliases(&self) -> bool {
        let dag = self.new.program.dag;
        let is_physical = |base: &Option<Base<'_>>| {
            let Some(Base::Value(value)) = base else { return false };
            let register =
                dag.try_view(value.node).and_then(|node| node.operand_node(1)?.payload());
            matches!(register, Some(Payload::Register(register)) if register.physical_name().is_some())
        };
        overlaps(&self.old, &|_| true) || overlaps(&self.new, &is_physical)
    }

    /// Whether the block, as it was first built, allows what the new DAG has done. LLVM lowers poison to
    /// undefined bits and goes on to treat those as poison, which harms no program.
    fn origin_allows(&mut self, case: Case, doubt: Doubt) -> bool {
        let Some(dag) = self.origin else { return false };
        let mut origin = Run::new(Program::of_roots(dag, &[dag]));
        let mode = self.evaluator.mode(case.machine, Undefined::Tracked, doubt);
        origin.execute(&origin.program.schedule(0), &mode, &mut self.inputs, 0);
        origin.outcome.trap.is_some()
            || self.new.outcome.trap.is_none() && {
                let outputs =
                    Outputs { old: &origin, new: &self.new, doubt, tally: Tally::default() };
                let tally = outputs.compare(&mut self.inputs);
                tally.differences.is_empty() && tally.open == 0
            }
    }

    /// Whether the old DAG's outputs depend on the order of its own accesses.
    fn has_race(&mut self, case: Case, doubt: Doubt) -> bool {
        if !self.old.outcome.accesses.iter().any(|access| access.is_store) {
            return false;
        }
        let mut other = Run::new(self.old.program.clone());
        (1..SCHEDULES as u64).any(|number| {
            let mode = self.evaluator.mode(case.machine, Undefined::Tracked, doubt);
            other.execute(&other.program.schedule(number), &mode, &mut self.inputs, 0);
            !Outputs { old: &self.old, new: &other, doubt, tally: Tally::default() }
                .compare(&mut self.inputs)
                .differences
                .is_empty()
        })
    }
}

/// Whether a store overlaps an access from another base, where either base is of interest.
fn overlaps(run: &Run<'_>, is_of_interest: &dyn Fn(&Option<Base<'_>>) -> bool) -> bool {
    let accesses = sort::sorted(&run.outcome.accesses, |access| access.start);
    let mut open: Vec<&Access> = Vec::new();
    accesses.into_iter().any(|access| {
        open.retain(|earlier| {
            earlier.start.calls == access.start.calls
                && access.start.byte - earlier.start.byte < earlier.len.into()
        });
        let conflicts = |earlier: &&Access| {
            let bases = [earlier.node, access.node].map(|node| base(run.program.dag, node));
            (earlier.is_store || access.is_store)
                && bases[0] != bases[1]
                && bases.iter().any(is_of_interest)
        };
        let is_alias = open.iter().any(conflicts);
        open.push(access);
        is_alias
    })
}

/// The address of an access, without the constants that are added to it.
fn base(dag: &Dag, access: NodeIndex) -> Option<Base<'_>> {
    /// Longer sums are rare, and it ends a cycle.
    const MOST_STEPS: usize = 8;
    let access = dag.view(access);
    let mut address = access.edges().get(1 + usize::from(access.memory()?.is_store()))?.target();
    for _ in 0..MOST_STEPS {
        let node = dag.try_view(address.node)?;
        match (node.opcode(), node.edges(), node.payload()) {
            (Opcode::ADD | Opcode::PTRADD | Opcode::OR, [left, _], _)
                if node.operand_node(1)?.constant().is_some() =>
            {
                address = left.target()
            }
            (.., Some(Payload::Global(symbol))) => {
                return Some(Base::Symbol(symbol.name()));
            }
            _ => break,
        }
    }
    Some(Base::Value(address))
}

#[derive(PartialEq)]
enum Base<'a> {
    Value(Output),
    Symbol(&'a str),
}
