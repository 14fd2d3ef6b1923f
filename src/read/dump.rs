//! One DAG of a log, with what the log says about it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::scan::Found;
use super::section::Section;
use super::syntax::Roots;
use super::{Diagnostic, Event, build};
use crate::dag::Dag;
use crate::ir::{Phase, Title};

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
    line: u64,
    pub(super) index: usize,
    pub(super) continues_block: bool,
    pub(crate) is_unchanged: bool,
    pub(super) section: Arc<Section>,
    /// What the log said between the DAG before and this one.
    pub(crate) events: Vec<Event>,
    /// The graph, if the text is sound. A third of a log's dumps repeat the one before to the letter,
    /// and share this with it.
    pub(super) sound: SharedGraph,
    /// Otherwise the graph and the diagnostics, which have line numbers and so are its own.
    faulty: OnceLock<Box<(Dag, Vec<Diagnostic>)>>,
}

/// Holds `None` once the text is known to have diagnostics.
#[derive(Default)]
pub(super) struct SharedGraph(Arc<OnceLock<Option<Dag>>>);

impl SharedGraph {
    pub(super) fn share(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Clone for SharedGraph {
    /// A clone of a dump that is not yet parsed will own its graph, whichever thread it goes to.
    fn clone(&self) -> Self {
        if self.0.get().is_some() { self.share() } else { Self::default() }
    }
}

impl Dump {
    pub(super) fn new((found, events): Found) -> Self {
        Self {
            title: found.title,
            function: found.function,
            function_line: found.function_line,
            line: found.line,
            index: 0,
            continues_block: false,
            is_unchanged: false,
            section: found.section.into(),
            events,
            sound: SharedGraph::default(),
            faulty: OnceLock::new(),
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

    /// The phase that had just run.
    pub fn phase(&self) -> Option<&Phase> {
        self.title().map(Title::phase)
    }

    /// Whether it shows the block of the DAG before it at a later time, so that they share ids.
    pub fn continues_block(&self) -> bool {
        self.continues_block
    }

    /// Whether it continues a block and has the same lines as the DAG before, in any order.
    pub fn is_unchanged(&self) -> bool {
        self.is_unchanged
    }

    /// The number of nodes in its header, or else the number that it shows.
    pub fn node_count(&self) -> u64 {
        let shown = || self.dag().nodes().filter(|node| node.is_shown()).count() as u64;
        self.section.header.map_or_else(shown, |(_, count)| count)
    }

    /// The graph. A node whose line is missing or unreadable is [not shown](crate::Node::is_shown).
    pub fn dag(&self) -> &Dag {
        self.parsed().0
    }

    /// The graph, to change or to keep.
    pub fn into_dag(self) -> Dag {
        let sound = Arc::into_inner(self.sound.0).and_then(OnceLock::into_inner).flatten();
        let parsed = sound.or_else(|| Some(self.faulty.into_inner()?.0));
        parsed.unwrap_or_else(|| build(&self.section).0)
    }

    /// What is wrong with its text.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.parsed().1
    }

    fn parsed(&self) -> (&Dag, &[Diagnostic]) {
        let sound = self.sound.0.get_or_init(|| match build(&self.section) {
            (dag, diagnostics) if diagnostics.is_empty() => Some(dag),
            faulty => self.faulty.set(faulty.into()).ok().and(None),
        });
        if let Some(dag) = sound {
            return (dag, &[]);
        }
        let faulty = self.faulty.get_or_init(|| build(&self.section).into());
        (&faulty.0, &faulty.1)
    }

    /// For a dump that was put together from other lines.
    pub(crate) fn at_line(self, line: u64) -> Self {
        Self { line, ..self }
    }

    /// A DAG whose root is the node that one of its events shows.
    pub(crate) fn dag_of(&self, event: &Event) -> Dag {
        let mut section = Section::default();
        section.roots =
            Some(Roots { is_mirror: self.section.is_mirror(), values: vec![(event.label, 0)] });
        section.push(&event.text, event.line, 0, true);
        build(&section).0
    }

    /// The line that defines each id.
    pub(crate) fn line_numbers(&self) -> impl Iterator<Item = (crate::ir::Label, u64)> {
        let id = |row| super::syntax::starts_node(self.section.text(row));
        self.section.nodes().filter_map(move |row| Some((id(row)?, row.number)))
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
