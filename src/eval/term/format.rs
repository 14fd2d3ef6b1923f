//! The formats of floats. Each value is also a value of `f128`, in which all that is exact is done.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::bits::{Bits, Sign};
use crate::ir::ValueType;

/// `ppcf128` is not among them: what its operations give is up to a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// An operation on floats that terms do not spell out in bits. It rounds to the nearest, and a tie to
/// even. A NaN that it gives is quiet, and has the payload of an operand that is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatOp {
    Add,
    Mul,
    Div,
    Rem,
    /// With one rounding.
    MulAdd,
    Sqrt,
    /// To another format.
    Convert(Format),
    /// To a whole number in the same format.
    Round(Rounding),
    /// Times two to the power of a signed 32-bit integer.
    Scale,
    /// From a signed integer.
    FromInt,
    /// To the nearest signed integer towards zero that the term's width holds. A NaN gives 0.
    ToInt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    TiesToEven,
    TiesAway,
    TowardZero,
    Down,
    Up,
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

    pub(crate) fn width(self) -> u32 {
        with_float!(self, F => F::BITS as u32)
    }

    /// The digits after the leading one.
    pub(crate) fn fraction_bits(self) -> u32 {
        with_float!(self, F => F::PRECISION as u32 - 1)
    }

    /// The field of infinities and NaNs.
    pub(crate) fn greatest_exponent(self) -> u32 {
        with_float!(self, F => 2 * F::MAX_EXP as u32 + 1)
    }

    pub(crate) fn assemble(self, sign: &Bits, exponent: u32, fraction: &Bits) -> Bits {
        // Only this format stores the leading 1.
        let upper = match self {
            Self::X87 => u128::from(exponent) << 1 | u128::from(exponent != 0),
            _ => exponent.into(),
        };
        let wide = |bits: &Bits| bits.resize(self.width(), Sign::Unsigned);
        let upper = Bits::new(self.width(), upper).shl(self.fraction_bits());
        wide(sign).shl(self.width() - 1).or(&upper).or(&wide(fraction))
    }

    pub(crate) fn decode(self, bits: &Bits) -> Quad {
        with_float!(self, F => F::from_bits(bits.to_u128().unwrap_or(0)).convert(&mut false).value)
    }

    /// Rounds to the nearest, and a tie to even.
    pub(crate) fn encode(self, value: Quad) -> Bits {
        let bits =
            with_float!(self, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits());
        Bits::new(self.width(), bits)
    }

    /// The nearest to `magnitude` times two to the `scale`.
    fn nearest(self, magnitude: &Bits, scale: i32) -> Bits {
        // It goes through a `Quad`, and must be rounded only once. Of the bits that are not kept, it
        // only matters whether any is set.
        let most = if matches!(self, Self::Quad) { 128 } else { Quad::PRECISION as u32 };
        let excess = (magnitude.width() - magnitude.leading_zeros()).saturating_sub(most);
        let sticky = u128::from(magnitude.trailing_zeros() < excess);
        let kept = magnitude.shr(excess).to_u128().unwrap_or(0) | sticky;
        self.encode(Quad::from_u128(kept).value.scalbn(scale + excess as i32))
    }

    /// The result of `operation`, which has `width` bits.
    pub(crate) fn calculate(self, operation: FloatOp, operands: &[Bits], width: u32) -> Bits {
        let (first, value) = (&operands[0], self.decode(&operands[0]));
        let (format, result) = match operation {
            FloatOp::ToInt => return to_int(value, width),
            FloatOp::FromInt => {
                let sign = Bits::new(width, first.is_negative().into()).shl(width - 1);
                return self.nearest(&first.magnitude(Sign::Signed), 0).or(&sign);
            }
            FloatOp::Sqrt => (self, self.square_root(first)),
            FloatOp::Convert(to) => (to, to.encode(value)),
            FloatOp::Scale => (self, self.scale(first, operands[1].clamped() as i32)),
            FloatOp::Round(rounding) => {
                let round = match rounding {
                    Rounding::TiesToEven => Round::NearestTiesToEven,
                    Rounding::TiesAway => Round::NearestTiesToAway,
                    Rounding::TowardZero => Round::TowardZero,
                    Rounding::Down => Round::TowardNegative,
                    Rounding::Up => Round::TowardPositive,
                };
                (self, self.encode(value.round_to_integral(round).value))
            }
            _ => (self, self.arithmetic(operation, operands)),
        };
        let is_nan = format.decode(&result).is_nan();
        result.or(&Bits::new(width, is_nan.into()).shl(format.fraction_bits() - 1))
    }

    /// A `Quad` would round a tiny result of 80 bits a first time.
    fn scale(self, bits: &Bits, exponent: i32) -> Bits {
        let scaled = with_float!(self, F => F::from_bits(bits.to_u128().unwrap_or(0)).scalbn(exponent).to_bits());
        Bits::new(self.width(), scaled)
    }

    fn arithmetic(self, operation: FloatOp, operands: &[Bits]) -> Bits {
        let bits = with_float!(self, F => {
            let operand = |number: usize| F::from_bits(operands[number].to_u128().unwrap_or(0));
            let (a, b) = (operand(0), operand(1));
            let result = match operation {
                FloatOp::Add => a + b,
                FloatOp::Mul => a * b,
                FloatOp::Div => a / b,
                FloatOp::Rem => a.c_fmod(b),
                _ => a.mul_add(b, operand(2)),
            };
            result.value.to_bits()
        });
        Bits::new(self.width(), bits)
    }

    /// `rustc_apfloat` has none, so it is the root of an integer, with enough digits to round.
    fn square_root(self, bits: &Bits) -> Bits {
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

impl FloatOp {
    /// How many of its first operands are floats.
    pub(crate) fn floats(self) -> usize {
        match self {
            Self::FromInt => 0,
            Self::Add | Self::Mul | Self::Div | Self::Rem => 2,
            Self::MulAdd => 3,
            _ => 1,
        }
    }
}

fn to_int(value: Quad, width: u32) -> Bits {
    match value.is_finite() && value.ilogb() < width as i32 - 1 {
        _ if value.is_nan() => Bits::zero(width),
        true if value.is_negative() => integer_part(value, width).neg(),
        true => integer_part(value, width),
        false if value.is_negative() => Bits::min(width, Sign::Signed),
        false => Bits::max(width, Sign::Signed),
    }
}

/// The whole part of a finite value's magnitude, in its low `width` bits.
fn integer_part(value: Quad, width: u32) -> Bits {
    let scale = (value.ilogb().saturating_sub(Quad::PRECISION as i32)).max(0);
    let digits = value.abs().scalbn(-scale).to_u128_r(128, Round::TowardZero, &mut false).value;
    Bits::new(width, digits).shl(scale as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::inputs::Random;

    #[test]
    fn square_roots_are_those_of_this_processor() {
        let mut random = Random::new(1);
        for word in (0..4000).map(|_| random.word() >> 1 >> (random.below(8) / 7 * 20)) {
            let (double, single) = (f64::from_bits(word), f32::from_bits(word as u32 >> 1));
            if !double.is_nan() && !single.is_nan() {
                let root = Format::Double.square_root(&Bits::new(64, word.into()));
                assert_eq!(root.clamped(), double.sqrt().to_bits());
                let root = Format::Single.square_root(&Bits::new(32, single.to_bits().into()));
                assert_eq!(root.clamped(), u64::from(single.sqrt().to_bits()));
            }
        }
    }
}
