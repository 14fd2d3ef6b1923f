//! From a code generator's failure to what is known of it, what is guessed, and what to try.

mod causes;
mod context;
mod explainer;
mod front_end;
mod kinds;
mod nodes;
mod targets;

pub use explainer::Explainer;
pub use front_end::FrontEnd;

use std::io::BufRead;

use crate::dag::{Node, NodeId};
use crate::read::{Dump, FailureKind, ReadError, Reader};
use context::Context;

/// One failure of a code generator, explained.
///
/// ```
/// use selection_dag::{Cause, Explanation, Reader};
///
/// let error = "LLVM ERROR: Cannot select: intrinsic %llvm.x86.aesni.aesenc\n";
/// let found = Explanation::all(&mut Reader::new(error.as_bytes()))?;
/// let causes: Vec<Cause> = found[0].findings().iter().filter_map(|it| it.cause()).collect();
/// assert_eq!(causes, [Cause::MissingFeature]);
/// # Ok::<(), selection_dag::ReadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Explanation {
    kind: FailureKind,
    line: u64,
    message: String,
    context: Context,
    dump: Option<Dump>,
    node: Option<NodeId>,
    findings: Vec<Finding>,
}

/// One statement about a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    kind: FindingKind,
    cause: Option<Cause>,
    text: String,
}

/// How far a [`Finding`] can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A line of the input shows it, or it is what that line always means.
    Fact,
    /// It fits the evidence, and may be wrong.
    Guess,
    /// Something to try. It has not been checked.
    Advice,
}

/// What a [guess](FindingKind::Guess) blames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A feature is off, or the CPU lacks it.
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
    fn fact(text: impl Into<String>) -> Self {
        Self { kind: FindingKind::Fact, cause: None, text: text.into() }
    }

    fn guess(cause: Cause, text: impl Into<String>) -> Self {
        Self { kind: FindingKind::Guess, cause: Some(cause), text: text.into() }
    }

    fn advice(text: impl Into<String>) -> Self {
        Self { kind: FindingKind::Advice, cause: None, text: text.into() }
    }

    /// Whether it is a fact, a guess or advice.
    pub fn kind(&self) -> FindingKind {
        self.kind
    }

    /// What a guess blames.
    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }

    /// One or more sentences. Their wording can change.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Explanation {
    /// Reads to the end, and explains each failure in the order of the input.
    ///
    /// # Errors
    /// If the reader cannot go on.
    pub fn all<R: BufRead>(reader: &mut Reader<R>) -> Result<Vec<Self>, ReadError> {
        Explainer::new(reader).read_to_end()
    }

    fn new(kind: FailureKind, (line, message): &(u64, String), context: Context) -> Self {
        let message = message.trim().into();
        Self { kind, line: *line, message, context, dump: None, node: None, findings: Vec::new() }
    }

    /// A tree that ends in `In function:`, and whose first words were not pasted.
    fn of_crash_without_words(before: Option<Dump>, crash: Dump) -> Self {
        let line = (crash.line(), "Cannot select".into());
        let mut failure = Self::new(FailureKind::CannotSelect, &line, Context::default());
        failure.take_crash(before, crash, &[]);
        failure.findings.extend(causes::of_node(&failure));
        failure
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The line of the input that reports it, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The text of that line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The function that was being compiled, as the compiler spelled it.
    pub fn function(&self) -> Option<&str> {
        self.context.function.as_deref().or_else(|| self.dump.as_ref()?.function())
    }

    /// The pass that was running.
    pub fn pass(&self) -> Option<&str> {
        self.context.pass.as_deref()
    }

    /// The target, as LLVM names it: `X86`, `RISC-V`.
    pub fn target(&self) -> Option<&'static str> {
        let of_node = || targets::of_opcode(self.node()?.name());
        self.context.target.or_else(of_node).map(|target| target.name)
    }

    /// The compiler's command line.
    pub fn command(&self) -> Option<&str> {
        self.context.command.as_deref()
    }

    /// The program that failed, if the input shows which.
    pub fn front_end(&self) -> Option<FrontEnd> {
        self.context.front_end
    }

    /// The DAG that shows the failure best: the last dump of its block, or else the lines around it.
    pub fn dump(&self) -> Option<&Dump> {
        self.dump.as_ref()
    }

    /// The node that failed, in [`dump`](Self::dump).
    pub fn node(&self) -> Option<Node<'_>> {
        self.dump.as_ref()?.dag().get(self.node?).ok().filter(|node| node.is_shown())
    }

    /// Facts, guesses and advice.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}
