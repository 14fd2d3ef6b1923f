//! Addresses, loads and stores.

use std::ops::Range;

use super::control::jump_table_entry;
use super::integer::truth;
use crate::combine::Endian;
use crate::eval::bits::Bits;
use crate::eval::bits::Sign::{Signed, Unsigned};
use crate::eval::datum::{Datum, Shape};
use crate::eval::format::Format;
use crate::eval::inputs::Request;
use crate::eval::lane::Lane;
use crate::eval::memory::{Address, Byte};
use crate::eval::operation::Operation;
use crate::eval::outcome::{Access, Stored};
use crate::eval::symbols::Symbol;
use crate::ir::{Extension, Indexing, MemOperand, Opcode as O, Payload, ValueType};

pub(super) fn evaluate(operation: &mut Operation<'_>, opcode: O) -> Option<Datum> {
    let node = operation.node();
    match opcode {
        O::LOAD => load(operation, node.memory()?),
        O::STORE => store(operation, node.memory()?),
        O::MLOAD | O::MSTORE => masked(operation, node.memory()?),
        O::LIFETIME_START => operation.done(),
        O::LIFETIME_END => {
            operation
                .outcome
                .ended
                .push((operation.order.calls, Symbol::of(node.operand_node(1)?)?.object));
            operation.done()
        }
        _ => {
            // A target's flags pick a part of the address, or a way to it, that only its nodes know.
            let has_flags = match node.payload()? {
                Payload::Global(symbol) | Payload::External(symbol) => symbol.target_flags() != 0,
                Payload::JumpTable { target_flags, .. } => *target_flags != 0,
                _ => false,
            };
            if has_flags && operation.mode.machine.family.is_none() {
                operation.guess()?;
            }
            Some(Lane::new(operation.shape()?.width, Symbol::of(node)?.address()).into())
        }
    }
}

/// The address that is accessed, and the one that an indexed access gives.
fn addresses(
    operation: &Operation<'_>,
    access: &MemOperand,
    base: usize,
) -> Option<(Lane, Option<Lane>)> {
    let address = operation.scalar(base)?;
    let Some(indexing) = access.indexing() else { return Some((address.clone(), None)) };
    let offset = operation.scalar(base + 1)?.resize(address.width(), Signed);
    let moved = if matches!(indexing, Indexing::PreInc | Indexing::PostInc) {
        address.add(&offset)
    } else {
        address.sub(&offset)
    };
    let accessed =
        if matches!(indexing, Indexing::PreInc | Indexing::PreDec) { &moved } else { address };
    Some((accessed.clone(), Some(moved)))
}

fn load(operation: &mut Operation<'_>, access: &MemOperand) -> Option<Datum> {
    let (ty, (address, moved)) = (operation.ty()?, addresses(operation, access, 1)?);
    operation.further.extend(moved.map(Datum::from));
    if access.pointer() == Some("got") {
        return Some(address.into());
    }
    // The log does not print the bounds, which LLVM may rely on.
    if ["!range", "!nofpclass"].iter().any(|name| access.metadata.contains(name)) {
        operation.guess()?;
    }
    let stored = access.narrow_type().unwrap_or(ty);
    let loaded = read(operation, &address, stored)?;
    convert(loaded, stored, ty, access.extension())
}

/// What an extending load or a truncating store does to each lane.
fn convert(
    mut datum: Datum,
    from: ValueType,
    to: ValueType,
    extension: Option<Extension>,
) -> Option<Datum> {
    let width = Shape::of(to)?.width;
    if from != to {
        for lane in datum.lanes_mut() {
            *lane = match (Format::of(from).zip(Format::of(to)), extension) {
                (Some((from, to)), _) => {
                    Lane::compute(width, [lane], |[bits]| to.encode(from.decode(bits)).into())
                }
                (None, Some(Extension::Sign)) => lane.resize(width, Signed),
                (None, Some(Extension::Zero)) => lane.resize(width, Unsigned),
                (None, _) => lane.any_resize(width),
            };
        }
    }
    Some(datum)
}

fn store(operation: &mut Operation<'_>, access: &MemOperand) -> Option<Datum> {
    let ty = operation.operand_type(1)?;
    let stored = access.narrow_type().unwrap_or(ty);
    let value = operation.operand(1).and_then(|value| convert(value.clone(), ty, stored, None));
    let (address, moved) = addresses(operation, access, 2).unzip();
    write(
        operation,
        address.as_ref(),
        Shape::of(stored)?,
        value.as_ref().and_then(Datum::as_lanes),
    );
    match access.indexing() {
        Some(_) => Some(moved.flatten().map(Datum::from).unwrap_or_default()),
        None => operation.done(),
    }
}

/// masked_load chain, address, offset, mask, other lanes; masked_store chain, value, address, offset, mask
fn masked(operation: &mut Operation<'_>, access: &MemOperand) -> Option<Datum> {
    let is_plain = access.indexing().is_none()
        && access.narrow_type().is_none()
        && access.rare.as_ref().is_none_or(|rare| rare.suffixes.is_empty());
    let [base, mask, values] = if access.is_store() { [2, 4, 1] } else { [1, 3, 4] };
    let element = operation.operand_type(values)?.element();
    let shape = Shape::of(element).filter(|shape| is_plain && shape.width % 8 == 0)?;
    let (base, mut lanes) = (operation.scalar(base)?, operation.lanes(values)?.to_vec());
    let mask = operation
        .lanes(mask)?
        .iter()
        .map(|lane| truth(lane)?.defined().cloned())
        .collect::<Option<Vec<_>>>()?;
    for (number, (lane, _)) in
        (0..).zip(lanes.iter_mut().zip(mask)).filter(|(_, (_, bit))| !bit.is_zero())
    {
        let address = base.add(&Lane::new(base.width(), number * u64::from(shape.width / 8)));
        match access.is_store() {
            true => write(operation, Some(&address), shape, Some(std::slice::from_ref(lane))),
            false => *lane = read(operation, &address, element)?.as_scalar()?.clone(),
        }
    }
    if access.is_store() { operation.done() } else { Some(lanes.into()) }
}

/// Where an access of so many bytes starts. It traps on an address that is not defined.
fn locate(operation: &mut Operation<'_>, address: &Lane, len: u32) -> Address {
    let (node, start) = (operation.node(), address.bits().resize(64, Unsigned).clamped());
    // An object does not wrap around the end of memory.
    let wraps = start
        .checked_add(len.into())
        .is_none_or(|end| address.width() < 64 && end >> address.width() != 0);
    if address.defined().is_none() || wraps {
        operation.trap();
    }
    // Address spaces are kept apart in the top byte.
    let space = node.memory().map_or(0, |access| u64::from(access.address_space()).swap_bytes());
    Address { calls: operation.order.calls, byte: start ^ space }
}

fn find(objects: &[Range<u64>], address: Address) -> Option<&Range<u64>> {
    objects.iter().find(|object| object.contains(&address.byte))
}

/// The value of type `ty` at `address`.
pub(in crate::eval) fn read(
    operation: &mut Operation<'_>,
    address: &Lane,
    ty: ValueType,
) -> Option<Datum> {
    let (shape, endian) = (Shape::of(ty)?, operation.endian());
    let len = shape.bits().div_ceil(8);
    let (start, objects) = (locate(operation, address, len), &operation.program.objects);
    if let Some(table) = find(&objects.jump_tables, start) {
        return Some(
            jump_table_entry(operation, (start.byte - table.start) / u64::from(len), shape.width)
                .into(),
        );
    }
    if operation.node().memory().is_some_and(|access| access.pointer() == Some("jump-table")) {
        operation.trap();
    }
    let mut bytes = match objects.pools.iter().find(|(pool, _)| pool.contains(&start.byte)) {
        Some((pool, lanes)) => {
            pooled_bytes(lanes.as_ref()?, endian, (start.byte - pool.start) as usize, len)?
        }
        None => stored_bytes(operation, start, ty, endian)?,
    };
    operation.outcome.accesses.push(Access {
        node: operation.node().index,
        start,
        len,
        is_store: false,
    });
    if endian == Endian::Big {
        bytes.reverse();
    }
    let whole = join(&bytes, 8 * len)?;
    // LLVM takes the bits that fill a last byte for zeros, as it stores them.
    if !whole.bits().shr(shape.bits()).is_zero() {
        operation.trap();
    }
    if shape.lanes == 1 {
        return Some(whole.resize(shape.width, Unsigned).into());
    }
    // Poison in one byte spoils only the lanes that have a bit of it.
    Datum::from_fn(shape.lanes, |number| {
        let first = if endian == Endian::Big { shape.lanes - 1 - number } else { number } as u32
            * shape.width;
        let own = &bytes[first as usize / 8..(first + shape.width).div_ceil(8) as usize];
        Some(join(own, 8 * own.len() as u32)?.field(first % 8, shape.width))
    })
}

/// The least significant byte comes first.
fn join(bytes: &[Byte], width: u32) -> Option<Lane> {
    let (mut bits, mut mask, mut is_any_poison) =
        (Vec::with_capacity(bytes.len()), Vec::new(), false);
    for byte in bytes {
        let Byte::Known { bits: own, undefined, is_poison } = *byte else { return None };
        if undefined != 0 {
            mask.resize(bits.len(), 0);
            mask.push(undefined);
        }
        bits.push(own);
        is_any_poison |= is_poison;
    }
    let lane = Lane::from(Bits::from_bytes(&bits)).poison_if(is_any_poison);
    Some(if mask.is_empty() {
        lane
    } else {
        lane.blur(&Bits::from_bytes(&mask).resize(width, Unsigned))
    })
}

/// In the order of their addresses.
fn bytes_of(lanes: &[Lane], endian: Endian) -> Option<Vec<Byte>> {
    let width = lanes.first()?.width();
    if width % 8 != 0 && lanes.len() > 1 {
        let whole = Shape::scalar(width * lanes.len() as u32).recast(lanes, endian)?;
        return bytes_of(whole.as_lanes()?, endian);
    }
    let len = width.div_ceil(8);
    let ranks =
        (0..len).map(|number| if endian == Endian::Big { len - 1 - number } else { number });
    Some(
        lanes.iter().flat_map(|lane| ranks.clone().map(move |rank| Byte::of(lane, rank))).collect(),
    )
}

fn pooled_bytes(lanes: &[Lane], endian: Endian, offset: usize, len: u32) -> Option<Vec<Byte>> {
    Some(bytes_of(lanes, endian)?.get(offset..)?.get(..len as usize)?.to_vec())
}

/// What the run has stored, or else what was there before it.
fn stored_bytes(
    operation: &mut Operation<'_>,
    start: Address,
    ty: ValueType,
    endian: Endian,
) -> Option<Vec<Byte>> {
    let (shape, program, reader) = (Shape::of(ty)?, operation.program, operation.node().index);
    let len = shape.bits().div_ceil(8);
    if operation.order.follows_unknown || operation.outcome.is_memory_unknown {
        return None;
    }
    // Stack arguments that lie side by side are merged, and the log does not show their offsets.
    if let Some(argument) = find(&program.objects.stack_arguments, start)
        && !operation.tracks_undefined()
        && !(start.byte..start.plus(len).byte.min(argument.end))
            .all(|byte| operation.inputs.has_byte(Address { byte, ..start }))
    {
        operation.guess()?;
    }
    let stored = |operation: &Operation<'_>| {
        operation.outcome.memory.read(start, len).map(|stored| Some(stored?.byte)).collect()
    };
    if let Some(all) = stored(operation) {
        return Some(all);
    }
    let first: Vec<Byte> = match find(&program.objects.temporaries, start) {
        Some(_) => vec![Byte::UNDEFINED; len as usize],
        None => {
            let request =
                Request { shape, format: Format::of(ty), fit: &|bits| program.fit(reader, bits) };
            operation
                .inputs
                .memory(start, &request, endian)?
                .into_iter()
                .map(Byte::defined)
                .collect()
        }
    };
    Some(
        operation
            .outcome
            .memory
            .read(start, len)
            .zip(first)
            .map(|(stored, first)| stored.map_or(first, |stored| stored.byte))
            .collect(),
    )
}

/// Stores lanes of this `shape`. The address or the lanes may be unknown.
pub(in crate::eval) fn write(
    operation: &mut Operation<'_>,
    address: Option<&Lane>,
    shape: Shape,
    lanes: Option<&[Lane]>,
) {
    let (len, endian) = (shape.bits().div_ceil(8), operation.endian());
    if !operation.instruction.is_live {
        return;
    }
    let Some(address) = address else { return operation.outcome.is_memory_unknown = true };
    let start = locate(operation, address, len);
    let bytes = lanes.filter(|lanes| shape.fits(lanes)).and_then(|lanes| bytes_of(lanes, endian));
    let mut bytes = bytes.unwrap_or_else(|| vec![Byte::Unknown; len as usize]);
    // What fills the last byte is up to the target.
    let last = if endian == Endian::Big { bytes.first_mut() } else { bytes.last_mut() };
    if let Some(Byte::Known { undefined, .. }) = last
        && !shape.bits().is_multiple_of(8)
        && operation.tracks_undefined()
    {
        *undefined |= u8::MAX << (shape.bits() % 8);
    }
    let is_output = operation.instruction.is_effect;
    operation.outcome.memory.write(start, bytes.into_iter().map(|byte| Stored { byte, is_output }));
    operation.outcome.accesses.push(Access {
        node: operation.node().index,
        start,
        len,
        is_store: true,
    });
}
