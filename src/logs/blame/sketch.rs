//! A DAG that is kept up to date with the lines of a log.

use hashbrown::HashMap;

use crate::dag::{Dag, Edge, Node, NodeId, Update, Value};
use crate::ir::Label;
use crate::read::{Dump, Event};

pub(super) struct Sketch<'a> {
    pub(super) dag: Dag,
    nodes: HashMap<Label, NodeId>,
    /// What became of the nodes that were merged.
    survivors: HashMap<NodeId, NodeId>,
    /// It defines the nodes that were created without a line.
    later: &'a Dump,
    later_nodes: HashMap<Label, Node<'a>>,
}

/// Each node that the text gave an id.
pub(super) fn labelled(dag: &Dag) -> impl Iterator<Item = (Label, Node<'_>)> {
    dag.nodes().filter(|node| node.is_shown()).filter_map(|node| Some((node.label()?, node)))
}

impl<'a> Sketch<'a> {
    pub(super) fn new(earlier: &Dump, later: &'a Dump) -> Self {
        let nodes = labelled(earlier.dag()).map(|(label, node)| (label, node.id())).collect();
        Self {
            dag: earlier.dag().clone(),
            nodes,
            survivors: HashMap::new(),
            later,
            later_nodes: labelled(later.dag()).collect(),
        }
    }

    pub(super) fn get(&self, label: Label) -> Option<NodeId> {
        std::iter::successors(self.nodes.get(&label), |node| self.survivors.get(*node))
            .last()
            .copied()
    }

    /// Makes a change, and follows the merges that it causes. One that the DAG refuses is left out.
    pub(super) fn change<T>(&mut self, change: impl FnOnce(&mut Dag) -> T) -> bool {
        let (_, updates) = self.dag.watch(change);
        for update in &updates {
            if let Update::Merged(merged, survivor) = update {
                self.survivors.insert(*merged, *survivor);
            }
        }
        !updates.is_empty()
    }

    /// The node that an event shows, which is created if it is new.
    pub(super) fn define(&mut self, event: &Event) -> Option<NodeId> {
        self.get(event.label).or_else(|| {
            let line = self.later.dag_of(event);
            self.add(event.label, line.get(line.root()).ok()?)
        })
    }

    /// Makes an id stand for the node as this line shows it, also if it has had another opcode.
    pub(super) fn redefine(&mut self, event: &Event) -> Option<NodeId> {
        let line = self.later.dag_of(event);
        let shown = line.get(line.root()).ok()?;
        match self.get(event.label).and_then(|node| self.dag.get(node).ok()) {
            Some(own) if own.name() == shown.name() && own.types() == shown.types() => {
                self.follow(shown);
                self.get(event.label)
            }
            _ => self.add(event.label, shown),
        }
    }

    /// A copy of a node with the operands that a line shows, if those are not the ones that it has.
    pub(super) fn copy_as_shown(&mut self, event: &Event) -> Option<NodeId> {
        let (line, node) = (self.later.dag_of(event), self.get(event.label)?);
        let shown = line.get(line.root()).ok()?;
        let operands = self.operands(shown)?;
        let is_other = !self.dag.get(node).ok()?.operands().eq(operands.iter().copied());
        is_other.then(|| self.dag.add_like(shown, &operands))?
    }

    /// Gives a node the operands and flags that it is `shown` with. If anything has changed, it
    /// returns each operand that was lost with the one that has its place.
    pub(super) fn follow(&mut self, shown: Node<'_>) -> Option<Vec<[NodeId; 2]>> {
        let node = self.get(shown.label()?)?;
        let operands = self.operands(shown)?;
        let own =
            self.dag.get(node).ok().filter(|own| own.name() == shown.name() && !shown.is_cut())?;
        let changed = own.operands().zip(&operands).filter(|(was, is)| was != *is);
        let changes: Vec<_> = changed.map(|(was, is)| [was.node(), is.node()]).collect();
        let has_changed = !changes.is_empty()
            || own.flags() != shown.flags()
            || own.edges().len() != operands.len();
        if has_changed {
            self.dag.set_flags(node, shown.flags());
            self.change(|dag| dag.update_operands(node, operands));
        }
        has_changed.then_some(changes)
    }

    /// `shown` is a node of another DAG.
    fn add(&mut self, label: Label, shown: Node<'_>) -> Option<NodeId> {
        let operands = self.operands(shown)?;
        self.add_with(label, shown, &operands)
    }

    fn add_with(&mut self, label: Label, shown: Node<'_>, operands: &[Value]) -> Option<NodeId> {
        let node = self.dag.add_like(shown, operands)?;
        self.nodes.insert(label, node);
        Some(node)
    }

    fn operands(&mut self, shown: Node<'_>) -> Option<Vec<Value>> {
        for label in shown.operand_nodes().filter_map(Node::label) {
            self.add_unlogged(label);
        }
        self.known_operands(shown)
    }

    fn known_operands(&mut self, shown: Node<'_>) -> Option<Vec<Value>> {
        let operand = |edge: &Edge| {
            let operand = shown.dag.try_view(edge.def)?;
            let node = match operand.label() {
                Some(label) => self.get(label)?,
                None => self.dag.add_like(operand, &[])?,
            };
            Some(node.value(edge.result)).filter(|value| self.dag.type_of(*value).is_some())
        };
        shown.edges().iter().map(operand).collect()
    }

    /// Copies a node from the later dump, with those below it that are missing too.
    fn add_unlogged(&mut self, label: Label) {
        let (mut pending, mut seen) = (vec![label], hashbrown::HashSet::new());
        while let Some(&label) = pending.last() {
            let Some(&node) = self.later_nodes.get(&label).filter(|_| self.get(label).is_none())
            else {
                pending.pop();
                continue;
            };
            if seen.insert(label) {
                pending.extend(
                    node.operand_nodes()
                        .filter_map(Node::label)
                        .filter(|operand| !seen.contains(operand)),
                );
            } else {
                pending.pop();
                self.known_operands(node)
                    .and_then(|operands| self.add_with(label, node, &operands));
            }
        }
    }
}
