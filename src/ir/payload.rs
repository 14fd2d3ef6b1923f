//! What a node holds besides its opcode, types and operands.

use alloc::boxed::Box;
use alloc::string::ToString;
use core::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::spell::display_by_spelling;
use super::{CondCode, Float, Int, MemOperand, Register, Sink, ValueType};

/// The data of a node that is not an operand. It displays as the text after the opcode and flags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Payload {
    /// An integer constant: `<-7>`.
    Int(Int),
    /// A floating-point constant: `<1.000000e+00>`.
    Float(Float),
    /// A register: ` $eax`.
    Register(Register),
    /// Tells register masks apart. It prints only with canonical ids, as `<1>`.
    RegisterMask(u64),
    /// A condition code, which prints in place of the opcode: `setne`.
    CondCode(CondCode),
    /// A type as an operand: `:i16`.
    Type(ValueType),
    /// A global, a constant-pool entry or a block address, spelled as in IR: `<ptr @g> + 8`.
    Global(Box<Symbol>),
    /// An external symbol, or the text of inline assembly: `'memcpy'`. Its offset is not printed.
    External(Box<Symbol>),
    /// A stack slot: `<-1>`.
    FrameIndex(i32),
    /// A jump table: `<0> [TF=1]`.
    JumpTable {
        /// Which of the function's tables.
        index: u32,
        /// The target's flags.
        target_flags: u32,
    },
    /// A target's own kind of index: `<1+8>`.
    TargetIndex {
        /// Which index.
        index: i32,
        /// The offset from it.
        offset: i64,
        /// The target's flags.
        target_flags: u32,
    },
    /// A basic block: `<loop 0x5570748a10f0>`.
    Block {
        /// The name of its IR block, which may be empty, if it has such a block.
        name: Option<Box<str>>,
        /// What identifies the block.
        address: u64,
    },
    /// The identity of metadata or of an IR value: `<0x55bdb25efd40>`, or `<null>` for 0.
    Address(u64),
    /// A shuffle mask, with `None` for an undefined lane: `<0,u,5,3>`.
    Shuffle(Box<[Option<u32>]>),
    /// An address-space cast: `[0 -> 1]`.
    AddrSpaceCast {
        /// The operand's address space.
        from: u32,
        /// The result's address space.
        to: u32,
    },
    /// The alignment of an `AssertAlign`, in bytes: `<16>`.
    Align(u64),
    /// The access of a load, a store or another memory node: `<(load (s32) from %ir.p)>`.
    Memory(Box<MemOperand>),
    /// The accesses of a machine node: `<Mem:(load (s32) from %ir.p)>`.
    MachineMemory(Box<[MemOperand]>),
    /// Anything else, printed as it is. Write it as `<…>` to have it read back.
    Text(Box<str>),
    /// The accesses of a memory node that has more than one, as after LLVM 22:
    /// `<(load (s32) from %ir.p), (store (s32) into %ir.q)>`.
    Accesses(Box<[MemOperand]>),
    /// Marks a leaf whose name is that of a [successor](crate::MirrorNode::successor): `(2)`.
    Successor {
        /// How many of the operands after the leaf are its arguments.
        arguments: u32,
    },
}

/// A name with an offset and target flags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    name: Box<str>,
    offset: i64,
    target_flags: u32,
}

impl Symbol {
    /// The symbol that prints as `name`: `ptr @table` for a global, `memcpy` for an external one.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), offset: 0, target_flags: 0 }
    }

    /// Sets the offset in bytes.
    #[must_use]
    pub fn with_offset(self, offset: i64) -> Self {
        Self { offset, ..self }
    }

    /// Sets the target's flags, which print as `[TF=n]`.
    #[must_use]
    pub fn with_target_flags(self, target_flags: u32) -> Self {
        Self { target_flags, ..self }
    }

    /// The name, as it prints.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The offset in bytes.
    pub fn offset(&self) -> i64 {
        self.offset
    }

    /// The target's flags.
    pub fn target_flags(&self) -> u32 {
        self.target_flags
    }
}

impl From<&str> for Symbol {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

macro_rules! from_variants {
    ($($type:ident)*) => {$(
        impl From<$type> for Payload {
            fn from(value: $type) -> Self {
                Self::$type(value)
            }
        }
    )*};
}
from_variants!(Int Float Register CondCode);

impl From<MemOperand> for Payload {
    fn from(memory: MemOperand) -> Self {
        Self::Memory(Box::new(memory))
    }
}

impl Payload {
    /// A [`Global`](Self::Global), from a [`Symbol`] or a name such as `ptr @table`.
    pub fn global(symbol: impl Into<Symbol>) -> Self {
        Self::Global(Box::new(symbol.into()))
    }

    /// An [`External`](Self::External), from a [`Symbol`] or a name such as `memcpy`.
    pub fn external(symbol: impl Into<Symbol>) -> Self {
        Self::External(Box::new(symbol.into()))
    }

    /// The memory accesses, for any kind of memory payload.
    pub(crate) fn accesses(&self) -> &[MemOperand] {
        match self {
            Self::Memory(access) => core::slice::from_ref(access),
            Self::MachineMemory(accesses) | Self::Accesses(accesses) => accesses,
            _ => &[],
        }
    }

    /// Whether CSE treats the two as one.
    pub(crate) fn same_identity(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Memory(a), Self::Memory(b)) => a.same_identity(b),
            _ => self == other,
        }
    }

    /// A number that is equal for payloads of the [same identity](Self::same_identity), and seldom
    /// for others.
    #[inline(always)]
    pub(crate) fn fingerprint(&self) -> u64 {
        let number = match self {
            Self::Int(value) => value.to_i64().map(i64::cast_unsigned),
            Self::Register(register) => register.virtual_number().map(u64::from),
            Self::Memory(access) => {
                Some(access.size_bytes().unwrap_or(0) ^ u64::from(access.address_space) << 32)
            }
            _ => None,
        };
        number.unwrap_or_else(|| FixedState::default().hash_one(self))
    }

    pub(crate) fn spell(&self, out: &mut impl Sink) {
        match self {
            Self::Int(value) => {
                out.text("<");
                value.spell(out);
                out.text(">");
            }
            Self::RegisterMask(_) | Self::CondCode(_) => {}
            Self::Float(value) => out.text_in("<", &value.to_string(), ">"),
            Self::Register(register) => {
                out.text(" ");
                register.spell(out);
            }
            Self::Type(ty) => {
                out.text(":");
                ty.spell(out);
            }
            Self::Global(symbol) => {
                out.text_in("<", &symbol.name, if symbol.offset > 0 { "> + " } else { "> " });
                out.number(symbol.offset);
                spell_target_flags(symbol.target_flags, out);
            }
            Self::External(symbol) => {
                out.text_in("'", &symbol.name, "'");
                spell_target_flags(symbol.target_flags, out);
            }
            Self::FrameIndex(index) => out.number_in("<", *index, ">"),
            Self::JumpTable { index, target_flags } => {
                out.number_in("<", *index, ">");
                spell_target_flags(*target_flags, out);
            }
            Self::TargetIndex { index, offset, target_flags } => {
                out.number_in("<", *index, "+");
                out.number_in("", *offset, ">");
                spell_target_flags(*target_flags, out);
            }
            Self::Block { name, address } => {
                match name {
                    Some(name) => out.text_in("<", name, " "),
                    None => out.text("<"),
                }
                out.address(*address);
                out.text(">");
            }
            Self::Address(0) => out.text("<null>"),
            Self::Address(address) => {
                out.text("<");
                out.address(*address);
                out.text(">");
            }
            Self::Shuffle(mask) => {
                out.text("<");
                for (position, lane) in mask.iter().enumerate() {
                    out.text(if position > 0 { "," } else { "" });
                    match lane {
                        Some(lane) => out.number(*lane),
                        None => out.text("u"),
                    }
                }
                out.text(">");
            }
            Self::AddrSpaceCast { from, to } => {
                out.number_in("[", *from, " -> ");
                out.number_in("", *to, "]");
            }
            Self::Align(bytes) => out.number_in("<", *bytes, ">"),
            Self::Memory(access) => {
                out.text("<");
                access.spell(out);
                out.text(">");
            }
            Self::MachineMemory(accesses) => {
                for (position, access) in accesses.iter().enumerate() {
                    out.text(if position > 0 { " " } else { "<Mem:" });
                    access.spell_access(out);
                }
                out.text(if accesses.is_empty() { "" } else { ">" });
            }
            Self::Accesses(accesses) => {
                for (position, access) in accesses.iter().enumerate() {
                    out.text(if position > 0 { ", " } else { "<" });
                    access.spell(out);
                }
                out.text(if accesses.is_empty() { "" } else { ">" });
            }
            Self::Successor { arguments } => out.number_in("(", *arguments, ")"),
            Self::Text(text) => out.text(text),
        }
    }
}

fn spell_target_flags(flags: u32, out: &mut impl Sink) {
    if flags != 0 {
        out.number_in(" [TF=", flags, "]");
    }
}

display_by_spelling!(Payload);
