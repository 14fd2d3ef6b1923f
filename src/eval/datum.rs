//! What one result of a node holds.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::bits::{Bits, Sign};
use super::lane::Lane;
use crate::combine::Endian;
use crate::ir::ValueType;

/// A larger value is unknown, so that no type can exhaust memory. The widest registers, RISC-V's
/// vectors, have at most this many bits.
pub(super) const MAX_BITS: u64 = 1 << 16;
/// SVE's and Hexagon's vectors have at most half as many.
const MAX_LANES: u32 = 2048;

/// What a [`Value`](crate::Value) holds on one run: bits, a vector of them, or "unknown".
///
/// It displays in hexadecimal, with commas between lanes, lane 0 first. A digit with an undefined bit
/// is `?`, and a lane can also be `undef` or `poison`. A float is its bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Datum(pub(super) Repr);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Repr {
    #[default]
    Unknown,
    /// A chain, glue, or an operand that is only a name.
    Order(Order),
    Scalar(Lane),
    Vector(Arc<[Lane]>),
}

/// What has happened before a node, as far as its chain says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Order {
    pub(crate) calls: u32,
    /// A node with an unknown effect has run, so that memory and registers may hold anything.
    pub(crate) follows_unknown: bool,
}

impl Datum {
    /// An integer of so many `bits`, from 1 to 65,536. It is unknown for any other number.
    pub fn int(bits: u32, value: u128) -> Self {
        let fits = (1..=MAX_BITS).contains(&bits.into());
        if fits { Lane::from(Bits::from_u128(bits, value)).into() } else { Self::default() }
    }

    /// The vector of the lanes of all `parts`.
    pub fn vector(parts: impl IntoIterator<Item = Self>) -> Self {
        let lanes = parts.into_iter().map(|part| part.as_lanes().map(<[Lane]>::to_vec));
        lanes.collect::<Option<Vec<_>>>().map_or_else(Self::default, |lanes| lanes.concat().into())
    }

    /// Each lane, lane 0 first. A scalar is one lane, and a chain or an unknown value has none.
    pub fn lanes(&self) -> impl Iterator<Item = Self> {
        self.as_lanes().into_iter().flatten().map(|lane| lane.clone().into())
    }

    /// The bits of a scalar that is wholly defined, if they fit.
    pub fn to_u128(&self) -> Option<u128> {
        self.as_scalar()?.defined()?.to_u128()
    }

    /// Whether it is known, and has no undefined bit and no poison.
    pub fn is_defined(&self) -> bool {
        self.as_lanes().is_some_and(|lanes| lanes.iter().all(|lane| lane.defined().is_some()))
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.0, Repr::Unknown)
    }

    pub(crate) fn as_lanes(&self) -> Option<&[Lane]> {
        match &self.0 {
            Repr::Scalar(lane) => Some(std::slice::from_ref(lane)),
            Repr::Vector(lanes) => Some(lanes),
            Repr::Unknown | Repr::Order(_) => None,
        }
    }

    pub(super) fn lanes_mut(&mut self) -> &mut [Lane] {
        match &mut self.0 {
            Repr::Scalar(lane) => std::slice::from_mut(lane),
            Repr::Vector(lanes) => Arc::make_mut(lanes),
            Repr::Unknown | Repr::Order(_) => &mut [],
        }
    }

    pub(crate) fn as_scalar(&self) -> Option<&Lane> {
        let [lane] = self.as_lanes()? else { return None };
        Some(lane)
    }

    /// `count` lanes, unless one of them is unknown.
    pub(super) fn from_fn(
        count: usize,
        mut lane: impl FnMut(usize) -> Option<Lane>,
    ) -> Option<Self> {
        match count {
            1 => lane(0).map(Self::from),
            _ => (0..count).map(lane).collect::<Option<Vec<_>>>().map(Self::from),
        }
    }
}

impl From<Lane> for Datum {
    fn from(lane: Lane) -> Self {
        Self(Repr::Scalar(lane))
    }
}

impl From<Vec<Lane>> for Datum {
    fn from(lanes: Vec<Lane>) -> Self {
        match <[Lane; 1]>::try_from(lanes) {
            Ok([lane]) => lane.into(),
            Err(lanes) => Self(Repr::Vector(lanes.into())),
        }
    }
}

impl From<Order> for Datum {
    fn from(order: Order) -> Self {
        Self(Repr::Order(order))
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_lanes() {
            Some(lanes) => f.pad(&lanes.iter().join(",")),
            None => f.pad(if self.is_unknown() { "unknown" } else { "-" }),
        }
    }
}

/// How many lanes a type has, and how wide each is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) lanes: usize,
    pub(crate) width: u32,
}

impl Shape {
    /// `None` for a type whose size is not fixed, or is too large.
    pub(crate) fn of(ty: ValueType) -> Option<Self> {
        let lanes = ty.lanes().unwrap_or(1);
        let fits = ty.bits()? <= MAX_BITS && lanes <= MAX_LANES && !ty.is_scalable();
        fits.then_some(Self { lanes: lanes as usize, width: ty.element().bits()? as u32 })
    }

    pub(crate) fn scalar(width: u32) -> Self {
        Self { lanes: 1, width }
    }

    pub(crate) fn bits(self) -> u32 {
        self.lanes as u32 * self.width
    }

    pub(super) fn fits(self, lanes: &[Lane]) -> bool {
        lanes.len() == self.lanes && lanes.iter().all(|lane| lane.width() == self.width)
    }

    pub(super) fn filled(self, lane: Lane) -> Datum {
        if self.lanes == 1 { lane.into() } else { vec![lane; self.lanes].into() }
    }

    /// The same bits in lanes of this shape, as if they were stored and loaded again.
    pub(crate) fn recast(self, lanes: &[Lane], endian: Endian) -> Option<Datum> {
        let from = lanes.first()?.width();
        if from as usize * lanes.len() != self.bits() as usize {
            return None;
        }
        // Bits are counted from the least significant of all, which is in lane 0 if little-endian.
        let rank = |number: usize, count: usize| {
            if endian == Endian::Big { count - 1 - number } else { number }
        };
        Datum::from_fn(self.lanes, |number| {
            let start = rank(number, self.lanes) as u32 * self.width;
            let (first, last) = (start / from, (start + self.width - 1) / from);
            let pieces = (first..=last).map(|piece| {
                let lane = &lanes[rank(piece as usize, lanes.len())];
                match (piece * from).checked_sub(start) {
                    Some(distance) => lane.resize(self.width, Sign::Unsigned).shl(distance),
                    None => lane.field(start - piece * from, self.width),
                }
            });
            pieces.reduce(|all, piece| all.or(&piece))
        })
    }
}
