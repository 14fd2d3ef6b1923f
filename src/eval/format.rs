//! The formats of floats. Each value is also a value of `f128`, in which all that is exact is done.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::bits::{Bits, Sign};
use crate::ir::ValueType;

/// `ppcf128` is not among them: what its operations give is up to a library.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Half,
    Brain,
    Single,
    Double,
    X87,
    Quad,
}

/// Evaluates `$body` with `$float` as the type of `rustc_apfloat` for a format.
macro_rules! with_float {
    ($format:expr, $float:ident => $body:expr) => {
        with_float!($format, $float, $body, Half Half, Brain BFloat, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $float:ident, $body:expr, $($variant:ident $type:ident),*) => {
        match $format {
            $(Format::$variant => { type $float = $type; $body })*
        }
    };
}

/// The operations that round.
#[derive(Clone, Copy)]
pub(super) enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    /// With one rounding.
    MulAdd,
}

impl Format {
    /// That of a type's elements.
    pub(crate) fn of(ty: ValueType) -> Option<Self> {
        Some(match ty.element() {
            ValueType::F16 => Self::Half,
            ValueType::BF16 => Self::Brain,
            ValueType::F32 => Self::Single,
            ValueType::F64 => Self::Double,
            ValueType::F80 => Self::X87,
            ValueType::F128 => Self::Quad,
            _ => return None,
        })
    }

    pub(super) fn width(self) -> u32 {
        with_float!(self, F => F::BITS as u32)
    }

    /// The digits after the leading one.
    pub(super) fn fraction_bits(self) -> u32 {
        with_float!(self, F => F::PRECISION as u32 - 1)
    }

    /// The field of infinities and NaNs.
    pub(super) fn greatest_exponent(self) -> u32 {
        with_float!(self, F => 2 * F::MAX_EXP as u32 + 1)
    }

    pub(super) fn assemble(self, sign: &Bits, exponent: u32, fraction: &Bits) -> Bits {
        // Only this format stores the leading 1.
        let upper = match self {
            Self::X87 => u64::from(exponent) << 1 | u64::from(exponent != 0),
            _ => exponent.into(),
        };
        let wide = |bits: &Bits| bits.resize(self.width(), Sign::Unsigned);
        let upper = Bits::new(self.width(), upper).shl(self.fraction_bits());
        wide(sign).shl(self.width() - 1).or(&upper).or(&wide(fraction))
    }

    pub(super) fn decode(self, bits: &Bits) -> Quad {
        with_float!(self, F => F::from_bits(bits.to_u128().unwrap_or(0)).convert(&mut false).value)
    }

    pub(super) fn is_signaling(self, bits: &Bits) -> bool {
        with_float!(self, F => F::from_bits(bits.to_u128().unwrap_or(0)).is_signaling())
    }

    pub(super) fn is_subnormal(self, bits: &Bits) -> bool {
        with_float!(self, F => F::from_bits(bits.to_u128().unwrap_or(0)).is_denormal())
    }

    /// Rounds to the nearest, and a tie to even.
    pub(super) fn encode(self, value: Quad) -> Bits {
        let bits =
            with_float!(self, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits());
        Bits::from_u128(self.width(), bits)
    }

    /// The nearest to `magnitude` times two to the `scale`.
    pub(super) fn nearest(self, magnitude: &Bits, scale: i32) -> Bits {
        // It goes through a `Quad`, and must be rounded only once. Of the bits that are not kept, it
        // only matters whether any is set.
        let most = if matches!(self, Self::Quad) { 128 } else { Quad::PRECISION as u32 };
        let excess = (magnitude.width() - magnitude.leading_zeros()).saturating_sub(most);
        let sticky = u128::from(magnitude.trailing_zeros() < excess);
        let kept = magnitude.shr(excess).to_u128().unwrap_or(0) | sticky;
        self.encode(Quad::from_u128(kept).value.scalbn(scale + excess as i32))
    }

    /// It takes as many of `operands` as it needs, and zero for one that is missing.
    pub(super) fn calculate(self, operation: Arithmetic, operands: &[Bits]) -> Bits {
        let bits = with_float!(self, F => {
            let [a, b, c] = [0, 1, 2].map(|number| F::from_bits(operands.get(number).and_then(Bits::to_u128).unwrap_or(0)));
            let result = match operation {
                Arithmetic::Add => a + b,
                Arithmetic::Sub => a - b,
                Arithmetic::Mul => a * b,
                Arithmetic::Div => a / b,
                Arithmetic::Rem => a.c_fmod(b),
                Arithmetic::MulAdd => a.mul_add(b, c),
            };
            result.value.to_bits()
        });
        Bits::from_u128(self.width(), bits)
    }

    /// `rustc_apfloat` has none, so it is the root of an integer, with enough digits to round.
    pub(super) fn square_root(self, bits: &Bits) -> Bits {
        /// The root then has 120 bits: seven more than any format.
        const SQUARE_BITS: i32 = 240;
        let value = self.decode(bits);
        if value.is_negative() && !value.is_zero() && !value.is_nan() {
            return self.encode(Quad::NAN);
        }
        if !value.is_finite_non_zero() {
            return self.encode(value);
        }
        let scale = (value.ilogb() - SQUARE_BITS) & !1;
        let square = integer_part(value.scalbn(-scale), 2 * SQUARE_BITS as u32).to_big();
        let root = square.sqrt();
        let sticky = u8::from(&root * &root != square);
        self.nearest(&Bits::from_big(128, (root << 1) + sticky), scale / 2 - 1)
    }
}

/// The whole part of a finite value's magnitude, in its low `width` bits.
pub(super) fn integer_part(value: Quad, width: u32) -> Bits {
    let scale = (value.ilogb().saturating_sub(Quad::PRECISION as i32)).max(0);
    let digits = value.abs().scalbn(-scale).to_u128_r(128, Round::TowardZero, &mut false).value;
    Bits::from_u128(width, digits).shl(scale as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::draw::Random;

    #[test]
    fn square_roots_are_those_of_this_processor() {
        let mut random = Random::new(1);
        for word in (0..4000).map(|_| random.word() >> 1 >> (random.below(8) / 7 * 20)) {
            let (double, single) = (f64::from_bits(word), f32::from_bits(word as u32 >> 1));
            if !double.is_nan() && !single.is_nan() {
                let root = Format::Double.square_root(&Bits::new(64, word));
                assert_eq!(root.clamped(), double.sqrt().to_bits());
                let root = Format::Single.square_root(&Bits::new(32, single.to_bits().into()));
                assert_eq!(root.clamped(), single.sqrt().to_bits().into());
            }
        }
    }
}
