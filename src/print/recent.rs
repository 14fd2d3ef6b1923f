//! Remembering how each kind of node is spelled. A DAG has few kinds, and many nodes of each.

use std::cell::Cell;

use crate::dag::Node;
use crate::ir::{Opcode, Padded, Sink};

/// A block seldom has more kinds in use at a time.
const PLACES: usize = 32;

/// A text for each of the opcodes and type lists that were written last.
#[derive(Default)]
pub(super) struct RecentTexts {
    /// [`Node::kind`], or 0 for none.
    kinds: [Cell<u64>; PLACES],
    texts: [Cell<Padded>; PLACES],
}

impl RecentTexts {
    /// Writes `pieces`, which must depend on the node's name and types alone.
    #[inline(always)]
    pub(super) fn write<'a>(
        &self,
        node: Node<'_>,
        out: &mut impl Sink,
        pieces: impl Fn() -> [&'a str; 4],
    ) {
        let kind = node.kind();
        // The low bits of the opcode tell most kinds apart, and the types spread the rest.
        let place = (kind ^ kind >> 29) as usize % PLACES;
        match self.kinds[place].get() == kind && kind != 0 {
            true => out.padded(&self.texts[place].get()),
            false => self.write_anew(node, place, pieces(), out),
        }
    }

    #[inline(never)]
    fn write_anew(&self, node: Node<'_>, place: usize, pieces: [&str; 4], out: &mut impl Sink) {
        // A condition code's name is its payload's.
        match Padded::new(&pieces).filter(|_| node.opcode() != Opcode::COND_CODE) {
            Some(text) => {
                self.kinds[place].set(node.kind());
                self.texts[place].set(text);
                out.padded(&text);
            }
            None => pieces.iter().for_each(|piece| out.text(piece)),
        }
    }
}
