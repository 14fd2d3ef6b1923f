//! The inputs of a block: what they are, how they are spelled, and how values are drawn for them.

mod draw;
mod sample;
mod text;

pub(crate) use draw::{Hints, Random};
pub(crate) use sample::{Choices, Sample, object_alignment, slot_bits, usual_place};
pub(crate) use text::{Input, Place};

use std::rc::Rc;

use super::term::Format;
use crate::ir::Endian;

/// What a term that no operation computes stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    /// One lane of a register, after so many calls.
    Register { name: Rc<str>, calls: u32, lane: usize, format: Option<Format> },
    /// Whether that lane is poison.
    Poison { name: Rc<str>, lane: usize },
    /// The bits of an object's address above its alignment.
    Object(Object),
    /// The byte at an address.
    Memory { calls: u32, space: u32 },
    /// What a jump table holds, for its address and an offset.
    TableEntry,
    /// Where that entry leads, for the table's address and an index.
    TableTarget,
    /// Something without a meaning. A difference that depends on it proves nothing.
    Opaque(Rc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub(crate) kind: ObjectKind,
    pub(crate) name: Rc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ObjectKind {
    Global,
    /// With its index, which is negative for an incoming argument.
    Frame(i32),
    /// Its name is the constant, as IR spells it.
    Pool,
    Table,
}

/// How many low bits of an object's address are zero. A dump does not show alignments, and LLVM turns
/// an `add` to an aligned address into an `or`, so they are taken to be high: 4 KiB from 32 bits on.
pub(crate) fn alignment_bits(pointer_width: u32) -> u32 {
    (pointer_width * 3 / 8).min(12)
}

/// The value that a byte of memory is a part of, so that all its bytes can be drawn to suit it.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    /// How far into the value the byte is.
    pub(crate) position: u32,
    pub(crate) width: u32,
    pub(crate) format: Option<Format>,
    pub(crate) endian: Endian,
}
