//! The pool of payloads.

use super::index::PayloadIndex;
use crate::ir::{MemOperand, Payload};

/// Enough for the accesses of a large block, and little to keep after a huge one.
const SPARE_BOXES: usize = 1024;

#[derive(Clone, Default)]
pub(super) struct PayloadPool {
    all: Vec<Payload>,
    free: Vec<PayloadIndex>,
    /// Boxes of accesses that are gone, which spare the next ones an allocation.
    #[expect(clippy::vec_box, reason = "the boxes are what is kept")]
    spare: Vec<Box<MemOperand>>,
}

impl PayloadPool {
    pub(super) fn clear(&mut self) {
        while let Some(payload) = self.all.pop() {
            self.discard(payload);
        }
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
            let vacant = std::mem::replace(&mut self.all[index.get()], payload);
            self.discard(vacant);
            return index;
        }
        self.all.push(payload);
        PayloadIndex::new(self.all.len() - 1)
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, index: PayloadIndex) {
        if let Some(stored) = self.all.get_mut(index.get()) {
            // Any payload that owns no memory will do for a free place.
            let payload = std::mem::replace(stored, Payload::FrameIndex(0));
            self.discard(payload);
            self.free.push(index);
        }
    }

    #[inline]
    pub(super) fn boxed(&mut self, access: MemOperand) -> Payload {
        let Some(mut boxed) = self.spare.pop() else { return access.into() };
        *boxed = access;
        Payload::Memory(boxed)
    }

    #[inline(always)]
    pub(super) fn discard(&mut self, payload: Payload) {
        if payload.is_plain() {
            // Dropping would jump by the variant, which cannot be predicted, to do nothing.
            std::mem::forget(payload);
        } else if let Payload::Memory(boxed) = payload
            && self.spare.len() < SPARE_BOXES
        {
            self.spare.push(boxed);
        }
    }
}
