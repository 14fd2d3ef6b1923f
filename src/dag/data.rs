//! What is stored for each node. Whatever varies in size lives in the DAG's pools.

use super::edges::OperandList;
use super::index::{OpcodeIndex, TypesIndex};
use super::payloads::PayloadIndex;
use crate::ir::{Conventions, Flags, Opcode};

#[derive(Clone, Copy)]
pub(super) struct NodeData {
    pub(super) opcode: OpcodeIndex,
    pub(super) types: TypesIndex,
    pub(super) payload: Option<PayloadIndex>,
    pub(super) operands: OperandList,
    /// The hash of its content when it was last recorded for CSE.
    pub(super) hash: u32,
    pub(super) flags: Flags,
    marks: u8,
}

/// What a node either is or is not.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// CSE should find it.
    Recorded,
    /// CSE finds it in the hash table, and not only among the users of an operand.
    InTable,
    /// It is never merged with an equal node.
    Distinct,
    Divergent,
    /// It has a line of its own in every dialect, even without operands.
    NotInline,
    /// It is a root, and not the last one.
    EarlierRoot,
}

impl NodeData {
    pub(super) const fn new(opcode: OpcodeIndex, types: TypesIndex) -> Self {
        let (operands, flags) = (OperandList::EMPTY, Flags::NONE);
        Self { opcode, types, payload: None, operands, hash: 0, flags, marks: 0 }
    }

    pub(super) fn has(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u8 != 0
    }

    pub(super) fn set(&mut self, mark: Mark, holds: bool) {
        self.marks = self.marks & !(1 << mark as u8) | u8::from(holds) << mark as u8;
    }

    /// The nodes of someone else's graph are never merged, and each has its line.
    pub(super) fn follow(&mut self, conventions: Conventions) {
        if !conventions.has_leaves {
            self.set(Mark::Distinct, true);
            self.set(Mark::NotInline, true);
        }
    }

    /// Takes the opcode, types and flags of `new`, and how it is merged and printed.
    pub(super) fn take_kind(&mut self, new: &Self) {
        (self.opcode, self.types, self.flags) = (new.opcode, new.types, new.flags);
        self.set(Mark::Distinct, new.has(Mark::Distinct));
        self.set(Mark::NotInline, new.has(Mark::NotInline));
    }

    /// Whether the node has this target-independent opcode.
    pub(super) fn is(&self, opcode: Opcode) -> bool {
        self.opcode == OpcodeIndex::generic(opcode)
    }
}
