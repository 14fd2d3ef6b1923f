//! Positions in the DAG's storage, each kind with a type of its own.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(pub(super) u32);

        impl $name {
            pub(super) const fn new(position: usize) -> Self {
                Self(narrow(position))
            }

            pub(crate) const fn get(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index_types! {
    /// A node. A removed node's index is used again, so only a [`NodeId`](super::NodeId) may be kept
    /// while nodes are created. Its order is not the order of creation.
    NodeIndex;
    /// A list of result types.
    TypesIndex;
    /// An opcode, as one DAG numbers them.
    OpcodeIndex;
}

impl NodeIndex {
    /// What a `<null>` operand names, and the root of a DAG that has none.
    pub(crate) const NONE: Self = Self(u32::MAX);
    /// The entry token, which every DAG creates first.
    pub(crate) const ENTRY: Self = Self::new(0);

    pub(crate) const fn output(self, result: u32) -> Output {
        Output { node: self, result }
    }
}

impl Default for NodeIndex {
    fn default() -> Self {
        Self::NONE
    }
}

/// A node and one of its results: a [`Value`](super::Value) that has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Output {
    pub(crate) node: NodeIndex,
    pub(crate) result: u32,
}

/// Narrows a position or a count.
pub(super) const fn narrow(position: usize) -> u32 {
    assert!(position < u32::MAX as usize, "a DAG should hold fewer than 2^32 nodes and operands");
    position as u32
}

/// A value for each node of one DAG.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodeTable<T>(pub(super) Vec<T>);

impl<T> NodeTable<T> {
    /// `None` for a null or dangling operand.
    pub(crate) fn get(&self, node: NodeIndex) -> Option<&T> {
        self.0.get(node.get())
    }

    pub(crate) fn get_mut(&mut self, node: NodeIndex) -> Option<&mut T> {
        self.0.get_mut(node.get())
    }

    /// The value for a node that may be newer than the table.
    pub(super) fn entry(&mut self, node: NodeIndex) -> &mut T
    where
        T: Default,
    {
        if self.0.len() <= node.get() {
            self.0.resize_with(node.get() + 1, T::default);
        }
        &mut self.0[node.get()]
    }
}

impl<T> Index<NodeIndex> for NodeTable<T> {
    type Output = T;

    fn index(&self, node: NodeIndex) -> &T {
        &self.0[node.get()]
    }
}

impl<T> IndexMut<NodeIndex> for NodeTable<T> {
    fn index_mut(&mut self, node: NodeIndex) -> &mut T {
        &mut self.0[node.get()]
    }
}
