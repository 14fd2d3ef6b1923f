//! A block as terms: what its nodes have done so far, and what a meaning can do to it.

mod accesses;
mod address;
mod context;
mod digits;
mod effects;
mod lane;
mod memory;
mod order;
mod pool;
mod precedents;
mod site;
mod surroundings;
mod temporaries;
mod unknown;

pub(crate) use address::{Address, Space, object_of, start_of};
pub(crate) use context::Context;
pub(crate) use effects::{Branch, Effect, EffectKind, RegisterWrite};
pub(crate) use lane::{Lane, Lanes, MAX_BITS, Shape};
pub(crate) use memory::{Access, Memory, Ordering};
pub(crate) use order::Past;
pub(crate) use precedents::Precedents;
pub(crate) use site::{Content, DOUBT, Dispatch, Operand, Returned, Site};
pub(crate) use surroundings::Surroundings;
pub(crate) use unknown::UNSIZED_BITS;

use hashbrown::HashMap;

use crate::dag::{Dag, Node, NodeIndex, NodeTable, Output};
use crate::eval::term::{Op, Term};
use crate::ir::{Flags, ValueType};

/// What a DAG is lowered for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Options {
    /// A new DAG is held to what it will do, and an old one stands for all that LLVM may make of it.
    /// They differ only on NaNs, and on a branch on poison.
    pub(crate) is_new: bool,
    pub(crate) ordering: Ordering,
    /// Whether a flag such as `nsw` gives no poison.
    pub(crate) ignores_flags: bool,
    /// Whether a value that the text does not settle is unknown. Otherwise it gets its likeliest value,
    /// which can show that two DAGs agree, and not that they differ.
    pub(crate) has_doubts: bool,
    /// The flags that each operation on floats has besides its own.
    pub(crate) fast_math: Flags,
    /// Whether comparisons get those too.
    pub(crate) compares_fast: bool,
}

pub(crate) struct Block<'t> {
    pub(crate) options: Options,
    /// The results of the nodes so far, and for each node the position of its first.
    pub(crate) results: Vec<Operand<'t>>,
    first_results: NodeTable<Option<usize>>,
    /// Why the meaning that a user has given a node does not fit it.
    pub(crate) misfits: Vec<(Node<'t>, String)>,
    pub(crate) memory: Memory<'t>,
    pub(crate) effects: Vec<Effect<'t>>,
    /// In the order in which they were lowered, and by register the positions of its own.
    pub(crate) writes: Vec<RegisterWrite<'t>>,
    writes_by_name: HashMap<String, Vec<usize>>,
    pub(crate) branches: Vec<Branch<'t>>,
    /// When each node has undefined behaviour.
    pub(crate) traps: Vec<(Node<'t>, Term<'t>)>,
    /// Each `lifetime.end`, with the input that places its object.
    pub(crate) lifetime_ends: Vec<(Term<'t>, Past)>,
    writers: Vec<temporaries::Writer<'t>>,
    /// The values of `freeze` that have undefined bits. All outputs see one choice of those.
    pub(crate) frozen: Vec<Term<'t>>,
    /// The factors of each product of floats that a sum may take in without rounding.
    pub(crate) products: HashMap<NodeIndex, [Operand<'t>; 2]>,
    /// Whether a store has written other terms than the old DAG has, after which no others are compared.
    has_new_store: bool,
    pub(crate) event_count: usize,
    /// How many calls the whole block makes, one after the other.
    pub(crate) calls: u32,
}

impl<'t> Block<'t> {
    pub(crate) fn new(dag: &Dag, options: Options) -> Self {
        Self {
            options,
            results: Vec::new(),
            first_results: dag.table(None),
            misfits: Vec::new(),
            memory: Memory { ordering: options.ordering, ..Memory::default() },
            effects: Vec::new(),
            writes: Vec::new(),
            writes_by_name: HashMap::new(),
            branches: Vec::new(),
            traps: Vec::new(),
            lifetime_ends: Vec::new(),
            writers: Vec::new(),
            frozen: Vec::new(),
            products: HashMap::new(),
            has_new_store: false,
            event_count: 0,
            calls: 0,
        }
    }

    /// What a result holds, once its node is lowered.
    pub(crate) fn result(&self, output: Output) -> Option<&Operand<'t>> {
        let found =
            self.results.get((*self.first_results.get(output.node)?)? + output.result as usize)?;
        found.node().is_some_and(|node| node.index == output.node).then_some(found)
    }

    pub(crate) fn set_results(
        &mut self,
        node: Node<'t>,
        results: impl IntoIterator<Item = (ValueType, Content<'t>)>,
    ) {
        self.first_results[node.index] = Some(self.results.len());
        self.results.extend((0..).zip(results).map(|(number, (ty, content))| Operand {
            ty,
            source: Some((node, number)),
            content,
        }));
    }

    /// Whether a lane is `undef` as a whole, and not frozen.
    pub(crate) fn is_undef(&self, lane: Lane<'t>) -> bool {
        matches!(lane.bits.op(), Op::Choice(_)) && !self.frozen.contains(&lane.bits)
    }

    /// Whether an access is sure to be over before the next call starts, or there is no such call.
    pub(crate) fn precedes_next_call(&self, access: &Access<'t>) -> bool {
        let mut next = self
            .effects
            .iter()
            .filter(|effect| effect.is_call && effect.past.calls == access.past.calls);
        next.all(|call| call.past.has(access.event) || call.node.index == access.node.index)
    }
}
