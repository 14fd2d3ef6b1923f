//! The legalizer's stack temporaries, as the operations without a meaning read and write them.

use itertools::Itertools;

use super::order::Event;
use super::{Access, Address, Lane, Site, Space};
use crate::eval::inputs::ObjectKind;
use crate::eval::term::{Cone, Term};

/// An operation without a meaning that may have written to temporaries.
pub(super) struct Writer<'t> {
    event: Event,
    /// It tells the operation from those that may write something else.
    identity: Term<'t>,
    arguments: Vec<Term<'t>>,
}

impl<'t> Site<'_, 't> {
    /// What the operation may read besides its operands: the temporaries that it follows.
    pub(super) fn temporaries(&self) -> Vec<Lane<'t>> {
        let is_seen = |store: &&Access<'t>| {
            matches!(store.address.space, Space::Temporary(_)) && self.past.has(store.event)
        };
        let stores = self.block.memory.stores.iter().filter(is_seen);
        stores
            .sorted_by_key(|store| (store.address.base.id(), store.address.offset))
            .flat_map(|store| store.bytes.iter().copied())
            .collect()
    }

    /// Says that the operation may write to temporaries.
    pub(crate) fn note_writer(&mut self, identity: Term<'t>, arguments: &[Lane<'t>]) {
        let (event, _) = self.event();
        let arguments = arguments.iter().map(|lane| lane.bits).collect();
        self.block.writers.push(Writer { event, identity, arguments });
    }

    /// What a byte of a temporary holds, if such an operation may have been the last to write it. After
    /// a store, that takes one which was given the temporary's address.
    pub(super) fn written_by_unknown(&mut self, byte: Address<'t>) -> Option<Lane<'t>> {
        let (Space::Temporary(_), Some(object)) = (byte.space, byte.object) else { return None };
        let may_write = |store: &&Access<'t>| {
            self.past.has(store.event) && (store.covers(byte) || store.address.may_alias(byte))
        };
        let last_store =
            self.block.memory.stores.iter().filter(may_write).map(|store| store.event).max();
        let has_address = |writer: &Writer<'t>| {
            Cone::new(self.terms(), writer.arguments.iter().copied()).terms().contains(&object)
        };
        let writers = self.block.writers.iter().filter(|writer| {
            self.past.has(writer.event)
                && last_store.is_none_or(|store| store < writer.event && has_address(writer))
        });
        let mut arguments = writers.map(|writer| writer.identity).collect_vec();
        if arguments.is_empty() {
            return None;
        }
        arguments.push(byte.term());
        Some(self.context.opaque(self.node, "written by an unknown", u8::BITS, &arguments).into())
    }

    /// Whether a value is the address of a temporary.
    pub(crate) fn points_to_temporary(&self, value: Lane<'t>) -> bool {
        Address::new(self.context, value.bits, 0)
            .is_some_and(|address| self.temporary_at(address).is_some())
    }

    /// The index of the temporary that an address points into: a frame object that the first DAG lacks.
    pub(super) fn temporary_at(&self, address: Address<'t>) -> Option<i32> {
        let ObjectKind::Frame(index @ 0..) = self.context.object(address)?.kind else {
            return None;
        };
        (!self.surroundings.frames.contains(&index)).then_some(index)
    }
}
