//! A shortcut for the printer, which writes the same few texts again and again.

use alloc::boxed::Box;
use alloc::vec;
use core::ops::Range;

use crate::dag::{NodeIndex, OpcodeIndex, TypesIndex};

/// Longer texts are not kept. A text is copied in this fixed size and then cut to its length, which
/// takes no call and no branch.
pub(super) const TEXT_BYTES: usize = 32;

/// Their texts fit the second-level cache, and few operands are further back.
const MOST_PLACES: usize = 4096;

/// What a text is the spelling of.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key(u64);

impl Key {
    const NONE: Self = Self(u64::MAX);

    /// A node as an operand, without a result's number.
    pub(super) fn operand(node: NodeIndex) -> Self {
        Self(node.get() as u64)
    }

    /// The types and the name of a node. No operand's key has a high half, and the kinds of each type
    /// start 32 places further on.
    pub(super) fn kind(opcode: OpcodeIndex, types: TypesIndex) -> Self {
        Self((types.get() as u64 + 1) << 32 | u64::from((opcode.get() ^ types.get() << 5) as u32))
    }
}

/// The texts that were written last. Each key has one place, which it shares with others.
pub(super) struct RecentTexts {
    /// Their number is a power of two.
    places: Box<[Place]>,
    /// The last text, and where it is in the buffer. It is copied from there only with the next, since
    /// a processor stalls on reading bytes that it has only just written.
    newest: (Key, Range<usize>),
}

#[derive(Clone)]
pub(super) struct Place {
    pub(super) text: [u8; TEXT_BYTES],
    pub(super) len: usize,
    key: Key,
}

impl RecentTexts {
    pub(super) fn for_lines(lines: usize) -> Self {
        let empty = Place { text: [0; TEXT_BYTES], len: 0, key: Key::NONE };
        let places = vec![empty; 1 << lines.clamp(1, MOST_PLACES).ilog2()].into();
        Self { places, newest: (Key::NONE, 0..0) }
    }

    fn position(&self, Key(key): Key) -> usize {
        key as usize & (self.places.len() - 1)
    }

    pub(super) fn get(&self, key: Key) -> Option<&Place> {
        self.places.get(self.position(key)).filter(|place| place.key == key)
    }

    /// The text of `key` has just been `written` in `buffer`.
    pub(super) fn note(&mut self, key: Key, written: Range<usize>, buffer: &[u8]) {
        let (key, written) = core::mem::replace(&mut self.newest, (key, written));
        if let len @ ..=TEXT_BYTES = written.end - written.start
            && let Some(&text) = buffer[written.start..].first_chunk()
        {
            self.places[self.position(key)] = Place { text, len, key };
        }
    }

    /// For when the buffer is emptied.
    pub(super) fn forget_newest(&mut self) {
        self.newest = (Key::NONE, 0..0);
    }
}
