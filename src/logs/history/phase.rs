//! The links that two dumps suggest, for the nodes that no event accounts for.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::lineage::{End, LinkKind, LoggedIndex, Position};
use super::replay::Replay;
use crate::dag::{Dag, NodeIndex};
use crate::ir::{self, MemOperand};
use crate::logs::origins::{self, NEIGHBOURHOOD, Origin, is_packing, is_unpacking};
use crate::read::Dump;

impl Replay {
    pub(super) fn end_phase(
        &mut self,
        stage: usize,
        dumps: &[Dump],
        evaluator: &crate::Evaluator<'_>,
    ) {
        let (before, after) = (dumps[stage - 1].dag(), dumps[stage].dag());
        let logged = |dumped| self.lineage.dumps[stage - 1][dumped];
        let is_gone = |node: &LoggedIndex| !self.lineage[*node].is_in_dump(stage);
        let new = (self.old_nodes..self.states.len()).map(LoggedIndex);
        if new.len() == 0 && !before.indices().filter_map(logged).any(|node| is_gone(&node)) {
            return;
        }
        // Users come first, because a node that was folded is found again through them.
        let old = before.sorted_indices().into_iter().filter_map(logged);
        let gone = old.chain(new).filter(is_gone).rev().collect_vec();
        self.adopt_orphans(stage, dumps, evaluator);
        let mut stores =
            after.nodes().filter(|node| node.memory().is_some_and(MemOperand::is_store));
        let is_new = |node: LoggedIndex| node.0 >= self.old_nodes;
        let mut phase = Phase {
            has_new_store: stores
                .any(|store| self.lineage.dumps[stage][store.index].is_some_and(is_new)),
            folds: !dumps[stage].phase().is_some_and(ir::Phase::is_early_legalization),
            continued: HashSet::new(),
            replay: self,
            stage,
            before,
            after,
        };
        phase.find_continued();
        for node in &gone {
            phase.follow_substitute(*node);
        }
        phase.find_continued();
        for node in &gone {
            phase.settle(*node);
        }
    }

    /// Whether the log leads to a node from one that it was not made for. A node that a target makes
    /// before it selects any has no heading, so neither it nor what is made for it has a source.
    fn has_source(&self, node: LoggedIndex) -> bool {
        let parents =
            std::iter::successors(self.lineage.parent(node), |node| self.lineage.parent(*node));
        parents
            .take(NEIGHBOURHOOD)
            .last()
            .is_some_and(|first| self.lineage.sources(first).next().is_some())
    }

    /// Finds a parent for each new node that has none.
    fn adopt_orphans(&mut self, stage: usize, dumps: &[Dump], evaluator: &crate::Evaluator<'_>) {
        let (before, after) = (dumps[stage - 1].dag(), dumps[stage].dag());
        let logged = |dumped| Some((self.lineage.dumps[stage - 1][dumped]?, dumped));
        let mut ancestors: HashMap<LoggedIndex, NodeIndex> =
            before.indices().filter_map(logged).collect();
        for link in self.lineage.links[self.old_links..].iter().filter(|link| link.is_own) {
            if let Some(ancestor) = ancestors.get(&link.source).copied() {
                ancestors.entry(link.successor).or_insert(ancestor);
            }
        }
        let mut known = after.table(Origin::Unknown);
        for index in after.indices() {
            let Some(node) = self.lineage.dumps[stage][index] else { continue };
            known[index] = match ancestors.get(&node) {
                Some(old) if node.0 < self.old_nodes => Origin::Kept(*old),
                Some(old) => Origin::MadeFor(*old),
                None if node.0 < self.old_nodes || self.has_source(node) => continue,
                None => Origin::Wanted,
            };
        }
        let found = origins::infer(dumps, stage, known, evaluator);
        let mut counts = before.table(0);
        found.iter().for_each(|(_, parent)| counts[*parent] += 1);
        for (dumped, parent) in found {
            let nodes = (self.lineage.dumps[stage - 1][parent], self.lineage.dumps[stage][dumped]);
            let (Some(old), Some(new)) = nodes else { continue };
            let takes_place = counts[parent] == 1
                || self.state(old).substitute == Some(new)
                || before.view(parent).is_root() && after.view(dumped).is_root();
            let is_replaced = takes_place && !self.lineage[old].is_in_dump(stage);
            let kind = if is_replaced { LinkKind::Replaced } else { LinkKind::Expanded };
            self.infer([old, new], kind, true, Position::of_dump(stage));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Via {
    AnyLink,
    /// Only to the nodes that were made for one.
    OwnLinks,
}

struct Phase<'a> {
    replay: &'a mut Replay,
    stage: usize,
    before: &'a Dag,
    after: &'a Dag,
    has_new_store: bool,
    /// The legalizers of types and vectors work on one node at a time, and fold none into another.
    folds: bool,
    /// The nodes from which links lead to a node that does work in the later dump.
    continued: HashSet<LoggedIndex>,
}

impl Phase<'_> {
    fn is_present(&self, node: LoggedIndex) -> bool {
        self.replay.lineage[node].is_in_dump(self.stage)
    }

    fn find_continued(&mut self) {
        let lineage = &self.replay.lineage;
        let successors = lineage.links[self.replay.old_links..].iter().map(|link| link.successor);
        // A constant is in the dump too, though not by its id.
        let arrives = |node: &LoggedIndex| self.is_present(*node) || self.replay.is_leaf(*node);
        for node in successors.filter(arrives).collect_vec() {
            self.continue_sources(node, self.replay.lineage[node].is_token());
        }
    }

    /// A load that has become a token has only handed on its chain, and its work is elsewhere.
    fn continue_sources(&mut self, node: LoggedIndex, only_tokens: bool) {
        let (lineage, mut waiting) = (&self.replay.lineage, vec![node]);
        while let Some(node) = waiting.pop() {
            if (lineage[node].is_token() || !only_tokens) && self.continued.insert(node) {
                let links = lineage
                    .sources(node)
                    .rev()
                    .take_while(|link| link.position.stage == self.stage);
                waiting.extend(links.map(|link| link.source));
            }
        }
    }

    fn link(&mut self, source: LoggedIndex, successor: LoggedIndex, kind: LinkKind) {
        self.replay.infer([source, successor], kind, false, Position::of_dump(self.stage));
    }

    /// Follows a node to what its user has in its place.
    fn follow_substitute(&mut self, node: LoggedIndex) {
        let Some(substitute) = self.replay.state(node).substitute else { return };
        let is_logged =
            self.replay.lineage.successors(node).any(|link| link.kind == LinkKind::Replaced);
        if self.continued.contains(&node) || is_logged || self.replay.lineage[node].end.is_some() {
            return;
        }
        if self.replay.is_skipped_by(node, substitute) {
            // Stores that are merged leave their chains too, but then there is a new one.
            let is_removed = !self.has_new_store;
            self.replay.lineage[node].end = is_removed.then_some((self.stage, End::Removed));
        } else {
            let successor =
                self.present_nodes_of(substitute, Via::AnyLink).pop().unwrap_or(substitute);
            self.link(node, successor, LinkKind::Replaced);
        }
    }

    /// Says what became of a node that is gone, if no link does yet.
    fn settle(&mut self, node: LoggedIndex) {
        let lineage = &self.replay.lineage;
        let is_token = lineage[node].is_token();
        let is_handed_on = lineage.successors(node).any(|link| {
            link.kind == LinkKind::Replaced && (is_token || !lineage[link.successor].is_token())
        });
        let is_passing = node.0 >= self.replay.old_nodes;
        let is_settled = is_handed_on || lineage[node].end.is_some();
        if self.continued.contains(&node) || self.replay.is_leaf(node) && is_passing || is_settled {
            return;
        }
        let (successors, kind) = match is_packing(&self.replay.state(node).name) && !is_passing {
            true => (self.unpacked(node), LinkKind::Expanded),
            false if self.folds && !is_token => {
                (Vec::from_iter(self.absorber(node)), LinkKind::Folded)
            }
            false => (Vec::new(), LinkKind::Folded),
        };
        if !successors.is_empty() {
            successors.into_iter().for_each(|successor| self.link(node, successor, kind));
            return self.continue_sources(node, false);
        }
        let root = |stage: usize, dag: &Dag| *lineage.dumps[stage].get(dag.root_index())?;
        if root(self.stage - 1, self.before) == Some(node)
            && let Some(new_root) = root(self.stage, self.after)
        {
            self.link(node, new_root, LinkKind::Replaced);
            return self.continue_sources(node, false);
        }
        // A part is hidden as one that was tried out, unless it is all that shows where the node went.
        let parts = lineage.successors(node).filter(|link| link.is_own).map(|link| link.successor);
        let lost =
            parts.filter(|part| lineage[*part].end == Some((self.stage, End::Lost))).collect_vec();
        if !lost.is_empty() && !is_passing {
            return lost
                .into_iter()
                .for_each(|part| self.replay.lineage[part].is_discarded = false);
        }
        let users = &self.replay.state(node).users;
        let was_needed = |user: &LoggedIndex| {
            let record = &lineage[*user];
            !record.is_discarded && record.end.is_none_or(|(_, end)| end != End::Removed)
        };
        let end = if !is_token && users.iter().any(was_needed) { End::Lost } else { End::Removed };
        let record = &mut self.replay.lineage[node];
        (record.end, record.is_discarded) = (Some((self.stage, end)), is_passing);
    }

    /// What a node that only packed its operands has left behind.
    fn unpacked(&self, node: LoggedIndex) -> Vec<LoggedIndex> {
        let operands = self.replay.state(node).operands.iter().flatten();
        let parts = operands.flat_map(|(operand, _)| self.present_nodes_of(*operand, Via::AnyLink));
        parts.unique().take(NEIGHBOURHOOD).collect()
    }

    /// The nodes of the later dump that `node` is or has led to. The last one stands for it best.
    fn present_nodes_of(&self, node: LoggedIndex, via: Via) -> Vec<LoggedIndex> {
        let (mut found, mut waiting) = (Vec::new(), vec![node]);
        for _ in 0..NEIGHBOURHOOD {
            let Some(node) = waiting.pop() else { break };
            if self.is_present(node) && !self.replay.lineage[node].is_token() {
                found.push(node);
            }
            let links = self.replay.lineage.successors(node).rev().take(NEIGHBOURHOOD);
            let links = links.filter(|link| {
                link.position.stage == self.stage && (link.is_own || via == Via::AnyLink)
            });
            let links = links.into_iter().sorted_by_key(|link| link.kind != LinkKind::Replaced);
            waiting.extend(links.map(|link| link.successor));
        }
        found
    }

    /// Whether it is a load or a store in the dump at `stage`.
    fn has_memory(&self, node: LoggedIndex, stage: usize) -> bool {
        let dag = if stage == self.stage { self.after } else { self.before };
        let version = self.replay.lineage[node].version_from(Position::of_dump(stage));
        let dumped = version
            .filter(|version| version.position.stage == stage)
            .and_then(|version| version.in_dump);
        dumped.is_some_and(|dumped| dag.view(dumped).memory().is_some())
    }

    /// The node that took `node` in: one that was made for a user, and that has the operands of
    /// `node` where the user had `node`.
    fn absorber(&self, node: LoggedIndex) -> Option<LoggedIndex> {
        let inputs = self.inputs(node);
        // A merged access can start at another offset from the same base.
        let base = |node: LoggedIndex| match self.replay.state(node).operands[..] {
            [Some((base, _)), None] => base,
            _ => node,
        };
        let uses_input = |absorber: &LoggedIndex| {
            let is_access = self.has_memory(*absorber, self.stage);
            let mut operands =
                self.replay.state(*absorber).operands.iter().take(NEIGHBOURHOOD).flatten();
            operands.any(|(operand, _)| {
                inputs.contains(operand) || is_access && inputs.contains(&base(*operand))
            })
        };
        let is_access =
            self.has_memory(node, self.stage - 1) || self.replay.state(node).name.ends_with("load");
        let users = self.replay.state(node).users.iter().rev().take(NEIGHBOURHOOD);
        users.filter(|user| !self.replay.lineage[**user].is_token()).find_map(|user| {
            let mut absorbers = self.absorbers_for(*user);
            let takes_inputs = inputs.is_empty() || absorbers.iter().any(uses_input);
            if is_access {
                absorbers.retain(|absorber| self.has_memory(*absorber, self.stage));
            }
            let is_split = absorbers.len() > 1 && !self.is_replaced(*user);
            let works =
                |absorber: &&LoggedIndex| !is_unpacking(&self.replay.state(**absorber).name);
            let nearest = absorbers
                .iter()
                .rev()
                .filter(works)
                .find(|absorber| is_split && uses_input(absorber));
            nearest.or(absorbers.last()).copied().filter(|_| takes_inputs)
        })
    }

    fn is_replaced(&self, node: LoggedIndex) -> bool {
        self.replay.lineage.successors(node).any(|link| link.kind != LinkKind::Expanded)
    }

    /// The nodes that were made for a user or, if it was folded too, for the user that took it in.
    fn absorbers_for(&self, user: LoggedIndex) -> Vec<LoggedIndex> {
        let lineage = &self.replay.lineage;
        let own = self.present_nodes_of(user, Via::OwnLinks);
        let folded = self.present_nodes_of(user, Via::AnyLink).pop().filter(|_| own.is_empty());
        let Some(absorber) = folded else { return own };
        let parent = lineage.parent(absorber).filter(|_| absorber.0 >= self.replay.old_nodes);
        let mut absorbers = self.present_nodes_of(parent.unwrap_or(absorber), Via::OwnLinks);
        absorbers.push(absorber);
        absorbers
    }

    /// The nodes of the later dump that gave `node` its values, directly or through nodes now gone.
    fn inputs(&self, node: LoggedIndex) -> Vec<LoggedIndex> {
        let (mut inputs, mut below) = (Vec::new(), vec![node]);
        for at in 0..NEIGHBOURHOOD {
            let Some(user) = below.get(at) else { break };
            for (operand, result) in
                self.replay.state(*user).operands.iter().take(NEIGHBOURHOOD).flatten()
            {
                if self.replay.state(*operand).is_chain(*result) || self.replay.is_leaf(*operand) {
                    continue;
                }
                let own = self.present_nodes_of(*operand, Via::OwnLinks);
                match own.is_empty() {
                    true => below.push(*operand),
                    false => inputs.extend(own),
                }
                inputs.extend(self.replay.state(*operand).substitute);
            }
        }
        inputs
    }
}
