//! Keeping the lines around a failure, and the last lines of the input.

use std::collections::VecDeque;

/// How many lines are kept before one that is wanted, and after it. What a pass logs of one node is
/// shorter than the first, and a stack dump with its backtrace shorter than the second.
const BEFORE: usize = 60;
const AFTER: usize = 120;
/// Past this many lines, the earliest half is forgotten.
const MAX_LINES: usize = 200_000;

pub(in crate::read) struct Excerpts {
    is_wanted: fn(&str) -> bool,
    kept: Vec<(u64, String)>,
    recent: VecDeque<(u64, String)>,
    still_to_keep: usize,
}

impl Excerpts {
    pub(in crate::read) fn new(is_wanted: fn(&str) -> bool) -> Self {
        Self { is_wanted, kept: Vec::new(), recent: VecDeque::new(), still_to_keep: 0 }
    }

    pub(super) fn offer(&mut self, number: u64, line: String) {
        if (self.is_wanted)(&line) {
            self.kept.extend(self.recent.drain(..));
            self.still_to_keep = 1 + AFTER;
        }
        if self.still_to_keep > 0 {
            self.still_to_keep -= 1;
            self.kept.push((number, line));
        } else {
            self.recent.push_back((number, line));
            self.recent.drain(..self.recent.len().saturating_sub(BEFORE));
        }
        if self.kept.len() > MAX_LINES {
            self.kept.drain(..MAX_LINES / 2);
        }
    }

    /// The lines so far.
    pub(in crate::read) fn lines(&self) -> impl Iterator<Item = &(u64, String)> {
        self.kept.iter().chain(&self.recent)
    }

    /// Each line's number and text.
    pub(in crate::read) fn into_lines(mut self) -> Vec<(u64, String)> {
        self.kept.extend(self.recent);
        self.kept
    }
}
