//! Running a program: giving each node its operands, and deciding what a node without a meaning gives.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::bits::Bits;
use super::datum::{Datum, Order, Repr, Shape};
use super::draw::Random;
use super::inputs::Inputs;
use super::machine::Machine;
use super::operation::Operation;
use super::outcome::{Outcome, Successor};
use super::program::{Instruction, Program, is_order};
use super::{Meaning, meaning, targets};
use crate::dag::Output;
use crate::ir::{Opcode, ValueType};

/// What becomes of undefined bits and poison.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Undefined {
    /// They stay so. That gives all that a DAG may do.
    Tracked,
    /// Each bit is chosen at random, and poison is overlooked. That gives one thing that it may do.
    Chosen,
    /// As `Chosen`, but poison stays.
    ChosenWithPoison,
    /// As `Chosen`, but each bit is zero. Two DAGs then agree even on a division by zero.
    Zero,
}

/// What becomes of a value that the text does not settle.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doubt {
    /// It is guessed, and a node without a meaning gives a hash of its name and operands. Two DAGs that
    /// agree so have done the same with it. A difference proves nothing.
    Guessed,
    Unknown,
    /// As `Unknown`, and so is all that follows a call: the calls of two DAGs do not correspond.
    UnknownAfterCalls,
}

#[derive(Clone, Copy)]
pub(crate) struct Mode<'a> {
    pub(crate) undefined: Undefined,
    pub(crate) doubt: Doubt,
    pub(crate) machine: Machine,
    pub(crate) meaning: Option<&'a Meaning<'a>>,
}

/// The values and the outcome of a program's last run.
pub(crate) struct Run<'a> {
    pub(crate) program: Program<'a>,
    values: Vec<Datum>,
    pub(crate) outcome: Outcome,
    /// The results of the node that is being evaluated, after its first.
    further: Vec<Datum>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(program: Program<'a>) -> Self {
        Self {
            values: program.constants.clone(),
            program,
            outcome: Outcome::default(),
            further: Vec::new(),
        }
    }

    pub(crate) fn value(&self, output: Output) -> &Datum {
        &self.values[self.program.slot(output).0 as usize]
    }

    /// Gives a result its value, for a schedule that leaves its node out.
    pub(crate) fn set(&mut self, output: Output, value: Datum) {
        if self.program.has(self.program.dag.view(output.node)) {
            self.values[self.program.slot(output).0 as usize] = value;
        }
    }

    /// Makes unknown each value that `other`, a run of the same DAG, has otherwise. Returns whether
    /// there was any.
    pub(super) fn keep_common(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        let writes = self.outcome.registers.iter_mut().zip(&other.outcome.registers);
        let registers = writes.map(|(ours, theirs)| (&mut ours.value, &theirs.value));
        for (ours, theirs) in self.values.iter_mut().zip(&other.values).chain(registers) {
            if ours != theirs {
                (*ours, has_changed) = (Datum::default(), true);
            }
        }
        has_changed
    }

    /// `schedule` is one of the program's, and `seed` chooses the undefined bits.
    pub(crate) fn execute(
        &mut self,
        schedule: &[u32],
        mode: &Mode<'_>,
        inputs: &mut Inputs,
        seed: u64,
    ) {
        self.outcome.clear();
        let mut choices = Random::new(seed);
        for instruction in
            schedule.iter().map(|position| &self.program.instructions[*position as usize])
        {
            let operands = self.program.operands_of(instruction);
            let mut operation = Operation {
                program: &self.program,
                instruction,
                operands,
                values: &self.values,
                order: Order::default(),
                mode,
                inputs,
                outcome: &mut self.outcome,
                further: &mut self.further,
            };
            if instruction.is_ordered {
                operation.order = operation.incoming_order();
            }
            let first = evaluate(&mut operation)
                .filter(|first| {
                    mode.undefined != Undefined::Chosen
                        || !is_up_to_the_target(instruction.opcode, first)
                        || operation.guess().is_some()
                })
                .unwrap_or_else(|| without_meaning(&mut operation));
            let order = operation.order;

            let results = &mut self.values[instruction.results.0 as usize..];
            let mut data = [first].into_iter().chain(self.further.drain(..));
            for (slot, ty) in results.iter_mut().zip(instruction.node.types()) {
                *slot = match *ty {
                    ValueType::CHAIN if instruction.is_ordered => order.into(),
                    // Glue can carry a flag, or the result of a library call.
                    ValueType::GLUE => data.next().unwrap_or_else(|| order.into()),
                    _ => data.next().unwrap_or_default(),
                };
                if mode.undefined != Undefined::Tracked {
                    choose(slot, mode.undefined, &mut choices);
                }
            }
        }
    }
}

/// The first result, unless the node has no meaning, or its types do not fit the one that it has.
fn evaluate(operation: &mut Operation<'_>) -> Option<Datum> {
    let Instruction { node, opcode, shape, .. } = *operation.instruction;
    let first = if opcode.is_generic() {
        meaning::evaluate(operation, opcode)?
    } else {
        let own = operation.mode.meaning.and_then(|meaning| meaning(operation));
        own.or_else(|| {
            node.dag.conventions().has_llvm_names.then(|| targets::evaluate(operation))?
        })?
    };
    let fits = |shape: Option<Shape>, datum: &Datum| match (shape, &datum.0) {
        (Some(shape), Repr::Scalar(_) | Repr::Vector(_)) => {
            datum.as_lanes().is_some_and(|lanes| shape.fits(lanes))
        }
        (Some(_), Repr::Order(_)) => false,
        (None, _) | (_, Repr::Unknown) => true,
    };
    let further_types = node.types().iter().filter(|ty| **ty != ValueType::CHAIN).skip(1);
    let all_fit = fits(shape, &first)
        && operation
            .further
            .iter()
            .zip(further_types)
            .all(|(datum, ty)| fits(Shape::of(*ty), datum));
    all_fit.then_some(first)
}

/// A shift or a conversion out of range is poison, and yet back ends rely on what their own instruction
/// gives there. So with poison overlooked, nothing is known of it.
fn is_up_to_the_target(opcode: Opcode, result: &Datum) -> bool {
    use Opcode as O;
    matches!(opcode, O::SHL | O::SRL | O::SRA | O::FP_TO_SINT | O::FP_TO_UINT)
        && result.as_lanes().unwrap_or_default().iter().any(|lane| lane.value().is_none())
}

fn choose(datum: &mut Datum, undefined: Undefined, choices: &mut Random) {
    if datum.as_lanes().is_none() || datum.is_defined() {
        return;
    }
    for lane in datum.lanes_mut() {
        lane.settle(|width| match undefined {
            Undefined::Zero => Bits::zero(width),
            _ => choices.filler(width),
        });
        if undefined != Undefined::ChosenWithPoison {
            lane.overlook_poison();
        }
    }
}

/// The first result of a node that has no meaning on these operands.
#[cold]
fn without_meaning(operation: &mut Operation<'_>) -> Datum {
    let node = operation.node();
    let inherits = operation.all_operands().any(Datum::is_unknown);
    if !inherits {
        operation.outcome.blockers.push(node.index);
    }
    let mut guess = (operation.mode.doubt == Doubt::Guessed && !inherits)
        .then(|| Random::new(operation_hash(operation) ^ operation.inputs.seed));

    let only_reads =
        node.memory().is_some_and(|access| !access.is_store() && access.ordering().is_none());
    let is_effect =
        node.types().contains(&ValueType::CHAIN) && !only_reads || node.types().is_empty();
    if let Some(block) =
        node.operand_nodes().position(|operand| operand.opcode() == Opcode::BASIC_BLOCK)
    {
        match guess.as_mut().map(|guess| guess.below(2) == 0) {
            Some(is_taken) => _ = operation.branch(Some(&is_taken.into()), block),
            None => operation.go_to(Successor::Unknown),
        }
    } else if is_effect && node.opcode() != Opcode::COPY_FROM_REG {
        operation.unknown_effect();
    }

    operation.further.clear();
    let mut results = node.types().iter().filter(|ty| **ty != ValueType::CHAIN).map(|ty| {
        let guessed = |guess: &mut Random| {
            let shape = Shape::of(*ty).or(is_order(*ty).then_some(Shape::scalar(GLUE_BITS)))?;
            Datum::from_fn(shape.lanes, |_| Some(guess.bits(shape.width).into()))
        };
        match *ty {
            ValueType::GLUE if is_effect && operation.instruction.is_effect => {
                operation.order.into()
            }
            _ => guess.as_mut().and_then(guessed).unwrap_or_default(),
        }
    });
    let first = results.next().unwrap_or_default();
    let further: Vec<Datum> = results.collect();
    operation.further.extend(further);
    first
}

/// Glue can carry the result of a library call, which is at most two `f128`s.
const GLUE_BITS: u32 = 256;

/// Equal for nodes with the same name, types, details and values of operands.
fn operation_hash(operation: &Operation<'_>) -> u64 {
    let (node, mut hasher) = (operation.node(), FixedState::default().build_hasher());
    (node.name(), node.types(), node.payload().map(|payload| payload.fingerprint()))
        .hash(&mut hasher);
    if !node.is_shown() {
        node.label().hash(&mut hasher);
    }
    for (position, datum) in operation.all_operands().chain(operation.arguments()).enumerate() {
        match (node.operand_node(position), &datum.0) {
            (Some(leaf), _) if matches!(leaf.opcode(), Opcode::UNDEF | Opcode::POISON) => {}
            (Some(operand), Repr::Order(_)) => {
                operand.payload().filter(|_| operand.is_leaf()).hash(&mut hasher)
            }
            _ => datum.hash(&mut hasher),
        }
    }
    hasher.finish()
}
