//! The opcodes that change an integer's width, compare, choose, or have several results.

use super::arithmetic::{
    Overflow, add_with_carry, arithmetic, compare, lane, overflows, sign_of, wide_product,
};
use super::float::compare_floats;
use crate::eval::bits::Bits;
use crate::eval::bits::Sign::{self, Signed, Unsigned};
use crate::eval::datum::{Datum, Shape};
use crate::eval::format::Format;
use crate::eval::lane::Lane;
use crate::eval::operation::Operation;
use crate::eval::program::asserted;
use crate::ir::{CondCode, Flags, Opcode as O, ValueType};

pub(super) fn evaluate(operation: &mut Operation<'_>, opcode: O) -> Option<Datum> {
    match opcode {
        O::CARRY_FALSE => return Some(Lane::from(false).into()),
        O::MERGE_VALUES => return merge_values(operation),
        _ => {}
    }
    let (shape, sign) = (operation.shape()?, sign_of(opcode));
    let width = shape.width;
    match opcode {
        O::UNDEF => Some(shape.filled(Lane::undefined(width))),
        O::POISON => Some(shape.filled(Lane::poison(width))),
        O::FREEZE => operation.map([0], |[a]| {
            Some(if operation.tracks_undefined() { a.frozen() } else { a.bits().clone().into() })
        }),
        O::ARITH_FENCE => operation.operand(0).cloned(),

        O::ANY_EXTEND => operation.map([0], |[a]| Some(a.any_resize(width))),
        O::SIGN_EXTEND | O::ZERO_EXTEND => operation.map([0], |[a]| {
            let extended = a.resize(width, sign);
            Some(if operation.has(Flags::NNEG) {
                extended.poison_where(&a.top_bit())
            } else {
                extended
            })
        }),
        O::TRUNCATE => operation.map([0], |[a]| {
            let promises = [(Flags::NUW, Unsigned), (Flags::NSW, Signed)]
                .into_iter()
                .filter(|(flag, _)| operation.has(*flag));
            Some(promises.fold(a.resize(width, Unsigned), |low, (_, sign)| {
                low.poison_where(&overflows(a, width, sign))
            }))
        }),
        O::TRUNCATE_SSAT_S => operation.map([0], |[a]| Some(saturate(a, Signed, width, Signed))),
        O::TRUNCATE_SSAT_U => operation.map([0], |[a]| Some(saturate(a, Signed, width, Unsigned))),
        O::TRUNCATE_USAT_U => {
            operation.map([0], |[a]| Some(saturate(a, Unsigned, width, Unsigned)))
        }
        O::SIGN_EXTEND_INREG => operation.map([0], |[a]| asserted(operation.node(), a)),
        O::ASSERT_SEXT | O::ASSERT_ZEXT | O::ASSERT_ALIGN => {
            let fitted = operation.map([0], |[a]| asserted(operation.node(), a))?;
            if !operation
                .lanes(0)?
                .iter()
                .zip(fitted.as_lanes()?)
                .all(|(a, fitted)| fitted.allows(a))
            {
                operation.trap();
            }
            operation.operand(0).cloned()
        }
        O::BUILD_PAIR => operation.map([0, 1], |[low, high]| Some(low.below(high))),
        O::EXTRACT_ELEMENT => Some(
            operation
                .scalar(0)?
                .field(operation.number(1).filter(|half| *half < 2)? * width, width)
                .into(),
        ),

        O::SETCC => {
            let holds = condition(operation, [0, 1], operation.cond_code(2)?)?;
            operation.booleans(holds, operation.ty()?)
        }
        O::SETCCCARRY => {
            let (a, b, borrow) =
                (operation.scalar(0)?, operation.scalar(1)?, truth(operation.scalar(2)?)?);
            let Overflow { sum, unsigned, signed } = add_with_carry(a, &b.not(), &borrow.not());
            let holds = match operation.cond_code(3)? {
                CondCode::Ult => unsigned.not(),
                CondCode::Uge => unsigned,
                CondCode::Lt => sum.top_bit().xor(&signed),
                CondCode::Ge => sum.top_bit().xor(&signed).not(),
                _ => return None,
            };
            operation.booleans(holds.into(), operation.ty()?)
        }
        O::SCMP | O::UCMP => operation.map([0, 1], |[a, b]| {
            Some(
                b.less(a, sign)
                    .resize(width, Unsigned)
                    .sub(&a.less(b, sign).resize(width, Unsigned)),
            )
        }),
        O::SELECT | O::VSELECT => {
            select(operation, &operation.map([0], |[boolean]| truth(boolean))?, [1, 2])
        }
        O::SELECT_CC => {
            let holds = condition(operation, [0, 1], operation.cond_code(4)?)?;
            select(operation, &holds, [2, 3])
        }

        O::SMUL_LOHI | O::UMUL_LOHI => {
            let half = |start| {
                operation.map([0, 1], |[a, b]| Some(wide_product(a, b, sign).field(start, width)))
            };
            let (low, high) = (half(0)?, half(width)?);
            operation.also(high);
            Some(low)
        }
        O::SDIVREM | O::UDIVREM => {
            let operands = [operation.lanes(0)?, operation.lanes(1)?];
            let [divide, remainder] =
                if sign == Signed { [O::SDIV, O::SREM] } else { [O::UDIV, O::UREM] };
            let remainder = arithmetic(operation, remainder, Flags::NONE, &operands)?;
            operation.also(remainder);
            arithmetic(operation, divide, Flags::NONE, &operands)
        }
        O::SHL_PARTS | O::SRL_PARTS | O::SRA_PARTS => {
            let shift = match opcode {
                O::SHL_PARTS => O::SHL,
                O::SRL_PARTS => O::SRL,
                _ => O::SRA,
            };
            let whole = lane(
                shift,
                &[&operation.scalar(0)?.below(operation.scalar(1)?), operation.scalar(2)?],
            )?;
            operation.also(whole.field(width, width).into());
            Some(whole.field(0, width).into())
        }
        O::SMULFIX
        | O::UMULFIX
        | O::SMULFIXSAT
        | O::UMULFIXSAT
        | O::SDIVFIX
        | O::UDIVFIX
        | O::SDIVFIXSAT
        | O::UDIVFIXSAT => fixed_point(operation, opcode, shape),
        _ => with_overflow(operation, opcode),
    }
}

fn merge_values(operation: &mut Operation<'_>) -> Option<Datum> {
    let parts = operation.all_operands().zip(operation.node().types());
    let mut values =
        parts.filter(|(_, ty)| **ty != ValueType::CHAIN).map(|(datum, _)| datum.clone());
    let first = values.next().or_else(|| operation.done());
    values.for_each(|datum| operation.also(datum));
    first
}

/// One bit for each lane of two operands, which are integers or floats.
pub(super) fn condition(
    operation: &mut Operation<'_>,
    positions: [usize; 2],
    code: CondCode,
) -> Option<Datum> {
    let [left, _] = positions;
    let ty = operation.operand_type(left)?.element();
    if ty.is_float() {
        let (format, flags) = (Format::of(ty)?, operation.node().flags());
        return operation.map(positions, |[a, b]| Some(compare_floats(format, code, flags, a, b)));
    }
    operation.map(positions, |[a, b]| {
        let holds = compare(code, a, b)?;
        Some(if operation.has(Flags::SAMESIGN) {
            holds.poison_where(&a.xor(b).top_bit())
        } else {
            holds
        })
    })
}

/// The bit that a boolean stands for. Targets differ on any value but 0, 1 and -1.
pub(super) fn truth(boolean: &Lane) -> Option<Lane> {
    let bit = boolean.field(0, 1);
    let fits = |sign| boolean.allows(&Lane::from(bit.bits().clone()).resize(boolean.width(), sign));
    (boolean.width() == 1 || bit.value().is_none() || fits(Unsigned) || fits(Signed)).then_some(bit)
}

/// `holds` has one bit for each lane, or one for all.
fn select(
    operation: &mut Operation<'_>,
    holds: &Datum,
    [if_set, if_clear]: [usize; 2],
) -> Option<Datum> {
    let holds = holds.as_lanes()?;
    // The other operand may be unknown.
    if let [bit] = holds
        && let Some(bit) = bit.defined()
        && !operation.has(Flags::NSZ)
        && !operation.has(Flags::NNAN)
        && !operation.has(Flags::NINF)
    {
        return operation.operand(if bit.is_zero() { if_clear } else { if_set }).cloned();
    }
    let mut bits = holds.iter().cycle();
    let chosen = operation.map([if_set, if_clear], |[a, b]| Some(bits.next()?.select(a, b)))?;
    Some(super::float::loosen(operation, chosen))
}

/// Brings a number to the nearest that `width` bits hold.
pub(in crate::eval) fn saturate(lane: &Lane, from: Sign, width: u32, to: Sign) -> Lane {
    let wide = lane.width().max(width) + 1;
    let [least, most] = [Bits::min(width, to), Bits::max(width, to)]
        .map(|bound| Lane::from(bound.resize(wide, to)));
    let number = lane.resize(wide, from);
    let clamped = number
        .less(&least, Signed)
        .select(&least, &most.less(&number, Signed).select(&most, &number));
    clamped.resize(width, Unsigned)
}

/// A sum, a difference or a product, and whether it has wrapped. `carry` is one bit.
pub(in crate::eval) fn overflowing(
    opcode: O,
    a: &Lane,
    b: &Lane,
    carry: &Lane,
) -> Option<(Lane, Lane)> {
    let sign = sign_of(opcode);
    (a.width() == b.width()).then_some(())?;
    Some(match opcode {
        O::SMULO | O::UMULO => (a.mul(b), overflows(&wide_product(a, b, sign), a.width(), sign)),
        O::SADDO | O::UADDO | O::SADDO_CARRY | O::UADDO_CARRY | O::ADDC | O::ADDE => {
            let sum = add_with_carry(a, b, carry);
            (sum.sum.clone(), sum.of(sign))
        }
        O::SSUBO | O::USUBO | O::SSUBO_CARRY | O::USUBO_CARRY | O::SUBC | O::SUBE => {
            let Overflow { sum, unsigned, signed } = add_with_carry(a, &b.not(), &carry.not());
            (sum, if sign == Signed { signed } else { unsigned.not() })
        }
        _ => return None,
    })
}

fn with_overflow(operation: &mut Operation<'_>, opcode: O) -> Option<Datum> {
    let mut wrapped = Vec::new();
    let mut each = |a: &Lane, b: &Lane, carry: &Lane| {
        let (result, has_wrapped) = overflowing(opcode, a, b, &truth(carry)?)?;
        wrapped.push(has_wrapped);
        Some(result)
    };
    let result = match operation.count() {
        2 => operation.map([0, 1], |[a, b]| each(a, b, &false.into()))?,
        _ => operation.map([0, 1, 2], |[a, b, carry]| each(a, b, carry))?,
    };
    let wrapped = match *operation.node().types().get(1)? {
        ValueType::GLUE => wrapped.into(),
        ty => operation.booleans(wrapped.into(), ty)?,
    };
    operation.also(wrapped);
    Some(result)
}

/// LLVM leaves open which way these round. Its own expansions round down.
fn fixed_point(
    operation: &mut Operation<'_>,
    opcode: O,
    Shape { width, .. }: Shape,
) -> Option<Datum> {
    let (sign, scale) = (sign_of(opcode), operation.number(2).filter(|scale| *scale <= width)?);
    let saturates = matches!(opcode, O::SMULFIXSAT | O::UMULFIXSAT | O::SDIVFIXSAT | O::UDIVFIXSAT);
    let (mut is_rounded, mut traps) = (false, false);
    let result = operation.map([0, 1], |[a, b]| {
        let [a, b] = [a, b].map(|lane| lane.resize(2 * width + 1, sign));
        let exact = if matches!(opcode, O::SMULFIX | O::UMULFIX | O::SMULFIXSAT | O::UMULFIXSAT) {
            is_rounded |= a.mul(&b).bits().trailing_zeros() < scale;
            a.mul(&b).shr(scale, Signed)
        } else {
            traps |= b.defined().is_none_or(Bits::is_zero);
            let (quotient, rest) =
                (lane(O::SDIV, &[&a.shl(scale), &b])?, lane(O::SREM, &[&a.shl(scale), &b])?);
            is_rounded |= !rest.bits().is_zero();
            let is_above = rest.is_zero().not().and(&a.xor(&b).top_bit());
            quotient.sub(&is_above.resize(quotient.width(), Unsigned))
        };
        traps |=
            !saturates && overflows(&exact, width, sign).defined().is_none_or(|bit| !bit.is_zero());
        Some(if saturates {
            saturate(&exact, Signed, width, sign)
        } else {
            exact.resize(width, sign)
        })
    })?;
    if traps {
        operation.trap();
    }
    if is_rounded {
        operation.guess()?;
    }
    Some(result)
}
