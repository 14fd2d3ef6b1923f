//! Which node each id names, and how that node reads, at one place in a block's log.

use hashbrown::HashMap;

use super::lineage::{Life, LifeIndex, Lineage, Link, LinkKind, Moment, Sighting};
use crate::compare::owners::NEIGHBOURHOOD;
use crate::dag::{Dag, Node};
use crate::ir::Label;
use crate::read::{Dump, Outline};

/// How a node read when it was last seen.
#[derive(Default)]
pub(super) struct State {
    pub(super) name: Box<str>,
    types: Box<str>,
    pub(super) operands: Vec<Option<(LifeIndex, u32)>>,
    /// The nodes that have used it since the last dump, or in it.
    pub(super) users: Vec<LifeIndex>,
    /// What a user was seen to have in its place.
    pub(super) substitute: Option<LifeIndex>,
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
    /// By life.
    pub(super) states: Vec<State>,
    pub(super) named: HashMap<Label, LifeIndex>,
    /// How many lives and links there were after the last dump.
    pub(super) old_lives: usize,
    pub(super) old_links: usize,
}

impl Replay {
    pub(super) fn state(&self, life: LifeIndex) -> &State {
        &self.states[life.0]
    }

    /// Constants, registers and the like are shared by the whole DAG, and come from no node.
    pub(super) fn is_leaf(&self, life: LifeIndex) -> bool {
        self.state(life).operands.is_empty() && !self.lineage[life].sightings.is_empty()
    }

    /// Whether a node that gives no value had `chain` before it. To put that in its place removes it.
    pub(super) fn is_skipped_by(&self, life: LifeIndex, chain: LifeIndex) -> bool {
        let incoming = |life: &LifeIndex| {
            let state = self.state(*life);
            let (before, _) = state.operands.first().copied()??;
            (state.types.starts_with("ch") && !self.lineage[*life].is_token).then_some(before)
        };
        std::iter::successors(incoming(&life), incoming)
            .take(NEIGHBOURHOOD)
            .any(|earlier| earlier == chain)
    }

    pub(super) fn infer(
        &mut self,
        ends: [LifeIndex; 2],
        kind: LinkKind,
        is_own: bool,
        moment: Moment,
    ) {
        let [source, successor] = ends;
        self.lineage.add(Link { source, successor, kind, is_own, moment, subject: None });
    }

    fn begin_life(&mut self, label: Label) -> LifeIndex {
        let life = LifeIndex(self.states.len());
        self.states.push(State::default());
        self.lineage.lives.push(Life {
            label,
            sightings: Vec::new(),
            successors: Vec::new(),
            sources: Vec::new(),
            end: None,
            is_discarded: false,
            is_token: false,
            is_bundle: false,
        });
        self.named.insert(label, life);
        life
    }

    pub(super) fn life_named(&mut self, label: Label) -> LifeIndex {
        self.named.get(&label).copied().unwrap_or_else(|| self.begin_life(label))
    }

    /// LLVM hands a deleted node's address to the next node that it creates, but never its number.
    pub(super) fn identify(&mut self, label: Label, outline: &Outline, claim: Claim) -> LifeIndex {
        let life = self.life_named(label);
        let known = self.state(life);
        let is_other_kind = known.name != outline.name || known.types != outline.types;
        let is_leaf = outline.operands.is_empty();
        let is_reused = match claim {
            _ if self.lineage[life].sightings.is_empty() => false,
            // LLVM also says that it creates a constant that it only looks up.
            Claim::IsNew => is_other_kind || !is_leaf,
            Claim::IsMorphed => false,
            Claim::MayBeMorphed => label.is_address() && is_other_kind && is_leaf,
            Claim::Nothing => label.is_address() && is_other_kind,
        };
        if is_reused { self.begin_life(label) } else { life }
    }

    /// Records a line that shows `life`.
    pub(super) fn observe(&mut self, life: LifeIndex, outline: Outline, sighting: Sighting) {
        let named = |operand: &Option<(Label, u32)>| {
            operand.map(|(label, result)| (self.life_named(label), result))
        };
        let operands: Vec<_> = outline.operands.iter().map(named).collect();
        let known = &mut self.states[life.0];
        let is_same_operation = known.name == outline.name;
        let old = std::mem::take(&mut known.operands);
        let is_comparable = is_same_operation && old.len() == operands.len();
        for (position, operand) in operands.iter().enumerate() {
            let old = old.get(position).copied().flatten();
            let Some((operand, _)) = operand.filter(|_| *operand != old) else { continue };
            self.states[operand.0].users.push(life);
            // A later result is a chain or a flag, which says little about where the work went.
            if let (true, Some((old, 0))) = (is_comparable, old) {
                self.states[old.0].substitute = Some(operand).filter(|new| *new != old);
            }
        }
        let record = &mut self.lineage[life];
        let is_news = |last: &Sighting| {
            (last.flags, last.has_location) != (sighting.flags, sighting.has_location)
        };
        if sighting.node.is_some()
            || sighting.is_morph
            || record.sightings.last().is_none_or(is_news)
        {
            record.sightings.push(sighting);
        }
        record.is_token = &*outline.name == "TokenFactor";
        record.is_bundle = &*outline.name == "merge_values";
        let known = &mut self.states[life.0];
        (known.name, known.types, known.operands) = (outline.name, outline.types, operands);
    }

    /// Records every line of the next dump.
    pub(super) fn observe_dump(&mut self, dump: &Dump) {
        let (dag, stage) = (dump.dag(), self.lineage.dumps.len());
        let mut lives = dag.table(None);
        let mut outlines = Vec::new();
        for node in dag.nodes().filter(|node| node.is_shown()) {
            let Some(label) = node.label() else { continue };
            let may_morph =
                node.is_machine() || dump.phase().is_none() || !dag.conventions().has_llvm_names;
            let claim = if may_morph { Claim::MayBeMorphed } else { Claim::Nothing };
            let outline = outline_of(node);
            let life = self.identify(label, &outline, claim);
            lives[node.index] = Some(life);
            outlines.push((node.index, life, outline));
        }
        for (node, life, outline) in outlines {
            let sighting = Sighting {
                moment: Moment::of_dump(stage),
                node: Some(node),
                flags: outline.flags,
                has_location: outline.has_location,
                is_morph: false,
            };
            self.observe(life, outline, sighting);
        }
        self.lineage.dumps.push(lives);
    }

    /// After a dump, only its nodes exist, and only its uses count.
    pub(super) fn forget_all_but(&mut self, dag: &Dag, stage: usize) {
        let lineage = &self.lineage;
        // A dump does not show the ids of its leaves.
        let states = &self.states;
        self.named.retain(|_, life| {
            lineage[*life].is_in_dump(stage) || states[life.0].operands.is_empty()
        });
        let lives: Vec<_> = dag.indices().filter_map(|node| lineage.dumps[stage][node]).collect();
        for life in &lives {
            self.states[life.0].users.clear();
            self.states[life.0].substitute = None;
        }
        for life in lives {
            for at in 0..self.state(life).operands.len() {
                if let Some((operand, _)) = self.state(life).operands[at] {
                    self.states[operand.0].users.push(life);
                }
            }
        }
        (self.old_lives, self.old_links) = (self.states.len(), self.lineage.links.len());
    }
}

fn outline_of(node: Node<'_>) -> Outline {
    let id = |edge: &crate::dag::Edge| Some((node.dag.try_view(edge.def)?.label()?, edge.result));
    Outline {
        name: node.name().into(),
        types: node.types_text().into(),
        flags: node.flags(),
        has_location: node.location_text().is_some(),
        operands: node.edges().iter().map(id).collect(),
    }
}
