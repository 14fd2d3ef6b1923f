//! Getting quickly through the two kinds of line that make up most of a log: those between dumps,
//! and the plain node lines within them.

use std::io::Read;

use memchr::{memchr, memchr2};

use super::collect::Collector;
use crate::read::error::ReadError;
use crate::read::syntax::has_node_head;
use crate::read::text::{NextMatch, TextLines, find_byte};

pub(super) struct Skimmer {
    landmarks: NextMatch,
    oddities: NextMatch,
}

impl Skimmer {
    pub(super) fn new() -> Self {
        // Each line that starts a DAG, names a function or reports a failure has one of these,
        // unless a soft break or NULs have split it. A carriage return can hide a soft break.
        let landmarks = ["DAG", "Cannot", "LLVM ERROR", "\n=== ", "=\n"];
        // What may be damage, or raw text that goes on in the next line.
        let is_odd = |byte: u8| {
            let is_unprintable = ((byte as i8) < b' ' as i8) & (byte != b'\n');
            let is_quote = (byte == b'\'') | (byte == b'"');
            is_unprintable | is_quote | (byte == b'\\') | (byte == b'&') | (byte == b';')
        };
        Self {
            landmarks: NextMatch::new(&landmarks, |text| memchr2(0, b'\r', text)),
            oddities: NextMatch::new(&["<de"], move |text| find_byte(text, is_odd)),
        }
    }

    /// Passes over the lines that hold no landmark.
    pub(super) fn skip_to_landmark(
        &mut self,
        text: &mut TextLines<impl Read>,
    ) -> Result<(), ReadError> {
        while text.fill()? {
            let (found, len) = (self.landmarks.find(text.waiting()), text.waiting().0.len());
            // A match can start with the newline before its line.
            text.pass_lines_before((found + 1).min(len));
            if found < len || !text.waiting().0.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Gives `dag` the waiting lines that are nodes just as LLVM writes them.
    #[inline]
    pub(super) fn take_plain_nodes(
        &mut self,
        text: &mut TextLines<impl Read>,
        dag: &mut Collector,
    ) {
        let (waiting, first_number) = (text.waiting(), text.line_count() + 1);
        let plain = &waiting.0[..self.oddities.find(waiting)];
        let (mut rest, mut count) = (plain, 0);
        while let Some(end) = memchr(b'\n', rest.as_bytes()) {
            let indent = leading_spaces(rest.as_bytes());
            if !has_node_head(&rest[indent..end]) {
                break;
            }
            dag.push_plain_node(&rest[indent..end], first_number + count, indent);
            (rest, count) = (&rest[end + 1..], count + 1);
        }
        text.pass(plain.len() - rest.len(), count);
    }
}

/// Counts eight at a time, since the depth of a line cannot be predicted.
#[inline]
fn leading_spaces(text: &[u8]) -> usize {
    let (words, rest) = text.as_chunks::<8>();
    for (position, word) in words.iter().enumerate() {
        let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
        if others != 0 {
            return 8 * position + others.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| **byte == b' ').count()
}
