//! The integer opcodes that work lane by lane, and whose result has the type of their first operand.

use crate::eval::bits::Bits;
use crate::eval::bits::Sign::{self, Signed, Unsigned};
use crate::eval::datum::Datum;
use crate::eval::lane::Lane;
use crate::eval::operation::Operation;
use crate::ir::{CondCode, Flags, Opcode as O};

pub(super) fn of_operands(operation: &mut Operation<'_>, opcode: O) -> Option<Datum> {
    let operands = [0, 1, 2].map(|position| operation.lanes(position).unwrap_or_default());
    arithmetic(operation, opcode, operation.node().flags(), operands.get(..operation.count())?)
}

pub(in crate::eval) fn arithmetic(
    operation: &mut Operation<'_>,
    opcode: O,
    flags: Flags,
    operands: &[&[Lane]],
) -> Option<Datum> {
    let count = operands.first()?.len();
    if count == 0 || operands.iter().any(|lanes| lanes.len() != count) {
        return None;
    }
    Datum::from_fn(count, |number| {
        let result = match operands {
            [a] => lane(opcode, &[&a[number]])?,
            [a, b] if matches!(opcode, O::SDIV | O::UDIV | O::SREM | O::UREM) => {
                let (a, b) = (&a[number], &b[number]);
                let may_overflow = sign_of(opcode) == Signed
                    && b.bits().not().is_zero()
                    && a.allows(&Bits::min(a.width(), Signed).into());
                if b.defined().is_none_or(Bits::is_zero) || may_overflow {
                    operation.trap();
                }
                lane(opcode, &[a, b])?
            }
            [a, b] => lane(opcode, &[&a[number], &b[number]])?,
            [a, b, c] => lane(opcode, &[&a[number], &b[number], &c[number]])?,
            _ => return None,
        };
        match operands {
            [a, b] if !flags.is_empty() => {
                Some(keep_promises(result, opcode, flags, &a[number], &b[number]))
            }
            _ => Some(result),
        }
    })
}

/// A result is poison if a flag of its node does not hold.
fn keep_promises(mut result: Lane, opcode: O, flags: Flags, a: &Lane, b: &Lane) -> Lane {
    for (flag, sign) in [(Flags::NUW, Unsigned), (Flags::NSW, Signed)] {
        let wraps = match opcode {
            _ if !flags.contains(flag) => continue,
            O::ADD | O::PTRADD => add_with_carry(a, b, &false.into()).of(sign),
            O::SUB if sign == Unsigned => a.less(b, sign),
            O::SUB => add_with_carry(a, &b.not(), &true.into()).of(sign),
            O::MUL => overflows(&wide_product(a, b, sign), a.width(), sign),
            O::SHL => result.shr(b.bits().clamped() as u32, sign).equals(a).not(),
            _ => continue,
        };
        result = result.poison_where(&wraps);
    }
    let is_broken = match opcode {
        O::SRL | O::SRA if flags.contains(Flags::EXACT) => {
            result.shl(b.bits().clamped() as u32).equals(a).not()
        }
        O::SDIV | O::UDIV if flags.contains(Flags::EXACT) => result.mul(b).equals(a).not(),
        O::OR if flags.contains(Flags::DISJOINT) => a.and(b).is_zero().not(),
        _ => return result,
    };
    result.poison_where(&is_broken)
}

pub(super) fn sign_of(opcode: O) -> Sign {
    #[rustfmt::skip]
    let is_signed = matches!(
        opcode,
        O::SDIV | O::SREM | O::SDIVREM | O::MULHS | O::SMUL_LOHI | O::SRA | O::SRA_PARTS | O::SMIN | O::SMAX | O::ABDS | O::SCMP
        | O::SADDSAT | O::SSUBSAT | O::SSHLSAT | O::AVGFLOORS | O::AVGCEILS | O::SADDO | O::SSUBO | O::SMULO
        | O::SADDO_CARRY | O::SSUBO_CARRY | O::SMULFIX | O::SMULFIXSAT | O::SDIVFIX | O::SDIVFIXSAT
        | O::SIGN_EXTEND | O::SIGN_EXTEND_VECTOR_INREG | O::SINT_TO_FP | O::FP_TO_SINT | O::FP_TO_SINT_SAT
    );
    if is_signed { Signed } else { Unsigned }
}

/// One lane of the result. A division that has undefined behaviour gives undefined bits.
pub(in crate::eval) fn lane(opcode: O, operands: &[&Lane]) -> Option<Lane> {
    match *operands {
        [a] => unary(opcode, a),
        [a, amount] if matches!(opcode, O::SHL | O::SRL | O::SRA | O::SSHLSAT | O::USHLSAT) => {
            Some(shift(opcode, a, amount))
        }
        [a, amount] if opcode == O::ROTL => lane(O::FSHL, &[a, a, amount]),
        [a, amount] if opcode == O::ROTR => lane(O::FSHR, &[a, a, amount]),
        [a, b] if a.width() == b.width() => binary(opcode, a, b),
        [high, low, amount]
            if matches!(opcode, O::FSHL | O::FSHR) && high.width() == low.width() =>
        {
            let width = high.width();
            // Of the amount for a power of two, only the low bits need be defined.
            let amount = if width.is_power_of_two() {
                amount.field(0, width.ilog2().max(1))
            } else {
                amount.clone()
            };
            Some(Lane::compute(width, [&amount], |[amount]| {
                let amount = u32::try_from(amount.to_big() % width).unwrap_or(0);
                let right = if opcode == O::FSHR { amount } else { width - amount };
                low.shr(right, Unsigned).or(&high.shl(width - right))
            }))
        }
        _ => None,
    }
}

fn unary(opcode: O, a: &Lane) -> Option<Lane> {
    let width = a.width();
    let number = |count: u32| Lane::new(width, count.into());
    // A count of zeros is defined if no undefined bit comes before the first one.
    let zeros = |count: fn(&Bits) -> u32| {
        let is_defined = count(a.bits()) <= count(&a.mask());
        if is_defined { number(count(a.bits())) } else { Lane::undefined(width) }
            .poison_if(a.is_poison())
    };
    Some(match opcode {
        O::ABS => a.top_bit().select(&number(0).sub(a), a),
        O::BSWAP if width.is_multiple_of(16) => a.rearrange(Bits::swap_bytes),
        O::BITREVERSE => a.rearrange(Bits::reverse_bits),
        O::CTPOP => Lane::compute(width, [a], |[a]| number(a.count_ones())),
        O::PARITY => Lane::compute(width, [a], |[a]| number(a.count_ones() % 2)),
        O::CTLS => {
            Lane::compute(width, [a], |[a]| number(a.xor(&a.sar(width)).leading_zeros() - 1))
        }
        O::CTLZ => zeros(Bits::leading_zeros),
        O::CTTZ => zeros(Bits::trailing_zeros),
        O::CTLZ_ZERO_UNDEF => a.is_zero().select(&Lane::poison(width), &zeros(Bits::leading_zeros)),
        O::CTTZ_ZERO_UNDEF => {
            a.is_zero().select(&Lane::poison(width), &zeros(Bits::trailing_zeros))
        }
        _ => return None,
    })
}

fn shift(opcode: O, a: &Lane, amount: &Lane) -> Lane {
    let (width, sign) = (a.width(), sign_of(opcode));
    let Some(distance) =
        amount.value().map(Bits::clamped).filter(|distance| *distance < width.into())
    else {
        return Lane::poison(width);
    };
    let shifted = match opcode {
        O::SRL | O::SRA => a.shr(distance as u32, sign),
        O::SHL => a.shl(distance as u32),
        _ => super::saturate(&a.resize(2 * width, sign).shl(distance as u32), sign, width, sign),
    };
    shifted.poison_if(amount.is_poison())
}

fn binary(opcode: O, a: &Lane, b: &Lane) -> Option<Lane> {
    let (width, sign) = (a.width(), sign_of(opcode));
    // Two more bits hold any sum or difference, as a signed number.
    let wide = |lane: &Lane| lane.resize(width + 2, sign);
    let either = |lane: Lane| lane.poison_if(a.is_poison() || b.is_poison());
    Some(match opcode {
        O::ADD | O::PTRADD => a.add(b),
        O::SUB => a.sub(b),
        O::MUL => a.mul(b),
        O::AND => a.and(b),
        O::OR => a.or(b),
        O::XOR => a.xor(b),
        O::MULHS | O::MULHU => wide_product(a, b, sign).field(width, width),
        O::SDIV | O::UDIV | O::SREM | O::UREM => {
            Lane::compute(width, [a, b], |[a, b]| match a.div(b, sign) {
                Some(quotient) if matches!(opcode, O::SDIV | O::UDIV) => quotient.into(),
                Some(quotient) => a.sub(&quotient.mul(b)).into(),
                None => Lane::undefined(width),
            })
        }
        O::SMIN | O::UMIN => either(a.less(b, sign).select(a, b)),
        O::SMAX | O::UMAX => either(a.less(b, sign).select(b, a)),
        O::ABDS | O::ABDU => a.less(b, sign).select(&b.sub(a), &a.sub(b)),
        O::SADDSAT | O::UADDSAT => super::saturate(&wide(a).add(&wide(b)), Signed, width, sign),
        O::SSUBSAT | O::USUBSAT => super::saturate(&wide(a).sub(&wide(b)), Signed, width, sign),
        O::AVGFLOORS | O::AVGFLOORU => wide(a).add(&wide(b)).field(1, width),
        O::AVGCEILS | O::AVGCEILU => wide(a).sub(&wide(b).not()).field(1, width),
        O::CLMUL | O::CLMULR | O::CLMULH => Lane::compute(width, [a, b], |[a, b]| {
            let terms = (0..width)
                .filter(|bit| b.bit(*bit))
                .map(|bit| a.resize(2 * width, Unsigned).shl(bit));
            let product = Lane::from(terms.fold(Bits::zero(2 * width), |sum, term| sum.xor(&term)));
            product.field(
                match opcode {
                    O::CLMUL => 0,
                    O::CLMULR => width - 1,
                    _ => width,
                },
                width,
            )
        }),
        _ => return None,
    })
}

pub(in crate::eval) fn wide_product(a: &Lane, b: &Lane, sign: Sign) -> Lane {
    a.resize(2 * a.width(), sign).mul(&b.resize(2 * a.width(), sign))
}

/// Whether a wide number does not fit `width` bits.
pub(super) fn overflows(wide: &Lane, width: u32, sign: Sign) -> Lane {
    wide.resize(width, sign).resize(wide.width(), sign).equals(wide).not()
}

/// A sum, and whether it has wrapped as an unsigned and as a signed number.
pub(in crate::eval) struct Overflow {
    pub(in crate::eval) sum: Lane,
    pub(in crate::eval) unsigned: Lane,
    pub(in crate::eval) signed: Lane,
}

impl Overflow {
    pub(super) fn of(self, sign: Sign) -> Lane {
        if sign == Signed { self.signed } else { self.unsigned }
    }
}

/// `carry` is one bit. A difference is `a + !b + 1`, and borrows where that does not carry.
pub(in crate::eval) fn add_with_carry(a: &Lane, b: &Lane, carry: &Lane) -> Overflow {
    let sum = a.add(b).add(&carry.resize(a.width(), Unsigned));
    let [a, b, top] = [a, b, &sum].map(Lane::top_bit);
    Overflow {
        unsigned: a.and(&b).or(&a.or(&b).and(&top.not())),
        signed: a.xor(&top).and(&b.xor(&top)),
        sum,
    }
}

/// One bit. `None` for a condition that is only for floats.
pub(in crate::eval) fn compare(code: CondCode, a: &Lane, b: &Lane) -> Option<Lane> {
    (a.width() == b.width()).then_some(())?;
    Some(match code {
        CondCode::Eq => a.equals(b),
        CondCode::Ne => a.equals(b).not(),
        CondCode::Lt => a.less(b, Signed),
        CondCode::Gt => b.less(a, Signed),
        CondCode::Ge => a.less(b, Signed).not(),
        CondCode::Le => b.less(a, Signed).not(),
        CondCode::Ult => a.less(b, Unsigned),
        CondCode::Ugt => b.less(a, Unsigned),
        CondCode::Uge => a.less(b, Unsigned).not(),
        CondCode::Ule => b.less(a, Unsigned).not(),
        CondCode::True | CondCode::True2 => true.into(),
        CondCode::False | CondCode::False2 => false.into(),
        _ => return None,
    })
}
