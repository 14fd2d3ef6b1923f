//! The stream of lines, with their escapes undone, that the scanner can look ahead in.

use std::collections::VecDeque;
use std::io::BufRead;

use memchr::{memchr2_iter, memchr3};

use super::decode::Decoder;
use super::error::{MAX_LINE_BYTES, ReadError};
use super::unescape;

#[derive(Clone, Default)]
pub(super) struct Line {
    /// Without its newline.
    pub(super) text: String,
    pub(super) number: u64,
    /// Whether the input stops here without a newline.
    pub(super) is_cut: bool,
}

pub(super) struct Lines<R> {
    decoder: Decoder<R>,
    ahead: VecDeque<Line>,
    in_quoted_printable: bool,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(input: R) -> Self {
        Self { decoder: Decoder::new(input), ahead: VecDeque::new(), in_quoted_printable: false }
    }

    /// Overwrites `line` with the next one. Returns false at the end.
    #[inline]
    pub(super) fn read(&mut self, line: &mut Line) -> Result<bool, ReadError> {
        match self.ahead.pop_front() {
            Some(next) => *line = next,
            None => return self.decode(line),
        }
        Ok(true)
    }

    /// The line that comes after `skipped` others.
    pub(super) fn peek(&mut self, skipped: usize) -> Result<Option<&Line>, ReadError> {
        while self.ahead.len() <= skipped {
            let (mut line, position) = (Line::default(), self.ahead.len());
            if !self.decode(&mut line)? {
                break;
            }
            self.ahead.insert(position, line);
        }
        Ok(self.ahead.get(skipped))
    }

    pub(super) fn put_back(&mut self, line: Line) {
        self.ahead.push_front(line);
    }

    /// Drops a line that was peeked at.
    pub(super) fn advance(&mut self) {
        self.ahead.pop_front();
    }

    #[inline]
    pub(super) fn next_plain_node(&mut self) -> Option<(usize, &str, u64)> {
        self.ahead.is_empty().then(|| self.decoder.next_plain_node())?
    }

    pub(super) fn skip_to_landmark(&mut self) -> Result<(), ReadError> {
        if self.ahead.is_empty() && !self.in_quoted_printable {
            self.decoder.skip_to_landmark()?;
        }
        Ok(())
    }

    #[inline]
    fn decode(&mut self, line: &mut Line) -> Result<bool, ReadError> {
        let Some(raw) = self.decoder.next_line()? else {
            return Ok(false);
        };
        let text = raw.strip_suffix('\n');
        line.is_cut = text.is_none();
        line.text.clear();
        line.text.push_str(text.unwrap_or(raw));
        line.number = self.decoder.line_count;

        if !line.text.is_empty() {
            self.repair(line)?;
        }
        Ok(true)
    }

    fn repair(&mut self, line: &mut Line) -> Result<(), ReadError> {
        if line.text.contains('=') {
            self.decode_quoted_printable(line)?;
        }
        if may_have_escapes(line.text.as_bytes()) {
            for repair in [
                unescape::strip_spelled_colors,
                unescape::html_entities,
                unescape::escaped_newlines,
            ] {
                if let Some(text) = repair(&line.text) {
                    line.text = text;
                }
            }
        }
        if let Some(end) = line.text.find('\n') {
            let Line { number, is_cut, .. } = *line;
            let split = |text: &str| Line { text: text.into(), number, is_cut };
            self.ahead.extend(line.text[end + 1..].split('\n').map(split));
            line.text.truncate(end);
        }
        Ok(())
    }

    /// A node line has ` = `, which quoted-printable always turns into ` =3D `. A title can be
    /// broken before that has been seen.
    fn decode_quoted_printable(&mut self, line: &mut Line) -> Result<(), ReadError> {
        let text = &mut line.text;
        if text.contains(" = ") {
            self.in_quoted_printable = false;
            return Ok(());
        }
        self.in_quoted_printable |= text.contains("=3D") || text.contains("=C2=A0");
        let first_len = text.len();
        let is_landmark = text.contains("DAG:") || text.contains("Cannot");
        while text.ends_with('=') && (self.in_quoted_printable || is_landmark) {
            let Some(next) = self.decoder.next_line()? else { break };
            let next = next.trim_end_matches('\n');
            // A word wrap can also leave `=` last, but then a space comes before it.
            if self.in_quoted_printable || !text.ends_with(" =") || next.contains("=3D") {
                text.pop();
                self.in_quoted_printable = true;
            } else {
                text.push('\n');
            }
            // A reply may have quoted the lines after they were encoded, which makes them longer.
            let quote = &text[..text.len() - text.trim_start_matches(['>', ' ']).len()];
            let marks = quote.trim_end();
            let is_bracket = first_len <= 76
                && text.matches('<').count() > text[quote.len()..].matches('>').count();
            let unquoted = next
                .strip_prefix(marks)
                .filter(|_| !marks.is_empty() && !is_bracket && self.in_quoted_printable);
            text.push_str(unquoted.map_or(next, |rest| rest.strip_prefix(' ').unwrap_or(rest)));
            if text.len() > MAX_LINE_BYTES {
                return Err(ReadError::LineTooLong(line.number));
            }
        }
        if self.in_quoted_printable {
            *text = unescape::quoted_printable(text);
        }
        Ok(())
    }
}

fn may_have_escapes(text: &[u8]) -> bool {
    let has_code = |at: usize| text.get(at + 1) == Some(&b'0');
    memchr3(b'[', b'&', b'\\', text).is_some() || memchr2_iter(b'#', b'%', text).any(has_code)
}
