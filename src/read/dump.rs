//! One DAG of a log, with what the log says about it.

use std::fmt;
use std::sync::Arc;

use super::graph::{LazyGraph, parse};
use super::scan::{Context, Found};
use super::section::{RowKind, Section};
use super::syntax::Roots;
use super::{Diagnostic, Event};
use crate::dag::Dag;
use crate::ir::{Label, Phase, Title};

/// The form in which text showed a DAG.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DumpKind {
    /// A dump, or several lines that belong together.
    Dump,
    /// The tree of a `Cannot select` error. Its root is the node that failed.
    CannotSelect,
    /// One node's line.
    Node,
}

/// A DAG that a [`Reader`](crate::Reader) found.
///
/// Its lines are parsed when the graph or the diagnostics are first asked for, so passing over a
/// dump is cheap.
#[derive(Clone)]
pub struct Dump {
    pub(super) title: Option<Title>,
    function: Option<Box<str>>,
    /// The last `=== name` before it, which tells apart functions of the same name.
    pub(crate) function_line: Option<u64>,
    context: Context,
    line: u64,
    pub(super) index: usize,
    pub(super) continues_block: bool,
    pub(crate) is_unchanged: bool,
    pub(super) section: Arc<Section>,
    /// What the log said between the DAG before and this one.
    pub(crate) events: Vec<Event>,
    pub(super) graph: LazyGraph,
}

impl Dump {
    pub(super) fn new(Found { dag: found, events }: Found) -> Self {
        Self {
            title: found.title,
            function: found.function,
            function_line: found.function_line,
            context: found.context,
            line: found.line,
            index: 0,
            continues_block: false,
            is_unchanged: false,
            section: found.section.into(),
            events,
            graph: LazyGraph::default(),
        }
    }

    /// The form in which the text showed it.
    pub fn kind(&self) -> DumpKind {
        let is_single = || self.title.is_none() && self.section.nodes().nth(1).is_none();
        match self.section.header {
            None if self.section.is_crash => DumpKind::CannotSelect,
            None if is_single() => DumpKind::Node,
            _ => DumpKind::Dump,
        }
    }

    /// How many DAGs come before it in the input.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its first line, counted from 1: the title's, if it has one.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The line above it, which names its phase and block.
    pub fn title(&self) -> Option<&Title> {
        self.title.as_ref()
    }

    /// Its function, from the title or from a crash's `In function:`.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref().or_else(|| self.title()?.function())
    }

    /// The triple on the last `Target:` line before it, which `sdag log` writes.
    pub fn target(&self) -> Option<&str> {
        self.context.target.as_deref()
    }

    /// The words on its function's `Attributes:` line, such as `no-nans-fp-math`. They are empty if
    /// the function has none that matter, and `None` if the log does not say.
    pub fn attributes(&self) -> Option<&str> {
        self.context.attributes.as_deref()
    }

    /// The phase that had just run.
    pub fn phase(&self) -> Option<&Phase> {
        self.title().map(Title::phase)
    }

    /// Whether it shows the block of the DAG before it at a later time.
    pub fn continues_block(&self) -> bool {
        self.continues_block
    }

    /// Whether it continues a block with the same ids for the same nodes, as it does unless the log
    /// is [renumbered](crate::PhaseLog::renumbered).
    pub fn keeps_ids(&self) -> bool {
        self.continues_block && !self.title().is_some_and(|title| title.is_renumbered)
    }

    /// Whether it continues a block and has the same lines as the DAG before, in any order.
    pub fn is_unchanged(&self) -> bool {
        self.is_unchanged
    }

    /// The number of nodes in its header, or else the number that it shows.
    pub fn node_count(&self) -> u64 {
        let shown = || self.dag().nodes().filter(|node| node.is_shown()).count() as u64;
        self.section.header_count().unwrap_or_else(shown)
    }

    /// The graph. A node whose line is missing or unreadable is [not shown](crate::Node::is_shown).
    pub fn dag(&self) -> &Dag {
        let (dag, _) = self.graph.get(&self.section);
        dag
    }

    /// The graph, to change or to keep.
    pub fn into_dag(self) -> Dag {
        self.graph.into_dag(&self.section)
    }

    /// What is wrong with its text.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        let (_, diagnostics) = self.graph.get(&self.section);
        diagnostics
    }

    /// Whether the graph may not be the one that was dumped, since lines are unreadable, left out or
    /// cut short. Such a dump is no evidence against a compiler.
    pub fn is_damaged(&self) -> bool {
        // A dump with more nodes than its header counts was edited, and has lost nothing.
        let header =
            self.section.header.filter(|header| header.count < self.dag().node_count() as u64);
        self.section.is_elided
            || self
                .diagnostics()
                .iter()
                .any(|found| header.is_none_or(|header| found.line() != header.line))
    }

    /// False if it has something that only an embedder writes.
    pub(crate) fn may_be_llvms(&self) -> bool {
        self.section.conventions().has_llvm_names
            && self.title().is_none_or(Title::may_be_llvms)
            && self.events.iter().all(|event| event.rule.is_none())
    }

    /// For a dump that was put together from other lines.
    pub(crate) fn at_line(self, line: u64) -> Self {
        Self { line, ..self }
    }

    /// A DAG whose root is the node that one of its events shows.
    pub(crate) fn dag_of(&self, event: &Event) -> Dag {
        let mut section = Section::default();
        section.roots =
            Some(Roots { conventions: self.section.conventions(), values: vec![(event.label, 0)] });
        section.push(&event.text, event.line, 0, RowKind::Node);
        parse(&section).dag
    }

    /// The size of its text.
    pub(crate) fn byte_count(&self) -> usize {
        self.section.byte_count()
    }

    /// The line that defines each id.
    pub(crate) fn line_numbers(&self) -> impl Iterator<Item = (Label, u64)> {
        let id = |row| Label::scan_any(self.section.text(row).as_bytes());
        self.section.nodes().filter_map(move |row| Some((id(row)?.0, row.number)))
    }
}

impl fmt::Debug for Dump {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dump")
            .field("kind", &self.kind())
            .field("title", &self.title)
            .field("line", &self.line)
            .finish_non_exhaustive()
    }
}
