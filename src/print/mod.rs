//! Writing DAGs as text.

mod buffer;
pub(crate) mod canonical;
#[cfg(feature = "std")]
mod debug;
mod dump;
mod line;
mod mirrored_ir;
#[cfg(feature = "std")]
pub(crate) mod phase_log;
mod recent;
mod tree;

#[cfg(feature = "std")]
pub use {debug::DumpOnPanic, phase_log::PhaseLog};

pub(crate) use buffer::Buffer;
pub(crate) use line::{LineWriter, flags};

use alloc::rc::Rc;
use alloc::string::{String, ToString};
use core::fmt::{self, Write};

use crate::dag::{Dag, Node, NodeId, NodeIndex, Value};
use crate::ir::{Dialect, Ids, Layout};

type Hook<'a> = dyn Fn(Node<'_>, &mut dyn Write) -> fmt::Result + 'a;

/// A DAG, a node or a value with printing options, for use with `{}`.
///
/// It never panics or loops, whatever state the graph is in, and needs no stack for a deep one.
///
/// ```
/// use selection_dag::{Dag, Dialect, Ids, Layout, Opcode, ValueType};
///
/// let mut dag = Dag::new();
/// let seven = dag.constant(7, ValueType::I32);
/// let square = dag.node(Opcode::MUL, ValueType::I32, [seven, seven]);
/// dag.set_root(square);
///
/// let text = dag.display().dialect(Dialect::Llvm22).layout(Layout::Once).ids(Ids::Persistent);
/// assert_eq!(text.to_string(), "t2: i32 = mul Constant:i32<7>, Constant:i32<7>\n");
/// ```
#[derive(Clone)]
#[must_use = "a printer does nothing until it is formatted"]
pub struct Printer<'a> {
    dag: &'a Dag,
    subject: Subject,
    dialect: Dialect,
    layout: Layout,
    ids: Ids,
    verbose: bool,
    depth: Option<usize>,
    max_indent: usize,
    line_budget: usize,
    color: bool,
    hook: Option<Rc<Hook<'a>>>,
}

#[derive(Clone, Copy, Debug)]
enum Subject {
    Graph { start: Option<NodeId> },
    Node(NodeId),
    Value(Value),
}

impl Dag {
    /// Prints the whole DAG, with options.
    ///
    /// The defaults are the classic dump, with `t<N>` ids if this library was compiled with debug
    /// assertions and addresses if it was not. A DAG that was read or mirrored keeps the ids it
    /// had, and [`set_ids`](Self::set_ids) overrides both. [`set_dialect`](Self::set_dialect)
    /// chooses another dialect.
    pub fn display(&self) -> Printer<'_> {
        let by_profile = if cfg!(debug_assertions) { Ids::Persistent } else { Ids::Address };
        Printer {
            dag: self,
            subject: Subject::Graph { start: None },
            dialect: self.dialect(),
            layout: Layout::default(),
            ids: self.own_ids().unwrap_or(by_profile),
            verbose: false,
            depth: None,
            max_indent: usize::MAX,
            line_budget: 1_000_000,
            color: false,
            hook: None,
        }
    }

    /// Prints one node's line, without a newline. A bad handle prints as what is wrong with it.
    pub fn display_node(&self, node: impl Into<NodeId>) -> Printer<'_> {
        Printer { subject: Subject::Node(node.into()), ..self.display() }
    }

    /// Prints a value as it appears among a node's operands: `t7:1`, `Constant:i32<1>`.
    pub fn display_value(&self, value: Value) -> Printer<'_> {
        Printer { subject: Subject::Value(value), ..self.display() }
    }

    /// The DAG as text for a snapshot test: the `llvm22` dump with [canonical ids](Ids::Canonical),
    /// which is the same in every build profile and for every order of creation, and differs for
    /// graphs that differ.
    pub fn snapshot(&self) -> String {
        self.display().dialect(Dialect::Llvm22).ids(Ids::Canonical).to_string()
    }

    /// How messages show a node: its whole line, with the ids that the user has seen.
    pub(crate) fn quote(&self, node: NodeIndex) -> String {
        self.display_node(self.handle(node))
            .dialect(Dialect::Llvm22)
            .ids(self.message_ids())
            .to_string()
    }

    /// As [`quote`](Self::quote), but a leaf that the text only showed inline stays inline.
    pub(crate) fn quote_as_seen(&self, node: NodeIndex) -> String {
        match self.view(node).is_anonymous() && self.view(node).form().is_none() {
            false => self.quote(node),
            true => {
                self.display_value(self.value(node.output(0))).dialect(Dialect::Llvm22).to_string()
            }
        }
    }
}

impl<'a> Printer<'a> {
    /// Takes the dialect, layout and verbosity from the text that the DAG was read from, if it was.
    pub fn as_read(self) -> Self {
        match self.dag.style() {
            Some(style) => self.dialect(style.dialect).layout(style.layout).verbose(style.verbose),
            None => self,
        }
    }

    /// Sets the dialect. A mirror with groups, inline nodes or ids of its own has only `llvm22`.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// Sets the layout.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Sets the style of ids.
    pub fn ids(self, ids: Ids) -> Self {
        Self { ids, ..self }
    }

    /// Adds what `-dag-dump-verbose` does: IR order, divergence on every node, and debug values.
    pub fn verbose(self, verbose: bool) -> Self {
        Self { verbose, ..self }
    }

    /// Starts the `once` and `tree` layouts at `node` instead of the root.
    pub fn start_at(mut self, node: impl Into<NodeId>) -> Self {
        if let Subject::Graph { start } = &mut self.subject {
            *start = Some(node.into());
        }
        self
    }

    /// Limits the `once` and `tree` layouts to this many levels, the first line being one. By
    /// default a tree has 10, and `once` has no limit.
    pub fn depth(self, levels: usize) -> Self {
        Self { depth: Some(levels), ..self }
    }

    /// Caps indentation at this many columns. Without a cap, as in LLVM, the text of a chain grows
    /// with the square of its length.
    pub fn max_indent(self, columns: usize) -> Self {
        Self { max_indent: columns, ..self }
    }

    /// Stops a tree, whose size is exponential in its depth, after this many lines, and says so in
    /// a last line. The default is 1,000,000.
    pub fn line_budget(self, lines: usize) -> Self {
        Self { line_budget: lines, ..self }
    }

    /// Colours ids and opcodes with ANSI escape codes.
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    /// Calls `hook` at the end of each node's line, to add to it. Further lines that it writes are
    /// indented like the node's.
    pub fn annotate(self, hook: impl Fn(Node<'_>, &mut dyn Write) -> fmt::Result + 'a) -> Self {
        Self { hook: Some(Rc::new(hook)), ..self }
    }

    /// Every node after its operands, with its own line, for a layout of your own. A node that is
    /// [not shown](Node::is_shown) has its id for a line.
    pub fn lines(&self) -> impl Iterator<Item = (Node<'a>, String)> {
        let (dag, lines) = (self.dag, LineWriter::new(self));
        lines.topological_order().into_iter().map(move |index| {
            let node = dag.view(index);
            let text = Buffer::collect(&|out| match node.is_shown() {
                true => lines.line(node, 0, out),
                false => lines.id(index, out),
            });
            (node, text)
        })
    }

    pub(crate) fn dag(&self) -> &'a Dag {
        self.dag
    }
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.width().is_none() || matches!(self.subject, Subject::Graph { .. }) {
            return self.write_to(f);
        }
        let mut text = String::new();
        self.write_to(&mut text)?;
        f.pad(&text)
    }
}

impl Printer<'_> {
    fn write_to(&self, f: &mut dyn Write) -> fmt::Result {
        let (named, line_count) = match self.subject {
            Subject::Graph { start: None } => (None, self.dag.node_count()),
            Subject::Graph { start: Some(node) } | Subject::Node(node) => (Some(node), 1),
            Subject::Value(value) => (Some(value.node()), 0),
        };
        let named = match named.map(|node| self.dag.get(node)).transpose() {
            Ok(named) => named,
            Err(error) => return write!(f, "<{error}>"),
        };
        let lines = LineWriter::new(self);
        Buffer::write_to(f, line_count, &|out| match (self.subject, named) {
            (Subject::Node(_), Some(node)) => lines.line(node, 0, out),
            (Subject::Value(value), _) => lines.operand(value.output(), out),
            (_, start) => match self.layout {
                Layout::Dump | Layout::Sorted => dump::grouped(&lines, out),
                Layout::Flat => dump::flat(&lines, out),
                Layout::Once | Layout::Tree => tree::root_first(&lines, start, out),
            },
        })
    }
}

impl fmt::Debug for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Printer")
            .field("subject", &self.subject)
            .field("dialect", &self.dialect)
            .field("layout", &self.layout)
            .field("ids", &self.ids)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Dag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display().fmt(f)
    }
}

/// The `llvm22` dump, with the ids that messages have, in any build profile.
impl fmt::Debug for Dag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dump = self.display().dialect(Dialect::Llvm22).ids(self.message_ids());
        f.write_str(dump.to_string().trim_end())
    }
}

/// The node's line in its DAG's `Debug`.
impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.dag.quote(self.index))
    }
}

impl<'a> Node<'a> {
    /// Prints this node and each node below it, once. The printer has the usual options.
    pub fn tree(self) -> Printer<'a> {
        self.dag.display().layout(Layout::Once).start_at(self)
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.dag.display_node(self.id()).fmt(f)
    }
}
