//! One statement about a failure, and how far it can be trusted.

use std::fmt;

/// One statement about a failure. It displays as its text, after its line if it has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    kind: FindingKind,
    cause: Option<Cause>,
    text: String,
    line: Option<u64>,
    suggests_rerun: bool,
}

/// How far a [`Finding`] can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A line of the input shows it, or it is what that line always means.
    Fact,
    /// It follows from a line of the input, but no rerun has checked it.
    Guess,
    /// Something to try. It has not been checked.
    Advice,
}

/// What a [guess](FindingKind::Guess) blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The code needs a feature, which may be off or which the CPU may lack.
    MissingFeature,
    /// The target has no such type, or no such operation on it.
    Type,
    /// The intrinsic is another target's.
    OtherTarget,
    /// An immediate is out of range.
    Immediate,
    /// The access or the address is in an address space that does not allow it.
    AddressSpace,
    /// The target does not have this kind of operation.
    Unsupported,
    /// The back end lacks a pattern, or is otherwise at fault.
    BackEnd,
    /// The evidence fits no one cause.
    Unknown,
}

impl Finding {
    fn new(kind: FindingKind, cause: Option<Cause>, text: &str) -> Self {
        Self { kind, cause, text: text.into(), line: None, suggests_rerun: false }
    }

    /// What a kind of error or of node always means.
    pub(super) fn meaning(text: &str) -> Self {
        Self::new(FindingKind::Fact, None, text)
    }

    pub(super) fn fact(line: u64, text: &str) -> Self {
        Self { line: Some(line), ..Self::meaning(text) }
    }

    /// `line` has the evidence.
    pub(super) fn guess(cause: Cause, line: u64, text: &str) -> Self {
        Self { line: Some(line), ..Self::new(FindingKind::Guess, Some(cause), text) }
    }

    pub(super) fn no_cause() -> Self {
        Self::new(
            FindingKind::Guess,
            Some(Cause::Unknown),
            "Nothing in the text points to a cause.",
        )
    }

    pub(super) fn advice(text: &str) -> Self {
        Self::new(FindingKind::Advice, None, text)
    }

    pub(super) fn rerun(text: &str) -> Self {
        Self { suggests_rerun: true, ..Self::advice(text) }
    }

    /// Whether it is a fact, a guess or advice.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// What a guess blames.
    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }

    /// The line of the input that it rests on, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// Whether it only advises to rerun the compiler, which is of no use to a caller that has.
    #[doc(hidden)]
    pub fn suggests_rerun(&self) -> bool {
        self.suggests_rerun
    }

    /// One or more sentences on one line, whose wording can change. Any further lines quote the
    /// input.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "Line {line}: "))?;
        f.write_str(&self.text)
    }
}
