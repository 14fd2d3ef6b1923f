//! Guessing, from two dumps alone, which old node each new node was made for.
//!
//! A pass puts a few new nodes in the place of an old one. They use each other and what stands for
//! the old node's operands, and they tend to have its opcode. So each way to give new nodes owners
//! has a cost: how far it is from that. A pass from the operands up finds each node's likely owners,
//! and one from the users down chooses among them. A node whose owner is in doubt gets none.
//!
//! The costs were fitted to LLVM's own source lines, on other programs than those with which
//! `tests/cli/locations.rs` checks them.

use hashbrown::HashMap;
use itertools::Itertools;

use crate::dag::{Dag, Node, NodeIndex, NodeTable};
use crate::sort;

type Cost = u32;

/// An operand that stands for the owner's, but in another position.
const MOVED: Cost = 4;
/// An operand that was made for the same owner.
const SIBLING: Cost = 2;
/// Each old node between an owner and the operand's, which must have been folded.
const FOLDED_BELOW: Cost = 4;
/// Each old node between a user's owner and this one. It costs more, because what a combine makes
/// of several nodes is for the topmost.
const FOLDED_ABOVE: Cost = 6;
/// An operand that has nothing to do with the owner's.
const UNRELATED: Cost = 8;
/// Passes rewire chains freely, so one says little.
const MAX_CHAIN: Cost = 1;
/// An opcode such as `uaddo` or `setcc` for an `add`, and any other.
const RELATED_OPCODE: Cost = 2;
const OTHER_OPCODE: Cost = 4;
/// A bitwise operation splits into its like and nothing else.
const OTHER_THAN_BITWISE: Cost = 5;
/// The owner's opcode, with a constant operand where it had none or the other way round.
const OTHER_FORM: Cost = 3;
/// Another place in memory or in the source.
const OTHER_PLACE: Cost = 8;
/// Another owner than the node created next. A pass numbers one owner's nodes in a row.
const INTERLEAVED: Cost = 3;
/// How much better than the next an owner has to be.
const MIN_LEAD: Cost = 2;
/// Past this, and one for each edge, even the best owner is too far-fetched.
const MAX_COST: Cost = 12;

/// The owners kept for one node, and the old nodes looked at around one. Both keep the work linear.
const MAX_CANDIDATES: usize = 12;
const NEIGHBOURHOOD: usize = 32;

/// What is known of a node of the later dump. Indices are of the earlier one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Kept(NodeIndex),
    MadeFor(NodeIndex),
    Wanted,
    Unknown,
}

impl Origin {
    fn old(self) -> Option<NodeIndex> {
        match self {
            Self::Kept(old) | Self::MadeFor(old) => Some(old),
            Self::Wanted | Self::Unknown => None,
        }
    }
}

/// Whether an opcode only puts its operands side by side, so that it leaves no node when it goes.
pub(super) fn is_packing(name: &str) -> bool {
    matches!(name, "build_pair" | "concat_vectors" | "merge_values")
}

/// Whether an opcode only packs, unpacks or renames bits, and so is likely to leave no node.
fn is_free(name: &str) -> bool {
    is_packing(name)
        || name.starts_with("Assert")
        || matches!(
            name,
            "extract_element"
                | "extract_subvector"
                | "bitcast"
                | "truncate"
                | "any_extend"
                | "TokenFactor"
        )
}

/// Pairs of a wanted node and its owner.
pub(super) fn infer(
    before: &Dag,
    after: &Dag,
    origins: NodeTable<Origin>,
) -> Vec<(NodeIndex, NodeIndex)> {
    let is_wanted =
        |it: &NodeIndex| origins[*it] == Origin::Wanted && !after.view(*it).edges().is_empty();
    let wanted: Vec<NodeIndex> = after.sorted_indices().into_iter().filter(is_wanted).collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let mut search = Search::new(before, after, origins);
    for node in &wanted {
        search.find_candidates(after.view(*node));
    }
    let mut found = Vec::new();
    for node in wanted.into_iter().rev() {
        let owner = search.choose(after.view(node));
        search.origins[node] = owner.map_or(Origin::Unknown, Origin::MadeFor);
        found.extend(owner.map(|owner| (node, owner)));
    }
    sort::by_key(&mut found, |it| after.view(it.0).label());
    found
}

/// An old node below another, with how many folded nodes are between, and under which operand.
#[derive(Clone, Copy)]
struct Path {
    folded: u32,
    position: usize,
}

struct Search<'a> {
    before: &'a Dag,
    after: &'a Dag,
    origins: NodeTable<Origin>,
    is_kept: NodeTable<bool>,
    /// The old nodes that are gone or were morphed.
    may_own: NodeTable<bool>,
    /// By the upper and the lower old node.
    paths: HashMap<(NodeIndex, NodeIndex), Path>,
    /// The possible owners near each old node.
    above: NodeTable<Vec<NodeIndex>>,
    below: NodeTable<Vec<NodeIndex>>,
    /// For each wanted node, what each owner costs for it and the nodes below, over the best.
    candidates: NodeTable<Vec<(NodeIndex, Cost)>>,
    /// The wanted nodes that depend on no value, such as those that build a constant.
    is_constant: NodeTable<bool>,
    by_number: HashMap<u64, NodeIndex>,
}

impl<'a> Search<'a> {
    fn new(before: &'a Dag, after: &'a Dag, origins: NodeTable<Origin>) -> Self {
        let (mut is_kept, mut may_own) = (before.table(false), before.table(false));
        for node in before.nodes() {
            may_own[node.index] = node.label().is_some() && !node.edges().is_empty();
        }
        for node in after.nodes() {
            if let Origin::Kept(old) = origins[node.index] {
                is_kept[old] = true;
                may_own[old] &= before.view(old).name() != node.name();
            }
        }
        let number =
            |node: Node<'_>| node.label().filter(|it| !it.is_address()).map(|it| it.value());
        let mut search = Self {
            before,
            after,
            origins,
            is_kept,
            may_own,
            paths: HashMap::new(),
            above: before.table(Vec::new()),
            below: before.table(Vec::new()),
            candidates: after.table(Vec::new()),
            is_constant: after.table(false),
            by_number: after.nodes().filter_map(|it| Some((number(it)?, it.index))).collect(),
        };
        before.nodes().for_each(|node| search.find_paths(node));
        search
    }

    /// Looks below an old node, through those that are gone.
    fn find_paths(&mut self, top: Node<'_>) {
        let direct = top.edges().iter().enumerate();
        let mut queue: Vec<_> =
            direct.map(|(position, it)| (it.def, Path { folded: 0, position })).collect();
        let (limit, mut next) = (queue.len() + NEIGHBOURHOOD, 0);
        while let Some(&(index, path)) = queue.get(next) {
            next += 1;
            let Some(node) = self.before.try_view(index).filter(|it| it.label().is_some()) else {
                continue;
            };
            if self.paths.try_insert((top.index, index), path).is_err() {
                continue;
            }
            if self.may_own[top.index] && self.above[index].len() < NEIGHBOURHOOD {
                self.above[index].push(top.index);
            }
            if !self.is_kept[index] {
                if self.may_own[index] && self.below[top.index].len() < NEIGHBOURHOOD {
                    self.below[top.index].push(index);
                }
                let path = Path { folded: path.folded + u32::from(!is_free(node.name())), ..path };
                let room = limit.saturating_sub(queue.len());
                queue.extend(node.edges().iter().take(room).map(|it| (it.def, path)));
            }
        }
    }

    /// The cost of an edge from a node made for `upper` to one made for `lower`.
    fn edge_cost(
        &self,
        user: Node<'_>,
        position: usize,
        [upper, lower]: [NodeIndex; 2],
        per_fold: Cost,
    ) -> Cost {
        let cost = match self.paths.get(&(upper, lower)) {
            _ if upper == lower => SIBLING,
            Some(path) => {
                path.folded * per_fold + if path.position == position { 0 } else { MOVED }
            }
            None => UNRELATED,
        };
        cost.min(if user.operand_is_chain(position) { MAX_CHAIN } else { UNRELATED })
    }

    /// What `owner` costs for a node and all that is below it.
    fn cost_from_below(&self, node: Node<'_>, owner: NodeIndex) -> Cost {
        let operand_cost = |(position, edge): (usize, &crate::dag::Edge)| {
            let cost = |lower| self.edge_cost(node, position, [owner, lower], FOLDED_BELOW);
            match *self.origins.get(edge.def)? {
                // What was made for a node that is still there is below it.
                Origin::Kept(old) if old == owner => Some(UNRELATED),
                Origin::Kept(old) if self.before.view(old).edges().is_empty() => None,
                Origin::Kept(old) | Origin::MadeFor(old) => Some(cost(old)),
                _ => self.candidates[edge.def].iter().map(|(old, extra)| cost(*old) + extra).min(),
            }
        };
        let operands = node.edges().iter().enumerate().take(NEIGHBOURHOOD).filter_map(operand_cost);
        unlikeness(node, self.before.view(owner)) + operands.sum::<Cost>()
    }

    fn find_candidates(&mut self, node: Node<'_>) {
        let mut owners = Vec::new();
        let mut is_constant = node.memory().is_none();
        for operand in node.operand_nodes().take(NEIGHBOURHOOD) {
            is_constant &= operand.edges().is_empty() || self.is_constant[operand.index];
            let own = self.candidates[operand.index].iter().map(|it| it.0);
            for old in own.chain(self.origins[operand.index].old()) {
                owners.extend(
                    self.above[old].iter().copied().chain(self.may_own[old].then_some(old)),
                );
            }
        }
        self.is_constant[node.index] = is_constant;
        if is_constant {
            return;
        }
        sort::by_key(&mut owners, |owner| *owner);
        owners.dedup();
        let mut costs =
            owners.into_iter().map(|it| (it, self.cost_from_below(node, it))).collect_vec();
        sort::by_key(&mut costs, |it| it.1);
        costs.truncate(MAX_CANDIDATES);
        let least = costs.first().map_or(0, |it| it.1);
        self.candidates[node.index] =
            costs.into_iter().map(|(it, cost)| (it, cost - least)).collect();
    }

    fn choose(&self, node: Node<'_>) -> Option<NodeIndex> {
        let users = node.uses().take(NEIGHBOURHOOD).filter_map(|it| {
            let user = self.after.at(it.user());
            Some((user, it.operand(), self.origins[user.index].old()?))
        });
        let users = users.collect_vec();
        let mut owners = self.candidates[node.index].iter().map(|it| it.0).collect_vec();
        for (_, _, old) in &users {
            owners
                .extend(self.below[*old].iter().copied().chain(self.may_own[*old].then_some(*old)));
        }
        if self.is_constant[node.index] {
            // A constant is shared by all that use it, unless it plainly is an old node's value.
            let replaces = |old: &NodeIndex| {
                let is_at = |it: &Path, position| it.folded == 0 && it.position == position;
                users
                    .iter()
                    .any(|user| self.paths.get(&(user.2, *old)).is_some_and(|it| is_at(it, user.1)))
            };
            owners.retain(replaces);
        }
        let is_root = |old: &NodeIndex| self.before.view(*old).is_root() && self.may_own[*old];
        owners.extend(
            Some(self.before.root_index())
                .filter(|it| node.is_root() && self.before.is_live(*it) && is_root(it)),
        );
        sort::by_key(&mut owners, |owner| *owner);
        owners.dedup();

        let next = node.label().and_then(|it| self.by_number.get(&it.value().checked_add(1)?));
        let next = next.and_then(|it| self.origins[*it].old());
        let cost = |owner: NodeIndex| {
            let above = users.iter().map(|(user, position, old)| {
                self.edge_cost(*user, *position, [*old, owner], FOLDED_ABOVE)
            });
            let order = if next.is_none_or(|it| it == owner) { 0 } else { INTERLEAVED };
            self.cost_from_below(node, owner) + above.sum::<Cost>() + order
        };
        let costs = owners.into_iter().map(|it| (cost(it), it)).k_smallest(2).collect_vec();
        let edges = (users.len() + node.edges().len().min(NEIGHBOURHOOD)) as Cost;
        let (best, owner) = *costs.first()?;
        let is_clear = costs.get(1).is_none_or(|second| second.0 >= best + MIN_LEAD);
        (is_clear && best <= MAX_COST + edges).then_some(owner)
    }
}

/// How unlike an old node a new one is, taken by themselves.
fn unlikeness(new: Node<'_>, old: Node<'_>) -> Cost {
    let opcode = match new.name() == old.name() {
        true => 0,
        false if contains_opcode(new.name(), old.name()) => RELATED_OPCODE,
        false if is_expansion(new.name(), old.name()) => RELATED_OPCODE,
        false if matches!(old.name(), "and" | "or" | "xor") => OTHER_THAN_BITWISE,
        false => OTHER_OPCODE,
    };
    let access =
        |node: Node<'_>| node.memory().map(|it| (it.pointer().map(String::from), it.is_store()));
    let is_other_access = access(new).is_some_and(|it| {
        it.0.as_ref().is_some_and(|it| it.starts_with("%ir")) && access(old) != Some(it)
    });
    let is_other_line = new.location_text().zip(old.location_text()).is_some_and(|(a, b)| a != b);
    let has_constant = |node: Node<'_>| {
        node.operand_nodes()
            .take(NEIGHBOURHOOD)
            .any(|it| it.name() == "Constant" || it.name() == "BUILD_VECTOR")
    };
    let is_other_form = new.name() == old.name() && has_constant(new) != has_constant(old);
    opcode
        + OTHER_FORM * Cost::from(is_other_form)
        + OTHER_PLACE * (Cost::from(is_other_access) + Cost::from(is_other_line))
}

/// Targets spell an operation in capitals, and with more letters around it.
fn contains_opcode(name: &str, old: &str) -> bool {
    let old = old.rsplit("::").next().unwrap_or(old).as_bytes();
    let name = name.rsplit("::").next().unwrap_or(name).as_bytes();
    !old.is_empty() && name.windows(old.len()).any(|part| part.eq_ignore_ascii_case(old))
}

/// Whether the arithmetic of a wide `old` takes a `name` when it is done in halves.
fn is_expansion(name: &str, old: &str) -> bool {
    match old {
        "mul" => matches!(name, "add" | "shl" | "vector_shuffle" | "bitcast"),
        "shl" | "srl" | "sra" => {
            matches!(name, "or" | "shl" | "srl" | "sra" | "fshl" | "fshr" | "select")
        }
        "add" | "sub" => matches!(name, "setcc" | "select" | "zero_extend" | "and"),
        "load" | "store" => matches!(name, "add" | "or" | "TokenFactor"),
        _ => false,
    }
}
