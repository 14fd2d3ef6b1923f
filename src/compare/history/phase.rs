//! The links that two dumps suggest, for the nodes that no event accounts for.

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::lineage::{End, LifeIndex, LinkKind, Moment};
use super::replay::Replay;
use crate::compare::owners::{self, NEIGHBOURHOOD, Origin, is_packing};
use crate::dag::{Dag, Node, NodeIndex};
use crate::read::Dump;
use crate::sort;

impl Replay {
    pub(super) fn end_phase(&mut self, stage: usize, dumps: &[Dump]) {
        let (before, after) = (dumps[stage - 1].dag(), dumps[stage].dag());
        let old = before.indices().filter_map(|it| self.lineage.dumps[stage - 1][it]);
        let is_unchanged = old.into_iter().all(|it| self.lineage[it].is_in_dump(stage));
        if is_unchanged && self.states.len() == self.old_lives {
            return;
        }
        self.adopt_orphans(stage, dumps);
        // Users come first, because a node that was folded is found again through them.
        let old =
            before.sorted_indices().into_iter().filter_map(|it| self.lineage.dumps[stage - 1][it]);
        let gone: Vec<LifeIndex> = old
            .chain((self.old_lives..self.states.len()).map(LifeIndex))
            .filter(|it| !self.lineage[*it].is_in_dump(stage))
            .rev()
            .collect();
        let is_new = |node: &Node<'_>| {
            self.lineage.dumps[stage][node.index].is_some_and(|life| life.0 >= self.old_lives)
        };
        let has_new_store = after
            .nodes()
            .filter(is_new)
            .any(|node| node.memory().is_some_and(|access| access.is_store()));
        let mut phase =
            Phase { replay: self, stage, before, after, has_new_store, continued: HashSet::new() };
        phase.find_continued();
        for life in &gone {
            phase.follow_substitute(*life);
        }
        phase.find_continued();
        for life in &gone {
            phase.settle(*life);
        }
    }

    /// Finds an owner for each new node that has none.
    fn adopt_orphans(&mut self, stage: usize, dumps: &[Dump]) {
        let (before, after) = (dumps[stage - 1].dag(), dumps[stage].dag());
        let mut ancestors: HashMap<LifeIndex, NodeIndex> = HashMap::new();
        for index in before.indices() {
            ancestors.extend(self.lineage.dumps[stage - 1][index].map(|life| (life, index)));
        }
        for link in self.lineage.links[self.old_links..].iter().filter(|link| link.is_own) {
            if let Some(ancestor) = ancestors.get(&link.source).copied() {
                ancestors.entry(link.successor).or_insert(ancestor);
            }
        }
        let mut known = after.table(Origin::Unknown);
        for index in after.indices() {
            let Some(life) = self.lineage.dumps[stage][index] else { continue };
            known[index] = match ancestors.get(&life) {
                Some(old) if life.0 < self.old_lives => Origin::Kept(*old),
                Some(old) => Origin::MadeFor(*old),
                None if life.0 < self.old_lives || self.lineage.owner(life).is_some() => continue,
                None => Origin::Wanted,
            };
        }
        let found = owners::infer(dumps, stage, known);
        let counts = found.iter().counts_by(|it| it.1);
        for (node, owner) in found {
            let lives = (self.lineage.dumps[stage - 1][owner], self.lineage.dumps[stage][node]);
            let (Some(old), Some(new)) = lives else { continue };
            let takes_place = counts[&owner] == 1
                || self.state(old).substitute == Some(new)
                || before.view(owner).is_root() && after.view(node).is_root();
            let is_replaced = takes_place && !self.lineage[old].is_in_dump(stage);
            let kind = if is_replaced { LinkKind::Replaced } else { LinkKind::Part };
            self.infer([old, new], kind, true, Moment::of_dump(stage));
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
    continued: HashSet<LifeIndex>,
}

impl Phase<'_> {
    fn is_present(&self, life: LifeIndex) -> bool {
        self.replay.lineage[life].is_in_dump(self.stage)
    }

    fn find_continued(&mut self) {
        let lineage = &self.replay.lineage;
        let successors = lineage.links[self.replay.old_links..].iter().map(|link| link.successor);
        // A constant is in the dump too, though not by its id.
        let arrives = |it: &LifeIndex| self.is_present(*it) || self.replay.is_leaf(*it);
        for life in successors.filter(arrives).collect_vec() {
            self.continue_sources(life, self.replay.lineage[life].is_token);
        }
    }

    /// A load that has become a token has only handed on its chain, and its work is elsewhere.
    fn continue_sources(&mut self, life: LifeIndex, only_tokens: bool) {
        let (lineage, mut waiting) = (&self.replay.lineage, vec![life]);
        while let Some(life) = waiting.pop() {
            if (lineage[life].is_token || !only_tokens) && self.continued.insert(life) {
                let links =
                    lineage.sources(life).rev().take_while(|it| it.moment.stage == self.stage);
                waiting.extend(links.map(|link| link.source));
            }
        }
    }

    fn link(&mut self, source: LifeIndex, successor: LifeIndex, kind: LinkKind) {
        self.replay.infer([source, successor], kind, false, Moment::of_dump(self.stage));
    }

    /// Follows a node to what its user has in its place.
    fn follow_substitute(&mut self, life: LifeIndex) {
        let Some(substitute) = self.replay.state(life).substitute else { return };
        let is_logged =
            self.replay.lineage.successors(life).any(|it| it.kind == LinkKind::Replaced);
        if self.continued.contains(&life) || is_logged || self.replay.lineage[life].end.is_some() {
            return;
        }
        if self.replay.is_skipped_by(life, substitute) {
            // Stores that are merged leave their chains too, but then there is a new one.
            let is_removed = !self.has_new_store;
            self.replay.lineage[life].end = is_removed.then_some((self.stage, End::Removed));
        } else {
            let successor = self.present_nodes_of(substitute, false).pop().unwrap_or(substitute);
            self.link(life, successor, LinkKind::Replaced);
        }
    }

    /// Says what became of a node that is gone, if no link does yet.
    fn settle(&mut self, life: LifeIndex) {
        let is_handed_on =
            self.replay.lineage.successors(life).any(|it| {
                it.kind == LinkKind::Replaced && !self.replay.lineage[it.successor].is_token
            });
        let is_passing = life.0 >= self.replay.old_lives;
        let is_settled = is_handed_on || self.replay.lineage[life].end.is_some();
        if self.continued.contains(&life) || self.replay.is_leaf(life) && is_passing || is_settled {
            return;
        }
        let is_token = self.replay.lineage[life].is_token;
        let (successors, kind) = match is_packing(&self.replay.state(life).name) && !is_passing {
            _ if is_token => (Vec::new(), LinkKind::Folded),
            true => (self.unpacked(life), LinkKind::Part),
            false => (self.host(life).into_iter().collect(), LinkKind::Folded),
        };
        if !successors.is_empty() {
            successors.into_iter().for_each(|it| self.link(life, it, kind));
            return self.continue_sources(life, false);
        }
        let is_root = self.replay.lineage.dumps[self.stage - 1].get(self.before.root_index())
            == Some(&Some(life));
        let new_root =
            self.replay.lineage.dumps[self.stage].get(self.after.root_index()).copied().flatten();
        if let Some(new_root) = new_root.filter(|_| is_root) {
            self.link(life, new_root, LinkKind::Replaced);
            return self.continue_sources(life, false);
        }
        let users = &self.replay.state(life).users;
        let was_needed = |user: &LifeIndex| {
            let record = &self.replay.lineage[*user];
            !record.is_discarded && record.end.is_none_or(|it| it.1 != End::Removed)
        };
        let end = if !is_token && users.iter().any(was_needed) { End::Lost } else { End::Removed };
        let record = &mut self.replay.lineage[life];
        (record.end, record.is_discarded) = (Some((self.stage, end)), is_passing);
    }

    /// What a node that only packed its operands has left behind.
    fn unpacked(&self, life: LifeIndex) -> Vec<LifeIndex> {
        let operands = self.replay.state(life).operands.iter().flatten();
        operands
            .flat_map(|it| self.present_nodes_of(it.0, false))
            .unique()
            .take(NEIGHBOURHOOD)
            .collect()
    }

    /// The nodes of the later dump that `life` is or has led to. The last one stands for it best.
    fn present_nodes_of(&self, life: LifeIndex, only_own: bool) -> Vec<LifeIndex> {
        let (mut found, mut waiting) = (Vec::new(), vec![life]);
        for _ in 0..NEIGHBOURHOOD {
            let Some(life) = waiting.pop() else { break };
            if self.is_present(life) && !self.replay.lineage[life].is_token {
                found.push(life);
            }
            let links = self.replay.lineage.successors(life).rev().take(NEIGHBOURHOOD);
            let links =
                links.filter(|it| it.moment.stage == self.stage && (it.is_own || !only_own));
            let links = sort::sorted(links, |link| link.kind != LinkKind::Replaced).into_iter();
            waiting.extend(links.map(|it| it.successor));
        }
        found
    }

    fn node_in(&self, life: LifeIndex, stage: usize) -> Option<Node<'_>> {
        let dag = if stage == self.stage { self.after } else { self.before };
        let sighting = self.replay.lineage[life].sighting_from(Moment::of_dump(stage))?;
        sighting.node.filter(|_| sighting.moment.stage == stage).map(|it| dag.view(it))
    }

    /// The node that took `life` in: one that was made for a user, and that has the operands of
    /// `life` where the user had `life`.
    fn host(&self, life: LifeIndex) -> Option<LifeIndex> {
        let inputs = self.inputs(life);
        // A merged access can start at another offset from the same base.
        let base = |life: LifeIndex| match self.replay.state(life).operands[..] {
            [Some((base, _)), None] => base,
            _ => life,
        };
        let uses_input = |host: &LifeIndex| {
            let is_access = self.node_in(*host, self.stage).is_some_and(|it| it.memory().is_some());
            let mut operands =
                self.replay.state(*host).operands.iter().take(NEIGHBOURHOOD).flatten();
            operands.any(|it| inputs.contains(&it.0) || is_access && inputs.contains(&base(it.0)))
        };
        let has_memory =
            |life, stage| self.node_in(life, stage).is_some_and(|it| it.memory().is_some());
        let is_access =
            has_memory(life, self.stage - 1) || self.replay.state(life).name.ends_with("load");
        let users = self.replay.state(life).users.iter().rev().take(NEIGHBOURHOOD);
        let users = users.filter(|it| !self.replay.lineage[**it].is_token);
        users.into_iter().find_map(|user| {
            let mut hosts = self.hosts_for(*user);
            let takes_inputs = inputs.is_empty() || hosts.iter().any(uses_input);
            if is_access {
                hosts.retain(|host| has_memory(*host, self.stage));
            }
            let is_split = hosts.len() > 1 && !self.is_replaced(*user);
            let nearest = hosts.iter().rev().find(|it| is_split && uses_input(it));
            nearest.or(hosts.last()).copied().filter(|_| takes_inputs)
        })
    }

    fn is_replaced(&self, life: LifeIndex) -> bool {
        self.replay.lineage.successors(life).any(|it| it.kind != LinkKind::Part)
    }

    /// The nodes that were made for a user or, if it was folded too, for the user that took it in.
    fn hosts_for(&self, user: LifeIndex) -> Vec<LifeIndex> {
        let lineage = &self.replay.lineage;
        let own = self.present_nodes_of(user, true);
        let folded = self.present_nodes_of(user, false).pop().filter(|_| own.is_empty());
        let Some(host) = folded else { return own };
        let owner = lineage.owner(host).filter(|_| host.0 >= self.replay.old_lives);
        let mut hosts = self.present_nodes_of(owner.unwrap_or(host), true);
        hosts.push(host);
        hosts
    }

    /// The nodes of the later dump that gave `life` its values, directly or through nodes now gone.
    fn inputs(&self, life: LifeIndex) -> Vec<LifeIndex> {
        let (mut inputs, mut below) = (Vec::new(), vec![life]);
        for position in 0..NEIGHBOURHOOD {
            let Some(user) = below.get(position) else { break };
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
