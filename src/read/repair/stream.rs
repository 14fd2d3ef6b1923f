//! The stream of repaired lines, which the scanner can look ahead in.

use std::collections::VecDeque;
use std::io::Read;

use super::mail::{SoftLines, before_soft_break};
use super::{DAMAGE, Rewrite, Undo};
use crate::read::error::ReadError;
use crate::read::limits::MAX_LINE_BYTES;
use crate::read::syntax::{Fit, RawText, find_node, fit};
use crate::read::text::{Line, TextLines};

/// How far below a line that parses the proof of an encoding is looked for: past a title, a header
/// and the first nodes.
const PROOF_LINES: usize = 20;

/// How many soft breaks are joined on trial. So many lines hold a node's head, however indented.
const TRIAL_BREAKS: usize = 8;

/// Entries of [`DAMAGE`], as bits.
type Kinds = u32;

const QUOTED_PRINTABLE: Kinds = 1 << 3;

fn encodings(kinds: Kinds) -> impl DoubleEndedIterator<Item = (Kinds, Rewrite, fn(&str) -> bool)> {
    DAMAGE.iter().enumerate().filter_map(move |(position, damage)| match damage.undo {
        Undo::Encoding { decode, is_absent } if kinds & 1 << position != 0 => {
            Some((1 << position, decode, is_absent))
        }
        _ => None,
    })
}

/// The text with `kinds` undone, and those of them that changed it.
fn decode(text: &str, kinds: Kinds) -> Option<(String, Kinds)> {
    encodings(kinds).fold(None, |done: Option<(String, Kinds)>, (kind, decode, _)| {
        let (text, used) = done.as_ref().map_or((text, 0), |(text, used)| (text, *used));
        decode(text).map(|text| (text, used | kind)).or(done)
    })
}

fn best_fit(text: &str) -> Fit {
    // An error without a DAG is known by the stack dump that follows it.
    let fit = |line: &str| if line.starts_with("Stack dump:") { Fit::Whole } else { fit(line) };
    text.split('\n').map(fit).max().unwrap_or(Fit::Prose)
}

/// The fewest of `kinds` that make most of a line parse, if they make more of it parse than `now`.
fn proved_by(line: &str, kinds: Kinds, now: Fit) -> Option<Kinds> {
    let (text, mut kinds) = decode(line, kinds)?;
    let mut best = best_fit(&text);
    for (kind, ..) in encodings(kinds).rev() {
        let without = decode(line, kinds & !kind).map_or(now, |(text, _)| best_fit(&text));
        if without >= best {
            (kinds, best) = (kinds & !kind, without);
        }
    }
    (best > now).then_some(kinds)
}

/// Whether a line has a character that some encoding makes.
fn may_be_encoded(line: &str) -> bool {
    let bytes = line.as_bytes();
    let is_sign = |at: usize| match bytes[at] {
        b'\\' | b'&' => true,
        b'=' | b'[' | b'#' => bytes.get(at + 1).is_none_or(u8::is_ascii_hexdigit),
        b'%' => bytes[at..].starts_with(b"%0A"),
        byte => !byte.is_ascii() || byte.is_ascii_control() && byte != b'\t',
    };
    // Most lines are ruled out with no branch on their bytes, which compiles to vector instructions.
    let may_be_sign = |byte: u8, next: u8| {
        let starts_escape = (byte == b'=') | (byte == b'[') | (byte == b'#');
        let is_unprintable = !(b' '..=b'~').contains(&byte);
        is_unprintable
            | (byte == b'\\')
            | (byte == b'&')
            | starts_escape
            | (byte == b'%') & (next == b'0')
    };
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    let has_sign = pairs.fold(false, |found, (byte, next)| found | may_be_sign(*byte, *next));
    let first = if has_sign { 0 } else { bytes.len().saturating_sub(1) };
    (first..bytes.len()).any(is_sign)
}

#[derive(Clone, Default)]
struct Pending {
    line: Line,
    /// What need not be tried on it any more.
    undone: Kinds,
}

pub(in crate::read) struct Lines<R> {
    text: TextLines<R>,
    ahead: VecDeque<Pending>,
    /// The encodings that a line has proved, and none since has disproved.
    proved: Kinds,
}

impl<R: Read> Lines<R> {
    pub(in crate::read) fn new(input: R) -> Self {
        Self { text: TextLines::new(input), ahead: VecDeque::new(), proved: 0 }
    }

    /// The text that comes next, unless lines have been taken from it already.
    #[inline]
    pub(in crate::read) fn unread_text(&mut self) -> Option<&mut TextLines<R>> {
        self.ahead.is_empty().then_some(&mut self.text)
    }

    /// Whether the lines that come next are encoded, as far as is known.
    pub(in crate::read) fn are_encoded(&self) -> bool {
        self.proved != 0
    }

    pub(in crate::read) fn has_bad_bytes(&self) -> bool {
        self.text.has_bad_bytes()
    }

    /// Overwrites `line` with the next one. Returns false at the end.
    #[inline]
    pub(in crate::read) fn read(&mut self, line: &mut Line) -> Result<bool, ReadError> {
        if self.ahead.is_empty() {
            if !self.text.read(line)? {
                return Ok(false);
            }
            if self.proved == 0 && line.text.is_empty() {
                return Ok(true);
            }
            if self.proved == 0 && !may_be_encoded(&line.text) {
                return self.join_break(line).map(|()| true);
            }
            self.put_back(std::mem::take(line));
        }
        self.undo_proved(0)?;
        let new = if may_be_encoded(&self.ahead[0].line.text) { self.prove()? } else { 0 };
        if new != 0 {
            self.proved |= new;
            self.undo(0, new)?;
        }
        *line = self.ahead.pop_front().unwrap_or_default().line;
        self.join_break(line).map(|()| true)
    }

    /// The line that comes after `skipped` others, with only the proved encodings undone. It may be
    /// a part of some raw text, and so proves nothing itself.
    pub(in crate::read) fn peek(&mut self, skipped: usize) -> Result<Option<&Line>, ReadError> {
        if !self.fill(skipped)? {
            return Ok(None);
        }
        self.undo_proved(skipped)?;
        Ok(Some(&self.ahead[skipped].line))
    }

    pub(in crate::read) fn put_back(&mut self, line: Line) {
        self.ahead.push_front(Pending { line, undone: 0 });
    }

    /// Drops lines that were peeked at.
    pub(in crate::read) fn advance(&mut self, lines: usize) {
        self.ahead.drain(..lines);
    }

    /// Returns whether there is a line at `position`.
    fn fill(&mut self, position: usize) -> Result<bool, ReadError> {
        while self.ahead.len() <= position {
            let mut next = Pending::default();
            if !self.text.read(&mut next.line)? {
                return Ok(false);
            }
            self.ahead.push_back(next);
        }
        Ok(true)
    }

    fn undo_proved(&mut self, position: usize) -> Result<(), ReadError> {
        for (kind, _, is_absent) in encodings(self.proved & !self.ahead[position].undone) {
            if is_absent(&self.ahead[position].line.text) {
                self.proved &= !kind;
            } else {
                self.undo(position, kind)?;
            }
        }
        Ok(())
    }

    /// Undoes `kinds` in the line at `position`, which can join it with others or split it.
    fn undo(&mut self, position: usize, kinds: Kinds) -> Result<(), ReadError> {
        if kinds & QUOTED_PRINTABLE != 0 {
            let (text, more) = self.with_soft_lines(position, usize::MAX)?;
            self.ahead.drain(position + 1..=position + more);
            self.ahead[position].line.text = text;
        }
        self.ahead[position].undone |= kinds;
        let Pending { line, undone } = &self.ahead[position];
        let Some((text, _)) = decode(&line.text, kinds) else { return Ok(()) };
        let (number, is_cut, undone) = (line.number, line.is_cut, *undone);
        // An editor counts the lines that carriage returns end, and not those of a string.
        let step = u64::from(line.text.trim_end().contains('\r') && !text.contains('\r'));
        let mut later = self.ahead.split_off(position + 1);
        self.ahead.pop_back();
        for (count, piece) in (0..).zip(text.split('\n')) {
            let line = Line {
                text: piece.into(),
                number: number + count * step,
                is_cut,
                was_wrapped: false,
            };
            self.ahead.push_back(Pending { line, undone });
        }
        let added = step * (self.ahead.len() - position - 1) as u64;
        later.iter_mut().for_each(|pending| pending.line.number += added);
        self.text.pass(0, added);
        self.ahead.append(&mut later);
        Ok(())
    }

    /// The line at `position` with up to `most` of those that soft breaks parted from it, and how
    /// many that was.
    fn with_soft_lines(
        &mut self,
        position: usize,
        most: usize,
    ) -> Result<(String, usize), ReadError> {
        let (mut lines, mut count) = (SoftLines::new(&self.ahead[position].line.text), 0);
        while count < most
            && before_soft_break(&self.ahead[position + count].line.text).is_some()
            && self.fill(position + count + 1)?
        {
            count += 1;
            lines.push(&self.ahead[position + count].line.text);
            if lines.text.len() > MAX_LINE_BYTES {
                return Err(ReadError::LineTooLong(self.ahead[position].line.number));
            }
        }
        if let Some(text) = lines.text.strip_suffix('\r').filter(|_| count > 0) {
            lines.text.truncate(text.len());
        }
        Ok((lines.text, count))
    }

    /// The encodings that the line at `position` proves, among `kinds`.
    fn proof_at(&mut self, position: usize, kinds: Kinds) -> Result<Option<Kinds>, ReadError> {
        let line = &self.ahead[position].line.text;
        let now = fit(line);
        if now == Fit::Whole {
            return Ok(None);
        }
        let alone = proved_by(line, kinds, now);
        if alone.is_some() || kinds & QUOTED_PRINTABLE == 0 || before_soft_break(line).is_none() {
            return Ok(alone);
        }
        // A word wrap can leave `=` last too, so only an escape or a whole line proves a soft break.
        let (joined, more) = self.with_soft_lines(position, TRIAL_BREAKS)?;
        let now = now.max(fit(&self.ahead[position + more].line.text));
        let is_whole = (fit(&joined) == Fit::Whole && now < Fit::Whole && !joined.contains(" = "))
            .then_some(0);
        let escapes = proved_by(&joined, kinds, now).filter(|it| it & QUOTED_PRINTABLE != 0);
        Ok(escapes.or(is_whole).map(|kinds| kinds | QUOTED_PRINTABLE))
    }

    /// The encodings that the first line shows, and that it or the lines below it prove.
    fn prove(&mut self) -> Result<Kinds, ReadError> {
        let untried = !self.ahead[0].undone;
        if let Some(kinds) = self.proof_at(0, untried)? {
            return Ok(kinds);
        }
        let line = &self.ahead[0].line.text;
        let soft_break = before_soft_break(line).map_or(0, |_| QUOTED_PRINTABLE & untried);
        let mut suspects = decode(line, untried).map_or(0, |(_, kinds)| kinds) | soft_break;
        if suspects == 0 || fit(line) == Fit::Prose {
            return Ok(0);
        }
        let mut proved = 0;
        for position in 0..PROOF_LINES {
            if !self.fill(position)? {
                break;
            }
            let line = &self.ahead[position].line.text;
            for (kind, _, is_absent) in encodings(suspects) {
                suspects &= if is_absent(line) { !kind } else { !0 };
            }
            let opens_raw_text = |(at, _)| RawText::open_in(&line[at..]).is_some();
            if suspects == 0 || find_node(line).is_some_and(opens_raw_text) {
                break;
            }
            if let Some(kinds) = self.proof_at(position, untried)?.filter(|_| position > 0) {
                proved |= kinds & suspects;
                // A header can prove line ends, and leave the soft break for a node to prove.
                if soft_break & suspects & !proved == 0 {
                    break;
                }
            }
        }
        Ok(proved)
    }

    #[inline]
    fn join_break(&mut self, line: &mut Line) -> Result<(), ReadError> {
        for damage in &DAMAGE {
            let Undo::Break(join) = damage.undo else { continue };
            let mut failure = None;
            let joined = join(&line.text, &mut |skipped| match self.peek(skipped) {
                Ok(next) => next.map(|next| next.text.clone()),
                Err(error) => failure.replace(error).and(None),
            });
            failure.map_or(Ok(()), Err)?;
            if let Some((text, more)) = joined {
                (line.text, line.was_wrapped) = (text, true);
                self.advance(more);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_printable_is_where_the_stream_expects_it() {
        assert_eq!(decode("=3D", QUOTED_PRINTABLE), Some(("=".into(), QUOTED_PRINTABLE)));
    }
}
