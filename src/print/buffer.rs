//! The buffer between the printer and a `Formatter`.
//!
//! A line is a dozen pieces of a few bytes each. Handing each to the formatter costs a dynamic
//! call, or a system call on an unbuffered file; even `memcpy` costs more than such a piece's copy.

use std::fmt;

use crate::ir::Sink;

const CAPACITY: usize = 8192;

/// Pieces up to this long are copied with fixed-size moves, into room that is always there.
const SHORT: usize = 32;

pub(super) struct Buffer<'a> {
    bytes: [u8; CAPACITY + SHORT],
    len: usize,
    out: &'a mut dyn fmt::Write,
    result: fmt::Result,
}

impl<'a> Buffer<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut dyn fmt::Write) -> Self {
        Self { bytes: [0; CAPACITY + SHORT], len: 0, out, result: Ok(()) }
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
    #[inline(always)]
    fn claim(&mut self, len: usize) -> &mut [u8] {
        let mut start = self.len;
        if start > CAPACITY {
            self.flush();
            start = 0;
        }
        self.len = start + len;
        &mut self.bytes[start..start + SHORT]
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
#[inline(always)]
fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
    let tail = from.len() - N;
    to[..N].copy_from_slice(&from[..N]);
    to[tail..tail + N].copy_from_slice(&from[tail..]);
}

/// The two hexadecimal digits of each byte.
static HEX_PAIRS: [[u8; 2]; 256] = {
    let digits = b"0123456789abcdef";
    let mut pairs = [[0; 2]; 256];
    let mut byte = 0;
    while byte < 256 {
        pairs[byte] = [digits[byte >> 4], digits[byte & 15]];
        byte += 1;
    }
    pairs
};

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

    #[inline(always)]
    fn address(&mut self, address: u64) {
        // Nearly every address has twelve digits.
        if !(1 << 44..1 << 48).contains(&address) {
            return self.long_text(&format!("{address:#x}"));
        }
        let room = self.claim(14);
        room[..2].copy_from_slice(b"0x");
        for (pair, byte) in room[2..14].chunks_exact_mut(2).zip(&address.to_be_bytes()[2..]) {
            pair.copy_from_slice(&HEX_PAIRS[usize::from(*byte)]);
        }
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
