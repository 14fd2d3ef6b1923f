//! AArch64's scalar nodes.

use super::pack_flags;
use crate::eval::bits::Bits;
use crate::eval::datum::Datum;
use crate::eval::format::Format;
use crate::eval::lane::Lane;
use crate::eval::meaning::{Overflow, add_with_carry, compare_floats, jump_table_entry, lane};
use crate::eval::operation::Operation;
use crate::ir::{CondCode, Flags, Opcode as O};

// The places of the flags, as in the immediate of a conditional comparison.
const NEGATIVE: u32 = 3;
const ZERO: u32 = 2;
const CARRY: u32 = 1;
const OVERFLOW: u32 = 0;

/// `adrp` gives the page of an address.
pub(super) const PAGE_OFFSET: u64 = 0xfff;

pub(super) fn evaluate(operation: &mut Operation<'_>, name: &str) -> Option<Datum> {
    let (a, b) = (operation.scalar(0), operation.scalar(1));
    let width = operation.shape().map_or(0, |shape| shape.width);
    let result = match name {
        "ADR" | "LOADgot" => a?.clone(),
        "ADRP" => a?.and(&Lane::new(width, !PAGE_OFFSET)),
        "ADDlow" => a?.add(&b?.and(&Lane::new(width, PAGE_OFFSET))),
        "JumpTableDest32" => {
            jump_table_entry(operation, b?.defined().map_or(u64::MAX, Bits::clamped), width)
        }
        "EXTR" => lane(O::FSHR, &[a?, b?, operation.scalar(2)?])?,

        "ADDS" | "ADC" | "ADCS" | "SUBS" | "SBC" | "SBCS" => {
            let subtracts = name.starts_with('S');
            let carry = if operation.count() > 2 {
                operation.scalar(2)?.field(CARRY, 1)
            } else {
                subtracts.into()
            };
            let (result, flags) = add(a?, &if subtracts { b?.not() } else { b?.clone() }, &carry);
            operation.also(flags);
            result
        }
        "ANDS" => {
            let result = a?.and(b?);
            operation.also(flags(result.top_bit(), result.is_zero(), false.into(), false.into()));
            result
        }
        "FCMP" => return float_flags(operation),
        "CCMP" | "CCMN" | "FCCMP" => {
            let compared = match name {
                "CCMP" => add(a?, &b?.not(), &true.into()).1,
                "CCMN" => add(a?, b?, &false.into()).1,
                _ => float_flags(operation)?,
            };
            condition(operation, 3)?
                .select(compared.as_scalar()?, &Lane::new(32, operation.number(2)?.into()))
        }
        "CSEL" | "CSINC" | "CSINV" | "CSNEG" => {
            let holds = condition(operation, 2)?;
            return operation.map([0, 1], |[a, b]| {
                Some(holds.select(
                    a,
                    &match name {
                        "CSINC" => b.add(&Lane::new(width, 1)),
                        "CSINV" => b.not(),
                        "CSNEG" => Lane::new(width, 0).sub(b),
                        _ => b.clone(),
                    },
                ))
            });
        }

        "BRCOND" => return operation.branch(Some(&condition(operation, 2)?), 1),
        "CBZ" => return operation.branch(Some(&b?.is_zero()), 2),
        "CBNZ" => return operation.branch(Some(&b?.is_zero().not()), 2),
        "TBZ" => return operation.branch(Some(&b?.field(operation.number(2)?, 1).not()), 3),
        "TBNZ" => return operation.branch(Some(&b?.field(operation.number(2)?, 1)), 3),
        _ => return None,
    };
    Some(result.into())
}

fn flags(negative: Lane, zero: Lane, carry: Lane, overflow: Lane) -> Datum {
    pack_flags([(negative, NEGATIVE), (zero, ZERO), (carry, CARRY), (overflow, OVERFLOW)])
}

fn add(a: &Lane, b: &Lane, carry: &Lane) -> (Lane, Datum) {
    let Overflow { sum, unsigned, signed } = add_with_carry(a, b, carry);
    (sum.clone(), flags(sum.top_bit(), sum.is_zero(), unsigned, signed))
}

fn float_flags(operation: &Operation<'_>) -> Option<Datum> {
    let (format, a, b) =
        (Format::of(operation.operand_type(0)?)?, operation.scalar(0)?, operation.scalar(1)?);
    let holds = |code| compare_floats(format, code, Flags::NONE, a, b);
    Some(flags(
        holds(CondCode::Olt),
        holds(CondCode::Oeq),
        holds(CondCode::Uge),
        holds(CondCode::Unordered),
    ))
}

/// Whether the condition at `position` holds of the flags after it. Each odd one negates the one
/// before, but for the last two, which always hold.
fn condition(operation: &Operation<'_>, position: usize) -> Option<Lane> {
    let (code, flags) = (operation.number(position)?, operation.scalar(position + 1)?);
    let flag = |place| flags.field(place, 1);
    let holds = match code / 2 {
        0 => flag(ZERO),
        1 => flag(CARRY),
        2 => flag(NEGATIVE),
        3 => flag(OVERFLOW),
        4 => flag(CARRY).and(&flag(ZERO).not()),
        5 => flag(NEGATIVE).equals(&flag(OVERFLOW)),
        6 => flag(NEGATIVE).equals(&flag(OVERFLOW)).and(&flag(ZERO).not()),
        7 => return Some(true.into()),
        _ => return None,
    };
    Some(if code % 2 == 1 { holds.not() } else { holds })
}
