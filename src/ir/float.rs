//! Floating-point constants.

use super::spell::display_by_spelling;
use super::{Int, Sink, ValueType};

/// A floating-point constant. `From<f32>` and `From<f64>` make the two that LLVM prints in
/// decimal; [`Float::from_bits`] makes the others.
///
/// Constants are equal when their bits are. LLVM prints seven digits, so two can print alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Float(Repr);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    /// The bits of an `f64`, which holds an `f32` exactly.
    Decimal(u64),
    Bits(Int),
    /// Digits that we would not have printed, kept as they were read.
    Spelled(Box<str>),
}

impl Float {
    /// A constant of type `f16`, `bf16`, `f80`, `f128` or `ppcf128`, from its bit pattern.
    pub fn from_bits(bits: u128) -> Self {
        Self(Repr::Bits(bits.into()))
    }

    /// The value of an `f32` or `f64` constant. One that was read has only the printed digits.
    pub fn to_f64(&self) -> Option<f64> {
        match &self.0 {
            Repr::Decimal(bits) => Some(f64::from_bits(*bits)),
            Repr::Bits(_) => None,
            Repr::Spelled(digits) => digits.parse().ok(),
        }
    }

    /// This constant as a value of `ty`.
    pub(crate) fn rounded(self, ty: ValueType) -> Self {
        match (&self.0, self.to_f64()) {
            (Repr::Decimal(_), Some(value)) if ty == ValueType::F32 => (value as f32).into(),
            (Repr::Decimal(_), Some(value)) if ty == ValueType::F64 => value.into(),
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
            Repr::Bits(bits) => out.text_in("APFloat(", &bits.to_string(), ")"),
            Repr::Spelled(digits) => out.text(digits),
        }
    }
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
