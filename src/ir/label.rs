//! The ids that text uses for nodes.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;
use core::str::FromStr;

/// The longest id of an owner's. With it, a label is no larger than one of LLVM's.
const OWN_BYTES: usize = 15;

/// How text names a node: `t7`, `0x55e1007204e0`, or in a mirrored graph `v13`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Label {
    /// `t<N>`.
    Number(u64),
    /// `0x…`.
    Address(u64),
    /// An id as a mirrored graph's [owner spells it](crate::MirrorNode::label). Parse it to make
    /// one, and display it to read it.
    // Zeros come before the text, so that `v9` sorts before `v10`.
    #[non_exhaustive]
    Own(#[doc(hidden)] [u8; OWN_BYTES]),
}

impl Label {
    /// Reads the label of LLVM's at the start of `text`, and returns it with its length.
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

    /// Whether all of `text` is a label of LLVM's.
    pub(crate) fn is_llvms(text: &str) -> bool {
        Self::scan(text.as_bytes()).is_some_and(|(_, len)| len == text.len())
    }

    /// As [`scan`](Self::scan), for the whole first word, which can also be an owner's id.
    ///
    /// own := ("%" | "$" | "#" | "@") part {part} | (letter | "_") {part} digit
    pub(crate) fn scan_any(text: &[u8]) -> Option<(Self, usize)> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
        let len = 1 + text.get(1..)?.iter().take_while(is_part).count();
        let word = &text[..len];
        if let Some((label, scanned)) = Self::scan(word)
            && scanned == len
        {
            return Some((label, len));
        }
        let is_label = matches!(
            word,
            [b'%' | b'$' | b'#' | b'@', _, ..] | [b'a'..=b'z' | b'A'..=b'Z' | b'_', .., b'0'..=b'9']
        );
        if !is_label {
            return None;
        }

        let mut bytes = [0; OWN_BYTES];
        bytes[OWN_BYTES.checked_sub(len)?..].copy_from_slice(word);
        Some((Self::Own(bytes), len))
    }

    /// The number in a label of LLVM's. An owner's has none, and gives 0.
    pub(crate) const fn value(self) -> u64 {
        match self {
            Self::Number(value) | Self::Address(value) => value,
            Self::Own(_) => 0,
        }
    }

    pub(crate) const fn is_own(self) -> bool {
        matches!(self, Self::Own(_))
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
            Self::Own(bytes) => String::from_utf8_lossy(bytes).trim_start_matches('\0').into(),
        })
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => f.debug_tuple("Number").field(number).finish(),
            Self::Address(address) => f.debug_tuple("Address").field(address).finish(),
            Self::Own(_) => f.debug_tuple("Own").field(&self.to_string()).finish(),
        }
    }
}

impl FromStr for Label {
    type Err = ParseLabelError;

    fn from_str(text: &str) -> Result<Self, ParseLabelError> {
        match Self::scan_any(text.as_bytes()) {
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

impl core::error::Error for ParseLabelError {}
