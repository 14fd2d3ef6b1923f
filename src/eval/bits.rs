//! Integers of a fixed width, which wrap. The type hides whether one fits a machine's word.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigUint;

use crate::ir::Int;

/// No bit above the width is set. Where two of them meet, the result has the width of the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bits {
    Word { width: u32, word: u64 },
    Big { width: u32, value: Box<BigUint> },
}

/// How the top bit counts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Bits {
    pub(crate) fn new(width: u32, word: u64) -> Self {
        match width {
            ..=64 => Self::Word { width, word: word & u64::MAX.unbounded_shr(64 - width) },
            _ => Self::Big { width, value: Box::new(word.into()) },
        }
    }

    pub(crate) fn from_big(width: u32, value: BigUint) -> Self {
        if width <= 64 {
            return Self::new(width, value.iter_u64_digits().next().unwrap_or(0));
        }
        let excess = &value >> width << width;
        Self::Big { width, value: Box::new(value - excess) }
    }

    pub(crate) fn from_u128(width: u32, value: u128) -> Self {
        if width <= 64 {
            Self::new(width, value as u64)
        } else {
            Self::from_big(width, value.into())
        }
    }

    pub(crate) fn from_int(width: u32, value: &Int) -> Self {
        if let Some(small) = value.to_i64() {
            return Self::new(64, small as u64).resize(width, Sign::Signed);
        }
        let bytes: Vec<u8> = value.to_words().into_iter().flat_map(u64::to_le_bytes).collect();
        Self::from_bytes(&bytes).resize(width, Sign::Signed)
    }

    /// The least significant byte comes first.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        let width = 8 * bytes.len() as u32;
        match width {
            ..=64 => {
                Self::new(width, bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)))
            }
            _ => Self::from_big(width, BigUint::from_bytes_le(bytes)),
        }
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
            Self::Word { word, .. } => Some((*word).into()),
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

    /// Byte 0 is the least significant.
    pub(crate) fn byte(&self, number: u32) -> u8 {
        let word = match self {
            Self::Word { word, .. } => Some(*word).filter(|_| number < 8),
            Self::Big { value, .. } => value.iter_u64_digits().nth(number as usize / 8),
        };
        (word.unwrap_or(0) >> (number % 8 * 8)) as u8
    }

    pub(crate) fn bit(&self, number: u32) -> bool {
        self.byte(number / 8) >> (number % 8) & 1 == 1
    }

    pub(crate) fn is_negative(&self) -> bool {
        self.bit(self.width().saturating_sub(1))
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.clamped() == 0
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
        words: impl FnOnce(u64, u64) -> u64,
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
        self.combine(other, u64::wrapping_add, |a, b| a + b)
    }

    pub(crate) fn sub(&self, other: &Self) -> Self {
        self.not().add(other).not()
    }

    pub(crate) fn neg(&self) -> Self {
        Self::zero(self.width()).sub(self)
    }

    pub(crate) fn mul(&self, other: &Self) -> Self {
        self.combine(other, u64::wrapping_mul, |a, b| a * b)
    }

    /// The distance from zero, as an unsigned number.
    pub(crate) fn magnitude(&self, sign: Sign) -> Self {
        if sign == Sign::Signed && self.is_negative() { self.neg() } else { self.clone() }
    }

    /// Rounds towards zero. `None` for a division by zero, or one that overflows.
    pub(crate) fn div(&self, divisor: &Self, sign: Sign) -> Option<Self> {
        let is_signed = sign == Sign::Signed;
        let overflows =
            is_signed && *self == Self::min(self.width(), sign) && divisor.not().is_zero();
        if divisor.is_zero() || overflows {
            return None;
        }
        let quotient =
            self.magnitude(sign).combine(&divisor.magnitude(sign), |a, b| a / b, |a, b| a / b);
        Some(if is_signed && self.is_negative() != divisor.is_negative() {
            quotient.neg()
        } else {
            quotient
        })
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
            Self::Word { width, word } => word.leading_zeros() - (64 - width),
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

    /// The bytes in the opposite order, each changed by `change`. A last byte is filled with zeros.
    fn reverse_bytes(&self, change: fn(u8) -> u8) -> Self {
        let numbers = (0..self.width().div_ceil(8)).rev();
        Self::from_bytes(&numbers.map(|number| change(self.byte(number))).collect::<Vec<_>>())
    }

    pub(crate) fn swap_bytes(&self) -> Self {
        self.reverse_bytes(|byte| byte)
    }

    pub(crate) fn reverse_bits(&self) -> Self {
        let whole = self.reverse_bytes(u8::reverse_bits);
        whole.shr(whole.width() - self.width()).resize(self.width(), Sign::Unsigned)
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

    #[test]
    fn big_numbers_agree_with_the_primitives() {
        let samples =
            [0, 1, -1, 7, -7, i128::MIN, i128::MAX, 1 << 64, -(3 << 70), 0x1234_5678 << 50];
        let bits = |value: i128| Bits::from_u128(128, value as u128);
        for a in samples {
            assert_eq!(Bits::from_int(128, &a.into()), bits(a));
            assert_eq!(bits(a).reverse_bits(), bits(a.reverse_bits()));
            assert_eq!(bits(a).sar(67), bits(a >> 67));
            assert_eq!(bits(a).leading_zeros(), a.leading_zeros());
            assert_eq!(bits(a).trailing_zeros(), a.trailing_zeros());
            for b in samples {
                assert_eq!(bits(a).sub(&bits(b)), bits(a.wrapping_sub(b)));
                assert_eq!(bits(a).mul(&bits(b)), bits(a.wrapping_mul(b)));
                assert_eq!(bits(a).div(&bits(b), Sign::Signed), a.checked_div(b).map(bits));
                assert_eq!(bits(a).compare(&bits(b), Sign::Signed), a.cmp(&b));
            }
        }
    }
}
