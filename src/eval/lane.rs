//! One scalar, or one element of a vector, and how undefined bits and poison pass through arithmetic.
//!
//! The rules err towards undefined: a bit that they call defined has that value whatever the undefined
//! ones are.

use std::cmp::Ordering;
use std::fmt;

use super::bits::{Bits, Sign};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lane {
    /// An undefined bit is 0 here.
    bits: Bits,
    /// The undefined bits, if there are any.
    undefined: Option<Bits>,
    /// A lane that is poison keeps its bits, for a run that overlooks poison.
    is_poison: bool,
}

impl From<Bits> for Lane {
    fn from(bits: Bits) -> Self {
        Self { bits, undefined: None, is_poison: false }
    }
}

impl From<bool> for Lane {
    fn from(holds: bool) -> Self {
        Self::new(1, holds.into())
    }
}

impl Lane {
    pub(crate) fn new(width: u32, word: u64) -> Self {
        Bits::new(width, word).into()
    }

    pub(crate) fn undefined(width: u32) -> Self {
        Self::new(width, 0).blur(&Bits::ones(width))
    }

    pub(crate) fn poison(width: u32) -> Self {
        Self::undefined(width).poison_if(true)
    }

    /// Makes the bits of `mask` undefined too.
    pub(crate) fn blur(self, mask: &Bits) -> Self {
        if mask.is_zero() {
            return self;
        }
        let undefined = Some(self.mask().or(mask));
        Self { bits: self.bits.and(&mask.not()), undefined, ..self }
    }

    pub(crate) fn poison_if(self, holds: bool) -> Self {
        Self { is_poison: self.is_poison || holds, ..self }
    }

    /// Poison, unless the one-bit lane `condition` is sure to be false.
    pub(crate) fn poison_where(self, condition: &Self) -> Self {
        self.poison_if(condition.value().is_none_or(|bit| !bit.is_zero()))
    }

    /// Poison becomes undefined bits.
    pub(crate) fn frozen(&self) -> Self {
        if self.is_poison { Self::undefined(self.width()) } else { self.clone() }
    }

    pub(crate) fn overlook_poison(&mut self) {
        self.is_poison = false;
    }

    /// Takes each undefined bit from `choice`.
    pub(crate) fn settle(&mut self, choice: impl FnOnce(u32) -> Bits) {
        if let Some(mask) = self.undefined.take() {
            self.bits = self.bits.or(&choice(mask.width()).and(&mask));
        }
    }

    pub(crate) fn width(&self) -> u32 {
        self.bits.width()
    }

    pub(crate) fn is_poison(&self) -> bool {
        self.is_poison
    }

    /// The bits, with 0 for those that are undefined.
    pub(crate) fn bits(&self) -> &Bits {
        &self.bits
    }

    pub(crate) fn mask(&self) -> Bits {
        self.undefined.clone().unwrap_or_else(|| Bits::zero(self.width()))
    }

    /// The bits, if none is undefined. The lane may be poison.
    pub(crate) fn value(&self) -> Option<&Bits> {
        self.undefined.is_none().then_some(&self.bits)
    }

    /// The bits, if none is undefined and the lane is not poison.
    pub(crate) fn defined(&self) -> Option<&Bits> {
        self.value().filter(|_| !self.is_poison)
    }

    /// Whether `new` has each bit that this lane defines.
    pub(crate) fn allows(&self, new: &Self) -> bool {
        let defined = self.mask().not();
        self.is_poison
            || defined.is_zero()
            || !new.is_poison && new.bits.xor(&self.bits).or(&new.mask()).and(&defined).is_zero()
    }

    /// For what only moves, copies and drops bits, and brings in zeros.
    pub(crate) fn rearrange(&self, change: impl Fn(&Bits) -> Bits) -> Self {
        let undefined = self.undefined.as_ref().map(&change).filter(|mask| !mask.is_zero());
        Self { bits: change(&self.bits), undefined, is_poison: self.is_poison }
    }

    /// For an operation of which one undefined bit spoils all `width` bits.
    pub(crate) fn compute<const N: usize>(
        width: u32,
        operands: [&Self; N],
        operation: impl FnOnce([&Bits; N]) -> Self,
    ) -> Self {
        let result = match operands.iter().all(|lane| lane.undefined.is_none()) {
            true => operation(operands.map(|lane| &lane.bits)),
            false => Self::undefined(width),
        };
        result.poison_if(operands.iter().any(|lane| lane.is_poison))
    }

    /// The result of a binary operation. `mask` is asked only if an operand has undefined bits.
    fn joined(&self, other: &Self, bits: Bits, mask: impl FnOnce(Bits, Bits) -> Bits) -> Self {
        let result = Self { bits, undefined: None, is_poison: self.is_poison || other.is_poison };
        match (&self.undefined, &other.undefined) {
            (None, None) => result,
            _ => result.blur(&mask(self.mask(), other.mask())),
        }
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        let may_be_set = |a: &Bits, b: &Bits| self.bits.or(a).and(&other.bits.or(b));
        self.joined(other, self.bits.and(&other.bits), |a, b| a.or(&b).and(&may_be_set(&a, &b)))
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        let set = self.bits.or(&other.bits);
        self.joined(other, set.clone(), |a, b| a.or(&b).and(&set.not()))
    }

    pub(crate) fn xor(&self, other: &Self) -> Self {
        self.joined(other, self.bits.xor(&other.bits), |a, b| a.or(&b))
    }

    pub(crate) fn not(&self) -> Self {
        self.xor(&Bits::ones(self.width()).into())
    }

    /// A carry is undefined where it differs between the least and the greatest operands.
    pub(crate) fn add(&self, other: &Self) -> Self {
        let least = self.bits.add(&other.bits);
        self.joined(other, least.clone(), |a, b| least.add(&a).add(&b).xor(&least).or(&a).or(&b))
    }

    pub(crate) fn sub(&self, other: &Self) -> Self {
        self.not().add(other).not()
    }

    /// A bit of a product depends on no higher bit of a factor.
    pub(crate) fn mul(&self, other: &Self) -> Self {
        let spoils = |mask: &Bits, factor: Bits| mask.trailing_zeros() + factor.trailing_zeros();
        self.joined(other, self.bits.mul(&other.bits), |a, b| {
            Bits::ones(self.width())
                .shl(spoils(&a, other.bits.or(&b)).min(spoils(&b, self.bits.or(&a))))
        })
    }

    pub(crate) fn shl(&self, amount: u32) -> Self {
        self.rearrange(|bits| bits.shl(amount))
    }

    pub(crate) fn shr(&self, amount: u32, sign: Sign) -> Self {
        self.rearrange(
            |bits| if sign == Sign::Signed { bits.sar(amount) } else { bits.shr(amount) },
        )
    }

    /// Truncates or extends.
    pub(crate) fn resize(&self, width: u32, sign: Sign) -> Self {
        self.rearrange(|bits| bits.resize(width, sign))
    }

    /// Truncates, or extends with undefined bits.
    pub(crate) fn any_resize(&self, width: u32) -> Self {
        self.resize(width, Sign::Unsigned).blur(&Bits::ones(width).shl(self.width()))
    }

    /// `width` bits, from bit `start` up.
    pub(crate) fn field(&self, start: u32, width: u32) -> Self {
        self.rearrange(|bits| bits.shr(start).resize(width, Sign::Unsigned))
    }

    pub(crate) fn top_bit(&self) -> Self {
        self.field(self.width().saturating_sub(1), 1)
    }

    /// This lane, with `high` above it.
    pub(crate) fn below(&self, high: &Self) -> Self {
        let width = self.width() + high.width();
        self.resize(width, Sign::Unsigned).or(&high.resize(width, Sign::Unsigned).shl(self.width()))
    }

    /// The least and the greatest number that it can be.
    pub(crate) fn bounds(&self, sign: Sign) -> [Bits; 2] {
        let Some(mask) = &self.undefined else { return [self.bits.clone(), self.bits.clone()] };
        let negative = mask.and(&Bits::min(self.width(), sign));
        [self.bits.or(&negative), self.bits.or(&mask.xor(&negative))]
    }

    /// One bit, which is undefined if the undefined bits could make it either.
    pub(crate) fn less(&self, other: &Self, sign: Sign) -> Self {
        let ([least, most], [other_least, other_most]) = (self.bounds(sign), other.bounds(sign));
        let [surely, maybe] = [most.compare(&other_least, sign), least.compare(&other_most, sign)]
            .map(Ordering::is_lt);
        let result = if surely == maybe { surely.into() } else { Self::undefined(1) };
        result.poison_if(self.is_poison || other.is_poison)
    }

    pub(crate) fn is_zero(&self) -> Self {
        self.less(&Self::new(self.width(), 1), Sign::Unsigned)
    }

    pub(crate) fn equals(&self, other: &Self) -> Self {
        self.xor(other).is_zero()
    }

    /// Picks by this lane, which is one bit. If that is undefined, only what both share is defined.
    pub(crate) fn select(&self, if_set: &Self, if_clear: &Self) -> Self {
        let chosen = match self.value() {
            Some(bit) => if bit.is_zero() { if_clear } else { if_set }.clone(),
            None => {
                let difference = if_set.xor(if_clear);
                if_set
                    .clone()
                    .blur(&difference.bits.or(&difference.mask()))
                    .poison_if(if_clear.is_poison)
            }
        };
        chosen.poison_if(self.is_poison)
    }
}

/// Hexadecimal, with `?` for a digit that has an undefined bit.
impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.undefined {
            _ if self.is_poison => f.write_str("poison"),
            None => self.bits.fmt(f),
            Some(mask) if mask.not().is_zero() => f.write_str("undef"),
            Some(mask) => {
                let digit =
                    |bits: &Bits, number: u32| bits.byte(number / 2) >> (number % 2 * 4) & 0xf;
                let count = (self.width() - self.bits.or(mask).leading_zeros()).div_ceil(4);
                f.write_str("0x")?;
                (0..count).rev().try_for_each(|number| match digit(mask, number) {
                    0 => write!(f, "{:x}", digit(&self.bits, number)),
                    _ => f.write_str("?"),
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    /// Every lane of three bits, with each number that it can be.
    fn lanes() -> Vec<(Lane, Vec<Lane>)> {
        let masked = iproduct!(0..8, 0..8).filter(|(bits, mask)| bits & mask == 0);
        let choices = |bits: u64, mask: u64| (0..8).filter(move |word| word & !mask == bits);
        masked
            .map(|(bits, mask)| {
                let lane = Lane::new(3, bits).blur(&Bits::new(3, mask));
                (lane, choices(bits, mask).map(|word| Lane::new(3, word)).collect())
            })
            .collect()
    }

    #[test]
    fn a_bit_is_defined_only_if_no_choice_of_the_undefined_ones_changes_it() {
        let operations: [fn(&Lane, &Lane) -> Lane; 10] = [
            Lane::and,
            Lane::or,
            Lane::xor,
            Lane::add,
            Lane::sub,
            Lane::mul,
            Lane::equals,
            |a, b| a.less(b, Sign::Signed),
            |a, b| a.less(b, Sign::Unsigned),
            |a, b| a.top_bit().select(a, b),
        ];
        for (operation, (a, all_a), (b, all_b)) in iproduct!(operations, lanes(), lanes()) {
            let result = operation(&a, &b);
            assert!(
                iproduct!(&all_a, &all_b).all(|(a, b)| result.allows(&operation(a, b))),
                "{a} {b}"
            );
        }
    }

    #[test]
    fn what_the_undefined_bits_cannot_change_stays_defined() {
        let (undefined, extended) = (Lane::undefined(16), Lane::new(8, 0x2a).any_resize(16));
        assert_eq!(undefined.and(&Lane::new(16, 0)), Lane::new(16, 0));
        assert_eq!(extended.mul(&extended).to_string(), "0x??e4");
        assert_eq!(extended.is_zero(), false.into());
        assert_eq!(undefined.less(&Lane::new(16, 0x8000), Sign::Signed), false.into());
    }
}
