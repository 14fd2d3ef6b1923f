//! Bytes to numbered lines. This stage knows nothing of LLVM.

use std::io::{self, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use memchr::{memchr, memchr_iter, memrchr};

use super::error::{Archive, ReadError};
use super::limits::MAX_LINE_BYTES;

/// How much is asked of the input at a time.
const BLOCK_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub(super) struct Line {
    /// Without its line feed.
    pub(super) text: String,
    pub(super) number: u64,
    /// Whether the input stops here without a line feed.
    pub(super) is_cut: bool,
    /// Whether it was put together from several.
    pub(super) was_wrapped: bool,
}

/// The input, a block of whole lines at a time.
pub(super) struct TextLines<R> {
    input: DecodeReaderBytes<R, Vec<u8>>,
    buffer: Box<[u8]>,
    /// The start of a line whose end has not arrived.
    partial: Vec<u8>,
    block: String,
    /// How much of the block has been passed, and how much text came before it.
    position: usize,
    block_start: u64,
    line_count: u64,
    has_line_feeds: bool,
    has_bad_bytes: bool,
    at_end: bool,
}

impl<R: Read> TextLines<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input: DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input),
            buffer: vec![0; BLOCK_BYTES].into(),
            partial: Vec::new(),
            block: String::new(),
            position: 0,
            block_start: 0,
            line_count: 0,
            has_line_feeds: false,
            has_bad_bytes: false,
            at_end: false,
        }
    }

    /// Overwrites `line` with the next one. Returns false at the end.
    pub(super) fn read(&mut self, line: &mut Line) -> Result<bool, ReadError> {
        if !self.fill()? {
            return Ok(false);
        }
        let rest = &self.block[self.position..];
        let end = memchr(b'\n', rest.as_bytes());
        line.text.clear();
        line.text.push_str(&rest[..end.unwrap_or(rest.len())]);
        self.pass(end.map_or(rest.len(), |end| end + 1), 1);
        line.was_wrapped = false;
        (line.number, line.is_cut) = (self.line_count, end.is_none() && self.at_end);
        Ok(true)
    }

    /// The whole lines that have arrived and were not passed.
    pub(super) fn waiting(&self) -> &str {
        &self.block[self.position..]
    }

    /// How many bytes of all the text have been passed.
    pub(super) fn offset(&self) -> u64 {
        self.block_start + self.position as u64
    }

    /// Passes over `bytes` of what is waiting, which are `lines` lines.
    pub(super) fn pass(&mut self, bytes: usize, lines: u64) {
        self.position += bytes;
        self.line_count += lines;
    }

    /// Passes over the waiting lines before the one that holds the byte at `offset`.
    pub(super) fn pass_lines_before(&mut self, offset: usize) {
        let before = &self.waiting().as_bytes()[..offset];
        let bytes = memrchr(b'\n', before).map_or(0, |end| end + 1);
        self.pass(bytes, memchr_iter(b'\n', before).count() as u64);
    }

    pub(super) fn line_count(&self) -> u64 {
        self.line_count
    }

    /// Whether some bytes so far were not UTF-8, and became U+FFFD.
    pub(super) fn has_bad_bytes(&self) -> bool {
        self.has_bad_bytes
    }

    /// Waits for a line if none is waiting. Returns false at the end of the input.
    pub(super) fn fill(&mut self) -> Result<bool, ReadError> {
        if self.position == self.block.len() {
            self.next_block()?;
        }
        Ok(!self.block.is_empty())
    }

    fn next_block(&mut self) -> Result<(), ReadError> {
        self.block_start += self.block.len() as u64;
        self.position = 0;
        self.block.clear();
        let end = self.read_to_line_end()?;
        let mut rest = std::mem::take(&mut self.block).into_bytes();
        rest.extend_from_slice(&self.partial[end..]);
        self.partial.truncate(end);
        let bytes = std::mem::replace(&mut self.partial, rest);
        self.block = String::from_utf8(bytes).unwrap_or_else(|error| {
            self.has_bad_bytes = true;
            String::from_utf8_lossy(error.as_bytes()).into_owned()
        });
        Ok(())
    }

    /// Returns how much of `partial` is whole lines.
    fn read_to_line_end(&mut self) -> Result<usize, ReadError> {
        while !self.at_end {
            let fresh = match self.input.read(&mut self.buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => &self.buffer[..result.map_err(ReadError::Io)?],
            };
            let start = self.partial.len();
            self.at_end = fresh.is_empty();
            self.partial.extend_from_slice(fresh);
            if self.block_start == 0
                && let Some(archive) = Archive::of(&self.partial)
            {
                return Err(archive.into());
            }
            if start + memchr(b'\n', fresh).unwrap_or(fresh.len()) > MAX_LINE_BYTES {
                return Err(ReadError::LineTooLong(self.line_count + 1));
            }
            self.has_line_feeds |= fresh.contains(&b'\n');
            // Text with no line feed in so long a stretch has carriage returns for line ends.
            let ends_with_returns = !self.has_line_feeds && start > MAX_LINE_BYTES / 2;
            if let Some(end) = memrchr(if ends_with_returns { b'\r' } else { b'\n' }, fresh) {
                return Ok(start + end + 1);
            }
        }
        Ok(self.partial.len())
    }
}
