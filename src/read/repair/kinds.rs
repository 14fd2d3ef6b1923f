//! Sets of encodings.

use std::ops::{BitAnd, BitOr, Sub};

use super::signs::Sign;
use super::{DAMAGE, Encoding, Undo};

/// Some of the encodings in [`DAMAGE`], with a bit for each entry.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Kinds(u32);

const _: () = assert!(DAMAGE.len() <= u32::BITS as usize, "each kind of damage needs a bit");

impl Kinds {
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(u32::MAX);

    /// The encodings that leave this sign.
    pub(super) fn with_sign(sign: Sign) -> Self {
        let found = Self::ALL.encodings().filter(|(_, encoding)| encoding.signs.contains(&sign));
        found.fold(Self::NONE, |kinds, (kind, _)| kinds | kind)
    }

    pub(super) fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Each member as a set of its own, and its entry, in the order of the table.
    pub(super) fn encodings(self) -> impl DoubleEndedIterator<Item = (Self, &'static Encoding)> {
        DAMAGE.iter().enumerate().filter_map(move |(position, damage)| {
            let kind = Self(1 << position);
            match &damage.undo {
                Undo::Encoding(encoding) if self.overlaps(kind) => Some((kind, encoding)),
                _ => None,
            }
        })
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
