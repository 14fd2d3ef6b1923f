//! Addresses, loads and stores.

use crate::dag::Node;
use crate::eval::block::{Lane, Lanes, Operand, Site};
use crate::eval::term::Sign::Signed;
use crate::ir::{Extension, Flags, Indexing, MemOperand, Opcode as O, Payload, ValueType};

pub(super) fn lower<'t>(site: &mut Site<'_, 't>, opcode: O) -> Option<Lanes<'t>> {
    // In a template, the details of the node's access are spelled out.
    let details = site.node.memory().filter(|_| site.depth == 0);
    match opcode {
        O::LOAD | O::ATOMIC_LOAD => {
            let (ty, address) = (site.ty()?, indexed(site, details, 0)?);
            let narrow = details
                .and_then(MemOperand::narrow_type)
                .or_else(|| narrow_atomic(site, details?, ty));
            let loaded = site.load(address[0], narrow.unwrap_or(ty))?;
            site.further.extend(address.get(1).map(|moved| [*moved].into()));
            let mut extension = details.and_then(MemOperand::extension);
            if extension == Some(Extension::Any) && is_taken_for_zero_extended(site) {
                extension = Some(Extension::Zero);
            }
            let extended = convert(site, &loaded, narrow.unwrap_or(ty), ty, extension)?;
            // Older LLVMs do not print how the target extends an atomic load.
            Some(if narrow.is_some() && details?.extension().is_none() {
                site.doubted(extended)
            } else {
                extended
            })
        }
        O::ATOMIC_STORE if site.depth == 0 => {
            // Up to LLVM 17 the address comes first. Where the types do not tell, that is a doubt.
            let (size, [first, second]) =
                (details?.size_bytes()? * u64::from(u8::BITS), site.operands)
            else {
                return None;
            };
            let is_value = |operand: &Operand<'t>| operand.ty.bits() == Some(size);
            let is_address_first = match (is_value(first), is_value(second)) {
                (own, other) if own != other => other,
                _ if site.block.options.has_doubts => return None,
                _ => site.node.dag.at(site.node.dag.entry()).types().len() == 1,
            };
            let (value, address) = if is_address_first { (second, first) } else { (first, second) };
            let stored =
                site.view(value, narrow_atomic(site, details?, value.ty).unwrap_or(value.ty))?;
            site.store(*address.lanes()?.first()?, &stored)
        }
        O::STORE => {
            let ty = site.operand_type(0)?;
            let narrow = details.and_then(MemOperand::narrow_type);
            let (address, value) = (
                indexed(site, details, 1)?,
                convert(site, site.lanes(0)?, ty, narrow.unwrap_or(ty), None)?,
            );
            site.store(address[0], &value)?;
            Some(address[1..].into())
        }
        O::MLOAD | O::MSTORE => masked(site, details?),
        O::LIFETIME_END => site.end_lifetime(site.scalar(0)?),
        O::GLOBAL_ADDRESS
        | O::TARGET_GLOBAL_ADDRESS
        | O::EXTERNAL_SYMBOL
        | O::TARGET_EXTERNAL_SYMBOL
        | O::FRAME_INDEX
        | O::TARGET_FRAME_INDEX
        | O::CONSTANT_POOL
        | O::TARGET_CONSTANT_POOL
        | O::JUMP_TABLE
        | O::TARGET_JUMP_TABLE
        | O::BLOCK_ADDRESS
        | O::TARGET_BLOCK_ADDRESS => {
            // A target's flags pick a part of the address, or a way to it, that only its nodes know.
            let has_flags = match site.node.payload()? {
                Payload::Global(symbol) | Payload::External(symbol) => symbol.target_flags() != 0,
                Payload::JumpTable { target_flags, .. } => *target_flags != 0,
                _ => false,
            };
            if has_flags && site.context.family().is_none() {
                return None;
            }
            let width = site.shape()?.width;
            Some([site.context.address_of(site.node, width)?.into()].into())
        }
        _ => None,
    }
}

/// AArch64 selects an `anyext` load as one that fills with zeros. Its combine that drops a mask between
/// such a load's sum and a comparison relies on that.
fn is_taken_for_zero_extended<'t>(site: &Site<'_, 't>) -> bool {
    let users = |node: Node<'t>| node.uses().map(move |used| node.dag.at(used.user()));
    site.block.options.is_new
        && users(site.node)
            .filter(|user| user.opcode() == O::ADD)
            .flat_map(users)
            .any(|user| user.name() == "AArch64ISD::SUBS")
}

/// The type in memory of an atomic access whose value was promoted.
fn narrow_atomic(site: &Site<'_, '_>, access: &MemOperand, ty: ValueType) -> Option<ValueType> {
    let bits =
        u32::try_from(access.size_bytes()? * u64::from(u8::BITS)).ok().filter(|bits| *bits > 0)?;
    let is_atomic = matches!(site.node.opcode(), O::ATOMIC_LOAD | O::ATOMIC_STORE);
    (is_atomic && ty.is_int() && u64::from(bits) < ty.bits()?).then(|| ValueType::int(bits))
}

/// The address that is accessed, and then the one that an indexed access gives.
fn indexed<'t>(site: &Site<'_, 't>, access: Option<&MemOperand>, base: usize) -> Option<Lanes<'t>> {
    let address = site.scalar(base)?;
    let Some(indexing) = access.and_then(MemOperand::indexing) else {
        return Some([address].into());
    };
    let offset = site.scalar(base + 1)?.resize(address.width(), Signed);
    let step = if matches!(indexing, Indexing::PreInc | Indexing::PostInc) {
        offset.bits
    } else {
        -offset.bits
    };
    let moved = address.with(address.bits + step).poison_if(offset.poison);
    Some(
        [
            if matches!(indexing, Indexing::PreInc | Indexing::PreDec) { moved } else { address },
            moved,
        ][..]
            .into(),
    )
}

/// What an extending load or a truncating store does to each lane.
fn convert<'t>(
    site: &mut Site<'_, 't>,
    lanes: &[Lane<'t>],
    from: ValueType,
    to: ValueType,
    extension: Option<Extension>,
) -> Option<Lanes<'t>> {
    let name = match extension {
        _ if from == to => return Some(lanes.into()),
        _ if from.element().is_float() && to.element().is_float() => "fp_round",
        Some(Extension::Sign) => "sign_extend",
        Some(Extension::Zero) => "zero_extend",
        _ => "any_extend",
    };
    site.apply(name, Flags::NONE, &[to], &[Operand::new(from, lanes)])?.into_iter().next()
}

/// masked_load address, offset, mask, other lanes; masked_store value, address, offset, mask
///
/// A lane that is left out is read all the same, or is written with what is there already.
fn masked<'t>(site: &mut Site<'_, 't>, access: &MemOperand) -> Option<Lanes<'t>> {
    let is_plain = access.indexing().is_none()
        && access.rare.as_ref().is_none_or(|rare| rare.suffixes.is_empty());
    let [base, mask, values] = if access.is_store() { [1, 3, 0] } else { [0, 2, 3] };
    let ty = site.operand_type(values)?;
    let stored = access.narrow_type().unwrap_or(ty);
    let shape = site
        .context
        .shape(stored)
        .filter(|shape| is_plain && shape.width.is_multiple_of(u8::BITS))?;
    let (pointer, mask, values) = (site.scalar(base)?, site.truths(mask)?, site.lanes(values)?);
    let is_any = site.terms().any(mask.iter().map(|bit| bit.bits));
    let pointer = Lane { poison: pointer.poison & is_any, ..pointer };
    let choose = |on: &[Lane<'t>], off: &[Lane<'t>]| {
        let is_alike =
            on.len() == mask.len() && off.len() == mask.len() && on[0].width() == off[0].width();
        is_alike.then(|| {
            (0..mask.len())
                .map(|number| mask[number].select(on[number], off[number]))
                .collect::<Lanes<'t>>()
        })
    };
    let present = site.load(pointer, stored)?;
    if access.is_store() {
        let values = convert(site, values, ty, stored, None).filter(|values| shape.fits(values))?;
        return site.store(pointer, &choose(&values, &present)?);
    }
    choose(&convert(site, &present, stored, ty, access.extension())?, values)
}
