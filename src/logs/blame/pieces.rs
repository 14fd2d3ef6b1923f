//! Finding the rewrite at fault in the type and vector legalizers, which log no replacement.
//!
//! They widen a value, or cut it in two. So a step is sound if each piece of its node's value is
//! always the low part of some node that it, or the phase, has made.

use hashbrown::HashSet;
use itertools::{Itertools, iproduct};

use super::sketch::{Sketch, labelled};
use super::{Blame, Inquiry};
use crate::dag::{Dag, Node, NodeId, Output};
use crate::eval::compare::Question;
use crate::eval::{Cell, Choices, Datum, Harm, Hints, Options, Request, Terms, Values, Whole};
use crate::ir::{Opcode, ValueType};
use crate::read::Role;

/// The witness has small inputs, on which unrelated nodes are often equal. These are drawn besides.
const OTHER_CASES: u64 = 8;
/// The witness is run with so many choices of undefined bits.
const CHOICES: u64 = 8;

/// The values of every node on one set of inputs.
struct Sample {
    /// The earlier dump and all that was created: what each may be, and what it is for one choice.
    allowed: Values,
    chosen: Values,
    later: Values,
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
    let mut as_shown = Vec::new();
    let steps: Vec<(Option<NodeId>, Vec<NodeId>)> = inquiry
        .steps
        .iter()
        .map(|events| {
            let subject = events.first().and_then(|heading| sketch.define(heading));
            as_shown.push(sketch.copy_as_shown(&events[0]));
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
        // It may already be wrong with the operand that an earlier step has made, whose own lanes were free.
        if let Some(shown) = as_shown[number].and_then(|shown| all.get(shown).ok())
            && !outputs(subject)
                .zip(outputs(shown))
                .all(|(was, is)| has_piece(&samples, was, Piece::Whole, Candidate::Created(is)))
        {
            let has_made = |step: &usize| {
                shown.operands().any(|operand| steps[*step].1.contains(&operand.node()))
            };
            if let Ok(maker) = (0..number).filter(has_made).exactly_one() {
                return Blame::Culprit(maker);
            }
        }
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
            if outputs(subject).all(is_kept) {
                if has_stray_result(&samples, subject, made) {
                    strays.push(number);
                }
            } else if is_promoted_float(subject, made) {
                unchecked.push(number);
            } else {
                // A step that could not be checked may have given it a wrong operand.
                let feeds_it = |step: &usize| {
                    steps[*step]
                        .0
                        .is_some_and(|earlier| users_of(all.at(earlier)).contains(&subject.id()))
                };
                let earlier = unchecked.into_iter().filter(feeds_it).collect_vec();
                if earlier.is_empty() {
                    return Blame::Culprit(number);
                }
                return Blame::Candidates([earlier, vec![number]].concat());
            }
        }
    }
    if changed_in_place.is_some() {
        unchecked.clear();
    }
    let is_sure = unchecked.is_empty();
    let suspects = strays.into_iter().chain(changed_in_place).chain(unchecked);
    match suspects.sorted().dedup().collect_vec()[..] {
        [] => Blame::Candidates(inquiry.steps_that_rewrite().collect()),
        [only] if is_sure => Blame::Culprit(only),
        ref several => Blame::Candidates(several.into()),
    }
}

/// Whether a narrow float has become a wider one, which has other bits. One that is kept in an integer has the same.
fn is_promoted_float(subject: Node<'_>, made: &[NodeId]) -> bool {
    let last = made.last().and_then(|last| subject.dag.at(*last).types().first());
    matches!(subject.types()[0].element(), ValueType::F16 | ValueType::BF16)
        && last != Some(&ValueType::I16)
}

/// Whether the step has ended on a node that is no piece of its subject. The right value may have been
/// only a step on the way, as `sub` is in `abs (sub a, b)`.
fn has_stray_result(samples: &[Sample], subject: Node<'_>, made: &[NodeId]) -> bool {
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

fn samples(inquiry: &Inquiry<'_>, all: &Dag) -> Vec<Sample> {
    let (Question { evaluator, block, .. }, witness) = (inquiry.question, inquiry.witness);
    let hints = std::rc::Rc::new(Hints::new(all.nodes()));
    let mut samples = Vec::new();
    for (evaluator, count) in
        [(&evaluator.on_inputs_of(witness), CHOICES), (evaluator, OTHER_CASES)]
    {
        let terms = Terms::default();
        let mut lowering = evaluator.lowering(&terms, witness.reading.machine, block);
        let [Ok(allowed), Ok(chosen), Ok(later)] =
            [(all, false), (all, true), (inquiry.later.dag(), true)].map(|(dag, is_new)| {
                let options = Options {
                    is_new,
                    ignores_flags: is_new && witness.harm == Harm::Value,
                    ..Options::default()
                };
                lowering
                    .lower(dag, &Request { options, has_dead_nodes: true, ..Request::default() })
            })
        else {
            continue;
        };
        let wholes = [(&allowed, Choices::Open), (&chosen, Choices::Made), (&later, Choices::Made)]
            .map(|(block, choices)| (Whole::new(&lowering.context, block), choices));
        samples.extend((0..count).map(|seed| {
            let mut inputs = crate::eval::Sample::new(hints.clone(), seed);
            let [allowed, chosen, later] = wholes
                .each_ref()
                .map(|(whole, choices)| whole.run(&lowering.context, &mut inputs, *choices, true));
            Sample { allowed, chosen, later }
        }));
    }
    samples.retain(|sample| sample.allowed.trap.is_none());
    samples
}

/// Whether `candidate` always starts with that piece of `output`, in its lanes and in their bits.
fn has_piece(samples: &[Sample], output: Output, piece: Piece, candidate: Candidate) -> bool {
    samples.iter().all(|sample| {
        let whole = sample.allowed.get(output).cells().cloned().collect_vec();
        let found = match candidate {
            Candidate::Created(output) => sample.chosen.get(output),
            Candidate::Later(output) => sample.later.get(output),
        };
        starts_with(found, &cut(&whole, piece))
    })
}

/// Whether `part` starts with all of `whole`, or with one of its halves.
pub(super) fn is_piece_of(part: &Datum, whole: &Datum) -> bool {
    let whole = whole.cells().cloned().collect_vec();
    [Piece::Whole, Piece::Low, Piece::High]
        .into_iter()
        .any(|piece| starts_with(part, &cut(&whole, piece)))
}

fn starts_with(found: &Datum, wanted: &[Cell]) -> bool {
    let fits = |(wanted, found): (&Cell, &Cell)| {
        found.width() >= wanted.width() && wanted.allows(&found.field(0, wanted.width()))
    };
    found.cells().count() >= wanted.len() && wanted.iter().zip(found.cells()).all(fits)
}

fn cut(lanes: &[Cell], piece: Piece) -> Vec<Cell> {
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
        !Question { dags: [&old, &new], ..inquiry.question }.is_wrong_on(inquiry.witness)
    })
}
