//! The opcodes on floats. Each rounds to the nearest, and a tie to even.
//!
//! An operation that gives a NaN may give any quiet one, so its sign and payload are undefined. If it
//! was given a signalling NaN, LLVM may also pass that on.

use std::cmp::Ordering;

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float as _, Round};

use super::arithmetic::{overflows, sign_of};
use super::integer::{condition, saturate};
use crate::eval::bits::Bits;
use crate::eval::bits::Sign::{self, Signed, Unsigned};
use crate::eval::datum::{Datum, Shape};
use crate::eval::format::{Arithmetic, Format, integer_part};
use crate::eval::lane::Lane;
use crate::eval::operation::Operation;
use crate::ir::{CondCode, Flags, Opcode as O, Payload};

pub(super) fn evaluate(operation: &mut Operation<'_>, mut opcode: O) -> Option<Datum> {
    // A strict node computes what its plain twin does, in the default environment.
    if let Some(name) = operation.node().name().strip_prefix("strict_") {
        opcode = O::generic(name).or(name.starts_with("fsetcc").then_some(O::SETCC))?;
        operation.operands = operation.operands.get(1..)?;
    }
    let Shape { width, .. } = operation.shape()?;
    let (to, from) = (Format::of(operation.ty()?), operation.operand_type(0).and_then(Format::of));
    let (sign, context) = (sign_of(opcode), Context::of(operation));
    let top = || Lane::from(Bits::min(width, Signed));
    let result = match opcode {
        O::CONSTANT_FP | O::TARGET_CONSTANT_FP => {
            let constant = operation.program.floats.get(&operation.node().index)?;
            if constant.is_guess {
                operation.guess()?;
            }
            return Some(Lane::from(constant.bits.clone()).into());
        }
        O::SETCC => {
            let holds = condition(operation, [0, 1], operation.cond_code(2)?)?;
            return operation.booleans(holds, operation.ty()?);
        }
        O::IS_FPCLASS => {
            let classes = operation.number(1)?;
            let holds = operation.map([0], |[a]| Some(is_in_class(from?, a, classes)))?;
            return operation.booleans(holds, operation.ty()?);
        }
        O::ASSERT_NO_FP_CLASS => operation.map([0], |[a]| {
            Some(a.clone().poison_where(&is_in_class(from?, a, operation.number(1)?)))
        }),
        O::FGETSIGN => operation.map([0], |[a]| Some(a.top_bit().resize(width, Unsigned))),
        O::FNEG => operation.map([0], |[a]| to.map(|_| a.xor(&top()))),
        O::FABS => operation.map([0], |[a]| to.map(|_| a.and(&top().not()))),
        O::FCOPYSIGN => operation.map([0, 1], |[a, b]| {
            to.and(Format::of(operation.operand_type(1)?))
                .map(|_| a.field(0, width - 1).below(&b.top_bit()))
        }),

        O::FMA | O::FMAD | O::FMULADD => {
            operation.map([0, 1, 2], |lanes| Some(context.multiply_add(opcode, to?, lanes)))
        }
        O::FSQRT => operation.map([0], |[a]| {
            to.map(|format| context.compute(format, format, [a], |[a]| format.square_root(&a)))
        }),
        O::FCANONICALIZE | O::FP_EXTEND | O::FP_ROUND => {
            let converted = operation.map([0], |[a]| Some(context.convert(from?, to?, a)))?;
            // The second operand of `fp_round` promises that it is exact.
            let is_exact = || {
                operation
                    .lanes(0)
                    .into_iter()
                    .flatten()
                    .zip(converted.as_lanes().into_iter().flatten())
                    .all(|(wide, narrow)| {
                        to.zip(from).is_some_and(|(to, from)| {
                            context.convert(to, from, narrow).allows(wide)
                        })
                    })
            };
            if opcode == O::FP_ROUND && operation.number(1) == Some(1) && !is_exact() {
                operation.guess()?;
            }
            Some(converted)
        }
        O::FP16_TO_FP => {
            operation.map([0], |[a]| Some(context.convert(Format::Half, to?, &a.field(0, 16))))
        }
        O::BF16_TO_FP => {
            operation.map([0], |[a]| Some(context.convert(Format::Brain, to?, &a.field(0, 16))))
        }
        O::FP_TO_FP16 => operation
            .map([0], |[a]| Some(context.convert(from?, Format::Half, a).resize(width, Unsigned))),
        O::FP_TO_BF16 => operation
            .map([0], |[a]| Some(context.convert(from?, Format::Brain, a).resize(width, Unsigned))),
        O::SINT_TO_FP | O::UINT_TO_FP => operation.map([0], |[a]| {
            let converted = int_to_float(a, sign, to?);
            Some(if operation.has(Flags::NNEG) {
                converted.poison_where(&a.top_bit())
            } else {
                converted
            })
        }),
        O::FP_TO_SINT | O::FP_TO_UINT | O::LROUND | O::LLROUND | O::LRINT | O::LLRINT => {
            let sign = if opcode == O::FP_TO_UINT { Unsigned } else { Signed };
            operation.map([0], |[a]| {
                let (number, is_nan) = float_to_int(from?, a, rounding(opcode)?, width);
                Some(
                    is_nan
                        .or(&overflows(&number, width, sign))
                        .select(&Lane::poison(width), &number.resize(width, sign)),
                )
            })
        }
        O::FP_TO_SINT_SAT | O::FP_TO_UINT_SAT => {
            let Payload::Type(limit) = operation.operand_node(1)?.payload()? else { return None };
            let limit = Shape::of(limit.element())?.width;
            operation.map([0], |[a]| {
                Some(
                    saturate(
                        &float_to_int(from?, a, Round::TowardZero, limit).0,
                        Signed,
                        limit,
                        sign,
                    )
                    .resize(width, sign),
                )
            })
        }
        O::FLDEXP => operation.map([0, 1], |[a, exponent]| {
            // No format spans more powers of two than 17 bits can count.
            let (format, exponent) =
                (to?, saturate(exponent, Signed, 17, Signed).resize(32, Signed));
            Some(Lane::compute(width, [&exponent], |[exponent]| {
                context.compute(format, format, [a], |[a]| {
                    format.encode(format.decode(&a).scalbn(exponent.clamped() as i32))
                })
            }))
        }),
        O::VECREDUCE_SEQ_FADD
        | O::VECREDUCE_SEQ_FMUL
        | O::VECREDUCE_FADD
        | O::VECREDUCE_FMUL
        | O::VECREDUCE_FMAX
        | O::VECREDUCE_FMIN
        | O::VECREDUCE_FMAXIMUM
        | O::VECREDUCE_FMINIMUM => reduce(operation, opcode, to?),
        _ if operation.count() == 1 => operation.map([0], |[a]| {
            let (format, round) = (to?, rounding(opcode)?);
            Some(context.compute(format, format, [a], |[a]| {
                format.encode(format.decode(&a).round_to_integral(round).value)
            }))
        }),
        _ => operation.map([0, 1], |[a, b]| context.binary(opcode, to?, a, b)),
    }?;
    // With these flags, LLVM may give another value, and no bound on it is promised.
    if [Flags::ARCP, Flags::CONTRACT, Flags::AFN, Flags::REASSOC]
        .into_iter()
        .any(|flag| operation.has(flag))
    {
        operation.guess()?;
    }
    Some(loosen(operation, result))
}

fn rounding(opcode: O) -> Option<Round> {
    Some(match opcode {
        O::FTRUNC | O::FP_TO_SINT | O::FP_TO_UINT => Round::TowardZero,
        O::FCEIL => Round::TowardPositive,
        O::FFLOOR => Round::TowardNegative,
        O::FROUND | O::LROUND | O::LLROUND => Round::NearestTiesToAway,
        O::FRINT | O::FNEARBYINT | O::FROUNDEVEN | O::LRINT | O::LLRINT => Round::NearestTiesToEven,
        _ => return None,
    })
}

/// What a lane holds, if that is defined or is a NaN whatever its undefined bits are.
fn known(format: Format, lane: &Lane) -> Option<Bits> {
    let is_known = lane.width() == format.width()
        && (lane.value().is_some() || format.decode(lane.bits()).is_nan());
    is_known.then(|| lane.bits().clone())
}

#[derive(Clone, Copy)]
struct Context {
    tracks_undefined: bool,
}

impl Context {
    fn of(operation: &Operation<'_>) -> Self {
        Self { tracks_undefined: operation.tracks_undefined() }
    }

    fn compute<const N: usize>(
        self,
        from: Format,
        to: Format,
        lanes: [&Lane; N],
        calculate: impl FnOnce([Bits; N]) -> Bits,
    ) -> Lane {
        let is_poison = lanes.iter().any(|lane| lane.is_poison());
        if lanes.iter().any(|lane| known(from, lane).is_none()) {
            return Lane::undefined(to.width()).poison_if(is_poison);
        }
        let result =
            Lane::from(calculate(lanes.map(|lane| lane.bits().clone()))).poison_if(is_poison);
        if !self.tracks_undefined || !to.decode(result.bits()).is_nan() {
            return result;
        }
        let is_quiet = !lanes.iter().any(|lane| from.is_signaling(lane.bits()));
        let payload =
            Bits::ones(to.fraction_bits() - u32::from(is_quiet)).resize(to.width(), Unsigned);
        result.blur(&Bits::min(to.width(), Signed).or(&payload))
    }

    fn convert(self, from: Format, to: Format, lane: &Lane) -> Lane {
        self.compute(from, to, [lane], |[bits]| to.encode(from.decode(&bits)))
    }

    fn binary(self, opcode: O, format: Format, a: &Lane, b: &Lane) -> Option<Lane> {
        let arithmetic = match opcode {
            O::FADD => Arithmetic::Add,
            O::FSUB => Arithmetic::Sub,
            O::FMUL => Arithmetic::Mul,
            O::FDIV => Arithmetic::Div,
            O::FREM => Arithmetic::Rem,
            _ => return self.extreme(opcode, format, a, b),
        };
        Some(
            self.compute(format, format, [a, b], |operands| {
                format.calculate(arithmetic, &operands)
            }),
        )
    }

    fn multiply_add(self, opcode: O, format: Format, lanes: [&Lane; 3]) -> Lane {
        let fused = self.compute(format, format, lanes, |operands| {
            format.calculate(Arithmetic::MulAdd, &operands)
        });
        let apart = self.compute(format, format, lanes, |[a, b, c]| {
            format.calculate(Arithmetic::Add, &[format.calculate(Arithmetic::Mul, &[a, b]), c])
        });
        match opcode {
            O::FMAD => apart,
            O::FMULADD if self.tracks_undefined => Lane::undefined(1).select(&fused, &apart),
            _ => fused,
        }
    }

    /// The minima and maxima.
    fn extreme(self, opcode: O, format: Format, a: &Lane, b: &Lane) -> Option<Lane> {
        let wanted = match opcode {
            O::FMINNUM | O::FMINNUM_IEEE | O::FMINIMUM | O::FMINIMUMNUM => Ordering::Less,
            O::FMAXNUM | O::FMAXNUM_IEEE | O::FMAXIMUM | O::FMAXIMUMNUM => Ordering::Greater,
            _ => return None,
        };
        let result = self.compute(format, format, [a, b], |operands| {
            let [a, b] = operands.map(|bits| format.decode(&bits));
            let order =
                a.partial_cmp(&b).map(|order| order.then(b.is_negative().cmp(&a.is_negative())));
            format.encode(match order {
                None if matches!(opcode, O::FMINIMUM | O::FMAXIMUM) => Quad::NAN,
                None => {
                    if a.is_nan() {
                        b
                    } else {
                        a
                    }
                }
                Some(order) => {
                    if order == wanted {
                        a
                    } else {
                        b
                    }
                }
            })
        });
        // What these do with a signalling NaN, and with two zeros, has changed between LLVMs.
        let is_loose = self.tracks_undefined
            && matches!(opcode, O::FMINNUM | O::FMAXNUM | O::FMINNUM_IEEE | O::FMAXNUM_IEEE);
        let are_zeros = [a, b].iter().all(|lane| format.decode(lane.bits()).is_zero());
        Some(match [a, b].iter().any(|lane| format.is_signaling(lane.bits())) {
            true if is_loose => result.blur(&Bits::ones(format.width())),
            false if is_loose && are_zeros => result.blur(&a.bits().xor(b.bits())),
            _ => result,
        })
    }
}

fn reduce(operation: &mut Operation<'_>, opcode: O, format: Format) -> Option<Datum> {
    let step = match opcode {
        O::VECREDUCE_SEQ_FADD | O::VECREDUCE_FADD => O::FADD,
        O::VECREDUCE_SEQ_FMUL | O::VECREDUCE_FMUL => O::FMUL,
        O::VECREDUCE_FMAX => O::FMAXNUM,
        O::VECREDUCE_FMIN => O::FMINNUM,
        O::VECREDUCE_FMAXIMUM => O::FMAXIMUM,
        _ => O::FMINIMUM,
    };
    // These may take their lanes in any order.
    if matches!(opcode, O::VECREDUCE_FADD | O::VECREDUCE_FMUL) {
        operation.guess()?;
    }
    let lanes = operation.all_operands().map(Datum::as_lanes).collect::<Option<Vec<_>>>()?.concat();
    let (context, (first, rest)) = (Context::of(operation), lanes.split_first()?);
    rest.iter()
        .try_fold(first.clone(), |all, next| context.binary(step, format, &all, next))
        .map(Datum::from)
}

/// Whether a lane is, or may be, what `nnan` or `ninf` among `flags` rules out.
fn is_ruled_out(format: Format, flags: Flags, lane: &Lane) -> bool {
    let value = known(format, lane).map(|bits| format.decode(&bits));
    flags.contains(Flags::NNAN) && value.is_none_or(|value| value.is_nan())
        || flags.contains(Flags::NINF) && value.is_none_or(|value| value.is_infinite())
}

/// Applies `nnan`, `ninf` and `nsz` to a node's result.
pub(super) fn loosen(operation: &Operation<'_>, mut result: Datum) -> Datum {
    let flags = operation.node().flags();
    if (flags & (Flags::NNAN | Flags::NINF | Flags::NSZ)).is_empty() {
        return result;
    }
    let floats = |position| {
        Some((Format::of(operation.operand_type(position)?)?, operation.lanes(position)?))
    };
    let (own, count) =
        (operation.ty().and_then(Format::of), result.as_lanes().map_or(0, <[Lane]>::len));
    for (number, lane) in result.lanes_mut().iter_mut().enumerate() {
        // A reduction has one result for all the lanes of its operand.
        let operands = (0..operation.count()).filter_map(floats).flat_map(|(format, lanes)| {
            let own_lanes = if lanes.len() == count { &lanes[number..=number] } else { lanes };
            own_lanes.iter().map(move |lane| (format, lane.clone()))
        });
        let all: Vec<(Format, Lane)> =
            operands.chain(own.map(|format| (format, lane.clone()))).collect();
        let has_zero = all.iter().any(|(format, lane)| format.decode(lane.bits()).is_zero());
        if flags.contains(Flags::NSZ) && has_zero && own.is_some() && operation.tracks_undefined() {
            *lane = lane.clone().blur(&Bits::min(lane.width(), Signed));
        }
        *lane = lane
            .clone()
            .poison_if(all.iter().any(|(format, lane)| is_ruled_out(*format, flags, lane)));
    }
    result
}

/// One bit.
pub(in crate::eval) fn compare_floats(
    format: Format,
    code: CondCode,
    flags: Flags,
    a: &Lane,
    b: &Lane,
) -> Lane {
    use CondCode as C;
    let is_poison = [a, b].iter().any(|lane| lane.is_poison() || is_ruled_out(format, flags, lane));
    let Some((a, b)) = known(format, a).zip(known(format, b)) else {
        return Lane::undefined(1).poison_if(is_poison);
    };
    let holds = match (format.decode(&a).partial_cmp(&format.decode(&b)), code) {
        (_, C::True | C::True2) => true,
        (None, C::Eq | C::Ne | C::Lt | C::Le | C::Gt | C::Ge) => {
            return Lane::undefined(1).poison_if(is_poison);
        }
        (None, _) => {
            matches!(code, C::Ueq | C::Une | C::Ult | C::Ule | C::Ugt | C::Uge | C::Unordered)
        }
        (Some(order), C::Eq | C::Oeq | C::Ueq) => order.is_eq(),
        (Some(order), C::Ne | C::One | C::Une) => order.is_ne(),
        (Some(order), C::Lt | C::Olt | C::Ult) => order.is_lt(),
        (Some(order), C::Le | C::Ole | C::Ule) => order.is_le(),
        (Some(order), C::Gt | C::Ogt | C::Ugt) => order.is_gt(),
        (Some(order), C::Ge | C::Oge | C::Uge) => order.is_ge(),
        (Some(_), _) => code == C::Ordered,
    };
    Lane::from(holds).poison_if(is_poison)
}

/// `classes` has a bit for each of: signalling NaN, quiet NaN, and then from minus infinity to plus
/// infinity, with the normal numbers, the subnormal ones and the zero of each sign.
fn is_in_class(format: Format, lane: &Lane, classes: u32) -> Lane {
    Lane::compute(1, [lane], |[bits]| {
        let value = format.decode(bits);
        let size = match () {
            () if value.is_zero() => 0,
            () if format.is_subnormal(bits) => 1,
            () => 2 + u32::from(value.is_infinite()),
        };
        let class = match value.is_nan() {
            true => u32::from(!format.is_signaling(bits)),
            false => {
                if value.is_negative() {
                    5 - size
                } else {
                    6 + size
                }
            }
        };
        (classes >> class & 1 == 1).into()
    })
}

pub(in crate::eval) fn int_to_float(lane: &Lane, sign: Sign, format: Format) -> Lane {
    Lane::compute(format.width(), [lane], |[bits]| {
        let magnitude = Lane::from(format.nearest(&bits.magnitude(sign), 0));
        magnitude.field(0, format.width() - 1).below(&(sign == Signed && bits.is_negative()).into())
    })
}

/// A float as a signed integer that is out of range for `width` bits if the float is, and whether it
/// is a NaN, which gives 0.
pub(in crate::eval) fn float_to_int(
    format: Format,
    lane: &Lane,
    round: Round,
    width: u32,
) -> (Lane, Lane) {
    let Some(bits) = known(format, lane) else {
        return (Lane::undefined(width + 2).poison_if(lane.is_poison()), Lane::undefined(1));
    };
    let value = format.decode(&bits).round_to_integral(round).value;
    let magnitude = match value.is_finite() {
        _ if value.is_nan() => Bits::zero(width + 2),
        true if value.ilogb() < width as i32 => integer_part(value, width + 2),
        _ => Bits::max(width + 2, Signed),
    };
    let number = Lane::from(if value.is_negative() { magnitude.neg() } else { magnitude });
    (number.poison_if(lane.is_poison()), value.is_nan().into())
}
