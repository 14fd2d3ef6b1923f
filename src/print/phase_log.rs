//! A log in LLVM's shape, for compilers that embed the crate.

use std::fmt::Display;
use std::io::{self, Stderr, Write};
use std::sync::LazyLock;

use hashbrown::HashSet;

use crate::dag::{Dag, Node, NodeId};
use crate::ir::{Dialect, Ids, Label, Phase, Title, quote};
use crate::print::Printer;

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
    /// `None` if the log is off.
    out: Option<W>,
    /// The triple, until it has been written.
    triple: Option<Box<str>>,
    title: Title,
    /// The nodes from this persistent id on are in no dump.
    first_undumped_id: u32,
    /// Those of them that a rewrite has shown.
    shown: HashSet<u32>,
}

/// One step of a pass.
pub(crate) struct Rewrite<'a> {
    pub(crate) rule: &'a str,
    /// The line of the node that is replaced, which may be gone.
    pub(crate) old: &'a str,
    pub(crate) new: NodeId,
    /// No node below this persistent id was made for it.
    pub(crate) first_new_id: u32,
}

impl PhaseLog<Stderr> {
    /// A log on standard error that is [on](Self::is_on) only if the environment variable
    /// `SDAG_DEBUG` is `all`, or names `function` in a list with commas: `SDAG_DEBUG=main,fill`.
    ///
    /// The variable is read once in a process. A log that is off allocates and formats nothing.
    pub fn from_env(function: &str, block_number: u32, block_name: &str) -> Self {
        static WANTED: LazyLock<String> =
            LazyLock::new(|| std::env::var("SDAG_DEBUG").unwrap_or_default());
        let mut names = WANTED.split(',').map(str::trim).filter(|name| !name.is_empty());
        match names.any(|name| name == "all" || name == function) {
            true => Self::new(io::stderr(), function, block_number, block_name),
            false => Self { out: None, ..Self::new(io::stderr(), "", 0, "") },
        }
    }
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
            is_first: true,
            is_renumbered: false,
            function: Some(function.into()),
            block_name: Some(block_name.into()),
        };
        Self { out: Some(out), triple: None, title, first_undumped_id: 0, shown: HashSet::new() }
    }

    /// Whether the log writes anything. Ask before you make a [mirror](Dag::mirror) only to log it.
    pub fn is_on(&self) -> bool {
        self.out.is_some()
    }

    /// Names the target, in a line `Target: <triple>` before this log's first dump.
    #[must_use]
    pub fn triple(self, triple: &str) -> Self {
        Self { triple: self.is_on().then(|| triple.into()), ..self }
    }

    /// Says that an id need not name the same node from one phase to the next, as in an arena that
    /// compacts. Diffs and traces of the log then pair nodes by structure, and a trace follows only
    /// the rewrites that [`rule`](Self::rule) records.
    #[must_use]
    pub fn renumbered(mut self) -> Self {
        self.title.is_renumbered = true;
        self
    }

    /// Writes the DAG as it is after `phase`.
    ///
    /// # Errors
    /// If writing fails.
    pub fn phase(&mut self, phase: Phase, dag: &Dag) -> io::Result<()> {
        let Some(out) = &mut self.out else { return Ok(()) };
        if let Some(triple) = self.triple.take() {
            writeln!(out, "Target: {triple}")?;
        }
        self.title.is_first &= phase != Phase::INITIAL;
        self.title.phase = phase;
        self.first_undumped_id = dag.next_id();
        self.shown.clear();
        let dump = dag.display().dialect(Dialect::Llvm22).ids(Ids::Persistent);
        write!(out, "{}\n{dump}", self.title)?;
        self.title.is_first = false;
        Ok(())
    }

    /// Records that `rule` replaces one node of your own graph by another, for a pass that works on
    /// that graph and not on a `Dag`.
    ///
    /// Each id is the node's [label](crate::MirrorNode::label), or its number if it has none. In a
    /// [renumbered](Self::renumbered) log, `old` is an id of the last phase and `new` of the next.
    ///
    /// # Errors
    /// If writing fails, or an id is neither a number nor a label.
    pub fn rule(&mut self, rule: &str, old: impl Display, new: impl Display) -> io::Result<()> {
        let Some(out) = &mut self.out else { return Ok(()) };
        let label = |id: String| {
            let label = id.parse().map(Label::Number).or_else(|_| id.parse());
            label.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))
        };
        let (old, new) = (label(old.to_string())?, label(new.to_string())?);
        writeln!(out, "Rule {} replaces {old} by {new}", quote::quoted(rule))
    }

    /// Records that `rule` is about to replace `old` by `new`, which a trace would otherwise have to
    /// infer. The nodes that were made for `new` are recorded with it.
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
        if !self.is_on() {
            return Ok(());
        }
        let (old, new) = (old.into(), new.into());
        let first_new_id = old.persistent_id().max(self.first_undumped_id);
        self.write_rewrite(
            dag,
            Rewrite { rule, old: &line(dag, old).to_string(), new, first_new_id },
        )
    }

    pub(crate) fn write_rewrite(&mut self, dag: &Dag, rewrite: Rewrite<'_>) -> io::Result<()> {
        let Some(out) = &mut self.out else { return Ok(()) };
        writeln!(out, "Combining: {}", rewrite.old)?;
        for node in Self::inner_nodes(&mut self.shown, dag, &rewrite) {
            writeln!(out, "Creating new node: {}", line(dag, node))?;
        }
        self.shown.insert(rewrite.new.persistent_id());
        let rule = quote::quoted(rewrite.rule);
        writeln!(out, " ... by {rule} into: {}", line(dag, rewrite.new))
    }

    /// The nodes below a replacement that are new, and that nothing but it uses. Operands come first.
    fn inner_nodes(shown: &mut HashSet<u32>, dag: &Dag, rewrite: &Rewrite<'_>) -> Vec<NodeId> {
        let is_new = |node: &Node<'_>| {
            node.persistent_id >= rewrite.first_new_id
                && !shown.contains(&node.persistent_id)
                && !node.is_leaf()
        };
        let mut own: Vec<Node<'_>> = dag.get(rewrite.new).into_iter().filter(is_new).collect();
        let (mut ids, mut position): (HashSet<u32>, _) =
            (own.iter().map(|node| node.persistent_id).collect(), 0);
        // A node is taken when its last user is, so users come first.
        while let Some(&user) = own.get(position) {
            for operand in user.operand_nodes().filter(is_new) {
                if operand.uses().all(|used| ids.contains(&used.user().persistent_id()))
                    && ids.insert(operand.persistent_id)
                {
                    own.push(operand);
                }
            }
            position += 1;
        }
        shown.extend(ids);
        own.into_iter().skip(1).rev().map(Node::id).collect()
    }
}

/// A node as the log shows it.
pub(crate) fn line(dag: &Dag, node: NodeId) -> Printer<'_> {
    dag.display_node(node).dialect(Dialect::Llvm22).ids(Ids::Persistent)
}
