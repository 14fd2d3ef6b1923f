//! The value of every node of a DAG, on one set of inputs.

use std::fmt;

use hashbrown::HashMap;
use itertools::Itertools;

use super::block::{Block, Content, Context, EffectKind, Operand};
use super::datum::{Cell, Datum};
use super::inputs::{Choices, Function, Input, Sample};
use super::term::Cone;
use crate::dag::{Dag, Node, NodeIndex, Output};
use crate::ir::{Dialect, ValueType};
use crate::print::Printer;

/// A DAG that is lowered, with the terms of all its nodes.
pub(crate) struct Whole<'b, 't> {
    block: &'b Block<'t>,
    cone: Cone<'t>,
}

#[derive(Clone, Default)]
pub(crate) struct Values {
    results: HashMap<Output, Datum>,
    /// Each copy to a register, and what it copies.
    pub(super) copies: Vec<(NodeIndex, Datum)>,
    /// The first node that has undefined behaviour, and the branch that is taken.
    pub(crate) trap: Option<NodeIndex>,
    branch: Option<NodeIndex>,
    unknown: Datum,
}

impl<'b, 't> Whole<'b, 't> {
    pub(crate) fn new(context: &Context<'t>, block: &'b Block<'t>) -> Self {
        let operands = block.results.iter().chain(block.writes.iter().map(|write| &write.value));
        let lanes = operands
            .filter_map(Operand::lanes)
            .chain(context.registers.iter().map(|read| &read.lanes[..]))
            .flatten();
        let lanes = lanes.chain(block.branches.iter().map(|branch| &branch.condition));
        let terms = lanes
            .flat_map(|lane| [lane.bits, lane.poison])
            .chain(block.traps.iter().map(|(_, trap)| *trap));
        Self { block, cone: Cone::new(context.terms, terms) }
    }

    /// What depends on a node without a meaning is unknown, unless it `guesses`. Then such a node is an input.
    pub(crate) fn run(
        &self,
        context: &Context<'t>,
        sample: &mut Sample<'t>,
        choices: Choices,
        guesses: bool,
    ) -> Values {
        // An effect without a meaning may have written anything.
        let unknown_effects =
            self.block.effects.iter().filter(|effect| effect.kind == EffectKind::Unknown);
        let last_known = unknown_effects.map(|effect| effect.past.calls).min().unwrap_or(u32::MAX);
        let is_unknown = |function: &Function| match function {
            _ if guesses => false,
            Function::Register { calls, .. } | Function::Memory { calls, .. } => {
                *calls > last_known
            }
            function => matches!(function, Function::Opaque(_)),
        };
        let run = &sample.run(context, &self.cone, choices, &is_unknown);
        let is_open = self.cone.dependents(|term| context.function(term).is_some_and(is_unknown));
        let is_known = |term| !is_open(term) || run.value(term).defined().is_some();
        let datum = |operand: &Operand<'t>| match &operand.content {
            Content::Lanes(lanes)
                if lanes.iter().all(|lane| {
                    is_known(lane.poison) && (is_known(lane.bits) || run.is_set(lane.poison))
                }) =>
            {
                Datum::of_cells(lanes.iter().map(|lane| Cell::of(run, *lane)))
            }
            Content::Lanes(_) | Content::Unsized(_) => Datum::default(),
            Content::Name
                if operand.ty.bits().is_some()
                    && operand.node().is_some_and(|node| !node.edges().is_empty()) =>
            {
                Datum::default()
            }
            _ => Datum::of_cells([]),
        };
        let results = self.block.results.iter().filter_map(|result| {
            result.source.map(|(node, number)| (node.index.output(number), datum(result)))
        });
        let first = self.block.branches.iter().find(|branch| run.may_be_set(branch.condition.bits));
        Values {
            results: results.collect(),
            copies: self
                .block
                .writes
                .iter()
                .map(|write| (write.node.index, datum(&write.value)))
                .collect(),
            trap: self
                .block
                .traps
                .iter()
                .find(|(_, trap)| run.may_be_set(*trap) && is_known(*trap))
                .map(|(node, _)| node.index),
            branch: first
                .filter(|branch| {
                    run.is_set(branch.condition.bits) && !run.may_be_set(branch.condition.poison)
                })
                .map(|branch| branch.node.index),
            unknown: Datum::default(),
        }
    }

    /// The inputs that any of these DAGs reads.
    pub(super) fn inputs(
        all: &[Self],
        context: &Context<'t>,
        sample: &mut Sample<'t>,
    ) -> Vec<Input> {
        let cone =
            Cone::new(context.terms, all.iter().flat_map(|whole| whole.cone.terms()).copied());
        let run = sample.run(context, &cone, Choices::Made, &|_| false);
        sample.inputs(context, &cone, &run)
    }
}

impl Values {
    pub(crate) fn get(&self, output: Output) -> &Datum {
        self.results.get(&output).unwrap_or(&self.unknown)
    }

    /// Makes unknown what `other` has otherwise, and says whether there is any such value.
    pub(super) fn keep_common(&mut self, other: &Self) -> bool {
        let results = self.results.iter_mut().map(|(output, own)| (own, other.get(*output)));
        let copies =
            self.copies.iter_mut().zip(&other.copies).map(|((_, own), (_, theirs))| (own, theirs));
        let count = results
            .chain(copies)
            .filter(|(own, theirs)| !own.is_unknown() && *own != *theirs)
            .map(|(own, _)| std::mem::take(own))
            .count();
        self.trap = self.trap.filter(|_| self.trap == other.trap);
        self.branch = self.branch.filter(|_| self.branch == other.branch);
        count > 0
    }

    /// What follows a node's line: its values, if it has any.
    pub(super) fn annotate(&self, node: Node<'_>, out: &mut dyn fmt::Write) -> fmt::Result {
        let results = (0..)
            .zip(node.types())
            .filter(|(_, ty)| ![ValueType::CHAIN, ValueType::GLUE].contains(ty));
        let values = results.filter_map(|(result, _)| self.results.get(&node.index.output(result)));
        let shown = values.filter(|datum| datum.is_unknown() || datum.cells().next().is_some());
        let trap = (self.trap == Some(node.index)).then(|| "undefined behaviour".to_owned());
        let taken = (self.branch == Some(node.index)).then(|| "taken".to_owned());
        match shown.map(Datum::to_string).chain(trap).chain(taken).join(" | ") {
            text if text.is_empty() => Ok(()),
            text => write!(out, "   ; {text}"),
        }
    }

    /// `dag`, which is the one that was run, with its values.
    pub(super) fn display<'a>(&'a self, dag: &'a Dag) -> Printer<'a> {
        dag.display()
            .dialect(Dialect::Llvm22)
            .ids(dag.message_ids())
            .annotate(|node, out| self.annotate(node, out))
    }
}
