//! Finding the step of instruction selection that is at fault.
//!
//! Selection takes users before their operands, and logs no replacement. A step is suspect if the DAG is
//! right once that step's instruction gets the value that its node had. That also holds for the users of
//! a wrong instruction, so the last such step is at fault.

use hashbrown::HashMap;

use super::sketch::labelled;
use super::{Blame, Inquiry, shows_new_node};
use crate::dag::{Node, Output};
use crate::eval::compare::Question;
use crate::ir::Label;

pub(super) fn blame(inquiry: &Inquiry<'_>) -> Blame {
    let [old, new] = [inquiry.earlier, inquiry.later]
        .map(|dump| labelled(dump.dag()).collect::<HashMap<Label, Node<'_>>>());
    // The results of each step's node, each with the result that has taken its place.
    let pins = |step: usize| -> Option<Vec<[Output; 2]>> {
        let events = inquiry.steps[step];
        let made = events
            .iter()
            .rev()
            .filter(|event| shows_new_node(event))
            .filter_map(|event| new.get(&event.label));
        let (was, is) = (
            old.get(&events[0].label)?,
            new.get(&events[0].label).or(made.into_iter().find(|node| !node.is_leaf()))?,
        );
        let results = (0..)
            .zip(was.types().iter().zip(is.types()))
            .filter(|(_, (was, is))| was.bits().is_some() && is.bits().is_some());
        let pins: Vec<_> = results
            .map(|(result, _)| [was.index.output(result), is.index.output(result)])
            .collect();
        (!pins.is_empty() && (is.is_machine() || is.label() != was.label())).then_some(pins)
    };
    let mends = |step: &usize| {
        pins(*step).is_some_and(|pins| {
            !Question { pins: &pins, ..inquiry.question }.is_wrong_on(inquiry.witness)
        })
    };
    if let Some(step) = (0..inquiry.steps.len()).rev().find(mends) {
        return Blame::Culprit(step);
    }
    // A store or a branch has no value to mend, and is at fault if it is the one that gives a wrong output.
    let is_source = |step: &usize| inquiry.witness.sources.contains(&inquiry.steps[*step][0].label);
    let sources: Vec<usize> = inquiry.steps_that_rewrite().filter(is_source).collect();
    let mend_together = || {
        let all: Vec<_> = (0..inquiry.steps.len()).filter_map(pins).flatten().collect();
        !Question { pins: &all, ..inquiry.question }.is_wrong_on(inquiry.witness)
    };
    match sources[..] {
        [only] if !mend_together() => Blame::Culprit(only),
        _ => Blame::Candidates(inquiry.steps_that_rewrite().collect()),
    }
}
