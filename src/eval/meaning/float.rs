//! The opcodes on floats. Each rounds to the nearest, and a tie to even.
//!
//! An operation that gives a NaN may give any quiet one. If it was given a signalling NaN, LLVM may also
//! pass that on.

use super::float_bits::Float;
use super::integer::saturate;
use super::lanewise::{overflows, sign_of};
use crate::eval::block::{Lane, Lanes, Operand, Site};
use crate::eval::target::Family;
use crate::eval::term::Sign::{Signed, Unsigned};
use crate::eval::term::{Bits, FloatOp, Format, Op, Rounding, Term, ordered};
use crate::ir::{CondCode, Flags, Opcode as O};

pub(super) fn lower<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    let (width, to, terms) = (site.shape()?.width, Format::of(site.ty()?), site.terms());
    let result = match opcode {
        O::CONSTANT_FP | O::TARGET_CONSTANT_FP => {
            let constant = site.surroundings.digits.constant(site.node)?;
            let lanes = [terms.constant(constant.bits).into()].into();
            return Some(if constant.is_guess { site.doubted(lanes) } else { lanes });
        }
        O::IS_FPCLASS => {
            let holds = on_floats(site, [0], |site, [a]| Some(a.is_in(site.number(1)?)))?;
            return site.booleans(&holds, site.ty()?);
        }
        O::ASSERT_NO_FP_CLASS => on_floats(site, [0], |site, [a]| {
            Some(Lane::from(a.bits).poison_if(a.is_in(site.number(1)?)))
        }),
        O::FGETSIGN => site.map([0], |_, [a]| Some(a.top_bit().resize(width, Unsigned))),
        O::FNEG => on_floats(site, [0], |_, [a]| Some(a.negated().bits)),
        O::FABS => on_floats(site, [0], |_, [a]| Some(a.with_sign(terms.bit(false)).bits)),
        O::FCOPYSIGN => {
            on_floats(site, [0, 1], |_, [a, b]| Some(a.with_sign(b.bits.top_bit()).bits))
        }
        O::FADD | O::FSUB => sum(site, opcode == O::FSUB),
        O::FMUL => {
            if let ([a, b], true) =
                (site.operands, site.depth == 0 && flags(site).contains(Flags::CONTRACT))
            {
                site.block.products.insert(site.node.index, [a, b].map(Operand::clone));
            }
            on_floats(site, [0, 1], |site, operands| rounded(site, FloatOp::Mul, &operands))
        }
        O::FDIV => on_floats(site, [0, 1], |site, operands| rounded(site, FloatOp::Div, &operands)),
        O::FREM => on_floats(site, [0, 1], |site, operands| rounded(site, FloatOp::Rem, &operands)),
        O::FMA => {
            on_floats(site, [0, 1, 2], |site, operands| rounded(site, FloatOp::MulAdd, &operands))
        }
        O::FSQRT => on_floats(site, [0], |site, operands| rounded(site, FloatOp::Sqrt, &operands)),
        O::FCANONICALIZE => on_floats(site, [0], |site, [a]| {
            Some(any_nan(site, a.with(a.is_nan().select(a.bits | a.quiet_bit(), a.bits)), &[]))
        }),
        O::FP_EXTEND | O::FP_ROUND if Format::of(site.operand_type(0)?) == to => {
            site.lanes(0).map(Lanes::from)
        }
        // A `bf16` is the top half of an `f32`, and targets extend it with a shift.
        O::FP_EXTEND
            if (Format::of(site.operand_type(0)?), to)
                == (Some(Format::Brain), Some(Format::Single)) =>
        {
            on_floats(site, [0], |site, [a]| {
                Some(any_nan(site, Float::new(to?, a.bits.like(0).below(a.bits))?, &[a]))
            })
        }
        O::FP_EXTEND | O::FP_ROUND => {
            let converted = on_floats(site, [0], |site, operands| {
                rounded(site, FloatOp::Convert(to?), &operands)
            })?;
            // The second operand of `fp_round` promises that it is exact.
            Some(if site.number(1) == Some(1) { site.doubted(converted) } else { converted })
        }
        O::SINT_TO_FP | O::UINT_TO_FP => site.map([0], |site, [a]| {
            let number = a.resize(a.width() + 1, sign_of(opcode)).unextended(Signed);
            let converted =
                Lane::from(terms.make(Op::Float(FloatOp::FromInt, to?), width, &[number]));
            Some(converted.poison_if(terms.bit(site.promises(Flags::NNEG)) & a.top_bit()))
        }),
        O::FP_TO_SINT | O::FP_TO_UINT => on_floats(site, [0], |site, [a]| {
            let (number, sign) = (
                float_to_int(a.format, a.bits, width),
                if opcode == O::FP_TO_SINT { Signed } else { Unsigned },
            );
            let (bits, fails) =
                (number.extract(0, width), a.is_nan() | overflows(number, width, sign));
            // x86 then gives the least number, and its lowering of saturating conversions relies on that.
            if site.context.family() == Some(Family::X86)
                && sign == Signed
                && matches!(width, 32 | 64)
            {
                let bits = fails.select(terms.constant(Bits::min(width, Signed)), bits);
                return Some(
                    Lane::from(bits).poison_if(fails & terms.bit(!site.block.options.is_new)),
                );
            }
            Some(Lane::from(bits).poison_if(fails))
        }),
        O::FP_TO_SINT_SAT | O::FP_TO_UINT_SAT => on_floats(site, [0], |site, [a]| {
            let (limit, sign) = (site.named_width(1).unwrap_or(width), sign_of(opcode));
            Some(
                saturate(float_to_int(a.format, a.bits, limit), Signed, limit, sign)
                    .resize(width, sign),
            )
        }),
        O::FLDEXP => site.map([0, 1], |site, [a, exponent]| {
            // No format spans more powers of two than 17 bits can count.
            let (a, exponent) = (
                Float::new(to?, a)?,
                saturate(exponent, Signed, 17, Signed).resize(i32::BITS, Signed),
            );
            Some(any_nan(
                site,
                a.with(terms.make(Op::Float(FloatOp::Scale, a.format), width, &[a.bits, exponent])),
                &[a],
            ))
        }),
        O::FMINNUM
        | O::FMINNUM_IEEE
        | O::FMINIMUM
        | O::FMINIMUMNUM
        | O::FMAXNUM
        | O::FMAXNUM_IEEE
        | O::FMAXIMUM
        | O::FMAXIMUMNUM => on_floats(site, [0, 1], |site, [a, b]| {
            (a.format == b.format).then(|| extreme(site, opcode, a, b))
        }),
        _ => {
            let rounding = match opcode {
                O::FTRUNC => Rounding::TowardZero,
                O::FCEIL => Rounding::Up,
                O::FFLOOR => Rounding::Down,
                O::FROUND => Rounding::TiesAway,
                O::FRINT | O::FNEARBYINT | O::FROUNDEVEN => Rounding::TiesToEven,
                _ => return None,
            };
            on_floats(site, [0], |site, operands| {
                rounded(site, FloatOp::Round(rounding), &operands)
            })
        }
    }?;
    let result = result.into_iter().map(|lane| loosen_choice(site, lane)).collect();
    // With these flags, LLVM may give another value, and no bound on it is promised.
    let is_free = !(flags(site) & (Flags::ARCP | Flags::AFN | Flags::REASSOC)).is_empty();
    Some(if is_free && !matches!(opcode, O::FNEG | O::FABS) {
        site.doubted(result)
    } else {
        result
    })
}

fn flags(site: &Site<'_, '_>) -> Flags {
    if site.block.options.ignores_flags {
        Flags::NONE
    } else {
        site.flags | site.block.options.fast_math
    }
}

/// An operand or a result under `nnan`, `ninf` and `nsz`.
fn loosen<'t>(site: &mut Site<'_, 't>, flags: Flags, float: Float<'t>) -> Lane<'t> {
    let mut lane = Lane::from(float.bits);
    if flags.contains(Flags::NNAN) {
        lane = lane.poison_if(float.is_nan());
    }
    if flags.contains(Flags::NINF) {
        lane = lane.poison_if(float.is_infinite());
    }
    if flags.contains(Flags::NSZ) {
        lane.bits = float
            .with_sign(float.bits.top_bit() ^ float.is_zero() & site.undefined(1, float.bits))
            .bits;
    }
    lane
}

/// Applies the operation's flags to a lane of its result, if that is a float.
pub(super) fn loosen_choice<'t>(site: &mut Site<'_, 't>, lane: Lane<'t>) -> Lane<'t> {
    match site.ty().and_then(Format::of).and_then(|format| Float::new(format, lane.bits)) {
        Some(float) => loosen(site, flags(site), float).poison_if(lane.poison),
        None => lane,
    }
}

/// As [`Site::map`], on floats to which the operation's flags apply.
fn on_floats<'t, const N: usize, R: Into<Lane<'t>>>(
    site: &mut Site<'_, 't>,
    positions: [usize; N],
    each: impl FnMut(&mut Site<'_, 't>, [Float<'t>; N]) -> Option<R>,
) -> Option<Lanes<'t>> {
    on_floats_with(site, flags(site), positions, each)
}

fn on_floats_with<'t, const N: usize, R: Into<Lane<'t>>>(
    site: &mut Site<'_, 't>,
    flags: Flags,
    positions: [usize; N],
    mut each: impl FnMut(&mut Site<'_, 't>, [Float<'t>; N]) -> Option<R>,
) -> Option<Lanes<'t>> {
    let formats = positions
        .iter()
        .map(|position| Format::of(site.operand_type(*position)?))
        .collect::<Option<Vec<_>>>()?;
    site.map(positions, |site, operands| {
        let (mut floats, mut poison) = (Vec::new(), site.terms().bit(false));
        for (format, bits) in formats.iter().zip(operands) {
            let float = Float::new(*format, bits)?;
            let lane = loosen(site, flags, float);
            poison = poison
                | lane.poison
                | float.is_malformed() & site.terms().bit(!site.block.options.is_new);
            floats.push(float.with(lane.bits));
        }
        Some(each(site, floats.try_into().ok()?)?.into().poison_if(poison))
    })
}

/// An operation on floats of one format.
fn rounded<'t>(
    site: &mut Site<'_, 't>,
    operation: FloatOp,
    operands: &[Float<'t>],
) -> Option<Term<'t>> {
    let from =
        itertools::Itertools::all_equal_value(&mut operands.iter().map(|operand| operand.format))
            .ok()?;
    let format = if let FloatOp::Convert(to) = operation { to } else { from };
    let mut arguments: Vec<Term<'t>> = operands.iter().map(|operand| operand.bits).collect();
    if let (FloatOp::Add | FloatOp::Mul | FloatOp::MulAdd, [a, b, ..]) =
        (operation, &mut arguments[..])
    {
        [*a, *b] = ordered(*a, *b);
    }
    let bits = site.terms().make(Op::Float(operation, from), format.width(), &arguments);
    Some(any_nan(site, Float { format, bits }, operands))
}

/// In an old DAG, a `result` that is a NaN stands for each that it may be.
fn any_nan<'t>(site: &mut Site<'_, 't>, result: Float<'t>, operands: &[Float<'t>]) -> Term<'t> {
    if site.block.options.is_new {
        return result.bits;
    }
    let (terms, width) = (site.terms(), result.bits.width());
    let payload = Bits::ones(result.format.fraction_bits() - 1)
        .resize(width, Unsigned)
        .or(&Bits::min(width, Signed));
    let may_signal = terms.any(operands.iter().map(|operand| operand.is_signaling()));
    let free = terms.constant(payload) | may_signal.repeat(width) & result.quiet_bit();
    let other = result.with(result.bits ^ free & site.undefined(width, "NaN"));
    (result.is_nan() & other.is_nan()).select(other.bits, result.bits)
}

/// With `contract`, a product that is an operand need not be rounded.
fn sum<'t>(site: &mut Site<'_, 't>, subtracts: bool) -> Option<Lanes<'t>> {
    let signed = |float: Float<'t>, position| {
        if subtracts && position == 1 { float.negated() } else { float }
    };
    let mut sums =
        on_floats(site, [0, 1], |site, [a, b]| rounded(site, FloatOp::Add, &[a, signed(b, 1)]))?;
    if !flags(site).contains(Flags::CONTRACT) {
        return Some(sums);
    }
    for position in 0..2 {
        let Some(source) = site.operands[position].node() else { continue };
        match (source.opcode(), site.block.products.get(&source.index).cloned()) {
            (_, Some([a, b])) => {
                let (operands, mut number) = ([a, b, site.operands[1 - position].clone()], 0);
                let mut fused = Site { operands: &operands, ..site.reborrow() };
                sums = on_floats(&mut fused, [0, 1, 2], |site, [a, b, c]| {
                    let fused = rounded(
                        site,
                        FloatOp::MulAdd,
                        &[signed(a, position), b, signed(c, 1 - position)],
                    )?;
                    number += 1;
                    let apart =
                        sums.get(number - 1).filter(|apart| apart.width() == fused.width())?;
                    Some(
                        apart.with(
                            site.undefined(1, ("contract", site.node.label()))
                                .select(fused, apart.bits),
                        ),
                    )
                })?;
            }
            // LLVM also fuses through these.
            (O::FNEG | O::FP_EXTEND | O::FMA | O::FDIV, None) => sums = site.doubted(sums),
            _ => {}
        }
    }
    Some(sums)
}

/// The minima and maxima.
fn extreme<'t>(site: &mut Site<'_, 't>, opcode: O, a: Float<'t>, b: Float<'t>) -> Term<'t> {
    let is_least = matches!(opcode, O::FMINNUM | O::FMINNUM_IEEE | O::FMINIMUM | O::FMINIMUMNUM);
    let mut takes_first = if is_least { a.is_below(b) } else { b.is_below(a) };
    let mut spreads_nan = site.terms().bit(matches!(opcode, O::FMINIMUM | O::FMAXIMUM));
    if matches!(opcode, O::FMINNUM | O::FMAXNUM | O::FMINNUM_IEEE | O::FMAXNUM_IEEE) {
        let is_plain = matches!(opcode, O::FMINNUM | O::FMAXNUM)
            && matches!(site.context.family(), Some(Family::X86 | Family::RiscV));
        // These targets pass over any NaN, and LLVM's lowering for them relies on that.
        spreads_nan = (a.is_signaling() | b.is_signaling())
            & site.terms().bit(!is_plain || !site.block.options.is_new);
        // What these do with a signalling NaN, and with two zeros, has changed between LLVMs.
        if !site.block.options.is_new {
            spreads_nan = spreads_nan & !site.undefined(1, "signalling");
            takes_first = takes_first ^ a.is_zero() & b.is_zero() & site.undefined(1, "zeros");
        }
    }
    let takes_first = a.is_nan().select(spreads_nan, b.is_nan().select(!spreads_nan, takes_first));
    let result = a.with(takes_first.select(a.bits, b.bits));
    any_nan(
        site,
        result.with(result.bits | result.is_nan().repeat(a.bits.width()) & a.quiet_bit()),
        &[a, b],
    )
}

/// One bit for each lane of two operands.
pub(crate) fn compare_floats<'t>(
    site: &mut Site<'_, 't>,
    positions: [usize; 2],
    code: CondCode,
) -> Option<Lanes<'t>> {
    use CondCode as C;
    let own = if site.block.options.compares_fast { flags(site) } else { flags(site) & site.flags };
    on_floats_with(site, own - Flags::NSZ, positions, |site, [a, b]| {
        let holds = (a.format == b.format).then(|| a.compare(code, b))?;
        Some(match code {
            C::Eq | C::Ne | C::Lt | C::Le | C::Gt | C::Ge => {
                holds ^ (a.is_nan() | b.is_nan()) & site.undefined(1, site.node.label())
            }
            _ => holds,
        })
    })
}

/// A float as a signed integer that is out of range for `width` bits if the float is. A NaN gives 0.
pub(crate) fn float_to_int(format: Format, bits: Term<'_>, width: u32) -> Term<'_> {
    // One width serves all the usual ones, so that promoting a conversion leaves its term.
    bits.terms().make(Op::Float(FloatOp::ToInt, format), width.max(u64::BITS) + 2, &[bits])
}
