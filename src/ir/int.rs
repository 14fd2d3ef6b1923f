//! Integer constants of any width.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

use super::Sink;
use super::spell::display_by_spelling;

/// A signed integer of any size. Make one with `From`, or with [`Int::from_words`].
///
/// LLVM prints constants as signed, so `255` as an `i8` is −1 here too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Small(i64),
    /// Two's complement, least significant word first, in the fewest words: at least two.
    Wide(Box<[u64]>),
}

/// The largest power of ten in a word.
const DECIMAL_BASE: u128 = 10_u128.pow(19);

impl Int {
    /// The two's complement number in `words`, least significant word first.
    pub fn from_words(mut words: &[u64]) -> Self {
        while let [.., below, top] = *words
            && top == sign_word(below)
        {
            words = &words[..words.len() - 1];
        }
        Self(match *words {
            [] => Repr::Small(0),
            [word] => Repr::Small(word as i64),
            _ => Repr::Wide(words.into()),
        })
    }

    /// The value, if it fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(value) => Some(value),
            Repr::Wide(_) => None,
        }
    }

    /// The value of the low `bits` bits as an unsigned number, if it fits: −1 is 255 in 8 bits.
    pub fn to_unsigned(&self, bits: u32) -> Option<u64> {
        if bits == 0 {
            return Some(0);
        }
        let signed = self.clone().wrapped(bits.into());
        match (signed.to_i64(), &signed.to_words()[..]) {
            (Some(value), _) if bits <= 64 => Some(value as u64 & u64::MAX >> (64 - bits)),
            (Some(value), _) => value.try_into().ok(),
            (None, &[low, 0]) => Some(low),
            (None, _) => None,
        }
    }

    /// The two's complement words, least significant first. The last one holds the sign.
    pub fn to_words(&self) -> Vec<u64> {
        match &self.0 {
            Repr::Small(value) => vec![*value as u64],
            Repr::Wide(words) => words.to_vec(),
        }
    }

    /// The signed value of the low `bits` bits.
    #[inline]
    pub(crate) fn wrapped(self, bits: u64) -> Self {
        match self.0 {
            Repr::Small(_) if bits >= 64 => self,
            Repr::Small(value) => Self(Repr::Small(value << (64 - bits) >> (64 - bits))),
            Repr::Wide(words) => Self::wrap_words(words.into_vec(), bits),
        }
    }

    fn wrap_words(mut words: Vec<u64>, bits: u64) -> Self {
        if bits < words.len() as u64 * 64 {
            let top = ((bits - 1) / 64) as usize;
            let spare = 63 - (bits - 1) % 64;
            words.truncate(top + 1);
            words[top] = ((words[top] as i64) << spare >> spare) as u64;
        }
        Self::from_words(&words)
    }

    /// Reads an optional `-` and decimal digits, in quadratic time.
    pub(crate) fn from_decimal(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text);
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        if let Ok(value) = text.parse::<i64>() {
            return Some(value.into());
        }
        let mut words = Vec::new();
        for chunk in digits.as_bytes().rchunks(19).rev() {
            let mut carry = chunk.iter().fold(0, |sum, digit| sum * 10 + u128::from(digit - b'0'));
            for word in &mut words {
                carry += u128::from(*word) * DECIMAL_BASE;
                *word = carry as u64;
                carry >>= 64;
            }
            words.push(carry as u64);
        }
        words.push(0);
        if digits.len() < text.len() {
            negate(&mut words);
        }
        Some(Self::from_words(&words))
    }

    pub(crate) fn spell(&self, out: &mut impl Sink) {
        match &self.0 {
            Repr::Small(value) => out.number(*value),
            Repr::Wide(words) => out.text(&wide_decimal(words.to_vec())),
        }
    }
}

fn wide_decimal(mut words: Vec<u64>) -> String {
    let negative = words.last().is_some_and(|top| sign_word(*top) != 0);
    if negative {
        negate(&mut words);
    }
    let mut groups = Vec::new();
    while !words.is_empty() {
        let mut remainder = 0;
        for word in words.iter_mut().rev() {
            let value = remainder << 64 | u128::from(*word);
            *word = (value / DECIMAL_BASE) as u64;
            remainder = value % DECIMAL_BASE;
        }
        groups.push(format!("{remainder:019}"));
        while words.pop_if(|top| *top == 0).is_some() {}
    }
    groups.reverse();
    format!("{}{}", if negative { "-" } else { "" }, groups.concat().trim_start_matches('0'))
}

fn sign_word(word: u64) -> u64 {
    (word as i64 >> 63) as u64
}

fn negate(words: &mut [u64]) {
    let mut carry = true;
    for word in words {
        (*word, carry) = (!*word).overflowing_add(u64::from(carry));
    }
}

macro_rules! from_primitives {
    ($($type:ty)*) => {$(
        impl From<$type> for Int {
            fn from(value: $type) -> Self {
                let wide = || {
                    let sign = if u128::try_from(value).is_ok() { 0 } else { u64::MAX };
                    Self::from_words(&[value as u64, (value as u128 >> 64) as u64, sign])
                };
                i64::try_from(value).map_or_else(|_| wide(), |small| Self(Repr::Small(small)))
            }
        }
    )*};
}
from_primitives!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

display_by_spelling!(Int);

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Int({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_agrees_with_the_primitives() {
        for value in [i128::MIN, i128::MAX, -(1 << 64), 1 << 63, 10_i128.pow(38), -1, 0] {
            assert_eq!(Int::from(value).to_string(), value.to_string());
            assert_eq!(Int::from_decimal(&value.to_string()), Some(value.into()));
        }
        assert_eq!(Int::from(u128::MAX).to_string(), u128::MAX.to_string());
    }

    #[test]
    fn the_unsigned_value_is_that_of_the_low_bits() {
        assert_eq!(Int::from(-1).to_unsigned(8), Some(255));
        assert_eq!(Int::from(i32::MIN).to_unsigned(32), Some(1 << 31));
        assert_eq!(Int::from(-1).to_unsigned(64), Some(u64::MAX));
        assert_eq!(Int::from(u64::MAX).to_unsigned(128), Some(u64::MAX));
        assert_eq!(Int::from(-1).to_unsigned(65), None);
    }

    #[test]
    fn wrapping_keeps_the_low_bits_as_signed() {
        assert_eq!(Int::from(255).wrapped(8), Int::from(-1));
        assert_eq!(Int::from(1).wrapped(1), Int::from(-1));
        assert_eq!(Int::from(u64::MAX).wrapped(64), Int::from(-1));
        assert_eq!(Int::from(u64::MAX).wrapped(65), Int::from(u64::MAX));
        assert_eq!(Int::from(1_u128 << 99).wrapped(100), Int::from(-(1_i128 << 99)));
    }
}
