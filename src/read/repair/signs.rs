//! Telling from its characters that a line may be encoded.

use memchr::memchr;

use super::mail::SOFT_BREAK;

/// What an encoding leaves in a line. It is a reason to try the repair, and no proof.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    /// A control character other than a tab, or a character that is not ASCII.
    Unprintable,
    /// A control character that can stand inside a word, or hide where its line ends.
    Splitter(u8),
    /// A character that few node lines have.
    Rare(u8),
    /// A character that many node lines have, before a hexadecimal digit.
    BeforeHex(u8),
    /// These characters, of which many node lines have the first.
    Text(&'static str),
    /// A final `=`, after which the next line goes on, even inside a word.
    SoftBreak,
}

fn is_unprintable(byte: u8) -> bool {
    !(b' '..=b'~').contains(&byte)
}

impl Sign {
    fn can_start_with(self, byte: u8) -> bool {
        match self {
            Self::Unprintable => is_unprintable(byte) && byte != b'\t',
            Self::Splitter(first) | Self::Rare(first) | Self::BeforeHex(first) => byte == first,
            Self::Text(text) => text.as_bytes().starts_with(&[byte]),
            Self::SoftBreak => SOFT_BREAK.as_bytes().starts_with(&[byte]),
        }
    }

    /// Whether `rest`, which is the end of a line and not empty, starts with the sign.
    fn starts(self, rest: &[u8]) -> bool {
        self.can_start_with(rest[0])
            && match self {
                Self::Unprintable | Self::Splitter(_) | Self::Rare(_) => true,
                Self::BeforeHex(_) => rest.get(1).is_some_and(u8::is_ascii_hexdigit),
                Self::Text(text) => rest.starts_with(text.as_bytes()),
                Self::SoftBreak => rest.len() == 1,
            }
    }
}

/// The signs of every encoding.
pub(in crate::read) struct Signs {
    all: Vec<Sign>,
    /// By byte, whether some sign starts with it, which spares trying each sign at each byte.
    first_bytes: [bool; 256],
}

impl Signs {
    pub(super) fn new(signs: impl Iterator<Item = Sign>) -> Self {
        let mut all = Vec::new();
        for sign in signs {
            if !all.contains(&sign) {
                all.push(sign);
            }
        }
        let first_bytes =
            std::array::from_fn(|byte| all.iter().any(|sign| sign.can_start_with(byte as u8)));
        Self { all, first_bytes }
    }

    /// Whether `line` has any sign.
    pub(super) fn are_in(&self, line: &str) -> bool {
        let bytes = line.as_bytes();
        bytes.iter().enumerate().any(|(at, byte)| {
            self.first_bytes[usize::from(*byte)]
                && self.all.iter().any(|sign| sign.starts(&bytes[at..]))
        })
    }

    /// The texts that can split a word, so that a search for the word would miss it.
    pub(in crate::read) fn splitters(&self) -> impl Iterator<Item = Vec<u8>> {
        self.all.iter().filter_map(|sign| match sign {
            Sign::Splitter(byte) => Some(vec![*byte]),
            Sign::SoftBreak => Some(SOFT_BREAK.into()),
            _ => None,
        })
    }

    /// How much of `lines` comes before the first unprintable or rare character. The other signs
    /// are too common to cast doubt on a line that starts as a node's.
    pub(in crate::read) fn plain_len(&self, lines: &[u8]) -> usize {
        self.all.iter().fold(printable_len(lines), |len, sign| match sign {
            Sign::Rare(byte) => memchr(*byte, &lines[..len]).unwrap_or(len),
            _ => len,
        })
    }
}

/// `memchr` has no search for a range of bytes. Testing a chunk with no early exit compiles to
/// vector instructions.
fn printable_len(lines: &[u8]) -> usize {
    /// A cache line.
    const CHUNK: usize = 64;
    let is_odd = |byte: &u8| is_unprintable(*byte) & (*byte != b'\n');
    let is_plain =
        |chunk: &&[u8; CHUNK]| chunk.iter().fold(0, |odd, byte| odd | u8::from(is_odd(byte))) == 0;
    let (chunks, _) = lines.as_chunks::<CHUNK>();
    let start = CHUNK * chunks.iter().take_while(is_plain).count();
    lines[start..].iter().position(is_odd).map_or(lines.len(), |at| start + at)
}
