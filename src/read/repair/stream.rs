//! The stream of repaired lines, which the scanner can look ahead in.

use std::collections::VecDeque;
use std::io::Read;

use super::fit::{Fit, fit};
use super::kinds::Kinds;
use super::mail::{SoftLines, before_soft_break};
use super::signs::{Sign, Signs};
use super::{DAMAGE, Undo};
use crate::read::error::ReadError;
use crate::read::limits::MAX_LINE_BYTES;
use crate::read::syntax::{RawText, find_node};
use crate::read::text::{Line, TextLines};

/// How far below a line that parses the proof of an encoding is looked for: past a title, a header
/// and the first nodes.
const PROOF_LINES: usize = 20;

/// How many soft breaks are joined on trial. So many lines hold a node's head, however indented.
const TRIAL_BREAKS: usize = 8;

/// The text with `kinds` undone, and those of them that changed it.
fn decode(text: &str, kinds: Kinds) -> Option<(String, Kinds)> {
    kinds.encodings().fold(None, |done: Option<(String, Kinds)>, (kind, encoding)| {
        let (text, used) = done.as_ref().map_or((text, Kinds::NONE), |(text, used)| (text, *used));
        (encoding.decode)(text).map(|text| (text, used | kind)).or(done)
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
    for (kind, _) in kinds.encodings().rev() {
        let without = decode(line, kinds - kind).map_or(now, |(text, _)| best_fit(&text));
        if without >= best {
            (kinds, best) = (kinds - kind, without);
        }
    }
    (best > now).then_some(kinds)
}

#[derive(Clone, Default)]
struct Pending {
    line: Line,
    /// The encodings that have been undone in it.
    undone: Kinds,
}

pub(in crate::read) struct Lines<R> {
    text: TextLines<R>,
    ahead: VecDeque<Pending>,
    /// The encodings that a line has proved, and none since has disproved.
    proved: Kinds,
    /// The encodings that break long lines, which are joined before they are decoded.
    soft_breaking: Kinds,
    signs: Signs,
}

impl<R: Read> Lines<R> {
    pub(in crate::read) fn new(input: R) -> Self {
        let signs = Kinds::ALL.encodings().flat_map(|(_, encoding)| encoding.signs).copied();
        Self {
            text: TextLines::new(input),
            ahead: VecDeque::new(),
            proved: Kinds::NONE,
            soft_breaking: Kinds::with_sign(Sign::SoftBreak),
            signs: Signs::new(signs),
        }
    }

    /// The text that comes next, unless lines have been taken from it already.
    pub(in crate::read) fn unread_text(&mut self) -> Option<&mut TextLines<R>> {
        self.ahead.is_empty().then_some(&mut self.text)
    }

    /// The same, with the signs to look for in it, unless it is known to be encoded.
    pub(in crate::read) fn unread_plain_text(&mut self) -> Option<(&mut TextLines<R>, &Signs)> {
        (self.ahead.is_empty() && self.proved.is_empty()).then_some((&mut self.text, &self.signs))
    }

    pub(in crate::read) fn signs(&self) -> &Signs {
        &self.signs
    }

    pub(in crate::read) fn has_bad_bytes(&self) -> bool {
        self.text.has_bad_bytes()
    }

    /// Overwrites `line` with the next one. Returns false at the end.
    pub(in crate::read) fn read(&mut self, line: &mut Line) -> Result<bool, ReadError> {
        if self.ahead.is_empty() {
            if !self.text.read(line)? {
                return Ok(false);
            }
            if self.proved.is_empty() && line.text.is_empty() {
                return Ok(true);
            }
            if self.proved.is_empty() && !self.signs.are_in(&line.text) {
                return self.join_break(line).map(|()| true);
            }
            self.put_back(std::mem::take(line));
        }
        self.undo_proved(0)?;
        let new =
            if self.signs.are_in(&self.ahead[0].line.text) { self.prove()? } else { Kinds::NONE };
        if !new.is_empty() {
            self.proved = self.proved | new;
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
        self.ahead.push_front(Pending { line, undone: Kinds::NONE });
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
        for (kind, encoding) in (self.proved - self.ahead[position].undone).encodings() {
            if (encoding.is_absent)(&self.ahead[position].line.text) {
                self.proved = self.proved - kind;
            } else {
                self.undo(position, kind)?;
            }
        }
        Ok(())
    }

    /// Undoes `kinds` in the line at `position`, which can join it with others or split it.
    fn undo(&mut self, position: usize, kinds: Kinds) -> Result<(), ReadError> {
        if kinds.overlaps(self.soft_breaking) {
            let (text, more) = self.with_soft_lines(position, None)?;
            self.ahead.drain(position + 1..=position + more);
            self.ahead[position].line.text = text;
        }
        self.ahead[position].undone = self.ahead[position].undone | kinds;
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
        most: Option<usize>,
    ) -> Result<(String, usize), ReadError> {
        let (mut lines, mut count) = (SoftLines::new(&self.ahead[position].line.text), 0);
        while most.is_none_or(|most| count < most)
            && before_soft_break(&self.ahead[position + count].line.text).is_some()
            && self.fill(position + count + 1)?
        {
            count += 1;
            lines.push(&self.ahead[position + count].line.text);
            if lines.text.len() > MAX_LINE_BYTES {
                return Err(ReadError::LineTooLong(self.ahead[position].line.number));
            }
        }
        if count > 0
            && let Some(text) = lines.text.strip_suffix('\r')
        {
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
        if alone.is_some()
            || !kinds.overlaps(self.soft_breaking)
            || before_soft_break(line).is_none()
        {
            return Ok(alone);
        }
        // A word wrap can leave `=` last too, so only an escape or a whole line proves a soft break.
        let (joined, more) = self.with_soft_lines(position, Some(TRIAL_BREAKS))?;
        let now = now.max(fit(&self.ahead[position + more].line.text));
        let is_whole = (fit(&joined) == Fit::Whole && now < Fit::Whole && !joined.contains(" = "))
            .then_some(Kinds::NONE);
        let escapes =
            proved_by(&joined, kinds, now).filter(|proved| proved.overlaps(self.soft_breaking));
        Ok(escapes.or(is_whole).map(|kinds| kinds | self.soft_breaking))
    }

    /// The encodings that the first line shows, and that it or the lines below it prove.
    fn prove(&mut self) -> Result<Kinds, ReadError> {
        let untried = Kinds::ALL - self.ahead[0].undone;
        if let Some(kinds) = self.proof_at(0, untried)? {
            return Ok(kinds);
        }
        let line = &self.ahead[0].line.text;
        let soft_break =
            before_soft_break(line).map_or(Kinds::NONE, |_| self.soft_breaking & untried);
        let mut suspects =
            decode(line, untried).map_or(Kinds::NONE, |(_, kinds)| kinds) | soft_break;
        if suspects.is_empty() || fit(line) == Fit::Prose {
            return Ok(Kinds::NONE);
        }
        let mut proved = Kinds::NONE;
        for position in 0..PROOF_LINES {
            if !self.fill(position)? {
                break;
            }
            let line = &self.ahead[position].line.text;
            for (kind, encoding) in suspects.encodings() {
                if (encoding.is_absent)(line) {
                    suspects = suspects - kind;
                }
            }
            let opens_raw_text = |(at, _)| RawText::open_in(&line[at..]).is_some();
            if suspects.is_empty() || find_node(line).is_some_and(opens_raw_text) {
                break;
            }
            if let Some(kinds) = self.proof_at(position, untried)?
                && position > 0
            {
                proved = proved | (kinds & suspects);
                // A header can prove line ends, and leave the soft break for a node to prove.
                if !soft_break.overlaps(suspects - proved) {
                    break;
                }
            }
        }
        Ok(proved)
    }

    fn join_break(&mut self, line: &mut Line) -> Result<(), ReadError> {
        for damage in DAMAGE {
            let Undo::Break(join) = damage.undo else { continue };
            let mut failure = None;
            let joined = join(&line.text, &mut |skipped| match self.peek(skipped) {
                Ok(next) => next.map(|next| next.text.clone()),
                Err(error) => failure.replace(error).and(None),
            });
            failure.map_or(Ok(()), Err)?;
            if let Some(joined) = joined {
                (line.text, line.was_wrapped) = (joined.text, true);
                self.advance(joined.further_lines);
            }
        }
        Ok(())
    }
}
