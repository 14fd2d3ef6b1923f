//! Where spelled text goes.

/// A short text that is padded to a fixed size, so that copying it takes no branch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Padded {
    pub(crate) bytes: [u8; 32],
    pub(crate) len: u8,
}

impl Padded {
    pub(crate) fn new(pieces: &[&str]) -> Option<Self> {
        let (mut padded, mut len) = (Self::default(), 0);
        for piece in pieces {
            padded.bytes.get_mut(len..len + piece.len())?.copy_from_slice(piece.as_bytes());
            len += piece.len();
        }
        Some(Self { len: len as u8, ..padded })
    }
}

/// An infallible text sink, so that one spelling serves the printer's buffer and a `String`.
pub(crate) trait Sink {
    fn text(&mut self, text: &str);

    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(number));
    }

    /// `0x` and lower-case digits, without padding.
    fn address(&mut self, address: u64) {
        self.text(&format!("{address:#x}"));
    }

    fn padded(&mut self, text: &Padded) {
        self.text(&String::from_utf8_lossy(&text.bytes[..text.len.into()]));
    }

    fn spaces(&mut self, count: usize) {
        (0..count).for_each(|_| self.text(" "));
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
