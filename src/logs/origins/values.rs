//! Anchors by value: a new node continues an old one if it always has its value, or a part of it.

use std::cmp::Reverse;

use itertools::Itertools;

use super::calls::library_calls;
use super::change::{Change, is_packing};
use super::samples::{Match, Samples};
use super::{computes, is_lane};
use crate::dag::{Node, NodeIndex, NodeTable};
use crate::eval::{Consulted, Evaluator, Terms};
use crate::ir::{Opcode, ValueType};
use crate::read::Dump;

/// Finds the anchors in the dump at `stage`.
pub(super) fn anchor<'a>(
    change: &Change<'a>,
    dumps: &'a [Dump],
    stage: usize,
    evaluator: &Evaluator<'_>,
) -> Change<'a> {
    let block = dumps.iter().map(Dump::dag).collect_vec();
    let target = evaluator.target;
    if !Samples::fit(&block[stage - 1..=stage]) {
        return change.clone().anchor(Change::same_operation);
    }
    // A log does not name the byte order, and the wrong one scrambles each value that is split.
    let machines = target
        .others(Consulted { endian: true, ..Consulted::default() })
        .chain([target.likeliest()]);
    let tries = machines.filter_map(|machine| {
        let terms = Terms::default();
        let samples = Samples::new(
            evaluator.lowering(&terms, machine, &block),
            [block[stage - 1], block[stage]],
            &change.anchors,
        )?;
        Some(anchor_with(change, samples))
    });
    let count =
        |tried: &Change<'_>| tried.before.indices().filter(|old| tried.is_anchored[*old]).count();
    tries.max_by_key(count).unwrap_or_else(|| change.clone())
}

/// A library call with no meaning is given the value of the first old node that has no anchor yet.
fn anchor_with<'a>(change: &Change<'a>, mut samples: Samples<'_>) -> Change<'a> {
    let gone =
        change.before.nodes().filter(|old| change.is_gone[old.index] && !is_packing(old.name()));
    let gone = gone.sorted_by_key(|old| change.rank[old.index]).collect_vec();
    let mut calls = library_calls(&change.new).into_iter();
    loop {
        let matches = samples.matches(&gone, &change.new);
        let anchored = change.clone().anchor(|change, node| continued(change, node, &matches));
        let Some(ready) = calls.next() else { return anchored };
        let is_open = |old: &&Node<'_>| {
            let has_inputs = change.old_sources[old.index].kept != 0;
            has_inputs
                && computes(**old)
                && old.opcode() != Opcode::SELECT
                && !anchored.is_anchored[old.index]
        };
        let unknown = ready
            .into_iter()
            .filter(|call| call.results.iter().all(|node| matches[node.index].is_empty()));
        let owned = unknown.filter_map(|call| {
            let old =
                gone.iter().filter(is_open).find(|old| anchored.could_own(old.index, call.node))?;
            Some((old.index, call.results))
        });
        for (old, results) in owned.into_group_map() {
            samples.pin_parts(results.concat(), old);
        }
    }
}

/// The old node that `node` continues.
fn continued(
    change: &Change<'_>,
    node: Node<'_>,
    matches: &NodeTable<Vec<Match>>,
) -> Option<NodeIndex> {
    let inputs = node.operand_nodes().filter(|input| !change.is_constant(*input));
    let inputs = inputs.map(|input| input.index).dedup().collect_vec();
    let held = |found: &Match| {
        let held = inputs.iter().flat_map(|input| &matches[*input]);
        held.filter(|held| held.old == found.old).map(|held| held.bits).max()
    };
    // To take a part out of a value is no work on that value.
    let is_extracted = |found: &Match| {
        let is_vector = change.before.view(found.old).types()[0].lanes().is_some();
        is_vector && is_lane(node) || inputs.len() == 1 && held(found) > Some(found.bits)
    };
    // A choice such as `umax` can come out the same each time. It is then no copy of its operand.
    let repeats = |found: &Match| {
        let is_operand = inputs.iter().any(|input| change.anchors[*input] == Some(found.old));
        inputs.len() > 1 && is_operand && held(found) == Some(found.bits)
    };
    // The first node to have a comparison's one bit is for that, whatever its other bits are.
    let share = |found: &Match| {
        let is_flag = change.before.view(found.old).types()[0].element() == ValueType::I1;
        if is_flag && held(found).is_none() { u32::MAX } else { found.bits }
    };
    let same_operation = change.same_operation(node);
    let fitting = matches[node.index]
        .iter()
        .filter(|found| change.could_own(found.old, node) && !is_extracted(found));
    // Of several old nodes with one value, the first computed it.
    let best = fitting.min_by_key(|found| {
        (
            same_operation != Some(found.old),
            Reverse(share(found)),
            repeats(found),
            change.rank[found.old],
        )
    });
    best.map(|found| found.old).or(same_operation)
}
