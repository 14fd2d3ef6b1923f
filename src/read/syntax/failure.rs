//! The errors that end a log and show no DAG.

use super::landmark::locate;

/// An error in the input that comes with no DAG.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    kind: FailureKind,
    line: u64,
    message: Box<str>,
}

/// What a [`Failure`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FailureKind {
    /// `Cannot select: intrinsic %llvm.…`.
    Intrinsic,
    /// GlobalISel gave up on an instruction.
    GlobalIsel,
    /// A release build of LLVM did not know `-debug-only` or `-debug`.
    NoDebugOption,
    /// Any other fatal error.
    Fatal,
    /// `Cannot select`, with a node. Only an [`Explanation`](crate::Explanation) has this kind and
    /// those after it.
    CannotSelect,
    /// The legalizer's `Do not know how to …`.
    Legalizer,
    /// `invalid node`: a target's node breaks its own description.
    InvalidNode,
    /// One of LLVM's assertions failed.
    Assertion,
    /// `Scheduling failed`.
    Scheduling,
    /// The back end reported something that its target does not support.
    Unsupported,
    /// The log ends in rewrites that go round.
    Loop,
    /// An excerpt ends at a node, and reports no error.
    Unfinished,
}

impl Failure {
    pub(in crate::read) fn find(text: &str, line: u64) -> Option<Self> {
        const PHRASES: [(&str, FailureKind); 11] = [
            ("select: intrinsic ", FailureKind::Intrinsic),
            ("select: target intrinsic ", FailureKind::Intrinsic),
            ("select: unknown intrinsic", FailureKind::Intrinsic),
            ("cannot select: ", FailureKind::GlobalIsel),
            ("unable to legalize instruction", FailureKind::GlobalIsel),
            ("unable to translate instruction", FailureKind::GlobalIsel),
            ("unable to map instruction", FailureKind::GlobalIsel),
            ("nknown command line argument '-debug", FailureKind::NoDebugOption),
            ("nknown command line argument '--debug", FailureKind::NoDebugOption),
            ("LLVM ERROR: ", FailureKind::Fatal),
            ("error in backend: ", FailureKind::Fatal),
        ];
        let (_, kind) = PHRASES.into_iter().find(|(phrase, _)| locate(text, phrase).is_some())?;
        Some(Self { kind, line, message: text.trim().into() })
    }

    /// What it is about.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// Its line, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The text of that line.
    pub fn message(&self) -> &str {
        &self.message
    }
}
