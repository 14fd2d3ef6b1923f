//! x86's scalar nodes.

use rustc_apfloat::Round;

use super::{lane_masks, pack_flags};
use crate::eval::bits::Bits;
use crate::eval::bits::Sign::{Signed, Unsigned};
use crate::eval::datum::Datum;
use crate::eval::format::Format;
use crate::eval::lane::Lane;
use crate::eval::meaning::{
    self, Overflow, add_with_carry, compare_floats, float_to_int, lane, overflowing, wide_product,
};
use crate::eval::operation::Operation;
use crate::ir::{CondCode, Flags, Opcode as O};

// The places of the flags in EFLAGS.
const CARRY: u32 = 0;
const PARITY: u32 = 2;
const ZERO: u32 = 6;
const SIGN: u32 = 7;
const OVERFLOW: u32 = 11;

pub(super) fn evaluate(operation: &mut Operation<'_>, name: &str) -> Option<Datum> {
    let (a, b) = (operation.scalar(0), operation.scalar(1));
    let width = operation.shape().map_or(0, |shape| shape.width);
    let result = match name {
        "Wrapper" | "WrapperRIP" => a?.clone(),
        "MUL_IMM" => lane(O::MUL, &[a?, b?])?,
        "CMP" => return Some(subtract(a?, b?, &false.into()).1),
        "ADD" | "ADC" | "SUB" | "SBB" => {
            let carry = if operation.count() > 2 {
                operation.scalar(2)?.field(CARRY, 1)
            } else {
                false.into()
            };
            let (result, flags) =
                if name.starts_with('A') { add(a?, b?, &carry) } else { subtract(a?, b?, &carry) };
            operation.also(flags);
            result
        }
        "AND" | "OR" | "XOR" => {
            let result = lane(O::generic(&name.to_lowercase())?, &[a?, b?])?;
            operation.also(result_flags(&result, false.into(), false.into()));
            result
        }
        "SMUL" | "UMUL" => {
            let (low, wraps) = overflowing(
                if name == "SMUL" { O::SMULO } else { O::UMULO },
                a?,
                b?,
                &false.into(),
            )?;
            if operation.node().types().len() > 2 {
                operation.also(wide_product(a?, b?, Unsigned).field(width, width).into());
            }
            operation.also(only_flags([(wraps.clone(), CARRY), (wraps, OVERFLOW)]));
            low
        }
        "BT" => {
            let number = b?.field(0, a?.width().ilog2().max(1));
            return Some(only_flags([(lane(O::SRL, &[a?, &number])?.field(0, 1), CARRY)]));
        }
        // Since LLVM 20, the first operand is the result for a zero.
        "BSF" | "BSR" => {
            let source = operation.scalar(operation.count().checked_sub(1)?)?;
            let for_zero = if operation.count() > 1 { a?.clone() } else { Lane::undefined(width) };
            let found = match name {
                "BSF" => lane(O::CTTZ, &[source])?,
                _ => Lane::new(width, u64::from(width).checked_sub(1)?)
                    .sub(&lane(O::CTLZ, &[source])?),
            };
            operation.also(only_flags([(source.is_zero(), ZERO)]));
            source.is_zero().select(&for_zero, &found)
        }
        // These 16-bit shifts count to 31, and are undefined past 16.
        "FSHL" | "FSHR" => {
            let amount = operation.scalar(2)?.field(0, 5);
            let shifted = lane(if name == "FSHL" { O::FSHL } else { O::FSHR }, &[a?, b?, &amount])?;
            amount.top_bit().select(&Lane::undefined(width), &shifted)
        }
        "BZHI" => a?.and(&low_mask(&b?.field(0, 8), width)),
        "BEXTR" | "BEXTRI" => {
            let moved = Lane::compute(width, [&b?.field(0, 8)], |[start]| {
                a.map_or(Lane::undefined(width), |a| a.shr(start.clamped() as u32, Unsigned))
            });
            a.and(Some(moved.and(&low_mask(&b?.field(8, 8), width))))?
        }

        "SETCC" => condition(operation, 0)?.resize(width, Unsigned),
        "SETCC_CARRY" => condition(operation, 0)?.resize(width, Signed),
        "CMOV" => {
            let holds = condition(operation, 2)?;
            return operation
                .map([1, 0], |[if_set, if_clear]| Some(holds.select(if_set, if_clear)));
        }
        "BRCOND" => return operation.branch(Some(&condition(operation, 2)?), 1),
        _ => return float(operation, name),
    };
    Some(result.into())
}

fn low_mask(count: &Lane, width: u32) -> Lane {
    Lane::compute(width, [count], |[count]| {
        Bits::ones(width).shl(count.clamped() as u32).not().into()
    })
}

fn add(a: &Lane, b: &Lane, carry: &Lane) -> (Lane, Datum) {
    let Overflow { sum, unsigned, signed } = add_with_carry(a, b, carry);
    (sum.clone(), result_flags(&sum, unsigned, signed))
}

fn subtract(a: &Lane, b: &Lane, borrow: &Lane) -> (Lane, Datum) {
    let Overflow { sum, unsigned, signed } = add_with_carry(a, &b.not(), &borrow.not());
    (sum.clone(), result_flags(&sum, unsigned.not(), signed))
}

fn result_flags(result: &Lane, carry: Lane, overflow: Lane) -> Datum {
    let is_even =
        Lane::compute(1, [&result.field(0, 8)], |[byte]| (byte.count_ones() % 2 == 0).into());
    pack_flags([
        (carry, CARRY),
        (is_even, PARITY),
        (result.is_zero(), ZERO),
        (result.top_bit(), SIGN),
        (overflow, OVERFLOW),
    ])
}

/// The other flags are undefined.
fn only_flags<const N: usize>(flags: [(Lane, u32); N]) -> Datum {
    let others = flags.iter().fold(u64::MAX, |others, (_, place)| others & !(1 << place));
    let mut packed = pack_flags(flags);
    packed
        .lanes_mut()
        .iter_mut()
        .for_each(|lane| *lane = lane.clone().blur(&Bits::new(32, others)));
    packed
}

/// The flags of a comparison that clears all others.
pub(super) fn test_flags(zero: Lane, parity: Lane, carry: Lane) -> Datum {
    pack_flags([(zero, ZERO), (parity, PARITY), (carry, CARRY)])
}

/// Whether the condition at `position` holds of the flags after it. Each odd one negates the one before.
fn condition(operation: &Operation<'_>, position: usize) -> Option<Lane> {
    let (code, flags) = (operation.number(position)?, operation.scalar(position + 1)?);
    let flag = |place| flags.field(place, 1);
    let holds = match code / 2 {
        0 => flag(OVERFLOW),
        1 => flag(CARRY),
        2 => flag(ZERO),
        3 => flag(CARRY).or(&flag(ZERO)),
        4 => flag(SIGN),
        5 => flag(PARITY),
        6 => flag(SIGN).xor(&flag(OVERFLOW)),
        7 => flag(SIGN).xor(&flag(OVERFLOW)).or(&flag(ZERO)),
        _ => return None,
    };
    Some(if code % 2 == 1 { holds.not() } else { holds })
}

/// The nodes on floats, of which most take vectors too.
fn float(operation: &mut Operation<'_>, name: &str) -> Option<Datum> {
    use CondCode as C;
    let (format, shape) = (operation.operand_type(0).and_then(Format::of), operation.shape()?);
    let holds = |code, a: &Lane, b: &Lane| Some(compare_floats(format?, code, Flags::NONE, a, b));
    match name {
        "FAND" => meaning::evaluate(operation, O::AND),
        "FOR" => meaning::evaluate(operation, O::OR),
        "FXOR" => meaning::evaluate(operation, O::XOR),
        "FANDN" | "ANDNP" => operation.map([0, 1], |[a, b]| Some(a.not().and(b))),
        "FMIN" => operation.map([0, 1], |[a, b]| Some(holds(C::Olt, a, b)?.select(a, b))),
        "FMAX" => operation.map([0, 1], |[a, b]| Some(holds(C::Ogt, a, b)?.select(a, b))),
        "FCMP" | "COMI" | "UCOMI" => {
            let (a, b) = (operation.lanes(0)?.first()?, operation.lanes(1)?.first()?);
            Some(test_flags(holds(C::Ueq, a, b)?, holds(C::Unordered, a, b)?, holds(C::Ult, a, b)?))
        }
        "FSETCC" | "CMPP" => {
            // Bit 4 of the predicate only says whether a quiet NaN signals.
            #[rustfmt::skip]
            const PREDICATES: [CondCode; 16] = [
                C::Oeq, C::Olt, C::Ole, C::Unordered, C::Une, C::Uge, C::Ugt, C::Ordered,
                C::Ueq, C::Ult, C::Ule, C::False, C::One, C::Oge, C::Ogt, C::True,
            ];
            let code = PREDICATES[operation.number(2)? as usize % PREDICATES.len()];
            lane_masks(operation, [0, 1], |[a, b]| holds(code, a, b))
        }
        // What does not fit gives the most negative number, and lanes that have no source are zero.
        "CVTTP2SI" | "CVTTS2SI" => Datum::from_fn(shape.lanes, |number| {
            let Some(source) = operation.lanes(0)?.get(number) else {
                return Some(Lane::new(shape.width, 0));
            };
            let (wide, is_nan) = float_to_int(format?, source, Round::TowardZero, shape.width);
            let narrow = wide.resize(shape.width, Signed);
            let fits = narrow.resize(wide.width(), Signed).equals(&wide).and(&is_nan.not());
            Some(fits.select(&narrow, &Bits::min(shape.width, Signed).into()))
        }),
        "CVTSI2P" => Datum::from_fn(shape.lanes, |number| {
            let Some(source) = operation.lanes(0)?.get(number) else {
                return Some(Lane::new(shape.width, 0));
            };
            Some(meaning::int_to_float(source, Signed, Format::of(operation.ty()?)?))
        }),
        _ => None,
    }
}
