//! The pool of payloads.

use super::index::PayloadIndex;
use crate::ir::Payload;

#[derive(Clone, Default)]
pub(super) struct PayloadPool {
    all: Vec<Payload>,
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

    #[inline]
    pub(super) fn get(&self, index: PayloadIndex) -> Option<&Payload> {
        self.all.get(index.get())
    }

    #[inline]
    pub(super) fn get_mut(&mut self, index: PayloadIndex) -> Option<&mut Payload> {
        self.all.get_mut(index.get())
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, payload: Option<Payload>) -> PayloadIndex {
        let Some(payload) = payload else { return PayloadIndex::NONE };
        if let Some(index) = self.free.pop() {
            self.all[index.get()] = payload;
            return index;
        }
        self.all.push(payload);
        PayloadIndex::new(self.all.len() - 1)
    }

    #[inline]
    pub(super) fn remove(&mut self, index: PayloadIndex) {
        if let Some(stored) = self.all.get_mut(index.get()) {
            // Any payload that owns no memory will do for a free place.
            *stored = Payload::FrameIndex(0);
            self.free.push(index);
        }
    }

    #[inline]
    pub(super) fn replace(&mut self, old: PayloadIndex, new: Option<Payload>) -> PayloadIndex {
        self.remove(old);
        self.insert(new)
    }
}
