//! AArch64's nodes on vectors of a fixed length.

use super::lane_masks;
use crate::combine::Endian;
use crate::eval::bits::Sign::{Signed, Unsigned};
use crate::eval::datum::{Datum, Shape};
use crate::eval::format::Format;
use crate::eval::lane::Lane;
use crate::eval::meaning::{compare, compare_floats, lane, wide_product};
use crate::eval::operation::Operation;
use crate::ir::{CondCode, Flags, Opcode as O};

pub(super) fn evaluate(operation: &mut Operation<'_>, name: &str) -> Option<Datum> {
    let shape @ Shape { lanes: count, width } = operation.shape()?;
    let (first, second) = (operation.lanes(0), operation.lanes(1));
    // A byte, and how far it is shifted.
    let immediate = |position: usize| {
        Some(
            Lane::new(width, operation.number(position)?.into())
                .shl(operation.number(position + 1)?),
        )
    };
    match name {
        // It keeps the bits of a register, in which lane 0 is lowest in either byte order.
        "NVCAST" => shape.recast(first?, Endian::Little),
        "DUP" => Some(shape.filled(operation.scalar(0)?.field(0, width))),
        "DUPLANE8" | "DUPLANE16" | "DUPLANE32" | "DUPLANE64" => {
            Some(shape.filled(first?.get(operation.number(1)? as usize)?.clone()))
        }
        "MOVI" => Some(shape.filled(operation.scalar(0)?.field(0, width))),
        "MOVIshift" => Some(shape.filled(immediate(0)?)),
        "MVNIshift" => Some(shape.filled(immediate(0)?.not())),
        // Each bit of the immediate stands for a byte.
        "MOVIedit" => {
            let bytes =
                (0..8).map(|bit| Some(operation.scalar(0)?.field(bit, 1).resize(8, Signed)));
            Some(
                shape.filled(
                    bytes
                        .collect::<Option<Vec<_>>>()?
                        .into_iter()
                        .reduce(|low, byte| low.below(&byte))?,
                ),
            )
        }
        "BICi" => operation.map([0], |[a]| Some(a.and(&immediate(1)?.not()))),
        "ORRi" => operation.map([0], |[a]| Some(a.or(&immediate(1)?))),
        "BSP" => operation.map([0, 1, 2], |[mask, a, b]| Some(mask.and(a).or(&mask.not().and(b)))),
        "VSHL" => operation.map([0], |[a]| Some(a.shl(operation.number(1)?))),
        "VLSHR" => operation.map([0], |[a]| Some(a.shr(operation.number(1)?, Unsigned))),
        "VASHR" => operation.map([0], |[a]| Some(a.shr(operation.number(1)?, Signed))),
        "UMULL" => operation.map([0, 1], |[a, b]| Some(wide_product(a, b, Unsigned))),
        "SMULL" => operation.map([0, 1], |[a, b]| Some(wide_product(a, b, Signed))),
        // Only lane 0 of the result is meant.
        // The instructions clear the other lanes, and LLVM relies on it.
        "UADDV" | "SADDV" | "UMAXV" | "UMINV" | "SMAXV" | "SMINV" => {
            let step = O::generic(&name[..4].to_lowercase()).unwrap_or(O::ADD);
            let (head, rest) = first?.split_first()?;
            let all = rest.iter().try_fold(head.clone(), |all, next| lane(step, &[&all, next]))?;
            Datum::from_fn(count, |number| {
                Some(if number == 0 { all.clone() } else { Lane::new(width, 0) })
            })
        }
        _ if name.starts_with("CM") || name.starts_with("FCM") => comparison(operation, name),
        _ => Datum::from_fn(count, |number| {
            let source = shuffle(operation, name, shape, number)?;
            first?.get(source).or_else(|| second?.get(source - first?.len())).cloned()
        }),
    }
}

/// A name that ends in `z` compares with zero.
fn comparison(operation: &Operation<'_>, name: &str) -> Option<Datum> {
    use CondCode as C;
    let code = match name.trim_end_matches('z') {
        "CMEQ" => C::Eq,
        "CMGE" => C::Ge,
        "CMGT" => C::Gt,
        "CMLE" => C::Le,
        "CMLT" => C::Lt,
        "CMHI" => C::Ugt,
        "CMHS" => C::Uge,
        "FCMEQ" => C::Oeq,
        "FCMGE" => C::Oge,
        "FCMGT" => C::Ogt,
        "FCMLE" => C::Ole,
        "FCMLT" => C::Olt,
        _ => return None,
    };
    let holds = |a: &Lane, b: &Lane| match name.starts_with('F') {
        true => {
            Some(compare_floats(Format::of(operation.operand_type(0)?)?, code, Flags::NONE, a, b))
        }
        false => compare(code, a, b),
    };
    match name.ends_with('z') {
        true => lane_masks(operation, [0], |[a]| holds(a, &Lane::new(a.width(), 0))),
        false => lane_masks(operation, [0, 1], |[a, b]| holds(a, b)),
    }
}

/// Which of the lanes of both operands, one after the other, lane `number` is.
fn shuffle(
    operation: &Operation<'_>,
    name: &str,
    Shape { lanes: count, width }: Shape,
    number: usize,
) -> Option<usize> {
    let operand_start = number % 2 * count;
    let reversed_within = |bits: u32| Some(number ^ ((bits / width) as usize).checked_sub(1)?);
    Some(match name {
        "ZIP1" => operand_start + number / 2,
        "ZIP2" => operand_start + (count + number) / 2,
        "UZP1" => 2 * number,
        "UZP2" => 2 * number + 1,
        "TRN1" => operand_start + (number & !1),
        "TRN2" => operand_start + (number | 1),
        "REV16" => reversed_within(16)?,
        "REV32" => reversed_within(32)?,
        "REV64" => reversed_within(64)?,
        "EXT" => number + operation.number(2)?.checked_mul(8)? as usize / width as usize,
        _ => return None,
    })
}

/// What a shift by a vector is lowered to. The first operand is the intrinsic's number.
pub(super) fn intrinsic(operation: &Operation<'_>, name: &str) -> Option<Datum> {
    let sign = match name {
        "llvm.aarch64.neon.ushl" => Unsigned,
        "llvm.aarch64.neon.sshl" => Signed,
        _ => return None,
    };
    // The low byte of the amount counts, and a negative one shifts right.
    operation.map([1, 2], |[a, amount]| {
        Some(Lane::compute(a.width(), [&amount.field(0, 8)], |[amount]| {
            let distance = amount.magnitude(Signed).clamped() as u32;
            if amount.is_negative() { a.shr(distance, sign) } else { a.shl(distance) }
        }))
    })
}
