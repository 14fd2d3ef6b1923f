//! The ids that text uses for nodes.

use std::fmt;
use std::str::FromStr;

/// How text names a node: `t7` or `0x55e1007204e0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Label {
    /// `t<N>`.
    Number(u64),
    /// `0x…`.
    Address(u64),
}

impl Label {
    /// Reads the label at the start of `text`, and returns it with its length.
    #[inline]
    pub(crate) fn scan(text: &[u8]) -> Option<(Self, usize)> {
        let (start, radix, most) = match text {
            [b't', ..] => (1, 10, 20),
            [b'0', b'x', ..] => (2, 16, 16),
            _ => return None,
        };
        let (mut value, mut end) = (0_u64, start);
        while let Some(digit) = text.get(end).and_then(|byte| char::from(*byte).to_digit(radix)) {
            value = value.wrapping_mul(radix.into()).wrapping_add(digit.into());
            end += 1;
        }
        let label = if radix == 10 { Self::Number(value) } else { Self::Address(value) };
        let fits = end - start < 20 || &text[start..end] <= b"18446744073709551615";
        ((1..=most).contains(&(end - start)) && fits).then_some((label, end))
    }

    pub(crate) const fn value(self) -> u64 {
        let (Self::Number(value) | Self::Address(value)) = self;
        value
    }

    pub(crate) const fn is_address(self) -> bool {
        matches!(self, Self::Address(_))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Number(number) => format!("t{number}"),
            Self::Address(address) => format!("{address:#x}"),
        })
    }
}

impl FromStr for Label {
    type Err = ParseLabelError;

    fn from_str(text: &str) -> Result<Self, ParseLabelError> {
        match Self::scan(text.as_bytes()) {
            Some((label, len)) if len == text.len() => Ok(label),
            _ => Err(ParseLabelError(text.into())),
        }
    }
}

/// The text is not a [`Label`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseLabelError(Box<str>);

impl fmt::Display for ParseLabelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "expected a node id such as t7 or 0x55e1007204e0, found {:?}", self.0)
    }
}

impl std::error::Error for ParseLabelError {}
