//! The types of node results.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use super::Sink;
use super::spell::display_by_spelling;

/// The type of one result of a node: `i32`, `v4f32`, `nxv2i64`, `ch`, `glue`, or a target's own.
///
/// ```
/// use selection_dag::ValueType;
///
/// assert_eq!(ValueType::I32.vector(4).to_string(), "v4i32");
/// assert_eq!("i17".parse(), Ok(ValueType::int(17)));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ValueType(Repr);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Repr {
    Scalar(Scalar),
    Vector { element: Scalar, lanes: u32, scalable: bool },
    Chain,
    Glue,
    Untyped,
    // Inline, so that a type is `Copy` and prints without its DAG.
    Named { len: u8, name: [u8; MAX_NAME] },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scalar {
    Int(u32),
    Float(u32),
    BrainFloat,
    DoubleDouble,
}

const MAX_NAME: usize = 30;

impl ValueType {
    pub(crate) const MAX_NAME: usize = MAX_NAME;

    /// `i1`.
    pub const I1: Self = Self::int(1);
    /// `i8`.
    pub const I8: Self = Self::int(8);
    /// `i16`.
    pub const I16: Self = Self::int(16);
    /// `i32`.
    pub const I32: Self = Self::int(32);
    /// `i64`.
    pub const I64: Self = Self::int(64);
    /// `i128`.
    pub const I128: Self = Self::int(128);
    /// `f16`.
    pub const F16: Self = Self(Repr::Scalar(Scalar::Float(16)));
    /// `bf16`.
    pub const BF16: Self = Self(Repr::Scalar(Scalar::BrainFloat));
    /// `f32`.
    pub const F32: Self = Self(Repr::Scalar(Scalar::Float(32)));
    /// `f64`.
    pub const F64: Self = Self(Repr::Scalar(Scalar::Float(64)));
    /// `f80`.
    pub const F80: Self = Self(Repr::Scalar(Scalar::Float(80)));
    /// `f128`.
    pub const F128: Self = Self(Repr::Scalar(Scalar::Float(128)));
    /// `ppcf128`.
    pub const PPCF128: Self = Self(Repr::Scalar(Scalar::DoubleDouble));
    /// `ch`: orders side effects. Blocks, condition codes and type operands have it too.
    pub const CHAIN: Self = Self(Repr::Chain);
    /// `glue`: keeps two nodes next to each other.
    pub const GLUE: Self = Self(Repr::Glue);
    /// `Untyped`.
    pub const UNTYPED: Self = Self(Repr::Untyped);

    /// The integer type of `bits` bits.
    ///
    /// # Panics
    /// If `bits` is 0.
    pub const fn int(bits: u32) -> Self {
        assert!(bits > 0, "an integer type should have at least one bit");
        Self(Repr::Scalar(Scalar::Int(bits)))
    }

    /// A type of a target's own, such as `x86mmx`. Its size is unknown. To get any type from its
    /// name, built-in or not, use [`str::parse`].
    ///
    /// # Panics
    /// Unless `name` is 1 to 30 ASCII letters, digits and underscores.
    pub const fn named(name: &str) -> Self {
        assert!(
            Self::is_name(name),
            "a type's name should be 1 to 30 ASCII letters, digits and underscores"
        );
        let mut bytes = [0; MAX_NAME];
        bytes.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self(Repr::Named { len: name.len() as u8, name: bytes })
    }

    /// The vector of `lanes` elements of this type.
    ///
    /// # Panics
    /// Unless this is an integer or float type and `lanes` is at least 1.
    pub const fn vector(self, lanes: u32) -> Self {
        self.with_lanes(lanes, false)
    }

    /// The vector of `vscale × lanes` elements of this type.
    ///
    /// # Panics
    /// Unless this is an integer or float type and `lanes` is at least 1.
    pub const fn scalable_vector(self, lanes: u32) -> Self {
        self.with_lanes(lanes, true)
    }

    const fn with_lanes(self, lanes: u32, scalable: bool) -> Self {
        match self.0 {
            Repr::Scalar(element) if lanes > 0 => Self(Repr::Vector { element, lanes, scalable }),
            _ => panic!("a vector should have one or more integer or float elements"),
        }
    }

    /// A vector's element type; any other type is its own element.
    pub const fn element(self) -> Self {
        match self.0 {
            Repr::Vector { element, .. } => Self(Repr::Scalar(element)),
            _ => self,
        }
    }

    /// A vector's number of elements, at `vscale` 1.
    pub const fn lanes(self) -> Option<u32> {
        match self.0 {
            Repr::Vector { lanes, .. } => Some(lanes),
            _ => None,
        }
    }

    /// Whether this is a scalable vector.
    pub const fn is_scalable(self) -> bool {
        matches!(self.0, Repr::Vector { scalable: true, .. })
    }

    /// Whether this is a scalar integer.
    pub const fn is_int(self) -> bool {
        matches!(self.0, Repr::Scalar(Scalar::Int(_)))
    }

    /// Whether this is a scalar float.
    pub const fn is_float(self) -> bool {
        matches!(self.0, Repr::Scalar(_)) && !self.is_int()
    }

    /// The size in bits, at `vscale` 1. Chains, glue and named types have none.
    pub const fn bits(self) -> Option<u64> {
        match self.0 {
            Repr::Scalar(scalar) => Some(scalar.bits()),
            Repr::Vector { element, lanes, .. } => Some(element.bits() * lanes as u64),
            _ => None,
        }
    }

    pub(crate) const fn is_name(name: &str) -> bool {
        let mut rest = name.as_bytes();
        while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', tail @ ..] = rest {
            rest = tail;
        }
        rest.is_empty() && !name.is_empty() && name.len() <= MAX_NAME
    }

    pub(crate) fn spell(&self, out: &mut impl Sink) {
        match &self.0 {
            Repr::Scalar(scalar) => scalar.spell(out),
            Repr::Vector { element, lanes, scalable } => {
                out.number_in(if *scalable { "nxv" } else { "v" }, *lanes, "");
                element.spell(out);
            }
            Repr::Chain => out.text("ch"),
            Repr::Glue => out.text("glue"),
            Repr::Untyped => out.text("Untyped"),
            Repr::Named { len, name } => {
                out.text(&String::from_utf8_lossy(&name[..usize::from(*len)]));
            }
        }
    }

    pub(crate) fn built_in(name: &str) -> Option<Self> {
        let vector = |rest: &str, scalable| {
            let (lanes, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            let (element, lanes) = (Scalar::from_name(element)?, positive(lanes)?);
            Some(Repr::Vector { element, lanes, scalable })
        };
        Some(Self(match name {
            "ch" => Repr::Chain,
            "glue" => Repr::Glue,
            "Untyped" => Repr::Untyped,
            _ if name.starts_with("nxv") => vector(&name[3..], true)?,
            _ if name.starts_with('v') => vector(&name[1..], false)?,
            _ => Repr::Scalar(Scalar::from_name(name)?),
        }))
    }
}

/// A number without a sign or a leading zero, which therefore prints as it was spelled.
fn positive(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))
}

impl Scalar {
    const fn bits(self) -> u64 {
        match self {
            Self::Int(bits) | Self::Float(bits) => bits as u64,
            Self::BrainFloat => 16,
            Self::DoubleDouble => 128,
        }
    }

    fn spell(self, out: &mut impl Sink) {
        match self {
            Self::Int(bits) => out.number_in("i", bits, ""),
            Self::Float(bits) => out.number_in("f", bits, ""),
            Self::BrainFloat => out.text("bf16"),
            Self::DoubleDouble => out.text("ppcf128"),
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        match name {
            "bf16" => Some(Self::BrainFloat),
            "ppcf128" => Some(Self::DoubleDouble),
            "f16" | "f32" | "f64" | "f80" | "f128" => positive(&name[1..]).map(Self::Float),
            _ => positive(name.strip_prefix('i')?).map(Self::Int),
        }
    }
}

display_by_spelling!(ValueType);

impl fmt::Debug for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("ValueType({self})"))
    }
}

impl FromStr for ValueType {
    type Err = ParseTypeError;

    fn from_str(name: &str) -> Result<Self, ParseTypeError> {
        Self::built_in(name)
            .or_else(|| Self::is_name(name).then(|| Self::named(name)))
            .ok_or_else(|| ParseTypeError(name.into()))
    }
}

/// The text is not the name of a [`ValueType`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseTypeError(Box<str>);

impl fmt::Display for ParseTypeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected a type of 1 to 30 letters, digits and underscores, found {:?}", self.0)
    }
}

impl core::error::Error for ParseTypeError {}
