//! Integers of a fixed width, which wrap. The type hides whether one fits a `u128`.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigUint;

use crate::ir::Int;

/// No bit above the width is set. Where two of them meet, the result has the width of the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    Word { width: u32, word: u128 },
    Big { width: u32, value: Box<BigUint> },
}

/// How the top bit counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Bits {
    pub(crate) fn new(width: u32, word: u128) -> Self {
        match width {
            ..=u128::BITS => {
                Self::Word { width, word: word & u128::MAX.unbounded_shr(u128::BITS - width) }
            }
            _ => Self::Big { width, value: Box::new(word.into()) },
        }
    }

    pub(crate) fn from_big(width: u32, value: BigUint) -> Self {
        let excess = &value >> width << width;
        let value = value - excess;
        match u128::try_from(&value) {
            Ok(word) => Self::new(width, word),
            Err(_) => Self::Big { width, value: Box::new(value) },
        }
    }

    /// The bit with this number alone. It is zero if the width has no such bit.
    pub(crate) fn power(width: u32, number: u32) -> Self {
        Self::new(width, 1).shl(number)
    }

    pub(crate) fn from_int(width: u32, value: &Int) -> Self {
        if let Some(small) = value.to_i64() {
            return Self::new(64, small as u128).resize(width, Sign::Signed);
        }
        let bytes: Vec<u8> = value.to_words().into_iter().flat_map(u64::to_le_bytes).collect();
        Self::from_bytes(&bytes).resize(width, Sign::Signed)
    }

    /// The least significant byte comes first.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        let width = 8 * bytes.len() as u32;
        Self::from_big(width, BigUint::from_bytes_le(bytes))
    }

    pub(crate) fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    pub(crate) fn ones(width: u32) -> Self {
        Self::zero(width).not()
    }

    /// The largest number.
    pub(crate) fn max(width: u32, sign: Sign) -> Self {
        Self::ones(width).shr(u32::from(sign == Sign::Signed))
    }

    /// The smallest number. Signed, that is the top bit alone.
    pub(crate) fn min(width: u32, sign: Sign) -> Self {
        Self::max(width, sign).not()
    }

    pub(crate) fn width(&self) -> u32 {
        let (Self::Word { width, .. } | Self::Big { width, .. }) = self;
        *width
    }

    pub(crate) fn to_big(&self) -> BigUint {
        match self {
            Self::Word { word, .. } => (*word).into(),
            Self::Big { value, .. } => (**value).clone(),
        }
    }

    pub(crate) fn to_u128(&self) -> Option<u128> {
        match self {
            Self::Word { word, .. } => Some(*word),
            Self::Big { value, .. } => (&**value).try_into().ok(),
        }
    }

    /// The value, or the largest `u64` if it is larger.
    pub(crate) fn clamped(&self) -> u64 {
        self.to_u128().and_then(|value| value.try_into().ok()).unwrap_or(u64::MAX)
    }

    pub(crate) fn to_int(&self) -> Int {
        let mut words = self.to_big().to_u64_digits();
        words.push(0);
        Int::from_words(&words)
    }

    /// So many bits from bit `low` up.
    pub(crate) fn field(&self, low: u32, width: u32) -> Self {
        self.shr(low).resize(width, Sign::Unsigned)
    }

    pub(crate) fn bit(&self, number: u32) -> bool {
        match self {
            Self::Word { word, .. } => word.unbounded_shr(number) & 1 == 1,
            Self::Big { value, .. } => value.bit(number.into()),
        }
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.bit(self.width().saturating_sub(1))
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    pub(crate) fn is_ones(&self) -> bool {
        self.count_ones() == self.width()
    }

    /// Truncates or extends.
    pub(crate) fn resize(&self, width: u32, sign: Sign) -> Self {
        if sign == Sign::Signed && width > self.width() && self.is_negative() {
            return self.not().resize(width, Sign::Unsigned).not();
        }
        match self {
            Self::Word { word, .. } => Self::new(width, *word),
            Self::Big { .. } => Self::from_big(width, self.to_big()),
        }
    }

    fn combine(
        &self,
        other: &Self,
        words: impl FnOnce(u128, u128) -> u128,
        bigs: fn(BigUint, BigUint) -> BigUint,
    ) -> Self {
        match (self, other) {
            (Self::Word { width, word: a }, Self::Word { word: b, .. }) => {
                Self::new(*width, words(*a, *b))
            }
            _ => self.combine_big(other, bigs),
        }
    }

    #[cold]
    fn combine_big(&self, other: &Self, bigs: fn(BigUint, BigUint) -> BigUint) -> Self {
        Self::from_big(self.width(), bigs(self.to_big(), other.to_big()))
    }

    pub(crate) fn not(&self) -> Self {
        match self {
            Self::Word { width, word } => Self::new(*width, !word),
            Self::Big { width, value } => {
                Self::from_big(*width, (BigUint::from(1_u8) << *width) - 1_u8 - &**value)
            }
        }
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b, |a, b| a & b)
    }

    pub(crate) fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b, |a, b| a | b)
    }

    pub(crate) fn xor(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    pub(crate) fn add(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_add, |a, b| a + b)
    }

    pub(crate) fn sub(&self, other: &Self) -> Self {
        self.not().add(other).not()
    }

    pub(crate) fn neg(&self) -> Self {
        Self::zero(self.width()).sub(self)
    }

    pub(crate) fn mul(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_mul, |a, b| a * b)
    }

    /// The distance from zero, as an unsigned number.
    pub(crate) fn magnitude(&self, sign: Sign) -> Self {
        if sign == Sign::Signed && self.is_negative() { self.neg() } else { self.clone() }
    }

    /// Unsigned. A division by zero gives all ones, as in SMT-LIB.
    pub(crate) fn div(&self, divisor: &Self) -> Self {
        match divisor.is_zero() {
            true => Self::ones(self.width()),
            false => self.combine(divisor, |a, b| a / b, |a, b| a / b),
        }
    }

    /// An amount past the width leaves zero.
    pub(crate) fn shl(&self, amount: u32) -> Self {
        match self {
            Self::Word { width, word } => Self::new(*width, word.unbounded_shl(amount)),
            Self::Big { width, value } => Self::from_big(*width, &**value << amount.min(*width)),
        }
    }

    pub(crate) fn shr(&self, amount: u32) -> Self {
        match self {
            Self::Word { width, word } => Self::new(*width, word.unbounded_shr(amount)),
            Self::Big { width, value } => Self::from_big(*width, &**value >> amount),
        }
    }

    /// Shifts copies of the top bit in.
    pub(crate) fn sar(&self, amount: u32) -> Self {
        if self.is_negative() { self.not().shr(amount).not() } else { self.shr(amount) }
    }

    pub(crate) fn compare(&self, other: &Self, sign: Sign) -> Ordering {
        match (self, other) {
            _ if sign == Sign::Signed && self.is_negative() != other.is_negative() => {
                other.is_negative().cmp(&self.is_negative())
            }
            (Self::Word { word: a, .. }, Self::Word { word: b, .. }) => a.cmp(b),
            _ => self.to_big().cmp(&other.to_big()),
        }
    }

    pub(crate) fn count_ones(&self) -> u32 {
        match self {
            Self::Word { word, .. } => word.count_ones(),
            Self::Big { value, .. } => value.count_ones() as u32,
        }
    }

    pub(crate) fn leading_zeros(&self) -> u32 {
        match self {
            Self::Word { width, word } => word.leading_zeros() - (u128::BITS - width),
            Self::Big { width, value } => width - value.bits() as u32,
        }
    }

    pub(crate) fn trailing_zeros(&self) -> u32 {
        match self {
            Self::Word { width, word } => word.trailing_zeros().min(*width),
            Self::Big { width, value } => {
                value.trailing_zeros().map_or(*width, |zeros| zeros as u32)
            }
        }
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.to_big())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Arithmetic in 200 bits, cut to 128, takes the path of big numbers.
    #[test]
    fn big_numbers_agree_with_the_primitives() {
        let samples =
            [0, 1, -1, 7, -7, i128::MIN, i128::MAX, 1 << 64, -(3 << 70), 0x1234_5678 << 50];
        let big = |value: i128| Bits::from_int(200, &value.into());
        let low = |bits: Bits| bits.field(0, 128).to_u128().map(|word| word as i128);
        for (a, b) in itertools::iproduct!(samples, samples) {
            assert_eq!(low(big(a).sar(67)), Some(a >> 67));
            assert_eq!(low(big(a).sub(&big(b))), Some(a.wrapping_sub(b)));
            assert_eq!(low(big(a).mul(&big(b))), Some(a.wrapping_mul(b)));
            assert_eq!(big(a).compare(&big(b), Sign::Signed), a.cmp(&b));
        }
    }
}
