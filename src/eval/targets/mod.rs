//! The meanings of targets' own nodes, each of the kind that an embedder writes.

mod aarch64;
mod neon;
mod riscv;
mod sse;
mod x86;

use super::datum::Datum;
use super::lane::Lane;
use super::meaning;
use super::operation::Operation;
use crate::ir::Opcode;

pub(super) fn evaluate(operation: &mut Operation<'_>) -> Option<Datum> {
    let name = operation.node().name();
    let own = match name.split_once("::").unwrap_or(("", name)) {
        // A return ends the block. What it returns is in the registers that it names.
        (_, "RET_GLUE" | "RET_FLAG") if !has_values(operation) => operation.done(),
        ("X86ISD", name) => {
            x86::evaluate(operation, name).or_else(|| sse::evaluate(operation, name))
        }
        ("AArch64ISD", name) | ("", name @ "JumpTableDest32") => {
            aarch64::evaluate(operation, name).or_else(|| neon::evaluate(operation, name))
        }
        ("RISCVISD", name) | ("", name @ ("PseudoLGA" | "PseudoLA")) => {
            riscv::evaluate(operation, name)
        }
        // Generic opcodes, as LLVM 16 and earlier spell them.
        ("", "addcarry") => meaning::evaluate(operation, Opcode::UADDO_CARRY),
        ("", "subcarry") => meaning::evaluate(operation, Opcode::USUBO_CARRY),
        ("", name) => neon::intrinsic(operation, name),
        _ => None,
    };
    own.or_else(|| meaning::call(operation))
}

/// x86 passes a value that is returned on the x87 stack as an operand.
fn has_values(operation: &Operation<'_>) -> bool {
    let is_value = |position: usize| {
        operation.operand_node(position).is_some_and(|node| node.constant().is_none())
    };
    operation.all_operands().enumerate().any(|(position, datum)| {
        (datum.is_unknown() || datum.as_lanes().is_some()) && is_value(position)
    })
}

/// A register of flags, from one-bit lanes and the place of each.
fn pack_flags<const N: usize>(flags: [(Lane, u32); N]) -> Datum {
    let placed = flags
        .into_iter()
        .map(|(flag, place)| flag.resize(32, super::bits::Sign::Unsigned).shl(place));
    placed.fold(Lane::new(32, 0), |all, flag| all.or(&flag)).into()
}

/// All ones in each lane of the result for which `holds` gives a set bit.
fn lane_masks<const N: usize>(
    operation: &Operation<'_>,
    positions: [usize; N],
    holds: impl Fn([&Lane; N]) -> Option<Lane>,
) -> Option<Datum> {
    let width = operation.shape()?.width;
    operation.map(positions, |lanes| Some(holds(lanes)?.resize(width, super::bits::Sign::Signed)))
}
