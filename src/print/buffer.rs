//! The buffer between the printer and a `Formatter`.
//!
//! A line is a dozen pieces of a few bytes each. Handing each to the formatter costs a dynamic
//! call, or a system call on an unbuffered file; even `memcpy` costs more than such a piece's copy.

use std::fmt;
use std::ops::Range;

use crate::ir::{Number, Padded, Sink};

/// It is zeroed for each dump, most of which are small.
const CAPACITY: usize = 4096;

/// Pieces up to this long are copied with fixed-size moves, into room that is always there.
const SHORT: usize = 32;
/// That room also fits a separator before the piece.
const ROOM: usize = SHORT + ", ".len();

pub(super) struct Buffer<'a> {
    bytes: [u8; CAPACITY + ROOM],
    len: usize,
    /// How many bytes came before these.
    flushed: usize,
    /// The high half of the last twelve-digit address, and how its text starts.
    page: (u64, [u8; 8]),
    out: &'a mut dyn fmt::Write,
    result: fmt::Result,
}

impl<'a> Buffer<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut dyn fmt::Write) -> Self {
        Self {
            bytes: [0; CAPACITY + ROOM],
            len: 0,
            flushed: 0,
            page: (u64::MAX, [0; 8]),
            out,
            result: Ok(()),
        }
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
        let text = simdutf8::basic::from_utf8(&self.bytes[..self.len]).map_err(|_| fmt::Error);
        self.result = self.result.and_then(|()| self.out.write_str(text?));
        self.flushed += std::mem::take(&mut self.len);
    }

    /// Room for a piece of `len` bytes, at most `ROOM`, which counts as written.
    #[inline]
    fn claim(&mut self, len: usize) -> &mut [u8] {
        let mut start = self.len;
        if start > CAPACITY {
            self.flush();
            start = 0;
        }
        self.len = start + len;
        &mut self.bytes[start..start + ROOM]
    }

    /// Nearly every address has twelve digits, and starts as the one before it did.
    #[cold]
    fn address_on_other_page(&mut self, address: u64) {
        let digits = address.to_be_bytes().map(|byte| HEX_PAIRS[usize::from(byte)]);
        let digits = &digits.as_flattened()[(address | 1).leading_zeros() as usize / 4..];
        if let [a, b, c, d, _, _, _, _, _, _, _, _] = *digits {
            self.page = (address >> 32, [b'0', b'x', a, b, c, d, 0, 0]);
        }
        self.text("0x");
        self.claim(digits.len())[..digits.len()].copy_from_slice(digits);
    }

    #[inline(never)]
    fn many_spaces(&mut self, mut count: usize) {
        while count > 0 && !self.has_failed() {
            self.claim(count.min(SHORT))[..SHORT].fill(b' ');
            count = count.saturating_sub(SHORT);
        }
    }

    #[inline(never)]
    fn long_number(&mut self, number: impl Number) {
        self.text(itoa::Buffer::new().format(number));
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
            None => {
                self.result = self.result.and_then(|()| self.out.write_str(text));
                self.flushed += text.len();
            }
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

/// The digits of a number below 10,000, and how many they are, which no branch could predict.
#[inline]
fn decimal_digits(number: u32) -> ([u8; 4], usize) {
    // Two pairs of digits side by side, and then four digits. `* 103 >> 10` divides a pair by ten.
    let pairs = (number / 100) | (number % 100) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits | 1 << 24).trailing_zeros() / 8;
    (((digits | u32::from_le_bytes(*b"0000")) >> (8 * zeros)).to_le_bytes(), 4 - zeros as usize)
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
    fn padded(&mut self, lead: &str, text: &Padded) {
        let room = self.claim(lead.len() + usize::from(text.len.get()));
        room[..lead.len()].copy_from_slice(lead.as_bytes());
        room[lead.len()..][..SHORT].copy_from_slice(&text.bytes.get());
    }

    #[inline]
    fn number(&mut self, number: impl Number) {
        match number.try_into() {
            Ok(small @ ..10_000) => {
                let (digits, len) = decimal_digits(small);
                self.claim(len)[..digits.len()].copy_from_slice(&digits);
            }
            _ => self.long_number(number),
        }
    }

    #[inline]
    fn position(&self) -> usize {
        self.flushed + self.len
    }

    #[inline]
    fn copy(&self, written: Range<usize>, copy: &Padded) -> bool {
        let (start, len) = (written.start.wrapping_sub(self.flushed), written.end - written.start);
        let bytes = (start <= CAPACITY && len <= SHORT).then(|| &self.bytes[start..]);
        let Some(bytes) = bytes.and_then(<[u8]>::first_chunk) else { return false };
        copy.bytes.set(*bytes);
        copy.len.set(len as u8);
        true
    }

    #[inline(always)]
    fn address(&mut self, address: u64) {
        if address >> 32 != self.page.0 {
            return self.address_on_other_page(address);
        }
        let start = self.page.1;
        let room = self.claim(14);
        room[..8].copy_from_slice(&start);
        for (pair, byte) in room[6..14].chunks_exact_mut(2).zip((address as u32).to_be_bytes()) {
            pair.copy_from_slice(&HEX_PAIRS[usize::from(byte)]);
        }
    }

    #[inline(always)]
    fn spaces(&mut self, count: usize) {
        match count {
            ..=SHORT => self.claim(count)[..SHORT].fill(b' '),
            _ => self.many_spaces(count),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_display_writes_them() {
        let (mut ours, numbers) = (String::new(), -11..11_000);
        let mut buffer = Buffer::new(&mut ours);
        numbers.clone().for_each(|number| buffer.number_in("", number, " "));
        buffer.finish().unwrap();
        assert!(ours.split_terminator(' ').eq(numbers.map(|number| number.to_string())));
    }

    #[test]
    fn addresses_of_any_length_are_written_as_display_writes_them() {
        let shifts = (0..64).map(|shift| 0xfedc_ba98_7654_3210_u64 >> shift);
        let addresses = shifts.flat_map(|address| [address, address ^ 1]);
        let mut ours = String::new();
        let mut buffer = Buffer::new(&mut ours);
        addresses.clone().for_each(|address| buffer.address(address));
        buffer.finish().unwrap();
        assert_eq!(ours, addresses.map(|address| format!("{address:#x}")).collect::<String>());
    }
}
