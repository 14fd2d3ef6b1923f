//! A scalar or one element of a vector, as terms.

use smallvec::SmallVec;

use crate::eval::term::{Sign, Term};
use crate::ir::{Endian, ValueType};

/// A larger value has no meaning, so that no type can exhaust memory. The widest registers, RISC-V's
/// vectors, have at most this many bits.
pub(crate) const MAX_BITS: u32 = 1 << 16;
/// SVE's and Hexagon's vectors have at most half as many.
const MAX_LANES: u32 = 2048;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Lane<'t> {
    pub(crate) bits: Term<'t>,
    /// One bit.
    pub(crate) poison: Term<'t>,
}

/// A value, lane 0 first.
pub(crate) type Lanes<'t> = SmallVec<[Lane<'t>; 1]>;

impl<'t> Lane<'t> {
    pub(crate) fn width(self) -> u32 {
        self.bits.width()
    }

    /// Other bits that are poison where these are.
    pub(crate) fn with(self, bits: Term<'t>) -> Self {
        Self { bits, ..self }
    }

    pub(crate) fn poison_if(self, condition: Term<'t>) -> Self {
        Self { poison: self.poison | condition, ..self }
    }

    /// Truncates or extends.
    pub(crate) fn resize(self, width: u32, sign: Sign) -> Self {
        self.with(self.bits.resize(width, sign))
    }

    /// Chooses by this lane's one bit. The lane that is not chosen may be poison.
    pub(crate) fn select(self, if_set: Self, if_clear: Self) -> Self {
        let poison = self.poison | self.bits.select(if_set.poison, if_clear.poison);
        Self { bits: self.bits.select(if_set.bits, if_clear.bits), poison }
    }

    /// One lane of the bits of all `parts`, the least significant first. There must be one.
    pub(crate) fn join(parts: &[Self]) -> Self {
        let terms = parts[0].bits.terms();
        Self {
            bits: terms.concat(parts.iter().map(|part| part.bits)),
            poison: terms.any(parts.iter().map(|part| part.poison)),
        }
    }

    /// The lane at `index`, of which only the bits that tell the lanes apart count.
    pub(crate) fn pick(lanes: &[Self], index: Self) -> Option<Self> {
        let mut lanes = lanes.to_vec();
        for bit in 0..index.width() {
            if lanes.len() > 1 {
                let condition = Self::from(index.bits.bit(bit));
                lanes = lanes
                    .chunks(2)
                    .map(|pair| condition.select(pair[pair.len() - 1], pair[0]))
                    .collect();
            }
        }
        Some(lanes.first()?.poison_if(index.poison))
    }
}

impl<'t> From<Term<'t>> for Lane<'t> {
    fn from(bits: Term<'t>) -> Self {
        Self { bits, poison: bits.terms().bit(false) }
    }
}

/// How many lanes a value has, and how wide each is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) lanes: usize,
    pub(crate) width: u32,
}

impl Shape {
    /// `None` for a type that has no size, or is too large. So it is for `ppcf128`, whose halves are in
    /// one order in a pair, and in another in memory.
    pub(crate) fn of(ty: ValueType, vscale: u32) -> Option<Self> {
        if ty.element() == ValueType::PPCF128 {
            return None;
        }
        let lanes =
            ty.lanes().unwrap_or(1).checked_mul(if ty.is_scalable() { vscale } else { 1 })?;
        let width = u32::try_from(ty.element().bits()?).ok()?;
        (lanes <= MAX_LANES && width.checked_mul(lanes)? <= MAX_BITS)
            .then_some(Self { lanes: lanes as usize, width })
    }

    pub(crate) fn of_lanes(lanes: &[Lane<'_>]) -> Option<Self> {
        Some(Self { lanes: lanes.len(), width: lanes.first()?.width() })
    }

    pub(crate) fn scalar(width: u32) -> Self {
        Self { lanes: 1, width }
    }

    pub(crate) fn bits(self) -> u32 {
        self.lanes as u32 * self.width
    }

    pub(crate) fn fits(self, lanes: &[Lane<'_>]) -> bool {
        lanes.len() == self.lanes && lanes.iter().all(|lane| lane.width() == self.width)
    }

    /// The same bits in lanes of this shape, as if they were stored and loaded again. If there are more
    /// than it needs, it takes the least significant.
    pub(crate) fn recast<'t>(self, lanes: &[Lane<'t>], endian: Endian) -> Option<Lanes<'t>> {
        let from = Self::of_lanes(lanes).filter(|from| from.bits() >= self.bits())?;
        // Bits are counted from the least significant of all, which is in lane 0 if little-endian.
        let rank = |number: u32, count: usize| {
            if endian == Endian::Big { count as u32 - 1 - number } else { number }
        };
        let lane = |number| {
            let start = rank(number, self.lanes) * self.width;
            let end = start + self.width;
            let parts = (start / from.width..end.div_ceil(from.width)).map(|part| {
                let (lane, own_start) = (lanes[rank(part, from.lanes) as usize], part * from.width);
                let low = start.max(own_start);
                lane.with(lane.bits.extract(low - own_start, end.min(own_start + from.width) - low))
            });
            Lane::join(&parts.collect::<SmallVec<[_; 8]>>())
        };
        Some(if from == self { lanes.into() } else { (0..self.lanes as u32).map(lane).collect() })
    }
}
