//! Bytes to lines of text: encodings, line ends and raw colour codes.
//!
//! Input is handled a block of whole lines at a time. A block of plain ASCII is used as it is.

use std::io::{self, BufRead};

use memchr::{memchr, memchr_iter, memchr3, memmem, memrchr};

use super::error::{MAX_LINE_BYTES, ReadError};
use super::landmark::has_node_head;

const BLOCK_BYTES: usize = 64 << 10;
const ESC: u8 = 0x1b;

/// Every line that can start a DAG or report a failure holds one of these.
const LANDMARKS: [&str; 3] = ["DAG", "Cannot", "LLVM ERROR"];

/// Finds the next place of one kind in a block. One search serves all the lines before that place.
struct Lookout {
    search: Box<Search>,
    next: Option<usize>,
}

type Search = dyn Fn(&[u8]) -> Option<usize> + Send + Sync;

impl Lookout {
    fn for_word(word: &'static str) -> Self {
        let finder = memmem::Finder::new(word);
        Self { search: Box::new(move |text| finder.find(text)), next: None }
    }

    fn for_bytes([a, b, c]: [u8; 3]) -> Self {
        Self { search: Box::new(move |text| memchr3(a, b, c, text)), next: None }
    }

    /// The nearest place from `start` on that any of them finds, or else the block's end.
    #[inline]
    fn nearest(lookouts: &mut [Self], block: &[u8], start: usize) -> usize {
        let next =
            |Self { search, next }: &mut Self| {
                let known = next.filter(|at| *at >= start);
                *next.insert(known.unwrap_or_else(|| {
                    search(&block[start..]).map_or(block.len(), |at| start + at)
                }))
            };
        lookouts.iter_mut().map(next).fold(block.len(), usize::min)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Unknown,
    Utf8,
    Utf16 { big_endian: bool },
}

pub(super) struct Decoder<R> {
    input: R,
    encoding: Encoding,
    /// Bytes that wait for the encoding to be known, or for the rest of their UTF-16 character.
    undecoded: Vec<u8>,
    /// The start of a line whose end has not arrived.
    partial: Vec<u8>,
    block: String,
    position: usize,
    landmarks: [Lookout; 3],
    /// For what may be an escape, or [go on](super::verbatim) in the next line.
    irregularities: [Lookout; 3],
    /// How many lines have been passed.
    pub(super) line_count: u64,
    at_end: bool,
}

impl<R: BufRead> Decoder<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input,
            encoding: Encoding::Unknown,
            undecoded: Vec::new(),
            partial: Vec::new(),
            block: String::new(),
            position: 0,
            landmarks: LANDMARKS.map(Lookout::for_word),
            irregularities: [
                Lookout::for_bytes(*b"\\&\t"),
                Lookout::for_bytes(*b"'\";"),
                Lookout::for_word("<de"),
            ],
            line_count: 0,
            at_end: false,
        }
    }

    /// The next line, with its newline if it has one.
    #[inline]
    pub(super) fn next_line(&mut self) -> Result<Option<&str>, ReadError> {
        if self.position == self.block.len() && !self.refill()? {
            return Ok(None);
        }
        let rest = &self.block[self.position..];
        let len = memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |end| end + 1);
        self.position += len;
        self.line_count += 1;
        Ok(Some(&rest[..len]))
    }

    /// The next line's indentation, text and number, if it is a node line just as LLVM writes it,
    /// with nothing that needs a closer look.
    #[inline]
    pub(super) fn next_plain_node(&mut self) -> Option<(usize, &str, u64)> {
        let (block, start) = (self.block.as_bytes(), self.position);
        let text =
            &self.block[start + block[start..].iter().take_while(|it| **it == b' ').count()..];
        if !has_node_head(text) {
            return None;
        }
        let indent = block.len() - start - text.len();
        let len = memchr(b'\n', text.as_bytes())?;
        if Lookout::nearest(&mut self.irregularities, block, start) < start + indent + len {
            return None;
        }
        self.position += indent + len + 1;
        self.line_count += 1;
        Some((indent, &text[..len], self.line_count))
    }

    /// Passes over the lines that hold no landmark, which are most of a log.
    pub(super) fn skip_to_landmark(&mut self) -> Result<(), ReadError> {
        while self.position < self.block.len() || self.refill()? {
            let (block, start) = (self.block.as_bytes(), self.position);
            let mut hit = Lookout::nearest(&mut self.landmarks, block, start);
            let found = hit < block.len();
            if found {
                hit = memrchr(b'\n', &block[start..hit]).map_or(start, |end| start + end + 1);
            }
            self.line_count += memchr_iter(b'\n', &block[start..hit]).count() as u64;
            self.position = hit;
            if found {
                break;
            }
        }
        Ok(())
    }

    /// Replaces the block with the next lines. Returns false at the end of the input.
    fn refill(&mut self) -> Result<bool, ReadError> {
        self.position = 0;
        self.landmarks.iter_mut().chain(&mut self.irregularities).for_each(|it| it.next = None);
        self.block.clear();
        while self.block.is_empty() && !self.at_end {
            let searched = self.partial.len().saturating_sub(1);
            self.read_more()?;
            let fresh = &self.partial[searched..];
            if searched + memchr(b'\n', fresh).unwrap_or(0) > MAX_LINE_BYTES {
                return Err(ReadError::LineTooLong(self.line_count + 1));
            }
            // A carriage return is only known to stand alone once a byte has followed it.
            let lone_return = || fresh.windows(2).rposition(|it| it[0] == b'\r' && it[1] >= b' ');
            let end = match memrchr(b'\n', fresh).or_else(lone_return) {
                _ if self.at_end => self.partial.len(),
                Some(last) => searched + last + 1,
                None => continue,
            };
            let mut rest = std::mem::take(&mut self.block).into_bytes();
            rest.extend_from_slice(&self.partial[end..]);
            self.partial.truncate(end);
            self.block = into_text(std::mem::replace(&mut self.partial, rest));
        }
        Ok(!self.block.is_empty())
    }

    fn read_more(&mut self) -> Result<(), ReadError> {
        let bytes = match self.input.fill_buf() {
            Ok(bytes) => &bytes[..bytes.len().min(BLOCK_BYTES)],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(()),
            Err(error) => return Err(ReadError::Io(error)),
        };
        let len = bytes.len();
        match self.encoding {
            Encoding::Utf8 => self.partial.extend_from_slice(bytes),
            _ => self.undecoded.extend_from_slice(bytes),
        }
        self.input.consume(len);
        self.at_end = len == 0;

        if self.encoding == Encoding::Unknown && (self.undecoded.len() >= 4 || self.at_end) {
            self.encoding = match self.undecoded[..] {
                [0x1f, 0x8b, ..] => return Err(ReadError::Compressed),
                [0xff, 0xfe, ..] | [1..=255, 0, 1..=255, 0, ..] => {
                    Encoding::Utf16 { big_endian: false }
                }
                [0xfe, 0xff, ..] | [0, 1..=255, 0, 1..=255, ..] => {
                    Encoding::Utf16 { big_endian: true }
                }
                _ => Encoding::Utf8,
            };
        }
        match self.encoding {
            Encoding::Unknown => {}
            Encoding::Utf8 => self.partial.append(&mut self.undecoded),
            Encoding::Utf16 { big_endian } => self.transcode(big_endian),
        }
        Ok(())
    }

    fn transcode(&mut self, big_endian: bool) {
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut units: Vec<u16> =
            self.undecoded.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.undecoded.drain(..2 * units.len());
        self.partial.extend_from_slice(String::from_utf16_lossy(&units).as_bytes());
    }
}

/// Without an early exit, this compiles to vector instructions.
fn is_plain(bytes: &[u8]) -> bool {
    let is_odd = |byte: u8| (byte as i8 <= 0) | (byte == b'\r') | (byte == ESC);
    !bytes.iter().fold(false, |found, byte| found | is_odd(*byte))
}

fn into_text(bytes: Vec<u8>) -> String {
    if is_plain(&bytes) {
        return String::from_utf8(bytes).expect("ASCII should be UTF-8");
    }
    let mut text = String::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        clean_line(line, &mut text);
    }
    text
}

/// Appends a line without its colour codes, carriage returns and invisible characters.
pub(super) fn clean_line(line: &[u8], out: &mut String) {
    let mut after_return = false;
    for chunk in line.utf8_chunks() {
        let mut chars = chunk.valid().chars();
        while let Some(c) = chars.next() {
            match c {
                '\r' => after_return = true,
                '\0' | '\u{feff}' | '\u{200b}' => {}
                '\x1b' => skip_escape(&mut chars),
                _ => {
                    if std::mem::take(&mut after_return) && c != '\n' {
                        out.push('\n');
                    }
                    out.push(if matches!(c, '\u{a0}' | '\u{2007}' | '\u{202f}') { ' ' } else { c });
                }
            }
        }
        match chunk.invalid() {
            [] => {}
            // Latin-1's no-break space.
            [0xa0] => out.push(' '),
            _ => out.push(char::REPLACEMENT_CHARACTER),
        }
    }
    if after_return {
        out.push('\n');
    }
}

/// escape := ESC ("[" parameters letter | "]" text (BEL | ESC "\") | "(" letter)
fn skip_escape(chars: &mut std::str::Chars<'_>) {
    let rest = chars.as_str();
    let end = match rest.as_bytes() {
        [b'[', tail @ ..] => {
            let parameters = tail.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
            1 + parameters + usize::from(tail.get(parameters).is_some_and(u8::is_ascii_graphic))
        }
        [b']', ..] => rest
            .find(['\x07', '\x1b', '\n'])
            .map_or(rest.len(), |at| at + usize::from(rest.as_bytes()[at] == 7)),
        [b'\\', ..] => 1,
        [b'(', b'A'..=b'Z', ..] => 2,
        _ => 0,
    };
    *chars = rest[end..].chars();
}
