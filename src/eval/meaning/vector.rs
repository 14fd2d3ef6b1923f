//! The opcodes that build vectors, take them apart, and move their lanes.

use smallvec::smallvec;

use super::lanewise::{compute, sign_of};
use crate::eval::block::{Lane, Lanes, Operand, Shape, Site};
use crate::eval::term::Sign::Unsigned;
use crate::eval::term::Term;
use crate::ir::{Flags, Opcode as O, Payload};

/// An integer operand may be wider than an element and is truncated; a result may be wider and is
/// extended with undefined bits.
pub(super) fn lower<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    let (shape @ Shape { lanes: count, width }, terms) = (site.shape()?, site.terms());
    let operands = site.operands;
    let element = |position: usize| {
        Some(
            Lane::join(operands.get(position)?.lanes().filter(|lanes| !lanes.is_empty())?)
                .resize(width, Unsigned),
        )
    };
    // The lanes of all operands, one after the other.
    let joined = || Some(operands.iter().map(Operand::lanes).collect::<Option<Vec<_>>>()?.concat());
    match opcode {
        O::BITCAST => {
            let lanes = site
                .lanes(0)
                .filter(|lanes| Shape::of_lanes(lanes).map(Shape::bits) == Some(shape.bits()))?;
            if lanes.len() == count {
                Some(lanes.into())
            } else {
                shape.recast(lanes, site.context.endian())
            }
        }
        O::BUILD_VECTOR if operands.len() == count => (0..count).map(element).collect(),
        O::SPLAT_VECTOR => Some(smallvec![element(0)?; count]),
        O::SPLAT_VECTOR_PARTS => Some(
            smallvec![Lane::join(&joined().filter(|parts| !parts.is_empty())?).resize(width, Unsigned); count],
        ),
        O::SCALAR_TO_VECTOR => (0..count)
            .map(|number| if number == 0 { element(0) } else { Some(site.undefined_lane(width)) })
            .collect(),
        O::STEP_VECTOR => (0..count)
            .map(|number| Some((element(0)?.bits * terms.number(width, number as u128)).into()))
            .collect(),
        O::VSCALE => Some(
            [(element(0)?.bits * terms.number(width, site.context.vscale().into())).into()].into(),
        ),
        O::GET_ACTIVE_LANE_MASK if site.are_alike(&[0, 1]) => {
            let [start, end] = [site.scalar(0)?, site.scalar(1)?]
                .map(|bound| bound.resize(bound.width() + u32::BITS, Unsigned));
            let is_active = |number| {
                start
                    .with((start.bits + start.bits.like(number as i128)).less(end.bits, Unsigned))
                    .poison_if(end.poison)
            };
            site.booleans(&(0..count).map(is_active).collect::<Vec<_>>(), site.ty()?)
        }
        O::EXTRACT_VECTOR_ELT => {
            let (lanes, index) = (site.lanes(0)?, site.scalar(1)?);
            let found = Lane::pick(lanes, index)?.poison_if(is_past(index.bits, lanes.len()));
            Some([site.any_resize(found, width)].into())
        }
        O::INSERT_VECTOR_ELT => {
            let (lanes, new, index) =
                (site.lanes(0).filter(|lanes| shape.fits(lanes))?, element(1)?, site.scalar(2)?);
            let (wide, index) = (
                index.bits.resize(u64::BITS, Unsigned),
                index.poison_if(is_past(index.bits, count)),
            );
            Some(
                (0..)
                    .zip(lanes)
                    .map(|(number, old)| {
                        index.with(wide.equals(wide.like(number))).select(new, *old)
                    })
                    .collect(),
            )
        }
        O::CONCAT_VECTORS => joined().map(Lanes::from),
        O::EXTRACT_SUBVECTOR => {
            let start = site.number(1)? as usize * count / site.ty()?.lanes()? as usize;
            site.lanes(0)?.get(start..)?.get(..count).map(Lanes::from)
        }
        O::INSERT_SUBVECTOR => {
            let (mut lanes, part) = (Lanes::from(site.lanes(0)?), site.lanes(1)?);
            let start =
                site.number(2)? as usize * part.len() / site.operand_type(1)?.lanes()? as usize;
            lanes.get_mut(start..)?.get_mut(..part.len())?.copy_from_slice(part);
            Some(lanes)
        }
        O::VECTOR_SHUFFLE => {
            let (Payload::Shuffle(mask), lanes) = (site.node.payload()?, joined()?) else {
                return None;
            };
            let lane = |source: &Option<u32>| {
                source.map_or_else(
                    || Some(site.undefined_lane(width)),
                    |source| lanes.get(source as usize).copied(),
                )
            };
            mask.iter().map(lane).collect()
        }
        O::VECTOR_REVERSE => Some(site.lanes(0)?.iter().rev().copied().collect()),
        O::VECTOR_SPLICE_LEFT => {
            joined()?.get(site.number(2)? as usize..)?.get(..count).map(Lanes::from)
        }
        O::VECTOR_SPLICE_RIGHT => joined()?
            .get(count.checked_sub(site.number(2)? as usize)?..)?
            .get(..count)
            .map(Lanes::from),
        O::VECTOR_INTERLEAVE | O::VECTOR_DEINTERLEAVE if !operands.is_empty() => {
            let (lanes, parts) = (joined()?, operands.len());
            let source = |part: usize, number: usize| match opcode {
                O::VECTOR_DEINTERLEAVE => number * parts + part,
                _ => (part * count + number) % parts * count + (part * count + number) / parts,
            };
            let result = |part| {
                (0..count)
                    .map(|number| lanes.get(source(part, number)).copied())
                    .collect::<Option<Lanes<'t>>>()
            };
            site.further = (1..parts).map(result).collect::<Option<_>>()?;
            result(0)
        }
        O::VECTOR_COMPRESS if site.are_alike(&[0, 2]) => {
            let (mut lanes, mut next) =
                (Lanes::from(site.lanes(2)?), Lane::from(terms.number(u16::BITS, 0)));
            for (lane, is_kept) in site.lanes(0)?.iter().zip(site.truths(1)?) {
                for (number, old) in (0..).zip(&mut lanes) {
                    *old = is_kept
                        .with(is_kept.bits & next.bits.equals(next.bits.like(number)))
                        .select(*lane, *old);
                }
                next.bits = next.bits + is_kept.bits.resize(u16::BITS, Unsigned);
            }
            Some(lanes)
        }
        O::ANY_EXTEND_VECTOR_INREG => Some(
            site.lanes(0)?.iter().take(count).map(|lane| site.any_resize(*lane, width)).collect(),
        ),
        O::SIGN_EXTEND_VECTOR_INREG | O::ZERO_EXTEND_VECTOR_INREG => Some(
            site.lanes(0)?
                .iter()
                .take(count)
                .map(|lane| lane.resize(width, sign_of(opcode)))
                .collect(),
        ),
        O::CTTZ_ELTS | O::CTTZ_ELTS_ZERO_POISON => {
            let set = site.map([0], |_, [lane]| Some(!lane.is_zero()))?;
            let scalar = if opcode == O::CTTZ_ELTS { O::CTTZ } else { O::CTTZ_ZERO_POISON };
            let mask = Lane::join(&set);
            let zeros = compute(scalar, Flags::NONE, &[mask.bits])?.poison_if(mask.poison);
            Some([zeros.resize(width, Unsigned)].into())
        }
        O::PARTIAL_REDUCE_UMLA | O::PARTIAL_REDUCE_SMLA | O::PARTIAL_REDUCE_SUMLA => {
            partial_sums(site, opcode, shape)
        }
        _ => reduce(site, opcode, width),
    }
}

fn is_past(index: Term<'_>, count: usize) -> Term<'_> {
    let wide = index.resize(index.width().max(u16::BITS), Unsigned);
    !wide.less(wide.like(count as i128), Unsigned)
}

/// Only the sum of all lanes is promised. So each lane but the first takes any amount from the first.
fn partial_sums<'t>(site: &mut Site<'_, 't>, opcode: O, shape: Shape) -> Option<Lanes<'t>> {
    let [left, right] = [opcode != O::PARTIAL_REDUCE_UMLA, opcode == O::PARTIAL_REDUCE_SMLA]
        .map(|is_signed| sign_of(if is_signed { O::SIGN_EXTEND } else { O::ZERO_EXTEND }));
    let products = site.map([1, 2], |_, [a, b]| {
        Some(a.resize(shape.width, left) * b.resize(shape.width, right))
    })?;
    let mut sums = Lanes::from(site.lanes(0).filter(|lanes| shape.fits(lanes))?);
    for (number, product) in products.iter().enumerate() {
        let sum = &mut sums[number % shape.lanes];
        *sum = sum.with(sum.bits + product.bits).poison_if(product.poison);
    }
    for number in 1..shape.lanes {
        let moved = site.undefined_lane(shape.width).bits;
        site.block.frozen.push(moved);
        (sums[0].bits, sums[number].bits) = (sums[0].bits - moved, sums[number].bits + moved);
    }
    Some(sums)
}

fn reduce<'t>(site: &mut Site<'_, 't>, opcode: O, width: u32) -> Option<Lanes<'t>> {
    let step = match opcode {
        O::VECREDUCE_ADD => "add",
        O::VECREDUCE_MUL => "mul",
        O::VECREDUCE_AND => "and",
        O::VECREDUCE_OR => "or",
        O::VECREDUCE_XOR => "xor",
        O::VECREDUCE_SMAX => "smax",
        O::VECREDUCE_SMIN => "smin",
        O::VECREDUCE_UMAX => "umax",
        O::VECREDUCE_UMIN => "umin",
        O::VECREDUCE_SEQ_FADD | O::VECREDUCE_FADD => "fadd",
        O::VECREDUCE_SEQ_FMUL | O::VECREDUCE_FMUL => "fmul",
        O::VECREDUCE_FMAX => "fmaxnum",
        O::VECREDUCE_FMIN => "fminnum",
        O::VECREDUCE_FMAXIMUM => "fmaximum",
        O::VECREDUCE_FMINIMUM => "fminimum",
        _ => return None,
    };
    let ty = site.operands.last()?.ty.element();
    let flags = if ty.is_float() { site.flags - Flags::CONTRACT } else { Flags::NONE };
    let lanes = site.operands.iter().map(Operand::lanes).collect::<Option<Vec<_>>>()?.concat();
    let (first, rest) = lanes.split_first()?;
    let all = rest.iter().try_fold(*first, |all, next| {
        site.apply(step, flags, &[ty], &[all, *next].map(|lane| Operand::new(ty, &[lane])))?
            .first()?
            .first()
            .copied()
    })?;
    let result = [site.any_resize(all, width)].into();
    // These may take their lanes in any order.
    Some(if matches!(opcode, O::VECREDUCE_FADD | O::VECREDUCE_FMUL) {
        site.doubted(result)
    } else {
        result
    })
}
