//! Getting quickly through the two kinds of line that make up most of a log: those between dumps,
//! and the plain node lines within them.

use std::io::Read;
use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr, memchr2};

use super::collect::Collector;
use crate::read::error::ReadError;
use crate::read::repair::{Lines, Signs};
use crate::read::syntax::has_node_head;

/// Passes over the lines between dumps without splitting them.
pub(super) struct GapSkipper {
    words: Vec<Finder<'static>>,
}

impl GapSkipper {
    pub(super) fn new(signs: &Signs) -> Self {
        // A line that starts a DAG, gives context or reports a fatal error has one of these,
        // unless damage has split it. Each search stops at the nearest match so far, so the
        // commonest word comes first.
        let mut words = vec![Finder::new("DAG")];
        words.extend(signs.splitters().map(|text| Finder::new(&text).into_owned()));
        words
            .extend(["Cannot", "LLVM ERROR", "\n=== ", "Target: ", "Attributes:"].map(Finder::new));
        Self { words }
    }

    /// Passes over the lines that hold no landmark.
    pub(super) fn skip(&self, lines: &mut Lines<impl Read>) -> Result<(), ReadError> {
        let Some(text) = lines.unread_text() else { return Ok(()) };
        while text.fill()? {
            let len = text.waiting().len();
            let found = self.len_before_word(text.waiting().as_bytes());
            // A match can start with the newline before its line.
            text.pass_lines_before((found + 1).min(len));
            if found < len || !text.waiting().is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn len_before_word(&self, text: &[u8]) -> usize {
        search_by_windows(text.len(), |window| {
            self.words.iter().fold(window.end, |nearest, word| {
                let end = text.len().min(nearest + word.needle().len());
                word.find(&text[window.start..end]).map_or(nearest, |at| window.start + at)
            })
        })
    }
}

/// Takes a run of node lines that need no repair, without testing each one.
pub(super) struct PlainNodes {
    /// `<declare ` and `<define ` open raw text, as quotes do.
    function: Finder<'static>,
    /// The offset in all the text up to which it is known to be plain.
    plain_until: u64,
}

impl PlainNodes {
    pub(super) fn new() -> Self {
        Self { function: Finder::new("<de"), plain_until: 0 }
    }

    /// Gives `dag` the next lines, as long as they are nodes just as LLVM writes them.
    pub(super) fn take(&mut self, lines: &mut Lines<impl Read>, dag: &mut Collector) {
        let Some((text, signs)) = lines.unread_plain_text() else { return };
        if self.plain_until <= text.offset() {
            self.plain_until =
                text.offset() + self.plain_len(text.waiting().as_bytes(), signs) as u64;
        }
        let plain = &text.waiting()[..(self.plain_until - text.offset()) as usize];
        let (mut rest, mut count) = (plain, 0);
        while let Some(end) = memchr(b'\n', rest.as_bytes()) {
            let indent = rest.bytes().take_while(|byte| *byte == b' ').count();
            if !has_node_head(&rest[indent..end]) {
                break;
            }
            count += 1;
            dag.push_plain_node(&rest[indent..end], text.line_count() + count, indent);
            rest = &rest[end + 1..];
        }
        text.pass(plain.len() - rest.len(), count);
    }

    /// How much of `text` has no sign of damage, and no raw text that may go on in the next line.
    fn plain_len(&self, text: &[u8], signs: &Signs) -> usize {
        let len = search_by_windows(text.len(), |window| {
            let part = &text[window.clone()];
            let unquoted = &part[..memchr2(b'\'', b'"', part).unwrap_or(part.len())];
            window.start + signs.plain_len(unquoted)
        });
        self.function.find(&text[..len]).unwrap_or(len)
    }
}

/// The first match in a text of `len` bytes, or else `len`. `search` gives the first match in a
/// window, or else the window's end. So a near match of one kind spares a long search for another.
fn search_by_windows(len: usize, search: impl Fn(Range<usize>) -> usize) -> usize {
    /// About a small dump. Searching so much costs no more than reading one line in full.
    const WINDOW_BYTES: usize = 2048;
    for start in (0..len).step_by(WINDOW_BYTES) {
        let end = len.min(start + WINDOW_BYTES);
        let found = search(start..end);
        if found < end {
            return found;
        }
    }
    len
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_wherever_it_lies_among_the_windows() {
        let skipper = GapSkipper::new(Lines::new(&b""[..]).signs());
        for word in ["DAG", "LLVM ERROR", "=\n", "\r"] {
            for at in 0..5000 {
                let text = format!("{}{word} DAG", "x".repeat(at));
                assert_eq!(skipper.len_before_word(text.as_bytes()), at);
            }
        }
    }
}
