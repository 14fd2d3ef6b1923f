//! x86's vector nodes that move lanes or add them up. Most treat each 128 bits of a wider vector as a
//! vector of their own.

use crate::eval::block::{Lane, Lanes, Operand, Shape, Site};
use crate::eval::meaning::{compute, float_to_int, overflows, saturate, wide_product};
use crate::eval::term::Sign::{Signed, Unsigned};
use crate::eval::term::{Format, Term};
use crate::ir::{CondCode, Endian, Flags, Opcode, ValueType};
use Source::{First, Second, Zero};

const BLOCK_BITS: u32 = 128;

pub(super) fn lower<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let name = site.name.strip_prefix("X86ISD::").or(site.name.strip_prefix("x86::"))?;
    let (shape @ Shape { lanes: count, width }, first, second) =
        (site.shape()?, site.lanes(0), site.lanes(1));
    let zero = Lane::from(site.terms().number(width, 0));
    let block = (BLOCK_BITS / width).max(1) as usize;
    // The sum of `each` over the lanes of both operands that one lane of the result covers.
    let sums = |each: &dyn Fn(Term<'t>, Term<'t>) -> Option<Term<'t>>| {
        let (first, second) = first
            .zip(second)
            .filter(|(a, b)| Shape::of_lanes(a) == Shape::of_lanes(b) && a.len() >= count)?;
        let sum = |(a, b): (&[Lane<'t>], &[Lane<'t>])| {
            a.iter().zip(b).try_fold(zero, |sum, (a, b)| {
                Some(
                    sum.with(sum.bits + each(a.bits, b.bits)?.resize(width, Unsigned))
                        .poison_if(a.poison | b.poison),
                )
            })
        };
        first.chunks(first.len() / count).zip(second.chunks(first.len() / count)).map(sum).collect()
    };
    match name {
        // Past the width, a shift leaves zeros, or copies of the sign.
        "VSHLI" | "VSHLV" => site.map([0, 1], |_, [a, amount]| Some(a.shl_by(amount))),
        "VSRLI" | "VSRLV" => site.map([0, 1], |_, [a, amount]| Some(a.shr_by(amount, Unsigned))),
        "VSRAI" | "VSRAV" => site.map([0, 1], |_, [a, amount]| Some(a.shr_by(amount, Signed))),
        "MOVMSK" => {
            let signs: Lanes<'t> = first
                .filter(|lanes| !lanes.is_empty())?
                .iter()
                .map(|lane| lane.with(lane.bits.top_bit()))
                .collect();
            Some([Lane::join(&signs).resize(width, Unsigned)].into())
        }
        "VPMADDWD" => sums(&|a, b| Some(wide_product(a, b, Signed))),
        "PSADBW" => sums(&|a, b| Some(compute(Opcode::ABDU, Flags::NONE, &[a, b])?.bits)),
        "PACKSS" | "PACKUS" => (0..count)
            .map(|number| {
                let half = (block / 2).max(1);
                let source = if (number / half).is_multiple_of(2) { first? } else { second? }
                    .get(number / half / 2 * half + number % half)?;
                Some(source.with(saturate(
                    source.bits,
                    Signed,
                    width,
                    if name == "PACKSS" { Signed } else { Unsigned },
                )))
            })
            .collect(),
        // What does not fit gives the most negative number, and lanes that have no source are zero.
        "CVTTP2SI" | "CVTTS2SI" => {
            let format = Format::of(site.operand_type(0)?)
                .filter(|format| first.is_some_and(|lanes| lanes[0].width() == format.width()))?;
            let is_nan = site.apply(
                "setcc",
                Flags::NONE,
                &[ValueType::I1],
                &[
                    site.operands[0].clone(),
                    site.operands[0].clone(),
                    Operand::condition(CondCode::Unordered),
                ],
            )?;
            let convert = |(lane, is_nan): (&Lane<'t>, &Lane<'t>)| {
                let number = float_to_int(format, lane.bits, width);
                lane.with(
                    (is_nan.bits | overflows(number, width, Signed))
                        .select(zero.bits.like(1).shl(width - 1), number.extract(0, width)),
                )
            };
            Some(
                first?
                    .iter()
                    .zip(&is_nan[0])
                    .map(convert)
                    .chain(std::iter::repeat(zero))
                    .take(count)
                    .collect(),
            )
        }
        "repeat" => Shape::of_lanes(first?).and_then(|own| {
            shape.recast(&first?.repeat((shape.bits() / own.bits()) as usize), Endian::Little)
        }),
        "VZEXT_LOAD" | "VBROADCAST_LOAD" | "SUBV_BROADCAST_LOAD" => {
            let ty = ValueType::int(
                u32::try_from(site.node.memory()?.size_bytes()? * 8)
                    .ok()
                    .filter(|bits| *bits > 0)?,
            );
            let loaded = Operand::new(ty, &site.load(site.scalar(0)?, ty)?);
            site.act_as(if name == "VZEXT_LOAD" { "zero_widen" } else { "x86::repeat" }, &[loaded])
        }
        "PSHUFB" if shape.fits(first?) && shape.fits(second?) => (0..count)
            .map(|number| {
                let (control, own) = (second?[number], first?.chunks(block).nth(number / block)?);
                Some(control.with(control.bits.top_bit()).select(zero, Lane::pick(own, control)?))
            })
            .collect(),
        "VPERMV" if shape.fits(second?) => {
            first?.iter().map(|index| Lane::pick(second?, *index)).collect()
        }
        _ => (0..count)
            .map(|number| match shuffle(site, name, block, number)? {
                First(lane) => first?.get(lane).copied(),
                Second(lane) => second?.get(lane).copied(),
                Zero => Some(zero),
            })
            .collect(),
    }
}

enum Source {
    First(usize),
    Second(usize),
    Zero,
}

/// Where lane `number` of a shuffle with a fixed pattern comes from. 128 bits have `block` lanes.
fn shuffle(site: &Site<'_, '_>, name: &str, block: usize, number: usize) -> Option<Source> {
    let (start, place) = (number / block * block, number % block);
    let immediate = || Some(site.number(site.operands.len().checked_sub(1)?)? as usize);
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
        "VZEXT_MOVL" if number == 0 => First(0),
        "MOVDDUP" | "MOVSLDUP" => First(number & !1),
        "MOVSHDUP" => First(number | 1),
        "BLENDI" if immediate()? >> (number % 8) & 1 == 1 => Second(number),
        "BLENDI" => First(number),
        "VSHLDQ" => place.checked_sub(immediate()?).map_or(Zero, |lane| First(start + lane)),
        "VSRLDQ" if place + immediate()? < block => First(number + immediate()?),
        "VSRLDQ" | "VZEXT_MOVL" => Zero,
        "PALIGNR" => match (place + immediate()?) / block {
            0 => Second(number + immediate()?),
            1 => First(number + immediate()? - block),
            _ => Zero,
        },
        // The immediate has the lanes to clear, the lane to write, and the lane to read.
        "INSERTPS" if immediate()? >> (number % 4) & 1 == 1 => Zero,
        "INSERTPS" if Some(number) == of_four(2) => {
            Second(if site.lanes(1)?.len() == 1 { 0 } else { of_four(3)? })
        }
        "INSERTPS" => First(number),
        // Each half of the result has four bits of the immediate.
        "VPERM2X128" => match immediate()? >> (number / block % 2 * 4) & 0b1011 {
            half @ 0..2 => First(half * block + place),
            half @ 2..4 => Second((half - 2) * block + place),
            _ => Zero,
        },
        _ => return None,
    })
}
