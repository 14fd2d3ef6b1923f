//! An order and a numbering of nodes that depend on the graph's structure alone.
//!
//! The root's operands are ordered, so a search from it numbers the live nodes. Dead nodes have no
//! such order, and are sorted by a hash of what lies below and above them.

use std::collections::VecDeque;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::dag::{Dag, ENTRY, Index, NONE, Node};
use crate::ir::{Payload, Sink};

/// Each round tells apart look-alike dead nodes whose difference is one turn further away.
const MAX_REFINEMENTS: usize = 8;

pub(crate) struct Canonical {
    /// Every node, operands first.
    pub(crate) order: Vec<Index>,
    pub(super) numbers: Vec<u32>,
    /// What each address in a payload prints as.
    aliases: HashMap<u64, u64>,
}

impl Canonical {
    pub(crate) fn new(dag: &Dag, number_leaves_in_order: bool) -> Self {
        let order = canonical_order(dag);
        // Ids that never print come last, so that the ones that do are consecutive.
        let prints = |index: &Index| {
            let node = dag.view(*index);
            number_leaves_in_order
                || !node.is_leaf()
                || node.use_count() == 0
                || *index == dag.root.0
        };
        let (printed, unprinted): (Vec<Index>, Vec<Index>) =
            order.iter().copied().partition(prints);
        let mut numbers = dag.table(order.len() as u32);
        for (number, index) in printed.into_iter().chain(unprinted).enumerate() {
            numbers[index as usize] = number as u32;
        }
        let mut aliases = HashMap::new();
        for node in
            order.iter().map(|index| dag.view(*index)).filter(|node| may_have_address(*node))
        {
            mask_addresses(node, |address| {
                let next = aliases.len() as u64 + 1;
                *aliases.entry(address).or_insert(next)
            });
        }
        Self { order, numbers, aliases }
    }

    pub(super) fn payload(&self, node: Node<'_>) -> String {
        mask_addresses(node, |address| self.aliases.get(&address).copied().unwrap_or(0))
    }
}

fn may_have_address(node: Node<'_>) -> bool {
    node.memory().is_some()
        || matches!(
            node.payload(),
            Some(Payload::Block { .. } | Payload::Address(_) | Payload::Text(_))
        )
}

/// A node's payload, with floats in full and with `alias` for the addresses that vary by run.
pub(crate) fn mask_addresses(node: Node<'_>, mut alias: impl FnMut(u64) -> u64) -> String {
    let mut text = String::new();
    let Some(payload) = node.payload() else {
        return text;
    };
    if let (Payload::Float(value), [ty, ..]) = (payload, node.types())
        && let Some(digits) = value.exact_digits(*ty)
    {
        return format!("<{digits}>");
    }
    if let Payload::RegisterMask(id) = payload {
        return format!("<{id}>");
    }
    payload.spell(&mut text);
    if !may_have_address(node) || !text.contains("0x") {
        return text;
    }
    let mut masked = String::new();
    for piece in text.split_inclusive('>') {
        let address = piece.strip_suffix('>').and_then(|piece| piece.rsplit_once("0x"));
        match address.map(|(before, digits)| (before, u64::from_str_radix(digits, 16))) {
            Some((before, Ok(address))) if before.ends_with(['<', ' ']) => {
                masked.text(before);
                masked.address(alias(address));
                masked.text(">");
            }
            _ => masked.text(piece),
        }
    }
    masked
}

/// Our own hash, because users' snapshots must not change with a platform or a dependency.
fn mix(state: u64, word: u64) -> u64 {
    let product =
        u128::from(state.rotate_left(23) ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

pub(crate) fn canonical_order(dag: &Dag) -> Vec<Index> {
    let listed = |index: &Index| *index != ENTRY || dag.indices().next() == Some(ENTRY);
    let live = dag.post_order([ENTRY, dag.root.0].into_iter().filter(listed), |_| {});
    let mut positions = dag.table(NONE);
    for (position, index) in live.iter().enumerate() {
        positions[*index as usize] = position as Index;
    }
    let is_dead = |index: &Index| positions[*index as usize] == NONE;
    let mut dead = dag.sorted_indices();
    dead.retain(is_dead);
    let colors = color_dead_nodes(dag, &dead, &positions);

    // Nodes that are still alike after colouring are interchangeable only until one is placed, so
    // everything connected to it is placed next.
    // Going by constants first reads well, and is often the order in memory too.
    let by_color = |index: &Index| {
        let node = dag.view(*index);
        let constant =
            [node].into_iter().chain(node.operand_nodes().take(4)).find_map(Node::constant);
        (constant, colors[*index as usize], node.ir_order())
    };
    let sinks_first = |index: &Index| (dag.arena.use_count(*index) > 0, by_color(index));
    let mut starts = live;
    let mut placed = dag.table(false);
    for seed in dead.iter().copied().sorted_by_cached_key(sinks_first) {
        let mut queue = VecDeque::from([seed]);
        while let Some(index) = queue.pop_front() {
            if !std::mem::replace(&mut placed[index as usize], true) {
                starts.push(index);
                queue.extend(dag.view(index).operand_nodes().map(|it| it.index).filter(is_dead));
                let first_position = |user: Index| dag.arena[user].first_edge;
                let uses = dag.use_list(index).map(|at| (dag.edges[at as usize].user, at));
                let users = uses.sorted_by_cached_key(|(user, at)| {
                    (by_color(user), at - first_position(*user))
                });
                queue.extend(users.map(|(user, _)| user));
            }
        }
    }
    dag.post_order(starts, |_| {})
}

/// A hash for each of `dead`, which is in topological order. Live nodes count by their position.
fn color_dead_nodes(dag: &Dag, dead: &[Index], positions: &[Index]) -> Vec<u64> {
    let mut colors: Vec<u64> = positions.iter().map(|position| u64::from(*position)).collect();
    for node in dead.iter().map(|index| dag.view(*index)) {
        let types = dag.type_lists.text(node.data.types);
        let payload = mask_addresses(node, |_| 0);
        let parts = [node.name(), types, &payload, node.location_text().unwrap_or("")];
        let flags = if node.flags().is_empty() { String::new() } else { node.flags().to_string() };
        let words = parts.into_iter().chain([flags.as_str()]);
        let bytes = words.flat_map(|word| word.bytes().chain([0]));
        colors[node.index as usize] = bytes.map(u64::from).fold(node.is_divergent().into(), mix);
    }
    let mut distinct = 0;
    for _ in 0..MAX_REFINEMENTS {
        for &index in dead {
            colors[index as usize] =
                dag.view(index).edges().iter().fold(colors[index as usize], |sum, edge| {
                    mix(
                        mix(sum, colors.get(edge.def as usize).copied().unwrap_or(0)),
                        edge.result.into(),
                    )
                });
        }
        let before = distinct;
        distinct =
            dead.iter().map(|index| colors[*index as usize]).sorted_unstable().dedup().count();
        if distinct == dead.len() || distinct == before {
            break;
        }
        for &index in dead.iter().rev() {
            let users = dag.use_list(index).fold(0_u64, |sum, at| {
                let user = dag.edges[at as usize].user;
                sum.wrapping_add(mix(
                    colors[user as usize],
                    (at - dag.arena[user].first_edge).into(),
                ))
            });
            colors[index as usize] = mix(colors[index as usize], users);
        }
    }
    colors
}
