//! One node as its meaning sees it: its operands' values, and what it can do.

use std::fmt;

use super::bits::Sign;
use super::datum::{Datum, Order, Repr, Shape};
use super::format::Format;
use super::inputs::{Inputs, Request};
use super::lane::Lane;
use super::meaning;
use super::outcome::{Effect, Outcome, Successor};
use super::program::{Instruction, Program, Slot};
use super::run::{Doubt, Mode, Undefined};
use crate::combine::Endian;
use crate::dag::Node;
use crate::ir::{CondCode, Flags, Opcode, Payload, Register, ValueType};

/// A node that is being evaluated, for the [meaning](crate::Evaluator::meaning) of your own opcodes.
///
/// Each method gives `None` where a value is unknown, which a meaning passes on with `?`.
pub struct Operation<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) instruction: &'a Instruction<'a>,
    pub(super) operands: &'a [Slot],
    pub(super) values: &'a [Datum],
    /// What has happened before the node, and then with it.
    pub(super) order: Order,
    pub(super) mode: &'a Mode<'a>,
    pub(super) inputs: &'a mut Inputs,
    pub(super) outcome: &'a mut Outcome,
    pub(super) further: &'a mut Vec<Datum>,
}

impl<'a> Operation<'a> {
    /// The node.
    pub fn node(&self) -> Node<'a> {
        self.instruction.node
    }

    /// The value of the operand at `position`.
    pub fn operand(&self, position: usize) -> Option<&'a Datum> {
        self.any_operand(position).filter(|datum| !datum.is_unknown())
    }

    /// What a generic integer opcode gives, lane by lane, if its result has the type of its first
    /// operand: `add`, `sra`, `udiv`, `ctpop`, `fshl` and their kin. Undefined bits and poison pass
    /// through as in a generic node.
    pub fn apply(&mut self, opcode: Opcode, operands: &[&Datum]) -> Option<Datum> {
        let operands = operands.iter().map(|datum| datum.as_lanes()).collect::<Option<Vec<_>>>()?;
        meaning::arithmetic(self, opcode, Flags::NONE, &operands)
    }

    /// An input of so many `bits`. It is the same wherever it is asked for under this name, which
    /// [`Evaluator::set`](crate::Evaluator::set) takes too.
    pub fn input(&mut self, name: &str, bits: u32) -> Option<Datum> {
        let shape = Shape::of(ValueType::int(bits.max(1)))?;
        self.read_register(&Payload::Register(Register::named(name)), 0, shape, None)
    }

    /// The integer of so many `bits` that memory holds at `address`.
    pub fn load(&mut self, address: &Datum, bits: u32) -> Option<Datum> {
        meaning::read(self, address.as_scalar()?, ValueType::int(bits.max(1)))
    }

    /// Puts a value in memory. It returns what a node without a value gives.
    pub fn store(&mut self, address: &Datum, value: &Datum) -> Option<Datum> {
        let lanes = value.as_lanes()?;
        meaning::write(
            self,
            address.as_scalar(),
            Shape { lanes: lanes.len(), width: lanes.first()?.width() },
            Some(lanes),
        );
        self.done()
    }

    /// Gives the node's next result after the first, chains aside.
    pub fn also(&mut self, result: Datum) {
        self.further.push(result);
    }

    pub(super) fn any_operand(&self, position: usize) -> Option<&'a Datum> {
        self.operands.get(position).map(|slot| &self.values[slot.0 as usize])
    }

    pub(super) fn all_operands(&self) -> impl Iterator<Item = &'a Datum> + use<'a> {
        let values = self.values;
        self.operands.iter().map(move |slot| &values[slot.0 as usize])
    }

    pub(super) fn count(&self) -> usize {
        self.operands.len()
    }

    pub(super) fn lanes(&self, position: usize) -> Option<&'a [Lane]> {
        self.any_operand(position)?.as_lanes()
    }

    pub(super) fn scalar(&self, position: usize) -> Option<&'a Lane> {
        self.any_operand(position)?.as_scalar()
    }

    /// An operand that is a constant, or is as good as one.
    pub(super) fn number(&self, position: usize) -> Option<u32> {
        self.scalar(position)?.defined()?.clamped().try_into().ok()
    }

    /// The node of an operand. A strict float node has its chain before those of its plain twin.
    pub(super) fn operand_node(&self, position: usize) -> Option<Node<'a>> {
        self.node().operand_node(position + self.node().edges().len() - self.count())
    }

    pub(super) fn operand_type(&self, position: usize) -> Option<ValueType> {
        let edges = self.node().edges();
        self.program.dag.result_type(edges.get(position + edges.len() - self.count())?.target())
    }

    pub(super) fn cond_code(&self, position: usize) -> Option<CondCode> {
        let Payload::CondCode(code) = self.operand_node(position)?.payload()? else { return None };
        Some(*code)
    }

    /// The type of the first result.
    pub(super) fn ty(&self) -> Option<ValueType> {
        self.node().types().first().copied()
    }

    pub(super) fn shape(&self) -> Option<Shape> {
        self.instruction.shape
    }

    pub(super) fn has(&self, flags: Flags) -> bool {
        self.node().flags().contains(flags)
    }

    /// One result for each lane of the operands at `positions`.
    pub(super) fn map<const N: usize>(
        &self,
        positions: [usize; N],
        mut each: impl FnMut([&'a Lane; N]) -> Option<Lane>,
    ) -> Option<Datum> {
        let operands = positions.map(|position| self.lanes(position).unwrap_or_default());
        let count = operands.first()?.len();
        if count == 0 || operands.iter().any(|lanes| lanes.len() != count) {
            return None;
        }
        Datum::from_fn(count, |number| each(operands.map(|lanes| &lanes[number])))
    }

    pub(super) fn endian(&mut self) -> Endian {
        self.outcome.consulted.endian = true;
        self.mode.machine.endian
    }

    /// Widens one-bit lanes to the target's booleans of type `ty`.
    pub(super) fn booleans(&mut self, mut bits: Datum, ty: ValueType) -> Option<Datum> {
        let (booleans, width) = (self.mode.machine.booleans, Shape::of(ty)?.width);
        self.outcome.consulted.booleans |= width > 1;
        let sign: Sign = if ty.lanes().is_some() { booleans.vector } else { booleans.scalar };
        bits.lanes_mut().iter_mut().for_each(|lane| *lane = lane.resize(width, sign));
        Some(bits)
    }

    /// Whether undefined bits are kept, so that a meaning should mark all that may vary.
    pub(super) fn tracks_undefined(&self) -> bool {
        self.mode.undefined == Undefined::Tracked
    }

    /// Says that the text does not settle what follows. It is `None` unless a guess is wanted.
    pub(super) fn guess(&mut self) -> Option<()> {
        (self.mode.doubt == Doubt::Guessed)
            .then(|| self.outcome.blockers.push(self.instruction.node.index))
    }

    /// Says that the node has undefined behaviour.
    pub(super) fn trap(&mut self) {
        if self.instruction.is_live {
            self.outcome.trap.get_or_insert(self.instruction.node.index);
        }
    }

    /// What a node without a value gives.
    pub(super) fn done(&self) -> Option<Datum> {
        Some(self.order.into())
    }

    pub(super) fn incoming_order(&self) -> Order {
        self.all_operands().fold(Order::default(), |all, datum| match datum.0 {
            Repr::Order(Order { calls, follows_unknown }) => Order {
                calls: all.calls.max(calls),
                follows_unknown: all.follows_unknown || follows_unknown,
            },
            _ => all,
        })
    }

    pub(super) fn read_register(
        &mut self,
        register: &Payload,
        calls: u32,
        shape: Shape,
        format: Option<Format>,
    ) -> Option<Datum> {
        let (program, reader) = (self.program, self.node().index);
        self.inputs.register(
            register,
            calls,
            &Request { shape, format, fit: &|bits| program.fit(reader, bits) },
        )
    }

    /// The values that are copied to registers for this node, if it is glued to such copies.
    pub(super) fn arguments(&self) -> impl Iterator<Item = &'a Datum> + use<'a> {
        /// No target has more registers for arguments, and it ends a cycle of glue.
        const MOST_ARGUMENTS: usize = 64;
        let (program, values) = (self.program, self.values);
        let copies =
            std::iter::successors(self.node().glued_operand(), |copy| copy.glued_operand());
        let copies =
            copies.take(MOST_ARGUMENTS).take_while(|copy| copy.opcode() == Opcode::COPY_TO_REG);
        let slots: Vec<Slot> =
            copies.filter_map(|copy| Some(program.slot(copy.edges().get(2)?.target()))).collect();
        slots.into_iter().rev().map(move |slot| &values[slot.0 as usize])
    }

    /// A call that the block is there to make. Memory and registers are new inputs after it.
    pub(super) fn call(&mut self) -> Option<Datum> {
        self.outcome.effects.push(Effect { is_call: true, ..self.as_effect() });
        self.order.calls += 1;
        self.order.follows_unknown |= self.mode.doubt == Doubt::UnknownAfterCalls;
        self.done()
    }

    pub(super) fn unknown_effect(&mut self) {
        if self.instruction.is_effect {
            self.outcome.effects.push(self.as_effect());
        }
        if self.mode.doubt != Doubt::Guessed {
            self.order.follows_unknown = true;
            // Without a chain, nothing says what comes after it.
            self.outcome.is_memory_unknown |= self.node().types().is_empty();
        }
    }

    fn as_effect(&self) -> Effect {
        let is_value = |(position, datum): &(usize, &Datum)| {
            let is_undefined = self
                .operand_node(*position)
                .is_some_and(|leaf| matches!(leaf.opcode(), Opcode::UNDEF | Opcode::POISON));
            !matches!(datum.0, Repr::Order(_)) && !is_undefined
        };
        let operands = self
            .all_operands()
            .enumerate()
            .filter(is_value)
            .map(|(_, datum)| datum.clone())
            .collect();
        Effect { node: self.node().index, is_call: false, calls: self.order.calls, operands }
    }

    /// The first branch that is taken decides.
    pub(super) fn go_to(&mut self, successor: Successor) {
        if self.outcome.successor == Successor::Next && self.instruction.is_live {
            self.outcome.successor = successor;
            self.outcome.branch = (successor != Successor::Unknown).then_some(self.node().index);
        }
    }

    /// Goes to the block at operand `block`, if the one-bit `condition` is set.
    pub(super) fn branch(&mut self, condition: Option<&Lane>, block: usize) -> Option<Datum> {
        let Payload::Block { address, .. } = self.operand_node(block)?.payload()? else {
            return None;
        };
        match condition.map(Lane::defined) {
            _ if self.outcome.successor != Successor::Next => {}
            None => self.go_to(Successor::Unknown),
            Some(None) => self.trap(),
            Some(Some(bit)) if bit.is_zero() => {}
            Some(Some(_)) => self.go_to(Successor::Block(*address)),
        }
        self.done()
    }
}

impl fmt::Debug for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operation").field("node", &self.node()).finish_non_exhaustive()
    }
}
