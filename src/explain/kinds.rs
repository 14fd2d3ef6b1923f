//! The kinds of failure: how each is recognised, what it means, and where its node is.

use std::io::BufRead;

use super::context::Context;
use super::{Cause, Explanation, Finding, causes, nodes};
use crate::read::{Dump, FailureKind, Reader};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodePlace {
    /// In the tree of the error.
    Tree,
    /// On the line before it, in a build with assertions.
    Before,
    /// On the line after it.
    After,
    Nowhere,
}

pub(super) struct Kind {
    pub(super) kind: FailureKind,
    /// A line reports it if it has one of these.
    signs: &'static [&'static str],
    pub(super) node: NodePlace,
    /// What it always means.
    pub(super) meaning: fn(&Explanation) -> String,
    /// Guesses and advice.
    pub(super) reason: fn(&Explanation) -> Vec<Finding>,
}

/// The first entry that a line fits decides.
static KINDS: [Kind; 11] = [
    Kind {
        kind: FailureKind::Intrinsic,
        signs: &["select: intrinsic ", "select: target intrinsic ", "select: unknown intrinsic"],
        node: NodePlace::Nowhere,
        meaning: |it| {
            format!(
                "No instruction that is enabled matches this call of {}.",
                it.intrinsic().unwrap_or("an intrinsic")
            )
        },
        reason: causes::of_intrinsic,
    },
    Kind {
        kind: FailureKind::CannotSelect,
        signs: &["Cannot select:", "Cannot yet select:"],
        node: NodePlace::Tree,
        meaning: |it| {
            format!(
                "LLVM could not select {}: no pattern that is enabled matches it on these types.",
                it.node().map_or("a node", |node| node.name())
            )
        },
        reason: causes::of_node,
    },
    Kind {
        kind: FailureKind::GlobalIsel,
        signs: &[
            "cannot select: ",
            "unable to legalize instruction",
            "unable to translate instruction",
            "unable to map instruction",
        ],
        node: NodePlace::Nowhere,
        meaning: |_| "This error is from GlobalISel, which builds no SelectionDAG.".into(),
        reason: |_| {
            vec![Finding::advice(
                "Select with SelectionDAG: -global-isel=0 (clang: -fno-global-isel), or fall back to it with -global-isel-abort=2.",
            )]
        },
    },
    Kind {
        kind: FailureKind::Legalizer,
        signs: &["Do not know how to ", "Don't know how to custom", "Don't know how to legalize"],
        node: NodePlace::Before,
        meaning: causes::legalizer_meaning,
        reason: causes::of_legalizer,
    },
    Kind {
        kind: FailureKind::InvalidNode,
        signs: &["invalid node: "],
        node: NodePlace::After,
        meaning: |_| {
            "The back end made a node that breaks the description of it in its own TableGen files."
                .into()
        },
        reason: |_| {
            causes::back_end_bug(
                "The code that created the node is at fault, or that description is.",
            )
        },
    },
    Kind {
        kind: FailureKind::Scheduling,
        signs: &["*** Scheduling failed! ***"],
        node: NodePlace::After,
        meaning: |_| {
            "The scheduler found no order for the selected nodes: those that it lists still wait for each other.".into()
        },
        reason: |_| {
            causes::back_end_bug(
                "Usually chains or glue form a cycle, or two users need the same flags register.",
            )
        },
    },
    Kind {
        kind: FailureKind::NoDebugOption,
        signs: &["nknown command line argument '-debug", "nknown command line argument '--debug"],
        node: NodePlace::Nowhere,
        meaning: |_| "This LLVM was built without assertions, so it has no -debug-only.".into(),
        reason: |_| {
            vec![Finding::advice(
                "`sdag log MODULE` gets a log without one. Or configure LLVM with -DLLVM_ENABLE_ASSERTIONS=ON.",
            )]
        },
    },
    Kind {
        kind: FailureKind::Assertion,
        signs: &[": Assertion `", ": Assertion '", "Assertion failed: ", "UNREACHABLE executed"],
        node: NodePlace::Before,
        meaning: causes::assertion_meaning,
        reason: causes::of_message,
    },
    Kind {
        kind: FailureKind::Fatal,
        signs: &["LLVM ERROR: ", "error in backend: ", "LLVM error: "],
        node: NodePlace::Before,
        meaning: |_| "The code generator stopped with a fatal error.".into(),
        reason: causes::of_message,
    },
    Kind {
        kind: FailureKind::Unsupported,
        signs: &[": in function ", "error: unsupported ", "error: Unsupported "],
        node: NodePlace::Nowhere,
        meaning: |_| "The back end says that its target cannot do what the function asks.".into(),
        reason: causes::of_unsupported,
    },
    Kind {
        kind: FailureKind::Fatal,
        signs: &["Stack dump:"],
        node: NodePlace::Nowhere,
        meaning: |_| "The compiler crashed without a message.".into(),
        reason: causes::of_message,
    },
];

impl Kind {
    pub(super) fn of(line: &str) -> Option<&'static Self> {
        // A name in a node's line can say anything.
        let lead = &line[..crate::read::node_in(line).map_or(line.len(), |(at, _)| at)];
        let kind = KINDS.iter().find(|kind| kind.signs.iter().any(|sign| lead.contains(sign)))?;
        // A driver has options that are unsupported too, and a linker also names functions.
        let is_other = kind.kind == FailureKind::Unsupported
            && (!lead.contains("error")
                || lead.contains("unsupported option")
                || lead.contains("ld:"));
        (!is_other).then_some(kind)
    }
}

/// The position of each line that reports a failure. A stack dump belongs to the one before it.
pub(super) fn failures(lines: &[(u64, String)]) -> Vec<(usize, &'static Kind)> {
    let mut found: Vec<(usize, &Kind)> = Vec::new();
    for (at, (_, line)) in lines.iter().enumerate() {
        let Some(kind) = Kind::of(line) else { continue };
        let is_sequel = line.contains("Stack dump:") || line.contains("UNREACHABLE");
        // Each line of an excerpt is a few from the one before, so only a near one has no gap.
        const NEAR: u64 = 2000;
        let follows = found.last().is_some_and(|last| lines[at].0 - lines[last.0].0 < NEAR);
        if !(is_sequel && follows) {
            found.push((at, kind));
        }
    }
    found
}

/// A log that ends in rewrites that go round.
pub(super) fn hang<R: BufRead>(reader: &Reader<R>, last: Option<&Dump>) -> Option<Explanation> {
    let cycle = reader.rewrite_cycle().or_else(|| reader.last_turn())?;
    let (line, _) = cycle.events().next()?;
    let mut hang = Explanation::new(
        FailureKind::Loop,
        &(line, "The log ends in a cycle of rewrites.".into()),
        Context::default(),
    );
    hang.dump = last.cloned();
    let turn = cycle.to_string();
    hang.findings = vec![
        Finding::fact(match cycle.turns() {
            1 => format!(
                "These rewrites end in a node with the shape of the one they started from:\n{turn}"
            ),
            turns => format!("The same rewrites repeat {turns} times. One turn:\n{turn}"),
        }),
        Finding::guess(
            Cause::BackEnd,
            "The combiner is in a cycle and will never end. Usually two combines undo each other, or one undoes what legalization or custom lowering has just done.",
        ),
        Finding::advice(
            "Look for the combines that make these nodes. One of the two must leave alone what the other made.",
        ),
    ];
    Some(hang)
}

/// An excerpt that stops at a node, with no error.
pub(super) fn unfinished(last: &Dump, lines: &[(u64, String)]) -> Explanation {
    let fallback = (last.line(), last.dag().quote(last.dag().root_index()));
    let (line, at) = nodes::last_worked_on(lines).unwrap_or((&fallback, 0));
    let mut excerpt = Explanation::new(FailureKind::Unfinished, line, Context::new(&[], lines));
    excerpt.take_lines(&line.1[at..], lines);
    excerpt.findings = vec![
        Finding::fact("The text reports no error. It ends while LLVM works on this node."),
        Finding::advice("Paste the lines that follow too, down to the end of the stack dump."),
    ];
    excerpt
}
