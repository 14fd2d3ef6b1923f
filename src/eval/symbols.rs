//! The addresses of globals, frame objects, jump tables and pooled constants.
//!
//! Each depends on its name alone, so that every dump of a block has it in the same place. They are
//! highly aligned, since LLVM turns an `add` to an aligned address into an `or`.

use std::ops::Range;

use super::bits::Bits;
use super::datum::Shape;
use super::format::Format;
use super::lane::Lane;
use crate::dag::Node;
use crate::ir::{Opcode, Payload, ValueType};

/// The top four bits of an address.
#[derive(Clone, Copy)]
enum Region {
    /// AMDGPU knows that the high bits of a 32-bit frame address are zero.
    NarrowFrame = 0,
    Global = 1,
    Pool = 2,
    Table = 3,
    Frame = 7,
}

/// The number of the frame object at the lowest address. Those of stack arguments are negative.
const FIRST_FRAME_INDEX: i64 = -32;

/// Where an object starts, and the offset from there that the node names.
pub(crate) struct Symbol {
    pub(crate) object: Range<u64>,
    pub(super) offset: i64,
}

/// FNV-1a, since a seed must give the same run in every release.
fn hash(name: &str) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, mix);
    hash ^ hash >> 32
}

impl Symbol {
    pub(crate) fn of(node: Node<'_>) -> Option<Self> {
        let width = node.types().first()?.bits().filter(|width| (16..=64).contains(width))? as u32;
        let (region, number, offset) = match (node.opcode(), node.payload()?) {
            (Opcode::GLOBAL_TLS_ADDRESS | Opcode::TARGET_GLOBAL_TLS_ADDRESS, _) => return None,
            (Opcode::CONSTANT_POOL | Opcode::TARGET_CONSTANT_POOL, Payload::Global(entry)) => {
                (Region::Pool, hash(entry.name()), entry.offset())
            }
            (_, Payload::Global(symbol) | Payload::External(symbol)) => {
                (Region::Global, hash(symbol.name()), symbol.offset())
            }
            (_, Payload::FrameIndex(index)) => (
                if width > 32 { Region::Frame } else { Region::NarrowFrame },
                (i64::from(*index) - FIRST_FRAME_INDEX + 1) as u64,
                0,
            ),
            (_, Payload::JumpTable { index, .. }) => (Region::Table, (*index).into(), 0),
            _ => return None,
        };
        // Of 64 bits, 24 are for the offset, and of 32 bits, 12.
        let (size, region_size) = (1_u64 << (width * 3 / 8), 1_u64 << (width - 4));
        let start = region as u64 * region_size + number.wrapping_mul(size) % region_size;
        Some(Self { object: start..start + size, offset })
    }

    pub(super) fn address(&self) -> u64 {
        self.object.start.wrapping_add_signed(self.offset)
    }
}

/// The elements of a pooled constant, which prints as in IR.
///
/// constant := type value
///           | ("<" n " x " type "> " | "[" n " x " type "] ") ("zeroinitializer" | "splat (" constant ")" | list)
pub(super) fn pooled_lanes(text: &str) -> Option<Vec<Lane>> {
    let Some(aggregate) = text.strip_prefix(['<', '[']) else {
        return Some(vec![pooled_scalar(text)?]);
    };
    let (count, rest) = aggregate.split_once(" x ")?;
    let (ty, value) = rest.split_once(['>', ']'])?;
    let count = count.parse().ok().filter(|count| *count > 0)?;
    let Shape { lanes, width } = Shape::of(pooled_type(ty)?.vector(count))?;
    let list = match value.trim() {
        "zeroinitializer" => vec![Lane::new(width, 0); lanes],
        value => match value.strip_prefix("splat (") {
            Some(element) => vec![pooled_scalar(element.strip_suffix(')')?)?; lanes],
            None => {
                let elements = value.strip_prefix(['<', '['])?.strip_suffix(['>', ']'])?;
                elements.split(", ").map(pooled_scalar).collect::<Option<_>>()?
            }
        },
    };
    Shape { lanes, width }.fits(&list).then_some(list)
}

fn pooled_type(name: &str) -> Option<ValueType> {
    Some(match name {
        "half" => ValueType::F16,
        "bfloat" => ValueType::BF16,
        "float" => ValueType::F32,
        "double" => ValueType::F64,
        "x86_fp80" => ValueType::F80,
        "fp128" => ValueType::F128,
        _ => ValueType::built_in(name).filter(|ty| ty.is_int())?,
    })
}

/// IR prints a float in decimal only if that is exact, and a `float` in the digits of a `double`.
fn pooled_scalar(text: &str) -> Option<Lane> {
    let (ty, value) = text.split_once(' ')?;
    let ty = pooled_type(ty)?;
    let width = Shape::of(ty)?.width;
    let hex = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let bits = match (Format::of(ty), value) {
        (_, "undef" | "poison") => return Some(Lane::undefined(width)),
        (None, "true" | "false") => return Some((value == "true").into()),
        (None, _) => Bits::from_int(width, &crate::ir::Int::from_decimal(value)?),
        // The low half comes first.
        (Some(Format::Quad), _) => {
            Bits::from_u128(width, hex(value.strip_prefix("0xL")?)?.rotate_left(64))
        }
        (Some(Format::Half | Format::Brain | Format::X87), _) => {
            Bits::from_u128(width, hex(value.get(3..)?)?)
        }
        (Some(format), _) => {
            let double = match value.strip_prefix("0x") {
                Some(digits) => hex(digits)? as u64,
                None => value.parse::<f64>().ok()?.to_bits(),
            };
            // Converting would make a signalling NaN quiet.
            match (format, f64::from_bits(double).is_nan()) {
                (Format::Double, _) => Bits::new(64, double),
                (_, true) => {
                    format.assemble(&Bits::new(1, double >> 63), 0xff, &Bits::new(23, double >> 29))
                }
                (_, false) => Bits::new(32, (f64::from_bits(double) as f32).to_bits().into()),
            }
        }
    };
    Some(bits.into())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    #[test]
    fn pooled_constants_are_read_as_ir_prints_them() {
        let cases = [
            ("i64 -2", Some("0xfffffffffffffffe")),
            ("<2 x i32> <i32 7, i32 undef>", Some("0x7 undef")),
            ("<2 x half> splat (half 0xH3C00)", Some("0x3c00 0x3c00")),
            (
                "[2 x float] [float 1.500000e+00, float 0x3FB99999A0000000]",
                Some("0x3fc00000 0x3dcccccd"),
            ),
            ("<2 x i8> zeroinitializer", Some("0x0 0x0")),
            (
                "fp128 0xL00000000000000013FFF000000000000",
                Some("0x3fff0000000000000000000000000001"),
            ),
            ("<2 x ptr> <ptr @a, ptr @b>", None),
            ("<4000000000 x i64> zeroinitializer", None),
        ];
        for (text, expected) in cases {
            let lanes = super::pooled_lanes(text).map(|lanes| lanes.iter().join(" "));
            assert_eq!(lanes.as_deref(), expected, "{text}");
        }
    }
}
