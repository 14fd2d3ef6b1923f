//! What became of each node between two dumps of one block.

use hashbrown::HashMap;

use crate::dag::{Dag, Node, NodeIndex, NodeTable};
use crate::ir::{Label, ValueType};
use crate::read::{Dump, Event, Role};

/// How far below a new value its load is looked for.
const LOAD_SEARCH_NODES: usize = 16;

/// Where a node of the earlier dump went. Indices are of the later one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    Kept(NodeIndex),
    Replaced(NodeIndex),
    Folded(NodeIndex),
    Removed,
}

impl Fate {
    pub(crate) fn node(self) -> Option<NodeIndex> {
        match self {
            Self::Kept(node) | Self::Replaced(node) | Self::Folded(node) => Some(node),
            Self::Removed => None,
        }
    }
}

pub(crate) struct Transition<'a> {
    pub(super) before: &'a Dag,
    pub(super) after: &'a Dag,
    pub(super) old_ids: HashMap<Label, NodeIndex>,
    pub(super) new_ids: HashMap<Label, NodeIndex>,
    /// The event that shows each node's replacement.
    replacements: HashMap<Label, &'a Event>,
    /// The event that created each node, and the one whose node was being worked on.
    pub(super) creations: HashMap<Label, (&'a Event, Option<&'a Event>)>,
    pub(super) morphs: HashMap<Label, &'a Event>,
    /// By node of the earlier dump.
    pub(crate) fates: NodeTable<Fate>,
}

pub(super) fn ids_of(dag: &Dag) -> HashMap<Label, NodeIndex> {
    dag.nodes()
        .filter(|node| node.is_shown())
        .filter_map(|it| Some((it.label()?, it.index)))
        .collect()
}

impl<'a> Transition<'a> {
    pub(crate) fn new(before: &'a Dump, after: &'a Dump) -> Self {
        let mut transition = Self {
            before: before.dag(),
            after: after.dag(),
            old_ids: ids_of(before.dag()),
            new_ids: ids_of(after.dag()),
            replacements: HashMap::new(),
            creations: HashMap::new(),
            morphs: HashMap::new(),
            fates: before.dag().table(Fate::Removed),
        };
        transition.read_events(&after.events);
        // Users come first, because a node that is gone is found again through them.
        for index in before.dag().sorted_indices().into_iter().rev() {
            transition.fates[index] = transition.fate(before.dag().view(index));
        }
        transition
    }

    fn read_events(&mut self, events: &'a [Event]) {
        let (mut focus, mut replaced): (Option<&Event>, Option<&Event>) = (None, None);
        for event in events {
            let from = match event.role {
                Role::Visited | Role::Retyped => {
                    focus = Some(event);
                    None
                }
                Role::Replaced => {
                    replaced = Some(event);
                    None
                }
                Role::Created => {
                    self.creations.insert(event.label, (event, focus));
                    // The last node that the type legalizer builds for a node stands for it.
                    focus.filter(|focus| {
                        focus.role == Role::Retyped && !event.text.contains("Constant<")
                    })
                }
                Role::Selected => {
                    self.morphs.insert(event.label, event);
                    self.creations.entry(event.label).or_insert((event, focus));
                    focus
                }
                Role::Result => focus,
                Role::Replacement => replaced.take(),
                Role::Mentioned => None,
            };
            if let Some(from) = from.filter(|from| from.label != event.label) {
                self.replacements.insert(from.label, event);
            }
        }
    }

    /// The logged replacements of a node that is gone, until one reaches the later dump.
    pub(super) fn logged_path(&self, start: Label) -> impl Iterator<Item = &'a Event> {
        let step = |label: Label, line: u64| {
            let event =
                self.replacements.get(&label).filter(|_| !self.new_ids.contains_key(&label));
            event.copied().filter(|event| event.line > line)
        };
        std::iter::successors(step(start, 0), move |event| step(event.label, event.line))
    }

    fn fate(&self, node: Node<'_>) -> Fate {
        let Some(label) = node.label() else { return Fate::Removed };
        if let Some(kept) = self.new_ids.get(&label) {
            return Fate::Kept(*kept);
        }
        if let Some(logged) =
            self.logged_path(label).last().and_then(|it| self.new_ids.get(&it.label))
        {
            return Fate::Replaced(*logged);
        }
        if node.index == self.before.root_index() && self.after.is_live(self.after.root_index()) {
            return Fate::Replaced(self.after.root_index());
        }
        // A node's value says more about where it went than its chain does.
        let uses = node.uses().filter_map(|it| {
            let is_chain = self.before.type_of(it.value()) == Some(ValueType::CHAIN);
            let fate = self.fate_at_use(node, self.before.at(it.user()), it.operand())?;
            Some(((is_chain, matches!(fate, Fate::Folded(_)), it.user()), fate))
        });
        uses.min_by_key(|(rank, _)| *rank).map_or(Fate::Removed, |(_, fate)| fate)
    }

    /// What one user's successor has where the user had `node`.
    fn fate_at_use(&self, node: Node<'_>, user: Node<'_>, position: usize) -> Option<Fate> {
        let fate = self.fates[user.index];
        let successor = self.after.view(fate.node()?);
        let is_alike =
            successor.name() == user.name() && successor.edges().len() == user.edges().len();
        let operand =
            successor.edges().get(position).and_then(|edge| self.after.try_view(edge.def));
        match (fate, operand) {
            (Fate::Kept(_), Some(operand)) if is_alike => {
                return Some(Fate::Replaced(operand.index));
            }
            (Fate::Replaced(_), Some(operand)) if is_alike && self.is_new(operand) => {
                return Some(Fate::Replaced(operand.index));
            }
            _ => {}
        }
        let access = node.memory().and_then(|_| self.access_below(successor));
        Some(Fate::Folded(access.unwrap_or(successor.index)))
    }

    fn is_new(&self, node: Node<'_>) -> bool {
        node.label().is_some_and(|label| !self.old_ids.contains_key(&label))
    }

    /// A load that went into a value went into the new access that the value is made from.
    fn access_below(&self, value: Node<'a>) -> Option<NodeIndex> {
        let mut nodes = vec![value];
        for position in 0..LOAD_SEARCH_NODES {
            let node = *nodes.get(position)?;
            if node.memory().is_some() {
                return Some(node.index);
            }
            nodes
                .extend(node.operand_nodes().take(LOAD_SEARCH_NODES).filter(|it| self.is_new(*it)));
        }
        None
    }
}
