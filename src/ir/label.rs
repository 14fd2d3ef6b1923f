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
    pub(crate) fn scan(text: &[u8]) -> Option<(Self, usize)> {
        match text {
            [b't', digits @ ..] => {
                let (mut number, mut len) = (0_u64, 0);
                while let Some(digit @ b'0'..=b'9') = digits.get(len) {
                    number = number.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
                    len += 1;
                }
                (len > 0).then_some((Self::Number(number), len + 1))
            }
            [b'0', b'x', digits @ ..] => Self::scan_address(digits),
            _ => None,
        }
    }

    fn scan_address(digits: &[u8]) -> Option<(Self, usize)> {
        let values = digits.iter().map_while(|byte| char::from(*byte).to_digit(16));
        let (address, len) =
            values.fold((0_u64, 0), |(sum, len), digit| (sum << 4 | u64::from(digit), len + 1));
        (1..=16).contains(&len).then_some((Self::Address(address), len + 2))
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
