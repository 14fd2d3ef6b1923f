//! The buffer between the printer and a `Formatter`.
//!
//! A line is a dozen pieces of a few bytes each. Handing each to the formatter costs a dynamic
//! call, or a system call on an unbuffered file; even `memcpy` costs more than such a piece's copy.

use std::fmt;

use crate::ir::{Padded, Sink};

/// It is zeroed for each dump, most of which are small.
const CAPACITY: usize = 4096;

/// Pieces up to this long are copied with fixed-size moves, into room that is always there.
const SHORT: usize = 32;

pub(super) struct Buffer<'a> {
    bytes: [u8; CAPACITY + SHORT],
    len: usize,
    /// The high half of the last twelve-digit address, and how its text starts.
    page: (u64, [u8; 8]),
    out: &'a mut dyn fmt::Write,
    result: fmt::Result,
}

impl<'a> Buffer<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut dyn fmt::Write) -> Self {
        Self { bytes: [0; CAPACITY + SHORT], len: 0, page: (u64::MAX, [0; 8]), out, result: Ok(()) }
    }

    /// Whether the destination has refused text, so that writing more is wasted.
    #[inline]
    pub(super) fn has_failed(&self) -> bool {
        self.result.is_err()
    }

    pub(super) fn finish(&mut self) -> fmt::Result {
        self.flush();
        self.result
    }

    #[cold]
    fn flush(&mut self) {
        // Only whole pieces are buffered, so the bytes are always UTF-8.
        let text = str::from_utf8(&self.bytes[..self.len]).map_err(|_| fmt::Error);
        self.result = self.result.and_then(|()| self.out.write_str(text?));
        self.len = 0;
    }

    /// Room for a piece of `len` bytes, at most `SHORT`, which counts as written.
    #[inline]
    fn claim(&mut self, len: usize) -> &mut [u8] {
        let mut start = self.len;
        if start > CAPACITY {
            self.flush();
            start = 0;
        }
        self.len = start + len;
        &mut self.bytes[start..start + SHORT]
    }

    /// Nearly every address has twelve digits, and starts as the one before it did.
    #[cold]
    fn address_on_other_page(&mut self, address: u64) {
        let text = format!("{address:#x}");
        if let (14, Some(start)) = (text.len(), text.as_bytes().first_chunk()) {
            self.page = (address >> 32, *start);
        }
        self.long_text(&text);
    }

    fn long_text(&mut self, text: &str) {
        if self.len + text.len() > CAPACITY {
            self.flush();
        }
        match self.bytes.get_mut(self.len..self.len + text.len()) {
            Some(room) => {
                room.copy_from_slice(text.as_bytes());
                self.len += text.len();
            }
            None => self.result = self.result.and_then(|()| self.out.write_str(text)),
        }
    }
}

/// Copies `N` to `2 * N` bytes as two moves that may overlap.
#[inline]
fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
    let tail = from.len() - N;
    to[..N].copy_from_slice(&from[..N]);
    to[tail..tail + N].copy_from_slice(&from[tail..]);
}

/// The eight hexadecimal digits of a number, worked out side by side in the bytes of one word.
#[inline]
fn hex_digits(number: u32) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let mut nibbles = u64::from(number);
    nibbles = (nibbles << 16 | nibbles) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles << 8 | nibbles) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles << 4 | nibbles) & (0x0f * ONES);
    let is_letter = (nibbles + 6 * ONES) >> 4 & ONES;
    (nibbles + u64::from(b'0') * ONES + is_letter * u64::from(b'a' - b'0' - 10)).to_be_bytes()
}

impl Sink for Buffer<'_> {
    #[inline(always)]
    fn text(&mut self, text: &str) {
        let bytes = text.as_bytes();
        if bytes.len() > SHORT {
            return self.long_text(text);
        }
        let room = self.claim(bytes.len());
        match bytes.len() {
            0 => {}
            len @ 1..4 => {
                (room[0], room[len / 2], room[len - 1]) =
                    (bytes[0], bytes[len / 2], bytes[len - 1]);
            }
            4..8 => copy_ends::<4>(bytes, room),
            8..16 => copy_ends::<8>(bytes, room),
            _ => copy_ends::<16>(bytes, room),
        }
    }

    #[inline]
    fn padded(&mut self, text: &Padded) {
        self.claim(text.len.into()).copy_from_slice(&text.bytes);
    }

    #[inline(always)]
    fn address(&mut self, address: u64) {
        if address >> 32 != self.page.0 {
            return self.address_on_other_page(address);
        }
        let start = self.page.1;
        let room = self.claim(14);
        room[..8].copy_from_slice(&start);
        room[6..14].copy_from_slice(&hex_digits(address as u32));
    }

    #[inline(always)]
    fn spaces(&mut self, mut count: usize) {
        while count > SHORT && !self.has_failed() {
            self.claim(SHORT).fill(b' ');
            count -= SHORT;
        }
        self.claim(count.min(SHORT)).fill(b' ');
    }
}
