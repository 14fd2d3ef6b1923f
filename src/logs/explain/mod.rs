//! From a code generator's failure to what is known of it, what is guessed, and what to try.

mod causes;
mod context;
mod description;
mod details;
mod elsewhere;
mod explainer;
mod facts;
mod features;
mod finding;
mod front_end;
mod nodes;
mod targets;

pub use description::Description;
pub use explainer::Explainer;
pub use finding::{Cause, Finding, FindingKind};
pub use front_end::FrontEnd;

use std::io::BufRead;

use crate::dag::{Node, NodeId};
use crate::read::{Dump, FailureKind, ReadError, Reader};
use context::{Context, Line};

/// One failure of a code generator, explained.
///
/// ```
/// use selection_dag::{Cause, Explanation, Reader};
///
/// let error = "LLVM ERROR: Cannot select: intrinsic %llvm.x86.aesni.aesenc\n";
/// let found = Explanation::all(&mut Reader::new(error.as_bytes()))?;
/// let causes: Vec<Cause> = found[0].findings().iter().filter_map(|finding| finding.cause()).collect();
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
    /// The last dump of the block that LLVM was working on, if `dump` is made of lines after that.
    pub(crate) unfinished_block: Option<Dump>,
    node: Option<NodeId>,
    findings: Vec<Finding>,
}

impl Explanation {
    /// Reads to the end, and explains each failure in the order of the input.
    ///
    /// # Errors
    /// If the reader cannot go on.
    pub fn all<R: BufRead>(reader: &mut Reader<R>) -> Result<Vec<Self>, ReadError> {
        Explainer::new(reader).read_to_end()
    }

    fn new(kind: FailureKind, (line, message): &Line, context: Context) -> Self {
        let message = message.trim().into();
        let (dump, unfinished_block, node, findings) = Default::default();
        Self { kind, line: *line, message, context, dump, unfinished_block, node, findings }
    }

    /// The intrinsic that the error or the node names.
    fn intrinsic(&self) -> Option<&str> {
        let in_message = context::word_after(&self.message, "intrinsic %");
        let in_diagnostic =
            || self.message.split([' ', '\'']).find(|word| word.starts_with("llvm."));
        let in_message = in_message
            .or_else(|| in_diagnostic().filter(|_| self.kind == FailureKind::Unsupported));
        in_message.or_else(|| self.opcode().filter(|name| name.starts_with("llvm.")))
    }

    /// The node's opcode, which is all that some reports keep of it: `Cannot select: X86ISD::BT`.
    fn opcode(&self) -> Option<&str> {
        let in_message = || self.message.split(' ').find(|word| word.contains("ISD::"));
        let is_selection = self.kind == FailureKind::CannotSelect;
        self.node().map(|node| node.name()).or_else(|| in_message().filter(|_| is_selection))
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
        let dump = self.unfinished_block.as_ref().or(self.dump.as_ref());
        self.context.function.as_deref().or_else(|| dump?.function())
    }

    /// The pass that was running.
    pub fn pass(&self) -> Option<&str> {
        self.context.pass.as_deref()
    }

    /// The target, as LLVM names it: `X86`, `RISC-V`.
    pub fn target(&self) -> Option<&'static str> {
        let of_operands = || {
            let dag = self.dump.as_ref()?.dag();
            dag.nodes().find_map(|node| targets::of_opcode(node.name()))
        };
        let running = self.context.target.or_else(|| targets::of_opcode(self.opcode()?));
        let of_intrinsic = self.intrinsic().and_then(targets::of_intrinsic);
        // The command that builds a GPU's code can name only the host.
        let of_gpu = of_intrinsic.filter(|target| target.is_gpu());
        let target = running.or_else(of_operands).or(of_gpu).or(self.context.requested_target);
        target.or(of_intrinsic).map(|target| target.name)
    }

    /// The compiler's command line.
    pub fn command(&self) -> Option<&str> {
        self.context.command.as_ref().map(|(_, command)| command.as_str())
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
