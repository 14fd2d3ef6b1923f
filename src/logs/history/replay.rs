//! Which node each id names, and how that node reads, at one place in a block's log.

use hashbrown::HashMap;

use super::lineage::{Job, Lineage, Link, LinkKind, LoggedIndex, LoggedNode, Position, Version};
use crate::dag::{Dag, Edge, Node};
use crate::ir::Label;
use crate::logs::origins::NEIGHBOURHOOD;
use crate::read::{Dump, Outline};

/// How a node read when it was last seen.
#[derive(Default)]
pub(super) struct State {
    pub(super) name: Box<str>,
    types: Box<str>,
    pub(super) operands: Vec<Option<(LoggedIndex, u32)>>,
    /// The nodes that have used it since the last dump, or in it.
    pub(super) users: Vec<LoggedIndex>,
    /// What a user was seen to have in its place.
    pub(super) substitute: Option<LoggedIndex>,
}

impl State {
    pub(super) fn is_chain(&self, result: u32) -> bool {
        matches!(self.types.split(',').nth(result as usize), Some("ch" | "glue"))
    }
}

/// What a line says about the identity of its node.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    Nothing,
    IsNew,
    /// It may have another opcode than before.
    MayBeMorphed,
    IsMorphed,
}

#[derive(Default)]
pub(super) struct Replay {
    pub(super) lineage: Lineage,
    /// One for each of the lineage's nodes.
    pub(super) states: Vec<State>,
    pub(super) named: HashMap<Label, LoggedIndex>,
    /// How many nodes and links there were after the last dump.
    pub(super) old_nodes: usize,
    pub(super) old_links: usize,
}

impl Replay {
    pub(super) fn state(&self, node: LoggedIndex) -> &State {
        &self.states[node.0]
    }

    /// Constants, registers and the like are shared by the whole DAG, and come from no node.
    pub(super) fn is_leaf(&self, node: LoggedIndex) -> bool {
        self.state(node).operands.is_empty() && !self.lineage[node].versions.is_empty()
    }

    /// Whether a node that gives no value had `chain` before it. To put that in its place removes it.
    pub(super) fn is_skipped_by(&self, node: LoggedIndex, chain: LoggedIndex) -> bool {
        let incoming = |node: &LoggedIndex| {
            let state = self.state(*node);
            let (before, _) = state.operands.first().copied()??;
            (state.types.starts_with("ch") && !self.lineage[*node].is_token()).then_some(before)
        };
        std::iter::successors(incoming(&node), incoming)
            .take(NEIGHBOURHOOD)
            .any(|earlier| earlier == chain)
    }

    pub(super) fn infer(
        &mut self,
        ends: [LoggedIndex; 2],
        kind: LinkKind,
        is_own: bool,
        position: Position,
    ) {
        let [source, successor] = ends;
        self.lineage.add(Link { source, successor, kind, is_own, position, subject: None });
    }

    fn add_node(&mut self, label: Label) -> LoggedIndex {
        let node = LoggedIndex(self.states.len());
        self.states.push(State::default());
        self.lineage.nodes.push(LoggedNode {
            label,
            versions: Vec::new(),
            successors: Vec::new(),
            sources: Vec::new(),
            end: None,
            is_discarded: false,
            job: Job::Work,
        });
        self.named.insert(label, node);
        node
    }

    pub(super) fn node_named(&mut self, label: Label) -> LoggedIndex {
        self.named.get(&label).copied().unwrap_or_else(|| self.add_node(label))
    }

    /// LLVM hands a deleted node's address to the next node that it creates, but never its number.
    pub(super) fn identify(
        &mut self,
        label: Label,
        outline: &Outline,
        claim: Claim,
    ) -> LoggedIndex {
        let node = self.node_named(label);
        let known = self.state(node);
        let is_other_kind = known.name != outline.name || known.types != outline.types;
        let is_leaf = outline.operands.is_empty();
        let is_reused = match claim {
            _ if self.lineage[node].versions.is_empty() => false,
            // LLVM also says that it creates a constant that it only looks up.
            Claim::IsNew => is_other_kind || !is_leaf,
            Claim::IsMorphed => false,
            Claim::MayBeMorphed => label.is_address() && is_other_kind && is_leaf,
            Claim::Nothing => label.is_address() && is_other_kind,
        };
        if is_reused { self.add_node(label) } else { node }
    }

    /// Records a line that shows `node`.
    pub(super) fn observe(&mut self, node: LoggedIndex, outline: Outline, version: Version) {
        let named = |operand: &Option<(Label, u32)>| {
            operand.map(|(label, result)| (self.node_named(label), result))
        };
        let operands: Vec<_> = outline.operands.iter().map(named).collect();
        let known = &mut self.states[node.0];
        let is_same_operation = known.name == outline.name;
        let old = std::mem::take(&mut known.operands);
        let is_comparable = is_same_operation && old.len() == operands.len();
        for (at, operand) in operands.iter().enumerate() {
            let old = old.get(at).copied().flatten();
            let Some((operand, _)) = operand.filter(|_| *operand != old) else { continue };
            self.states[operand.0].users.push(node);
            // A later result is a chain or a flag, which says little about where the work went.
            if let (true, Some((old, 0))) = (is_comparable, old) {
                self.states[old.0].substitute = Some(operand).filter(|new| *new != old);
            }
        }
        let record = &mut self.lineage[node];
        let is_news = |last: &Version| {
            (last.flags, last.has_location) != (version.flags, version.has_location)
        };
        if version.in_dump.is_some()
            || version.is_morph
            || record.versions.last().is_none_or(is_news)
        {
            record.versions.push(version);
        }
        record.job = Job::of(&outline.name);
        let known = &mut self.states[node.0];
        (known.name, known.types, known.operands) = (outline.name, outline.types, operands);
    }

    /// Records every line of the next dump.
    pub(super) fn observe_dump(&mut self, dump: &Dump) {
        let (dag, stage) = (dump.dag(), self.lineage.dumps.len());
        let mut nodes = dag.table(None);
        let mut outlines = Vec::new();
        for dumped in dag.nodes().filter(|dumped| dumped.is_shown()) {
            let Some(label) = dumped.label() else { continue };
            let may_morph =
                dumped.is_machine() || dump.phase().is_none() || !dag.conventions().has_llvm_names;
            let claim = if may_morph { Claim::MayBeMorphed } else { Claim::Nothing };
            let outline = outline_of(dumped);
            let node = self.identify(label, &outline, claim);
            nodes[dumped.index] = Some(node);
            outlines.push((dumped.index, node, outline));
        }
        for (dumped, node, outline) in outlines {
            let version = Version {
                position: Position::of_dump(stage),
                in_dump: Some(dumped),
                flags: outline.flags,
                has_location: outline.has_location,
                is_morph: false,
            };
            self.observe(node, outline, version);
        }
        self.lineage.dumps.push(nodes);
    }

    /// After a dump, only its nodes exist, and only its uses count.
    pub(super) fn forget_all_but(&mut self, dag: &Dag, stage: usize) {
        let lineage = &self.lineage;
        // A dump does not show the ids of its leaves.
        let states = &self.states;
        self.named.retain(|_, node| {
            lineage[*node].is_in_dump(stage) || states[node.0].operands.is_empty()
        });
        let nodes: Vec<_> =
            dag.indices().filter_map(|dumped| lineage.dumps[stage][dumped]).collect();
        for node in &nodes {
            self.states[node.0].users.clear();
            self.states[node.0].substitute = None;
        }
        for node in nodes {
            for at in 0..self.state(node).operands.len() {
                if let Some((operand, _)) = self.state(node).operands[at] {
                    self.states[operand.0].users.push(node);
                }
            }
        }
        (self.old_nodes, self.old_links) = (self.states.len(), self.lineage.links.len());
    }
}

fn outline_of(dumped: Node<'_>) -> Outline {
    let id = |edge: &Edge| Some((dumped.dag.try_view(edge.def)?.label()?, edge.result));
    Outline {
        name: dumped.name().into(),
        types: dumped.types_text().into(),
        flags: dumped.flags(),
        has_location: dumped.location_text().is_some(),
        operands: dumped.edges().iter().map(id).collect(),
    }
}
