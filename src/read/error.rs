//! What can be wrong with input: errors that stop a reader, and diagnostics that do not.

use std::{fmt, io};

use super::limits::{
    MAX_ASSEMBLY_LINES, MAX_DAG_BYTES, MAX_DAG_LINES, MAX_LINE_BYTES, MAX_UNCOUNTED_NODES,
};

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
    /// The DAG that starts on this line has more than 1 GiB of text, 32,000,000 lines, or
    /// 4,000,000 nodes beyond those that its header counts.
    DagTooLarge(u64),
    /// The input is an archive, or is compressed with something other than gzip.
    #[non_exhaustive]
    Packed {
        /// The format's name, such as `zstd`.
        format: &'static str,
        /// A command that writes such a file's content to standard output, such as `zstd -dc`.
        command: &'static str,
    },
    /// The inline assembly that starts on this line has more than 100,000 lines.
    AssemblyTooLong(u64),
}

/// A format that is no text, and the command that unpacks it.
pub(super) struct Archive {
    format: &'static str,
    command: &'static str,
}

impl Archive {
    pub(super) fn of(start: &[u8]) -> Option<Self> {
        let known: [(&[u8], _, _); 6] = [
            (b"\x1f\x8b", "gzip", "gzip -dc"),
            (b"\x28\xb5\x2f\xfd", "zstd", "zstd -dc"),
            (b"\xfd7zXZ\0", "xz", "xz -dc"),
            (b"PK\x03\x04", "zip", "unzip -p"),
            (b"7z\xbc\xaf\x27\x1c", "7z", "7z x -so"),
            (b"\x04\x22\x4d\x18", "lz4", "lz4 -dc"),
        ];
        // Between these two comes a digit, the size of its blocks.
        let is_bzip2 = start.starts_with(b"BZh") && start.get(4..10) == Some(b"1AY&SY");
        let bzip2 = is_bzip2.then_some(Self { format: "bzip2", command: "bzip2 -dc" });
        let found = known.into_iter().find(|(magic, ..)| start.starts_with(magic));
        found.map(|(_, format, command)| Self { format, command }).or(bzip2)
    }
}

impl From<Archive> for ReadError {
    fn from(Archive { format, command }: Archive) -> Self {
        if format == "gzip" { Self::Compressed } else { Self::Packed { format, command } }
    }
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
                "the DAG at line {line} is over the limit of {} GiB, {MAX_DAG_LINES} lines, or \
                 {MAX_UNCOUNTED_NODES} nodes more than its header counts",
                MAX_DAG_BYTES >> 30
            ),
            Self::AssemblyTooLong(line) => write!(
                f,
                "the assembly at line {line} is longer than the limit of {MAX_ASSEMBLY_LINES} lines"
            ),
            Self::Packed { format, command } => {
                write!(f, "the input is a {format} file; unpack it with `{command} FILE`")
            }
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
