//! Registers, calls and branches.

use super::arithmetic::lane;
use super::integer::{condition, truth};
use crate::combine::Endian;
use crate::eval::bits::Sign::{Signed, Unsigned};
use crate::eval::datum::{Datum, Repr};
use crate::eval::format::Format;
use crate::eval::lane::Lane;
use crate::eval::machine::Family;
use crate::eval::operation::Operation;
use crate::eval::outcome::{RegisterWrite, Successor};
use crate::ir::{Opcode as O, Payload};

/// The block before has checked the index into a jump table. A larger one is taken to break that.
const MOST_TABLE_ENTRIES: u64 = 256;
/// What entry 0 of a jump table holds. It is no address of an object, and fits a signed 32 bits.
const FIRST_TABLE_ENTRY: u64 = 0x5eed_0000;

pub(super) fn evaluate(operation: &mut Operation<'_>, opcode: O) -> Option<Datum> {
    match opcode {
        O::COPY_FROM_REG => copy_from_register(operation),
        O::COPY_TO_REG => {
            let (register, value) = (operation.operand_node(1)?, operation.any_operand(2)?.clone());
            let Payload::Register(name) = register.payload()? else { return None };
            let calls = if name.virtual_number().is_some() { 0 } else { operation.order.calls };
            if operation.instruction.is_effect {
                operation.outcome.registers.push(RegisterWrite {
                    register: register.index,
                    calls,
                    value,
                });
            }
            operation.done()
        }
        O::BR => operation.branch(Some(&true.into()), 1),
        O::BRCOND => {
            let holds = match operation.scalar(1) {
                Some(boolean) => Some(truth(boolean)?),
                None => None,
            };
            operation.branch(holds.as_ref(), 2)
        }
        O::BR_CC => {
            let holds = condition(operation, [2, 3], operation.cond_code(1)?)?;
            operation.branch(holds.as_scalar(), 4)
        }
        O::BR_JT | O::BRIND => {
            let successor = indirect_successor(operation, opcode).unwrap_or(Successor::Unknown);
            operation.go_to(successor);
            operation.done()
        }
        // It passes on the glue of its call.
        O::CALLSEQ_END => operation
            .all_operands()
            .last()
            .filter(|_| operation.node().glued_operand().is_some())
            .cloned()
            .or(operation.done()),
        _ => operation.done(),
    }
}

fn copy_from_register(operation: &mut Operation<'_>) -> Option<Datum> {
    let (shape, payload) = (operation.shape()?, operation.operand_node(1)?.payload()?);
    let Payload::Register(register) = payload else { return None };
    // The glue of a library call has its result, of which each copy takes the low bits.
    if let Some(glue) = operation.any_operand(2).filter(|glue| !matches!(glue.0, Repr::Order(_))) {
        let result = glue.as_scalar()?;
        operation.also(result.shr(shape.bits(), Unsigned).into());
        return shape.recast(&[result.any_resize(shape.bits())], Endian::Little);
    }
    let copy = operation.operand_node(0).filter(|before| before.opcode() == O::COPY_TO_REG);
    if let Some(copy) =
        copy.filter(|copy| copy.operand_node(1).and_then(|name| name.payload()) == Some(payload))
    {
        return Some(
            operation.values[operation.program.slot(copy.edges().get(2)?.target()).0 as usize]
                .clone(),
        );
    }
    let (family, order) = (operation.mode.machine.family, operation.order);
    let calls = match (register.physical_name(), family) {
        (Some("xzr" | "wzr"), _) | (Some("x0"), Some(Family::RiscV)) => {
            return Some(shape.filled(Lane::new(shape.width, 0)));
        }
        (Some(_), _) if order.follows_unknown => return None,
        (Some(_), _) => order.calls,
        (None, _) => 0,
    };
    // An earlier copy in the block may have set it.
    let is_set = |write: &RegisterWrite| {
        write.calls == calls
            && operation.program.dag.view(write.register).payload() == Some(payload)
    };
    if operation.operand_node(0)?.opcode() != O::ENTRY_TOKEN
        && operation.outcome.registers.iter().any(is_set)
    {
        operation.guess()?;
    }
    operation.read_register(payload, calls, shape, Format::of(operation.ty()?))
}

/// What a jump table holds at `index`, whether its entries are addresses or distances from it.
pub(in crate::eval) fn jump_table_entry(
    operation: &mut Operation<'_>,
    index: u64,
    width: u32,
) -> Lane {
    if index >= MOST_TABLE_ENTRIES {
        operation.trap();
    }
    Lane::new(width, FIRST_TABLE_ENTRY.wrapping_add(index))
}

fn indirect_successor(operation: &mut Operation<'_>, opcode: O) -> Option<Successor> {
    let operand = operation.scalar(if opcode == O::BR_JT { 2 } else { 1 })?;
    if operand.defined().is_none() {
        operation.trap();
    }
    let number = operand.bits().clamped();
    let address = if opcode == O::BR_JT {
        jump_table_entry(operation, number, 64).bits().clamped()
    } else {
        number
    };
    let mut bases =
        operation.program.objects.jump_tables.iter().map(|table| table.start).chain([0]);
    let entry = bases.find_map(|base| {
        Some(address.wrapping_sub(base + FIRST_TABLE_ENTRY))
            .filter(|index| *index < MOST_TABLE_ENTRIES)
    });
    Some(entry.map_or(Successor::Address(address), Successor::TableEntry))
}

/// A call is a target's node with a register mask. One that only computes a value is a library's, and
/// its glue carries that value.
pub(in crate::eval) fn call(operation: &mut Operation<'_>) -> Option<Datum> {
    operation.node().operand_nodes().find(|operand| operand.opcode() == O::REGISTER_MASK)?;
    if operation.instruction.is_effect {
        return operation.call();
    }
    let Payload::External(callee) = operation.operand_node(1)?.payload()? else { return None };
    let (name, size) = callee
        .name()
        .strip_prefix("__")?
        .strip_suffix("i3")
        .and_then(|name| name.split_at_checked(name.len().checked_sub(1)?))?;
    let opcode = match name {
        "mul" => O::MUL,
        "div" => O::SDIV,
        "udiv" => O::UDIV,
        "mod" => O::SREM,
        "umod" => O::UREM,
        _ => return None,
    };
    let width = match size {
        "s" => 32,
        "d" => 64,
        "t" => 128,
        _ => return None,
    };
    let arguments = operation.arguments().map(Datum::as_scalar).collect::<Option<Vec<_>>>()?;
    let [a, b] = match arguments[..] {
        [a, b] => [a.clone(), b.clone()],
        [a, a_high, b, b_high] if operation.endian() == Endian::Little => {
            [a.below(a_high), b.below(b_high)]
        }
        _ => return None,
    };
    (a.width() == width && b.width() == width).then_some(())?;
    if opcode != O::MUL && b.defined().is_none_or(|divisor| a.bits().div(divisor, Signed).is_none())
    {
        operation.trap();
    }
    lane(opcode, &[&a, &b]).map(Datum::from)
}
