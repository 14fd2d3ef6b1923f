//! The opcodes that change an integer's width, compare, choose, or have several results.

use smallvec::smallvec;

use super::float::{compare_floats, loosen_choice};
use super::lanewise::{add_with_carry, broken_promises, compute, overflows, sign_of, wide_product};
use crate::eval::block::{Lane, Lanes, Site};
use crate::eval::term::Sign::{self, Signed, Unsigned};
use crate::eval::term::{Bits, Term};
use crate::ir::{CondCode, Flags, Opcode as O, Payload, ValueType};

pub(super) fn lower<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    if opcode == O::CARRY_FALSE {
        return Some([site.terms().bit(false).into()].into());
    }
    let (shape, sign, terms) = (site.shape()?, sign_of(opcode), site.terms());
    let width = shape.width;
    match opcode {
        O::CONSTANT | O::TARGET_CONSTANT | O::OPAQUE_CONSTANT | O::OPAQUE_TARGET_CONSTANT => {
            let Payload::Int(value) = site.node.payload()? else { return None };
            Some([terms.constant(Bits::from_int(width, value)).into()].into())
        }
        O::UNDEF => Some((0..shape.lanes).map(|_| site.undefined_lane(width)).collect()),
        O::POISON => Some(
            smallvec![Lane { bits: terms.number(width, 0), poison: terms.bit(true) }; shape.lanes],
        ),
        O::FREEZE => site.zip([0], |site, [a]| Some(site.freeze(a))),
        O::ANY_EXTEND => site.zip([0], |site, [a]| Some(site.any_resize(a, width))),
        O::SIGN_EXTEND | O::ZERO_EXTEND => site.map([0], |site, [a]| {
            Some(
                Lane::from(a.resize(width, sign))
                    .poison_if(terms.bit(site.promises(Flags::NNEG)) & a.top_bit()),
            )
        }),
        O::TRUNCATE => site.map([0], |site, [a]| {
            let flags = if site.block.options.ignores_flags { Flags::NONE } else { site.flags };
            Some(Lane::from(a.resize(width, Unsigned)).poison_if(broken_promises(
                a,
                flags,
                |sign| overflows(a, width, sign),
            )))
        }),
        O::TRUNCATE_SSAT_S => site.map([0], |_, [a]| Some(saturate(a, Signed, width, Signed))),
        O::TRUNCATE_SSAT_U => site.map([0], |_, [a]| Some(saturate(a, Signed, width, Unsigned))),
        O::TRUNCATE_USAT_U => site.map([0], |_, [a]| Some(saturate(a, Unsigned, width, Unsigned))),
        O::SIGN_EXTEND_INREG => site.map([0], |site, [a]| {
            Some(a.resize(site.named_width(1)?, Signed).resize(width, Signed))
        }),
        O::ASSERT_SEXT | O::ASSERT_ZEXT | O::ASSERT_ALIGN if site.depth == 0 => {
            site.map([0], |site, [a]| {
                let fails = !super::control::asserted(site.node, a)?.equals(a);
                Some(Lane::from(a).poison_if(fails & terms.bit(!site.block.options.ignores_flags)))
            })
        }
        O::BUILD_PAIR => site.map([0, 1], |_, [low, high]| Some(low.below(high))),
        O::EXTRACT_ELEMENT => {
            let start = site.number(1).filter(|half| *half < 2)? * width;
            site.map([0], |_, [pair]| Some(pair.shr(start, Unsigned).resize(width, Unsigned)))
        }
        O::SETCC => {
            let holds = condition(site, [0, 1], site.condition(2)?)?;
            site.booleans(&holds, site.ty()?)
        }
        O::SETCCCARRY if site.are_alike(&[0, 1]) => {
            let (borrow, code) = (*site.truths(2)?.first()?, site.condition(3)?);
            let holds = site.map([0, 1], |_, [a, b]| {
                let difference = add_with_carry(a, b, borrow.bits, true);
                let is_less = difference.signed ^ difference.sum.top_bit();
                Some(borrow.with(match code {
                    CondCode::Ult => difference.unsigned,
                    CondCode::Uge => !difference.unsigned,
                    CondCode::Lt => is_less,
                    CondCode::Ge => !is_less,
                    _ => return None,
                }))
            })?;
            site.booleans(&holds, site.ty()?)
        }
        O::SCMP | O::UCMP if site.are_alike(&[0, 1]) => site.map([0, 1], |_, [a, b]| {
            Some(b.less(a, sign).resize(width, Unsigned) - a.less(b, sign).resize(width, Unsigned))
        }),
        O::SELECT | O::VSELECT => {
            let holds = site.truths(0)?;
            select(site, &holds, [1, 2])
        }
        O::SELECT_CC => {
            let holds = condition(site, [0, 1], site.condition(4)?)?;
            select(site, &holds, [2, 3])
        }
        O::SMUL_LOHI | O::UMUL_LOHI if site.are_alike(&[0, 1]) => {
            let mut half = |upper: u32| {
                site.map([0, 1], |_, [a, b]| {
                    Some(wide_product(a, b, sign).extract(upper * a.width(), a.width()))
                })
            };
            let (low, high) = (half(0)?, half(1)?);
            site.also(high);
            Some(low)
        }
        O::SHL_PARTS | O::SRL_PARTS | O::SRA_PARTS if site.are_alike(&[0, 1]) => {
            let shift = if opcode == O::SHL_PARTS {
                O::SHL
            } else if sign == Signed {
                O::SRA
            } else {
                O::SRL
            };
            let whole = *site
                .map([0, 1, 2], |_, [low, high, amount]| {
                    compute(shift, Flags::NONE, &[low.below(high), amount])
                })?
                .first()?;
            site.also([whole.with(whole.bits.shr(width, Unsigned).resize(width, Unsigned))]);
            Some([whole.resize(width, Unsigned)].into())
        }
        O::SMULFIX
        | O::UMULFIX
        | O::SMULFIXSAT
        | O::UMULFIXSAT
        | O::SDIVFIX
        | O::UDIVFIX
        | O::SDIVFIXSAT
        | O::UDIVFIXSAT => fixed_point(site, opcode, width),
        _ => with_overflow(site, opcode),
    }
}

/// One bit, or `None` for a condition on floats.
pub(crate) fn compare<'t>(code: CondCode, a: Term<'t>, b: Term<'t>) -> Option<Term<'t>> {
    use CondCode as C;
    let sign = if matches!(code, C::Lt | C::Le | C::Gt | C::Ge) { Signed } else { Unsigned };
    Some(match code {
        _ if a.width() != b.width() => return None,
        C::Eq => a.equals(b),
        C::Ne => !a.equals(b),
        C::Lt | C::Ult => a.less(b, sign),
        C::Ge | C::Uge => !a.less(b, sign),
        C::Gt | C::Ugt => b.less(a, sign),
        C::Le | C::Ule => !b.less(a, sign),
        C::True | C::True2 | C::False | C::False2 => {
            a.terms().bit(matches!(code, C::True | C::True2))
        }
        _ => return None,
    })
}

/// One bit for each lane of two operands, which are integers or floats.
pub(super) fn condition<'t>(
    site: &mut Site<'_, 't>,
    positions: [usize; 2],
    code: CondCode,
) -> Option<Lanes<'t>> {
    if site.operand_type(positions[0])?.element().is_float() {
        return compare_floats(site, positions, code);
    }
    site.map(positions, |site, [a, b]| {
        let holds = Lane::from(compare(code, a, b)?);
        Some(if site.promises(Flags::SAMESIGN) {
            holds.poison_if(a.top_bit() ^ b.top_bit())
        } else {
            holds
        })
    })
}

/// `holds` has one bit for each lane, or one for all.
fn select<'t>(site: &mut Site<'_, 't>, holds: &[Lane<'t>], arms: [usize; 2]) -> Option<Lanes<'t>> {
    if !site.are_alike(&arms) {
        return None;
    }
    let mut bits = holds.iter().cycle();
    site.zip(arms, |site, [a, b]| Some(loosen_choice(site, bits.next()?.select(a, b))))
}

/// Brings a number to the nearest that `width` bits hold.
pub(crate) fn saturate(number: Term<'_>, from: Sign, width: u32, to: Sign) -> Term<'_> {
    let wide = number.width().max(width) + 1;
    let [least, most] =
        [Bits::min(width, to), Bits::max(width, to)].map(|bound| number.terms().constant(bound));
    let [number, wide_least, wide_most] =
        [number.resize(wide, from), least.resize(wide, to), most.resize(wide, to)];
    number
        .less(wide_least, Signed)
        .select(least, wide_most.less(number, Signed).select(most, number.extract(0, width)))
}

fn with_overflow<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    let subtracts = match opcode {
        O::SADDO
        | O::UADDO
        | O::SADDO_CARRY
        | O::UADDO_CARRY
        | O::ADDC
        | O::ADDE
        | O::SMULO
        | O::UMULO => false,
        O::SSUBO | O::USUBO | O::SSUBO_CARRY | O::USUBO_CARRY | O::SUBC | O::SUBE => true,
        _ => return None,
    };
    if !site.are_alike(&[0, 1]) {
        return None;
    }
    let carries = if site.operands.len() > 2 {
        site.truths(2)?
    } else {
        [site.terms().bit(false).into()].into()
    };
    let (sign, mut carries, mut wrapped) = (sign_of(opcode), carries.iter().cycle(), Lanes::new());
    let results = site.zip([0, 1], |_, [a, b]| {
        let carry = carries.next()?.poison_if(a.poison).poison_if(b.poison);
        let (result, wraps) = if matches!(opcode, O::SMULO | O::UMULO) {
            (a.bits * b.bits, overflows(wide_product(a.bits, b.bits, sign), a.width(), sign))
        } else {
            let sum = add_with_carry(a.bits, b.bits, carry.bits, subtracts);
            (sum.sum, sum.wraps(sign))
        };
        wrapped.push(carry.with(wraps));
        Some(carry.with(result))
    })?;
    let wrapped = match site.types.get(1) {
        None | Some(&ValueType::GLUE) => wrapped,
        Some(ty) => site.booleans(&wrapped, *ty)?,
    };
    site.also(wrapped);
    Some(results)
}

/// LLVM leaves open which way these round. Its own expansions round down.
fn fixed_point<'t>(site: &mut Site<'_, 't>, opcode: O, width: u32) -> Option<Lanes<'t>> {
    let (sign, scale) = (sign_of(opcode), site.number(2).filter(|scale| *scale <= width)?);
    let results = site.map([0, 1], |site, operands| {
        let [a, b] = operands.map(|operand| operand.resize(2 * width + 1, sign));
        let exact = if matches!(opcode, O::SMULFIX | O::UMULFIX | O::SMULFIXSAT | O::UMULFIXSAT) {
            (a * b).shr(scale, Signed)
        } else {
            site.trap_if(b.is_zero());
            let is_above = !a.shl(scale).rem(b, Signed).is_zero() & (a.top_bit() ^ b.top_bit());
            a.shl(scale).div(b, Signed) - is_above.resize(a.width(), Unsigned)
        };
        if matches!(opcode, O::SMULFIXSAT | O::UMULFIXSAT | O::SDIVFIXSAT | O::UDIVFIXSAT) {
            return Some(saturate(exact, Signed, width, sign));
        }
        site.trap_if(overflows(exact, width, sign));
        Some(exact.extract(0, width))
    })?;
    Some(site.doubted(results))
}
