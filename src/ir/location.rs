//! Source locations.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::quote;

/// A place in the source, with the calls it was inlined at: `a.c:3:7 @[ b.c:9 ]`.
///
/// A file's name prints in quotes if it would not read back without them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Innermost first.
    frames: Vec<(Box<str>, u32, u32)>,
}

impl Location {
    /// A place in `file`. Column 0 means unknown, and is not printed.
    pub fn new(file: &str, line: u32, column: u32) -> Self {
        Self { frames: vec![(file.into(), line, column)] }
    }

    /// This place, in code that was inlined at `call`.
    #[must_use]
    pub fn inlined_at(mut self, call: Self) -> Self {
        self.frames.extend(call.frames);
        self
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, (file, line, column)) in self.frames.iter().enumerate() {
            let file = quote::file_text(file);
            write!(f, "{}{file}:{line}", if depth > 0 { " @[ " } else { "" })?;
            if *column != 0 {
                write!(f, ":{column}")?;
            }
        }
        self.frames[1..].iter().try_for_each(|_| f.write_str(" ]"))
    }
}
