//! The opcodes that build vectors, take them apart, and move their lanes.

use super::arithmetic::{lane, sign_of};
use super::integer::truth;
use crate::eval::datum::{Datum, Shape};
use crate::eval::lane::Lane;
use crate::eval::operation::Operation;
use crate::ir::{Opcode as O, Payload};

/// An integer operand may be wider than an element and is truncated; a result may be wider and is
/// extended with undefined bits.
pub(super) fn evaluate(operation: &mut Operation<'_>, opcode: O) -> Option<Datum> {
    let shape @ Shape { lanes: count, width } = operation.shape()?;
    let element = |position: usize| Some(operation.scalar(position)?.any_resize(width));
    // The lanes of all operands, one after the other.
    let joined = || {
        Some(operation.all_operands().map(Datum::as_lanes).collect::<Option<Vec<_>>>()?.concat())
    };
    match opcode {
        O::BITCAST => {
            let lanes = operation.lanes(0)?;
            if lanes.len() == count {
                operation.operand(0).cloned()
            } else {
                shape.recast(lanes, operation.endian())
            }
        }
        O::BUILD_VECTOR if operation.count() == count => Datum::from_fn(count, element),
        O::SPLAT_VECTOR => Some(shape.filled(element(0)?)),
        O::SCALAR_TO_VECTOR => Datum::from_fn(count, |number| {
            if number == 0 { element(0) } else { Some(Lane::undefined(width)) }
        }),
        O::STEP_VECTOR => {
            Datum::from_fn(count, |number| Some(element(0)?.mul(&Lane::new(width, number as u64))))
        }
        O::EXTRACT_VECTOR_ELT => {
            let lanes = operation.lanes(0)?;
            let found = index(operation.scalar(1)?, lanes.len())
                .map(|number| lanes[number].any_resize(width));
            Some(found.unwrap_or_else(|| Lane::poison(width)).into())
        }
        O::INSERT_VECTOR_ELT => {
            let mut lanes = operation.lanes(0)?.to_vec();
            let Some(number) = index(operation.scalar(2)?, lanes.len()) else {
                return Some(shape.filled(Lane::poison(width)));
            };
            lanes[number] = element(1)?;
            Some(lanes.into())
        }
        O::CONCAT_VECTORS => joined().map(Datum::from),
        O::EXTRACT_SUBVECTOR => Some(
            operation.lanes(0)?.get(operation.number(1)? as usize..)?.get(..count)?.to_vec().into(),
        ),
        O::INSERT_SUBVECTOR => {
            let (mut lanes, part) = (operation.lanes(0)?.to_vec(), operation.lanes(1)?);
            lanes
                .get_mut(operation.number(2)? as usize..)?
                .get_mut(..part.len())?
                .clone_from_slice(part);
            Some(lanes.into())
        }
        O::VECTOR_SHUFFLE => {
            let (Payload::Shuffle(mask), lanes) = (operation.node().payload()?, joined()?) else {
                return None;
            };
            Datum::from_fn(count, |number| match mask.get(number)? {
                Some(source) => lanes.get(*source as usize).cloned(),
                None => Some(Lane::undefined(width)),
            })
        }
        O::VECTOR_REVERSE => {
            Some(operation.lanes(0)?.iter().rev().cloned().collect::<Vec<_>>().into())
        }
        O::VECTOR_INTERLEAVE | O::VECTOR_DEINTERLEAVE if operation.count() > 0 => {
            let (lanes, parts) = (joined()?, operation.count());
            let source = |part: usize, number: usize| match opcode {
                O::VECTOR_DEINTERLEAVE => number * parts + part,
                _ => (part * count + number) % parts * count + (part * count + number) / parts,
            };
            let result =
                |part| Datum::from_fn(count, |number| lanes.get(source(part, number)).cloned());
            for part in 1..parts {
                operation.also(result(part)?);
            }
            result(0)
        }
        O::VECTOR_COMPRESS => {
            let mut lanes = Vec::new();
            for (lane, mask) in operation.lanes(0)?.iter().zip(operation.lanes(1)?) {
                lanes.extend((!truth(mask)?.defined()?.is_zero()).then(|| lane.clone()));
            }
            lanes.extend_from_slice(operation.lanes(2)?.get(lanes.len()..)?);
            Some(lanes.into())
        }
        O::ANY_EXTEND_VECTOR_INREG => {
            Datum::from_fn(count, |number| Some(operation.lanes(0)?.get(number)?.any_resize(width)))
        }
        O::SIGN_EXTEND_VECTOR_INREG | O::ZERO_EXTEND_VECTOR_INREG => {
            Datum::from_fn(count, |number| {
                Some(operation.lanes(0)?.get(number)?.resize(width, sign_of(opcode)))
            })
        }
        _ => {
            let (first, rest) = operation.lanes(0)?.split_first()?;
            let step = reduction_step(opcode)?;
            Some(
                rest.iter()
                    .try_fold(first.clone(), |all, next| lane(step, &[&all, next]))?
                    .any_resize(width)
                    .into(),
            )
        }
    }
}

/// `None` unless it is sure to be below `count`.
fn index(lane: &Lane, count: usize) -> Option<usize> {
    Some(lane.defined()?.clamped())
        .filter(|number| *number < count as u64)
        .map(|number| number as usize)
}

fn reduction_step(opcode: O) -> Option<O> {
    Some(match opcode {
        O::VECREDUCE_ADD => O::ADD,
        O::VECREDUCE_MUL => O::MUL,
        O::VECREDUCE_AND => O::AND,
        O::VECREDUCE_OR => O::OR,
        O::VECREDUCE_XOR => O::XOR,
        O::VECREDUCE_SMAX => O::SMAX,
        O::VECREDUCE_SMIN => O::SMIN,
        O::VECREDUCE_UMAX => O::UMAX,
        O::VECREDUCE_UMIN => O::UMIN,
        _ => return None,
    })
}
