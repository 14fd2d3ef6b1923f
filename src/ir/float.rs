//! Floating-point constants.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};

use super::spell::display_by_spelling;
use super::{Sink, ValueType};

/// A floating-point constant. Make one from an `f32` or an `f64`, which a node rounds to its type,
/// or with [`Float::from_bits`].
///
/// Constants are equal when their bits are. LLVM prints seven digits, so two can print alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Float(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    /// The bits of an `f64`, which holds an `f32` exactly.
    Decimal(u64),
    /// The low word first. A `u128` would raise the alignment of every payload.
    Bits([u64; 2]),
    /// Digits that we would not have printed, kept as they were read.
    Spelled(Box<str>),
}

impl Float {
    /// The constant with this bit pattern, in whichever type its node has.
    pub fn from_bits(bits: u128) -> Self {
        Self(Repr::Bits([bits as u64, (bits >> 64) as u64]))
    }

    /// The value of an `f32` or `f64` constant. One that was read has only the printed digits.
    pub fn to_f64(&self) -> Option<f64> {
        match &self.0 {
            Repr::Decimal(bits) => Some(f64::from_bits(*bits)),
            Repr::Bits(_) => None,
            Repr::Spelled(digits) => digits.parse().ok(),
        }
    }

    /// The bit pattern of a constant of any type but `f32` and `f64`.
    pub fn to_bits(&self) -> Option<u128> {
        let Repr::Bits(bits) = self.0 else { return None };
        Some(u128::from(bits[1]) << 64 | u128::from(bits[0]))
    }

    /// False for one that was read with other digits than LLVM's seven.
    pub(crate) fn prints_seven_digits(&self) -> bool {
        matches!(self.0, Repr::Decimal(_))
    }

    /// This constant as a value of `ty`.
    pub(crate) fn rounded(self, ty: ValueType) -> Self {
        match (self.to_bits(), self.to_f64().filter(|_| matches!(self.0, Repr::Decimal(_))), ty) {
            (Some(bits), _, ValueType::F32) => f32::from_bits(bits as u32).into(),
            (Some(bits), _, ValueType::F64) => f64::from_bits(bits as u64).into(),
            (_, Some(value), ValueType::F32) => (value as f32).into(),
            (_, Some(value), ValueType::F16) => Self::from_bits(encode(value, 5, 10)),
            (_, Some(value), ValueType::BF16) => Self::from_bits(encode(value, 8, 7)),
            (_, Some(value), ValueType::F128) => Self::from_bits(encode(value, 15, 112)),
            (_, Some(value), ValueType::PPCF128) => Self::from_bits(value.to_bits().into()),
            (_, Some(value), ValueType::F80) => {
                // This format stores the leading 1 that the others leave out.
                let bits = encode(value, 15, 63);
                Self::from_bits(
                    bits >> 63 << 64 | u128::from(value != 0.0) << 63 | bits & ((1 << 63) - 1),
                )
            }
            _ => self,
        }
    }

    pub(crate) fn from_text(text: &str, ty: ValueType) -> Self {
        let typed = match text.strip_prefix("APFloat(").and_then(|rest| rest.strip_suffix(')')) {
            Some(bits) => bits.parse().ok().map(Self::from_bits),
            None => text.parse::<f64>().ok().map(|value| Self::from(value).rounded(ty)),
        };
        typed
            .filter(|float| float.to_string() == text)
            .unwrap_or_else(|| Self(Repr::Spelled(text.into())))
    }

    /// Digits that identify the value, where the usual seven do not.
    pub(crate) fn exact_digits(&self, ty: ValueType) -> Option<String> {
        let Repr::Decimal(bits) = self.0 else {
            return None;
        };
        let value = f64::from_bits(bits);
        (Self::from_text(&self.to_string(), ty) != *self).then(|| match ty {
            _ if value.is_nan() => format!("nan({bits:#X})"),
            ValueType::F32 => format!("{:e}", value as f32),
            _ => format!("{value:e}"),
        })
    }

    pub(crate) fn spell(&self, out: &mut impl Sink) {
        match &self.0 {
            Repr::Decimal(bits) => out.text(&scientific(f64::from_bits(*bits))),
            Repr::Bits(_) => out.number_in("APFloat(", self.to_bits().unwrap_or(0), ")"),
            Repr::Spelled(digits) => out.text(digits),
        }
    }
}

/// The nearest value, ties to even, in the IEEE format with fields of these widths.
fn encode(value: f64, exponent_bits: u32, fraction_bits: u32) -> u128 {
    let sign = u128::from(value.is_sign_negative()) << (exponent_bits + fraction_bits);
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    if !value.is_finite() || value == 0.0 {
        let quiet = u128::from(value.is_nan()) << (fraction_bits - 1);
        return sign | quiet | if value == 0.0 { 0 } else { infinity };
    }
    // The value is `significand` times two to the `scale`.
    let (field, fraction) =
        ((value.to_bits() >> 52 & 0x7ff) as i32, value.to_bits() & ((1 << 52) - 1));
    let (significand, scale) =
        (u128::from(fraction) | u128::from(field > 0) << 52, field.max(1) - 1075);
    let least_exponent = 2 - (1 << (exponent_bits - 1));
    let exponent = (scale + significand.ilog2() as i32).max(least_exponent);
    let rounded = match exponent - fraction_bits as i32 - scale {
        dropped @ ..=0 => significand << -dropped,
        dropped @ 1..64 => {
            (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped
        }
        _ => 0,
    };
    // The leading 1 carries into the exponent, as does rounding up.
    sign | ((((exponent - least_exponent) as u128) << fraction_bits) + rounded).min(infinity)
}

/// C's `%e`, with LLVM's spellings of the special values.
fn scientific(value: f64) -> String {
    let digits = format!("{value:.6e}");
    match digits.split_once('e') {
        Some((mantissa, exponent)) => match exponent.strip_prefix('-') {
            Some(magnitude) => format!("{mantissa}e-{magnitude:0>2}"),
            None => format!("{mantissa}e+{exponent:0>2}"),
        },
        None if value.is_nan() => "nan".into(),
        None => digits.to_uppercase(),
    }
}

impl From<f64> for Float {
    fn from(value: f64) -> Self {
        Self(Repr::Decimal(value.to_bits()))
    }
}

impl From<f32> for Float {
    fn from(value: f32) -> Self {
        f64::from(value).into()
    }
}

display_by_spelling!(Float);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoding_agrees_with_the_conversion_to_f32() {
        let edges =
            [0.0, -0.0, f64::INFINITY, f64::MAX, 5e-324, 7e-46, 7.1e-46, 1.0 + 2_f64.powi(-24)];
        let spread = (0..4000).map(|step| -1.07_f64.powi(step - 2000));
        for value in edges.into_iter().chain(spread) {
            assert_eq!(encode(value, 8, 23), u128::from((value as f32).to_bits()), "{value:e}");
            assert_eq!(encode(value, 11, 52), u128::from(value.to_bits()), "{value:e}");
        }
    }

    #[test]
    fn a_value_takes_the_one_form_of_its_type() {
        let bits = |ty| Float::from(1.5).rounded(ty).to_bits();
        assert_eq!(bits(ValueType::F16), Some(0x3e00));
        assert_eq!(bits(ValueType::BF16), Some(0x3fc0));
        assert_eq!(bits(ValueType::F80), Some(0x3fff_c000 << 48));
        assert_eq!(bits(ValueType::F128), Some(0x3fff_8000 << 96));
        assert_eq!(Float::from_bits(0x3fc0_0000).rounded(ValueType::F32), Float::from(1.5));
    }
}
