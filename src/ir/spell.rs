//! Where spelled text goes.

use std::cell::Cell;
use std::ops::Range;

/// A short text that is padded to a fixed size, so that copying it takes no branch.
#[derive(Default)]
pub(crate) struct Padded {
    pub(crate) bytes: Cell<[u8; 32]>,
    pub(crate) len: Cell<u8>,
}

/// Any primitive integer.
pub(crate) trait Number: itoa::Integer + TryInto<u32> {}

impl<T: itoa::Integer + TryInto<u32>> Number for T {}

/// An infallible text sink, so that one spelling serves the printer's buffer and a `String`.
pub(crate) trait Sink {
    fn text(&mut self, text: &str);

    #[inline]
    fn number(&mut self, number: impl Number) {
        self.text(itoa::Buffer::new().format(number));
    }

    /// `0x` and lower-case digits, without padding.
    fn address(&mut self, address: u64) {
        self.text(&format!("{address:#x}"));
    }

    /// `lead`, of at most two bytes, and the text.
    fn padded(&mut self, lead: &str, text: &Padded) {
        self.text(lead);
        self.text(&String::from_utf8_lossy(&text.bytes.get()[..text.len.get().into()]));
    }

    /// How many bytes have been written, if the sink counts them.
    fn position(&self) -> usize {
        0
    }

    /// Copies what was written between two [positions](Self::position), if that is at hand and fits.
    fn copy(&self, _written: Range<usize>, _copy: &Padded) -> bool {
        false
    }

    fn spaces(&mut self, count: usize) {
        (0..count).for_each(|_| self.text(" "));
    }

    /// `before`, the number, `after`.
    #[inline(always)]
    fn number_in(&mut self, before: &str, number: impl Number, after: &str) {
        self.text(before);
        self.number(number);
        self.text(after);
    }

    /// `before`, the text, `after`.
    #[inline(always)]
    fn text_in(&mut self, before: &str, text: &str, after: &str) {
        self.text(before);
        self.text(text);
        self.text(after);
    }
}

impl Sink for String {
    fn text(&mut self, text: &str) {
        self.push_str(text);
    }
}

/// Implements `Display` for a type with a `spell(&self, &mut impl Sink)` method.
macro_rules! display_by_spelling {
    ($type:ty) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut text = String::new();
                self.spell(&mut text);
                f.pad(&text)
            }
        }
    };
}
pub(super) use display_by_spelling;
