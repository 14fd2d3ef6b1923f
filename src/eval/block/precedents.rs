//! What the old DAG has done, which excuses the same in the new one.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::{Access, Address, Block, Context, Lane};
use crate::dag::{Node, NodeIndex};
use crate::eval::inputs::ObjectKind;
use crate::eval::term::Term;
use crate::ir::MemOperand;

#[derive(Default)]
pub(crate) struct Precedents<'t> {
    /// The bases of the loads that no chain puts before the next call.
    unordered_loads: HashSet<Term<'t>>,
    /// The registers that it reads, if it is from a log.
    pub(crate) registers: Option<HashSet<Rc<str>>>,
    /// The bytes of stack arguments that it reads.
    pub(crate) argument_bytes: HashSet<(Term<'t>, u64)>,
    /// The bytes that it reads as `invariant`, which no call changes.
    pub(crate) invariant_bytes: HashSet<(Term<'t>, u64)>,
    /// The bytes that a load of its own reads while a store with no order writes them.
    pub(crate) racy_bytes: HashSet<(NodeIndex, u64)>,
    /// What each store has written, by its base and offset, if an access with another base may overlap it.
    pub(crate) stored: HashMap<(Term<'t>, u64), Vec<Vec<Lane<'t>>>>,
}

impl<'t> Precedents<'t> {
    /// Notes the bytes that race, and the invariant ones. Returns whether that changes what the old DAG's
    /// own loads read, so that it must be lowered again.
    pub(crate) fn note_bytes_to_read_again(&mut self, old: &Block<'t>) -> bool {
        for [store, load] in old.memory.pairs() {
            if !load.is_store() && store.overlaps(load) && !store.is_ordered_with(load) {
                let bytes = load.addresses().filter(|byte| store.covers(*byte));
                self.racy_bytes.extend(bytes.map(|byte| (load.node.index, byte.offset)));
            }
        }
        let (invariant, plain): (Vec<_>, Vec<_>) =
            old.memory.loads.iter().partition(|load| is_invariant(load.node));
        self.invariant_bytes
            .extend(invariant.iter().flat_map(|load| load.addresses()).map(Address::key));
        let follows_call = |load: &&Access<'t>| load.past.calls > 0;
        let mut plain_bytes = plain.into_iter().filter(follows_call).flat_map(Access::addresses);
        !self.racy_bytes.is_empty()
            || invariant.iter().any(follows_call)
            || plain_bytes.any(|byte| self.invariant_bytes.contains(&byte.key()))
    }

    /// Whether a load may be believed that its memory never changes. Its address need not have the terms
    /// that it had in the old DAG.
    pub(crate) fn trusts_invariance(&self, load: Node<'_>) -> bool {
        is_invariant(load) && !self.invariant_bytes.is_empty()
    }

    /// Whether a load that no chain puts before the next call is excused.
    pub(crate) fn may_be_late(&self, load: Node<'_>, address: Address<'t>) -> bool {
        self.unordered_loads.contains(&address.base) || self.trusts_invariance(load)
    }

    /// Notes the rest of what the old DAG's loads and stores excuse.
    pub(crate) fn note_accesses(&mut self, context: &Context<'t>, old: &Block<'t>) {
        let aliased = old.memory.pairs().filter(|[a, b]| a.address.may_alias(b.address)).flatten();
        for store in aliased.filter(|access| access.is_store()).unique_by(|store| store.event) {
            self.stored.entry(store.address.key()).or_default().push(store.bytes.clone());
        }
        for load in &old.memory.loads {
            if !old.precedes_next_call(load) {
                self.unordered_loads.insert(load.address.base);
            }
            if let Some(ObjectKind::Frame(..0)) =
                context.object(load.address).map(|object| object.kind)
            {
                self.argument_bytes.extend(load.addresses().map(Address::key));
            }
        }
    }
}

fn is_invariant(load: Node<'_>) -> bool {
    load.memory().is_some_and(MemOperand::is_invariant)
}
