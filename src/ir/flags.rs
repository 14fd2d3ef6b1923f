//! Node flags.

use core::fmt;
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use itertools::Itertools;

/// A set of promises about a node, such as `nuw` or `nnan`. Combine them with `|`, `&` and `-`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

macro_rules! flags {
    ($($bit:literal $constant:ident $name:literal $doc:literal,)*) => {
        impl Flags {
            $(
                #[doc = concat!("`", $name, "`: ", $doc, ".")]
                pub const $constant: Self = Self(1 << $bit);
            )*

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$constant),)* _ => None }
            }

            pub(crate) fn promise(name: &str) -> &'static str {
                match name { $($name => $doc,)* _ => "" }
            }
        }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

// In the order that LLVM prints them.
flags! {
    0 NUW "nuw" "no unsigned wrap",
    1 NSW "nsw" "no signed wrap",
    2 EXACT "exact" "no set bit is divided or shifted away",
    3 DISJOINT "disjoint" "the operands share no set bit",
    4 SAMESIGN "samesign" "the operands have the same sign",
    5 INBOUNDS "inbounds" "the address stays inside its object",
    6 NNEG "nneg" "the operand is not negative",
    7 NNAN "nnan" "no NaNs",
    8 NINF "ninf" "no infinities",
    9 NSZ "nsz" "the sign of zero does not matter",
    10 ARCP "arcp" "a reciprocal may replace a division",
    11 CONTRACT "contract" "operations may be fused",
    12 AFN "afn" "functions may be approximated",
    13 REASSOC "reassoc" "operations may be regrouped",
    14 NOFPEXCEPT "nofpexcept" "no floating-point exception is raised",
    15 NOCONVERGENT "noconvergent" "the operation need not be convergent",
}

impl Flags {
    /// No flags.
    pub const NONE: Self = Self(0);

    /// Whether every flag of `other` is set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether no flag is set.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The names of the flags that are set, in printing order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let mut left = self.0;
        core::iter::from_fn(move || {
            let name = NAMES.get(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(*name)
        })
    }

    /// Whether the single flag `next` prints after every flag of this set.
    pub(crate) const fn all_print_before(self, next: Self) -> bool {
        self.0 < next.0
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Flags {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.names().join(" "))
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flags({self})")
    }
}
