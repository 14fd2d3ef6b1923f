//! Opcodes and condition codes.

use alloc::format;
use core::fmt;
use core::hash::BuildHasher;

use super::{GENERIC_NAMES, ValueType};

/// What a node does.
///
/// The constants are LLVM's target-independent opcodes. Others come from
/// [`Dag::target_opcode`](crate::Dag::target_opcode) and
/// [`Dag::machine_opcode`](crate::Dag::machine_opcode). Declared opcodes with the same name are
/// equal, whichever DAG declared them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode(pub(crate) u64);

const DECLARED: u64 = 1 << 63;

impl Opcode {
    /// The target-independent opcode that prints as `name`.
    pub fn generic(name: &str) -> Option<Self> {
        let mut slot = slot_of(name.as_bytes());
        loop {
            let position = usize::from(BY_NAME[slot]);
            if *GENERIC_NAMES.get(position)? == name {
                return Some(Self(position as u64));
            }
            slot = (slot + 1) % SLOTS;
        }
    }

    /// Whether this is one of the target-independent opcodes.
    pub const fn is_generic(self) -> bool {
        self.0 & DECLARED == 0
    }

    #[cfg(feature = "eval")]
    pub(crate) fn generic_name(self) -> Option<&'static str> {
        GENERIC_NAMES.get(usize::try_from(self.0).ok()?).copied()
    }

    /// The opcode for a declared name. `attempt` moves past a collision.
    pub(crate) fn declared(name: &str, attempt: u64) -> Self {
        Self(foldhash::quality::FixedState::with_seed(attempt).hash_one(name) | DECLARED)
    }
}

/// Only a DAG has the names that it has declared, so see [`Node::name`](crate::Node::name) for those.
impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_generic() {
            f.pad(&format!("Opcode({})", GENERIC_NAMES[self.0 as usize]))
        } else {
            f.pad(&format!("Opcode(<a declared name, with the hash {:#x}>)", self.0))
        }
    }
}

const SLOTS: usize = 4096;

/// An open-addressed table of positions in `GENERIC_NAMES`, built at compile time.
static BY_NAME: [u16; SLOTS] = {
    let mut table = [u16::MAX; SLOTS];
    let mut position = 0;
    while position < GENERIC_NAMES.len() {
        let mut slot = slot_of(GENERIC_NAMES[position].as_bytes());
        while table[slot] != u16::MAX {
            slot = (slot + 1) % SLOTS;
        }
        table[slot] = position as u16;
        position += 1;
    }
    table
};

const fn slot_of(name: &[u8]) -> usize {
    let [first, .., before_last, last] = *name else {
        return 0;
    };
    let sample = u32::from_le_bytes([first, name[name.len() / 2], before_last, last]);
    (sample.wrapping_add(name.len() as u32 * 131).wrapping_mul(0x9e37_79b1) >> 20) as usize
}

macro_rules! cond_codes {
    ($($variant:ident $name:literal $doc:literal,)*) => {
        /// The comparison of a `setcc`, `select_cc` or `br_cc`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum CondCode {
            $(#[doc = concat!("`", $name, "`: ", $doc, ".")] $variant,)*
        }

        impl CondCode {
            pub(crate) const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub(crate) const fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $doc,)* }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

cond_codes! {
    Eq "seteq" "equal",
    Ne "setne" "not equal",
    Gt "setgt" "signed greater",
    Ge "setge" "signed greater or equal",
    Lt "setlt" "signed less",
    Le "setle" "signed less or equal",
    Ueq "setueq" "unordered or equal",
    Une "setune" "unordered or not equal",
    Ugt "setugt" "unsigned greater; for floats, unordered or greater",
    Uge "setuge" "unsigned greater or equal; for floats, also unordered",
    Ult "setult" "unsigned less; for floats, unordered or less",
    Ule "setule" "unsigned less or equal; for floats, also unordered",
    Oeq "setoeq" "ordered and equal",
    One "setone" "ordered and not equal",
    Ogt "setogt" "ordered and greater",
    Oge "setoge" "ordered and greater or equal",
    Olt "setolt" "ordered and less",
    Ole "setole" "ordered and less or equal",
    Ordered "seto" "neither side is a NaN",
    Unordered "setuo" "one side is a NaN",
    True "settrue" "always, for floats",
    False "setfalse" "never, for floats",
    True2 "settrue2" "always, where NaNs do not matter",
    False2 "setfalse2" "never, where NaNs do not matter",
}

impl CondCode {
    /// In LLVM's order. The bits of a position, from the lowest, say that the comparison holds for equal,
    /// greater, less and unordered operands, and that NaNs do not matter.
    #[rustfmt::skip]
    pub(crate) const BY_BITS: [Self; 24] = {
        use CondCode::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ordered, Unordered, Ueq, Ugt, Uge, Ult, Ule, Une, True,
         False2, Eq, Gt, Ge, Lt, Le, Ne, True2]
    };

    fn bits(self) -> usize {
        Self::BY_BITS.iter().take_while(|code| **code != self).count()
    }

    /// The comparison that holds where this one does not. It depends on the type of the operands: the
    /// inverse of `setult` is `setuge` for integers, and `setoge` for floats.
    #[must_use]
    pub fn inverse(self, operands: ValueType) -> Self {
        let has_nans = operands.element().is_float() && self.bits() < Self::False2.bits();
        Self::BY_BITS[self.bits() ^ if has_nans { 0b1111 } else { 0b111 }]
    }

    /// The comparison that gives the same when its operands change places.
    #[must_use]
    pub fn swapped(self) -> Self {
        let bits = self.bits();
        Self::BY_BITS[bits & !0b110 | (bits & 0b010) << 1 | (bits & 0b100) >> 1]
    }

    /// The unsigned form of a signed comparison of integers. Any other is its own.
    #[must_use]
    pub fn unsigned(self) -> Self {
        match self {
            Self::Gt => Self::Ugt,
            Self::Ge => Self::Uge,
            Self::Lt => Self::Ult,
            Self::Le => Self::Ule,
            other => other,
        }
    }
}

impl fmt::Display for CondCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generic_name_is_found() {
        for name in GENERIC_NAMES {
            let opcode = Opcode::generic(name).unwrap();
            assert_eq!(GENERIC_NAMES[opcode.0 as usize], *name);
        }
        assert_eq!(Opcode::generic("MOV32rm"), None);
        assert_eq!(Opcode::generic(""), None);
    }
}
