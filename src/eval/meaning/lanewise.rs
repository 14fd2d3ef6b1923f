//! The integer opcodes whose result has the type of their first operand, lane by lane.

use crate::eval::block::{Lane, Lanes, Site};
use crate::eval::target::Family;
use crate::eval::term::Sign::{self, Signed, Unsigned};
use crate::eval::term::{Bits, Term};
use crate::ir::{Flags, Opcode as O, ValueType};

pub(super) fn lower<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    let flags = if site.block.options.ignores_flags { Flags::NONE } else { site.flags };
    match site.operands.len() {
        1 => site.map([0], |_, operands| compute(opcode, flags, &operands)),
        2 if matches!(opcode, O::SDIV | O::UDIV | O::SREM | O::UREM) && site.are_alike(&[0, 1]) => {
            site.zip([0, 1], |site, [a, b]| {
                let (least, is_signed) =
                    (Bits::min(a.width(), Signed), site.terms().bit(sign_of(opcode) == Signed));
                let overflows = is_signed
                    & (a.poison | a.bits.equals(site.terms().constant(least)))
                    & (!b.bits).is_zero();
                site.trap_if(b.poison | b.bits.is_zero() | overflows);
                Some(compute(opcode, flags, &[a.bits, b.bits])?.poison_if(a.poison))
            })
        }
        2 if matches!(opcode, O::SHL | O::SRL | O::SRA)
            && site.depth == 0
            && shifts_out_all_bits(site) =>
        {
            site.map([0, 1], |site, [a, amount]| {
                let (plain, fill) =
                    (shift(opcode, flags, a, amount), a.shr(a.width(), sign_of(opcode)));
                let is_too_far = shift(O::SRL, Flags::NONE, a, amount).poison;
                // A constant amount is folded to poison, whatever the machine would do.
                let is_defined = is_too_far
                    & site.terms().bit(site.block.options.is_new && !amount.is_constant());
                Some(Lane {
                    bits: is_too_far.select(fill, plain.bits),
                    poison: plain.poison & !is_defined,
                })
            })
        }
        2 => site.map([0, 1], |_, operands| compute(opcode, flags, &operands)),
        3 => site.map([0, 1, 2], |_, operands| compute(opcode, flags, &operands)),
        _ => None,
    }
}

/// Whether the target's shift by the width leaves none of the bits. LLVM relies on that where it lowers
/// ARM's shifts of 64 bits, and x86's rotates of vectors.
fn shifts_out_all_bits(site: &Site<'_, '_>) -> bool {
    match site.context.family() {
        Some(Family::Arm) => site.ty() == Some(ValueType::I32),
        Some(Family::X86) => site.ty().is_some_and(|ty| ty.lanes().is_some()),
        _ => false,
    }
}

/// How an opcode reads the top bit.
pub(super) fn sign_of(opcode: O) -> Sign {
    #[rustfmt::skip]
    let is_signed = matches!(
        opcode,
        O::SDIV | O::SREM | O::SDIVREM | O::MULHS | O::SMUL_LOHI | O::SRA | O::SRA_PARTS | O::SMIN | O::SMAX | O::ABDS
            | O::SADDSAT | O::SSUBSAT | O::SSHLSAT | O::AVGFLOORS | O::AVGCEILS | O::SCMP | O::SIGN_EXTEND
            | O::SADDO | O::SSUBO | O::SMULO | O::SADDO_CARRY | O::SSUBO_CARRY | O::SIGN_EXTEND_VECTOR_INREG
            | O::SMULFIX | O::SMULFIXSAT | O::SDIVFIX | O::SDIVFIXSAT | O::SINT_TO_FP | O::FP_TO_SINT_SAT
    );
    if is_signed { Signed } else { Unsigned }
}

/// One lane, of operands that are not poison. A division gives what SMT-LIB's does where it would trap.
pub(crate) fn compute<'t>(opcode: O, flags: Flags, operands: &[Term<'t>]) -> Option<Lane<'t>> {
    match (opcode, operands) {
        (_, &[a]) => unary(opcode, a),
        (O::SHL | O::SRL | O::SRA | O::SSHLSAT | O::USHLSAT, &[a, amount]) => {
            Some(shift(opcode, flags, a, amount))
        }
        (O::ROTL, &[a, amount]) => compute(O::FSHL, flags, &[a, a, amount]),
        (O::ROTR, &[a, amount]) => compute(O::FSHR, flags, &[a, a, amount]),
        (O::FSHL | O::FSHR, &[high, low, amount]) if high.width() == low.width() => {
            let (width, both) = (high.width(), low.below(high));
            let amount = amount.resize(amount.width().max(width.ilog2() + 1), Unsigned);
            let amount = amount.rem(amount.like(width.into()), Unsigned);
            Some(
                if opcode == O::FSHL {
                    both.shl_by(amount).extract(width, width)
                } else {
                    both.shr_by(amount, Unsigned).extract(0, width)
                }
                .into(),
            )
        }
        (_, &[a, b]) if a.width() == b.width() => binary(opcode, flags, a, b),
        _ => None,
    }
}

fn unary(opcode: O, a: Term<'_>) -> Option<Lane<'_>> {
    let (terms, width) = (a.terms(), a.width());
    let bits = match opcode {
        O::ABS => a.magnitude(),
        O::BSWAP if width.is_multiple_of(u8::BITS) => terms.concat(a.chunks(u8::BITS).rev()),
        O::BITREVERSE => terms.concat(a.chunks(1).rev()),
        O::PARITY => a.chunks(1).reduce(|all, bit| all ^ bit)?,
        O::CTPOP => {
            let add = |a: Term<'_>, b: Term<'_>| a.width().max(b.width()) + 1;
            itertools::Itertools::tree_reduce(a.chunks(1), |a, b| {
                a.resize(add(a, b), Unsigned) + b.resize(add(a, b), Unsigned)
            })?
        }
        O::CTLZ | O::CTLZ_ZERO_UNDEF | O::CTLZ_ZERO_POISON => {
            trailing_zeros(terms.concat(a.chunks(1).rev()))
        }
        O::CTTZ | O::CTTZ_ZERO_UNDEF | O::CTTZ_ZERO_POISON => trailing_zeros(a),
        _ => return None,
    };
    let needs_a_bit = matches!(
        opcode,
        O::CTLZ_ZERO_UNDEF | O::CTLZ_ZERO_POISON | O::CTTZ_ZERO_UNDEF | O::CTTZ_ZERO_POISON
    );
    let lane = Lane::from(bits.resize(width, Unsigned));
    Some(if needs_a_bit { lane.poison_if(a.is_zero()) } else { lane })
}

/// A binary search for the lowest set bit. One that is set above the top ends it for zero.
fn trailing_zeros(a: Term<'_>) -> Term<'_> {
    let terms = a.terms();
    let mut rest = a.below(terms.bit(true)).resize((a.width() + 1).next_power_of_two(), Unsigned);
    let mut digits = Vec::new();
    while rest.width() > 1 {
        let half = rest.width() / 2;
        let (low, high) = (rest.extract(0, half), rest.extract(half, half));
        digits.push(low.is_zero());
        rest = low.is_zero().select(high, low);
    }
    terms.concat(digits.into_iter().rev())
}

fn shift<'t>(opcode: O, flags: Flags, a: Term<'t>, amount: Term<'t>) -> Lane<'t> {
    let (width, sign) = (a.width(), sign_of(opcode));
    let wide = amount.resize(amount.width().max(width.ilog2() + 1), Unsigned);
    let is_too_far = !wide.less(wide.like(width.into()), Unsigned);
    // Only these bits count where the result is no poison, and a machine's shift has the same.
    let amount = wide.extract(0, width.next_power_of_two().ilog2().max(1));
    let loses_bits = |shifted: Term<'t>, sign| !shifted.shr_by(amount, sign).equals(a);
    let result = match opcode {
        O::SHL => {
            let shifted = a.shl_by(amount);
            Lane::from(shifted)
                .poison_if(broken_promises(a, flags, |sign| loses_bits(shifted, sign)))
        }
        O::SSHLSAT | O::USHLSAT => {
            loses_bits(a.shl_by(amount), sign).select(limit(a, sign), a.shl_by(amount)).into()
        }
        _ if flags.contains(Flags::EXACT) => Lane::from(a.shr_by(amount, sign))
            .poison_if(!(a & !a.like(-1).shl_by(amount)).is_zero()),
        _ => a.shr_by(amount, sign).into(),
    };
    result.poison_if(is_too_far)
}

/// Whether the operation `wraps` in a way that `nuw` or `nsw` among `flags` rules out.
pub(super) fn broken_promises<'t>(
    any: Term<'t>,
    flags: Flags,
    wraps: impl Fn(Sign) -> Term<'t>,
) -> Term<'t> {
    let promises = [(Flags::NUW, Unsigned), (Flags::NSW, Signed)]
        .into_iter()
        .filter(|(flag, _)| flags.contains(*flag));
    any.terms().any(promises.map(|(_, sign)| wraps(sign)))
}

/// What a number with the sign of `a` saturates to.
fn limit(a: Term<'_>, sign: Sign) -> Term<'_> {
    let most = a.terms().constant(Bits::max(a.width(), sign));
    if sign == Signed { a.top_bit().select(!most, most) } else { most }
}

fn binary<'t>(opcode: O, flags: Flags, a: Term<'t>, b: Term<'t>) -> Option<Lane<'t>> {
    let (terms, width, sign) = (a.terms(), a.width(), sign_of(opcode));
    let carries = |subtracts: bool| add_with_carry(a, b, terms.bit(false), subtracts);
    let promised = |bits: Term<'t>, wraps: &dyn Fn(Sign) -> Term<'t>| {
        Some(Lane::from(bits).poison_if(broken_promises(a, flags, wraps)))
    };
    let bits = match opcode {
        O::ADD | O::PTRADD => return promised(a + b, &|sign| carries(false).wraps(sign)),
        O::SUB => return promised(a - b, &|sign| carries(true).wraps(sign)),
        O::MUL => return promised(a * b, &|sign| overflows(wide_product(a, b, sign), width, sign)),
        O::OR if flags.contains(Flags::DISJOINT) => {
            return Some(Lane::from(a | b).poison_if(!(a & b).is_zero()));
        }
        O::SDIV | O::UDIV if flags.contains(Flags::EXACT) => {
            return Some(Lane::from(a.div(b, sign)).poison_if(!a.rem(b, sign).is_zero()));
        }
        O::AND => a & b,
        O::OR => a | b,
        O::XOR => a ^ b,
        O::SDIV | O::UDIV => a.div(b, sign),
        O::SREM | O::UREM => a.rem(b, sign),
        O::MULHS | O::MULHU => wide_product(a, b, sign).extract(width, width),
        O::SMIN | O::UMIN => a.less(b, sign).select(a, b),
        O::SMAX | O::UMAX => a.less(b, sign).select(b, a),
        O::ABDS | O::ABDU => a.less(b, sign).select(b - a, a - b),
        O::SADDSAT | O::UADDSAT => carries(false).wraps(sign).select(limit(a, sign), a + b),
        O::SSUBSAT => carries(true).signed.select(limit(a, Signed), a - b),
        O::USUBSAT => a.less(b, Unsigned).select(a.like(0), a - b),
        O::AVGFLOORS | O::AVGFLOORU | O::AVGCEILS | O::AVGCEILU => {
            let sum = a.resize(width + 1, sign) + b.resize(width + 1, sign);
            (sum + sum.like(matches!(opcode, O::AVGCEILS | O::AVGCEILU).into())).extract(1, width)
        }
        O::CLMUL | O::CLMULR | O::CLMULH => {
            let row = |bit| a.resize(2 * width, Unsigned).shl(bit) & b.bit(bit).repeat(2 * width);
            let low = if opcode == O::CLMUL { 0 } else { width - u32::from(opcode == O::CLMULR) };
            (0..width).map(|bit| row(bit).extract(low, width)).reduce(|all, row| all ^ row)?
        }
        _ => return None,
    };
    Some(bits.into())
}

pub(crate) fn wide_product<'t>(a: Term<'t>, b: Term<'t>, sign: Sign) -> Term<'t> {
    a.resize(2 * a.width(), sign) * b.resize(2 * a.width(), sign)
}

/// Whether a number does not fit `width` bits.
pub(crate) fn overflows(number: Term<'_>, width: u32, sign: Sign) -> Term<'_> {
    !number.resize(width, sign).resize(number.width(), sign).equals(number)
}

/// A sum or a difference, and whether it has wrapped.
pub(crate) struct Carries<'t> {
    pub(crate) sum: Term<'t>,
    /// For a difference, the borrow.
    pub(crate) unsigned: Term<'t>,
    pub(crate) signed: Term<'t>,
}

impl<'t> Carries<'t> {
    pub(super) fn wraps(&self, sign: Sign) -> Term<'t> {
        if sign == Signed { self.signed } else { self.unsigned }
    }
}

/// As [`add_with_carry`], with a lane that is poison where any of the three is.
pub(crate) fn add_lanes<'t>(
    [a, b, carry]: [Lane<'t>; 3],
    subtracts: bool,
) -> (Lane<'t>, Carries<'t>) {
    let carries = add_with_carry(a.bits, b.bits, carry.bits, subtracts);
    (carry.with(carries.sum).poison_if(a.poison).poison_if(b.poison), carries)
}

/// `a + b + carry`, or `a - b - carry`. The terms are comparisons, so that conditions on them are too.
pub(super) fn add_with_carry<'t>(
    a: Term<'t>,
    b: Term<'t>,
    carry: Term<'t>,
    subtracts: bool,
) -> Carries<'t> {
    let less = |a: Term<'t>, b: Term<'t>, sign| {
        if carry.is_never_set() {
            a.less(b, sign)
        } else {
            carry.select(!b.less(a, sign), a.less(b, sign))
        }
    };
    let step = b + carry.resize(a.width(), Unsigned);
    if subtracts {
        let sum = a - step;
        return Carries {
            sum,
            unsigned: less(a, b, Unsigned),
            signed: less(a, b, Signed) ^ sum.top_bit(),
        };
    }
    let [a, b] = if a.is_constant() {
        [b, a]
    } else if b.is_constant() {
        [a, b]
    } else {
        crate::eval::term::ordered(a, b)
    };
    let sum = a + b + carry.resize(a.width(), Unsigned);
    Carries {
        sum,
        unsigned: less(!b, a, Unsigned),
        signed: !(a.top_bit() ^ b.top_bit()) & (sum.top_bit() ^ a.top_bit()),
    }
}
