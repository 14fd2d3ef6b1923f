//! What one result of a node holds.

use std::fmt;

use itertools::Itertools;
use smallvec::SmallVec;

use super::block::{Lane, Lanes, MAX_BITS};
use super::term::{Bits, Partial, Run, Terms};

/// What a [`Value`](crate::Value) holds on one run: bits, a vector of them, or "unknown".
///
/// It displays in hexadecimal, with commas between lanes, lane 0 first. A digit with an undefined bit
/// is `?`, or its bits in brackets if only some are undefined, as in `0x?[???1]`. A lane can also be
/// `undef` or `poison`. A float is its bits.
///
/// In a [meaning](crate::Evaluator::meaning), one that depends on the inputs stands for all its values.
/// It has lanes, and no bits to read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Datum(Option<SmallVec<[Element; 1]>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Element {
    Known(Cell),
    /// The numbers of the terms for its bits and for its poison.
    Terms([u32; 2]),
}

/// What one lane holds on one run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Cell {
    pub(crate) value: Partial,
    pub(crate) is_poison: bool,
}

impl Datum {
    /// An integer of so many `bits`, from 1 to 65,536. It is unknown for any other number.
    pub fn int(bits: u32, value: u128) -> Self {
        let cell = || Cell { value: Bits::new(bits, value).into(), is_poison: false };
        if (1..=MAX_BITS).contains(&bits) { Self::of_cells([cell()]) } else { Self::default() }
    }

    /// The vector of the lanes of all `parts`.
    pub fn vector(parts: impl IntoIterator<Item = Self>) -> Self {
        Self(
            parts
                .into_iter()
                .map(|part| part.0.filter(|lanes| !lanes.is_empty()))
                .collect::<Option<Vec<_>>>()
                .map(|parts| parts.into_iter().flatten().collect()),
        )
    }

    /// Each lane, lane 0 first. A scalar is one lane, and a chain or an unknown value has none.
    pub fn lanes(&self) -> impl Iterator<Item = Self> {
        self.0.iter().flatten().map(|lane| Self(Some([lane.clone()].into())))
    }

    /// The bits of a scalar that is wholly defined, if they fit.
    pub fn to_u128(&self) -> Option<u128> {
        self.cells().exactly_one().ok()?.defined()?.to_u128()
    }

    /// Whether it is known, and has no undefined bit and no poison.
    pub fn is_defined(&self) -> bool {
        self.cells().next().is_some() && self.cells().all(|cell| cell.defined().is_some())
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.0.is_none()
    }

    /// Without any, it is a chain, glue, or an operand that is only a name.
    pub(crate) fn of_cells(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self(Some(cells.into_iter().map(Element::Known).collect()))
    }

    /// Its lanes, if all are known.
    pub(crate) fn cells(&self) -> impl Iterator<Item = &Cell> + Clone {
        let known = self
            .0
            .iter()
            .filter(|lanes| lanes.iter().all(|lane| matches!(lane, Element::Known(_))));
        known
            .flatten()
            .filter_map(|lane| if let Element::Known(cell) = lane { Some(cell) } else { None })
    }

    pub(super) fn of_terms(lanes: &[Lane<'_>]) -> Self {
        let element =
            |lane: &Lane<'_>| match lane.bits.value().filter(|_| lane.poison.is_never_set()) {
                Some(bits) => Element::Known(Cell { value: bits.into(), is_poison: false }),
                None => Element::Terms([lane.bits.id(), lane.poison.id()]),
            };
        Self(Some(lanes.iter().map(element).collect()))
    }

    /// `None` if it is unknown, has lanes of several widths, or is left over from another run.
    pub(super) fn to_terms<'t>(&self, terms: &'t Terms) -> Option<Lanes<'t>> {
        let lane = |element: &Element| match element {
            Element::Known(cell) => Some(terms.constant(cell.defined()?.clone()).into()),
            &Element::Terms([bits, poison]) => Some(Lane {
                bits: terms.get(bits)?,
                poison: terms.get(poison).filter(|bit| bit.width() == 1)?,
            }),
        };
        let lanes: Lanes<'t> = self.0.as_ref()?.iter().map(lane).collect::<Option<_>>()?;
        lanes.iter().map(|lane| lane.width()).all_equal().then_some(lanes)
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_deref() {
            Some([]) => f.pad("-"),
            _ if self.cells().next().is_none() => f.pad("unknown"),
            _ => f.pad(&self.cells().join(",")),
        }
    }
}

impl Cell {
    /// A lane that may be poison for some choice of undefined bits is poison.
    pub(super) fn of<'t>(run: &Run<'_, 't>, lane: Lane<'t>) -> Self {
        let is_poison = run.may_be_set(lane.poison);
        Self {
            value: if is_poison {
                Partial::undefined(lane.width())
            } else {
                run.value(lane.bits).clone()
            },
            is_poison,
        }
    }

    pub(crate) fn width(&self) -> u32 {
        self.value.bits.width()
    }

    pub(crate) fn defined(&self) -> Option<&Bits> {
        self.value.defined()
    }

    /// So many bits from bit `low` up.
    #[cfg(feature = "logs")]
    pub(crate) fn field(&self, low: u32, width: u32) -> Self {
        Self { value: self.value.map(|bits| bits.field(low, width)), is_poison: self.is_poison }
    }

    /// Whether `new` can be one of the values that this stands for.
    #[cfg(feature = "logs")]
    pub(crate) fn allows(&self, new: &Self) -> bool {
        self.is_poison || !new.is_poison && self.value.may_equal(&new.value)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Partial { bits, undefined } = &self.value;
        match self.defined() {
            _ if self.is_poison => f.write_str("poison"),
            Some(bits) => bits.fmt(f),
            None if undefined.is_ones() => f.write_str("undef"),
            None => {
                f.write_str("0x")?;
                let count = (self.width() - self.value.most().leading_zeros()).div_ceil(4);
                (0..count).rev().try_for_each(|digit| {
                    let width = (self.width() - 4 * digit).min(4);
                    let [bits, undefined] =
                        [bits, undefined].map(|all| all.field(4 * digit, width));
                    let bit = |at| match undefined.field(at, 1).is_zero() {
                        true if bits.field(at, 1).is_zero() => '0',
                        true => '1',
                        false => '?',
                    };
                    match undefined.is_zero() {
                        true => write!(f, "{:x}", bits.clamped()),
                        false if undefined.is_ones() => f.write_str("?"),
                        false => write!(f, "[{}]", String::from_iter((0..width).rev().map(bit))),
                    }
                })
            }
        }
    }
}
