//! The calls that a legalizer makes for operations that the target lacks.

use crate::dag::Node;
use crate::ir::{Opcode, ValueType};

/// How many calls in a row are followed. Each costs one more run of the DAG.
const MAX_DEPTH: usize = 16;
/// The most nodes after a call that are searched for its results. An `i512` has 16 parts of 32 bits.
const MAX_FOLLOWERS: usize = 32;

pub(super) struct LibraryCall<'a> {
    pub(super) node: Node<'a>,
    /// The call itself, or the copies and loads that its chain leads to: those that have a value.
    pub(super) results: Vec<Node<'a>>,
}

/// The calls that depend on no other, then those that depend only on these, and so on. `new` are the
/// nodes that a phase has made, operands first.
pub(super) fn library_calls<'a>(new: &[Node<'a>]) -> Vec<Vec<LibraryCall<'a>>> {
    let Some(first) = new.first() else { return Vec::new() };
    let (mut levels, mut depths) = (Vec::new(), first.dag.table(0));
    for node in new {
        let depth = node.operand_nodes().map(|operand| depths[operand.index]).max().unwrap_or(0);
        depths[node.index] = depth + usize::from(is_call(*node));
        if is_call(*node) && depth < MAX_DEPTH {
            levels.resize_with(levels.len().max(depth + 1), Vec::new);
            levels[depth].push(LibraryCall { node: *node, results: results(*node) });
        }
    }
    levels
}

fn is_call(node: Node<'_>) -> bool {
    let names_callee = |operand: Node<'_>| {
        matches!(operand.opcode(), Opcode::REGISTER_MASK | Opcode::EXTERNAL_SYMBOL)
    };
    node.types().contains(&ValueType::CHAIN) && node.operand_nodes().any(names_callee)
}

fn results(call: Node<'_>) -> Vec<Node<'_>> {
    let follows = |user: &Node<'_>| {
        matches!(user.opcode(), Opcode::CALLSEQ_END | Opcode::COPY_FROM_REG | Opcode::LOAD)
    };
    let (mut found, mut next) = (vec![call], 0);
    while found.len() < MAX_FOLLOWERS
        && let Some(node) = found.get(next).copied()
    {
        let chained = node.uses().filter(|used| used.operand() == 0);
        found.extend(chained.map(|used| call.dag.at(used.user())).filter(follows));
        next += 1;
    }
    found.retain(|node| node.types().first().is_some_and(|ty| ty.bits().is_some()));
    found
}
