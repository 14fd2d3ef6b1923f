//! An order and a numbering of nodes that depend on the graph's structure alone.
//!
//! The root's operands are ordered, so a search from it numbers the live nodes. Dead nodes have no
//! such order, and are sorted by a hash of what lies below and above them.

use std::collections::VecDeque;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::dag::{Dag, Node, NodeIndex, NodeTable};
use crate::ir::{Payload, Sink};

/// Each round tells apart look-alike dead nodes whose difference is one turn further away.
const MAX_REFINEMENTS: usize = 8;

/// The position of a node that the root does not reach.
const DEAD: u64 = u32::MAX as u64;

pub(crate) struct Canonical {
    /// Every node, operands first.
    pub(crate) order: Vec<NodeIndex>,
    pub(super) numbers: NodeTable<u32>,
    /// What each address in a payload prints as.
    aliases: HashMap<u64, u64>,
}

impl Canonical {
    pub(crate) fn new(dag: &Dag, number_leaves_in_order: bool) -> Self {
        let order = canonical_order(dag);
        // Ids that never print come last, so that the ones that do are consecutive.
        let prints = |index: &NodeIndex| {
            let node = dag.view(*index);
            number_leaves_in_order
                || !node.is_leaf()
                || node.use_count() == 0
                || *index == dag.root_index()
        };
        let (printed, unprinted): (Vec<NodeIndex>, Vec<NodeIndex>) =
            order.iter().copied().partition(prints);
        let mut numbers = dag.table(order.len() as u32);
        for (number, index) in printed.into_iter().chain(unprinted).enumerate() {
            numbers[index] = number as u32;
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

pub(crate) fn canonical_order(dag: &Dag) -> Vec<NodeIndex> {
    let listed = |index: &NodeIndex| *index != NodeIndex::ENTRY || !dag.hides_entry();
    let live =
        dag.post_order([NodeIndex::ENTRY, dag.root_index()].into_iter().filter(listed), |_| {});
    let mut positions = dag.table(DEAD);
    for (position, index) in live.iter().enumerate() {
        positions[*index] = position as u64;
    }
    let is_dead = |index: &NodeIndex| positions[*index] == DEAD;
    let mut dead = dag.sorted_indices();
    dead.retain(is_dead);
    let colors = color_dead_nodes(dag, &dead, &positions);

    // Nodes that are still alike after colouring are interchangeable only until one is placed, so
    // everything connected to it is placed next.
    // Going by constants first reads well, and is often the order in memory too.
    let by_color = |index: &NodeIndex| {
        let node = dag.view(*index);
        let constant =
            [node].into_iter().chain(node.operand_nodes().take(4)).find_map(Node::constant);
        (constant, colors[*index], node.ir_order())
    };
    let sinks_first = |index: &NodeIndex| (dag.use_count(*index) > 0, by_color(index));
    let mut starts = live;
    let mut placed = dag.table(false);
    for seed in dead.iter().copied().sorted_by_cached_key(sinks_first) {
        let mut queue = VecDeque::from([seed]);
        while let Some(index) = queue.pop_front() {
            if !std::mem::replace(&mut placed[index], true) {
                starts.push(index);
                queue.extend(dag.view(index).operand_nodes().map(|it| it.index).filter(is_dead));
                let uses = dag.placed_uses_of(index).map(|(at, edge)| (edge.user, at));
                let users = uses.sorted_by_cached_key(|(user, at)| (by_color(user), *at));
                queue.extend(users.map(|(user, _)| user));
            }
        }
    }
    dag.post_order(starts, |_| {})
}

/// A hash for each of `dead`, which is in topological order. Live nodes count by their position.
fn color_dead_nodes(dag: &Dag, dead: &[NodeIndex], positions: &NodeTable<u64>) -> NodeTable<u64> {
    let mut colors = positions.clone();
    for node in dead.iter().map(|index| dag.view(*index)) {
        let types = node.types_text();
        let payload = mask_addresses(node, |_| 0);
        let parts = [node.name(), types, &payload, node.location_text().unwrap_or("")];
        let flags = if node.flags().is_empty() { String::new() } else { node.flags().to_string() };
        let words = parts.into_iter().chain([flags.as_str()]);
        let bytes = words.flat_map(|word| word.bytes().chain([0]));
        colors[node.index] = bytes.map(u64::from).fold(node.is_divergent().into(), mix);
    }
    let mut distinct = 0;
    for _ in 0..MAX_REFINEMENTS {
        for &index in dead {
            colors[index] = dag.view(index).edges().iter().fold(colors[index], |sum, edge| {
                mix(mix(sum, colors.get(edge.def).copied().unwrap_or(0)), edge.result.into())
            });
        }
        let before = distinct;
        distinct = dead.iter().map(|index| colors[*index]).sorted_unstable().dedup().count();
        if distinct == dead.len() || distinct == before {
            break;
        }
        for &index in dead.iter().rev() {
            let users = dag
                .placed_uses_of(index)
                .fold(0_u64, |sum, (at, edge)| sum.wrapping_add(mix(colors[edge.user], at as u64)));
            colors[index] = mix(colors[index], users);
        }
    }
    colors
}
