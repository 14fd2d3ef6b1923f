//! The buffer between the printer and a `Formatter`.
//!
//! A line is a dozen pieces of a few bytes each. Handing each to the formatter costs a dynamic
//! call, or a system call on an unbuffered file.

use alloc::string::{String, ToString};
use core::fmt;

use super::recent::{Key, RecentTexts, TEXT_BYTES};
use crate::ir::Sink;

/// It is zeroed for each dump, most of which are small.
const CAPACITY: usize = 4096;
/// A short piece, with a separator before it, always has room after `CAPACITY`.
const SPARE: usize = ", ".len() + TEXT_BYTES;

pub(crate) struct Buffer<'a> {
    bytes: [u8; CAPACITY + SPARE],
    len: usize,
    /// How many bytes came before these.
    flushed: usize,
    recent: RecentTexts,
    out: &'a mut dyn fmt::Write,
    result: fmt::Result,
}

impl<'a> Buffer<'a> {
    /// Hands to `out` what `write` writes, which is about so many `lines`.
    pub(super) fn write_to(
        out: &'a mut dyn fmt::Write,
        lines: usize,
        write: &dyn Fn(&mut Self),
    ) -> fmt::Result {
        let (bytes, recent) = ([0; CAPACITY + SPARE], RecentTexts::for_lines(lines));
        let mut buffer = Self { bytes, len: 0, flushed: 0, recent, out, result: Ok(()) };
        write(&mut buffer);
        buffer.flush();
        buffer.result
    }

    /// What `write` writes.
    pub(crate) fn collect(write: &dyn Fn(&mut Buffer<'_>)) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = Buffer::write_to(&mut text, 1, write);
        text
    }

    /// Whether the destination has refused text, so that writing more is wasted.
    pub(super) fn has_failed(&self) -> bool {
        self.result.is_err()
    }

    /// Ends the text here, with an error.
    pub(super) fn fail(&mut self) {
        self.flush();
        self.result = Err(fmt::Error);
    }

    #[cold]
    fn flush(&mut self) {
        // Only whole pieces are buffered, so the bytes are always UTF-8.
        let text = simdutf8::basic::from_utf8(&self.bytes[..self.len]).map_err(|_| fmt::Error);
        self.result = self.result.and_then(|()| self.out.write_str(text?));
        self.flushed += core::mem::take(&mut self.len);
        self.recent.forget_newest();
    }

    /// Where the next piece starts, with room for a short one.
    fn start(&mut self) -> usize {
        if self.len > CAPACITY {
            self.flush();
            return 0;
        }
        self.len
    }

    /// Writes a separator and what `spell` does, which must be the same each time for one key.
    #[inline(always)]
    pub(super) fn reuse(&mut self, lead: &str, key: Key, spell: impl FnOnce(&mut Self)) {
        let start = self.start() + lead.len();
        self.bytes[start - lead.len()..start].copy_from_slice(lead.as_bytes());
        if let Some(known) = self.recent.get(key) {
            self.bytes[start..][..TEXT_BYTES].copy_from_slice(&known.text);
            self.len = start + known.len;
        } else {
            self.len = start;
            let start = self.position();
            spell(self);
            self.remember(key, start);
        }
    }

    /// How many bytes have been written.
    pub(super) fn position(&self) -> usize {
        self.flushed + self.len
    }

    /// Makes what has been written since `start` the text of `key`.
    #[inline(always)]
    pub(super) fn remember(&mut self, key: Key, start: usize) {
        if let Some(start) = start.checked_sub(self.flushed) {
            self.recent.note(key, start..self.len, &self.bytes);
        }
    }

    pub(super) fn spaces(&mut self, mut count: usize) {
        loop {
            let (start, some) = (self.start(), count.min(TEXT_BYTES));
            self.bytes[start..][..TEXT_BYTES].fill(b' ');
            (self.len, count) = (start + some, count - some);
            if count == 0 || self.has_failed() {
                return;
            }
        }
    }

    #[cold]
    pub(super) fn display(&mut self, text: fmt::Arguments<'_>) {
        self.text(&text.to_string());
    }

    #[cold]
    fn overflow(&mut self, text: &str) {
        self.flush();
        self.flushed += text.len();
        self.result = self.result.and_then(|()| self.out.write_str(text));
    }
}

impl Sink for Buffer<'_> {
    #[inline(always)]
    fn text(&mut self, text: &str) {
        let start = self.start();
        match self.bytes.get_mut(start..start + text.len()) {
            Some(room) => {
                room.copy_from_slice(text.as_bytes());
                self.len = start + text.len();
            }
            None => self.overflow(text),
        }
    }

    /// Nearly every address has twelve digits. Those are written here, since `fmt` is slow.
    #[inline(always)]
    fn address(&mut self, address: u64) {
        const LEN: usize = "0x55e1007204e0".len();
        if !(1 << 44..1 << 48).contains(&address) {
            return self.display(format_args!("{address:#x}"));
        }
        let start = self.start();
        let room = &mut self.bytes[start..start + LEN];
        room[..2].copy_from_slice(b"0x");
        for (pair, byte) in room[2..].chunks_exact_mut(2).zip(&address.to_be_bytes()[2..]) {
            pair.copy_from_slice(&HEX_PAIRS[usize::from(*byte)]);
        }
        self.len = start + LEN;
    }
}

/// The two hexadecimal digits of each byte.
static HEX_PAIRS: [[u8; 2]; 256] = {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let (mut pairs, mut byte) = ([[0; 2]; 256], 0);
    while byte < pairs.len() {
        pairs[byte] = [DIGITS[byte / 16], DIGITS[byte % 16]];
        byte += 1;
    }
    pairs
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_of_any_length_are_written_as_display_writes_them() {
        let shifts = (0..64).map(|shift| 0xfedc_ba98_7654_3210_u64 >> shift);
        for address in shifts.flat_map(|address| [address, address ^ 1]) {
            assert_eq!(Buffer::collect(&|out| out.address(address)), format!("{address:#x}"));
        }
    }
}
