//! The pool of payloads.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::index::narrow;
use crate::ir::Payload;

/// A position in the pool plus one, so that an `Option` of it takes no more room.
#[derive(Clone, Copy)]
pub(super) struct PayloadIndex(NonZeroU32);

impl PayloadIndex {
    fn get(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Default)]
pub(super) struct PayloadPool {
    all: Vec<Option<Payload>>,
    free: Vec<PayloadIndex>,
}

impl PayloadPool {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.free.clear();
    }

    #[cfg(test)]
    pub(super) fn room(&self) -> usize {
        self.all.len()
    }

    pub(super) fn reserve(&mut self, payloads: usize) {
        self.all.reserve(payloads);
    }

    pub(super) fn get(&self, index: Option<PayloadIndex>) -> Option<&Payload> {
        self.all[index?.get()].as_ref()
    }

    pub(super) fn get_mut(&mut self, index: Option<PayloadIndex>) -> Option<&mut Payload> {
        self.all[index?.get()].as_mut()
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, payload: Payload) -> PayloadIndex {
        if let Some(index) = self.free.pop() {
            self.all[index.get()] = Some(payload);
            return index;
        }
        self.all.push(Some(payload));
        PayloadIndex(NonZeroU32::MIN.saturating_add(narrow(self.all.len() - 1)))
    }

    pub(super) fn remove(&mut self, index: Option<PayloadIndex>) {
        if let Some(index) = index {
            self.all[index.get()] = None;
            self.free.push(index);
        }
    }

    /// Frees `old`, and returns where `new` is.
    #[inline(always)]
    pub(super) fn replace(
        &mut self,
        old: Option<PayloadIndex>,
        new: Option<Payload>,
    ) -> Option<PayloadIndex> {
        self.remove(old);
        Some(self.insert(new?))
    }
}
