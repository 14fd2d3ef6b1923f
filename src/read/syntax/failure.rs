//! The lines by which LLVM reports a failure.

use super::landmark::{locate, node_in};

/// What a failure of LLVM is about.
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
    /// `Cannot select`, of a node.
    CannotSelect,
    /// A legalizer's `Do not know how to …`, or another of its messages.
    Legalizer,
    /// `invalid node`: a target's node breaks its own description.
    InvalidNode,
    /// One of LLVM's assertions failed.
    Assertion,
    /// `Scheduling failed`.
    Scheduling,
    /// The back end reported something that its target does not support.
    Unsupported,
    /// The log ends in rewrites that go round. Only an [`Explanation`](crate::Explanation) has this
    /// kind and the next three.
    Loop,
    /// An excerpt ends at a node, and reports no error.
    Unfinished,
    /// A debugger's backtrace is in the code generator, and no error comes with it.
    Backtrace,
    /// LLVM failed outside the code generator, as in the optimizer or in a front end.
    Elsewhere,
    /// An operation needs a library call, and the target has none for it.
    LibraryCall,
}

/// A line reports a failure of `kind` if it has one of `words`.
struct Sign {
    kind: FailureKind,
    words: &'static [&'static str],
    /// Where other programs use the same words, the line must also have one of these.
    proofs: &'static [&'static str],
}

const fn sign(kind: FailureKind, words: &'static [&str], proofs: &'static [&str]) -> Sign {
    Sign { kind, words, proofs }
}

/// The first that a line fits decides.
#[rustfmt::skip]
static SIGNS: [Sign; 18] = {
    use FailureKind::*;
    [
        sign(Intrinsic, &["select: intrinsic ", "select: target intrinsic ", "select: unknown intrinsic"], &[]),
        sign(CannotSelect, &["Cannot select:", "Cannot yet select:"], &["LLVM", "backend", " = ", "ISD::", ": 0x"]),
        sign(GlobalIsel, &["cannot select: "], &["LLVM", "backend", "G_", "(in function"]),
        sign(GlobalIsel, &["unable to legalize instruction", "unable to translate instruction", "unable to map instruction"], &[]),
        sign(Legalizer, &["Do not know how to "], &[" this operat"]),
        sign(LibraryCall, &[
            " libcall available", "nsupported library call", "unsupported libcall",
            "Undefined external symbol", "do not know how to soften ", "how to soften fpowi", "how to promote fpowi",
        ], &["rror", "RROR"]),
        sign(Legalizer, &["Don't know how to custom", "Don't know how to legalize"], &[]),
        sign(Legalizer, &[
            "Unable to widen ", "Unable to expand ", "Unable to promote ", "Don't know how to widen ",
            "Don't know how to extract ", "Cannot scalarize ", "Scalarization of scalable", "Cannot expand ",
            "for scalable vectors is undefined", "compressed memory with scalable", "from an illegal scalable",
        ], &["LLVM", "backend"]),
        sign(InvalidNode, &["invalid node: "], &["LLVM", "backend"]),
        sign(Scheduling, &["*** Scheduling failed! ***"], &[]),
        sign(NoDebugOption, &["nknown command line argument '-"], &["'-debug", "'--debug"]),
        sign(Assertion, &["UNREACHABLE executed"], &[]),
        sign(Assertion, &["Assertion `", "Assertion '", "Assertion failed: "], &[
            "llvm::", "llvm/lib/", "llvm\\lib\\", "include/llvm/", "include\\llvm", "lib/CodeGen/",
            "lib/Target/", "SelectionDAG", "DAGCombiner", "ISelLowering", "ISelDAGToDAG", "file Legalize",
        ]),
        // MSBuild puts a space before the colon.
        sign(Fatal, &["LLVM ERROR: ", "error in backend: ", "LLVM error: ", "LLVM error : ", "LLVM ERROR : "], &[]),
        // `a.c:3:7: in function f void (ptr): …`. In GNU ld's ``in function `f':``, no type follows.
        sign(Unsupported, &[": in function "], &["): "]),
        // Clang prints the back ends' diagnostics like its own, so only their words tell them apart.
        sign(Unsupported, &[
            "A call to built-in function '", "SSE register return", "SSE2 register return",
            "X87 register return", "Looks like the BPF stack limit", "aggregate returns are not supported",
            "only small returns supported", "only integer returns supported", "stack arguments are not supported",
            "intrinsic not supported on subtarget", "ran out of registers during", "assembly requires more registers",
            "couldn't allocate input reg", "couldn't allocate output reg", "unsupported signed division",
            "unsupported dynamic alloca", "unsupported dynamic stack", "unsupported call to ",
            "unsupported atomic ", "Unsupported atomic ", "defined with too many args",
        ], &["error"]),
        sign(Unsupported, &[" requires target feature"], &["error: llvm."]),
        sign(Fatal, &["Stack dump:"], &[]),
    ]
};

impl FailureKind {
    /// The kind of LLVM's failure that a line reports.
    pub(crate) fn of_line(line: &str) -> Option<Self> {
        // A name in a node's line can say anything, but for the ` = ` that it always has.
        let lead = node_in(line).map_or(line, |(at, _)| {
            &line[..line[at..].find(" = ").map_or(at, |equals| at + equals + " = ".len())]
        });
        let has_any = |words: &[&str]| words.iter().any(|word| locate(lead, word).is_some());
        // Most lines fit nothing, which the shorter list shows sooner.
        let fits = |Sign { words, proofs, .. }: &&Sign| match proofs.len() {
            0 => has_any(words),
            count if count < words.len() => has_any(proofs) && has_any(words),
            _ => has_any(words) && has_any(proofs),
        };
        let kind = SIGNS.iter().find(fits)?.kind;
        // A warning has the form of an error, and a linker quotes the name that it reports.
        let is_no_error = || has_any(&["warning: ", "remark: ", "note: ", "in function `"]);
        (kind != Self::Unsupported || !is_no_error()).then_some(kind)
    }
}
