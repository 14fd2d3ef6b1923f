//! x86's vector nodes. Most treat each 128 bits of a wider vector as a vector of their own.

use super::lane_masks;
use super::x86::test_flags;
use crate::combine::Endian;
use crate::eval::bits::Sign::{Signed, Unsigned};
use crate::eval::datum::{Datum, Shape};
use crate::eval::lane::Lane;
use crate::eval::meaning::{self, lane, saturate, wide_product};
use crate::eval::operation::Operation;
use crate::ir::{Opcode as O, ValueType};

const BLOCK_BITS: u32 = 128;

pub(super) fn evaluate(operation: &mut Operation<'_>, name: &str) -> Option<Datum> {
    let shape @ Shape { lanes: count, width } = operation.shape()?;
    let zero = || Lane::new(width, 0);
    let (first, second) = (operation.lanes(0), operation.lanes(1));
    // The sum of `each` over the lanes of both operands that one lane of the result covers.
    let sums = |each: &dyn Fn(&Lane, &Lane) -> Option<Lane>| {
        let covered = first?.len() / count;
        Datum::from_fn(count, |number| {
            let mut pairs = first?.iter().zip(second?).skip(number * covered).take(covered);
            pairs.try_fold(zero(), |sum, (a, b)| Some(sum.add(&each(a, b)?)))
        })
    };
    match name {
        "PCMPEQ" => lane_masks(operation, [0, 1], |[a, b]| Some(a.equals(b))),
        "PCMPGT" => lane_masks(operation, [0, 1], |[a, b]| Some(b.less(a, Signed))),
        "MOVMSK" => Some(
            first?
                .iter()
                .map(Lane::top_bit)
                .reduce(|low, bit| low.below(&bit))?
                .resize(width, Unsigned)
                .into(),
        ),
        "PTEST" => {
            let none = |of: fn(&Lane) -> Lane| {
                first?
                    .iter()
                    .zip(second?)
                    .map(|(a, b)| of(a).and(b).is_zero())
                    .reduce(|all, one| all.and(&one))
            };
            Some(test_flags(none(Lane::clone)?, false.into(), none(Lane::not)?))
        }
        "BLENDV" => operation.map([0, 1, 2], |[mask, a, b]| Some(mask.top_bit().select(a, b))),

        "VSHLI" | "VSRLI" | "VSRAI" => {
            operation.map([0], |[a]| shift(name, a, operation.scalar(1)?))
        }
        "VSHLV" | "VSRLV" | "VSRAV" => operation.map([0, 1], |[a, amount]| shift(name, a, amount)),
        // The amount is the low 64 bits of the second vector.
        "VSHL" | "VSRL" | "VSRA" => {
            let amounts = Shape { lanes: 2, width: 64 }.recast(second?, Endian::Little)?;
            operation.map([0], |[a]| shift(name, a, amounts.as_lanes()?.first()?))
        }
        "PMULUDQ" => operation
            .map([0, 1], |[a, b]| Some(wide_product(&a.field(0, 32), &b.field(0, 32), Unsigned))),
        "PMULDQ" => operation
            .map([0, 1], |[a, b]| Some(wide_product(&a.field(0, 32), &b.field(0, 32), Signed))),
        "VPMADDWD" => sums(&|a, b| Some(wide_product(a, b, Signed))),
        "PSADBW" => sums(&|a, b| Some(lane(O::ABDU, &[a, b])?.resize(width, Unsigned))),
        "PACKSS" | "PACKUS" => {
            let half = (BLOCK_BITS / width / 2).max(1) as usize;
            Datum::from_fn(count, |number| {
                let source = if (number / half).is_multiple_of(2) { first? } else { second? }
                    .get(number / half / 2 * half + number % half)?;
                Some(saturate(
                    source,
                    Signed,
                    width,
                    if name == "PACKSS" { Signed } else { Unsigned },
                ))
            })
        }

        "PEXTRB" | "PEXTRW" => {
            Some(first?.get(operation.number(1)? as usize)?.resize(width, Unsigned).into())
        }
        "PINSRB" | "PINSRW" => {
            let mut lanes = first?.to_vec();
            *lanes.get_mut(operation.number(2)? as usize)? = operation.scalar(1)?.field(0, width);
            Some(lanes.into())
        }
        "VBROADCAST" => Some(shape.filled(first?.first()?.field(0, width))),
        "VZEXT_MOVL" => {
            Datum::from_fn(
                count,
                |number| if number == 0 { first?.first().cloned() } else { Some(zero()) },
            )
        }
        "VZEXT_LOAD" | "VBROADCAST_LOAD" | "SUBV_BROADCAST_LOAD" => {
            let bits = u32::try_from(operation.node().memory()?.size_bytes()? * 8)
                .ok()
                .filter(|bits| *bits > 0)?;
            let loaded = meaning::read(operation, operation.scalar(1)?, ValueType::int(bits))?;
            let part = |number| {
                if number == 0 || name != "VZEXT_LOAD" {
                    loaded.as_scalar().cloned()
                } else {
                    Some(Lane::new(bits, 0))
                }
            };
            shape.recast(
                Datum::from_fn((shape.bits() / bits) as usize, part)?.as_lanes()?,
                Endian::Little,
            )
        }
        "PSHUFB" => Datum::from_fn(count, |number| {
            let control = second?.get(number)?;
            let source = |index: u64| first?.get(number / 16 * 16 + index as usize).cloned();
            let picked = control
                .field(0, 4)
                .value()
                .map_or(Some(Lane::undefined(8)), |index| source(index.clamped()))?;
            Some(control.top_bit().select(&zero(), &picked))
        }),
        "VPERMV" => Datum::from_fn(count, |number| {
            let index = first?.get(number)?.field(0, count.ilog2().max(1));
            index.defined().map_or(Some(Lane::undefined(width)), |index| {
                second?.get(index.clamped() as usize).cloned()
            })
        }),
        _ => Datum::from_fn(count, |number| match shuffle(operation, name, shape, number)? {
            Source::First(lane) => first?.get(lane).cloned(),
            Source::Second(lane) => second?.get(lane).cloned(),
            Source::Zero => Some(zero()),
        }),
    }
}

/// Past the width, a shift leaves zeros, or copies of the sign.
fn shift(name: &str, a: &Lane, amount: &Lane) -> Option<Lane> {
    Some(Lane::compute(a.width(), [amount], |[amount]| {
        let amount = amount.clamped().min(a.width().into()) as u32;
        match name.get(..4) {
            Some("VSHL") => a.shl(amount),
            Some("VSRL") => a.shr(amount, Unsigned),
            _ => a.shr(amount, Signed),
        }
    }))
}

enum Source {
    First(usize),
    Second(usize),
    Zero,
}

/// Where lane `number` of a shuffle with a fixed pattern comes from.
fn shuffle(operation: &Operation<'_>, name: &str, shape: Shape, number: usize) -> Option<Source> {
    use Source::{First, Second, Zero};
    let block = (BLOCK_BITS / shape.width).max(1) as usize;
    let (start, place) = (number / block * block, number % block);
    let immediate = || Some(operation.number(operation.count().checked_sub(1)?)? as usize);
    // The immediate has two bits for each of four lanes, or one for each lane of 64 bits.
    let of_four = |place: usize| Some(immediate()? >> (place % 4 * 2) & 3);
    let picked =
        || if block == 2 { Some(immediate()? >> (number % 8) & 1) } else { of_four(place) };
    let alternate = |lane: usize| if number.is_multiple_of(2) { First(lane) } else { Second(lane) };
    Some(match name {
        "PSHUFD" | "VPERMILPI" => First(start + picked()?),
        "PSHUFLW" if place < 4 => First(start + of_four(place)?),
        "PSHUFHW" if place >= 4 => First(start + 4 + of_four(place)?),
        "PSHUFLW" | "PSHUFHW" => First(number),
        "VPERMI" => First(number / 4 * 4 + of_four(number)?),
        "SHUFP" if place < block / 2 => First(start + picked()?),
        "SHUFP" => Second(start + picked()?),
        "UNPCKL" => alternate(start + place / 2),
        "UNPCKH" => alternate(start + (block + place) / 2),
        "MOVLHPS" if number < 2 => First(number),
        "MOVLHPS" => Second(number - 2),
        "MOVHLPS" if number < 2 => Second(number + 2),
        "MOVSS" | "MOVSD" | "MOVSH" if number == 0 => Second(0),
        "MOVHLPS" | "MOVSS" | "MOVSD" | "MOVSH" => First(number),
        "MOVDDUP" | "MOVSLDUP" => First(number & !1),
        "MOVSHDUP" => First(number | 1),
        "BLENDI" if immediate()? >> (number % 8) & 1 == 1 => Second(number),
        "BLENDI" => First(number),
        "VSHLDQ" => place.checked_sub(immediate()?).map_or(Zero, |lane| First(start + lane)),
        "VSRLDQ" if place + immediate()? < block => First(number + immediate()?),
        "VSRLDQ" => Zero,
        "PALIGNR" => match (place + immediate()?) / block {
            0 => Second(number + immediate()?),
            1 => First(number + immediate()? - block),
            _ => Zero,
        },
        _ => return None,
    })
}
