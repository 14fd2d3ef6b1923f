//! What a log says of a node between its dumps.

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

/// The words that LLVM puts before a node. If a prefix ends with several, the first listed counts.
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
    let (_, name) = prefix.trim_end().strip_suffix(" into:")?.split_once("... by ")?;
    Some(quote::unquoted(name).into())
}

/// A line on which a pass shows a node.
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
