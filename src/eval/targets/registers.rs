//! What all targets have alike: the instructions for parts of registers, inputs that are no registers, and
//! a division that does not trap.

use crate::dag::Node;
use crate::eval::block::{Lane, Lanes, Operand, Shape, Site, UNSIZED_BITS};
use crate::eval::target::Family;
use crate::eval::term::Sign::{Signed, Unsigned};
use crate::ir::{Endian, Opcode, ValueType};

/// The index of x86's `$ah` within `$ax`. LLVM has numbered it so since version 7.
const X86_HIGH_BYTE: u32 = 2;

pub(super) fn lower<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let name = site.name;
    let whole = |site: &Site<'_, 't>, position: usize| {
        Some(Lane::join(site.lanes(position).filter(|lanes| !lanes.is_empty())?))
    };
    let register = match name {
        "input" => {
            let number = site
                .number(0)
                .map(|number| number.to_string())
                .or_else(|| Some(site.node.payload()?.to_string()));
            return site.context.register(
                &format!("$input{}", number.unwrap_or_default()),
                0,
                site.ty()?,
                |bits| bits,
            );
        }
        "raw_sdiv" | "raw_udiv" if site.are_alike(&[0, 1]) => {
            return site.map([0, 1], |_, [a, b]| {
                Some(a.div(b, if name == "raw_sdiv" { Signed } else { Unsigned }))
            });
        }
        "IMPLICIT_DEF" => return site.act_as("undef", &[]),
        "COPY" | "COPY_TO_REGCLASS" if !site.copies_bits(site.operand_type(0)?, site.ty()?) => {
            return None;
        }
        "COPY" | "COPY_TO_REGCLASS" | "any_widen" => {
            return widened(site, 0, |site, bits| site.undefined_lane(bits));
        }
        // Some targets take these bits for zeros, and others leave them undefined.
        "target::widen" => {
            return site.act_as(
                if site.block.options.is_new { "zero_widen" } else { "any_widen" },
                site.operands,
            );
        }
        "zero_widen" => return widened(site, 0, |site, bits| site.terms().number(bits, 0).into()),
        // The number comes first up to LLVM 22.
        "SUBREG_TO_REG" if start_of_part(site, site.operands.len().checked_sub(2)?)? == 0 => {
            let position = site.operands.len() - 2;
            let Some(copy) = site.operands[position].node().filter(|node| is_copy(*node)) else {
                return widened(site, position, |site, bits| site.terms().number(bits, 0).into());
            };
            // It only says that the instruction before has cleared the rest. A copy may leave no instruction.
            let source = copy.edges().first().and_then(|edge| site.block.result(edge.target()));
            let Some(source) = source.and_then(Operand::lanes).map(Lane::join) else {
                return site.act_as("any_widen", &site.operands[position..][..1]);
            };
            let (part, width) = (whole(site, position)?, site.shape()?.bits());
            let rest =
                site.any_resize(source, width).bits & site.undefined(1, source.bits).repeat(width);
            part.with(
                part.bits.resize(width, Unsigned)
                    | rest.shr(part.width(), Unsigned).shl(part.width()),
            )
        }
        "EXTRACT_SUBREG" if start_of_part(site, 0)? == 0 => {
            return site.shape()?.recast(site.lanes(0)?, Endian::Little);
        }
        "EXTRACT_SUBREG" => {
            let register = whole(site, 0)?;
            register.with(register.bits.shr(start_of_part(site, 0)?, Unsigned))
        }
        // AArch64's reductions, such as `ADDVv8i8v`, clear the rest of their register, and LLVM relies on it.
        "INSERT_SUBREG"
            if site.context.family() == Some(Family::AArch64)
                && site.operands.first()?.node()?.name() == "IMPLICIT_DEF"
                && site.operands.get(1)?.node().is_some_and(|node| node.name().contains("Vv")) =>
        {
            return widened(site, 1, |site, bits| site.terms().number(bits, 0).into());
        }
        "INSERT_SUBREG" => {
            // It goes by bytes, so that a lane that is poison spoils no other.
            let bytes = |position| {
                let lanes = site.lanes(position)?;
                Shape {
                    lanes: (Shape::of_lanes(lanes)?.bits() / u8::BITS) as usize,
                    width: u8::BITS,
                }
                .recast(lanes, Endian::Little)
            };
            let (mut register, part, start) =
                (bytes(0)?, bytes(1)?, start_of_part(site, 1)? / u8::BITS);
            register.get_mut(start as usize..)?.get_mut(..part.len())?.copy_from_slice(&part);
            return site.shape()?.recast(&register, Endian::Little);
        }
        _ => return None,
    };
    site.shape()?.recast(&[register], Endian::Little)
}

/// A copy that is glued takes what an instruction has just written.
fn is_copy(node: Node<'_>) -> bool {
    node.opcode() == Opcode::COPY_FROM_REG && node.glued_operand().is_none()
        || node.name() == "EXTRACT_SUBREG"
}

/// The operand's register, with what `fill` gives in the bits that the result has more.
fn widened<'t>(
    site: &mut Site<'_, 't>,
    position: usize,
    fill: impl Fn(&mut Site<'_, 't>, u32) -> Lane<'t>,
) -> Option<Lanes<'t>> {
    let (operand, shape): (&Operand<'t>, _) = (site.operands.get(position)?, site.shape()?);
    let mut lanes = operand.lanes()?.to_vec();
    let width = lanes.first()?.width();
    while (lanes.len() as u32 * width) < shape.bits() {
        lanes.push(fill(site, width));
    }
    shape.recast(&lanes, Endian::Little)
}

/// The lowest bit of the part of a register that the last operand names. An index is a bare number that
/// changes between LLVMs, so this is known only for the targets whose parts are the low ones.
fn start_of_part(site: &Site<'_, '_>, position: usize) -> Option<u32> {
    let (index, operand) =
        (site.number(site.operands.len().checked_sub(1)?)?, site.operand_type(position)?);
    let is_plain = [operand, site.ty()?].iter().all(|ty| ty.bits().is_some() && !ty.is_scalable());
    if !is_plain {
        return None;
    }
    match site.context.family()? {
        Family::X86 => Some(if index == X86_HIGH_BYTE { u8::BITS } else { 0 }),
        Family::AArch64 => Some(0),
        Family::RiscV | Family::Arm => None,
    }
}

/// A leaf of a mirror that has only a name, such as a parameter, is an input. Two are different inputs.
pub(super) fn mirrored_leaf<'t>(site: &mut Site<'_, 't>) -> Option<Lanes<'t>> {
    let node = site.node;
    if !node.edges().is_empty() || node.is_leaf() || node.types().is_empty() {
        return None;
    }
    let (name, ty) = (node.dag.label_of(node.index).to_string(), site.ty().map(sized));
    let is_shared =
        !site.block.options.is_new || site.context.registers.iter().any(|read| *read.name == *name);
    match ty.filter(|_| is_shared && node.payload().is_none()) {
        Some(ty) => site.context.register(&name, 0, ty, |bits| bits),
        // Details may make it a constant, which is no input.
        None => Some(site.unknown_leaf(&name)),
    }
}

/// A mirror's type with a size: its own, or that in a name such as `u32`.
fn sized(ty: ValueType) -> ValueType {
    let bits = ty
        .to_string()
        .trim_start_matches(|c: char| c.is_ascii_alphabetic())
        .parse()
        .ok()
        .filter(|bits| *bits > 0);
    if ty.bits().is_some() { ty } else { ValueType::int(bits.unwrap_or(UNSIZED_BITS)) }
}
