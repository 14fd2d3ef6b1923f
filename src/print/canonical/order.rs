//! An order of nodes that depends on the graph's structure alone.
//!
//! The root's operands are ordered, so a search from it orders the live nodes. Dead nodes have no
//! such order, and are sorted by a hash of what lies below and above them.

use alloc::collections::VecDeque;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use itertools::Itertools;

use super::mask_addresses;
use crate::dag::{Dag, Node, NodeIndex, NodeTable};

/// Each round tells apart look-alike dead nodes whose difference is one turn further away.
const MAX_REFINEMENTS: usize = 8;

/// How many nodes around a dead one are compared if hashes do not tell it from another, and how
/// many operands and users of each.
const MAX_SURROUNDINGS: usize = 32;

/// The position of a node that the root does not reach.
const DEAD: u64 = u32::MAX as u64;

/// Our own hash, because users' snapshots must not change with a platform or a dependency.
fn mix(state: u64, word: u64) -> u64 {
    let product =
        u128::from(state.rotate_left(23) ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

pub(crate) fn canonical_order(dag: &Dag) -> Vec<NodeIndex> {
    if let Some(given) = dag.grouped_order() {
        // An inline node has no place of its own.
        let has_place =
            |index: &NodeIndex| dag.view(*index).is_shown() && !dag.view(*index).is_leaf();
        let (placed, others): (Vec<_>, Vec<_>) = given.into_iter().partition(has_place);
        return dag.post_order(&[placed, others].concat());
    }
    let listed = |index: &NodeIndex| *index != NodeIndex::ENTRY || !dag.hides_entry();
    let roots = dag.roots().map(|root| root.node().index);
    let live =
        dag.post_order(&[NodeIndex::ENTRY].into_iter().chain(roots).filter(listed).collect_vec());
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
    let mut seeds: Vec<_> = dead.iter().map(|index| (sinks_first(index), *index)).collect();
    seeds.sort_by_cached_key(|(key, _)| *key);
    for alike in seeds.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        alike.sort_by_cached_key(|(_, index)| wiring(dag, *index, &colors, is_dead));
    }
    for (_, seed) in seeds {
        let mut queue = VecDeque::from([seed]);
        while let Some(index) = queue.pop_front() {
            if !core::mem::replace(&mut placed[index], true) {
                starts.push(index);
                queue.extend(
                    dag.view(index).operand_nodes().map(|operand| operand.index).filter(is_dead),
                );
                let uses = dag.placed_uses_of(index).map(|(at, edge)| (edge.user, at));
                let users = uses.into_iter().sorted_by_key(|(user, at)| (by_color(user), *at));
                queue.extend(users.map(|(user, _)| user));
            }
        }
    }
    dag.post_order(&starts)
}

/// A hash for each of `dead`, which is in topological order. Live nodes count by their position.
fn color_dead_nodes(dag: &Dag, dead: &[NodeIndex], positions: &NodeTable<u64>) -> NodeTable<u64> {
    let mut colors = positions.clone();
    for node in dead.iter().map(|index| dag.view(*index)) {
        let types = node.types_text();
        let payload = mask_addresses(node, &mut |_| 0);
        let parts = [node.name(), types, &payload, node.location_text().unwrap_or("")];
        let flags = if node.flags().is_empty() { String::new() } else { node.flags().to_string() };
        let words = parts.into_iter().chain([flags.as_str()]);
        let bytes = words.flat_map(|word| word.bytes().chain([0]));
        colors[node.index] = bytes.map(u64::from).fold(node.is_divergent().into(), mix);
    }
    let mut distinct = 0;
    for _ in 0..MAX_REFINEMENTS {
        // With a cycle no order has operands first, so a round reads only what the last one left.
        let earlier = dag.may_have_cycle().then(|| colors.clone());
        for &index in dead {
            let below = earlier.as_ref().unwrap_or(&colors);
            colors[index] = dag.view(index).edges().iter().fold(colors[index], |sum, edge| {
                mix(mix(sum, below.get(edge.def).copied().unwrap_or(0)), edge.result.into())
            });
        }
        let before = distinct;
        distinct = dead.iter().map(|index| colors[*index]).sorted().dedup().count();
        if distinct == dead.len() || distinct == before {
            break;
        }
        let earlier = dag.may_have_cycle().then(|| colors.clone());
        for &index in dead.iter().rev() {
            let above = earlier.as_ref().unwrap_or(&colors);
            let users = dag
                .placed_uses_of(index)
                .fold(0_u64, |sum, (at, edge)| sum.wrapping_add(mix(above[edge.user], at as u64)));
            colors[index] = mix(colors[index], users);
        }
    }
    colors
}

/// A hash of how the dead nodes around `start` are wired. Hashes of nodes cannot tell one node that
/// is used twice from two that are alike, and this can.
fn wiring(
    dag: &Dag,
    start: NodeIndex,
    colors: &NodeTable<u64>,
    is_dead: impl Fn(&NodeIndex) -> bool,
) -> u64 {
    let (mut seen, mut hash) = (vec![start], 0);
    for position in 0..MAX_SURROUNDINGS {
        let Some(&index) = seen.get(position) else { break };
        let operands = dag.view(index).edges().iter().map(|edge| edge.def).take(MAX_SURROUNDINGS);
        // Which of a node's many uses come first depends on the order of creation.
        let has_few_uses = dag.use_count(index) as usize <= MAX_SURROUNDINGS;
        let uses = dag.placed_uses_of(index).take_while(|_| has_few_uses);
        let users = uses
            .into_iter()
            .sorted_by_key(|(at, edge)| (colors[edge.user], *at))
            .collect_vec()
            .into_iter()
            .map(|(_, edge)| edge.user);
        for next in operands.filter(|def| dag.is_live(*def) && is_dead(def)).chain(users) {
            let number = seen.iter().position(|known| *known == next).unwrap_or(seen.len());
            if number == seen.len() && number < MAX_SURROUNDINGS {
                seen.push(next);
            }
            hash = mix(hash, number as u64);
        }
    }
    hash
}
