//! Noticing what a log of LLVM should show, and does not.

use crate::ir::Phase;

/// The dumps that LLVM writes for every block. It writes the others only if their phase had work.
const ALWAYS_DUMPED: [Phase; 6] = [
    Phase::INITIAL,
    Phase::OPTIMIZED_LOWERED,
    Phase::TYPE_LEGALIZED,
    Phase::LEGALIZED,
    Phase::OPTIMIZED_LEGALIZED,
    Phase::SELECTED,
];

/// Why a log has no dumps of some of LLVM's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OmissionKind {
    /// LLVM reported an error.
    Failure,
    /// The log ends within a function, or within a dump.
    Cut,
    /// A block lacks one of the dumps that LLVM always writes.
    MissingDump,
    /// GlobalISel selected the function. A log shows that if it has the channel `instruction-select`.
    GlobalIsel,
    /// FastISel selected the function, and so built DAGs only of what it could not handle.
    FastIsel,
}

/// Work of LLVM that a log has no dumps of, from [`Reader::omissions`](crate::Reader::omissions).
#[derive(Clone, Debug)]
pub struct Omission {
    kind: OmissionKind,
    line: u64,
    function: Option<Box<str>>,
}

impl Omission {
    /// Why the dumps are not there.
    pub fn kind(&self) -> OmissionKind {
        self.kind
    }

    /// The line that shows it.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The function that LLVM was working on, if the log says.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }
}

/// Only a function that starts with `=== name` is held to LLVM's order. Dumps without that line are
/// an excerpt, or another compiler's.
#[derive(Default)]
pub(in crate::read) struct Ledger {
    /// At most one of each kind for a function.
    pub(in crate::read) found: Vec<Omission>,
    /// The function that has started, and not yet ended.
    open: Option<Box<str>>,
    /// The position in `ALWAYS_DUMPED` of the next dump.
    due: usize,
}

impl Ledger {
    pub(super) fn note_function(&mut self, name: &str, line: u64) {
        self.close(line);
        // GlobalISel hands a function that it cannot select to the SelectionDAG.
        self.found
            .pop_if(|last| last.kind == OmissionKind::GlobalIsel && last.function() == Some(name));
        self.open = Some(name.into());
    }

    pub(super) fn note_dump(&mut self, phase: &Phase, line: u64) {
        let position = ALWAYS_DUMPED.iter().position(|known| known == phase);
        let (Some(position), Some(_)) = (position, &self.open) else { return };
        if position != self.due {
            self.push(OmissionKind::MissingDump, line);
        }
        self.due = (position + 1) % ALWAYS_DUMPED.len();
    }

    pub(super) fn note_prose(&mut self, text: &str, line: u64) {
        if text.contains("# End machine code for function ") {
            self.close(line);
        } else if text.ends_with("Enabling fast-isel") {
            self.push(OmissionKind::FastIsel, line);
        } else if let Some(name) = text.strip_prefix("Selecting function: ") {
            let (kind, function) = (OmissionKind::GlobalIsel, Some(name.into()));
            self.found.push(Omission { kind, line, function });
        }
    }

    /// The failure accounts for whatever else its function lacks.
    pub(super) fn note_failure(&mut self, line: u64) {
        // One failure takes several lines, such as a message and then `Stack dump:`.
        let is_known = self.found.last().is_some_and(|last| last.kind == OmissionKind::Failure);
        if self.open.is_some() || !is_known {
            self.push(OmissionKind::Failure, line);
        }
        (self.open, self.due) = (None, 0);
    }

    pub(super) fn note_end(&mut self, is_within_dump: bool, line: u64) {
        if self.open.is_some() || is_within_dump {
            self.push(OmissionKind::Cut, line);
        }
        self.open = None;
    }

    fn close(&mut self, line: u64) {
        if self.due > 0 {
            self.push(OmissionKind::MissingDump, line);
        }
        (self.open, self.due) = (None, 0);
    }

    fn push(&mut self, kind: OmissionKind, line: u64) {
        let mut own = self.found.iter().rev().take_while(|found| found.function == self.open);
        if !own.any(|found| found.kind == kind) {
            self.found.push(Omission { kind, line, function: self.open.clone() });
        }
    }
}
