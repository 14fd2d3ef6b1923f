//! Where spelled text goes.

use alloc::format;
use alloc::string::String;

/// An infallible text sink, so that one spelling serves the printer's buffer and a `String`.
pub(crate) trait Sink {
    fn text(&mut self, text: &str);

    fn number(&mut self, number: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(number));
    }

    /// `0x` and lower-case digits, without padding.
    fn address(&mut self, address: u64) {
        self.text(&format!("{address:#x}"));
    }

    /// `before`, the number, `after`.
    #[inline(always)]
    fn number_in(&mut self, before: &str, number: impl itoa::Integer, after: &str) {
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
        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                let mut text = alloc::string::String::new();
                self.spell(&mut text);
                f.pad(&text)
            }
        }
    };
}
pub(super) use display_by_spelling;
