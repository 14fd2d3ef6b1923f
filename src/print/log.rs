//! A log in LLVM's shape, for compilers that embed the crate.

use std::io::{self, Write};

use crate::dag::{Dag, NodeId};
use crate::ir::{Dialect, Ids, Phase, Title, quote};

/// Writes one block's history as `-debug-only=isel` does, so that `sdag list`, `diff`, `trace` and
/// `view` work on your compiler's log. It is the same in debug and release builds.
///
/// ```
/// use selection_dag::{Dag, Phase, PhaseLog};
///
/// let mut text = Vec::new();
/// PhaseLog::new(&mut text, "main", 0, "entry").phase(Phase::INITIAL, &Dag::new())?;
/// assert!(text.starts_with(b"Initial selection DAG: %bb.0 'main:entry'\nSelectionDAG has 1"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct PhaseLog<W> {
    out: W,
    title: Title,
}

impl<W: Write> PhaseLog<W> {
    /// A log for one block of `function`. Pass `&mut out` to log further blocks to the same place.
    ///
    /// To read back, the block's name must have no colon.
    pub fn new(out: W, function: &str, block_number: u32, block_name: &str) -> Self {
        let title = Title {
            phase: Phase::INITIAL,
            is_bare: false,
            block_number: Some(block_number),
            old_block_syntax: false,
            function: Some(function.into()),
            block_name: Some(block_name.into()),
        };
        Self { out, title }
    }

    /// Writes the DAG as it is after `phase`.
    ///
    /// # Errors
    /// If writing fails.
    pub fn phase(&mut self, phase: Phase, dag: &Dag) -> io::Result<()> {
        self.title.phase = phase;
        let dump = dag.display().dialect(Dialect::Llvm22).ids(Ids::Persistent);
        write!(self.out, "{}\n{dump}", self.title)
    }

    /// Records that `new` is about to replace `old`, which a trace would otherwise have to infer.
    ///
    /// # Errors
    /// If writing fails.
    pub fn replacing(
        &mut self,
        dag: &Dag,
        old: impl Into<NodeId>,
        new: impl Into<NodeId>,
    ) -> io::Result<()> {
        self.write_replacement(dag, [old.into(), new.into()], "")
    }

    /// As [`replacing`](Self::replacing), with the name of the rule, which a trace then shows.
    ///
    /// # Errors
    /// If writing fails.
    pub fn replacing_by(
        &mut self,
        rule: &str,
        dag: &Dag,
        old: impl Into<NodeId>,
        new: impl Into<NodeId>,
    ) -> io::Result<()> {
        self.write_replacement(
            dag,
            [old.into(), new.into()],
            &format!("by {} ", quote::quoted(rule)),
        )
    }

    fn write_replacement(&mut self, dag: &Dag, nodes: [NodeId; 2], rule: &str) -> io::Result<()> {
        let [old, new] =
            nodes.map(|node| dag.display_node(node).dialect(Dialect::Llvm22).ids(Ids::Persistent));
        writeln!(self.out, "Combining: {old}\n ... {rule}into: {new}")
    }
}
