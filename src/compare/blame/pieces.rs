//! Finding the rewrite at fault in the type and vector legalizers, which log no replacement.
//!
//! They widen a value, or cut it in two. So a step is sound if each piece of its node's value is
//! always the low part of some node that it, or the phase, has made.

use hashbrown::HashSet;
use itertools::iproduct;

use super::sketch::{Sketch, labelled};
use super::{Blame, Inquiry};
use crate::compare::behavior::{Case, Trial};
use crate::dag::{Dag, Node, NodeId, Output};
use crate::eval::{Doubt, Hints, Input, Inputs, Lane, Program, Run, Sign, Undefined};
use crate::ir::{Opcode, ValueType};
use crate::read::Role;
use crate::sort;

/// The witness has small inputs, on which unrelated nodes are often equal. These are drawn besides.
const OTHER_CASES: usize = 8;
/// The witness is run with so many choices of undefined bits.
const CHOICES: u64 = 8;

/// The values of every node on one set of inputs.
struct Sample<'a> {
    /// The earlier dump and all that was created: what each may be, and what it is for one choice.
    allowed: Run<'a>,
    chosen: Run<'a>,
    later: Run<'a>,
}

#[derive(Clone, Copy)]
enum Candidate {
    Created(Output),
    Later(Output),
}

#[derive(Clone, Copy)]
enum Piece {
    Whole,
    Low,
    High,
}

pub(super) fn blame(inquiry: &Inquiry<'_>) -> Blame {
    let mut sketch = Sketch::new(inquiry.earlier, inquiry.later);
    let steps: Vec<(Option<NodeId>, Vec<NodeId>)> = inquiry
        .steps
        .iter()
        .map(|events| {
            let subject = events.first().and_then(|heading| sketch.define(heading));
            (
                subject,
                events
                    .iter()
                    .filter(|event| event.role == Role::Created)
                    .filter_map(|event| sketch.define(event))
                    .collect(),
            )
        })
        .collect();
    let (all, later) = (&sketch.dag, inquiry.later.dag());
    let samples = samples(inquiry, all);
    let later_outputs: Vec<Candidate> =
        later.nodes().flat_map(outputs).map(Candidate::Later).collect();
    let kept: hashbrown::HashMap<_, _> = labelled(later).collect();

    let (mut created, mut changed_in_place) = (Vec::new(), None);
    let (mut strays, mut unchecked) = (Vec::new(), Vec::new());
    for (number, (subject, made)) in steps.iter().enumerate() {
        let Some(subject) = subject.and_then(|subject| all.get(subject).ok()) else { continue };
        created.extend(made.iter().filter_map(|node| all.get(*node).ok()));
        let heading = &inquiry.steps[number][0];
        if let Some(own) = kept.get(&heading.label) {
            // It stays, with other operands. A later step may have spoilt those, so it comes second.
            let is_same = |(old, new): (Output, Output)| {
                has_piece(&samples, old, Piece::Whole, Candidate::Later(new))
            };
            let is_worked_on = heading.role == Role::Retyped || !made.is_empty();
            if is_worked_on && !outputs(subject).zip(outputs(*own)).all(is_same) {
                changed_in_place.get_or_insert(number);
            }
        } else if subject.types() == [ValueType::CHAIN] && !made.is_empty() {
            match stores_the_same(inquiry, all, subject, made) {
                Some(false) => return Blame::Culprit(number),
                Some(true) => {}
                None => unchecked.push(number),
            }
        } else if !made.is_empty() {
            let users = users_of(subject);
            let own = created.iter().filter(|node| !users.contains(&node.id()));
            let candidates: Vec<Candidate> = own
                .flat_map(|node| outputs(*node))
                .map(Candidate::Created)
                .chain(later_outputs.iter().copied())
                .collect();
            let is_found = |output, piece| {
                candidates.iter().any(|candidate| has_piece(&samples, output, piece, *candidate))
            };
            let is_kept = |output| {
                is_found(output, Piece::Whole)
                    || is_found(output, Piece::Low) && is_found(output, Piece::High)
            };
            match outputs(subject).all(is_kept) {
                true if !has_stray_result(&samples, subject, made) => {}
                true => strays.push(number),
                // A promoted float has other bits.
                false
                    if matches!(subject.types()[0].element(), ValueType::F16 | ValueType::BF16) =>
                {
                    unchecked.push(number)
                }
                false => return Blame::Culprit(number),
            }
        }
    }
    let is_sure = unchecked.is_empty() || changed_in_place.is_some();
    let suspects = strays
        .into_iter()
        .chain(changed_in_place)
        .chain(unchecked.into_iter().filter(|_| changed_in_place.is_none()));
    match sort::distinct(suspects)[..] {
        [] => Blame::Candidates(inquiry.steps_that_rewrite().collect()),
        [only] if is_sure => Blame::Culprit(only),
        ref several => Blame::Candidates(several.into()),
    }
}

/// Whether the step has ended on a node that is no piece of its subject. The right value may have been
/// only a step on the way, as `sub` is in `abs (sub a, b)`.
fn has_stray_result(samples: &[Sample<'_>], subject: Node<'_>, made: &[NodeId]) -> bool {
    let is_last =
        |node: &Node<'_>| !node.is_leaf() && node.uses().all(|used| !made.contains(&used.user()));
    let is_piece = |node: Node<'_>| {
        iproduct!(
            outputs(subject),
            [Piece::Whole, Piece::Low, Piece::High],
            outputs(node).collect::<Vec<_>>()
        )
        .any(|(output, piece, made)| has_piece(samples, output, piece, Candidate::Created(made)))
    };
    let mut last = made.iter().filter_map(|node| subject.dag.get(*node).ok()).filter(is_last);
    last.any(|node| outputs(node).next().is_some() && !is_piece(node))
}

fn outputs(node: Node<'_>) -> impl Iterator<Item = Output> {
    (0..)
        .zip(node.types())
        .filter(|(_, ty)| ty.bits().is_some())
        .map(move |(result, _)| node.index.output(result))
}

/// The node, and all that depends on it.
fn users_of(node: Node<'_>) -> HashSet<NodeId> {
    let (mut users, mut pending) = (HashSet::new(), vec![node]);
    while let Some(node) = pending.pop() {
        if users.insert(node.id()) {
            pending.extend(node.uses().map(|used| node.dag.at(used.user())));
        }
    }
    users
}

fn samples<'a>(inquiry: &'a Inquiry<'a>, all: &'a Dag) -> Vec<Sample<'a>> {
    let (witness, later) = (inquiry.witness, inquiry.later.dag());
    let repeats = (0..CHOICES).map(|step| {
        (&witness.given[..], Case { choice: witness.case.choice + step, ..witness.case })
    });
    let others = Trial::cases(witness.case.machine, witness.case.seed)
        .take(OTHER_CASES)
        .map(|case| (&[] as &[Input], case));
    let mut inputs = Inputs::new(Hints::new(all.nodes()));
    let [all, later] = [all, later].map(|dag| Program::of_all(dag, inquiry.block));
    let sample = |(given, case): (&[Input], Case)| {
        inputs.give(given);
        inputs.restart(case.seed);
        let mut run = |program: &Program<'a>, undefined| {
            let mut run = Run::new(program.clone());
            run.execute(
                &program.schedule(0),
                &inquiry.evaluator.mode(case.machine, undefined, Doubt::Guessed),
                &mut inputs,
                case.seed ^ case.choice,
            );
            run
        };
        Sample {
            allowed: run(&all, Undefined::Tracked),
            chosen: run(&all, Undefined::Chosen),
            later: run(&later, Undefined::Chosen),
        }
    };
    repeats
        .chain(others)
        .map(sample)
        .filter(|sample| sample.allowed.outcome.trap.is_none())
        .collect()
}

/// Whether `candidate` always starts with that piece of `output`, in its lanes and in their bits.
fn has_piece(samples: &[Sample<'_>], output: Output, piece: Piece, candidate: Candidate) -> bool {
    samples.iter().all(|sample| {
        let Some(whole) = sample.allowed.value(output).as_lanes() else { return true };
        let found = match candidate {
            Candidate::Created(output) => sample.chosen.value(output),
            Candidate::Later(output) => sample.later.value(output),
        };
        let (wanted, found) = (cut(whole, piece), found.as_lanes().unwrap_or_default());
        let fits = |(wanted, found): (&Lane, &Lane)| {
            found.width() >= wanted.width()
                && wanted.allows(&found.resize(wanted.width(), Sign::Unsigned))
        };
        found.len() >= wanted.len() && wanted.iter().zip(found).all(fits)
    })
}

fn cut(lanes: &[Lane], piece: Piece) -> Vec<Lane> {
    match (lanes, piece) {
        (_, Piece::Whole) => lanes.to_vec(),
        ([lane], Piece::Low) => vec![lane.field(0, lane.width().div_ceil(2))],
        ([lane], Piece::High) => vec![lane.field(lane.width() / 2, lane.width().div_ceil(2))],
        (_, Piece::Low) => lanes[..lanes.len() / 2].to_vec(),
        (_, Piece::High) => lanes[lanes.len() / 2..].to_vec(),
    }
}

/// Whether the stores that were `made` for one leave memory as it does. `None` if there are none.
fn stores_the_same(
    inquiry: &Inquiry<'_>,
    all: &Dag,
    subject: Node<'_>,
    made: &[NodeId],
) -> Option<bool> {
    let is_store = |node: &&NodeId| all.at(**node).memory().is_some_and(|access| access.is_store());
    let stores: Vec<_> = made.iter().filter(is_store).map(|node| node.value(0)).collect();
    (subject.opcode() == Opcode::STORE && !stores.is_empty()).then(|| {
        let (mut old, mut new) = (all.clone(), all.clone());
        old.set_root(subject.id().value(0));
        let root = new.token_factor(stores);
        new.set_root(root);
        !Trial::new(inquiry.evaluator, &old, &new, inquiry.block)
            .differs(&inquiry.witness.given, inquiry.witness.case)
    })
}
