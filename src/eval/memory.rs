//! Sparse memory, and what a store leaves in one byte of it.

use hashbrown::HashMap;

use super::bits::Bits;
use super::lane::Lane;

/// A call may change any byte, so memory starts afresh after each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Address {
    pub(crate) calls: u32,
    pub(crate) byte: u64,
}

impl Address {
    pub(crate) fn plus(self, bytes: u32) -> Self {
        Self { byte: self.byte.wrapping_add(bytes.into()), ..self }
    }

    /// The address of its row, and its place in that.
    fn split(self) -> (Self, usize) {
        (Self { byte: self.byte & !(ROW as u64 - 1), ..self }, self.byte as usize % ROW)
    }
}

/// Bytes are kept in rows of a machine's word, so that most accesses take one look-up.
const ROW: usize = 8;

pub(crate) struct Memory<T>(HashMap<Address, [Option<T>; ROW]>);

impl<T> Default for Memory<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Copy> Memory<T> {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn get(&self, address: Address) -> Option<T> {
        let (row, place) = address.split();
        self.0.get(&row)?[place]
    }

    pub(super) fn read(&self, start: Address, len: u32) -> impl Iterator<Item = Option<T>> {
        let mut current = None;
        (0..len).map(move |number| {
            let (row, place) = start.plus(number).split();
            if number == 0 || place == 0 {
                current = self.0.get(&row);
            }
            current?[place]
        })
    }

    pub(super) fn write(
        &mut self,
        mut start: Address,
        mut bytes: impl ExactSizeIterator<Item = T>,
    ) {
        while bytes.len() > 0 {
            let (row, place) = start.split();
            for (stored, byte) in
                self.0.entry(row).or_insert([None; ROW])[place..].iter_mut().zip(&mut bytes)
            {
                *stored = Some(byte);
            }
            start = row.plus(ROW as u32);
        }
    }

    /// In no particular order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Address, T)> {
        self.0.iter().flat_map(|(row, bytes)| {
            (0..).zip(bytes).filter_map(|(place, byte)| Some((row.plus(place), (*byte)?)))
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Byte {
    Unknown,
    /// As in a [`Lane`].
    Known {
        bits: u8,
        undefined: u8,
        is_poison: bool,
    },
}

impl Byte {
    pub(crate) const UNDEFINED: Self =
        Self::Known { bits: 0, undefined: u8::MAX, is_poison: false };

    pub(crate) fn defined(bits: u8) -> Self {
        Self::Known { bits, undefined: 0, is_poison: false }
    }

    /// Byte 0 is the least significant.
    pub(super) fn of(lane: &Lane, number: u32) -> Self {
        Self::Known {
            bits: lane.bits().byte(number),
            undefined: lane.mask().byte(number),
            is_poison: lane.is_poison(),
        }
    }

    pub(crate) fn to_lane(self) -> Option<Lane> {
        let Self::Known { bits, undefined, is_poison } = self else { return None };
        Some(Lane::new(8, bits.into()).blur(&Bits::new(8, undefined.into())).poison_if(is_poison))
    }
}
