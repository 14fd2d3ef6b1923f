//! What one run of a DAG has done.

use std::fmt;
use std::ops::Range;

use super::datum::Datum;
use super::machine::Consulted;
use super::memory::{Address, Byte, Memory};
use crate::dag::NodeIndex;

#[derive(Default)]
pub(crate) struct Outcome {
    /// In the order of the run.
    pub(crate) registers: Vec<RegisterWrite>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) memory: Memory<Stored>,
    /// Something has been stored at an unknown address.
    pub(crate) is_memory_unknown: bool,
    /// The objects whose lifetime has ended, and after how many calls.
    pub(crate) ended: Vec<(u32, Range<u64>)>,
    pub(crate) accesses: Vec<Access>,
    pub(crate) successor: Successor,
    /// The branch that is known to be taken.
    pub(crate) branch: Option<NodeIndex>,
    /// The first node with undefined behaviour.
    pub(crate) trap: Option<NodeIndex>,
    /// The nodes whose value is unknown, or guessed, through no fault of their operands.
    pub(crate) blockers: Vec<NodeIndex>,
    pub(crate) consulted: Consulted,
}

impl Outcome {
    /// It keeps its memory.
    pub(super) fn clear(&mut self) {
        self.registers.clear();
        self.effects.clear();
        self.memory.clear();
        self.ended.clear();
        self.accesses.clear();
        self.blockers.clear();
        self.branch = None;
        (self.is_memory_unknown, self.successor, self.trap) = (false, Successor::Next, None);
    }
}

pub(crate) struct RegisterWrite {
    /// The `Register` node.
    pub(crate) register: NodeIndex,
    /// After how many calls a physical register is set: it is then an argument of the next.
    pub(crate) calls: u32,
    pub(crate) value: Datum,
}

/// A call, or a node with a chain and no meaning.
pub(crate) struct Effect {
    pub(crate) node: NodeIndex,
    pub(crate) is_call: bool,
    pub(crate) calls: u32,
    /// Those of its operands that are values.
    pub(crate) operands: Vec<Datum>,
}

#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub(crate) byte: Byte,
    /// False for an argument of a library call that only computes a value.
    pub(crate) is_output: bool,
}

pub(crate) struct Access {
    pub(crate) node: NodeIndex,
    pub(crate) start: Address,
    pub(crate) len: u32,
    pub(crate) is_store: bool,
}

/// Where the block goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Successor {
    /// No branch was taken.
    #[default]
    Next,
    /// By the address that its `BasicBlock` prints.
    Block(u64),
    TableEntry(u64),
    Address(u64),
    Unknown,
}

impl fmt::Display for Successor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Next => f.write_str("the next block"),
            Self::Block(address) => write!(f, "block {address:#x}"),
            Self::TableEntry(index) => write!(f, "entry {index} of the jump table"),
            Self::Address(address) => write!(f, "address {address:#x}"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}
