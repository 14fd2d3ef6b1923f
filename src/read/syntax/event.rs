//! What a log says between its dumps: the rewrites, and the failure that ended it.

use super::landmark::locate;
use crate::ir::{Label, quote};

/// What a line says about the node that it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A pass has started on it.
    Visited,
    /// The type legalizer is rewriting it, and logs only the nodes that it creates for that.
    Retyped,
    Created,
    /// The node being combined becomes this one.
    Result,
    /// Each `Replacement` that follows takes the place of one of its results.
    Replaced,
    Replacement,
    /// Selection has made it a machine node.
    Selected,
    /// The line says nothing that a trace can use.
    Mentioned,
}

/// The first that a line's prefix ends with decides.
const PHRASES: [(&str, Role); 26] = [
    ("Combining:", Role::Visited),
    ("Legalizing:", Role::Visited),
    ("Legalizing node:", Role::Visited),
    ("Legalizing vector op:", Role::Visited),
    ("root node:", Role::Visited),
    ("Selecting:", Role::Visited),
    ("Analyzing operand:", Role::Mentioned),
    ("Legally typed node:", Role::Mentioned),
    ("With chain:", Role::Mentioned),
    ("Base_Reg", Role::Mentioned),
    ("IndexReg", Role::Mentioned),
    (" result:", Role::Retyped),
    (" operand:", Role::Retyped),
    ("new node:", Role::Created),
    ("new machine node:", Role::Created),
    ("Creating constant:", Role::Created),
    ("fp constant:", Role::Created),
    ("constant pool:", Role::Created),
    ("Created node:", Role::Selected),
    ("Morphed node:", Role::Selected),
    ("... into:", Role::Result),
    ("... replacing:", Role::Replaced),
    ("Replacing:", Role::Replaced),
    ("With:", Role::Replacement),
    (" with:", Role::Replacement),
    (" and:", Role::Replacement),
];

impl Role {
    /// Whether the line starts all that a pass says of one node.
    pub(crate) fn is_visit(self) -> bool {
        matches!(self, Self::Visited | Self::Retyped)
    }

    /// The role of the node that follows `prefix`, if those are words of LLVM's.
    pub(crate) fn after(prefix: &str) -> Option<Self> {
        let prefix = prefix.trim_end();
        if prefix.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with("Replacing.") {
            return Some(Self::Replaced);
        }
        if rule_in(prefix).is_some() {
            return Some(Self::Result);
        }
        let unnumbered = prefix.trim_end_matches(|c: char| c == ':' || c.is_ascii_digit());
        if unnumbered.ends_with(" result ") || unnumbered.ends_with(" operand ") {
            return Some(Self::Retyped);
        }
        // Stripping a log's indentation leaves these two with no space before them.
        let is_phrase = |phrase: &str| prefix.ends_with(phrase) || prefix == phrase.trim_start();
        PHRASES.iter().find(|(phrase, _)| is_phrase(phrase)).map(|(_, role)| *role)
    }
}

/// The name in ` ... by "name" into:`, which [`PhaseLog`](crate::PhaseLog) writes.
pub(in crate::read) fn rule_in(prefix: &str) -> Option<Box<str>> {
    let name = prefix.trim_end().strip_suffix(" into:")?.split_once("... by ")?.1;
    Some(quote::unquoted(name).into())
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    /// The rule that made the rewrite, if the log names it.
    pub(crate) rule: Option<Box<str>>,
    pub(crate) role: Role,
    pub(crate) label: Label,
    pub(crate) line: u64,
    /// The node's line.
    pub(crate) text: Box<str>,
}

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
        let kind = PHRASES.iter().find(|(phrase, _)| locate(text, phrase).is_some())?.1;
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
