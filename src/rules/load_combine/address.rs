//! Addresses as a base and a constant offset.

use crate::dag::{Dag, Node, Output};
use crate::ir::{Flags, Opcode, Payload};

/// How many additions are looked through.
const MAX_STEPS: usize = 64;

/// One addend of a base.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Term<'a> {
    Value(Output),
    /// A global is one base, though each offset from it is a node of its own.
    Global(&'a str),
}

pub(super) struct Address<'a> {
    /// Sorted, so that the order of additions does not matter.
    base: Vec<Term<'a>>,
    offset: i64,
    bits: u64,
}

impl<'a> Address<'a> {
    pub(super) fn new(dag: &'a Dag, pointer: Output) -> Self {
        let bits = dag.result_type(pointer).and_then(|ty| ty.bits()).unwrap_or(64);
        let mut address = Self { base: Vec::new(), offset: 0, bits: bits.min(64) };
        let (mut pending, mut steps) = (vec![pointer], 0);
        while let Some(term) = pending.pop() {
            steps += 1;
            let node = dag.try_view(term.node).filter(|_| steps <= MAX_STEPS);
            if node.and_then(|node| address.absorb(node, &mut pending)).is_none() {
                address.base.push(Term::Value(term));
            }
        }
        address.base.sort_by_cached_key(|term| *term);
        address
    }

    /// Takes a node apart, if it is a sum or has a known offset.
    fn absorb(&mut self, node: Node<'a>, pending: &mut Vec<Output>) -> Option<()> {
        let is_sum = matches!(node.opcode(), Opcode::ADD | Opcode::PTRADD)
            || node.opcode() == Opcode::OR && node.flags().contains(Flags::DISJOINT);
        let addend = match (node.opcode(), node.edges(), node.payload()) {
            (_, [left, right], _) if is_sum => {
                pending.extend([left.target(), right.target()]);
                0
            }
            (Opcode::SUB, [left, right], _) => {
                let subtrahend = node.dag.try_view(right.def)?.constant()?;
                pending.push(left.target());
                subtrahend.wrapping_neg()
            }
            (Opcode::GLOBAL_ADDRESS, _, Some(Payload::Global(global)))
                if global.target_flags() == 0 =>
            {
                self.base.push(Term::Global(global.name()));
                global.offset()
            }
            _ => node.constant()?,
        };
        self.offset = self.offset.wrapping_add(addend);
        Some(())
    }

    /// How many bytes this lies after `other`, if they have one base.
    pub(super) fn distance_from(&self, other: &Self) -> Option<i64> {
        let spare = 64 - self.bits;
        (self.base == other.base).then(|| self.offset.wrapping_sub(other.offset) << spare >> spare)
    }
}
