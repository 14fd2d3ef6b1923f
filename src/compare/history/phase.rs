//! The links that two dumps suggest, for the nodes that no event accounts for.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::lineage::{End, LinkKind, LoggedIndex, Position};
use super::replay::Replay;
use crate::compare::owners::{self, NEIGHBOURHOOD, Origin, is_packing};
use crate::dag::{Dag, Node, NodeIndex};
use crate::ir::MemOperand;
use crate::read::Dump;
use crate::sort;

impl Replay {
    pub(super) fn end_phase(&mut self, stage: usize, dumps: &[Dump]) {
        let (before, after) = (dumps[stage - 1].dag(), dumps[stage].dag());
        let old = before.indices().filter_map(|it| self.lineage.dumps[stage - 1][it]);
        let is_unchanged = old.into_iter().all(|it| self.lineage[it].is_in_dump(stage));
        if is_unchanged && self.states.len() == self.old_nodes {
            return;
        }
        self.adopt_orphans(stage, dumps);
        // Users come first, because a node that was folded is found again through them.
        let old =
            before.sorted_indices().into_iter().filter_map(|it| self.lineage.dumps[stage - 1][it]);
        let gone: Vec<LoggedIndex> = old
            .chain((self.old_nodes..self.states.len()).map(LoggedIndex))
            .filter(|it| !self.lineage[*it].is_in_dump(stage))
            .rev()
            .collect();
        let mut stores =
            after.nodes().filter(|node| node.memory().is_some_and(MemOperand::is_store));
        let is_new = |node: LoggedIndex| node.0 >= self.old_nodes;
        let has_new_store =
            stores.any(|store| self.lineage.dumps[stage][store.index].is_some_and(is_new));
        let mut phase =
            Phase { replay: self, stage, before, after, has_new_store, continued: HashSet::new() };
        phase.find_continued();
        for node in &gone {
            phase.follow_substitute(*node);
        }
        phase.find_continued();
        for node in &gone {
            phase.settle(*node);
        }
    }

    /// Finds an owner for each new node that has none.
    fn adopt_orphans(&mut self, stage: usize, dumps: &[Dump]) {
        let (before, after) = (dumps[stage - 1].dag(), dumps[stage].dag());
        let mut ancestors: HashMap<LoggedIndex, NodeIndex> = HashMap::new();
        for index in before.indices() {
            ancestors.extend(self.lineage.dumps[stage - 1][index].map(|node| (node, index)));
        }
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
                None if node.0 < self.old_nodes || self.lineage.owner(node).is_some() => continue,
                None => Origin::Wanted,
            };
        }
        let found = owners::infer(dumps, stage, known);
        let counts = found.iter().counts_by(|it| it.1);
        for (dumped, owner) in found {
            let nodes = (self.lineage.dumps[stage - 1][owner], self.lineage.dumps[stage][dumped]);
            let (Some(old), Some(new)) = nodes else { continue };
            let takes_place = counts[&owner] == 1
                || self.state(old).substitute == Some(new)
                || before.view(owner).is_root() && after.view(dumped).is_root();
            let is_replaced = takes_place && !self.lineage[old].is_in_dump(stage);
            let kind = if is_replaced { LinkKind::Replaced } else { LinkKind::Expanded };
            self.infer([old, new], kind, true, Position::of_dump(stage));
        }
    }
}

struct Phase<'a> {
    replay: &'a mut Replay,
    stage: usize,
    before: &'a Dag,
    after: &'a Dag,
    has_new_store: bool,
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
        let arrives = |it: &LoggedIndex| self.is_present(*it) || self.replay.is_leaf(*it);
        for node in successors.filter(arrives).collect_vec() {
            self.continue_sources(node, self.replay.lineage[node].is_token);
        }
    }

    /// A load that has become a token has only handed on its chain, and its work is elsewhere.
    fn continue_sources(&mut self, node: LoggedIndex, only_tokens: bool) {
        let (lineage, mut waiting) = (&self.replay.lineage, vec![node]);
        while let Some(node) = waiting.pop() {
            if (lineage[node].is_token || !only_tokens) && self.continued.insert(node) {
                let links =
                    lineage.sources(node).rev().take_while(|it| it.position.stage == self.stage);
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
            self.replay.lineage.successors(node).any(|it| it.kind == LinkKind::Replaced);
        if self.continued.contains(&node) || is_logged || self.replay.lineage[node].end.is_some() {
            return;
        }
        if self.replay.is_skipped_by(node, substitute) {
            // Stores that are merged leave their chains too, but then there is a new one.
            let is_removed = !self.has_new_store;
            self.replay.lineage[node].end = is_removed.then_some((self.stage, End::Removed));
        } else {
            let successor = self.present_nodes_of(substitute, false).pop().unwrap_or(substitute);
            self.link(node, successor, LinkKind::Replaced);
        }
    }

    /// Says what became of a node that is gone, if no link does yet.
    fn settle(&mut self, node: LoggedIndex) {
        let is_handed_on =
            self.replay.lineage.successors(node).any(|it| {
                it.kind == LinkKind::Replaced && !self.replay.lineage[it.successor].is_token
            });
        let is_passing = node.0 >= self.replay.old_nodes;
        let is_settled = is_handed_on || self.replay.lineage[node].end.is_some();
        if self.continued.contains(&node) || self.replay.is_leaf(node) && is_passing || is_settled {
            return;
        }
        let is_token = self.replay.lineage[node].is_token;
        let (successors, kind) = match is_packing(&self.replay.state(node).name) && !is_passing {
            _ if is_token => (Vec::new(), LinkKind::Folded),
            true => (self.unpacked(node), LinkKind::Expanded),
            false => (self.absorber(node).into_iter().collect(), LinkKind::Folded),
        };
        if !successors.is_empty() {
            successors.into_iter().for_each(|it| self.link(node, it, kind));
            return self.continue_sources(node, false);
        }
        let is_root = self.replay.lineage.dumps[self.stage - 1].get(self.before.root_index())
            == Some(&Some(node));
        let new_root =
            self.replay.lineage.dumps[self.stage].get(self.after.root_index()).copied().flatten();
        if let Some(new_root) = new_root.filter(|_| is_root) {
            self.link(node, new_root, LinkKind::Replaced);
            return self.continue_sources(node, false);
        }
        let users = &self.replay.state(node).users;
        let was_needed = |user: &LoggedIndex| {
            let record = &self.replay.lineage[*user];
            !record.is_discarded && record.end.is_none_or(|it| it.1 != End::Removed)
        };
        let end = if !is_token && users.iter().any(was_needed) { End::Lost } else { End::Removed };
        let record = &mut self.replay.lineage[node];
        (record.end, record.is_discarded) = (Some((self.stage, end)), is_passing);
    }

    /// What a node that only packed its operands has left behind.
    fn unpacked(&self, node: LoggedIndex) -> Vec<LoggedIndex> {
        let operands = self.replay.state(node).operands.iter().flatten();
        operands
            .flat_map(|it| self.present_nodes_of(it.0, false))
            .unique()
            .take(NEIGHBOURHOOD)
            .collect()
    }

    /// The nodes of the later dump that `node` is or has led to. The last one stands for it best.
    fn present_nodes_of(&self, node: LoggedIndex, only_own: bool) -> Vec<LoggedIndex> {
        let (mut found, mut waiting) = (Vec::new(), vec![node]);
        for _ in 0..NEIGHBOURHOOD {
            let Some(node) = waiting.pop() else { break };
            if self.is_present(node) && !self.replay.lineage[node].is_token {
                found.push(node);
            }
            let links = self.replay.lineage.successors(node).rev().take(NEIGHBOURHOOD);
            let links =
                links.filter(|it| it.position.stage == self.stage && (it.is_own || !only_own));
            let links = sort::sorted(links, |link| link.kind != LinkKind::Replaced).into_iter();
            waiting.extend(links.map(|it| it.successor));
        }
        found
    }

    fn node_in(&self, node: LoggedIndex, stage: usize) -> Option<Node<'_>> {
        let dag = if stage == self.stage { self.after } else { self.before };
        let version = self.replay.lineage[node].version_from(Position::of_dump(stage))?;
        version.in_dump.filter(|_| version.position.stage == stage).map(|it| dag.view(it))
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
            let is_access =
                self.node_in(*absorber, self.stage).is_some_and(|it| it.memory().is_some());
            let mut operands =
                self.replay.state(*absorber).operands.iter().take(NEIGHBOURHOOD).flatten();
            operands.any(|it| inputs.contains(&it.0) || is_access && inputs.contains(&base(it.0)))
        };
        let has_memory =
            |node, stage| self.node_in(node, stage).is_some_and(|it| it.memory().is_some());
        let is_access =
            has_memory(node, self.stage - 1) || self.replay.state(node).name.ends_with("load");
        let users = self.replay.state(node).users.iter().rev().take(NEIGHBOURHOOD);
        let users = users.filter(|it| !self.replay.lineage[**it].is_token);
        users.into_iter().find_map(|user| {
            let mut absorbers = self.absorbers_for(*user);
            let takes_inputs = inputs.is_empty() || absorbers.iter().any(uses_input);
            if is_access {
                absorbers.retain(|absorber| has_memory(*absorber, self.stage));
            }
            let is_split = absorbers.len() > 1 && !self.is_replaced(*user);
            let nearest = absorbers.iter().rev().find(|it| is_split && uses_input(it));
            nearest.or(absorbers.last()).copied().filter(|_| takes_inputs)
        })
    }

    fn is_replaced(&self, node: LoggedIndex) -> bool {
        self.replay.lineage.successors(node).any(|it| it.kind != LinkKind::Expanded)
    }

    /// The nodes that were made for a user or, if it was folded too, for the user that took it in.
    fn absorbers_for(&self, user: LoggedIndex) -> Vec<LoggedIndex> {
        let lineage = &self.replay.lineage;
        let own = self.present_nodes_of(user, true);
        let folded = self.present_nodes_of(user, false).pop().filter(|_| own.is_empty());
        let Some(absorber) = folded else { return own };
        let owner = lineage.owner(absorber).filter(|_| absorber.0 >= self.replay.old_nodes);
        let mut absorbers = self.present_nodes_of(owner.unwrap_or(absorber), true);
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
                let own = self.present_nodes_of(*operand, true);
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
