//! What can be wrong with input: errors that stop a reader, and diagnostics that do not.

use std::{fmt, io};

/// The longest line, in bytes.
pub(super) const MAX_LINE_BYTES: usize = 16 << 20;
/// The deepest nesting of `<…>` in a payload.
pub(super) const MAX_NESTING: usize = 1000;
/// The most lines in one DAG.
pub(super) const MAX_DAG_LINES: usize = 4_000_000;
/// The most text in one DAG, without indentation.
pub(super) const MAX_DAG_BYTES: usize = 1 << 30;

/// Why a [`Reader`](crate::Reader) cannot go on.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReadError {
    /// The input could not be read.
    Io(io::Error),
    /// The input is compressed with gzip. Wrap it in a decoder, as `sdag` does.
    Compressed,
    /// The line with this number is longer than 16 MiB.
    LineTooLong(u64),
    /// The DAG that starts on this line has more than 4,000,000 lines or 1 GiB of text.
    DagTooLarge(u64),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::Compressed => f.write_str("the input is compressed with gzip"),
            Self::LineTooLong(line) => {
                write!(f, "line {line} is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
            }
            Self::DagTooLarge(line) => write!(
                f,
                "the DAG at line {line} is over the limit of {MAX_DAG_LINES} node lines or {} GiB",
                MAX_DAG_BYTES >> 30
            ),
        }
    }
}

impl std::error::Error for ReadError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::Io(error) => error.source(),
            _ => None,
        }
    }
}

/// A problem at one place in the text. The rest of the DAG was still read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub(super) is_error: bool,
    pub(super) line: u64,
    /// How many characters of the line come before `text`.
    pub(super) indent: usize,
    pub(super) text: Box<str>,
    pub(super) offset: usize,
    pub(super) message: Box<str>,
}

impl Diagnostic {
    /// True for a line that could not be read, and false for a warning.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The column in characters, counted from 1, once colour codes and escapes are undone.
    pub fn column(&self) -> usize {
        self.indent + self.text[..self.offset].chars().count() + 1
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line without its prefix and indentation, and the byte offset of the problem in that.
    pub fn excerpt(&self) -> (&str, usize) {
        (&self.text, self.offset)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}: {}", self.line, self.column(), self.message)
    }
}

impl std::error::Error for Diagnostic {}
